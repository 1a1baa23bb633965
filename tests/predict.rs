//! `Memory::predict` and `Memory::feedback`.

mod common;

use common::Folder;
use kg_memory::memory::Stream;
use kg_memory::{Memory, Prediction, Query, Rule};

fn events(capacity: usize) -> Memory {
    Memory::builder(capacity).many(["all"]).build().unwrap()
}

fn answers(predictions: &[Prediction]) -> Vec<&str> {
    predictions.iter().map(|prediction| &*prediction.answer).collect()
}

#[test]
fn answers_come_from_links_in_either_direction_from_further_links_and_from_the_relation() {
    let mut memory = events(100);
    memory.observe([("ann", "calls", "bob"), ("cy", "met", "ann"), ("bob", "met", "dee"), ("eve", "calls", "fay")]);
    memory.observe([("gus", "met", "hal")]);
    let likely = memory.predict(Query::Tail("ann", "calls"), 10);
    let behind = |name| {
        let prediction = likely.iter().find(|prediction| &*prediction.answer == name).unwrap();
        (prediction.stored, prediction.entries.iter().map(|entry| entry.fact.to_string()).collect::<Vec<_>>().join(" "))
    };
    assert_eq!((likely.len(), answers(&likely)[0]), (4, "bob"));
    assert_eq!(behind("bob"), (true, "(ann, calls, bob)".into()));
    assert_eq!(behind("cy"), (false, "(cy, met, ann)".into()));
    assert_eq!(behind("dee"), (false, "(ann, calls, bob) (bob, met, dee)".into()));
    assert_eq!(behind("fay"), (false, "(eve, calls, fay)".into()));
    assert!(likely.is_sorted_by(|a, b| a.probability >= b.probability));
    assert!(likely.iter().map(|prediction| prediction.probability).sum::<f32>() < 1.0);
    assert_eq!(memory.predict(Query::Tail("ann", "calls"), 2), likely[..2]);

    assert_eq!(answers(&memory.predict(Query::Head("calls", "bob"), 1)), ["ann"]);
    assert_eq!(answers(&memory.predict(Query::Relation("ann", "cy"), 9)), ["met"]);
    assert_eq!(answers(&memory.predict(Query::Tail("a stranger", "calls"), 9)), ["fay", "bob"]);
    assert_eq!(memory.predict(Query::Tail("a stranger", "adores"), 9), []);
}

#[test]
fn predicting_and_feedback_change_no_entry_and_ask_never_guesses() {
    let mut memory = events(100);
    memory.observe([("ann", "emailed", "bob")]);
    let before: Vec<_> = memory.entries().collect();
    (0..50).for_each(|_| memory.feedback(Query::Tail("bob", "calls"), "ann"));
    assert!(memory.predict(Query::Tail("bob", "calls"), 1)[0].probability > 0.9);
    assert_eq!(memory.ask(Query::Tail("bob", "calls")), None);
    assert!(memory.entries().eq(before));
}

#[test]
fn a_replaced_forgotten_or_outdated_tail_is_not_predicted_however_often_it_was_seen() {
    let mut memory = Memory::builder(3).single(["lives_in"]).build().unwrap();
    let (home, place) = (Query::Tail("ann", "lives_in"), Query::Tail("ann", "is_in"));
    memory.predict(home, 1);
    (0..50).for_each(|_| _ = memory.observe([("ann", "lives_in", "paris")]));
    memory.observe([("ann", "lives_in", "rome")]);
    assert_eq!(answers(&memory.predict(home, 9)), ["rome"]);
    memory.forget("ann", "lives_in", "rome");
    assert_eq!(memory.predict(home, 9), []);

    let mut memory = Memory::with(2, Rule::Always).unwrap();
    memory.pin("ann", "is_in", "den").unwrap();
    memory.observe([("ann", "is_in", "hall")]);
    memory.observe([("x", "y", "z")]);
    assert!(memory.contains("ann", "is_in", "den") && memory.predict(place, 9).is_empty());
}

/// Each step, 20 people are emailed and the same 20 are seen, each by someone new. At the next, they call who emailed
/// them. Returns the share of calls predicted in the last 100 of 400 steps.
fn calls_predicted(memory: &mut Memory, seed: u64, with_feedback: bool) -> f64 {
    let (mut stream, mut right) = (Stream::new(seed), 0);
    for step in 0..400 {
        let name = |role: &str, i| format!("{role}{step}-{i}");
        let links = |i| [(name("a", i), "emailed".into(), name("p", i)), (name("b", i), "saw".into(), name("p", i))];
        let mut facts: Vec<_> = (0..20).flat_map(links).collect();
        stream.shuffle(&mut facts);
        memory.observe(facts);
        for i in 0..20 {
            let (query, truth) = (Query::Tail(&name("p", i), "calls"), name("a", i));
            right += usize::from(step >= 300 && answers(&memory.predict(query, 1)) == [&truth]);
            if with_feedback {
                memory.feedback(query, &truth);
            }
        }
    }
    right as f64 / 2000.0
}

#[test]
fn feedback_teaches_which_link_foretells_an_answer_under_any_rule() {
    for seed in 0..3 {
        let plain = || Memory::with(1000, Rule::Always).unwrap();
        assert!(calls_predicted(&mut plain(), seed, false) < 0.6);
        assert!(calls_predicted(&mut plain(), seed, true) > 0.99);
    }
}

#[test]
fn feedback_teaches_the_adaptive_policy_to_keep_what_helps_prediction() {
    for seed in 0..3 {
        assert!(calls_predicted(&mut Memory::with(22, Rule::Always).unwrap(), seed, true) < 0.6);
        let mut memory = events(22);
        assert!(calls_predicted(&mut memory, seed, true) > 0.9);
        assert!(memory.entries().filter(|entry| &*entry.fact.relation == "emailed").count() >= 18);
    }
}

#[test]
fn a_hub_has_a_bounded_number_of_candidates_and_a_long_list_has_all_its_stored_answers() {
    let mut memory = events(100_000);
    let fans = |relation: &'static str, count| {
        (0..count).map(move |i| ("hub".into(), relation.into(), format!("{relation}{i}")))
    };
    memory.observe(fans("a", 1000).chain(fans("b", 50_000)));
    assert!(memory.predict(Query::Tail("hub", "c"), usize::MAX).len() <= 60);
    assert!(memory.predict(Query::Tail("hub", "b"), usize::MAX).len() <= 4096 + 60);
    let all = memory.predict(Query::Tail("hub", "a"), usize::MAX);
    assert!(all[..1000].iter().all(|prediction| prediction.stored));
}

#[test]
fn only_a_memory_that_predicts_saves_more_and_none_of_it_is_a_name() {
    let (mut memory, folder) = (events(20), Folder::new());
    let saved = |memory: &Memory| memory.save(folder.path("memory")).map(|()| folder.bytes("memory")).unwrap();
    let has = |bytes: &[u8], word| String::from_utf8_lossy(bytes).contains(word);
    memory.observe([("zebediah", "knows", "bob"), ("bob", "likes", "tea")]);
    let before = saved(&memory);
    assert!(before.len() < 6000 && !has(&before, "predictor") && !has(&before, "usefulness"));

    memory.feedback(Query::Tail("bob", "knows"), "zebediah");
    memory.observe([("bob", "knows", "zebediah")]);
    memory.forget_name("zebediah");
    let after = saved(&memory);
    assert!(has(&after, "predictor") && has(&after, "usefulness") && !has(&after, "ebediah"));
    assert_eq!(answers(&memory.predict(Query::Tail("bob", "knows"), 9)), ["tea"]);
}
