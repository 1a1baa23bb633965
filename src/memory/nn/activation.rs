//! Elementwise non-linearities.

use super::lanes::Lanes;
use super::level::kernel;
use super::{Matrix, Real, View, ViewMut};

/// A non-linearity. Each maps 0 to 0, so padding stays zero.
#[derive(Clone, Copy, Debug)]
pub enum Function {
    /// `x σ(x)`.
    Silu,
    /// `max(x, 0)`.
    Relu,
    /// `silu(tanh(x))`.
    SiluOfTanh,
}

/// The value and the slope.
#[inline(always)]
fn evaluate<T: Real, L: Lanes<T>>(l: L, function: Function, x: L::V) -> (L::V, L::V) {
    let (zero, one) = (l.of(0.0), l.of(1.0));
    let (x, inner_slope) = match function {
        Function::Relu => return (l.max(x, zero), l.where_greater(x, zero, one)),
        Function::Silu => (x, one),
        Function::SiluOfTanh => {
            let tanh = l.tanh(x);
            (tanh, one - tanh * tanh)
        }
    };
    let sigmoid = l.sigmoid(x);
    (x * sigmoid, l.mul_add(x * sigmoid, one - sigmoid, sigmoid) * inner_slope)
}

#[inline(always)]
fn sweep<T: Real, L: Lanes<T>>(l: L, function: Function, mut x: ViewMut<'_, T>, mut slopes: Option<ViewMut<'_, T>>) {
    for p in 0..x.planes() {
        if let Some(slopes) = &mut slopes {
            for (x, slope) in x.plane(p).iter_mut().zip(slopes.plane(p)) {
                let both = evaluate(l, function, l.load(x));
                (*x, *slope) = (l.block(both.0), l.block(both.1));
            }
        } else {
            for x in x.plane(p) {
                *x = l.block(evaluate(l, function, l.load(x)).0);
            }
        }
    }
}

kernel! {
    fn activate(l, function: Function, x: ViewMut<'_, T>, slopes: Option<ViewMut<'_, T>>) {
        // One loop for each function, with no choice left inside it.
        match function {
            Function::Silu => sweep(l, Function::Silu, x, slopes),
            Function::Relu => sweep(l, Function::Relu, x, slopes),
            Function::SiluOfTanh => sweep(l, Function::SiluOfTanh, x, slopes),
        }
    }
}

kernel! {
    fn multiply(l, out: ViewMut<'_, T>, factors: View<'_, T>) {
        assert!(out.rows() == factors.rows() && out.planes() == factors.planes());
        for p in 0..out.planes() {
            for (out, factor) in out.plane(p).iter_mut().zip(factors.plane(p)) {
                *out = l.block(l.load(out) * l.load(factor));
            }
        }
    }
}

/// A non-linearity, applied in place, with the slopes of its last training pass.
#[derive(Clone, Debug)]
pub struct Activation<T> {
    function: Function,
    slopes: Matrix<T>,
}

impl<T: Real> Activation<T> {
    /// A layer that applies `function`.
    pub fn new(function: Function) -> Self {
        Self { function, slopes: Matrix::default() }
    }

    /// `x = f(x)`. With `taped`, a backward pass may follow.
    #[inline]
    pub fn forward(&mut self, x: ViewMut<'_, T>, taped: bool) {
        let slopes = taped.then(|| self.slopes.shaped(x.rows(), x.planes()));
        activate(self.function, x, slopes);
    }

    /// Turns the output's gradient into the input's, in place.
    #[inline]
    pub fn backward(&self, d: ViewMut<'_, T>) {
        multiply(d, self.slopes.view());
    }
}
