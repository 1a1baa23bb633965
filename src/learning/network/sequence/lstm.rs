//! Stacked LSTM layers.

use super::{SequenceEncoder, Tokens};
use crate::learning::network::Architecture;
use crate::nn::{Layout, Lstm, Matrix, Params, Real, View};

/// Enough sequences to hide a step's latency, and few enough for the gates to stay in the cache.
pub(super) const BATCH: usize = 8;

pub(super) struct Stack<T> {
    layers: Vec<Lstm<T>>,
    dx: Matrix<T>,
}

impl<T: Real> Stack<T> {
    pub fn new(layout: &mut Layout, Architecture { width, depth, .. }: Architecture) -> Self {
        let layers = (0..depth).map(|i| Lstm::new(layout, &format!("layer{i}"), width)).collect();
        Self { layers, dx: Matrix::default() }
    }
}

impl<T: Real> SequenceEncoder<T> for Stack<T> {
    fn forward(&mut self, params: &Params<T>, tokens: &Tokens<T>, batch: usize, _: bool) {
        let (first, others) = self.layers.split_first_mut().expect("the depth is at least 1");
        first.forward_repeats(params, tokens.table.view(), &tokens.rows, batch);
        let mut input = first.output();
        for layer in others {
            layer.forward(params, input, batch);
            input = layer.output();
        }
    }

    fn output(&self) -> View<'_, T> {
        self.layers[self.layers.len() - 1].output()
    }

    fn backward(&mut self, params: &Params<T>, grads: &mut Params<T>, x: View<'_, T>, d: &mut Matrix<T>) {
        let mut layers = &mut self.layers[..];
        while let [below @ .., layer] = layers {
            let input = below.last().map_or(x, Lstm::output);
            layer.backward(params, grads, input, d.view_mut(), self.dx.zeroed_like(x));
            std::mem::swap(d, &mut self.dx);
            layers = below;
        }
    }
}
