#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

// The source is laid out by part, each of which uses only those before it. `DESIGN.md` has the map.
mod codec;
mod disk;
mod error;
mod hash;
mod keyword;
mod setting;

pub mod memory;

mod learning;

mod paper;

pub mod experiment;
mod files;
mod transfer;

#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "cli")]
pub mod job;
#[cfg(feature = "cli")]
pub mod report;

// The public names are laid out by topic.
pub use error::{Error, Result};
#[cfg(feature = "formats")]
pub use learning::formats;
pub use learning::learn::{Method, Policy};
pub use learning::{explain, forecast, learn};
#[doc(hidden)]
pub use memory::nn;
pub use memory::{
    Decided, Evicted, Memory, MemoryBuilder, MemoryConfig, Prediction, Query, Step, Stored, Triple, fact,
};
pub use paper::Rule;

pub mod agent {
    //! Episodes, and the agents that play in them.

    pub use crate::learning::agent::*;
    pub use crate::transfer::player;
}

pub mod env {
    //! Where facts and questions come from: the [`Environment`] trait, fact logs, and RoomKG.

    pub use crate::learning::env::*;
    pub use crate::paper::room;
}

pub mod policy {
    //! What decides a memory's contents, and the kinds of graph network.

    pub use crate::learning::learn::{Method, Policy};
    pub use crate::learning::network::{Encoder, Mode};
    pub use crate::transfer::Transfer;
}
