//! The bound in bytes, resizing, and what an entry is worth beside its use.

use kg_memory::{Details, Memory, Query};

use crate::common::Decider;

fn accumulating(capacity: usize, max_bytes: usize) -> Memory {
    Memory::builder(capacity).many(["all"]).max_bytes(max_bytes).build().unwrap()
}

fn say(memory: &mut Memory, turn: usize, text: &str) {
    memory.observe_with_source([("ann", "said", turn.to_string().as_str())], text);
}

fn has(memory: &Memory, turn: usize) -> bool {
    memory.contains("ann", "said", &turn.to_string())
}

#[test]
fn large_sources_stay_within_the_bound_under_any_policy() {
    for decider in Decider::all() {
        let mut memory = decider.builder(10).max_bytes(350_000).window(1).build().unwrap();
        for turn in 0..10 {
            memory.observe_with_source([(format!("p{turn}").as_str(), "at_location", "den")], &"x".repeat(100_000));
            assert!(memory.nbytes() <= 350_000 && memory.contains(&format!("p{turn}"), "at_location", "den"));
        }
    }
}

#[test]
fn a_shared_source_counts_once() {
    let mut memory = accumulating(1000, 1_300_000);
    memory.observe_with_source((0..1000).map(|n| (format!("{n:04}"), "r".into(), "t".into())), &"x".repeat(1_000_000));
    assert_eq!((memory.len(), memory.nbytes()), (1000, 1_000_000 + 1000 * 206));
}

#[test]
fn an_entry_that_is_too_large_is_refused_and_evicts_nothing_and_loses_no_pin() {
    let mut memory = Memory::builder(10).single(["lives_in"]).max_bytes(1000).build().unwrap();
    memory.observe([("bob", "likes", "tea")]);
    memory.pin("ann", "lives_in", "rome").unwrap();
    let step = memory.observe_with_source([("ann", "lives_in", "oslo")], &"x".repeat(1000));
    assert!(step.refused.len() == 1 && step.evicted.is_empty() && memory.len() == 2);
    assert_eq!(memory.ask(Query::Tail("ann", "lives_in")), None);
}

/// A memory that 4,000 short facts nearly fill.
fn full_of_short_facts() -> Memory {
    let mut memory = accumulating(10_000, 1_000_000);
    (0..4000).for_each(|n| _ = memory.observe([(format!("person {n}").as_str(), "lives_in", "rome")]));
    memory
}

#[test]
fn one_paste_cannot_empty_the_memory() {
    let mut memory = full_of_short_facts();
    let paste = "x".repeat(990_000);
    let step = memory.observe_with_source([("ann", "said", "0")], &paste);
    assert!(step.refused_source.as_deref() == Some(&paste) && has(&memory, 0) && memory.len() == 4001);

    let mut empty = accumulating(10_000, 1_000_000);
    for turn in 0..2 {
        say(&mut empty, turn, &format!("{paste}{turn}"));
        assert!(has(&empty, turn) && empty.nbytes() > 990_000);
    }
}

#[test]
fn a_run_of_pastes_takes_only_the_windows_share_of_the_bytes() {
    let mut memory = full_of_short_facts();
    for turn in 0..30 {
        say(&mut memory, turn, &format!("error in line {turn} ").repeat(3000));
        assert!(has(&memory, turn));
    }
    assert!(memory.len() > 3000, "{}", memory.len());
}

#[test]
fn pins_cannot_pass_the_bytes_and_no_bound_can_pass_the_pins() {
    let mut memory = accumulating(10, 500);
    for food in ["nuts", "eggs"] {
        memory.pin("ann", "avoids", food).unwrap();
    }
    let before = memory.to_bytes();
    assert!(memory.pin("ann", "avoids", "fish").unwrap_err().to_string().contains("500 bytes"));
    assert!(memory.resize(1).unwrap_err().to_string().contains("pins take 2 places"));
    assert!(memory.set_bounds(5, Some(425)).unwrap_err().to_string().contains("pins take 426 bytes"));
    assert!(memory.to_bytes() == before);
}

#[test]
fn shrinking_keeps_what_is_asked_for_and_lists_the_rest() {
    let mut memory = Memory::new(1000);
    for n in 0..1000 {
        memory.observe([(format!("p{n}").as_str(), "is", "here")]);
        memory.ask(Query::Tail("p3", "is"));
    }
    assert_eq!(memory.resize(10).unwrap().evicted.len(), 990);
    assert!(memory.contains("p3", "is", "here") && memory.contains("p999", "is", "here"));
    assert!(memory.resize(20).unwrap().evicted.is_empty() && memory.config().capacity == 20);
}

#[test]
fn an_important_fact_outlasts_its_equals_by_that_factor() {
    let lifetime = |importance| {
        let mut memory = Memory::builder(100).many(["all"]).build().unwrap();
        memory.observe_with([("ann", "said", "0")], Details::default().importance(importance)).unwrap();
        (1..).find(|&turn| {
            memory.observe([("ann", "said", turn.to_string().as_str())]);
            !has(&memory, 0)
        })
    };
    assert_eq!(lifetime(1.0), Some(100));
    assert!((900..1200).contains(&lifetime(10.0).unwrap()));
}

#[test]
fn a_text_that_adds_much_outlasts_newer_chatter_whenever_the_bound_is_set() {
    for is_bounded_first in [true, false] {
        let mut memory = Memory::builder(1000).many(["all"]).build().unwrap();
        memory.set_bounds(1000, is_bounded_first.then_some(5000)).unwrap();
        say(&mut memory, 0, "My sister Ida keeps bees near Bergen, and sells their honey");
        (1..500).for_each(|turn| say(&mut memory, turn, &format!("ok thanks {}", ["great", "good", "fine"][turn % 3])));
        memory.set_bounds(1000, Some(5000)).unwrap();
        assert!(has(&memory, 0) && has(&memory, 499) && memory.len() < 25);
    }
}

#[test]
fn a_fact_is_worth_no_less_for_sharing_its_source_or_being_restated() {
    const TEXT: &str = "My sister Ida keeps bees near Bergen, and sells their honey";
    let mut memory = accumulating(1000, 5000);
    say(&mut memory, 0, TEXT);
    say(&mut memory, 1, TEXT);
    assert_eq!(memory.nbytes(), 2 * 208 + TEXT.len());
    say(&mut memory, 0, &format!("{TEXT}!"));
    memory.observe_with([("ann", "said", "2")], Details::default().source("I do").importance(100.0)).unwrap();
    (3..500).for_each(|turn| say(&mut memory, turn, &format!("ok thanks {}", ["great", "good", "fine"][turn % 3])));
    assert!((0..3).all(|turn| has(&memory, turn)));
}

#[test]
fn what_is_recalled_or_touched_stays_among_facts_of_one_head_and_relation() {
    for by_recall in [true, false] {
        let mut memory = Memory::builder(100).many(["all"]).build().unwrap();
        memory.observe([("ann", "said", "bees")]);
        for turn in 0..5000 {
            memory.observe([("ann", "said", turn.to_string().as_str())]);
            // The gaps are at first shorter than the memory, and then longer.
            if turn % if turn < 500 { 50 } else { 250 } == 0 {
                let found = if by_recall {
                    memory.recall("bee", 1, None).unwrap().len()
                } else {
                    memory.touch([("ann", "said", "bees")])
                };
                assert_eq!(found, 1, "turn {turn}");
            }
        }
    }
}

#[test]
fn entries_that_were_recalled_once_do_not_shut_out_new_ones() {
    let mut memory = Memory::builder(200).many(["all"]).build().unwrap();
    let mut hits = 0;
    for turn in 0..6000usize {
        memory.observe([("ann", "said", turn.to_string().as_str())]);
        // Each fact is wanted once, long after it has left the window.
        let found = memory.touch([("ann", "said", turn.saturating_sub(60).to_string().as_str())]);
        hits += if turn >= 3000 { found } else { 0 };
    }
    assert!(hits > 2900, "{hits} of 3000");
}
