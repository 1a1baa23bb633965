//! Recalling from free text.

use std::sync::Arc;

use super::{Memory, unlocked};
use crate::Result;
use crate::error::ensure;
use crate::hash::{FastMap, FastSet};
use crate::memory::recall::{Described, Ranked, TextIndex};
use crate::memory::{Change, Entry, EntryId, Notes, Request, Stored};

/// The most bytes in a text to recall from.
const LONGEST_TEXT: usize = 1 << 20;
/// A ranking starts from this many matches, or from twice the limit if that is more.
const LEAST_DEPTH: usize = 48;
/// It starts again from this many times more, if entries that did not fit have left the result short.
const DEEPER: usize = 8;

/// The result of a recall, as it is filled.
struct Selection {
    limit: usize,
    chars_left: Option<usize>,
    /// Each entry, and whether it shows its source.
    chosen: Vec<(EntryId, bool)>,
    shown: FastSet<u32>,
    has_passed_over: bool,
}

impl Memory {
    /// Up to `limit` current entries that bear on a free text, best first. They count as recalled.
    ///
    /// ```
    /// use kg_memory::Memory;
    ///
    /// let mut memory = Memory::new(100);
    /// memory.observe([("ida", "coach", "tom"), ("tom", "born_in", "bergen"), ("bob", "likes", "tea")]);
    /// let entries = memory.recall("Which town does Ida's coach come from?", 10, None)?;
    /// assert!(entries.iter().map(|entry| entry.fact.parts()).eq([("ida", "coach", "tom"), ("tom", "born_in", "bergen")]));
    /// # Ok::<(), kg_memory::Error>(())
    /// ```
    ///
    /// The text's words are looked for in names, sources and dates, whatever their case, accents and English endings.
    /// No word or sign is an operator. Of entries with the same source, only the first is given it.
    ///
    /// `max_chars` bounds the characters in all the entries' lines, as `to_string` gives them. An entry that does not
    /// fit comes without its source if its fact matches by itself, and is otherwise passed over. A text of more than 1 MiB is refused.
    pub fn recall(&mut self, text: &str, limit: usize, max_chars: Option<usize>) -> Result<Vec<Stored>> {
        ensure!(
            text.len() <= LONGEST_TEXT,
            "the text to recall from has {} bytes, and may have {LONGEST_TEXT}; pass only the part that matters",
            text.len()
        );
        self.expire();
        let mut index = self.take_text_index();
        let depth = limit.saturating_mul(2).max(LEAST_DEPTH);
        let mut selection = Selection {
            limit,
            chars_left: max_chars,
            chosen: Vec::new(),
            shown: FastSet::default(),
            has_passed_over: false,
        };
        // Any number may be passed over for their length.
        let most = if max_chars.is_some() { usize::MAX } else { limit };
        self.select(index.rank(text, depth, most, &self.entries), &mut selection);
        if selection.has_passed_over && selection.chosen.len() < limit {
            let chosen: FastSet<_> = selection.chosen.iter().map(|&(id, _)| id).collect();
            let mut further = index.rank(text, depth.saturating_mul(DEEPER), most, &self.entries);
            further.retain(|ranked| !chosen.contains(&ranked.id));
            self.select(further, &mut selection);
        }
        self.text_index = Some(index);

        let mut recalled = self.use_all(selection.chosen.iter().map(|&(id, _)| id).collect());
        for (entry, (_, shows_source)) in recalled.iter_mut().zip(selection.chosen) {
            entry.source.take_if(|_| !shows_source);
        }
        Ok(recalled)
    }

    /// Counts current facts as recalled, and says how many of them are stored. It is for a caller with a retriever of its
    /// own, so that the memory still learns what is worth keeping.
    pub fn touch<S: AsRef<str>>(&mut self, facts: impl IntoIterator<Item = (S, S, S)>) -> usize {
        self.expire();
        let entry =
            |(head, relation, tail): (S, S, S)| self.newest_copy(head.as_ref(), relation.as_ref(), tail.as_ref());
        let current = facts.into_iter().filter_map(entry).filter(|entry| self.entries.is_current(entry));
        self.use_all(current.map(|entry| entry.id).collect()).len()
    }

    /// Tells the curator of entries that were recalled, and marks them.
    fn use_all(&mut self, ids: Vec<EntryId>) -> Vec<Stored> {
        for entry in ids.iter().filter_map(|&id| self.entries.get(id)) {
            let [head, relation, tail] = self.names.spell(entry.fact);
            let digests = Request::digests_of(entry.fact, &self.names);
            unlocked(&mut self.curator).notice(Request::Recall(head, relation, tail), digests, 1);
        }
        self.recall_all(ids, false)
    }

    /// Adds to a selection those of the `ranked` entries that fit.
    fn select(&self, ranked: Vec<Ranked>, selection: &mut Selection) {
        for Ranked { id, source: text, stands_alone } in ranked {
            let Some(entry) = self.entries.get(id).filter(|_| selection.chosen.len() < selection.limit) else { return };
            let is_shown = text.is_some_and(|text| selection.shown.contains(&text));
            let mut source = self.entries.notes(entry).source.as_ref().filter(|_| !is_shown);
            if let Some(left) = &mut selection.chars_left {
                let stored = self.stored_as(entry, true);
                let chars = |source: Option<&Arc<str>>| {
                    Stored { source: source.cloned(), ..stored.clone() }.chars_within(*left)
                };
                let whole = chars(source);
                if whole.is_none() && stands_alone {
                    source = None;
                }
                let Some(chars) = whole.or_else(|| chars(source)) else {
                    selection.has_passed_over = true;
                    continue;
                };
                *left -= chars;
            }
            selection.chosen.push((id, source.is_some()));
            selection.shown.extend(source.and(text));
        }
    }

    /// Whether what a source adds is measured as it arrives. That takes the index, so only a bound in bytes asks for it.
    pub(super) fn weighs_texts(&mut self) -> bool {
        self.max_bytes().is_some() && unlocked(&mut self.curator).decides_late()
    }

    /// How much a text would add to what the memory holds: about the number of its words that are new.
    pub(crate) fn novelty(&mut self, text: &str) -> f32 {
        let index = self.take_text_index();
        self.text_index.insert(index).novelty(text)
    }

    /// Measures each stored source against the entries before it, as if it arrived again.
    pub(super) fn weigh_all_texts(&mut self) {
        let mut index = TextIndex::default();
        let mut novelties = FastMap::default();
        for entry in self.indexed().copied().collect::<Vec<_>>() {
            let notes = self.entries.notes(&entry).clone();
            if let Some(source) = &notes.source {
                let novelty = *novelties.entry(source.as_ptr()).or_insert_with(|| index.novelty(source));
                self.entries.annotate(entry, Notes { novelty: Some(novelty), ..notes });
            }
            index.push(self.described(&entry));
        }
        index.settle();
        self.text_index = Some(Box::new(index));
    }

    /// The entries that the index has, oldest first.
    fn indexed(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().map(|(_, entry)| entry).filter(|entry| !entry.is_past())
    }

    /// Takes the index out of the memory, or builds it.
    fn take_text_index(&mut self) -> Box<TextIndex> {
        let index = self.text_index.take();
        index.unwrap_or_else(|| Box::new(TextIndex::new(self.indexed().map(|entry| self.described(entry)))))
    }

    fn described<'a>(&'a self, entry: &'a Entry) -> Described<'a> {
        Described { entry, names: self.names.spell(entry.fact), source: self.entries.notes(entry).source.as_ref() }
    }

    /// Brings the index up to date with the store's record, which the names must not have followed yet.
    #[inline(never)]
    pub(super) fn update_text_index(&mut self) {
        let Some(mut index) = self.text_index.take() else { return };
        for change in self.entries.changes() {
            match change {
                Change::Added(entry) | Change::Refreshed(entry) if !entry.is_past() => {
                    index.remove(entry.id);
                    index.push(self.described(entry));
                }
                Change::Redacted(entry) => index.remove_source(entry.id),
                _ => {
                    if let Some(entry) = change.removed().or(change.entry().filter(|entry| entry.is_past())) {
                        index.remove(entry.id);
                    }
                }
            }
        }
        index.settle();
        self.text_index = Some(index).filter(|index| !index.is_sparse());
    }
}
