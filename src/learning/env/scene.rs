//! What an environment shows and asks at one step, and how answers to it are scored.

use crate::fact::{Fact, Name, Question};
use crate::hash::FastMap;

/// What an environment shows and asks at one step.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    /// The observation, in emitted order.
    pub facts: Vec<Fact>,
    /// The facts that are taken back, before the others arrive.
    pub retractions: Vec<Fact>,
    /// The facts whose time is up, before any are taken back.
    pub expiries: Vec<Fact>,
    questions: Vec<Question>,
    truths: Vec<Name>,
    /// The places of each question that is asked with several truths. It is answered by a list.
    pub(crate) lists: Vec<Vec<usize>>,
}

/// A scene as files hold it: its facts, retractions, questions, truths and lists. Its expiries are a part of their own.
pub(crate) type SavedScene = (Vec<Fact>, Vec<Fact>, Vec<Question>, Vec<Name>, Vec<Vec<usize>>);

impl Scene {
    /// Adds a question. Only the episode sees its right answer; the agent does not.
    #[inline]
    pub fn ask(&mut self, question: Question, truth: Name) {
        self.questions.push(question);
        self.truths.push(truth);
    }

    /// Adds a question that the agent answers like any other, but that is not scored.
    #[inline]
    pub fn ask_unscored(&mut self, question: Question) {
        self.ask(question, Name::BLANK);
    }

    /// The questions, in order.
    pub fn questions(&self) -> &[Question] {
        &self.questions
    }

    /// The right answer to each question. For one that is not scored, it is a name that no table has.
    pub fn truths(&self) -> &[Name] {
        &self.truths
    }

    /// The right answer to the question at this place, if it is scored.
    pub fn truth(&self, place: usize) -> Option<Name> {
        Some(self.truths[place]).filter(|&truth| truth != Name::BLANK)
    }

    /// The number of questions that are scored.
    #[inline]
    pub fn scored(&self) -> usize {
        self.truths.iter().filter(|&&truth| truth != Name::BLANK).count()
    }

    /// Empties the scene, for a caller that steps an environment without an agent.
    #[inline]
    pub fn clear(&mut self) {
        self.facts.clear();
        self.retractions.clear();
        self.expiries.clear();
        self.questions.clear();
        self.truths.clear();
        self.lists.clear();
    }

    /// Stops the questions from being scored.
    pub(crate) fn hide_truths(&mut self) {
        self.truths.fill(Name::BLANK);
    }

    /// Turns each list, best first, into an answer for each of its questions. The other truths are
    /// set aside, so a truth is answered if nothing false stands before it.
    #[inline]
    pub(crate) fn settle(&self, answers: &mut Vec<Option<Name>>) {
        answers.resize(self.questions.len(), None);
        for places in &self.lists {
            let mut found: FastMap<Name, bool> = places.iter().map(|&place| (self.truths[place], false)).collect();
            let mut listed = places.iter().map_while(|&place| answers[place]);
            let first_false = listed.find(|answer| found.get_mut(answer).map(|found| *found = true).is_none());
            for &place in places {
                answers[place] = if found[&self.truths[place]] { Some(self.truths[place]) } else { first_false };
            }
        }
    }

    pub(crate) fn saved(&self) -> SavedScene {
        let Self { facts, retractions, questions, truths, lists, .. } = self.clone();
        (facts, retractions, questions, truths, lists)
    }

    pub(crate) fn restored((facts, retractions, questions, truths, lists): SavedScene, expiries: Vec<Fact>) -> Self {
        Self { facts, retractions, expiries, questions, truths, lists }
    }
}
