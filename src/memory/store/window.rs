//! The window: the newest facts, which are stored whatever their curator thinks of them.
//!
//! It is the paper's short-term memory. A decision to drop a fact takes effect when the fact leaves the window, which
//! without a window is in its own step. Its size counts observations, so a fact that is repeated takes a place each time.

use super::budget::ByteCount;
use super::evict::NO_WINDOW;
use super::{Change, Entry, EntryId, LongTerm};
use crate::hash::FastMap;
use crate::memory::Values;

/// The usual window has the latest step's facts, but at least the capacity over the first of these, and at most the
/// capacity over the second, which leaves the policy room to choose.
const USUAL_SHARE: usize = 50;
const GREATEST_SHARE: usize = 4;

#[derive(Clone, Debug, Default)]
pub(super) struct Window {
    /// Whether the step's curator [decides late](crate::memory::Curator::decides_late).
    pub decides_late: bool,
    /// The entries that their curator wished to drop. One with a value, that of keeping it less that of dropping it,
    /// goes only for lack of room.
    pub unwanted: FastMap<EntryId, Option<f32>>,
    /// The serial number that was next as the step began.
    first_serial: u64,
    /// The entry of each of the step's facts, if it got one.
    pub arrived: Vec<Option<EntryId>>,
    /// The entries that left the window in this step, oldest first.
    pub left: Vec<EntryId>,
}

impl Window {
    /// Lets go of the buffers that a burst of facts took.
    pub fn release(&mut self) {
        self.arrived = Vec::new();
        self.left = Vec::new();
        self.unwanted.shrink_to_fit();
    }
}

impl LongTerm {
    /// How many of the newest facts the window holds after the step under way.
    #[inline]
    pub(super) fn window_size(&self) -> usize {
        let usual = |places: usize| self.decisions.len().max(places / USUAL_SHARE).min(places / GREATEST_SHARE).max(1);
        let default = || if self.window.decides_late { usual(self.places()) } else { 0 };
        self.config.window.unwrap_or_else(default).min(self.config.capacity)
    }

    /// The entries that left the window in the step under way, oldest first. Some may have gone since.
    pub(crate) fn left_window(&self) -> &[EntryId] {
        &self.window.left
    }

    /// Has the step's facts go into the window as they are stored.
    #[inline]
    pub(super) fn open_window(&mut self) {
        if self.queue.window_start == NO_WINDOW {
            self.queue.window_start = self.next_serial;
        }
        self.window.first_serial = self.next_serial;
        self.window.arrived.clear();
        self.window.left.clear();
    }

    /// Moves the window past all but the newest facts, and drops those that leave it unwanted. Then, if room is
    /// still needed, the past goes.
    #[inline]
    pub(super) fn slide_window(&mut self) {
        let size = self.window_size();
        let mut start = self.next_serial.saturating_sub(size as u64);
        let unreserved = self.config.capacity - self.reserved;
        if size > unreserved {
            // Pins come first, and the window has the places that they leave.
            let newest = self.newest_first();
            let too_many =
                newest.take_while(|entry| entry.serial >= start).filter(|e| !e.is_reserved()).nth(unreserved);
            start = too_many.map_or(start, |entry| entry.serial + 1);
        }
        if self.excess_bytes() > 0 && self.config.window.is_none() {
            start = self.start_within_bytes(start).unwrap_or(start);
        }
        self.move_window(start);
        self.evict_past();
    }

    /// Where the usual window must start, if from `start` it would hold more than its greatest share of the bytes. The
    /// step's own facts stay in it.
    fn start_within_bytes(&self, start: u64) -> Option<u64> {
        let budget = self.budget.as_ref()?;
        // Entries near the mean size cannot fill that share, which spares most steps the count.
        let is_large =
            |entry: &&Entry| self.notes(entry).size() > USUAL_SHARE / GREATEST_SHARE / 2 * self.mean_bytes(budget);
        self.newest_first().next().filter(is_large)?;
        let mut count = ByteCount::default();
        let too_many = self.newest_first().take_while(|entry| entry.serial >= start).find(|entry| {
            count.add(self.notes(entry).bytes, self.notes(entry).source.as_ref());
            count.bytes > budget.max_bytes / GREATEST_SHARE && entry.serial < self.window.first_serial
        })?;
        Some(too_many.serial + 1)
    }

    /// The bound in bytes comes before the window. If nothing else may be evicted, that gives up its oldest facts.
    pub(super) fn free_some_of_window(&mut self) {
        while self.is_over()
            && !self.queue.has_evictable(&self.slots)
            && let Some(oldest) = self.slots.get(self.queue.window_edge.index())
        {
            self.move_window(oldest.serial + 1);
        }
    }

    #[inline]
    fn move_window(&mut self, start: u64) {
        self.queue.window_start = start.max(self.queue.window_start);
        while let Some(slot) = self.queue.next_to_leave_window(&self.slots) {
            self.window.left.push(self.slots[slot.index()].id);
        }
        if !self.window.unwanted.is_empty() {
            self.drop_unwanted();
        }
    }

    /// A rule's drops all go. A learned policy's go, the least valued first, until there is room.
    fn drop_unwanted(&mut self) {
        let Window { left, unwanted, .. } = &mut self.window;
        let mut going: Vec<_> = left.iter().filter_map(|id| unwanted.remove_entry(id)).collect();
        going.sort_by(|(_, a), (_, b)| a.unwrap_or(f32::MIN).total_cmp(&b.unwrap_or(f32::MIN)));
        for (id, advantage) in going {
            match advantage {
                Some(_) => {
                    self.evict_past();
                    self.evict(id, None);
                }
                None => self.discard(id),
            }
        }
        self.report_drops(None);
    }

    /// Reports each fact that has been evicted in its own step as dropped, as if it had never been stored. If a curator
    /// chose it by its value, `bar` is the least value that was enough to stay.
    pub(super) fn report_drops(&mut self, bar: Option<f32>) {
        let is_new = |id: EntryId| id.number() >= self.window.first_serial;
        let evicted = self.step_changes().iter().filter_map(|change| match *change {
            Change::Evicted(entry, value) if is_new(entry.id) => Some((entry.id, value)),
            _ => None,
        });
        let dropped: FastMap<EntryId, Option<f32>> = evicted.collect();
        if dropped.is_empty() {
            return;
        }
        for (decision, id) in self.decisions.iter_mut().zip(&self.window.arrived) {
            if let Some(&value) = id.and_then(|id| dropped.get(&id)) {
                decision.keep = false;
                if let Some(drop) = bar {
                    decision.values = Some(Values { keep: value.unwrap_or(0.0), drop });
                }
            }
        }
        self.journal.changes.retain(|change| change.entry().is_none_or(|entry| !dropped.contains_key(&entry.id)));
    }
}
