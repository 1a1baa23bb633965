//! The size and identity of a task, found by playing it once without an agent.

use super::{Environment, Flow, Move, Purpose, Scene};
use crate::memory::Stream;
use crate::store::digest;

/// Totals over one episode of each of some environments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Survey {
    /// Steps played.
    pub steps: u64,
    /// Facts shown.
    pub facts: u64,
    /// The most facts in one step.
    pub widest_step: usize,
    /// Questions asked.
    pub questions: u64,
    /// Changes whenever the environments' contents do.
    pub digest: u64,
}

impl Survey {
    /// Plays the episode seeded 0 of each environment, always making the default move.
    pub fn of<E: Environment>(envs: &[E]) -> Self {
        Self::for_purpose(envs, Purpose::Score)
    }

    pub(crate) fn for_purpose<E: Environment>(envs: &[E], purpose: Purpose) -> Self {
        let mut survey = Self::default();
        let (mut state, mut scene) = (E::State::default(), Scene::default());
        for env in envs {
            survey.digest = digest(&(survey.digest, env.digest(), env.names()));
            let mut stream = Stream::new(0);
            scene.clear();
            env.reset(&mut state, purpose, &mut stream, &mut scene);
            let mut flow = Flow::Continue;
            while flow == Flow::Continue {
                survey.steps += 1;
                survey.facts += scene.facts.len() as u64;
                survey.widest_step = survey.widest_step.max(scene.facts.len());
                survey.questions += scene.questions().len() as u64;
                survey.digest = digest(&(survey.digest, &scene));
                scene.clear();
                flow = env.step(&mut state, Move::default(), &mut stream, &mut scene);
            }
        }
        survey
    }

    /// The mean number of facts in a step.
    pub fn facts_per_step(&self) -> f64 {
        self.facts as f64 / self.steps.max(1) as f64
    }
}
