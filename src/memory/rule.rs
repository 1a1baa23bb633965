//! Fixed rules for what to keep.

use super::{Curator, CuratorKind, Decision, Stream, View};
use crate::Result;
use crate::codec::Parts;
use crate::keyword::keywords;

keywords! {
    /// A fixed transfer rule.
    #[non_exhaustive]
    pub enum Rule as "rule" {
        /// Keep every fact. In a [`Memory`](super::Memory), that is first in, first out.
        Always = "always",
        /// Keep the facts that were not stored when the step began.
        Novel = "novel",
        /// Keep each fact with probability ½.
        Random = "random",
        /// Keep exactly the `at_location` facts.
        Locations = "locations",
    }
}

impl Curator for Rule {
    fn transfer(&mut self, view: &View<'_>, stream: &mut Stream, decisions: &mut Vec<Decision>) {
        decisions.extend(view.facts.iter().map(|&fact| {
            Decision::from(match self {
                Self::Always => true,
                Self::Novel => view.memory.copies(fact).is_empty(),
                Self::Random => stream.random() < 0.5,
                Self::Locations => view.names.text(fact.relation) == "at_location",
            })
        }));
    }
}

impl CuratorKind for Rule {
    fn curator(&self) -> Result<Box<dyn Curator + Send>> {
        Ok(Box::new(*self))
    }

    fn save(&self, parts: &mut Parts) {
        parts.put("rule", &self.name());
    }
}
