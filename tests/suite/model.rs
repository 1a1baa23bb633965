//! Any mix of calls, under every rule, policy and eviction, held to a plain model of the guarantees.

use std::collections::{HashMap, HashSet};

use crate::common::Decider;
use kg_memory::memory::{Eviction, Repeats};
use kg_memory::{Memory, MemoryConfig, Query, Step};
use proptest::prelude::*;
use proptest::sample::select;

type Text = (&'static str, &'static str, &'static str);

const ENTITIES: &[&str] = &["john", "den", "wall", "x"];
const RELATIONS: &[&str] = &["at_location", "north", "z"];

#[derive(Clone, Debug)]
enum Call {
    Observe(Vec<Text>, Option<&'static str>),
    Ask(Text),
    List(Text),
    Predict(Text),
    Feedback(Text),
    Pin(Text),
    Unpin(Text),
    Forget(Text),
    ForgetName(&'static str),
    SaveAndLoad,
}

fn call() -> impl Strategy<Value = Call> {
    let fact = || (select(ENTITIES), select(RELATIONS), select(ENTITIES));
    let source = select(&[None, Some("a note"), Some("of john")]);
    prop_oneof![
        12 => (prop::collection::vec(fact(), 0..6), source).prop_map(|(facts, source)| Call::Observe(facts, source)),
        8 => fact().prop_map(Call::Ask),
        2 => fact().prop_map(Call::List),
        1 => fact().prop_map(Call::Predict),
        1 => fact().prop_map(Call::Feedback),
        2 => fact().prop_map(Call::Pin),
        2 => fact().prop_map(Call::Unpin),
        2 => fact().prop_map(Call::Forget),
        1 => select(&["john", "north"]).prop_map(Call::ForgetName),
        1 => Just(Call::SaveAndLoad),
    ]
}

/// Makes a call, and gives all that it returned as text, with the step if it was one.
fn apply(memory: &mut Memory, call: &Call) -> (String, Option<Step>) {
    let queries = |(h, r, t): Text| [Query::Tail(h, r), Query::Head(r, t), Query::Relation(h, t)];
    let step = match *call {
        Call::Observe(ref facts, None) => Some(memory.observe(facts.clone())),
        Call::Observe(ref facts, Some(source)) => Some(memory.observe_with_source(facts.clone(), source)),
        Call::Pin((h, r, t)) => memory.pin(h, r, t).ok(),
        _ => None,
    };
    let text = match *call {
        Call::Ask(fact) => format!("{:?}", queries(fact).map(|query| memory.ask(query).map(String::from))),
        Call::List(fact) => {
            format!("{:?}", (queries(fact).map(|query| memory.answers(query, 2)), memory.about(fact.0, 3)))
        }
        Call::Predict(fact) => format!("{:?}", queries(fact).map(|query| memory.predict(query, 3))),
        Call::Feedback(fact @ (h, r, t)) => {
            queries(fact).into_iter().zip([t, h, r]).for_each(|(query, truth)| memory.feedback(query, truth));
            String::new()
        }
        Call::Unpin((h, r, t)) => memory.unpin(h, r, t).to_string(),
        Call::Forget((h, r, t)) => memory.forget(h, r, t).to_string(),
        Call::ForgetName(name) => memory.forget_name(name).to_string(),
        _ => String::new(),
    };
    (text, step)
}

/// A memory with no bound, which knows only what must hold.
#[derive(Default)]
struct Plain {
    single: Vec<&'static str>,
    pinned_relations: Vec<&'static str>,
    /// For each head and relation, the tails that were neither replaced nor forgotten, oldest first.
    tails: HashMap<(&'static str, &'static str), Vec<&'static str>>,
    pins: HashSet<Text>,
    /// The heads and relations whose newest tail was stored after a pin, and so must answer while that lasts.
    heard: HashSet<(&'static str, &'static str)>,
    /// The newest facts, which must be stored.
    window: Vec<Text>,
}

impl Plain {
    fn observe(&mut self, fact @ (head, relation, tail): Text, kept: bool) {
        let tails = self.tails.entry((head, relation)).or_default();
        let mut pinned = self.pinned_relations.contains(&relation);
        if self.single.contains(&relation) {
            tails.drain(..).for_each(|old| pinned |= self.pins.remove(&(head, relation, old)));
        }
        tails.retain(|&old| old != tail);
        tails.push(tail);
        self.pins.extend((pinned && kept).then_some(fact));
        self.heard.remove(&(head, relation));
        self.heard.extend((kept && self.has_pin(head, relation)).then_some((head, relation)));
        self.window.push(fact);
    }

    fn has_pin(&self, head: &str, relation: &str) -> bool {
        self.pins.iter().any(|&(h, r, _)| (h, r) == (head, relation))
    }

    /// Ends a step. Each pin may take a second place, for the tail that follows it.
    fn slide_window(&mut self, size: usize, capacity: usize, step: &Step) {
        let sure = if step.refused.is_empty() { size.min(capacity.saturating_sub(2 * self.pins.len())) } else { 0 };
        self.window.drain(..self.window.len().saturating_sub(sure));
    }

    fn forget(&mut self, doomed: impl Fn(Text) -> bool) {
        self.tails.iter_mut().for_each(|(&(h, r), tails)| tails.retain(|&t| !doomed((h, r, t))));
        self.pins.retain(|&fact| !doomed(fact));
        self.heard.retain(|&(h, r)| ENTITIES.iter().all(|&t| !doomed((h, r, t))));
    }
}

fn is_all_reserved(memory: &Memory, plain: &Plain) -> bool {
    memory.len() == memory.config().capacity
        && memory.entries().all(|entry| plain.has_pin(&entry.fact.head, &entry.fact.relation))
}

proptest! {
    #![proptest_config(crate::common::seeded(4000))]

    #[test]
    fn capacity_pins_currency_and_the_window_hold_and_saving_changes_nothing_after_any_calls(
        capacity in select(&[0usize, 1, 2, 4, 7, 30]),
        decider in select(Decider::all()),
        evict in select(Eviction::ALL),
        paper_like: bool,
        window in select(&[None, None, Some(0), Some(1), Some(3), Some(50)]),
        kinds in [0..3usize, 0..3usize, 0..3usize],
        pinned in prop::sample::subsequence(RELATIONS, 0..2),
        calls in prop::collection::vec(call(), 0..60),
    ) {
        let of_kind = |kind| RELATIONS.iter().zip(kinds).filter(|&(_, k)| k == kind).map(|(&r, _)| r).collect::<Vec<_>>();
        let base = if paper_like { MemoryConfig::default() } else { MemoryConfig::newest_wins(0) };
        let config = MemoryConfig { capacity, evict, window, ..base };
        let build = || decider.builder(0).config(config).single(of_kind(0)).many(of_kind(1)).pinned(&pinned);
        let [mut memory, mut reloaded] = [(); 2].map(|()| build().build().unwrap());
        let mut plain = Plain { single: of_kind(0), pinned_relations: pinned.clone(), ..Plain::default() };
        let learned = decider.is_learned();
        let usual = |facts: usize| if decider.is_adaptive() { facts.max(capacity / 50).min(capacity / 4).max(1) } else { 0 };

        for call in &calls {
            let (result, step) = apply(&mut memory, call);
            prop_assert_eq!(&apply(&mut reloaded, call), &(result, step.clone()));
            match (call, &step) {
                (Call::Observe(facts, _), Some(step)) => {
                    facts.iter().zip(&step.decisions).for_each(|(&fact, decided)| plain.observe(fact, decided.keep));
                    plain.slide_window(window.unwrap_or(usual(facts.len())), capacity, step);
                    prop_assert!(step.refused.is_empty() || facts.len() > 1 || is_all_reserved(&memory, &plain));
                    let had_room = memory.len() < capacity && step.refused.is_empty();
                    prop_assert!(!(learned && had_room) || step.dropped().count() == 0);
                }
                (&Call::Pin(fact), Some(step)) => {
                    if !step.decisions.is_empty() {
                        plain.observe(fact, true);
                    }
                    plain.pins.insert(fact);
                    plain.heard.insert((fact.0, fact.1));
                    if !step.decisions.is_empty() {
                        plain.slide_window(window.unwrap_or(usual(1)), capacity, step);
                    }
                }
                (Call::Pin(_), None) => prop_assert!(is_all_reserved(&memory, &plain)),
                (Call::Unpin(fact), _) => {
                    plain.pins.remove(fact);
                    plain.heard.remove(&(fact.0, fact.1));
                }
                (&Call::Forget(fact), _) => plain.forget(|other| other == fact),
                (&Call::ForgetName(name), _) => plain.forget(|(h, r, t)| [h, r, t].contains(&name)),
                (Call::SaveAndLoad, _) => reloaded = Memory::from_bytes(&reloaded.to_bytes(), None).unwrap(),
                _ => {}
            }

            let entries: Vec<_> = memory.entries().collect();
            prop_assert!(entries.len() <= capacity && reloaded.entries().eq(entries.iter().cloned()));
            let pins: HashSet<_> = entries.iter().filter(|entry| entry.pinned).map(|entry| entry.fact.parts()).collect();
            prop_assert_eq!(&pins, &plain.pins);
            for (head, relation, tail) in entries.iter().map(|entry| entry.fact.parts()) {
                prop_assert!(plain.tails[&(head, relation)].contains(&tail));
            }
            for &(head, relation, tail) in &plain.window {
                prop_assert!(memory.contains(head, relation, tail) || !plain.tails[&(head, relation)].contains(&tail));
            }
            for &(head, relation) in plain.heard.iter().filter(|(_, r)| !of_kind(1).contains(r)) {
                let newest = memory.matches(Query::Tail(head, relation)).into_iter().next().map(|entry| entry.fact.tail);
                prop_assert_eq!(newest.as_deref(), plain.tails[&(head, relation)].last().copied());
            }
            prop_assert!(config.repeats == Repeats::Append || entries.iter().map(|e| &e.fact).collect::<HashSet<_>>().len() == entries.len());
        }

        for (&(head, relation), tails) in plain.tails.iter().filter(|((_, r), _)| !of_kind(1).contains(r)) {
            let answer = memory.ask(Query::Tail(head, relation)).map(String::from);
            prop_assert!(answer.is_none_or(|answer| tails.last() == Some(&&*answer)), "{head} {relation}");
        }
    }
}
