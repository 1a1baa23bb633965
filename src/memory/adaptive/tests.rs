//! The hazard model against its definitions, and what the policy must survive.

use super::hazard::{BATCH, Exposure, FeatureRows, gittins};
use super::table::{KeyState, Ticks};
use super::*;
use crate::hash::mix;
use crate::memory::nn::matrix::LANES;
use crate::memory::nn::plain::Plain;
use crate::memory::{Memory, MemoryConfig};

/// A model for 100 entries with arbitrary weights, and a key that uses a row of every feature.
fn uneven_model() -> (HazardModel<f64>, KeyState) {
    let mut model = HazardModel::<f64>::default();
    model.resize(100, 100);
    for (at, weight) in model.weights.iter_mut().enumerate() {
        *weight = (mix(at as u64 + 1) % 1000) as f64 / 1000.0 - 0.6;
    }
    let gaps = KeyState { gap: Ticks::of(300), previous_gap: Ticks::of(70), ..KeyState::new(0, 0, 77) };
    (model, KeyState { count: 200, since_request: Ticks::of(40), ..gaps })
}

/// The hazard at an age, straight from its definition.
fn hazard_at(model: &HazardModel<f64>, features: &FeatureRows, age: f64) -> f64 {
    let Some(bucket) = model.ends.iter().position(|&end| age <= end) else { return 0.0 };
    libm::exp2(features.iter().map(|start| model.weights[start + bucket]).sum()) / model.ends[bucket]
}

#[test]
fn the_gradient_is_that_of_the_likelihood_by_central_differences() {
    let (mut model, record) = uneven_model();
    let features = model.features(&record);
    for (from, to, requested) in [(0, 10, true), (0, 700, true), (40, 700, false), (130, 140, true), (0, 96, true)] {
        let loss = |model: &HazardModel<f64>| {
            let exposed: f64 = (from..to).map(|tick| hazard_at(model, &features, f64::from(tick) + 0.5)).sum();
            exposed - if requested { libm::log(hazard_at(model, &features, to.into())) } else { 0.0 }
        };
        let gradient = model.gradient(Plain, &features, Exposure { from: from.into(), to: to.into(), requested });
        for (start, bucket) in features.into_iter().flat_map(|start| (0..LANES).map(move |bucket| (start, bucket))) {
            let weight = model.weights[start + bucket];
            let [above, below] = [1e-5, -1e-5].map(|step| {
                model.weights[start + bucket] = weight + step;
                loss(&model)
            });
            model.weights[start + bucket] = weight;
            // The weights are logarithms to base 2.
            let measured = (above - below) / 2e-5 / std::f64::consts::LN_2;
            assert!((measured - gradient.0[bucket]).abs() < 1e-7, "{from}..{to}, bucket {bucket}: {measured}");
        }
    }
}

#[test]
fn the_index_is_the_best_ratio_of_requests_to_ticks_held() {
    let (model, record) = uneven_model();
    let features = model.features(&record);
    for age in [0, 30, 100, 1000] {
        let mut survival = 1.0;
        let mut held = 1.0;
        let mut best = 0.0f64;
        for tick in age..model.ends[LANES - 1] as u32 {
            held += survival;
            survival *= libm::exp(-hazard_at(&model, &features, f64::from(tick) + 0.5));
            best = best.max((1.0 - survival) / held);
        }
        let mut indices = [0.0; BATCH];
        gittins(&model, &[record], age, &mut indices);
        assert!((indices[0] / best - 1.0).abs() < 0.03, "age {age}: {} against {best}", indices[0]);
    }
}

#[test]
fn the_index_is_finite_at_the_greatest_hazards_and_ages() {
    for (entries, weight) in [(1, 50.0), (usize::MAX, 50.0), (usize::MAX, -50.0)] {
        let mut model = HazardModel::<f32>::default();
        model.resize(entries, entries);
        model.weights.fill(weight);
        for age in [0, 1000, u32::MAX] {
            let mut indices = [0.0; BATCH];
            gittins(&model, &[KeyState::new(0, 0, 0)], age, &mut indices);
            assert!(indices[0].is_finite() && indices[0].is_sign_positive(), "{entries}, {weight}, {age}");
        }
    }
}

#[test]
fn a_hazard_stays_with_its_age_when_the_buckets_move() {
    let (mut model, record) = uneven_model();
    let record = KeyState { since_request: Ticks::of(200), previous_gap: Ticks::of(100), ..record };
    let hazards = |model: &HazardModel<f64>| [80.0, 500.0].map(|age| hazard_at(model, &model.features(&record), age));
    let before = hazards(&model);
    for (entries, capacity) in [(200, usize::MAX), (50, 50)] {
        model.resize(entries, capacity);
        assert_eq!(hazards(&model), before);
    }
}

/// Asks for keys whose chance falls as 1/k, observes each that is missing, and gives the share of hits.
fn play(memory: &mut Memory, draws: std::ops::Range<u64>) -> f64 {
    let keys = draws.clone().map(|at| (libm::exp2((mix(mix(at + 1)) % 12_000) as f64 / 1000.0) as u64).to_string());
    let hit = |key: &String| {
        memory.ask(Query::Tail(key, "r")).is_some() || memory.observe([(&**key, "r", "t")]).decisions.is_empty()
    };
    keys.filter(hit).count() as f64 / draws.count() as f64
}

#[test]
fn the_clock_may_wrap() {
    let [wrapped, plain] = [(1 << 32) - 20_000, 1 << 31].map(|clock| {
        let adaptive = Adaptive { demand: Demand { clock, ..Demand::default() }, ..Adaptive::default() };
        play(&mut Memory::with_curator(MemoryConfig::newest_wins(200), adaptive).unwrap(), 0..40_000)
    });
    assert!((wrapped - plain).abs() < 0.01, "{wrapped} and {plain}");
}

#[test]
fn what_it_has_learned_serves_at_another_capacity_and_with_no_bound() {
    let mut memory = Memory::new(MemoryConfig::MAX_CAPACITY);
    play(&mut memory, 0..5000);
    assert!(memory.to_bytes().len() < 200 * memory.len());
    for capacity in [1000, 50, 300] {
        let (mut learned, mut carried) = (Parts::default(), Adaptive::default());
        crate::memory::unlocked(&mut memory.curator).save(&mut learned);
        carried.restore(&mut learned).unwrap();
        memory = Memory::with_curator(MemoryConfig::newest_wins(capacity), carried).unwrap();
        let [resized, fresh] = [&mut memory, &mut Memory::new(capacity)].map(|memory| {
            play(memory, 0..20_000);
            play(memory, 20_000..40_000)
        });
        assert!(resized > fresh - 0.01, "{capacity}: {resized} and {fresh}");
    }
}
