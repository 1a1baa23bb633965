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
            for (role, span) in [(Role::Transfer, transfers), (Role::Evict, evictions)] {
                let (records, slopes) =
                    (&traces[role as usize].records[span.clone()], &mut slopes[role as usize][span]);
                weigh_draws(role, records, slopes, future, own_return, terms);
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
    role: Role,
    records: &[Record],
    slopes: &mut [f32],
    future: f32,
    own_return: impl Fn(Fact) -> f32,
    terms: &Terms<'_>,
) {
    let variance = |record: &Record| record.chance * (1.0 - record.chance);
    // Over the draws that steer nothing: their number, and the sums of score, own credit and variance.
    let (mut count, mut scores, mut credits, mut variances) = (0, 0.0, 0.0, 0.0);
    for (record, slope) in records.iter().zip(&mut *slopes) {
        let score = f32::from(record.kept) - record.chance;
        let mut credit = future * score;
        if !(terms.whole)(record.fact) {
            credit = own_return(record.fact) * score;
            (count, scores, credits, variances) =
                (count + 1, scores + score, credits + credit, variances + variance(record));
        }
        // The entropy of a coin falls by margin · p (1 - p) as its margin grows.
        *slope = terms.entropy * record.margin * variance(record) - credit;
    }
    // Raising all values alike evicts the same entries, so there the total is known to be 0.
    let total = if role == Role::Evict && count == records.len() { 0.0 } else { future * scores };
    if variances > 0.0 {
        for (record, slope) in records.iter().zip(slopes).filter(|(record, _)| !(terms.whole)(record.fact)) {
            *slope -= (total - credits) * variance(record) / variances;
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
            *weight = libm::expf((record.margin - top).max(-30.0));
            all += *weight;
            right += *weight * f32::from(is_right(record));
        }
        for (record, slope) in candidates.iter().zip(own) {
            *slope *= if right > 0.0 { 1.0 / all - f32::from(is_right(record)) / right } else { 0.0 };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fact(head: usize, tail: usize) -> Fact {
        Fact::new(Name::at(head), Name::at(9), Name::at(tail))
    }

    fn record(step: u32, fact: Fact, margin: f32, kept: bool) -> Record {
        Record { step, fact, margin, chance: 1.0 / (1.0 + (-margin).exp()), kept, opens: None }
    }

    #[test]
    fn the_ranking_slopes_pass_a_central_difference_check() {
        let asked = [Asked { question: fact(0, 0).question(Part::Tail), truth: Name::at(1), right: false }];
        let loss = |v: [f32; 3]| -((v[0].exp() + v[2].exp()) / v.iter().map(|v| v.exp()).sum::<f32>()).ln();
        let (values, mut slopes) = ([0.3, 1.1, -0.4], [0.0; 3]);
        let mut records = [(1, 0), (2, 1), (1, 2)].map(|(tail, i)| record(0, fact(0, tail), values[i], true));
        records[0].opens = Some(asked[0].question);
        grade_rankings(&records, &mut slopes, &asked);
        for (i, slope) in slopes.into_iter().enumerate() {
            let moved = |step: f32| loss(std::array::from_fn(|j| values[j] + if i == j { step } else { 0.0 }));
            assert!((slope - (moved(0.01) - moved(-0.01)) / 0.02).abs() < 1e-3);
        }
    }

    /// Two facts are kept at step 0, with even odds. The question about the first is right at
    /// step 2 here and wrong in the group's other episode; step 0's question is too early to count.
    #[test]
    fn a_draw_is_credited_with_the_discounted_advantage_of_later_steps_only() {
        let episode = |right| {
            let asked = Asked { question: fact(0, 1).question(Part::Tail), truth: Name::at(1), right };
            Outcomes { asked: vec![asked; 2], ends: vec![1, 1, 2] }
        };
        let (group, mut traces, mut ledger) =
            ([episode(true), episode(false)], <[Trace; 3]>::default(), Ledger::default());
        traces[0].records = vec![record(0, fact(0, 1), 0.0, true), record(0, fact(2, 1), 0.0, true)];
        ledger.open(group.iter());
        for (whole, slopes) in [(true, [-0.125, -0.125]), (false, [-0.1875, -0.0625])] {
            ledger.settle(&group[0], &traces, &Terms { discount: 0.5, entropy: 0.0, whole: &|_| whole });
            assert_eq!(ledger.slopes[0], slopes);
        }
    }
}
