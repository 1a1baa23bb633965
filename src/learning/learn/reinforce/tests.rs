//! The scorers and the estimator, against central differences.

use approx::assert_abs_diff_eq;
use ndarray::Array1;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::estimator::{Estimator, Graded, Gradients, Objective, Rewards};
use super::quiz::{gain, level, worth};
use crate::env::Environment;
use crate::env::room::{Preset, World};
use crate::fact::{Fact, Name, Part};
use crate::learning::network::scorer::{Contender, Draw, Omission, Ranked, Sampling, Scope, ScorerDesign};
use crate::nn::tests::assert_gradient;
use crate::nn::{Adam, Bags, Params, SimdLevel};

fn design(scope: Scope, width: usize) -> ScorerDesign {
    ScorerDesign::new(scope, width, Omission::Nothing, &World::preset(Preset::Large02).vocabulary())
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
        let (mut scorers, layout) = design(Scope::Guess, width).scorers::<f64>();
        let bags = bags();
        let loss = |params: &Params<f64>, grads: &mut Params<f64>| {
            let half_squares = scorers.iter_mut().map(|scorer| {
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
pub(crate) fn trained_scorers(level: SimdLevel) -> Params<f32> {
    let (mut scorers, layout) = design(Scope::Joint, 16).scorers::<f32>();
    let (mut params, mut grads) = (layout.initial(&mut Pcg64Mcg::seed_from_u64(0)), layout.zeros());
    let (bags, mut adam) = (bags(), Adam::new(&layout));
    level.run(|| {
        for _ in 0..10 {
            for scorer in scorers.iter_mut() {
                let values: Vec<f32> = scorer.forward(&params, &bags).collect();
                scorer.backward(&params, &mut grads, &bags, &values);
            }
            adam.step(&mut params, &mut grads, 0.01, 1.0);
        }
    });
    params
}

#[test]
fn a_policy_saved_before_a_feature_existed_gives_it_no_weight() {
    let layout = design(Scope::Guess, 16).scorers::<f32>().1;
    let mut saved = layout.export(&layout.initial::<f32>(&mut Pcg64Mcg::seed_from_u64(0)));
    let place = saved.iter().position(|tensor| tensor.name == "evict.features.idle").unwrap();
    let mut idle = saved.remove(place);
    let read = layout.export(&layout.import(&saved).unwrap());
    assert!(idle.values.iter().all(|&value| value != 0.0));
    idle.values.fill(0.0);
    saved.insert(place, idle);
    assert_eq!(read, saved);

    saved[place].name = "evict.features.newer".into();
    assert!(layout.import(&saved).unwrap_err().to_string().contains("upgrade"));
}

fn fact(head: usize, tail: usize) -> Fact {
    Fact::new(Name::at(head), Name::at(9), Name::at(tail))
}

fn asked(fact: Fact, right: bool) -> Graded {
    Graded { question: fact.question(Part::Tail), truth: fact.tail, reward: right.into() }
}

fn objective<'a>(discount: f32, steers: &'a dyn Fn(Fact) -> bool) -> Objective<'a> {
    Objective { discount, entropy: 0.0, move_entropy: 0.0, rent: 0.0, steers, steering: 1.0 }
}

#[test]
fn the_ranking_and_guessing_gradients_pass_a_central_difference_check() {
    let values = [0.3, 1.1, -0.4];
    let loss = |v: [f32; 3]| {
        let [a, b, c] = v.map(libm::expf);
        -libm::logf((a + c) / (a + b + c))
    };
    let rewards = Rewards { asked: vec![asked(fact(0, 1), false)], ends: vec![1] };
    let (mut sampled, mut estimator) = (Sampling::default(), Estimator::default());
    for (i, tail) in [1, 2, 1].into_iter().enumerate() {
        let opens = (i == 0).then_some(rewards.asked[0].question);
        let candidate = Ranked { step: 0, fact: fact(0, tail), value: values[i], opens };
        sampled.rankings.push(candidate, &[]);
        sampled.guesses.push(candidate, &[]);
    }
    estimator.set_baselines([&rewards].into_iter());
    let gradients = estimator.gradients(&rewards, &sampled, &objective(1.0, &|_| true));
    assert_eq!(gradients.guesses, gradients.rankings);
    for (i, &gradient) in gradients.rankings.iter().enumerate() {
        let moved = |step: f32| loss(std::array::from_fn(|j| values[j] + if i == j { step } else { 0.0 }));
        assert_abs_diff_eq!(gradient, (moved(0.01) - moved(-0.01)) / 0.02, epsilon = 1e-3);
    }
}

/// Two facts are kept at step 0, with even odds. The question about the first is right at step 2
/// here and wrong in the group's other episode; step 0's question is too early to count.
#[test]
fn a_draw_is_credited_with_the_discounted_advantage_of_later_steps_only() {
    let group = [true, false].map(|right| Rewards { asked: vec![asked(fact(0, 1), right); 2], ends: vec![1, 1, 2] });
    let (mut sampled, mut estimator) = (Sampling::default(), Estimator::default());
    sampled.transfers.items = [0, 2].map(|head| Draw::new(0, fact(head, 1), 0.0, true)).to_vec();
    estimator.set_baselines(group.iter());
    for (steers, expected) in [(true, [-0.125, -0.125]), (false, [-0.1875, -0.0625])] {
        assert_eq!(estimator.gradients(&group[0], &sampled, &objective(0.5, &|_| steers)).transfers, expected);
    }
}

const VALUES: [f64; 4] = [0.8, -0.5, 0.1, 1.4];
/// How often each entry is asked for after the eviction.
const ASKINGS: [usize; 4] = [3, 0, 1, 2];

/// The expected reward when the two lowest of `value + logistic noise` go, by quadrature: an entry
/// stays if at least two of the other three fall below it.
fn expected_reward(values: [f64; 4]) -> f64 {
    let below = |x: f64, entry: usize| 1.0 / (1.0 + libm::exp(values[entry] - x));
    let stays = |entry: usize| {
        let density = |x: f64| {
            let [a, b, c] = [1, 2, 3].map(|other| below(x, (entry + other) % 4));
            below(x, entry) * (1.0 - below(x, entry)) * (a * b + a * c + b * c - 2.0 * a * b * c)
        };
        Array1::range(-30.0, 30.0, 0.01).mapv(density).sum() * 0.01
    };
    (0..4).map(|entry| ASKINGS[entry] as f64 * stays(entry)).sum()
}

/// Plays that eviction once, and asks its questions at the next step.
fn evict_two(sampled: &mut Sampling) -> Rewards {
    let mut contenders: [_; 4] = std::array::from_fn(|index| Contender {
        fact: fact(index, 0),
        index,
        serial: index as u64,
        value: VALUES[index] as f32,
        drawn: 0.0,
    });
    sampled.draw_evictions(0, &mut contenders, 2, &empty_bags());
    let stays = |entry: usize| contenders[2..].iter().any(|contender| contender.index == entry);
    let asked: Vec<_> = (0..4).flat_map(|entry| vec![asked(fact(entry, 0), stays(entry)); ASKINGS[entry]]).collect();
    Rewards { ends: vec![0, asked.len()], asked }
}

fn empty_bags() -> Bags {
    Bags { rows: Vec::new(), ends: vec![0; VALUES.len()] }
}

/// The mean estimate of the objective's gradient by each of `VALUES`, over 100,000 groups of two episodes.
/// Where nothing steers, it checks that each pooled eviction's gradients sum to 0.
fn mean_estimate(objective: &Objective<'_>, play: impl Fn(&mut Sampling) -> Rewards) -> [f64; 4] {
    const GROUPS: u64 = 100_000;
    let mut pair = [(); 2].map(|()| Sampling::default());
    let mut estimator = Estimator::default();
    let mut sums = [0.0; 4];
    for group in 0..GROUPS {
        let rewards = [0, 1].map(|i| {
            pair[i].restart(Pcg64Mcg::seed_from_u64(2 * group + i as u64));
            play(&mut pair[i])
        });
        estimator.set_baselines(rewards.iter());
        for (rewards, sampled) in rewards.iter().zip(&pair) {
            let Gradients { evictions, moves, .. } = estimator.gradients(rewards, sampled, objective);
            if !(objective.steers)(fact(0, 0)) {
                assert_abs_diff_eq!(evictions.iter().sum::<f32>(), 0.0, epsilon = 1e-5);
            }
            let entries = sampled.evictions.items.iter().map(|draw| draw.fact.head.index());
            for (index, gradient) in entries.zip(evictions).chain(moves.iter_mut().enumerate()) {
                sums[index] -= f64::from(*gradient);
            }
        }
    }
    sums.map(|sum| sum / (2 * GROUPS) as f64)
}

/// Holds `means` to the central differences of `expected` at `VALUES`.
fn assert_slopes(means: [f64; 4], expected: impl Fn([f64; 4]) -> f64) {
    for (index, mean) in means.into_iter().enumerate() {
        let moved = |step: f64| expected(std::array::from_fn(|i| VALUES[i] + if i == index { step } else { 0.0 }));
        assert_abs_diff_eq!(mean, (moved(1e-4) - moved(-1e-4)) / 2e-4, epsilon = 0.01);
    }
}

/// With whole returns the estimate is unbiased. Its terms are under 6, so the mean of 200,000 has a
/// standard error under 0.003, and the gradients run from 0.05 to 0.4.
#[test]
fn the_eviction_estimate_averages_to_the_gradient_of_the_expected_reward() {
    assert_slopes(mean_estimate(&objective(1.0, &|_| true), evict_two), expected_reward);
}

/// The pooled estimate trades a little bias for less noise. It must still sum to 0, as the true
/// gradient does, and raise the entries that are asked for most.
#[test]
fn the_pooled_eviction_estimate_sums_to_zero_and_favours_the_entries_asked_for_most() {
    let means = mean_estimate(&objective(1.0, &|_| false), evict_two);
    assert!(means[0] > means[3] && means[3] > 0.0 && 0.0 > means[2] && means[2] > means[1], "{means:?}");
}

/// A move is drawn from the softmax of `VALUES`, and the next step rewards it by `ASKINGS`. The
/// estimate's terms have a standard deviation under 0.7, so the mean of 200,000 has a standard
/// error under 0.002, and the entropy bonus alone moves the gradients by 0.03 to 0.25.
#[test]
fn the_move_estimate_averages_to_the_gradient_of_the_expected_reward_and_the_entropy() {
    let expected = |values: [f64; 4]| {
        let total: f64 = values.map(libm::exp).iter().sum();
        let term =
            |(value, reward): (f64, usize)| libm::exp(value) / total * (reward as f64 - value + libm::log(total));
        values.into_iter().zip(ASKINGS).map(term).sum::<f64>()
    };
    let play = |sampled: &mut Sampling| {
        let taken = sampled.draw_move(0, VALUES.iter().map(|&value| value as f32), &empty_bags());
        Rewards { asked: (0..3).map(|k| asked(fact(k, 0), k < ASKINGS[taken])).collect(), ends: vec![0, 3] }
    };
    assert_slopes(mean_estimate(&Objective { move_entropy: 1.0, ..objective(1.0, &|_| true) }, play), expected);
}

#[test]
fn rent_has_the_gradient_of_the_probability_of_keeping_and_spares_evictions() {
    let draw = |logit| Draw::new(0, fact(0, 1), logit, true);
    let (mut sampled, mut estimator) = (Sampling::default(), Estimator::default());
    (sampled.transfers.items, sampled.evictions.items) = (vec![draw(0.7)], vec![draw(0.7)]);
    let rewards = Rewards { asked: vec![], ends: vec![0] };
    let gradients = estimator.gradients(&rewards, &sampled, &Objective { rent: 3.0, ..objective(1.0, &|_| true) });
    let slope = (draw(0.71).probability - draw(0.69).probability) / 0.02;
    assert_abs_diff_eq!(gradients.transfers[0], 3.0 * slope, epsilon = 1e-3);
    assert_eq!(gradients.evictions, [0.0]);
}

#[test]
fn a_gain_counts_what_is_found_or_lost_and_not_what_stays_known() {
    let gains = |steps: &[u8]| steps.iter().scan(0, |known, &right| Some(gain(known, right == 1))).collect::<Vec<_>>();
    assert_eq!(gains(&[0, 1, 1, 1, 1, 1, 1, 0, 0]), [0.0, 1.0, 0.75, 0.5, 0.25, 0.0, 0.0, -1.0, -0.75]);
    assert_eq!(gains(&[1, 0, 1, 0, 1, 0, 1, 0])[4..], [0.5, -0.5, 0.5, -0.5]);
}

#[test]
fn a_potential_is_worth_less_toward_the_end_and_nothing_at_the_last_quiz() {
    assert!((0..7).all(|left| worth(left) == 0.0));
    assert_abs_diff_eq!(worth(13), 0.7 * (0..7).map(|k| libm::powf(0.97, k as f32)).sum::<f32>(), epsilon = 1e-4);
    let levels = [true, true, false, false].into_iter().scan(0, |known, right| Some(level(known, right, 10.0)));
    assert_eq!(levels.collect::<Vec<_>>(), [(7.0, 5.0), (7.0, 10.0), (0.0, 5.0), (0.0, 0.0)]);
}
