//! The random streams of episodes: Mersenne Twisters, as the published benchmarks have.

use rand_mt::Mt;

use crate::memory::{Generator, Stream};

/// The size of the generator's state, which a batch of as many outputs determines.
const WORDS: usize = 624;

/// Seeding is slow, and is put off until the first draw, so a stream that is never used costs nothing.
#[derive(Debug, Default)]
struct Twister(Option<Box<Mt>>);

impl Generator for Twister {
    fn refill(&mut self, seed: &mut u64, words: &mut Vec<u32>) {
        let twister = self.0.get_or_insert_with(|| Box::new(Mt::from(words[..].try_into().unwrap_or([0; WORDS]))));
        if words.len() != WORDS {
            let key = [*seed as u32, (*seed >> 32) as u32];
            twister.reseed_with_key(key[..if key[1] == 0 { 1 } else { 2 }].iter().copied());
            words.resize(WORDS, 0);
        }
        words.fill_with(|| twister.next_u32());
    }

    fn fresh(&self) -> Box<dyn Generator> {
        Box::new(Self::default())
    }
}

impl Stream {
    /// The stream that an episode with this seed has.
    pub fn new(seed: u64) -> Self {
        Self::of(Twister::default(), seed)
    }

    /// The seed of a stream that is independent of the one with `seed`, for decisions made beside it.
    pub(crate) fn twin_seed(seed: u64) -> u64 {
        seed ^ 0x9e37_79b9_7f4a_7c15
    }

    /// Becomes [`Self::new`], keeping its allocations.
    pub(crate) fn restart(&mut self, seed: u64) {
        self.state.seed = seed;
        self.state.words.clear();
        self.state.used = 0;
        self.tie_break = None;
    }

    pub(crate) fn has_drawn(&self) -> bool {
        !self.state.words.is_empty()
    }
}
