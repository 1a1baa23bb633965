//! Pinning and forgetting.

use std::sync::Arc;

use super::{Memory, unlocked};
use crate::Result;
use crate::error::ensure;
use crate::fact::Question;
use crate::hash::{FastMap, FastSet};
use crate::memory::recall::NamePattern;
use crate::memory::{EntryId, Observation, Step};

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
    /// The text that it came from is erased from every other entry too, which takes one pass over the sources.
    pub fn forget(&mut self, head: &str, relation: &str, tail: &str) -> usize {
        if let Some(predictor) = &mut self.predictor {
            predictor.sightings.forget([head, relation, tail]);
        }
        let fact = self.known(head, relation, tail);
        if let Some(fact) = fact.filter(|_| !self.sources.is_empty()) {
            let ids: Vec<_> = self.entries.copies(fact).iter().map(|(id, _)| id).collect();
            self.redact(&ids, None);
        }
        let removed = fact.map_or(0, |fact| self.entries.forget(fact));
        self.follow_forgetting();
        removed
    }

    /// Removes every entry with this name in any place, pinned or not, and says how many there were.
    /// Other entries lose their source if one of those had it, or if it has all the name's words, whatever their
    /// order, case and accents. So "bob_smith" erases "Smith, Bob", but "al" leaves "I am allergic".
    ///
    /// Its cost is that of the entries removed, and of one pass over the entries if any has a source.
    pub fn forget_name(&mut self, name: &str) -> usize {
        if let Some(predictor) = &mut self.predictor {
            predictor.sightings.forget_name(name);
        }
        let ids = self.names.get(name).map(|name| self.entries.naming(name)).unwrap_or_default();
        if !self.sources.is_empty() {
            self.redact(&ids, Some(&NamePattern::new(name)));
        }
        let removed = ids.into_iter().filter(|&id| self.entries.forget_entry(id)).count();
        self.follow_forgetting();
        removed
    }

    fn follow_forgetting(&mut self) {
        self.entries.tell_removals(0, Observation::new(&[], &self.names), unlocked(&mut self.curator));
        self.follow_changes(None);
    }

    /// Erases from the other entries each source that one of the `doomed` has, or that mentions `name`.
    fn redact(&mut self, doomed: &[EntryId], name: Option<&NamePattern>) {
        let source = |id: EntryId| self.sources.get(&id.number());
        // Entries share their source, so each copy of a text is read once.
        let copies: FastMap<_, _> =
            doomed.iter().filter_map(|&id| source(id)).map(|text| (text.as_ptr(), text)).collect();
        if copies.is_empty() && name.is_none() {
            return;
        }
        let texts: foldhash::HashSet<_> = copies.into_values().collect();
        // Most texts are told apart by their lengths, without being read.
        let lengths: FastSet<_> = texts.iter().map(|text| text.len()).collect();
        let is_tainted = |text: &Arc<str>| texts.contains(text) || name.is_some_and(|name| name.is_in(text));
        let mut verdicts = FastMap::default();
        let mut tainted: FastSet<_> = (self.sources.iter())
            .filter(|(_, text)| name.is_some() || lengths.contains(&text.len()))
            .filter(|(_, text)| *verdicts.entry(text.as_ptr()).or_insert_with(|| is_tainted(text)))
            .map(|(&number, _)| number)
            .collect();
        doomed.iter().for_each(|id| _ = tainted.remove(&id.number()));
        let ids = self.entries.newest_first().map(|entry| entry.id).filter(|id| tainted.contains(&id.number()));
        let ids: Vec<_> = ids.take(tainted.len()).collect();
        ids.into_iter().for_each(|id| self.entries.redact(id));
    }
}
