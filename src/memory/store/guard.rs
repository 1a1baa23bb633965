//! The guarantees of a [`Memory`](crate::Memory), which hold under any curator and any eviction.
//!
//! 1. **No stale answer.** Outside `many` relations, the newest tail of a head and relation answers. An older
//!    one never takes over because the newest was dropped or evicted: the older ones go first.
//! 2. **Pins stay.** A pinned entry is never dropped or evicted. If it is an older tail that ought to go, it is
//!    marked as outdated instead, and answers no more.
//! 3. **No needless loss.** A curator that gives values, as learned ones do, drops nothing while there is room.
//!
//! Say that the memory holds (ann, lives_in, rome), and (ann, lives_in, oslo) arrives:
//!
//! | The relation is | If Oslo is kept, Rome | If Oslo is dropped, Rome | When Oslo is to be evicted, Rome |
//! |---|---|---|---|
//! | `single` | Is replaced, and any pin passes to Oslo | Is replaced | Is gone already |
//! | Undeclared | Stays, behind Oslo | Is replaced, or outdated if pinned | Goes first, or is outdated if pinned |
//! | `many` | Stays | Stays | Stays |

use std::sync::Arc;

use super::{Change, Entry, EntryId, LongTerm, Slot};
use crate::fact::{Fact, Name, Names, Part};
use crate::hash::FastMap;
use crate::memory::relations::Declared;
use crate::memory::{Decision, Observation, Relations, Repeats};

/// Whether an arriving fact is to be pinned.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pin {
    No,
    Yes,
    /// It should be, but pins fill the memory.
    NoRoom,
}

/// A fact that was stored against its curator's wish, in case there is room for it.
struct Unwanted {
    id: EntryId,
    /// Its index among the step's facts.
    index: usize,
    /// The value of keeping it, less that of dropping it.
    advantage: f32,
}

impl LongTerm {
    /// The declarations, if the memory gives the guarantees.
    pub(crate) fn relations(&self) -> Option<&Arc<Relations>> {
        self.relations.as_ref()
    }

    #[inline]
    pub(super) fn is_guarded(&self) -> bool {
        self.relations.is_some()
    }

    #[inline]
    pub(crate) fn declared(&self, names: &Names, relation: Name) -> Declared {
        self.relations().map_or_else(Declared::default, |relations| relations.of(names, relation))
    }

    /// Whether no other pin would fit.
    pub(crate) fn is_full_of_pins(&self) -> bool {
        self.pins >= self.config.capacity
    }

    /// Pins or unpins an entry between two steps, and says whether that changed it.
    pub(crate) fn set_pinned(&mut self, id: EntryId, pinned: bool) -> bool {
        let Some(slot) = self.slot_of(id).filter(|slot| self.slots[slot.index()].pinned != pinned) else {
            return false;
        };
        let before = self.slots[slot.index()];
        let entry = Entry { pinned, ..before };
        self.slots[slot.index()] = entry;
        self.pins = if pinned { self.pins + 1 } else { self.pins - 1 };
        self.queue.pin_changed(slot, &self.slots);
        self.update_mentions(slot, &before);
        self.journal.push(if pinned { Change::Pinned(entry) } else { Change::Unpinned(entry) });
        true
    }

    /// Whether nothing that the memory knows of has taken an entry's place.
    #[inline]
    pub(crate) fn is_current(&self, entry: &Entry) -> bool {
        let is_newest = |slot| self.by_head_and_relation.links.next(slot) == Slot::NONE;
        entry.many || (!entry.outdated && self.slot_of(entry.id).is_some_and(is_newest))
    }

    /// Stores a step's facts as far as their decisions and the guarantees agree, and corrects the decisions.
    pub(super) fn admit_all(&mut self, observation: Observation<'_>) {
        let first_serial = self.next_serial;
        let mut unwanted = Vec::new();
        for (index, &fact) in observation.facts.iter().enumerate() {
            let Decision { keep, values } = self.decisions[index];
            let mut declared = self.declared(observation.names, fact.relation);
            declared.pinned |= observation.pin == Some(fact);
            // Guarantee 3: a fact with values is stored now, and dropped below only for lack of room.
            let stored = self.admit(fact, declared, keep || values.is_some());
            self.decisions[index].keep = stored.is_some();
            if let (false, Some(values), Some(id)) = (keep, values, stored)
                && id.number() >= first_serial
            {
                unwanted.push(Unwanted { id, index, advantage: values.keep - values.drop });
            }
        }
        if !unwanted.is_empty() && self.excess() > 0 {
            self.drop_unwanted(unwanted, observation.facts);
        }
    }

    /// Stores, drops or refuses one fact, and gives its entry if it has one now.
    #[inline]
    fn admit(&mut self, fact: Fact, declared: Declared, wanted: bool) -> Option<EntryId> {
        let tails = self.matches(fact.question(Part::Tail));
        let copy = self.newest_copy(fact, tails);
        let copy_id = copy.map(|copy| copy.id);
        let has_pin = copy.is_some_and(|copy| copy.pinned);
        let inherits_pin = declared.single && tails.newest().is_some_and(|newest| newest.pinned);
        // Whether the stored tails give another answer than this fact does.
        let supersedes = !declared.many && tails.newest().is_some_and(|newest| newest.fact != fact || newest.outdated);

        if supersedes && declared.single {
            self.for_each_tail(fact, Self::replace);
        }
        let pin = match (has_pin, declared.pinned || inherits_pin) {
            (true, _) => Pin::Yes,
            (false, true) if self.is_full_of_pins() => Pin::NoRoom,
            (false, true) => Pin::Yes,
            (false, false) => Pin::No,
        };
        let is_stored = match pin {
            Pin::Yes => true,
            Pin::NoRoom => false,
            Pin::No if wanted => true,
            // An older tail that is observed again is the newest again, whatever a rule says of repeats.
            Pin::No => supersedes && copy_id.is_some(),
        };
        if is_stored {
            return Some(self.store(fact, copy_id, pin == Pin::Yes, declared.many));
        }
        if pin == Pin::NoRoom {
            self.journal.push(Change::Refused(fact));
        }
        if supersedes {
            // Guarantee 1: the fact is lost, and the tails before it must not answer in its place.
            self.for_each_tail(fact, |memory, slot| match memory.slots[slot.index()].pinned {
                true => memory.outdate(slot),
                false => memory.replace(slot),
            });
        }
        None
    }

    /// Refreshes the fact's `copy`, or adds an entry. A pinned fact never has two.
    #[inline]
    fn store(&mut self, fact: Fact, copy: Option<EntryId>, pinned: bool, many: bool) -> EntryId {
        let refreshes = pinned || self.config.repeats == Repeats::Refresh;
        match copy.filter(|_| refreshes).and_then(|id| self.slot_of(id)) {
            Some(slot) => self.refresh(slot, pinned),
            None => self.add(fact, pinned, many),
        }
    }

    /// The slot of the oldest entry with the head and relation of `fact`.
    #[inline]
    fn oldest_tail(&self, fact: Fact) -> Slot {
        self.matches(fact.question(Part::Tail)).oldest().map_or(Slot::NONE, |entry| entry.id.slot)
    }

    /// Visits those entries from the oldest on. `visit` may remove the one that it is given.
    #[inline]
    fn for_each_tail(&mut self, fact: Fact, visit: impl Fn(&mut Self, Slot)) {
        let mut slot = self.oldest_tail(fact);
        while slot != Slot::NONE {
            let next = self.by_head_and_relation.links.next(slot);
            visit(self, slot);
            slot = next;
        }
    }

    fn replace(&mut self, slot: Slot) {
        let entry = self.remove(slot);
        self.journal.push(Change::Replaced(entry));
    }

    fn outdate(&mut self, slot: Slot) {
        let entry = &mut self.slots[slot.index()];
        if !std::mem::replace(&mut entry.outdated, true) {
            self.journal.push(Change::Outdated(*entry));
        }
    }

    /// Evicts the least valued of the unwanted until there is room, and reports them as never kept.
    fn drop_unwanted(&mut self, mut unwanted: Vec<Unwanted>, facts: &[Fact]) {
        unwanted.sort_by(|a, b| a.advantage.total_cmp(&b.advantage));
        unwanted.iter().for_each(|fact| self.evict(fact.id, None));
        let mut dropped = unwanted;
        dropped.retain(|fact| self.get(fact.id).is_none());
        dropped.iter().for_each(|fact| self.decisions[fact.index].keep = false);

        if self.config.repeats == Repeats::Refresh && facts.len() > 1 {
            // A fact that came twice had one entry, and so has one fate.
            let fates: FastMap<_, _> = dropped.iter().map(|d| (facts[d.index], self.decisions[d.index])).collect();
            for (fact, decision) in facts.iter().zip(&mut self.decisions) {
                *decision = fates.get(fact).copied().unwrap_or(*decision);
            }
        }
        dropped.sort_unstable_by_key(|fact| fact.id.number());
        let was_dropped = |entry: &Entry| dropped.binary_search_by_key(&entry.id.number(), |d| d.id.number()).is_ok();
        self.journal.changes.retain(|change| !change.entry().is_some_and(was_dropped));
    }

    /// Whether removing this entry could make an older tail the answer.
    #[inline]
    pub(super) fn hides_older_tails(&self, slot: Slot) -> bool {
        self.is_guarded()
            && !self.slots[slot.index()].many
            && self.by_head_and_relation.links.previous(slot) != Slot::NONE
    }

    /// Evicts an entry that is not pinned, if the memory is over its capacity. By guarantee 1 the older tails
    /// go first, and if that makes room the entry stays.
    pub(super) fn evict(&mut self, id: EntryId, value: Option<f32>) {
        let Some(victim) = self.slot_of(id).filter(|slot| !self.slots[slot.index()].pinned) else { return };
        let fact = self.slots[victim.index()].fact;
        let mut older = if self.hides_older_tails(victim) { self.oldest_tail(fact) } else { victim };
        while older != victim && self.excess() > 0 {
            let next = self.by_head_and_relation.links.next(older);
            if self.slots[older.index()].pinned {
                self.outdate(older);
            } else {
                let entry = self.remove(older);
                self.journal.push(Change::Evicted(entry, None));
            }
            older = next;
        }
        if self.excess() > 0 {
            let entry = self.remove(victim);
            self.journal.push(Change::Evicted(entry, value));
        }
    }
}
