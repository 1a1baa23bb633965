#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

// The source is laid out by part, each of which uses only those before it.
mod disk;
mod error;
mod keyword;
mod store;

pub mod memory;

mod learning;

mod paper;

pub mod experiment;

#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "cli")]
pub mod report;

// The public names are laid out by topic.
pub use error::{Error, Result};
#[cfg(feature = "cli")]
pub use learning::formats;
pub use learning::network as policy;
pub use learning::network::{Method, Policy};
pub use learning::{agent, explain, learn};
#[doc(hidden)]
pub use memory::nn;
pub use memory::{Decided, Evicted, Memory, MemoryConfig, Query, Rule, Step, Stored, Triple, fact};

pub mod env {
    //! Where facts and questions come from: the [`Environment`] trait, fact logs, and RoomKG.

    pub use crate::learning::env::*;
    pub use crate::paper::room;
}
