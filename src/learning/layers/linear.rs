//! The linear layer, and the backward pass of a product of any width.

use crate::memory::nn::dense::{NARROW, affine, narrow_backward, sum_rows, tile, transposed};
use crate::memory::nn::lanes::Lanes;
use crate::memory::nn::level::kernel;
use crate::memory::nn::matrix::{Block, LANES};
use crate::nn::{Axis, Init, Layout, Matrix, Params, Real, Start, Tensor, View, ViewMut, product};

/// `dw[k] += Σ x[r][k] dy[r]` over the rows, `K` values of k at a time.
#[inline(always)]
fn outer<T: Real, L: Lanes<T>, const K: usize>(l: L, dw: &mut [Block<T>; LANES], x: &[Block<T>], dy: &[Block<T>]) {
    for (part, dw) in dw.as_chunks_mut::<K>().0.iter_mut().enumerate() {
        let mut sums = [l.of(0.0); K];
        for (x, dy) in x.iter().zip(dy) {
            let dy = l.load(dy);
            for (sum, &x) in sums.iter_mut().zip(&x.0[part * K..]) {
                *sum = l.mul_add(l.splat(x), dy, *sum);
            }
        }
        for k in 0..K {
            l.add_to(&mut dw[k], sums[k]);
        }
    }
}

kernel! {
    /// For `y = x w`: `dw += xᵀ dy`.
    pub(crate) fn weights_backward(l, dw: ViewMut<'_, T>, x: View<'_, T>, dy: View<'_, T>) {
        assert!(x.rows() == dy.rows() && dw.rows() == x.planes() * LANES && dw.planes() == dy.planes());
        for o in 0..dy.planes() {
            for (i, dw) in dw.plane(o).as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
                if l.is_roomy() {
                    outer::<T, L, 16>(l, dw, x.plane(i), dy.plane(o));
                } else {
                    outer::<T, L, 4>(l, dw, x.plane(i), dy.plane(o));
                }
            }
        }
    }
}

kernel! {
    /// `out = wᵀ`, for a matrix of whole tiles.
    pub(crate) fn transpose(l, out: ViewMut<'_, T>, w: View<'_, T>) {
        for o in 0..w.planes() {
            for (i, blocks) in w.plane(o).chunks(LANES).enumerate() {
                out.plane(i).as_chunks_mut().0[o] = transposed(l, blocks);
            }
        }
    }
}

kernel! {
    /// For `y = x w`: `dx += dy wᵀ`.
    fn input_backward(l, dx: ViewMut<'_, T>, dy: View<'_, T>, w: View<'_, T>) {
        assert!(dx.rows() == dy.rows() && w.rows() == dx.planes() * LANES && w.planes() == dy.planes());
        for o in 0..dy.planes() {
            for (i, blocks) in w.plane(o).as_chunks::<LANES>().0.iter().enumerate() {
                tile(l, dx.plane(i), dy.plane(o), &transposed(l, blocks), None);
            }
        }
    }
}

/// For `y = x w`: `dx += dy wᵀ` and `dw += xᵀ dy`.
pub fn product_backward<T: Real>(
    dx: ViewMut<'_, T>,
    dw: ViewMut<'_, T>,
    x: View<'_, T>,
    w: View<'_, T>,
    dy: View<'_, T>,
) {
    weights_backward(dw, x, dy);
    input_backward(dx, dy, w);
}

/// `y = x W + b`, or `y = x W`.
#[derive(Clone, Copy, Debug)]
pub struct Linear {
    weight: Tensor,
    bias: Option<Tensor>,
    /// The outputs, as stored.
    columns: usize,
}

impl Linear {
    /// A layer of `[inputs, outputs]` whose bias starts at zero.
    pub fn new(layout: &mut Layout, name: &str, shape: [Axis; 2], init: Init) -> Self {
        Self::with_bias(layout, name, shape, init, Init::Constant(0.0))
    }

    /// A layer whose bias starts as `bias`.
    pub fn with_bias(layout: &mut Layout, name: &str, shape: [Axis; 2], init: Init, bias: Init) -> Self {
        let layer = Self::unbiased(layout, name, shape, init);
        Self { bias: Some(layout.vector(&format!("{name}.bias"), shape[1], bias)), ..layer }
    }

    /// A layer with no bias.
    pub fn unbiased(layout: &mut Layout, name: &str, [inputs, outputs]: [Axis; 2], init: Init) -> Self {
        Self {
            weight: layout.add(&format!("{name}.weight"), inputs, outputs, init),
            bias: None,
            columns: outputs.stored(),
        }
    }

    /// Gives `y` the output's shape and fills it.
    #[inline]
    pub fn forward<T: Real>(self, params: &Params<T>, x: View<'_, T>, y: &mut Matrix<T>) {
        let (y, weight) = (y.shaped(x.rows(), self.weight.planes()), params.get(self.weight));
        match self.bias.map(|bias| params.get(bias)) {
            Some(bias) => affine(y, x, weight, bias, self.columns),
            None => product(y, x, weight, Start::Zero),
        }
    }

    /// `y += x W`, for a layer with no bias.
    #[inline]
    pub fn add_forward<T: Real>(self, params: &Params<T>, x: View<'_, T>, y: ViewMut<'_, T>) {
        assert!(self.bias.is_none());
        product(y, x, params.get(self.weight), Start::Output);
    }

    /// Adds the gradients of the parameters to `grads`, and that of `x` to `dx`.
    #[inline]
    pub fn backward<T: Real>(
        self,
        params: &Params<T>,
        grads: &mut Params<T>,
        x: View<'_, T>,
        dy: View<'_, T>,
        dx: ViewMut<'_, T>,
    ) {
        let (weight, dweight) = (params.get(self.weight), grads.get_mut(self.weight));
        if self.columns <= NARROW {
            narrow_backward([dx, dweight], x, weight, dy, self.columns);
        } else {
            product_backward(dx, dweight, x, weight, dy);
        }
        if let Some(bias) = self.bias {
            sum_rows(grads.get_mut(bias), dy);
        }
    }
}
