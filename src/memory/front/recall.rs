//! Recalling from free text.

use std::sync::Arc;

use super::Memory;
use crate::Result;
use crate::error::ensure;
use crate::hash::FastSet;
use crate::memory::recall::{Contents, Described, TextIndex};
use crate::memory::{Change, Entry, EntryId, Stored};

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
    shown: FastSet<Arc<str>>,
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
    /// assert!(entries.iter().map(ToString::to_string).eq(["(ida, coach, tom)", "(tom, born_in, bergen)"]));
    /// # Ok::<(), kg_memory::Error>(())
    /// ```
    ///
    /// The text's words are looked for in names, sources and dates, whatever their case, accents and English endings.
    /// No word or sign is an operator. Of entries with the same source, only the first shows it.
    ///
    /// `max_chars` bounds the characters in all the entries' lines, as `to_string` gives them. An entry that does not
    /// fit is passed over. A text of more than 1 MiB is refused.
    pub fn recall(&mut self, text: &str, limit: usize, max_chars: Option<usize>) -> Result<Vec<Stored>> {
        ensure!(
            text.len() <= LONGEST_TEXT,
            "the text to recall from has {} bytes, and may have {LONGEST_TEXT}; pass only the part that matters",
            text.len()
        );
        let mut index = self.take_text_index();
        let contents = Contents { entries: &self.entries, is_true: &|entry| self.is_true_now(entry) };
        let depth = limit.saturating_mul(2).max(LEAST_DEPTH);
        let mut selection = Selection {
            limit,
            chars_left: max_chars,
            chosen: Vec::new(),
            shown: FastSet::default(),
            has_passed_over: false,
        };
        self.select(index.rank(text, depth, contents), &mut selection);
        if selection.has_passed_over && selection.chosen.len() < limit {
            let chosen: FastSet<_> = selection.chosen.iter().map(|&(id, _)| id).collect();
            let mut further = index.rank(text, depth.saturating_mul(DEEPER), contents);
            further.retain(|id| !chosen.contains(id));
            self.select(further, &mut selection);
        }
        self.text_index = Some(index);

        let mut recalled = self.recall_all(selection.chosen.iter().map(|&(id, _)| id).collect(), false);
        for (entry, (_, shows_source)) in recalled.iter_mut().zip(selection.chosen) {
            entry.source.take_if(|_| !shows_source);
        }
        Ok(recalled)
    }

    /// Adds to a selection those of the `ranked` entries that fit.
    fn select(&self, ranked: Vec<EntryId>, selection: &mut Selection) {
        for entry in ranked.into_iter().filter_map(|id| self.entries.get(id)) {
            if selection.chosen.len() == selection.limit {
                return;
            }
            let source = self.sources.get(&entry.id.number()).filter(|&source| !selection.shown.contains(source));
            if let Some(left) = &mut selection.chars_left {
                let Some(chars) = (Stored { source: source.cloned(), ..self.stored(entry) }).chars_within(*left) else {
                    selection.has_passed_over = true;
                    continue;
                };
                *left -= chars;
            }
            selection.chosen.push((entry.id, source.is_some()));
            selection.shown.extend(source.cloned());
        }
    }

    fn is_true_now(&self, entry: &Entry) -> bool {
        self.entries.is_current(entry)
    }

    /// How much a text would add to what the memory holds: about the number of its words that are new.
    #[allow(dead_code)]
    pub(crate) fn novelty(&mut self, text: &str) -> f32 {
        let index = self.take_text_index();
        self.text_index.insert(index).novelty(text)
    }

    /// Takes the index out of the memory, or builds it.
    fn take_text_index(&mut self) -> Box<TextIndex> {
        let index = self.text_index.take();
        index.unwrap_or_else(|| Box::new(TextIndex::new(self.entries.iter().map(|(_, entry)| self.described(entry)))))
    }

    fn described<'a>(&'a self, entry: &'a Entry) -> Described<'a> {
        let source = self.sources.get(&entry.id.number());
        Described { entry, names: self.names.spell(entry.fact), source, at: self.said_at(entry) }
    }

    /// Brings the index up to date with the store's record. Sources and times must have followed that, and names not yet.
    #[inline(never)]
    pub(super) fn update_text_index(&mut self) {
        let Some(mut index) = self.text_index.take() else { return };
        for change in self.entries.changes() {
            if let Change::Added(entry) | Change::Refreshed(entry) = change {
                index.remove(entry.id);
                index.push(self.described(entry));
            } else if let Change::Redacted(entry) = change {
                index.remove_source(entry.id);
            } else if let Some(entry) = change.removed() {
                index.remove(entry.id);
            }
        }
        index.settle();
        self.text_index = Some(index).filter(|index| !index.is_sparse());
    }
}
