//! The learned methods, and the shape of their networks.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{ensure, unknown};
use crate::keyword::keywords;
use crate::{Error, Result};

keywords! {
    /// A graph neural network.
    pub enum Encoder as "encoder" {
        /// Sums messages from heads to tails.
        Gcn = "gcn",
        /// Has weights for each relation.
        Rgcn = "rgcn",
        /// Also reads the annotations.
        Stare = "stare",
    }
}

keywords! {
    /// What a graph network sees, and how many decisions it makes in a step.
    pub enum Mode as "mode" {
        /// One decision for each fact, from short-term memory.
        LocalStm = "local-stm",
        /// One decision for each fact, from both memories.
        LocalFull = "local-full",
        /// One decision for all facts, from short-term memory.
        GlobalStm = "global-stm",
        /// One decision for all facts, from both memories.
        GlobalFull = "global-full",
    }
}

impl Mode {
    pub(crate) fn is_global(self) -> bool {
        matches!(self, Self::GlobalStm | Self::GlobalFull)
    }

    pub(crate) fn is_full(self) -> bool {
        matches!(self, Self::LocalFull | Self::GlobalFull)
    }
}

/// A way to learn a policy. It parses from, and prints as, a row's name such as `gcn-local-stm`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Method {
    /// The paper's per-item DQN over a graph of the memory.
    Graph(Encoder, Mode),
    /// The end-to-end LSTM baseline, which has no symbolic memory.
    Lstm,
    /// The end-to-end Transformer baseline, which has no symbolic memory.
    Transformer,
    /// Ours: transfer learned by policy gradient.
    #[default]
    Gradient,
    /// Ours: transfer, eviction and the ranking of answers, learned together.
    GradientJoint,
}

impl Method {
    /// The paper's best method.
    pub const GCN_LOCAL_STM: Self = Self::Graph(Encoder::Gcn, Mode::LocalStm);

    /// Every method.
    pub fn all() -> impl Iterator<Item = Self> {
        let graphs = Encoder::ALL.iter().flat_map(|&e| Mode::ALL.iter().map(move |&mode| Self::Graph(e, mode)));
        graphs.chain([Self::Lstm, Self::Transformer, Self::Gradient, Self::GradientJoint])
    }

    /// Whether it learns by policy gradient rather than by DQN.
    pub fn is_gradient(self) -> bool {
        matches!(self, Self::Gradient | Self::GradientJoint)
    }

    /// Whether it reads a history of facts instead of keeping a memory.
    pub fn is_sequence(self) -> bool {
        matches!(self, Self::Lstm | Self::Transformer)
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Graph(encoder, mode) => f.pad(&format!("{encoder}-{mode}")),
            Self::Lstm => f.pad("lstm"),
            Self::Transformer => f.pad("transformer"),
            Self::Gradient => f.pad("gradient"),
            Self::GradientJoint => f.pad("gradient-joint"),
        }
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::all().find(|method| method.to_string().eq_ignore_ascii_case(text.trim())).ok_or_else(|| {
            let names: Vec<String> = Self::all().map(String::from).collect();
            unknown("method", text, &names.iter().map(String::as_str).collect::<Vec<_>>())
        })
    }
}

impl From<Method> for String {
    fn from(method: Method) -> Self {
        method.to_string()
    }
}

impl TryFrom<String> for Method {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

keywords! {
    /// A part of the gradient policies to leave out, to measure what it is worth.
    pub enum Omission as "part to leave out" {
        /// The whole method.
        Nothing = "nothing",
        /// The embeddings of heads and tails.
        Names = "names",
        /// The ages of entries.
        Ages = "ages",
        /// The counts of copies, conflicts and recalls.
        Counts = "counts",
        /// The environment's own flags.
        Flags = "flags",
        /// Learned eviction.
        Eviction = "eviction",
        /// Learned ranking.
        Ranking = "ranking",
    }
}

/// The shape of a network. The default is the paper's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Architecture {
    /// The length of embeddings and hidden vectors. It must be even; multiples of 16 waste nothing.
    pub width: usize,
    /// The number of encoder layers.
    pub depth: usize,
    /// Whether each node of the GCN also sends to itself.
    pub self_loops: bool,
    /// What the gradient policies do without.
    pub without: Omission,
}

impl Default for Architecture {
    fn default() -> Self {
        Self { width: 16, depth: 2, self_loops: false, without: Omission::Nothing }
    }
}

impl Architecture {
    pub(crate) fn validate(&self) -> Result<()> {
        let Self { width, depth, .. } = *self;
        ensure!(width % 2 == 0 && (2..=256).contains(&width), "width is {width}; it must be even, from 2 to 256");
        ensure!((1..=16).contains(&depth), "depth is {depth}; it must be 1 to 16");
        Ok(())
    }
}
