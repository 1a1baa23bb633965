//! The one episode loop, and the agents that play in it.

mod evaluate;
mod player;
mod symbolic;

pub use evaluate::{Tally, evaluate};
pub(crate) use player::Either;
pub use player::player;
use serde::{Deserialize, Serialize};
pub use symbolic::Symbolic;

use crate::env::{Environment, Flow, Move, Purpose, Scene};
use crate::fact::{Fact, Name, Question};
use crate::memory::Stream;

/// What an agent is given at a step. It decides from `facts`, `questions` and its memory; `env` and
/// `state` are there to be handed to the environment's own methods, and not to be looked into.
pub struct Turn<'a, E: Environment> {
    /// The environment, for its names, features and planner.
    pub env: &'a E,
    /// To hand on to [`Environment::navigate`].
    pub state: &'a mut E::State,
    /// The observation.
    pub facts: &'a [Fact],
    /// The questions.
    pub questions: &'a [Question],
    /// The episode stream.
    pub stream: &'a mut Stream,
}

/// Acts on an observation, then absorbs it.
pub trait Agent {
    /// Forgets the last episode.
    fn begin(&mut self);

    /// Pushes one answer for each question, and chooses a move.
    fn act<E: Environment>(&mut self, turn: Turn<'_, E>, answers: &mut Vec<Option<Name>>) -> Move;

    /// Takes in the observation that it acted on, after the world has moved.
    fn absorb<E: Environment>(&mut self, turn: Turn<'_, E>);
}

/// An episode in progress. Training, scoring and explaining all go through [`Episode::step`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Episode<State> {
    state: State,
    stream: Stream,
    upcoming: Scene,
    played: Scene,
    answers: Vec<Option<Name>>,
    tally: Tally,
    flow: Flow,
}

impl<State: Default> Default for Episode<State> {
    /// An episode that is over, until [`Episode::reset`] starts it.
    fn default() -> Self {
        Self {
            state: State::default(),
            stream: Stream::new(0),
            upcoming: Scene::default(),
            played: Scene::default(),
            answers: Vec::new(),
            tally: Tally::default(),
            flow: Flow::Done,
        }
    }
}

impl<State> Episode<State> {
    /// Starts the episode with this seed, for the environment and the agent alike.
    pub fn reset<E: Environment<State = State>>(
        &mut self,
        env: &E,
        agent: &mut impl Agent,
        seed: u64,
        purpose: Purpose,
    ) {
        (self.stream, self.tally, self.flow) = (Stream::new(seed), Tally::default(), Flow::Continue);
        self.upcoming.clear();
        env.reset(&mut self.state, purpose, &mut self.stream, &mut self.upcoming);
        agent.begin();
    }

    /// Plays one step: answer, explore, move the world, transfer, evict. Returns the number of
    /// right answers.
    ///
    /// # Panics
    /// If the episode is over.
    #[inline]
    pub fn step<E: Environment<State = State>>(&mut self, env: &E, agent: &mut impl Agent) -> u64 {
        assert!(!self.is_over(), "the episode is over; reset it");
        std::mem::swap(&mut self.played, &mut self.upcoming);
        let Self { state, stream, played, upcoming, answers, .. } = self;
        let (facts, questions) = (&played.facts[..], played.questions());

        answers.clear();
        let chosen = agent.act(Turn { env, state, facts, questions, stream }, answers);
        upcoming.clear();
        self.flow = env.step(state, chosen, stream, upcoming);
        agent.absorb(Turn { env, state, facts, questions, stream });

        let right = self.verdicts().filter(|&right| right).count() as u64;
        self.tally.right += right;
        self.tally.asked += self.played.questions().len() as u64;
        right
    }

    /// Plays the remaining steps.
    pub fn finish<E: Environment<State = State>>(&mut self, env: &E, agent: &mut impl Agent) -> Tally {
        while !self.is_over() {
            self.step(env, agent);
        }
        self.tally
    }

    /// Whether the last step has been played.
    pub fn is_over(&self) -> bool {
        self.flow == Flow::Done
    }

    /// The environment's state.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// What the next step will show and ask. After the last step, the final observation.
    pub fn upcoming(&self) -> &Scene {
        &self.upcoming
    }

    /// What the step just played showed and asked.
    pub fn played(&self) -> &Scene {
        &self.played
    }

    /// The agent's answers in the step just played.
    pub fn answers(&self) -> &[Option<Name>] {
        &self.answers
    }

    /// Whether each of those answers was right.
    pub fn verdicts(&self) -> impl Iterator<Item = bool> {
        self.answers.iter().zip(self.played.truths()).map(|(&answer, &truth)| answer == Some(truth))
    }

    /// The score so far.
    pub fn tally(&self) -> Tally {
        self.tally
    }
}
