//! AdaGrad, for tables of which each step touches a few rows.

use super::level::kernel;
use super::matrix::Block;
use super::{Bags, Layout, Params, SavedTensor};
use crate::Result;

/// Added to each sum of squares, so that a row's first small gradient is a small step.
const DAMPING: f64 = 0.1;

kernel! {
    fn descend(l, arrays: [&mut [Block<T>]; 3], touched: &mut [u64], rate: f64) {
        let [weights, grads, squares] = arrays;
        for (word, bits) in touched.iter_mut().enumerate() {
            while *bits != 0 {
                let block = 64 * word + bits.trailing_zeros() as usize;
                *bits &= *bits - 1;
                let g = l.load(&grads[block]);
                let square = l.mul_add(g, g, l.load(&squares[block]));
                weights[block] = l.block(l.load(&weights[block]) - l.of(rate) * g / l.sqrt(square + l.of(DAMPING)));
                squares[block] = l.block(square);
                grads[block] = l.block(l.of(0.0));
            }
        }
    }
}

/// `weight -= rate · g / √(Σ g² + 0.1)`, for parameters that begin with a table one block wide.
#[derive(Clone, Debug)]
pub(crate) struct AdaGrad {
    squares: Params<f32>,
    table_rows: usize,
    /// A bit for each block.
    touched: Vec<u64>,
}

impl AdaGrad {
    pub fn new(layout: &Layout, table_rows: usize) -> Self {
        let squares = layout.zeros();
        Self { touched: vec![0; squares.blocks().div_ceil(64)], squares, table_rows }
    }

    /// Takes a step in the table's rows that `bags` list and in all that follows the table, and zeroes their `grads`.
    #[inline]
    pub fn step(&mut self, weights: &mut Params<f32>, grads: &mut Params<f32>, bags: &Bags, rate: f64) {
        let blocks = weights.blocks();
        let touched = bags.rows.iter().map(|&row| usize::from(row)).chain(self.table_rows..blocks);
        touched.for_each(|block| self.touched[block / 64] |= 1 << (block % 64));
        descend([weights, grads, &mut self.squares].map(|array| &mut array[0..blocks]), &mut self.touched, rate);
    }

    pub fn saved(&self, layout: &Layout) -> Vec<SavedTensor> {
        layout.export(&self.squares)
    }

    pub fn restore(&mut self, layout: &Layout, squares: &[SavedTensor]) -> Result<()> {
        self.squares = layout.import(squares)?;
        Ok(())
    }
}
