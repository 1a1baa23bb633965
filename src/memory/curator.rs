//! Who decides what a memory keeps: the [`Curator`] trait, the fixed rules, and closures.

use serde::{Deserialize, Serialize};

use super::{EntryId, LongTerm, Stream};
use crate::fact::{Fact, Names, Question};
use crate::keyword::keywords;

/// An environment's own features of a fact: up to 64 flags.
pub type Features<'a> = &'a dyn Fn(Fact, &View<'_>) -> u64;

/// What a step shows, apart from long-term memory.
#[derive(Clone, Copy)]
pub struct Observation<'a> {
    /// Short-term memory: the step's facts, in emitted order.
    pub facts: &'a [Fact],
    /// The text of every name.
    pub names: &'a Names,
    /// The environment's own features.
    pub features: Features<'a>,
}

impl<'a> Observation<'a> {
    /// An observation with no features of an environment's.
    pub fn new(facts: &'a [Fact], names: &'a Names) -> Self {
        Self { facts, names, features: &|_, _| 0 }
    }
}

/// All that a curator may look at.
#[derive(Clone, Copy)]
pub struct View<'a> {
    /// Short-term memory: the step's facts, in emitted order.
    pub facts: &'a [Fact],
    /// Long-term memory, which also tells the step.
    pub memory: &'a LongTerm,
    /// The text of every name.
    pub names: &'a Names,
    features: Features<'a>,
}

impl<'a> View<'a> {
    /// An observation together with a memory.
    pub fn new(observation: Observation<'a>, memory: &'a LongTerm) -> Self {
        let Observation { facts, names, features } = observation;
        Self { facts, memory, names, features }
    }

    /// The environment's flags for a short-term or stored fact.
    #[inline]
    pub fn features(&self, fact: Fact) -> u64 {
        (self.features)(fact, self)
    }
}

/// What a learned policy makes of keeping a fact and of dropping it. The higher wins; a tie keeps.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Values {
    /// The value of keeping.
    pub keep: f32,
    /// The value of dropping.
    pub drop: f32,
}

/// The fate of one short-term fact.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    /// Whether it goes to long-term memory.
    pub keep: bool,
    /// The values behind the decision. A rule has none.
    pub values: Option<Values>,
}

impl From<bool> for Decision {
    fn from(keep: bool) -> Self {
        Self { keep, values: None }
    }
}

/// Decides which facts to keep and, if it likes, which entry answers and which to evict.
///
/// Any `FnMut(Fact, &View) -> bool` is a curator that keeps the facts for which it is true.
pub trait Curator {
    /// Pushes one decision for each of `view.facts`. The memory is as it was before any of them.
    fn transfer(&mut self, view: &View<'_>, stream: &mut Stream, decisions: &mut Vec<Decision>);

    /// The matching entry that answers `question`, or `None` to leave it to the memory's ranking.
    fn rank(&mut self, _view: &View<'_>, _question: Question) -> Option<EntryId> {
        None
    }

    /// Pushes up to `excess` distinct entries to evict, each with its value. The memory's own
    /// eviction removes the rest.
    fn evict(&mut self, _view: &View<'_>, _excess: usize, _victims: &mut Vec<(EntryId, f32)>) {}
}

impl<F: FnMut(Fact, &View<'_>) -> bool> Curator for F {
    fn transfer(&mut self, view: &View<'_>, _: &mut Stream, decisions: &mut Vec<Decision>) {
        decisions.extend(view.facts.iter().map(|&fact| Decision::from(self(fact, view))));
    }
}

impl Curator for Box<dyn Curator + Send + '_> {
    fn transfer(&mut self, view: &View<'_>, stream: &mut Stream, decisions: &mut Vec<Decision>) {
        (**self).transfer(view, stream, decisions);
    }

    fn rank(&mut self, view: &View<'_>, question: Question) -> Option<EntryId> {
        (**self).rank(view, question)
    }

    fn evict(&mut self, view: &View<'_>, excess: usize, victims: &mut Vec<(EntryId, f32)>) {
        (**self).evict(view, excess, victims);
    }
}

keywords! {
    /// A fixed transfer rule.
    pub enum Rule as "rule" {
        /// Keep every fact.
        Always = "always",
        /// Keep the facts that were not stored when the step began.
        Novel = "novel",
        /// Keep each fact with probability ½.
        Random = "random",
        /// Keep exactly the `at_location` facts.
        Locations = "locations",
    }
}

impl Curator for Rule {
    fn transfer(&mut self, view: &View<'_>, stream: &mut Stream, decisions: &mut Vec<Decision>) {
        decisions.extend(view.facts.iter().map(|&fact| {
            Decision::from(match self {
                Self::Always => true,
                Self::Novel => view.memory.copies(fact).is_empty(),
                Self::Random => stream.random() < 0.5,
                Self::Locations => view.names.text(fact.relation) == "at_location",
            })
        }));
    }
}
