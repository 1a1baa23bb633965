//! Rules and policies as one kind of thing, to put in a memory or an agent.

use crate::fact::Question;
use crate::learning::agent::{Agent, Symbolic};
use crate::learning::learn::Policy;
use crate::memory::{Curator, Decision, EntryId, Memory, MemoryConfig, Stream, View};
use crate::paper::Rule;
use crate::{Error, Result};

/// What decides a memory's contents: a fixed rule or a learned policy.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Transfer {
    /// A fixed rule.
    Rule(Rule),
    /// A learned policy.
    Policy(Policy),
}

impl From<Rule> for Transfer {
    fn from(rule: Rule) -> Self {
        Self::Rule(rule)
    }
}

impl From<Policy> for Transfer {
    fn from(policy: Policy) -> Self {
        Self::Policy(policy)
    }
}

impl Transfer {
    /// The name of the rule, or of the policy's method.
    pub fn name(&self) -> String {
        match self {
            Self::Rule(rule) => rule.to_string(),
            Self::Policy(policy) => policy.method().to_string(),
        }
    }

    /// A curator that decides this way. The LSTM and Transformer baselines cannot be one.
    pub fn curator(&self) -> Result<Box<dyn Curator + Send>> {
        match self {
            Self::Rule(rule) => Ok(Box::new(*rule)),
            Self::Policy(policy) => policy.model().curator().ok_or_else(|| {
                Error::Invalid(format!(
                    "a {} policy keeps no memory of facts, so it makes no keep-or-drop decisions; use another policy",
                    policy.method()
                ))
            }),
        }
    }
}

/// The agent that plays by a rule or a policy, with a memory of these settings.
pub fn player(transfer: &Transfer, config: MemoryConfig) -> Box<dyn Agent + Send> {
    match transfer {
        Transfer::Rule(rule) => Box::new(Symbolic::new(config, *rule)),
        Transfer::Policy(policy) => policy.model().agent(config),
    }
}

/// A curator that remembers what it was made from, so that it can be saved.
pub(crate) struct Known {
    pub transfer: Transfer,
    curator: Box<dyn Curator + Send>,
}

impl Known {
    pub fn new(transfer: Transfer) -> Result<Self> {
        Ok(Self { curator: transfer.curator()?, transfer })
    }
}

impl Curator for Known {
    fn transfer(&mut self, view: &View<'_>, stream: &mut Stream, decisions: &mut Vec<Decision>) {
        self.curator.transfer(view, stream, decisions);
    }

    fn rank(&mut self, view: &View<'_>, question: Question, candidates: &mut Vec<(EntryId, f32)>) {
        self.curator.rank(view, question, candidates);
    }

    fn evict(&mut self, view: &View<'_>, excess: usize, victims: &mut Vec<(EntryId, f32)>) {
        self.curator.evict(view, excess, victims);
    }
}

impl Memory {
    /// A memory that keeps everything it observes, under [`MemoryConfig::newest_wins`]. A capacity
    /// past [`MemoryConfig::MAX_CAPACITY`] means that limit.
    pub fn new(capacity: usize) -> Self {
        Self::with(capacity.min(MemoryConfig::MAX_CAPACITY), Rule::Always).expect("a rule and a valid capacity")
    }

    /// A memory that a [`Rule`] or a [`Policy`] curates, under [`MemoryConfig::newest_wins`].
    /// To run a policy as it was trained and scored, use [`Self::with_config`].
    pub fn with(capacity: usize, transfer: impl Into<Transfer>) -> Result<Self> {
        Self::with_config(MemoryConfig::newest_wins(capacity), transfer)
    }

    /// A memory with any settings, such as [`Policy::memory`], those that a policy was trained with.
    pub fn with_config(config: MemoryConfig, transfer: impl Into<Transfer>) -> Result<Self> {
        Self::with_curator(config, Known::new(transfer.into())?)
    }
}
