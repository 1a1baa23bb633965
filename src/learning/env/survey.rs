//! The size and the identity of a task, found by playing it once without an agent.

use super::{Environment, Flow, Move, Purpose, Scene};
use crate::memory::Stream;
use crate::store::digest;

/// Shows each scene of the episode seeded 0 of each environment, always making the default move.
fn each_scene<E: Environment>(envs: &[E], purpose: Purpose, mut visit: impl FnMut(&Scene)) {
    let (mut state, mut scene) = (E::State::default(), Scene::default());
    for env in envs {
        let (mut stream, mut flow) = (Stream::new(0), Flow::Continue);
        scene.clear();
        env.reset(&mut state, purpose, &mut stream, &mut scene);
        while flow == Flow::Continue {
            visit(&scene);
            scene.clear();
            flow = env.step(&mut state, Move::default(), &mut stream, &mut scene);
        }
    }
}

/// A number that changes whenever the environments' contents do.
pub(crate) fn fingerprint<E: Environment>(envs: &[E]) -> u64 {
    let mut all = envs.iter().fold(0, |all, env| digest(&(all, env.digest(), env.names())));
    each_scene(envs, Purpose::Score, |scene| all = digest(&(all, scene)));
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
    pub fn of<E: Environment>(envs: &[E]) -> Self {
        Self::for_purpose(envs, Purpose::Score)
    }

    fn for_purpose<E: Environment>(envs: &[E], purpose: Purpose) -> Self {
        let mut survey = Self::default();
        each_scene(envs, purpose, |scene| {
            survey.steps += 1;
            survey.facts += scene.facts.len() as u64;
            survey.questions += scene.questions().len() as u64;
        });
        survey
    }

    /// A mean training episode of the environments that were surveyed. One such episode gives only
    /// its length, as it could fall on a lull or on a burst.
    pub fn training_episode<E: Environment>(&self, envs: &[E], capacity: usize) -> Self {
        let steps = Self::for_purpose(&envs[..1], Purpose::Train { capacity, vary: false }).steps;
        let [facts, questions] = [self.facts, self.questions].map(|all| all.saturating_mul(steps) / self.steps);
        Self { steps, facts, questions }
    }

    /// Facts and questions together: what playing costs.
    pub fn work(&self) -> u64 {
        self.facts + self.questions
    }

    pub fn facts_per_step(&self) -> f64 {
        self.facts as f64 / self.steps.max(1) as f64
    }
}
