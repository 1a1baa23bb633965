//! Every hyperparameter, in one validated configuration.

use std::fmt::Display;
use std::str::FromStr;

use crate::error::{ensure, unknown};
use crate::keyword::keywords;
use crate::memory::MemoryConfig;
use crate::policy::{Architecture, Method};
use crate::{Error, Result};

const MAX_STEPS: u64 = 1_000_000_000;

keywords! {
    /// How the items of a state are paired with those of the next, for the TD target.
    pub enum Matching as "matching" {
        /// In emitted order, which the environment has already shuffled once.
        Emitted = "emitted",
        /// By a new draw at each update.
        Shuffled = "shuffled",
    }
}

keywords! {
    /// What return a policy gradient credits to a fact that cannot change a move.
    pub enum Credit as "credit" {
        /// That of the questions it could answer, and a share of the rest for the space it takes.
        Own = "own",
        /// All that follows, as for any other fact.
        Whole = "whole",
    }
}

/// The settings of a training run. The defaults are the paper's.
///
/// A field that is `None` follows from the others or from the method; [`Settings::KEYS`] says how.
/// Trainers check the settings before they start.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The budget: DQN steps, each with one update. Policy gradients scale their budget with it.
    pub steps: u64,
    /// The long-term memory.
    pub memory: MemoryConfig,
    /// The network.
    pub architecture: Architecture,
    /// Adam's rate.
    pub learning_rate: Option<f64>,
    /// The discount of each step.
    pub discount: Option<f64>,
    /// The limit on the gradient's norm.
    pub clip: f64,
    /// Transitions in an update.
    pub batch: usize,
    /// Transitions collected before the first update.
    pub warm_start: Option<usize>,
    /// Transitions that the replay holds.
    pub replay: Option<usize>,
    /// Updates between copies to the target network.
    pub target_every: u64,
    /// The first ε.
    pub epsilon_start: f64,
    /// The last ε.
    pub epsilon_end: f64,
    /// Updates over which ε falls.
    pub epsilon_decay: Option<u64>,
    /// How items are paired across steps.
    pub matching: Matching,
    /// Training episodes between validations; 0 for none.
    pub validate_every: u64,
    /// Episodes in a validation.
    pub validation_episodes: u64,
    /// Episodes that share a seed, and serve as each other's baseline.
    pub group: usize,
    /// The entropy bonus at the start. It fades to 0.
    pub entropy: f64,
    /// On recorded data: how fast the embeddings of names shrink, as a multiple of the learning rate.
    pub name_decay: f64,
    /// What return a fact is credited with.
    pub credit: Credit,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            steps: 20_000,
            memory: MemoryConfig::default(),
            architecture: Architecture::default(),
            learning_rate: None,
            discount: None,
            clip: 10.0,
            batch: 32,
            warm_start: None,
            replay: None,
            target_every: 50,
            epsilon_start: 1.0,
            epsilon_end: 0.01,
            epsilon_decay: None,
            matching: Matching::Emitted,
            validate_every: 1,
            validation_episodes: 5,
            group: 8,
            entropy: 0.003,
            name_decay: 2.0,
            credit: Credit::Own,
        }
    }
}

fn parse<T: FromStr<Err: Display>>(key: &str, value: &str) -> Result<T> {
    value.trim().parse().map_err(|error| {
        let help = Settings::KEYS.iter().find(|(known, _)| *known == key).map_or("", |(_, help)| help);
        Error::Invalid(format!("cannot set {key} to {value:?}: {error}. {key}: {help}"))
    })
}

/// Ties each key to its field and its help. A key marked `or` names the method that resolves `None`.
macro_rules! keys {
    ($($key:literal => $($field:ident).+ $(or $resolve:ident)?, $help:literal;)+) => {
        impl Settings {
            /// Each key that [`Self::set`] takes, with its meaning and default.
            pub const KEYS: &[(&str, &str)] = &[$(($key, $help)),+];

            /// Sets one field from text, as `--set KEY=VALUE` does.
            pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
                match key.trim().to_lowercase().replace('_', "-").as_str() {
                    $($key => self.$($field).+ = keys!(@parse $key, value $(, $resolve)?),)+
                    _ => return Err(unknown("setting", key, &[$($key),+])),
                }
                Ok(())
            }

            /// Every key with the value that `method` would use.
            pub fn record(&self, method: Method) -> Vec<(String, String)> {
                vec![$(($key.to_owned(), keys!(@value self, method, $($field).+ $(, $resolve)?).to_string())),+]
            }
        }
    };
    (@parse $key:literal, $value:ident) => { parse($key, $value)? };
    (@parse $key:literal, $value:ident, $resolve:ident) => { Some(parse($key, $value)?) };
    (@value $self:ident, $method:ident, $($field:ident).+) => { $self.$($field).+ };
    (@value $self:ident, $method:ident, $($field:ident).+, $resolve:ident) => { $self.$resolve($method) };
}

keys! {
    "steps" => steps, "the budget, in DQN steps (20000)";
    "capacity" => memory.capacity, "entries in long-term memory (128)";
    "answer" => memory.answer, "ranking of answers: mra, mru or mfu (mru)";
    "explore" => memory.explore, "ranking of map links: mra, mru or mfu (mru)";
    "evict" => memory.evict, "eviction: fifo, lru, lfu or oldest (lru)";
    "repeats" => memory.repeats, "keeping a stored fact: append or refresh (append)";
    "width" => architecture.width, "length of embeddings and hidden vectors, even (16)";
    "depth" => architecture.depth, "encoder layers (2)";
    "self-loops" => architecture.self_loops, "GCN nodes also send to themselves: true or false (false)";
    "learning-rate" => learning_rate or rate, "Adam's rate (DQN 0.0001; gradient 0.005)";
    "discount" => discount or gamma, "discount per step (DQN 0.95; gradient 0.985)";
    "clip" => clip, "limit on the gradient's norm (10)";
    "batch" => batch, "DQN: transitions per update (32)";
    "warm-start" => warm_start or warm_transitions, "DQN: transitions before the first update (steps / 10, at least a batch)";
    "replay" => replay or replay_transitions, "DQN: transitions held (steps, at least the warm start)";
    "target-every" => target_every, "DQN: updates between copies to the target network (50)";
    "epsilon-start" => epsilon_start, "DQN: first exploration rate (1)";
    "epsilon-end" => epsilon_end, "DQN: last exploration rate (0.01)";
    "epsilon-decay" => epsilon_decay or decay_updates, "DQN: updates over which it falls (steps / 2)";
    "matching" => matching, "DQN: pairing of items across steps: emitted or shuffled (emitted)";
    "validate-every" => validate_every, "DQN: training episodes between validations, 0 for none (1)";
    "validation-episodes" => validation_episodes, "DQN: episodes in a validation (5)";
    "group" => group, "gradient: episodes that share a seed and a baseline (8)";
    "entropy" => entropy, "gradient: entropy bonus at the start (0.003)";
    "name-decay" => name_decay, "gradient, on logs: weight decay of the embeddings of names (2)";
    "credit" => credit, "gradient: return credited to a fact that steers no move: own or whole (own)";
    "without" => architecture.without, "gradient: leave out nothing, names, ages, counts, flags, eviction or ranking (nothing)";
}

impl Settings {
    pub(super) fn rate(&self, method: Method) -> f64 {
        self.learning_rate.unwrap_or(if method.is_gradient() { 0.005 } else { 1e-4 })
    }

    pub(super) fn gamma(&self, method: Method) -> f64 {
        self.discount.unwrap_or(if method.is_gradient() { 0.985 } else { 0.95 })
    }

    pub(super) fn warm_transitions(&self, _: Method) -> usize {
        let tenth = (self.steps as usize / 10).min(self.replay.unwrap_or(usize::MAX));
        self.warm_start.unwrap_or(tenth.max(self.batch))
    }

    pub(super) fn replay_transitions(&self, method: Method) -> usize {
        self.replay.unwrap_or((self.steps as usize).max(self.warm_transitions(method)))
    }

    pub(super) fn decay_updates(&self, _: Method) -> u64 {
        self.epsilon_decay.unwrap_or(self.steps / 2)
    }

    /// Refuses settings that no run could use, naming the one at fault.
    pub fn validate(&self) -> Result<()> {
        fn within<T: PartialOrd + Display + Copy>(key: &str, value: T, least: T, most: T) -> Result<()> {
            ensure!((least..=most).contains(&value), "{key} is {value}; it must be from {least} to {most}");
            Ok(())
        }
        let dqn = Method::GCN_LOCAL_STM;
        self.memory.validate()?;
        self.architecture.validate()?;
        within("steps", self.steps, 1, MAX_STEPS)?;
        for (key, value) in [("learning-rate", self.rate(dqn)), ("clip", self.clip)] {
            ensure!(value > 0.0 && value.is_finite(), "{key} is {value}; it must be a positive number");
        }
        within("discount", self.gamma(dqn), 0.0, 1.0)?;
        within("batch", self.batch, 1, 4096)?;
        within("warm-start", self.warm_transitions(dqn), self.batch, MAX_STEPS as usize)?;
        within("replay", self.replay_transitions(dqn), self.warm_transitions(dqn), MAX_STEPS as usize)?;
        within("target-every", self.target_every, 1, MAX_STEPS)?;
        within("epsilon-start", self.epsilon_start, 0.0, 1.0)?;
        within("epsilon-end", self.epsilon_end, 0.0, self.epsilon_start)?;
        within("validation-episodes", self.validation_episodes, 1, 1000)?;
        within("name-decay", self.name_decay, 0.0, 100.0)?;
        within("group", self.group, 2, 256)?;
        within("entropy", self.entropy, 0.0, 100.0)
    }
}
