//! Which episodes a score is made of.

use std::collections::HashSet;
use std::ops::Range;

use super::{Played, Score};
use crate::Result;
use crate::error::ensure;
use crate::learning::agent::{Agent, Pace};
use crate::learning::env::Environment;

const MAX_EPISODES: u64 = 1_000_000;

/// Run s plays the episodes seeded s, s + 1, … on every environment. The default is the paper's:
/// runs 0, 5, 10, 15 and 20, of five episodes each.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Protocol {
    seeds: Vec<u64>,
    episodes: u64,
}

impl Default for Protocol {
    fn default() -> Self {
        Self { seeds: vec![0, 5, 10, 15, 20], episodes: 5 }
    }
}

impl Protocol {
    /// The most runs.
    pub const MAX_RUNS: usize = 10_000;

    /// One run for each of the distinct `seeds`, of `episodes` episodes.
    pub fn new(seeds: Vec<u64>, episodes: u64) -> Result<Self> {
        ensure!(
            (1..=Self::MAX_RUNS).contains(&seeds.len()),
            "give 1 to {} seeds, such as 0,5,10,15,20",
            Self::MAX_RUNS
        );
        ensure!((1..=MAX_EPISODES).contains(&episodes), "episodes is {episodes}; it must be 1 to {MAX_EPISODES}");
        let mut seen = HashSet::new();
        for &seed in &seeds {
            ensure!(seen.insert(seed), "seed {seed} is listed twice; list each seed once");
            ensure!(seed.checked_add(episodes).is_some(), "seed {seed} is too large; use a smaller one");
        }
        Ok(Self { seeds, episodes })
    }

    /// Five runs that share none of their `episodes`. Up to five episodes, the seeds are the paper's.
    pub fn with_episodes(episodes: u64) -> Result<Self> {
        Self::new((0..5).map(|run| run * episodes.clamp(5, MAX_EPISODES)).collect(), episodes)
    }

    /// The runs' seeds.
    pub fn seeds(&self) -> &[u64] {
        &self.seeds
    }

    /// The episode seeds of the run with this seed.
    pub fn episodes_of(&self, seed: u64) -> Range<u64> {
        seed..seed + self.episodes
    }

    /// Scores one fixed agent, such as a rule or a trained policy, on all cores.
    pub fn score<E: Environment, A: Agent>(&self, envs: &[E], agent: impl Fn() -> A + Sync) -> Score {
        self.score_at(Pace::Parallel, envs, agent)
    }

    pub(crate) fn score_at<E: Environment, A: Agent>(
        &self,
        pace: Pace,
        envs: &[E],
        agent: impl Fn() -> A + Sync,
    ) -> Score {
        let mut runs: Vec<Played> = Vec::new();
        for &seed in &self.seeds {
            let seedless = runs.last().filter(|run| run.seeds.is_empty()).cloned();
            runs.push(seedless.unwrap_or_else(|| Played::at(pace, envs.into(), self.episodes_of(seed), &agent)));
        }
        Score::of_one_agent(&runs)
    }
}
