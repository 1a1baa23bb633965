//! The kinds of graph network, and acting with one.

use std::sync::Arc;

use super::Tables;
use super::state::GraphWriter;
use crate::Result;
use crate::codec::Parts;
use crate::fact::Vocabulary;
use crate::keyword::keywords;
use crate::learning::agent::{Briefing, Symbolic, Turn};
use crate::learning::network::Architecture;
use crate::learning::network::lexicon::Lexicon;
use crate::learning::network::q::{Actor, QAgent};
use crate::memory::{Curator, Decision, Stream, Values, View};
use crate::nn::{Layout, Params};

keywords! {
    /// A graph neural network.
    #[non_exhaustive]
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
    #[non_exhaustive]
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

#[derive(Clone, Debug)]
pub(crate) struct GraphDesign {
    pub(super) encoder: Encoder,
    pub(super) mode: Mode,
    pub(super) architecture: Architecture,
    pub(super) tables: Tables,
    pub(super) lexicon: Lexicon,
}

impl GraphDesign {
    pub fn new(encoder: Encoder, mode: Mode, architecture: Architecture, vocabulary: &Vocabulary) -> Self {
        let tables = Tables::new(vocabulary);
        Self { encoder, mode, architecture, tables, lexicon: Lexicon::new(vocabulary, tables.fallback()) }
    }

    pub fn curator(&self, params: Arc<Params<f32>>) -> GraphCurator {
        let actor = Actor::new(self.network(&mut Layout::default()), params);
        GraphCurator { actor, design: self.clone(), writer: GraphWriter::default() }
    }

    pub fn state_words(&self, in_view: f64, stored: f64) -> f64 {
        let per_entry = if self.encoder == Encoder::Stare { 8.0 } else { 4.0 };
        8.0 * in_view + if self.mode.is_full() { per_entry * stored } else { 0.0 }
    }
}

impl QAgent for Symbolic<GraphCurator> {
    fn actor(&self) -> &Actor {
        &self.curator.actor
    }

    fn actor_mut(&mut self) -> &mut Actor {
        &mut self.curator.actor
    }

    fn see_last(&mut self, turn: Turn<'_>) {
        let GraphCurator { actor, design, writer } = &mut self.curator;
        writer.write(design, &View::new(turn.observation, &self.memory), &mut actor.state);
    }

    fn save(&self, parts: &mut Parts) {
        Symbolic::save(self, parts);
    }

    fn restore(&mut self, briefing: Briefing<'_>, parts: &mut Parts) -> Result<()> {
        Symbolic::restore(self, briefing, parts)
    }
}

/// Keeps the facts whose Q-value for keeping is at least that for dropping.
pub(crate) struct GraphCurator {
    actor: Actor,
    design: GraphDesign,
    writer: GraphWriter,
}

impl Curator for GraphCurator {
    fn transfer(&mut self, view: &View<'_>, _: &mut Stream, decisions: &mut Vec<Decision>) {
        self.writer.write(&mut self.design, view, &mut self.actor.state);
        self.actor.choose();
        let values = self.actor.values();
        // The Global modes have one action, for every fact.
        let chosen = self.actor.actions.iter().zip(&values.items).cycle().take(view.facts.len());
        decisions.extend(chosen.map(|(&action, &row)| {
            let [keep, drop] = [0, 1].map(|action| values.q[values.index(row, action)]);
            Decision { keep: action == 0, values: Some(Values { keep, drop }) }
        }));
    }
}
