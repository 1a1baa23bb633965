//! Ageing counts of events by key, in a table of bounded size that holds no text.

use serde::{Deserialize, Serialize};

/// The times in which the two counts fall to 1/e, in turns. A turn is a capacity's worth of facts.
pub(super) const FAST: f32 = 6.0;
pub(super) const SLOW: f32 = 92.0;
const WAYS: usize = 4;
const LEAST_BUCKETS: usize = 64;

/// About `e^-x` for `x ≥ 0`, in operations that every machine rounds alike.
#[inline]
pub(super) fn fade(x: f32) -> f32 {
    1.0 / (1.0 + x * (1.0 + x * (0.5 + x * (1.0 / 6.0))))
}

/// The time, in facts observed. It may wrap round.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Clock {
    pub now: u32,
    pub turns_per_fact: f32,
}

impl Clock {
    #[inline]
    pub fn turns_since(self, then: u32) -> f32 {
        self.now.wrapping_sub(then) as f32 * self.turns_per_fact
    }
}

/// One key's counts, as of its last event. Files hold these, so the fields are frozen.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Counter {
    /// Odd, or 0 in a free counter.
    tag: u32,
    last: u32,
    fast: f32,
    slow: f32,
}

/// Counts as of now.
#[derive(Clone, Copy, Debug)]
pub(super) struct Counts {
    pub fast: f32,
    pub slow: f32,
    /// Turns since the last event.
    pub idle: f32,
}

impl Counts {
    pub const NONE: Self = Self { fast: 0.0, slow: 0.0, idle: f32::INFINITY };
}

impl Counter {
    #[inline]
    fn at(&self, clock: Clock, slow_time: f32) -> Counts {
        let idle = clock.turns_since(self.last);
        Counts { fast: self.fast * fade(idle * (1.0 / FAST)), slow: self.slow * fade(idle * (1.0 / slow_time)), idle }
    }
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
struct Bucket([Counter; WAYS]);

/// A key has a bucket of four counters, and a new key takes the one with the least slow count.
#[derive(Clone, Debug, Default)]
pub(super) struct Sketch {
    buckets: Vec<Bucket>,
}

impl Sketch {
    /// The buckets for a memory of this many entries: 24 bytes for each, and 4 kB besides.
    fn size_for(entries: usize) -> usize {
        LEAST_BUCKETS + entries * 3 / 8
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
            *self = Self::restored(size, self.counters().collect());
        }
    }

    /// `slow_time` is that of the key's second count.
    #[inline]
    pub fn get(&self, key: u32, clock: Clock, slow_time: f32) -> Counts {
        let bucket = self.buckets.get(self.place(key | 1));
        bucket
            .and_then(|bucket| bucket.0.iter().find(|c| c.tag == key | 1))
            .map_or(Counts::NONE, |c| c.at(clock, slow_time))
    }

    #[inline]
    pub fn add(&mut self, key: u32, clock: Clock, slow_time: f32, [fast, slow]: [f32; 2]) {
        self.grow(0, 0);
        let (tag, place) = (key | 1, self.place(key | 1));
        let Bucket(counters) = &mut self.buckets[place];
        let (way, before) = match counters.iter().position(|counter| counter.tag == tag) {
            Some(way) => (way, counters[way].at(clock, slow_time)),
            None => {
                let worths = counters.each_ref().map(|counter| counter.at(clock, SLOW).slow);
                ((1..WAYS).fold(0, |least, way| if worths[way] < worths[least] { way } else { least }), Counts::NONE)
            }
        };
        counters[way] = Counter { tag, last: clock.now, fast: before.fast + fast, slow: before.slow + slow };
    }

    fn counters(&self) -> impl Iterator<Item = Counter> {
        self.buckets.iter().flat_map(|bucket| bucket.0).filter(|counter| counter.tag != 0)
    }

    /// Every key, with its counts. `slow_time` is as in [`Self::get`].
    pub fn iter(&self, clock: Clock, slow_time: f32) -> impl Iterator<Item = (u32, Counts)> {
        self.counters().map(move |counter| (counter.tag, counter.at(clock, slow_time)))
    }

    /// The number of buckets, and the counters in use.
    pub fn saved(&self) -> (usize, Vec<Counter>) {
        (self.buckets.len(), self.counters().collect())
    }

    #[cold]
    pub fn restored(size: usize, counters: Vec<Counter>) -> Self {
        let mut sketch = Self { buckets: vec![Bucket::default(); size] };
        for counter in counters {
            let place = sketch.place(counter.tag);
            let free = sketch.buckets.get_mut(place).and_then(|bucket| bucket.0.iter_mut().find(|c| c.tag == 0));
            free.into_iter().for_each(|free| *free = counter);
        }
        sketch
    }
}
