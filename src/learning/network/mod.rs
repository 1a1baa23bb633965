//! Networks that turn a memory state into decisions: the graph and sequence Q-networks, and our scorer.

pub(crate) mod graph;
mod lexicon;
pub(crate) mod q;
pub(crate) mod scorer;
pub(crate) mod sequence;

pub use graph::{Encoder, Mode};

use crate::Result;
use crate::error::ensure;
use crate::setting::SettingsReader;

/// The shape of a Q-network. The default is the paper's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Architecture {
    pub width: usize,
    pub depth: usize,
    /// Whether each node of the GCN also sends to itself.
    pub self_loops: bool,
}

impl Default for Architecture {
    fn default() -> Self {
        Self { width: 16, depth: 2, self_loops: false }
    }
}

impl Architecture {
    pub fn read(settings: &mut SettingsReader<'_>) -> Result<Self> {
        let paper = Self::default();
        let width = read_width(settings, paper.width)?;
        Ok(Self { width, depth: settings.within("depth", paper.depth, 1..=16, "encoder layers")?, ..paper })
    }
}

/// Multiples of 16 waste nothing.
pub(crate) fn read_width(settings: &mut SettingsReader<'_>, default: usize) -> Result<usize> {
    let width = settings.get("width", default, "length of embeddings and hidden vectors, even")?;
    ensure!(width % 2 == 0 && (2..=256).contains(&width), "width is {width}; it must be even, from 2 to 256");
    Ok(width)
}
