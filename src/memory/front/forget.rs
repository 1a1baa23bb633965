//! Pinning and forgetting.

use super::Memory;
use crate::Result;
use crate::error::ensure;
use crate::fact::{Question, composed};
use crate::hash::FastMap;
use crate::memory::{EntryId, Step};

/// Whether `text` has `word` in it, in any letter case, and not as a part of a longer word. `word` is
/// in lower case.
fn mentions(text: &str, word: &str) -> bool {
    let text = composed(text).to_lowercase();
    let goes_on = |next: Option<char>| next.is_some_and(|next| next.is_ascii_alphanumeric());
    let stands_alone =
        |(at, _)| !goes_on(text[..at].chars().next_back()) && !goes_on(text[at + word.len()..].chars().next());
    !word.is_empty() && text.match_indices(word).any(stands_alone)
}

impl Memory {
    /// Makes a fact safe from eviction. If it is not stored, it is observed first, and the [`Step`]
    /// says what that did. When a `single` relation gets a new tail, the pin passes to it.
    ///
    /// It is refused if pins already fill the memory.
    pub fn pin(&mut self, head: &str, relation: &str, tail: &str) -> Result<Step> {
        if let Some(id) = self.newest_copy(head, relation, tail).map(|entry| entry.id) {
            self.entries.set_pinned(id, true);
            return Ok(Step::default());
        }
        let takes_over = self.names.get(head).zip(self.names.get(relation)).is_some_and(|(head, relation)| {
            let tails = self.entries.matches(Question::tail(head, relation));
            self.entries.declared(&self.names, relation).single && !tails.is_empty()
        });
        ensure!(
            takes_over || !self.entries.is_full_of_pins(),
            "pins fill all {} places, so ({head}, {relation}, {tail}) cannot be pinned; unpin a fact, or use a larger memory",
            self.config().capacity
        );
        self.intern([(head, relation, tail)]);
        Ok(self.commit(None, Some(self.facts[0])))
    }

    /// Lets a fact be evicted again, and says whether it was pinned. If its relation is pinned, so is
    /// the fact when it is next observed.
    pub fn unpin(&mut self, head: &str, relation: &str, tail: &str) -> bool {
        let id = self.newest_copy(head, relation, tail).map(|entry| entry.id);
        id.is_some_and(|id| self.entries.set_pinned(id, false))
    }

    /// Removes every entry that holds this fact, pinned or not, and says how many there were.
    pub fn forget(&mut self, head: &str, relation: &str, tail: &str) -> usize {
        let mut removed = 0;
        while let Some(id) = self.newest_copy(head, relation, tail).map(|entry| entry.id) {
            removed += usize::from(self.remove(id));
        }
        removed
    }

    /// Removes every entry with this name in any place, pinned or not, and says how many there were.
    /// Other entries lose their source if it mentions the name, or came with one of those removed.
    ///
    /// Its cost is that of the entries removed, and of one pass over the sources if there are any.
    pub fn forget_name(&mut self, name: &str) -> usize {
        let ids = self.names.get(name).map(|name| self.entries.naming(name)).unwrap_or_default();
        if !self.sources.is_empty() {
            let word = composed(name).to_lowercase();
            // Entries share their source, so each is judged once.
            let mut tainted: FastMap<_, _> =
                ids.iter().filter_map(|id| Some((self.sources.get(id)?.as_ptr(), true))).collect();
            self.sources
                .retain(|_, source| !*tainted.entry(source.as_ptr()).or_insert_with(|| mentions(source, &word)));
        }
        let removed = ids.into_iter().filter(|&id| self.remove(id)).count();
        self.shrink(usize::MAX);
        removed
    }

    fn remove(&mut self, id: EntryId) -> bool {
        let Some(entry) = self.entries.forget_entry(id) else { return false };
        self.sources.remove(&id);
        self.names.hold(entry.fact, -1);
        self.names.release(entry.fact);
        true
    }
}
