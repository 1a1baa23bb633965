//! Everything about a Q-network but its weights.

use std::sync::Arc;

use crate::learning::agent::Symbolic;
use crate::learning::network::graph::GraphDesign;
use crate::learning::network::q::{QAgent, QNetwork};
use crate::learning::network::sequence::{self, SequenceDesign};
use crate::memory::MemoryConfig;
use crate::nn::{Layout, Params, Real};

pub(super) enum QDesign {
    Graph(GraphDesign),
    Sequence(SequenceDesign),
}

impl QDesign {
    /// A fresh network, which declares its tensors in `layout`.
    pub fn network<T: Real>(&self, layout: &mut Layout) -> Box<dyn QNetwork<T>> {
        match self {
            Self::Graph(design) => design.network(layout),
            Self::Sequence(design) => design.network(layout),
        }
    }

    pub fn layout(&self) -> Layout {
        let mut layout = Layout::default();
        self.network::<f32>(&mut layout);
        layout
    }

    /// An agent that acts greedily by these weights.
    pub fn agent(&self, params: Arc<Params<f32>>, memory: MemoryConfig) -> Box<dyn QAgent> {
        match self {
            Self::Graph(design) => Box::new(Symbolic::new(memory, design.curator(params))),
            Self::Sequence(design) => Box::new(design.agent(params)),
        }
    }

    /// Roughly the words in a state, with this many facts in view and this many stored.
    pub fn state_words(&self, in_view: f64, stored: f64) -> f64 {
        match self {
            Self::Graph(design) => design.state_words(in_view, stored),
            Self::Sequence(_) => sequence::STATE_WORDS,
        }
    }
}
