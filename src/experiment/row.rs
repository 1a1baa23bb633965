//! The rows of the table.

use std::fmt;
use std::str::FromStr;

use super::Published;
use crate::error::unknown;
use crate::memory::Rule;
use crate::policy::{Encoder, Method, Mode};
use crate::{Error, Result};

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

    /// The eleven rows of the paper's Table 1, and our three.
    pub fn table() -> Vec<Self> {
        let in_table = |row: &Self| match *row {
            Self::Learned(Method::Graph(encoder, mode)) => encoder == Encoder::Gcn || mode == Mode::LocalStm,
            _ => true,
        };
        Self::all().filter(in_table).collect()
    }

    /// Whether the row is this project's own rather than the paper's.
    pub fn is_ours(self) -> bool {
        matches!(self, Self::Rule(Rule::Locations) | Self::Learned(Method::Gradient | Method::GradientJoint))
    }

    /// The published test score, of those that are available to us: `always` from the RoomKG
    /// paper, and the rest from Kim, François-Lavet and Cochez.
    pub fn published(self) -> Option<Published> {
        let (mean, std) = match self {
            Self::Rule(Rule::Always) => (29.68, Some(2.317)),
            Self::Rule(Rule::Novel) => (31.96, None),
            Self::Learned(Method::GCN_LOCAL_STM) => (38.92, None),
            Self::Learned(Method::Transformer) => (11.8, None),
            Self::Learned(Method::Lstm) => (7.6, None),
            _ => return None,
        };
        Some(Published { mean, std })
    }

    /// Roughly the tenths of a second that a run takes. It orders the work and weighs progress.
    pub(super) fn cost(self) -> u64 {
        let Self::Learned(method) = self else { return 1 };
        match method {
            Method::Graph(Encoder::Gcn, mode) => [7, 30][usize::from(mode.is_full())],
            Method::Graph(Encoder::Rgcn, mode) => [15, 110][usize::from(mode.is_full())],
            Method::Graph(Encoder::Stare, mode) => [25, 350][usize::from(mode.is_full())],
            Method::Gradient => 230,
            Method::Lstm => 380,
            Method::GradientJoint => 450,
            Method::Transformer => 1000,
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
