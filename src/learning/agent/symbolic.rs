//! The agent that answers and moves from an explicit memory.

use rustc_hash::FxHashMap;

use super::{Agent, Turn};
use crate::env::{Environment, Move};
use crate::fact::{Fact, Name, Part, Question};
use crate::memory::{Curator, LongTerm, MemoryConfig, Observation};

/// Up to this many questions, scanning the observation for each is quicker than a table.
const FEW_QUESTIONS: usize = 4;

/// An agent with a long-term memory and a [`Curator`] for it.
#[derive(Clone, Debug)]
pub struct Symbolic<C> {
    /// Its long-term memory.
    pub memory: LongTerm,
    /// Who decides what the memory keeps.
    pub curator: C,
    in_view: FxHashMap<Question, Name>,
}

impl<C: Curator> Symbolic<C> {
    /// An agent with an empty memory.
    pub fn new(config: MemoryConfig, curator: C) -> Self {
        Self { memory: LongTerm::new(config), curator, in_view: FxHashMap::default() }
    }

    /// Pushes, for each question, the answer of the last short-term fact that matches.
    #[inline]
    fn answer_from_view(&mut self, facts: &[Fact], questions: &[Question], answers: &mut Vec<Option<Name>>) {
        if questions.len() <= FEW_QUESTIONS {
            let last = |q: &Question| facts.iter().rfind(|&&fact| q.matches(fact)).map(|fact| fact.part(q.missing()));
            return answers.extend(questions.iter().map(last));
        }
        self.in_view.clear();
        for part in [Part::Head, Part::Relation, Part::Tail] {
            if questions.iter().any(|question| question.missing() == part) {
                self.in_view.extend(facts.iter().map(|fact| (fact.question(part), fact.part(part))));
            }
        }
        answers.extend(questions.iter().map(|question| self.in_view.get(question).copied()));
    }
}

impl<C: Curator> Agent for Symbolic<C> {
    fn begin(&mut self) {
        self.memory.clear();
    }

    #[inline]
    fn act<E: Environment>(&mut self, turn: Turn<'_, E>, answers: &mut Vec<Option<Name>>) -> Move {
        let Turn { env, state, facts, questions, stream } = turn;
        let observation = Observation { facts, names: env.names(), features: &|fact, view| env.features(fact, view) };
        self.answer_from_view(facts, questions, answers);
        for (&question, answer) in questions.iter().zip(answers).filter(|(_, answer)| answer.is_none()) {
            let id = self.memory.recall(question, observation, &mut self.curator, stream);
            *answer = id.map(|id| self.memory.entry(id).fact.part(question.missing()));
        }
        env.navigate(state, facts, &mut self.memory, stream)
    }

    #[inline]
    fn absorb<E: Environment>(&mut self, turn: Turn<'_, E>) {
        let Turn { env, facts, stream, .. } = turn;
        let observation = Observation { facts, names: env.names(), features: &|fact, view| env.features(fact, view) };
        self.memory.commit(observation, &mut self.curator, stream);
    }
}
