//! Playing many episodes in parallel.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Agent, Episode};
use crate::learning::env::{Environments, Purpose};

/// The score of an episode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tally {
    /// Right answers.
    pub right: u64,
    /// Questions asked.
    pub asked: u64,
}

impl Tally {
    /// The mean number of right answers in some episodes.
    pub fn mean(tallies: &[Self]) -> f64 {
        tallies.iter().map(|tally| tally.right).sum::<u64>() as f64 / tallies.len() as f64
    }
}

/// Where episodes are played.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Pace {
    /// On all cores.
    Parallel,
    /// One after another, on the calling thread.
    InOrder,
}

impl Pace {
    /// Scores each (environment's index, seed), with agents from `agent`. The scores come in the same
    /// order, whatever the number of threads.
    pub fn evaluate<A: Agent>(
        self,
        envs: &Environments<'_>,
        episodes: &[(usize, u64)],
        agent: impl Fn() -> A + Sync,
    ) -> Vec<Tally> {
        let play = |piece: &[(usize, u64)]| {
            let (mut agent, mut episode) = (agent(), Episode::new(envs));
            let tallies = piece.iter().map(|&(index, seed)| {
                episode.begin(&mut agent, index, seed, Purpose::Score);
                episode.finish(&mut agent)
            });
            tallies.collect::<Vec<_>>()
        };
        let Self::Parallel = self else { return play(episodes) };
        // Each piece warms up an agent of its own, so there are few.
        let piece = episodes.len().div_ceil(2 * rayon::current_num_threads() - 1).max(1);
        episodes.par_chunks(piece).flat_map_iter(play).collect()
    }
}
