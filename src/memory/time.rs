//! Times of day, as opposed to steps.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use chrono::{DateTime, Utc};

/// Microseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Time(pub i64);

impl Time {
    /// Before every other. The facts of logs and of early files have no time.
    pub const UNKNOWN: Self = Self(i64::MIN);
    /// The years 1 to 9999, which every front end can show.
    pub const EARLIEST: Self = Self(-62_135_596_800_000_000);
    pub const LATEST: Self = Self(253_402_300_799_999_999);

    #[inline]
    pub fn of(time: SystemTime) -> Self {
        let micros = |span: Duration| {
            let whole = i64::try_from(span.as_secs()).unwrap_or(i64::MAX).saturating_mul(1_000_000);
            whole.saturating_add(span.subsec_micros().into())
        };
        Self(time.duration_since(UNIX_EPOCH).map_or_else(|before| -micros(before.duration()), micros))
    }

    #[inline]
    pub fn known(self) -> Option<Self> {
        (self != Self::UNKNOWN).then_some(self)
    }

    #[inline]
    pub fn system(self) -> Option<SystemTime> {
        let span = Duration::from_micros(self.known()?.0.unsigned_abs());
        if self.0 < 0 { UNIX_EPOCH.checked_sub(span) } else { UNIX_EPOCH.checked_add(span) }
    }

    pub fn utc(self) -> Option<DateTime<Utc>> {
        DateTime::from_timestamp_micros(self.0)
    }
}
