//! A record of every decision in an episode, the cause of each miss.

mod behaviour;
mod beliefs;
mod cause;

pub(crate) use behaviour::tally;
pub use behaviour::{Behaviour, Count};
pub use cause::Cause;
use cause::Fates;

use std::collections::HashSet;

use crate::fact::{Fact, Name, Names, Question};
use crate::learning::agent::{Agent, Episode, Guess, Reasons, Symbolic, Tally};
use crate::learning::env::{Environment, Move, Purpose, Scene, Timing};
use crate::memory::{Change, Curator, Decision, LongTerm, MemoryConfig};

/// A question and how it went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Answered {
    /// The question.
    pub question: Question,
    /// The right answer.
    pub truth: Name,
    /// The agent's answer, if it had one.
    pub answer: Option<Name>,
    /// Why that was wrong; `None` if it was right.
    pub cause: Option<Cause>,
    /// Whether it has other right answers in this step, and one list answered them all.
    pub listed: bool,
}

/// Everything that happened in one step.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StepRecord {
    /// Each short-term fact, with its decision.
    pub decisions: Vec<(Fact, Decision)>,
    /// The questions that are scored.
    pub questions: Vec<Answered>,
    /// The questions with no known truth, and their answers.
    pub unscored: Vec<(Question, Option<Name>)>,
    /// What the agent believed as the step began, with its facts in view: one fact for each head and
    /// relation. Only [`Recording::with_beliefs`] fills it.
    pub beliefs: Vec<Fact>,
    /// The facts that the move was planned along.
    pub route: Vec<Fact>,
    /// If the move was learned: each open move with its value, best first. The first was made.
    pub moves: Vec<(Move, f32)>,
    /// The answers that no observed or stored fact gave.
    pub guesses: Vec<Guess>,
    /// All that happened to the entries, in order, from the step's expiries and retractions on.
    pub changes: Vec<Change>,
    /// After the step, the entries from this serial number on are in the window.
    pub window_start: u64,
    /// Whether pins, and the tails that are held for them, then fill the memory.
    pub pins_fill: bool,
}

/// One episode, step by step.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recording {
    /// The text of every name.
    pub names: Names,
    /// The steps.
    pub steps: Vec<StepRecord>,
    /// When each step's questions were asked.
    pub timing: Timing,
    /// The score.
    pub tally: Tally,
    /// Long-term memory after the last step.
    pub memory: LongTerm,
}

impl Recording {
    /// Plays the episode with this seed, exactly as scoring does, and looks on between the steps.
    pub fn new<E: Environment>(env: &E, config: MemoryConfig, curator: impl Curator, seed: u64) -> Self {
        Self::of_agent(env, Symbolic::new(config, curator), seed).expect("a symbolic agent has a memory")
    }

    /// The same for a whole agent, such as one that has learned its moves. `None` if it keeps no
    /// memory of facts.
    pub fn of_agent<E: Environment>(env: &E, agent: impl Agent, seed: u64) -> Option<Self> {
        Self::record(env, agent, seed, None)
    }

    /// The same episode with [`StepRecord::beliefs`], at the cost of a pass over the memory at each
    /// step. Facts for which `is_link` holds are ranked as for a route, and the others as answers.
    pub fn with_beliefs<E: Environment>(
        env: &E,
        agent: impl Agent,
        seed: u64,
        is_link: impl Fn(Fact) -> bool,
    ) -> Option<Self> {
        Self::record(env, agent, seed, Some(&is_link))
    }

    fn record<E: Environment>(
        env: &E,
        mut agent: impl Agent,
        seed: u64,
        is_link: Option<&dyn Fn(Fact) -> bool>,
    ) -> Option<Self> {
        let (mut episode, mut steps) = (Episode::new(std::slice::from_ref(env)), Vec::new());
        let timing = env.memory_use().map_or_else(Timing::default, |usage| usage.timing);
        episode.begin(&mut agent, 0, seed, Purpose::Score);
        agent.memory()?.record_all_changes();
        let mut fates = Fates::default();
        while !episode.is_over() {
            let beliefs = is_link.map_or_else(Vec::new, |is_link| {
                let observation = episode.turn().observation;
                let in_view = if timing.short_term() { observation.facts } else { &[] };
                beliefs::beliefs(&mut agent, observation, in_view, is_link)
            });
            let earlier_changes = agent.memory()?.changes().len();
            episode.play(&mut agent);

            let Reasons { route, moves, guesses } = agent.reasons();
            let memory = agent.memory()?;
            let (scene, answers) = (episode.played(), episode.answers());
            let decisions: Vec<_> = scene.facts.iter().copied().zip(memory.decisions().iter().copied()).collect();
            let changes = memory.changes()[earlier_changes..].to_vec();
            let (before_facts, with_facts) =
                changes.split_at(changes.len().saturating_sub(memory.step_changes().len()));
            fates.follow(before_facts);
            if timing.commits_first() {
                fates.commit(&decisions, with_facts);
            }
            let questions = judge(scene, answers, &guesses, &fates, timing.short_term());
            if !timing.commits_first() {
                fates.commit(&decisions, with_facts);
            }
            let unscored = (0..answers.len()).filter(|&place| scene.truth(place).is_none());
            let unscored = unscored.map(|place| (scene.questions()[place], answers[place])).collect();
            let (window_start, pins_fill) = (memory.window_start(), memory.is_full_of_pins());
            steps.push(StepRecord {
                decisions,
                questions,
                unscored,
                beliefs,
                route,
                moves,
                guesses,
                changes,
                window_start,
                pins_fill,
            });
        }
        agent.memory()?.clear_changes();
        Some(Self {
            names: env.names().clone(),
            steps,
            timing,
            tally: episode.tally(),
            memory: agent.memory()?.clone(),
        })
    }

    /// The number of wrong answers with each cause. They add up to the misses.
    pub fn causes(&self) -> Vec<(Cause, usize)> {
        let answers = || self.steps.iter().flat_map(|step| &step.questions);
        Cause::ALL.iter().map(|&cause| (cause, answers().filter(|asked| asked.cause == Some(cause)).count())).collect()
    }
}

/// The scored questions of a step. `fates` are as the questions met them, and `short_term` says
/// whether the step's own facts could answer.
fn judge(scene: &Scene, answers: &[Option<Name>], guesses: &[Guess], fates: &Fates, short_term: bool) -> Vec<Answered> {
    let in_view: HashSet<&Fact> = scene.facts.iter().filter(|_| short_term).collect();
    let listed: HashSet<&usize> = scene.lists.iter().flatten().collect();
    let judged = scene.questions().iter().zip(answers).enumerate().filter_map(|(place, (&question, &answer))| {
        let truth = scene.truth(place)?;
        let right = question.answered(truth);
        let cause = (answer != Some(truth)).then(|| match fates.cause(right) {
            _ if in_view.contains(&right) => Cause::Outranked,
            Some(cause) => cause,
            None if guesses.iter().any(|guess| guess.question == question) => Cause::Guessed,
            None if answer.is_some() => Cause::OutOfDate,
            None => Cause::NeverSeen,
        });
        Some(Answered { question, truth, answer, cause, listed: listed.contains(&place) })
    });
    judged.collect()
}
