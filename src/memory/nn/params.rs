//! A network's parameters: named tensors in one flat array.

use std::ops::{Index, IndexMut, Range};

use ndarray::Array1;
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
    pub(crate) offset: usize,
    pub(crate) shape: Shape,
}

impl Tensor {
    /// The number of planes of each row.
    pub fn planes(self) -> usize {
        self.shape.planes
    }
}

#[derive(Clone, Debug)]
pub(crate) struct TensorSpec {
    pub rows: Axis,
    pub columns: Axis,
    pub init: Init,
    pub tensor: Tensor,
    pub trainable: bool,
    /// The leading rows that can ever get a gradient.
    pub live_rows: usize,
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
    pub(crate) tensors: Vec<TensorSpec>,
    pub(crate) blocks: usize,
}

impl Layout {
    /// Declares a trainable tensor.
    pub fn add(&mut self, name: &str, rows: Axis, columns: Axis, init: Init) -> Tensor {
        let tensor = Tensor { offset: self.blocks, shape: Shape::dense(rows.stored(), columns.planes()) };
        self.blocks += rows.stored() * columns.planes();
        let (name, live_rows) = (name.to_owned(), rows.stored());
        let sections = vec![(name, 0..rows.size())];
        self.tensors.push(TensorSpec { rows, columns, init, tensor, trainable: true, live_rows, sections });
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

    /// Zeros for every tensor.
    pub fn zeros<T: Real>(&self) -> Params<T> {
        Params(Array1::default(self.blocks))
    }

    /// Every tensor, without padding.
    pub fn export<T: Real>(&self, params: &Params<T>) -> Vec<SavedTensor<T>> {
        let mut saved = Vec::new();
        for TensorSpec { rows, columns, tensor, sections, .. } in &self.tensors {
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

impl TensorSpec {
    /// Writes `values` row by row, from the row `first` on.
    pub fn fill<T: Real>(&self, params: &mut Params<T>, first: usize, values: impl Iterator<Item = T>) {
        let Self { rows, columns, tensor, .. } = *self;
        let places = (first..rows.size()).flat_map(|row| (0..columns.size()).map(move |column| (row, column)));
        for ((row, column), value) in places.zip(values) {
            *params.get_mut(tensor).at(rows.position(row), columns.position(column)) = value;
        }
    }
}

/// Values for every tensor of a [`Layout`]: weights, or their gradients or moments. Padding is zero.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Params<T>(pub(crate) Array1<Block<T>>);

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
