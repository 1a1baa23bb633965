//! The keys that the policy tracks: a set-associative table of 16 bytes a key, which holds no text.
//!
//! It has four records for each entry of the memory. Those of keys that are not stored are **ghosts**, through which
//! a miss teaches as much as a hit.

use std::hint::select_unpredictable;

use serde::{Deserialize, Serialize};

use crate::error::ensure;
use crate::{MemoryConfig, Result};

/// The records of a set, which fill two cache lines.
const WAYS: usize = 8;
/// Eight ways for two entries make 64 bytes for each.
const ENTRIES_PER_SET: usize = 2;
/// The sets of an empty memory, 4 kB, so that a small one remembers more than a few keys.
const LEAST_SETS: usize = 32;
/// Marks a free way. Keys are odd.
const FREE: u32 = 0;
/// What one request adds to a record's count, which is in fixed point.
pub(super) const ONE_REQUEST: f32 = 64.0;

/// A number of ticks, rounded down to one of eight steps in each octave: a float's exponent and three more bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Ticks(pub u8);

impl Ticks {
    pub const ZERO: Self = Self(0);
    pub const NEVER: Self = Self(u8::MAX);
    /// Ages stop here, well before the clock's 32 bits wrap round.
    pub const MAX_TICKS: u32 = 1 << 30;
    const DROPPED_BITS: u32 = f32::MANTISSA_DIGITS - 4;
    /// The bits of 0.5, which stands for no time at all.
    const BIAS: u32 = 0.5f32.to_bits() >> Self::DROPPED_BITS;
    const STEPS_PER_HALF_OCTAVE: u8 = 4;

    #[inline]
    pub fn of(ticks: u32) -> Self {
        let bits = (ticks.min(Self::MAX_TICKS) as f32).to_bits() >> Self::DROPPED_BITS;
        Self(bits.saturating_sub(Self::BIAS) as u8)
    }

    #[inline]
    pub fn ticks(self) -> f32 {
        if self == Self::ZERO { 0.0 } else { f32::from_bits((u32::from(self.0) + Self::BIAS) << Self::DROPPED_BITS) }
    }

    /// Counts 1, 1.5, 2, 3, 4, 6 … ticks as 2, 3, 4 ….
    #[inline]
    pub fn half_octave(self) -> u8 {
        self.0 / Self::STEPS_PER_HALF_OCTAVE
    }

    pub fn from_half_octave(half_octave: u8) -> Self {
        Self(half_octave * Self::STEPS_PER_HALF_OCTAVE)
    }
}

/// Why a key is tracked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Role {
    /// No entry is known to have the key.
    #[default]
    Ghost,
    /// It is the head and relation of an entry.
    Stored,
    /// It is a request for several entries.
    List,
}

/// A key as of its last event, which began its current spell. Files hold these, so the fields are frozen.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct KeyState {
    /// The low bits of the clock at that event.
    pub last: u32,
    /// A fading count of requests, in units of 1 / [`ONE_REQUEST`].
    pub count: u16,
    /// The age up to which the model has learned from this spell, or `NEVER` if it does not learn from it.
    pub learned: Ticks,
    /// From the last request to that event: `ZERO` if it was one, `NEVER` if there has been none.
    pub since_request: Ticks,
    /// Between the last two requests.
    pub gap: Ticks,
    /// The gap before that or, until the key is asked for, the one between its last two facts.
    pub previous_gap: Ticks,
    /// A hash of its relation.
    pub relation: u8,
    pub role: Role,
}

impl KeyState {
    /// A key of which nothing is known.
    #[inline]
    pub fn new(now: u32, age: u32, relation: u8) -> Self {
        let last = now.wrapping_sub(age.min(Ticks::MAX_TICKS));
        let [learned, since_request, gap, previous_gap] = [Ticks::NEVER; 4];
        Self { last, count: 0, learned, since_request, gap, previous_gap, relation, role: Role::Ghost }
    }

    #[inline]
    pub fn age(&self, now: u32) -> u32 {
        now.wrapping_sub(self.last)
    }

    #[inline]
    pub fn was_requested(&self) -> bool {
        self.since_request != Ticks::NEVER
    }
}

/// Whose way [`KeyTable::claim`] has given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Way {
    Own,
    Free,
    Taken,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(128))]
struct Set {
    keys: [u32; WAYS],
    records: [KeyState; WAYS],
}

pub(super) type SavedTable = (usize, usize, Vec<(u32, KeyState)>);

#[derive(Clone, Debug)]
pub(super) struct KeyTable {
    sets: Vec<Set>,
    /// The way that [`Self::sweep`] gave last, counted through all the sets.
    cursor: usize,
}

impl Default for KeyTable {
    fn default() -> Self {
        Self { sets: vec![Set::default(); LEAST_SETS], cursor: 0 }
    }
}

impl KeyTable {
    /// The number of sets, the cursor, and every key with its record.
    pub fn saved(&self) -> SavedTable {
        (self.sets.len(), self.cursor, self.records().collect())
    }

    pub fn restored((sets, cursor, records): SavedTable, now: u32) -> Result<Self> {
        ensure!(
            sets <= LEAST_SETS + MemoryConfig::MAX_CAPACITY && cursor < sets * WAYS,
            "its table has the wrong size"
        );
        Ok(Self { cursor, ..Self::holding(sets, records.into_iter(), now) })
    }

    fn records(&self) -> impl Iterator<Item = (u32, KeyState)> {
        self.sets.iter().flat_map(|set| set.keys.into_iter().zip(set.records)).filter(|&(key, _)| key != FREE)
    }

    fn holding(sets: usize, records: impl Iterator<Item = (u32, KeyState)>, now: u32) -> Self {
        let mut table = Self { sets: vec![Set::default(); sets], cursor: 0 };
        records.for_each(|(key, record)| *table.claim(key, now).0 = record);
        table
    }

    /// The entries that it is sized for.
    #[inline]
    pub fn places(&self) -> usize {
        self.sets.len().saturating_sub(LEAST_SETS) * ENTRIES_PER_SET
    }

    /// Doubles as entries arrive, and never passes the capacity's share.
    pub fn resize(&mut self, entries: usize, capacity: usize, now: u32) {
        let places = self.places().max(entries.next_power_of_two()).min(capacity);
        let sets = LEAST_SETS + places / ENTRIES_PER_SET;
        if sets != self.sets.len() {
            *self = Self::holding(sets, self.records(), now);
        }
    }

    #[inline]
    fn set_of(&self, key: u32) -> usize {
        ((u64::from(key) * self.sets.len() as u64) >> u32::BITS) as usize
    }

    #[inline]
    pub fn get(&self, key: u32) -> Option<&KeyState> {
        let set = &self.sets[self.set_of(key)];
        set.records.get(set.way_of(key))
    }

    #[inline]
    pub fn get_mut(&mut self, key: u32) -> Option<&mut KeyState> {
        let at = self.set_of(key);
        let way = self.sets[at].way_of(key);
        self.sets[at].records.get_mut(way)
    }

    /// The key's own way, or else a free one, or else that of the ghost that has been idle longest for its count.
    /// Unless it was the key's own, the caller must overwrite the record.
    #[inline]
    pub fn claim(&mut self, key: u32, now: u32) -> (&mut KeyState, Way) {
        let at = self.set_of(key);
        let set = &mut self.sets[at];
        let (way, found) = match set.way_of(key) {
            own @ ..WAYS => (own, Way::Own),
            // Ways are filled in order, and never freed.
            _ if set.keys[WAYS - 1] == FREE => (set.keys.partition_point(|&other| other != FREE), Way::Free),
            _ => (set.stalest(now), Way::Taken),
        };
        set.keys[way] = key;
        (&mut set.records[way], found)
    }

    /// The next record in rotation, if there is one within a set's length.
    #[inline]
    pub fn sweep(&mut self) -> Option<&mut KeyState> {
        for _ in 0..WAYS {
            self.cursor = if self.cursor + 1 < self.sets.len() * WAYS { self.cursor + 1 } else { 0 };
            if self.sets[self.cursor / WAYS].keys[self.cursor % WAYS] != FREE {
                return Some(&mut self.sets[self.cursor / WAYS].records[self.cursor % WAYS]);
            }
        }
        None
    }
}

impl Set {
    /// The way with this key, or a number past them all. It compares them all at once, which needs no branch.
    #[inline]
    fn way_of(&self, key: u32) -> usize {
        let from_one =
            self.keys.iter().zip(1u32..).fold(0, |found, (&other, way)| found | if other == key { way } else { 0 });
        (from_one as usize).wrapping_sub(1)
    }

    /// The way whose key has been idle longest for its count. A stored key is chosen only if all are stored.
    #[inline]
    fn stalest(&self, now: u32) -> usize {
        let mut stalest = (i64::MIN, 0);
        for (way, record) in self.records.iter().enumerate() {
            // A float's bits are nearly its logarithm, so their difference ranks as a quotient does.
            let logarithm = |x: f32| i64::from(x.to_bits());
            let idle = logarithm(record.age(now) as f32 + 1.0) - logarithm(f32::from(record.count) + ONE_REQUEST);
            let staleness = idle - (i64::from(record.role == Role::Stored) << u32::BITS);
            stalest = select_unpredictable(staleness >= stalest.0, (staleness, way), stalest);
        }
        stalest.1
    }
}
