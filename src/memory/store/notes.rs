//! What only some entries have, and so is kept beside them: a source, an end, an importance.

use std::sync::Arc;

use super::{Entry, EntryId, LongTerm, Slot};
use crate::fact::{Fact, Names};
use crate::memory::Time;
use crate::memory::predictor::sightings::Digests;

/// The notes of one entry.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Notes {
    /// The text that it was last observed with.
    pub source: Option<Arc<str>>,
    /// What [erasure](super::erasure) must know of that source, and of earlier ones.
    pub companions: Option<Arc<[Digests]>>,
    /// When it expires.
    pub until: Option<Time>,
    /// When it was first said, if it has been said again since and its relation keeps a history.
    pub since: Option<Time>,
    pub importance: f32,
    /// What its source added to the memory, in new words. It is measured only under a bound in bytes.
    pub novelty: Option<f32>,
    /// What it costs, without its source. It is 0 unless there is such a bound.
    pub bytes: usize,
}

impl Notes {
    /// What the entry costs if no other shares its source.
    pub fn size(&self) -> usize {
        self.bytes + self.source.as_ref().map_or(0, |source| source.len())
    }
}

/// The notes of a bare fact.
pub(crate) static NO_NOTES: Notes =
    Notes { source: None, companions: None, until: None, since: None, importance: 1.0, novelty: None, bytes: 0 };

/// What a step's facts have in common.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Arrival<'a> {
    /// The clock's reading.
    pub now: Time,
    /// When they were said, if the caller says so.
    pub at: Option<Time>,
    /// `None` for bare facts.
    pub notes: Option<&'a Notes>,
}

impl Arrival<'_> {
    pub const TIMELESS: Self = Self { now: Time::UNKNOWN, at: None, notes: None };
}

impl LongTerm {
    /// The notes of an entry that is stored, or whose removal is still in the record.
    #[inline]
    pub(crate) fn notes(&self, entry: &Entry) -> &Notes {
        if entry.has_notes { self.find_notes(entry.id).unwrap_or(&NO_NOTES) } else { &NO_NOTES }
    }

    fn find_notes(&self, id: EntryId) -> Option<&Notes> {
        match self.slot_of(id) {
            Some(slot) => self.notes.get(slot.index())?.as_deref(),
            None => self.journal.notes_of_removed.get(&id).map(Box::as_ref),
        }
    }

    /// The notes that a fact gets as it arrives, unless it has none. A repeat with no source keeps that of its `copy`.
    #[inline]
    pub(super) fn arriving_notes(
        &self,
        fact: Fact,
        names: &Names,
        arrival: &Arrival<'_>,
        copy: Option<&Entry>,
        keeps_history: bool,
    ) -> Option<Box<Notes>> {
        let is_bare = arrival.notes.is_none() && copy.is_none_or(|copy| !copy.has_notes && !keeps_history);
        if is_bare && self.budget.is_none() {
            return None;
        }
        let mut notes = Notes { bytes: self.cost(fact, names), ..arrival.notes.unwrap_or(&NO_NOTES).clone() };
        if let Some(copy) = copy {
            let old = self.notes(copy);
            notes.since = keeps_history.then(|| self.since(copy));
            if notes.source.is_none() || notes.source == old.source {
                notes.source = old.source.clone();
            }
            notes = notes.remembering(old);
            // A new wording was measured against the old, whose place it takes.
            notes.novelty = notes.novelty.into_iter().chain(old.novelty).reduce(f32::max);
        }
        (notes != NO_NOTES).then(|| Box::new(notes))
    }

    /// When an entry became true.
    pub(super) fn since(&self, entry: &Entry) -> Time {
        self.notes(entry).since.unwrap_or(entry.at)
    }

    /// Gives a stored entry other notes.
    pub(crate) fn annotate(&mut self, entry: Entry, notes: Notes) -> Entry {
        let annotated = Entry { has_notes: notes != NO_NOTES, ..entry };
        self.uncount(&entry);
        self.set_notes(entry.id.slot, annotated.has_notes.then(|| Box::new(notes)));
        self.slots[entry.id.slot.index()] = annotated;
        self.count(&annotated);
        annotated
    }

    pub(super) fn set_notes(&mut self, slot: Slot, notes: Option<Box<Notes>>) {
        if self.notes.len() <= slot.index() {
            self.notes.resize(slot.index() + 1, None);
        }
        self.notes[slot.index()] = notes;
    }
}
