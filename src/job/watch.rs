//! Telling a user how a job goes.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::agent::{Agent, Briefing, Reasons, Turn, player};
use crate::env::{Environment, Move};
use crate::experiment::{Played, Score};
use crate::fact::{Name, Question};
use crate::memory::{LongTerm, MemoryConfig, Observation};
use crate::policy::Transfer;

/// An agent reports once it has met this many steps, facts and questions.
const WORK_PER_REPORT: usize = 4096;

/// Hears how a job goes, from any of its threads. `()` ignores it all.
pub trait Watch: Sync {
    /// Something that the user should know, such as a declared relation that the log never uses.
    fn note(&self, _message: String) {}

    /// The share of the job that is done. It comes many times a second.
    fn progress(&self, _share: f64) {}
}

impl Watch for () {}

/// The steps in one episode of each.
pub(super) fn steps<E: Environment>(envs: &[E]) -> u64 {
    envs.iter().filter_map(E::horizon).sum()
}

/// The steps that a job's agents have played between them.
pub(super) struct Meter<'a> {
    watch: &'a dyn Watch,
    played: AtomicU64,
    /// The steps of the first part, which may prove to be the only one, and of the whole.
    expected: [u64; 2],
}

impl<'a> Meter<'a> {
    pub fn new(watch: &'a dyn Watch, first: u64, whole: u64) -> Self {
        watch.progress(0.0);
        Self { watch, played: AtomicU64::new(0), expected: [first.max(1), whole.max(1)] }
    }

    /// The same agent, with its steps counted.
    pub fn counting<A>(&self, agent: A) -> Counted<'_, A> {
        Counted { agent, meter: self, steps: 0, work: 0 }
    }

    /// The score of a rule or a policy on the episodes with these seeds, with its steps counted.
    pub fn score<E: Environment>(
        &self,
        envs: &[E],
        seeds: Range<u64>,
        transfer: &Transfer,
        config: MemoryConfig,
    ) -> Score {
        Score::of_one_agent(&[Played::new(envs, seeds, || self.counting(player(transfer, config)))])
    }

    pub fn add(&self, steps: u64) {
        let played = self.played.fetch_add(steps, Ordering::Relaxed) + steps;
        let [first, whole] = self.expected;
        self.watch.progress((played as f64 / if played <= first { first } else { whole } as f64).min(1.0));
    }
}

pub(super) struct Counted<'a, A> {
    agent: A,
    meter: &'a Meter<'a>,
    /// Since the last report.
    steps: u64,
    work: usize,
}

impl<A: Agent> Agent for Counted<'_, A> {
    fn begin(&mut self, briefing: Briefing<'_>) {
        self.agent.begin(briefing);
    }

    fn act(&mut self, turn: Turn<'_>, answers: &mut Vec<Option<Name>>) -> Move {
        self.steps += 1;
        self.work += 1 + turn.observation.facts.len() + turn.questions.len();
        if self.work >= WORK_PER_REPORT {
            self.work = 0;
            self.meter.add(std::mem::take(&mut self.steps));
        }
        self.agent.act(turn, answers)
    }

    fn absorb(&mut self, turn: Turn<'_>) {
        self.agent.absorb(turn);
    }

    fn memory(&mut self) -> Option<&mut LongTerm> {
        self.agent.memory()
    }

    fn would_answer(&mut self, observation: Observation<'_>, question: Question) -> Option<Name> {
        self.agent.would_answer(observation, question)
    }

    fn reasons(&self) -> Reasons {
        self.agent.reasons()
    }
}
