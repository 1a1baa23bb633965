//! Rows, the scoring protocol, statistics, saved runs, and runs in parallel.

mod protocol;
mod score;
mod summary;

pub use protocol::Protocol;
pub use score::{Played, Score};
pub use summary::{Published, RowSummary};
