//! Where facts and questions come from: the [`Environment`] trait, and fact logs.

pub mod log;
mod survey;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
pub(crate) use survey::{Survey, fingerprint};

use crate::fact::{Fact, Name, Names, Question, Vocabulary};
use crate::memory::{LongTerm, Stream, View};

/// What an environment shows and asks at one step.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scene {
    /// The observation, in emitted order.
    pub facts: Vec<Fact>,
    questions: Vec<Question>,
    truths: Vec<Name>,
}

impl Scene {
    /// Adds a question. Only the episode sees its right answer; the agent does not.
    #[inline]
    pub fn ask(&mut self, question: Question, truth: Name) {
        self.questions.push(question);
        self.truths.push(truth);
    }

    /// The questions, in order.
    pub fn questions(&self) -> &[Question] {
        &self.questions
    }

    /// The right answer to each question.
    pub fn truths(&self) -> &[Name] {
        &self.truths
    }

    /// Empties the scene, for a caller that steps an environment without an agent.
    pub fn clear(&mut self) {
        self.facts.clear();
        self.questions.clear();
        self.truths.clear();
    }
}

/// An agent's move, numbered by the environment. One that has no moves ignores it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Move(pub u32);

/// Whether an episode has more steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Flow {
    /// There is another step.
    Continue,
    /// That was the last step.
    Done,
}

/// What an episode is for. An environment may ignore it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Scoring: play the task whole and as it is.
    Score,
    /// Training or validation: a part of a long task will do, if it is long enough to matter to a
    /// memory of this capacity.
    Train {
        /// The capacity of the memory in training.
        capacity: usize,
        /// Whether to vary what a policy should not learn by heart, such as the question order.
        vary: bool,
    },
}

/// The fixed answers and moves that the end-to-end baselines choose among.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choices {
    /// Every possible answer.
    pub answers: Vec<String>,
    /// The number of moves.
    pub moves: u32,
}

/// A task that shows facts and asks questions. Only the first three methods are required.
///
/// The value is the task's fixed description, shared by all threads; an episode's progress lives
/// in [`Self::State`]. Draw anything random from the stream, so that a seed fixes an episode.
pub trait Environment: Sync {
    /// An episode in progress. It is saved in training checkpoints.
    type State: Default + Send + Serialize + DeserializeOwned;

    /// Every name that facts and questions use.
    fn names(&self) -> &Names;

    /// Starts an episode, overwriting `state`, and fills the empty `scene` with the first step.
    fn reset(&self, state: &mut Self::State, purpose: Purpose, stream: &mut Stream, scene: &mut Scene);

    /// Makes a move and fills the empty `scene` with the next step. After the last step, `scene`
    /// may hold a final observation or stay empty.
    fn step(&self, state: &mut Self::State, chosen: Move, stream: &mut Stream, scene: &mut Scene) -> Flow;

    /// The symbolic agent's move, chosen from the observation and the memory alone. `state` is
    /// there for a planner's own notes.
    fn navigate(
        &self,
        _state: &mut Self::State,
        _facts: &[Fact],
        _memory: &mut LongTerm,
        _stream: &mut Stream,
    ) -> Move {
        Move::default()
    }

    /// Whether storing `fact` can change a move. Saying no, where that is so, lets policy
    /// gradients credit the fact with its own questions, which is far less noisy.
    fn steers(&self, _fact: Fact) -> bool {
        true
    }

    /// Whether training episodes replay fixed data, whose names a policy could learn by heart.
    fn is_recorded(&self) -> bool {
        false
    }

    /// Up to 64 flags about `fact` for the gradient policies, from observation and memory only.
    fn features(&self, _fact: Fact, _view: &View<'_>) -> u64 {
        0
    }

    /// The names worth an embedding of their own. The default is all of them.
    fn vocabulary(&self) -> Vocabulary {
        let all: Vec<String> = self.names().iter().map(String::from).collect();
        Vocabulary { entities: all.clone(), relations: all }
    }

    /// The answers and moves of a task that asks one `(head, relation, ?)` a step. Without them
    /// the LSTM and Transformer baselines cannot play.
    fn choices(&self) -> Option<Choices> {
        None
    }

    /// A digest of whatever one episode would not reveal. Checkpoints and saved runs are tied to it.
    fn digest(&self) -> u64 {
        0
    }
}
