//! Central differences on the whole loss, and properties of the Q-values.

use proptest::prelude::*;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::{Step, blueprint, decider, q_values, world};
use crate::agent::{Episode, Symbolic};
use crate::env::{Environment, Purpose};
use crate::fact::Fact;
use crate::learn::td::{Td, Weights};
use crate::memory::{LongTerm, MemoryConfig, Observation, Rule, View};
use crate::nn::tests::{assert_gradient, random_params};
use crate::nn::{Adam, Params, SimdLevel};
use crate::policy::scorer::Bags;
use crate::policy::{Architecture, Blueprint, Decider, Method, Networks, Pass};

/// The memories and observations of the first steps of a real episode.
fn moments(seed: u64, count: usize) -> Vec<(LongTerm, Vec<Fact>)> {
    let (world, mut episode) = (world(), Episode::default());
    let mut agent = Symbolic::new(MemoryConfig { capacity: 20, ..MemoryConfig::default() }, Rule::Random);
    episode.reset(&world, &mut agent, seed, Purpose::Score);
    let moment = |_| {
        episode.step(&world, &mut agent);
        (agent.memory.clone(), episode.upcoming().facts.clone())
    };
    (0..count).map(moment).collect()
}

fn states(blueprint: &Blueprint, moments: &[(LongTerm, Vec<Fact>)]) -> Vec<Vec<u32>> {
    let (world, mut decider) = (world(), decider(blueprint));
    let write = |(memory, facts): &(LongTerm, Vec<Fact>)| match &mut decider {
        Decider::Graph(curator) => {
            curator.writer.write(&View::new(Observation::new(facts, world.names()), memory), &mut curator.actor.state);
            curator.actor.state.clone()
        }
        Decider::Sequence(reader) => {
            reader.read(world.names(), facts, Some(&facts[0].question(crate::fact::Part::Tail)));
            reader.actor.state.clone()
        }
        Decider::Scoring(_) => unreachable!(),
    };
    moments.iter().map(write).collect()
}

fn steps(blueprint: &Blueprint, count: usize) -> Vec<Step> {
    let (states, mut rng) = (states(blueprint, &moments(3, count + 1)), Pcg64Mcg::seed_from_u64(1));
    let step = |(i, pair): (usize, &[Vec<u32>])| {
        let actions = (0..16).map(|_| rng.random_range(0..2)).collect();
        Step { state: pair[0].clone(), actions, reward: (i % 2) as f32, next: pair[1].clone(), done: i == 2 }
    };
    states.windows(2).enumerate().map(step).collect()
}

fn q_methods() -> impl Iterator<Item = Method> {
    Method::all().filter(|method| !method.is_gradient())
}

#[test]
fn the_whole_loss_passes_a_gradient_check_for_every_network_and_shape() {
    let paper = Architecture::default();
    let shapes = [
        paper,
        Architecture { width: 20, depth: 3, self_loops: true, ..paper },
        Architecture { width: 6, depth: 1, ..paper },
    ];
    for (method, architecture) in q_methods().flat_map(|method| shapes.map(|shape| (method, shape))) {
        let blueprint = blueprint(method, architecture);
        let (layout, steps) = (blueprint.build::<f64>().1, steps(&blueprint, 5));
        let (mut td, target) = (Td::new(&blueprint, 0.95), random_params(&layout, 2));
        let loss = |params: &Params<f64>, grads: &mut Params<f64>| {
            let weights = Weights { online: &mut params.clone(), target: &target, grads };
            let mut pairing = Pcg64Mcg::seed_from_u64(0);
            td.loss(weights, steps.len(), |i| steps[i].borrow(), architecture.self_loops.then_some(&mut pairing))
        };
        assert_gradient(&format!("{method} {architecture:?}"), &layout, loss);
    }
}

fn bags() -> Bags {
    let (mut bags, mut rng) = (Bags::default(), Pcg64Mcg::seed_from_u64(0));
    for len in 0..150 {
        bags.push(&(0..len % 9).map(|_| rng.random_range(0..400)).collect::<Vec<u16>>());
    }
    bags
}

#[test]
fn the_gradient_policies_networks_pass_a_gradient_check() {
    for width in [16, 20] {
        let blueprint = blueprint(Method::GradientJoint, Architecture { width, ..Architecture::default() });
        let (Networks::Scorers(mut scorers), layout) = blueprint.build::<f64>() else { unreachable!() };
        let bags = bags();
        let loss = |params: &Params<f64>, grads: &mut Params<f64>| {
            let half_squares = scorers.iter_mut().flatten().map(|scorer| {
                let values: Vec<f64> = scorer.forward(params, &bags).collect();
                scorer.backward(params, grads, &bags, &values);
                values.iter().map(|value| value * value / 2.0).sum::<f64>()
            });
            half_squares.sum()
        };
        assert_gradient("scorers", &layout, loss);
    }
}

/// Ten f32 updates at one SIMD level.
fn trained(blueprint: &Blueprint, steps: &[Step], level: SimdLevel) -> Params<f32> {
    let layout = blueprint.build::<f32>().1;
    let (mut online, mut grads) = (layout.initial(&mut Pcg64Mcg::seed_from_u64(0)), layout.zeros());
    let (mut td, mut adam, target) = (Td::new(blueprint, 0.95), Adam::new(&layout), online.clone());
    level.run(|| {
        for _ in 0..10 {
            td.loss(
                Weights { online: &mut online, target: &target, grads: &mut grads },
                steps.len(),
                |i| steps[i].borrow(),
                None,
            );
            adam.step(&mut online, &mut grads, 0.01, 1.0);
        }
    });
    assert_ne!(online, target);
    online
}

/// The same for the networks of a gradient policy.
fn trained_scorers(level: SimdLevel) -> Params<f32> {
    let blueprint = blueprint(Method::GradientJoint, Architecture::default());
    let (Networks::Scorers(mut scorers), layout) = blueprint.build::<f32>() else { unreachable!() };
    let (mut params, mut grads) = (layout.initial(&mut Pcg64Mcg::seed_from_u64(0)), layout.zeros());
    let (bags, mut adam) = (bags(), Adam::new(&layout));
    level.run(|| {
        for _ in 0..10 {
            for scorer in scorers.iter_mut().flatten() {
                let values: Vec<f32> = scorer.forward(&params, &bags).collect();
                scorer.backward(&params, &mut grads, &bags, &values);
            }
            adam.step(&mut params, &mut grads, 0.01, 1.0);
        }
    });
    params
}

/// The digest was taken with AVX-512, so a machine with only one of these levels is held to it too.
#[test]
fn avx2_avx_512_and_neon_give_the_same_bits() {
    for level in SimdLevel::available().into_iter().filter(|level| level.to_string() != "portable") {
        let blueprints = q_methods().map(|method| blueprint(method, Architecture::default()));
        let weights: Vec<_> = blueprints.map(|blueprint| trained(&blueprint, &steps(&blueprint, 32), level)).collect();
        assert_eq!(crate::store::digest(&(weights, trained_scorers(level))), 0xfbdf_cd65_5b3e_c44e, "{level}");
    }
}

fn q_of(method: Method, architecture: Architecture, moment: (LongTerm, Vec<Fact>), seed: u64) -> Vec<[f64; 2]> {
    let blueprint = blueprint(method, architecture);
    let (params, state) =
        (random_params::<f64>(&blueprint.build::<f64>().1, seed), states(&blueprint, &[moment]).remove(0));
    q_values(&mut *blueprint.q_network(), &params, &[&state], Pass::Evaluate, None).as_chunks().0.to_vec()
}

/// Their heads have no senders, and their tail is the same room. Self-loops tell them apart.
#[test]
fn the_papers_gcn_gives_all_location_facts_of_a_step_the_same_values() {
    let world = world();
    let mut compared = 0;
    for (memory, facts) in moments(0, 60) {
        let spelled = facts.iter().map(|&fact| world.names().spell(fact)).enumerate();
        let locations = spelled
            .filter(|(_, [head, relation, _])| *relation == "at_location" && !["wall", "wardrobe"].contains(head));
        if let [(first, _), .., (last, _)] = locations.collect::<Vec<_>>()[..] {
            for self_loops in [false, true] {
                let architecture = Architecture { self_loops, ..Architecture::default() };
                let q = q_of(Method::GCN_LOCAL_STM, architecture, (memory.clone(), facts.clone()), 0);
                assert_eq!(q[first] != q[last], self_loops);
            }
            compared += 1;
        }
    }
    assert!(compared > 5);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: proptest::test_runner::RngSeed::Fixed(0), ..ProptestConfig::default() })]

    #[test]
    fn reordering_a_states_facts_reorders_its_q_values_and_changes_nothing_else(method in 0..12usize, step in 1..40usize, seed: u64) {
        let method = Method::all().nth(method).unwrap();
        let (memory, facts) = moments(seed, step).pop().unwrap();
        let mut order: Vec<usize> = (0..facts.len()).collect();
        order.shuffle(&mut Pcg64Mcg::seed_from_u64(seed));
        let reordered = order.iter().map(|&i| facts[i]).collect();
        let before = q_of(method, Architecture::default(), (memory.clone(), facts), seed);
        let after = q_of(method, Architecture::default(), (memory, reordered), seed);
        prop_assert_eq!(before.len(), after.len());
        for (place, q) in after.iter().enumerate() {
            let was = before[if after.len() == 1 { 0 } else { order[place] }];
            prop_assert!(approx::abs_diff_eq!(q[..], was[..], epsilon = 5e-11));
        }
    }
}
