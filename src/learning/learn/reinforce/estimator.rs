//! From a group of episodes to the gradient of the loss by each recorded value.
//!
//! The episodes of a group share a seed, so each is the others' baseline. With r a question's reward
//! and u the step that asks it:
//!
//! ```text
//! advantage   A = r - mean of r over the group's other episodes
//! return      G_t = Σ γ^(u - t) A over the questions with u > t
//! own return  G_t(i) = the same sum over the questions that fact i could answer
//! ```
//!
//! A draw i at step t has the logit z, the probability p = σ(z) and the outcome a, which is 1 to keep.
//! Its score is s = ∂ log P(a) / ∂z = a - p, with the variance v = p (1 - p). REINFORCE estimates
//! the return's gradient as
//!
//! ```text
//! g_i = G_t s_i                                                 if the fact can change a move
//! g_i = G_t(i) s_i + (v_i / Σ v_j) Σ (G_t - G_t(j)) s_j         if it cannot
//! ```
//!
//! A fact that steers nothing affects only its own questions, and takes up a place. A place costs the
//! same whichever fact takes it, so the second term pools the rest of the return over the step's
//! draws j of that kind. With an entropy bonus β, the loss's gradient is `β z v - g`.
//!
//! The first form is weighted by the objective's `steering`.
//!
//! A transfer may also pay a rent ρ for its place, which adds `ρ v`.
//!
//! A move is drawn from the softmax p of the open moves' values. With a = 1 for the one taken, and H
//! the entropy of p, the loss's gradient by a move's value is `β p (log p + H) - G_t (a - p)`.
//!
//! Ranking and guessing need no estimate: once a question is scored, each candidate is known to be right or wrong.

use std::ops::Range;

use crate::fact::{Fact, Name, Part, Question};
use crate::hash::FastMap;
use crate::learning::network::scorer::{Draw, OpenMove, Ranked, Sampling, Trace, relative_exp};

/// A question that was asked.
#[derive(Clone, Copy, Debug)]
pub(super) struct Graded {
    pub question: Question,
    pub truth: Name,
    /// 1 for a right answer and 0 for a wrong one, unless the question is from a quiz.
    pub reward: f32,
}

/// The questions of one episode.
#[derive(Clone, Debug, Default)]
pub(super) struct Rewards {
    pub asked: Vec<Graded>,
    /// Where each step's questions end.
    pub ends: Vec<usize>,
}

impl Rewards {
    fn of_step(&self, step: usize) -> Range<usize> {
        step.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[step]
    }
}

/// The terms of the objective.
pub(super) struct Objective<'a> {
    pub discount: f32,
    /// The entropy bonus of transfers and evictions, and that of moves.
    pub entropy: f32,
    pub move_entropy: f32,
    /// The cost of keeping a fact.
    pub rent: f32,
    /// Whether storing a fact can change a move.
    pub steers: &'a dyn Fn(Fact) -> bool,
    /// The weight of the return credited to such a fact.
    pub steering: f32,
}

/// How a group did on its nth question.
#[derive(Clone, Copy, Debug, Default)]
struct GroupBaseline {
    episodes: f32,
    rewards: f32,
}

impl GroupBaseline {
    /// The reward less the mean of the other episodes'.
    fn advantage(self, reward: f32) -> f32 {
        (reward * self.episodes - self.rewards) / (self.episodes - 1.0).max(1.0)
    }
}

/// The returns after one step, as an episode is walked backward.
#[derive(Clone, Debug, Default)]
struct Returns {
    step: usize,
    /// `G_t`.
    whole: f32,
    /// For each question: the return of its askings as seen from the earliest so far, and that step.
    own: FastMap<Question, (f32, usize)>,
    /// Whether any of those questions lacks its head, its relation, its tail.
    asked_for: [bool; 3],
    /// `γ^k` for each k.
    powers: Vec<f32>,
}

impl Returns {
    fn restart(&mut self, steps: usize, discount: f32) {
        self.step = steps;
        self.whole = 0.0;
        self.asked_for = [false; 3];
        self.own.clear();
        self.powers.clear();
        self.powers.extend(std::iter::successors(Some(1.0), |power| Some(power * discount)).take(steps + 1));
    }

    fn step_back(&mut self) {
        self.step -= 1;
        self.whole *= self.powers[1];
    }

    /// Counts a question of this step, for the draws of earlier ones.
    fn add(&mut self, question: Question, advantage: f32) {
        self.whole += advantage;
        self.asked_for[question.missing() as usize] = true;
        let (total, from) = self.own.entry(question).or_insert((0.0, self.step));
        *total = *total * self.powers[*from - self.step] + advantage;
        *from = self.step;
    }

    /// `G_t(i)`.
    fn of_fact(&self, fact: Fact) -> f32 {
        let parts = Part::ALL.into_iter().filter(|&part| self.asked_for[part as usize]);
        let askings = parts.filter_map(|part| self.own.get(&fact.question(part)));
        askings.map(|&(total, from)| total * self.powers[from - self.step]).sum()
    }
}

/// The loss's gradient by each value in a [`Sampling`].
#[derive(Clone, Debug, Default)]
pub(super) struct Gradients {
    pub transfers: Vec<f32>,
    pub evictions: Vec<f32>,
    pub rankings: Vec<f32>,
    pub moves: Vec<f32>,
    pub guesses: Vec<f32>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Estimator {
    baselines: Vec<GroupBaseline>,
    returns: Returns,
    gradients: Gradients,
}

/// Walks a trace backward. Each call takes the items of one step, the latest first, with their places in `gradients`.
fn by_step<'a, T>(
    trace: &'a Trace<T>,
    gradients: &'a mut Vec<f32>,
    step_of: impl Fn(&T) -> u32,
) -> impl FnMut(usize) -> (&'a [T], &'a mut [f32]) {
    gradients.resize(trace.items.len(), 0.0);
    let mut earlier = &mut gradients[..];
    move |step| {
        let items = &trace.items[..earlier.len()];
        let start = items.iter().rposition(|item| (step_of(item) as usize) < step).map_or(0, |i| i + 1);
        (&items[start..], earlier.split_off_mut(start..).unwrap_or_default())
    }
}

impl Estimator {
    /// Notes how a group of episodes, which shared a seed, did on each question.
    pub fn set_baselines<'a>(&mut self, group: impl Iterator<Item = &'a Rewards>) {
        self.baselines.clear();
        for Rewards { asked, .. } in group {
            self.baselines.resize(self.baselines.len().max(asked.len()), GroupBaseline::default());
            for (baseline, asked) in self.baselines.iter_mut().zip(asked) {
                baseline.episodes += 1.0;
                baseline.rewards += asked.reward;
            }
        }
    }

    /// The gradients of one episode of the group.
    pub fn gradients(&mut self, rewards: &Rewards, sampled: &Sampling, objective: &Objective<'_>) -> &mut Gradients {
        let Self { baselines, returns, gradients } = self;
        let mut transfers = by_step(&sampled.transfers, &mut gradients.transfers, |draw| draw.step);
        let mut evictions = by_step(&sampled.evictions, &mut gradients.evictions, |draw| draw.step);
        let mut moves = by_step(&sampled.moves, &mut gradients.moves, |open| open.step);
        let mut rankings = by_step(&sampled.rankings, &mut gradients.rankings, |ranked| ranked.step);
        let mut guesses = by_step(&sampled.guesses, &mut gradients.guesses, |ranked| ranked.step);

        returns.restart(rewards.ends.len(), objective.discount);
        for step in (0..rewards.ends.len()).rev() {
            returns.step_back();
            draw_gradients(transfers(step), DrawKind::Transfer, returns, objective);
            draw_gradients(evictions(step), DrawKind::Eviction, returns, objective);
            move_gradients(moves(step), returns.whole, objective.move_entropy);

            let questions = rewards.of_step(step);
            let asked = &rewards.asked[questions.clone()];
            ranking_gradients(rankings(step), asked);
            ranking_gradients(guesses(step), asked);
            for (asked, baseline) in asked.iter().zip(&baselines[questions]) {
                let advantage = baseline.advantage(asked.reward);
                if advantage != 0.0 {
                    returns.add(asked.question, advantage);
                }
            }
        }
        drop((transfers, evictions, moves, rankings, guesses));
        gradients
    }
}

#[derive(Clone, Copy, PartialEq)]
enum DrawKind {
    Transfer,
    Eviction,
}

/// Sums over the draws j of one step that steer nothing.
#[derive(Default)]
struct Pooled {
    draws: usize,
    /// `Σ s_j`, `Σ G_t(j) s_j` and `Σ v_j`.
    scores: f32,
    own_estimates: f32,
    variances: f32,
}

/// `(β z + ρ) v - g` for the draws of one step.
fn draw_gradients(
    (draws, gradients): (&[Draw], &mut [f32]),
    kind: DrawKind,
    returns: &Returns,
    objective: &Objective<'_>,
) {
    let variance = |draw: &Draw| draw.probability * (1.0 - draw.probability);
    let rent = if kind == DrawKind::Transfer { objective.rent } else { 0.0 };
    let mut pooled = Pooled::default();
    for (draw, gradient) in draws.iter().zip(&mut *gradients) {
        let score = f32::from(draw.kept) - draw.probability;
        let estimate = if (objective.steers)(draw.fact) {
            returns.whole * score * objective.steering
        } else {
            let own_estimate = returns.of_fact(draw.fact) * score;
            pooled.draws += 1;
            pooled.scores += score;
            pooled.own_estimates += own_estimate;
            pooled.variances += variance(draw);
            own_estimate
        };
        *gradient = (objective.entropy * draw.logit + rent) * variance(draw) - estimate;
    }
    // Raising all values alike evicts the same entries, so there the sum of all g is known to be 0.
    let sums_to_zero = kind == DrawKind::Eviction && pooled.draws == draws.len();
    let total = if sums_to_zero { 0.0 } else { returns.whole * pooled.scores };
    if pooled.variances > 0.0 {
        for (draw, gradient) in draws.iter().zip(gradients).filter(|(draw, _)| !(objective.steers)(draw.fact)) {
            *gradient -= (total - pooled.own_estimates) * variance(draw) / pooled.variances;
        }
    }
}

/// `β p (log p + H) - G_t (a - p)` for the moves that were open at one step.
fn move_gradients((moves, gradients): (&[OpenMove], &mut [f32]), whole_return: f32, bonus: f32) {
    // Each gradient's place holds `log p` until the entropy is known.
    let mut entropy = 0.0;
    for (open, logarithm) in moves.iter().zip(&mut *gradients) {
        *logarithm = libm::logf(open.probability);
        entropy -= open.probability * *logarithm;
    }
    for (open, gradient) in moves.iter().zip(gradients) {
        let logarithm = *gradient;
        let score = f32::from(open.taken) - open.probability;
        *gradient = bonus * open.probability * (logarithm + entropy) - whole_return * score;
    }
}

/// The rankings of one step, which come in the order of their questions.
fn ranking_gradients((rankings, mut gradients): (&[Ranked], &mut [f32]), asked: &[Graded]) {
    let mut asked = asked.iter();
    for candidates in rankings.chunk_by(|_, next| next.opens.is_none()) {
        let graded = asked.find(|asked| Some(asked.question) == candidates[0].opens);
        let is_right = |fact: Fact| graded.is_some_and(|asked| fact.part(asked.question.missing()) == asked.truth);
        ranking_gradient(candidates, is_right, gradients.split_off_mut(..candidates.len()).unwrap_or_default());
    }
}

/// The loss is `-log Σ softmax(values)` over the right candidates, or 0 if none is right. With `e = exp(value)`,
/// its gradient is `e / Σ e`, less `e / Σ e of the right ones` for one that is right.
fn ranking_gradient(candidates: &[Ranked], is_right: impl Fn(Fact) -> bool, gradients: &mut [f32]) {
    let top = candidates.iter().map(|candidate| candidate.value).fold(f32::MIN, f32::max);
    let mut all = 0.0;
    let mut right = 0.0;
    for (candidate, e) in candidates.iter().zip(&mut *gradients) {
        *e = relative_exp(candidate.value, top);
        all += *e;
        right += *e * f32::from(is_right(candidate.fact));
    }
    for (candidate, e) in candidates.iter().zip(gradients) {
        *e *= if right > 0.0 { 1.0 / all - f32::from(is_right(candidate.fact)) / right } else { 0.0 };
    }
}
