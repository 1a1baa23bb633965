//! Ageing counts of events by key, in a table of bounded size that holds no text.

use std::array::from_fn;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::ensure;
use crate::memory::MemoryConfig;

/// The times in which a key's first two counts fall to 1/e, in turns of the [`Clock`].
pub(super) const FAST: f32 = 6.0;
pub(super) const SLOW: f32 = 92.0;
const LEAST_BUCKETS: usize = 64;

/// About `e^-x` for `x ≥ 0`, in operations that every machine rounds alike.
#[inline]
pub(super) fn fade(x: f32) -> f32 {
    1.0 / (1.0 + x * (1.0 + x * (0.5 + x * (1.0 / 6.0))))
}

/// The time, in ticks, which may wrap round.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Clock {
    pub now: u32,
    pub turns_per_tick: f32,
}

impl Clock {
    #[inline]
    pub fn turns_since(self, then: u32) -> f32 {
        self.now.wrapping_sub(then) as f32 * self.turns_per_tick
    }
}

/// One key's counts, as of its last event. Files hold these, so the fields are frozen.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(bound = "[f32; N]: Serialize + serde::de::DeserializeOwned")]
pub(super) struct Counter<const N: usize> {
    /// Odd, or 0 in a free counter.
    tag: u32,
    last: u32,
    counts: [f32; N],
}

/// Counts as of now, from the one that fades fastest.
#[derive(Clone, Copy, Debug)]
pub(super) struct Counts<const N: usize> {
    pub counts: [f32; N],
    /// Turns since the last event.
    pub idle: f32,
}

impl<const N: usize> Counts<N> {
    pub const NONE: Self = Self { counts: [0.0; N], idle: f32::INFINITY };

    /// The counts of events that are worth `counts` and were `idle` turns ago. `times` are those in which each falls to 1/e.
    #[inline]
    pub fn faded(counts: [f32; N], idle: f32, times: [f32; N]) -> Self {
        Self { counts: from_fn(|i| counts[i] * fade(idle * (1.0 / times[i]))), idle }
    }

    /// These counts, of events that are all among the `whole`'s.
    #[inline]
    pub fn at_most(self, whole: Self) -> Self {
        let lesser = |a: f32, b: f32| if a < b { a } else { b };
        Self { counts: from_fn(|i| lesser(self.counts[i], whole.counts[i])), ..self }
    }
}

impl<const N: usize> Counter<N> {
    const FREE: Self = Self { tag: 0, last: 0, counts: [0.0; N] };

    #[inline]
    fn at(&self, clock: Clock, times: [f32; N]) -> Counts<N> {
        Counts::faded(self.counts, clock.turns_since(self.last), times)
    }
}

/// One cache line.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Bucket<const N: usize, const WAYS: usize>([Counter<N>; WAYS]);

/// `N` counts for each key. A key has a bucket of `WAYS` counters, and a new key takes the one with the
/// least slow count. There are `EIGHTHS` buckets for each eight entries of the memory, and 4 kB besides.
#[derive(Clone, Debug, Default)]
pub(super) struct Sketch<const N: usize, const WAYS: usize, const EIGHTHS: usize> {
    buckets: Vec<Bucket<N, WAYS>>,
}

/// The number of buckets, and the counters in use.
pub(super) type SavedSketch<const N: usize> = (usize, Vec<Counter<N>>);

impl<const N: usize, const WAYS: usize, const EIGHTHS: usize> Sketch<N, WAYS, EIGHTHS> {
    fn size_for(entries: usize) -> usize {
        LEAST_BUCKETS + entries * EIGHTHS / 8
    }

    #[inline]
    fn place(&self, tag: u32) -> usize {
        ((u64::from(tag) * self.buckets.len() as u64) >> 32) as usize
    }

    /// Makes room for the keys of `entries`. Like the memory, it takes space only as they arrive.
    #[inline]
    pub fn grow(&mut self, entries: usize, capacity: usize) {
        if self.buckets.len() < Self::size_for(entries.min(capacity)) {
            let size = Self::size_for(entries.saturating_mul(2).max(64).min(capacity));
            *self = Self::holding(size, self.counters());
        }
    }

    /// Reads a key's bucket, and waits for nothing.
    #[inline(always)]
    pub fn fetch(&self, key: u32) {
        std::hint::black_box(self.buckets.get(self.place(key | 1)).map(|bucket| bucket.0[0].tag));
    }

    /// `times` are those in which the key's counts fall to 1/e.
    #[inline(always)]
    pub fn get(&self, key: u32, clock: Clock, times: [f32; N]) -> Counts<N> {
        let Some(Bucket(counters)) = self.buckets.get(self.place(key | 1)) else { return Counts::NONE };
        // Which way holds the key cannot be foreseen, so it is found with no branch.
        let way = (1..WAYS).map(|way| way * usize::from(counters[way].tag == key | 1)).sum::<usize>();
        let counter = &counters[way.min(WAYS - 1)];
        if counter.tag == key | 1 { counter.at(clock, times) } else { Counts::NONE }
    }

    #[inline]
    pub fn add(&mut self, key: u32, clock: Clock, times: [f32; N], amounts: [f32; N]) {
        self.update(key, clock, times, |before| from_fn(|i| before.counts[i] + amounts[i]));
    }

    /// Notes an event, after which the key has the counts that `change` makes of those before.
    #[inline]
    pub fn update(&mut self, key: u32, clock: Clock, times: [f32; N], change: impl FnOnce(Counts<N>) -> [f32; N]) {
        self.grow(0, 0);
        let (tag, place) = (key | 1, self.place(key | 1));
        let Bucket(counters) = &mut self.buckets[place];
        let (way, before) = match counters.iter().position(|counter| counter.tag == tag) {
            Some(way) => (way, counters[way].at(clock, times)),
            None => {
                let worths = counters.each_ref().map(|counter| counter.at(clock, [SLOW; N]).counts[1]);
                ((1..WAYS).fold(0, |least, way| if worths[way] < worths[least] { way } else { least }), Counts::NONE)
            }
        };
        counters[way] = Counter { tag, last: clock.now, counts: change(before) };
    }

    pub fn remove(&mut self, key: u32) {
        let place = self.place(key | 1);
        if let Some(Bucket(counters)) = self.buckets.get_mut(place)
            && let Some(way) = counters.iter().position(|counter| counter.tag == key | 1)
        {
            // The free ways come last, as they do after loading, since the order settles ties.
            counters[way] = Counter::FREE;
            counters[way..].rotate_left(1);
        }
    }

    fn counters(&self) -> impl Iterator<Item = Counter<N>> {
        self.buckets.iter().flat_map(|bucket| bucket.0).filter(|counter| counter.tag != 0)
    }

    /// Every key, with its counts. `times` is as in [`Self::get`].
    pub fn iter(&self, clock: Clock, times: [f32; N]) -> impl Iterator<Item = (u32, Counts<N>)> {
        self.counters().map(move |counter| (counter.tag, counter.at(clock, times)))
    }

    pub fn saved(&self) -> SavedSketch<N> {
        (self.buckets.len(), self.counters().collect())
    }

    pub fn restored((size, counters): SavedSketch<N>) -> Result<Self> {
        ensure!(size <= Self::size_for(MemoryConfig::MAX_CAPACITY), "its counts have the wrong size");
        Ok(Self::holding(size, counters.into_iter()))
    }

    #[cold]
    fn holding(size: usize, counters: impl Iterator<Item = Counter<N>>) -> Self {
        let mut sketch = Self { buckets: vec![Bucket([Counter::FREE; WAYS]); size] };
        for counter in counters {
            let place = sketch.place(counter.tag);
            let free = sketch.buckets.get_mut(place).and_then(|bucket| bucket.0.iter_mut().find(|c| c.tag == 0));
            free.into_iter().for_each(|free| *free = counter);
        }
        sketch
    }
}
