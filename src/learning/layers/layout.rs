//! What training needs of a [`Layout`]: first weights, copies of them, and which weights can change.

use std::ops::Range;

use ndarray::Array2;
use ndarray_rand::RandomExt;
use ndarray_rand::rand_distr::{StandardNormal, Uniform};
use rand::Rng;

use crate::Result;
use crate::error::ensure;
use crate::memory::nn::matrix::{Block, LANES};
use crate::memory::nn::{Axis, Init, Layout, Params, Real, Tensor, TensorSpec};

impl Axis {
    /// This axis, `count` times over.
    pub fn times(self, count: usize) -> Self {
        match self {
            Self::Plain(len) => Self::Plain(len * count),
            Self::Features { width, parts } => Self::Features { width, parts: parts * count },
        }
    }
}

impl<T: Real> Params<T> {
    /// Copies `other`, which has the same layout, without allocating.
    pub fn assign(&mut self, other: &Self) {
        let all = 0..self.0.len();
        self[all.clone()].copy_from_slice(&other[all]);
    }
}

impl Layout {
    /// Declares a row vector that is saved and copied with the weights but not trained.
    pub fn statistic(&mut self, name: &str, columns: Axis, first: f64) -> Tensor {
        let tensor = self.vector(name, columns, Init::Constant(first));
        if let Some(last) = self.tensors.last_mut() {
            last.trainable = false;
            last.live_rows = 0;
        }
        tensor
    }

    /// Says that nothing reads the last tensor past these leading rows, so Adam need not visit them.
    pub fn reads_only(&mut self, rows: usize) {
        if let Some(last) = self.tensors.last_mut() {
            last.live_rows = rows;
        }
    }

    /// The number of tensors declared so far.
    pub fn declared(&self) -> usize {
        self.tensors.len()
    }

    /// The number of trainable parameters.
    pub fn parameters(&self) -> usize {
        self.tensors.iter().filter(|t| t.trainable).map(|t| t.rows.size() * t.columns.size()).sum()
    }

    /// The runs of blocks that can get a gradient.
    pub(crate) fn live(&self) -> Vec<Range<usize>> {
        let mut runs: Vec<Range<usize>> = Vec::new();
        for TensorSpec { tensor, live_rows, .. } in self.tensors.iter().filter(|t| t.live_rows > 0) {
            for start in (0..tensor.shape.planes).map(|p| tensor.offset + p * tensor.shape.rows) {
                match runs.last_mut() {
                    Some(last) if last.end == start => last.end += live_rows,
                    _ => runs.push(start..start + live_rows),
                }
            }
        }
        runs
    }

    /// Freshly drawn values.
    pub fn initial<T: Real>(&self, rng: &mut impl Rng) -> Params<T> {
        let mut drawn: Vec<Array2<f64>> = Vec::new();
        for TensorSpec { rows, columns, init, .. } in &self.tensors {
            let shape = (rows.size(), columns.size());
            let fans = (shape.0 + shape.1) as f64;
            let mut normal = |std: f64| Array2::<f64>::random_using(shape, StandardNormal, rng) * std;
            drawn.push(match *init {
                Init::Constant(value) => Array2::from_elem(shape, value),
                Init::Normal(std) => normal(std),
                Init::LeadingNormal { rows, std } => {
                    let mut values = normal(std);
                    values.slice_axis_mut(ndarray::Axis(0), (rows..).into()).fill(0.0);
                    values
                }
                Init::XavierNormal => normal((2.0 / fans).sqrt()),
                Init::Uniform(bound) => uniform(shape, bound, rng),
                Init::XavierUniform => uniform(shape, (6.0 / fans).sqrt(), rng),
                Init::Phases => phases(shape, rng),
                Init::Earlier(back) => drawn[drawn.len() - back].clone(),
            });
        }
        let mut params = self.zeros();
        for (declared, values) in self.tensors.iter().zip(&drawn) {
            declared.fill(&mut params, 0, values.iter().map(|&value| T::of(value)));
        }
        params
    }

    /// Values as they lie in memory, padding and all, if they are as many as this layout's.
    pub(crate) fn padded<T: Real>(&self, blocks: Vec<[T; LANES]>) -> Result<Params<T>> {
        ensure!(blocks.len() == self.blocks, "it has the weights of another network");
        Ok(Params(blocks.into_iter().map(Block).collect()))
    }
}

fn uniform(shape: (usize, usize), bound: f64, rng: &mut impl Rng) -> Array2<f64> {
    Array2::random_using(shape, Uniform::new(-bound, bound).expect("a positive bound"), rng)
}

fn phases(shape: (usize, usize), rng: &mut impl Rng) -> Array2<f64> {
    let (rows, half) = (shape.0 / 2, shape.1 / 2);
    let angles = uniform((rows, half), std::f64::consts::PI, rng);
    Array2::from_shape_fn(shape, |(row, column)| {
        let angle = angles[[row % rows, column % half]] * if row < rows { 1.0 } else { -1.0 };
        if column < half { libm::cos(angle) } else { libm::sin(angle) }
    })
}

#[cfg(test)]
impl<T: serde::Serialize> serde::Serialize for Params<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(|block| &block.0))
    }
}
