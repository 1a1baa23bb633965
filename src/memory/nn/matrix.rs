//! Matrices stored as planes of sixteen columns.
//!
//! A row of a plane is one aligned vector. So a product of any width is a sum of 16×16 tile
//! products, and `[a ; b]` is just a's planes followed by b's. ndarray's `dot` allocates on each call.

use ndarray::Array1;

use super::Real;

pub(crate) const LANES: usize = 16;

/// Sixteen numbers on a cache line.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(64))]
pub struct Block<T>(pub [T; LANES]);

/// Where a matrix's blocks lie: plane p starts at block `p * stride`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Shape {
    pub rows: usize,
    pub planes: usize,
    pub stride: usize,
}

impl Shape {
    #[inline]
    pub fn dense(rows: usize, planes: usize) -> Self {
        Self { rows, planes, stride: rows }
    }
}

/// A matrix that keeps its allocation from one shape to the next.
#[derive(Clone, Debug, Default)]
pub struct Matrix<T> {
    blocks: Array1<Block<T>>,
    shape: Shape,
}

impl<T: Real> Matrix<T> {
    /// Gives the matrix a new shape, with unspecified contents.
    #[inline]
    pub fn shaped(&mut self, rows: usize, planes: usize) -> ViewMut<'_, T> {
        if rows * planes > self.blocks.len() {
            self.blocks = Array1::default((rows * planes).next_power_of_two());
        }
        self.shape = Shape::dense(rows, planes);
        self.view_mut()
    }

    /// Gives the matrix a new shape, full of zeros.
    #[inline]
    pub fn zeroed(&mut self, rows: usize, planes: usize) -> ViewMut<'_, T> {
        let view = self.shaped(rows, planes);
        view.blocks[..rows * planes].fill(Block::default());
        view
    }

    /// Zeros in the shape of `other`.
    #[inline]
    pub fn zeroed_like(&mut self, other: View<'_, T>) -> ViewMut<'_, T> {
        self.zeroed(other.rows(), other.planes())
    }

    /// Borrows the matrix to read.
    #[inline]
    pub fn view(&self) -> View<'_, T> {
        View { blocks: self.blocks.as_slice().unwrap_or_default(), shape: self.shape }
    }

    /// Borrows the matrix to write.
    #[inline]
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut { blocks: self.blocks.as_slice_mut().unwrap_or_default(), shape: self.shape }
    }
}

/// A borrowed matrix, or some rows and planes of one.
#[derive(Clone, Copy, Debug)]
pub struct View<'a, T> {
    pub(crate) blocks: &'a [Block<T>],
    pub(crate) shape: Shape,
}

/// A [`View`] that can be written.
#[derive(Debug)]
pub struct ViewMut<'a, T> {
    pub(crate) blocks: &'a mut [Block<T>],
    pub(crate) shape: Shape,
}

macro_rules! view_methods {
    ($view:ident) => {
        impl<T: Real> $view<'_, T> {
            /// The number of rows.
            #[inline(always)]
            pub fn rows(&self) -> usize {
                self.shape.rows
            }

            /// The number of planes.
            #[inline(always)]
            pub fn planes(&self) -> usize {
                self.shape.planes
            }
        }
    };
}
view_methods!(View);
view_methods!(ViewMut);

impl<'a, T: Real> View<'a, T> {
    #[inline(always)]
    pub(crate) fn plane(self, p: usize) -> &'a [Block<T>] {
        &self.blocks[p * self.shape.stride..][..self.shape.rows]
    }

    #[inline(always)]
    pub(crate) fn block(self, row: usize, p: usize) -> &'a Block<T> {
        &self.blocks[p * self.shape.stride + row]
    }

    /// The number at a row and a stored column.
    #[inline(always)]
    pub fn at(self, row: usize, column: usize) -> T {
        self.block(row, column / LANES).0[column % LANES]
    }
}

impl<T: Real> ViewMut<'_, T> {
    #[inline(always)]
    pub(crate) fn plane(&mut self, p: usize) -> &mut [Block<T>] {
        &mut self.blocks[p * self.shape.stride..][..self.shape.rows]
    }

    #[inline(always)]
    pub(crate) fn block(&mut self, row: usize, p: usize) -> &mut Block<T> {
        &mut self.blocks[p * self.shape.stride + row]
    }

    /// The number at a row and a stored column.
    #[inline(always)]
    pub fn at(&mut self, row: usize, column: usize) -> &mut T {
        &mut self.block(row, column / LANES).0[column % LANES]
    }

    /// Lends the view on, to be used again afterwards.
    #[inline(always)]
    pub fn lend(&mut self) -> ViewMut<'_, T> {
        ViewMut { blocks: self.blocks, shape: self.shape }
    }

    /// The same matrix, to read.
    #[inline(always)]
    pub fn view(&self) -> View<'_, T> {
        View { blocks: self.blocks, shape: self.shape }
    }
}
