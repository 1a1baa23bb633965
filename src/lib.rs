#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

pub mod agent;
mod embed;
pub mod env;
mod error;
pub mod experiment;
pub mod explain;
pub mod fact;
mod keyword;
pub mod learn;
pub mod memory;
// Public for the benchmarks alone.
#[doc(hidden)]
pub mod nn;
pub mod policy;
mod store;

#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "cli")]
pub mod formats;
#[cfg(feature = "cli")]
pub mod report;

pub use embed::{Decided, Evicted, Memory, Query, Step, Stored, Triple};
pub use error::{Error, Result};
pub use memory::{MemoryConfig, Rule};
pub use policy::{Method, Policy};
