//! What a fact is worth to prediction: the right answers that it is expected to make candidates of.
//!
//! One entry is enough to make a name a candidate. So the newest entry between two names is credited with
//! the right answers that join them, and an older one with a little for each repeat of its own fact. Likewise
//! the newest entry with one of a relation's common answers is credited with that answer.

use std::collections::VecDeque;
use std::collections::hash_map::Entry as Place;

use serde::{Deserialize, Serialize};

use super::model::{FeatureBatch, ModelDesign, Section, ValueModel, level, rows};
use super::sightings::{Digests, Seen, Sightings};
use super::sketch::{FAST, fade};
use crate::Result;
use crate::codec::Parts;
use crate::fact::{Fact, Part, Question};
use crate::hash::{FastMap, mix};
use crate::memory::{Entry, View};
use crate::nn::SavedTensor;

/// A value is the number of requests, or of right answers, expected within this many turns.
/// A turn is a capacity's worth of facts.
pub(super) const HORIZON: f32 = 2.0;
/// Samples are taken at a rate that keeps this many waiting, and one more for each six places.
const LEAST_WAITING: usize = 64;
const MOST_PER_FACT: f32 = 4.0;
/// The most samples in one step of descent.
pub(super) const BATCH: usize = 8;

/// What a right prediction is worth beside an answered `ask`. What is asked for may never be observed again,
/// so it comes first, and prediction has the room that is left.
pub(super) const WEIGHT: f32 = 0.01;
/// The credit of an older entry for a repeat of its fact.
const REPEAT: f32 = 0.1;

/// A relation's common answer comes about this many times nearer the top than its share would say.
const PROMINENCE: f32 = 3.0;
/// The credit for an answer that is common, beside one that is linked: it serves one direction, and only when no link does.
const UNLINKED: f32 = 0.25;
const NEGLIGIBLE: f32 = 0.01;

/// What an entry may be credited with.
#[derive(Clone, Copy, PartialEq)]
enum KeyKind {
    Fact,
    Pair,
    Role,
}

const FEATURES: [Section; 12] = [
    ("age", 17),
    ("fact-fast", 13),
    ("fact-slow", 15),
    ("fact-lasting", 12),
    ("claimed-age", 17),
    ("claimed-fast", 13),
    ("claimed-slow", 15),
    ("claimed-share", 11),
    ("rarer-name", 17),
    ("commoner-name", 17),
    ("claim", 3),
    ("relation", 256),
];
const DESIGN: ModelDesign =
    ModelDesign { name: "usefulness", graded: FEATURES.split_at(11).0, hashed: FEATURES.split_at(11).1 };
const TERMS: usize = 8;

/// Of one claim. Its value is the right answers expected to have its key. Files hold these, so the fields are frozen.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct KeyFeatures {
    key: u32,
    levels: [u8; 12],
    terms: [f32; 8],
}

/// A description that waits for its label. Files hold these too.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Unlabelled {
    description: KeyFeatures,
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
pub(super) struct Sampler {
    /// The samples that are due, with a fraction carried over.
    pub due: f32,
}

impl Sampler {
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
    pace: Sampler,
    waiting: VecDeque<Unlabelled>,
    /// For the key of each waiting sample: the right answers that have had it since.
    hits: FastMap<u32, u32>,
    /// For each pair of names and each role in the step: the last fact that has it.
    newest: FastMap<u32, Fact>,
    /// Each with the place of its fact among those valued, and its credit.
    claims: Vec<(KeyFeatures, usize, f32)>,
    batch: FeatureBatch<f32, TERMS>,
    values: Vec<f32>,
}

impl Default for Usefulness {
    fn default() -> Self {
        let (totals, pace, waiting, hits, newest, claims, batch, values) = Default::default();
        Self { model: ValueModel::new(DESIGN), totals, pace, waiting, hits, newest, claims, batch, values }
    }
}

impl Usefulness {
    /// Hears of a question to predict, and perhaps of the fact that its right answer makes.
    pub fn notice(&mut self, truth: Option<Digests>) {
        self.totals.recent_questions += 1.0;
        truth.into_iter().for_each(|fact| self.learn(fact));
    }

    /// Counts a right answer, after learning from the samples that were due before it. The weights change nowhere else.
    fn learn(&mut self, fact: Digests) {
        let Totals { truths, horizon, .. } = self.totals;
        let mut counts = Vec::new();
        self.batch.clear();
        while counts.len() < BATCH
            && let Some((sample, hits)) = self.next_due(|_| true)
        {
            let KeyFeatures { levels, terms, .. } = sample.description;
            // A value is for one right answer with each fact. This many came for each.
            let exposure = (truths - sample.truths) as f32 / horizon as f32;
            self.batch.push(&rows(&FEATURES, levels), terms.map(|term| term * exposure.max(1e-6)));
            counts.push(hits as f32);
        }
        if !counts.is_empty() {
            self.model.fit_counts(&self.batch, &counts, &mut self.values);
        }
        self.totals.truths += 1;
        for key in fact.claims().into_iter().chain([fact.fact()]) {
            self.hits.entry(key).and_modify(|hits| *hits = hits.saturating_add(1));
        }
    }

    /// Removes the oldest sample, if its horizon has passed and it is `wanted`, and gives it with its hits.
    fn next_due(&mut self, wanted: impl Fn(&Unlabelled) -> bool) -> Option<(Unlabelled, u32)> {
        let Totals { facts, horizon, .. } = self.totals;
        self.waiting.front().filter(|sample| facts - sample.facts >= horizon && wanted(sample))?;
        let sample = self.waiting.pop_front()?;
        Some((sample, self.hits.remove(&sample.description.key).unwrap_or_default()))
    }

    /// Begins a step of `view.facts`, and says how many samples to take in it.
    pub fn begin_step(&mut self, view: &View<'_>) -> usize {
        let (facts, capacity) = (view.facts.len(), view.memory.config().capacity.max(1));
        let Totals { recent_questions, recent_facts, .. } = &mut self.totals;
        *recent_facts += facts as f32;
        let kept = fade(facts as f32 / (FAST * capacity as f32));
        (*recent_questions, *recent_facts) = (kept * *recent_questions, kept * *recent_facts);
        self.totals.facts += facts as u64;
        self.totals.horizon = (HORIZON * capacity as f32) as u64;
        // A stretch with no right answer at all says nothing of any one fact.
        let truths = self.totals.truths;
        while self.next_due(|sample| sample.truths == truths).is_some() {}
        self.newest.clear();
        self.newest.shrink_to(6 * view.facts.len() + 1024);
        for &fact in view.facts {
            self.newest.extend(Digests::of(fact, view.names).claims().map(|key| (key, fact)));
        }
        self.pace.wanted(view.facts.len(), capacity, &mut self.waiting)
    }

    /// Whether `fact` is the newest with this key, which the entries that match `questions` have.
    #[inline]
    fn is_newest(&self, view: &View<'_>, fact: Fact, key: u32, questions: &[Question]) -> bool {
        let in_step = self.newest.get(&key).copied().filter(|_| !view.facts.is_empty());
        let stored =
            || questions.iter().filter_map(|&q| view.memory.matches(q).newest()).max_by_key(|entry| entry.serial);
        in_step.or_else(|| stored().map(|entry| entry.fact)) == Some(fact)
    }

    /// Adds the claims of a fact of the step, or of an entry.
    #[inline]
    fn describe(&mut self, view: &View<'_>, sightings: &Sightings, place: usize, fact: Fact, entry: Option<&Entry>) {
        let (digests, now) = (Digests::of(fact, view.names), view.memory.now());
        let age = entry.map_or(0, |entry| now - entry.time_added) as f32;
        let seen = |key| sightings.at_least(key, age, now);
        let [head, relation, tail] = Part::ALL.map(|part| seen(digests.name(part)).counts[1]);
        let description = |claim, key, claimed: Seen, [fast, slow, lasting]: [f32; 3]| {
            let [claimed_fast, claimed_slow, _] = claimed.counts;
            let levels = [
                level(age, 0, 16),
                level(fast, -4, 12),
                level(slow, -3, 14),
                level(lasting, -1, 11),
                level(claimed.idle, 0, 16),
                level(claimed_fast, -4, 12),
                level(claimed_slow, -3, 14),
                level(claimed_slow / (if claim == KeyKind::Role { relation } else { head.min(tail) } + 0.5), -8, 10),
                level(head.min(tail), -3, 16),
                level(head.max(tail), -3, 16),
                claim as u8,
                digests.0[Part::Relation as usize] as u8,
            ];
            let [pair, role] = [KeyKind::Pair, KeyKind::Role].map(|kind| f32::from(claim == kind));
            let terms = [
                0.1 * fast,
                0.05 * slow,
                0.1 * pair * claimed_fast,
                0.05 * pair * claimed_slow,
                0.1 * role * claimed_fast,
                0.05 * role * claimed_slow,
                0.1 / ((1.0 + age) * (1.0 + age)),
                0.001,
            ];
            KeyFeatures { key, levels, terms }
        };

        // What would be guessed as a common answer anyway gains less from a link.
        let ([pair, roles @ ..], mut gain) = (digests.claims(), 1.0);
        for (key, other) in roles.into_iter().zip([Part::Tail, Part::Head]) {
            let role = seen(key);
            let prominence = (PROMINENCE * (role.counts[1] - 1.0) / (relation + 1.0)).clamp(0.0, 0.9);
            gain -= 0.5 * prominence;
            if UNLINKED * prominence > NEGLIGIBLE && self.is_newest(view, fact, key, &[fact.question(other)]) {
                self.claims.push((description(KeyKind::Role, key, role, [0.0; 3]), place, UNLINKED * prominence));
            }
        }
        let either_way = [Question::relation(fact.head, fact.tail), Question::relation(fact.tail, fact.head)];
        let (claim, key, credit) = match self.is_newest(view, fact, pair, &either_way) {
            true => (KeyKind::Pair, pair, gain),
            false => (KeyKind::Fact, digests.fact(), REPEAT * gain),
        };
        self.claims.push((description(claim, key, seen(pair), seen(digests.fact()).counts), place, credit));
    }

    /// Adds to `values`, for as far as they go, the worth of each of the step's facts and then of `entries`.
    pub fn add_worth<'a>(&mut self, view: &View<'_>, entries: impl Iterator<Item = &'a Entry>, values: &mut [f32]) {
        self.claims.clear();
        let Some(sightings) = view.sightings else { return };
        let subjects =
            view.facts.iter().map(|&fact| (fact, None)).chain(entries.map(|entry| (entry.fact, Some(entry))));
        subjects.enumerate().for_each(|(place, (fact, entry))| self.describe(view, sightings, place, fact, entry));

        let valued = &self.claims[..self.claims.partition_point(|&(_, place, _)| place < values.len())];
        self.batch.clear();
        valued.iter().for_each(|(claim, ..)| self.batch.push(&rows(&FEATURES, claim.levels), claim.terms));
        self.model.value(&self.batch, &mut self.values);
        let questions_per_fact = self.totals.recent_questions / (self.totals.recent_facts + 1.0);
        for (&(_, place, credit), hits) in valued.iter().zip(&self.values) {
            values[place] += WEIGHT * questions_per_fact * credit * hits;
        }
    }

    /// Sets aside `count` of the claims last described.
    pub fn take_samples(&mut self, count: usize) {
        let Totals { facts, truths, .. } = self.totals;
        for (description, ..) in Sampler::spread(count, self.claims.len(), facts).map(|i| self.claims[i]) {
            if let Place::Vacant(unwatched) = self.hits.entry(description.key) {
                unwatched.insert(0);
                self.waiting.push_back(Unlabelled { description, facts, truths });
            }
        }
    }

    /// Lets go of the buffers that a burst of facts took.
    pub fn release(&mut self) {
        (self.claims, self.batch, self.values) = Default::default();
        self.model.release();
    }

    pub fn saved(&self) -> Parts {
        let mut parts = Parts::default();
        let samples: Vec<_> = self.waiting.iter().map(|sample| (sample, self.hits[&sample.description.key])).collect();
        parts.put("weights", &self.model.tensors());
        parts.put("samples", &(samples, self.pace.due));
        parts.put("tally", &self.totals);
        parts
    }

    pub fn restored(mut parts: Parts) -> Result<Self> {
        let untrained = Self::default();
        let model = untrained.model.with_tensors(&parts.take::<Vec<SavedTensor>>("weights")?)?;
        let (samples, due): (Vec<(Unlabelled, u32)>, _) = parts.take("samples")?;
        let hits = samples.iter().map(|(sample, hits)| (sample.description.key, *hits)).collect();
        let waiting = samples.into_iter().map(|(sample, _)| sample).collect();
        let restored = Self { model, totals: parts.take("tally")?, pace: Sampler { due }, waiting, hits, ..untrained };
        parts.finish().map(|()| restored)
    }
}
