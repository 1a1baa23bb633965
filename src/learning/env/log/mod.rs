//! A recorded stream of facts, replayed as an environment.

mod expiry;
mod step;
mod vocabulary;

use std::collections::HashSet;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use expiry::Expiries;
pub use step::{LogQuestion, LogRow, LogStep, TextStep, Time};

use super::{Environment, Flow, MemoryUse, Move, Purpose, Scene, Timing};
use crate::codec::digest;
use crate::error::ensure;
use crate::fact::{Fact, Names, Vocabulary};
use crate::memory::Stream;
use crate::message::Piece::{Key, Setting};
use crate::message::message;
use crate::{Error, Result};

/// The most facts that one step may hold.
pub(crate) const MAX_FACTS_PER_STEP: usize = 100_000;
/// A training window holds this many times the capacity in facts, so that it is mostly spent full.
const WINDOW_FILLS: usize = 12;
const WINDOW_LEAST_STEPS: usize = 16;

/// The refusal of a log that asks nothing, with the mend.
pub(crate) fn no_questions(fault: &str) -> Error {
    let mend = "; add rows of kind question with the right answer as their tail, or be asked for each next step's \
        facts: that takes two steps, and no kind column or ";
    Error::Setting(message![fault, mend, Setting("columns", "kind=".into())])
}

/// The refusal of a step that holds too much, with the mend.
pub(crate) fn crowded_step(fault: String) -> Error {
    Error::Setting(message![fault, "; give them finer times, or a smaller ", Key("step")])
}

/// Where a log's questions come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Questions {
    /// Each step lists its own.
    Listed,
    /// Each fact of the next step is one question; the last step has none.
    NextStep,
}

impl Questions {
    /// How a memory is used on such a log. The next step's facts cannot be asked for before they
    /// arrive, and by then the step is committed.
    pub(crate) fn fit(self, usage: MemoryUse) -> MemoryUse {
        match (self, usage.timing) {
            (Self::NextStep, Timing::BeforeStoring) => MemoryUse { timing: Timing::AfterStoringInView, ..usage },
            _ => usage,
        }
    }
}

/// A log of facts. One episode is one pass over it; nothing is shuffled or explored.
#[derive(Clone, Debug)]
pub struct Log {
    names: Arc<Names>,
    steps: Arc<[LogStep]>,
    /// For each step: the places of each question that it asks with several truths.
    lists: Arc<[Vec<Vec<usize>>]>,
    /// For each step: the facts that expire as it begins.
    expiries: Arc<[Vec<Fact>]>,
    /// The steps that this log scores, of those it shares with its other parts.
    range: Range<usize>,
    /// The number of steps before those that are played first, unscored.
    lead: usize,
    usage: Option<MemoryUse>,
    pub(crate) step_size: Option<String>,
    /// The file that it was read from, which no output may replace.
    pub(crate) file: Option<PathBuf>,
    /// If it is one of several episodes: those of its names that are common in them all.
    shared_vocabulary: Option<Vocabulary>,
    questions: Questions,
    facts: usize,
}

impl Log {
    /// A log of `steps`, in time order, whose facts were interned in `names`.
    pub fn new(names: Names, steps: Vec<LogStep>, questions: Questions) -> Result<Self> {
        ensure!(!steps.is_empty(), "the log has no rows");
        ensure!(
            steps.iter().all(|step| step.episode == steps[0].episode),
            "the steps are of several episodes; make a log of each"
        );
        for LogStep { label, retractions, facts, questions, .. } in &steps {
            let rows = facts.len().max(questions.len()).max(retractions.len());
            if rows > MAX_FACTS_PER_STEP {
                return Err(crowded_step(format!(
                    "the step at {label} has {rows} rows and the limit is {MAX_FACTS_PER_STEP}"
                )));
            }
            let asked = questions.iter().flat_map(|asked| [asked.head, asked.relation].into_iter().chain(asked.truth));
            let mut used = facts.iter().chain(retractions).flat_map(|fact| fact.parts()).chain(asked);
            ensure!(
                used.all(|name| names.shared(name).is_some()),
                "the step at {label} uses a name that was interned in another table"
            );
        }
        let range = 0..steps.len();
        let (names, lists) = (Arc::new(names), steps.iter().map(LogStep::lists).collect());
        let mut pending = Expiries::new();
        let expiries = steps.iter().map(|step| pending.advance(step)).collect();
        let empty = Self {
            names,
            steps: steps.into(),
            lists,
            expiries,
            range: 0..0,
            lead: 0,
            usage: None,
            step_size: None,
            file: None,
            shared_vocabulary: None,
            questions,
            facts: 0,
        };
        Ok(empty.part(0, range))
    }

    /// The log that scores `range`, after playing from the step `first`.
    fn part(&self, first: usize, range: Range<usize>) -> Self {
        let facts = self.steps[range.clone()].iter().map(|step| step.facts.len()).sum();
        Self { lead: range.start - first, range, facts, shared_vocabulary: None, ..self.clone() }
    }

    /// The same log, played by the very memory that users embed. Otherwise the memory is the paper's.
    pub fn used_as(self, usage: MemoryUse) -> Self {
        Self { usage: Some(self.questions.fit(usage)), ..self }
    }

    /// The steps that are scored, in time order.
    pub fn steps(&self) -> &[LogStep] {
        &self.steps[self.range.clone()]
    }

    /// For each of those steps, the facts that expire as it begins.
    pub(crate) fn expiries(&self) -> &[Vec<Fact>] {
        &self.expiries[self.range.clone()]
    }

    /// Its value in the `episode` column, if it was read with one.
    pub fn episode(&self) -> Option<&str> {
        self.steps[0].episode.as_deref()
    }

    /// Where its questions come from.
    pub fn questions(&self) -> Questions {
        self.questions
    }

    /// The first four fifths of the steps, for training, and the last fifth, held out. That is scored
    /// after the steps before it have been played.
    pub fn hold_out(&self) -> Result<(Self, Self)> {
        let steps = self.range.len();
        ensure!(steps >= 4, "a log of {steps} steps is too short to hold a part out; give a separate test log");
        let cut = self.range.end - (steps / 5).max(2);
        let first = self.range.start - self.lead;
        Ok((self.part(first, self.range.start..cut), self.part(first, cut..self.range.end)))
    }

    /// Whether this log's first step is later than the last step of `earlier`. It is not if either
    /// has no times, or if one has dates and the other numbers.
    pub fn follows(&self, earlier: &Self) -> bool {
        let (first, last) = (self.steps().first(), earlier.steps().last());
        first.and_then(|step| step.time).zip(last.and_then(|step| step.time)).is_some_and(|(first, last)| first > last)
    }

    /// This log, scored after the steps of `earlier` have been played.
    pub fn after(&self, earlier: &Self) -> Result<Self> {
        let mut names = (*earlier.names).clone();
        let mut steps = earlier.steps().to_vec();
        steps.extend(self.steps().iter().map(|step| step.spell(&self.names).intern(&mut names)));
        let scored = earlier.range.len()..steps.len();
        let joined = Self::new(names, steps, self.questions)?;
        Ok(Self { usage: self.usage.clone(), step_size: self.step_size.clone(), ..joined }.part(0, scored))
    }

    /// How many of this log's steps `other` has too, with the same time and the same facts.
    pub fn steps_shared_with(&self, other: &Self) -> usize {
        let digests = |log: &Self| -> Vec<u64> {
            let spell = |step: &LogStep| step.facts.iter().map(|&fact| log.names.spell(fact)).collect::<Vec<_>>();
            log.steps().iter().map(|step| digest(&(&step.label, spell(step)))).collect()
        };
        let theirs: HashSet<u64> = digests(other).into_iter().collect();
        digests(self).into_iter().filter(|step| theirs.contains(step)).count()
    }

    /// The same for two logs that have the same steps, whatever their episodes are called.
    pub(crate) fn contents(&self) -> u64 {
        self.steps().iter().fold(0, |all, step| {
            let TextStep { label, retractions, facts, questions, .. } = step.spell(&self.names);
            let asked: Vec<_> = questions.iter().map(|asked| (&asked.head, &asked.relation, &asked.truth)).collect();
            digest(&(all, label, retractions, facts, asked))
        })
    }

    /// The number of steps in one training episode, for a memory of this capacity.
    fn window(&self, capacity: usize) -> usize {
        let steps = self.range.len();
        let filling = WINDOW_FILLS.saturating_mul(capacity).saturating_mul(steps) / self.facts.max(1);
        filling.max(WINDOW_LEAST_STEPS).min(steps)
    }

    fn show(&self, at: usize, scene: &mut Scene) {
        let at = self.range.start - self.lead + at;
        self.steps[at].show(&self.lists[at], scene);
        scene.expiries.extend(&self.expiries[at]);
        if self.questions == Questions::NextStep && at + 1 < self.range.end {
            self.steps[at + 1].foreshadow(scene);
        }
        if at < self.range.start {
            scene.hide_truths();
        }
    }
}

impl Environment for Log {
    /// The steps still to play.
    type State = Range<usize>;

    fn names(&self) -> &Names {
        &self.names
    }

    fn reset(&self, state: &mut Self::State, purpose: Purpose, stream: &mut Stream, scene: &mut Scene) {
        *state = match purpose {
            Purpose::Score => 0..self.lead + self.range.len(),
            Purpose::Train { capacity, .. } => {
                let window = self.window(capacity);
                let start = self.lead + stream.choice(self.range.len() - window + 1);
                start..start + window
            }
        };
        self.show(state.start, scene);
    }

    fn step(&self, state: &mut Self::State, _: Move, _: &mut Stream, scene: &mut Scene) -> Flow {
        state.start += 1;
        if state.start >= state.end {
            return Flow::Done;
        }
        self.show(state.start, scene);
        Flow::Continue
    }

    fn horizon(&self) -> Option<u64> {
        Some((self.lead + self.range.len()) as u64)
    }

    fn memory_use(&self) -> Option<&MemoryUse> {
        self.usage.as_ref()
    }

    fn step_size(&self) -> Option<String> {
        self.step_size.clone()
    }

    /// Retractions, expiries and declarations show in no scene's facts or questions.
    fn digest(&self) -> u64 {
        let retractions: Vec<_> = self
            .steps
            .iter()
            .enumerate()
            .flat_map(|(at, step)| step.retractions.iter().map(move |fact| (at, fact)))
            .collect();
        let usage = self.usage.as_ref().filter(|usage| !usage.relations.is_empty() || !usage.timing.short_term());
        let usage = usage.map(|usage| (usage.relations.lists(), usage.timing.short_term()));
        let hidden = if retractions.is_empty() && usage.is_none() { 0 } else { digest(&(retractions, usage)) };
        if self.expiries.iter().all(Vec::is_empty) { hidden } else { digest(&(hidden, &*self.expiries)) }
    }

    fn steers(&self, _: Fact) -> bool {
        false
    }

    fn is_recorded(&self) -> bool {
        true
    }

    fn vocabulary(&self) -> Vocabulary {
        self.shared_vocabulary.clone().unwrap_or_else(|| vocabulary::common(std::slice::from_ref(self)))
    }
}
