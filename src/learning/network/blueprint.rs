//! Everything about a policy but its weights, and the networks built from that.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::graph::{self, GraphCurator, GraphWriter, Tables};
use super::lexicon::{Lexicon, Rows};
use super::network::{Actor, QNetwork};
use super::scorer::{self, Describer, MAX_NAMES, Scorers, ScoringCurator, Table};
use super::sequence::{self, Reader, TOKEN_LIMITS};
use super::{Architecture, Method};
use crate::Result;
use crate::env::Choices;
use crate::error::ensure;
use crate::fact::Vocabulary;
use crate::nn::{Layout, Params, Real};

const MAX_ACTIONS: usize = 1 << 16;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Blueprint {
    pub method: Method,
    pub architecture: Architecture,
    pub vocabulary: Vocabulary,
    /// For the sequence baselines only.
    pub choices: Option<Choices>,
}

/// The networks of a method.
pub(crate) enum Networks<T> {
    Q(Box<dyn QNetwork<T>>),
    Scorers(Box<Scorers<T>>),
}

/// A policy at work.
pub(crate) enum Decider {
    Graph(Box<GraphCurator>),
    Scoring(Box<ScoringCurator>),
    Sequence(Box<Reader>),
}

impl Blueprint {
    pub fn new(
        method: Method,
        architecture: Architecture,
        vocabulary: Vocabulary,
        choices: Option<Choices>,
    ) -> Result<Self> {
        let blueprint = if method.is_sequence() {
            Self { method, architecture, vocabulary: sequence::sorted(vocabulary), choices }
        } else {
            Self { method, architecture, vocabulary, choices: None }
        };
        blueprint.validate().map(|()| blueprint)
    }

    pub fn validate(&self) -> Result<()> {
        self.architecture.validate()?;
        let (method, entities, relations) =
            (self.method, self.vocabulary.entities.len(), self.vocabulary.relations.len());
        ensure!(
            entities + relations <= MAX_NAMES,
            "the vocabulary has {} rows and the limit is {MAX_NAMES}; have `Environment::vocabulary` list the common names",
            entities + relations
        );
        if method.is_sequence() {
            let actions = self.choices.as_ref().map_or(0, |choices| choices.answers.len() * choices.moves as usize);
            ensure!(
                actions > 0,
                "{method} needs a fixed list of answers and moves, as a world has; use another method here"
            );
            ensure!(
                (1..=TOKEN_LIMITS[0]).contains(&entities)
                    && (1..=TOKEN_LIMITS[1]).contains(&relations)
                    && actions <= MAX_ACTIONS,
                "{method} takes at most {} entities, {} relations and {MAX_ACTIONS} actions; use a smaller world",
                TOKEN_LIMITS[0],
                TOKEN_LIMITS[1]
            );
        }
        Ok(())
    }

    /// Fresh networks, and the tensors that they read.
    pub fn build<T: Real>(&self) -> (Networks<T>, Layout) {
        let Self { method, architecture, ref vocabulary, ref choices } = *self;
        let mut layout = Layout::default();
        let networks = match (method, choices) {
            (Method::Graph(encoder, mode), _) => {
                Networks::Q(graph::network(&mut layout, (encoder, mode), architecture, Tables::new(vocabulary)))
            }
            (Method::Lstm | Method::Transformer, Some(choices)) => {
                Networks::Q(sequence::network(&mut layout, method, architecture, vocabulary, choices))
            }
            _ => {
                Networks::Scorers(Box::new(scorer::scorers(&mut layout, method, architecture, Table::new(vocabulary))))
            }
        };
        (networks, layout)
    }

    /// A fresh network of a DQN method.
    pub fn q_network<T: Real>(&self) -> Box<dyn QNetwork<T>> {
        match self.build().0 {
            Networks::Q(network) => network,
            Networks::Scorers(_) => unreachable!("{} is not a DQN method", self.method),
        }
    }

    pub(super) fn lexicon(&self) -> Lexicon {
        let fallback = match self.method {
            Method::Graph(..) => Tables::new(&self.vocabulary).fallback(),
            Method::Gradient | Method::GradientJoint => Table::new(&self.vocabulary).fallback(),
            Method::Lstm | Method::Transformer => {
                let unknown = self.vocabulary.entities.iter().position(|name| name == "?");
                Rows { entity: unknown.unwrap_or(0) as u32, relation: 0 }
            }
        };
        Lexicon::new(&self.vocabulary, fallback)
    }

    pub(super) fn decider(&self, lexicon: Lexicon, params: Arc<Params<f32>>) -> Decider {
        let Self { architecture, ref vocabulary, .. } = *self;
        match (self.build().0, self.method) {
            (Networks::Scorers(scorers), _) => {
                let describer = Describer {
                    table: Table::new(vocabulary),
                    lexicon,
                    without: architecture.without,
                    mentions: Vec::new(),
                };
                Decider::Scoring(Box::new(ScoringCurator::new(*scorers, describer, params)))
            }
            (Networks::Q(network), Method::Graph(encoder, mode)) => {
                let writer = GraphWriter::new(encoder, mode, architecture.self_loops, Tables::new(vocabulary), lexicon);
                Decider::Graph(Box::new(GraphCurator { actor: Actor::new(network, params), writer }))
            }
            (Networks::Q(network), _) => {
                let choices = self.choices.clone().expect("a valid sequence policy has choices");
                Decider::Sequence(Box::new(Reader::new(
                    Actor::new(network, params),
                    lexicon,
                    vocabulary.entities.len(),
                    choices,
                )))
            }
        }
    }
}
