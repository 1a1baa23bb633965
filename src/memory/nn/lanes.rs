//! Arithmetic on sixteen numbers at once. The tests have plain lanes for `f64` too.

use std::fmt::Debug;
use std::ops::{Add, Div, Mul, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u32x16};
use ndarray::NdFloat;

use super::matrix::{Block, LANES};

/// A number type that networks run in.
pub trait Real: NdFloat + Default + Debug {
    /// Its lanes on a processor with the instructions `S`.
    type Lanes<S: Simd>: Lanes<Self>;

    /// Those lanes.
    fn lanes<S: Simd>(simd: S) -> Self::Lanes<S>;

    /// The nearest value to `x`.
    fn of(x: f64) -> Self;

    /// The same value as an `f64`.
    fn wide(self) -> f64;

    /// `e` to this power, with the same bits on every system.
    fn portable_exp(self) -> Self;
}

impl Real for f32 {
    type Lanes<S: Simd> = Vectors<S>;

    #[inline(always)]
    fn lanes<S: Simd>(simd: S) -> Vectors<S> {
        Vectors(simd)
    }

    #[inline(always)]
    fn of(x: f64) -> Self {
        x as f32
    }

    #[inline(always)]
    fn wide(self) -> f64 {
        self.into()
    }

    #[inline]
    fn portable_exp(self) -> Self {
        libm::expf(self)
    }
}

/// The operations that kernels are written in. All are exactly rounded or built from those that
/// are, in a fixed order, so every level with fused multiply-add gives the same bits.
pub trait Lanes<T: Real>: Copy {
    /// Sixteen numbers.
    type V: Copy + Add<Output = Self::V> + Sub<Output = Self::V> + Mul<Output = Self::V> + Div<Output = Self::V>;

    /// Whether there are registers for eight or more accumulators.
    fn is_roomy(self) -> bool;
    fn splat(self, x: T) -> Self::V;
    fn load(self, block: &Block<T>) -> Self::V;
    fn block(self, v: Self::V) -> Block<T>;
    /// `a b + c`.
    fn mul_add(self, a: Self::V, b: Self::V, c: Self::V) -> Self::V;
    fn max(self, a: Self::V, b: Self::V) -> Self::V;
    fn min(self, a: Self::V, b: Self::V) -> Self::V;
    fn sqrt(self, a: Self::V) -> Self::V;
    /// `2ᵃ` for `a ≤ 126`. SIMD lanes stop falling at 2⁻⁶⁴, which keeps products of the result clear
    /// of denormal numbers.
    fn exp2(self, a: Self::V) -> Self::V;
    /// `then` where `a > b`, and 0 elsewhere.
    fn where_greater(self, a: Self::V, b: Self::V, then: Self::V) -> Self::V;
    fn sum(self, a: Self::V) -> T;
    /// The greatest lane.
    fn greatest(self, a: Self::V) -> T;
    /// Lanes `N..N + 16` of `a` followed by `b`.
    fn slide<const N: usize>(self, a: Self::V, b: Self::V) -> Self::V;
    /// `[a₀ b₀ a₁ b₁ … a₇ b₇]` and the same from lane 8 on.
    fn zip(self, a: Self::V, b: Self::V) -> [Self::V; 2];
    /// Both first halves side by side, and both second halves.
    fn halves(self, a: Self::V, b: Self::V) -> [Self::V; 2];

    #[inline(always)]
    fn of(self, x: f64) -> Self::V {
        self.splat(T::of(x))
    }

    #[inline(always)]
    fn add_to(self, block: &mut Block<T>, v: Self::V) {
        *block = self.block(self.load(block) + v);
    }

    /// `1 / (1 + e^(-scale x))`.
    #[inline(always)]
    fn logistic(self, x: Self::V, scale: f64) -> Self::V {
        let exponent = self.max(x, self.of(-40.0 / scale)) * self.of(-scale * std::f64::consts::LOG2_E);
        self.of(1.0) / (self.of(1.0) + self.exp2(exponent))
    }

    #[inline(always)]
    fn sigmoid(self, x: Self::V) -> Self::V {
        self.logistic(x, 1.0)
    }

    #[inline(always)]
    fn tanh(self, x: Self::V) -> Self::V {
        self.mul_add(self.logistic(x, 2.0), self.of(2.0), self.of(-1.0))
    }

    /// Swaps rows and lanes. Four perfect shuffles rotate the four row bits into the lane bits.
    #[inline(always)]
    fn transpose(self, mut rows: [Self::V; LANES]) -> [Self::V; LANES] {
        for _ in 0..4 {
            let before = rows;
            for i in 0..LANES / 2 {
                [rows[2 * i], rows[2 * i + 1]] = self.zip(before[i], before[i + LANES / 2]);
            }
        }
        rows
    }

    /// Loads up to sixteen rows, with zeros for the rest, and transposes them.
    #[inline(always)]
    fn load_transposed(self, blocks: &[Block<T>]) -> [Self::V; LANES] {
        let mut rows = [self.of(0.0); LANES];
        for (i, row) in rows.iter_mut().enumerate() {
            if let Some(block) = blocks.get(i) {
                *row = self.load(block);
            }
        }
        self.transpose(rows)
    }
}

/// SIMD lanes.
#[derive(Clone, Copy)]
pub struct Vectors<S>(S);

impl<S: Simd> Lanes<f32> for Vectors<S> {
    type V = f32x16<S>;

    #[inline(always)]
    fn is_roomy(self) -> bool {
        size_of::<S::f32s>() >= 64
    }

    #[inline(always)]
    fn splat(self, x: f32) -> Self::V {
        f32x16::splat(self.0, x)
    }

    #[inline(always)]
    fn load(self, block: &Block<f32>) -> Self::V {
        f32x16::from_slice(self.0, &block.0)
    }

    #[inline(always)]
    fn block(self, v: Self::V) -> Block<f32> {
        Block(v.into())
    }

    #[inline(always)]
    fn mul_add(self, a: Self::V, b: Self::V, c: Self::V) -> Self::V {
        a.mul_add(b, c)
    }

    #[inline(always)]
    fn max(self, a: Self::V, b: Self::V) -> Self::V {
        // On x86 the second operand wins over a NaN; this order lets a NaN in `a` through.
        b.max(a)
    }

    #[inline(always)]
    fn min(self, a: Self::V, b: Self::V) -> Self::V {
        b.min(a)
    }

    #[inline(always)]
    fn sqrt(self, a: Self::V) -> Self::V {
        a.sqrt()
    }

    #[inline(always)]
    fn exp2(self, a: Self::V) -> Self::V {
        // Adding 1.5 · 2²³ rounds to an integer n, whose low bits, with the bias, are those of 2ⁿ.
        let round = self.splat(12_582_912.0 + 127.0);
        let a = self.max(a, self.splat(-64.0));
        let shifted = a + round;
        let f = a - (shifted - round);
        // A minimax polynomial for 2^f on [-½, ½], good to 2 · 10⁻⁷.
        let mut p = self.splat(1.326_472_8e-3);
        for c in [9.671_513e-3, 5.550_733_6e-2, 0.240_222_42, 0.693_146_94, 1.0] {
            p = p.mul_add(f, self.splat(c));
        }
        p * (shifted.bitcast::<u32x16<S>>() << 23).bitcast::<f32x16<S>>()
    }

    #[inline(always)]
    fn where_greater(self, a: Self::V, b: Self::V, then: Self::V) -> Self::V {
        a.simd_gt(b).select(then, self.splat(0.0))
    }

    #[inline(always)]
    fn sum(self, a: Self::V) -> f32 {
        a.reduce_sum()
    }

    #[inline(always)]
    fn greatest(self, a: Self::V) -> f32 {
        a.reduce_max()
    }

    #[inline(always)]
    fn slide<const N: usize>(self, a: Self::V, b: Self::V) -> Self::V {
        a.slide::<N>(b)
    }

    #[inline(always)]
    fn zip(self, a: Self::V, b: Self::V) -> [Self::V; 2] {
        [a.zip_low(b), a.zip_high(b)]
    }

    #[inline(always)]
    fn halves(self, a: Self::V, b: Self::V) -> [Self::V; 2] {
        let (a, b) = (a.split(), b.split());
        [a.0.combine(b.0), a.1.combine(b.1)]
    }
}
