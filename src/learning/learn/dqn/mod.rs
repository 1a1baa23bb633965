//! Per-item double DQN (the paper's Algorithm 1), for all five networks.

mod design;
mod methods;
mod replay;
mod settings;
mod td;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use design::QDesign;
pub(super) use methods::DqnMethod;
pub(crate) use methods::q_layout;
use rand::Rng;
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;
use replay::Replay;
pub(crate) use replay::SavedReplay;
use settings::{DqnSettings, Matching};
use td::{Td, Weights};

use super::algorithm::{Use, check_size};
use super::descent::take_params;
use super::{Budget, CurvePoint, Learner, Run};
use crate::codec::Parts;
use crate::learning::agent::{Episode, SavedEpisode};
use crate::learning::env::Flow;
use crate::learning::network::q::{Exploration, QAgent};
use crate::nn::{Adam, Layout, Params, SavedTensor};
use crate::{Error, Result};

struct DqnLearner<'e> {
    run: Run<'e>,
    settings: DqnSettings,
    design: QDesign,
    layout: Layout,
    /// Its actor holds the online weights.
    agent: Box<dyn QAgent>,
    episode: Episode<'e>,
    episodes: u64,
    updates: u64,
    /// The steps of the environment, those of the warm start included.
    steps: u64,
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
    td: Td<f32>,
    grads: Params<f32>,
    picks: Vec<u32>,
    validators: Vec<(Box<dyn QAgent>, Episode<'e>)>,
}

impl<'e> DqnLearner<'e> {
    fn new(design: QDesign, run: Run<'e>) -> Result<Self> {
        let settings = DqnSettings::read(&mut run.blueprint.settings())?;
        let stored = (run.blueprint.memory.capacity as f64).min(run.typical.facts as f64);
        let bytes = settings.replay as f64 * (4.0 * design.state_words(run.typical.facts_per_step(), stored) + 56.0);
        check_size("the replay", bytes, "make it smaller with the setting `replay`")?;

        let layout = design.layout();
        let first: Params<f32> = layout.initial(&mut run.rng(Use::Weights));
        let mut agent = design.agent(Arc::new(first.clone()), run.blueprint.memory);
        agent.actor_mut().exploration = Some(Exploration { epsilon: 1.0, rng: run.rng(Use::Exploration) });
        Ok(Self {
            agent,
            episode: run.episode(),
            episodes: 0,
            updates: 0,
            steps: 0,
            replay: Replay::new(settings.replay),
            target: first.clone(),
            adam: Adam::new(&layout),
            seeds: run.rng(Use::Episodes),
            sampling: run.rng(Use::Sampling),
            best: first,
            best_score: None,
            losses: (0.0, 0),
            curve: Vec::with_capacity(256),
            td: Td::new(&design, settings.descent.discount),
            grads: layout.zeros(),
            picks: Vec::new(),
            validators: Vec::new(),
            run,
            settings,
            design,
            layout,
        })
    }

    /// One ε-greedy step, stored in the replay.
    fn act(&mut self, epsilon: f64) {
        self.steps += 1;
        let Self { run, agent, episode, replay, seeds, .. } = self;
        if episode.is_over() {
            let env = seeds.random_range(0..run.envs.len());
            episode.begin(agent, env, seeds.random(), run.purpose(false));
        }
        if let Some(noise) = &mut agent.actor_mut().exploration {
            noise.epsilon = epsilon;
        }
        let right = episode.play(agent);
        let reward = right as f32 / episode.played().scored().max(1) as f32;
        replay.push(&agent.actor().state, &agent.actor().actions, reward);
        if episode.is_over() {
            agent.see_last(episode.turn());
            replay.finish(&agent.actor().state, episode.flow() == Flow::Done);
        }
    }

    /// Samples a batch, takes one clipped Adam step on its loss, and now and then copies to the target.
    fn update(&mut self) -> Result<()> {
        let Self { settings, replay, target, grads, picks, .. } = self;
        if self.updates == 0 {
            replay.reserve();
        }
        self.updates += 1;
        replay.sample(settings.batch, &mut self.sampling, picks);
        let online = Arc::make_mut(&mut self.agent.actor_mut().params);
        let shuffle = (settings.matching == Matching::Shuffled).then_some(&mut self.sampling);
        let loss = self.td.loss(Weights { online, target, grads }, settings.batch, |i| replay.get(picks[i]), shuffle);
        let norm = self.adam.step(online, grads, settings.descent.rate, settings.descent.clip);
        if !(loss + norm).is_finite() {
            return Err(Error::Diverged { update: self.updates });
        }
        self.losses = (self.losses.0 + loss, self.losses.1 + 1);
        if self.updates.is_multiple_of(settings.target_every) {
            target.assign(online);
        }
        Ok(())
    }

    /// Plays greedy episodes with agents and seeds of their own, and keeps the weights if they are
    /// the best so far, or as good.
    fn validate(&mut self, epsilon: f64) {
        let Self { run, design, validators, .. } = self;
        let online = &*self.agent.actor().params;
        let validator = || (design.agent(Arc::new(online.clone()), run.blueprint.memory), run.episode());
        validators.resize_with(self.settings.validation_episodes as usize, validator);
        let play = |(i, (agent, episode)): (usize, &mut (Box<dyn QAgent>, Episode<'e>))| {
            Arc::make_mut(&mut agent.actor_mut().params).assign(online);
            episode.begin(agent, i % run.envs.len(), run.seed.wrapping_add(i as u64), run.purpose(false));
            episode.finish(agent).right
        };
        let score = validators.par_iter_mut().enumerate().map(play).sum::<u64>() as f64 / validators.len() as f64;
        if self.best_score.is_none_or(|best| score >= best) {
            self.best_score = Some(score);
            self.best.assign(online);
        }
        let (sum, count) = std::mem::take(&mut self.losses);
        self.curve.push(CurvePoint {
            update: self.updates,
            score,
            loss: Some(sum / count as f64),
            epsilon: Some(epsilon),
        });
    }
}

impl Learner for DqnLearner<'_> {
    fn budget(&self) -> Budget {
        Budget::new(&self.run, self.run.steps, self.run.steps.div_ceil(self.run.typical.steps))
    }

    fn updates(&self) -> u64 {
        self.updates
    }

    fn steps(&self) -> u64 {
        self.steps
    }

    /// One step of the environment and, once the replay is warm, one update.
    fn step(&mut self) -> Result<()> {
        if self.replay.len() < self.settings.warm_start {
            self.act(1.0);
            return Ok(());
        }
        let epsilon = self.settings.epsilon(self.updates);
        self.act(epsilon);
        self.update()?;
        if self.episode.is_over() {
            self.episodes += 1;
            // No positive number is a multiple of 0.
            if self.episodes.is_multiple_of(self.settings.validate_every) {
                self.validate(epsilon);
            }
        }
        Ok(())
    }

    fn update_only(&mut self) -> Result<()> {
        self.update()
    }

    fn weights(&self) -> Vec<SavedTensor> {
        self.layout.export(&self.agent.actor().params)
    }

    /// The weights with the best validation score, or the last if there was no validation.
    fn selected(&self) -> Vec<SavedTensor> {
        if self.best_score.is_some() { self.layout.export(&self.best) } else { self.weights() }
    }

    fn selection_episodes(&self) -> u64 {
        self.settings.validation_episodes
    }

    fn curve(&self) -> &[CurvePoint] {
        &self.curve
    }

    fn save(&self, parts: &mut Parts) {
        parts.put("weights", &self.weights());
        parts.put("target", &self.layout.export(&self.target));
        parts.put("best", &self.layout.export(&self.best));
        parts.put("adam", &self.adam.saved(&self.layout));
        parts.put("replay", &self.replay.saved());
        parts.put("progress", &(self.episodes, self.updates, self.best_score, self.losses));
        parts.put("curve", &self.curve);
        parts.put("steps", &self.steps);
        let exploration = self.agent.actor().exploration.as_ref().map(|noise| &noise.rng);
        parts.put("generators", &(&self.seeds, &self.sampling, exploration));
        if let Some(episode) = self.episode.saved(parts) {
            parts.put("episode", &episode);
            self.agent.save(parts);
        }
    }

    fn restore(&mut self, parts: &mut Parts) -> Result<()> {
        self.agent.actor_mut().params = Arc::new(take_params(parts, "weights", &self.layout)?);
        self.target = take_params(parts, "target", &self.layout)?;
        self.best = take_params(parts, "best", &self.layout)?;
        self.adam = Adam::restored(&self.layout, parts.take("adam")?)?;
        self.replay = Replay::restored(parts.take("replay")?);
        (self.episodes, self.updates, self.best_score, self.losses) = parts.take("progress")?;
        self.curve = parts.take("curve")?;
        let warm_start = self.replay.len().min(self.settings.warm_start) as u64;
        self.steps = parts.take_optional("steps")?.unwrap_or(warm_start + self.updates);
        let exploration: Option<Pcg64Mcg>;
        (self.seeds, self.sampling, exploration) = parts.take("generators")?;
        self.agent.actor_mut().exploration = exploration.map(|rng| Exploration { epsilon: 1.0, rng });
        if let Some(episode) = parts.take_optional::<SavedEpisode>("episode")? {
            self.episode.restore(episode, parts, self.run.purpose(false))?;
            self.agent.restore(self.episode.briefing(), parts)?;
        }
        Ok(())
    }
}
