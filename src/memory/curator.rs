//! Who decides what a memory keeps: the [`Curator`] trait, and what a curator sees.

use serde::Serialize;

use super::predictor::Sightings;
use super::text::stored;
use super::{Arrival, Entry, EntryId, LongTerm, Query, Relations, Stored, Stream};
use crate::Result;
use crate::codec::Parts;
use crate::fact::{Fact, Names, Question};

/// A source's own features of a fact: up to 64 flags.
pub(crate) trait Flags {
    fn flags(&self, fact: Fact, view: &View<'_>) -> u64;
}

/// What a step shows, apart from long-term memory.
#[derive(Clone, Copy)]
pub struct Observation<'a> {
    /// Short-term memory: the step's facts, in emitted order.
    pub facts: &'a [Fact],
    /// The text of every name.
    pub names: &'a Names,
    pub(crate) flags: Option<&'a dyn Flags>,
    /// One of the facts, to store as if its relation were pinned.
    pub(crate) pin: Option<Fact>,
    /// The counts of a memory that predicts.
    pub(crate) sightings: Option<&'a Sightings>,
    pub(crate) arrival: &'a Arrival<'a>,
}

impl<'a> Observation<'a> {
    /// An observation of these facts.
    pub fn new(facts: &'a [Fact], names: &'a Names) -> Self {
        Self { facts, names, flags: None, pin: None, sightings: None, arrival: &Arrival::TIMELESS }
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
    flags: Option<&'a dyn Flags>,
    pub(crate) sightings: Option<&'a Sightings>,
}

impl<'a> View<'a> {
    /// An observation together with a memory.
    pub fn new(observation: Observation<'a>, memory: &'a LongTerm) -> Self {
        let Observation { facts, names, flags, sightings, .. } = observation;
        Self { facts, memory, names, flags, sightings }
    }

    /// One of the memory's entries, in text.
    pub fn stored(&self, entry: &Entry) -> Stored {
        stored(self.memory, self.names, entry, self.memory.is_current(entry))
    }

    /// The flags that the source of the facts gives a short-term or stored one.
    #[inline]
    pub fn features(&self, fact: Fact) -> u64 {
        self.flags.map_or(0, |source| source.flags(fact, self))
    }
}

/// What a learned policy makes of keeping a fact and of dropping it. The higher wins and a tie
/// keeps, but a [`Memory`](super::Memory) drops nothing while it has room.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Values {
    /// The value of keeping.
    pub keep: f32,
    /// The value of dropping.
    pub drop: f32,
}

/// The fate of one short-term fact.
#[derive(Clone, Copy, Debug, PartialEq)]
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

/// One use of a memory, in text, since a question that misses may name what the memory has never held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Request<'a> {
    /// The best answer to a question.
    Ask(Query<'a>),
    /// All its answers.
    Answers(Query<'a>),
    /// The entries about a name.
    About(&'a str),
    /// A stored fact that `recall` gave, or that was touched.
    Recall(&'a str, &'a str, &'a str),
    /// Likely answers to a question, stored or not.
    Predict(Query<'a>),
    /// A question to predict, with its right answer.
    Feedback(Query<'a>, &'a str),
}

impl Request<'_> {
    /// The two digests that stand for the three names of a [`Self::Recall`].
    pub(crate) fn digests_of(fact: Fact, names: &Names) -> [u64; 2] {
        let [head, relation, tail] = fact.parts().map(|name| names.digest(name));
        [head ^ tail.rotate_left(u64::BITS / 2), relation]
    }
}

/// Decides which facts to keep and, if it likes, the order of answers and which entries to evict.
///
/// Any `FnMut(Fact, &View) -> bool` is a curator that keeps the facts for which it is true. The
/// memory checks every id that it is given, and passes over one that is stale or does not fit.
pub trait Curator {
    /// Pushes one decision for each of `view.facts`. The memory is as it was before any of them.
    fn transfer(&mut self, view: &View<'_>, stream: &mut Stream, decisions: &mut Vec<Decision>);

    /// Pushes entries that match `question`, each with its value. The highest answers, and of equal
    /// ones the first pushed. With none, the memory's own ranking decides. In a
    /// [`Memory`](super::Memory), a head's tails are ranked only if their relation is declared `many`.
    fn rank(&mut self, _view: &View<'_>, _question: Question, _candidates: &mut Vec<(EntryId, f32)>) {}

    /// Pushes up to `excess` entries to evict, each with its value. The memory's own eviction
    /// removes the rest. Under a bound in bytes it may come several times in a step, and it comes with no facts when
    /// the memory is resized.
    fn evict(&mut self, _view: &View<'_>, _excess: usize, _victims: &mut Vec<(EntryId, f32)>) {}

    /// Pushes a value for each of `entries`, to order a list by. With none, the most recently used lead.
    fn value(&mut self, _view: &View<'_>, _entries: &[EntryId], _values: &mut Vec<f32>) {}

    /// Whether it decides on a fact only when that leaves the window, as the adaptive policy does. It then has the
    /// usual window by default, its `transfer` keeps everything, and [`Self::review`] comes before any `evict`.
    #[doc(hidden)]
    fn decides_late(&self) -> bool {
        false
    }

    /// Comes once a step's facts are stored. `entries` has theirs, to be given their values. It then pushes `excess`
    /// victims, the least valued first, and after them the least valued entry that it spares.
    #[doc(hidden)]
    fn review(&mut self, _view: &View<'_>, _excess: usize, _entries: &mut Vec<(EntryId, f32)>) {}

    /// Tells a curator that decides late of an entry that has gone.
    #[doc(hidden)]
    fn removed(&mut self, _view: &View<'_>, _entry: &Entry) {}

    /// Hears of each request, whether or not the memory can meet it. `digests` stand for its names in
    /// order, on every machine, for a curator that counts without holding text. `wanted` is how
    /// many entries it takes: 1, or more for a list that several entries fill.
    fn notice(&mut self, _request: Request<'_>, _digests: [u64; 2], _wanted: usize) {}

    /// What it has heard of since these bytes were last taken, if other processes' curators can learn from that. The first
    /// call has it begin to record them.
    #[doc(hidden)]
    fn events(&mut self) -> Option<&mut Vec<u8>> {
        None
    }

    /// Learns from the events of another process's curator of the same memory.
    #[doc(hidden)]
    fn learn(&mut self, _events: &[u8], _memory: &LongTerm) {}

    /// Forgets what it has learned in an episode, as the next begins.
    fn begin(&mut self) {}

    /// Adds what it has learned to a saved memory or a checkpoint.
    fn save(&self, _parts: &mut Parts) {}

    /// Takes that back.
    fn restore(&mut self, _parts: &mut Parts) -> Result<()> {
        Ok(())
    }
}

/// A kind of curator that a saved memory can name, so that loading makes it again: a [`Rule`](super::Rule) or,
/// with the feature `learn`, a `Policy`. For a curator of your own, implement only [`Curator`].
pub trait CuratorKind: Send + Sync + 'static {
    /// A new curator of this kind.
    fn curator(&self) -> Result<Box<dyn Curator + Send>>;

    /// The declarations that it was trained with.
    fn relations(&self) -> Relations {
        Relations::default()
    }

    /// Names the kind in a saved memory.
    fn save(&self, parts: &mut Parts);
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

    fn rank(&mut self, view: &View<'_>, question: Question, candidates: &mut Vec<(EntryId, f32)>) {
        (**self).rank(view, question, candidates);
    }

    fn evict(&mut self, view: &View<'_>, excess: usize, victims: &mut Vec<(EntryId, f32)>) {
        (**self).evict(view, excess, victims);
    }

    fn value(&mut self, view: &View<'_>, entries: &[EntryId], values: &mut Vec<f32>) {
        (**self).value(view, entries, values);
    }

    fn decides_late(&self) -> bool {
        (**self).decides_late()
    }

    fn review(&mut self, view: &View<'_>, excess: usize, entries: &mut Vec<(EntryId, f32)>) {
        (**self).review(view, excess, entries);
    }

    fn removed(&mut self, view: &View<'_>, entry: &Entry) {
        (**self).removed(view, entry);
    }

    fn notice(&mut self, request: Request<'_>, digests: [u64; 2], wanted: usize) {
        (**self).notice(request, digests, wanted);
    }

    fn events(&mut self) -> Option<&mut Vec<u8>> {
        (**self).events()
    }

    fn learn(&mut self, events: &[u8], memory: &LongTerm) {
        (**self).learn(events, memory);
    }

    fn begin(&mut self) {
        (**self).begin();
    }

    fn save(&self, parts: &mut Parts) {
        (**self).save(parts);
    }

    fn restore(&mut self, parts: &mut Parts) -> Result<()> {
        (**self).restore(parts)
    }
}
