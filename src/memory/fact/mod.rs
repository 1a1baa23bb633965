//! Interned names, facts and questions.

mod names;

use std::hash::{Hash, Hasher};

pub use names::{Name, Names, Vocabulary};
pub(crate) use names::{composed, digest_of};
use serde::{Deserialize, Serialize};

/// A triple of names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fact {
    /// The subject.
    pub head: Name,
    /// The predicate.
    pub relation: Name,
    /// The object.
    pub tail: Name,
}

impl Fact {
    /// The fact `(head, relation, tail)`.
    pub fn new(head: Name, relation: Name, tail: Name) -> Self {
        Self { head, relation, tail }
    }

    /// Head, relation and tail, in that order.
    pub fn parts(self) -> [Name; 3] {
        [self.head, self.relation, self.tail]
    }

    /// The name in one place of the triple.
    pub fn part(self, part: Part) -> Name {
        self.parts()[part as usize]
    }

    #[inline]
    fn with(self, part: Part, name: Name) -> Self {
        match part {
            Part::Head => Self { head: name, ..self },
            Part::Relation => Self { relation: name, ..self },
            Part::Tail => Self { tail: name, ..self },
        }
    }

    /// This fact, blank wherever `mask` is. The mask's other parts are the first name.
    #[inline]
    pub(crate) fn masked(self, mask: Self) -> Self {
        let part = |name: Name, mask: Name| Name::at(name.index() | mask.index());
        Self::new(part(self.head, mask.head), part(self.relation, mask.relation), part(self.tail, mask.tail))
    }

    /// The mask that is blank in the parts for which `is_blank` holds.
    pub(crate) fn mask(is_blank: impl Fn(Part) -> bool) -> Self {
        let [head, relation, tail] = Part::ALL.map(|part| if is_blank(part) { Name::BLANK } else { Name::at(0) });
        Self::new(head, relation, tail)
    }

    /// The question that this fact answers with its `missing` part.
    #[inline]
    pub fn question(self, missing: Part) -> Question {
        Question { pattern: self.with(missing, Name::BLANK), missing }
    }
}

impl Hash for Fact {
    /// One word, so that hashing is one multiplication. Names past 2²¹ overlap, which is harmless.
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let [head, relation, tail] = self.parts().map(|name| name.index() as u64);
        state.write_u64(head ^ relation << 21 ^ tail << 42);
    }
}

/// A place in a triple.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Part {
    /// The subject.
    Head,
    /// The predicate.
    Relation,
    /// The object.
    Tail,
}

impl Part {
    pub(crate) const ALL: [Self; 3] = [Self::Head, Self::Relation, Self::Tail];
}

/// A triple with one part missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Question {
    pattern: Fact,
    missing: Part,
}

impl Question {
    /// `(head, relation, ?)`.
    #[inline]
    pub fn tail(head: Name, relation: Name) -> Self {
        Fact::new(head, relation, Name::BLANK).question(Part::Tail)
    }

    /// `(?, relation, tail)`.
    pub fn head(relation: Name, tail: Name) -> Self {
        Fact::new(Name::BLANK, relation, tail).question(Part::Head)
    }

    /// `(head, ?, tail)`.
    pub fn relation(head: Name, tail: Name) -> Self {
        Fact::new(head, Name::BLANK, tail).question(Part::Relation)
    }

    /// The part that is asked for.
    pub fn missing(self) -> Part {
        self.missing
    }

    /// Whether `fact` answers this question, rightly or not.
    #[inline]
    pub fn matches(self, fact: Fact) -> bool {
        fact.question(self.missing).pattern == self.pattern
    }

    /// The fact that `answer` asserts.
    pub fn answered(self, answer: Name) -> Fact {
        self.pattern.with(self.missing, answer)
    }

    /// The known parts, with a blank for the missing one.
    pub(crate) fn pattern(self) -> Fact {
        self.pattern
    }
}

impl Hash for Question {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.pattern.hash(state);
    }
}
