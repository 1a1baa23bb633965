//! A group of episodes that share an environment and a seed, and their gradient.

use std::sync::Arc;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use super::estimator::{Asked, Estimator, Gradients, Objective, Rewards};
use super::quiz::Quiz;
use super::{Credit, ReinforceSettings};
use crate::learning::agent::Episode;
use crate::learning::env::Purpose;
use crate::learning::learn::Run;
use crate::learning::network::scorer::{ScorerDesign, Scorers, ScoringAgent};
use crate::nn::Params;

/// One episode, and the agent that plays it.
struct Rollout<'e> {
    agent: ScoringAgent,
    episode: Episode<'e>,
    rewards: Rewards,
    /// `None` if only the questions that are asked are graded.
    quiz: Option<Quiz>,
    /// Whether it teaches ranking and guessing.
    supervised: bool,
}

impl Rollout<'_> {
    fn play(&mut self, env: usize, seed: u64, purpose: Purpose, params: &Arc<Params<f32>>, draws: Pcg64Mcg) {
        let Self { agent, episode, rewards, quiz, supervised } = self;
        // Handing the weights back afterwards lets the trainer change them in place.
        let idle = std::mem::replace(&mut agent.symbolic.curator.params, params.clone());
        let sampling = agent.symbolic.curator.sampling.get_or_insert_default();
        sampling.restart(draws);
        sampling.supervised = *supervised;
        quiz.iter_mut().for_each(Quiz::restart);
        rewards.asked.clear();
        rewards.ends.clear();
        episode.begin(agent, env, seed, purpose);
        // Questions that come after their step's draws count as the next step's. A quiz comes before them.
        let commits_first = agent.symbolic.commits_first();
        while !episode.is_over() {
            let quizzed = quiz.as_mut().is_some_and(|quiz| quiz.grade(episode, agent, &mut rewards.asked));
            rewards.ends.extend(commits_first.then_some(rewards.asked.len()));
            episode.play(agent);
            let asked = episode.played().questions().iter().zip(episode.played().truths()).zip(episode.verdicts());
            // A quiz has already counted them.
            let reward = |right: bool| f32::from(right && !quizzed);
            rewards.asked.extend(asked.map(|((&question, &truth), right)| Asked {
                question,
                truth,
                reward: reward(right),
            }));
            rewards.ends.extend((!commits_first).then_some(rewards.asked.len()));
        }
        rewards.ends.extend(commits_first.then_some(rewards.asked.len()));
        agent.symbolic.curator.params = idle;
    }
}

pub(super) struct Group<'e> {
    rollouts: Vec<Rollout<'e>>,
    estimator: Estimator,
    pub scorers: Scorers<f32>,
    pub grads: Params<f32>,
}

impl<'e> Group<'e> {
    /// A quiz gives so many right answers that the first episode's are enough to teach ranking and guessing.
    pub fn new(run: &Run<'e>, design: &ScorerDesign, size: usize, quizzed: bool) -> Self {
        let rollout = |i| Rollout {
            quiz: quizzed.then(Quiz::default),
            supervised: i == 0 || !quizzed,
            agent: ScoringAgent::new(run.blueprint.memory, design.curator(Arc::default())),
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

    /// The right answers in each of its episodes that answered as the finished policy will.
    pub fn scores(&self) -> impl Iterator<Item = u64> {
        let is_whole = |rollout: &&Rollout<'_>| rollout.supervised || self.scorers.guess.is_none();
        self.rollouts.iter().filter(is_whole).map(|rollout| rollout.episode.tally().right)
    }

    /// Plays the group that `key` stands for, and adds its gradient to `grads`. `fading` is what is
    /// left of the entropy bonuses.
    pub fn learn(
        &mut self,
        run: &Run<'e>,
        settings: &ReinforceSettings,
        params: &Arc<Params<f32>>,
        key: u64,
        fading: f64,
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
        let objective = Objective {
            discount: settings.descent.discount as f32,
            entropy: (settings.entropy * fading) as f32,
            move_entropy: (settings.move_entropy * fading) as f32,
            rent: settings.rent as f32,
            steers: &steers,
        };
        self.estimator.set_baselines(self.rollouts.iter().map(|rollout| &rollout.rewards));
        let share = 1.0 / self.rollouts.len() as f32;
        for rollout in &self.rollouts {
            let Some(sampled) = &rollout.agent.symbolic.curator.sampling else { continue };
            let Gradients { transfers, evictions, rankings, moves, guesses } =
                self.estimator.gradients(&rollout.rewards, sampled, &objective);
            for (scorer, bags, gradients) in [
                (Some(&mut self.scorers.transfer), &sampled.transfers.bags, transfers),
                (self.scorers.evict.as_mut(), &sampled.evictions.bags, evictions),
                (self.scorers.rank.as_mut(), &sampled.rankings.bags, rankings),
                (self.scorers.moves.as_mut(), &sampled.moves.bags, moves),
                (self.scorers.guess.as_mut(), &sampled.guesses.bags, guesses),
            ] {
                gradients.iter_mut().for_each(|gradient| *gradient *= share);
                scorer.into_iter().for_each(|scorer| scorer.backward(params, &mut self.grads, bags, gradients));
            }
        }
    }
}
