//! Seeded random numbers, and ties settled by them.

use serde::{Deserialize, Serialize};

use super::{Eviction, Ranking};

/// A choice among entries, with how close it was.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Tie {
    /// A ranking has a winner. `close` says that another entry had the same first key.
    Ranked { ranking: Ranking, close: bool },
    /// One of `among` equal entries must go. `close` says that another had the same first two keys.
    Evicted { eviction: Eviction, among: usize, close: bool },
}

/// Spends draws on a tie, and returns the index of the entry chosen.
pub(crate) type TieBreak = fn(Tie, &mut Stream) -> usize;

/// Makes a stream's random words, a batch at a time.
pub(crate) trait Generator: std::fmt::Debug + Send + Sync {
    /// Replaces `words`, which are its last batch or none, with the next. It may move `seed` on.
    fn refill(&mut self, seed: &mut u64, words: &mut Vec<u32>);

    /// A generator of the same kind, which goes on from whatever batch it is next given.
    fn fresh(&self) -> Box<dyn Generator>;
}

/// SplitMix64 (Steele, Lea and Flood, 2014), whose whole state is the seed.
#[derive(Debug)]
struct SplitMix;

impl Generator for SplitMix {
    fn refill(&mut self, seed: &mut u64, words: &mut Vec<u32>) {
        *seed = seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (*seed ^ *seed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        let mixed = mixed ^ mixed >> 31;
        words.clear();
        words.extend([(mixed >> 32) as u32, mixed as u32]);
    }

    fn fresh(&self) -> Box<dyn Generator> {
        Box::new(Self)
    }
}

/// A stream of random numbers that a seed fixes.
#[derive(Debug)]
pub struct Stream {
    pub(crate) state: SavedStream,
    generator: Box<dyn Generator>,
    /// Takes the place of a plain draw, for whoever must keep in step with another program's stream.
    pub(crate) tie_break: Option<TieBreak>,
}

/// Where a stream is. Files hold this, so the fields are frozen.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SavedStream {
    pub seed: u64,
    /// The latest batch, and how many of its words have been drawn.
    pub words: Vec<u32>,
    pub used: usize,
}

impl Clone for Stream {
    fn clone(&self) -> Self {
        Self { state: self.state.clone(), generator: self.generator.fresh(), tie_break: self.tie_break }
    }
}

impl Stream {
    /// The kind of stream that a [`Memory`](super::Memory) has.
    pub fn split_mix(seed: u64) -> Self {
        Self::of(SplitMix, seed)
    }

    pub(crate) fn of(generator: impl Generator + 'static, seed: u64) -> Self {
        let state = SavedStream { seed, words: Vec::new(), used: 0 };
        Self { state, generator: Box::new(generator), tie_break: None }
    }

    /// Goes on from where a saved stream was. The tie-break stays.
    pub(crate) fn restore(&mut self, state: SavedStream) {
        self.state = state;
        self.generator = self.generator.fresh();
    }

    /// Thirty-two random bits.
    #[inline]
    pub(crate) fn word(&mut self) -> u32 {
        let Some(&word) = self.state.words.get(self.state.used) else { return self.refill() };
        self.state.used += 1;
        word
    }

    /// Draws the first word of a new batch.
    #[cold]
    fn refill(&mut self) -> u32 {
        self.generator.refill(&mut self.state.seed, &mut self.state.words);
        self.state.used = 1;
        self.state.words[0]
    }

    /// A uniform index below `n`. It draws even when `n` is 1.
    ///
    /// # Panics
    /// If `n` is 0 or does not fit in 32 bits.
    #[inline]
    pub fn choice(&mut self, n: usize) -> usize {
        let n = u32::try_from(n).ok().filter(|&n| n > 0).expect("a choice needs 1 to 2³² - 1 options");
        loop {
            let drawn = self.word() >> n.leading_zeros();
            if drawn < n {
                return drawn as usize;
            }
        }
    }

    /// Shuffles `items` in place.
    #[inline]
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for i in (1..items.len()).rev() {
            items.swap(i, self.choice(i + 1));
        }
    }

    /// A uniform number in `[0, 1)`.
    pub fn random(&mut self) -> f64 {
        let (high, low) = (self.word() >> 5, self.word() >> 6);
        (u64::from(high) << 26 | u64::from(low)) as f64 / (1u64 << 53) as f64
    }

    /// The index of the entry that a tie goes to.
    #[inline]
    pub(crate) fn settle(&mut self, tie: Tie) -> usize {
        match (self.tie_break, tie) {
            (Some(tie_break), _) => tie_break(tie, self),
            (None, Tie::Evicted { among: among @ 2.., .. }) => self.choice(among),
            (None, _) => 0,
        }
    }
}
