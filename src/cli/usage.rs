//! How the memory is used on a log, and notes on what does not fit.

use std::collections::HashSet;

use clap::Args;

use super::terminal::note;
use crate::Result;
use crate::env::log::{Log, LogStep};
use crate::env::{Environment, MemoryUse};
use crate::error::suggestion;
use crate::fact::{Fact, Names, Part};
use crate::memory::Relations;
use crate::policy::Transfer;

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "The memory on a log")]
pub(super) struct UseFlags {
    /// Relations in which a new tail replaces the old, or all
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    single: Vec<String>,
    /// Relations whose tails accumulate, all of them true, or all
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    many: Vec<String>,
    /// Relations whose facts are never dropped or evicted, or all
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pinned: Vec<String>,
    /// Whether a step's own facts answer its questions, stored or not, as in the paper [default: false
    /// for adaptive, which is asked as in your program; otherwise true]
    #[arg(long, value_name = "BOOL")]
    short_term: Option<bool>,
}

impl UseFlags {
    /// The flags' declarations are added to `usual`.
    pub fn usage(&self, adaptive: bool, usual: Relations) -> Result<MemoryUse> {
        let [single, many, pinned] = [&self.single, &self.many, &self.pinned]
            .map(|list| list.iter().map(|name| name.trim()).filter(|name| !name.is_empty()).collect::<Vec<_>>());
        let declared = Relations::new(&single, &many, &pinned)?;
        Ok(MemoryUse::new(declared.over(&usual), self.short_term.unwrap_or(!adaptive)))
    }
}

/// The relations of a source's facts and questions.
#[derive(Default)]
pub(super) struct Used(HashSet<String>);

impl Used {
    /// A stream could have any number, and these are enough to go by.
    const MOST: usize = 4096;

    pub fn of_log(log: &Log) -> Self {
        let of_step = |step: &LogStep| {
            let asked = step.questions.iter().map(|question| question.relation);
            step.facts.iter().map(|fact| fact.relation).chain(asked).collect::<Vec<_>>()
        };
        let distinct: HashSet<_> = log.steps().iter().flat_map(of_step).collect();
        Self(distinct.into_iter().map(|relation| log.names().text(relation).to_owned()).collect())
    }

    pub fn of_names(names: &Names) -> Self {
        Self(names.iter().map(String::from).collect())
    }

    pub fn add(&mut self, relation: &str) {
        if self.0.len() < Self::MOST && !self.0.contains(relation) {
            self.0.insert(relation.to_owned());
        }
    }

    /// Notes each declared relation that is not among these.
    pub fn note_unused(&self, relations: &Relations) {
        for relation in relations.named().filter(|&relation| self.0.len() != Self::MOST && !self.0.contains(relation)) {
            let nearest = suggestion(relation, self.0.iter().map(String::as_str));
            note(format_args!("The relation {relation:?} is declared, but the log never uses it{nearest}."));
        }
    }

    /// Says so if `transfer` is a policy that knows none of these.
    pub fn note_foreign(&self, transfer: &Transfer) {
        let Transfer::Policy(policy) = transfer else { return };
        let known = &policy.vocabulary().relations;
        if !known.is_empty() && known.iter().all(|relation| !self.0.contains(relation)) {
            note("The policy knows none of this source's relations. Was it trained on another?");
        }
    }
}

/// Says so if `transfer` is a policy that was trained on steps of another size.
pub(super) fn note_other_step(transfer: &Transfer, size: &str) {
    let Transfer::Policy(policy) = transfer else { return };
    if let Some(trained) = policy.blueprint().step_size.as_ref().filter(|&trained| trained != size) {
        note(format_args!("The policy was trained with a --step of {trained}, and here it is {size}."));
    }
}

pub(super) fn note_refused_pins(capacity: usize) {
    note(format_args!("Pinned facts fill all {capacity} places, so further ones are not kept; raise --capacity."));
}

/// Says so if a log's pinned facts would pass the capacity.
pub(super) fn note_excess_pins(log: &Log, capacity: usize) {
    let Some(usage) = log.memory_use() else { return };
    let place = |&fact: &Fact| {
        let declared = usage.relations.of(log.names(), fact.relation);
        declared.pinned.then(|| if declared.single { fact.question(Part::Tail).pattern() } else { fact })
    };
    let mut pins = HashSet::new();
    for step in log.steps() {
        step.retractions.iter().filter_map(place).for_each(|pin| _ = pins.remove(&pin));
        pins.extend(step.facts.iter().filter_map(place));
        if pins.len() > capacity {
            return note_refused_pins(capacity);
        }
    }
}
