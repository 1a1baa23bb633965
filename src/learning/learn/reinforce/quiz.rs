//! Rewards from an environment's quiz: all the questions that a step could have asked.
//!
//! With c = 1 if the observation or the memory would answer a question rightly, and w the probability
//! of its being asked, its reward is the gain
//!
//! ```text
//! r_t = w (c_t - mean of c over the four steps before)
//! ```
//!
//! What the agent already knew then cancels, and a return holds only what a decision went on to find or lose.

use super::estimator::Asked;
use crate::fact::{Name, Question};
use crate::learning::agent::Episode;
use crate::learning::network::scorer::ScoringAgent;

/// The steps that a gain is measured against. An even number, so that an answer which is right at
/// every other step gains nothing.
const WINDOW: u32 = 4;

#[derive(Default)]
pub(super) struct Quiz {
    questions: Vec<Question>,
    /// Each question's right answer and probability.
    keys: Vec<(Name, f32)>,
    in_view: Vec<Option<Name>>,
    /// For each question, a bit for each step of the window: whether it was known then.
    known: Vec<u8>,
}

impl Quiz {
    /// Forgets the last episode.
    pub fn restart(&mut self) {
        self.known.clear();
    }

    /// Grades the agent before it plays the next step, and says whether there was a quiz.
    pub fn grade(&mut self, episode: &mut Episode<'_>, agent: &mut ScoringAgent, asked: &mut Vec<Asked>) -> bool {
        let Self { questions, keys, in_view, known } = self;
        questions.clear();
        keys.clear();
        in_view.clear();
        episode.quiz(|question, truth, probability| {
            questions.push(question);
            keys.push((truth, probability));
        });
        known.resize(questions.len(), 0);
        let mut turn = episode.turn();
        agent.symbolic.answer_from_view(turn.observation.facts, questions, in_view);
        for (i, (&question, &(truth, probability))) in questions.iter().zip(&*keys).enumerate() {
            let right = in_view[i].map_or_else(|| agent.would_recall(&mut turn, question, truth), |seen| seen == truth);
            asked.push(Asked { question, truth, reward: probability * gain(&mut known[i], right) });
        }
        !questions.is_empty()
    }
}

/// `c_t` less its mean over the window, which then moves on.
pub(super) fn gain(known: &mut u8, right: bool) -> f32 {
    let before = known.count_ones() as f32 / WINDOW as f32;
    *known = (*known << 1 | u8::from(right)) & ((1 << WINDOW) - 1);
    f32::from(right) - before
}
