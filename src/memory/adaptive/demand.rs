//! What has been asked for, misses included, and what that says of a fact.

use serde::{Deserialize, Serialize};

use super::model::{ModelDesign, Section, level};
use super::sightings::Digests;
use super::sketch::{Clock, Counts, FAST, SLOW, Sketch, fade};
use super::usefulness::{HORIZON, WEIGHT};
use crate::fact::{Fact, Part};
use crate::hash::mix;
use crate::memory::{Query, Request, View};

/// What a key counts.
#[derive(Clone, Copy)]
enum Event {
    /// `ask` for a tail, which only the current entry meets.
    AskTail,
    /// `answers` for tails.
    ListTails,
    AskHead,
    AskRelation,
    About,
    /// The requests that name a relation and, as the second count, its facts. Both fade fast.
    Relation,
}

/// The bit that tells the keys of relations from all others.
const OF_RELATION: u32 = 2;
/// A request counts as one for this many entries at most, so that it cannot crowd out narrower ones.
const BROADEST: usize = 4;
/// A trained policy holds the demand of this many relations, the most asked.
const MOST_RELATIONS: usize = 256;
/// How the two counts fade: those of a request, and those of a relation.
const OF_REQUESTS: [f32; 2] = [FAST, SLOW];
const OF_RELATIONS: [f32; 2] = [FAST, FAST];

#[inline]
fn key(event: Event, first: u32, second: u32) -> u32 {
    let hash = mix((u64::from(first) << 32 | u64::from(second)) ^ mix(event as u64 + 1)) as u32;
    if matches!(event, Event::Relation) { hash | OF_RELATION } else { hash & !OF_RELATION }
}

/// A relation's demand, as a row of a tensor: the two halves of its key, its requests and its facts.
pub(super) type RelationRow = [f32; 4];

/// A fact without its text. Files hold these, so the fields are frozen.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Subject {
    /// The low bits of the digests of its head, relation and tail.
    names: [u32; 3],
    /// Whether it is, or would be, the tail that answers.
    current: bool,
    /// For each of [`Subject::events`], the entries that could meet it, this one included.
    rivals: [u8; 6],
}

impl Subject {
    /// The keys of the requests that it could meet.
    #[inline]
    fn events(&self) -> [(Event, u32, u32); 6] {
        let [head, relation, tail] = self.names;
        [
            (Event::AskTail, head, relation),
            (Event::ListTails, head, relation),
            (Event::AskHead, tail, relation),
            (Event::AskRelation, head, tail),
            (Event::About, head, 0),
            (Event::About, tail, 0),
        ]
    }
}

pub(super) const FEATURES: [Section; 7] =
    [("age", 9), ("slow", 10), ("fast", 8), ("idle", 9), ("relation-demand", 8), ("relation", 16), ("current", 2)];

pub(super) const TERMS: usize = 3;
pub(super) const DESIGN: ModelDesign = ModelDesign { name: "adaptive", sections: &FEATURES, hashed: 0 };

/// What the network is given of a fact, and the rule's own estimate of its value.
#[derive(Clone, Copy, Debug)]
pub(super) struct Description {
    /// The level of each of [`FEATURES`].
    pub levels: [u8; FEATURES.len()],
    /// Their sum is the rule's estimate.
    pub terms: [f32; TERMS],
    /// The slow count of the requests that it could meet.
    pub slow: f32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Demand {
    /// It takes 24 bytes for each place.
    pub sketch: Sketch<2, 4, 3>,
    /// The facts observed so far.
    pub facts: u64,
    /// What `facts` was at the last request, if there has been one.
    pub last_request: Option<u64>,
    /// A bit for each [`Event`] that has happened, so that the others are not looked up.
    pub events: u8,
    /// Whether the memory also evicts for prediction, which then says more of an unasked fact than its age does.
    pub predicts: bool,
    clock: Clock,
    /// The turns that a slow count has had to build up in.
    span: f32,
}

impl Demand {
    /// Demand in which nothing has happened, but these relations are expected to be asked for.
    pub fn expecting(relations: &[RelationRow]) -> Self {
        let mut demand = Self::default();
        for &[high, low, asked, seen] in relations {
            demand.sketch.add((high as u32) << 16 | low as u32, demand.clock, OF_RELATIONS, [asked, seen]);
        }
        demand
    }

    /// The relations that have been asked for lately.
    pub fn relations(&self) -> Vec<RelationRow> {
        let all = self.sketch.iter(self.clock, OF_RELATIONS).map(|(key, Counts { counts, .. })| (key, counts));
        let asked = all.filter(|&(key, [asked, _])| key & OF_RELATION != 0 && asked > 0.0);
        let mut rows: Vec<_> =
            asked.map(|(key, [asked, seen])| [(key >> 16) as f32, (key & 0xffff) as f32, asked, seen]).collect();
        rows.sort_by(|a, b| b[2].total_cmp(&a[2]));
        rows.truncate(MOST_RELATIONS);
        rows
    }

    /// Sets the time, which moves only with the facts.
    #[inline]
    pub fn tick(&mut self, capacity: usize) {
        self.clock = Clock { now: self.facts as u32, turns_per_tick: 1.0 / capacity.max(1) as f32 };
        self.span = SLOW * (1.0 - fade((self.facts as f32 * self.clock.turns_per_tick + 1.0) / SLOW));
    }

    pub fn clock(&self) -> Clock {
        self.clock
    }

    /// Counts a request for k entries as k², of which each of n rivals has the share 1/n². That is its
    /// chance of being given, times the same again since another could stand in for it.
    #[inline]
    fn count(&mut self, event: Event, first: u32, second: u32, wanted: usize) {
        self.events |= 1 << event as u8;
        self.sketch.add(key(event, first, second), self.clock, OF_REQUESTS, [wanted.min(BROADEST).pow(2) as f32; 2]);
    }

    #[inline]
    fn has_met(&self, event: Event) -> bool {
        self.events >> event as u8 & 1 == 1
    }

    /// Whether every request so far has been `ask` for a tail.
    #[inline]
    fn is_plain(&self) -> bool {
        self.events >> Event::ListTails as u8 == 0
    }

    /// A fact that is `stored`, or would be.
    #[inline]
    pub fn subject(&self, view: &View<'_>, fact: Fact, current: bool, stored: bool) -> Subject {
        let many = view.memory.declared(view.names, fact.relation).many;
        let rivals = if self.is_plain() && !many { [1; 6] } else { self.rivals(view, fact, many, stored) };
        Subject { names: Digests::of(fact, view.names).0, current, rivals }
    }

    /// They are counted only for the kinds of request that occur, since each kind needs an index.
    fn rivals(&self, view: &View<'_>, fact: Fact, many: bool, stored: bool) -> [u8; 6] {
        let matches = |part| view.memory.matches(fact.question(part)).len();
        let count = |event, count: &dyn Fn() -> usize| {
            if self.has_met(event) { (count() + usize::from(!stored)).clamp(1, 255) as u8 } else { 1 }
        };
        [
            if many { count(Event::AskTail, &|| matches(Part::Tail)) } else { 1 },
            count(Event::ListTails, &|| matches(Part::Tail)),
            count(Event::AskHead, &|| matches(Part::Head)),
            count(Event::AskRelation, &|| matches(Part::Relation)),
            count(Event::About, &|| view.names.holders(fact.head)),
            count(Event::About, &|| view.names.holders(fact.tail)),
        ]
    }

    #[inline]
    pub fn observe(&mut self, subject: Subject) {
        self.sketch.add(key(Event::Relation, subject.names[1], 0), self.clock, OF_RELATIONS, [0.0, 1.0]);
    }

    #[inline]
    pub fn notice(&mut self, request: Request<'_>, digests: [u64; 2], wanted: usize) {
        self.last_request = Some(self.facts);
        let [first, second] = digests.map(|digest| digest as u32);
        let (query, for_tails) = match request {
            Request::Ask(query) => (query, Event::AskTail),
            Request::Answers(query) => (query, Event::ListTails),
            Request::About(_) => return self.count(Event::About, first, 0, wanted),
            Request::Predict(_) | Request::Feedback(..) => return,
        };
        let (event, entity, relation) = match query {
            Query::Tail(..) => (for_tails, first, second),
            Query::Head(..) => (Event::AskHead, second, first),
            Query::Relation(..) => return self.count(Event::AskRelation, first, second, wanted),
        };
        self.count(event, entity, relation, wanted);
        self.sketch.add(key(Event::Relation, relation, 0), self.clock, OF_RELATIONS, [1.0, 0.0]);
    }

    /// Brings into the cache the count that is likeliest to be read of `subject`.
    #[inline]
    pub fn fetch(&self, subject: Subject) {
        let (event, first, second) = subject.events()[0];
        self.sketch.fetch(key(event, first, second));
    }

    /// The requests that an entry for `subject` could have met.
    #[inline]
    pub fn of(&self, subject: Subject) -> Counts<2> {
        let add = |all: Counts<2>, place: usize| {
            let (event, first, second) = subject.events()[place];
            let Counts { counts, idle } = self.sketch.get(key(event, first, second), self.clock, OF_REQUESTS);
            let share = 1.0 / (f32::from(subject.rivals[place]) * f32::from(subject.rivals[place]));
            Counts { counts: [0, 1].map(|i| all.counts[i] + share * counts[i]), idle: all.idle.min(idle) }
        };
        let asked = if subject.current { add(Counts::NONE, 0) } else { Counts::NONE };
        if self.is_plain() {
            return asked;
        }
        (1..subject.rivals.len()).filter(|&place| self.has_met(subject.events()[place].0)).fold(asked, add)
    }

    /// Describes a fact that was last observed this many facts ago.
    ///
    /// Two terms are the fact's own rate of requests, by its slow and by its fast count. The third is its
    /// relation's requests for each fact observed, and fades with the fact's age.
    #[inline]
    pub fn describe(&self, subject: Subject, facts_ago: u64) -> Description {
        let Counts { counts: [fast, slow], idle } = self.of(subject);
        let relation = subject.names[1];
        let [asked, seen] = self.sketch.get(key(Event::Relation, relation, 0), self.clock, OF_RELATIONS).counts;
        let relation_demand = asked / (seen + 1.0);
        let age = facts_ago as f32 * self.clock.turns_per_tick;
        let steady = HORIZON * slow / self.span;
        let shared = if subject.current { relation_demand } else { 0.1 * relation_demand };
        let unasked = if self.predicts { 0.01 * WEIGHT } else { 0.01 };
        let terms = [0.8 * steady, 0.02 * HORIZON / FAST * fast, (shared + unasked) / ((1.0 + age) * (1.0 + age))];
        let levels = [
            level(age, -3, 8),
            level(steady, -5, 9),
            level(fast, -3, 7),
            if idle.is_finite() { level(idle, -2, 7) } else { 8 },
            level(relation_demand, -6, 7),
            (relation % 16) as u8,
            subject.current.into(),
        ];
        Description { levels, terms, slow }
    }
}
