//! The layers that only trained networks have, each with its backward pass, and Adam.

mod adam;
mod attention;
mod layout;
mod level;
mod linear;
mod lstm;
mod messages;
mod mlp;
mod norm;
mod slices;
#[cfg(test)]
mod tests;

pub(crate) use adam::SavedAdam;
pub use adam::{Adam, scale};
pub use attention::{Pooling, SelfAttention};
pub use linear::{Linear, product_backward};
pub use lstm::Lstm;
pub use messages::{accumulate, accumulate_scaled, gather, mix, mix_backward, rotate, rotate_backward};
pub use mlp::Mlp;
pub use norm::{BatchNorm, LayerNorm};
