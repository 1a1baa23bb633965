//! From a group of episodes to the gradient of each recorded value.
//!
//! A draw that kept (a = 1) or dropped (a = 0) with chance p has the score `a - p`, and REINFORCE
//! weighs it by the discounted advantage of the steps after it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::fact::{Fact, Name, Part, Question};
use crate::policy::scorer::{Record, Role, Trace};

/// A question that was asked.
#[derive(Clone, Copy, Debug)]
pub(super) struct Asked {
    pub question: Question,
    pub truth: Name,
    pub right: bool,
}

/// The questions of one episode.
#[derive(Clone, Debug, Default)]
pub(super) struct Outcomes {
    pub asked: Vec<Asked>,
    /// Where each step's questions end.
    pub ends: Vec<usize>,
}

impl Outcomes {
    fn step(&self, step: usize) -> Range<usize> {
        step.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[step]
    }
}

/// How to weigh a group's draws.
pub(super) struct Terms<'a> {
    pub discount: f32,
    pub entropy: f32,
    /// Whether a fact gets the whole return.
    pub whole: &'a dyn Fn(Fact) -> bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Ledger {
    /// For the group's nth question: the number of episodes that asked one, and that got it right.
    baseline: Vec<(f32, f32)>,
    /// For each question: its discounted advantage from some step on, and that step.
    own: FxHashMap<Question, (f32, usize)>,
    /// For each role: the loss's derivative by each recorded value.
    pub slopes: [Vec<f32>; 3],
}

impl Ledger {
    /// Notes how a group of episodes, which shared a seed, did on each question.
    pub fn open<'a>(&mut self, group: impl Iterator<Item = &'a Outcomes>) {
        self.baseline.clear();
        for outcomes in group {
            self.baseline.resize(self.baseline.len().max(outcomes.asked.len()), (0.0, 0.0));
            for (totals, asked) in self.baseline.iter_mut().zip(&outcomes.asked) {
                *totals = (totals.0 + 1.0, totals.1 + f32::from(asked.right));
            }
        }
    }

    /// Fills `slopes` for one episode of the group, walking it backward.
    pub fn settle(&mut self, outcomes: &Outcomes, traces: &[Trace; 3], terms: &Terms<'_>) {
        let Self { baseline, own, slopes } = self;
        own.clear();
        let mut left = traces.each_ref().map(|trace| trace.records.len());
        slopes.iter_mut().zip(left).for_each(|(slopes, len)| slopes.resize(len, 0.0));
        let (mut future, mut kinds) = (0.0, [false; 3]);
        for step in (0..outcomes.ends.len()).rev() {
            let [transfers, evictions, rankings] = [Role::Transfer, Role::Evict, Role::Rank].map(|role| {
                let records = &traces[role as usize].records[..left[role as usize]];
                left[role as usize] =
                    records.iter().rposition(|record| (record.step as usize) < step).map_or(0, |i| i + 1);
                left[role as usize]..records.len()
            });
            let decayed = |&(value, from): &(f32, usize)| value * terms.discount.powi((from - step) as i32);
            let own_return = |fact: Fact| {
                let parts = [Part::Head, Part::Relation, Part::Tail].into_iter().filter(|&part| kinds[part as usize]);
                parts.filter_map(|part| own.get(&fact.question(part))).map(decayed).sum()
            };
            for (role, span) in [(Role::Transfer as usize, transfers), (Role::Evict as usize, evictions)] {
                weigh_draws(&traces[role].records[span.clone()], &mut slopes[role][span], future, own_return, terms);
            }
            let (role, span) = (Role::Rank as usize, outcomes.step(step));
            grade_rankings(
                &traces[role].records[rankings.clone()],
                &mut slopes[role][rankings],
                &outcomes.asked[span.clone()],
            );

            for (asked, &(episodes, right)) in outcomes.asked[span.clone()].iter().zip(&baseline[span]) {
                // The reward less the mean of the other episodes'.
                let advantage = (f32::from(asked.right) * episodes - right) / (episodes - 1.0).max(1.0);
                if advantage != 0.0 {
                    future += advantage;
                    kinds[asked.question.missing() as usize] = true;
                    let total = own.entry(asked.question).or_insert((0.0, step));
                    *total = (decayed(total) + advantage, step);
                }
            }
            future *= terms.discount;
        }
    }
}

/// Slopes for the draws of one step, whose later steps had the advantage `future`.
///
/// A fact that steers no move changes only its own questions, and takes up a place. A place costs
/// the same whichever fact takes it, so the rest of the return is pooled over all such draws.
fn weigh_draws(
    records: &[Record],
    slopes: &mut [f32],
    future: f32,
    own_return: impl Fn(Fact) -> f32,
    terms: &Terms<'_>,
) {
    let variance = |record: &Record| record.chance * (1.0 - record.chance);
    let (mut pooled, mut total_variance) = (0.0, 0.0);
    for (record, slope) in records.iter().zip(&mut *slopes) {
        let score = f32::from(record.kept) - record.chance;
        let mut credited = future;
        if !(terms.whole)(record.fact) {
            credited = own_return(record.fact);
            pooled += (future - credited) * score;
            total_variance += variance(record);
        }
        // The entropy of a coin falls by margin · p (1 - p) as its margin grows.
        *slope = terms.entropy * record.margin * variance(record) - credited * score;
    }
    if pooled != 0.0 && total_variance > 0.0 {
        for (record, slope) in records.iter().zip(slopes).filter(|(record, _)| !(terms.whole)(record.fact)) {
            *slope -= pooled * variance(record) / total_variance;
        }
    }
}

/// Once a question is scored, each of its candidates is known to be right or wrong. The loss is
/// minus the logarithm of the softmax's share of the right ones. The records come in the order of
/// the questions.
fn grade_rankings(records: &[Record], mut slopes: &mut [f32], asked: &[Asked]) {
    let mut asked = asked.iter();
    for candidates in records.chunk_by(|_, next| next.opens.is_none()) {
        let own;
        (own, slopes) = slopes.split_at_mut(candidates.len());
        let asked = asked.find(|asked| Some(asked.question) == candidates[0].opens);
        let is_right =
            |record: &Record| asked.is_some_and(|asked| record.fact.part(asked.question.missing()) == asked.truth);
        let top = candidates.iter().map(|record| record.margin).fold(f32::MIN, f32::max);
        let (mut all, mut right) = (0.0, 0.0);
        for (record, weight) in candidates.iter().zip(&mut *own) {
            *weight = (record.margin - top).max(-30.0).exp();
            all += *weight;
            right += *weight * f32::from(is_right(record));
        }
        for (record, slope) in candidates.iter().zip(own) {
            *slope *= if right > 0.0 { 1.0 / all - f32::from(is_right(record)) / right } else { 0.0 };
        }
    }
}
