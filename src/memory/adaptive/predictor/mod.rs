//! Likely answers, ranked by a model that learns from the right ones. `docs/forecast.md` has the equations.

mod asked;
mod candidate;
mod features;
mod search;
#[cfg(test)]
mod tests;

use asked::Knowledge;
pub(crate) use asked::ResolvedQuery;
use features::{Context, DESIGN, TERMS};
use search::Candidates;

use super::model::{FeatureBatch, ValueModel};
use super::sightings::Sightings;
use crate::Result;
use crate::codec::Parts;
use crate::fact::{Name, Names};
use crate::memory::{EntryId, LongTerm};
use crate::nn::{AdaGrad, Real, SavedTensor};

const LEARNING_RATE: f64 = 0.05;
/// Less likely candidates pool their gradients, and one of them takes each such amount. That spares
/// most of the backward pass.
const LEAST_GRADIENT: f32 = 0.03;

/// A likely answer.
pub(crate) struct LikelyAnswer {
    pub name: Name,
    pub probability: f32,
    pub stored: bool,
    pub evidence: Vec<EntryId>,
}

/// Turns values into the gradient of `-ln(value[truth] / Σ value)` by their logarithms.
fn softmax_gradient<T: Real>(values: &mut [T], truth: usize) {
    let total = values.iter().fold(T::zero(), |sum, &value| sum + value);
    values.iter_mut().for_each(|value| *value /= total);
    values[truth] -= T::one();
}

/// What a memory holds once it has been asked to predict.
#[derive(Clone, Debug)]
pub(crate) struct Predictor {
    pub sightings: Sightings,
    model: ValueModel<f32, TERMS>,
    optimiser: AdaGrad,
    candidates: Candidates,
    /// The candidates, their groups, and the answer being none of them.
    batch: FeatureBatch<f32, TERMS>,
    values: Vec<f32>,
    /// Those of the batch that take a gradient.
    trained: FeatureBatch<f32, TERMS>,
    gradients: Vec<f32>,
}

impl Predictor {
    pub fn new(memory: &LongTerm, names: &Names) -> Self {
        Self::untrained(Sightings::of_entries(memory, names))
    }

    fn untrained(sightings: Sightings) -> Self {
        let model = ValueModel::new(DESIGN);
        let optimiser = AdaGrad::new(&model.layout, DESIGN.rows());
        let (candidates, batch, values, trained, gradients) = Default::default();
        Self { sightings, model, optimiser, candidates, batch, values, trained, gradients }
    }

    /// Notes that the memory's entries or names have changed.
    pub fn invalidate(&mut self, names: &Names) {
        self.candidates.invalidate(names);
    }

    fn weigh(&mut self, asked: &ResolvedQuery, memory: &LongTerm, names: &Names) {
        let known = Knowledge { memory, names, sightings: &self.sightings };
        self.candidates.gather(asked, known);
        let Candidates { list, groups, members, .. } = &self.candidates;
        let context = Context::new(asked, known, list.len() + members.len());
        self.batch.clear();
        list.iter().for_each(|candidate| context.describe(candidate, 1.0, &mut self.batch));
        for group in groups {
            let first = &members[group.members.start];
            context.describe(&group.candidate(first), group.weight / first.weight, &mut self.batch);
        }
        context.describe_none(&mut self.batch);
        self.model.value(&self.batch, &mut self.values);
    }

    /// Up to `limit` answers, the likeliest first.
    pub fn predict(
        &mut self,
        asked: &ResolvedQuery,
        limit: usize,
        memory: &LongTerm,
        names: &Names,
    ) -> Vec<LikelyAnswer> {
        self.weigh(asked, memory, names);
        let (Candidates { list, groups, members, .. }, total) = (&self.candidates, self.values.iter().sum::<f32>());
        // Each value, with its candidate's place in the list, or in the members if it has a group.
        let mut order: Vec<_> = (0..list.len()).map(|place| (self.values[place], place, None)).collect();
        for (group, value) in groups.iter().zip(&self.values[list.len()..]) {
            let share = |place: usize| (value * (members[place].weight / group.weight), place, Some(group));
            order.extend(group.members.clone().take(limit).map(share));
        }
        order.sort_by(|a, b| b.0.total_cmp(&a.0));
        let guesses = order.into_iter().take(limit).map(|(value, place, group)| {
            let candidate = group.map_or_else(|| list[place], |group| group.candidate(&members[place]));
            let (name, stored) = (candidate.name, candidate.stored.is_some());
            LikelyAnswer { name, probability: value / total, stored, evidence: candidate.evidence() }
        });
        guesses.collect()
    }

    /// One step of descent towards `truth`, which is `None` for a name that the memory lacks.
    pub fn learn(&mut self, asked: &ResolvedQuery, truth: Option<Name>, memory: &LongTerm, names: &Names) {
        self.weigh(asked, memory, names);
        let none = self.values.len() - 1;
        softmax_gradient(&mut self.values, truth.and_then(|name| self.candidates.value_of(name)).unwrap_or(none));

        let Self { batch, trained, gradients, optimiser, .. } = self;
        trained.clear();
        gradients.clear();
        let mut pooled = 0.0;
        for (i, &gradient) in self.values.iter().enumerate() {
            let is_small = gradient.abs() < LEAST_GRADIENT;
            pooled += if is_small || i == none { gradient } else { 0.0 };
            // The last takes what is left, since gradients that did not add up to 0 would move every value.
            if !is_small || pooled >= LEAST_GRADIENT || i == none {
                trained.push(batch.bags.get(i), batch.terms[i]);
                gradients.push(if is_small || i == none { std::mem::take(&mut pooled) } else { gradient });
            }
        }
        self.model
            .descend(trained, gradients, |params, grads| optimiser.step(params, grads, &trained.bags, LEARNING_RATE));
    }

    pub fn saved(&self) -> Parts {
        let mut parts = Parts::default();
        parts.put("weights", &self.model.tensors());
        parts.put("squares", &self.optimiser.saved(&self.model.layout));
        parts.put("sightings", &self.sightings.saved());
        parts
    }

    pub fn restored(mut parts: Parts) -> Result<Self> {
        let mut predictor = Self::untrained(Sightings::restored(parts.take("sightings")?)?);
        predictor.model = predictor.model.with_tensors(&parts.take::<Vec<SavedTensor>>("weights")?)?;
        predictor.optimiser.restore(&predictor.model.layout, &parts.take::<Vec<SavedTensor>>("squares")?)?;
        parts.finish().map(|()| predictor)
    }
}
