//! The value of a description, `Σ weight · term` times `exp(network(features))`, and its fit to what was then asked.

use std::array::from_fn;
use std::sync::{Arc, LazyLock};

use super::demand::{Description, FEATURES, TERMS};
use crate::Result;
use crate::hash::mix;
use crate::nn::{Axis, Bags, Init, Layout, Params, Real, SavedTensor, Scorer, Tensor};

const WIDTH: usize = 16;
const LEARNING_RATE: f32 = 0.015;
/// The terms' weights are few and every sample speaks of them, so they learn this many times faster.
const HASTE: f32 = 15.0;
/// The range of a weight's logarithm. A term that has been of no use must be able to come back.
const LOG_WEIGHTS: [f32; 2] = [-8.0, 3.5];
/// One sample's gradient is clipped to this.
const STEEPEST: f32 = 3.0;

/// The network, the logarithms of the terms' weights, and the layout of both.
fn network<T: Real>() -> (Scorer<T>, Tensor, Layout) {
    let mut layout = Layout::default();
    let rows = FEATURES.iter().map(|(_, rows)| rows).sum();
    let scorer = Scorer::new(&mut layout, "adaptive", WIDTH, FEATURES.into_iter(), rows);
    (scorer, layout.vector("adaptive.terms", Axis::Plain(TERMS), Init::Constant(0.0)), layout)
}

/// Hidden units come in equal pairs with opposite outputs. So the network starts at 0, which leaves
/// the rule as it is, and yet every weight has a gradient.
fn first_weights(layout: &Layout) -> Params<f32> {
    let (mut tensors, mut pairs) = (layout.export(&layout.zeros::<f32>()), 0..);
    for SavedTensor { name, values, .. } in tensors.iter_mut().filter(|tensor| tensor.name != "adaptive.terms") {
        for (pair, number) in values.as_chunks_mut().0.iter_mut().zip(&mut pairs) {
            let uniform = (mix(mix(number + 1)) >> 40) as f32 / (1 << 24) as f32;
            *pair = if name.ends_with(".weight") { [0.3, -0.3] } else { [0.3 * (uniform - 0.5); 2] };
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
fn estimate<T: Real>(weights: [T; TERMS], terms: [T; TERMS]) -> T {
    (0..TERMS).fold(T::zero(), |sum, i| sum + weights[i] * terms[i])
}

/// Each term's share of the estimate, which is the gradient of its logarithm by that of the term's weight.
fn shares<T: Real>(weights: [T; TERMS], terms: [T; TERMS]) -> [T; TERMS] {
    from_fn(|i| weights[i] * terms[i] / estimate(weights, terms))
}

#[derive(Clone, Debug)]
pub(super) struct Model {
    scorer: Scorer<f32>,
    log_weights: Tensor,
    layout: Arc<Layout>,
    /// Shared until the first update.
    params: Arc<Params<f32>>,
    /// Of the terms, as `params` has them.
    weights: [f32; TERMS],
    changes: Option<Params<f32>>,
    bags: Bags,
}

impl Default for Model {
    fn default() -> Self {
        static FIRST: LazyLock<Model> = LazyLock::new(|| {
            let (scorer, log_weights, layout) = network();
            let (params, layout) = (Arc::new(first_weights(&layout)), Arc::new(layout));
            Model { scorer, log_weights, layout, params, weights: [1.0; TERMS], changes: None, bags: Bags::default() }
        });
        FIRST.clone()
    }
}

impl Model {
    pub fn with_params(params: Arc<Params<f32>>) -> Self {
        let mut model = Self { params, ..Self::default() };
        model.read_weights();
        model
    }

    pub fn params(&self) -> Arc<Params<f32>> {
        self.params.clone()
    }

    pub fn tensors(&self) -> Vec<SavedTensor> {
        self.layout.export(&self.params)
    }

    pub fn with_tensors(tensors: &[SavedTensor]) -> Result<Self> {
        Ok(Self::with_params(Arc::new(Self::default().layout.import(tensors)?)))
    }

    fn read_weights(&mut self) {
        self.weights = from_fn(|i| libm::expf(self.params.get(self.log_weights).at(0, i)));
    }

    /// Replaces `values` with that of each description.
    #[inline]
    pub fn value<'a>(&mut self, descriptions: impl Iterator<Item = &'a Description> + Clone, values: &mut Vec<f32>) {
        self.bags.clear();
        for Description { levels, .. } in descriptions.clone() {
            let mut first_row = 0;
            let rows: [u16; FEATURES.len()] = from_fn(|feature| {
                first_row += FEATURES[feature].1;
                (first_row - FEATURES[feature].1) as u16 + u16::from(levels[feature])
            });
            self.bags.push(&rows);
        }
        let corrections = self.scorer.forward(&self.params, &self.bags).map(|c| libm::expf(c.clamp(-20.0, 20.0)));
        values.clear();
        values
            .extend(descriptions.zip(corrections).map(|(d, correction)| estimate(self.weights, d.terms) * correction));
    }

    /// One step of gradient descent on descriptions, each with the count that followed it.
    pub fn learn(&mut self, batch: &[(Description, f32)], scratch: &mut Vec<f32>) {
        self.value(batch.iter().map(|(description, _)| description), scratch);
        for (mean, (_, count)) in scratch.iter_mut().zip(batch) {
            *mean = -LEARNING_RATE * gradient(*mean, *count).max(-STEEPEST);
        }
        let changes = self.changes.get_or_insert_with(|| self.layout.zeros());
        self.scorer.backward(&self.params, changes, &self.bags, scratch);
        let params = Arc::make_mut(&mut self.params);
        params.absorb(changes);

        let mut log_weights = params.get_mut(self.log_weights);
        for (step, (description, _)) in scratch.iter().zip(batch) {
            for (i, share) in shares(self.weights, description.terms).into_iter().enumerate() {
                let log_weight = log_weights.at(0, i);
                *log_weight = (*log_weight + HASTE * step * share).clamp(LOG_WEIGHTS[0], LOG_WEIGHTS[1]);
            }
        }
        self.read_weights();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nn::tests::assert_gradient;

    #[test]
    fn the_loss_passes_a_gradient_check() {
        let (mut scorer, log_weights, layout) = network::<f64>();
        let samples = [
            ([0.3, 0.0, 0.1], 0.0, [0, 12, 20, 61]),
            ([2.0, 0.5, 0.2], 1.0, [3, 12, 40, 60]),
            ([0.0, 0.05, 0.01], 4.0, [8, 9, 20, 50]),
        ];
        let mut bags = Bags::default();
        samples.iter().for_each(|(.., rows)| bags.push(rows));
        assert_gradient("adaptive", &layout, |params, grads| {
            let weights = from_fn(|i| libm::exp(params.get(log_weights).at(0, i)));
            let (mut loss, mut gradients) = (0.0, Vec::new());
            for (correction, (terms, y, _)) in scorer.forward(params, &bags).zip(samples) {
                let mean = estimate(weights, terms) * libm::exp(correction);
                loss += (1.0 + y) * libm::log(1.0 + mean) - y * libm::log(mean);
                gradients.push(gradient(mean, y));
                for (i, share) in shares(weights, terms).into_iter().enumerate() {
                    *grads.get_mut(log_weights).at(0, i) += gradient(mean, y) * share;
                }
            }
            scorer.backward(params, grads, &bags, &gradients);
            loss
        });
    }
}
