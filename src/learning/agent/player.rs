//! The agent for any rule or policy.

use super::{Agent, Symbolic, Turn};
use crate::env::{Environment, Move};
use crate::fact::Name;
use crate::memory::{Curator, MemoryConfig};
use crate::policy::{Reader, Transfer};

/// The sequence baselines answer one question a step, and take their observation in as they act.
impl Agent for Reader {
    fn begin(&mut self) {
        Reader::begin(self);
    }

    fn act<E: Environment>(&mut self, turn: Turn<'_, E>, answers: &mut Vec<Option<Name>>) -> Move {
        self.read(turn.env.names(), turn.facts, turn.questions.first());
        let (answer, chosen) = self.choose(turn.env.names());
        answers.push(answer);
        answers.resize(turn.questions.len(), None);
        chosen
    }

    fn absorb<E: Environment>(&mut self, _: Turn<'_, E>) {}
}

/// A symbolic agent with the curator `C`, or a sequence baseline.
pub(crate) enum Either<C> {
    Symbolic(Box<Symbolic<C>>),
    Sequence(Box<Reader>),
}

impl<C: Curator> Agent for Either<C> {
    fn begin(&mut self) {
        match self {
            Self::Symbolic(agent) => agent.begin(),
            Self::Sequence(agent) => Reader::begin(agent),
        }
    }

    fn act<E: Environment>(&mut self, turn: Turn<'_, E>, answers: &mut Vec<Option<Name>>) -> Move {
        match self {
            Self::Symbolic(agent) => agent.act(turn, answers),
            Self::Sequence(agent) => agent.act(turn, answers),
        }
    }

    fn absorb<E: Environment>(&mut self, turn: Turn<'_, E>) {
        if let Self::Symbolic(agent) = self {
            agent.absorb(turn);
        }
    }
}

/// The agent that plays by a rule or a policy, with a memory of these settings.
pub fn player(transfer: &Transfer, config: MemoryConfig) -> impl Agent + Send + use<> {
    match transfer.curator_or_reader() {
        Ok(curator) => Either::Symbolic(Box::new(Symbolic::new(config, curator))),
        Err(reader) => Either::Sequence(reader),
    }
}
