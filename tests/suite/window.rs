//! What was just said is never dropped, and what is asked for again is kept.

use kg_memory::memory::{MemoryConfig, Repeats, Stream};
use kg_memory::{Memory, Query, Rule};

/// Asks for a key, observes it if it is missing, and says whether it was there.
fn read(memory: &mut Memory, key: usize) -> bool {
    let key = key.to_string();
    let hit = memory.ask(Query::Tail(&key, "r")).is_some();
    if !hit {
        memory.observe([(&*key, "r", "t")]);
    }
    hit
}

fn full_of_asked_facts(capacity: usize) -> Memory {
    let mut memory = Memory::builder(capacity).single(["all"]).build().unwrap();
    (0..capacity).chain(0..capacity).for_each(|key| _ = read(&mut memory, key));
    memory
}

#[test]
fn a_full_memory_answers_with_what_it_was_just_told() {
    let mut memory = full_of_asked_facts(100);
    memory.observe([("ann", "lives_in", "rome")]);
    assert_eq!(memory.ask(Query::Tail("ann", "lives_in")), Some("rome"));
    memory.observe([("ann", "lives_in", "oslo"), ("bob", "lives_in", "bern")]);
    assert_eq!(memory.ask(Query::Tail("ann", "lives_in")), Some("oslo"));
}

#[test]
fn it_still_does_after_learning_that_nothing_is_asked_for_twice() {
    let (mut memory, mut stream) = (Memory::new(10_000), Stream::split_mix(0));
    for _ in 0..400_000 {
        let head = stream.choice(20_000).to_string();
        memory.observe([(&*head, "r", "t")]);
        assert_eq!(memory.ask(Query::Tail(&head, "r")), Some("t"));
    }
}

#[test]
fn the_usual_window_is_the_latest_step_or_a_fiftieth_and_at_most_a_quarter() {
    for (capacity, facts, window) in [(200, 1, 4), (200, 9, 9), (200, 70, 50), (3, 2, 1)] {
        let mut memory = full_of_asked_facts(capacity);
        for step in 0..30 {
            (0..5 * capacity).for_each(|key| _ = memory.ask(Query::Tail(&(key % capacity).to_string(), "r")));
            memory.observe((0..facts).map(|i| (format!("{step}-{i}"), "noise".into(), "t".into())));
        }
        let newest: Vec<_> = memory.entries().filter(|entry| &*entry.fact.relation == "noise").collect();
        assert_eq!(newest.len(), window, "{capacity}, {facts}");
    }
}

#[test]
fn a_rule_with_a_window_drops_a_fact_as_it_leaves() {
    let mut memory = Memory::builder(100).policy(Rule::Locations).window(2).build().unwrap();
    assert_eq!(memory.observe([("den", "north", "wall"), ("ann", "at_location", "den")]).kept().count(), 2);
    let step = memory.observe([("den", "south", "hall")]);
    assert_eq!(step.evicted[0].entry.fact.parts(), ("den", "north", "wall"));
    assert!(memory.entries().map(|entry| entry.fact.tail).eq(["den".into(), "hall".into()]));
}

#[test]
fn a_new_working_set_takes_the_place_of_the_old() {
    let mut memory = Memory::builder(10).single(["all"]).build().unwrap();
    let hits = [0, 8].map(|first| (0..40).filter(|at| read(&mut memory, first + at % 8)).count());
    assert!(hits[0] == 32 && hits[1] >= 25, "{hits:?}");
}

#[test]
fn most_of_a_loop_that_nearly_fits_is_kept_from_its_first_pass() {
    let mut memory = Memory::new(400);
    let hits = [(); 2].map(|()| (0..600).filter(|&key| read(&mut memory, key)).count());
    assert!(hits[1] > 300, "{hits:?}");
}

#[test]
fn until_something_is_asked_the_newest_facts_are_kept() {
    for step in [1, 7, 300] {
        let mut memory = Memory::new(100);
        let facts: Vec<_> = (0..2100).map(|at| (at.to_string(), (at % 3).to_string(), String::new())).collect();
        facts.chunks(step).for_each(|facts| _ = memory.observe(facts.to_vec()));
        assert!(memory.entries().all(|entry| entry.fact.head.parse::<usize>().unwrap() >= 2000), "{step}");
    }
}

#[test]
fn dropping_a_repeat_as_it_leaves_the_window_spares_the_first_copy() {
    let config = MemoryConfig { repeats: Repeats::Append, window: Some(1), ..MemoryConfig::newest_wins(100) };
    let mut memory = Memory::with_config(config, Rule::Novel).unwrap();
    for head in ["ann", "ann", "bob"] {
        memory.observe([(head, "is_in", "den")]);
    }
    assert_eq!(memory.len(), 2);
    assert_eq!(memory.ask(Query::Tail("ann", "is_in")), Some("den"));
}

#[test]
fn a_fact_that_comes_twice_in_a_step_stays_if_either_is_kept() {
    // A coin for each of the two keeps three facts in four, with a window as without.
    let mut memory = Memory::builder(1000).policy(Rule::Random).window(1).build().unwrap();
    for head in (0..800).map(|head| head.to_string()) {
        memory.observe([(&*head, "is_in", "den"); 2]);
    }
    assert!((520..680).contains(&memory.len()), "{}", memory.len());
}

#[test]
fn the_tail_that_follows_a_pin_leads_what_is_known_about_its_head() {
    let mut memory = Memory::new(10);
    memory.pin("ann", "lives_in", "rome").unwrap();
    memory.observe([("ann", "lives_in", "oslo"), ("ann", "likes", "tea")]);
    assert!(memory.about("ann", 2).into_iter().map(|entry| entry.fact.tail).eq(["oslo".into(), "rome".into()]));
}
