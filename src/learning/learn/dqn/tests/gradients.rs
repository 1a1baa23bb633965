//! Central differences on the whole loss, and properties of the Q-values.

use proptest::prelude::*;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use super::{DISCOUNT, OwnedTransition, QDesign, Situation, q_values, world};
use crate::agent::{Episode, Symbolic};
use crate::env::{Environment, Purpose};
use crate::fact::{Fact, Part};
use crate::learning::learn::dqn::td::{Td, Weights};
use crate::learning::learn::reinforce::tests::trained_scorers;
use crate::learning::network::Architecture;
use crate::learning::network::q::Pass;
use crate::memory::{LongTerm, MemoryConfig};
use crate::nn::tests::{assert_gradient, random_params};
use crate::nn::{Layout, Params, SimdLevel};
use crate::{Method, Rule};

/// The first steps of a real episode.
fn situations(seed: u64, count: usize) -> Vec<Situation> {
    let mut episode = Episode::new(vec![world()]);
    let mut agent = Symbolic::new(MemoryConfig { capacity: 20, ..MemoryConfig::default() }, Rule::Random);
    episode.begin(&mut agent, 0, seed, Purpose::Score);
    let situation = |_| {
        episode.play(&mut agent);
        let facts = episode.upcoming().facts.clone();
        Situation { memory: agent.memory.clone(), question: Some(facts[0].question(Part::Tail)), facts }
    };
    (0..count).map(situation).collect()
}

fn steps(design: &QDesign, count: usize) -> Vec<OwnedTransition> {
    let (states, mut rng) = (design.states(situations(3, count + 1)), Pcg64Mcg::seed_from_u64(1));
    let step = |(i, pair): (usize, &[Vec<u32>])| {
        let actions = (0..16).map(|_| rng.random_range(0..2)).collect();
        OwnedTransition { state: pair[0].clone(), actions, reward: (i % 2) as f32, next: pair[1].clone(), done: i == 2 }
    };
    states.windows(2).enumerate().map(step).collect()
}

fn q_methods() -> impl Iterator<Item = Method> {
    Method::all().filter(|method| matches!(method, Method::Graph(..) | Method::Lstm | Method::Transformer))
}

#[test]
fn the_whole_loss_passes_a_gradient_check_for_every_network_and_shape() {
    let paper = Architecture::default();
    let shapes =
        [paper, Architecture { width: 20, depth: 3, self_loops: true }, Architecture { width: 6, depth: 1, ..paper }];
    let cases: Vec<_> = q_methods().flat_map(|method| shapes.map(|shape| (method, shape))).collect();
    cases.into_par_iter().with_max_len(1).for_each(|(method, architecture)| {
        let design = QDesign::of(method, architecture);
        let (layout, steps) = (design.layout(), steps(&design, 5));
        let (mut td, target) = (Td::new(&design, DISCOUNT), random_params(&layout, 2));
        let loss = |params: &Params<f64>, grads: &mut Params<f64>| {
            let weights = Weights { online: &mut params.clone(), target: &target, grads };
            let mut pairing = Pcg64Mcg::seed_from_u64(0);
            td.loss(weights, steps.len(), |i| steps[i].borrow(), architecture.self_loops.then_some(&mut pairing))
        };
        assert_gradient(&format!("{method} {architecture:?}"), &layout, loss);
    });
}

/// Ten f32 updates at one SIMD level.
fn trained(design: &QDesign, steps: &[OwnedTransition], level: SimdLevel) -> Params<f32> {
    let target = design.layout().initial(&mut Pcg64Mcg::seed_from_u64(0));
    let mut online = target.clone();
    level.run(|| design.ten_updates(steps, &mut online, &target));
    assert_ne!(online, target);
    online
}

/// The digest was taken with AVX-512, so a machine with only one of these levels is held to it too.
#[test]
fn avx2_avx_512_and_neon_give_the_same_bits() {
    for level in SimdLevel::available().into_iter().filter(|level| level.to_string() != "portable") {
        let designs = q_methods().map(|method| QDesign::of(method, Architecture::default()));
        let weights: Vec<_> = designs.map(|design| trained(&design, &steps(&design, 32), level)).collect();
        assert_eq!(crate::codec::digest(&(weights, trained_scorers(level))), 0xfbdf_cd65_5b3e_c44e, "{level}");
    }
}

fn q_of(method: Method, architecture: Architecture, memory: &LongTerm, facts: &[Fact], seed: u64) -> Vec<[f64; 2]> {
    let design = QDesign::of(method, architecture);
    let mut layout = Layout::default();
    let mut network = design.network::<f64>(&mut layout);
    let state =
        design.states(vec![Situation { memory: memory.clone(), facts: facts.to_vec(), question: None }]).remove(0);
    q_values(&mut *network, &random_params(&layout, seed), &[&state], Pass::Evaluate, None).as_chunks().0.to_vec()
}

/// Their heads have no senders, and their tail is the same room. Self-loops tell them apart.
#[test]
fn the_papers_gcn_gives_all_location_facts_of_a_step_the_same_values() {
    let world = world();
    let mut compared = 0;
    for Situation { memory, facts, .. } in situations(0, 60) {
        let spelled = facts.iter().map(|&fact| world.names().spell(fact)).enumerate();
        let locations = spelled
            .filter(|(_, [head, relation, _])| *relation == "at_location" && !["wall", "wardrobe"].contains(head));
        if let [(first, _), .., (last, _)] = locations.collect::<Vec<_>>()[..] {
            for self_loops in [false, true] {
                let architecture = Architecture { self_loops, ..Architecture::default() };
                let q = q_of(Method::GCN_LOCAL_STM, architecture, &memory, &facts, 0);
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
        let Situation { memory, facts, .. } = situations(seed, step).pop().unwrap();
        let mut order: Vec<usize> = (0..facts.len()).collect();
        order.shuffle(&mut Pcg64Mcg::seed_from_u64(seed));
        let reordered: Vec<_> = order.iter().map(|&i| facts[i]).collect();
        let before = q_of(method, Architecture::default(), &memory, &facts, seed);
        let after = q_of(method, Architecture::default(), &memory, &reordered, seed);
        prop_assert_eq!(before.len(), after.len());
        for (place, q) in after.iter().enumerate() {
            let was = before[if after.len() == 1 { 0 } else { order[place] }];
            prop_assert!(approx::abs_diff_eq!(q[..], was[..], epsilon = 5e-11));
        }
    }
}
