//! The rows of the table.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use crate::Rule;
use crate::error::unknown;
use crate::learning::learn::{Consumer, Method};
use crate::learning::network::{Encoder, Mode};
use crate::{Error, Result};

/// A published figure.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Published {
    /// The mean.
    pub mean: f64,
    /// The standard deviation, where it is known.
    pub std: Option<f64>,
}

/// A rule, or a method to train. It parses from, and prints as, its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Row {
    /// A fixed rule.
    Rule(Rule),
    /// A learned method.
    Learned(Method),
}

impl Row {
    /// Every row.
    pub fn all() -> impl Iterator<Item = Self> {
        Rule::ALL.iter().copied().map(Self::Rule).chain(Method::all().map(Self::Learned))
    }

    /// The eleven rows of the paper's Table 1, and ours.
    pub fn table() -> Vec<Self> {
        let in_table = |row: &Self| match *row {
            Self::Learned(Method::Graph(encoder, mode)) => encoder == Encoder::Gcn || mode == Mode::LocalStm,
            Self::Learned(Method::Adaptive) => false,
            _ => true,
        };
        Self::all().filter(in_table).collect()
    }

    /// Whether the row is this project's own rather than the paper's.
    pub fn is_ours(self) -> bool {
        match self {
            Self::Rule(rule) => rule == Rule::Locations,
            Self::Learned(method) => !matches!(method, Method::Graph(..) | Method::Lstm | Method::Transformer),
        }
    }

    /// The published test score, of those that are available to us: `always` from the RoomKG
    /// paper, and the rest from Kim, François-Lavet and Cochez.
    pub fn published(self) -> Option<Published> {
        let (mean, std) = match self {
            Self::Rule(Rule::Always) => (29.68, Some(2.317)),
            Self::Rule(Rule::Novel) => (31.96, None),
            Self::Learned(Method::Graph(Encoder::Gcn, Mode::LocalStm)) => (38.92, None),
            Self::Learned(Method::Transformer) => (11.8, None),
            Self::Learned(Method::Lstm) => (7.6, None),
            _ => return None,
        };
        Some(Published { mean, std })
    }

    /// Roughly the tenths of a second that a run takes. It orders the work and weighs progress.
    pub(crate) fn cost(self) -> u64 {
        let Self::Learned(method) = self else { return 1 };
        ((10.0 * method.with(|algorithm| algorithm.cost())) as u64).max(1)
    }

    pub(crate) fn consumer(self) -> Consumer {
        match self {
            Self::Rule(_) => Consumer::Memory,
            Self::Learned(method) => Consumer::Method(method),
        }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rule(rule) => rule.fmt(f),
            Self::Learned(method) => method.fmt(f),
        }
    }
}

impl FromStr for Row {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.parse().map(Self::Rule).or_else(|_| text.parse().map(Self::Learned)).map_err(|_| {
            let names: Vec<String> = Self::all().map(|row| row.to_string()).collect();
            unknown("row", text, &names.iter().map(String::as_str).collect::<Vec<_>>())
        })
    }
}
