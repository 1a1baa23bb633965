//! A network's parameters: named tensors in one flat array.

use std::ops::{Index, IndexMut, Range};

use ndarray::{Array1, Array2};
use ndarray_rand::RandomExt;
use ndarray_rand::rand_distr::{StandardNormal, Uniform};
use rand::Rng;
use serde::{Deserialize, Serialize};

use super::Real;
use super::matrix::{Block, LANES, Shape, View, ViewMut};
use crate::error::ensure;
use crate::{Error, Result};

/// A dimension of a tensor, and how it is padded.
#[derive(Clone, Copy, Debug)]
pub enum Axis {
    /// This many things, in order.
    Plain(usize),
    /// `parts` feature vectors of an even `width`, side by side. Each block holds eight features
    /// of a vector's first half and the matching eight of its second, so that a complex number's
    /// two parts, or the two attention heads, share a register at any width.
    Features {
        /// The length of each vector.
        width: usize,
        /// The number of vectors.
        parts: usize,
    },
}

impl Axis {
    /// One feature vector.
    pub fn features(width: usize) -> Self {
        Self::Features { width, parts: 1 }
    }

    /// This axis, `count` times over.
    pub fn times(self, count: usize) -> Self {
        match self {
            Self::Plain(len) => Self::Plain(len * count),
            Self::Features { width, parts } => Self::Features { width, parts: parts * count },
        }
    }

    /// The length without padding.
    pub fn size(self) -> usize {
        match self {
            Self::Plain(len) => len,
            Self::Features { width, parts } => width * parts,
        }
    }

    /// The length as stored.
    pub fn stored(self) -> usize {
        match self {
            Self::Plain(len) => len,
            Self::Features { width, parts } => width.next_multiple_of(LANES) * parts,
        }
    }

    /// The number of planes that it takes as a matrix's columns.
    pub fn planes(self) -> usize {
        self.stored().div_ceil(LANES)
    }

    /// Where the `i`th thing is stored.
    pub fn position(self, i: usize) -> usize {
        let Self::Features { width, .. } = self else { return i };
        let (part, half, feature) = (i / width, i % width / (width / 2), i % (width / 2));
        part * width.next_multiple_of(LANES) + feature / 8 * LANES + half * 8 + feature % 8
    }
}

/// A tensor's first values.
#[derive(Clone, Copy, Debug)]
pub enum Init {
    /// All equal to this.
    Constant(f64),
    /// Normal with this standard deviation.
    Normal(f64),
    /// Normal in the first rows, and zero in the rest.
    LeadingNormal {
        /// How many rows are drawn.
        rows: usize,
        /// Their standard deviation.
        std: f64,
    },
    /// Uniform within ± this.
    Uniform(f64),
    /// Normal with variance 2 / (rows + columns).
    XavierNormal,
    /// Uniform within ±√(6 / (rows + columns)).
    XavierUniform,
    /// `[cos φ ; sin φ]` with uniform angles in the first half of the rows, and their conjugates in the second.
    Phases,
    /// The values of the tensor declared this many places earlier.
    Earlier(usize),
}

/// A handle to one tensor of a [`Params`].
#[derive(Clone, Copy, Debug)]
pub struct Tensor {
    offset: usize,
    shape: Shape,
}

impl Tensor {
    /// The number of planes of each row.
    pub fn planes(self) -> usize {
        self.shape.planes
    }
}

#[derive(Clone, Debug)]
struct Declared {
    rows: Axis,
    columns: Axis,
    init: Init,
    tensor: Tensor,
    trainable: bool,
    /// The leading rows that can ever get a gradient.
    live_rows: usize,
    /// The runs of rows that files hold apart, each with its name.
    sections: Vec<(String, Range<usize>)>,
}

/// A tensor as files hold it: without padding, row by row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedTensor<T = f32> {
    /// Its name.
    pub name: String,
    /// Rows and columns. A layer's weights are `[inputs, outputs]`.
    pub shape: [usize; 2],
    /// Its values.
    pub values: Vec<T>,
}

impl<T> SavedTensor<T> {
    /// A tensor of one row.
    pub fn vector(name: &str, values: Vec<T>) -> Self {
        Self { name: name.to_owned(), shape: [1, values.len()], values }
    }
}

/// The tensors of a network, in the order that its layers declared them.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    tensors: Vec<Declared>,
    blocks: usize,
}

impl Layout {
    /// Declares a trainable tensor.
    pub fn add(&mut self, name: &str, rows: Axis, columns: Axis, init: Init) -> Tensor {
        let tensor = Tensor { offset: self.blocks, shape: Shape::dense(rows.stored(), columns.planes()) };
        self.blocks += rows.stored() * columns.planes();
        let (name, live_rows) = (name.to_owned(), rows.stored());
        let sections = vec![(name, 0..rows.size())];
        self.tensors.push(Declared { rows, columns, init, tensor, trainable: true, live_rows, sections });
        tensor
    }

    /// Has files hold the last tensor as runs of rows with these names and lengths. A run that a
    /// file lacks reads as zeros, so one can be added without breaking any.
    pub fn in_sections<'a>(&mut self, sections: impl IntoIterator<Item = (&'a str, usize)>) {
        let Some(last) = self.tensors.last_mut() else { return };
        let (tensor, mut end) = (last.sections.remove(0).0, 0);
        last.sections.extend(sections.into_iter().map(|(name, rows)| {
            end += rows;
            (format!("{tensor}.{name}"), end - rows..end)
        }));
        assert_eq!(end, last.rows.size(), "the sections cover the tensor");
    }

    /// Declares a trainable row vector.
    pub fn vector(&mut self, name: &str, columns: Axis, init: Init) -> Tensor {
        self.add(name, Axis::Plain(1), columns, init)
    }

    /// Declares a row vector that is saved and copied with the weights but not trained.
    pub fn statistic(&mut self, name: &str, columns: Axis, first: f64) -> Tensor {
        let tensor = self.vector(name, columns, Init::Constant(first));
        self.tensors.last_mut().into_iter().for_each(|last| (last.trainable, last.live_rows) = (false, 0));
        tensor
    }

    /// Says that nothing reads the last tensor past these leading rows, so Adam need not visit them.
    pub fn reads_only(&mut self, rows: usize) {
        self.tensors.last_mut().into_iter().for_each(|last| last.live_rows = rows);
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
    pub(super) fn live(&self) -> Vec<Range<usize>> {
        let mut runs: Vec<Range<usize>> = Vec::new();
        for Declared { tensor, live_rows, .. } in self.tensors.iter().filter(|t| t.live_rows > 0) {
            for start in (0..tensor.shape.planes).map(|p| tensor.offset + p * tensor.shape.rows) {
                match runs.last_mut() {
                    Some(last) if last.end == start => last.end += live_rows,
                    _ => runs.push(start..start + live_rows),
                }
            }
        }
        runs
    }

    /// Zeros for every tensor.
    pub fn zeros<T: Real>(&self) -> Params<T> {
        Params(Array1::default(self.blocks))
    }

    /// Freshly drawn values.
    pub fn initial<T: Real>(&self, rng: &mut impl Rng) -> Params<T> {
        let mut drawn: Vec<Array2<f64>> = Vec::new();
        for Declared { rows, columns, init, .. } in &self.tensors {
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

    /// Every tensor, without padding.
    pub fn export<T: Real>(&self, params: &Params<T>) -> Vec<SavedTensor<T>> {
        let mut saved = Vec::new();
        for Declared { rows, columns, tensor, sections, .. } in &self.tensors {
            for (name, run) in sections {
                let shape = [run.len(), columns.size()];
                let at =
                    |(row, column)| params.get(*tensor).at(rows.position(run.start + row), columns.position(column));
                let values = ndarray::indices(shape).into_iter().map(at).collect();
                saved.push(SavedTensor { name: name.clone(), shape, values });
            }
        }
        saved
    }

    /// The reverse of [`Self::export`]. It refuses tensors that are not this layout's.
    pub fn import<T: Real>(&self, saved: &[SavedTensor<T>]) -> Result<Params<T>> {
        let mut params = self.zeros();
        let mut unused: Vec<_> = saved.iter().collect();
        for declared in &self.tensors {
            for (name, run) in &declared.sections {
                let Some(place) = unused.iter().position(|tensor| tensor.name == *name) else {
                    ensure!(declared.sections.len() > 1, "it lacks the weights {name:?}");
                    continue;
                };
                let SavedTensor { shape, values, .. } = unused.remove(place);
                let fits = *shape == [run.len(), declared.columns.size()] && values.len() == shape[0] * shape[1];
                ensure!(fits, "its weights {name:?} have the wrong shape");
                declared.fill(&mut params, run.start, values.iter().copied());
            }
        }
        let Some(SavedTensor { name, .. }) = unused.first() else { return Ok(params) };
        Err(Error::Invalid(format!("it has weights {name:?} that this release does not know; upgrade kg-memory")))
    }
}

impl Declared {
    /// Writes `values` row by row, from the row `first` on.
    fn fill<T: Real>(&self, params: &mut Params<T>, first: usize, values: impl Iterator<Item = T>) {
        let Self { rows, columns, tensor, .. } = *self;
        let places = (first..rows.size()).flat_map(|row| (0..columns.size()).map(move |column| (row, column)));
        for ((row, column), value) in places.zip(values) {
            *params.get_mut(tensor).at(rows.position(row), columns.position(column)) = value;
        }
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

/// Values for every tensor of a [`Layout`]: weights, or their gradients or moments. Padding is zero.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Params<T>(Array1<Block<T>>);

impl<T: Real> Params<T> {
    /// One tensor.
    #[inline]
    pub fn get(&self, tensor: Tensor) -> View<'_, T> {
        View { blocks: &self[tensor.offset..self.0.len()], shape: tensor.shape }
    }

    /// One tensor, to write.
    #[inline]
    pub fn get_mut(&mut self, tensor: Tensor) -> ViewMut<'_, T> {
        let all = tensor.offset..self.0.len();
        ViewMut { blocks: &mut self[all], shape: tensor.shape }
    }

    /// The number of blocks.
    pub fn blocks(&self) -> usize {
        self.0.len()
    }

    /// Copies `other`, which has the same layout, without allocating.
    pub fn assign(&mut self, other: &Self) {
        let all = 0..self.0.len();
        self[all.clone()].copy_from_slice(&other[all]);
    }

    /// Adds `other`, which has the same layout, and leaves it zero.
    pub fn absorb(&mut self, other: &mut Self) {
        let all = Tensor { offset: 0, shape: Shape::dense(self.0.len(), 1) };
        super::add(self.get_mut(all), other.get(all));
        other.0.fill(Block::default());
    }
}

impl<T> Index<Range<usize>> for Params<T> {
    type Output = [Block<T>];

    #[inline(always)]
    fn index(&self, blocks: Range<usize>) -> &[Block<T>] {
        &self.0.as_slice().unwrap_or_default()[blocks]
    }
}

impl<T> IndexMut<Range<usize>> for Params<T> {
    #[inline(always)]
    fn index_mut(&mut self, blocks: Range<usize>) -> &mut [Block<T>] {
        &mut self.0.as_slice_mut().unwrap_or_default()[blocks]
    }
}

impl Layout {
    /// Values as they lie in memory, padding and all, if they are as many as this layout's.
    pub(crate) fn padded<T: Real>(&self, blocks: Vec<[T; LANES]>) -> Result<Params<T>> {
        ensure!(blocks.len() == self.blocks, "it has the weights of another network");
        Ok(Params(blocks.into_iter().map(Block).collect()))
    }
}

#[cfg(test)]
impl<T: Serialize> Serialize for Params<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(|block| &block.0))
    }
}
