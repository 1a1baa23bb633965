//! The guarantees, under every rule, policy, eviction and bound.

use std::collections::{HashMap, HashSet};

use kg_memory::memory::{Eviction, Repeats};
use kg_memory::{MemoryConfig, Query, Step, Stored};
use proptest::prelude::*;
use proptest::sample::select;

use super::{Call, ENTITIES, Kind, RELATIONS, Said, Text, Twins, calls, capacity, kind, max_bytes};
use crate::common::{Decider, MAY};

type Question = (&'static str, &'static str);

/// A memory with no bound, which knows only what must hold.
#[derive(Default)]
struct Plain {
    pinned_relations: Vec<&'static str>,
    /// For each head and relation, the tails that were neither replaced nor forgotten, oldest first.
    tails: HashMap<Question, Vec<&'static str>>,
    untils: HashMap<Text, i64>,
    expired: HashSet<Text>,
    pins: HashSet<Text>,
    /// The heads and relations whose newest tail was stored after a pin, and so must answer while that lasts.
    heard: HashSet<Question>,
    /// The newest facts, which must be stored unless they have since been let go.
    window: Vec<Option<Text>>,
}

fn let_go(window: &mut [Option<Text>], goes: impl Fn(Text) -> bool) {
    window.iter_mut().for_each(|place| _ = place.take_if(|fact| goes(*fact)));
}

impl Plain {
    fn observe(&mut self, fact @ (head, relation, tail): Text, kind: Kind, kept: bool, until: Option<i64>) {
        let tails = self.tails.entry((head, relation)).or_default();
        let mut pinned = self.pinned_relations.contains(&relation);
        if matches!(kind, Kind::Single | Kind::History) {
            for &old in ENTITIES {
                pinned |= kept && self.pins.remove(&(head, relation, old));
            }
            let_go(&mut self.window, |(h, r, _)| (h, r) == (head, relation));
        }
        tails.retain(|&old| old != tail);
        tails.push(tail);
        if kept {
            self.pins.extend(pinned.then_some(fact));
            self.expired.remove(&fact);
            self.untils.remove(&fact);
            self.untils.extend(until.map(|until| (fact, until)));
        }
        self.heard.remove(&(head, relation));
        self.heard.extend((kept && self.has_pin(head, relation)).then_some((head, relation)));
        self.window.push(Some(fact));
    }

    /// A fact that is older than any `stored` for its head and relation.
    fn backdate(&mut self, (head, relation, tail): Text, stored: &[Stored]) {
        let tails = self.tails.entry((head, relation)).or_default();
        tails.retain(|&tail| stored.iter().any(|entry| *entry.fact.tail == *tail));
        if !tails.contains(&tail) {
            tails.insert(0, tail);
            self.expired.remove(&(head, relation, tail));
            self.untils.remove(&(head, relation, tail));
        }
    }

    fn expire(&mut self, now: i64) {
        for (fact @ (head, relation, _), _) in self.untils.extract_if(|_, until| *until <= now) {
            self.expired.insert(fact);
            self.pins.remove(&fact);
            self.heard.remove(&(head, relation));
            let_go(&mut self.window, |(h, r, _)| (h, r) == (head, relation));
        }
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
        let_go(&mut self.window, doomed);
    }
}

fn text(entry: &Stored) -> Text {
    let known = |name: &str| *ENTITIES.iter().chain(RELATIONS).find(|&&known| known == name).unwrap();
    (known(&entry.fact.head), known(&entry.fact.relation), known(&entry.fact.tail))
}

fn pins(entries: &[Stored]) -> HashSet<Text> {
    entries.iter().filter(|entry| entry.pinned).map(text).collect()
}

fn bytes(entries: &[Stored]) -> usize {
    let sources: HashMap<_, _> =
        entries.iter().flat_map(|entry| &entry.source).map(|s| (s.as_ptr(), s.len())).collect();
    let names = entries.iter().map(text).map(|(head, relation, tail)| head.len() + relation.len() + tail.len());
    200 * entries.len() + names.sum::<usize>() + sources.values().sum::<usize>()
}

/// What must hold after any call.
fn check(twins: &Twins, plain: &Plain) {
    let memory = &twins.memory;
    let entries: Vec<_> = memory.entries().collect();
    assert!(entries.len() <= memory.config().capacity);
    assert!(memory.nbytes() == bytes(&entries) && memory.max_bytes().is_none_or(|most| memory.nbytes() <= most));
    assert_eq!(pins(&entries), plain.pins);
    for fact @ (head, relation, tail) in entries.iter().filter(|entry| entry.current).map(text) {
        let tails = &plain.tails[&(head, relation)];
        assert!(if twins.kind(relation) == Kind::Many { tails.contains(&tail) } else { tails.last() == Some(&tail) });
        assert!(!plain.expired.contains(&fact), "{fact:?} has expired");
    }
    assert!(plain.window.iter().flatten().all(|&(head, relation, tail)| memory.contains(head, relation, tail)));
    for &(head, relation) in plain.heard.iter().filter(|(_, relation)| twins.kind(relation) != Kind::Many) {
        assert!(memory.matches(Query::Tail(head, relation)).iter().any(|entry| entry.current));
    }
    for (head, relation, _) in entries.iter().map(text).filter(|(_, relation, _)| twins.kind(relation) == Kind::Single)
    {
        assert!(memory.config().repeats == Repeats::Append || memory.history(head, relation).len() == 1);
    }
}

proptest! {
    #![proptest_config(crate::common::seeded(3000))]

    #[test]
    fn bounds_pins_currency_and_the_window_hold_and_saving_changes_nothing_after_any_calls(
        (capacity, max_bytes) in (capacity(), max_bytes()),
        decider in select(Decider::all()),
        evict in select(Eviction::ALL),
        paper_like: bool,
        window in select(&[None, None, Some(0), Some(1), Some(3), Some(50)]),
        kinds in [kind(), kind(), kind()],
        pinned in prop::sample::subsequence(RELATIONS, 0..2),
        calls in calls(),
    ) {
        let base = if paper_like { MemoryConfig::default() } else { MemoryConfig::newest_wins(0) };
        let builder = || {
            let builder = decider.builder(0).config(MemoryConfig { capacity, evict, window, ..base }).pinned(&pinned);
            if let Some(max_bytes) = max_bytes { builder.max_bytes(max_bytes) } else { builder }
        };
        let mut twins = Twins::new(builder, kinds);
        let mut plain = Plain { pinned_relations: pinned.clone(), ..Plain::default() };

        for (turn, mut call) in (0..).zip(calls) {
            let mut before = Vec::new();
            if let Call::Observe(facts, Said { at, until, .. }) = &mut call {
                // Copies of a fact expire apart, which this model does not follow.
                *until = until.filter(|_| at.is_none() && !paper_like).map(|lasts| twins.clock.now() + lasts);
                // A date is before every other.
                *at = at.map(|_| MAY - 1000 - turn);
                if let Some(&(head, relation, tail)) = facts.first().filter(|_| at.is_some()) {
                    facts.truncate(1);
                    before = twins.memory.matches(Query::Tail(head, relation));
                    before.retain(|entry| twins.kind(relation) != Kind::Many || *entry.fact.tail == *tail);
                }
            }
            let step = twins.call(&call);
            let memory = &twins.memory;
            let entries: Vec<_> = memory.entries().collect();
            let capacity = memory.config().capacity;
            let has_no_bytes = memory.max_bytes().is_none();
            let is_all_reserved = |plain: &Plain| {
                let is_reserved = |entry: &Stored| plain.has_pin(&entry.fact.head, &entry.fact.relation);
                !has_no_bytes || entries.len() == capacity && entries.iter().all(is_reserved)
            };
            let usual = |facts: usize| if decider.is_adaptive() { facts.max(capacity / 50).min(capacity / 4).max(1) } else { 0 };
            let window_size = |facts| if has_no_bytes { window.unwrap_or(usual(facts)) } else { 0 };
            match (&call, &step) {
                (Call::Observe(facts, _), Some(step)) if !before.is_empty() => {
                    if twins.kind(facts[0].1) != Kind::Many {
                        plain.backdate(facts[0], &before);
                    }
                    plain.window.push(None);
                    plain.slide_window(window_size(1), capacity, step);
                }
                (Call::Observe(facts, said), Some(step)) => {
                    for (&fact, decided) in facts.iter().zip(&step.decisions) {
                        // One that expires as it comes may take a pin, lose it, and be dropped, all in one step.
                        let is_fleeting = said.until == Some(twins.clock.now()) && !step.refused.contains(&decided.fact);
                        let takes_pin = twins.kind(fact.1) != Kind::Many && plain.has_pin(fact.0, fact.1);
                        plain.observe(fact, twins.kind(fact.1), decided.keep || is_fleeting && takes_pin, said.until);
                    }
                    plain.slide_window(window_size(facts.len()), capacity, step);
                    prop_assert!(step.refused.is_empty() || facts.len() > 1 || is_all_reserved(&plain));
                    let had_room = has_no_bytes && entries.len() < capacity && step.refused.is_empty();
                    prop_assert!(!(decider.is_learned() && had_room) || step.dropped().count() == 0);
                }
                (&Call::Pin(fact), Some(step)) => {
                    if !step.decisions.is_empty() {
                        plain.observe(fact, twins.kind(fact.1), true, None);
                    }
                    plain.pins.insert(fact);
                    plain.heard.insert((fact.0, fact.1));
                    if !step.decisions.is_empty() {
                        plain.slide_window(window_size(1), capacity, step);
                    }
                }
                (Call::Pin(_), None) => prop_assert!(is_all_reserved(&plain)),
                (Call::Unpin(fact), _) => {
                    plain.pins.remove(fact);
                    plain.heard.remove(&(fact.0, fact.1));
                }
                (&Call::Forget(fact), _) => plain.forget(|other| other == fact),
                (&Call::ForgetName(name), _) => plain.forget(|(h, r, t)| [h, r, t].contains(&name)),
                (&Call::DeclarePinned(relation), _) if !plain.pinned_relations.contains(&relation) => {
                    plain.pinned_relations.push(relation);
                    plain.pins.extend(entries.iter().filter(|entry| entry.current).map(text).filter(|fact| fact.1 == relation));
                }
                (&Call::Declare(relation, _), _) => {
                    // The other model knows what a declaration does to the tails. This one starts again from the result.
                    let had_pin = |(head, _, _): &Text| plain.has_pin(head, relation);
                    let stored = || entries.iter().filter(|entry| *entry.fact.relation == *relation);
                    prop_assert!(stored().filter(|entry| entry.pinned).map(text).all(|fact| had_pin(&fact)));
                    plain.forget(|(_, r, _)| r == relation);
                    let in_order = stored().filter(|entry| !entry.current).chain(stored().filter(|entry| entry.current));
                    in_order.map(text).for_each(|(h, r, t)| plain.tails.entry((h, r)).or_default().push(t));
                    plain.pins.extend(stored().filter(|entry| entry.pinned).map(text));
                }
                (Call::Resize(..), Some(_)) => plain.window.clear(),
                (&Call::Resize(capacity, max_bytes), None) => {
                    prop_assert!(2 * plain.pins.len() > capacity || max_bytes.is_some() && !plain.pins.is_empty());
                }
                _ => {}
            }
            if matches!(call, Call::Forget(_) | Call::ForgetName(_)) {
                // A tail that is restored may take a pin back.
                plain.pins.extend(entries.iter().filter(|entry| entry.pinned && entry.current).map(text));
                plain.window.clear();
            }
            plain.expire(twins.clock.now());
            check(&twins, &plain);
        }

        for (&(head, relation), _) in plain.tails.iter().filter(|((_, relation), _)| twins.kind(relation) != Kind::Many).collect::<Vec<_>>() {
            let current = twins.memory.matches(Query::Tail(head, relation)).into_iter().find(|entry| entry.current);
            prop_assert_eq!(twins.memory.ask(Query::Tail(head, relation)), current.as_ref().map(|entry| &*entry.fact.tail));
        }
    }
}
