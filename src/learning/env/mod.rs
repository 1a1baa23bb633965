//! Where facts and questions come from: the [`Environment`] trait, and fact logs.

mod erased;
pub mod log;
pub(super) mod navigator;
mod scene;

use std::sync::Arc;

pub use erased::Environments;
pub(crate) use erased::{AnyEnvironment, AnyState};
use navigator::Navigator;
pub(crate) use scene::SavedScene;
pub use scene::Scene;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::fact::{Fact, Name, Names, Question, Vocabulary};
use crate::memory::{Relations, Stream, View};

/// An agent's move, numbered by the environment. One that has no moves ignores it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Move(pub u32);

/// What an observation tells of a move before it is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outlook {
    /// Nothing.
    Unknown,
    /// That it cannot be made now.
    Blocked,
    /// The fact that will then show where the agent is, such as `(robot, is_in, hall)`.
    Leads(Fact),
}

/// Whether an episode has more steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// There is another step.
    Continue,
    /// That was the last step, and the task is over.
    Done,
    /// That was the last step, but the task could have gone on. DQN still values what would follow.
    Cut,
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

/// The fixed answers and moves that an agent which learns them chooses among.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choices {
    /// Every possible answer.
    pub answers: Vec<String>,
    /// The number of moves.
    pub moves: u32,
}

/// When a step's questions are asked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Timing {
    /// Before its facts are stored, while they are in short-term memory and so can answer, as in the paper.
    #[default]
    BeforeStoring,
    /// After they are stored or dropped, with all of them still in view.
    AfterStoringInView,
    /// After that, from long-term memory alone, as in `observe` and then `ask`.
    AfterStoring,
}

impl Timing {
    /// Whether the step's own facts answer its questions, stored or not.
    pub fn short_term(self) -> bool {
        self != Self::AfterStoring
    }

    /// Whether the step is stored before its questions.
    pub fn commits_first(self) -> bool {
        self != Self::BeforeStoring
    }
}

/// How a task is played by the very memory that users embed, with its guarantees.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryUse {
    /// What is declared of the relations.
    pub relations: Arc<Relations>,
    /// When a step's questions are asked.
    pub timing: Timing,
}

impl MemoryUse {
    /// A use with these declarations. `short_term` says whether a step's own facts answer its questions.
    pub fn new(relations: Relations, short_term: bool) -> Self {
        let timing = if short_term { Timing::BeforeStoring } else { Timing::AfterStoring };
        Self { relations: Arc::new(relations), timing }
    }
}

/// A task that shows facts and asks questions. Only the first three methods are required.
///
/// The value is the task's fixed description, shared by all threads; an episode's progress lives
/// in [`Self::State`]. Draw anything random from the stream, which the agent does not share, so
/// that a seed gives the same episode under any policy that makes the same moves.
pub trait Environment: Sync {
    /// An episode in progress. It is saved in training checkpoints.
    type State: Default + Send + Serialize + DeserializeOwned + 'static;

    /// Every name that facts and questions use.
    fn names(&self) -> &Names;

    /// Starts an episode, overwriting `state`, and fills the empty `scene` with the first step.
    fn reset(&self, state: &mut Self::State, purpose: Purpose, stream: &mut Stream, scene: &mut Scene);

    /// Makes a move and fills the empty `scene` with the next step. After the last step, `scene`
    /// may hold a final observation or stay empty.
    fn step(&self, state: &mut Self::State, chosen: Move, stream: &mut Stream, scene: &mut Scene) -> Flow;

    /// The most steps in an episode, which is cut there. Declare it if only some moves end one.
    fn horizon(&self) -> Option<u64> {
        None
    }

    /// The navigator for agents that bring none. It goes to the agent, and never sees the state.
    /// Without one, such agents make the default move.
    fn navigator(&self) -> Option<Box<dyn Navigator>> {
        None
    }

    /// How a [`Memory`](crate::Memory) is used on this task. Without that, the agent's memory is the
    /// paper's, which does just as its curator says.
    fn memory_use(&self) -> Option<&MemoryUse> {
        None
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

    /// The answers and moves. Without them no method can learn to move. The LSTM and Transformer
    /// baselines also need the task to ask one `(head, relation, ?)` a step.
    fn choices(&self) -> Option<Choices> {
        None
    }

    /// The span of time that makes one step, if the source has times. A policy records it, so that its
    /// use on steps of another size can be pointed out.
    fn step_size(&self) -> Option<String> {
        None
    }

    /// What the observation `facts` alone tells of a move. Where it names the place that the move
    /// leads to, a learned navigator can look that place up in its memory.
    fn outlook(&self, _chosen: Move, _facts: &[Fact]) -> Outlook {
        Outlook::Unknown
    }

    /// Calls `grade` with each question that this step could have asked, its right answer, and the
    /// probability of asking it, in the same number and order at every step. The `gradient` methods then train
    /// on these in place of the questions that are asked, which is far less noisy. No agent sees them when it acts.
    fn quiz(&self, _state: &Self::State, _grade: &mut dyn FnMut(Question, Name, f32)) {}

    /// A digest of whatever one episode would not reveal. Checkpoints and saved runs are tied to it.
    fn digest(&self) -> u64 {
        0
    }
}
