//! Kernels, layers with their backward passes, parameters and Adam.
//!
//! Everything is generic over [`Real`]: `f32` runs on SIMD lanes and trains, while `f64` runs the
//! same code on plain lanes for the gradient checks. Every backward pass adds to its outputs.

mod activation;
mod adagrad;
mod adam;
mod attention;
mod dense;
mod lanes;
mod level;
mod lstm;
mod matrix;
mod mlp;
mod norm;
mod params;
mod scorer;
mod sparse;
#[cfg(test)]
pub(crate) mod tests;

pub use activation::{Activation, Function};
pub(crate) use adagrad::AdaGrad;
pub use adam::Adam;
pub(crate) use adam::SavedAdam;
pub use attention::{Pooling, SelfAttention};
pub use dense::{Linear, Start, add, mix, mix_backward, product, product_backward, scale};
pub use lanes::Real;
pub use level::SimdLevel;
pub use lstm::Lstm;
pub use matrix::{Matrix, View, ViewMut};
pub use mlp::Mlp;
pub use norm::{BatchNorm, LayerNorm};
pub use params::{Axis, Init, Layout, Params, SavedTensor, Tensor};
pub(crate) use scorer::{Bags, Scorer};
pub use sparse::{accumulate, accumulate_scaled, gather, rotate, rotate_backward, sum_bags, sum_bags_backward};
