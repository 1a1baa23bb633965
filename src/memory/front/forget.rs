//! Pinning and forgetting.

use std::sync::Arc;

use super::{Memory, unlocked};
use crate::hash::{FastMap, FastSet};
use crate::memory::predictor::sightings::Digests;
use crate::memory::recall::NamePattern;
use crate::memory::store::source_mark;
use crate::memory::{Arrival, EntryId, Notes, Observation, Step};
use crate::{Error, Result};

/// What is to be erased.
#[derive(Clone, Copy)]
enum Target<'a> {
    Fact([&'a str; 3]),
    Name(&'a str),
}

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
    /// The texts that it came from are erased from every other entry too, which takes one pass over the sources.
    pub fn forget(&mut self, head: &str, relation: &str, tail: &str) -> usize {
        self.expire();
        if let Some(predictor) = &mut self.predictor {
            predictor.sightings.forget([head, relation, tail]);
        }
        let ids = self.known(head, relation, tail).map(|fact| self.entries.holding(fact)).unwrap_or_default();
        self.erase(&ids, Target::Fact([head, relation, tail]))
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
        self.erase(&ids, Target::Name(name))
    }

    fn erase(&mut self, ids: &[EntryId], target: Target<'_>) -> usize {
        #[cfg(feature = "sqlite")]
        if let Some(unwritten) = &mut self.unwritten {
            unwritten.has_erased = true;
            // The counts that it has erased are in the snapshot too.
            unwritten.has_feedback |= self.predictor.is_some();
        }
        self.redact(ids, target);
        let removed = self.entries.forget_between_steps(ids, &self.names);
        self.follow_removals();
        removed
    }

    /// [`Self::follow_changes`], after entries were removed between two steps.
    pub(super) fn follow_removals(&mut self) -> Step {
        self.entries.tell_removals(0, Observation::new(&[], &self.names), unlocked(&mut self.curator));
        self.follow_changes()
    }

    /// Erases from every entry each source that came with the target, or that mentions it if it is a name.
    fn redact(&mut self, doomed: &[EntryId], target: Target<'_>) {
        if self.entries.sources().next().is_none() {
            return;
        }
        let (digests, name) = match target {
            Target::Fact(texts) => (Digests::of_texts(texts), None),
            Target::Name(name) => (Digests::of_texts([name; 3]), Some(NamePattern::new(name))),
        };
        let is_target = |fact: &Digests| if name.is_some() { fact.0.contains(&digests.0[0]) } else { *fact == digests };
        let notes = || doomed.iter().filter_map(|&id| Some(self.entries.notes(self.entries.get(id)?)));
        let own = notes().filter_map(|notes| notes.source.as_ref());
        let shared =
            self.entries.sources().filter(|(_, _, facts)| facts.iter().any(is_target)).map(|(_, text, _)| text);
        // Entries share their source, so each copy of a text is read once.
        let copies: FastMap<_, _> = own.chain(shared).map(|text| (text.as_ptr(), text)).collect();
        let earlier: FastSet<_> = notes().flat_map(Notes::earlier_sources).map(|mark| mark.0).collect();
        if copies.is_empty() && earlier.is_empty() && name.is_none() {
            return;
        }
        let texts: foldhash::HashSet<_> = copies.into_values().collect();
        // Most texts are told apart by their lengths, without being read.
        let lengths: FastSet<_> =
            texts.iter().map(|text| text.len()).chain(earlier.iter().map(|&[_, length, _]| length as usize)).collect();
        let is_tainted = |text: &Arc<str>| {
            texts.contains(text)
                || !earlier.is_empty() && earlier.contains(&source_mark(text).0)
                || name.as_ref().is_some_and(|name| name.is_in(text))
        };
        let mut verdicts = FastMap::default();
        let mut tainted: Vec<_> = (self.entries.sources())
            .filter(|(_, text, _)| name.is_some() || lengths.contains(&text.len()))
            .filter(|(_, text, _)| *verdicts.entry(text.as_ptr()).or_insert_with(|| is_tainted(text)))
            .map(|(id, ..)| id)
            .collect();
        tainted.sort_unstable_by_key(|id| id.number());
        tainted.into_iter().for_each(|id| self.entries.redact(id));
    }
}
