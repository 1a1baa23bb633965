//! Made-up workloads for a memory with one tail for each head and relation.

use kg_memory::memory::Stream;

/// A step's facts, and then its questions with their truths.
pub type Step = [Vec<[String; 3]>; 2];

/// A number below `n`, with a chance that falls as 1/k.
pub fn long_tailed(stream: &mut Stream, n: usize) -> usize {
    libm::pow(n as f64 + 1.0, stream.random()) as usize - 1
}

/// Steps of four facts about the keys from `observed`, and two questions about those from `asked`, which
/// sees every key observed so far. Each also gets the share of the steps that have passed.
fn play(
    capacity: usize,
    seed: u64,
    mut observed: impl FnMut(&mut Stream, f64) -> Vec<[String; 2]>,
    mut asked: impl FnMut(&mut Stream, f64, &[[String; 2]]) -> Option<[String; 2]>,
) -> Vec<Step> {
    let (mut stream, mut tails, mut history) = (Stream::new(seed), std::collections::HashMap::new(), Vec::new());
    let steps = 30 * capacity;
    let step = |at: usize| {
        let (progress, mut step) = (at as f64 / steps as f64, Step::default());
        for key in (0..4).flat_map(|_| observed(&mut stream, progress)).collect::<Vec<_>>() {
            let tail = format!("value{}", stream.choice(500));
            step[0].push([key[0].clone(), key[1].clone(), tail.clone()]);
            tails.insert(key.clone(), tail);
            history.push(key);
        }
        let keys = (0..2).filter_map(|_| asked(&mut stream, progress, &history));
        step[1]
            .extend(keys.filter_map(|key| tails.get(&key).map(|tail| [key[0].clone(), key[1].clone(), tail.clone()])));
        step
    };
    (0..steps).map(step).collect()
}

fn key(head: usize, relation: &str) -> [String; 2] {
    [format!("user{head}"), relation.to_owned()]
}

/// Four workloads by name, sized for a memory of this capacity.
pub fn workloads(capacity: usize, seed: u64) -> [(&'static str, Vec<Step>); 4] {
    let relations = ["owns", "visits", "wants", "rates"];
    let any_of_four = |stream: &mut Stream, _| vec![key(stream.choice(capacity * 4 / 5), relations[stream.choice(4)])];
    let shifting = |stream: &mut Stream, progress, _: &[_]| {
        Some(key(stream.choice(capacity * 4 / 5), relations[if progress < 0.5 { 3 } else { 1 }]))
    };
    let strangers = |stream: &mut Stream, _| vec![key(stream.choice(1 << 30), relations[stream.choice(2)])];
    let recent = |stream: &mut Stream, _, history: &[[String; 2]]| {
        history.iter().rev().nth(stream.choice(capacity * 3 / 4)).cloned()
    };
    let regular = |stream: &mut Stream| key(long_tailed(stream, 5 * capacity), "owns");
    let with_scans = |stream: &mut Stream, progress: f64| {
        let scanned = if (progress * 5.0).fract() > 0.8 { 10 } else { 0 };
        [regular(stream)]
            .into_iter()
            .chain((0..scanned).map(|_| key((1 << 30) + stream.choice(1 << 30), "owns")))
            .collect()
    };
    // Nothing is asked while facts come. Questions after the last fact show what was kept.
    let mut unasked = play(capacity, seed, strangers, |_, _, _| None);
    let last_facts = unasked.iter().rev().flat_map(|[facts, _]| facts.iter().rev()).take(capacity * 3 / 4);
    unasked.push([Vec::new(), last_facts.cloned().collect()]);
    [
        ("the asked relation changes midway", play(capacity, seed, any_of_four, shifting)),
        ("only recent facts are asked", play(capacity, seed, strangers, recent)),
        ("scans flood", play(capacity, seed, with_scans, |stream, _, _| Some(regular(stream)))),
        ("nothing is asked", unasked),
    ]
}
