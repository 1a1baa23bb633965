//! What a `Memory` promises under every rule, policy and eviction.

use std::collections::{HashMap, HashSet};

use crate::common::{Decider, Folder};
use kg_memory::memory::{Eviction, Repeats};
use kg_memory::{Memory, MemoryConfig, Query, Rule, Step, Stored};
use proptest::prelude::*;
use proptest::sample::select;

fn every_memory(capacity: usize) -> impl Iterator<Item = (&'static Decider, kg_memory::MemoryBuilder)> {
    Decider::all().iter().flat_map(move |decider| {
        Eviction::ALL.iter().map(move |&evict| {
            (decider, decider.builder(capacity).config(MemoryConfig { evict, ..MemoryConfig::newest_wins(capacity) }))
        })
    })
}

fn tails(entries: Vec<Stored>) -> Vec<String> {
    entries.iter().map(|entry| entry.fact.tail.to_string()).collect()
}

fn chatter(memory: &mut Memory, day: usize, facts: usize) -> Step {
    memory.observe((0..facts).map(|i| (format!("visitor{day}-{i}"), "said".into(), format!("word{i}"))))
}

#[test]
fn a_learned_policy_drops_no_update_while_there_is_room() {
    let mut unwanted = 0;
    for (_, builder) in every_memory(1000).filter(|(decider, _)| decider.is_learned()) {
        let mut memory = builder.build().unwrap();
        memory.observe([("ann", "is_in", "kitchen"), ("keys", "is_in", "hall")]);
        let step = memory.observe([("ann", "is_in", "garden"), ("den", "north", "wall")]);
        assert_eq!((step.kept().count(), memory.ask(Query::Tail("ann", "is_in"))), (2, Some("garden")));
        unwanted += step.decisions.iter().filter(|decided| decided.values.is_some_and(|v| v.keep < v.drop)).count();
    }
    // The adaptive policy wishes to drop nothing while there is room.
    assert!(unwanted > 0 || !cfg!(feature = "learn"), "no policy wished to drop anything");
}

#[test]
fn a_replaced_home_never_comes_back_and_takes_no_place() {
    for (decider, builder) in every_memory(2) {
        let mut memory = builder.single(["at_location"]).build().unwrap();
        memory.observe([("bob", "at_location", "oslo"), ("ann", "at_location", "paris")]);
        let had_paris = memory.contains("ann", "at_location", "paris");
        let step = memory.observe([("ann", "at_location", "rome")]);
        assert!(step.evicted.is_empty() && step.replaced.len() == usize::from(had_paris), "{decider:?}");
        assert_eq!(memory.ask(Query::Head("at_location", "paris")), None);
        memory.forget("ann", "at_location", "rome");
        assert_eq!(memory.ask(Query::Tail("ann", "at_location")), None);
    }
}

#[test]
fn evicting_an_undeclared_tail_takes_the_older_ones_first() {
    for evict in [Eviction::Lru, Eviction::Lfu] {
        let config = MemoryConfig { evict, ..MemoryConfig::newest_wins(2) };
        let mut memory = Memory::with_config(config, Rule::Always).unwrap();
        memory.observe([("ann", "lives_in", "paris")]);
        memory.observe([("ann", "lives_in", "rome")]);
        assert_eq!(memory.ask(Query::Head("lives_in", "paris")), Some("ann"));
        assert_eq!(chatter(&mut memory, 0, 1).evicted[0].entry.fact.parts(), ("ann", "lives_in", "paris"));
        assert_eq!(memory.ask(Query::Tail("ann", "lives_in")), Some("rome"));
    }
}

#[test]
fn a_reverse_question_prefers_a_head_that_has_not_moved_on() {
    let mut memory = Memory::new(10);
    memory.observe([("bob", "is_in", "hall"), ("ann", "is_in", "hall"), ("ann", "is_in", "den")]);
    assert_eq!(memory.ask(Query::Head("is_in", "hall")), Some("bob"));
    let heads = memory.answers(Query::Head("is_in", "hall"), 5);
    assert!(heads.iter().map(|entry| &*entry.fact.head).eq(["bob", "ann"]));
}

#[test]
fn an_allergy_that_is_asked_for_daily_outlasts_any_chatter_and_a_pinned_one_needs_no_asking() {
    for (capacity, daily) in [(100, 20), (10, 3), (10, 200), (1000, 300)] {
        let mut memory = Memory::builder(capacity).pinned(["blood_type"]).build().unwrap();
        memory.observe([("ann", "allergic_to", "nuts"), ("ann", "blood_type", "o")]);
        for day in 0..200 {
            assert_eq!(memory.ask(Query::Tail("ann", "allergic_to")), Some("nuts"), "{capacity}, day {day}");
            chatter(&mut memory, day, daily);
        }
        assert!(memory.contains("ann", "blood_type", "o"));
    }
}

#[test]
fn both_allergies_can_be_asked_for_and_that_counts_as_use() {
    let mut memory = Memory::builder(10).many(["allergic_to"]).build().unwrap();
    memory.observe([("ann", "allergic_to", "nuts"), ("ann", "allergic_to", "dust"), ("bob", "knows", "cat")]);
    for day in 0..50 {
        assert_eq!(tails(memory.answers(Query::Tail("ann", "allergic_to"), 5)), ["dust", "nuts"]);
        assert_eq!(memory.about("cat", 5).len(), 1);
        chatter(&mut memory, day, 8);
    }
    assert!(memory.matches(Query::Tail("ann", "allergic_to")).iter().all(|entry| entry.num_recalled == 50));
    assert_eq!(tails(memory.answers(Query::Tail("ann", "allergic_to"), 1)), ["dust"]);
}

#[test]
fn about_leads_with_pins_and_with_what_is_asked_for_however_much_else_there_is() {
    let mut memory = Memory::builder(5000).many(["said"]).build().unwrap();
    memory.observe([("ann", "lives_in", "rome"), ("bob", "married", "ann")]);
    memory.pin("bob", "married", "ann").unwrap();
    for day in 0..30 {
        memory.ask(Query::Tail("ann", "lives_in"));
        memory.observe((0..100).map(|i| ("ann".into(), "said".into(), format!("word{day}-{i}"))));
    }
    assert_eq!(tails(memory.about("ann", 3)), ["ann", "rome", "word29-99"]);
}

#[test]
fn pins_that_would_pass_the_capacity_are_refused_and_none_is_lost() {
    let mut memory = Memory::builder(2).single(["lives_in"]).pinned(["allergic_to"]).build().unwrap();
    memory.pin("ann", "lives_in", "paris").unwrap();
    let step =
        memory.observe([("ann", "allergic_to", "nuts"), ("bob", "allergic_to", "dust"), ("ann", "lives_in", "rome")]);
    assert!(step.refused.iter().map(|fact| fact.parts()).eq([("bob", "allergic_to", "dust")]));
    assert!(memory.pin("cat", "likes", "fish").unwrap_err().to_string().contains("pins fill all 2 places"));
    assert!(memory.entries().all(|entry| entry.pinned));
    assert_eq!(tails(memory.entries().collect()), ["nuts", "rome"]);

    assert!(memory.unpin("ann", "lives_in", "rome") && !memory.unpin("ann", "lives_in", "rome"));
    assert_eq!(memory.pin("cat", "likes", "fish").unwrap().evicted[0].entry.fact.parts(), ("ann", "lives_in", "rome"));
}

#[test]
fn a_pinned_tail_that_was_followed_does_not_answer_until_it_is_pinned_again() {
    let mut memory = Memory::new(4);
    memory.pin("ann", "lives_in", "paris").unwrap();
    memory.observe([("ann", "lives_in", "rome")]);
    (0..5).for_each(|day| _ = chatter(&mut memory, day, 5));
    let home = Query::Tail("ann", "lives_in");
    assert!(
        memory.contains("ann", "lives_in", "paris") && memory.ask(home).is_none() && memory.answers(home, 9).is_empty()
    );
    assert_eq!(memory.ask(Query::Head("lives_in", "paris")), None);
    memory.pin("ann", "lives_in", "paris").unwrap();
    assert_eq!(memory.ask(home), Some("paris"));
}

#[test]
fn about_puts_a_superseded_tail_last_however_often_it_was_asked_for() {
    let mut memory = Memory::new(10);
    memory.observe([("ann", "is_in", "kitchen")]);
    (0..9).for_each(|_| _ = memory.ask(Query::Head("is_in", "kitchen")));
    memory.observe([("ann", "is_in", "garden")]);
    assert_eq!(tails(memory.about("ann", 2)), ["garden", "kitchen"]);
}

#[test]
fn a_source_goes_with_a_name_that_begins_one_of_its_words() {
    for (name, source, stays) in [
        ("Anna", "ANNAS Freund", false),
        ("5551234", "call tel5551234", false),
        ("ann", "see 2ann2024.pdf", false),
        ("ann smith", "ann\n smith said", false),
        ("ann", "in planning", true),
    ] {
        let mut memory = Memory::new(10);
        memory.observe_with_source([("bob", "likes", "jam")], source);
        memory.forget_name(name);
        assert_eq!(memory.entries().next().unwrap().source.is_some(), stays, "{source}");
    }
}

#[test]
fn a_forgotten_name_is_nowhere_in_the_file() {
    let (mut memory, folder) = (Memory::new(20), Folder::new());
    memory.observe_with_source([("zebediah", "knows", "bob"), ("bob", "likes", "tea")], "He knows Bob, who likes tea.");
    memory.observe_with_source([("cat", "likes", "fish")], "Zebediah's cat likes fish.");
    memory.observe_with_source([("dog", "fears", "zebediah"), ("a", "zebediah", "b")], "x");
    memory.observe_with_source([("dog", "likes", "bones")], "The dog likes bones.");
    memory.ask(Query::Tail("zebediah", "knows"));
    assert_eq!(memory.forget_name("zebediah"), 3);
    memory.save(folder.path("memory")).unwrap();
    assert!(!String::from_utf8_lossy(&folder.bytes("memory")).contains("ebediah"));
    let sources: Vec<_> = Memory::load(folder.path("memory")).unwrap().entries().map(|entry| entry.source).collect();
    assert_eq!(sources, [None, None, Some("The dog likes bones.".into())]);
}

#[test]
fn a_relation_declared_both_ways_is_refused_but_a_name_overrides_all() {
    let refusal = Memory::builder(5).single(["a", "b"]).many(["b"]).build().unwrap_err();
    assert!(refusal.to_string().contains("\"b\" is declared both single and many"));
    let mut memory = Memory::builder(5).single(["all"]).many(["b"]).build().unwrap();
    memory.observe([("x", "a", "1"), ("x", "a", "2"), ("x", "b", "3"), ("x", "b", "4")]);
    assert_eq!(tails(memory.entries().collect()), ["2", "3", "4"]);
}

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
}

impl Plain {
    fn observe(&mut self, fact @ (head, relation, tail): Text, capacity: usize) -> bool {
        let tails = self.tails.entry((head, relation)).or_default();
        let mut pinned = self.pinned_relations.contains(&relation);
        if self.single.contains(&relation) {
            tails.drain(..).for_each(|old| pinned |= self.pins.remove(&(head, relation, old)));
        }
        tails.retain(|&old| old != tail);
        tails.push(tail);
        let refused = pinned && !self.pins.contains(&fact) && self.pins.len() == capacity;
        self.pins.extend((pinned && !refused).then_some(fact));
        refused
    }

    fn forget(&mut self, doomed: impl Fn(Text) -> bool) {
        self.tails.iter_mut().for_each(|(&(h, r), tails)| tails.retain(|&t| !doomed((h, r, t))));
        self.pins.retain(|&fact| !doomed(fact));
    }
}

proptest! {
    #![proptest_config(crate::common::seeded(1500))]

    #[test]
    fn capacity_pins_and_currency_hold_and_saving_changes_nothing_after_any_calls(
        capacity in select(&[0usize, 1, 2, 4, 7, 30]),
        decider in select(Decider::all()),
        evict in select(Eviction::ALL),
        paper_like: bool,
        kinds in [0..3usize, 0..3usize, 0..3usize],
        pinned in prop::sample::subsequence(RELATIONS, 0..2),
        calls in prop::collection::vec(call(), 0..60),
    ) {
        let of_kind = |kind| RELATIONS.iter().zip(kinds).filter(|&(_, k)| k == kind).map(|(&r, _)| r).collect::<Vec<_>>();
        let base = if paper_like { MemoryConfig::default() } else { MemoryConfig::newest_wins(0) };
        let config = MemoryConfig { capacity, evict, ..base };
        let build = || decider.builder(0).config(config).single(of_kind(0)).many(of_kind(1)).pinned(&pinned);
        let [mut memory, mut reloaded] = [(); 2].map(|()| build().build().unwrap());
        let mut plain = Plain { single: of_kind(0), pinned_relations: pinned.clone(), ..Plain::default() };
        let (folder, learned) = (Folder::new(), decider.is_learned());

        for call in &calls {
            let (result, step) = apply(&mut memory, call);
            prop_assert_eq!(&apply(&mut reloaded, call), &(result, step.clone()));
            match (call, &step) {
                (Call::Observe(facts, _), Some(step)) => {
                    prop_assert_eq!(facts.iter().filter(|&&fact| plain.observe(fact, capacity)).count(), step.refused.len());
                    let had_room = memory.len() < capacity && step.refused.is_empty();
                    prop_assert!(!(learned && had_room) || step.dropped().count() == 0);
                }
                (&Call::Pin(fact), Some(step)) => {
                    if !step.decisions.is_empty() {
                        plain.observe(fact, capacity);
                    }
                    plain.pins.insert(fact);
                }
                (Call::Pin(_), None) => prop_assert_eq!(plain.pins.len(), capacity),
                (Call::Unpin(fact), _) => _ = plain.pins.remove(fact),
                (&Call::Forget(fact), _) => plain.forget(|other| other == fact),
                (&Call::ForgetName(name), _) => plain.forget(|(h, r, t)| [h, r, t].contains(&name)),
                (Call::SaveAndLoad, _) => {
                    reloaded.save(folder.path("memory")).unwrap();
                    reloaded = Memory::load(folder.path("memory")).unwrap();
                }
                _ => {}
            }

            let entries: Vec<_> = memory.entries().collect();
            prop_assert!(entries.len() <= capacity && reloaded.entries().eq(entries.iter().cloned()));
            let pins: HashSet<_> = entries.iter().filter(|entry| entry.pinned).map(|entry| entry.fact.parts()).collect();
            prop_assert_eq!(&pins, &plain.pins);
            for (head, relation, tail) in entries.iter().map(|entry| entry.fact.parts()) {
                prop_assert!(plain.tails[&(head, relation)].contains(&tail));
            }
            prop_assert!(config.repeats == Repeats::Append || entries.iter().map(|e| &e.fact).collect::<HashSet<_>>().len() == entries.len());
        }

        for (&(head, relation), tails) in plain.tails.iter().filter(|((_, r), _)| !of_kind(1).contains(r)) {
            let answer = memory.ask(Query::Tail(head, relation)).map(String::from);
            prop_assert!(answer.is_none_or(|answer| tails.last() == Some(&&*answer)), "{head} {relation}");
        }
    }
}
