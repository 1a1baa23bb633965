//! The size and the identity of a task, found by playing it once.

use super::episode::ENDLESS;
use super::{Episode, Symbolic};
use crate::Result;
use crate::codec::digest;
use crate::error::ensure;
use crate::fact::Fact;
use crate::learning::env::{Environments, Flow, Move, Purpose};
use crate::memory::{MemoryConfig, View};

/// Once an episode has proved endless, a fingerprint looks at this many steps of each of the others.
const GLIMPSE: u64 = 1000;

/// A number that changes whenever the environments' contents do. Checkpoints hold it, so the way
/// that it is made is frozen: from each scene of the episode seeded 0, under the default move.
pub(crate) fn fingerprint(envs: &Environments<'_>) -> u64 {
    let mut all = envs.iter().fold(0, |all, env| digest(&(all, env.digest(), env.names())));
    let mut episode = Episode::new(envs);
    for index in 0..envs.len() {
        episode.reset(index, 0, Purpose::Score);
        while !episode.is_over() {
            let scene = episode.upcoming();
            all = digest(&(all, &scene.facts, scene.questions(), scene.truths()));
            episode.step(&[], Move::default());
        }
        if episode.flow() == Flow::Cut && envs.at(index).horizon().is_none() {
            episode.default_horizon = GLIMPSE;
        }
    }
    all
}

/// Totals over one episode of each of some environments.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Survey {
    pub steps: u64,
    pub facts: u64,
    pub questions: u64,
}

impl Survey {
    pub fn of<'e>(envs: impl Into<Environments<'e>>) -> Result<Self> {
        let envs = envs.into();
        ensure!(!envs.is_empty(), "there is no environment; give at least one");
        let mut survey = Self::default();
        (0..envs.len()).try_for_each(|index| survey.add(&envs, index, Purpose::Score))?;
        Ok(survey)
    }

    /// Plays an episode by the task's navigator, keeping every fact, or else by random moves.
    fn add(&mut self, envs: &Environments<'_>, index: usize, purpose: Purpose) -> Result<()> {
        let mut episode = Episode::new(envs);
        let mut agent = Symbolic::new(MemoryConfig::default(), |_: Fact, _: &View<'_>| true);
        episode.begin(&mut agent, index, 0, purpose);
        let navigates = agent.navigator().is_some();
        let moves = if navigates { 0 } else { episode.briefing().choices().map_or(0, |choices| choices.moves) };
        let before = self.steps;
        while !episode.is_over() {
            self.steps += 1;
            self.facts += episode.upcoming().facts.len() as u64;
            self.questions += episode.upcoming().scored() as u64;
            if navigates {
                episode.play(&mut agent);
            } else {
                let chosen = episode.turn().stream.choice(moves.max(1) as usize);
                episode.step(&[], Move(chosen as u32));
            }
        }
        ensure!(
            self.steps - before < ENDLESS || envs.at(index).horizon().is_some(),
            "an episode did not end within {ENDLESS} steps; give the environment a `horizon`, or a `navigator` that reaches its goal"
        );
        Ok(())
    }

    /// A mean training episode of the environments that were surveyed. One such episode gives only
    /// its length, as it could fall on a lull or on a burst.
    pub fn training_episode(&self, envs: &Environments<'_>, capacity: usize) -> Result<Self> {
        let mut one = Self::default();
        one.add(envs, 0, Purpose::Train { capacity, vary: false })?;
        let [facts, questions] = [self.facts, self.questions].map(|all| all.saturating_mul(one.steps) / self.steps);
        Ok(Self { steps: one.steps, facts, questions })
    }

    /// Facts and questions together: what playing costs.
    pub fn work(&self) -> u64 {
        self.facts + self.questions
    }

    pub fn facts_per_step(&self) -> f64 {
        self.facts as f64 / self.steps.max(1) as f64
    }
}
