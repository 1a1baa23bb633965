//! Text formats: fact logs, and the CSV that we write. `docs/logs.md` describes logs.

mod cells;
mod clock;
mod header;
mod lines;
mod log;
mod rows;
mod table;
mod time;

pub use header::Columns;
pub use log::{LogOptions, read_log};
pub(crate) use log::{TextStep, stream_log};
pub(crate) use table::{DECISION_COLUMNS, csv_text, decision_cells};
pub use time::{DateOrder, StepSize};
