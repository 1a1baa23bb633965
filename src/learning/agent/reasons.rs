//! What an agent can say about a step that it played.

use crate::fact::{Fact, Name, Question};
use crate::learning::env::Move;
use crate::memory::Entry;

/// What lay behind a step's move and answers.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Reasons {
    /// The facts that the move was planned along.
    pub route: Vec<Fact>,
    /// If the move was learned: each open move with its value, best first. The first was made.
    pub moves: Vec<(Move, f32)>,
    /// The answers that no observed or stored fact gave.
    pub guesses: Vec<Guess>,
}

/// An answer that no observed or stored fact gave.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Guess {
    /// The question.
    pub question: Question,
    /// The answer.
    pub answer: Name,
    /// The entries that the answer's value was worked out from: the newest that match the question,
    /// then the newest that gives this answer to another. With none, it rests on the weights alone.
    pub entries: Vec<Entry>,
}
