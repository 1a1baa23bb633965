//! The front door: a bounded memory in plain strings.

mod ask;
mod builder;
mod forget;
mod predict;
mod recall;
mod time;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, PoisonError};

pub use builder::MemoryBuilder;

use super::predictor::Predictor;
use super::recall::TextIndex;
use super::text::{stored, triple};
use super::{
    Change, Curator, CuratorKind, Decided, Decision, Entry, Evicted, LongTerm, MemoryConfig, Observation, Relations,
    Step, Stored, Stream,
};
use crate::fact::{Fact, Names, Part};
use crate::hash::FastMap;

/// A bounded memory of facts, to put in an agent.
///
/// It holds only the names of its entries, so its size is bounded however many names pass by. Under
/// any rule or policy, an older tail never becomes the answer because a newer one was dropped or
/// evicted, and a pinned fact stays.
///
/// ```
/// use kg_memory::{Memory, Query};
///
/// let mut memory = Memory::builder(100).single(["is_in"]).build()?;
/// memory.observe([("ann", "is_in", "kitchen"), ("bob", "is_in", "garden")]);
/// let step = memory.observe([("bob", "is_in", "attic")]);
/// assert_eq!(step.replaced[0].fact.parts(), ("bob", "is_in", "garden"));
/// assert_eq!(memory.ask(Query::Tail("bob", "is_in")), Some("attic"));
/// assert_eq!(memory.ask(Query::Head("is_in", "garden")), None);
/// # Ok::<(), kg_memory::Error>(())
/// ```
pub struct Memory {
    pub(crate) names: Names,
    pub(crate) entries: LongTerm,
    /// By the number of each entry's id.
    pub(crate) sources: FastMap<u64, Arc<str>>,
    /// When each entry was said, by the number of its id.
    times: FastMap<u64, i64>,
    /// When the step under way was said.
    step_time: Option<i64>,
    pub(crate) stream: Stream,
    /// Only saving locks this. It is what makes a memory `Sync` whatever its curator holds.
    pub(crate) curator: Mutex<Box<dyn Curator + Send>>,
    /// `None` for a curator of the user's own.
    pub(crate) kind: Option<Box<dyn CuratorKind>>,
    /// `None` until the memory is asked to predict.
    pub(crate) predictor: Option<Box<Predictor>>,
    /// `None` until the memory is asked to recall.
    text_index: Option<Box<TextIndex>>,
    /// The facts of the step under way.
    facts: Vec<Fact>,
}

pub(crate) fn unlocked(curator: &mut Mutex<Box<dyn Curator + Send>>) -> &mut (dyn Curator + Send) {
    &mut **curator.get_mut().unwrap_or_else(PoisonError::into_inner)
}

impl Memory {
    /// Takes one step: decides on each fact, stores those kept, and evicts down to the capacity.
    pub fn observe<S: AsRef<str>>(&mut self, facts: impl IntoIterator<Item = (S, S, S)>) -> Step {
        self.intern(facts);
        self.commit(None, None)
    }

    /// As [`Self::observe`], with the text that the facts came from. Their entries show it as their
    /// [`source`](Stored::source), and share one copy of it.
    pub fn observe_with_source<S: AsRef<str>>(
        &mut self,
        facts: impl IntoIterator<Item = (S, S, S)>,
        source: &str,
    ) -> Step {
        self.intern(facts);
        self.commit(Some(source.into()), None)
    }

    fn intern<S: AsRef<str>>(&mut self, facts: impl IntoIterator<Item = (S, S, S)>) {
        // Only a curator that panicked leaves any.
        self.facts.drain(..).for_each(|fact| self.names.release(fact));
        self.facts.extend(facts.into_iter().map(|(h, r, t)| self.names.fact(h.as_ref(), r.as_ref(), t.as_ref())));
    }

    /// Takes a step with the facts just interned. If `pin` is one of them, it is stored and pinned.
    fn commit(&mut self, source: Option<Arc<str>>, pin: Option<Fact>) -> Step {
        // The adaptive policy reads the step's own sightings. A user's curator cannot, and if it panics
        // as it decides, nothing must have changed.
        let now = self.steps();
        let counts_first = self.kind.is_some();
        if counts_first {
            self.count_sightings(now);
        }
        let Self { names, entries, predictor, facts, stream, curator, .. } = self;
        let sightings = predictor.as_ref().map(|predictor| &predictor.sightings);
        let observation = Observation { pin, sightings, ..Observation::new(facts, names) };
        entries.transfer_by(observation, unlocked(curator), stream);
        // The facts are stored now, so the step must be finished even if the curator panics as it evicts.
        let ended = catch_unwind(AssertUnwindSafe(|| entries.end_step_by(observation, unlocked(curator), stream)));
        if ended.is_err() {
            entries.end_step([], stream);
        }
        if !counts_first {
            self.count_sightings(now);
        }

        let decide = |(&fact, &Decision { keep, values })| Decided { fact: triple(&self.names, fact), keep, values };
        let decisions = self.facts.iter().zip(self.entries.decisions()).map(decide).collect();
        let step = Step { decisions, ..self.follow_changes(source.as_ref()) };
        ended.map_or_else(|panic| resume_unwind(panic), |()| step)
    }

    #[inline]
    fn count_sightings(&mut self, step: u64) {
        if let Some(predictor) = &mut self.predictor {
            predictor.sightings.observe(&self.facts, step, &self.entries, &self.names);
        }
    }

    /// Brings the sources, the names and the predictor up to date with the store's record, and reports it.
    /// Every call that changes an entry ends with this. `source` is that of any facts that were just kept.
    #[inline]
    fn follow_changes(&mut self, source: Option<&Arc<str>>) -> Step {
        self.follow_times();
        let Self { names, entries, sources, .. } = self;
        let mut step = Step::default();
        for change in entries.changes() {
            let mut take = |entry: &Entry| if sources.is_empty() { None } else { sources.remove(&entry.id.number()) };
            match change {
                Change::Added(entry) | Change::Refreshed(entry) => {
                    if let Some(source) = source {
                        sources.insert(entry.id.number(), source.clone());
                    }
                }
                Change::Evicted(entry, value) => {
                    step.evicted.push(Evicted { entry: stored(names, entry, take(entry)), value: *value });
                }
                Change::Replaced(entry) => step.replaced.push(stored(names, entry, take(entry))),
                Change::Forgotten(entry) | Change::Redacted(entry) => drop(take(entry)),
                Change::Refused(fact) => step.refused.push(triple(names, *fact)),
                Change::Used(_) | Change::Pinned(_) | Change::Unpinned(_) | Change::Outdated(_) => {}
            }
        }
        if self.text_index.is_some() {
            self.update_text_index();
        }
        self.entries.recycle_names(&mut self.names, &self.facts);
        self.facts.clear();
        if self.names.bound() > 3 * LongTerm::room(self.len(), self.entries.decisions().len()) {
            self.renumber_names();
        }
        if let Some(predictor) = &mut self.predictor {
            predictor.invalidate(&self.names);
        }
        step
    }

    /// Gives back the space of the names that a burst of facts brought.
    #[cold]
    fn renumber_names(&mut self) {
        let old = std::mem::take(&mut self.names);
        self.entries.repack(|fact| self.names.adopt(fact, &old));
        self.hold_names();
        self.facts = Vec::new();
        self.sources.shrink_to_fit();
    }

    /// Counts the entries' names, in a table in which none is counted yet.
    pub(crate) fn hold_names(&mut self) {
        self.entries.iter().for_each(|(_, entry)| self.names.hold(entry.fact, 1));
    }

    fn stored(&self, entry: &Entry) -> Stored {
        stored(&self.names, entry, self.sources.get(&entry.id.number()).cloned())
    }

    /// Every entry, oldest first.
    pub fn entries(&self) -> impl Iterator<Item = Stored> {
        self.entries.iter().map(|(_, entry)| self.stored(entry))
    }

    /// Whether a fact is stored. It changes nothing.
    pub fn contains(&self, head: &str, relation: &str, tail: &str) -> bool {
        self.newest_copy(head, relation, tail).is_some()
    }

    /// The fact, if the memory has all of its names.
    fn known(&self, head: &str, relation: &str, tail: &str) -> Option<Fact> {
        Some(Fact::new(self.names.get(head)?, self.names.get(relation)?, self.names.get(tail)?))
    }

    fn newest_copy(&self, head: &str, relation: &str, tail: &str) -> Option<&Entry> {
        let fact = self.known(head, relation, tail)?;
        self.entries.newest_copy(fact, self.entries.matches(fact.question(Part::Tail)))
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether nothing is stored.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of steps observed.
    pub fn steps(&self) -> u64 {
        self.entries.now()
    }

    /// The settings.
    pub fn config(&self) -> MemoryConfig {
        *self.entries.config()
    }

    /// What is declared of the relations.
    pub fn relations(&self) -> Relations {
        self.entries.relations().map(|relations| (**relations).clone()).unwrap_or_default()
    }

    /// The entries as RDF 1.2 Turtle.
    pub fn turtle(&self) -> String {
        super::turtle(&self.entries, &self.names)
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memory")
            .field("config", &self.config())
            .field("steps", &self.steps())
            .field("len", &self.len())
            .finish()
    }
}
