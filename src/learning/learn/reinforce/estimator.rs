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
use crate::learning::network::scorer::{Draw, OpenMove, Ranked, Sampling};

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
        (self.step, self.whole, self.asked_for) = (steps, 0.0, [false; 3]);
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
        (*total, *from) = (*total * self.powers[*from - self.step] + advantage, self.step);
    }

    /// `G_t(i)`.
    fn of_fact(&self, fact: Fact) -> f32 {
        let parts = [Part::Head, Part::Relation, Part::Tail].into_iter().filter(|&part| self.asked_for[part as usize]);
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

/// Of the items before `end`, those of `step`, which then moves `end` to their start.
fn take_step<T>(items: &[T], end: &mut usize, step: usize, step_of: impl Fn(&T) -> u32) -> Range<usize> {
    let start = items[..*end].iter().rposition(|item| (step_of(item) as usize) < step).map_or(0, |i| i + 1);
    start..std::mem::replace(end, start)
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
        let (transfers, evictions, rankings) =
            (&sampled.transfers.items, &sampled.evictions.items, &sampled.rankings.items);
        let (moves, guesses) = (&sampled.moves.items, &sampled.guesses.items);
        let mut ends = [transfers.len(), evictions.len(), rankings.len(), moves.len(), guesses.len()];
        gradients.transfers.resize(ends[0], 0.0);
        gradients.evictions.resize(ends[1], 0.0);
        gradients.rankings.resize(ends[2], 0.0);
        gradients.moves.resize(ends[3], 0.0);
        gradients.guesses.resize(ends[4], 0.0);

        returns.restart(rewards.ends.len(), objective.discount);
        for step in (0..rewards.ends.len()).rev() {
            returns.step_back();
            let span = take_step(transfers, &mut ends[0], step, |draw| draw.step);
            draw_gradients(&transfers[span.clone()], &mut gradients.transfers[span], returns, objective, false);
            let span = take_step(evictions, &mut ends[1], step, |draw| draw.step);
            draw_gradients(&evictions[span.clone()], &mut gradients.evictions[span], returns, objective, true);
            let span = take_step(moves, &mut ends[3], step, |open| open.step);
            move_gradients(&moves[span.clone()], &mut gradients.moves[span], returns.whole, objective.move_entropy);

            let questions = rewards.of_step(step);
            for (end, candidates, gradients) in
                [(2, rankings, &mut gradients.rankings), (4, guesses, &mut gradients.guesses)]
            {
                let span = take_step(candidates, &mut ends[end], step, |candidate| candidate.step);
                ranking_gradients(&candidates[span.clone()], &mut gradients[span], &rewards.asked[questions.clone()]);
            }
            for (asked, baseline) in rewards.asked[questions.clone()].iter().zip(&baselines[questions]) {
                let advantage = baseline.advantage(asked.reward);
                if advantage != 0.0 {
                    returns.add(asked.question, advantage);
                }
            }
        }
        gradients
    }
}

/// `β z v - g` for the draws of one step. `relative` says that only the differences of their values
/// matter, as in an eviction.
fn draw_gradients(draws: &[Draw], gradients: &mut [f32], returns: &Returns, objective: &Objective<'_>, relative: bool) {
    let variance = |draw: &Draw| draw.probability * (1.0 - draw.probability);
    let rent = if relative { 0.0 } else { objective.rent };
    // Over the draws that steer nothing: their number, Σ s, Σ G_t(j) s and Σ v.
    let (mut pooled, mut scores, mut own_terms, mut variances) = (0, 0.0, 0.0, 0.0);
    for (draw, gradient) in draws.iter().zip(&mut *gradients) {
        let score = f32::from(draw.kept) - draw.probability;
        let mut estimate = returns.whole * score * objective.steering;
        if !(objective.steers)(draw.fact) {
            estimate = returns.of_fact(draw.fact) * score;
            pooled += 1;
            scores += score;
            own_terms += estimate;
            variances += variance(draw);
        }
        *gradient = (objective.entropy * draw.logit + rent) * variance(draw) - estimate;
    }
    // Raising all values alike evicts the same entries, so there the sum of all g is known to be 0.
    let total = if relative && pooled == draws.len() { 0.0 } else { returns.whole * scores };
    if variances > 0.0 {
        for (draw, gradient) in draws.iter().zip(gradients).filter(|(draw, _)| !(objective.steers)(draw.fact)) {
            *gradient -= (total - own_terms) * variance(draw) / variances;
        }
    }
}

/// `β p (log p + H) - G_t (a - p)` for the moves that were open at one step.
fn move_gradients(moves: &[OpenMove], gradients: &mut [f32], whole_return: f32, bonus: f32) {
    let mut entropy = 0.0;
    for (open, logarithm) in moves.iter().zip(&mut *gradients) {
        *logarithm = libm::logf(open.probability);
        entropy -= open.probability * *logarithm;
    }
    for (open, gradient) in moves.iter().zip(gradients) {
        let score = f32::from(open.taken) - open.probability;
        *gradient = bonus * open.probability * (*gradient + entropy) - whole_return * score;
    }
}

/// The loss of a ranking is `-log Σ softmax(values)` over its right candidates, or 0 if none is
/// right. The rankings come in the order of their questions.
fn ranking_gradients(rankings: &[Ranked], mut gradients: &mut [f32], asked: &[Graded]) {
    let mut asked = asked.iter();
    for candidates in rankings.chunk_by(|_, next| next.opens.is_none()) {
        let weights;
        (weights, gradients) = gradients.split_at_mut(candidates.len());
        let asked = asked.find(|asked| Some(asked.question) == candidates[0].opens);
        let is_right = |candidate: &Ranked| {
            f32::from(asked.is_some_and(|asked| candidate.fact.part(asked.question.missing()) == asked.truth))
        };
        let top = candidates.iter().map(|candidate| candidate.value).fold(f32::MIN, f32::max);
        let (mut all, mut right) = (0.0, 0.0);
        for (candidate, weight) in candidates.iter().zip(&mut *weights) {
            *weight = libm::expf((candidate.value - top).max(-30.0));
            all += *weight;
            right += *weight * is_right(candidate);
        }
        for (candidate, weight) in candidates.iter().zip(weights) {
            *weight *= if right > 0.0 { 1.0 / all - is_right(candidate) / right } else { 0.0 };
        }
    }
}
