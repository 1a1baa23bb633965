//! Our policies: a small network gives each fact or entry a value, from general features.
//!
//! A fact is kept if its value is at least 0. The joint policy has two more such networks: the
//! entries of least value are evicted, and the matching entry of most value answers.

mod features;
mod network;

use std::sync::Arc;

pub(crate) use features::{Bags, MAX_NAMES};
pub(super) use features::{Describer, Table};
pub(crate) use network::Scorer;
use rand::Rng;
use rand_pcg::Pcg64Mcg;

use super::{Architecture, Method, Omission};
use crate::fact::{Fact, Question};
use crate::memory::{Curator, Decision, EntryId, Stream, Values, View};
use crate::nn::{Layout, Params, Real};

/// Eviction looks at this many entries, or at four for each one that must go if that is more, so
/// that its cost does not grow with the capacity.
const EVICTION_SAMPLE: usize = 24;
/// The newest matches that compete to answer.
const ANSWER_SAMPLE: usize = 32;
/// A draw whose outcome was this close to certain teaches nothing, and is not recorded.
const SETTLED: f32 = 0.002;

/// What a network's values are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Transfer,
    Evict,
    Rank,
}

/// A network for each [`Role`] that the policy has.
pub(crate) type Scorers<T> = [Option<Scorer<T>>; 3];

/// Declares the networks of a gradient policy in `layout`.
pub(super) fn scorers<T: Real>(
    layout: &mut Layout,
    method: Method,
    architecture: Architecture,
    table: Table,
) -> Scorers<T> {
    let Architecture { width, without, .. } = architecture;
    let joint = method == Method::GradientJoint;
    [
        ("transfer", true),
        ("evict", joint && without != Omission::Eviction),
        ("rank", joint && without != Omission::Ranking),
    ]
    .map(|(name, learned)| learned.then(|| Scorer::new(layout, name, width, table)))
}

/// One value that training will adjust.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Record {
    pub step: u32,
    pub fact: Fact,
    /// The log-odds of keeping the fact; for a ranking, the candidate's value.
    pub margin: f32,
    /// The sigmoid of `margin`.
    pub chance: f32,
    pub kept: bool,
    /// On the first candidate of a ranking: the question that it and those after it compete for.
    pub opens: Option<Question>,
}

/// The records of one role in an episode, each with its bag.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trace {
    pub records: Vec<Record>,
    pub bags: Bags,
}

/// What a curator needs in training, when it draws its decisions and records them.
#[derive(Clone, Debug)]
pub(crate) struct Sampling {
    pub rng: Pcg64Mcg,
    pub traces: [Trace; 3],
}

impl Sampling {
    /// Forgets the last episode's records, and draws from `rng` from now on.
    pub fn restart(&mut self, rng: Pcg64Mcg) {
        self.rng = rng;
        for Trace { records, bags } in &mut self.traces {
            records.clear();
            bags.clear();
        }
    }

    fn record(&mut self, role: Role, record: Record, bag: &[u16]) {
        let drawn = if record.kept { record.chance } else { 1.0 - record.chance };
        // A value that is not finite is recorded, so that the trainer stops on it.
        if role == Role::Rank || drawn < 1.0 - SETTLED || !record.margin.is_finite() {
            self.traces[role as usize].records.push(record);
            self.traces[role as usize].bags.push(bag);
        }
    }
}

impl Record {
    fn new(view: &View<'_>, fact: Fact, margin: f32) -> Self {
        let chance = 1.0 / (1.0 + libm::expf(-margin));
        Self { step: view.memory.now() as u32, fact, margin, chance, kept: true, opens: None }
    }
}

/// An entry that might be evicted.
#[derive(Clone, Copy, Debug)]
struct Candidate {
    id: EntryId,
    bag: usize,
    value: f32,
    /// The value, with noise in training.
    drawn: f32,
}

#[derive(Clone, Debug)]
pub(crate) struct ScoringCurator {
    pub params: Arc<Params<f32>>,
    /// `None` to act greedily.
    pub sampling: Option<Sampling>,
    scorers: Scorers<f32>,
    describer: Describer,
    bags: Bags,
    candidates: Vec<Candidate>,
}

impl ScoringCurator {
    pub(super) fn new(scorers: Scorers<f32>, describer: Describer, params: Arc<Params<f32>>) -> Self {
        Self { params, sampling: None, scorers, describer, bags: Bags::default(), candidates: Vec::new() }
    }
}

impl Curator for ScoringCurator {
    fn transfer(&mut self, view: &View<'_>, _: &mut Stream, decisions: &mut Vec<Decision>) {
        let Some(scorer) = &mut self.scorers[Role::Transfer as usize] else { return };
        self.bags.clear();
        self.describer.count_mentions(view, 1);
        view.facts.iter().for_each(|&fact| self.describer.describe(view, fact, None, None, &mut self.bags));
        self.describer.count_mentions(view, -1);
        for (i, value) in scorer.forward(&self.params, &self.bags).enumerate() {
            let mut keep = value >= 0.0;
            if let Some(sampling) = &mut self.sampling {
                let record = Record::new(view, view.facts[i], value);
                keep = sampling.rng.random::<f32>() < record.chance;
                sampling.record(Role::Transfer, Record { kept: keep, ..record }, self.bags.get(i));
            }
            decisions.push(Decision { keep, values: Some(Values { keep: value, drop: 0.0 }) });
        }
    }

    fn rank(&mut self, view: &View<'_>, question: Question) -> Option<EntryId> {
        let scorer = self.scorers[Role::Rank as usize].as_mut()?;
        let matches = view.memory.matches(question);
        let candidates = || matches.iter().take(ANSWER_SAMPLE).enumerate();
        if matches.len() == 1 {
            return candidates().next().map(|(_, (id, _))| id);
        }
        self.bags.clear();
        for (place, (_, entry)) in candidates() {
            self.describer.describe(view, entry.fact, Some(entry), Some(place), &mut self.bags);
        }
        let mut best = None;
        for ((place, (id, entry)), value) in candidates().zip(scorer.forward(&self.params, &self.bags)) {
            if best.is_none_or(|(_, top)| value > top) {
                best = Some((id, value));
            }
            if let Some(sampling) = &mut self.sampling {
                let record = Record { opens: (place == 0).then_some(question), ..Record::new(view, entry.fact, value) };
                sampling.record(Role::Rank, record, self.bags.get(place));
            }
        }
        best.map(|(id, _)| id)
    }

    fn evict(&mut self, view: &View<'_>, excess: usize, victims: &mut Vec<(EntryId, f32)>) {
        let Self { scorers: [_, Some(scorer), _], bags, candidates, .. } = self else { return };
        let sample = EVICTION_SAMPLE.max(4 * excess);
        bags.clear();
        candidates.clear();
        self.describer.count_mentions(view, 1);
        // Like a clock's hand, the sample moves on through the store with each step.
        for (id, entry) in view.memory.scan((view.memory.now() as usize).wrapping_mul(sample)).take(sample) {
            candidates.push(Candidate { id, bag: bags.len(), value: 0.0, drawn: 0.0 });
            self.describer.describe(view, entry.fact, Some(entry), None, bags);
        }
        self.describer.count_mentions(view, -1);
        for (candidate, value) in candidates.iter_mut().zip(scorer.forward(&self.params, bags)) {
            let noise = self.sampling.as_mut().map_or(0.0, |sampling| {
                let uniform: f32 = sampling.rng.sample(rand::distr::Open01);
                libm::logf(uniform / (1.0 - uniform))
            });
            (candidate.value, candidate.drawn) = (value, value + noise);
        }
        // Of equal values, the older entry goes first.
        let serial = |candidate: &Candidate| view.memory.entry(candidate.id).serial;
        let order = |a: &Candidate, b: &Candidate| a.drawn.total_cmp(&b.drawn).then_with(|| serial(a).cmp(&serial(b)));
        if excess < candidates.len() {
            candidates.select_nth_unstable_by(excess, order);
        }
        let (evicted, spared) = candidates.split_at_mut(excess);
        evicted.sort_unstable_by(order);
        victims.extend(evicted.iter().map(|candidate| (candidate.id, candidate.value)));

        // Given the others' noise, an entry stays exactly when its own logistic noise lifts it over
        // the nearest entry on the other side. So its fate is a coin with known odds, like a transfer.
        let (Some(sampling), Some(last), Some(first)) = (&mut self.sampling, evicted.last(), spared.first()) else {
            return;
        };
        for (side, bar, kept) in [(&*evicted, first.drawn, false), (&*spared, last.drawn, true)] {
            for candidate in side.iter().filter(|candidate| !kept || candidate.value - bar < -libm::logf(SETTLED)) {
                let record = Record::new(view, view.memory.entry(candidate.id).fact, candidate.value - bar);
                sampling.record(Role::Evict, Record { kept, ..record }, bags.get(candidate.bag));
            }
        }
    }
}
