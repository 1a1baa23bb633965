//! Erasing the texts that forgotten facts came from, on every entry that has them.
//!
//! Texts are compared by their **marks**, which are digests. An entry keeps the marks of its earlier sources among its
//! [companions](Notes::companions), where they are told from facts by beginning with 0.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Change, EntryId, LongTerm, Notes};
use crate::fact::digest_of;
use crate::hash::{FastMap, FastSet};
use crate::memory::predictor::sightings::Digests;

/// An entry remembers this many of the sources that it had before.
const EARLIER_SOURCES: usize = 64;
/// A text is indexed by its length and this many of its bytes, so that a long one is not read for each of its entries.
const INDEXED_BYTES: usize = 256;

fn index_key(text: &str) -> u32 {
    digest_of(&text.as_bytes()[..text.len().min(INDEXED_BYTES)]) as u32 ^ text.len() as u32
}

fn mark(text: &str) -> Digests {
    Digests([0, index_key(text), digest_of(text) as u32])
}

impl Notes {
    fn companions(&self, are_marks: bool) -> impl Iterator<Item = Digests> {
        self.companions.iter().flat_map(|all| all.iter().copied()).filter(move |each| (each.0[0] == 0) == are_marks)
    }

    /// Notes that its source takes the place of those in `old`.
    pub(super) fn remember_sources_of(&mut self, old: &Self) {
        let earlier = old.source.as_deref().map(mark).into_iter().chain(old.companions(true));
        self.companions = shared(self.companions(false).chain(earlier.take(EARLIER_SOURCES)));
    }

    /// What the index lists its entry under: its source's key, and each fact that came with that.
    pub(super) fn source_keys(&self) -> impl Iterator<Item = [u32; 3]> {
        let of_source = self.source.iter().map(|text| [0, index_key(text), 0]);
        of_source.chain(self.companions(false).map(|fact| fact.0))
    }
}

fn shared(digests: impl Iterator<Item = Digests>) -> Option<Arc<[Digests]>> {
    Some(digests.collect::<Arc<[_]>>()).filter(|all| !all.is_empty())
}

/// Each entry's slot, under each of its [`Notes::source_keys`].
pub(super) type SourceIndex = BTreeSet<([u32; 3], u32)>;

impl LongTerm {
    fn annotated(&self) -> impl Iterator<Item = (u32, &Notes)> {
        (0..).zip(&self.notes).filter_map(|(slot, notes)| Some((slot, notes.as_deref()?)))
    }

    fn listed_under(&self, key: [u32; 3]) -> impl Iterator<Item = EntryId> {
        let build =
            || self.annotated().flat_map(|(slot, notes)| notes.source_keys().map(move |key| (key, slot))).collect();
        let listed = self.by_source.get_or_init(build).range((key, 0)..=(key, u32::MAX));
        listed.map(|&(_, slot)| self.slots[slot as usize].id)
    }

    /// The entries whose source came with this fact.
    pub(crate) fn accompanying(&self, fact: Digests) -> Vec<EntryId> {
        self.listed_under(fact.0).collect()
    }

    /// The entries whose source came with a fact that has this name, or `mentions` it. Each copy of a text is read once.
    pub(crate) fn telling_of(&self, name: u32, mentions: impl Fn(&str) -> bool) -> Vec<EntryId> {
        let mut read = FastSet::default();
        let tells = |notes: &Notes| notes.companions(false).any(|fact| fact.0.contains(&name));
        let mut is_telling = |notes: &Notes| {
            notes.source.as_ref().is_some_and(|text| tells(notes) || read.insert(text.as_ptr()) && mentions(text))
        };
        self.annotated().filter(|(_, notes)| is_telling(notes)).map(|(slot, _)| self.slots[slot as usize].id).collect()
    }

    /// Erases, wherever they are, all the sources that the `doomed` entries have had, and those that the `tainted` have now.
    pub(crate) fn erase_sources(&mut self, doomed: &[EntryId], tainted: &[EntryId]) {
        let notes_of = |id: &EntryId| self.get(*id).map(|entry| self.notes(entry));
        let mut known = FastMap::default();
        let mut mark_of = |id: &EntryId| {
            let text = notes_of(id)?.source.as_ref()?;
            Some(known.entry(text.as_ptr()).or_insert_with(|| mark(text)).0)
        };
        let earlier = doomed.iter().filter_map(notes_of).flat_map(|notes| notes.companions(true)).map(|mark| mark.0);
        let marks: FastSet<_> = doomed.iter().chain(tainted).filter_map(&mut mark_of).chain(earlier).collect();
        let keys: FastSet<_> = marks.iter().map(|&[_, key, _]| [0, key, 0]).collect();
        let listed = keys.into_iter().flat_map(|key| self.listed_under(key));
        let mut holders: Vec<_> = listed.filter(|id| mark_of(id).is_some_and(|mark| marks.contains(&mark))).collect();
        holders.sort_unstable_by_key(|id| id.number());
        for id in holders {
            let entry = self.slots[id.slot.index()];
            let notes = self.notes(&entry);
            let companions = shared(notes.companions(true));
            let entry = self.annotate(entry, Notes { source: None, companions, novelty: None, ..notes.clone() });
            self.journal.push(Change::Redacted(entry));
        }
    }
}
