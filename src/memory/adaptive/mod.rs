//! The adaptive policy: admission and eviction, learned online from the memory's own questions.
//!
//! A fact's value is the number of requests that it is expected to meet soon. A rule of recency and
//! frequency gives a first estimate, and a small network learns to correct it from hindsight. When
//! places are short, a step's new facts compete with a sample of the entries, and the least valued go.
//! `docs/adaptive.md` has the equations.

mod demand;
mod hindsight;
mod model;
mod sketch;

use std::sync::Arc;

use demand::{Demand, Description, Subject};
use hindsight::Hindsight;
use model::Model;
use sketch::Sketch;

use super::{Curator, Decision, Entry, EntryId, MemoryConfig, Repeats, Request, Stream, Values, View};
use crate::Result;
use crate::codec::Parts;
use crate::error::ensure;
use crate::fact::Part;
use crate::hash::mix;
use crate::nn::{Params, SavedTensor};

/// An eviction looks at this many entries, or at four for each that must go if that is more.
const LEAST_SAMPLE: usize = 5;
/// It looks again at this many of the least valued that the last one spared.
const RUNNERS_UP: usize = 2;
/// The most samples in one step of descent.
const BATCH: usize = 8;
/// Buffers with room for more candidates than this are let go after their step.
const USUAL_CANDIDATES: usize = 8192;

/// Stands for the policy with its first weights.
pub(crate) struct Untrained;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Standing {
    /// A fact of this step that needs no place of its own, or is pinned.
    Safe,
    /// A fact of this step that needs a place.
    New,
    /// An entry, with its seat.
    Stored(EntryId, u32),
}

#[derive(Clone, Copy, Debug)]
struct Candidate {
    standing: Standing,
    subject: Subject,
    description: Description,
    /// An entry's serial number. The step's facts come after all of those.
    serial: u64,
}

/// What lasts only for a step.
#[derive(Clone, Debug, Default)]
struct Scratch {
    /// The step's facts, and then entries.
    candidates: Vec<Candidate>,
    values: Vec<f32>,
    /// The indices of the candidates that could go, the least valued first.
    order: Vec<usize>,
    labelled: Vec<(Description, f32)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Adaptive {
    /// The weights that an episode begins with.
    first: Arc<Params<f32>>,
    model: Model,
    demand: Demand,
    hindsight: Hindsight,
    /// Where the next sample starts, and the seats of the runners-up.
    hand: usize,
    runners_up: Vec<u32>,
    capacity: usize,
    scratch: Scratch,
}

impl Default for Adaptive {
    fn default() -> Self {
        Self::starting_with(Model::default())
    }
}

impl Adaptive {
    fn starting_with(model: Model) -> Self {
        let (demand, hindsight, runners_up, scratch) = Default::default();
        Self { first: model.params.clone(), model, demand, hindsight, hand: 0, runners_up, capacity: 0, scratch }
    }

    /// The policy that starts from these weights.
    pub fn with_weights(weights: &[SavedTensor]) -> Result<Self> {
        let mut model = Model::default();
        model.set_weights(weights).map(|()| Self::starting_with(model))
    }

    pub fn weights(&self) -> Vec<SavedTensor> {
        self.model.weights()
    }

    /// Carries what has been learned over to the next episode.
    pub fn keep_weights(&mut self) {
        self.first = self.model.params.clone();
    }

    fn learn(&mut self) {
        let Scratch { labelled, values, .. } = &mut self.scratch;
        loop {
            labelled.clear();
            labelled.extend(std::iter::from_fn(|| self.hindsight.next_labelled(&self.demand)).take(BATCH));
            if labelled.is_empty() {
                return;
            }
            self.model.learn(labelled, values);
        }
    }

    #[inline]
    fn stored(&self, view: &View<'_>, entry: &Entry, current: bool) -> Candidate {
        let subject = Subject::new(entry.fact, view.names, current);
        let description = self.demand.describe(subject, view.memory.next_serial() - entry.serial);
        Candidate { standing: Standing::Stored(entry.id, entry.seat), subject, description, serial: entry.serial }
    }

    /// Makes candidates of the step's facts, and returns how many places they lack.
    fn add_facts(&mut self, view: &View<'_>) -> usize {
        let (memory, mut places) = (view.memory, 0);
        for (&fact, serial) in view.facts.iter().zip(memory.next_serial()..) {
            let declared = memory.declared(view.names, fact.relation);
            let rivals = memory.matches(fact.question(Part::Tail));
            let replaces = declared.single && !rivals.is_empty();
            let refreshes =
                || memory.config().repeats == Repeats::Refresh && memory.newest_copy(fact, rivals).is_some();
            let needs_place = !replaces && !refreshes();
            places += usize::from(needs_place);
            let subject = Subject::new(fact, view.names, true);
            self.demand.observe(subject);
            let standing = if needs_place && !declared.pinned { Standing::New } else { Standing::Safe };
            self.scratch.candidates.push(Candidate {
                standing,
                subject,
                description: self.demand.describe(subject, 0),
                serial,
            });
        }
        (memory.len() + places).saturating_sub(self.capacity)
    }

    /// Makes candidates of `sample` entries in turn and, if `excess` must go, of the likeliest to.
    fn add_entries(&mut self, view: &View<'_>, sample: usize, excess: usize) {
        let (memory, facts) = (view.memory, view.facts.len());
        if excess > 0 {
            // A new tail supersedes the older ones, of which the oldest would go first.
            for (i, fact) in view.facts.iter().enumerate() {
                let is_new = self.scratch.candidates[i].standing == Standing::New;
                let oldest = is_new.then(|| memory.matches(fact.question(Part::Tail)).oldest()).flatten();
                let candidate = oldest.filter(|entry| !entry.pinned).map(|entry| self.stored(view, entry, entry.many));
                self.scratch.candidates.extend(candidate);
            }
        }
        let runners_up =
            self.runners_up.iter().filter(|_| excess > 0).filter_map(|&seat| memory.scan(seat as usize).next());
        let entries =
            memory.scan(self.hand).take(sample).chain(runners_up).chain(memory.oldest_unpinned().take(excess));
        for entry in entries.filter(|entry| !entry.pinned) {
            let candidate = self.stored(view, entry, memory.is_current(entry));
            self.scratch.candidates.push(candidate);
        }
        self.hand = self.hand.wrapping_add(sample);
        if excess > 1 {
            // One entry must not count for two of those that go.
            let mut entries = self.scratch.candidates.split_off(facts);
            entries.sort_by_key(|candidate| candidate.serial);
            entries.dedup_by_key(|candidate| candidate.serial);
            self.scratch.candidates.append(&mut entries);
        }
    }

    /// Sets `count` candidates aside for their labels, spread evenly over all of them.
    fn take_samples(&mut self, count: usize) {
        let candidates = &self.scratch.candidates;
        let start = mix(self.demand.facts) as u32 as usize;
        for i in 0..count {
            let Candidate { subject, description, .. } =
                candidates[(start + i * candidates.len() / count) % candidates.len()];
            self.hindsight.push(subject, description, &self.demand);
        }
    }
}

impl Curator for Adaptive {
    fn transfer(&mut self, view: &View<'_>, _: &mut Stream, decisions: &mut Vec<Decision>) {
        if self.scratch.candidates.capacity() > USUAL_CANDIDATES.max(16 * view.facts.len()) {
            self.scratch = Scratch::default();
            self.model = Model::with_params(self.model.params.clone());
        }
        self.scratch.candidates.clear();
        self.scratch.order.clear();
        let facts = view.facts.len();
        if facts == 0 {
            return;
        }
        self.capacity = view.memory.config().capacity;
        self.demand.facts += facts as u64;
        self.demand.tick(self.capacity);
        self.demand.sketch.grow(view.memory.len() + facts, self.capacity);
        self.learn();

        let excess = self.add_facts(view);
        let wanted = if self.demand.last_request.is_some() { self.hindsight.wanted(facts, self.capacity) } else { 0 };
        self.add_entries(view, if excess > 0 { LEAST_SAMPLE.max(4 * excess) } else { LEAST_SAMPLE * wanted }, excess);
        self.take_samples(wanted);

        let Scratch { candidates, values, order, .. } = &mut self.scratch;
        let valued = if excess > 0 { candidates.len() } else { facts };
        self.model.value(candidates[..valued].iter().map(|candidate| &candidate.description), values);
        order.extend((0..valued).filter(|&i| excess > 0 && candidates[i].standing != Standing::Safe));
        order.sort_unstable_by(|&a, &b| {
            values[a].total_cmp(&values[b]).then(candidates[a].serial.cmp(&candidates[b].serial))
        });
        order.dedup_by_key(|&mut i| candidates[i].serial);

        // Dropping a fact is worth the best candidate that could take its place.
        let (going, staying) = order.split_at(excess.min(order.len()));
        let best_going = going.last().map_or(0.0, |&i| values[i]);
        let against = |i: usize| if candidates[i].standing == Standing::New { best_going } else { 0.0 };
        let first = decisions.len();
        decisions.extend(
            (0..facts).map(|i| Decision { keep: true, values: Some(Values { keep: values[i], drop: against(i) }) }),
        );
        let worst_staying = staying.first().map_or(best_going, |&i| values[i]);
        for &i in going.iter().filter(|&&i| i < facts) {
            decisions[first + i] =
                Decision { keep: false, values: Some(Values { keep: values[i], drop: worst_staying }) };
        }
        if excess > 0 {
            let seat =
                |&i: &usize| if let Standing::Stored(_, seat) = candidates[i].standing { Some(seat) } else { None };
            self.runners_up.clear();
            self.runners_up.extend(staying.iter().filter_map(seat).take(RUNNERS_UP));
        }
    }

    /// The entries that [`Self::transfer`] valued, but for any that the step has observed again.
    fn evict(&mut self, view: &View<'_>, excess: usize, victims: &mut Vec<(EntryId, f32)>) {
        let Scratch { candidates, values, order, .. } = &self.scratch;
        let victim = |&i: &usize| {
            let Standing::Stored(id, _) = candidates[i].standing else { return None };
            view.memory.get(id).filter(|entry| entry.serial == candidates[i].serial).map(|_| (id, values[i]))
        };
        victims.extend(order.iter().filter_map(victim).take(2 * excess));
    }

    fn value(&mut self, view: &View<'_>, entries: &[EntryId], values: &mut Vec<f32>) {
        self.demand.tick(view.memory.config().capacity);
        let entries = entries.iter().filter_map(|&id| view.memory.get(id));
        let describe = |entry| self.stored(view, entry, view.memory.is_current(entry)).description;
        let descriptions: Vec<_> = entries.map(describe).collect();
        self.model.value(descriptions.iter(), values);
    }

    #[inline]
    fn notice(&mut self, request: Request<'_>) {
        self.demand.notice(request);
    }

    fn begin(&mut self) {
        *self = Self::starting_with(Model::with_params(self.first.clone()));
    }

    fn save(&self, parts: &mut Parts) {
        let Demand { sketch, facts, last_request, events, .. } = &self.demand;
        parts.put("weights", &self.weights());
        parts.put("demand", &(sketch.saved(), facts, last_request, events, self.capacity));
        parts.put("samples", &(&self.hindsight.waiting, self.hindsight.due));
        parts.put("hand", &(self.hand, &self.runners_up));
    }

    fn restore(&mut self, parts: &mut Parts) -> Result<()> {
        self.model.set_weights(&parts.take::<Vec<SavedTensor>>("weights")?)?;
        let (buckets, counters);
        ((buckets, counters), self.demand.facts, self.demand.last_request, self.demand.events, self.capacity) =
            parts.take("demand")?;
        ensure!(buckets <= MemoryConfig::MAX_CAPACITY, "its counts have the wrong size");
        self.demand.sketch = Sketch::restored(buckets, counters);
        self.demand.tick(self.capacity);
        (self.hindsight.waiting, self.hindsight.due) = parts.take("samples")?;
        (self.hand, self.runners_up) = parts.take("hand")?;
        Ok(())
    }
}
