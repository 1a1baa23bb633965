//! The bounded long-term store, at the level of interned names.

mod chain;
mod evict;
mod heap;
mod index;
mod saved;

use std::sync::OnceLock;

use evict::Queue;
use index::Index;
pub use index::{Matches, Ranked};
use serde::{Deserialize, Serialize};

use super::{Curator, Decision, Eviction, MemoryConfig, Observation, Ranking, Repeats, Stream, View};
use crate::fact::{Fact, Part, Question};

/// Names an entry for as long as it is stored. The id is used again after that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct EntryId(u32);

impl EntryId {
    /// Past the end of every table, so that `get` on it gives `None`.
    const NONE: Self = Self(u32::MAX);

    #[inline]
    fn index(self) -> usize {
        self.0 as usize
    }
}

/// A stored fact with its annotations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// The fact.
    pub fact: Fact,
    /// The step at which it was kept or last refreshed.
    pub time_added: u64,
    /// The step at which it was last kept, refreshed or used.
    pub last_accessed: u64,
    /// How often it has been used.
    pub num_recalled: u64,
    /// Its place in insertion order. Never used twice; a refreshed entry gets a new one.
    pub serial: u64,
}

/// The serial number of an empty slot.
const VACANT: u64 = u64::MAX;

/// One thing that a step did to the store.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Change {
    /// A new entry.
    Added(Entry),
    /// An entry, as it was before it became the newest. The new form follows as [`Change::Added`].
    Refreshed(Entry),
    /// An entry was removed, with its value if a learned policy chose it.
    Evicted(Entry, Option<f32>),
}

/// A bounded list of annotated facts, with its own step counter.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "saved::Saved", into = "saved::Saved")]
pub struct LongTerm {
    config: MemoryConfig,
    now: u64,
    next_serial: u64,
    slots: Vec<Entry>,
    free: Vec<EntryId>,
    queue: Queue,
    by_head_and_relation: Index,
    /// For `(?, r, t)`, `(h, ?, t)` and whole facts. Each is built when first needed and kept up
    /// to date from then on, so a run pays only for the look-ups that it makes.
    others: [OnceLock<Index>; 3],
    decisions: Vec<Decision>,
    changes: Vec<Change>,
    victims: Vec<(EntryId, f32)>,
    /// While an episode is being explained: each touched entry, as the touch left it.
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
            queue: Queue::new(config.evict),
            by_head_and_relation: Index::new(Some(Part::Tail), config.answer),
            others: Default::default(),
            decisions: Vec::new(),
            changes: Vec::new(),
            victims: Vec::new(),
            touches: None,
        }
    }

    /// Goes back to an empty memory at step 0, keeping its allocations.
    pub fn clear(&mut self) {
        (self.now, self.next_serial) = (0, 0);
        self.slots.clear();
        self.free.clear();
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

    /// The entry with this id, which must still be stored.
    #[inline]
    pub fn entry(&self, id: EntryId) -> &Entry {
        &self.slots[id.index()]
    }

    /// Every entry, in insertion order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (EntryId, &Entry)> {
        self.queue.oldest_first().map(|id| (id, self.entry(id)))
    }

    /// Every entry in storage order, beginning at any `offset` and wrapping round.
    pub(crate) fn scan(&self, offset: usize) -> impl Iterator<Item = (EntryId, &Entry)> {
        let start = offset % self.slots.len().max(1);
        (start..self.slots.len())
            .chain(0..start)
            .map(|slot| (EntryId(slot as u32), &self.slots[slot]))
            .filter(|(_, entry)| entry.serial != VACANT)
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
            self.iter().for_each(|(id, entry)| index.insert(id, entry));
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

    /// Marks an entry as used at this step.
    #[inline]
    pub fn touch(&mut self, id: EntryId) {
        let entry = &mut self.slots[id.index()];
        let before = *entry;
        entry.last_accessed = self.now;
        entry.num_recalled = entry.num_recalled.saturating_add(1);
        if let Some(touches) = &mut self.touches {
            touches.push(*entry);
        }
        self.queue.touched(id, &self.slots);
        self.update_indexes(|index, slots| index.touched(id, &before, slots));
    }

    /// Finds the entry that answers `question`, and touches it.
    #[inline]
    pub fn recall(
        &mut self,
        question: Question,
        observation: Observation<'_>,
        curator: &mut impl Curator,
        stream: &mut Stream,
    ) -> Option<EntryId> {
        let ranked = self.matches(question).best(self.config.answer)?;
        let id = curator.rank(&View::new(observation, self), question).unwrap_or_else(|| {
            stream.skip_choices(usize::from(ranked.draws));
            ranked.id
        });
        self.touch(id);
        Some(id)
    }

    /// Ends the step: transfers the facts that `curator` keeps, then evicts down to the capacity.
    ///
    /// # Panics
    /// If the curator does not give one decision for each fact.
    pub fn commit(&mut self, observation: Observation<'_>, curator: &mut impl Curator, stream: &mut Stream) {
        let mut decisions = std::mem::take(&mut self.decisions);
        decisions.clear();
        curator.transfer(&View::new(observation, self), stream, &mut decisions);
        assert_eq!(decisions.len(), observation.facts.len(), "a curator decides once for each fact");
        self.changes.clear();
        for (&fact, decision) in observation.facts.iter().zip(&decisions) {
            if decision.keep {
                self.keep(fact);
            }
        }
        self.decisions = decisions;
        if self.len() > self.config.capacity {
            self.evict(observation, curator, stream);
        }
        self.now += 1;
    }

    /// Removes every copy of `fact`, and says how many there were.
    pub fn forget(&mut self, fact: Fact) -> usize {
        let ids: Vec<_> = self.copies(fact).iter().map(|(id, _)| id).collect();
        for &id in ids.iter().rev() {
            self.remove(id);
        }
        ids.len()
    }

    #[inline]
    fn keep(&mut self, fact: Fact) {
        let old = match self.config.repeats {
            Repeats::Append => None,
            Repeats::Refresh => self.copies(fact).iter().next().map(|(id, _)| id),
        };
        let num_recalled = old.map_or(0, |id| self.entry(id).num_recalled);
        let serial = self.next_serial;
        self.next_serial += 1;
        let entry = Entry { fact, time_added: self.now, last_accessed: self.now, num_recalled, serial };
        let id = self.free.pop().unwrap_or_else(|| {
            self.slots.push(entry);
            EntryId(self.slots.len() as u32 - 1)
        });
        self.slots[id.index()] = entry;
        self.link(id, &entry);
        // The old entry goes only once the new one outranks it, so no group must seek a new leader.
        if let Some(id) = old {
            let old = self.remove(id);
            self.changes.push(Change::Refreshed(old));
        }
        self.changes.push(Change::Added(entry));
    }

    #[inline]
    fn link(&mut self, id: EntryId, entry: &Entry) {
        self.queue.insert(id, entry);
        self.update_indexes(|index, _| index.insert(id, entry));
    }

    fn evict(&mut self, observation: Observation<'_>, curator: &mut impl Curator, stream: &mut Stream) {
        let excess = self.len() - self.config.capacity;
        let mut victims = std::mem::take(&mut self.victims);
        curator.evict(&View::new(observation, self), excess, &mut victims);
        for (id, value) in victims.drain(..).take(excess) {
            if self.entry(id).serial != VACANT {
                let entry = self.remove(id);
                self.changes.push(Change::Evicted(entry, Some(value)));
            }
        }
        self.victims = victims;
        while self.len() > self.config.capacity {
            let id = self.queue.pop(&self.slots, stream);
            let entry = self.vacate(id);
            self.changes.push(Change::Evicted(entry, None));
        }
        self.queue.rest(&self.slots);
    }

    fn remove(&mut self, id: EntryId) -> Entry {
        self.queue.remove(id, &self.slots);
        self.vacate(id)
    }

    /// Frees the slot of an entry that has left the queue.
    #[inline]
    fn vacate(&mut self, id: EntryId) -> Entry {
        self.update_indexes(|index, slots| index.remove(id, slots));
        self.free.push(id);
        let entry = self.slots[id.index()];
        self.slots[id.index()].serial = VACANT;
        entry
    }
}
