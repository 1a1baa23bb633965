//! How often each fact, pair of names, role and name has been observed. The counts outlive eviction.
//!
//! A role is a name at one end of one relation: `(ann, calls, bob)` has `bob` in the role of a tail of `calls`.

use serde::{Deserialize, Serialize};

pub(crate) use super::sketch::Seen;
use super::sketch::{SavedSketch, Sketch};
use crate::Result;
use crate::fact::{Fact, Names, Part, composed, digest_of};
use crate::hash::mix;
use crate::memory::LongTerm;

/// A fact without its text: the low bits of the digests of its head, relation and tail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Digests(pub [u32; 3]);

#[inline]
fn key(kind: u32, [first, second, third]: [u32; 3]) -> u32 {
    let word = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    mix(mix(word(first, second)) ^ word(third, kind)) as u32
}

impl Digests {
    #[inline]
    pub fn of(fact: Fact, names: &Names) -> Self {
        Self(fact.parts().map(|name| names.digest(name) as u32))
    }

    pub fn of_texts(texts: [&str; 3]) -> Self {
        Self(texts.map(|text| digest_of(&*composed(text)) as u32))
    }

    #[inline]
    pub fn part(self, part: Part) -> u32 {
        self.0[part as usize]
    }

    /// The key of the whole fact.
    #[inline]
    pub fn fact(self) -> u32 {
        key(0, self.0)
    }

    /// The key of its head and tail, in either order.
    #[inline]
    pub fn pair(self) -> u32 {
        let [head, _, tail] = self.0;
        key(1, [head.min(tail), head.max(tail), 0])
    }

    /// The key of its tail as a tail of its relation or, for any other part, of its head as a head of it.
    #[inline]
    pub fn role(self, part: Part) -> u32 {
        let [head, relation, tail] = self.0;
        if part == Part::Tail { key(2, [tail, relation, 0]) } else { key(3, [head, relation, 0]) }
    }

    /// The keys that other facts may have too: of its pair, of its head's role and of its tail's.
    #[inline]
    pub fn shared_keys(self) -> [u32; 3] {
        [self.pair(), self.role(Part::Head), self.role(Part::Tail)]
    }

    /// The key of one name: as a relation, or at either end.
    #[inline]
    pub fn name(self, part: Part) -> u32 {
        key(4, [self.part(part), (part == Part::Relation).into(), 0])
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Sightings(Sketch);

impl Sightings {
    /// The counts of a memory that has kept none so far: each entry was seen once.
    pub(crate) fn of_entries(memory: &LongTerm, names: &Names) -> Self {
        let mut sightings = Self(Sketch::new(memory.len(), memory.config().capacity));
        memory.iter().for_each(|(_, entry)| sightings.add(Digests::of(entry.fact, names), entry.time_added));
        sightings
    }

    /// Counts the facts of a step.
    pub(crate) fn observe(&mut self, facts: &[Fact], step: u64, memory: &LongTerm, names: &Names) {
        self.0.grow(memory.len() + facts.len(), memory.config().capacity);
        facts.iter().for_each(|&fact| self.add(Digests::of(fact, names), step));
    }

    /// No count may pass those of its names. So once a name's own is erased, all others with it start afresh.
    #[inline]
    fn add(&mut self, fact: Digests, step: u64) {
        let mut add = |key, most| self.0.add(key, step, most);
        let any = Seen::faded([f32::INFINITY; 3], 0.0);
        let [head, relation, tail] = Part::ALL.map(|part| add(fact.name(part), any));
        add(fact.role(Part::Head), head.at_most(relation));
        add(fact.role(Part::Tail), tail.at_most(relation));
        add(fact.pair(), head.at_most(tail));
        add(fact.fact(), head.at_most(tail).at_most(relation));
    }

    /// Erases the counts of a fact, and of its pair of names.
    pub(crate) fn forget(&mut self, texts: [&str; 3]) {
        let fact = Digests::of_texts(texts);
        self.0.remove(fact.fact());
        self.0.remove(fact.pair());
    }

    /// Erases the counts of a name.
    pub(crate) fn forget_name(&mut self, text: &str) {
        let name = Digests::of_texts([text; 3]);
        self.0.remove(name.name(Part::Head));
        self.0.remove(name.name(Part::Relation));
    }

    #[inline(always)]
    pub(crate) fn get(&self, key: u32, now: u64) -> Seen {
        self.0.get(key, now)
    }

    /// The counts of a key that was seen `age` steps ago. If the table has lost them, that is one sighting.
    #[inline(always)]
    pub(crate) fn at_least(&self, key: u32, age: f32, now: u64) -> Seen {
        let seen = self.get(key, now);
        if seen.idle <= age { seen } else { Seen::faded([1.0; 3], age) }
    }

    pub(super) fn saved(&self) -> SavedSketch {
        self.0.saved()
    }

    pub(super) fn restored(saved: SavedSketch) -> Result<Self> {
        Sketch::restored(saved).map(Self)
    }
}
