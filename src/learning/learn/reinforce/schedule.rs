//! How many episodes a run plays, and in how many updates.

use crate::learning::learn::Run;
use crate::learning::network::scorer::Scope;

/// An update plays about this many facts and questions, in whole groups.
const UPDATE_WORK: u64 = 21_000;
/// The facts and questions that a run plays, for each of the settings' `steps`.
const STEP_WORK: u64 = 4_200;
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
    /// Whether rewards come from the environment's quiz.
    pub quizzed: bool,
}

impl Schedule {
    /// For a method that leaves moving to the task's navigator, with groups of this size.
    pub fn fixed(run: &Run<'_>, group: usize) -> Self {
        let group_work = run.typical.work().max(1) * group as u64;
        let groups = ((UPDATE_WORK + group_work / 2) / group_work).clamp(1, 32);
        let recorded = (run.whole.work() / STEPS_PER_PASS).clamp(STEP_WORK / 4, STEP_WORK);
        let work = run.steps * if run.envs.at(0).is_recorded() { recorded } else { STEP_WORK };
        let updates = work.div_ceil((groups * group_work).max(UPDATE_WORK)).max(run.steps / MOST_STEPS_PER_UPDATE);
        Self { groups, updates, work: run.typical.work(), quizzed: false }
    }

    /// For a method that learns its moves.
    pub fn moving(run: &Run<'_>, scope: Scope) -> Self {
        let (mut episode, mut quiz) = (run.episode(), 0);
        episode.reset(0, 0, run.purpose(false));
        episode.quiz(|_, _, _| quiz += 1);
        let choices = run.blueprint.choices.as_ref();
        let moves = choices.map_or(0, |choices| u64::from(choices.moves));
        let answers = choices.filter(|_| scope == Scope::Guess).map_or(0, |choices| choices.answers.len() as u64);
        Self {
            groups: MOVING_GROUPS,
            updates: run.steps.div_ceil(STEPS_PER_MOVING_UPDATE),
            work: run.typical.work() + run.typical.steps * (moves + quiz) + run.typical.questions * answers,
            quizzed: quiz > 0,
        }
    }
}
