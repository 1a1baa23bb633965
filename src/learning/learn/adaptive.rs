//! `adaptive`: the online policy, run over a source in advance. Its policy goes on learning in use.

use super::{Algorithm, Blueprint, Budget, Learner, Model, Run};
use crate::Result;
use crate::codec::{Parts, digest};
use crate::learning::agent::{Episode, SavedEpisode, Symbolic};
use crate::learning::env::Purpose;
use crate::memory::adaptive::{ADAPTIVE, Adaptive, WEIGHTS};
use crate::memory::{Curator, MemoryConfig};
use crate::nn::SavedTensor;

/// A source is played over and over until `steps` are spent, but once at least and this often at most.
const MOST_PASSES: u64 = 3;

pub(super) struct InAdvance;

impl Algorithm for InAdvance {
    fn name(&self) -> String {
        ADAPTIVE.into()
    }

    fn start<'e>(&self, run: Run<'e>) -> Result<Box<dyn Learner + 'e>> {
        let agent = Symbolic::new(run.blueprint.memory, Adaptive::default());
        Ok(Box::new(Rehearsal { agent, episode: run.episode(), episodes: 0, steps: 0, run }))
    }

    fn model(&self, _: &Blueprint, weights: &[SavedTensor]) -> Result<Box<dyn Model>> {
        Ok(Box::new(Rehearsed(Adaptive::with_weights(weights)?)))
    }

    fn usual_memory(&self) -> MemoryConfig {
        MemoryConfig::newest_wins(MemoryConfig::default().capacity)
    }

    fn embeds_names(&self) -> bool {
        false
    }

    fn curve_episodes(&self) -> u64 {
        200
    }

    fn cost(&self) -> f64 {
        0.1
    }
}

struct Rehearsed(Adaptive);

impl Model for Rehearsed {
    fn curator(&self) -> Option<Box<dyn Curator + Send>> {
        Some(Box::new(self.0.clone()))
    }

    fn parameters(&self) -> Option<usize> {
        Some(WEIGHTS)
    }
}

struct Rehearsal<'e> {
    run: Run<'e>,
    agent: Symbolic<Adaptive>,
    episode: Episode<'e>,
    episodes: u64,
    steps: u64,
}

impl Learner for Rehearsal<'_> {
    fn budget(&self) -> Budget {
        let (whole, envs) = (self.run.whole.steps, self.run.envs.len() as u64);
        let passes = (self.run.steps / whole).clamp(1, MOST_PASSES);
        Budget { updates: passes * whole, episodes: passes * envs, episode_steps: whole / envs }
    }

    fn updates(&self) -> u64 {
        self.steps
    }

    fn steps(&self) -> u64 {
        self.steps
    }

    fn step(&mut self) -> Result<()> {
        if self.episode.is_over() {
            self.agent.curator.keep_weights();
            let env = (self.episodes % self.run.envs.len() as u64) as usize;
            // Far from the seeds that are held out.
            let seed = digest(&(self.run.seed, self.episodes));
            self.episode.begin(&mut self.agent, env, seed, Purpose::Score);
            self.episodes += 1;
        }
        self.episode.play(&mut self.agent);
        self.steps += 1;
        Ok(())
    }

    fn weights(&self) -> Vec<SavedTensor> {
        self.agent.curator.weights()
    }

    fn save(&self, parts: &mut Parts) {
        parts.put("progress", &(self.episodes, self.steps));
        let episode = self.episode.saved(parts);
        parts.put("episode", &episode);
        self.agent.save(parts);
    }

    fn restore(&mut self, parts: &mut Parts) -> Result<()> {
        (self.episodes, self.steps) = parts.take("progress")?;
        if let Some(episode) = parts.take::<Option<SavedEpisode>>("episode")? {
            self.episode.restore(episode, parts, Purpose::Score)?;
        }
        self.agent.restore(self.episode.briefing(), parts)
    }
}
