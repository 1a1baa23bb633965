//! The networks and the TD loss, against recorded outputs and against central differences.

mod gradients;
mod reference;

use std::sync::Arc;

use super::replay::Transition;
use crate::Method;
use crate::agent::Turn;
use crate::env::Environment;
use crate::env::room::{Preset, World};
use crate::fact::{Fact, Question};
use crate::learning::network::Architecture;
use crate::learning::network::graph::GraphDesign;
use crate::learning::network::q::{Pass, QAgent, QDesign, QNetwork};
use crate::learning::network::sequence::{Sequence, SequenceDesign};
use crate::memory::{LongTerm, MemoryConfig, Observation, Stream};
use crate::nn::{Layout, Params, Real};

fn world() -> World {
    World::preset(Preset::Large02)
}

/// The network of a DQN method on `large-02`.
enum Design {
    Graph(GraphDesign),
    Sequence(SequenceDesign),
}

/// What a state is written from. A sequence network adds the facts to those of the situations before.
struct Situation {
    memory: LongTerm,
    facts: Vec<Fact>,
    question: Option<Question>,
}

impl Design {
    fn new(method: Method, architecture: Architecture) -> Self {
        let (vocabulary, choices) = (world().vocabulary(), world().choices());
        let kind = match method {
            Method::Graph(encoder, mode) => {
                return Self::Graph(GraphDesign::new(encoder, mode, architecture, &vocabulary));
            }
            Method::Lstm => Sequence::Lstm,
            _ => Sequence::Transformer,
        };
        Self::Sequence(SequenceDesign::new(kind, architecture, &vocabulary, choices.as_ref()).unwrap())
    }

    fn network<T: Real>(&self) -> (Box<dyn QNetwork<T>>, Layout) {
        match self {
            Self::Graph(design) => design.network(),
            Self::Sequence(design) => design.network(),
        }
    }

    fn td<T: Real>(&self) -> super::Td<T> {
        match self {
            Self::Graph(design) => super::Td::new(design, 0.95),
            Self::Sequence(design) => super::Td::new(design, 0.95),
        }
    }

    fn states(&self, situations: Vec<Situation>) -> Vec<Vec<u32>> {
        fn write(agent: &mut impl QAgent, facts: &[Fact], question: Option<Question>) -> Vec<u32> {
            let (world, stream) = (world(), &mut Stream::new(0));
            agent.see_last(Turn {
                observation: Observation::new(facts, world.names()),
                questions: question.as_slice(),
                retractions: &[],
                lists: &[],
                stream,
                env: None,
            });
            agent.actor().state.clone()
        }
        match self {
            Self::Graph(design) => {
                let mut agent = design.agent(Arc::default(), MemoryConfig::default());
                let state = |Situation { memory, facts, question }| {
                    agent.memory = memory;
                    write(&mut agent, &facts, question)
                };
                situations.into_iter().map(state).collect()
            }
            Self::Sequence(design) => {
                let mut agent = design.agent(Arc::default(), MemoryConfig::default());
                situations.iter().map(|situation| write(&mut agent, &situation.facts, situation.question)).collect()
            }
        }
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
        grads.iter_mut().for_each(|grads| network.backward(params, grads, &dq));
    }
    all
}
