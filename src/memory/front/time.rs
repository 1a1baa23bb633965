//! The clock, expiry, and a question's history.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::SystemTime;

use super::Memory;
use crate::memory::{Entry, Query, Stored, Time};

/// The system's clock, or one of the user's.
#[derive(Clone, Default)]
pub(crate) struct Clock(Option<Arc<dyn Fn() -> SystemTime + Send + Sync>>);

impl Clock {
    pub fn of(clock: impl Fn() -> SystemTime + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(clock)))
    }

    #[inline]
    pub fn now(&self) -> Time {
        Time::of(self.0.as_ref().map_or_else(SystemTime::now, |clock| clock())).clamp(Time::EARLIEST, Time::LATEST)
    }
}

impl Memory {
    /// Has `clock` tell the time, in place of the system's clock. A file does not hold it.
    ///
    /// The time only dates facts and makes them expire. If it steps back, no answer changes: a new fact is still the
    /// newest, and one that a question has found expired stays so.
    pub fn set_clock(&mut self, clock: impl Fn() -> SystemTime + Send + Sync + 'static) {
        self.clock = Clock::of(clock);
    }

    /// All the stored tails of a head and a relation, newest first, those that are no longer true included.
    /// It changes nothing.
    ///
    /// ```
    /// use kg_memory::Memory;
    ///
    /// let mut memory = Memory::builder(100).history(["lives_in"]).build()?;
    /// memory.observe([("ann", "lives_in", "rome")]);
    /// memory.observe([("ann", "lives_in", "oslo")]);
    /// let [oslo, rome] = &memory.history("ann", "lives_in")[..] else { panic!() };
    /// assert!(oslo.current && !rome.current && rome.until == oslo.at);
    /// # Ok::<(), kg_memory::Error>(())
    /// ```
    pub fn history(&self, head: &str, relation: &str) -> Vec<Stored> {
        let mut tails = self.matches(Query::Tail(head, relation));
        tails.sort_by_key(|tail| Reverse(tail.at));
        // A tail that was only said twice is listed once.
        tails.dedup_by(|older, newer| older.fact == newer.fact && older.until == newer.at);
        tails
    }

    /// Whether an entry is current, though it may have expired since the last call that could note that.
    pub(super) fn is_true_now(&self, entry: &Entry) -> bool {
        self.entries.is_current(entry) && self.entries.notes(entry).until.is_none_or(|until| self.clock.now() < until)
    }

    /// Every call that may change the memory begins with this. The clock is read only if something can expire.
    #[inline]
    pub(super) fn expire(&mut self) {
        if self.entries.next_expiry().is_some() {
            self.expire_at(self.clock.now());
        }
    }

    #[inline]
    pub(super) fn expire_at(&mut self, now: Time) -> Time {
        if self.entries.next_expiry().is_some_and(|until| until <= now) {
            self.entries.expire(now);
            #[cfg(feature = "sqlite")]
            if let Some(unwritten) = &mut self.unwritten {
                unwritten.is_expiring = true;
            }
            self.follow_changes();
        }
        now
    }
}
