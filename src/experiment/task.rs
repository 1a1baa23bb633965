//! What runs train and are scored on, and what one run yields.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Played, Protocol, Row};
use crate::Result;
use crate::agent::player;
use crate::env::Environment;
use crate::error::ensure;
use crate::learn::{CurvePoint, Settings, Trainer};
use crate::memory::{MemoryConfig, Rule};
use crate::policy::{Method, Policy, Transfer};

/// The seeds of the fresh episodes, when there is one test world.
pub const FRESH: Range<u64> = 1000..1200;

/// A row with its settings. It has one run for each seed of the protocol.
#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    /// The rule or the method.
    pub row: Row,
    /// Its settings. A rule uses those of the memory alone.
    pub settings: Settings,
}

impl Cell {
    /// The settings that apply, as keys and values.
    pub fn record(&self) -> Vec<(String, String)> {
        match self.row {
            Row::Learned(method) => self.settings.record(method),
            Row::Rule(_) => {
                let mut record = self.settings.record(Method::default());
                record.retain(|(key, _)| ["capacity", "answer", "explore", "evict", "repeats"].contains(&key.as_str()));
                record
            }
        }
    }
}

/// What only a learned run has.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Learned {
    /// The policy that the run reports.
    pub policy: Policy,
    /// The fresh episodes, with the first weights.
    pub untrained: Played,
    /// The fresh episodes, with the final weights.
    pub last: Played,
    /// The learning curve.
    pub curve: Vec<CurvePoint>,
}

/// A finished run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    /// The run's seed.
    pub seed: u64,
    /// The protocol's episodes, on the training source.
    pub train: Played,
    /// The protocol's episodes, on the test source.
    pub test: Played,
    /// The fresh episodes, on the test source.
    pub fresh: Played,
    /// `None` for a rule.
    pub learned: Option<Learned>,
}

/// The sources and episodes of an experiment.
#[derive(Clone, Debug)]
pub struct Task<'e, E> {
    /// What learned rows train on.
    pub train: &'e [E],
    /// What rows are tested on.
    pub test: &'e [E],
    /// The runs' seeds, and the episodes of each.
    pub protocol: Protocol,
    /// The seeds of the test episodes that play no part in training or selection.
    pub fresh: Range<u64>,
}

impl<'e, E: Environment> Task<'e, E> {
    /// The trainer of one run. Making it checks everything that can be checked in advance.
    pub fn trainer(&self, method: Method, settings: &Settings, seed: u64) -> Result<Trainer<'e, E>> {
        self.check_seed(method, settings, seed)?;
        Trainer::new(self.train, method, settings, seed)
    }

    pub(super) fn check_seed(&self, method: Method, settings: &Settings, seed: u64) -> Result<()> {
        let Range { start, end } = self.fresh;
        ensure!(
            method.is_gradient() || seed >= end || seed.saturating_add(settings.validation_episodes) <= start,
            "seed {seed} would select weights on the held-out episodes, seeded {start} to {}; use another seed",
            end - 1
        );
        Ok(())
    }

    fn fresh_episodes(&self, transfer: &Transfer, memory: MemoryConfig) -> Played {
        Played::new(self.test, self.fresh.clone(), || player(transfer, memory))
    }

    fn outcome(&self, transfer: &Transfer, memory: MemoryConfig, seed: u64) -> Outcome {
        let [train, test] = [self.train, self.test]
            .map(|envs| Played::new(envs, self.protocol.episodes_of(seed), || player(transfer, memory)));
        Outcome { seed, train, test, fresh: self.fresh_episodes(transfer, memory), learned: None }
    }

    /// Scores one run of a rule.
    pub(super) fn score_rule(&self, rule: Rule, memory: MemoryConfig, seed: u64) -> Outcome {
        self.outcome(&rule.into(), memory, seed)
    }

    /// Scores the run that `trainer` has finished.
    pub(super) fn score_trained(&self, trainer: &Trainer<'_, E>, seed: u64) -> Outcome {
        let (policy, last) = (trainer.policy(), trainer.last());
        let memory = policy.memory();
        let outcome = self.outcome(&policy.clone().into(), memory, seed);
        let last = if last.params() == policy.params() {
            outcome.fresh.clone()
        } else {
            self.fresh_episodes(&last.into(), memory)
        };
        let untrained = self.fresh_episodes(&trainer.untrained().into(), memory);
        Outcome { learned: Some(Learned { policy, untrained, last, curve: trainer.curve().to_vec() }), ..outcome }
    }
}
