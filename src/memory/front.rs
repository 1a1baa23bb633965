//! The front door: a bounded memory in plain strings.

use std::any::Any;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use super::text::{stored, triple};
use super::{Change, Curator, Decided, Evicted, LongTerm, MemoryConfig, Observation, Query, Step, Stored, Stream};
use crate::Result;
use crate::fact::{Fact, Name, Names, Question};

/// A curator whose type can be asked, so that one which files know can be saved.
trait AnyCurator: Curator + Any + Send {}

impl<C: Curator + Any + Send> AnyCurator for C {}

/// A bounded memory of facts, to put in an agent.
///
/// It holds only the names of its entries, so its size is bounded however many names pass by.
///
/// ```
/// use kg_memory::{Memory, Query};
///
/// let mut memory = Memory::new(2);
/// memory.observe([("ann", "is_in", "kitchen"), ("bob", "is_in", "garden")]);
/// let step = memory.observe([("bob", "is_in", "attic")]);
/// assert_eq!(step.evicted[0].entry.fact.parts(), ("ann", "is_in", "kitchen"));
/// assert_eq!(memory.ask(Query::Tail("bob", "is_in")), Some("attic"));
/// ```
pub struct Memory {
    pub(crate) names: Names,
    pub(crate) entries: LongTerm,
    pub(crate) stream: Stream,
    /// Only saving locks this. It is what makes a memory `Sync` whatever its curator holds.
    curator: Mutex<Box<dyn AnyCurator>>,
    facts: Vec<Fact>,
}

impl Memory {
    /// A memory with a curator of your own, such as a closure.
    pub fn with_curator(config: MemoryConfig, curator: impl Curator + Send + 'static) -> Result<Self> {
        config.validate()?;
        Ok(Self::holding(Names::default(), LongTerm::new(config), curator))
    }

    /// A memory of these entries, which use every one of `names`.
    pub(crate) fn holding(mut names: Names, entries: LongTerm, curator: impl Curator + Send + 'static) -> Self {
        entries.iter().for_each(|(_, entry)| names.hold(entry.fact, 1));
        let stream = Stream::new(Stream::twin_seed(0));
        Self { names, entries, stream, curator: Mutex::new(Box::new(curator)), facts: Vec::new() }
    }

    /// Shows the curator to `look`.
    pub(crate) fn curator<R>(&self, look: impl FnOnce(&dyn Any) -> R) -> R {
        look(&**self.curator.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Takes one step: decides on each fact, stores those kept, and evicts down to the capacity.
    pub fn observe<S: AsRef<str>>(&mut self, facts: impl IntoIterator<Item = (S, S, S)>) -> Step {
        let Self { names, entries, stream, curator, .. } = self;
        let curator = &mut **curator.get_mut().unwrap_or_else(PoisonError::into_inner);
        self.facts.clear();
        self.facts.extend(facts.into_iter().map(|(h, r, t)| names.fact(h.as_ref(), r.as_ref(), t.as_ref())));
        entries.commit(Observation::new(&self.facts, names), curator, stream);

        let decisions = self.facts.iter().zip(entries.decisions());
        let decisions =
            decisions.map(|(&fact, d)| Decided { fact: triple(names, fact), keep: d.keep, values: d.values });
        let mut step = Step { decisions: decisions.collect(), evicted: Vec::new() };
        for change in entries.changes() {
            match *change {
                Change::Added(entry) => names.hold(entry.fact, 1),
                Change::Refreshed(entry) => names.hold(entry.fact, -1),
                Change::Evicted(entry, value) => {
                    names.hold(entry.fact, -1);
                    step.evicted.push(Evicted { entry: stored(names, &entry), value });
                    self.facts.push(entry.fact);
                }
            }
        }
        self.facts.iter().for_each(|&fact| names.release(fact));
        self.shrink(step.decisions.len());
        step
    }

    /// The missing part of the best stored fact that matches. That entry counts as recalled.
    pub fn ask(&mut self, query: Query<'_>) -> Option<&str> {
        let question = self.question(query)?;
        let Self { names, entries, stream, curator, .. } = self;
        let curator = &mut **curator.get_mut().unwrap_or_else(PoisonError::into_inner);
        let entry = entries.recall(question, Observation::new(&[], names), curator, stream)?;
        Some(names.text(entry.fact.part(question.missing())))
    }

    /// Every entry that matches, newest first. It changes nothing.
    pub fn matches(&self, query: Query<'_>) -> Vec<Stored> {
        let Self { names, entries, .. } = self;
        let all = |question| entries.matches(question).iter().map(|(_, entry)| stored(names, entry)).collect();
        self.question(query).map(all).unwrap_or_default()
    }

    /// Removes every entry that holds this fact, and says how many there were.
    pub fn forget(&mut self, head: &str, relation: &str, tail: &str) -> usize {
        let Self { names, entries, .. } = self;
        let [Some(head), Some(relation), Some(tail)] = [head, relation, tail].map(|text| names.get(text)) else {
            return 0;
        };
        let fact = Fact::new(head, relation, tail);
        let removed = entries.forget(fact);
        names.hold(fact, -(removed as i32));
        names.release(fact);
        removed
    }

    /// Every entry, oldest first.
    pub fn entries(&self) -> impl Iterator<Item = Stored> {
        self.entries.iter().map(|(_, entry)| stored(&self.names, entry))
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

    /// The entries as RDF 1.2 Turtle.
    pub fn turtle(&self) -> String {
        super::turtle(&self.entries, &self.names)
    }

    /// Numbers the names afresh if most indices are unused, as they are after a burst of facts.
    fn shrink(&mut self, facts: usize) {
        if self.names.bound() > 3 * LongTerm::room(self.len(), facts) {
            let old = std::mem::take(&mut self.names);
            self.entries.repack(|fact| self.names.adopt(fact, &old));
            self.facts = Vec::new();
            self.entries.iter().for_each(|(_, entry)| self.names.hold(entry.fact, 1));
        }
    }

    /// `None` if a name is in no entry. Asking never interns one.
    fn question(&self, query: Query<'_>) -> Option<Question> {
        let (make, first, second): (fn(Name, Name) -> Question, _, _) = match query {
            Query::Tail(head, relation) => (Question::tail, head, relation),
            Query::Head(relation, tail) => (Question::head, relation, tail),
            Query::Relation(head, tail) => (Question::relation, head, tail),
        };
        Some(make(self.names.get(first)?, self.names.get(second)?))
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
