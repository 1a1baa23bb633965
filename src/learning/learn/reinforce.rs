//! The policy-gradient trainer: play groups of episodes, credit each draw, take one Adam step.

use std::sync::Arc;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::credit::{Asked, Ledger, Outcomes, Terms};
use super::{Credit, CurvePoint, Run, Use};
use crate::agent::{Episode, Symbolic};
use crate::env::{Environment, Purpose, Survey};
use crate::nn::{Adam, Params};
use crate::policy::scorer::{Sampling, Scorers, ScoringCurator};
use crate::policy::{Decider, Networks, Policy};
use crate::{Error, Result, store};

/// An update plays about this many facts and questions, in whole groups.
const UPDATE_WORK: u64 = 21_000;
/// The facts and questions that a run plays, for each of the settings' `steps`.
const STEP_WORK: u64 = 4_200;
/// Recorded data gets one pass for this many steps, but no less than a quarter of the usual work:
/// more passes only teach a policy the recording by heart.
const STEPS_PER_PASS: u64 = 13;
/// Long episodes raise the work rather than leave too few updates to learn from.
const MOST_STEPS_PER_UPDATE: u64 = 100;
const CURVE_POINTS: u64 = 100;

/// One episode, and the agent that plays it.
struct Rollout<S> {
    agent: Symbolic<ScoringCurator>,
    episode: Episode<S>,
    outcomes: Outcomes,
}

impl<S: Default> Rollout<S> {
    fn new(policy: &Policy) -> Self {
        let Decider::Scoring(mut curator) = policy.decider() else {
            unreachable!("{} is a DQN method", policy.method())
        };
        curator.sampling = Some(Sampling { rng: Pcg64Mcg::new(0), traces: Default::default() });
        Self {
            agent: Symbolic::new(policy.memory(), *curator),
            episode: Episode::default(),
            outcomes: Outcomes::default(),
        }
    }

    fn play<E: Environment<State = S>>(&mut self, env: &E, params: &Arc<Params<f32>>, [seed, draws]: [u64; 2]) {
        let Self { agent, episode, outcomes } = self;
        // Handing the weights back afterwards lets the trainer change them in place.
        let idle = std::mem::replace(&mut agent.curator.params, params.clone());
        agent.curator.sampling.iter_mut().for_each(|sampling| sampling.restart(Pcg64Mcg::seed_from_u64(draws)));
        outcomes.asked.clear();
        outcomes.ends.clear();
        episode.reset(env, agent, seed, Purpose::Train { capacity: agent.memory.config().capacity, vary: true });
        while !episode.is_over() {
            episode.step(env, agent);
            let asked = episode.played().questions().iter().zip(episode.played().truths()).zip(episode.verdicts());
            outcomes.asked.extend(asked.map(|((&question, &truth), right)| Asked { question, truth, right }));
            outcomes.ends.push(outcomes.asked.len());
        }
        agent.curator.params = idle;
    }
}

/// Episodes that share an environment and a seed, and their gradient.
struct Group<S> {
    rollouts: Vec<Rollout<S>>,
    ledger: Ledger,
    scorers: Box<Scorers<f32>>,
    grads: Params<f32>,
}

impl<S: Default + Send> Group<S> {
    fn new(policy: &Policy, size: usize) -> Self {
        let Networks::Scorers(scorers) = policy.blueprint().build().0 else {
            unreachable!("{} is a DQN method", policy.method())
        };
        let rollouts = (0..size).map(|_| Rollout::new(policy)).collect();
        Self { rollouts, ledger: Ledger::default(), scorers, grads: policy.layout().zeros() }
    }

    /// Plays the group that `key` stands for, and adds its gradient to `grads`.
    fn learn<E: Environment<State = S>>(
        &mut self,
        run: &Run<'_, E>,
        params: &Arc<Params<f32>>,
        key: u64,
        entropy: f64,
    ) {
        let mut rng = Pcg64Mcg::seed_from_u64(key);
        let (env, seed, draws) = (&run.envs[rng.random_range(0..run.envs.len())], rng.random(), rng.random::<u64>());
        self.rollouts
            .par_iter_mut()
            .enumerate()
            .for_each(|(i, rollout)| rollout.play(env, params, [seed, draws ^ i as u64]));

        let whole = |fact| run.settings.credit == Credit::Whole || env.steers(fact);
        let terms = Terms {
            discount: run.settings.gamma(run.untrained.method()) as f32,
            entropy: entropy as f32,
            whole: &whole,
        };
        self.ledger.open(self.rollouts.iter().map(|rollout| &rollout.outcomes));
        let share = 1.0 / self.rollouts.len() as f32;
        for rollout in &self.rollouts {
            let Some(Sampling { traces, .. }) = &rollout.agent.curator.sampling else { continue };
            self.ledger.settle(&rollout.outcomes, traces, &terms);
            for ((scorer, trace), slopes) in self.scorers.iter_mut().zip(traces).zip(&mut self.ledger.slopes) {
                slopes.iter_mut().for_each(|slope| *slope *= share);
                scorer.iter_mut().for_each(|scorer| scorer.backward(params, &mut self.grads, &trace.bags, slopes));
            }
        }
    }
}

/// What a checkpoint holds.
#[derive(Serialize, Deserialize)]
struct State {
    params: Arc<Params<f32>>,
    adam: Adam<f32>,
    seeds: Pcg64Mcg,
    updates: u64,
    /// Right answers, and episodes, since the last point of the curve.
    scored: (u64, u64),
    curve: Vec<CurvePoint>,
}

pub(super) struct Reinforce<E: Environment> {
    state: State,
    groups: Vec<Group<E::State>>,
    grads: Params<f32>,
    pub budget: u64,
}

impl<E: Environment> Reinforce<E> {
    /// `whole` is the survey of the source, and `episode` that of one training episode.
    pub fn new(run: &Run<'_, E>, whole: &Survey, episode: &Survey) -> Self {
        let (policy, settings) = (&run.untrained, &run.settings);
        let group_work = episode.work().max(1) * settings.group as u64;
        let groups = ((UPDATE_WORK + group_work / 2) / group_work).clamp(1, 32);
        let recorded = (whole.work() / STEPS_PER_PASS).clamp(STEP_WORK / 4, STEP_WORK);
        let work = settings.steps * if run.envs[0].is_recorded() { recorded } else { STEP_WORK };
        let state = State {
            params: Arc::new(policy.params().clone()),
            adam: Adam::new(policy.layout()),
            seeds: run.rng(Use::Episodes),
            updates: 0,
            scored: (0, 0),
            curve: Vec::with_capacity(CURVE_POINTS as usize),
        };
        Self {
            state,
            groups: (0..groups).map(|_| Group::new(policy, settings.group)).collect(),
            grads: policy.layout().zeros(),
            budget: work.div_ceil((groups * group_work).max(UPDATE_WORK)).max(settings.steps / MOST_STEPS_PER_UPDATE),
        }
    }

    pub fn episodes_per_update(&self) -> u64 {
        self.groups.iter().map(|group| group.rollouts.len() as u64).sum()
    }

    /// One update. Each group's draws come from its own key and its gradient is added in a fixed
    /// order, so the result does not depend on the threads.
    pub fn step(&mut self, run: &Run<'_, E>) -> Result<()> {
        let (state, settings) = (&mut self.state, &run.settings);
        let left = 1.0 - state.updates as f64 / self.budget as f64;
        let (key, entropy) = (state.seeds.random::<u64>(), settings.entropy * (1.25 * left - 0.25).max(0.0));
        self.groups
            .par_iter_mut()
            .enumerate()
            .for_each(|(i, group)| group.learn(run, &state.params, key ^ i as u64, entropy));
        for group in &mut self.groups {
            self.grads.absorb(&mut group.grads);
            for rollout in &group.rollouts {
                state.scored = (state.scored.0 + rollout.episode.tally().right, state.scored.1 + 1);
            }
        }

        state.updates += 1;
        let rate = settings.rate(run.untrained.method()) * (2.0 * left).min(1.0);
        let params = Arc::make_mut(&mut state.params);
        if run.envs[0].is_recorded() {
            let kept = libm::exp(-rate * settings.name_decay) as f32;
            self.groups[0].scorers.iter().flatten().for_each(|scorer| scorer.shrink_names(params, kept));
        }
        if !state.adam.step(params, &mut self.grads, rate, settings.clip).is_finite() {
            return Err(Error::Diverged { update: state.updates });
        }
        if state.updates.is_multiple_of(self.budget.div_ceil(CURVE_POINTS)) {
            let (right, episodes) = std::mem::take(&mut state.scored);
            state.curve.push(CurvePoint {
                update: state.updates,
                score: right as f64 / episodes as f64,
                loss: None,
                epsilon: None,
            });
        }
        Ok(())
    }

    pub fn updates(&self) -> u64 {
        self.state.updates
    }

    pub fn curve(&self) -> &[CurvePoint] {
        &self.state.curve
    }

    pub fn last(&self) -> &Params<f32> {
        &self.state.params
    }

    pub fn save(&self) -> Vec<u8> {
        store::encode(&self.state)
    }

    pub fn restore(&mut self, bytes: &[u8]) -> Option<()> {
        store::decode(bytes).ok().map(|state| self.state = state)
    }
}
