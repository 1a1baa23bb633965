//! A recorded stream of facts, replayed as an environment.

mod step;

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

pub use step::{LogQuestion, LogRow, LogStep, TextStep, Time};

use super::{Environment, Flow, Move, Purpose, Scene};
use crate::Result;
use crate::codec::digest;
use crate::error::ensure;
use crate::fact::{Fact, Name, Names, Part, Vocabulary};
use crate::memory::Stream;

/// The mend for a log that asks nothing.
pub(crate) const ADD_QUESTIONS: &str = "add rows of kind question, or be asked for each next step's facts: that takes two steps, and no kind column or --columns kind=";
/// The most facts that one step may hold.
pub(crate) const MAX_FACTS_PER_STEP: usize = 100_000;
/// The mend for a step that holds more.
pub(crate) const FINER: &str = "give them finer times, or a smaller --step";
/// A training window holds this many times the capacity in facts, so that it is mostly spent full.
const WINDOW_FILLS: usize = 12;
const WINDOW_LEAST_STEPS: usize = 16;
/// Rarer names share the fallback embedding, which is how that embedding gets trained.
const VOCABULARY_LEAST_USES: u32 = 20;
const VOCABULARY_MOST_NAMES: usize = 4096;

/// Where a log's questions come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Questions {
    /// Each step lists its own.
    Listed,
    /// Each fact of the next step is one question; the last step has none.
    NextStep,
}

/// A log of facts. One episode is one pass over it; nothing is shuffled or explored.
#[derive(Clone, Debug)]
pub struct Log {
    names: Arc<Names>,
    steps: Arc<[LogStep]>,
    /// The steps that this log plays, of those it shares with its other parts.
    range: Range<usize>,
    questions: Questions,
    facts: usize,
}

impl Log {
    /// A log of `steps`, in time order, whose facts were interned in `names`.
    pub fn new(names: Names, steps: Vec<LogStep>, questions: Questions) -> Result<Self> {
        ensure!(!steps.is_empty(), "the log has no rows");
        for LogStep { label, retractions, facts, questions, .. } in &steps {
            let rows = facts.len().max(questions.len()).max(retractions.len());
            ensure!(
                rows <= MAX_FACTS_PER_STEP,
                "the step at {label} has {rows} rows and the limit is {MAX_FACTS_PER_STEP}; {FINER}"
            );
            let asked = questions.iter().flat_map(|asked| [asked.head, asked.relation].into_iter().chain(asked.truth));
            let mut used = facts.iter().chain(retractions).flat_map(|fact| fact.parts()).chain(asked);
            ensure!(
                used.all(|name| names.shared(name).is_some()),
                "the step at {label} uses a name that was interned in another table"
            );
        }
        let range = 0..steps.len();
        Ok(Self { names: Arc::new(names), steps: steps.into(), range: 0..0, questions, facts: 0 }.part(range))
    }

    fn part(&self, range: Range<usize>) -> Self {
        let facts = self.steps[range.clone()].iter().map(|step| step.facts.len()).sum();
        Self { range, facts, ..self.clone() }
    }

    /// The steps, in time order.
    pub fn steps(&self) -> &[LogStep] {
        &self.steps[self.range.clone()]
    }

    /// Where its questions come from.
    pub fn questions(&self) -> Questions {
        self.questions
    }

    /// The first four fifths of the steps, for training, and the last fifth, held out.
    pub fn hold_out(&self) -> Result<(Self, Self)> {
        let steps = self.range.len();
        ensure!(steps >= 4, "a log of {steps} steps is too short to hold a part out; give a separate test log");
        let cut = self.range.end - (steps / 5).max(2);
        Ok((self.part(self.range.start..cut), self.part(cut..self.range.end)))
    }

    /// Whether this log's first step is later than the last step of `earlier`. It is not if either
    /// has no times, or if one has dates and the other numbers.
    pub fn follows(&self, earlier: &Self) -> bool {
        let (first, last) = (self.steps().first(), earlier.steps().last());
        first.and_then(|step| step.time).zip(last.and_then(|step| step.time)).is_some_and(|(first, last)| first > last)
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

    /// The number of steps in one training episode, for a memory of this capacity.
    fn window(&self, capacity: usize) -> usize {
        let steps = self.range.len();
        let filling = WINDOW_FILLS.saturating_mul(capacity).saturating_mul(steps) / self.facts.max(1);
        filling.max(WINDOW_LEAST_STEPS).min(steps)
    }

    fn show(&self, at: usize, scene: &mut Scene) {
        let steps = self.steps();
        scene.facts.extend(&steps[at].facts);
        let ask = |fact: Fact| scene.ask(fact.question(Part::Tail), fact.tail);
        match self.questions {
            Questions::Listed => steps[at].questions.iter().filter_map(|question| question.fact()).for_each(ask),
            Questions::NextStep => steps.get(at + 1).iter().flat_map(|next| &next.facts).copied().for_each(ask),
        }
    }

    /// The commonest names in `parts` of the facts.
    fn common(&self, parts: &[Part]) -> Vec<String> {
        let mut uses = vec![0u32; self.names.bound()];
        for fact in self.steps().iter().flat_map(|step| &step.facts) {
            parts.iter().for_each(|&part| uses[fact.part(part).index()] += 1);
        }
        let text = |index: usize| self.names.text(Name::at(index));
        let mut common: Vec<_> = (0..uses.len()).filter(|&i| uses[i] >= VOCABULARY_LEAST_USES).collect();
        common.sort_by_key(|&i| (std::cmp::Reverse(uses[i]), text(i)));
        common.iter().take(VOCABULARY_MOST_NAMES).map(|&i| text(i).to_owned()).collect()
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
            Purpose::Score => 0..self.range.len(),
            Purpose::Train { capacity, .. } => {
                let window = self.window(capacity);
                let start = stream.choice(self.range.len() - window + 1);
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
        Some(self.range.len() as u64)
    }

    fn steers(&self, _: Fact) -> bool {
        false
    }

    fn is_recorded(&self) -> bool {
        true
    }

    fn vocabulary(&self) -> Vocabulary {
        Vocabulary { entities: self.common(&[Part::Head, Part::Tail]), relations: self.common(&[Part::Relation]) }
    }
}
