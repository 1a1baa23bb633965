//! Rows, the scoring protocol, statistics, saved runs, and runs in parallel.

mod protocol;
mod row;
mod runs;
mod schedule;
mod score;
mod summary;
mod task;

pub use protocol::Protocol;
pub use row::Row;
#[cfg(feature = "cli")]
pub(crate) use runs::BUILD;
pub use runs::{Event, Experiment, Shard};
pub use score::{Played, Score};
pub use summary::{Published, RowSummary};
pub use task::{Cell, FRESH, Learned, Outcome, Task};
