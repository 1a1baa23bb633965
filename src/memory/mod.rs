//! The bounded memory: its store of entries, the curators that decide for it, and [`Memory`], which
//! wraps them in plain strings.

pub(crate) mod adaptive;
mod config;
mod curator;
pub mod fact;
mod front;
// Public for the benchmarks alone.
#[doc(hidden)]
pub mod nn;
mod relations;
mod store;
mod stream;
mod text;
mod turtle;

pub use config::{Eviction, MemoryConfig, Ranking, Repeats};
pub(crate) use curator::Flags;
pub use curator::{Curator, Decision, Observation, Request, Values, View};
pub(crate) use front::unlocked;
pub use front::{Memory, MemoryBuilder};
pub use relations::Relations;
pub use store::{Change, Entry, EntryId, LongTerm, Matches};
pub(crate) use store::{SavedEntry, SavedStore};
pub use stream::Stream;
pub(crate) use stream::{SavedStream, Tie};
pub use text::{Decided, Evicted, Prediction, Query, Step, Stored, Triple};
pub use turtle::turtle;
