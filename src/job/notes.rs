//! Notes on what does not fit: a source, a policy and the declarations.

use std::collections::HashSet;

use super::Watch;
use crate::env::Environment;
use crate::env::log::{Log, LogStep};
use crate::error::suggestion;
use crate::fact::{Fact, Names, Part};
use crate::memory::Relations;
use crate::policy::Transfer;

/// The relations of a source's facts and questions.
#[derive(Default)]
pub(crate) struct Used(HashSet<String>);

impl Used {
    /// A stream could have any number, and these are enough to go by.
    const MOST: usize = 4096;

    pub fn of_logs(logs: &[Log]) -> Self {
        let of_step = |step: &LogStep| {
            let asked = step.questions.iter().map(|question| question.relation);
            step.facts.iter().map(|fact| fact.relation).chain(asked).collect::<Vec<_>>()
        };
        let of_log = |log: &Log| {
            let distinct: HashSet<_> = log.steps().iter().flat_map(of_step).collect();
            distinct.into_iter().map(|relation| log.names().text(relation).to_owned()).collect::<Vec<_>>()
        };
        Self(logs.iter().flat_map(of_log).collect())
    }

    pub fn of_names(names: &Names) -> Self {
        Self(names.iter().map(String::from).collect())
    }

    #[cfg(feature = "cli")]
    pub fn add(&mut self, relation: &str) {
        if self.0.len() < Self::MOST && !self.0.contains(relation) {
            self.0.insert(relation.to_owned());
        }
    }

    /// Notes each declared relation that is not among these.
    pub fn note_unused(&self, relations: &Relations, watch: &dyn Watch) {
        for relation in relations.named().filter(|&relation| self.0.len() != Self::MOST && !self.0.contains(relation)) {
            let nearest = suggestion(relation, self.0.iter().map(String::as_str));
            watch.note(format!("The relation {relation:?} is declared, but the log never uses it{nearest}."));
        }
    }

    /// Says so if `transfer` is a policy that knows none of these.
    pub fn note_foreign(&self, transfer: &Transfer, watch: &dyn Watch) {
        let Transfer::Policy(policy) = transfer else { return };
        let known = &policy.vocabulary().relations;
        if !known.is_empty() && known.iter().all(|relation| !self.0.contains(relation)) {
            watch.note("The policy knows none of this source's relations. Was it trained on another?".into());
        }
    }
}

/// Says so if `transfer` is a policy that was trained on steps of another size.
pub(crate) fn note_other_step(transfer: &Transfer, size: &str, watch: &dyn Watch) {
    let Transfer::Policy(policy) = transfer else { return };
    if let Some(trained) = policy.blueprint().step_size.as_ref().filter(|&trained| trained != size) {
        watch.note(format!("The policy was trained with a step of {trained}, and here it is {size}."));
    }
}

pub(crate) fn note_refused_pins(capacity: usize, watch: &dyn Watch) {
    watch.note(format!("Pinned facts fill all {capacity} places, so further ones are not kept; raise the capacity."));
}

/// Says so if the pinned facts of one of a log's episodes would pass the capacity.
pub(crate) fn note_excess_pins(logs: &[Log], capacity: usize, watch: &dyn Watch) {
    if logs.iter().any(|log| has_excess_pins(log, capacity)) {
        note_refused_pins(capacity, watch);
    }
}

fn has_excess_pins(log: &Log, capacity: usize) -> bool {
    let Some(usage) = log.memory_use() else { return false };
    let place = |&fact: &Fact| {
        let declared = usage.relations.of(log.names(), fact.relation);
        declared.pinned.then(|| if declared.single { fact.question(Part::Tail).pattern() } else { fact })
    };
    let mut pins = HashSet::new();
    for (step, expiries) in log.steps().iter().zip(log.expiries()) {
        expiries.iter().chain(&step.retractions).filter_map(place).for_each(|pin| _ = pins.remove(&pin));
        pins.extend(step.facts.iter().filter_map(place));
        if pins.len() > capacity {
            return true;
        }
    }
    false
}
