//! The front door: a bounded memory in plain strings.

mod ask;
mod builder;
mod forget;
mod predict;

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

pub use builder::MemoryBuilder;

use super::adaptive::Predictor;
use super::text::{stored, triple};
use super::{
    Change, Curator, CuratorKind, Decided, Entry, EntryId, Evicted, LongTerm, MemoryConfig, Observation, Relations,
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
    pub(crate) sources: FastMap<EntryId, Arc<str>>,
    pub(crate) stream: Stream,
    /// Only saving locks this. It is what makes a memory `Sync` whatever its curator holds.
    pub(crate) curator: Mutex<Box<dyn Curator + Send>>,
    /// `None` for a curator of the user's own.
    pub(crate) kind: Option<Box<dyn CuratorKind>>,
    /// `None` until the memory is asked to predict.
    pub(crate) predictor: Option<Box<Predictor>>,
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
        let Self { names, entries, sources, predictor, facts, .. } = self;
        // The adaptive policy reads the step's own counts. A user's curator cannot, and may panic, which must change nothing.
        let (now, counts_first) = (entries.now(), self.kind.is_some());
        let count =
            |predictor: &mut Box<Predictor>, entries: &_| predictor.sightings.observe(facts, now, entries, names);
        predictor.iter_mut().filter(|_| counts_first).for_each(|predictor| count(predictor, entries));
        let sightings = predictor.as_ref().map(|predictor| &predictor.sightings);
        let observation = Observation { pin, sightings, ..Observation::new(facts, names) };
        entries.commit(observation, unlocked(&mut self.curator), &mut self.stream);
        predictor.iter_mut().filter(|_| !counts_first).for_each(|predictor| count(predictor, entries));

        let decisions = facts.iter().zip(entries.decisions());
        let decisions =
            decisions.map(|(&fact, d)| Decided { fact: triple(names, fact), keep: d.keep, values: d.values });
        let mut step = Step { decisions: decisions.collect(), ..Step::default() };
        for change in entries.changes() {
            match change {
                Change::Added(entry) => {
                    names.hold(entry.fact, 1);
                    source.iter().for_each(|source| _ = sources.insert(entry.id, source.clone()));
                }
                Change::Refreshed(entry) => names.hold(entry.fact, -1),
                Change::Evicted(entry, _) | Change::Replaced(entry) => {
                    let gone = stored(names, entry, if sources.is_empty() { None } else { sources.remove(&entry.id) });
                    match *change {
                        Change::Evicted(_, value) => step.evicted.push(Evicted { entry: gone, value }),
                        _ => step.replaced.push(gone),
                    }
                    names.hold(entry.fact, -1);
                    facts.push(entry.fact);
                }
                Change::Refused(fact) => step.refused.push(triple(names, *fact)),
            }
        }
        facts.drain(..).for_each(|fact| names.release(fact));
        self.tidy(step.decisions.len());
        step
    }

    /// Ends a change to the entries. It numbers the names afresh if most indices are unused, as they are after a burst of facts.
    fn tidy(&mut self, facts: usize) {
        if self.names.bound() > 3 * LongTerm::room(self.len(), facts) {
            let old = std::mem::take(&mut self.names);
            self.entries.repack(|fact| self.names.adopt(fact, &old));
            self.hold_names();
            self.facts = Vec::new();
            self.sources.shrink_to_fit();
        }
        self.predictor.iter_mut().for_each(|predictor| predictor.invalidate(&self.names));
    }

    /// Counts the entries' names, in a table in which none is counted yet.
    pub(crate) fn hold_names(&mut self) {
        self.entries.iter().for_each(|(_, entry)| self.names.hold(entry.fact, 1));
    }

    fn stored(&self, entry: &Entry) -> Stored {
        stored(&self.names, entry, self.sources.get(&entry.id).cloned())
    }

    /// Every entry, oldest first.
    pub fn entries(&self) -> impl Iterator<Item = Stored> {
        self.entries.iter().map(|(_, entry)| self.stored(entry))
    }

    /// Whether a fact is stored. It changes nothing.
    pub fn contains(&self, head: &str, relation: &str, tail: &str) -> bool {
        self.newest_copy(head, relation, tail).is_some()
    }

    fn newest_copy(&self, head: &str, relation: &str, tail: &str) -> Option<&Entry> {
        let fact = Fact::new(self.names.get(head)?, self.names.get(relation)?, self.names.get(tail)?);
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
