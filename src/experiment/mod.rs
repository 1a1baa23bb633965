//! Rows, the scoring protocol, statistics, saved runs, and runs in parallel.

mod row;
mod runs;
mod schedule;
mod summary;
mod task;

pub use row::Row;
#[cfg(feature = "cli")]
pub(crate) use runs::BUILD;
pub use runs::{Event, Experiment, Shard};
pub use summary::{Published, RowSummary};
pub use task::{Cell, FRESH, Learned, Outcome, Task};

pub use crate::learning::score::{Played, Protocol, Score};
