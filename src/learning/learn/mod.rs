//! Training: the replay, the TD update, policy gradients, and one [`Trainer`] over them.

mod credit;
mod dqn;
mod reinforce;
mod replay;
mod settings;
mod td;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::fmt;
use std::path::Path;
use std::sync::OnceLock;

use dqn::Dqn;
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;
use reinforce::Reinforce;
use serde::{Deserialize, Serialize};
pub use settings::{Credit, Matching, Settings};

use crate::env::{Environment, Survey, fingerprint};
use crate::error::ensure;
use crate::fact::Vocabulary;
use crate::policy::{Blueprint, Encoder, Method, Policy};
use crate::store::{self, Kind};
use crate::{Error, Result};

/// The most that a replay, or the episodes of one policy-gradient update, may be expected to take.
const MAX_BYTES: f64 = 4e9;

/// Trains a policy on episodes drawn from `envs`. The seed fixes the result.
pub fn train<E: Environment>(envs: &[E], method: Method, settings: &Settings, seed: u64) -> Result<Policy> {
    let mut trainer = Trainer::new(envs, method, settings, seed)?;
    while !trainer.is_done() {
        trainer.step()?;
    }
    Ok(trainer.policy())
}

/// A point of a learning curve.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CurvePoint {
    /// The number of updates made so far.
    pub update: u64,
    /// Right answers per episode: in validation for DQN, in the training episodes for policy gradients.
    pub score: f64,
    /// The mean TD loss since the last point. Policy gradients have none.
    pub loss: Option<f64>,
    /// The exploration rate. Policy gradients have none.
    pub epsilon: Option<f64>,
}

/// How much a run will do. It prints as a phrase.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    /// Updates of the weights.
    pub updates: u64,
    /// Training episodes, roughly.
    pub episodes: u64,
    /// Steps in a training episode.
    pub episode_steps: u64,
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} updates over {} episodes of {} steps", self.updates, self.episodes, self.episode_steps)
    }
}

/// Each use of randomness has its own stream, so that none disturbs another.
#[derive(Clone, Copy)]
enum Use {
    Weights,
    Episodes,
    Exploration,
    Sampling,
}

fn rng(seed: u64, purpose: Use) -> Pcg64Mcg {
    Pcg64Mcg::seed_from_u64(store::digest(&(seed, purpose as u8)))
}

/// What stays the same throughout a run.
struct Run<'e, E> {
    envs: &'e [E],
    settings: Settings,
    seed: u64,
    untrained: Policy,
}

impl<E> Run<'_, E> {
    fn rng(&self, purpose: Use) -> Pcg64Mcg {
        rng(self.seed, purpose)
    }
}

enum Algorithm<E: Environment> {
    Dqn(Box<Dqn<E>>),
    Reinforce(Box<Reinforce<E>>),
}

/// Calls a method that both algorithms have.
macro_rules! either {
    ($algorithm:expr, $inner:ident => $call:expr) => {
        match $algorithm {
            Algorithm::Dqn($inner) => $call,
            Algorithm::Reinforce($inner) => $call,
        }
    };
}

/// A checkpoint file. The state is decoded only once the rest is known to agree.
#[derive(Serialize, Deserialize)]
struct Checkpoint {
    settings: Vec<(String, String)>,
    inputs: u64,
    state: Vec<u8>,
}

/// A training run that its caller steps, watches, saves and resumes.
pub struct Trainer<'e, E: Environment> {
    run: Run<'e, E>,
    algorithm: Algorithm<E>,
    /// The source's fingerprint. Only checkpoints need it, and it takes a pass over the source.
    inputs: OnceLock<u64>,
    budget: Budget,
}

impl<'e, E: Environment> Trainer<'e, E> {
    /// Checks the settings and the source, and draws the first weights.
    pub fn new(envs: &'e [E], method: Method, settings: &Settings, seed: u64) -> Result<Self> {
        settings.validate()?;
        let whole = Survey::of(envs);
        ensure!(whole.questions > 0, "the source asks no questions, so there is no reward to learn from; add some");
        let episode = whole.training_episode(envs, settings.memory.capacity);
        check_size(method, settings, &episode)?;

        let blueprint = Blueprint::new(method, settings.architecture, vocabulary(envs), envs[0].choices())?;
        let mut record = vec![("method".to_owned(), method.to_string()), ("seed".to_owned(), seed.to_string())];
        record.extend(settings.record(method));
        let untrained = Policy::untrained(blueprint, settings.memory, record, &mut rng(seed, Use::Weights));
        let run = Run { envs, settings: settings.clone(), seed, untrained };
        let (updates, episodes, algorithm) = if method.is_gradient() {
            let inner = Reinforce::new(&run, &whole, &episode);
            (inner.budget, inner.budget * inner.episodes_per_update(), Algorithm::Reinforce(Box::new(inner)))
        } else {
            (settings.steps, settings.steps.div_ceil(episode.steps), Algorithm::Dqn(Box::new(Dqn::new(&run))))
        };
        Ok(Self {
            run,
            algorithm,
            inputs: OnceLock::new(),
            budget: Budget { updates, episodes, episode_steps: episode.steps },
        })
    }

    /// How much the whole run does.
    pub fn budget(&self) -> Budget {
        self.budget
    }

    /// The updates made so far.
    pub fn updates(&self) -> u64 {
        either!(&self.algorithm, inner => inner.updates())
    }

    /// Whether the budget is spent.
    pub fn is_done(&self) -> bool {
        self.updates() >= self.budget.updates
    }

    /// Does the next small piece of work, if any is left: a step of DQN, or a policy-gradient update.
    ///
    /// A loss that is not finite is an error, and the run cannot go on after it.
    pub fn step(&mut self) -> Result<()> {
        if self.is_done() { Ok(()) } else { either!(&mut self.algorithm, inner => inner.step(&self.run)) }
    }

    /// One DQN update with no step of the environment, for benchmarks. The replay must be warm.
    #[doc(hidden)]
    pub fn update_only(&mut self) -> Result<()> {
        match &mut self.algorithm {
            Algorithm::Dqn(inner) => inner.update(&self.run),
            Algorithm::Reinforce(inner) => inner.step(&self.run),
        }
    }

    /// The policy that the run reports: for DQN the best in validation, otherwise the latest.
    pub fn policy(&self) -> Policy {
        match &self.algorithm {
            Algorithm::Dqn(inner) => self.run.untrained.with_params(inner.best()),
            Algorithm::Reinforce(_) => self.last(),
        }
    }

    /// The policy with the latest weights.
    pub fn last(&self) -> Policy {
        self.run.untrained.with_params(either!(&self.algorithm, inner => inner.last()))
    }

    /// The policy with the first weights.
    pub fn untrained(&self) -> Policy {
        self.run.untrained.clone()
    }

    /// The learning curve so far.
    pub fn curve(&self) -> &[CurvePoint] {
        either!(&self.algorithm, inner => inner.curve())
    }

    fn inputs(&self) -> u64 {
        *self.inputs.get_or_init(|| fingerprint(self.run.envs))
    }

    /// Writes a checkpoint, atomically. It may be in the middle of an episode.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let state = either!(&self.algorithm, inner => inner.save());
        let checkpoint = Checkpoint { settings: self.run.untrained.settings().to_vec(), inputs: self.inputs(), state };
        store::save(path.as_ref(), Kind::Checkpoint, &checkpoint)
    }

    /// Goes on from a checkpoint, exactly as the run that wrote it would have. It must have had the
    /// same method, seed, settings and source.
    pub fn resume(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let Checkpoint { settings, inputs, state } = store::load(path, Kind::Checkpoint)?;
        let (file, mend) = (path.display(), "or delete the checkpoint to start afresh");
        for (key, now) in self.run.untrained.settings() {
            let then = settings.iter().find(|(saved, _)| saved == key).map_or("unset", |(_, then)| then);
            ensure!(then == now, "{file}: the checkpoint has {key} {then}, not {now}; use that, {mend}");
        }
        ensure!(
            inputs == self.inputs(),
            "{file}: the checkpoint was trained on other data; give the same source, {mend}"
        );
        either!(&mut self.algorithm, inner => inner.restore(&state))
            .ok_or_else(|| Error::Unreadable { path: path.to_owned(), reason: "its state is another trainer's".into() })
    }
}

/// The first environment's vocabulary, then whatever the others add to it.
fn vocabulary<E: Environment>(envs: &[E]) -> Vocabulary {
    let mut all = envs[0].vocabulary();
    let mut known = [&all.entities, &all.relations].map(|names| names.iter().cloned().collect::<HashSet<_>>());
    for Vocabulary { entities, relations } in envs[1..].iter().map(E::vocabulary) {
        all.entities.extend(entities.into_iter().filter(|name| known[0].insert(name.clone())));
        all.relations.extend(relations.into_iter().filter(|name| known[1].insert(name.clone())));
    }
    all
}

/// Refuses a run that would not fit in memory.
fn check_size(method: Method, settings: &Settings, episode: &Survey) -> Result<()> {
    let (bytes, what, mend) = if method.is_gradient() {
        let per_fact = if method == Method::Gradient { 200.0 } else { 600.0 };
        (
            episode.work() as f64 * settings.group as f64 * per_fact,
            "one update's episodes",
            "lower the capacity or `group`",
        )
    } else {
        let stored = (settings.memory.capacity as f64).min(episode.facts as f64);
        let words = match method {
            Method::Graph(Encoder::Stare, mode) if mode.is_full() => 8.0 * (episode.facts_per_step() + stored),
            Method::Graph(_, mode) if mode.is_full() => 8.0 * episode.facts_per_step() + 4.0 * stored,
            Method::Graph(..) => 8.0 * episode.facts_per_step(),
            _ => 140.0,
        };
        let transitions = settings.replay_transitions(method) as f64;
        (transitions * (4.0 * words + 56.0), "the replay", "make it smaller with the setting `replay`")
    };
    ensure!(
        bytes <= MAX_BYTES,
        "{what} would take about {:.0} GB and the limit is {:.0} GB; {mend}",
        bytes / 1e9,
        MAX_BYTES / 1e9
    );
    Ok(())
}
