//! A `Memory` beside the caches that people use in its place.
//!
//! ```sh
//! cargo bench -p caches -- scores [LOG:CAPACITY,CAPACITY ...]   # made-up workloads, or logs
//! cargo bench -p caches -- speed [LOG]                          # made-up names, or those of a log
//! ```

#[path = "../../common/mod.rs"]
#[expect(dead_code, reason = "only its timing is needed")]
mod common;
mod rivals;
#[path = "../../../tests/common/workloads.rs"]
mod workloads;

use std::hint::black_box;

use kg_memory::env::Environment;
use kg_memory::env::log::Questions;
use kg_memory::formats::{LogOptions, read_log};
use kg_memory::memory::Stream;
use kg_memory::{Memory, Rule};
use rivals::{Cache, Clairvoyant, Lfu, MostAsked, S3Fifo};
use workloads::{Step, long_tailed, workloads};

fn steps_of(path: &str) -> Vec<Step> {
    let log = read_log(path, &LogOptions::default(), drop).unwrap_or_else(|error| panic!("{error}"));
    let steps: Vec<_> = log.steps().iter().map(|step| step.spell(log.names())).collect();
    let asked = |at: usize| match log.questions() {
        Questions::NextStep => steps.get(at + 1).map_or_else(Vec::new, |next| next.facts.clone()),
        Questions::Listed => steps[at]
            .questions
            .iter()
            .filter_map(|q| Some([q.head.clone(), q.relation.clone(), q.truth.clone()?]))
            .collect(),
    };
    (0..steps.len()).map(|at| [steps[at].facts.clone(), asked(at)]).collect()
}

fn keyed(capacity: usize) -> kg_memory::MemoryBuilder {
    Memory::builder(capacity).single(["all"])
}

fn lru(capacity: usize) -> lru::LruCache<String, String> {
    lru::LruCache::new(capacity.try_into().unwrap())
}

/// The percentage of right answers, with each step stored before its questions.
fn score(mut cache: impl Cache, steps: &[Step]) -> f64 {
    let (mut right, mut asked, mut key) = (0, 0, String::new());
    for [facts, questions] in steps {
        cache.store(facts);
        cache.settle();
        for [head, relation, truth] in questions {
            right += u32::from(cache.answers(head, relation, truth, &mut key));
            asked += 1;
        }
    }
    100.0 * f64::from(right) / f64::from(asked)
}

fn score_row(name: &str, capacity: usize, steps: &[Step]) {
    let scores = [
        score(lru(capacity), steps),
        score(Lfu::new(capacity), steps),
        score(MostAsked::new(capacity), steps),
        score(moka::sync::Cache::new(capacity as u64), steps),
        score(S3Fifo::new(capacity), steps),
        score(keyed(capacity).window(0).build().unwrap(), steps),
        score(keyed(capacity).build().unwrap(), steps),
        score(Clairvoyant::new(capacity, steps), steps),
    ];
    println!("| {name} | {capacity} |{}", scores.map(|score| format!(" {score:.1} |")).concat());
}

fn scores(logs: &[String]) {
    println!(
        "\n| Workload | Capacity | LRU | LFU | Most asked | TinyLFU | S3-FIFO | adaptive, no window | adaptive | Knowing the future |\n|{}",
        "---|".repeat(10)
    );
    for (path, capacities) in logs.iter().map(|log| log.rsplit_once(':').expect("LOG:CAPACITY")) {
        let (name, steps) = (path.rsplit('/').next().unwrap_or(path), steps_of(path));
        capacities.split(',').for_each(|capacity| score_row(name, capacity.parse().expect("a capacity"), &steps));
    }
    for capacity in [64, 500].into_iter().filter(|_| logs.is_empty()) {
        workloads(capacity, 2027).iter().for_each(|(name, steps)| score_row(name, capacity, steps));
    }
}

/// Facts whose keys have a long tail, over far more keys than any of the memories holds.
fn facts(log: Option<&String>) -> Vec<[String; 3]> {
    let made_up = |kind: &str, count| (0..count).map(|i| format!("{kind} number {i}")).collect::<Vec<_>>();
    let (mut entities, mut relations) = (made_up("An entity", 7000), made_up("A relation", 230));
    if let Some(log) = log {
        let facts: Vec<_> = steps_of(log).into_iter().flat_map(|[facts, _]| facts).collect();
        let distinct = |parts: &[usize]| {
            let names = facts.iter().flat_map(|fact| parts.iter().map(|&part| fact[part].clone()));
            Vec::from_iter(names.collect::<std::collections::BTreeSet<_>>())
        };
        (entities, relations) = (distinct(&[0, 2]), distinct(&[1]));
    }
    let mut stream = Stream::new(0);
    let mut fact = |_| {
        let [head, tail] = [(); 2].map(|()| entities[stream.choice(entities.len())].clone());
        [head, relations[long_tailed(&mut stream, relations.len())].clone(), tail]
    };
    (0..500_000).map(&mut fact).collect()
}

/// Seconds for one question, for one fact, and for the two by turns, in a full cache. A question asks for one of the last
/// capacity's worth of facts, so most find theirs.
fn time(mut cache: impl Cache, capacity: usize, facts: &[[String; 3]]) -> [f64; 3] {
    let (mut stream, mut key) = (Stream::new(1), String::new());
    for (at, fact) in facts.iter().enumerate() {
        cache.store(std::slice::from_ref(fact));
        let [head, relation, tail] = &facts[at - stream.choice(capacity.min(at + 1))];
        cache.answers(head, relation, tail, &mut key);
    }
    let recent: Vec<_> = (0..capacity).map(|_| facts[facts.len() - 1 - stream.choice(capacity)].clone()).collect();
    let mut questions = recent.iter().cycle();
    let mut ask = |cache: &mut dyn Cache| {
        let [head, relation, tail] = questions.next().unwrap();
        black_box(cache.answers(head, relation, tail, &mut key));
    };
    let asking = common::best(|| ask(&mut cache));
    // Questions go on between the facts, so that a policy that learns from them pays for that.
    let mut stream = facts.chunks(1).cycle();
    let mut count = 0u32;
    let observing = common::best(|| {
        cache.store(stream.next().unwrap());
        count += 1;
        if count.is_multiple_of(64) {
            ask(&mut cache);
        }
    });
    let mut draws = Stream::new(2);
    let mut at = facts.len();
    let both = common::best(|| {
        at += 1;
        cache.store(std::slice::from_ref(&facts[at % facts.len()]));
        let [head, relation, tail] = &facts[(at - draws.choice(capacity)) % facts.len()];
        black_box(cache.answers(head, relation, tail, &mut key));
    });
    [asking, observing, both]
}

fn speed(log: Option<&String>) {
    let facts = facts(log);
    println!("\n| Cache | Capacity | One question | One fact | Both by turns |\n|---|---|---|---|---|");
    for capacity in [1000, 100_000] {
        for (name, times) in [
            ("quick_cache", time(quick_cache::unsync::Cache::new(capacity), capacity, &facts)),
            ("`lru`", time(lru(capacity), capacity, &facts)),
            (
                "`Memory`, first in first out",
                time(keyed(capacity).policy(Rule::Always).build().unwrap(), capacity, &facts),
            ),
            ("moka", time(moka::sync::Cache::new(capacity as u64), capacity, &facts)),
            ("`Memory`, adaptive", time(keyed(capacity).build().unwrap(), capacity, &facts)),
        ] {
            println!("| {name} | {capacity} | {} |", times.map(common::time).join(" | "));
        }
    }
}

fn main() {
    // Cargo runs a benchmark in its package's folder, and paths are given from the project's.
    std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../..")).unwrap();
    let words: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    match words.split_first() {
        Some((section, logs)) if section == "scores" => scores(logs),
        Some((section, log)) if section == "speed" => speed(log.first()),
        _ => {
            scores(&[]);
            speed(None);
        }
    }
}
