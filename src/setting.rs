//! Settings as text. The line that reads a setting is its one declaration: flags, `--set`, help and
//! the records in files all come from running such lines.

use std::fmt::Display;
use std::str::FromStr;

use crate::{Error, Result};

/// Settings as keys and values.
pub(crate) type Record = Vec<(String, String)>;

/// The value of `key` in a record.
pub(crate) fn value_of<'a>(record: &'a [(String, String)], key: &str) -> Option<&'a str> {
    record.iter().find(|(known, _)| known == key).map(|(_, value)| value.as_str())
}

/// A setting that was read.
#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub key: &'static str,
    pub value: String,
    pub help: &'static str,
}

/// Hands out the values that the user gave, and notes which settings were asked for. A setting that
/// was given and never asked for is refused.
#[derive(Debug)]
pub struct SettingsReader<'a> {
    pub(crate) given: &'a [(String, String)],
    pub(crate) read: Vec<Setting>,
}

impl<'a> SettingsReader<'a> {
    pub(crate) fn new(given: &'a [(String, String)]) -> Self {
        Self { given, read: Vec::new() }
    }

    /// The value of `key`, or else `default`. `help` says what it means.
    pub fn get<T>(&mut self, key: &'static str, default: T, help: &'static str) -> Result<T>
    where
        T: FromStr<Err: Display> + Display,
    {
        let parse = |text: &str| {
            let refuse = |error| Error::Invalid(format!("cannot set {key} to {text:?}: {error} ({help})"));
            text.trim().parse().map_err(refuse)
        };
        let value = value_of(self.given, key).map_or(Ok(default), parse)?;
        if self.read.iter().all(|setting| setting.key != key) {
            self.read.push(Setting { key, value: value.to_string(), help });
        }
        Ok(value)
    }

    /// Every setting that was read, with its value.
    pub(crate) fn record(&self) -> Record {
        self.read.iter().map(|setting| (setting.key.to_owned(), setting.value.clone())).collect()
    }
}
