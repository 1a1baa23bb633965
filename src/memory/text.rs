//! What a [`Memory`](super::Memory) takes and gives, in plain strings.

use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use super::{Entry, LongTerm, Time, Values};
use crate::fact::{Fact, Names, Part, Question};

/// A fact, in text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Triple {
    /// The subject.
    pub head: Arc<str>,
    /// The predicate.
    pub relation: Arc<str>,
    /// The object.
    pub tail: Arc<str>,
}

impl Triple {
    /// Head, relation and tail.
    pub fn parts(&self) -> (&str, &str, &str) {
        (&self.head, &self.relation, &self.tail)
    }
}

impl fmt::Display for Triple {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {}, {})", self.head, self.relation, self.tail)
    }
}

/// A question: the variant names the missing part, and holds the other two in the triple's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query<'a> {
    /// `(head, relation, ?)`.
    Tail(&'a str, &'a str),
    /// `(?, relation, tail)`.
    Head(&'a str, &'a str),
    /// `(head, ?, tail)`.
    Relation(&'a str, &'a str),
}

impl<'a> Query<'a> {
    /// Head, relation and tail, with `None` for the one that is asked for.
    pub(crate) fn parts(self) -> [Option<&'a str>; 3] {
        match self {
            Self::Tail(head, relation) => [Some(head), Some(relation), None],
            Self::Head(relation, tail) => [None, Some(relation), Some(tail)],
            Self::Relation(head, tail) => [Some(head), None, Some(tail)],
        }
    }

    pub(crate) fn missing(self) -> Part {
        match self {
            Self::Tail(..) => Part::Tail,
            Self::Head(..) => Part::Head,
            Self::Relation(..) => Part::Relation,
        }
    }

    /// The question, unless one of its names is not in `names`, and their digests.
    #[inline]
    pub(super) fn look_up(self, names: &Names) -> (Option<Question>, [u64; 2]) {
        let (Self::Tail(first, second) | Self::Head(first, second) | Self::Relation(first, second)) = self;
        let ((first, first_digest), (second, second_digest)) = (names.find(first), names.find(second));
        let question = first.zip(second).map(|(first, second)| match self {
            Self::Tail(..) => Question::tail(first, second),
            Self::Head(..) => Question::head(first, second),
            Self::Relation(..) => Question::relation(first, second),
        });
        (question, [first_digest, second_digest])
    }
}

/// An entry of a [`Memory`](super::Memory), as it was when it was returned. `to_string` makes it a line for a prompt.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stored {
    /// It stays the same through any repeat of the fact, and through saving and loading. No other entry of the memory
    /// ever has it.
    pub id: u64,
    /// The fact.
    pub fact: Triple,
    /// The step at which it was kept or last refreshed, counted from 0.
    pub time_added: u64,
    /// The step at which it was last kept, refreshed or used.
    pub last_accessed: u64,
    /// How many questions it has answered.
    pub num_recalled: u64,
    /// Whether it is safe from eviction.
    pub pinned: bool,
    /// The text that it was last observed with, if any.
    pub source: Option<Arc<str>>,
    /// Whether it is the present truth: it has not expired, and no newer tail has taken its place.
    pub current: bool,
    /// When it was last said. An entry that a release before 0.3 saved has no time.
    pub at: Option<SystemTime>,
    /// When it expires or, if that is sooner, when the next tail came.
    pub until: Option<SystemTime>,
}

/// A likely answer, from [`Memory::predict`](super::Memory::predict).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Prediction {
    /// The missing part of the question.
    pub answer: Arc<str>,
    /// The probability that it is the right one. What all the predictions leave is that of any other name.
    pub probability: f32,
    /// Whether the memory holds the very fact. If so, that is the first of the entries.
    pub stored: bool,
    /// The entries behind it, the most direct first. There is at least one.
    pub entries: Vec<Stored>,
}

/// An observed fact and its fate.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Decided {
    /// The fact.
    pub fact: Triple,
    /// Whether it was kept.
    pub keep: bool,
    /// The values behind the decision. A rule has none.
    pub values: Option<Values>,
}

/// An entry that had to make room.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Evicted {
    /// The entry.
    pub entry: Stored,
    /// Its value, if a learned policy chose it.
    pub value: Option<f32>,
}

/// What one [`Memory::observe`](super::Memory::observe) did.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// One for each observed fact, in order.
    pub decisions: Vec<Decided>,
    /// The entries removed, in order. A fact kept in this very step may be among them.
    pub evicted: Vec<Evicted>,
    /// The entries that a newer tail made out of date. They are removed, unless their relation keeps a history.
    pub replaced: Vec<Stored>,
    /// The facts that could not be kept: those that are too large, and those to be pinned when pins fill the memory.
    pub refused: Vec<Triple>,
    /// The source, if the facts were stored without it because it would have pushed out most of the memory.
    pub refused_source: Option<Arc<str>>,
}

impl Step {
    /// The facts that were kept.
    pub fn kept(&self) -> impl Iterator<Item = &Decided> {
        self.decisions.iter().filter(|decided| decided.keep)
    }

    /// The facts that were dropped.
    pub fn dropped(&self) -> impl Iterator<Item = &Decided> {
        self.decisions.iter().filter(|decided| !decided.keep)
    }
}

#[inline]
pub(super) fn triple(names: &Names, fact: Fact) -> Triple {
    let [head, relation, tail] = fact.parts().map(|name| names.shared(name).cloned().unwrap_or_default());
    Triple { head, relation, tail }
}

#[inline]
pub(super) fn stored(store: &LongTerm, names: &Names, entry: &Entry, current: bool) -> Stored {
    let Entry { id, fact, time_added, last_accessed, num_recalled, pinned, at, .. } = *entry;
    let notes = store.notes(entry);
    let until = if current { notes.until } else { store.end_of(entry, names) };
    Stored {
        id: id.number(),
        fact: triple(names, fact),
        time_added,
        last_accessed,
        num_recalled,
        pinned,
        source: notes.source.clone(),
        current,
        at: at.system(),
        until: until.and_then(Time::system),
    }
}
