//! What has been asked for and observed, misses included.
//!
//! Every request and every observed fact is an **event** of a **key**, a hash of what is asked, and one **tick** of the
//! clock. The table remembers each key's last events, and the model learns from the time between them.

use super::events::Event;
use super::hazard::{self, Exposure, HazardModel};
use super::table::{KeyState, KeyTable, ONE_REQUEST, Role, Ticks, Way};
use crate::hash::mix;

/// A key's count of requests fades over this many ticks for each entry, far longer than most entries stay.
const COUNT_LIFETIME: f32 = 100.0;
/// The model learns from every spell for this many ticks, and then from ever fewer, as each has less to teach.
const WARM_UP: u64 = 1 << 15;
/// In the end it learns from one spell in this many. All of them would take more time for no more hits.
const SPARSEST: u64 = 8;
/// The ticks over which the share of requests is averaged, enough to span most steps.
const RATE_LIFETIME: f32 = 1024.0;
/// The bit that told the keys of relations from those of requests, in files of format 2.
pub(super) const OF_RELATION: u32 = 2;

/// What a request asks for, and the two names that make its key. Files hold keys, so the order is frozen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RequestKind {
    /// The current tail of a head and a relation.
    AskTail,
    /// All the tails of a head and a relation.
    ListTails,
    /// The heads of a tail and a relation.
    AskHead,
    /// The relations between a head and a tail.
    AskRelation,
    /// The entries about a name, with 0 for the second.
    About,
    /// One fact, which free text brings up. Domain 5 is that of relations.
    Recall = 6,
}

#[inline]
fn hash(domain: u64, first: u32, second: u32) -> u32 {
    mix((u64::from(first) << 32 | u64::from(second)) ^ mix(domain + 1)) as u32
}

impl RequestKind {
    /// Its bit in [`Demand::kinds`].
    pub fn bit(self) -> u8 {
        1 << self as u8
    }

    #[inline]
    pub fn key(self, first: u32, second: u32) -> u32 {
        hash(self as u64, first, second) & !OF_RELATION | 1
    }

    /// What the model takes for the relation of a key with this second name. Kinds that have no relation, or whose
    /// requests are unlike any question's, are told apart by that.
    #[inline]
    pub fn relation(self, second: u32) -> u32 {
        match self {
            Self::AskRelation | Self::About => self as u32,
            Self::Recall => !second,
            _ => second,
        }
    }
}

/// The top byte of a relation's key, whose domain follows those of the requests.
#[inline]
pub(super) fn relation_hash(relation: u32) -> u8 {
    hash(RequestKind::About as u64 + 1, relation, 0).to_be_bytes()[0]
}

/// Names are given to it as the low 32 bits of their digests.
#[derive(Clone, Debug, Default)]
pub(super) struct Demand {
    pub model: HazardModel,
    pub table: KeyTable,
    pub clock: u64,
    /// A bit for each [`RequestKind`] that has been met. Until one has, there is nothing to learn.
    pub kinds: u8,
    /// The share of recent ticks that were requests.
    pub request_rate: f32,
    /// The most entries that the memory has held, within its capacity.
    pub entries: usize,
    /// `None` unless its events are recorded for other processes.
    pub events: Option<Vec<u8>>,
}

impl Demand {
    /// Comes before each step, with the entries that the memory may hold after it.
    #[inline]
    pub fn resize(&mut self, entries: usize, capacity: usize) {
        let entries = entries.max(self.entries).min(capacity);
        if entries != self.entries || self.table.places() > capacity {
            self.entries = entries;
            self.model.resize(entries, capacity);
            self.table.resize(entries, capacity, self.now());
        }
    }

    /// Hears of a request for `wanted` entries, whether or not the memory can meet it.
    #[inline]
    pub fn request(&mut self, kind: RequestKind, first: u32, second: u32, wanted: usize) {
        self.record(if wanted > 1 { Event::ListRequest } else { Event::Request }, kind, first, second);
        self.kinds |= kind.bit();
        let (record, age) = self.begin_spell(kind.key(first, second), kind.relation(second), true);
        if record.was_requested() {
            record.previous_gap = record.gap;
            record.gap = Ticks::of(age.saturating_add(record.since_request.ticks() as u32));
        }
        record.since_request = Ticks::ZERO;
        record.count = record.count.saturating_add(ONE_REQUEST as u16);
        if kind == RequestKind::Recall {
            record.role = Role::Stored;
        } else if kind != RequestKind::AskTail {
            record.role = if wanted > 1 { Role::List } else { Role::Ghost };
        }
    }

    /// Hears that a fact which could meet this request was stored or refreshed.
    #[inline]
    pub fn observe(&mut self, kind: RequestKind, first: u32, second: u32) {
        self.record(Event::Observation, kind, first, second);
        let key = kind.key(first, second);
        let now = self.now();
        // Filling a miss at once is part of that request. So a loop has one period, however much of it is stored.
        if let Some(record) = self.table.get_mut(key)
            && (record.last, record.since_request, record.role) == (now, Ticks::ZERO, Role::Ghost)
        {
            record.role = Role::Stored;
            return;
        }
        let (record, age) = self.begin_spell(key, kind.relation(second), false);
        if record.was_requested() {
            record.since_request = Ticks::of(age.saturating_add(record.since_request.ticks() as u32).max(1));
        } else if age > 0 {
            record.previous_gap = Ticks::of(age);
        }
        record.role = Role::Stored;
    }

    /// Hears that the last entry that could meet this request has gone, for whatever reason.
    pub fn release(&mut self, kind: RequestKind, first: u32, second: u32) {
        self.record(Event::Release, kind, first, second);
        if let Some(record) = self.table.get_mut(kind.key(first, second)) {
            record.role = Role::Ghost;
        }
    }

    #[inline]
    pub fn has_met(&self, kind: RequestKind) -> bool {
        self.kinds & kind.bit() != 0
    }

    #[inline]
    pub fn now(&self) -> u32 {
        self.clock as u32
    }

    /// Ticks, learns from the spell that this event ends, and begins the next. Returns the key's record, for the caller
    /// to describe the event in, and the age that the last spell reached, or 0 for a new key.
    fn begin_spell(&mut self, key: u32, relation: u32, requested: bool) -> (&mut KeyState, u32) {
        self.clock += 1;
        // Fading towards a small number, not 0, keeps it clear of denormal ones.
        self.request_rate += (if requested { 1.0 } else { f32::EPSILON } - self.request_rate) / RATE_LIFETIME;
        let now = self.now();
        let mut learn = |record: &KeyState, to: f32, requested: bool| {
            if record.learned != Ticks::NEVER && self.kinds != 0 {
                let exposure = Exposure { from: record.learned.ticks(), to, requested };
                hazard::learn(&mut self.model, record, exposure);
            }
        };

        // Spells that go on must teach too, or the model would see every quick request before any long wait.
        if let Some(record) = self.table.sweep() {
            let age = record.age(now).min(Ticks::MAX_TICKS);
            record.last = now.wrapping_sub(age);
            if record.learned != Ticks::NEVER && record.learned != Ticks::of(age) {
                learn(record, Ticks::of(age).ticks(), false);
                record.learned = Ticks::of(age);
            }
        }

        // A spell that ends in a new fact, or loses its record, is censored: it teaches only that it lasted so long.
        let (record, way) = self.table.claim(key, now);
        if way != Way::Free {
            learn(record, record.age(now) as f32, requested && way == Way::Own);
        }
        if way != Way::Own {
            *record = KeyState::new(now, 0, 0);
        }

        let age = record.age(now);
        let lifetime = COUNT_LIFETIME * self.entries.max(1) as f32;
        record.count = (f32::from(record.count) * lifetime / (lifetime + age as f32) + 0.5) as u16;
        record.last = now;
        record.relation = relation_hash(relation);
        // The draw is made before the spell's end is known, so the sample is unbiased.
        let one_in = (self.clock / WARM_UP + 1).min(SPARSEST);
        let is_drawn = u64::from(mix(self.clock) as u32) * one_in <= u32::MAX.into();
        record.learned = if is_drawn { Ticks::ZERO } else { Ticks::NEVER };
        (record, age)
    }
}
