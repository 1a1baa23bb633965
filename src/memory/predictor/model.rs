//! The value of a description, `Σ weight · term` times `exp(network(features))`, and its fit to what then happened.

#[cfg(test)]
pub(crate) mod tests;

use std::array::from_fn;

use crate::Result;
use crate::hash::mix;
use crate::nn::{Axis, Bags, Init, Layout, Params, Real, SavedTensor, Scorer, Tensor};

pub(crate) const WIDTH: usize = 16;
const LEARNING_RATE: f32 = 0.015;
/// The terms' weights are few and every sample speaks of them, so they learn this many times faster.
const TERM_RATE_FACTOR: f32 = 15.0;
/// The range of a weight's logarithm. A term that has been of no use must be able to come back.
const LEAST_LOG_WEIGHT: f32 = -8.0;
const MOST_LOG_WEIGHT: f32 = 3.5;
/// One sample's gradient is clipped to this.
const STEEPEST: f32 = 3.0;

/// A feature and its number of rows. Files hold the rows under its name.
pub(crate) type Section = (&'static str, usize);

/// Declares a table of features, in which each stands beside its value. The left column becomes a constant,
/// and the right one a function.
macro_rules! feature_table {
    (const $table:ident: $left:ty; fn $values:ident $inputs:tt -> $right:ty; $($feature:expr => $value:expr,)*) => {
        const $table: [$left; [$(stringify!($feature)),*].len()] = [$($feature),*];

        #[inline(always)]
        fn $values $inputs -> [$right; $table.len()] {
            [$($value),*]
        }
    };
}
pub(crate) use feature_table;

/// The features of one model.
#[derive(Clone, Copy)]
pub(crate) struct ModelDesign<'a> {
    pub name: &'static str,
    pub sections: &'a [Section],
    /// How many, at the end, have a row for each hash of some names. They start at 0, so that one never met says nothing.
    pub hashed: usize,
}

/// 0 below `2^least`, then one level for each doubling, up to `top`.
#[inline]
pub(crate) fn level(x: f32, least: i32, top: i32) -> u8 {
    ((x.to_bits() >> 23) as i32 - 126 - least).clamp(0, top) as u8
}

/// The row of each feature at its level.
#[inline]
pub(crate) fn rows<const N: usize>(features: &[Section; N], levels: [u8; N]) -> [u16; N] {
    let mut end = 0;
    from_fn(|feature| {
        end += features[feature].1;
        (end - features[feature].1) as u16 + u16::from(levels[feature])
    })
}

/// Descriptions to be valued together: for each, the rows of its features and the terms of its rule.
#[derive(Clone, Debug, Default)]
pub(crate) struct FeatureBatch<T, const TERMS: usize> {
    pub bags: Bags,
    pub terms: Vec<[T; TERMS]>,
}

impl<T, const TERMS: usize> FeatureBatch<T, TERMS> {
    pub fn clear(&mut self) {
        self.bags.clear();
        self.terms.clear();
    }

    #[inline]
    pub fn push(&mut self, rows: &[u16], terms: [T; TERMS]) {
        self.bags.push(rows);
        self.terms.push(terms);
    }
}

/// The first value of the pair of weights with this number.
pub(crate) fn first_weight(pair: u64) -> f32 {
    let uniform = (mix(mix(pair + 1)) >> 40) as f32 / (1 << 24) as f32;
    0.3 * (uniform - 0.5)
}

/// Hidden units come in equal pairs with opposite outputs. So the network starts at 0, which leaves
/// the rule as it is, and yet every weight has a gradient.
fn first_weights<T: Real>(layout: &Layout, design: ModelDesign<'_>) -> Params<T> {
    let mut tensors = layout.export(&layout.zeros::<T>());
    let mut pairs = 0..;
    let stays_zero = |tensor: &str| {
        let last = tensor.rsplit('.').next().unwrap_or(tensor);
        last == "terms" || design.sections.iter().rev().take(design.hashed).any(|&(name, _)| name == last)
    };
    for SavedTensor { name, values, .. } in tensors.iter_mut().filter(|tensor| !stays_zero(&tensor.name)) {
        for (pair, number) in values.as_chunks_mut().0.iter_mut().zip(&mut pairs) {
            let first = if name.ends_with(".weight") { [0.3, -0.3] } else { [first_weight(number); 2] };
            *pair = first.map(|weight| T::of(weight.into()));
        }
    }
    layout.import(&tensors).expect("the tensors are the layout's own")
}

/// The gradient, by the logarithm of the mean, of the loss `(1 + y) ln(1 + mean) - y ln(mean)`: the
/// negative log-likelihood of a count y that is geometric. Requests come in bursts, which that allows for.
fn gradient<T: Real>(mean: T, count: T) -> T {
    (mean - count) / (T::one() + mean)
}

#[inline]
fn estimate<T: Real, const TERMS: usize>(weights: [T; TERMS], terms: [T; TERMS]) -> T {
    (0..TERMS).fold(T::zero(), |sum, i| sum + weights[i] * terms[i])
}

/// Each term's share of the estimate, which is the gradient of its logarithm by that of the term's weight.
#[inline]
fn shares<T: Real, const TERMS: usize>(weights: [T; TERMS], terms: [T; TERMS]) -> [T; TERMS] {
    from_fn(|i| weights[i] * terms[i] / estimate(weights, terms))
}

#[derive(Clone, Debug)]
pub(crate) struct ValueModel<T, const TERMS: usize> {
    scorer: Scorer<T>,
    log_weights: Tensor,
    pub layout: Layout,
    params: Params<T>,
    /// Of the terms, as `params` has them.
    weights: [T; TERMS],
    changes: Option<Params<T>>,
}

impl<T: Real, const TERMS: usize> ValueModel<T, TERMS> {
    /// The model that follows its rule alone. The rows of its features are the first blocks of its parameters.
    pub fn new(design: ModelDesign<'_>) -> Self {
        let mut layout = Layout::default();
        let scorer = Scorer::new(&mut layout, design.name, WIDTH, design.sections.iter().copied(), 0);
        let log_weights = layout.vector(&format!("{}.terms", design.name), Axis::Plain(TERMS), Init::Constant(0.0));
        let params = first_weights(&layout, design);
        Self { scorer, log_weights, layout, params, weights: [T::one(); TERMS], changes: None }
    }

    pub fn with_params(mut self, params: Params<T>) -> Self {
        self.params = params;
        self.read_weights();
        self
    }

    pub fn set_row(&mut self, row: usize, weights: [T; WIDTH]) {
        let mut table = self.params.get_mut(self.scorer.table);
        (0..WIDTH).for_each(|column| *table.at(row, column) = weights[column]);
    }

    /// Lets go of the buffers that a large batch took.
    pub fn release(&mut self) {
        self.scorer.release();
    }

    pub fn tensors(&self) -> Vec<SavedTensor<T>> {
        self.layout.export(&self.params)
    }

    pub fn with_tensors(self, tensors: &[SavedTensor<T>]) -> Result<Self> {
        let params = self.layout.import(tensors)?;
        Ok(self.with_params(params))
    }

    fn read_weights(&mut self) {
        self.weights = from_fn(|i| self.params.get(self.log_weights).at(0, i).portable_exp());
    }

    /// Replaces `values` with that of each description.
    #[inline]
    pub fn value(&mut self, batch: &FeatureBatch<T, TERMS>, values: &mut Vec<T>) {
        let corrections = self.scorer.forward(&self.params, &batch.bags);
        let factors = corrections.map(|correction| correction.clamp(T::of(-20.0), T::of(20.0)).portable_exp());
        values.clear();
        values.extend(batch.terms.iter().zip(factors).map(|(&terms, factor)| estimate(self.weights, terms) * factor));
    }

    /// Hands the parameters to `update`, with the gradient of `Σ dlogs[i] · ln value[i]`, which it must leave zero.
    #[inline]
    pub fn descend(
        &mut self,
        batch: &FeatureBatch<T, TERMS>,
        dlogs: &[T],
        update: impl FnOnce(&mut Params<T>, &mut Params<T>),
    ) {
        let grads = self.changes.get_or_insert_with(|| self.layout.zeros());
        self.scorer.backward(&self.params, grads, &batch.bags, dlogs);
        let mut dlog_weights = grads.get_mut(self.log_weights);
        for (&dlog, &terms) in dlogs.iter().zip(&batch.terms) {
            for (i, share) in shares(self.weights, terms).into_iter().enumerate() {
                *dlog_weights.at(0, i) += dlog * share;
            }
        }
        let params = &mut self.params;
        update(params, grads);
        let mut log_weights = params.get_mut(self.log_weights);
        let [least, most] = [LEAST_LOG_WEIGHT, MOST_LOG_WEIGHT].map(|end| T::of(end.into()));
        (0..TERMS).for_each(|i| *log_weights.at(0, i) = log_weights.at(0, i).clamp(least, most));
        self.read_weights();
    }
}

impl<const TERMS: usize> ValueModel<f32, TERMS> {
    /// One step of gradient descent on descriptions, each with the count that followed it.
    pub fn fit_counts(&mut self, batch: &FeatureBatch<f32, TERMS>, counts: &[f32], steps: &mut Vec<f32>) {
        self.value(batch, steps);
        for (mean, &count) in steps.iter_mut().zip(counts) {
            *mean = -LEARNING_RATE * gradient(*mean, count).max(-STEEPEST);
        }
        let changes = self.changes.get_or_insert_with(|| self.layout.zeros());
        self.scorer.backward(&self.params, changes, &batch.bags, steps);
        let params = &mut self.params;
        params.absorb(changes);

        // The terms' weights take their steps one sample at a time, so that each step is held in range.
        let mut log_weights = params.get_mut(self.log_weights);
        for (step, &terms) in steps.iter().zip(&batch.terms) {
            for (i, share) in shares(self.weights, terms).into_iter().enumerate() {
                let log_weight = log_weights.at(0, i);
                *log_weight = (*log_weight + TERM_RATE_FACTOR * step * share).clamp(LEAST_LOG_WEIGHT, MOST_LOG_WEIGHT);
            }
        }
        self.read_weights();
    }
}
