//! The two families of DQN methods.

use std::sync::Arc;

use super::{DqnLearner, DqnSettings};
use crate::Result;
use crate::learning::agent::Agent;
use crate::learning::learn::{Algorithm, Blueprint, Learner, Method, Model, Run};
use crate::learning::network::graph::GraphDesign;
use crate::learning::network::q::QDesign;
use crate::learning::network::sequence::{Sequence, SequenceDesign};
use crate::learning::network::{Architecture, Encoder, Mode};
use crate::memory::{Curator, MemoryConfig};
use crate::nn::{Layout, Params, SavedTensor};
use crate::setting::SettingsReader;

/// A design with its weights.
struct Weighted<D> {
    design: D,
    params: Arc<Params<f32>>,
    parameters: usize,
}

impl<D: QDesign> Weighted<D> {
    fn new(design: D, weights: &[SavedTensor]) -> Result<Self> {
        let layout = design.network::<f32>().1;
        Ok(Self { design, params: Arc::new(layout.import(weights)?), parameters: layout.parameters() })
    }
}

/// A keep or a drop for each fact, from a graph of the memory.
pub(in crate::learning::learn) struct GraphDqn(pub Encoder, pub Mode);

impl GraphDqn {
    fn architecture(&self, settings: &mut SettingsReader<'_>) -> Result<Architecture> {
        let architecture = Architecture::read(settings)?;
        let help = "whether each node also sends to itself: true or false";
        Ok(Architecture {
            self_loops: self.0 == Encoder::Gcn && settings.get("self-loops", false, help)?,
            ..architecture
        })
    }

    fn design(&self, blueprint: &Blueprint) -> Result<GraphDesign> {
        Ok(GraphDesign::new(self.0, self.1, self.architecture(&mut blueprint.settings())?, &blueprint.vocabulary))
    }
}

impl Algorithm for GraphDqn {
    fn name(&self) -> String {
        format!("{}-{}", self.0, self.1)
    }

    fn declare(&self, settings: &mut SettingsReader<'_>) -> Result<()> {
        self.architecture(settings)?;
        DqnSettings::read(settings).map(drop)
    }

    fn start<'e>(&self, run: Run<'e>) -> Result<Box<dyn Learner + 'e>> {
        Ok(Box::new(DqnLearner::new(self.design(&run.blueprint)?, run)?))
    }

    fn model(&self, blueprint: &Blueprint, weights: &[SavedTensor]) -> Result<Box<dyn Model>> {
        Ok(Box::new(Weighted::new(self.design(blueprint)?, weights)?))
    }

    fn cost(&self) -> f64 {
        let by_mode = match self.0 {
            Encoder::Gcn => [0.7, 3.0],
            Encoder::Rgcn => [1.5, 11.0],
            Encoder::Stare => [2.5, 35.0],
        };
        by_mode[usize::from(self.1.is_full())]
    }
}

impl Model for Weighted<GraphDesign> {
    fn curator(&self) -> Option<Box<dyn Curator + Send>> {
        Some(Box::new(self.design.curator(self.params.clone())))
    }

    fn parameters(&self) -> Option<usize> {
        Some(self.parameters)
    }
}

/// An answer and a move together, from the latest facts.
pub(in crate::learning::learn) struct SequenceDqn(pub Sequence);

impl SequenceDqn {
    fn design(&self, blueprint: &Blueprint) -> Result<SequenceDesign> {
        let architecture = Architecture::read(&mut blueprint.settings())?;
        SequenceDesign::new(self.0, architecture, &blueprint.vocabulary, blueprint.choices.as_ref())
    }
}

impl Algorithm for SequenceDqn {
    fn name(&self) -> String {
        self.0.to_string()
    }

    fn declare(&self, settings: &mut SettingsReader<'_>) -> Result<()> {
        Architecture::read(settings)?;
        DqnSettings::read(settings).map(drop)
    }

    fn start<'e>(&self, run: Run<'e>) -> Result<Box<dyn Learner + 'e>> {
        Ok(Box::new(DqnLearner::new(self.design(&run.blueprint)?, run)?))
    }

    fn model(&self, blueprint: &Blueprint, weights: &[SavedTensor]) -> Result<Box<dyn Model>> {
        Ok(Box::new(Weighted::new(self.design(blueprint)?, weights)?))
    }

    fn has_memory(&self) -> bool {
        false
    }

    fn cost(&self) -> f64 {
        if self.0 == Sequence::Lstm { 58.0 } else { 150.0 }
    }
}

impl Model for Weighted<SequenceDesign> {
    fn curator(&self) -> Option<Box<dyn Curator + Send>> {
        None
    }

    fn agent(&self, memory: MemoryConfig) -> Box<dyn Agent + Send> {
        Box::new(self.design.agent(self.params.clone(), memory))
    }
}

/// The tensors of a DQN method, or `None` for any other.
pub(crate) fn q_layout(method: Method, blueprint: &Blueprint) -> Result<Option<Layout>> {
    Ok(match method {
        Method::Graph(encoder, mode) => Some(GraphDqn(encoder, mode).design(blueprint)?.network::<f32>().1),
        Method::Lstm => Some(SequenceDqn(Sequence::Lstm).design(blueprint)?.network::<f32>().1),
        Method::Transformer => Some(SequenceDqn(Sequence::Transformer).design(blueprint)?.network::<f32>().1),
        _ => None,
    })
}
