//! The DQN methods, which differ only in their network.

use std::sync::Arc;

use super::design::QDesign;
use super::{DqnLearner, DqnSettings};
use crate::Result;
use crate::learning::agent::Agent;
use crate::learning::learn::{Algorithm, Blueprint, Learner, Method, Model, Run};
use crate::learning::network::graph::GraphDesign;
use crate::learning::network::sequence::{Sequence, SequenceDesign};
use crate::learning::network::{Architecture, Encoder, Mode};
use crate::memory::{Curator, MemoryConfig};
use crate::nn::{Layout, Params, SavedTensor};
use crate::setting::SettingsReader;

#[derive(Clone, Copy)]
pub(in crate::learning::learn) enum DqnMethod {
    /// A keep or a drop for each fact, from a graph of the memory.
    Graph(Encoder, Mode),
    /// An answer and a move together, from the latest facts.
    Sequence(Sequence),
}

impl DqnMethod {
    fn architecture(self, settings: &mut SettingsReader<'_>) -> Result<Architecture> {
        let mut architecture = Architecture::read(settings)?;
        if let Self::Graph(Encoder::Gcn, _) = self {
            let help = "whether each node also sends to itself: true or false";
            architecture.self_loops = settings.get("self-loops", false, help)?;
        }
        Ok(architecture)
    }

    fn design(self, blueprint: &Blueprint) -> Result<QDesign> {
        let architecture = self.architecture(&mut blueprint.settings())?;
        let Blueprint { vocabulary, choices, .. } = blueprint;
        Ok(match self {
            Self::Graph(encoder, mode) => QDesign::Graph(GraphDesign::new(encoder, mode, architecture, vocabulary)),
            Self::Sequence(kind) => {
                QDesign::Sequence(SequenceDesign::new(kind, architecture, vocabulary, choices.as_ref())?)
            }
        })
    }
}

impl Algorithm for DqnMethod {
    fn name(&self) -> String {
        match self {
            Self::Graph(encoder, mode) => format!("{encoder}-{mode}"),
            Self::Sequence(kind) => kind.to_string(),
        }
    }

    fn declare(&self, settings: &mut SettingsReader<'_>) -> Result<()> {
        self.architecture(settings)?;
        DqnSettings::read(settings).map(drop)
    }

    fn start<'e>(&self, run: Run<'e>) -> Result<Box<dyn Learner + 'e>> {
        Ok(Box::new(DqnLearner::new(self.design(&run.blueprint)?, run)?))
    }

    fn model(&self, blueprint: &Blueprint, weights: &[SavedTensor]) -> Result<Box<dyn Model>> {
        let design = self.design(blueprint)?;
        let layout = design.layout();
        Ok(Box::new(QModel { design, params: Arc::new(layout.import(weights)?), parameters: layout.parameters() }))
    }

    fn has_memory(&self) -> bool {
        matches!(self, Self::Graph(..))
    }

    fn cost(&self) -> f64 {
        match self {
            Self::Graph(Encoder::Gcn, mode) if mode.is_full() => 3.0,
            Self::Graph(Encoder::Gcn, _) => 0.7,
            Self::Graph(Encoder::Rgcn, mode) if mode.is_full() => 11.0,
            Self::Graph(Encoder::Rgcn, _) => 1.5,
            Self::Graph(Encoder::Stare, mode) if mode.is_full() => 35.0,
            Self::Graph(Encoder::Stare, _) => 2.5,
            Self::Sequence(Sequence::Lstm) => 58.0,
            Self::Sequence(Sequence::Transformer) => 150.0,
        }
    }
}

/// A design with its weights.
struct QModel {
    design: QDesign,
    params: Arc<Params<f32>>,
    parameters: usize,
}

impl Model for QModel {
    fn curator(&self) -> Option<Box<dyn Curator + Send>> {
        let QDesign::Graph(design) = &self.design else { return None };
        Some(Box::new(design.curator(self.params.clone())))
    }

    fn agent(&self, memory: MemoryConfig) -> Box<dyn Agent + Send> {
        self.design.agent(self.params.clone(), memory)
    }

    fn parameters(&self) -> Option<usize> {
        Some(self.parameters)
    }
}

/// The tensors of a DQN method, or `None` for any other.
pub(crate) fn q_layout(method: Method, blueprint: &Blueprint) -> Result<Option<Layout>> {
    let method = match method {
        Method::Graph(encoder, mode) => DqnMethod::Graph(encoder, mode),
        Method::Lstm => DqnMethod::Sequence(Sequence::Lstm),
        Method::Transformer => DqnMethod::Sequence(Sequence::Transformer),
        _ => return Ok(None),
    };
    Ok(Some(method.design(blueprint)?.layout()))
}
