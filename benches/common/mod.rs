//! Timing on a noisy machine: the best of several rounds.

use std::time::{Duration, Instant};

const ROUNDS: usize = 7;
const ROUND: Duration = Duration::from_millis(100);

/// Seconds per call of `work`, in the best of seven rounds of about a tenth of a second.
pub fn best(mut work: impl FnMut()) -> f64 {
    let mut round = |calls: u32| {
        let started = Instant::now();
        (0..calls).for_each(|_| work());
        started.elapsed()
    };
    let calls = (0..31).map(|power| 1 << power).find(|&calls| round(calls) > ROUND / 2).unwrap_or(u32::MAX);
    (0..ROUNDS).map(|_| round(calls).as_secs_f64() / f64::from(calls)).fold(f64::INFINITY, f64::min)
}

/// Whether the words after `cargo bench --` ask for this section. No words ask for all.
pub fn wanted(section: &str) -> bool {
    let words: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    words.is_empty() || words.iter().any(|word| section.contains(word.as_str()))
}

/// Runs `work` in a pool of this many threads.
pub fn on_threads<R: Send>(threads: usize, work: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads start").install(work)
}

/// A time in the unit that suits it.
pub fn time(seconds: f64) -> String {
    let (scale, unit) = [(1.0, "s"), (1e3, "ms"), (1e6, "µs")]
        .into_iter()
        .find(|(scale, _)| seconds * scale >= 1.0)
        .unwrap_or((1e9, "ns"));
    format!("{:.2} {unit}", seconds * scale)
}
