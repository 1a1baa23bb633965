//! The one episode loop.

use serde::{Deserialize, Serialize};

use super::{Agent, Briefing, Tally, Turn};
use crate::Result;
use crate::codec::Parts;
use crate::error::ensure;
use crate::fact::{Name, Question};
use crate::learning::env::{AnyEnvironment, AnyState, Environments, Flow, Move, Purpose, SavedScene, Scene};
use crate::memory::{SavedStream, Stream};

/// An episode with no declared horizon is taken for endless, and cut, after this many steps.
pub(super) const ENDLESS: u64 = 1_000_000;

/// An episode in progress, driven by its caller: look at [`Self::turn`], then [`Self::step`].
/// [`Self::play`] does both for an [`Agent`], and training, scoring and explaining all go through it.
///
/// ```
/// use kg_memory::agent::Episode;
/// use kg_memory::env::room::{Preset, World};
/// use kg_memory::env::{Move, Purpose};
///
/// let mut episode = Episode::new(vec![World::preset(Preset::Small01)]);
/// episode.reset(0, 7, Purpose::Score);
/// while !episode.is_over() {
///     let guess = episode.turn().observation.names.get("kitchen");
///     episode.step(&[guess], Move(4));
/// }
/// assert_eq!(episode.tally().asked, 100);
/// ```
pub struct Episode<'e> {
    envs: Environments<'e>,
    index: usize,
    state: Box<AnyState>,
    streams: Streams,
    upcoming: Scene,
    played: Scene,
    answers: Vec<Option<Name>>,
    tally: Tally,
    flow: Flow,
    steps: u64,
    horizon: u64,
    /// The horizon of an environment that declares none.
    pub(crate) default_horizon: u64,
}

struct Streams {
    world: Stream,
    agent: Stream,
}

impl Streams {
    /// A world that sets a tie-break keeps in step with another program, in which the agent draws
    /// from the world's stream.
    #[inline]
    fn agents(&mut self) -> &mut Stream {
        if self.world.tie_break.is_some() { &mut self.world } else { &mut self.agent }
    }
}

#[inline]
fn turn<'a>(env: &'a dyn AnyEnvironment, scene: &'a Scene, stream: &'a mut Stream) -> Turn<'a> {
    let mut turn = Turn::new(scene, env.names(), stream);
    turn.observation.flags = Some(env);
    turn.env = Some(env);
    turn
}

impl<'e> Episode<'e> {
    /// An episode that is over, until [`Self::reset`] starts it in one of `envs`.
    ///
    /// # Panics
    /// If there are no environments.
    pub fn new(envs: impl Into<Environments<'e>>) -> Self {
        let envs = envs.into();
        Self {
            state: envs.at(0).new_state(),
            envs,
            index: 0,
            streams: Streams { world: Stream::new(0), agent: Stream::new(0) },
            upcoming: Scene::default(),
            played: Scene::default(),
            answers: Vec::new(),
            tally: Tally::default(),
            flow: Flow::Done,
            steps: 0,
            horizon: 0,
            default_horizon: ENDLESS,
        }
    }

    /// Starts the episode with this seed, in the environment with this index.
    pub fn reset(&mut self, index: usize, seed: u64, purpose: Purpose) {
        let env = self.envs.at(index);
        (self.index, self.steps, self.tally, self.flow) = (index, 0, Tally::default(), Flow::Continue);
        self.horizon = env.horizon().unwrap_or(self.default_horizon);
        self.streams.world.restart(seed);
        self.streams.agent.restart(Stream::twin_seed(seed));
        self.upcoming.clear();
        env.reset(&mut *self.state, purpose, &mut self.streams.world, &mut self.upcoming);
    }

    /// What an agent is told before the episode.
    pub fn briefing(&self) -> Briefing<'_> {
        Briefing { env: self.envs.at(self.index), id: self.envs.id(self.index) }
    }

    /// What the next step shows and asks. After the last step, the final observation.
    #[inline]
    pub fn turn(&mut self) -> Turn<'_> {
        turn(self.envs.at(self.index), &self.upcoming, self.streams.agents())
    }

    /// What the step just played showed and asked.
    #[inline]
    pub fn last_turn(&mut self) -> Turn<'_> {
        turn(self.envs.at(self.index), &self.played, self.streams.agents())
    }

    /// Scores the answers, makes the move, and returns the number that were right. A question
    /// with no answer is wrong.
    ///
    /// # Panics
    /// If the episode is over.
    pub fn step(&mut self, answers: &[Option<Name>], chosen: Move) -> u64 {
        self.answers.clear();
        self.answers.extend(answers);
        self.advance(chosen)
    }

    #[inline]
    fn advance(&mut self, chosen: Move) -> u64 {
        assert!(!self.is_over(), "the episode is over; reset it");
        std::mem::swap(&mut self.played, &mut self.upcoming);
        self.upcoming.clear();
        self.flow =
            self.envs.at(self.index).step(&mut *self.state, chosen, &mut self.streams.world, &mut self.upcoming);
        self.steps += 1;
        if self.steps >= self.horizon && self.flow == Flow::Continue {
            self.flow = Flow::Cut;
        }
        self.played.settle(&mut self.answers);
        let right = self.verdicts().filter(|&right| right).count() as u64;
        self.tally.right += right;
        self.tally.asked += self.played.scored() as u64;
        right
    }

    /// [`Self::reset`], for the environment and the agent alike.
    pub fn begin(&mut self, agent: &mut (impl Agent + ?Sized), index: usize, seed: u64, purpose: Purpose) {
        self.reset(index, seed, purpose);
        agent.begin(self.briefing());
    }

    /// The first half of [`Self::play`]: the agent answers and moves, and the world steps.
    #[inline]
    pub(super) fn act(&mut self, agent: &mut (impl Agent + ?Sized)) -> u64 {
        self.answers.clear();
        let chosen =
            agent.act(turn(self.envs.at(self.index), &self.upcoming, self.streams.agents()), &mut self.answers);
        self.advance(chosen)
    }

    /// Plays one step with an agent, and returns the number of right answers.
    ///
    /// # Panics
    /// If the episode is over.
    #[inline]
    pub fn play(&mut self, agent: &mut (impl Agent + ?Sized)) -> u64 {
        let right = self.act(agent);
        agent.absorb(self.last_turn());
        right
    }

    /// Plays the remaining steps.
    pub fn finish(&mut self, agent: &mut (impl Agent + ?Sized)) -> Tally {
        while !self.is_over() {
            self.play(agent);
        }
        self.tally
    }

    /// Whether the episode goes on, or how it ended.
    pub fn flow(&self) -> Flow {
        self.flow
    }

    /// Whether the last step has been played.
    pub fn is_over(&self) -> bool {
        self.flow != Flow::Continue
    }

    /// The next step's scene, with its right answers. It is for trainers, not for agents.
    pub fn upcoming(&self) -> &Scene {
        &self.upcoming
    }

    /// The next step's [`Environment::quiz`](crate::learning::env::Environment::quiz), which is for trainers too.
    pub fn quiz(&self, mut grade: impl FnMut(Question, Name, f32)) {
        self.envs.at(self.index).quiz(&*self.state, &mut grade);
    }

    /// The scene of the step just played.
    pub fn played(&self) -> &Scene {
        &self.played
    }

    /// The answers in the step just played.
    pub fn answers(&self) -> &[Option<Name>] {
        &self.answers
    }

    /// Whether each of those answers was right.
    pub fn verdicts(&self) -> impl Iterator<Item = bool> {
        self.answers.iter().zip(self.played.truths()).map(|(&answer, &truth)| answer == Some(truth))
    }

    /// Whether anything has been drawn at random. If not, every seed gives this same episode.
    pub(crate) fn has_drawn(&self) -> bool {
        self.streams.world.has_drawn() || self.streams.agent.has_drawn()
    }

    /// The score so far.
    pub fn tally(&self) -> Tally {
        self.tally
    }

    /// The episode between two steps, unless it is over. What that type lacks is added to `parts`.
    pub(crate) fn saved(&self, parts: &mut Parts) -> Option<SavedEpisode> {
        if self.is_over() {
            return None;
        }
        parts.put_optional("expiries", Some(&self.upcoming.expiries).filter(|facts| !facts.is_empty()));
        Some(SavedEpisode {
            index: self.index,
            state: self.envs.at(self.index).encode(&*self.state),
            streams: [self.streams.world.state.clone(), self.streams.agent.state.clone()],
            upcoming: self.upcoming.saved(),
            steps: self.steps,
            right: self.tally.right,
            asked: self.tally.asked,
        })
    }

    pub(crate) fn restore(&mut self, saved: SavedEpisode, parts: &mut Parts, purpose: Purpose) -> Result<()> {
        let SavedEpisode { index, state, streams: [world, agent], upcoming, steps, right, asked } = saved;
        ensure!(index < self.envs.len(), "its episode is in an environment that was not given");
        self.reset(index, 0, purpose);
        self.state = self.envs.at(index).decode(&state)?;
        self.upcoming = Scene::restored(upcoming, parts.take_optional("expiries")?.unwrap_or_default());
        self.steps = steps;
        self.tally = Tally { right, asked };
        self.streams.world.restore(world);
        self.streams.agent.restore(agent);
        Ok(())
    }
}

/// An episode as checkpoints hold it.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedEpisode {
    pub index: usize,
    /// The environment's own state, encoded.
    pub state: Vec<u8>,
    /// The world's, and the agent's.
    pub streams: [SavedStream; 2],
    pub upcoming: SavedScene,
    pub steps: u64,
    pub right: u64,
    pub asked: u64,
}
