//! The tests of the public interface. They are one program, so that what they share is compiled once and
//! they all run side by side.

mod adaptive;
#[cfg(feature = "cli")]
mod command;
#[path = "../common/mod.rs"]
mod common;
mod embed;
mod environments;
mod explain;
mod files;
#[cfg(feature = "cli")]
mod forecast;
#[cfg(feature = "formats")]
mod formats;
mod guarantees;
mod layers;
mod memory;
mod moves;
mod predict;
mod quiz;
#[cfg(feature = "cli")]
mod reproduce;
mod roomkg;
#[cfg(feature = "cli")]
mod scores;
mod training;
#[cfg(all(unix, feature = "cli"))]
mod writing;
