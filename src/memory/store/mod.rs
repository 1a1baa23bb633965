//! The bounded long-term store, at the level of interned names.

mod chain;
mod dial;
mod entry;
mod evict;
mod heap;
mod index;
mod repack;
mod saved;

use std::sync::OnceLock;

use dial::Dial;
pub use entry::{Change, Entry, EntryId};
use entry::{Slot, VACANT};
use evict::Queue;
use index::Index;
pub use index::Matches;
pub(crate) use saved::{SavedEntry, SavedStore};

use super::{Curator, Decision, MemoryConfig, Observation, Repeats, Stream, Tie, View};
use crate::fact::{Fact, Part, Question};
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
    /// The entries that repacking took from the slot that their id names.
    moved: FastMap<EntryId, Slot>,
    dial: Dial,
    queue: Queue,
    by_head_and_relation: Index,
    /// For `(?, r, t)`, `(h, ?, t)` and whole facts. Each is built when first needed and kept up
    /// to date from then on, so a run pays only for the look-ups that it makes.
    others: [OnceLock<Index>; 3],
    decisions: Vec<Decision>,
    changes: Vec<Change>,
    /// Room for the entries that a curator values.
    valued: Vec<(EntryId, f32)>,
    /// While a step is being recorded: each touched entry, as the touch left it.
    pub(crate) touches: Option<Vec<Entry>>,
}

impl LongTerm {
    /// An empty memory at step 0.
    pub fn new(config: MemoryConfig) -> Self {
        Self {
            config,
            now: 0,
            next_serial: 0,
            slots: Vec::new(),
            free: Vec::new(),
            moved: FastMap::default(),
            dial: Dial::new(config.capacity),
            queue: Queue::new(config.evict),
            by_head_and_relation: Index::new(Some(Part::Tail), config.answer),
            others: Default::default(),
            decisions: Vec::new(),
            changes: Vec::new(),
            valued: Vec::new(),
            touches: None,
        }
    }

    /// Goes back to an empty memory at step 0, keeping its allocations.
    pub fn clear(&mut self) {
        (self.now, self.next_serial) = (0, 0);
        self.slots.clear();
        self.free.clear();
        self.moved.clear();
        self.dial.clear();
        self.queue.clear();
        self.decisions.clear();
        self.changes.clear();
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
        Some(id.slot).filter(holds).or_else(|| self.moved.get(&id).copied().filter(holds))
    }

    /// Every entry, in insertion order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (EntryId, &Entry)> {
        self.queue.oldest_first().map(|slot| self.slots[slot.index()].with_id())
    }

    /// Every entry in no useful order, beginning at any `offset`. Its first few are a cheap sample.
    pub(crate) fn scan(&self, offset: usize) -> impl Iterator<Item = &Entry> {
        self.dial.walk(offset).map(|slot| &self.slots[slot.index()])
    }

    /// The entries that could answer `question`.
    #[inline]
    pub fn matches(&self, question: Question) -> Matches<'_> {
        let index = match question.missing() {
            Part::Tail => &self.by_head_and_relation,
            part => self.other_index(Some(part)),
        };
        index.find(question.pattern(), &self.slots)
    }

    /// The entries that hold exactly `fact`.
    #[inline]
    pub fn copies(&self, fact: Fact) -> Matches<'_> {
        self.other_index(None).find(fact, &self.slots)
    }

    #[inline]
    fn other_index(&self, missing: Option<Part>) -> &Index {
        self.others[missing.map_or(2, |part| part as usize)].get_or_init(|| {
            let mut index = Index::new(missing, self.config.answer);
            self.queue.oldest_first().for_each(|slot| index.insert(slot, &self.slots[slot.index()]));
            index
        })
    }

    #[inline(always)]
    fn update_indexes(&mut self, mut update: impl FnMut(&mut Index, &[Entry])) {
        update(&mut self.by_head_and_relation, &self.slots);
        for index in self.others.iter_mut().filter_map(OnceLock::get_mut) {
            update(index, &self.slots);
        }
    }

    /// The decisions of the last committed step, one for each of its facts.
    pub fn decisions(&self) -> &[Decision] {
        &self.decisions
    }

    /// What the last committed step added, refreshed and evicted, in order.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// Marks an entry as used at this step and returns it, if it is still stored.
    #[inline]
    pub fn touch(&mut self, id: EntryId) -> Option<&Entry> {
        let slot = self.slot_of(id)?;
        let entry = &mut self.slots[slot.index()];
        let before = *entry;
        entry.last_accessed = self.now;
        entry.num_recalled = entry.num_recalled.saturating_add(1);
        if let Some(touches) = &mut self.touches {
            touches.push(*entry);
        }
        self.queue.touched(slot, &self.slots);
        self.update_indexes(|index, slots| index.touched(slot, &before, slots));
        Some(&self.slots[slot.index()])
    }

    /// Finds the entry that answers `question`, and touches it.
    #[inline]
    pub fn recall(
        &mut self,
        question: Question,
        observation: Observation<'_>,
        curator: &mut (impl Curator + ?Sized),
        stream: &mut Stream,
    ) -> Option<&Entry> {
        let ranking = self.config.answer;
        let (ranked, close) = self.matches(question).ranked(ranking).map(|(entry, close)| (entry.id, close))?;
        let mut candidates = std::mem::take(&mut self.valued);
        curator.rank(&View::new(observation, self), question, &mut candidates);
        let fits = |&(id, _): &(EntryId, f32)| self.get(id).is_some_and(|entry| question.matches(entry.fact));
        let chosen = candidates.drain(..).filter(fits).reduce(|best, next| if next.1 > best.1 { next } else { best });
        self.valued = candidates;
        if chosen.is_none() {
            stream.settle(Tie::Ranked { ranking, close });
        }
        self.touch(chosen.map_or(ranked, |(id, _)| id))
    }

    /// Ends the step: transfers the facts that `curator` keeps, then evicts down to the capacity.
    ///
    /// # Panics
    /// If the curator does not give one decision for each fact.
    pub fn commit(&mut self, observation: Observation<'_>, curator: &mut (impl Curator + ?Sized), stream: &mut Stream) {
        let mut decisions = std::mem::take(&mut self.decisions);
        decisions.clear();
        curator.transfer(&View::new(observation, self), stream, &mut decisions);
        self.decisions = decisions;
        self.keep_decided(observation.facts);

        let mut victims = std::mem::take(&mut self.valued);
        if let excess @ 1.. = self.excess() {
            curator.evict(&View::new(observation, self), excess, &mut victims);
        }
        self.end_step(victims.drain(..), stream);
        self.valued = victims;
    }

    /// Stores the facts whose decision is to keep them. The memory may now be over its capacity.
    ///
    /// # Panics
    /// If there is not one decision for each fact.
    pub fn transfer(&mut self, facts: &[Fact], decisions: impl IntoIterator<Item = Decision>) {
        self.decisions.clear();
        self.decisions.extend(decisions);
        self.keep_decided(facts);
    }

    /// The number of entries that must go before the step ends.
    pub fn excess(&self) -> usize {
        self.len().saturating_sub(self.config.capacity)
    }

    /// Evicts down to the capacity, first the `victims` that are still stored and then by the
    /// memory's own eviction, and begins the next step.
    #[inline]
    pub fn end_step(&mut self, victims: impl IntoIterator<Item = (EntryId, f32)>, stream: &mut Stream) {
        for (id, value) in victims {
            if let Some(slot) = self.slot_of(id).filter(|_| self.excess() > 0) {
                let entry = self.remove(slot);
                self.changes.push(Change::Evicted(entry, Some(value)));
            }
        }
        while self.len() > self.config.capacity {
            let slot = self.queue.pop(&self.slots, stream);
            let entry = self.vacate(slot);
            self.changes.push(Change::Evicted(entry, None));
        }
        self.queue.rest(&self.slots);
        self.now += 1;
        self.shrink(self.decisions.len());
    }

    /// Removes every copy of `fact`, and says how many there were.
    pub fn forget(&mut self, fact: Fact) -> usize {
        let mut copies = 0;
        while let Some(slot) = self.copies(fact).oldest().and_then(|entry| self.slot_of(entry.id)) {
            self.remove(slot);
            copies += 1;
        }
        self.shrink(usize::MAX);
        copies
    }

    #[inline]
    fn keep_decided(&mut self, facts: &[Fact]) {
        assert_eq!(self.decisions.len(), facts.len(), "each fact needs one decision");
        self.changes.clear();
        for (i, &fact) in facts.iter().enumerate() {
            if self.decisions[i].keep {
                self.keep(fact);
            }
        }
    }

    #[inline]
    fn keep(&mut self, fact: Fact) {
        let (now, serial) = (self.now, self.next_serial);
        self.next_serial += 1;
        if self.config.repeats == Repeats::Refresh
            && let Some(slot) = self.copies(fact).newest().and_then(|entry| self.slot_of(entry.id))
        {
            return self.refresh(slot, serial);
        }
        let slot = self.free.pop().unwrap_or(Slot(self.slots.len() as u32));
        let (id, seat) = (EntryId { slot, birth: serial as u32 }, self.dial.sit(slot));
        let entry = Entry { id, fact, time_added: now, last_accessed: now, num_recalled: 0, serial, seat };
        self.place(slot, entry);
        self.changes.push(Change::Added(entry));
    }

    fn refresh(&mut self, slot: Slot, serial: u64) {
        let before = self.slots[slot.index()];
        self.queue.remove(slot, &self.slots);
        let seat = self.dial.sit(slot);
        self.dial.leave(before.seat);
        let entry = Entry { time_added: self.now, last_accessed: self.now, serial, seat, ..before };
        self.slots[slot.index()] = entry;
        self.queue.insert(slot, &entry);
        self.update_indexes(|index, slots| index.refreshed(slot, &before, slots));
        self.changes.extend([Change::Refreshed(before), Change::Added(entry)]);
    }

    /// Makes `entry` the newest, in a slot that is free or is the next past the end.
    #[inline]
    fn place(&mut self, slot: Slot, entry: Entry) {
        match self.slots.get_mut(slot.index()) {
            Some(vacant) => *vacant = entry,
            None => self.slots.push(entry),
        }
        self.queue.insert(slot, &entry);
        self.update_indexes(|index, _| index.insert(slot, &entry));
    }

    fn remove(&mut self, slot: Slot) -> Entry {
        self.queue.remove(slot, &self.slots);
        self.vacate(slot)
    }

    /// Frees the slot of an entry that has left the queue.
    #[inline]
    fn vacate(&mut self, slot: Slot) -> Entry {
        self.update_indexes(|index, slots| index.remove(slot, slots));
        self.free.push(slot);
        let entry = self.slots[slot.index()];
        self.dial.leave(entry.seat);
        self.slots[slot.index()].serial = VACANT;
        entry
    }
}
