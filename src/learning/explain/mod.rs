//! A record of every decision in an episode, the cause of each miss.

mod behaviour;

pub(crate) use behaviour::tally;
pub use behaviour::{Behaviour, Count};

use crate::fact::{Fact, Name, Names, Question};
use crate::hash::FastMap;
use crate::keyword::keywords;
use crate::learning::agent::{Agent, Episode, Guess, Reasons, Symbolic, Tally};
use crate::learning::env::{Environment, Move, Purpose};
use crate::memory::{Change, Curator, Decision, Entry, LongTerm, MemoryConfig};

keywords! {
    /// Why an answer was wrong. It follows from what became of the *right* fact.
    #[non_exhaustive]
    pub enum Cause as "cause" {
        /// The right fact was never observed, and no other fact answered.
        NeverSeen = "never seen",
        /// It was dropped when it was last observed.
        Dropped = "seen but dropped",
        /// It was kept when it was last observed, and has been evicted since.
        Evicted = "kept but evicted",
        /// It was never observed, and another fact answered.
        OutOfDate = "remembered but out of date",
        /// It was in short-term or long-term memory, and another fact answered.
        Outranked = "stored but outranked",
    }
}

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
}

/// Everything that happened in one step.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StepRecord {
    /// Each short-term fact, with its decision.
    pub decisions: Vec<(Fact, Decision)>,
    /// The questions.
    pub questions: Vec<Answered>,
    /// The facts that the move was planned along.
    pub route: Vec<Fact>,
    /// If the move was learned: each open move with its value, best first. The first was made.
    pub moves: Vec<(Move, f32)>,
    /// The answers that no observed or stored fact gave.
    pub guesses: Vec<Guess>,
    /// The entries that the step's retractions removed, before anything else happened.
    pub retracted: Vec<Entry>,
    /// The entries that answering and exploring touched, as each touch left them.
    pub touches: Vec<Entry>,
    /// What was then added, refreshed and evicted.
    pub changes: Vec<Change>,
}

/// One episode, step by step.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recording {
    /// The text of every name.
    pub names: Names,
    /// The steps.
    pub steps: Vec<StepRecord>,
    /// Whether each step's changes came before its questions and touches, and not after them.
    pub commits_first: bool,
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
    pub fn of_agent<E: Environment>(env: &E, mut agent: impl Agent, seed: u64) -> Option<Self> {
        let (mut episode, mut steps) = (Episode::new(std::slice::from_ref(env)), Vec::new());
        episode.begin(&mut agent, 0, seed, Purpose::Score);
        // For each fact observed: the step at which it last was, and whether it was kept then.
        let mut sightings: FastMap<Fact, (usize, bool)> = FastMap::default();
        while !episode.is_over() {
            let memory = agent.memory()?;
            let scene = episode.upcoming();
            let copies = scene.retractions.iter().flat_map(|&fact| memory.copies(fact).iter());
            let retracted = copies.map(|(_, entry)| *entry).collect();
            let asked = scene.questions().iter().zip(scene.truths());
            let stored = |question: Question, truth| !memory.copies(question.answered(truth)).is_empty();
            let asked: Vec<_> = asked.map(|(&question, &truth)| (question, truth, stored(question, truth))).collect();
            memory.touches = Some(Vec::new());
            episode.play(&mut agent);

            let Reasons { route, moves, guesses } = agent.reasons();
            let memory = agent.memory()?;
            let now = steps.len();
            let decisions: Vec<_> =
                episode.played().facts.iter().copied().zip(memory.decisions().iter().copied()).collect();
            for &(fact, Decision { keep, .. }) in &decisions {
                let last = sightings.entry(fact).or_insert((now, keep));
                *last = (now, keep || *last == (now, true));
            }
            let judge = |((question, truth, stored), &answer): ((Question, Name, bool), &Option<Name>)| {
                let guessed = guesses.iter().any(|guess| guess.question == question);
                let cause = (answer != Some(truth)).then(|| match sightings.get(&question.answered(truth)) {
                    Some(&(step, _)) if stored || step == now => Cause::Outranked,
                    Some((_, true)) => Cause::Evicted,
                    Some((_, false)) => Cause::Dropped,
                    None if answer.is_some() && !guessed => Cause::OutOfDate,
                    None => Cause::NeverSeen,
                });
                Answered { question, truth, answer, cause }
            };
            let scored = asked.into_iter().zip(episode.answers()).filter(|((_, truth, _), _)| *truth != Name::BLANK);
            let questions = scored.map(judge).collect();
            let (touches, changes) = (memory.touches.take().unwrap_or_default(), memory.changes().to_vec());
            steps.push(StepRecord { decisions, questions, route, moves, guesses, retracted, touches, changes });
        }
        Some(Self {
            names: env.names().clone(),
            steps,
            commits_first: env.memory_use().is_some_and(|usage| usage.commits_first),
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
