//! Rules and policies as one kind of thing, to put in a memory or an agent.

use std::str::FromStr;

use crate::codec::Parts;
use crate::error::unknown;
use crate::learning::agent::{Agent, Symbolic};
use crate::learning::learn::Policy;
use crate::memory::adaptive::{ADAPTIVE, Adaptive};
use crate::memory::{Curator, CuratorKind, MemoryConfig, Relations, Rule};
use crate::{Error, Result};

/// What decides a memory's contents: a fixed rule or a learned policy. One that needs no file parses
/// from its name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Transfer {
    /// The policy of [`Memory::new`](crate::Memory::new), which learns as it is used.
    Adaptive,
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

impl FromStr for Transfer {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.trim().eq_ignore_ascii_case(ADAPTIVE) {
            return Ok(Self::Adaptive);
        }
        let names: Vec<_> = [ADAPTIVE].into_iter().chain(Rule::ALL.iter().map(|rule| rule.name())).collect();
        text.parse().map(Self::Rule).map_err(|_| unknown("rule", text, &names))
    }
}

impl Transfer {
    /// Whether it is the adaptive policy, trained in advance or not.
    pub fn is_adaptive(&self) -> bool {
        self.name() == ADAPTIVE
    }

    /// The memory settings that it is meant for.
    pub fn memory(&self) -> MemoryConfig {
        match self {
            Self::Adaptive => MemoryConfig::newest_wins(MemoryConfig::default().capacity),
            Self::Rule(_) => MemoryConfig::default(),
            Self::Policy(policy) => policy.memory(),
        }
    }

    /// The declarations that a policy was trained with.
    pub fn relations(&self) -> Relations {
        let Self::Policy(policy) = self else { return Relations::default() };
        policy.relations().clone()
    }

    /// Whether, on a log, a step's own facts answer its questions: as in a policy's training, and otherwise
    /// for all but the adaptive policy.
    pub fn short_term(&self) -> bool {
        let trained = if let Self::Policy(policy) = self { policy.short_term() } else { None };
        trained.unwrap_or(!self.is_adaptive())
    }

    /// The name of the rule, or of the policy's method.
    pub fn name(&self) -> String {
        match self {
            Self::Adaptive => ADAPTIVE.into(),
            Self::Rule(rule) => rule.to_string(),
            Self::Policy(policy) => policy.method().to_string(),
        }
    }

    /// A curator that decides this way. The LSTM and Transformer baselines cannot be one.
    pub fn curator(&self) -> Result<Box<dyn Curator + Send>> {
        match self {
            Self::Adaptive => Ok(Box::new(Adaptive::default())),
            Self::Rule(rule) => Ok(Box::new(*rule)),
            Self::Policy(policy) => policy.model().curator().ok_or_else(|| self.no_memory()),
        }
    }

    /// The refusal of a policy that has no curator, where one is needed.
    pub(crate) fn no_memory(&self) -> Error {
        Error::Invalid(format!(
            "a {} policy keeps no memory of facts, so it makes no keep-or-drop decisions; use another policy",
            self.name()
        ))
    }
}

/// The agent that plays by a rule or a policy, with a memory of these settings.
pub fn player(transfer: &Transfer, config: MemoryConfig) -> Box<dyn Agent + Send> {
    match transfer {
        Transfer::Adaptive => Box::new(Symbolic::new(config, Adaptive::default())),
        Transfer::Rule(rule) => Box::new(Symbolic::new(config, *rule)),
        Transfer::Policy(policy) => policy.model().agent(config),
    }
}

impl CuratorKind for Transfer {
    fn curator(&self) -> Result<Box<dyn Curator + Send>> {
        Transfer::curator(self)
    }

    fn relations(&self) -> Relations {
        Transfer::relations(self)
    }

    fn save(&self, parts: &mut Parts) {
        match self {
            // All that an adaptive policy holds is among what its curator goes on to learn.
            Self::Policy(policy) if !self.is_adaptive() => parts.put("policy", &policy.to_parts()),
            _ => parts.put("rule", &self.name()),
        }
    }
}

impl CuratorKind for Policy {
    fn curator(&self) -> Result<Box<dyn Curator + Send>> {
        Transfer::from(self.clone()).curator()
    }

    fn relations(&self) -> Relations {
        Policy::relations(self).clone()
    }

    fn save(&self, parts: &mut Parts) {
        Transfer::from(self.clone()).save(parts);
    }
}
