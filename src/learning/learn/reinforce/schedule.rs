//! How many episodes a run plays, and in how many updates.

use super::quiz::{Grading, PERIOD};
use crate::learning::learn::Run;
use crate::learning::network::scorer::Scope;

/// An update plays about this many facts and questions, in whole groups.
const UPDATE_WORK: u64 = 21_000;
/// The facts and questions that a run plays, for each of the settings' `steps`.
const STEP_WORK: u64 = 4_200;
/// The same two with a quiz, whose rewards are less noisy.
const QUIZZED_UPDATE_WORK: u64 = 10_000;
const QUIZZED_STEP_WORK: u64 = 1_700;
/// Such rewards bear longer steps of Adam. The credit of facts that steer stays the noisiest, and counts for less.
const QUIZZED_RATE_FACTOR: f64 = 1.6;
const QUIZZED_STEERING: f32 = 0.5;
/// A tight memory settles early on too few kinds of fact. So the entropy bonus grows with the facts that
/// an episode has for each place, up to this factor.
const MOST_PRESSURE: f64 = 6.0;
/// Recorded data gets one pass for this many steps, but no less than a quarter of the usual work:
/// more passes only teach a policy the recording by heart.
const STEPS_PER_PASS: u64 = 13;
/// Long episodes raise the work rather than leave too few updates to learn from.
const MOST_STEPS_PER_UPDATE: u64 = 100;
/// A method that moves makes one update for this many of the settings' `steps`, from this many groups.
const STEPS_PER_MOVING_UPDATE: u64 = 25;
const MOVING_GROUPS: u64 = 2;

#[derive(Clone, Copy, Debug)]
pub(super) struct Schedule {
    /// The groups in an update.
    pub groups: u64,
    pub updates: u64,
    /// The facts, questions, moves and answers that an episode values.
    pub work: u64,
    /// `None` unless rewards come from the environment's quiz.
    pub grading: Option<Grading>,
    pub tuning: Tuning,
}

/// How the settings are adjusted to the kind of reward.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tuning {
    /// The factors on Adam's rate, on the entropy bonus and on the rent.
    pub rate: f64,
    pub entropy: f64,
    pub rent: f64,
    /// The weight of the return credited to a fact that can change a move.
    pub steering: f32,
}

impl Tuning {
    const NONE: Self = Self { rate: 1.0, entropy: 1.0, rent: 1.0, steering: 1.0 };
}

impl Schedule {
    /// For a method that leaves moving to the task's navigator, with groups of this size. It takes the
    /// quiz, of `quiz` questions, if that grades more than are asked.
    pub fn fixed(run: &Run<'_>, group: usize, quiz: u64) -> Self {
        let steps = run.typical.steps;
        let graded = quiz * steps / PERIOD;
        if run.envs.at(0).is_recorded() || graded <= run.typical.questions {
            return Self::unquizzed(run, group);
        }
        let pressure = run.typical.facts as f64 / run.blueprint.memory.capacity.max(1) as f64;
        let tuning = Tuning {
            rate: QUIZZED_RATE_FACTOR,
            entropy: pressure.clamp(1.0, MOST_PRESSURE),
            rent: run.typical.questions as f64 / steps as f64,
            steering: QUIZZED_STEERING,
        };
        let schedule = Self::sized(run, group, QUIZZED_UPDATE_WORK, QUIZZED_STEP_WORK);
        Self { work: schedule.work + graded, grading: Some(Grading::Level { steps }), tuning, ..schedule }
    }

    /// As [`Self::fixed`], from the questions that are asked.
    pub fn unquizzed(run: &Run<'_>, group: usize) -> Self {
        let recorded = (run.whole.work() / STEPS_PER_PASS).clamp(STEP_WORK / 4, STEP_WORK);
        Self::sized(run, group, UPDATE_WORK, if run.envs.at(0).is_recorded() { recorded } else { STEP_WORK })
    }

    fn sized(run: &Run<'_>, group: usize, update_work: u64, step_work: u64) -> Self {
        let group_work = run.typical.work().max(1) * group as u64;
        let groups = ((update_work + group_work / 2) / group_work).clamp(1, 32);
        let updates = (run.steps * step_work).div_ceil((groups * group_work).max(update_work));
        let updates = updates.max(run.steps / MOST_STEPS_PER_UPDATE);
        Self { groups, updates, work: run.typical.work(), grading: None, tuning: Tuning { rent: 0.0, ..Tuning::NONE } }
    }

    pub fn is_periodic(&self) -> bool {
        matches!(self.grading, Some(Grading::Level { .. }))
    }

    /// For a method that learns its moves.
    pub fn moving(run: &Run<'_>, scope: Scope, quiz: u64) -> Self {
        let choices = run.blueprint.choices.as_ref();
        let moves = choices.map_or(0, |choices| u64::from(choices.moves));
        let answers = choices.filter(|_| scope == Scope::Guess).map_or(0, |choices| choices.answers.len() as u64);
        Self {
            groups: MOVING_GROUPS,
            updates: run.steps.div_ceil(STEPS_PER_MOVING_UPDATE),
            work: run.typical.work() + run.typical.steps * (moves + quiz) + run.typical.questions * answers,
            grading: (quiz > 0).then_some(Grading::Gain),
            tuning: Tuning::NONE,
        }
    }
}
