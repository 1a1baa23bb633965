//! The episode stream: CPython's `random`, draw for draw.

use rand_mt::Mt;
use serde::{Deserialize, Serialize};

const WORDS: usize = 624;

/// The random stream that a world and the symbolic policies share during an episode.
///
/// It equals Python's `random.Random(seed)`, so a seed gives the same episode here as in the
/// benchmark's own code.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Saved", into = "Saved")]
pub struct Stream {
    twister: Mt,
    /// The twister's latest outputs. They determine its hidden state, so they are what is saved.
    words: [u32; WORDS],
    used: usize,
}

impl Stream {
    /// The stream of `random.Random(seed)`.
    pub fn new(seed: u64) -> Self {
        let key = [seed as u32, (seed >> 32) as u32];
        let twister = Mt::new_with_key(key[..if key[1] == 0 { 1 } else { 2 }].iter().copied());
        let mut stream = Self { twister, words: [0; WORDS], used: 0 };
        stream.refill();
        stream
    }

    #[cold]
    fn refill(&mut self) {
        self.words.fill_with(|| self.twister.next_u32());
        self.used = 0;
    }

    #[inline]
    fn word(&mut self) -> u32 {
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

    /// Spends the draws of `count` choices among one option, without a branch on each.
    #[inline]
    pub(crate) fn skip_choices(&mut self, mut count: usize) {
        while count > 0 {
            count -= (!self.word() >> 31) as usize;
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
}

#[derive(Serialize, Deserialize)]
struct Saved {
    words: Vec<u32>,
    used: usize,
}

impl From<Stream> for Saved {
    fn from(stream: Stream) -> Self {
        Self { words: stream.words.to_vec(), used: stream.used }
    }
}

impl TryFrom<Saved> for Stream {
    type Error = &'static str;

    fn try_from(saved: Saved) -> Result<Self, Self::Error> {
        let words: [u32; WORDS] = saved.words.try_into().map_err(|_| "a stream of the wrong size")?;
        Ok(Self { twister: Mt::from(words), words, used: saved.used })
    }
}
