//! Seeded random numbers, and ties settled by them.

use rand_mt::Mt;
use serde::{Deserialize, Serialize};

use super::{Eviction, Ranking};
use crate::Result;
use crate::error::ensure;

/// The size of the generator's state.
const WORDS: usize = 624;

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

/// A stream of random numbers that a seed fixes. It is a Mersenne Twister, which is set up at the
/// first draw, so a stream that is never used costs nothing.
#[derive(Clone, Debug)]
pub struct Stream {
    seed: u64,
    twister: Option<Box<Mt>>,
    /// The twister's latest outputs, which determine its state.
    words: [u32; WORDS],
    used: usize,
    /// Seeding is slow, and is put off until the first draw.
    has_drawn: bool,
    /// Takes the place of a plain draw, for whoever must keep in step with another program's stream.
    pub(crate) tie_break: Option<TieBreak>,
}

/// A stream in a file.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedStream {
    pub seed: u64,
    pub words: Vec<u32>,
    pub used: usize,
}

impl Stream {
    /// The stream with this seed.
    pub fn new(seed: u64) -> Self {
        Self { seed, twister: None, words: [0; WORDS], used: WORDS, has_drawn: false, tie_break: None }
    }

    /// The seed of a stream that is independent of the one with `seed`, for decisions made beside it.
    pub(crate) fn twin_seed(seed: u64) -> u64 {
        seed ^ 0x9e37_79b9_7f4a_7c15
    }

    /// Becomes [`Self::new`], keeping its allocations.
    pub(crate) fn restart(&mut self, seed: u64) {
        (self.seed, self.used, self.has_drawn, self.tie_break) = (seed, WORDS, false, None);
    }

    pub(crate) fn has_drawn(&self) -> bool {
        self.has_drawn
    }

    #[cold]
    fn refill(&mut self) {
        let twister = self.twister.get_or_insert_with(|| Box::new(Mt::from([0; WORDS])));
        if !std::mem::replace(&mut self.has_drawn, true) {
            let key = [self.seed as u32, (self.seed >> 32) as u32];
            twister.reseed_with_key(key[..if key[1] == 0 { 1 } else { 2 }].iter().copied());
        }
        self.words.fill_with(|| twister.next_u32());
        self.used = 0;
    }

    /// Thirty-two random bits.
    #[inline]
    pub(crate) fn word(&mut self) -> u32 {
        if self.used >= WORDS {
            self.refill();
        }
        self.used += 1;
        self.words[self.used - 1]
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

    pub(crate) fn saved(&self) -> SavedStream {
        let (words, used) = if self.has_drawn { (self.words.to_vec(), self.used) } else { (Vec::new(), 0) };
        SavedStream { seed: self.seed, words, used }
    }

    /// Goes on from where a saved stream was. The tie-break stays.
    pub(crate) fn restore(&mut self, SavedStream { seed, words, used }: SavedStream) -> Result<()> {
        ensure!([0, WORDS].contains(&words.len()), "its random stream has the wrong size");
        (self.seed, self.used, self.has_drawn) = (seed, WORDS, false);
        if let Ok(words) = <[u32; WORDS]>::try_from(words) {
            (self.twister, self.words, self.used, self.has_drawn) =
                (Some(Box::new(Mt::from(words))), words, used, true);
        }
        Ok(())
    }
}
