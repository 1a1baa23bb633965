//! The exact episode stream.
//!
//! In the authors' code the world and the symbolic policies share one CPython `random.Random(seed)`,
//! which a [`Stream`] equals draw for draw. That code also draws on some choices that have one
//! outcome. Spending the same draws makes an episode here the same episode as there.

use crate::memory::{Eviction, Ranking, Stream, Tie};

/// Has the agent draw from `stream` too, and settle ties as the benchmark does.
pub(crate) fn share(stream: &mut Stream) {
    stream.tie_break = Some(settle);
}

fn settle(tie: Tie, stream: &mut Stream) -> usize {
    match tie {
        Tie::Ranked { ranking, close } => {
            skip_choices(stream, usize::from(ranking_draws(ranking, close)));
            0
        }
        Tie::Evicted { eviction, among, close } if close || eviction == Eviction::Fifo => stream.choice(among),
        Tie::Evicted { .. } => 0,
    }
}

/// Whether the benchmark spends a choice among one on a ranking.
#[inline]
pub(super) fn ranking_draws(ranking: Ranking, close: bool) -> bool {
    close || ranking == Ranking::Mra
}

/// Spends the draws of `count` choices among one option, without a branch on each.
#[inline]
pub(super) fn skip_choices(stream: &mut Stream, mut count: usize) {
    while count > 0 {
        count -= (!stream.word() >> 31) as usize;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From CPython 3.11: `random.Random(seed).random()`.
    #[test]
    fn the_stream_equals_pythons_for_seeds_of_one_word_and_of_two() {
        assert_eq!(Stream::new(0).random(), 0.8444218515250481);
        assert_eq!(Stream::new(1 << 40).random(), 0.1036394562812375);
    }
}
