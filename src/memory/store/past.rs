//! The past: entries that are stored but no longer true. They are **earlier** tails, and facts that have **expired**.
//!
//! They are in none of the indexes that answer questions, so no answer can come from them, and however many there are
//! they slow none. They are evicted before any other entry.
//!
//! | An entry that is | Becomes | When | Recorded as |
//! |---|---|---|---|
//! | Current | Earlier | A newer tail comes in a history | `Superseded` |
//! | An older tail | Earlier or, if pinned, outdated | A newer one joins the past | `Outdated` |
//! | Anything | Expired | Its `until` passes | `Expired` |
//! | Earlier | Expired | A tail after it is dropped or evicted | `Expired` |
//! | Earlier | Current | Every tail after it is forgotten | `Refreshed` |
//!
//! So outside `many` relations, the past of a head and relation is older than any tail that can answer, and an earlier
//! tail never comes back as if a lost one had not been said.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::{Change, Entry, EntryId, Fresh, LongTerm, Notes, Slot, Standing};
use crate::fact::{Fact, Name, Names, Part, Question};
use crate::memory::Time;

/// A place in order of date. The serial number tells apart entries of one time.
type Date = (Time, u64);
const FIRST_DATE: Date = (Time::UNKNOWN, 0);
const LAST_DATE: Date = (Time(i64::MAX), u64::MAX);

/// The orders that the past is kept in. They share one map, in which each is a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    ByFact([Name; 3], Date),
    ByQuestion([Name; 2], Date),
    /// The same, of the earlier tails alone.
    EarlierByQuestion([Name; 2], Date),
    /// The order of eviction: what has expired, by its serial number, and then the earlier tails by their dates.
    Turn {
        is_earlier: bool,
        date: Date,
    },
}

const TURNS: RangeInclusive<Key> =
    Key::Turn { is_earlier: false, date: FIRST_DATE }..=Key::Turn { is_earlier: true, date: LAST_DATE };

#[derive(Clone, Debug, Default)]
pub(super) struct Timeline {
    past: BTreeMap<Key, Slot>,
    /// The entries that are yet to expire, by when they do.
    expiring: BTreeMap<Date, Slot>,
}

fn question(fact: Fact) -> [Name; 2] {
    [fact.head, fact.relation]
}

fn keys(entry: &Entry) -> impl Iterator<Item = Key> {
    let Entry { fact, at, serial, .. } = *entry;
    let is_earlier = entry.standing == Standing::Earlier;
    let date = (at, serial);
    let turn = Key::Turn { is_earlier, date: if is_earlier { date } else { (Time::UNKNOWN, serial) } };
    let keys = [Key::ByFact(fact.parts(), date), Key::ByQuestion(question(fact), date), turn];
    keys.into_iter().chain(is_earlier.then_some(Key::EarlierByQuestion(question(fact), date)))
}

impl Timeline {
    pub fn insert(&mut self, entry: &Entry, until: Option<Time>) {
        if entry.is_past() {
            self.past.extend(keys(entry).map(|key| (key, entry.id.slot)));
        }
        if let Some(until) = until.filter(|_| entry.standing != Standing::Expired) {
            self.expiring.insert((until, entry.serial), entry.id.slot);
        }
    }

    pub fn remove(&mut self, entry: &Entry, until: Option<Time>) {
        if entry.is_past() {
            keys(entry).for_each(|key| _ = self.past.remove(&key));
        }
        if let Some(until) = until {
            self.expiring.remove(&(until, entry.serial));
        }
    }

    #[inline]
    pub fn has_past(&self) -> bool {
        !self.past.is_empty()
    }
}

impl LongTerm {
    fn listed(&self, keys: RangeInclusive<Key>) -> impl DoubleEndedIterator<Item = &Entry> {
        self.timeline.past.range(keys).map(|(_, slot)| &self.slots[slot.index()])
    }

    fn past_tails_within(&self, fact: Fact, first: Date, last: Date) -> impl DoubleEndedIterator<Item = &Entry> {
        self.listed(Key::ByQuestion(question(fact), first)..=Key::ByQuestion(question(fact), last))
    }

    /// The past of a fact's head and relation, oldest first.
    pub(crate) fn past_tails(&self, fact: Fact) -> impl DoubleEndedIterator<Item = &Entry> {
        self.past_tails_within(fact, FIRST_DATE, LAST_DATE)
    }

    /// The entries of the past that match a question. Unless that is for a tail, all of them are looked at.
    pub(crate) fn past_matches(&self, question: Question) -> Vec<&Entry> {
        match question.missing() {
            Part::Tail => self.past_tails(question.pattern()).collect(),
            _ => self.listed(TURNS).filter(|entry| question.matches(entry.fact)).collect(),
        }
    }

    /// The entries of the past that hold this fact, oldest first.
    pub(crate) fn past_copies(&self, fact: Fact) -> impl DoubleEndedIterator<Item = &Entry> {
        self.listed(Key::ByFact(fact.parts(), FIRST_DATE)..=Key::ByFact(fact.parts(), LAST_DATE))
    }

    /// The first of those that was last said at this time or later.
    pub(super) fn past_copy_from(&self, fact: Fact, at: Time) -> Option<&Entry> {
        self.listed(Key::ByFact(fact.parts(), (at, 0))..=Key::ByFact(fact.parts(), LAST_DATE)).next()
    }

    /// The entry of the past that is evicted next.
    pub(super) fn first_to_go(&self) -> Option<Slot> {
        self.listed(TURNS).next().map(|entry| entry.id.slot)
    }

    /// When the next entry expires.
    #[inline]
    pub(crate) fn next_expiry(&self) -> Option<Time> {
        self.timeline.expiring.first_key_value().map(|(&(until, _), _)| until)
    }

    /// When `next` took the place of `entry`: when it was first said, unless `entry` is dated after that.
    fn followed_at(&self, entry: &Entry, next: &Entry) -> Time {
        Some(self.since(next)).filter(|&since| since >= entry.at).unwrap_or(next.at)
    }

    /// When an entry ceases or ceased to be true: when it expires, or when the next tail came if that is sooner.
    pub(crate) fn end_of(&self, entry: &Entry, names: &Names) -> Option<Time> {
        let next = if self.get(entry.id).is_none() || self.declared(names, entry.fact.relation).many {
            None
        } else if entry.is_past() {
            let next_in_past = self.past_tails_within(entry.fact, (entry.at, entry.serial + 1), LAST_DATE).next();
            let present = self.by_head_and_relation.links.forward(self.oldest_tail(entry.fact));
            next_in_past.or_else(|| present.map(|slot| &self.slots[slot.index()]).find(|tail| tail.at >= entry.at))
        } else {
            self.slots.get(self.by_head_and_relation.links.next(entry.id.slot).index())
        };
        let followed = next.and_then(|next| self.followed_at(entry, next).known());
        self.notes(entry).until.into_iter().chain(followed).min()
    }

    /// Moves every entry whose time is up into the past.
    #[inline]
    pub(crate) fn expire(&mut self, now: Time) {
        while let Some((&(until, _), &slot)) = self.timeline.expiring.first_key_value()
            && until <= now
        {
            self.expire_slot(slot);
        }
    }

    pub(super) fn expire_slot(&mut self, slot: Slot) {
        let entry = self.slots[slot.index()];
        if !entry.is_past() && !entry.is_many() {
            self.demote_tails(entry.fact, |older| older.serial < entry.serial);
        }
        self.move_to_past(slot, Standing::Expired, Change::Expired);
        if entry.pinned {
            self.update_hold(entry.fact);
        }
    }

    /// The past has no pins.
    pub(super) fn move_to_past(&mut self, slot: Slot, standing: Standing, change: fn(Entry) -> Change) {
        let entry = Entry { pinned: false, standing, ..self.slots[slot.index()] };
        self.amend(entry);
        self.journal.push(change(entry));
    }

    /// Moves a head's oldest tails into the past, for as long as they are older than an entry that is joining it.
    /// One that is pinned stays, outdated.
    pub(super) fn demote_tails(&mut self, fact: Fact, is_older: impl Fn(&Entry) -> bool) {
        let mut slot = self.oldest_tail(fact);
        while let Some(older) = self.slots.get(slot.index()).filter(|older| is_older(older)) {
            let next = self.by_head_and_relation.links.next(slot);
            if older.pinned || older.is_outdated() {
                self.outdate(slot);
            } else {
                self.move_to_past(slot, Standing::Earlier, Change::Outdated);
            }
            slot = next;
        }
    }

    /// Notes that a tail of this time is lost, and its entry if it had one. The earlier tails before it expire, and the
    /// one that it followed keeps the time of that as its `until`.
    pub(super) fn close_past(&mut self, fact: Fact, at: Time, lost: Option<&Entry>) {
        let date = (at, lost.map_or(u64::MAX, |lost| lost.serial));
        let followed = self.past_tails_within(fact, FIRST_DATE, date).next_back().copied();
        if let Some(entry) = followed.filter(|entry| entry.standing == Standing::Earlier) {
            let notes = self.notes(&entry).clone();
            let end = lost.map_or(at, |lost| self.followed_at(&entry, lost));
            self.annotate(entry, Notes { until: notes.until.into_iter().chain(end.known()).min(), ..notes });
        }
        let earlier = Key::EarlierByQuestion(question(fact), FIRST_DATE)..=Key::EarlierByQuestion(question(fact), date);
        for slot in self.listed(earlier).map(|entry| entry.id.slot).collect::<Vec<_>>() {
            self.move_to_past(slot, Standing::Expired, Change::Expired);
        }
    }

    /// If no tail answers for a fact's head and relation, makes the last earlier one current again.
    pub(super) fn restore_earlier(&mut self, fact: Fact, pinned: bool) -> Option<EntryId> {
        let last = *self.past_tails(fact).next_back().filter(|last| last.standing == Standing::Earlier)?;
        let newest = self.matches(fact.question(Part::Tail)).newest();
        if newest.is_some_and(|newest| !newest.is_outdated() || (newest.at, newest.serial) > (last.at, last.serial)) {
            return None;
        }
        let notes = last.has_notes.then(|| Box::new(self.notes(&last).clone()));
        let id = self.refresh(last.id.slot, Fresh { pinned, standing: Standing::Plain, at: last.at, notes });
        self.update_hold(fact);
        Some(id)
    }
}
