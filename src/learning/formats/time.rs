//! Exact times: numbers, labels, and spans that make a step.

use std::fmt;
use std::str::FromStr;

use chrono::DateTime;

use crate::learning::env::log::Time;
use crate::{Error, Result};

/// The billionths in 1, or in a second.
pub(super) const UNIT: i128 = 1_000_000_000;
const DAY: i128 = 86_400 * UNIT;

/// A decimal number in billionths, to the nearest. An `f64` would lose the last digits of `1700000000.000000001`.
pub(super) fn number(text: &str) -> Option<i128> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let unsigned = mantissa.strip_prefix(['+', '-']).unwrap_or(mantissa);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let digits = || whole.bytes().chain(fraction.bytes());
    if digits().next().is_none() || !digits().all(|digit| digit.is_ascii_digit()) {
        return None;
    }
    // Down to the tenth decimal, which decides the rounding.
    let places = whole.len() as i64 + i64::from(exponent.parse::<i16>().ok()?) + 10;
    let mut padded = digits().chain(std::iter::repeat(b'0')).take(places.max(0) as usize);
    let tenths = padded.try_fold(0i128, |sum, digit| sum.checked_mul(10)?.checked_add((digit - b'0').into()))?;
    Some(tenths.checked_add(5)? / if mantissa.starts_with('-') { -10 } else { 10 })
}

/// A time in one spelling, whatever the file's was.
pub(super) fn label(Time { billionths, is_date }: Time) -> String {
    let seconds = i64::try_from(billionths.div_euclid(UNIT)).ok().filter(|_| is_date);
    match seconds.and_then(|seconds| DateTime::from_timestamp(seconds, billionths.rem_euclid(UNIT) as u32)) {
        Some(moment) if billionths % DAY == 0 => moment.date_naive().to_string(),
        Some(moment) => moment.naive_utc().to_string(),
        None => {
            let sign = if billionths < 0 { "-" } else { "" };
            let text = format!("{sign}{}.{:09}", billionths.abs() / UNIT, billionths.abs() % UNIT);
            text.trim_end_matches('0').trim_end_matches('.').to_owned()
        }
    }
}

/// The span of time that makes one step. It parses from `30s`, `15m`, `6h`, `1d` or `1w` for
/// dates, and from a plain number for times that are numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StepSize {
    span: i128,
    pub(super) for_dates: bool,
}

impl StepSize {
    /// The start of the step that `time` is in. Days start at midnight UTC, and weeks on Monday.
    pub(super) fn floor(self, time: i128) -> i128 {
        let monday = if self.for_dates && self.span % (7 * DAY) == 0 { 4 * DAY } else { 0 };
        time - (time - monday).rem_euclid(self.span)
    }
}

/// In the largest unit that it is a whole number of.
impl fmt::Display for StepSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [(7 * 86_400, "w"), (86_400, "d"), (3600, "h"), (60, "m")];
        let whole = units.into_iter().find(|(seconds, _)| self.span % (seconds * UNIT) == 0).unwrap_or((1, "s"));
        let (seconds, unit) = if self.for_dates { whole } else { (1, "") };
        write!(f, "{}{unit}", label(Time { billionths: self.span / seconds, is_date: false }))
    }
}

impl FromStr for StepSize {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let count = text.trim_end_matches(char::is_alphabetic);
        let seconds = match &text[count.len()..] {
            "" | "s" | "S" => Some(1),
            "m" | "min" => Some(60),
            "h" | "H" => Some(3600),
            "d" | "D" => Some(86_400),
            "w" | "W" => Some(7 * 86_400),
            _ => None,
        };
        let span = number(count.trim()).zip(seconds).and_then(|(count, seconds)| count.checked_mul(seconds));
        let span = span.filter(|span| (1..1 << 100).contains(span)).ok_or_else(|| {
            Error::Invalid(format!(
                "{text:?} is not a step; write a positive number, with s, m, h, d or w after it if times are dates"
            ))
        })?;
        Ok(Self { span, for_dates: count != text })
    }
}
