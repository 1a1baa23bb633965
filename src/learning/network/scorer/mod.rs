//! Our policies: a small network gives each fact or entry a value, from general features.
//!
//! A fact is kept if its value is at least 0. The joint policy has two more such networks: the
//! entries of least value are evicted, and the matching entry of most value answers. The whole
//! agent also values each move and, if it guesses, each of the task's answers.

mod agent;
mod crosses;
mod features;
mod guess;
mod moves;
mod trace;

use std::sync::Arc;

pub(crate) use agent::{ScoringAgent, WholeModel};
use crosses::Crosses;
pub(crate) use features::Omission;
use features::{Describer, FeatureRows};
pub(crate) use trace::{Contender, Draw, OpenMove, Ranked, Sampling, Trace, relative_exp};

use super::lexicon::Lexicon;
use crate::fact::{Question, Vocabulary};
use crate::memory::{Curator, Decision, EntryId, Stream, Values, View};
use crate::nn::{Bags, Layout, Params, Real, Scorer};

/// Eviction looks at this many entries, or at four for each one that must go if that is more, so
/// that its cost does not grow with the capacity.
const EVICTION_SAMPLE: usize = 24;
/// The newest matches that compete to answer.
const ANSWER_SAMPLE: usize = 32;

/// How much of the agent a policy learns. Each learns all that the one before it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Scope {
    Transfer,
    /// Eviction, and the ranking of answers.
    Joint,
    Moves,
    /// Answers that no fact gives.
    Guess,
}

/// A network for each decision that the policy makes.
#[derive(Clone, Debug)]
pub(crate) struct Scorers<T> {
    pub transfer: Scorer<T>,
    pub evict: Option<Scorer<T>>,
    pub rank: Option<Scorer<T>>,
    pub moves: Option<Scorer<T>>,
    pub guess: Option<Scorer<T>>,
}

impl<T> Scorers<T> {
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Scorer<T>> {
        let optional = [&mut self.evict, &mut self.rank, &mut self.moves, &mut self.guess];
        [&mut self.transfer].into_iter().chain(optional.into_iter().flatten())
    }
}

/// Everything about a scoring policy but its weights.
#[derive(Clone, Debug)]
pub(crate) struct ScorerDesign {
    scope: Scope,
    width: usize,
    describer: Describer,
}

impl ScorerDesign {
    pub fn new(scope: Scope, width: usize, without: Omission, vocabulary: &Vocabulary) -> Self {
        let table = FeatureRows::new(vocabulary);
        let lexicon = Lexicon::new(vocabulary, table.fallback());
        let crosses = Crosses { first_row: table.rows() };
        Self { scope, width, describer: Describer { table, crosses, lexicon, without, mentions: Vec::new() } }
    }

    /// Fresh networks, and the tensors that they read.
    pub fn scorers<T: Real>(&self) -> (Scorers<T>, Layout) {
        let mut layout = Layout::default();
        let table = self.describer.table;
        let mut scorer = |name, crosses| {
            Scorer::new(&mut layout, name, self.width, table.sections().chain(crosses), table.general_rows())
        };
        let crosses = Some(("crosses", Crosses::ROWS));
        let learns = |part| self.scope >= Scope::Joint && self.describer.without != part;
        let scorers = Scorers {
            transfer: scorer("transfer", None),
            evict: learns(Omission::Eviction).then(|| scorer("evict", None)),
            rank: learns(Omission::Ranking).then(|| scorer("rank", None)),
            moves: (self.scope >= Scope::Moves).then(|| scorer("moves", crosses)),
            guess: (self.scope >= Scope::Guess).then(|| scorer("guess", crosses)),
        };
        (scorers, layout)
    }

    /// A curator that acts greedily by these weights.
    pub fn curator(&self, params: Arc<Params<f32>>) -> ScoringCurator {
        let scorers = self.scorers().0;
        let describer = self.describer.clone();
        let (bags, ids, contenders) = Default::default();
        ScoringCurator { params, sampling: None, scorers, describer, bags, ids, contenders }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct ScoringCurator {
    pub params: Arc<Params<f32>>,
    /// `None` to act greedily.
    pub sampling: Option<Sampling>,
    scorers: Scorers<f32>,
    describer: Describer,
    bags: Bags,
    /// The id of each entry in `bags`.
    ids: Vec<EntryId>,
    contenders: Vec<Contender>,
}

impl Curator for ScoringCurator {
    fn transfer(&mut self, view: &View<'_>, _: &mut Stream, decisions: &mut Vec<Decision>) {
        self.bags.clear();
        self.describer.count_mentions(view, 1);
        view.facts.iter().for_each(|&fact| self.describer.describe(view, fact, None, None, &mut self.bags));
        self.describer.count_mentions(view, -1);
        for (i, value) in self.scorers.transfer.forward(&self.params, &self.bags).enumerate() {
            let keep = match &mut self.sampling {
                Some(sampling) => sampling.draw_transfer(view.memory.now(), view.facts[i], value, self.bags.get(i)),
                None => value >= 0.0,
            };
            decisions.push(Decision { keep, values: Some(Values { keep: value, drop: 0.0 }) });
        }
    }

    fn rank(&mut self, view: &View<'_>, question: Question, candidates: &mut Vec<(EntryId, f32)>) {
        let Some(scorer) = &mut self.scorers.rank else { return };
        let matches = view.memory.matches(question);
        let newest = || matches.iter().take(ANSWER_SAMPLE).enumerate();
        if matches.len() == 1 {
            return candidates.extend(matches.newest().map(|entry| (entry.id, 0.0)));
        }
        self.bags.clear();
        for (place, (_, entry)) in newest() {
            self.describer.describe(view, entry.fact, Some(entry), Some(place), &mut self.bags);
        }
        for ((place, (id, entry)), value) in newest().zip(scorer.forward(&self.params, &self.bags)) {
            candidates.push((id, value));
            if let Some(sampling) = self.sampling.as_mut().filter(|sampling| sampling.supervised) {
                let opens = (place == 0).then_some(question);
                let candidate = Ranked { step: view.memory.now() as u32, fact: entry.fact, value, opens };
                sampling.rankings.push(candidate, self.bags.get(place));
            }
        }
    }

    fn evict(&mut self, view: &View<'_>, excess: usize, victims: &mut Vec<(EntryId, f32)>) {
        let Self { scorers: Scorers { evict: Some(scorer), .. }, bags, ids, contenders, .. } = self else { return };
        let sample = EVICTION_SAMPLE.max(4 * excess);
        bags.clear();
        ids.clear();
        contenders.clear();
        self.describer.count_mentions(view, 1);
        // Like a clock's hand, the sample moves on through the store with each step.
        for entry in view.memory.scan((view.memory.now() as usize).wrapping_mul(sample)).take(sample) {
            contenders.push(Contender {
                fact: entry.fact,
                index: ids.len(),
                serial: entry.serial,
                value: 0.0,
                drawn: 0.0,
            });
            ids.push(entry.id);
            self.describer.describe(view, entry.fact, Some(entry), None, bags);
        }
        self.describer.count_mentions(view, -1);
        for (contender, value) in contenders.iter_mut().zip(scorer.forward(&self.params, bags)) {
            (contender.value, contender.drawn) = (value, value);
        }
        match &mut self.sampling {
            Some(sampling) => sampling.draw_evictions(view.memory.now(), contenders, excess, bags),
            None => trace::lowest_first(contenders, excess),
        }
        victims.extend(contenders[..excess].iter().map(|contender| (ids[contender.index], contender.value)));
    }
}
