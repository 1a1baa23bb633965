//! The kernels and parameters under the memory's own small models.
//!
//! Everything is generic over [`Real`]: `f32` runs on SIMD lanes and trains, while `f64` runs the
//! same code on plain lanes for the gradient checks. Every backward pass adds to its outputs.

mod activation;
mod adagrad;
pub(crate) mod dense;
pub(crate) mod lanes;
pub(crate) mod level;
pub(crate) mod matrix;
mod params;
#[cfg(test)]
pub(crate) mod plain;
mod scorer;
#[cfg(test)]
pub(crate) mod tests;

pub use activation::{Activation, Function};
pub(crate) use adagrad::AdaGrad;
pub use dense::{Start, add, product};
pub use lanes::Real;
pub use level::SimdLevel;
pub use matrix::{Matrix, View, ViewMut};
#[cfg(feature = "learn")]
pub(crate) use params::TensorSpec;
pub use params::{Axis, Init, Layout, Params, SavedTensor, Tensor};
pub(crate) use scorer::{Bags, Scorer};
pub use scorer::{sum_bags, sum_bags_backward};
