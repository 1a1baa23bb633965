//! The one record of what happens to the entries.
//!
//! Whatever must stay in step with the store follows this record, and keeps no books of its own: the table of
//! names, the text index, a [`Step`](crate::Step), a navigator's map and a recording.

use super::repack::USUAL_STEP;
use super::{Entry, EntryId, LongTerm, Notes};
use crate::fact::{Fact, Names};
use crate::hash::FastMap;

/// One thing that happened to an entry. It holds the entry as that left it or, if it was removed, as it was.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Change {
    /// It is new.
    Added(Entry),
    /// Its fact was kept again, which made it the newest.
    Refreshed(Entry),
    /// It answered a question, or guided a move.
    Used(Entry),
    /// It was pinned.
    Pinned(Entry),
    /// It was unpinned.
    Unpinned(Entry),
    /// It is the newest tail, and is now safe from eviction because an older one is pinned.
    Held(Entry),
    /// It is no longer held.
    Released(Entry),
    /// It stays stored, but a newer tail that has expired or gone keeps it from ever answering.
    Outdated(Entry),
    /// A newer tail came, and it stays as an earlier one in its relation's history.
    Superseded(Entry),
    /// It can never answer again: its time is up, or it is an earlier tail and a later one was lost.
    Expired(Entry),
    /// It remembers more of where its fact and its source were said, for erasure.
    Annotated(Entry),
    /// The text that it came from was erased.
    Redacted(Entry),
    /// It was removed to make room. It has a value if a curator chose it.
    Evicted(Entry, Option<f32>),
    /// It was removed because a newer tail made it out of date.
    Replaced(Entry),
    /// It was removed at the user's word.
    Forgotten(Entry),
    /// A fact was not stored, because it is too large, or must be pinned and pins fill the memory.
    Refused(Fact),
}

impl Change {
    /// The entry, unless the fact was refused.
    #[inline]
    pub fn entry(&self) -> Option<&Entry> {
        match self {
            Self::Added(entry) | Self::Refreshed(entry) | Self::Used(entry) | Self::Annotated(entry) => Some(entry),
            Self::Pinned(entry) | Self::Unpinned(entry) | Self::Outdated(entry) | Self::Redacted(entry) => Some(entry),
            Self::Held(entry) | Self::Released(entry) | Self::Superseded(entry) | Self::Expired(entry) => Some(entry),
            Self::Evicted(entry, _) | Self::Replaced(entry) | Self::Forgotten(entry) => Some(entry),
            Self::Refused(_) => None,
        }
    }

    /// The entry, if this removed it.
    #[inline]
    pub fn removed(&self) -> Option<&Entry> {
        self.entry().filter(|_| matches!(self, Self::Evicted(..) | Self::Replaced(_) | Self::Forgotten(_)))
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Journal {
    pub changes: Vec<Change>,
    pub notes_of_removed: FastMap<EntryId, Box<Notes>>,
    /// Where the changes of the latest step begin.
    step_start: usize,
    /// Whether it also has each use, and keeps every change until it is cleared.
    pub is_complete: bool,
}

impl Journal {
    #[inline]
    pub fn push(&mut self, change: Change) {
        self.changes.push(change);
    }

    #[inline]
    pub fn begin_step(&mut self) {
        if !self.is_complete {
            self.changes.clear();
        }
        self.step_start = self.changes.len();
    }
}

impl LongTerm {
    /// Has [`Self::changes`] list every change from now on, each use included, until [`Self::clear_changes`].
    pub fn record_all_changes(&mut self) {
        self.journal.is_complete = true;
    }

    /// What has happened to the entries, in order. Unless [all are recorded](Self::record_all_changes), these are
    /// the [`Self::step_changes`], with no uses.
    pub fn changes(&self) -> &[Change] {
        &self.journal.changes
    }

    /// The changes since the latest step's facts arrived.
    pub fn step_changes(&self) -> &[Change] {
        &self.journal.changes[self.journal.step_start..]
    }

    /// Empties the record.
    #[inline]
    pub fn clear_changes(&mut self) {
        self.journal.changes.clear();
        self.journal.step_start = 0;
        if !self.journal.notes_of_removed.is_empty() {
            self.journal.notes_of_removed.clear();
            self.journal.notes_of_removed.shrink_to(USUAL_STEP);
        }
    }

    /// Brings a table that holds only the entries' names up to date with the record, and empties that. The names of
    /// the `passing` facts were interned too, and are freed unless an entry now has them.
    #[inline]
    pub(crate) fn recycle_names(&mut self, names: &mut Names, passing: &[Fact]) {
        for change in self.changes() {
            if let Change::Added(entry) = change {
                names.hold(entry.fact, 1);
            } else if let Some(entry) = change.removed() {
                names.hold(entry.fact, -1);
            }
        }
        for entry in self.changes().iter().filter_map(Change::removed) {
            names.release(entry.fact);
        }
        for &fact in passing {
            names.release(fact);
        }
        self.clear_changes();
    }
}
