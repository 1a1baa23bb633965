//! Episodes, and the agents that play in them.

mod episode;
mod evaluate;
mod follower;
mod reasons;
mod survey;
mod symbolic;
mod transfer;
mod victims;

pub use episode::Episode;
pub(crate) use episode::SavedEpisode;
pub(crate) use evaluate::Pace;
pub use evaluate::Tally;
pub use follower::{Followed, Follower};
pub use reasons::{Guess, Reasons};
pub(crate) use survey::{Survey, fingerprint};
pub use symbolic::Symbolic;
pub use transfer::TransferEpisode;

pub use super::env::navigator::Navigator;
use super::env::{AnyEnvironment, Choices, MemoryUse, Move, Outlook, Scene};
pub use super::transfer::player;
use crate::fact::{Fact, Name, Names, Question};
use crate::memory::{LongTerm, Observation, Stream};

/// What an agent is told of a task before an episode. It holds nothing of the world's state.
#[derive(Clone, Copy)]
pub struct Briefing<'a> {
    env: &'a dyn AnyEnvironment,
    /// Equal for two briefings only if they are of one environment.
    pub(crate) id: u64,
}

impl<'a> Briefing<'a> {
    /// Every name that facts and questions use.
    pub fn names(self) -> &'a Names {
        self.env.names()
    }

    /// The answers and moves, if the task lists them.
    pub fn choices(self) -> Option<Choices> {
        self.env.choices()
    }

    /// How a [`Memory`](crate::Memory) is used on the task, if one is.
    pub fn memory_use(self) -> Option<&'a MemoryUse> {
        self.env.memory_use()
    }

    /// A new navigator of the kind that the task comes with, if any.
    pub fn navigator(self) -> Option<Box<dyn Navigator>> {
        self.env.navigator()
    }
}

/// What an agent is given at a step.
#[non_exhaustive]
pub struct Turn<'a> {
    /// The step's facts.
    pub observation: Observation<'a>,
    /// The step's questions.
    pub questions: &'a [Question],
    /// The facts that are taken back, before the others arrive.
    pub retractions: &'a [Fact],
    /// The facts whose time is up, before any are taken back.
    pub expiries: &'a [Fact],
    /// The places of each question that has several right answers. They take its best answers, in order.
    pub lists: &'a [Vec<usize>],
    /// The agent's random stream.
    pub stream: &'a mut Stream,
    pub(crate) env: Option<&'a dyn AnyEnvironment>,
}

impl<'a> Turn<'a> {
    #[inline]
    pub(crate) fn new(scene: &'a Scene, names: &'a Names, stream: &'a mut Stream) -> Self {
        let observation = Observation::new(&scene.facts, names);
        Self {
            observation,
            questions: scene.questions(),
            retractions: &scene.retractions,
            expiries: &scene.expiries,
            lists: &scene.lists,
            stream,
            env: None,
        }
    }

    /// What the step's facts tell of a move.
    pub fn outlook(&self, chosen: Move) -> Outlook {
        self.env.map_or(Outlook::Unknown, |env| env.outlook(chosen, self.observation.facts))
    }
}

/// Acts on an observation, then absorbs it.
pub trait Agent {
    /// Forgets the last episode.
    fn begin(&mut self, briefing: Briefing<'_>);

    /// Pushes one answer for each question, and chooses a move.
    fn act(&mut self, turn: Turn<'_>, answers: &mut Vec<Option<Name>>) -> Move;

    /// Takes in the observation that it acted on, after the world has moved.
    fn absorb(&mut self, _turn: Turn<'_>) {}

    /// Its memory of facts, if it keeps one. Only such an agent can be recorded.
    fn memory(&mut self) -> Option<&mut LongTerm> {
        None
    }

    /// What it would answer to a question that is not settled by the facts in view. It changes nothing.
    fn would_answer(&mut self, _observation: Observation<'_>, _question: Question) -> Option<Name> {
        None
    }

    /// What lay behind its last move and answers.
    fn reasons(&self) -> Reasons {
        Reasons::default()
    }
}

impl<A: Agent + ?Sized> Agent for Box<A> {
    fn begin(&mut self, briefing: Briefing<'_>) {
        (**self).begin(briefing);
    }

    fn act(&mut self, turn: Turn<'_>, answers: &mut Vec<Option<Name>>) -> Move {
        (**self).act(turn, answers)
    }

    fn absorb(&mut self, turn: Turn<'_>) {
        (**self).absorb(turn);
    }

    fn memory(&mut self) -> Option<&mut LongTerm> {
        (**self).memory()
    }

    fn would_answer(&mut self, observation: Observation<'_>, question: Question) -> Option<Name> {
        (**self).would_answer(observation, question)
    }

    fn reasons(&self) -> Reasons {
        (**self).reasons()
    }
}
