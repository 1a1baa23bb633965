//! Pinning and forgetting.

use std::sync::Arc;

use super::{Memory, unlocked};
use crate::Result;
use crate::error::ensure;
use crate::fact::{Question, composed};
use crate::hash::FastMap;
use crate::memory::{EntryId, Observation, Step};

/// Text in lower case, with one space between its words.
fn plain(text: &str) -> String {
    composed(text).to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether `text` has `word`, which is [`plain`], other than in the middle or at the end of a longer
/// word. So `ann` is in "Anns" and "2ann", and not in "planning".
fn mentions(text: &str, word: &str) -> bool {
    let text = plain(text);
    let is_letter = |c: char| c.is_ascii_alphabetic();
    let begins_there = |(at, _)| !(word.starts_with(is_letter) && text[..at].ends_with(is_letter));
    !word.is_empty() && text.match_indices(word).any(begins_there)
}

impl Memory {
    /// Makes a fact safe from eviction. If it is not stored, or no longer answers, it is observed first, and the [`Step`]
    /// says what that did. When a `single` relation gets a new tail, the pin passes to it. In an undeclared
    /// relation, the newest tail stays for as long as an older one is pinned.
    ///
    /// It is refused if pins already fill the memory.
    pub fn pin(&mut self, head: &str, relation: &str, tail: &str) -> Result<Step> {
        let copy = self.newest_copy(head, relation, tail).copied();
        if let Some(entry) = copy.filter(|entry| self.entries.is_current(entry)) {
            self.entries.set_pinned(entry.id, true);
            return Ok(self.follow_changes(None));
        }
        let takes_over = self.names.get(head).zip(self.names.get(relation)).is_some_and(|(head, relation)| {
            let is_single = self.entries.declared(&self.names, relation).single;
            // The place of a tail that this one replaces, or of one that is only held for an older pin.
            let newest = self.entries.matches(Question::tail(head, relation)).newest();
            newest.is_some_and(|newest| is_single || !newest.pinned && newest.is_reserved())
        });
        ensure!(
            takes_over || copy.is_some() || !self.entries.is_full_of_pins(),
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
        let was_pinned = id.is_some_and(|id| self.entries.set_pinned(id, false));
        self.follow_changes(None);
        was_pinned
    }

    /// Removes every entry that holds this fact, pinned or not, and says how many there were.
    pub fn forget(&mut self, head: &str, relation: &str, tail: &str) -> usize {
        if let Some(predictor) = &mut self.predictor {
            predictor.sightings.forget([head, relation, tail]);
        }
        let removed = self.known(head, relation, tail).map_or(0, |fact| self.entries.forget(fact));
        self.follow_forgetting();
        removed
    }

    /// Removes every entry with this name in any place, pinned or not, and says how many there were.
    /// Other entries lose their source if it mentions the name, or came with one of those removed.
    ///
    /// Its cost is that of the entries removed, and of one pass over the entries if any has a source.
    pub fn forget_name(&mut self, name: &str) -> usize {
        if let Some(predictor) = &mut self.predictor {
            predictor.sightings.forget_name(name);
        }
        let ids = self.names.get(name).map(|name| self.entries.naming(name)).unwrap_or_default();
        if !self.sources.is_empty() {
            self.redact(name, &ids);
        }
        let removed = ids.into_iter().filter(|&id| self.entries.forget_entry(id)).count();
        self.follow_forgetting();
        removed
    }

    fn follow_forgetting(&mut self) {
        self.entries.tell_removals(0, Observation::new(&[], &self.names), unlocked(&mut self.curator));
        self.follow_changes(None);
    }

    /// Erases each source that mentions `name`, or that one of the `doomed` entries has.
    fn redact(&mut self, name: &str, doomed: &[EntryId]) {
        let word = plain(name);
        let source = |id: EntryId| self.sources.get(&id.number());
        // Entries share their source, so each is judged once.
        let mut is_tainted: FastMap<_, _> =
            doomed.iter().filter_map(|&id| Some((source(id)?.as_ptr(), true))).collect();
        let mut judge = |text: &Arc<str>| *is_tainted.entry(text.as_ptr()).or_insert_with(|| mentions(text, &word));
        let ids = self.entries.iter().map(|(id, _)| id);
        let tainted: Vec<_> = ids.filter(|&id| source(id).is_some_and(&mut judge)).collect();
        tainted.into_iter().for_each(|id| self.entries.redact(id));
    }
}
