//! Learned policies: from a memory state to decisions.

mod blueprint;
mod graph;
mod lexicon;
mod method;
mod network;
pub(crate) mod scorer;
mod sequence;

use std::path::Path;
use std::sync::Arc;

pub(crate) use blueprint::{Blueprint, Decider, Networks};
pub(crate) use graph::GraphCurator;
use lexicon::Lexicon;
pub use method::{Architecture, Encoder, Method, Mode, Omission};
pub(crate) use network::{Actor, Exploration, Pass, QNetwork};
pub(crate) use sequence::{History, Reader};
use serde::{Deserialize, Serialize};

use crate::fact::Vocabulary;
use crate::memory::{Curator, MemoryConfig, Rule};
use crate::nn::{Layout, Params, SavedTensor};
use crate::store::{self, Kind};
use crate::{Error, Result};

/// What all the weights of one run have in common.
#[derive(Debug)]
struct Frame {
    blueprint: Blueprint,
    layout: Layout,
    lexicon: Lexicon,
    memory: MemoryConfig,
    settings: Vec<(String, String)>,
}

/// A trained policy, with its vocabulary and settings.
///
/// It never changes, and cloning it is cheap, so one policy can serve many memories and threads.
/// A name outside its vocabulary uses a fallback embedding that all such names share.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Saved", into = "Saved")]
pub struct Policy {
    frame: Arc<Frame>,
    params: Arc<Params<f32>>,
}

impl Policy {
    /// A policy with freshly drawn weights.
    pub(crate) fn untrained(
        blueprint: Blueprint,
        memory: MemoryConfig,
        settings: Vec<(String, String)>,
        rng: &mut impl rand::Rng,
    ) -> Self {
        let frame = Frame::new(blueprint, memory, settings);
        Self { params: Arc::new(frame.layout.initial(rng)), frame }
    }

    /// The same policy with a copy of other weights.
    pub(crate) fn with_params(&self, params: &Params<f32>) -> Self {
        Self { frame: self.frame.clone(), params: Arc::new(params.clone()) }
    }

    /// Reads a policy file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        store::load(path.as_ref(), Kind::Policy)
    }

    /// Writes a policy file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        store::save(path.as_ref(), Kind::Policy, self)
    }

    /// The method that trained it.
    pub fn method(&self) -> Method {
        self.frame.blueprint.method
    }

    /// The number of trainable parameters.
    pub fn parameters(&self) -> usize {
        self.frame.layout.parameters()
    }

    /// The names that have embeddings of their own.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.frame.blueprint.vocabulary
    }

    /// The memory settings that it was trained with.
    pub fn memory(&self) -> MemoryConfig {
        self.frame.memory
    }

    /// Every setting of its training, and the seed, as keys and values.
    pub fn settings(&self) -> &[(String, String)] {
        &self.frame.settings
    }

    pub(crate) fn blueprint(&self) -> &Blueprint {
        &self.frame.blueprint
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.frame.layout
    }

    pub(crate) fn params(&self) -> &Params<f32> {
        &self.params
    }

    pub(crate) fn decider(&self) -> Decider {
        self.frame.blueprint.decider(self.frame.lexicon.clone(), self.params.clone())
    }
}

impl Frame {
    fn new(blueprint: Blueprint, memory: MemoryConfig, settings: Vec<(String, String)>) -> Arc<Self> {
        Arc::new(Self { layout: blueprint.build::<f32>().1, lexicon: blueprint.lexicon(), blueprint, memory, settings })
    }
}

/// A policy as it is written to a file.
#[derive(Serialize, Deserialize)]
struct Saved {
    blueprint: Blueprint,
    memory: MemoryConfig,
    settings: Vec<(String, String)>,
    tensors: Vec<SavedTensor<f32>>,
}

impl From<Policy> for Saved {
    fn from(Policy { frame, params }: Policy) -> Self {
        let tensors = frame.layout.export(&params);
        Self { blueprint: frame.blueprint.clone(), memory: frame.memory, settings: frame.settings.clone(), tensors }
    }
}

impl TryFrom<Saved> for Policy {
    type Error = Error;

    fn try_from(Saved { blueprint, memory, settings, tensors }: Saved) -> Result<Self> {
        blueprint.validate()?;
        memory.validate()?;
        let frame = Frame::new(blueprint, memory, settings);
        let params =
            frame.layout.import(&tensors).ok_or_else(|| Error::Invalid("weights of another network".into()))?;
        Ok(Self { frame, params: Arc::new(params) })
    }
}

/// What decides a memory's contents: a fixed rule or a learned policy.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Transfer {
    /// A fixed rule.
    Rule(Rule),
    /// A learned policy.
    Policy(Policy),
}

impl From<Rule> for Transfer {
    fn from(rule: Rule) -> Self {
        Self::Rule(rule)
    }
}

impl From<Policy> for Transfer {
    fn from(policy: Policy) -> Self {
        Self::Policy(policy)
    }
}

impl Transfer {
    /// The name of the rule, or of the policy's method.
    pub fn name(&self) -> String {
        match self {
            Self::Rule(rule) => rule.to_string(),
            Self::Policy(policy) => policy.method().to_string(),
        }
    }

    /// A curator that decides this way. The LSTM and Transformer baselines cannot be one.
    pub fn curator(&self) -> Result<Box<dyn Curator + Send>> {
        self.curator_or_reader().map_err(|_| {
            Error::Invalid(format!(
                "a {} policy keeps no memory of facts, so it makes no keep-or-drop decisions; use another policy",
                self.name()
            ))
        })
    }

    pub(crate) fn curator_or_reader(&self) -> std::result::Result<Box<dyn Curator + Send>, Box<Reader>> {
        match self {
            Self::Rule(rule) => Ok(Box::new(*rule)),
            Self::Policy(policy) => match policy.decider() {
                Decider::Graph(curator) => Ok(curator),
                Decider::Scoring(curator) => Ok(curator),
                Decider::Sequence(reader) => Err(reader),
            },
        }
    }
}
