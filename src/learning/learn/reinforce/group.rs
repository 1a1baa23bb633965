//! A group of episodes that share an environment and a seed, and their gradient.

use std::sync::Arc;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use super::estimator::{Asked, Estimator, Gradients, Objective, Rewards};
use super::{Credit, ReinforceSettings};
use crate::learning::agent::{Episode, Symbolic};
use crate::learning::env::Purpose;
use crate::learning::learn::Run;
use crate::learning::network::scorer::{ScorerDesign, Scorers, ScoringCurator};
use crate::nn::Params;

/// One episode, and the agent that plays it.
struct Rollout<'e> {
    agent: Symbolic<ScoringCurator>,
    episode: Episode<'e>,
    rewards: Rewards,
}

impl Rollout<'_> {
    fn play(&mut self, env: usize, seed: u64, purpose: Purpose, params: &Arc<Params<f32>>, draws: Pcg64Mcg) {
        let Self { agent, episode, rewards } = self;
        // Handing the weights back afterwards lets the trainer change them in place.
        let idle = std::mem::replace(&mut agent.curator.params, params.clone());
        agent.curator.sampling.get_or_insert_default().restart(draws);
        rewards.asked.clear();
        rewards.ends.clear();
        episode.begin(agent, env, seed, purpose);
        // Questions that come after their step's draws count as the next step's.
        rewards.ends.extend(agent.commits_first().then_some(0));
        while !episode.is_over() {
            episode.play(agent);
            let asked = episode.played().questions().iter().zip(episode.played().truths()).zip(episode.verdicts());
            rewards.asked.extend(asked.map(|((&question, &truth), right)| Asked { question, truth, right }));
            rewards.ends.push(rewards.asked.len());
        }
        agent.curator.params = idle;
    }
}

pub(super) struct Group<'e> {
    rollouts: Vec<Rollout<'e>>,
    estimator: Estimator,
    pub scorers: Scorers<f32>,
    pub grads: Params<f32>,
}

impl<'e> Group<'e> {
    pub fn new(run: &Run<'e>, design: &ScorerDesign, size: usize) -> Self {
        let rollout = |_| Rollout {
            agent: Symbolic::new(run.blueprint.memory, design.curator(Arc::default())),
            episode: run.episode(),
            rewards: Rewards::default(),
        };
        let (scorers, layout) = design.scorers();
        Self {
            rollouts: (0..size).map(rollout).collect(),
            estimator: Estimator::default(),
            scorers,
            grads: layout.zeros(),
        }
    }

    /// The right answers in its episodes, together.
    pub fn right(&self) -> u64 {
        self.rollouts.iter().map(|rollout| rollout.episode.tally().right).sum()
    }

    /// Plays the group that `key` stands for, and adds its gradient to `grads`.
    pub fn learn(
        &mut self,
        run: &Run<'e>,
        settings: &ReinforceSettings,
        params: &Arc<Params<f32>>,
        key: u64,
        entropy: f64,
    ) {
        let mut rng = Pcg64Mcg::seed_from_u64(key);
        let env = rng.random_range(0..run.envs.len());
        let seed = rng.random();
        let draws: u64 = rng.random();
        self.rollouts.par_iter_mut().enumerate().for_each(|(i, rollout)| {
            rollout.play(env, seed, run.purpose(true), params, Pcg64Mcg::seed_from_u64(draws ^ i as u64));
        });

        let env = run.envs.at(env);
        let steers = |fact| settings.credit == Credit::Whole || env.steers(fact);
        let objective =
            Objective { discount: settings.descent.discount as f32, entropy: entropy as f32, steers: &steers };
        self.estimator.set_baselines(self.rollouts.iter().map(|rollout| &rollout.rewards));
        let share = 1.0 / self.rollouts.len() as f32;
        for rollout in &self.rollouts {
            let Some(sampled) = &rollout.agent.curator.sampling else { continue };
            let Gradients { transfers, evictions, rankings } =
                self.estimator.gradients(&rollout.rewards, sampled, &objective);
            for (scorer, bags, gradients) in [
                (Some(&mut self.scorers.transfer), &sampled.transfers.bags, transfers),
                (self.scorers.evict.as_mut(), &sampled.evictions.bags, evictions),
                (self.scorers.rank.as_mut(), &sampled.rankings.bags, rankings),
            ] {
                gradients.iter_mut().for_each(|gradient| *gradient *= share);
                scorer.into_iter().for_each(|scorer| scorer.backward(params, &mut self.grads, bags, gradients));
            }
        }
    }
}
