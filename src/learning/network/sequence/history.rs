//! What the sequence baselines remember: the latest facts, and which answers they have seen.
//!
//! A state is the question as a token, one bit for each allowed answer, and the tokens of the
//! facts, oldest first.

use crate::Result;
use crate::codec::Parts;
use crate::fact::{Fact, Name, Names, Part, Question};
use crate::learning::agent::{Agent, Briefing, Turn};
use crate::learning::env::{Choices, Move};
use crate::learning::network::lexicon::Lexicon;
use crate::learning::network::q::{Actor, QAgent};

/// The number of facts remembered.
pub(super) const WINDOW: usize = 128;
/// The most entities, and the most relations, that fit a token.
pub(crate) const TOKEN_LIMITS: [usize; 2] = [1 << 12, 1 << 8];

pub(super) fn token([head, relation, tail]: [u32; 3]) -> u32 {
    head << 20 | relation << 12 | tail
}

/// The row of a token's head, relation or tail.
pub(super) fn row(token: u32, part: Part) -> u32 {
    match part {
        Part::Head => token >> 20,
        Part::Relation => token >> 12 & 0xff,
        Part::Tail => token & 0xfff,
    }
}

/// Chooses an answer and a move together, from the history.
pub(crate) struct Reader {
    actor: Actor,
    /// The latest facts of the episode, and a bit for each answer that it has shown.
    tokens: Vec<u32>,
    allowed: Vec<u32>,
    lexicon: Lexicon,
    choices: Choices,
    /// By entity row: its index among the answers.
    answer_of: Vec<Option<usize>>,
}

impl Reader {
    pub(in crate::learning::network) fn new(actor: Actor, lexicon: Lexicon, entities: usize, choices: Choices) -> Self {
        let mut answer_of = vec![None; entities];
        for (index, text) in choices.answers.iter().enumerate() {
            answer_of[lexicon.rows_of_text(text).entity as usize] = Some(index);
        }
        Self { actor, tokens: Vec::new(), allowed: Vec::new(), lexicon, choices, answer_of }
    }

    /// Appends an observation to the history, and writes the actor's state.
    fn read(&mut self, names: &Names, facts: &[Fact], question: Option<&Question>) {
        let Self { tokens, allowed, .. } = self;
        allowed.resize(self.choices.answers.len().div_ceil(32), 0);
        for fact in facts {
            let [head, relation, tail] = fact.parts().map(|name| self.lexicon.rows(names, name));
            tokens.push(token([head.entity, relation.relation, tail.entity]));
            if let Some(answer) = self.answer_of[tail.entity as usize] {
                allowed[answer / 32] |= 1 << (answer % 32);
            }
        }
        tokens.drain(..tokens.len().saturating_sub(WINDOW));

        let asked = question.filter(|question| question.missing() == Part::Tail).map_or(0, |question| {
            let Fact { head, relation, .. } = question.pattern();
            token([self.lexicon.rows(names, head).entity, self.lexicon.rows(names, relation).relation, 0])
        });
        let state = &mut self.actor.state;
        state.clear();
        state.push(asked);
        state.extend(&*allowed);
        // A sequence cannot be empty, so a blank token stands in until the first fact.
        state.extend(if tokens.is_empty() { &[0][..] } else { tokens });
    }
}

/// It answers one question a step, and takes its observation in as it acts.
impl Agent for Reader {
    fn begin(&mut self, _: Briefing<'_>) {
        self.tokens.clear();
        self.allowed.clear();
    }

    fn act(&mut self, turn: Turn<'_>, answers: &mut Vec<Option<Name>>) -> Move {
        let names = turn.observation.names;
        self.see_last(turn);
        self.actor.choose();
        let (action, moves) = (self.actor.actions[0], self.choices.moves);
        answers.push(names.get(&self.choices.answers[(action / moves) as usize]));
        Move(action % moves)
    }
}

impl QAgent for Reader {
    fn actor(&self) -> &Actor {
        &self.actor
    }

    fn actor_mut(&mut self) -> &mut Actor {
        &mut self.actor
    }

    fn see_last(&mut self, turn: Turn<'_>) {
        self.read(turn.observation.names, turn.observation.facts, turn.questions.first());
    }

    fn save(&self, parts: &mut Parts) {
        parts.put("history", &(&self.tokens, &self.allowed));
    }

    fn restore(&mut self, _: Briefing<'_>, parts: &mut Parts) -> Result<()> {
        (self.tokens, self.allowed) = parts.take("history")?;
        Ok(())
    }
}
