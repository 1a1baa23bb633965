//! Parts and copies of matrices, which only the larger networks take.

use std::ops::Range;

use crate::memory::nn::matrix::Shape;
use crate::memory::nn::{Matrix, Real, View, ViewMut};

impl<T: Real> Matrix<T> {
    /// Makes the matrix a copy of `other`.
    #[inline]
    pub fn copy(&mut self, other: View<'_, T>) -> ViewMut<'_, T> {
        let mut view = self.shaped(other.rows(), other.planes());
        (0..other.planes()).for_each(|p| view.plane(p).copy_from_slice(other.plane(p)));
        view
    }
}

macro_rules! slicing_methods {
    ($view:ident $($mut:tt)?) => {
        impl<T: Real> $view<'_, T> {
            /// Only these rows.
            #[inline(always)]
            pub fn only_rows(self, rows: Range<usize>) -> Self {
                assert!(rows.end <= self.shape.rows);
                Self { blocks: &$($mut)? self.blocks[rows.start..], shape: Shape { rows: rows.len(), ..self.shape } }
            }

            /// Only these planes.
            #[inline(always)]
            pub fn only_planes(self, planes: Range<usize>) -> Self {
                assert!(planes.end <= self.shape.planes);
                let blocks = &$($mut)? self.blocks[planes.start * self.shape.stride..];
                Self { blocks, shape: Shape { planes: planes.len(), ..self.shape } }
            }
        }
    };
}
slicing_methods!(View);
slicing_methods!(ViewMut mut);
