//! Erasing the texts that forgotten facts came from, on every entry that has them.
//!
//! A text may outlive the entry that it came with, on other entries. So an entry's [companions](Notes::companions) hold
//! the other facts that came with its source, and a [`Mark`] of each source that its own fact had before.

use std::collections::BTreeSet;

use super::{Change, Entry, EntryId, LongTerm, Notes};
use crate::fact::{Fact, Names, digest_of};
use crate::hash::{FastMap, FastSet};
use crate::memory::predictor::sightings::Digests;

/// An entry remembers this many earlier sources, and this many facts that came with its present one.
const MOST_COMPANIONS: usize = 64;
/// Calls in a row with one source are one message, unless they have stored more facts than this. Then it is a label.
const LONGEST_RUN: usize = 16;
/// A text is indexed by its length and this many of its bytes, so that a long one is not read for each of its entries.
const INDEXED_BYTES: usize = 256;

/// What the index lists an entry under: its source, and each fact that came with that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Key {
    Source(u32),
    Fact([u32; 3]),
}

/// Each entry's slot, under each of its keys.
pub(super) type SourceIndex = BTreeSet<(Key, u32)>;

fn source_key(text: &str) -> u32 {
    digest_of(&text.as_bytes()[..text.len().min(INDEXED_BYTES)]) as u32 ^ text.len() as u32
}

/// Stands for a text. Files hold it as digests that begin with 0, which a fact's do not.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Mark {
    key: u32,
    digest: u32,
}

impl Mark {
    fn of(text: &str) -> Self {
        Self { key: source_key(text), digest: digest_of(text) as u32 }
    }
}

impl Notes {
    fn fellow_facts(&self) -> impl Iterator<Item = Digests> {
        self.companions.iter().flat_map(|all| all.iter().copied()).filter(|each| each.0[0] != 0)
    }

    fn earlier_sources(&self) -> impl Iterator<Item = Mark> {
        let marks = self.companions.iter().flat_map(|all| all.iter()).filter(|each| each.0[0] == 0);
        marks.map(|&Digests([_, key, digest])| Mark { key, digest })
    }

    /// These notes with other companions, of which the first count.
    fn with_companions(&self, facts: impl Iterator<Item = Digests>, sources: impl Iterator<Item = Mark>) -> Self {
        let mut seen = FastSet::default();
        let mut all: Vec<_> = facts.filter(|fact| seen.insert(fact.0)).take(MOST_COMPANIONS).collect();
        let marks = sources.map(|Mark { key, digest }| Digests([0, key, digest]));
        all.extend(marks.filter(|mark| seen.insert(mark.0)).take(MOST_COMPANIONS));
        Self { companions: (!all.is_empty()).then(|| all.into()), ..self.clone() }
    }

    /// These notes, remembering what `other` notes know of the entry's sources.
    pub(super) fn remembering(self, other: &Self) -> Self {
        let is_same = self.source == other.source;
        if is_same && (self.companions.is_none() || other.companions.is_none()) {
            return Self { companions: self.companions.or_else(|| other.companions.clone()), ..self };
        }
        let facts = self.fellow_facts().chain(other.fellow_facts().filter(|_| is_same));
        let displaced = other.source.as_deref().filter(|_| !is_same).map(Mark::of);
        self.with_companions(facts, displaced.into_iter().chain(self.earlier_sources()).chain(other.earlier_sources()))
    }

    pub(super) fn source_keys(&self) -> impl Iterator<Item = Key> {
        let of_source = self.source.iter().map(|text| Key::Source(source_key(text)));
        of_source.chain(self.fellow_facts().map(|fact| Key::Fact(fact.0)))
    }
}

impl LongTerm {
    /// Makes companions of arriving facts, and of those that came just before with the very same source.
    pub(crate) fn note_companions(&mut self, notes: &mut Notes, facts: &[Fact], names: &Names) {
        let address = |notes: &Notes| notes.source.as_ref().map(|text| text.as_ptr());
        let run = self.newest_first().take_while(|entry| address(self.notes(entry)) == address(notes));
        let longest = LONGEST_RUN.min(MOST_COMPANIONS.saturating_sub(facts.len()));
        let run = Some(run.take(longest + 1).copied().collect::<Vec<_>>()).filter(|run| run.len() <= longest);
        let all = facts.iter().chain(run.iter().flatten().map(|entry| &entry.fact));
        if (2..=MOST_COMPANIONS).contains(&all.clone().count()) {
            notes.companions = Some(all.map(|&fact| Digests::of(fact, names)).collect());
            run.into_iter().flatten().for_each(|entry| self.remember_source(entry, notes));
        }
    }

    /// Has an entry remember what `other` notes know of its sources. Nothing else changes.
    pub(super) fn remember_source(&mut self, entry: Entry, other: &Notes) {
        let entry = self.annotate(entry, self.notes(&entry).clone().remembering(other));
        self.journal.push(Change::Annotated(entry));
    }

    fn annotated(&self) -> impl Iterator<Item = (u32, &Notes)> {
        (0..).zip(&self.notes).filter_map(|(slot, notes)| Some((slot, notes.as_deref()?)))
    }

    fn listed_under(&self, key: Key) -> impl Iterator<Item = EntryId> {
        let keys = self.annotated().flat_map(|(slot, notes)| notes.source_keys().map(move |key| (key, slot)));
        let listed = self.by_source.get_or_init(|| keys.collect()).range((key, 0)..=(key, u32::MAX));
        listed.map(|&(_, slot)| self.slots[slot as usize].id)
    }

    /// The entries whose source came with this fact.
    pub(crate) fn accompanying(&self, fact: Digests) -> Vec<EntryId> {
        self.listed_under(Key::Fact(fact.0)).collect()
    }

    /// Entries for all the sources that came with a fact that has this name, or that `mention` it.
    pub(crate) fn telling_of(&self, name: u32, mention: impl Fn(&str) -> bool) -> Vec<EntryId> {
        let mut read = FastSet::default();
        let came_with = |notes: &Notes| notes.fellow_facts().any(|fact| fact.0.contains(&name));
        let mut tells = |notes: &Notes| {
            notes.source.as_ref().is_some_and(|text| came_with(notes) || read.insert(text.as_ptr()) && mention(text))
        };
        self.annotated().filter(|(_, notes)| tells(notes)).map(|(slot, _)| self.slots[slot as usize].id).collect()
    }

    /// Erases, wherever they are, all the sources that the `doomed` entries have had, and those that the `tainted` have now.
    pub(crate) fn erase_sources(&mut self, doomed: &[EntryId], tainted: &[EntryId]) {
        let notes_of = |id: &EntryId| self.get(*id).map(|entry| self.notes(entry));
        let mut known = FastMap::default();
        let mut mark_of = |id: &EntryId| {
            let text = notes_of(id)?.source.as_ref()?;
            Some(*known.entry(text.as_ptr()).or_insert_with(|| Mark::of(text)))
        };
        let earlier = doomed.iter().filter_map(notes_of).flat_map(Notes::earlier_sources);
        let marks: FastSet<_> = doomed.iter().chain(tainted).filter_map(&mut mark_of).chain(earlier).collect();
        let keys: FastSet<_> = marks.iter().map(|mark| Key::Source(mark.key)).collect();
        let listed = keys.into_iter().flat_map(|key| self.listed_under(key));
        let mut holders: Vec<_> = listed.filter(|id| mark_of(id).is_some_and(|mark| marks.contains(&mark))).collect();
        holders.sort_unstable_by_key(|id| id.number());
        for id in holders {
            let entry = self.slots[id.slot.index()];
            let notes = self.notes(&entry).with_companions([].into_iter(), self.notes(&entry).earlier_sources());
            let entry = self.annotate(entry, Notes { source: None, novelty: None, ..notes });
            self.journal.push(Change::Redacted(entry));
        }
    }
}
