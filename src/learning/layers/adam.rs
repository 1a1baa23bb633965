//! Norm clipping and Adam.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::memory::nn::level::kernel;
use crate::memory::nn::matrix::Block;
use crate::nn::{Layout, Params, Real, SavedTensor, Scorer, ViewMut};

const BETAS: [f64; 2] = [0.9, 0.999];
const EPSILON: f64 = 1e-8;
/// Moments below this become 0. A row that stops getting gradients would otherwise decay into
/// denormal numbers, which many processors handle a hundred times slower.
const NEGLIGIBLE: f64 = 1e-30;

kernel! {
    fn sum_of_squares(l, blocks: &[Block<T>]) -> T {
        let mut sum = l.of(0.0);
        for block in blocks {
            sum = sum + l.load(block) * l.load(block);
        }
        l.sum(sum)
    }
}

/// What one step multiplies the gradient, the first moment, and the second moment's root by.
#[derive(Clone, Copy)]
struct Factors {
    gradient: f64,
    rate: f64,
    spread: f64,
}

kernel! {
    fn descend(l, arrays: [&mut [Block<T>]; 4], factors: Factors) {
        let [weights, grads, means, squares] = arrays;
        let (zero, tiny) = (l.of(0.0), l.of(NEGLIGIBLE));
        for (((weight, grad), mean), square) in weights.iter_mut().zip(grads).zip(means).zip(squares) {
            let g = l.load(grad) * l.of(factors.gradient);
            let m = l.mul_add(l.of(BETAS[0]), l.load(mean), l.of(1.0 - BETAS[0]) * g);
            let v = l.mul_add(l.of(BETAS[1]), l.load(square), l.of(1.0 - BETAS[1]) * g * g);
            let change = l.of(factors.rate) * m / l.mul_add(l.sqrt(v), l.of(factors.spread), l.of(EPSILON));
            *weight = l.block(l.load(weight) - change);
            *mean = l.block(l.where_greater(l.max(m, zero - m), tiny, m));
            *square = l.block(l.where_greater(v, tiny, v));
            *grad = l.block(zero);
        }
    }
}

/// The Adam optimiser (β 0.9 and 0.999, ε 10⁻⁸), with its moments.
#[derive(Clone, Debug)]
pub struct Adam<T> {
    means: Params<T>,
    squares: Params<T>,
    /// Each β to the power of the steps taken.
    decays: [f64; 2],
    live: Vec<Range<usize>>,
}

impl<T: Real> Adam<T> {
    /// An optimiser that has taken no steps.
    pub fn new(layout: &Layout) -> Self {
        Self { means: layout.zeros(), squares: layout.zeros(), decays: [1.0; 2], live: layout.live() }
    }

    /// Clips `grads` to the global L2 norm `clip`, takes a step and zeroes `grads`. Returns the
    /// norm before clipping.
    pub fn step(&mut self, weights: &mut Params<T>, grads: &mut Params<T>, rate: f64, clip: f64) -> f64 {
        let norm = self.live.iter().map(|run| sum_of_squares(&grads[run.clone()]).wide()).sum::<f64>().sqrt();
        self.decays =
            [self.decays[0] * BETAS[0], self.decays[1] * BETAS[1]].map(|d| if d < NEGLIGIBLE { 0.0 } else { d });
        let factors = Factors {
            gradient: (clip / (norm + 1e-6)).min(1.0),
            rate: rate / (1.0 - self.decays[0]),
            spread: 1.0 / (1.0 - self.decays[1]).sqrt(),
        };
        for run in &self.live {
            let arrays = [&mut *weights, &mut *grads, &mut self.means, &mut self.squares];
            descend(arrays.map(|array| &mut array[run.clone()]), factors);
        }
        norm
    }
}

/// An optimiser as files hold it.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedAdam {
    pub means: Vec<SavedTensor>,
    pub squares: Vec<SavedTensor>,
    pub decays: [f64; 2],
}

impl Adam<f32> {
    pub(crate) fn saved(&self, layout: &Layout) -> SavedAdam {
        SavedAdam { means: layout.export(&self.means), squares: layout.export(&self.squares), decays: self.decays }
    }

    pub(crate) fn restored(layout: &Layout, SavedAdam { means, squares, decays }: SavedAdam) -> Result<Self> {
        Ok(Self { means: layout.import(&means)?, squares: layout.import(&squares)?, decays, live: layout.live() })
    }
}

kernel! {
    /// `x *= factor`. What would come near the denormal numbers becomes 0.
    pub fn scale(l, x: ViewMut<'_, T>, factor: T) {
        for p in 0..x.planes() {
            for x in x.plane(p) {
                let scaled = l.load(x) * l.splat(factor);
                *x = l.block(l.where_greater(l.max(scaled, l.of(0.0) - scaled), l.of(1e-15), scaled));
            }
        }
    }
}

impl<T: Real> Scorer<T> {
    /// Weight decay: multiplies the embeddings of names by `factor`.
    pub fn shrink_names(&self, params: &mut Params<T>, factor: T) {
        let table = params.get_mut(self.table);
        let rows = table.rows();
        scale(table.only_rows(self.names..rows), factor);
    }
}
