//! Saved memories: those of every format open, and a copy through a file goes on as the original does.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};

use crate::common::{DAY, Folder, MAY, time, timeless};
use kg_memory::memory::{Curator, Decision, EntryId, Parts, Stream, View};
use kg_memory::{Memory, MemoryConfig, Query, Rule};

fn kept(format: u32, name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/data/format-{format}/{name}"))
}

#[test]
fn a_memory_of_format_1_opens_whole() {
    let mut memory = Memory::load(kept(1, "rule.memory")).unwrap();
    let entries: Vec<_> =
        memory.entries().map(|e| (e.fact.to_string(), e.time_added, e.last_accessed, e.num_recalled)).collect();
    let then = [("(bob, is_in, café)", 0, 1, 1), ("(cat, is_in, attic)", 0, 0, 0), ("(ann, is_in, den)", 1, 1, 0)];
    assert_eq!(entries, then.map(|(fact, added, accessed, recalled)| (fact.to_owned(), added, accessed, recalled)));
    assert_eq!((memory.steps(), memory.ask(Query::Tail("ann", "is_in"))), (2, Some("den")));
}

#[test]
fn a_memory_of_format_1_gains_the_guarantees() {
    let mut memory = Memory::load(kept(1, "random.memory")).unwrap();
    for room in (0..50).map(|i| format!("room{i}")) {
        memory.observe([("john", "at_location", &*room)]);
        assert!(memory.ask(Query::Tail("john", "at_location")).is_none_or(|answer| answer == room));
    }
}

#[test]
fn a_memory_with_a_trained_policy_opens_or_names_the_feature_that_it_needs() {
    for (format, name) in [(1, "rgcn-local-stm.memory"), (1, "gradient-joint.memory"), (2, "gcn-local-stm.memory")] {
        match Memory::load(kept(format, name)) {
            Ok(memory) => assert!(cfg!(feature = "learn") && memory.len() == 30),
            Err(error) => assert!(!cfg!(feature = "learn") && error.to_string().contains("the feature `learn`")),
        }
    }
}

#[test]
fn a_memory_of_format_2_opens_with_its_pins_sources_declarations_and_learning() {
    let mut memory = Memory::load(kept(2, "adaptive.memory")).unwrap();
    let first: Vec<_> = memory.entries().take(2).map(|e| (e.fact.tail, e.num_recalled, e.pinned, e.source)).collect();
    let source = Some("Ann wrote from Rome".into());
    assert_eq!(first, [("rome".into(), 60, false, source.clone()), ("nuts".into(), 0, true, source)]);
    assert_eq!((memory.len(), memory.steps()), (6, 61));

    // Dee's home was asked for in vain, and Eve's never.
    let step = memory.observe([("dee", "lives_in", "oslo"), ("eve", "lives_in", "lima"), ("ann", "lives_in", "bern")]);
    let [dee, eve] = [0, 1].map(|i| step.decisions[i].values.unwrap().keep);
    assert!(dee > 1.5 * eve && step.replaced.len() == 1, "{step:?}");
}

#[test]
fn a_memory_of_format_2_with_a_trained_adaptive_policy_opens_in_any_build_and_keeps_what_was_asked_for() {
    let mut memory = Memory::load(kept(2, "rehearsed.memory")).unwrap();
    (0..30).for_each(|i| _ = memory.observe([(&*format!("w{i}"), "viewed", "pricing")]));
    assert_eq!((memory.len(), memory.ask(Query::Tail("ann", "allergic_to"))), (8, Some("nuts")));
}

#[test]
fn a_memory_of_format_3_opens_with_its_window_its_held_tail_and_its_learning() {
    let mut memory = Memory::load(kept(3, "adaptive.memory")).unwrap();
    assert_eq!((memory.len(), memory.steps()), (6, 62));
    for visitor in (0..30).map(|i| format!("v{i}")) {
        memory.observe([(&*visitor, "viewed", "pricing")]);
    }
    let sources: Vec<_> = memory.entries().take(3).map(|entry| (entry.fact.tail, entry.source.is_some())).collect();
    assert_eq!(sources, [("nuts".into(), false), ("dust".into(), true), ("rome".into(), true)]);
    assert!(["v28", "v29"].iter().all(|visitor| memory.ask(Query::Tail(visitor, "viewed")).is_some()));
}

#[test]
fn a_memory_of_format_2_that_predicts_opens_with_what_feedback_taught_it() {
    let mut memory = Memory::load(kept(2, "predicting.memory")).unwrap();
    // The last person was emailed by one name and seen by another, and has only ever called the first kind.
    let likely = memory.predict(Query::Tail("p199", "calls"), 2);
    assert!(&*likely[0].answer == "a199" && likely[0].probability > 0.95, "{likely:?}");
    let step = memory.observe([("a", "emailed", "p"), ("b", "saw", "p")]);
    let [emailed, saw] = [0, 1].map(|i| step.decisions[i].values.unwrap().keep);
    assert!(emailed > 2.0 * saw, "{step:?}");
}

#[test]
fn a_failed_save_leaves_nothing_behind() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("taken")).unwrap();
    assert!(Memory::new(1).save(folder.path("taken")).is_err());
    assert_eq!(folder.list(""), [folder.path("taken")]);
}

#[test]
fn a_memory_of_format_3_opens_with_its_times_history_bytes_and_predictor() {
    let mut memory = Memory::load(kept(3, "assistant.memory")).unwrap();
    let homes = memory.history("ann", "lives_in");
    assert!(
        homes
            .iter()
            .map(|entry| (&*entry.fact.tail, entry.at))
            .eq([("Oslo", Some(time(MAY + DAY))), ("Leeds", Some(time(MAY)))])
    );
    assert_eq!((memory.max_bytes(), memory.ask(Query::Tail("ann", "is_visiting"))), (Some(5000), None));
    assert_eq!(&*memory.predict(Query::Tail("ann", "calls"), 1)[0].answer, "Oslo");
}

fn copy(memory: &Memory) -> Memory {
    timeless(Memory::from_bytes(&memory.to_bytes(), None).unwrap())
}

#[test]
fn a_copy_evicts_the_same_entries_after_pins_change() {
    for seed in 0..40 {
        let (mut memory, mut stream) =
            (timeless(Memory::builder(20).pinned(["p"]).build().unwrap()), Stream::split_mix(seed));
        for _ in 0..30 {
            let (size, mut name) = (1 + stream.choice(30), |choices| stream.choice(choices).to_string());
            let facts: Vec<_> = (0..size).map(|_| (name(60), name(8).replace('0', "p"), name(3))).collect();
            let pins: Vec<_> = memory.entries().filter(|entry| entry.pinned).collect();
            if let Some(pin) = pins.get(stream.choice(pins.len() + 1)) {
                memory.unpin(&pin.fact.head, &pin.fact.relation, &pin.fact.tail);
            }
            memory.ask(Query::Tail(&facts[0].0, &facts[0].1));
            assert_eq!(copy(&memory).observe(facts.clone()), memory.observe(facts), "seed {seed}");
        }
    }
}

#[test]
fn a_copy_has_the_same_values_after_a_fact_that_is_not_stored_is_forgotten() {
    for seed in 0..8 {
        let (mut memory, mut stream) =
            (timeless(Memory::builder(8).many(["all"]).build().unwrap()), Stream::split_mix(seed));
        let mut fact = || [30, 3, 30].map(|choices| stream.choice(choices).to_string()).into();
        let facts: Vec<(String, String, String)> = (0..1500).map(|_| fact()).collect();
        let (before, after) = facts.split_at(500);
        memory.feedback(Query::Tail("0", "0"), "1");
        before.chunks(20).for_each(|step| _ = memory.observe(step.to_vec()));
        for (head, relation, tail) in before {
            memory.forget(head, relation, tail);
        }
        let mut copy = copy(&memory);
        for step in after.chunks(20) {
            assert_eq!(copy.observe(step.to_vec()), memory.observe(step.to_vec()), "seed {seed}");
            let query = Query::Tail(&step[0].0, &step[0].1);
            assert_eq!(copy.predict(query, 5), memory.predict(query, 5), "seed {seed}");
        }
    }
}

/// Keeps everything. It saves a part that it does not take back, and panics when it must evict.
struct Careless;

impl Curator for Careless {
    fn transfer(&mut self, view: &View<'_>, stream: &mut Stream, decisions: &mut Vec<Decision>) {
        Rule::Always.transfer(view, stream, decisions);
    }

    fn evict(&mut self, _: &View<'_>, _: usize, _: &mut Vec<(EntryId, f32)>) {
        resume_unwind(Box::new(()));
    }

    fn save(&self, parts: &mut Parts) {
        parts.put("notes", &1);
    }
}

#[test]
fn a_part_of_what_was_learned_that_nothing_reads_is_refused() {
    let saved = Memory::with_curator(MemoryConfig::newest_wins(2), Careless).unwrap().to_bytes();
    let error = Memory::from_bytes(&saved, Some(Box::new(Careless))).unwrap_err();
    assert!(error.to_string().contains("a part \"notes\""), "{error}");
}

#[test]
fn a_curator_that_panics_as_it_evicts_leaves_a_whole_memory() {
    let mut memory = Memory::with_curator(MemoryConfig::newest_wins(2), Careless).unwrap();
    let names: Vec<_> = (0..9).map(|i| i.to_string()).collect();
    for (i, name) in names.iter().enumerate() {
        let observed = catch_unwind(AssertUnwindSafe(|| memory.observe_with_source([(name, name, name)], name)));
        assert_eq!(observed.is_err(), i >= 2);
        let held = memory.entries().map(|entry| (entry.fact.head.to_string(), entry.source.unwrap().to_string()));
        assert!(held.eq(names[i.saturating_sub(1)..=i].iter().map(|name| (name.clone(), name.clone()))));
    }
}
