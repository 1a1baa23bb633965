//! Learning what to keep, on any task: environments, episodes, agents, networks, learners, logs and
//! scoring. It knows no benchmark.

pub mod agent;
pub mod env;
pub mod explain;
pub mod files;
pub mod forecast;
#[cfg(feature = "formats")]
pub mod formats;
pub mod layers;
pub mod learn;
pub mod network;
pub mod score;
pub mod transfer;
mod twister;
