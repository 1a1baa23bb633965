//! The bounded long-term store, at the level of interned names.

mod answers;
mod chain;
mod dial;
mod entry;
mod evict;
mod guard;
mod heap;
mod index;
mod mentions;
mod repack;
mod saved;

use std::sync::{Arc, OnceLock};

use dial::Dial;
pub use entry::{Change, Entry, EntryId};
use entry::{Slot, VACANT};
use evict::Queue;
use guard::Guard;
use index::Index;
pub use index::Matches;
use mentions::Mentions;
pub(crate) use saved::{SavedEntry, SavedStore};

use super::{Curator, Decision, MemoryConfig, Observation, Ranking, Relations, Repeats, Stream, View};
use crate::fact::{Fact, Name, Part, Question};
use crate::hash::FastMap;

/// Up to this many entries are looked through, which spares most memories an index of whole facts.
const FEW_RIVALS: usize = 8;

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
    /// For each part, the entries by their name in it. Built when first needed, like those.
    by_name: OnceLock<Box<[Index; 3]>>,
    /// Likewise.
    mentions: Option<Mentions>,
    /// `None` for the paper's memory, which does just as it is told.
    guard: Option<Guard>,
    decisions: Vec<Decision>,
    changes: Vec<Change>,
    /// Room for the entries that a curator values.
    valued: Vec<(EntryId, f32)>,
    /// While a step is being recorded: each touched entry, as the touch left it.
    pub(crate) touches: Option<Vec<Entry>>,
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
            moved: FastMap::default(),
            dial: Dial::new(config.capacity),
            queue: Queue::new(config.evict),
            by_head_and_relation: Index::new(|part| part == Part::Tail, by_tail),
            others: Default::default(),
            by_name: OnceLock::new(),
            mentions: None,
            guard: relations.map(Guard::new),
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
        self.mentions = None;
        self.guard.iter_mut().for_each(|guard| guard.pinned = 0);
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

    /// One more than the highest seat that may be taken.
    pub(crate) fn seats(&self) -> usize {
        self.dial.seats.len()
    }

    /// The entry in this seat of the order that [`Self::scan`] goes by.
    #[inline]
    pub(crate) fn seated(&self, seat: u32) -> Option<&Entry> {
        self.slots.get(self.dial.seats.get(seat as usize)?.index())
    }

    /// The entries from the oldest that is not pinned onwards.
    pub(crate) fn oldest_in_line(&self) -> impl Iterator<Item = &Entry> {
        self.queue.waiting().map(|slot| &self.slots[slot.index()])
    }

    /// The serial number that the next entry gets.
    pub(crate) fn next_serial(&self) -> u64 {
        self.next_serial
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

    /// The newest entry that holds `fact`, given all that share its head and relation.
    #[inline]
    pub(crate) fn newest_copy<'a>(&'a self, fact: Fact, rivals: Matches<'a>) -> Option<&'a Entry> {
        if rivals.len() > FEW_RIVALS {
            return self.copies(fact).newest();
        }
        rivals.iter().map(|(_, entry)| entry).find(|entry| entry.fact == fact)
    }

    /// The entries that have `name` as this part.
    #[inline]
    pub(crate) fn with_name(&self, part: Part, name: Name) -> Matches<'_> {
        let build = || Box::new(Part::ALL.map(|kept| self.filled(Index::new(|part| part != kept, Ranking::Mra))));
        let index = &self.by_name.get_or_init(build)[part as usize];
        index.find(index.pattern(Fact::new(name, name, name)), &self.slots)
    }

    #[inline]
    fn other_index(&self, missing: Option<Part>) -> &Index {
        let build = || self.filled(Index::new(|part| Some(part) == missing, self.config.answer));
        self.others[missing.map_or(2, |part| part as usize)].get_or_init(build)
    }

    fn filled(&self, mut index: Index) -> Index {
        self.queue.oldest_first().for_each(|slot| index.insert(slot, &self.slots[slot.index()]));
        index
    }

    #[inline(always)]
    fn update_indexes(&mut self, mut update: impl FnMut(&mut Index, &[Entry])) {
        update(&mut self.by_head_and_relation, &self.slots);
        for index in self.others.iter_mut().filter_map(OnceLock::get_mut) {
            update(index, &self.slots);
        }
        if let Some(indexes) = self.by_name.get_mut() {
            indexes.iter_mut().for_each(|index| update(index, &self.slots));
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
        self.mentions.iter_mut().for_each(|mentions| mentions.changed(slot, &before, entry));
        self.queue.touched(slot, &self.slots);
        self.update_indexes(|index, slots| index.touched(slot, &before, slots));
        Some(&self.slots[slot.index()])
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
        self.keep_decided(observation);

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
    pub fn transfer(&mut self, observation: Observation<'_>, decisions: impl IntoIterator<Item = Decision>) {
        self.decisions.clear();
        self.decisions.extend(decisions);
        self.keep_decided(observation);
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
            if self.excess() == 0 {
                break;
            }
            self.evict(id, Some(value));
        }
        while self.len() > self.config.capacity {
            let slot = self.queue.choose(&self.slots, stream);
            if self.shields_older_tails(slot) {
                self.queue.spare(slot, &self.slots);
                self.evict(self.slots[slot.index()].id, None);
            } else {
                self.queue.unlink(slot);
                self.changes.push(Change::Evicted(self.slots[slot.index()], None));
                self.vacate(slot);
            }
        }
        self.queue.pass_pins(&self.slots);
        self.queue.rest(&self.slots);
        self.now += 1;
        self.shrink(self.decisions.len());
    }

    /// Removes every copy of `fact`, pinned or not, and says how many there were.
    pub fn forget(&mut self, fact: Fact) -> usize {
        let mut copies = 0;
        while let Some(id) = self.copies(fact).oldest().map(|entry| entry.id) {
            copies += usize::from(self.forget_entry(id).is_some());
        }
        copies
    }

    /// Removes an entry between two steps, and returns it if it was still stored.
    pub(crate) fn forget_entry(&mut self, id: EntryId) -> Option<Entry> {
        let entry = self.remove(self.slot_of(id)?);
        self.shrink(usize::MAX);
        Some(entry)
    }

    #[inline]
    fn keep_decided(&mut self, observation: Observation<'_>) {
        assert_eq!(self.decisions.len(), observation.facts.len(), "each fact needs one decision");
        self.changes.clear();
        if self.guard.is_some() {
            return self.keep_guarded(observation);
        }
        for (i, &fact) in observation.facts.iter().enumerate() {
            if self.decisions[i].keep {
                let refreshes = self.config.repeats == Repeats::Refresh;
                match refreshes.then(|| self.copies(fact).newest().map(|entry| entry.id)).flatten() {
                    Some(id) => self.refresh(id, false),
                    None => _ = self.add(fact, false, false),
                }
            }
        }
    }

    #[inline(always)]
    fn add(&mut self, fact: Fact, pinned: bool, many: bool) -> EntryId {
        let (now, serial) = (self.now, self.next_serial);
        self.next_serial += 1;
        let slot = self.free.pop().unwrap_or(Slot(self.slots.len() as u32));
        let (id, seat) = (EntryId { slot, birth: serial as u32 }, self.dial.sit(slot));
        let entry = Entry {
            id,
            fact,
            time_added: now,
            last_accessed: now,
            num_recalled: 0,
            serial,
            pinned,
            many,
            outdated: false,
            seat,
        };
        self.changes.push(Change::Added(entry));
        self.place(slot, entry);
        id
    }

    fn refresh(&mut self, id: EntryId, pinned: bool) {
        let Some(slot) = self.slot_of(id) else { return };
        let (before, now, serial) = (self.slots[slot.index()], self.now, self.next_serial);
        self.next_serial += 1;
        self.queue.remove(slot, &self.slots);
        let seat = self.dial.sit(slot);
        self.dial.leave(before.seat);
        let entry = Entry { time_added: now, last_accessed: now, serial, pinned, outdated: false, seat, ..before };
        self.slots[slot.index()] = entry;
        self.queue.insert(slot, &entry);
        self.mentions.iter_mut().for_each(|mentions| mentions.changed(slot, &before, &entry));
        self.update_indexes(|index, slots| index.refreshed(slot, &before, slots));
        self.count_pin(&before, -1);
        self.count_pin(&entry, 1);
        self.changes.push(Change::Refreshed(before));
        self.changes.push(Change::Added(entry));
    }

    /// Makes `entry` the newest, in a slot that is free or is the next past the end.
    #[inline(always)]
    fn place(&mut self, slot: Slot, entry: Entry) {
        match self.slots.get_mut(slot.index()) {
            Some(vacant) => *vacant = entry,
            None => self.slots.push(entry),
        }
        // A reference to `entry` itself would put it on the stack, and copying it from there stalls.
        self.queue.insert(slot, &self.slots[slot.index()]);
        self.mentions.iter_mut().for_each(|mentions| mentions.insert(slot, &self.slots[slot.index()]));
        self.update_indexes(|index, slots| index.insert(slot, &slots[slot.index()]));
        self.count_pin(&entry, 1);
    }

    fn remove(&mut self, slot: Slot) -> Entry {
        self.queue.remove(slot, &self.slots);
        self.vacate(slot)
    }

    /// Frees the slot of an entry that has left the queue.
    #[inline(always)]
    fn vacate(&mut self, slot: Slot) -> Entry {
        self.update_indexes(|index, slots| index.remove(slot, slots));
        self.free.push(slot);
        self.mentions.iter_mut().for_each(|mentions| mentions.remove(&self.slots[slot.index()]));
        let entry = self.slots[slot.index()];
        self.dial.leave(entry.seat);
        self.count_pin(&entry, -1);
        self.slots[slot.index()].serial = VACANT;
        entry
    }
}
