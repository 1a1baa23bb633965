//! The networks and the TD loss, against recorded outputs and against central differences.

mod gradients;
mod reference;

use std::sync::Arc;

use super::design::QDesign;
use super::replay::Transition;
use super::td::{Td, Weights};
use crate::Method;
use crate::agent::Turn;
use crate::env::Environment;
use crate::env::room::{Preset, World};
use crate::fact::{Fact, Question};
use crate::learning::network::Architecture;
use crate::learning::network::graph::GraphDesign;
use crate::learning::network::q::{Pass, QNetwork};
use crate::learning::network::sequence::{Sequence, SequenceDesign};
use crate::memory::{LongTerm, MemoryConfig, Observation, Stream};
use crate::nn::{Adam, Params, Real};

const DISCOUNT: f64 = 0.95;

fn world() -> World {
    World::preset(Preset::Large02)
}

/// What a state is written from. A sequence network adds the facts to those of the situations before.
struct Situation {
    memory: LongTerm,
    facts: Vec<Fact>,
    question: Option<Question>,
}

impl QDesign {
    /// The network of a DQN method on `large-02`.
    fn of(method: Method, architecture: Architecture) -> Self {
        let vocabulary = world().vocabulary();
        let kind = match method {
            Method::Graph(encoder, mode) => {
                return Self::Graph(GraphDesign::new(encoder, mode, architecture, &vocabulary));
            }
            Method::Lstm => Sequence::Lstm,
            _ => Sequence::Transformer,
        };
        Self::Sequence(SequenceDesign::new(kind, architecture, &vocabulary, world().choices().as_ref()).unwrap())
    }

    fn states(&self, situations: Vec<Situation>) -> Vec<Vec<u32>> {
        let world = world();
        let mut agent = self.agent(Arc::default(), MemoryConfig::default());
        let state = |Situation { memory, facts, question }| {
            if let Some(own) = agent.memory() {
                *own = memory;
            }
            agent.see_last(Turn {
                observation: Observation::new(&facts, world.names()),
                questions: question.as_slice(),
                retractions: &[],
                expiries: &[],
                lists: &[],
                stream: &mut Stream::new(0),
                env: None,
            });
            agent.actor().state.clone()
        };
        situations.into_iter().map(state).collect()
    }

    /// Ten steps of Adam on the loss of `steps`. It gives each one's loss, and the norm of its gradient.
    fn ten_updates<T: Real>(
        &self,
        steps: &[OwnedTransition],
        online: &mut Params<T>,
        target: &Params<T>,
    ) -> (Vec<f64>, Vec<f64>) {
        let layout = self.layout();
        let mut td = Td::new(self, DISCOUNT);
        let mut adam = Adam::new(&layout);
        let grads = &mut layout.zeros();
        let update = |_| {
            let loss = td.loss(Weights { online, target, grads }, steps.len(), |i| steps[i].borrow(), None);
            (loss, adam.step(online, grads, 0.01, 1.0))
        };
        (0..10).map(update).unzip()
    }
}

/// A transition that owns its words.
struct OwnedTransition {
    state: Vec<u32>,
    actions: Vec<u32>,
    reward: f32,
    next: Vec<u32>,
    done: bool,
}

impl OwnedTransition {
    fn borrow(&self) -> Transition<'_> {
        let Self { state, actions, reward, next, done } = self;
        Transition { state, actions, reward: *reward, next, done: *done }
    }
}

/// Every item's Q-values, end to end. With `grads`, adds the gradient of half their sum of squares.
fn q_values<T: Real>(
    network: &mut dyn QNetwork<T>,
    params: &Params<T>,
    states: &[&[u32]],
    pass: Pass,
    mut grads: Option<&mut Params<T>>,
) -> Vec<f64> {
    let mut all = Vec::new();
    for part in states.chunks(network.batch_limit()) {
        network.load(&mut part.iter().copied());
        network.forward(params, pass);
        let values = network.values();
        let mut dq = vec![T::zero(); values.q.len()];
        for at in values.items.iter().flat_map(|&row| (0..values.actions as u32).map(move |a| values.index(row, a))) {
            all.push(values.q[at].wide());
            dq[at] += values.q[at];
        }
        if let Some(grads) = &mut grads {
            network.backward(params, grads, &dq);
        }
    }
    all
}
