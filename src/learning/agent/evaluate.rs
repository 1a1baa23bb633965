//! Playing many episodes in parallel.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Agent, Episode};
use crate::env::{Environment, Purpose};

/// The score of an episode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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

/// Plays each (environment, seed) on all cores, with agents from `agent`. The scores come in the
/// same order, whatever the number of threads.
pub fn evaluate<E: Environment, A: Agent>(
    episodes: &[(&E, u64)],
    purpose: Purpose,
    agent: impl Fn() -> A + Sync,
) -> Vec<Tally> {
    // Each piece warms up an agent of its own, so there are few.
    let piece = episodes.len().div_ceil(2 * rayon::current_num_threads() - 1).max(1);
    let play = |piece: &[(&E, u64)]| {
        let (mut agent, mut episode) = (agent(), Episode::default());
        let tallies = piece.iter().map(|&(env, seed)| {
            episode.reset(env, &mut agent, seed, purpose);
            episode.finish(env, &mut agent)
        });
        tallies.collect::<Vec<_>>()
    };
    episodes.par_chunks(piece).flat_map_iter(play).collect()
}
