//! The guarantees of a [`Memory`](crate::Memory), which hold under any curator and any eviction.
//!
//! 1. **No stale answer.** Outside `many` relations, the newest tail of a head and relation answers. An older
//!    one never takes over because the newest was dropped or evicted: the older ones go first. (A memory that is
//!    set to answer by `Mfu` has asked for the most used tail instead.)
//! 2. **Pins stay, and are heard.** A pinned entry is never dropped or evicted. If a newer tail follows it, that one is
//!    held in the same way, so the question still has an answer. Both are *reserved*, and may fill the memory.
//! 3. **No needless loss.** A curator that gives values, as learned ones do, drops nothing while there is room.
//! 4. **The newest facts stay**, if there is a [window](super::window).
//!
//! Say that the memory holds (ann, lives_in, rome), and (ann, lives_in, oslo) arrives:
//!
//! | The relation is | If Oslo is kept, Rome | If Oslo is dropped, Rome | When Oslo is to be evicted, Rome |
//! |---|---|---|---|
//! | `single` | Is replaced, and any pin passes to Oslo | Is replaced | Is gone already |
//! | Undeclared | Stays, behind Oslo | Is replaced | Goes first |
//! | `many` | Stays | Stays | Stays |
//!
//! A pinned tail cannot go where the table says so. That happens only if there is no room to hold Oslo, or if Oslo has
//! in turn been followed. Rome is then marked as outdated, and answers no more.

use std::sync::Arc;

use super::entry::Standing;
use super::{Change, Entry, EntryId, LongTerm, Slot};
use crate::fact::{Fact, Name, Names, Part};
use crate::memory::relations::Declared;
use crate::memory::{Decision, Observation, Relations, Repeats};

/// What becomes of an arriving fact.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Admission {
    Pin,
    Hold,
    /// It should be pinned or held, but every place is reserved.
    Refuse,
    Store,
    Drop,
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

    /// Whether nothing that the memory knows of has taken the place of one of its entries.
    #[inline]
    pub(crate) fn is_current(&self, entry: &Entry) -> bool {
        entry.is_many() || (!entry.is_outdated() && self.by_head_and_relation.links.next(entry.id.slot) == Slot::NONE)
    }

    /// The tail that answered before this entry came, if that is still stored.
    #[inline]
    pub(crate) fn superseded_by(&self, entry: &Entry) -> Option<&Entry> {
        self.slots.get(self.by_head_and_relation.links.previous(entry.id.slot).index()).filter(|_| !entry.is_many())
    }

    /// Stores a step's facts as far as their decisions and the guarantees agree, and corrects the decisions.
    pub(super) fn admit_all(&mut self, observation: Observation<'_>) {
        self.open_window();
        let has_window = self.window_size() > 0;
        for (index, &fact) in observation.facts.iter().enumerate() {
            let Decision { keep, values } = self.decisions[index];
            let advantage = values.filter(|_| self.is_guarded()).map(|values| values.keep - values.drop);
            let mut declared = self.declared(observation.names, fact.relation);
            declared.pinned |= observation.pin == Some(fact);
            // Guarantees 3 and 4: such a fact is stored now, and judged as it leaves the window.
            let may_wait = advantage.is_some() || has_window;
            let serial = self.next_serial;
            let stored = self.admit(fact, declared, keep || may_wait);
            self.decisions[index].keep = stored.is_some();
            self.window.arrived.push(stored);
            // Dropping a repeat leaves its entry as it was, and keeping one makes its entry wanted.
            let Some(id) = stored else { continue };
            let is_repeat = id.number() < serial;
            if is_repeat && keep {
                self.window.unwanted.remove(&id);
            } else if !is_repeat && !keep && may_wait {
                self.window.unwanted.insert(id, advantage);
            }
        }
        self.slide_window();
    }

    /// Stores, drops or refuses one fact, and gives its entry if it has one now.
    #[inline]
    fn admit(&mut self, fact: Fact, declared: Declared, wanted: bool) -> Option<EntryId> {
        let tails = self.matches(fact.question(Part::Tail));
        let copy = self.newest_copy(fact, tails);
        let copy_id = copy.map(|copy| copy.id);
        let has_pin = copy.is_some_and(|copy| copy.pinned);
        // The tail that has answered until now, if only one can.
        let answering = tails.newest().filter(|_| self.is_guarded() && !declared.many);
        let supersedes = answering.is_some_and(|entry| entry.fact != fact || entry.is_outdated());
        let has_older_pin = || tails.iter().any(|(_, entry)| entry.pinned);
        // A pin is waiting for an answer if the last tail was pinned or held, or was lost for lack of room.
        let follows_pin = answering.is_some_and(|entry| entry.is_reserved() || entry.is_outdated() && has_older_pin());

        if let Some(held) = answering.filter(|entry| entry.standing == Standing::Held) {
            self.set_held(held.id.slot, false);
        }
        if supersedes && declared.single {
            self.for_each_tail(fact, Self::replace);
        }
        let needs_pin = declared.pinned || (follows_pin && declared.single);
        // An older tail that is observed again is the newest again, whatever a rule says of repeats.
        let comes_back = supersedes && copy_id.is_some();
        let admission = if has_pin {
            Admission::Pin
        } else if (needs_pin || follows_pin) && self.is_full_of_pins() {
            Admission::Refuse
        } else if needs_pin {
            Admission::Pin
        } else if follows_pin {
            Admission::Hold
        } else if wanted || comes_back {
            Admission::Store
        } else {
            Admission::Drop
        };
        if let Admission::Pin | Admission::Hold | Admission::Store = admission {
            let id = self.store(fact, copy_id, admission == Admission::Pin, declared.many);
            if admission == Admission::Hold {
                self.set_held(id.slot, true);
            }
            return Some(id);
        }
        if admission == Admission::Refuse {
            self.journal.push(Change::Refused(fact));
        }
        if supersedes {
            // Guarantee 1: the fact is lost, and the tails before it must not answer in its place.
            self.for_each_tail(fact, Self::retire);
        }
        None
    }

    /// Refreshes the fact's `copy`, or adds an entry. A pinned fact never has two.
    #[inline]
    fn store(&mut self, fact: Fact, copy: Option<EntryId>, pinned: bool, many: bool) -> EntryId {
        let refreshes = pinned || self.config.repeats == Repeats::Refresh;
        let standing = if many { Standing::Many } else { Standing::Plain };
        match copy.filter(|_| refreshes).and_then(|id| self.slot_of(id)) {
            Some(slot) => self.refresh(slot, pinned, standing),
            None => self.add(fact, pinned, standing),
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

    /// Keeps an older tail from answering.
    fn retire(&mut self, slot: Slot) {
        let entry = &mut self.slots[slot.index()];
        if !entry.pinned {
            self.replace(slot);
        } else if !entry.is_outdated() {
            entry.standing = Standing::Outdated;
            self.journal.push(Change::Outdated(*entry));
        }
    }

    /// Whether removing this entry could make an older tail the answer.
    #[inline]
    pub(super) fn hides_older_tails(&self, slot: Slot) -> bool {
        self.is_guarded()
            && !self.slots[slot.index()].is_many()
            && self.by_head_and_relation.links.previous(slot) != Slot::NONE
    }

    /// Whether an entry is neither reserved nor in the window.
    #[inline]
    pub(crate) fn may_evict(&self, entry: &Entry) -> bool {
        self.queue.may_evict(entry)
    }

    /// Evicts an entry that may go, if the memory is over its capacity. By guarantee 1 the older tails go first, and
    /// if that makes room the entry stays.
    #[inline]
    pub(super) fn evict(&mut self, id: EntryId, value: Option<f32>) {
        self.evict_down_to(self.config.capacity, id, value);
    }

    /// Evicts an entry that may go, with its older tails, though there is room.
    pub(super) fn discard(&mut self, id: EntryId) {
        // If the tail before it is a copy, that one goes on giving the same answer, and nothing else need go.
        let Some(slot) = self.slot_of(id) else { return };
        let entry = self.slots[slot.index()];
        if self.may_evict(&entry) && self.superseded_by(&entry).is_some_and(|older| older.fact == entry.fact) {
            self.remove(slot);
            self.journal.push(Change::Evicted(entry, None));
        } else {
            self.evict_down_to(0, id, None);
        }
    }

    fn evict_down_to(&mut self, len: usize, id: EntryId, value: Option<f32>) {
        let Some(victim) = self.slot_of(id).filter(|slot| self.may_evict(&self.slots[slot.index()])) else { return };
        let fact = self.slots[victim.index()].fact;
        let mut older = if self.hides_older_tails(victim) { self.oldest_tail(fact) } else { victim };
        while older != victim && self.len() > len {
            let next = self.by_head_and_relation.links.next(older);
            if self.slots[older.index()].pinned {
                self.retire(older);
            } else {
                let entry = self.remove(older);
                self.journal.push(Change::Evicted(entry, None));
            }
            older = next;
        }
        if self.len() > len {
            let entry = self.remove(victim);
            self.journal.push(Change::Evicted(entry, value));
        }
    }
}
