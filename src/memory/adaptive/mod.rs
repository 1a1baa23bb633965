//! The adaptive policy: admission and eviction, learned online from the memory's own questions.
//!
//! A fact's value is the number of requests that it is expected to meet soon. A rule of recency and
//! frequency gives a first estimate. Hindsight weighs the rule's terms, and trains a small network to
//! correct it. When places are short, a step's new facts compete with a sample of the entries, and the
//! least valued go. `docs/adaptive.md` has the equations.
//!
//! In a memory that predicts, a fact's value also has its [`Usefulness`] to the [`Predictor`].

mod demand;
mod hindsight;
mod model;
mod predictor;
mod sightings;
mod sketch;
mod usefulness;

use std::sync::{Arc, LazyLock};

use demand::{DESIGN, Demand, Description, FEATURES, RelationRow, Subject, TERMS};
use hindsight::Hindsight;
use model::{FeatureBatch, ValueModel, rows};
pub(crate) use predictor::{Predictor, ResolvedQuery};
use sightings::Digests;
pub(crate) use sightings::Sightings;
use sketch::Sketch;
use usefulness::{BATCH, Sampler, Usefulness};

use super::{Curator, CuratorKind, Decision, Entry, EntryId, Repeats, Request, Stream, Values, View};
use crate::Result;
use crate::codec::Parts;
use crate::fact::{Fact, Part};
use crate::hash::FastMap;
use crate::nn::{Params, SavedTensor};

/// For each entry that must go, a step looks at this many from all over the memory, and at one of the oldest.
const SAMPLE: usize = 2;
/// The least valued that it spared compete again at the next, as they were valued.
const RUNNERS_UP: usize = 3;
/// A seat may be empty or hold a pin, so this many are tried for each entry of the sample.
const TRIES: usize = 8;
/// Buffers with room for more candidates than this are let go after their step.
const USUAL_CANDIDATES: usize = 8192;
/// The tensor of a trained policy that holds the demand of relations.
const RELATIONS: &str = "adaptive.relations";

/// The policy's name, in files and wherever users choose one.
pub(crate) const ADAPTIVE: &str = "adaptive";

/// The policy with its first weights.
pub(crate) struct Untrained;

impl CuratorKind for Untrained {
    fn curator(&self) -> Result<Box<dyn Curator + Send>> {
        Ok(Box::new(Adaptive::default()))
    }

    fn save(&self, parts: &mut Parts) {
        parts.put("rule", &ADAPTIVE);
    }
}

/// What could make room.
#[derive(Clone, Copy, Debug)]
struct Evictable {
    value: f32,
    /// An entry's serial number. The step's facts come after all of those.
    serial: u64,
    place: Place,
}

#[derive(Clone, Copy, Debug)]
enum Place {
    /// The fact at this index of the step, with the entry that it refreshes, if any.
    Fact(usize, Option<EntryId>),
    /// An entry, with its seat and its recalls.
    Entry(EntryId, u32, u64),
}

/// What lasts only for a step.
#[derive(Clone, Debug, Default)]
struct Scratch {
    /// Of the step's facts, and then of the sample.
    subjects: Vec<Subject>,
    descriptions: Vec<Description>,
    /// The entries of the sample: each one's fact, whether it is current, and the facts observed since.
    sample: Vec<(Fact, bool, u64)>,
    values: Vec<f32>,
    /// The least valued first, once they are valued.
    candidates: Vec<Evictable>,
    /// The serial numbers of the entries that the step's facts replace or refresh.
    overtaken: Vec<u64>,
    /// For each place that the step's facts take, the last of them to take it.
    takers: FastMap<Fact, usize>,
    batch: FeatureBatch<f32, TERMS>,
    /// The labels of the batch, while it is learned from.
    counts: Vec<f32>,
}

fn first_model() -> ValueModel<f32, TERMS> {
    static FIRST: LazyLock<ValueModel<f32, TERMS>> = LazyLock::new(|| ValueModel::new(DESIGN));
    FIRST.clone()
}

impl FeatureBatch<f32, TERMS> {
    #[inline]
    fn of(&mut self, descriptions: impl Iterator<Item = Description>) -> &Self {
        self.clear();
        descriptions.for_each(|Description { levels, terms, .. }| self.push(&rows(&FEATURES, levels), terms));
        self
    }
}

/// What an episode begins with.
#[derive(Clone, Debug)]
struct Start {
    params: Arc<Params<f32>>,
    relations: Arc<[RelationRow]>,
}

#[derive(Clone, Debug)]
pub(crate) struct Adaptive {
    start: Start,
    model: ValueModel<f32, TERMS>,
    demand: Demand,
    hindsight: Hindsight,
    /// `None` until the memory gets feedback.
    usefulness: Option<Box<Usefulness>>,
    /// Where the last entry of the sample sat, as a fraction of 2³² of the seats.
    hand: u32,
    /// Each with its seat, its serial number, its recalls and its value.
    runners_up: Vec<(u32, u64, u64, f32)>,
    capacity: usize,
    scratch: Scratch,
}

impl Default for Adaptive {
    fn default() -> Self {
        Self::starting_with(Start { params: first_model().params(), relations: Arc::default() })
    }
}

impl Adaptive {
    fn starting_with(start: Start) -> Self {
        let (model, demand) = (first_model().with_params(start.params.clone()), Demand::expecting(&start.relations));
        let (hindsight, runners_up, scratch) = Default::default();
        Self { start, model, demand, hindsight, usefulness: None, hand: 0, runners_up, capacity: 0, scratch }
    }

    /// The policy that starts from these [`Self::weights`].
    pub fn with_weights(weights: &[SavedTensor]) -> Result<Self> {
        let (relations, model): (Vec<_>, Vec<_>) = weights.iter().cloned().partition(|tensor| tensor.name == RELATIONS);
        let relations = relations.iter().flat_map(|tensor| tensor.values.as_chunks().0).copied().collect();
        Ok(Self::starting_with(Start { params: first_model().with_tensors(&model)?.params(), relations }))
    }

    /// What it has learned that holds beyond any one fact: the model, and which relations are asked for.
    pub fn weights(&self) -> Vec<SavedTensor> {
        let rows = self.demand.relations();
        let relations = SavedTensor { name: RELATIONS.into(), shape: [rows.len(), 4], values: rows.into_flattened() };
        [self.model.tensors(), vec![relations]].concat()
    }

    /// Carries those over to the next episode.
    pub fn keep_weights(&mut self) {
        self.start = Start { params: self.model.params(), relations: self.demand.relations().into() };
    }

    fn learn(&mut self) {
        let Scratch { batch, counts, values, .. } = &mut self.scratch;
        loop {
            counts.clear();
            let labelled = std::iter::from_fn(|| self.hindsight.next_labelled(&self.demand)).take(BATCH);
            batch.of(labelled.inspect(|&(_, count)| counts.push(count)).map(|(description, _)| description));
            if counts.is_empty() {
                return;
            }
            self.model.fit_counts(batch, counts, values);
        }
    }

    /// Counts the step's facts, makes candidates of them, and returns how many places they lack.
    fn add_facts(&mut self, view: &View<'_>) -> usize {
        let Scratch { subjects, candidates, overtaken, takers, .. } = &mut self.scratch;
        let (memory, mut places) = (view.memory, 0);
        subjects.extend(view.facts.iter().map(|&fact| self.demand.subject(view, fact, true, false)));
        subjects.iter().for_each(|&subject| self.demand.observe(subject));

        let refreshes = memory.config().repeats == Repeats::Refresh;
        for (i, &fact) in view.facts.iter().enumerate().rev() {
            let (declared, question) = (memory.declared(view.names, fact.relation), fact.question(Part::Tail));
            let place = if declared.single { question.pattern() } else { fact };
            if view.facts.len() > 1 && (declared.single || refreshes) && *takers.entry(place).or_insert(i) != i {
                continue;
            }
            let rivals = memory.matches(question);
            let refreshed = memory.newest_copy(fact, rivals).filter(|_| refreshes);
            let taken = refreshed.or(rivals.newest().filter(|newest| declared.single && newest.fact != fact));
            places += usize::from(taken.is_none());
            overtaken.extend(taken.map(|entry| entry.serial));
            if !declared.pinned && taken.is_none_or(|entry| !entry.pinned) {
                let place = Place::Fact(i, refreshed.map(|entry| entry.id));
                candidates.push(Evictable { value: 0.0, serial: memory.next_serial() + i as u64, place });
            }
        }
        overtaken.sort_unstable();
        (memory.len() + places).saturating_sub(self.capacity)
    }

    #[inline]
    fn add_entry(&mut self, view: &View<'_>, entry: &Entry, current: bool) {
        if !entry.pinned && self.scratch.overtaken.binary_search(&entry.serial).is_err() {
            let place = Place::Entry(entry.id, entry.position, entry.num_recalled);
            self.scratch.sample.push((entry.fact, current, view.memory.next_serial() - entry.serial));
            self.scratch.candidates.push(Evictable { value: 0.0, serial: entry.serial, place });
        }
    }

    /// Makes candidates of `sample` entries, and of the likeliest to go.
    fn add_entries(&mut self, view: &View<'_>, sample: usize, excess: usize) {
        let memory = view.memory;
        for _ in 0..sample {
            // Steps of the golden ratio cover the seats evenly, and never stay among neighbours.
            let mut next = || {
                self.hand = self.hand.wrapping_add(0x9e37_79b9);
                memory.at_position(((u64::from(self.hand) * memory.positions() as u64) >> 32) as u32)
            };
            if let Some(entry) = (0..TRIES).find_map(|_| next().filter(|entry| !entry.pinned)) {
                self.add_entry(view, entry, memory.is_current(entry));
            }
        }
        if excess == 0 {
            return;
        }
        // There may be any number of pins among the oldest, so the search for the others is bounded.
        let mut oldest = memory.oldest_in_line().take(4 * excess + self.scratch.overtaken.len());
        let enough = self.scratch.candidates.len() + excess;
        while self.scratch.candidates.len() < enough
            && let Some(entry) = oldest.next()
        {
            self.add_entry(view, entry, memory.is_current(entry));
        }
        // A new tail supersedes the older ones, of which the oldest would go first.
        for fact in view.facts {
            let declared = memory.declared(view.names, fact.relation);
            let oldest =
                (!declared.single && !declared.many).then(|| memory.matches(fact.question(Part::Tail)).oldest());
            oldest.flatten().into_iter().for_each(|entry| self.add_entry(view, entry, false));
        }
    }

    /// Describes the step's facts and the sample. Each stage is a short loop, so that its cache misses overlap.
    fn describe_all(&mut self, view: &View<'_>) {
        let Scratch { subjects, descriptions, sample, .. } = &mut self.scratch;
        subjects.extend(sample.iter().map(|&(fact, current, _)| self.demand.subject(view, fact, current, true)));
        subjects.iter().for_each(|&subject| self.demand.fetch(subject));
        let ages = std::iter::repeat_n(0, view.facts.len()).chain(sample.iter().map(|&(.., age)| age));
        descriptions.extend(subjects.iter().zip(ages).map(|(&subject, age)| self.demand.describe(subject, age)));
    }

    /// Sets `count` descriptions aside for their labels, spread evenly over all of the step's.
    fn take_samples(&mut self, count: usize) {
        let Scratch { subjects, descriptions, .. } = &self.scratch;
        for i in Sampler::spread(count, subjects.len(), self.demand.facts) {
            self.hindsight.push(subjects[i], descriptions[i], &self.demand);
        }
    }

    /// Gives the candidates their values, adds the runners-up, and puts the least valued first.
    fn rank_candidates(&mut self, view: &View<'_>) {
        let Scratch { candidates, values, overtaken, .. } = &mut self.scratch;
        let mut of_entries = values[view.facts.len()..].iter();
        for Evictable { value, place, .. } in &mut *candidates {
            *value =
                if let Place::Fact(i, _) = *place { values[i] } else { of_entries.next().map_or(0.0, |&value| value) };
        }
        for (seat, serial, recalls, value) in self.runners_up.drain(..) {
            let unchanged = |entry: &&Entry| (entry.serial, entry.num_recalled) == (serial, recalls) && !entry.pinned;
            if let Some(entry) = view.memory.at_position(seat).filter(unchanged)
                && overtaken.binary_search(&serial).is_err()
            {
                candidates.push(Evictable { value, serial, place: Place::Entry(entry.id, seat, recalls) });
            }
        }
        // One entry must not count for two of those that go. Its first value is its latest.
        candidates.sort_by_key(|candidate| candidate.serial);
        candidates.dedup_by_key(|candidate| candidate.serial);
        // Values are positive, and so in the order of their bits.
        candidates.sort_by_key(|candidate| candidate.value.to_bits());
    }

    /// Drops the new facts that are among the `excess` least valued. Dropping a fact is worth as much
    /// as the best candidate that would have its place.
    fn decide(&mut self, excess: usize, decisions: &mut [Decision]) {
        let (going, staying) = self.scratch.candidates.split_at(excess.min(self.scratch.candidates.len()));
        let best_going = going.last().map_or(0.0, |candidate| candidate.value);
        let worst_staying = staying.first().map_or(best_going, |candidate| candidate.value);
        for (candidates, keep, drop) in [(going, false, worst_staying), (staying, true, best_going)] {
            for &Evictable { value, place, .. } in candidates {
                if let Place::Fact(i, None) = place {
                    decisions[i] = Decision { keep, values: Some(Values { keep: value, drop }) };
                }
            }
        }
        let runner_up = |&Evictable { value, serial, place }: &Evictable| match place {
            Place::Entry(_, seat, recalls) => Some((seat, serial, recalls, value)),
            Place::Fact(..) => None,
        };
        self.runners_up.extend(staying.iter().filter_map(runner_up).take(RUNNERS_UP));
    }
}

impl Scratch {
    fn clear(&mut self) {
        self.subjects.clear();
        self.descriptions.clear();
        self.sample.clear();
        self.candidates.clear();
        self.overtaken.clear();
        self.takers.clear();
    }
}

impl Curator for Adaptive {
    fn transfer(&mut self, view: &View<'_>, _: &mut Stream, decisions: &mut Vec<Decision>) {
        let facts = view.facts.len();
        if self.scratch.subjects.capacity() > USUAL_CANDIDATES.max(16 * facts) {
            self.scratch = Scratch::default();
            self.model.release();
            self.usefulness.iter_mut().for_each(|usefulness| usefulness.release());
        }
        self.scratch.clear();
        if facts == 0 {
            return;
        }
        self.capacity = view.memory.config().capacity;
        self.demand.facts += facts as u64;
        self.demand.tick(self.capacity);
        self.demand.sketch.grow(view.memory.len() + facts, self.capacity);
        self.learn();

        let excess = self.add_facts(view);
        let Hindsight { waiting, pace } = &mut self.hindsight;
        let wanted = if self.demand.last_request.is_some() { pace.wanted(facts, self.capacity, waiting) } else { 0 };
        let also_wanted = self.usefulness.as_mut().map_or(0, |usefulness| usefulness.begin_step(view));
        self.add_entries(view, SAMPLE * if excess > 0 { excess } else { wanted.max(also_wanted) }, excess);
        self.describe_all(view);
        self.take_samples(wanted);

        let Scratch { descriptions, batch, values, candidates, .. } = &mut self.scratch;
        let valued = if excess > 0 { descriptions.len() } else { facts };
        self.model.value(batch.of(descriptions[..valued].iter().copied()), values);
        if let Some(usefulness) = &mut self.usefulness {
            let entries = candidates.iter().filter_map(|candidate| match candidate.place {
                Place::Entry(id, ..) => view.memory.get(id),
                Place::Fact(..) => None,
            });
            usefulness.add_worth(view, entries, values);
            usefulness.take_samples(also_wanted);
        }
        let first = decisions.len();
        decisions.extend(
            values[..facts].iter().map(|&keep| Decision { keep: true, values: Some(Values { keep, drop: 0.0 }) }),
        );
        if excess > 0 {
            self.rank_candidates(view);
            self.decide(excess, &mut decisions[first..]);
        } else {
            self.scratch.candidates.clear();
        }
    }

    /// The entries that [`Self::transfer`] valued least.
    fn evict(&mut self, _: &View<'_>, excess: usize, victims: &mut Vec<(EntryId, f32)>) {
        let victim = |&Evictable { value, place, .. }: &Evictable| match place {
            Place::Entry(id, ..) | Place::Fact(_, Some(id)) => Some((id, value)),
            Place::Fact(_, None) => None,
        };
        victims.extend(self.scratch.candidates.iter().filter_map(victim).take(2 * excess));
    }

    fn value(&mut self, view: &View<'_>, entries: &[EntryId], values: &mut Vec<f32>) {
        let entries = entries.iter().filter_map(|&id| view.memory.get(id));
        let described = entries.clone().map(|entry| {
            let subject = self.demand.subject(view, entry.fact, view.memory.is_current(entry), true);
            self.demand.describe(subject, view.memory.next_serial() - entry.serial)
        });
        self.model.value(FeatureBatch::default().of(described), values);
        self.usefulness.iter_mut().for_each(|usefulness| usefulness.add_worth(view, entries.clone(), values));
    }

    #[inline]
    fn notice(&mut self, request: Request<'_>, digests: [u64; 2], wanted: usize) {
        match request {
            Request::Predict(_) => self.usefulness.iter_mut().for_each(|usefulness| usefulness.notice(None)),
            Request::Feedback(query, truth) => {
                let fact = Digests::of_texts(query.parts().map(|text| text.unwrap_or(truth)));
                self.demand.predicts = true;
                self.usefulness.get_or_insert_default().notice(Some(fact));
            }
            _ => self.demand.notice(request, digests, wanted),
        }
    }

    fn begin(&mut self) {
        *self = Self::starting_with(self.start.clone());
    }

    fn save(&self, parts: &mut Parts) {
        let Demand { sketch, facts, last_request, events, .. } = &self.demand;
        parts.put("weights", &self.model.tensors());
        parts.put("demand", &(sketch.saved(), facts, last_request, events, self.capacity));
        parts.put("samples", &(&self.hindsight.waiting, self.hindsight.pace.due));
        parts.put("hand", &(self.hand, &self.runners_up));
        self.usefulness.iter().for_each(|usefulness| parts.put("usefulness", &usefulness.saved()));
    }

    fn restore(&mut self, parts: &mut Parts) -> Result<()> {
        self.model = first_model().with_tensors(&parts.take::<Vec<SavedTensor>>("weights")?)?;
        let sketch;
        (sketch, self.demand.facts, self.demand.last_request, self.demand.events, self.capacity) =
            parts.take("demand")?;
        self.demand.sketch = Sketch::restored(sketch)?;
        self.demand.tick(self.capacity);
        (self.hindsight.waiting, self.hindsight.pace.due) = parts.take("samples")?;
        (self.hand, self.runners_up) = parts.take("hand")?;
        self.usefulness = parts.take_optional("usefulness")?.map(Usefulness::restored).transpose()?.map(Box::new);
        self.demand.predicts = self.usefulness.is_some();
        Ok(())
    }
}
