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
//! | `history` | Joins the [past](super::past), and any pin passes to Oslo | Expires | Is gone already |
//! | Undeclared | Stays, behind Oslo | Is replaced | Goes first |
//! | `many` | Stays | Stays | Stays |
//!
//! A pinned tail cannot go where the table says so. That happens only if there is no room to hold Oslo, or if Oslo has
//! in turn been followed. Rome is then marked as outdated, and answers no more.
//!
//! If the caller dates Oslo before Rome, it is Oslo that joins the past, or is dropped if its relation keeps none.

use std::sync::Arc;

use super::{Change, Entry, EntryId, Fresh, LongTerm, Matches, NO_NOTES, Notes, Slot, Standing};
use crate::fact::{Fact, Name, Names, Part};
use crate::memory::relations::Declared;
use crate::memory::{Decision, Observation, Relations, Repeats, Time};

/// What becomes of an arriving fact.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Admission {
    Pin,
    Hold,
    Store,
    /// It is too large, or it should be pinned or held and there is no room for that.
    Refuse,
    Drop,
    /// It is dated before what the memory knows of its head and relation.
    Backdate,
}

/// What the memory has of an arriving fact's head and relation.
#[derive(Clone, Copy)]
struct Rivals<'a> {
    tails: Matches<'a>,
    /// The tail that has answered until now, if only one can.
    answering: Option<&'a Entry>,
    /// Whether the fact takes that one's place.
    supersedes: bool,
    /// The entry that the fact would refresh.
    copy: Option<&'a Entry>,
    /// The time that the fact must not be dated before.
    latest: Time,
}

impl<'a> Rivals<'a> {
    /// Whether the fact must be pinned or held.
    #[inline(always)]
    fn reservation(&self, declared: Declared) -> Option<Admission> {
        let has_older_pin = || self.tails.iter().any(|(_, entry)| entry.pinned);
        // A pin is waiting for an answer if the last tail was pinned or held, or was lost for lack of room.
        let follows_pin =
            self.answering.is_some_and(|entry| entry.is_reserved() || entry.is_outdated() && has_older_pin());
        if declared.pinned || self.copy.is_some_and(|copy| copy.pinned) || follows_pin && declared.single {
            Some(Admission::Pin)
        } else {
            follows_pin.then_some(Admission::Hold)
        }
    }

    #[inline]
    fn held(&self) -> Option<&'a Entry> {
        self.answering.filter(|entry| entry.standing == Standing::Held)
    }

    /// The reserved entries whose room the fact may take.
    fn giving_way(&self, declared: Declared) -> [Option<&'a Entry>; 2] {
        let passes_its_pin = if declared.single { self.answering } else { self.copy };
        [passes_its_pin.filter(|entry| entry.pinned), self.held()]
    }
}

/// An admission, with what was found out on the way to it.
struct Plan {
    admission: Admission,
    copy: Option<EntryId>,
    supersedes: bool,
    /// The tail that has been held for a pin until now.
    held: Option<Slot>,
    at: Time,
    notes: Option<Box<Notes>>,
}

impl LongTerm {
    /// The declarations, if the memory gives the guarantees.
    pub(crate) fn relations(&self) -> Option<&Arc<Relations>> {
        self.relations.as_ref()
    }

    #[inline]
    pub(crate) fn is_guarded(&self) -> bool {
        self.relations.is_some()
    }

    #[inline]
    pub(crate) fn declared(&self, names: &Names, relation: Name) -> Declared {
        self.relations().map_or_else(Declared::default, |relations| relations.of(names, relation))
    }

    /// Whether nothing that the memory knows of has taken the place of one of its entries.
    #[inline]
    pub(crate) fn is_current(&self, entry: &Entry) -> bool {
        match entry.standing {
            Standing::Many | Standing::Held => true,
            Standing::Plain => self.by_head_and_relation.links.next(entry.id.slot) == Slot::NONE,
            Standing::Outdated | Standing::Earlier | Standing::Expired => false,
        }
    }

    /// The tail that answered before this entry came, if that is still stored.
    #[inline]
    pub(crate) fn superseded_by(&self, entry: &Entry) -> Option<&Entry> {
        let previous = || self.slots.get(self.by_head_and_relation.links.previous(entry.id.slot).index());
        if entry.is_many() || entry.is_past() { None } else { previous() }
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
            let stored = self.admit(fact, declared, keep || may_wait, &observation);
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
        self.expire(observation.arrival.now);
        self.slide_window();
    }

    /// Whether the one fact of an observation would be refused, if it came now to be pinned.
    pub(crate) fn would_refuse_pin(&self, observation: &Observation<'_>) -> bool {
        let declared = Declared { pinned: true, ..self.declared(observation.names, observation.facts[0].relation) };
        self.plan(observation.facts[0], declared, true, observation).admission == Admission::Refuse
    }

    #[inline(always)]
    fn rivals(&self, fact: Fact, declared: Declared) -> Rivals<'_> {
        let tails = self.matches(fact.question(Part::Tail));
        let answering = tails.newest().filter(|_| self.is_guarded() && !declared.many);
        let supersedes = answering.is_some_and(|entry| entry.fact != fact || entry.is_outdated());
        // In a history, a tail that comes back is a new entry.
        let copy = self.newest_copy(fact, tails).filter(|_| !(declared.history && supersedes));
        let latest = answering.or(copy).map_or(Time::UNKNOWN, |entry| entry.at);
        if !self.timeline.has_past() {
            return Rivals { tails, answering, supersedes, copy, latest };
        }
        let copy = copy.or_else(|| self.past_copies(fact).next_back().filter(|_| !declared.history));
        let last = if declared.many { copy } else { self.past_tails(fact).next_back() };
        Rivals { tails, answering, supersedes, copy, latest: last.map_or(latest, |last| latest.max(last.at)) }
    }

    /// Works out what is to become of a fact. Nothing changes.
    #[inline(always)]
    fn plan(&self, fact: Fact, declared: Declared, wanted: bool, observation: &Observation<'_>) -> Plan {
        let rivals = self.rivals(fact, declared);
        let Rivals { supersedes, copy, latest, .. } = rivals;
        let arrival = observation.arrival;
        let is_backdated = arrival.at.is_some_and(|at| at < latest);
        let inherits = copy.filter(|_| !is_backdated);
        let notes = self.arriving_notes(fact, observation.names, arrival, inherits, declared.history);
        let admission = match rivals.reservation(declared) {
            _ if is_backdated => Admission::Backdate,
            _ if self.is_too_large(notes.as_deref()) => Admission::Refuse,
            Some(reservation) if self.has_room_to_reserve(notes.as_deref(), &rivals.giving_way(declared)) => {
                reservation
            }
            Some(_) => Admission::Refuse,
            None if wanted => Admission::Store,
            // An older tail that is observed again is the newest again, whatever a rule says of repeats.
            None if supersedes && copy.is_some() => Admission::Store,
            None => Admission::Drop,
        };
        // A clock that has stepped back must not date a fact before the one that it follows.
        let at = arrival.at.unwrap_or(arrival.now.max(latest));
        let held = rivals.held().map(|held| held.id.slot);
        Plan { admission, copy: copy.map(|copy| copy.id), supersedes, held, at, notes }
    }

    /// Stores, drops or refuses one fact, and gives its entry if it has one now.
    #[inline]
    fn admit(
        &mut self,
        fact: Fact,
        declared: Declared,
        wanted: bool,
        observation: &Observation<'_>,
    ) -> Option<EntryId> {
        let Plan { admission, copy, supersedes, held, at, notes } = self.plan(fact, declared, wanted, observation);
        match admission {
            Admission::Backdate => return self.backdate(fact, declared, wanted, at, notes),
            Admission::Refuse | Admission::Drop => {
                if admission == Admission::Refuse {
                    self.journal.push(Change::Refused(fact));
                }
                if supersedes {
                    self.retire_tails(fact, declared, at);
                }
                return None;
            }
            Admission::Pin | Admission::Hold | Admission::Store => {}
        }
        if let Some(held) = held {
            self.set_held(held, false);
        }
        if declared.history && supersedes {
            self.for_each_tail(fact, Self::supersede);
        } else if declared.single && !declared.history {
            if supersedes {
                self.for_each_tail(fact, Self::replace);
            }
            if self.timeline.has_past() {
                self.replace_past(fact, |entry| Some(entry.id) != copy);
            }
        }
        let pinned = admission == Admission::Pin;
        let fresh = Fresh { pinned, standing: if declared.many { Standing::Many } else { Standing::Plain }, at, notes };
        // A pinned fact never has two entries.
        let refreshes = pinned || self.config.repeats == Repeats::Refresh;
        let id = match copy.filter(|_| refreshes).and_then(|id| self.slot_of(id)) {
            Some(slot) => self.refresh(slot, fresh),
            None => self.add(fact, fresh),
        };
        if admission == Admission::Hold {
            self.set_held(id.slot, true);
        }
        Some(id)
    }

    /// Puts a fact into the past, unless it is known already or its relation keeps none. No answer changes.
    #[cold]
    fn backdate(
        &mut self,
        fact: Fact,
        declared: Declared,
        wanted: bool,
        at: Time,
        mut notes: Option<Box<Notes>>,
    ) -> Option<EntryId> {
        let present = self.newest_copy(fact, self.matches(fact.question(Part::Tail)));
        // Only a history can have a fact twice. There, a copy is the same one if it was said both before and after.
        let copy = match declared.history {
            true => present
                .into_iter()
                .chain(self.past_copy_from(fact, at))
                .find(|copy| (self.since(copy)..=copy.at).contains(&at)),
            false => present.or_else(|| self.past_copies(fact).next_back()),
        };
        let copy = copy.copied();
        if let Some(known) = copy.filter(|copy| at <= copy.at || copy.pinned) {
            if let Some(notes) = notes.filter(|notes| notes.source.is_some()) {
                self.remember_source(known, &notes);
            }
            return Some(known.id);
        }
        let is_too_large = self.is_too_large(notes.as_deref());
        if is_too_large {
            self.journal.push(Change::Refused(fact));
        }
        if declared.single && !declared.history {
            return None;
        }
        self.demote_tails(fact, |older| older.at <= at);
        if is_too_large || !wanted {
            self.close_past(fact, at, None);
            return None;
        }
        if let Some(older) = copy {
            let inherited = notes.map_or_else(|| NO_NOTES.clone(), |notes| *notes).remembering(self.notes(&older));
            notes = (inherited != NO_NOTES).then(|| Box::new(inherited));
            self.replace(older.id.slot);
        }
        Some(self.add(fact, Fresh { pinned: false, standing: Standing::Earlier, at, notes }))
    }

    /// The slot of the oldest entry with the head and relation of `fact`.
    #[inline]
    pub(super) fn oldest_tail(&self, fact: Fact) -> Slot {
        self.matches(fact.question(Part::Tail)).oldest().map_or(Slot::NONE, |entry| entry.id.slot)
    }

    /// Visits those entries from the oldest on. `visit` may remove the one that it is given.
    #[inline]
    pub(super) fn for_each_tail(&mut self, fact: Fact, visit: impl Fn(&mut Self, Slot)) {
        let mut slot = self.oldest_tail(fact);
        while slot != Slot::NONE {
            let next = self.by_head_and_relation.links.next(slot);
            visit(self, slot);
            slot = next;
        }
    }

    pub(super) fn replace(&mut self, slot: Slot) {
        let entry = self.remove(slot);
        self.journal.push(Change::Replaced(entry));
    }

    /// Removes some of the past of a fact's head and relation.
    pub(super) fn replace_past(&mut self, fact: Fact, goes: impl Fn(&Entry) -> bool) {
        let slots: Vec<_> = self.past_tails(fact).filter(|entry| goes(entry)).map(|entry| entry.id.slot).collect();
        slots.into_iter().for_each(|slot| self.replace(slot));
    }

    pub(super) fn supersede(&mut self, slot: Slot) {
        let standing = if self.slots[slot.index()].is_outdated() { Standing::Expired } else { Standing::Earlier };
        self.move_to_past(slot, standing, Change::Superseded);
    }

    /// Guarantee 1: a fact of this time is lost, and the tails before it must not answer in its place.
    fn retire_tails(&mut self, fact: Fact, declared: Declared, at: Time) {
        self.for_each_tail(fact, |store, slot| match store.slots[slot.index()].pinned {
            true => store.outdate(slot),
            false if declared.history => store.supersede(slot),
            false => store.replace(slot),
        });
        self.close_past(fact, at, None);
    }

    /// Keeps a tail that must stay from answering.
    pub(super) fn outdate(&mut self, slot: Slot) {
        let entry = &mut self.slots[slot.index()];
        if !entry.is_outdated() {
            entry.standing = Standing::Outdated;
            self.journal.push(Change::Outdated(*entry));
        }
    }
}
