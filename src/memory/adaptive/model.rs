//! The value of a description, `prior · exp(network(features))`, and its fit to what was then asked.

use std::sync::{Arc, LazyLock};

use super::demand::{Description, FEATURES};
use crate::Result;
use crate::hash::mix;
use crate::nn::{Bags, Layout, Params, Real, SavedTensor, Scorer};

const WIDTH: usize = 16;
const LEARNING_RATE: f32 = 0.02;
/// One sample's gradient is clipped to this.
const STEEPEST: f32 = 3.0;

pub(super) fn network<T: Real>() -> (Scorer<T>, Layout) {
    let mut layout = Layout::default();
    let rows = FEATURES.iter().map(|(_, rows)| rows).sum();
    (Scorer::new(&mut layout, "adaptive", WIDTH, FEATURES.into_iter(), rows), layout)
}

/// Hidden units come in equal pairs with opposite outputs. So the network starts at 0, which leaves
/// the prior as it is, and yet every weight has a gradient.
fn first_weights(layout: &Layout) -> Params<f32> {
    let (mut tensors, mut pairs) = (layout.export(&layout.zeros::<f32>()), 0..);
    for SavedTensor { name, values, .. } in &mut tensors {
        for (pair, number) in values.as_chunks_mut().0.iter_mut().zip(&mut pairs) {
            let uniform = (mix(mix(number + 1)) >> 40) as f32 / (1 << 24) as f32;
            *pair = if name.ends_with(".weight") { [0.3, -0.3] } else { [0.3 * (uniform - 0.5); 2] };
        }
    }
    layout.import(&tensors).expect("the tensors are the layout's own")
}

/// The gradient, by the logarithm of the mean, of the loss `(1 + y) ln(1 + mean) - y ln(mean)`: the
/// negative log-likelihood of a count y that is geometric. Requests come in bursts, which that allows for.
pub(super) fn gradient<T: Real>(mean: T, count: T) -> T {
    (mean - count) / (T::one() + mean)
}

#[derive(Clone, Debug)]
pub(super) struct Model {
    scorer: Scorer<f32>,
    layout: Arc<Layout>,
    /// Shared until the first update.
    pub params: Arc<Params<f32>>,
    changes: Option<Params<f32>>,
    bags: Bags,
}

impl Default for Model {
    fn default() -> Self {
        static FIRST: LazyLock<Model> = LazyLock::new(|| {
            let (scorer, layout) = network();
            let params = Arc::new(first_weights(&layout));
            Model { scorer, layout: Arc::new(layout), params, changes: None, bags: Bags::default() }
        });
        FIRST.clone()
    }
}

impl Model {
    pub fn with_params(params: Arc<Params<f32>>) -> Self {
        Self { params, ..Self::default() }
    }

    pub fn weights(&self) -> Vec<SavedTensor> {
        self.layout.export(&self.params)
    }

    pub fn set_weights(&mut self, weights: &[SavedTensor]) -> Result<()> {
        self.layout.import(weights).map(|params| self.params = Arc::new(params))
    }

    /// Replaces `values` with that of each description.
    #[inline]
    pub fn value<'a>(&mut self, descriptions: impl Iterator<Item = &'a Description> + Clone, values: &mut Vec<f32>) {
        self.bags.clear();
        for Description { levels, .. } in descriptions.clone() {
            let mut first_row = 0;
            let rows: [u16; FEATURES.len()] = std::array::from_fn(|feature| {
                first_row += FEATURES[feature].1;
                (first_row - FEATURES[feature].1) as u16 + u16::from(levels[feature])
            });
            self.bags.push(&rows);
        }
        let corrections = self.scorer.forward(&self.params, &self.bags);
        values.clear();
        values.extend(
            descriptions.zip(corrections).map(|(d, correction)| d.prior * libm::expf(correction.clamp(-20.0, 20.0))),
        );
    }

    /// One step of gradient descent on descriptions, each with the count that followed it.
    pub fn learn(&mut self, batch: &[(Description, f32)], scratch: &mut Vec<f32>) {
        self.value(batch.iter().map(|(description, _)| description), scratch);
        for (mean, (_, count)) in scratch.iter_mut().zip(batch) {
            *mean = -LEARNING_RATE * gradient(*mean, *count).max(-STEEPEST);
        }
        let changes = self.changes.get_or_insert_with(|| self.layout.zeros());
        self.scorer.backward(&self.params, changes, &self.bags, scratch);
        Arc::make_mut(&mut self.params).absorb(changes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nn::tests::assert_gradient;

    #[test]
    fn the_loss_passes_a_gradient_check() {
        let (mut scorer, layout) = network::<f64>();
        let samples = [(0.3, 0.0, [0, 12, 20, 61]), (2.0, 1.0, [3, 12, 40, 60]), (0.05, 4.0, [8, 9, 20, 50])];
        let mut bags = Bags::default();
        samples.iter().for_each(|(.., rows)| bags.push(rows));
        assert_gradient("adaptive", &layout, |params, grads| {
            let means: Vec<f64> =
                scorer.forward(params, &bags).zip(samples).map(|(v, (prior, ..))| prior * libm::exp(v)).collect();
            let gradients: Vec<f64> = means.iter().zip(samples).map(|(&mean, (_, y, _))| gradient(mean, y)).collect();
            scorer.backward(params, grads, &bags, &gradients);
            means
                .iter()
                .zip(samples)
                .map(|(&mean, (_, y, _))| (1.0 + y) * libm::log(1.0 + mean) - y * libm::log(mean))
                .sum()
        });
    }
}
