//! What the DQN trainer needs of a network, and acting with one.

use std::sync::Arc;

use rand::Rng;
use rand_pcg::Pcg64Mcg;

use crate::Result;
use crate::codec::Parts;
use crate::learning::agent::{Agent, Briefing, Turn};
use crate::nn::{Params, Real};

/// An agent that acts by a Q-network.
pub(crate) trait QAgent: Agent + Send {
    fn actor(&self) -> &Actor;

    fn actor_mut(&mut self) -> &mut Actor;

    /// Makes an episode's final observation the actor's state.
    fn see_last(&mut self, turn: Turn<'_>);

    /// Adds what it remembers of the episode under way to a checkpoint.
    fn save(&self, parts: &mut Parts);

    fn restore(&mut self, briefing: Briefing<'_>, parts: &mut Parts) -> Result<()>;
}

/// What a forward pass is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pass {
    /// Training mode, and a backward pass may follow.
    Train,
    /// Training mode, and only each item's best action is wanted: values may be off by a constant.
    Select,
    /// Evaluation mode, for acting and for the target network.
    Evaluate,
}

/// A network over a batch of states, each with its own number of items. It owns its activations;
/// the weights are passed in. A state is a list of words that only its own network reads.
pub(crate) trait QNetwork<T: Real>: Send {
    /// The most states to put in one batch. Smaller batches keep activations in the cache.
    fn batch_limit(&self) -> usize;

    /// Makes these states the batch.
    fn load(&mut self, states: &mut dyn Iterator<Item = &[u32]>);

    fn forward(&mut self, params: &Params<T>, pass: Pass);

    /// The result of the last forward pass.
    fn values(&self) -> &QValues<T>;

    /// Adds to `grads` the gradient of `Σ dq · q`, after a [`Pass::Train`].
    fn backward(&mut self, params: &Params<T>, grads: &mut Params<T>, dq: &[T]);

    /// Updates the running statistics in `params` from the last pass, which was in training mode.
    fn track(&self, _params: &mut Params<T>) {}
}

/// The Q-values of a batch. Items that must have equal values share a row.
#[derive(Clone, Debug, Default)]
pub(crate) struct QValues<T> {
    pub actions: usize,
    /// `[rows, actions]`.
    pub q: Vec<T>,
    /// `[rows, actions]`, or empty if every action is allowed.
    pub allowed: Vec<bool>,
    /// Each item's row.
    pub items: Vec<u32>,
    /// State s has `items[starts[s]..starts[s + 1]]`.
    pub starts: Vec<u32>,
}

impl<T: Real> QValues<T> {
    pub fn clear(&mut self) {
        self.allowed.clear();
        self.items.clear();
        self.starts.clear();
        self.starts.push(0);
    }

    /// The rows of a state's items.
    #[inline]
    pub fn rows_of(&self, state: usize) -> &[u32] {
        &self.items[self.starts[state] as usize..self.starts[state + 1] as usize]
    }

    /// Where an action of a row is in `q`.
    #[inline]
    pub fn index(&self, row: u32, action: u32) -> usize {
        row as usize * self.actions + action as usize
    }

    fn choices(&self, row: u32) -> impl Iterator<Item = u32> + Clone {
        (0..self.actions as u32).filter(move |&action| self.allowed.is_empty() || self.allowed[self.index(row, action)])
    }

    /// The allowed action with the highest value; the first on a tie.
    #[inline]
    pub fn best(&self, row: u32) -> u32 {
        let value = |action| self.q[self.index(row, action)];
        if self.actions == 2 && self.allowed.is_empty() {
            return u32::from(value(1) > value(0));
        }
        self.choices(row).reduce(|best, action| if value(action) > value(best) { action } else { best }).unwrap_or(0)
    }
}

/// ε-greedy noise.
#[derive(Clone, Debug)]
pub(crate) struct Exploration {
    pub epsilon: f64,
    pub rng: Pcg64Mcg,
}

/// Chooses an action for each item of one state.
pub(crate) struct Actor {
    pub params: Arc<Params<f32>>,
    /// `None` to act greedily.
    pub exploration: Option<Exploration>,
    pub state: Vec<u32>,
    pub actions: Vec<u32>,
    network: Box<dyn QNetwork<f32>>,
}

impl Actor {
    pub fn new(network: Box<dyn QNetwork<f32>>, params: Arc<Params<f32>>) -> Self {
        Self { params, exploration: None, state: Vec::new(), actions: Vec::new(), network }
    }

    /// Fills `actions` for `state`. Each item tosses its own coin.
    pub fn choose(&mut self) {
        self.network.load(&mut std::iter::once(&self.state[..]));
        self.network.forward(&self.params, Pass::Evaluate);
        let values = self.network.values();
        self.actions.clear();
        self.actions.extend(values.items.iter().map(|&row| {
            if let Some(Exploration { epsilon, rng }) = &mut self.exploration
                && rng.random::<f64>() < *epsilon
            {
                let drawn = rng.random_range(0..values.choices(row).count().max(1));
                return values.choices(row).nth(drawn).unwrap_or(0);
            }
            values.best(row)
        }));
    }

    pub fn values(&self) -> &QValues<f32> {
        self.network.values()
    }
}
