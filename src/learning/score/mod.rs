//! Means, spreads and intervals over runs.

mod protocol;

use std::ops::Range;

pub use protocol::Protocol;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde::{Deserialize, Serialize};

use super::agent::{Agent, Tally, evaluate};
use super::env::Environments;

const RESAMPLES: usize = 10_000;

/// The episodes of one run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Played {
    /// The episodes' seeds.
    pub seeds: Range<u64>,
    /// For each seed in turn, its score on every environment.
    pub tallies: Vec<Tally>,
}

impl Played {
    /// Plays the episodes with these seeds on every environment.
    pub fn new<'e, A: Agent>(
        envs: impl Into<Environments<'e>>,
        seeds: Range<u64>,
        agent: impl Fn() -> A + Sync,
    ) -> Self {
        let envs = envs.into();
        let episodes: Vec<_> = seeds.clone().flat_map(|seed| (0..envs.len()).map(move |env| (env, seed))).collect();
        Self { seeds, tallies: evaluate(&envs, &episodes, agent) }
    }
}

/// Right answers per episode, over several runs.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Score {
    /// The mean of the runs.
    pub mean: f64,
    /// Their population standard deviation, as in the paper.
    pub std: f64,
    /// Each run's mean.
    pub per_seed: Vec<f64>,
    /// A 95% percentile bootstrap interval of the mean, which resamples independent runs. There is
    /// none without two of them.
    pub interval: Option<[f64; 2]>,
    /// Questions per episode.
    pub questions: f64,
}

impl Score {
    /// The score of runs that each trained an agent of their own, and so are independent.
    pub(crate) fn of_trained_agents(runs: &[Played]) -> Self {
        Self::new(runs, runs.iter().map(|run| run.tallies.clone()).collect())
    }

    /// The score of runs that all used the same agent. Runs whose seeds overlap played the very
    /// same episodes, so the interval treats them as one run that played each episode once.
    pub fn of_one_agent(runs: &[Played]) -> Self {
        let mut ordered: Vec<&Played> = runs.iter().collect();
        ordered.sort_by_key(|run| run.seeds.start);
        let (mut units, mut covered): (Vec<Vec<Tally>>, u64) = (Vec::new(), 0);
        for Played { seeds, tallies } in ordered {
            let per_seed = tallies.len() / (seeds.end - seeds.start) as usize;
            let shared = covered.min(seeds.end).saturating_sub(seeds.start) as usize;
            match units.last_mut() {
                Some(unit) if shared > 0 => unit.extend(&tallies[shared * per_seed..]),
                _ => units.push(tallies.clone()),
            }
            covered = covered.max(seeds.end);
        }
        Self::new(runs, units)
    }

    fn new(runs: &[Played], units: Vec<Vec<Tally>>) -> Self {
        let average = |values: &mut dyn Iterator<Item = f64>| {
            let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
            sum / count
        };
        let per_seed: Vec<f64> = runs.iter().map(|run| Tally::mean(&run.tallies)).collect();
        let mean = average(&mut per_seed.iter().copied());
        let std = average(&mut per_seed.iter().map(|value| (value - mean).powi(2))).sqrt();
        let questions = average(&mut runs.iter().flat_map(|run| &run.tallies).map(|tally| tally.asked as f64));
        Self { mean, std, per_seed, interval: bootstrap(&units), questions }
    }
}

fn bootstrap(units: &[Vec<Tally>]) -> Option<[f64; 2]> {
    if units.len() < 2 {
        return None;
    }
    let totals: Vec<(u64, usize)> = units.iter().map(|unit| (unit.iter().map(|t| t.right).sum(), unit.len())).collect();
    let mut rng = Pcg64Mcg::seed_from_u64(0);
    let resample = |_| {
        let drawn = totals.iter().map(|_| totals[rng.random_range(0..totals.len())]);
        let (right, episodes) = drawn.fold((0, 0), |sum, unit| (sum.0 + unit.0, sum.1 + unit.1));
        right as f64 / episodes as f64
    };
    let mut means: Vec<f64> = (0..RESAMPLES).map(resample).collect();
    means.sort_by(f64::total_cmp);
    Some([means[RESAMPLES / 40], means[RESAMPLES - 1 - RESAMPLES / 40]])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each episode scores its own seed.
    fn run(seeds: Range<u64>) -> Played {
        Played { tallies: seeds.clone().map(|right| Tally { right, asked: 100 }).collect(), seeds }
    }

    #[test]
    fn the_interval_resamples_runs_and_not_their_episodes() {
        let score = Score::of_one_agent(&[run(0..5), run(10..15)]);
        assert_eq!((score.mean, score.std, score.interval), (7.0, 5.0, Some([2.0, 12.0])));
    }

    #[test]
    fn runs_that_share_episodes_count_as_one() {
        assert_eq!(Score::of_one_agent(&[run(0..5), run(1..6), run(2..7)]).interval, None);
        let score = Score::of_one_agent(&[run(0..5), run(20..25), run(2..7)]);
        assert_eq!(score.interval, Some([3.0, 22.0]));
    }
}
