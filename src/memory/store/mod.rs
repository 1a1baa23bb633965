//! The bounded long-term store, at the level of interned names.

mod answers;
mod budget;
mod chain;
mod change;
mod declare;
mod entry;
#[cfg(feature = "learn")]
mod episodes;
mod erasure;
mod evict;
mod forget;
mod guard;
mod heap;
mod index;
mod lookup;
mod mentions;
mod notes;
mod past;
mod pins;
mod placing;
mod repack;
mod room;
#[cfg(feature = "sqlite")]
mod rows;
mod sampling;
mod saved;
mod step;
#[cfg(test)]
mod tests;
mod window;

use std::sync::{Arc, OnceLock};

use budget::Budget;
pub(crate) use budget::ENTRY_BYTES;
pub use change::Change;
use change::Journal;
pub(crate) use entry::Standing;
pub use entry::{Entry, EntryId};
use entry::{Slot, VACANT};
use erasure::SourceIndex;
use evict::Queue;
use index::Index;
pub use index::Matches;
use mentions::Mentions;
pub(crate) use notes::{Arrival, NO_NOTES, Notes};
use past::Timeline;
use placing::Fresh;
#[cfg(feature = "sqlite")]
pub(crate) use rows::StoreProgress;
use sampling::SampleOrder;
pub(crate) use saved::{SavedEntry, SavedStore};
use window::Window;

use super::{Decision, MemoryConfig, Ranking, Relations};
use crate::fact::Part;
use crate::hash::FastMap;

/// A bounded list of annotated facts, with its own step counter.
///
/// A step is any number of [`Self::recall`]s, then [`Self::transfer`] and [`Self::end_step`].
/// [`Self::commit`] makes those two calls with a curator's choices.
#[derive(Clone, Debug)]
pub struct LongTerm {
    config: MemoryConfig,
    now: u64,
    next_serial: u64,
    slots: Vec<Entry>,
    free: Vec<Slot>,
    /// The entries with ids below this were laid out afresh, so an id taken before that has the wrong slot.
    moved_below: u64,
    /// Their slots. It is built when such an id is first met.
    moved: OnceLock<FastMap<EntryId, Slot>>,
    /// The number of entries that are pinned or held. It never passes the capacity.
    reserved: usize,
    window: Window,
    sampling: SampleOrder,
    queue: Queue,
    by_head_and_relation: Index,
    /// For `(?, r, t)`, `(h, ?, t)` and whole facts. Each is built when first needed and kept up
    /// to date from then on, so a run pays only for the look-ups that it makes.
    others: [OnceLock<Index>; 3],
    /// For each part, the entries by their name in it. Built when first needed, like those.
    by_name: OnceLock<Box<[Index; 3]>>,
    /// Likewise.
    mentions: Option<Mentions>,
    by_number: OnceLock<FastMap<u64, Slot>>,
    by_source: OnceLock<SourceIndex>,
    /// By slot, as far as any entry has had notes.
    notes: Vec<Option<Box<Notes>>>,
    timeline: Timeline,
    /// `None` unless there is a bound in bytes.
    budget: Option<Box<Budget>>,
    /// The declarations that [`guard`] holds to. The paper's memory has none, and does just as it is told.
    relations: Option<Arc<Relations>>,
    decisions: Vec<Decision>,
    journal: Journal,
    /// Room for the entries that a curator values.
    valued: Vec<(EntryId, f32)>,
}

impl LongTerm {
    /// An empty memory at step 0, which does just as its curator says, like the paper's.
    pub fn new(config: MemoryConfig) -> Self {
        Self::with_relations(config, None)
    }

    /// With `relations`, the memory gives the guarantees of a [`Memory`](super::Memory).
    pub(crate) fn with_relations(config: MemoryConfig, relations: Option<Arc<Relations>>) -> Self {
        // Being used for another question must not make an older tail the answer.
        let by_tail = if relations.is_some() && config.answer == Ranking::Mru { Ranking::Mra } else { config.answer };
        Self {
            config,
            now: 0,
            next_serial: 0,
            slots: Vec::new(),
            free: Vec::new(),
            moved_below: 0,
            moved: OnceLock::new(),
            reserved: 0,
            window: Window::default(),
            sampling: SampleOrder::new(config.capacity),
            queue: Queue::new(config.evict),
            by_head_and_relation: Index::new(|part| part == Part::Tail, by_tail),
            others: Default::default(),
            by_name: OnceLock::new(),
            mentions: None,
            by_number: OnceLock::new(),
            by_source: OnceLock::new(),
            notes: Vec::new(),
            timeline: Timeline::default(),
            budget: None,
            relations,
            decisions: Vec::new(),
            journal: Journal::default(),
            valued: Vec::new(),
        }
    }

    /// Goes back to an empty memory at step 0, keeping its allocations.
    pub fn clear(&mut self) {
        self.now = 0;
        self.next_serial = 0;
        self.slots.clear();
        self.free.clear();
        self.moved_below = 0;
        self.moved.take();
        self.sampling.clear();
        self.queue.clear();
        self.decisions.clear();
        self.clear_changes();
        self.mentions = None;
        self.by_number.take();
        self.by_source.take();
        self.notes.clear();
        self.timeline = Timeline::default();
        self.budget = self.max_bytes().map(Budget::of);
        self.reserved = 0;
        self.window.unwanted.clear();
        self.update_indexes(|index, _| index.clear());
    }

    /// The settings.
    pub fn config(&self) -> &MemoryConfig {
        &self.config
    }

    /// The step under way: the number of steps committed so far.
    pub fn now(&self) -> u64 {
        self.now
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    /// Whether nothing is stored.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The entry with this id, if it is still stored.
    #[inline]
    pub fn get(&self, id: EntryId) -> Option<&Entry> {
        self.slot_of(id).map(|slot| &self.slots[slot.index()])
    }

    #[inline]
    fn slot_of(&self, id: EntryId) -> Option<Slot> {
        let holds = |slot: &Slot| self.slots.get(slot.index()).is_some_and(|e| e.id == id && e.serial != VACANT);
        Some(id.slot).filter(holds).or_else(|| self.moved_slot(id).filter(holds))
    }

    #[cold]
    fn moved_slot(&self, id: EntryId) -> Option<Slot> {
        let slots = || self.iter().map(|(id, _)| (id, id.slot)).collect();
        (id.number() < self.moved_below).then(|| self.moved.get_or_init(slots).get(&id).copied())?
    }

    /// Every entry, in insertion order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (EntryId, &Entry)> {
        self.queue.oldest_first().map(|slot| self.slots[slot.index()].with_id())
    }

    /// Every entry, in the reverse of that order.
    pub(crate) fn newest_first(&self) -> impl Iterator<Item = &Entry> {
        self.queue.newest_first().map(|slot| &self.slots[slot.index()])
    }

    /// The entries from the oldest that may be evicted, up to the window.
    pub(crate) fn oldest_in_line(&self) -> impl Iterator<Item = &Entry> {
        self.queue.waiting(&self.slots).map(|slot| &self.slots[slot.index()])
    }

    /// The serial number that the next entry gets.
    pub(crate) fn next_serial(&self) -> u64 {
        self.next_serial
    }

    /// The decisions of the last committed step, one for each of its facts.
    pub fn decisions(&self) -> &[Decision] {
        &self.decisions
    }

    /// Marks an entry as used at this step and returns it, if it is still stored.
    #[inline]
    pub fn touch(&mut self, id: EntryId) -> Option<&Entry> {
        self.mark_used(id, false)
    }

    /// As [`Self::touch`]. `asked` says that it was the answer to a question.
    #[inline]
    pub(crate) fn mark_used(&mut self, id: EntryId, asked: bool) -> Option<&Entry> {
        let slot = self.slot_of(id)?;
        self.count_uses(slot, 1, asked.into(), self.now);
        if self.journal.is_complete {
            self.journal.push(Change::Used(self.slots[slot.index()]));
        }
        Some(&self.slots[slot.index()])
    }

    /// Adds uses to an entry, the last of them at `step`. Of those `times`, it was `asked` for in this many.
    #[inline(always)]
    fn count_uses(&mut self, slot: Slot, times: u64, asked: u8, step: u64) {
        let entry = &mut self.slots[slot.index()];
        let before = *entry;
        entry.last_accessed = entry.last_accessed.max(step);
        entry.times_asked = entry.times_asked.saturating_add(asked);
        entry.num_recalled = entry.num_recalled.saturating_add(times);
        self.update_mentions(slot, &before);
        if before.num_recalled == 0 {
            self.queue.first_used(slot, &self.slots);
        }
        if !before.is_past() {
            self.update_indexes(|index, slots| index.touched(slot, &before, slots));
        }
    }
}
