//! The bounded memory: its store of entries, the curators that decide for it, and [`Memory`], which
//! wraps them in plain strings.

mod config;
mod curator;
pub mod fact;
mod front;
// Public for the benchmarks alone.
#[doc(hidden)]
pub mod nn;
mod store;
mod stream;
mod turtle;

pub use config::{Eviction, MemoryConfig, Ranking, Repeats};
pub use curator::{Curator, Decision, Features, Observation, Rule, Values, View};
pub use front::{Decided, Evicted, Memory, Query, Step, Stored, Triple};
pub use store::{Change, Entry, EntryId, LongTerm, Matches, Ranked};
pub use stream::Stream;
pub use turtle::turtle;
