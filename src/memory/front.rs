//! The front door: a bounded memory in plain strings.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::fact::{Fact, Name, Names, Question};
use crate::memory::{
    Change, Curator, Entry, Eviction, LongTerm, MemoryConfig, Observation, Ranking, Repeats, Rule, Stream, Values,
};
use crate::policy::Transfer;
use crate::store::{self, Kind};
use crate::{Error, Result};

/// A fact, in text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Triple {
    /// The subject.
    pub head: Arc<str>,
    /// The predicate.
    pub relation: Arc<str>,
    /// The object.
    pub tail: Arc<str>,
}

impl Triple {
    /// Head, relation and tail.
    pub fn parts(&self) -> (&str, &str, &str) {
        (&self.head, &self.relation, &self.tail)
    }
}

impl fmt::Display for Triple {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {}, {})", self.head, self.relation, self.tail)
    }
}

/// A question: the variant names the missing part, and holds the other two in the triple's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query<'a> {
    /// `(head, relation, ?)`.
    Tail(&'a str, &'a str),
    /// `(?, relation, tail)`.
    Head(&'a str, &'a str),
    /// `(head, ?, tail)`.
    Relation(&'a str, &'a str),
}

/// An entry of a [`Memory`]. Times are steps, counted from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stored {
    /// The fact.
    pub fact: Triple,
    /// When it was kept or last refreshed.
    pub time_added: u64,
    /// When it was last kept, refreshed or used.
    pub last_accessed: u64,
    /// How many questions it has answered.
    pub num_recalled: u64,
}

/// An observed fact and its fate.
#[derive(Clone, Debug, PartialEq)]
pub struct Decided {
    /// The fact.
    pub fact: Triple,
    /// Whether it was kept.
    pub keep: bool,
    /// The values behind the decision. A rule has none.
    pub values: Option<Values>,
}

/// An entry that had to make room.
#[derive(Clone, Debug, PartialEq)]
pub struct Evicted {
    /// The entry.
    pub entry: Stored,
    /// Its value, if a learned policy chose it.
    pub value: Option<f32>,
}

/// What one [`Memory::observe`] did.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// One for each observed fact, in order.
    pub decisions: Vec<Decided>,
    /// The entries removed, in order. A fact kept in this very step may be among them.
    pub evicted: Vec<Evicted>,
}

impl Step {
    /// The facts that were kept.
    pub fn kept(&self) -> impl Iterator<Item = &Decided> {
        self.decisions.iter().filter(|decided| decided.keep)
    }

    /// The facts that were dropped.
    pub fn dropped(&self) -> impl Iterator<Item = &Decided> {
        self.decisions.iter().filter(|decided| !decided.keep)
    }
}

impl MemoryConfig {
    /// The front door's settings: a repeat refreshes its entry, the newest observation answers and
    /// the oldest is evicted. Under them no question changes what any later question gets.
    pub fn newest_wins(capacity: usize) -> Self {
        Self {
            capacity,
            answer: Ranking::Mra,
            explore: Ranking::Mra,
            evict: Eviction::Oldest,
            repeats: Repeats::Refresh,
        }
    }
}

/// What a memory file holds.
#[derive(Serialize, Deserialize)]
struct Contents {
    /// `None` for a curator of the user's own, which cannot be saved.
    transfer: Option<Transfer>,
    names: Names,
    entries: LongTerm,
    stream: Stream,
}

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
    contents: Contents,
    curator: Box<dyn Curator + Send>,
    /// By name: the number of places in entries that hold it.
    uses: Vec<u32>,
    facts: Vec<Fact>,
}

impl Memory {
    /// A memory that keeps everything it observes, under [`MemoryConfig::newest_wins`]. A capacity
    /// past [`MemoryConfig::MAX_CAPACITY`] means that limit.
    pub fn new(capacity: usize) -> Self {
        Self::with(capacity.min(MemoryConfig::MAX_CAPACITY), Rule::Always).expect("a rule and a valid capacity")
    }

    /// A memory that a [`Rule`] or a [`crate::Policy`] curates, under [`MemoryConfig::newest_wins`].
    /// To run a policy as it was trained and scored, use [`Self::with_config`].
    pub fn with(capacity: usize, transfer: impl Into<Transfer>) -> Result<Self> {
        Self::with_config(MemoryConfig::newest_wins(capacity), transfer)
    }

    /// A memory with any settings, such as [`crate::Policy::memory`], those that a policy was trained with.
    pub fn with_config(config: MemoryConfig, transfer: impl Into<Transfer>) -> Result<Self> {
        let transfer = transfer.into();
        let mut memory = Self::with_curator(config, transfer.curator()?)?;
        memory.contents.transfer = Some(transfer);
        Ok(memory)
    }

    /// A memory with a curator of your own, such as a closure.
    pub fn with_curator(config: MemoryConfig, curator: impl Curator + Send + 'static) -> Result<Self> {
        config.validate()?;
        let contents = Contents {
            transfer: None,
            names: Names::default(),
            entries: LongTerm::new(config),
            stream: Stream::new(0),
        };
        Ok(Self { contents, curator: Box::new(curator), uses: Vec::new(), facts: Vec::new() })
    }

    /// Takes one step: decides on each fact, stores those kept, and evicts down to the capacity.
    pub fn observe<S: AsRef<str>>(&mut self, facts: impl IntoIterator<Item = (S, S, S)>) -> Step {
        let Contents { names, entries, stream, .. } = &mut self.contents;
        self.facts.clear();
        self.facts.extend(facts.into_iter().map(|(h, r, t)| names.fact(h.as_ref(), r.as_ref(), t.as_ref())));
        entries.commit(Observation::new(&self.facts, names), &mut self.curator, stream);

        let decisions = self.facts.iter().zip(entries.decisions());
        let decisions =
            decisions.map(|(&fact, d)| Decided { fact: triple(names, fact), keep: d.keep, values: d.values });
        let mut step = Step { decisions: decisions.collect(), evicted: Vec::new() };
        self.uses.resize(names.bound(), 0);
        for change in entries.changes() {
            match *change {
                Change::Added(entry) => count(&mut self.uses, entry.fact, 1),
                Change::Refreshed(entry) => count(&mut self.uses, entry.fact, -1),
                Change::Evicted(entry, value) => {
                    count(&mut self.uses, entry.fact, -1);
                    step.evicted.push(Evicted { entry: stored(names, &entry), value });
                    self.facts.push(entry.fact);
                }
            }
        }
        self.facts.iter().for_each(|&fact| release_unused(names, &self.uses, fact));
        step
    }

    /// The missing part of the best stored fact that matches. That entry counts as recalled.
    pub fn ask(&mut self, query: Query<'_>) -> Option<&str> {
        let question = self.question(query)?;
        let Contents { names, entries, stream, .. } = &mut self.contents;
        let id = entries.recall(question, Observation::new(&[], names), &mut self.curator, stream)?;
        Some(names.text(entries.entry(id).fact.part(question.missing())))
    }

    /// Every entry that matches, newest first. It changes nothing.
    pub fn matches(&self, query: Query<'_>) -> Vec<Stored> {
        let Contents { names, entries, .. } = &self.contents;
        let all = |question| entries.matches(question).iter().map(|(_, entry)| stored(names, entry)).collect();
        self.question(query).map(all).unwrap_or_default()
    }

    /// Removes every entry that holds this fact, and says how many there were.
    pub fn forget(&mut self, head: &str, relation: &str, tail: &str) -> usize {
        let Contents { names, entries, .. } = &mut self.contents;
        let [Some(head), Some(relation), Some(tail)] = [head, relation, tail].map(|text| names.get(text)) else {
            return 0;
        };
        let fact = Fact::new(head, relation, tail);
        let removed = entries.forget(fact);
        count(&mut self.uses, fact, -(removed as i32));
        release_unused(names, &self.uses, fact);
        removed
    }

    /// Every entry, oldest first.
    pub fn entries(&self) -> impl Iterator<Item = Stored> {
        self.contents.entries.iter().map(|(_, entry)| stored(&self.contents.names, entry))
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.contents.entries.len()
    }

    /// Whether nothing is stored.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of steps observed.
    pub fn steps(&self) -> u64 {
        self.contents.entries.now()
    }

    /// The settings.
    pub fn config(&self) -> MemoryConfig {
        *self.contents.entries.config()
    }

    /// The entries as RDF 1.2 Turtle.
    pub fn turtle(&self) -> String {
        super::turtle(&self.contents.entries, &self.contents.names)
    }

    /// Writes the memory, with its rule or policy, to a file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        store::save(path.as_ref(), Kind::Memory, &self.contents)
    }

    /// Reads a saved memory, which goes on exactly as it would have.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let contents: Contents = store::load(path.as_ref(), Kind::Memory)?;
        let Some(transfer) = &contents.transfer else {
            let reason = "this memory had a curator of your own; pass that to `Memory::load_with`".into();
            return Err(Error::Unreadable { path: path.as_ref().to_owned(), reason });
        };
        let curator = transfer.curator()?;
        Self::revive(path.as_ref(), contents, curator)
    }

    /// Reads a saved memory, and gives it a curator of your own.
    pub fn load_with(path: impl AsRef<Path>, curator: impl Curator + Send + 'static) -> Result<Self> {
        let contents = Contents { transfer: None, ..store::load(path.as_ref(), Kind::Memory)? };
        Self::revive(path.as_ref(), contents, Box::new(curator))
    }

    fn revive(path: &Path, contents: Contents, curator: Box<dyn Curator + Send>) -> Result<Self> {
        let mut uses = vec![0; contents.names.bound()];
        for (_, entry) in contents.entries.iter() {
            if entry.fact.parts().iter().any(|&name| contents.names.shared(name).is_none()) {
                return Err(Error::Unreadable {
                    path: path.to_owned(),
                    reason: "an entry has a name with no text".into(),
                });
            }
            count(&mut uses, entry.fact, 1);
        }
        Ok(Self { contents, curator, uses, facts: Vec::new() })
    }

    /// `None` if a name is in no entry. Asking never interns one.
    fn question(&self, query: Query<'_>) -> Option<Question> {
        let (make, first, second): (fn(Name, Name) -> Question, _, _) = match query {
            Query::Tail(head, relation) => (Question::tail, head, relation),
            Query::Head(relation, tail) => (Question::head, relation, tail),
            Query::Relation(head, tail) => (Question::relation, head, tail),
        };
        Some(make(self.contents.names.get(first)?, self.contents.names.get(second)?))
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

fn count(uses: &mut [u32], fact: Fact, change: i32) {
    fact.parts().iter().for_each(|name| uses[name.index()] = uses[name.index()].wrapping_add_signed(change));
}

fn release_unused(names: &mut Names, uses: &[u32], fact: Fact) {
    fact.parts().into_iter().filter(|name| uses[name.index()] == 0).for_each(|name| names.release(name));
}

fn triple(names: &Names, fact: Fact) -> Triple {
    let [head, relation, tail] = fact.parts().map(|name| names.shared(name).cloned().unwrap_or_default());
    Triple { head, relation, tail }
}

fn stored(names: &Names, &Entry { fact, time_added, last_accessed, num_recalled, .. }: &Entry) -> Stored {
    Stored { fact: triple(names, fact), time_added, last_accessed, num_recalled }
}
