//! `f64` on lanes that are plain loops: what gradients are checked in, and what the SIMD lanes are held to.

use std::ops::{Add, Div, Mul, Sub};

use fearless_simd::Simd;

use super::Real;
use super::lanes::Lanes;
use super::matrix::{Block, LANES};

impl Real for f64 {
    type Lanes<S: Simd> = Plain;

    fn lanes<S: Simd>(_: S) -> Plain {
        Plain
    }

    fn of(x: f64) -> Self {
        x
    }

    fn wide(self) -> f64 {
        self
    }

    fn portable_exp(self) -> Self {
        libm::exp(self)
    }
}

/// Lanes that are plain loops.
#[derive(Clone, Copy)]
pub struct Plain;

/// As `array::from_fn`, which is several times slower without link-time optimisation.
#[inline(always)]
fn from_fn(lane: impl Fn(usize) -> f64) -> [f64; LANES] {
    let mut lanes = [0.0; LANES];
    for (i, value) in lanes.iter_mut().enumerate() {
        *value = lane(i);
    }
    lanes
}

macro_rules! lanewise {
    ($($operator:ident $method:ident),+) => {$(
        impl $operator for Block<f64> {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                Self(from_fn(|i| self.0[i].$method(other.0[i])))
            }
        }
    )+};
}
lanewise!(Add add, Sub sub, Mul mul, Div div);

impl Lanes<f64> for Plain {
    type V = Block<f64>;

    fn is_roomy(self) -> bool {
        false
    }

    fn splat(self, x: f64) -> Self::V {
        Block([x; LANES])
    }

    fn load(self, block: &Block<f64>) -> Self::V {
        *block
    }

    fn block(self, v: Self::V) -> Block<f64> {
        v
    }

    #[inline(never)]
    fn mul_add(self, a: Self::V, b: Self::V, c: Self::V) -> Self::V {
        a * b + c
    }

    fn max(self, a: Self::V, b: Self::V) -> Self::V {
        Block(from_fn(|i| a.0[i].max(b.0[i])))
    }

    fn min(self, a: Self::V, b: Self::V) -> Self::V {
        Block(from_fn(|i| a.0[i].min(b.0[i])))
    }

    fn greatest(self, a: Self::V) -> f64 {
        a.0.into_iter().fold(f64::MIN, f64::max)
    }

    fn slide<const N: usize>(self, a: Self::V, b: Self::V) -> Self::V {
        Block(from_fn(|i| [a, b][(i + N) / LANES].0[(i + N) % LANES]))
    }

    fn sqrt(self, a: Self::V) -> Self::V {
        Block(a.0.map(f64::sqrt))
    }

    #[inline(never)]
    fn exp2(self, a: Self::V) -> Self::V {
        Block(a.0.map(libm::exp2))
    }

    fn where_greater(self, a: Self::V, b: Self::V, then: Self::V) -> Self::V {
        Block(from_fn(|i| if a.0[i] > b.0[i] { then.0[i] } else { 0.0 }))
    }

    fn sum(self, a: Self::V) -> f64 {
        a.0.iter().sum()
    }

    #[inline(never)]
    fn zip(self, a: Self::V, b: Self::V) -> [Self::V; 2] {
        [0, LANES / 2].map(|from| Block(from_fn(|i| [a, b][i % 2].0[from + i / 2])))
    }

    #[inline(never)]
    fn halves(self, a: Self::V, b: Self::V) -> [Self::V; 2] {
        [0, LANES / 2].map(|from| Block(from_fn(|i| [a, b][i / 8].0[from + i % 8])))
    }
}
