//! The adaptive policy: it learns when each fact will next be asked for, and keeps those that earn most for the time
//! that they are held. `docs/adaptive.md` explains it without the code.
//!
//! | File | Job |
//! |---|---|
//! | `demand`, `table` | Note each request and each fact, by a hash of its names |
//! | `hazard` | Learn from those how soon a request will come |
//! | `value`, `usefulness` | Turn that into an entry's value, and add what it is worth to prediction |
//! | `victims` | Find the least valued entries |
//! | `events`, `replay` | Pass those events on to other processes |

mod demand;
mod events;
pub(crate) mod format2;
mod hazard;
#[cfg(feature = "sqlite")]
mod replay;
mod table;
#[cfg(test)]
mod tests;
#[cfg(feature = "learn")]
mod trained;
mod usefulness;
mod value;
mod victims;

use std::sync::Arc;

use demand::{Demand, RequestKind};
use hazard::HazardModel;
use table::KeyTable;
use usefulness::Usefulness;
use value::{Appraisal, Appraisals, digest, importance_for_size, recall_names};
use victims::VictimSearch;
#[cfg(feature = "learn")]
pub(crate) use {hazard::WEIGHTS, trained::migrated_weights};

use super::predictor::sightings::Digests;
use super::{Curator, CuratorKind, Decision, Entry, EntryId, Query, Request, Stream, View};
use crate::Result;
use crate::codec::Parts;
use crate::fact::Part;
use crate::nn::SavedTensor;

/// The policy's name, in files and wherever users choose one.
pub(crate) const ADAPTIVE: &str = "adaptive";
/// An entry is of negligible value if a whole memory of its like would meet less than this share of the requests.
const NEGLIGIBLE: f32 = 0.03;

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

#[derive(Clone, Debug, Default)]
pub(crate) struct Adaptive {
    /// The model that an episode begins with, if it was trained in advance.
    trained: Option<Arc<HazardModel>>,
    demand: Demand,
    search: VictimSearch,
    /// `None` until the memory gets feedback.
    usefulness: Option<Box<Usefulness>>,
}

impl Adaptive {
    fn starting_with(trained: Option<Arc<HazardModel>>) -> Self {
        let mut adaptive = Self::default();
        if let Some(model) = &trained {
            adaptive.demand.model = (**model).clone();
            adaptive.demand.kinds = RequestKind::AskTail.bit();
        }
        Self { trained, ..adaptive }
    }

    #[inline]
    fn appraise(&mut self, view: &View<'_>, entries: &mut [Appraisal<'_>]) {
        self.demand.appraise(view, entries, self.usefulness.is_none());
        if let Some(usefulness) = &mut self.usefulness {
            usefulness.add_worth(view, entries);
        }
        for appraisal in entries.iter_mut().filter(|appraisal| appraisal.entry.has_notes) {
            appraisal.value *= importance_for_size(view, appraisal.entry);
        }
    }

    /// The `excess` least valued of the `candidates`, of which the first are `suspects`, and then a few more.
    #[inline(always)]
    fn least<'a>(
        &mut self,
        view: &View<'a>,
        candidates: &[Appraisal<'a>],
        suspects: usize,
        excess: usize,
    ) -> Appraisals<'a> {
        let negligible = NEGLIGIBLE * self.demand.request_rate / self.demand.entries as f32;
        self.search.choose(view, candidates, suspects, excess, negligible)
    }
}

/// Adds to the step's own entries the others that are likeliest to go: those that they have superseded, and those that
/// have just left the window.
#[inline]
fn add_suspects<'a>(view: &View<'a>, candidates: &mut Appraisals<'a>) {
    let memory = view.memory;
    for index in 0..candidates.len() {
        if let Some(superseded) = memory.superseded_by(candidates[index].entry) {
            candidates.push(superseded.into());
        }
    }
    for entry in memory.left_window().iter().filter_map(|&id| memory.get(id)) {
        if entry.time_added < memory.now() {
            candidates.push(entry.into());
        }
    }
}

impl Curator for Adaptive {
    fn decides_late(&self) -> bool {
        true
    }

    fn transfer(&mut self, view: &View<'_>, _: &mut Stream, decisions: &mut Vec<Decision>) {
        decisions.resize(decisions.len() + view.facts.len(), true.into());
    }

    fn review(&mut self, view: &View<'_>, excess: usize, entries: &mut Vec<(EntryId, f32)>) {
        let memory = view.memory;
        self.demand.resize(memory.len(), memory.config().capacity);
        let mut candidates = Appraisals::new();
        for entry in entries.iter().filter_map(|&(id, _)| memory.get(id)) {
            self.demand.observe(RequestKind::AskTail, digest(view, entry.fact.head), digest(view, entry.fact.relation));
            if self.demand.has_met(RequestKind::Recall) {
                let [first, second] = recall_names(view, entry);
                self.demand.observe(RequestKind::Recall, first, second);
            }
            candidates.push(entry.into());
        }
        let training_samples = self.usefulness.as_mut().map_or(0, |usefulness| usefulness.begin_step(view));
        let mut suspects = 0;
        if excess > 0 {
            add_suspects(view, &mut candidates);
            suspects = candidates.len();
            self.search.gather(view, excess, &mut candidates);
        } else if training_samples > 0 {
            self.search.sample(view, 2 * training_samples, &mut candidates);
        }
        self.appraise(view, &mut candidates);
        if let Some(usefulness) = &mut self.usefulness {
            usefulness.take_samples(training_samples);
        }

        // A fact that a later one of its step has replaced was not valued.
        let mut appraisals = candidates.iter().peekable();
        for (id, value) in &mut *entries {
            *value = appraisals.next_if(|appraisal| appraisal.entry.id == *id).map_or(0.0, |appraisal| appraisal.value);
        }
        if excess > 0 {
            let least = self.least(view, &candidates, suspects, excess);
            // One more than must go, whose value is the least that was enough to stay.
            entries.extend(least.iter().take(excess + 1).map(|appraisal| (appraisal.entry.id, appraisal.value)));
        }
    }

    fn evict(&mut self, view: &View<'_>, excess: usize, victims: &mut Vec<(EntryId, f32)>) {
        self.demand.resize(view.memory.len(), view.memory.config().capacity);
        let mut candidates = Appraisals::new();
        self.search.gather(view, excess, &mut candidates);
        self.appraise(view, &mut candidates);
        let least = self.least(view, &candidates, 0, excess);
        victims.extend(least.iter().take(excess).map(|appraisal| (appraisal.entry.id, appraisal.value)));
    }

    fn removed(&mut self, view: &View<'_>, entry: &Entry) {
        if view.memory.matches(entry.fact.question(Part::Tail)).is_empty() {
            self.demand.release(RequestKind::AskTail, digest(view, entry.fact.head), digest(view, entry.fact.relation));
        }
        if self.demand.has_met(RequestKind::Recall) {
            let [first, second] = recall_names(view, entry);
            self.demand.release(RequestKind::Recall, first, second);
        }
    }

    fn value(&mut self, view: &View<'_>, entries: &[EntryId], values: &mut Vec<f32>) {
        let mut appraisals: Vec<_> =
            entries.iter().filter_map(|&id| view.memory.get(id)).map(Appraisal::from).collect();
        self.appraise(view, &mut appraisals);
        values.extend(appraisals.iter().map(|appraisal| appraisal.value));
    }

    #[inline]
    fn notice(&mut self, request: Request<'_>, digests: [u64; 2], wanted: usize) {
        let [first, second] = digests.map(|digest| digest as u32);
        let (kind, first, second) = match request {
            Request::Ask(Query::Tail(..)) => (RequestKind::AskTail, first, second),
            Request::Answers(Query::Tail(..)) => (RequestKind::ListTails, first, second),
            Request::Ask(Query::Head(..)) | Request::Answers(Query::Head(..)) => (RequestKind::AskHead, second, first),
            Request::Ask(_) | Request::Answers(_) => (RequestKind::AskRelation, first, second),
            Request::About(_) => (RequestKind::About, first, 0),
            Request::Recall(..) => {
                // Recall comes with nearly every step, and leaves no runner-up to fall back on.
                self.search.expect_hard_choice();
                (RequestKind::Recall, first, second)
            }
            Request::Predict(_) => return self.usefulness.as_mut().map_or((), |usefulness| usefulness.notice(None)),
            Request::Feedback(query, truth) => {
                let fact = Digests::of_texts(query.parts().map(|text| text.unwrap_or(truth)));
                return self.usefulness.get_or_insert_default().notice(Some(fact));
            }
        };
        self.search.reprieve((kind == RequestKind::AskTail).then(|| kind.key(first, second)));
        self.demand.request(kind, first, second, wanted);
    }

    fn events(&mut self) -> Option<&mut Vec<u8>> {
        Some(self.demand.events.get_or_insert_default())
    }

    #[cfg(feature = "sqlite")]
    fn learn(&mut self, events: &[u8], memory: &super::LongTerm) {
        if !events.is_empty() {
            self.demand.resize(memory.len(), memory.config().capacity);
            self.search.reprieve(None);
            self.demand.learn(events);
        }
    }

    fn begin(&mut self) {
        *self = Self::starting_with(self.trained.take());
    }

    fn save(&self, parts: &mut Parts) {
        let Demand { model, table, clock, kinds, request_rate, entries, .. } = &self.demand;
        // Until something is asked, every weight is 0.
        parts.put_optional("hazard", (*kinds != 0).then(|| model.tensors()));
        parts.put("clock", &(clock, kinds, request_rate, entries));
        parts.put("keys", &table.saved());
        parts.put("search", &self.search);
        parts.put_optional("usefulness", self.usefulness.as_ref().map(|usefulness| usefulness.saved()));
    }

    fn restore(&mut self, parts: &mut Parts) -> Result<()> {
        let (clock, kinds, request_rate, entries): (u64, _, _, _) = parts.take("clock")?;
        let mut model = HazardModel::default();
        match parts.take_optional::<Vec<SavedTensor>>("hazard")? {
            Some(tensors) => model = HazardModel::from_tensors(&tensors)?,
            None => model.resize(entries, entries),
        }
        let table = KeyTable::restored(parts.take("keys")?, clock as u32)?;
        self.demand = Demand { model, table, clock, kinds, request_rate, entries, events: None };
        self.search = parts.take("search")?;
        self.usefulness = parts.take_optional("usefulness")?.map(Usefulness::restored).transpose()?.map(Box::new);
        Ok(())
    }
}
