//! Reading a method's settings within their ranges.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::Result;
use crate::error::ensure;
use crate::setting::{SettingsReader, value_of};

impl SettingsReader<'_> {
    /// As [`Self::get`], refusing a value outside `range`.
    pub fn within<T>(
        &mut self,
        key: &'static str,
        default: T,
        range: RangeInclusive<T>,
        help: &'static str,
    ) -> Result<T>
    where
        T: FromStr<Err: Display> + Display + PartialOrd,
    {
        let value = self.get(key, default, help)?;
        ensure!(range.contains(&value), "{key} is {value}; it must be from {} to {}", range.start(), range.end());
        Ok(value)
    }

    /// As [`Self::get`], refusing anything but a positive number.
    pub fn positive(&mut self, key: &'static str, default: f64, help: &'static str) -> Result<f64> {
        let value = self.get(key, default, help)?;
        ensure!(value > 0.0 && value.is_finite(), "{key} is {value}; it must be a positive number");
        Ok(value)
    }

    /// The value given for `key`, if it is a sound one, without counting it as read.
    pub(crate) fn peek<T: FromStr>(&self, key: &str) -> Option<T> {
        value_of(self.given, key)?.trim().parse().ok()
    }
}
