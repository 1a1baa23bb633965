//! The networks and the TD loss, against recorded outputs and against central differences.

mod gradients;
mod reference;

use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use super::replay::Transition;
use crate::env::Environment;
use crate::env::room::{Preset, World};
use crate::nn::{Params, Real};
use crate::policy::{Architecture, Blueprint, Decider, Method, Pass, Policy, QNetwork};

fn world() -> World {
    World::preset(Preset::Large02)
}

fn blueprint(method: Method, architecture: Architecture) -> Blueprint {
    Blueprint::new(method, architecture, world().vocabulary(), world().choices()).unwrap()
}

/// For writing states; its weights do not matter.
fn decider(blueprint: &Blueprint) -> Decider {
    Policy::untrained(blueprint.clone(), Default::default(), Vec::new(), &mut Pcg64Mcg::seed_from_u64(0)).decider()
}

/// A transition that owns its words.
struct Step {
    state: Vec<u32>,
    actions: Vec<u32>,
    reward: f32,
    next: Vec<u32>,
    done: bool,
}

impl Step {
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
