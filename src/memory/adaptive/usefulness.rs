//! What a fact is worth to prediction: how many right answers it is expected to link to their question.
//!
//! One entry is enough to make a name a candidate. So the newest entry between two names is credited with
//! every right answer that joins them, and an older one with a little for each repeat of its own fact.

use std::collections::VecDeque;
use std::collections::hash_map::Entry as Place;

use serde::{Deserialize, Serialize};

use super::demand::HORIZON;
use super::hindsight::{BATCH, Pace};
use super::model::{Batch, Design, Model, Section, level, rows};
use super::sightings::{Digests, Seen, Sightings};
use super::sketch::{FAST, fade};
use crate::Result;
use crate::codec::Parts;
use crate::fact::{Fact, Part, Question};
use crate::hash::FastMap;
use crate::memory::{Entry, View};
use crate::nn::SavedTensor;

/// The credit of an older entry for a repeat of its fact.
const REPEAT: f32 = 0.1;

const FEATURES: [Section; 12] = [
    ("age", 17),
    ("fact-fast", 13),
    ("fact-slow", 15),
    ("fact-lasting", 12),
    ("pair-age", 17),
    ("pair-fast", 13),
    ("pair-slow", 15),
    ("pair-share", 11),
    ("rarer-name", 17),
    ("commoner-name", 17),
    ("newest", 2),
    ("relation", 256),
];
const DESIGN: Design = Design { name: "usefulness", graded: FEATURES.split_at(11).0, hashed: FEATURES.split_at(11).1 };
const TERMS: usize = 6;

/// Files hold these, so the fields are frozen.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Description {
    /// Of what it is credited with: its pair of names if it is their newest entry, and otherwise its fact.
    key: u32,
    credit: f32,
    levels: [u8; 12],
    terms: [f32; 6],
}

/// A description that waits for its label. Files hold these too.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Sample {
    description: Description,
    /// The facts observed, and the right answers given, before it was taken.
    facts: u64,
    truths: u64,
}

/// The counts that set the pace of learning. Files hold these too.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Tally {
    facts: u64,
    truths: u64,
    /// The facts in which a sample gets its label.
    horizon: u64,
    /// Fading counts of the questions to predict, with or without a right answer, and of the facts.
    recent_questions: f32,
    recent_facts: f32,
}

#[derive(Clone, Debug)]
pub(super) struct Usefulness {
    model: Model<f32, TERMS>,
    tally: Tally,
    pace: Pace,
    waiting: VecDeque<Sample>,
    /// For the key of each waiting sample: the right answers that have had it since.
    hits: FastMap<u32, u32>,
    /// For each pair of names in the step: the last fact that has it.
    newest: FastMap<u32, Fact>,
    descriptions: Vec<Description>,
    batch: Batch<f32, TERMS>,
    values: Vec<f32>,
}

impl Default for Usefulness {
    fn default() -> Self {
        let (tally, pace, waiting, hits, newest, descriptions, batch, values) = Default::default();
        Self { model: Model::new(DESIGN), tally, pace, waiting, hits, newest, descriptions, batch, values }
    }
}

impl Usefulness {
    /// Hears of a question to predict, and perhaps of the fact that its right answer makes.
    pub fn notice(&mut self, truth: Option<Digests>) {
        self.tally.recent_questions += 1.0;
        truth.into_iter().for_each(|fact| self.learn(fact));
    }

    /// Counts a right answer, after learning from the samples that were due before it. The weights change nowhere else.
    fn learn(&mut self, fact: Digests) {
        let Tally { truths, horizon, .. } = self.tally;
        let mut counts = Vec::new();
        self.batch.clear();
        while counts.len() < BATCH
            && let Some((sample, hits)) = self.next_due(|_| true)
        {
            let Description { credit, levels, terms, .. } = sample.description;
            // A value is for one right answer with each fact. This many came for each.
            let exposure = (truths - sample.truths) as f32 / horizon as f32;
            self.batch.push(&rows(&FEATURES, levels), terms.map(|term| term * exposure.max(1e-6)));
            counts.push(credit * hits as f32);
        }
        if !counts.is_empty() {
            self.model.fit_counts(&self.batch, &counts, &mut self.values);
        }
        self.tally.truths += 1;
        for key in [fact.pair(), fact.fact()] {
            self.hits.entry(key).and_modify(|hits| *hits = hits.saturating_add(1));
        }
    }

    /// Removes the oldest sample, if its horizon has passed and it is `wanted`, and gives it with its hits.
    fn next_due(&mut self, wanted: impl Fn(&Sample) -> bool) -> Option<(Sample, u32)> {
        let Tally { facts, horizon, .. } = self.tally;
        self.waiting.front().filter(|sample| facts - sample.facts >= horizon && wanted(sample))?;
        let sample = self.waiting.pop_front()?;
        Some((sample, self.hits.remove(&sample.description.key).unwrap_or_default()))
    }

    /// Begins a step of `view.facts`, and says how many samples to take in it.
    pub fn begin_step(&mut self, view: &View<'_>) -> usize {
        let (facts, capacity) = (view.facts.len(), view.memory.config().capacity.max(1));
        let Tally { recent_questions, recent_facts, .. } = &mut self.tally;
        *recent_facts += facts as f32;
        let kept = fade(facts as f32 / (FAST * capacity as f32));
        (*recent_questions, *recent_facts) = (kept * *recent_questions, kept * *recent_facts);
        self.tally.facts += facts as u64;
        self.tally.horizon = (HORIZON * capacity as f32) as u64;
        // A stretch with no right answer at all says nothing of any one fact.
        let truths = self.tally.truths;
        while self.next_due(|sample| sample.truths == truths).is_some() {}
        self.newest.clear();
        self.newest.shrink_to(2 * view.facts.len() + 1024);
        self.newest.extend(view.facts.iter().map(|&fact| (Digests::of(fact, view.names).pair(), fact)));
        self.pace.wanted(view.facts.len(), capacity, &mut self.waiting)
    }

    /// Describes a fact of the step, or an entry.
    #[inline]
    fn describe(&self, view: &View<'_>, sightings: &Sightings, fact: Fact, entry: Option<&Entry>) -> Description {
        let (digests, now) = (Digests::of(fact, view.names), view.memory.now());
        let seen = |key| entry.map_or_else(|| sightings.get(key, now), |entry| sightings.at_least(key, entry, now));
        let ([fact_fast, fact_slow, fact_lasting], pair) = (seen(digests.fact()).counts, seen(digests.pair()));
        let Seen { counts: [pair_fast, pair_slow, _], idle: pair_age } = pair;
        let [head, tail] = [Part::Head, Part::Tail].map(|part| sightings.get(digests.name(part), now).counts[1]);
        let age = entry.map_or(0.0, |entry| (now - entry.time_added) as f32);

        let in_step = self.newest.get(&digests.pair()).filter(|_| !view.facts.is_empty());
        let newest = in_step.map_or_else(|| is_newest_link(view, fact), |&last| last == fact);
        let (key, credit, linked) = if newest { (digests.pair(), 1.0, 1.0) } else { (digests.fact(), REPEAT, 0.0) };
        let levels = [
            level(age, 0, 16),
            level(fact_fast, -4, 12),
            level(fact_slow, -3, 14),
            level(fact_lasting, -1, 11),
            level(pair_age, 0, 16),
            level(pair_fast, -4, 12),
            level(pair_slow, -3, 14),
            level(pair_slow / (head.min(tail) + 0.5), -8, 10),
            level(head.min(tail), -3, 16),
            level(head.max(tail), -3, 16),
            newest.into(),
            digests.0[Part::Relation as usize] as u8,
        ];
        let recency = 0.1 / ((1.0 + age) * (1.0 + age));
        let terms =
            [0.1 * fact_fast, 0.05 * fact_slow, 0.1 * linked * pair_fast, 0.05 * linked * pair_slow, recency, 0.001];
        Description { key, credit, levels, terms: terms.map(|term| credit * term) }
    }

    /// Adds to `values`, for as far as they go, the worth of each of the step's facts and then of `entries`.
    pub fn add_worth<'a>(&mut self, view: &View<'_>, entries: impl Iterator<Item = &'a Entry>, values: &mut [f32]) {
        let subjects =
            view.facts.iter().map(|&fact| (fact, None)).chain(entries.map(|entry| (entry.fact, Some(entry))));
        let mut descriptions = std::mem::take(&mut self.descriptions);
        descriptions.clear();
        if let Some(sightings) = view.sightings {
            descriptions.extend(subjects.map(|(fact, entry)| self.describe(view, sightings, fact, entry)));
        }
        self.batch.clear();
        descriptions.iter().take(values.len()).for_each(|d| self.batch.push(&rows(&FEATURES, d.levels), d.terms));
        self.model.value(&self.batch, &mut self.values);
        let questions_per_fact = self.tally.recent_questions / (self.tally.recent_facts + 1.0);
        values.iter_mut().zip(&self.values).for_each(|(value, worth)| *value += questions_per_fact * worth);
        self.descriptions = descriptions;
    }

    /// Sets aside `count` of those last valued.
    pub fn take_samples(&mut self, count: usize) {
        let Tally { facts, truths, .. } = self.tally;
        for description in Pace::spread(count, self.descriptions.len(), facts).map(|i| self.descriptions[i]) {
            if let Place::Vacant(unwatched) = self.hits.entry(description.key) {
                unwatched.insert(0);
                self.waiting.push_back(Sample { description, facts, truths });
            }
        }
    }

    /// Lets go of the buffers that a burst of facts took.
    pub fn release(&mut self) {
        (self.descriptions, self.batch, self.values) = Default::default();
        self.model.release();
    }

    pub fn saved(&self) -> Parts {
        let mut parts = Parts::default();
        let samples: Vec<_> = self.waiting.iter().map(|sample| (sample, self.hits[&sample.description.key])).collect();
        parts.put("weights", &self.model.tensors());
        parts.put("samples", &(samples, self.pace.due));
        parts.put("tally", &self.tally);
        parts
    }

    pub fn restored(mut parts: Parts) -> Result<Self> {
        let model = Model::new(DESIGN).with_tensors(&parts.take::<Vec<SavedTensor>>("weights")?)?;
        let (samples, due): (Vec<(Sample, u32)>, _) = parts.take("samples")?;
        let hits = samples.iter().map(|(sample, hits)| (sample.description.key, *hits)).collect();
        let waiting = samples.into_iter().map(|(sample, _)| sample).collect();
        let restored =
            Self { model, tally: parts.take("tally")?, pace: Pace { due }, waiting, hits, ..Self::default() };
        parts.finish().map(|()| restored)
    }
}

/// Whether no newer entry has the same two names, in either order.
fn is_newest_link(view: &View<'_>, fact: Fact) -> bool {
    let questions = [Question::relation(fact.head, fact.tail), Question::relation(fact.tail, fact.head)];
    let newest = questions.into_iter().filter_map(|question| view.memory.matches(question).newest());
    newest.max_by_key(|entry| entry.serial).is_none_or(|entry| entry.fact == fact)
}
