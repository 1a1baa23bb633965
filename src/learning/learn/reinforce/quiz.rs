//! Rewards from an environment's quiz: all the questions that a step could have asked.
//!
//! With c = 1 if the observation or the memory would answer a question rightly, and w the probability
//! of its being asked, a method that moves is rewarded with the gain
//!
//! ```text
//! r_t = w (c_t - mean of c over the four steps before)
//! ```
//!
//! What the agent already knew then cancels, and a return holds only what a decision went on to find or lose.
//!
//! The other methods are rewarded with the level c, at every seventh step only, and a potential Φ cancels what was known:
//!
//! ```text
//! r_t = 7 w c_t + Φ_t - Φ_(t-7)
//! Φ_t = w (c_t + c_(t-7)) / 2 · 0.7 Σ 0.97^k   over the steps k that later quizzes stand for
//! ```
//!
//! Φ is 0 before the first quiz and at the last, so it changes no episode's total.

use super::estimator::Graded;
use crate::fact::{Name, Question};
use crate::learning::agent::Episode;
use crate::learning::learn::Run;
use crate::learning::network::scorer::ScoringAgent;

/// The steps that a gain is measured against. An even number, so that an answer which is right at
/// every other step gains nothing.
const WINDOW: u32 = 4;
/// A level is graded once in this many steps. An odd number, so that an answer which is right at every
/// other step is right in every other quiz.
pub(super) const PERIOD: u64 = 7;
/// A potential expects this share of what is known to last, and this share of that to outlast each further step.
const LASTING: f32 = 0.7;
const RETENTION: f32 = 0.97;

/// The fewest questions that an environment has in its first quiz. A quiz is graded with the step in view and
/// not yet stored, so it counts as empty where real questions are not asked in that way.
pub(super) fn quiz_length(run: &Run<'_>) -> u64 {
    if run.envs.at(0).memory_use().is_some_and(|usage| usage.timing.commits_first()) {
        return 0;
    }
    let mut episode = run.episode();
    let length = |env| {
        let mut questions = 0;
        episode.reset(env, 0, run.purpose(false));
        episode.quiz(|_, _, _| questions += 1);
        questions
    };
    (0..run.envs.len()).map(length).min().unwrap_or(0)
}

/// How a quiz's marks become rewards.
#[derive(Clone, Copy, Debug)]
pub(super) enum Grading {
    Gain,
    /// In episodes of about this many steps.
    Level {
        steps: u64,
    },
}

pub(super) struct Quiz {
    grading: Grading,
    /// The steps so far, and the remainder by [`PERIOD`] that puts off the first level.
    step: u64,
    phase: u64,
    questions: Vec<Question>,
    /// Each question's right answer and probability.
    keys: Vec<(Name, f32)>,
    in_view: Vec<Option<Name>>,
    /// For each question, a bit for each of the last quizzes: whether it was known then.
    known: Vec<u8>,
    /// Each question's Φ, and the place in the episode's questions of the reward that paid it.
    potentials: Vec<(f32, usize)>,
}

impl Quiz {
    pub fn new(grading: Grading) -> Self {
        let (questions, keys, in_view, known, potentials) = Default::default();
        Self { grading, step: 0, phase: 0, questions, keys, in_view, known, potentials }
    }

    /// Forgets the last episode. Episodes with one seed are graded at the same steps, which its high bits
    /// choose, in case an environment reads the low ones.
    pub fn restart(&mut self, seed: u64) {
        self.step = 0;
        self.phase = (seed >> 20) % PERIOD;
        self.known.clear();
        self.potentials.clear();
    }

    /// Grades the agent before it plays the next step, and says whether quizzes stand for that step's questions.
    pub fn grade(&mut self, episode: &mut Episode<'_>, agent: &mut ScoringAgent, asked: &mut Vec<Graded>) -> bool {
        let Self { grading, step, phase, questions, keys, in_view, known, potentials } = self;
        *step += 1;
        // A gain has no potential.
        let worth = match *grading {
            Grading::Gain => 0.0,
            Grading::Level { .. } if !(*step + *phase).is_multiple_of(PERIOD) => return true,
            Grading::Level { steps } => worth(steps.saturating_sub(*step)),
        };
        questions.clear();
        keys.clear();
        in_view.clear();
        episode.quiz(|question, truth, probability| {
            questions.push(question);
            keys.push((truth, probability));
        });
        known.resize(questions.len(), 0);
        potentials.resize(potentials.len().max(questions.len()), (0.0, 0));
        let mut turn = episode.turn();
        agent.symbolic.answer_from_view(turn.observation.facts, questions, in_view);
        for (i, (&question, &(truth, probability))) in questions.iter().zip(&*keys).enumerate() {
            let right = in_view[i].map_or_else(|| agent.would_recall(&mut turn, question, truth), |seen| seen == truth);
            let reward = match grading {
                Grading::Gain => probability * gain(&mut known[i], right),
                Grading::Level { .. } => {
                    let (level, potential) = level(&mut known[i], right, worth);
                    let (before, _) = std::mem::replace(&mut potentials[i], (probability * potential, asked.len()));
                    probability * (level + potential) - before
                }
            };
            asked.push(Graded { question, truth, reward });
        }
        matches!(grading, Grading::Level { .. }) || !questions.is_empty()
    }

    /// Takes back the potentials of an episode that ended sooner than most.
    pub fn finish(&self, asked: &mut [Graded]) {
        for &(potential, place) in self.potentials.iter().filter(|(potential, _)| *potential != 0.0) {
            asked[place].reward -= potential;
        }
    }
}

/// The later reward that a known answer promises, with this many steps left.
pub(super) fn worth(left: u64) -> f32 {
    let graded = left - left % PERIOD;
    LASTING * (1.0 - libm::powf(RETENTION, graded as f32)) / (1.0 - RETENTION)
}

/// `7 c_t` and `Φ_t`, for a question that is sure to be asked.
pub(super) fn level(known: &mut u8, right: bool, worth: f32) -> (f32, f32) {
    *known = (*known << 1 | u8::from(right)) & 0b11;
    (PERIOD as f32 * f32::from(right), worth * known.count_ones() as f32 / 2.0)
}

/// `c_t` less its mean over the window, which then moves on.
pub(super) fn gain(known: &mut u8, right: bool) -> f32 {
    let before = known.count_ones() as f32 / WINDOW as f32;
    *known = (*known << 1 | u8::from(right)) & ((1 << WINDOW) - 1);
    f32::from(right) - before
}
