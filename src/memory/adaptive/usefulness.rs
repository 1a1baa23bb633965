//! What a fact is worth to prediction: the right answers that it is expected to make candidates of.
//!
//! One entry is enough to make a name a candidate. So the newest entry between two names is credited with
//! the right answers that join them, and an older one with a little for each repeat of its own fact. Likewise
//! the newest entry with one of a relation's common answers is credited with that answer.

use std::collections::VecDeque;
use std::collections::hash_map::Entry as Place;

use serde::{Deserialize, Serialize};

use super::value::Appraisal;
use crate::Result;
use crate::codec::Parts;
use crate::fact::{Fact, Part, Question};
use crate::hash::{FastMap, mix};
use crate::memory::View;
use crate::memory::predictor::model::{FeatureBatch, ModelDesign, Section, ValueModel, feature_table, level, rows};
use crate::memory::predictor::sightings::{Digests, Seen, Sightings};
use crate::memory::predictor::sketch::{FAST, fade};
use crate::nn::SavedTensor;

/// A value counts the right answers expected in this many turns. A turn is a capacity's worth of facts.
const HORIZON: f32 = 2.0;
/// Samples are taken at a rate that keeps this many waiting, and one more for each six places.
const LEAST_WAITING: usize = 64;
const MOST_PER_FACT: f32 = 4.0;
/// Buffers with room for this many are kept between steps.
const USUAL_CONTRIBUTIONS: usize = 8192;
/// The most samples in one step of descent.
const BATCH: usize = 8;

/// What a right prediction is worth beside an answered `ask`. What is asked for may never be observed again,
/// so it comes first, and prediction has the room that is left.
const WEIGHT: f32 = 0.01;
/// What a new fact is worth, in right answers, for being new. It settles ties.
const RECENCY: f32 = 0.01;
/// The credit of an older entry for a repeat of its fact.
const REPEAT: f32 = 0.1;

/// A relation's common answer comes about this many times nearer the top than its share would say.
const PROMINENCE: f32 = 3.0;
/// Even the commonest answer gains a little from a link.
const MOST_PROMINENCE: f32 = 0.9;
/// The credit for an answer that is common, beside one that is linked: it serves one direction, and only when no link does.
const UNLINKED: f32 = 0.25;
/// A credit that is not worth the search for the newest entry.
const NEGLIGIBLE: f32 = 0.01;

/// What right answers must share with an entry for it to be credited: the whole fact, its two names, or a role.
#[derive(Clone, Copy, PartialEq)]
enum KeyKind {
    Fact,
    Pair,
    Role,
}

/// What is measured of an entry, whichever of its keys is valued.
#[derive(Clone, Copy)]
struct EntryMeasures {
    age: f32,
    /// The slow counts of the rarer of its head and tail, of the commoner, and of its relation.
    rarer: f32,
    commoner: f32,
    relation: f32,
    relation_hash: u8,
}

// `shared` counts the role or the pair, and `whole` is what that is a part of. Files hold the names on the left.
feature_table! {
    const FEATURES: Section;
    fn levels(entry: EntryMeasures, kind: KeyKind, fact: Seen, shared: Seen, whole: f32) -> u8;
    ("age", 17)           => level(entry.age, 0, 16),
    ("fact-fast", 13)     => level(fact.fast, -4, 12),
    ("fact-slow", 15)     => level(fact.slow, -3, 14),
    ("fact-lasting", 12)  => level(fact.lasting, -1, 11),
    ("claimed-age", 17)   => level(shared.idle, 0, 16),
    ("claimed-fast", 13)  => level(shared.fast, -4, 12),
    ("claimed-slow", 15)  => level(shared.slow, -3, 14),
    ("claimed-share", 11) => level(shared.slow / (whole + 0.5), -8, 10),
    ("rarer-name", 17)    => level(entry.rarer, -3, 16),
    ("commoner-name", 17) => level(entry.commoner, -3, 16),
    ("claim", 3)          => kind as u8,
    ("relation", 256)     => entry.relation_hash,
}
const DESIGN: ModelDesign<'_> = ModelDesign { name: "usefulness", sections: &FEATURES, hashed: 1 };
const TERMS: usize = 8;

/// Its value is the right answers that are expected to have the key. Files hold these, so the fields are frozen.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct KeyFeatures {
    key: u32,
    levels: [u8; 12],
    terms: [f32; 8],
}

impl KeyFeatures {
    #[inline]
    fn new(entry: EntryMeasures, kind: KeyKind, key: u32, fact: Seen, shared: Seen) -> Self {
        let whole = if kind == KeyKind::Role { entry.relation } else { entry.rarer };
        let is_pair = f32::from(kind == KeyKind::Pair);
        let is_role = f32::from(kind == KeyKind::Role);
        // The factors are only where learning starts: each term has a weight of its own.
        let terms = [
            0.1 * fact.fast,
            0.05 * fact.slow,
            0.1 * is_pair * shared.fast,
            0.05 * is_pair * shared.slow,
            0.1 * is_role * shared.fast,
            0.05 * is_role * shared.slow,
            0.1 / ((1.0 + entry.age) * (1.0 + entry.age)),
            0.001,
        ];
        Self { key, levels: levels(entry, kind, fact, shared, whole), terms }
    }
}

/// The fact at `place`, among those valued, gets this `credit` for each right answer that has the key.
#[derive(Clone, Copy, Debug)]
struct Contribution {
    features: KeyFeatures,
    place: usize,
    credit: f32,
}

/// A sample that waits for its label. Files hold these too.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Unlabelled {
    features: KeyFeatures,
    /// The facts observed, and the right answers given, before it was taken.
    facts: u64,
    truths: u64,
}

/// The counts that set the pace of learning. Files hold these too.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Totals {
    facts: u64,
    truths: u64,
    /// The facts in which a sample gets its label.
    horizon: u64,
    /// Fading counts of the questions to predict, with or without a right answer, and of the facts.
    recent_questions: f32,
    recent_facts: f32,
}

/// Says when to take samples.
#[derive(Clone, Copy, Debug, Default)]
struct Pacer {
    /// The samples that are due, with a fraction carried over.
    pub due: f32,
}

impl Pacer {
    /// How many samples to take in a step of this many facts. It makes room for them among those `waiting`.
    #[inline]
    pub fn wanted<T>(&mut self, facts: usize, capacity: usize, waiting: &mut VecDeque<T>) -> usize {
        let most = LEAST_WAITING + capacity / 6;
        self.due += facts as f32 * (most as f32 / (HORIZON * capacity.max(1) as f32)).min(MOST_PER_FACT);
        let due = self.due as usize;
        self.due -= due as f32;
        let wanted = due.min(most.saturating_sub(waiting.len()));
        if waiting.len() + wanted > waiting.capacity() {
            // Doubling would overshoot the bound on the policy's size.
            waiting.reserve_exact(wanted.max(waiting.len()).min(most - waiting.len()));
        }
        wanted
    }

    /// `count` indices spread evenly below `len`, from a start that `seed` picks.
    #[inline]
    pub fn spread(count: usize, len: usize, seed: u64) -> impl Iterator<Item = usize> {
        let start = mix(seed) as u32 as usize;
        (0..count).filter_map(move |i| (start + i * len / count).checked_rem(len))
    }
}

#[derive(Clone, Debug)]
pub(super) struct Usefulness {
    model: ValueModel<f32, TERMS>,
    totals: Totals,
    pace: Pacer,
    waiting: VecDeque<Unlabelled>,
    /// For the key of each waiting sample: the right answers that have had it since.
    hits: FastMap<u32, u32>,
    contributions: Vec<Contribution>,
    batch: FeatureBatch<f32, TERMS>,
    values: Vec<f32>,
}

/// Whether `fact` is the newest of the entries that match `questions`.
#[inline]
fn is_newest(view: &View<'_>, fact: Fact, questions: &[Question]) -> bool {
    let newest = questions.iter().filter_map(|&question| view.memory.matches(question).newest());
    newest.max_by_key(|entry| entry.serial).is_some_and(|entry| entry.fact == fact)
}

impl Default for Usefulness {
    fn default() -> Self {
        let (totals, pace, waiting, hits, contributions, batch, values) = Default::default();
        Self { model: ValueModel::new(DESIGN), totals, pace, waiting, hits, contributions, batch, values }
    }
}

impl Usefulness {
    /// Hears of a question to predict, and perhaps of the fact that its right answer makes.
    pub fn notice(&mut self, truth: Option<Digests>) {
        self.totals.recent_questions += 1.0;
        if let Some(fact) = truth {
            self.learn(fact);
        }
    }

    /// Counts a right answer, after learning from the samples that were due before it. The weights change nowhere else.
    fn learn(&mut self, fact: Digests) {
        let Totals { truths, horizon, .. } = self.totals;
        let mut counts = Vec::new();
        self.batch.clear();
        while counts.len() < BATCH
            && let Some((sample, hits)) = self.next_due(|_| true)
        {
            let KeyFeatures { levels, terms, .. } = sample.features;
            // A value is for one right answer with each fact. This many came for each.
            let exposure = (truths - sample.truths) as f32 / horizon as f32;
            self.batch.push(&rows(&FEATURES, levels), terms.map(|term| term * exposure.max(1e-6)));
            counts.push(hits as f32);
        }
        if !counts.is_empty() {
            self.model.fit_counts(&self.batch, &counts, &mut self.values);
        }
        self.totals.truths += 1;
        for key in fact.shared_keys().into_iter().chain([fact.fact()]) {
            self.hits.entry(key).and_modify(|hits| *hits = hits.saturating_add(1));
        }
    }

    /// Removes the oldest sample, if its horizon has passed and it is `wanted`, and gives it with its hits.
    fn next_due(&mut self, wanted: impl Fn(&Unlabelled) -> bool) -> Option<(Unlabelled, u32)> {
        let Totals { facts, horizon, .. } = self.totals;
        self.waiting.front().filter(|sample| facts - sample.facts >= horizon && wanted(sample))?;
        let sample = self.waiting.pop_front()?;
        Some((sample, self.hits.remove(&sample.features.key).unwrap_or_default()))
    }

    /// Begins a step of `view.facts`, and says how many samples to take in it.
    pub fn begin_step(&mut self, view: &View<'_>) -> usize {
        let facts = view.facts.len();
        let capacity = view.memory.config().capacity.max(1);
        let kept = fade(facts as f32 / (FAST * capacity as f32));
        self.totals.recent_questions *= kept;
        self.totals.recent_facts = kept * (self.totals.recent_facts + facts as f32);
        self.totals.facts += facts as u64;
        self.totals.horizon = (HORIZON * capacity as f32) as u64;
        // A stretch with no right answer at all says nothing of any one fact.
        let truths = self.totals.truths;
        while self.next_due(|sample| sample.truths == truths).is_some() {}
        self.pace.wanted(facts, capacity, &mut self.waiting)
    }

    /// Adds the contributions of an entry.
    #[inline]
    fn describe(&mut self, view: &View<'_>, sightings: &Sightings, place: usize, fact: Fact, age: u64) {
        let digests = Digests::of(fact, view.names);
        let age = age as f32;
        let seen = |key| sightings.at_least(key, age, view.memory.now());
        let [head, relation, tail] = Part::ALL.map(|part| seen(digests.name(part)).slow);
        let relation_hash = digests.part(Part::Relation) as u8;
        let entry = EntryMeasures { age, rarer: head.min(tail), commoner: head.max(tail), relation, relation_hash };
        let [pair, head_role, tail_role] = digests.shared_keys();

        // What would be guessed as a common answer anyway gains less from a link. Each role serves half the questions.
        let mut gain = 1.0;
        for (key, other) in [(head_role, Part::Tail), (tail_role, Part::Head)] {
            let role = seen(key);
            let prominence = (PROMINENCE * (role.slow - 1.0) / (relation + 1.0)).clamp(0.0, MOST_PROMINENCE);
            gain -= 0.5 * prominence;
            let credit = UNLINKED * prominence;
            if credit > NEGLIGIBLE && is_newest(view, fact, &[fact.question(other)]) {
                let features = KeyFeatures::new(entry, KeyKind::Role, key, Seen::NEVER, role);
                self.contributions.push(Contribution { features, place, credit });
            }
        }
        let either_way = [Question::relation(fact.head, fact.tail), Question::relation(fact.tail, fact.head)];
        let (kind, key, credit) = match is_newest(view, fact, &either_way) {
            true => (KeyKind::Pair, pair, gain),
            false => (KeyKind::Fact, digests.fact(), REPEAT * gain),
        };
        let features = KeyFeatures::new(entry, kind, key, seen(digests.fact()), seen(pair));
        self.contributions.push(Contribution { features, place, credit });
    }

    /// Adds to each entry's value what it is worth to prediction.
    pub fn add_worth(&mut self, view: &View<'_>, entries: &mut [Appraisal<'_>]) {
        if self.contributions.capacity() > USUAL_CONTRIBUTIONS.max(16 * entries.len()) {
            // A burst of facts is over.
            (self.contributions, self.batch, self.values) = Default::default();
            self.model.release();
        }
        self.contributions.clear();
        let Some(sightings) = view.sightings else { return };
        // A value is for each tick held, and a fact takes one tick.
        let turn = view.memory.config().capacity.max(1) as f32;
        let weight = WEIGHT / (HORIZON * turn);
        for (place, appraisal) in entries.iter_mut().enumerate() {
            let entry = appraisal.entry;
            let age = view.memory.now() - entry.time_added;
            self.describe(view, sightings, place, entry.fact, age);
            // The facts of one step are equally new.
            let turns = 1.0 + if age > 0 { (view.memory.next_serial() - entry.serial) as f32 / turn } else { 0.0 };
            appraisal.value += weight * RECENCY / (turns * turns);
        }

        self.batch.clear();
        for Contribution { features, .. } in &self.contributions {
            self.batch.push(&rows(&FEATURES, features.levels), features.terms);
        }
        self.model.value(&self.batch, &mut self.values);
        let questions_per_fact = self.totals.recent_questions / (self.totals.recent_facts + 1.0);
        for (&Contribution { place, credit, .. }, hits) in self.contributions.iter().zip(&self.values) {
            entries[place].value += weight * questions_per_fact * credit * hits;
        }
    }

    /// Sets aside `count` of the keys last described.
    pub fn take_samples(&mut self, count: usize) {
        let Totals { facts, truths, .. } = self.totals;
        for i in Pacer::spread(count, self.contributions.len(), facts) {
            let features = self.contributions[i].features;
            if let Place::Vacant(unwatched) = self.hits.entry(features.key) {
                unwatched.insert(0);
                self.waiting.push_back(Unlabelled { features, facts, truths });
            }
        }
    }

    pub fn saved(&self) -> Parts {
        let mut parts = Parts::default();
        let samples: Vec<_> = self.waiting.iter().map(|sample| (sample, self.hits[&sample.features.key])).collect();
        parts.put("weights", &self.model.tensors());
        parts.put("samples", &(samples, self.pace.due));
        parts.put("tally", &self.totals);
        parts
    }

    pub fn restored(mut parts: Parts) -> Result<Self> {
        let untrained = Self::default();
        let model = untrained.model.with_tensors(&parts.take::<Vec<SavedTensor>>("weights")?)?;
        let (samples, due): (Vec<(Unlabelled, u32)>, _) = parts.take("samples")?;
        let hits = samples.iter().map(|(sample, hits)| (sample.features.key, *hits)).collect();
        let waiting = samples.into_iter().map(|(sample, _)| sample).collect();
        let restored = Self { model, totals: parts.take("tally")?, pace: Pacer { due }, waiting, hits, ..untrained };
        parts.finish().map(|()| restored)
    }
}
