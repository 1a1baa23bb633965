//! Making a memory.

use std::any::Any;
use std::sync::{Arc, Mutex};

use super::Memory;
use crate::Result;
use crate::fact::Names;
use crate::hash::FastMap;
use crate::memory::adaptive::{Adaptive, Untrained};
use crate::memory::{Curator, LongTerm, MemoryConfig, Relations, Stream};

/// Declares relations and picks a rule or a policy. [`Memory::builder`] makes one.
///
/// ```
/// use kg_memory::{Memory, Rule};
///
/// let assistant = Memory::builder(10_000).single(["lives_in"]).many(["allergic_to"]).pinned(["allergic_to"]).build()?;
/// let first_in_first_out = Memory::builder(100).policy(Rule::Always).build()?;
/// # Ok::<(), kg_memory::Error>(())
/// ```
#[must_use]
pub struct MemoryBuilder {
    config: MemoryConfig,
    /// The relations that are single, many and pinned.
    lists: [Vec<String>; 3],
    /// Those that the policy was trained with, to which those declared here are added.
    pub(crate) usual_relations: Relations,
    pub(crate) curator: Result<Box<dyn Curator + Send>>,
    pub(crate) origin: Option<Box<dyn Any + Send + Sync>>,
}

impl Memory {
    /// A memory under the adaptive policy, which learns what to keep from the questions that it is
    /// asked. A capacity past [`MemoryConfig::MAX_CAPACITY`] means that limit.
    pub fn new(capacity: usize) -> Self {
        Self::builder(capacity.min(MemoryConfig::MAX_CAPACITY)).build().expect("a valid capacity and no declarations")
    }

    /// A builder of the memory that [`Self::new`] makes.
    pub fn builder(capacity: usize) -> MemoryBuilder {
        MemoryBuilder {
            config: MemoryConfig::newest_wins(capacity),
            lists: Default::default(),
            usual_relations: Relations::default(),
            curator: Ok(Box::new(Adaptive::default())),
            origin: Some(Box::new(Untrained)),
        }
    }

    /// A memory with a curator of your own, such as a closure.
    pub fn with_curator(config: MemoryConfig, curator: impl Curator + Send + 'static) -> Result<Self> {
        Self::builder(0).config(config).curator(curator).build()
    }
}

impl MemoryBuilder {
    fn declare<S: AsRef<str>>(mut self, list: usize, relations: impl IntoIterator<Item = S>) -> Self {
        self.lists[list].extend(relations.into_iter().map(|relation| relation.as_ref().to_owned()));
        self
    }

    /// Relations in which a new tail replaces the old, which then answers nothing. `"all"` names every one.
    pub fn single<S: AsRef<str>>(self, relations: impl IntoIterator<Item = S>) -> Self {
        self.declare(0, relations)
    }

    /// Relations whose tails accumulate, all of them true.
    pub fn many<S: AsRef<str>>(self, relations: impl IntoIterator<Item = S>) -> Self {
        self.declare(1, relations)
    }

    /// Relations whose facts are never dropped or evicted. Once pins fill the memory, a further one
    /// is listed in [`Step::refused`](crate::Step::refused).
    pub fn pinned<S: AsRef<str>>(self, relations: impl IntoIterator<Item = S>) -> Self {
        self.declare(2, relations)
    }

    /// Other settings than [`MemoryConfig::newest_wins`], the capacity included.
    pub fn config(self, config: MemoryConfig) -> Self {
        Self { config, ..self }
    }

    /// A curator of your own, such as a closure.
    pub fn curator(self, curator: impl Curator + Send + 'static) -> Self {
        Self { curator: Ok(Box::new(curator)), origin: None, usual_relations: Relations::default(), ..self }
    }

    /// Refuses a capacity past the limit, a relation that is both single and many, and a policy that
    /// keeps no memory.
    pub fn build(self) -> Result<Memory> {
        self.config.validate()?;
        let [single, many, pinned] = &self.lists;
        let relations = Relations::new(single, many, pinned)?.over(&self.usual_relations);
        Ok(Memory {
            names: Names::default(),
            entries: LongTerm::with_relations(self.config, Some(Arc::new(relations))),
            sources: FastMap::default(),
            stream: Stream::new(Stream::twin_seed(0)),
            curator: Mutex::new(self.curator?),
            origin: self.origin,
            predictor: None,
            facts: Vec::new(),
        })
    }
}
