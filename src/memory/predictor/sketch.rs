//! Fading counts of sightings by key, in a set-associative table of bounded size that holds no text.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::ensure;
use crate::memory::MemoryConfig;

/// The steps in which a key's three counts fall to 1/e.
pub(crate) const FAST: f32 = 6.0;
const SLOW: f32 = 92.0;
const LASTING: f32 = 1400.0;
/// The counters of a bucket, which fill a cache line.
const WAYS: usize = 3;
/// So the table takes 192 bytes for each entry of the memory, and 4 kB besides.
const BUCKETS_PER_ENTRY: usize = 3;
const LEAST_BUCKETS: usize = 64;

/// About `e^-x` for `x ≥ 0`, in operations that every machine rounds alike.
#[inline]
pub(crate) fn fade(x: f32) -> f32 {
    1.0 / (1.0 + x * (1.0 + x * (0.5 + x * (1.0 / 6.0))))
}

/// How often something was observed, by three counts that fade at different rates.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Seen {
    pub fast: f32,
    pub slow: f32,
    pub lasting: f32,
    /// The steps since it was last observed.
    pub idle: f32,
}

impl Seen {
    pub const NEVER: Self = Self { fast: 0.0, slow: 0.0, lasting: 0.0, idle: f32::INFINITY };

    /// What is left of these counts after `idle` steps.
    #[inline]
    pub fn faded([fast, slow, lasting]: [f32; 3], idle: f32) -> Self {
        let left = |time: f32| fade(idle * (1.0 / time));
        Self { fast: fast * left(FAST), slow: slow * left(SLOW), lasting: lasting * left(LASTING), idle }
    }

    /// These counts, of sightings that are all among the `whole`'s.
    #[inline]
    pub fn at_most(self, whole: Self) -> Self {
        let lesser = |a: f32, b: f32| if a < b { a } else { b };
        Self {
            fast: lesser(self.fast, whole.fast),
            slow: lesser(self.slow, whole.slow),
            lasting: lesser(self.lasting, whole.lasting),
            ..self
        }
    }
}

/// One key's counts, as of its last sighting. Files hold these, so the fields are frozen.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Counter {
    /// The key made odd, or 0 in a free counter.
    tag: u32,
    /// The low bits of the step.
    last: u32,
    counts: [f32; 3],
}

impl Counter {
    const FREE: Self = Self { tag: 0, last: 0, counts: [0.0; 3] };

    #[inline]
    fn at(&self, step: u64) -> Seen {
        Seen::faded(self.counts, (step as u32).wrapping_sub(self.last) as f32)
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Bucket([Counter; WAYS]);

/// A key belongs to one bucket, where a new key takes the counter with the least slow count.
#[derive(Clone, Debug)]
pub(super) struct Sketch {
    buckets: Vec<Bucket>,
}

/// The number of buckets, and the counters in use.
pub(super) type SavedSketch = (usize, Vec<Counter>);

fn size_for(entries: usize) -> usize {
    LEAST_BUCKETS + entries * BUCKETS_PER_ENTRY
}

impl Sketch {
    /// An empty table with room for the keys of `entries`.
    pub fn new(entries: usize, capacity: usize) -> Self {
        Self::holding(size_for(entries.saturating_mul(2).max(LEAST_BUCKETS).min(capacity)), std::iter::empty())
    }

    #[inline]
    fn place(&self, key: u32) -> usize {
        ((u64::from(key | 1) * self.buckets.len() as u64) >> 32) as usize
    }

    /// Makes room for the keys of `entries`. Like the memory, it takes space only as they arrive.
    #[inline]
    pub fn grow(&mut self, entries: usize, capacity: usize) {
        if self.buckets.len() < size_for(entries.min(capacity)) {
            *self = Self::holding(size_for(entries.saturating_mul(2).min(capacity)), self.counters());
        }
    }

    #[inline(always)]
    pub fn get(&self, key: u32, step: u64) -> Seen {
        let Bucket(counters) = &self.buckets[self.place(key)];
        // Which way holds the key cannot be foreseen, so it is found with no branch.
        let way = (1..WAYS).map(|way| way * usize::from(counters[way].tag == key | 1)).sum::<usize>();
        let counter = &counters[way.min(WAYS - 1)];
        if counter.tag == key | 1 { counter.at(step) } else { Seen::NEVER }
    }

    /// Counts a sighting, and gives the counts before it, which are first cut down to `most`.
    #[inline]
    pub fn add(&mut self, key: u32, step: u64, most: Seen) -> Seen {
        let place = self.place(key);
        let Bucket(counters) = &mut self.buckets[place];
        let (way, before) = match counters.iter().position(|counter| counter.tag == key | 1) {
            Some(way) => (way, counters[way].at(step).at_most(most)),
            None => {
                let slow = counters.each_ref().map(|counter| counter.at(step).slow);
                ((1..WAYS).fold(0, |least, way| if slow[way] < slow[least] { way } else { least }), Seen::NEVER)
            }
        };
        let counts = [before.fast, before.slow, before.lasting].map(|count| count + 1.0);
        counters[way] = Counter { tag: key | 1, last: step as u32, counts };
        before
    }

    pub fn remove(&mut self, key: u32) {
        let place = self.place(key);
        let Bucket(counters) = &mut self.buckets[place];
        if let Some(way) = counters.iter().position(|counter| counter.tag == key | 1) {
            // The free ways come last, as they do after loading, since the order settles ties.
            counters[way] = Counter::FREE;
            counters[way..].rotate_left(1);
        }
    }

    fn counters(&self) -> impl Iterator<Item = Counter> {
        self.buckets.iter().flat_map(|bucket| bucket.0).filter(|counter| counter.tag != 0)
    }

    pub fn saved(&self) -> SavedSketch {
        (self.buckets.len(), self.counters().collect())
    }

    pub fn restored((size, counters): SavedSketch) -> Result<Self> {
        ensure!(
            (LEAST_BUCKETS..=size_for(MemoryConfig::MAX_CAPACITY)).contains(&size),
            "its counts have the wrong size"
        );
        Ok(Self::holding(size, counters.into_iter()))
    }

    #[cold]
    fn holding(size: usize, counters: impl Iterator<Item = Counter>) -> Self {
        let mut sketch = Self { buckets: vec![Bucket([Counter::FREE; WAYS]); size] };
        for counter in counters {
            let place = sketch.place(counter.tag);
            if let Some(free) = sketch.buckets[place].0.iter_mut().find(|other| other.tag == 0) {
                *free = counter;
            }
        }
        sketch
    }
}
