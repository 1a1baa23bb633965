//! The bounded memory: its store of entries, the curators that decide for it, and [`Memory`], which
//! wraps them in plain strings.

pub(crate) mod adaptive;
mod config;
mod curator;
pub mod fact;
pub(crate) mod file;
mod front;
mod line;
pub(crate) mod nn;
mod predictor;
mod recall;
mod relations;
mod rule;
mod store;
mod stream;
mod text;
mod time;
mod turtle;

pub use crate::codec::Parts;
pub use config::{Eviction, MemoryConfig, Ranking, Repeats};
#[cfg(feature = "learn")]
pub(crate) use curator::Flags;
pub use curator::{Curator, CuratorKind, Decision, Observation, Request, Values, View};
pub(crate) use front::unlocked;
pub use front::{Details, Memory, MemoryBuilder};
pub use line::Line;
pub use relations::Relations;
pub use rule::Rule;
pub(crate) use store::{Arrival, NO_NOTES, Notes, SavedEntry, SavedStore};
pub use store::{Change, Entry, EntryId, LongTerm, Matches};
#[cfg(feature = "learn")]
pub(crate) use stream::Generator;
pub use stream::Stream;
pub(crate) use stream::{SavedStream, Tie};
pub use text::{Decided, Evicted, Prediction, Query, Step, Stored, Triple};
pub(crate) use time::Time;
pub use turtle::turtle;
#[cfg(feature = "sqlite")]
pub(crate) use {
    front::{Clock, OWN_CURATOR, PendingLearning, Progress},
    store::Standing,
};
