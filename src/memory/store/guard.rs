//! The guarantees that hold under any curator and any eviction.
//!
//! - An older tail never becomes the answer because a newer one was dropped or evicted.
//! - A pinned entry is never dropped or evicted.
//! - A curator that gives values drops nothing while there is room.

use std::sync::Arc;

use super::{Change, Entry, EntryId, LongTerm, Slot};
use crate::fact::{Fact, Name, Names, Part};
use crate::hash::FastMap;
use crate::memory::relations::Declared;
use crate::memory::{Decision, Observation, Relations, Repeats};

#[derive(Clone, Debug)]
pub(super) struct Guard {
    relations: Arc<Relations>,
    /// The number of pinned entries. It never passes the capacity.
    pub pinned: usize,
    /// The facts of this step that were stored against their decision: their lead of keeping over
    /// dropping, their place in the step, and their entry.
    unwanted: Vec<(f32, usize, EntryId)>,
}

impl Guard {
    pub fn new(relations: Arc<Relations>) -> Self {
        Self { relations, pinned: 0, unwanted: Vec::new() }
    }
}

impl LongTerm {
    /// The declarations, if the memory gives the guarantees.
    pub(crate) fn relations(&self) -> Option<&Arc<Relations>> {
        self.guard.as_ref().map(|guard| &guard.relations)
    }

    #[inline]
    pub(crate) fn declared(&self, names: &Names, relation: Name) -> Declared {
        self.relations().map_or_else(Declared::default, |relations| relations.of(names, relation))
    }

    /// Whether no other pin would fit.
    pub(crate) fn is_full_of_pins(&self) -> bool {
        self.guard.as_ref().is_some_and(|guard| guard.pinned >= self.config.capacity)
    }

    #[inline(always)]
    pub(super) fn count_pin(&mut self, entry: &Entry, change: isize) {
        if let Some(guard) = self.guard.as_mut().filter(|_| entry.pinned) {
            guard.pinned = guard.pinned.wrapping_add_signed(change);
        }
    }

    /// Pins or unpins an entry between two steps, and says whether that changed it.
    pub(crate) fn set_pinned(&mut self, id: EntryId, pinned: bool) -> bool {
        let Some(slot) = self.slot_of(id).filter(|slot| self.slots[slot.index()].pinned != pinned) else {
            return false;
        };
        let before = self.slots[slot.index()];
        let entry = Entry { pinned, ..before };
        self.slots[slot.index()] = entry;
        self.count_pin(&before, -1);
        self.count_pin(&entry, 1);
        self.queue.pin_changed(slot, &self.slots);
        self.mentions.iter_mut().for_each(|mentions| mentions.changed(slot, &before, &entry));
        true
    }

    /// Whether nothing that the memory knows of has taken an entry's place.
    #[inline]
    pub(crate) fn is_current(&self, entry: &Entry) -> bool {
        let is_newest = |slot| self.by_head_and_relation.links.next(slot) == Slot::NONE;
        entry.many || !entry.outdated && self.slot_of(entry.id).is_some_and(is_newest)
    }

    /// Stores a step's facts. All that come with values are stored, and the unwanted among them are
    /// then the first to go: so they are dropped only for lack of room, and never leave an older tail.
    pub(super) fn keep_guarded(&mut self, observation: Observation<'_>) {
        let mut unwanted = self.guard.as_mut().map(|guard| std::mem::take(&mut guard.unwanted)).unwrap_or_default();
        let first_birth = self.next_serial as u32;
        for (i, &fact) in observation.facts.iter().enumerate() {
            let Decision { keep, values } = self.decisions[i];
            let mut declared = self.declared(observation.names, fact.relation);
            declared.pinned |= observation.pin == Some(fact);
            let stored = self.keep_one(fact, declared, keep || values.is_some());
            self.decisions[i].keep = stored.is_some();
            let is_new = |id: &EntryId| (id.birth.wrapping_sub(first_birth) as usize) <= i;
            if let (false, Some(values), Some(id)) = (keep, values, stored.filter(is_new)) {
                unwanted.push((values.keep - values.drop, i, id));
            }
        }
        if !unwanted.is_empty() && self.excess() > 0 {
            self.drop_unwanted(&mut unwanted, observation.facts);
        }
        unwanted.clear();
        unwanted.shrink_to(1024);
        self.guard.iter_mut().for_each(|guard| guard.unwanted = std::mem::take(&mut unwanted));
    }

    /// The entry of `fact`, unless it is dropped.
    #[inline]
    fn keep_one(&mut self, fact: Fact, declared: Declared, wanted: bool) -> Option<EntryId> {
        let rivals = self.matches(fact.question(Part::Tail));
        let newest = rivals.newest();
        let is_news = !declared.many && newest.is_some_and(|newest| newest.fact != fact || newest.outdated);
        let copy = self.newest_copy(fact, rivals).map(|entry| (entry.id, entry.pinned));
        let was_pinned = copy.is_some_and(|(_, pinned)| pinned);
        // The pin on a replaced tail passes to the new one.
        let pinned = was_pinned || declared.pinned || declared.single && newest.is_some_and(|newest| newest.pinned);
        if declared.single && is_news {
            self.retire_tails(fact, true);
        }
        let refused = pinned && !was_pinned && self.is_full_of_pins();
        if refused {
            self.changes.push(Change::Refused(fact));
        }
        // A stored tail that is seen again is the newest again, whatever a rule says of repeats.
        if refused || !(wanted || pinned || is_news && copy.is_some()) {
            if is_news {
                self.retire_tails(fact, false);
            }
            return None;
        }
        match copy.filter(|_| pinned || self.config.repeats == Repeats::Refresh) {
            Some((id, _)) => {
                self.refresh(id, pinned);
                Some(id)
            }
            None => Some(self.add(fact, pinned, declared.many)),
        }
    }

    /// Removes the entries with the head and relation of `fact`. Unless `pins_too`, the pinned stay,
    /// and are marked as outdated.
    fn retire_tails(&mut self, fact: Fact, pins_too: bool) {
        let mut next = self.matches(fact.question(Part::Tail)).slots().next().unwrap_or(Slot::NONE);
        while next != Slot::NONE {
            let slot = next;
            next = self.by_head_and_relation.links.next(slot);
            if self.slots[slot.index()].pinned && !pins_too {
                self.slots[slot.index()].outdated = true;
            } else {
                let entry = self.remove(slot);
                self.changes.push(Change::Replaced(entry));
            }
        }
    }

    /// Evicts unwanted entries, the least valued first, and records them as never kept.
    fn drop_unwanted(&mut self, unwanted: &mut [(f32, usize, EntryId)], facts: &[Fact]) {
        unwanted.sort_by(|a, b| a.0.total_cmp(&b.0));
        for &(_, _, id) in &*unwanted {
            self.evict(id, None);
        }
        let gone: FastMap<EntryId, ()> =
            unwanted.iter().filter(|(.., id)| self.get(*id).is_none()).map(|&(.., id)| (id, ())).collect();
        for &(_, i, id) in &*unwanted {
            self.decisions[i].keep = !gone.contains_key(&id);
        }
        if self.config.repeats == Repeats::Refresh && facts.len() > 1 {
            // A fact that came twice had one entry, and so has one fate.
            let dropped = unwanted.iter().filter(|(.., id)| gone.contains_key(id));
            let fates: FastMap<Fact, Decision> = dropped.map(|&(_, i, _)| (facts[i], self.decisions[i])).collect();
            for (fact, decision) in facts.iter().zip(&mut self.decisions) {
                *decision = fates.get(fact).copied().unwrap_or(*decision);
            }
        }
        self.changes.retain(|change| match change {
            Change::Added(e) | Change::Refreshed(e) | Change::Evicted(e, _) | Change::Replaced(e) => {
                !gone.contains_key(&e.id)
            }
            Change::Refused(_) => true,
        });
    }

    /// Whether removing this entry could make an older tail the answer.
    #[inline]
    pub(super) fn shields_older_tails(&self, slot: Slot) -> bool {
        self.guard.is_some()
            && !self.slots[slot.index()].many
            && self.by_head_and_relation.links.previous(slot) != Slot::NONE
    }

    /// Evicts an entry if the memory is over its capacity. The tails that it shields go first, and if
    /// that makes room it stays.
    pub(super) fn evict(&mut self, id: EntryId, value: Option<f32>) {
        let Some(victim) = self.slot_of(id).filter(|slot| !self.slots[slot.index()].pinned) else { return };
        let mut next = victim;
        if self.shields_older_tails(victim) {
            let fact = self.slots[victim.index()].fact;
            next = self.matches(fact.question(Part::Tail)).slots().next().unwrap_or(victim);
        }
        while self.excess() > 0 {
            let slot = next;
            next = self.by_head_and_relation.links.next(slot);
            if self.slots[slot.index()].pinned {
                self.slots[slot.index()].outdated = true;
                continue;
            }
            let entry = self.remove(slot);
            self.changes.push(Change::Evicted(entry, value.filter(|_| slot == victim)));
            if slot == victim {
                break;
            }
        }
    }
}
