//! Pinning and forgetting.

use super::{Memory, unlocked};
use crate::memory::predictor::sightings::Digests;
use crate::memory::recall::NamePattern;
use crate::memory::{Arrival, EntryId, Observation, Step};
use crate::{Error, Result};

impl Memory {
    /// Makes a fact safe from eviction. If it is not stored, or no longer answers, it is observed first, and the [`Step`]
    /// says what that did. When a `single` relation gets a new tail, the pin passes to it. In an undeclared
    /// relation, the newest tail stays for as long as an older one is pinned.
    ///
    /// A pin ends when its fact expires. It is refused if pins already fill the memory.
    pub fn pin(&mut self, head: &str, relation: &str, tail: &str) -> Result<Step> {
        let now = self.expire_at(self.clock.now());
        let copy = self.newest_copy(head, relation, tail).copied();
        if let Some(entry) = copy.filter(|entry| self.entries.is_current(entry)) {
            self.entries.set_pinned(entry.id, true);
            return Ok(self.follow_changes());
        }
        self.intern([(head, relation, tail)]).inspect_err(|_| self.release_facts())?;
        // A superseded tail keeps its end and its importance.
        let notes = copy.map(|copy| self.entries.notes(&copy).clone());
        let arrival = Arrival { now, at: None, notes: notes.as_ref() };
        if self
            .entries
            .would_refuse_pin(&Observation { arrival: &arrival, ..Observation::new(&self.facts, &self.names) })
        {
            self.release_facts();
            let capacity = self.config().capacity;
            let reason = match self.max_bytes() {
                Some(bytes) => format!("the pins would pass {capacity} places or {bytes} bytes"),
                None => format!("pins fill all {capacity} places"),
            };
            let mend = "unpin a fact, or use a larger memory";
            return Err(Error::Invalid(format!("{reason}, so ({head}, {relation}, {tail}) cannot be pinned; {mend}")));
        }
        Ok(self.commit(&arrival, Some(self.facts[0])))
    }

    /// Lets a fact be evicted again, and says whether it was pinned. If its relation is pinned, so is
    /// the fact when it is next observed.
    pub fn unpin(&mut self, head: &str, relation: &str, tail: &str) -> bool {
        self.expire();
        let id = self.newest_copy(head, relation, tail).map(|entry| entry.id);
        let was_pinned = id.is_some_and(|id| self.entries.set_pinned(id, false));
        self.follow_changes();
        was_pinned
    }

    /// Removes every entry that holds this fact, pinned or past, and says how many there were. If it was the newest
    /// tail, the one before it answers again, if that is stored and has not expired.
    ///
    /// The texts that it came from are erased from every other entry too. The first call indexes the sources.
    pub fn forget(&mut self, head: &str, relation: &str, tail: &str) -> usize {
        self.expire();
        if let Some(predictor) = &mut self.predictor {
            predictor.sightings.forget([head, relation, tail]);
        }
        let ids = self.known(head, relation, tail).map(|fact| self.entries.holding(fact)).unwrap_or_default();
        self.erase(&ids, &self.entries.accompanying(Digests::of_texts([head, relation, tail])))
    }

    /// Removes every entry with this name in any place, pinned or not, and says how many there were.
    /// Other entries lose their source if one of those had it, or if it has all the name's words, whatever their
    /// order, case and accents. So "bob_smith" erases "Smith, Bob", but "al" leaves "I am allergic".
    ///
    /// Its cost is that of the entries removed, and of one pass over the entries if any has a source.
    pub fn forget_name(&mut self, name: &str) -> usize {
        self.expire();
        if let Some(predictor) = &mut self.predictor {
            predictor.sightings.forget_name(name);
        }
        let ids = self.names.get(name).map(|name| self.entries.naming(name)).unwrap_or_default();
        let pattern = NamePattern::new(name);
        let Digests([digest, ..]) = Digests::of_texts([name; 3]);
        self.erase(&ids, &self.entries.telling_of(digest, |text| pattern.is_in(text)))
    }

    /// Removes entries with all their sources, and erases the sources of the `tainted` ones too.
    fn erase(&mut self, ids: &[EntryId], tainted: &[EntryId]) -> usize {
        #[cfg(feature = "sqlite")]
        if let Some(unwritten) = &mut self.unwritten {
            unwritten.has_erased = true;
            // The counts that it has erased are in the snapshot too.
            unwritten.has_feedback |= self.predictor.is_some();
        }
        self.entries.erase_sources(ids, tainted);
        let removed = self.entries.forget_between_steps(ids, &self.names);
        self.follow_removals();
        removed
    }

    /// [`Self::follow_changes`], after entries were removed between two steps.
    pub(super) fn follow_removals(&mut self) -> Step {
        self.entries.tell_removals(0, Observation::new(&[], &self.names), unlocked(&mut self.curator));
        self.follow_changes()
    }
}
