//! What a user may say about a log's columns and times.

use super::columns::Columns;
use super::spelling::{DateOrder, TimeFormat};
use super::time::StepSize;
use crate::learning::env::log::Time;

/// How to read a log. The default suits most.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LogOptions {
    /// Headers other than the usual ones.
    pub columns: Columns,
    /// Groups times into steps. Without it, each distinct time is a step.
    pub step: Option<StepSize>,
    /// The order of day and month, for a log whose own dates do not settle it.
    pub dates: Option<DateOrder>,
    /// The spelling of the times, for a log where it is unusual or ambiguous.
    pub time_format: Option<TimeFormat>,
}

impl LogOptions {
    /// The span of a step, in words.
    pub(crate) fn step_size(&self) -> String {
        self.step.map_or_else(|| "each distinct time".into(), |step| step.to_string())
    }

    pub(super) fn step_of(&self, time: Time) -> Time {
        Time { billionths: self.step.map_or(time.billionths, |step| step.floor(time.billionths)), ..time }
    }
}
