//! The adaptive policy keeps what will be asked for.

use crate::common::HELPDESK;
use crate::common::workloads::{Step, workloads};
use kg_memory::memory::Eviction;
use kg_memory::{Memory, MemoryBuilder, MemoryConfig, Query, Rule};

fn keyed(capacity: usize) -> MemoryBuilder {
    Memory::builder(capacity).single(["all"])
}

fn percent_right(memory: MemoryBuilder, steps: &[Step]) -> f64 {
    let (mut memory, mut right, mut asked) = (memory.build().unwrap(), 0.0, 0.0);
    for [facts, questions] in steps {
        memory.observe(facts.iter().map(|[head, relation, tail]| (head, relation, tail)));
        for [head, relation, truth] in questions {
            right += f64::from(memory.ask(Query::Tail(head, relation)) == Some(truth));
            asked += 1.0;
        }
    }
    100.0 * right / asked
}

fn best_fixed(capacity: usize, steps: &[Step]) -> f64 {
    let fixed = |evict| keyed(capacity).config(MemoryConfig { evict, ..MemoryConfig::newest_wins(capacity) });
    let scores = [Eviction::Oldest, Eviction::Lru, Eviction::Lfu]
        .map(|evict| percent_right(fixed(evict).policy(Rule::Always), steps));
    scores.into_iter().fold(0.0, f64::max)
}

/// Each lead is the mean of four seeds.
#[test]
fn it_is_within_a_point_of_the_best_fixed_eviction_and_far_ahead_when_the_asked_relation_changes() {
    let (capacity, mut leads) = (100, [0.0; 4]);
    for seed in 100..104 {
        for (lead, (_, steps)) in leads.iter_mut().zip(workloads(capacity, seed)) {
            *lead += (percent_right(keyed(capacity).window(0), &steps) - best_fixed(capacity, &steps)) / 4.0;
        }
    }
    assert!(leads[0] > 20.0 && leads.iter().all(|&lead| lead >= -1.0), "{leads:?}");
}

fn helpdesk() -> Vec<Step> {
    let log = std::fs::read_to_string(HELPDESK).unwrap();
    let rows: Vec<Vec<_>> = log.lines().skip(1).map(|row| row.split(',').collect()).collect();
    let of_kind = |rows: &[Vec<&str>], kind| {
        rows.iter().filter(|row| row[4] == kind).map(|row| [0, 1, 2].map(|i| row[i].to_owned())).collect()
    };
    rows.chunk_by(|a, b| a[3] == b[3]).map(|rows| ["fact", "question"].map(|kind| of_kind(rows, kind))).collect()
}

#[test]
fn it_beats_every_fixed_eviction_on_the_example_log() {
    for capacity in [8, 12] {
        assert!(percent_right(keyed(capacity).window(0), &helpdesk()) > best_fixed(capacity, &helpdesk()) + 5.0);
    }
}

#[cfg(feature = "cli")]
#[test]
fn eval_scores_the_very_memory_that_a_program_embeds() {
    let folder = crate::common::with_helpdesk();
    for (flags, memory) in
        [("--capacity 8 --single all", keyed(8)), ("--capacity 10 --window 3", Memory::builder(10).window(3))]
    {
        let score = crate::common::json(&folder, &format!("eval --log log.csv {flags}"));
        assert_eq!(100.0 * score["mean"].as_f64().unwrap() / 300.0, percent_right(memory, &helpdesk()));
    }
}

#[test]
fn every_decision_and_eviction_has_its_value_and_two_runs_agree() {
    let run = || {
        let mut memory = crate::common::timeless(Memory::new(8));
        let mut step = |[facts, questions]: Step| {
            let step = memory.observe(facts.into_iter().map(|[head, relation, tail]| (head, relation, tail)));
            questions.iter().for_each(|[head, relation, _]| _ = memory.ask(Query::Tail(head, relation)));
            step
        };
        helpdesk().into_iter().map(&mut step).collect::<Vec<_>>()
    };
    let steps = run();
    for decided in steps.iter().flat_map(|step| &step.decisions) {
        let values = decided.values.unwrap();
        assert!(if decided.keep { values.keep >= values.drop } else { values.keep <= values.drop }, "{decided:?}");
    }
    assert!(steps.iter().flat_map(|step| &step.evicted).any(|evicted| evicted.value.is_some()));
    assert!(steps.iter().any(|step| step.dropped().count() > 0) && steps == run());
}

#[test]
fn a_broad_request_does_not_crowd_out_the_facts_that_narrow_ones_need() {
    let broad: [fn(&mut Memory); 5] = [
        |memory| _ = memory.about("ann", 3),
        |memory| _ = memory.about("ann", usize::MAX),
        |memory| _ = memory.answers(Query::Tail("ann", "said"), 3),
        |memory| _ = memory.ask(Query::Tail("ann", "said")),
        |memory| _ = memory.ask(Query::Head("status", "open")),
    ];
    for (which, request) in broad.into_iter().enumerate() {
        let (mut memory, mut right) = (Memory::builder(100).many(["said"]).build().unwrap(), 0);
        let people: Vec<_> = (0..20).map(|i| format!("person{i}")).collect();
        memory.observe(people.iter().map(|person| (&**person, "allergic_to", "nuts")));
        for step in 0..5000 {
            let new = step.to_string();
            memory.observe([("ann", "said", &*new), (&*new, "status", "open")]);
            request(&mut memory);
            right += usize::from(memory.ask(Query::Tail(&people[step % 20], "allergic_to")).is_some());
        }
        assert_eq!(right, 5000, "request {which}");
    }
}

#[test]
fn a_fact_that_comes_twice_and_is_dropped_is_reported_as_dropped_both_times() {
    let mut memory = Memory::builder(1).window(0).build().unwrap();
    memory.observe([("a", "r", "x")]);
    memory.ask(Query::Tail("a", "r"));
    assert_eq!((memory.observe([("b", "q", "y"); 2]).dropped().count(), memory.contains("b", "q", "y")), (2, false));
}

/// It had 240 right answers under the policy that wrote it.
#[cfg(feature = "cli")]
#[test]
fn an_adaptive_policy_of_format_2_scores_within_a_point_of_what_it_did() {
    let policy = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/format-2/helpdesk.policy");
    let score = percent_right(keyed(8).window(0).policy(kg_memory::Policy::load(policy).unwrap()), &helpdesk());
    assert!(score >= 100.0 * 240.0 / 300.0 - 1.0, "{score}");
}

#[cfg(feature = "cli")]
#[test]
fn an_adaptive_policy_of_format_3_scores_within_a_point_of_what_it_did() {
    let policy = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/format-3/helpdesk.policy");
    let score = percent_right(keyed(12).policy(kg_memory::Policy::load(policy).unwrap()), &helpdesk());
    assert!(score >= 100.0 * 287.0 / 300.0 - 1.0, "{score}");
}

#[cfg(feature = "cli")]
#[test]
fn train_measures_learning_against_counting_the_questions() {
    let folder = crate::common::with_helpdesk();
    let report = crate::common::json(&folder, "train --log log.csv --capacity 8 --single all --out p");
    let mean = |name: &str| report[name]["mean"].as_f64().unwrap();
    assert!(mean("most_asked") > mean("keyed_lru").max(report["best_fixed"]["score"]["mean"].as_f64().unwrap()));
    assert!(report["verdict"].as_str().unwrap().contains("most asked"));
}
