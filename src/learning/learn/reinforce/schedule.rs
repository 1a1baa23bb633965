//! How many episodes a run plays, and in how many updates.

use super::ReinforceSettings;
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
}

impl Schedule {
    /// For a method that leaves moving to the task's navigator. It takes the quiz, of `quiz` questions, if that
    /// grades more than are asked, and adjusts the settings to the kind of reward.
    pub fn fixed(run: &Run<'_>, settings: &mut ReinforceSettings, quiz: u64) -> Self {
        let steps = run.typical.steps;
        let graded = quiz * steps / PERIOD;
        let is_recorded = run.envs.at(0).is_recorded();
        if is_recorded || graded <= run.typical.questions {
            settings.rent = 0.0;
            let recorded = (run.whole.work() / STEPS_PER_PASS).clamp(STEP_WORK / 4, STEP_WORK);
            return Self::sized(run, settings.group, UPDATE_WORK, if is_recorded { recorded } else { STEP_WORK });
        }
        let pressure = run.typical.facts as f64 / run.blueprint.memory.capacity.max(1) as f64;
        settings.descent.rate *= QUIZZED_RATE_FACTOR;
        settings.entropy *= pressure.clamp(1.0, MOST_PRESSURE);
        settings.rent *= run.typical.questions as f64 / steps as f64;
        settings.steering = QUIZZED_STEERING;
        let schedule = Self::sized(run, settings.group, QUIZZED_UPDATE_WORK, QUIZZED_STEP_WORK);
        Self { work: schedule.work + graded, grading: Some(Grading::Level { steps }), ..schedule }
    }

    fn sized(run: &Run<'_>, group: usize, update_work: u64, step_work: u64) -> Self {
        let group_work = run.typical.work().max(1) * group as u64;
        let groups = ((update_work + group_work / 2) / group_work).clamp(1, 32);
        let updates = (run.steps * step_work).div_ceil((groups * group_work).max(update_work));
        let updates = updates.max(run.steps / MOST_STEPS_PER_UPDATE);
        Self { groups, updates, work: run.typical.work(), grading: None }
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
        }
    }
}
