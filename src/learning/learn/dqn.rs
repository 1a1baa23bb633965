//! Per-item double DQN (the paper's Algorithm 1), for all five networks.

use std::sync::Arc;

use rand::Rng;
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::replay::Replay;
use super::td::{Td, Weights};
use super::{CurvePoint, Matching, Run, Use};
use crate::agent::{Either, Episode, Symbolic, Tally};
use crate::env::{Environment, Purpose, Scene};
use crate::memory::{LongTerm, Observation, View};
use crate::nn::{Adam, Params};
use crate::policy::{Actor, Decider, Exploration, GraphCurator, History, Policy};
use crate::{Error, Result, store};

type Learner = Either<GraphCurator>;

impl Learner {
    /// An agent with its own copy of the policy's weights.
    fn new(policy: &Policy) -> Self {
        match policy.with_params(policy.params()).decider() {
            Decider::Graph(curator) => Self::Symbolic(Box::new(Symbolic::new(policy.memory(), *curator))),
            Decider::Sequence(reader) => Self::Sequence(reader),
            Decider::Scoring(_) => unreachable!("{} is not a DQN method", policy.method()),
        }
    }

    fn actor(&self) -> &Actor {
        match self {
            Self::Symbolic(agent) => &agent.curator.actor,
            Self::Sequence(reader) => &reader.actor,
        }
    }

    fn actor_mut(&mut self) -> &mut Actor {
        match self {
            Self::Symbolic(agent) => &mut agent.curator.actor,
            Self::Sequence(reader) => &mut reader.actor,
        }
    }

    fn weights_mut(&mut self) -> &mut Params<f32> {
        Arc::make_mut(&mut self.actor_mut().params)
    }

    /// The state that an episode's final observation makes.
    fn last_state(&mut self, env: &impl Environment, scene: &Scene) -> &[u32] {
        match self {
            Self::Symbolic(agent) => {
                let view = View::new(Observation::new(&scene.facts, env.names()), &agent.memory);
                agent.curator.writer.write(&view, &mut agent.curator.actor.state);
            }
            Self::Sequence(reader) => reader.read(env.names(), &scene.facts, scene.questions().first()),
        }
        &self.actor().state
    }
}

/// What the agent remembers of the episode under way.
#[derive(Serialize, Deserialize)]
enum Mind {
    Memory(Box<LongTerm>),
    History(History),
}

/// What a checkpoint holds, beside the agent.
#[derive(Serialize, Deserialize)]
struct State<S> {
    episode: Episode<S>,
    env: usize,
    episodes: u64,
    updates: u64,
    replay: Replay,
    target: Params<f32>,
    adam: Adam<f32>,
    seeds: Pcg64Mcg,
    sampling: Pcg64Mcg,
    best: Params<f32>,
    best_score: Option<f64>,
    /// The sum and the number of losses since the last point of the curve.
    losses: (f64, u64),
    curve: Vec<CurvePoint>,
}

pub(super) struct Dqn<E: Environment> {
    state: State<E::State>,
    agent: Learner,
    td: Td<f32>,
    grads: Params<f32>,
    picks: Vec<u32>,
    validators: Vec<(Learner, Episode<E::State>)>,
}

impl<E: Environment> Dqn<E> {
    pub fn new(run: &Run<'_, E>) -> Self {
        let (policy, settings, method) = (&run.untrained, &run.settings, run.untrained.method());
        let mut agent = Learner::new(policy);
        agent.actor_mut().exploration = Some(Exploration { epsilon: 1.0, rng: run.rng(Use::Exploration) });
        let state = State {
            episode: Episode::default(),
            env: 0,
            episodes: 0,
            updates: 0,
            replay: Replay::new(settings.replay_transitions(method)),
            target: policy.params().clone(),
            adam: Adam::new(policy.layout()),
            seeds: run.rng(Use::Episodes),
            sampling: run.rng(Use::Sampling),
            best: policy.params().clone(),
            best_score: None,
            losses: (0.0, 0),
            curve: Vec::with_capacity(256),
        };
        let td = Td::new(policy.blueprint(), settings.gamma(method));
        Self { state, agent, td, grads: policy.layout().zeros(), picks: Vec::new(), validators: Vec::new() }
    }

    /// One step of the environment and, once the replay is warm, one update.
    pub fn step(&mut self, run: &Run<'_, E>) -> Result<()> {
        let settings = &run.settings;
        let warm = self.state.replay.len() >= settings.warm_transitions(run.untrained.method());
        let epsilon = if warm { self.epsilon(run) } else { 1.0 };
        self.act(run, epsilon);
        if warm {
            self.update(run)?;
            if self.state.episode.is_over() {
                self.state.episodes += 1;
                if settings.validate_every > 0 && self.state.episodes.is_multiple_of(settings.validate_every) {
                    self.validate(run, epsilon);
                }
            }
        }
        Ok(())
    }

    fn epsilon(&self, run: &Run<'_, E>) -> f64 {
        let settings = &run.settings;
        let fallen = self.state.updates as f64 / settings.decay_updates(run.untrained.method()).max(1) as f64;
        settings.epsilon_start + (settings.epsilon_end - settings.epsilon_start) * fallen.min(1.0)
    }

    fn act(&mut self, run: &Run<'_, E>, epsilon: f64) {
        let (State { episode, env, replay, seeds, .. }, agent) = (&mut self.state, &mut self.agent);
        if episode.is_over() {
            *env = seeds.random_range(0..run.envs.len());
            episode.reset(&run.envs[*env], agent, seeds.random(), purpose(run));
        }
        agent.actor_mut().exploration.iter_mut().for_each(|noise| noise.epsilon = epsilon);
        let right = episode.step(&run.envs[*env], agent);
        let reward = right as f32 / episode.played().questions().len().max(1) as f32;
        replay.push(&agent.actor().state, &agent.actor().actions, reward);
        if episode.is_over() {
            replay.finish(agent.last_state(&run.envs[*env], episode.upcoming()));
        }
    }

    /// Samples a batch, takes one clipped Adam step on its loss, and now and then copies to the target.
    pub fn update(&mut self, run: &Run<'_, E>) -> Result<()> {
        let (State { replay, target, adam, sampling, updates, losses, .. }, settings) =
            (&mut self.state, &run.settings);
        if *updates == 0 {
            replay.reserve();
        }
        *updates += 1;
        replay.sample(settings.batch, sampling, &mut self.picks);
        let online = self.agent.weights_mut();
        let shuffle = (settings.matching == Matching::Shuffled).then_some(sampling);
        let weights = Weights { online, target, grads: &mut self.grads };
        let loss = self.td.loss(weights, settings.batch, |i| replay.get(self.picks[i]), shuffle);
        let norm = adam.step(online, &mut self.grads, settings.rate(run.untrained.method()), settings.clip);
        if !(loss + norm).is_finite() {
            return Err(Error::Diverged { update: *updates });
        }
        *losses = (losses.0 + loss, losses.1 + 1);
        if updates.is_multiple_of(settings.target_every) {
            target.assign(online);
        }
        Ok(())
    }

    /// Plays greedy episodes with agents and seeds of their own, and keeps the weights if they are
    /// the best so far, or as good.
    fn validate(&mut self, run: &Run<'_, E>, epsilon: f64) {
        let (online, episodes) = (&*self.agent.actor().params, run.settings.validation_episodes);
        self.validators.resize_with(episodes as usize, || (Learner::new(&run.untrained), Episode::default()));
        let play = |(i, (agent, episode)): (usize, &mut (Learner, Episode<E::State>))| {
            let (env, seed) = (&run.envs[i % run.envs.len()], run.seed.wrapping_add(i as u64));
            agent.weights_mut().assign(online);
            episode.reset(env, agent, seed, purpose(run));
            episode.finish(env, agent)
        };
        let right: u64 = self.validators.par_iter_mut().enumerate().map(play).map(|Tally { right, .. }| right).sum();
        let (state, score) = (&mut self.state, right as f64 / episodes as f64);
        if state.best_score.is_none_or(|best| score >= best) {
            state.best_score = Some(score);
            state.best.assign(online);
        }
        let (sum, count) = std::mem::take(&mut state.losses);
        state.curve.push(CurvePoint {
            update: state.updates,
            score,
            loss: Some(sum / count as f64),
            epsilon: Some(epsilon),
        });
    }

    pub fn updates(&self) -> u64 {
        self.state.updates
    }

    pub fn curve(&self) -> &[CurvePoint] {
        &self.state.curve
    }

    pub fn last(&self) -> &Params<f32> {
        &self.agent.actor().params
    }

    /// The weights with the best validation score, or the last if there was no validation.
    pub fn best(&self) -> &Params<f32> {
        if self.state.best_score.is_some() { &self.state.best } else { self.last() }
    }

    pub fn save(&self) -> Vec<u8> {
        let mind = match &self.agent {
            Either::Symbolic(agent) => Mind::Memory(Box::new(agent.memory.clone())),
            Either::Sequence(reader) => Mind::History(reader.history.clone()),
        };
        store::encode(&(&self.state, mind, self.last(), &self.agent.actor().exploration))
    }

    pub fn restore(&mut self, bytes: &[u8]) -> Option<()> {
        let (state, mind, online, exploration) = store::decode(bytes).ok()?;
        match (&mut self.agent, mind) {
            (Either::Symbolic(agent), Mind::Memory(memory)) => agent.memory = *memory,
            (Either::Sequence(reader), Mind::History(history)) => reader.history = history,
            _ => return None,
        }
        let actor = self.agent.actor_mut();
        (self.state, actor.params, actor.exploration) = (state, Arc::new(online), exploration);
        Some(())
    }
}

fn purpose<E>(run: &Run<'_, E>) -> Purpose {
    Purpose::Train { capacity: run.settings.memory.capacity, vary: false }
}
