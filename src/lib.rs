//! A bounded, inspectable knowledge-graph memory for agents.
#![forbid(unsafe_code)]
#![warn(missing_docs)]

pub mod agent;
pub mod env;
mod error;
pub mod experiment;
pub mod fact;
mod keyword;
pub mod learn;
pub mod memory;
#[doc(hidden)]
pub mod nn;
pub mod policy;
mod store;

pub use error::{Error, Result};
