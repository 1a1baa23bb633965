//! The front door.

use crate::common::{Decider, Folder, timeless};
use kg_memory::fact::Fact;
use kg_memory::memory::View;
use kg_memory::{Memory, MemoryConfig, Query, Rule};
use proptest::prelude::*;

#[test]
fn a_fact_repeated_a_million_times_takes_one_entry() {
    let mut memory = Memory::new(10);
    for _ in 0..1_000_000 {
        memory.observe([("ann", "is_in", "hall")]);
    }
    assert_eq!(memory.entries().map(|entry| entry.time_added).collect::<Vec<_>>(), [999_999]);
}

#[test]
fn a_then_b_then_a_answers_a() {
    let mut memory = Memory::new(10);
    for room in ["a", "b", "a"] {
        memory.observe([("ann", "is_in", room)]);
        assert_eq!(memory.ask(Query::Tail("ann", "is_in")), Some(room));
    }
}

#[test]
fn the_later_of_two_facts_in_one_step_wins_even_with_room_for_one() {
    for capacity in [1, 10] {
        let mut memory = Memory::new(capacity);
        for [first, second] in [["a", "b"], ["b", "a"], ["b", "a"], ["a", "b"]] {
            memory.observe([("ann", "is_in", first), ("ann", "is_in", second)]);
            assert_eq!(memory.ask(Query::Tail("ann", "is_in")), Some(second));
        }
    }
}

#[test]
fn any_part_can_be_asked_for_listed_and_forgotten() {
    let mut memory = Memory::new(10);
    memory.observe([("ann", "likes", "tea"), ("bob", "likes", "tea"), ("bob", "makes", "tea")]);
    assert_eq!(memory.ask(Query::Head("likes", "tea")), Some("bob"));
    assert_eq!(memory.ask(Query::Relation("bob", "tea")), Some("makes"));
    assert_eq!(memory.ask(Query::Tail("cat", "likes")), None);
    let listed = memory.matches(Query::Head("likes", "tea"));
    assert_eq!(
        listed.iter().map(|entry| (&*entry.fact.head, entry.num_recalled)).collect::<Vec<_>>(),
        [("bob", 1), ("ann", 0)]
    );
    assert_eq!([memory.forget("bob", "likes", "tea"), memory.forget("bob", "likes", "tea")], [1, 0]);
    assert_eq!(memory.ask(Query::Head("likes", "tea")), Some("ann"));
}

#[test]
fn a_closure_is_a_rule_and_comes_back_with_load_with() {
    let rule = |fact: Fact, view: &View| view.names.text(fact.relation) == "owes";
    let (mut memory, folder) = (Memory::with_curator(MemoryConfig::newest_wins(5), rule).unwrap(), Folder::new());
    let step = memory.observe([("ann", "owes", "bob"), ("ann", "greets", "bob")]);
    assert_eq!(step.dropped().map(|decided| decided.fact.parts()).collect::<Vec<_>>(), [("ann", "greets", "bob")]);
    memory.save(folder.path("memory")).unwrap();
    assert!(Memory::load(folder.path("memory")).unwrap_err().to_string().contains("load_with"));
    assert_eq!(Memory::load_with(folder.path("memory"), rule).unwrap().ask(Query::Tail("ann", "owes")), Some("bob"));
}

type Text = (&'static str, &'static str, &'static str);

fn steps() -> impl Strategy<Value = Vec<(Vec<Text>, Text)>> {
    let entity = || prop::sample::select(&["agent", "john", "den", "wall", "x", "y", ""]);
    let fact = move || (entity(), prop::sample::select(&["at_location", "north", "z"]), entity());
    prop::collection::vec((prop::collection::vec(fact(), 0..9), fact()), 1..30)
}

fn deciders() -> Vec<Decider> {
    let all = Decider::all().iter().cloned();
    #[cfg(feature = "learn")]
    let all = all.chain(crate::policies::policies().iter().cloned().map(Decider::Policy));
    all.collect()
}

fn ask_all(memory: &mut Memory, (head, relation, tail): Text) -> [Option<String>; 3] {
    [Query::Tail(head, relation), Query::Head(relation, tail), Query::Relation(head, tail)]
        .map(|q| memory.ask(q).map(String::from))
}

proptest! {
    #![proptest_config(crate::common::seeded(200))]

    #[test]
    fn first_in_first_out_lets_no_question_change_what_is_stored(capacity in 0..12usize, steps in steps()) {
        let [mut asked, mut quiet] = [(); 2].map(|()| Memory::with(capacity, Rule::Always).unwrap());
        for (facts, question @ (head, relation, _)) in steps {
            asked.observe(facts.clone());
            quiet.observe(facts);
            ask_all(&mut asked, question);
            prop_assert!(asked.entries().map(|entry| entry.fact).eq(quiet.entries().map(|entry| entry.fact)));
            let current = quiet.matches(Query::Tail(head, relation)).first().map(|entry| entry.fact.tail.clone());
            prop_assert_eq!(asked.ask(Query::Tail(head, relation)), current.as_deref());
        }
    }

    #[test]
    fn a_saved_and_loaded_memory_goes_on_exactly_as_it_would_have(decider in prop::sample::select(deciders()), capacity in 0..40usize, steps in steps()) {
        let (config, folder) = (MemoryConfig { capacity, ..MemoryConfig::default() }, Folder::new());
        let [mut unbroken, mut reloaded] = [(); 2].map(|()| timeless(decider.builder(0).config(config).build().unwrap()));
        let halfway = steps.len() / 2;
        for (step, (facts, question)) in steps.into_iter().enumerate() {
            prop_assert_eq!(unbroken.observe(facts.clone()), reloaded.observe(facts));
            if step == halfway {
                reloaded.save(folder.path("memory")).unwrap();
                reloaded = timeless(Memory::load(folder.path("memory")).unwrap());
            }
            prop_assert_eq!(ask_all(&mut unbroken, question), ask_all(&mut reloaded, question));
            prop_assert!(unbroken.len() <= capacity && unbroken.entries().eq(reloaded.entries()));
        }
    }
}

#[test]
fn a_memory_can_be_shared_between_threads_whatever_its_curator_holds() {
    let seen = std::cell::Cell::new(0);
    let every_other = move |_: Fact, _: &View| seen.replace(seen.get() + 1) % 2 == 0;
    let mut memory = Memory::with_curator(MemoryConfig::newest_wins(5), every_other).unwrap();
    memory.observe([("a", "is", "kept"), ("b", "is", "dropped")]);
    assert_eq!(std::thread::scope(|scope| scope.spawn(|| memory.len()).join().unwrap()), 1);
}

#[test]
fn a_burst_of_facts_leaves_no_trace_in_the_file() {
    let folder = Folder::new();
    let size = |burst: usize| {
        let mut memory = Memory::with(12, Rule::Always).unwrap();
        memory.observe((0..burst).map(|i| (format!("h{i:05}"), "r".into(), format!("t{i:05}"))));
        memory.save(folder.path("memory")).unwrap();
        assert_eq!(memory.ask(Query::Tail(&format!("h{:05}", burst - 1), "r")), Some(&*format!("t{:05}", burst - 1)));
        folder.bytes("memory").len()
    };
    assert!(size(50_000) < size(12) + 50);
}

#[test]
fn composed_and_decomposed_accents_are_one_name() {
    let mut memory = Memory::new(5);
    memory.observe([("Zoe\u{308}", "likes", "cafe\u{301}")]);
    assert_eq!(memory.ask(Query::Tail("Zoë", "likes")), Some("café"));
    assert_eq!(memory.ask(Query::Head("likes", "cafe\u{301}")), Some("Zoë"));
}
