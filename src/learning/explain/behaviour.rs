//! What kinds of fact a policy keeps (paper §5.2).

use std::collections::BTreeMap;
use std::ops::Add;

use super::Recording;
use crate::fact::Fact;

/// Decisions, counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Count {
    /// Facts kept.
    pub kept: usize,
    /// Facts dropped.
    pub dropped: usize,
}

impl Count {
    fn of(keep: bool) -> Self {
        Self { kept: keep.into(), dropped: (!keep).into() }
    }

    /// All decisions.
    pub fn total(self) -> usize {
        self.kept + self.dropped
    }

    /// The share kept; 0 if there were no decisions.
    pub fn keep_rate(self) -> f64 {
        self.kept as f64 / self.total().max(1) as f64
    }
}

impl Add for Count {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { kept: self.kept + other.kept, dropped: self.dropped + other.dropped }
    }
}

/// An episode's decisions, by kind of fact and by step.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Behaviour {
    /// Each kind of fact. Every decision is in exactly one.
    pub kinds: Vec<(String, Count)>,
    /// Each step.
    pub steps: Vec<Count>,
}

impl Behaviour {
    /// One kind for each relation, the commonest first.
    pub fn by_relation(recording: &Recording) -> Self {
        let counts = tally(recording, |fact| recording.names.text(fact.relation));
        let mut kinds: Vec<_> = counts.into_iter().map(|(relation, count)| (relation.to_owned(), count)).collect();
        kinds.sort_by_key(|(_, count)| std::cmp::Reverse(count.total()));
        Self::new(recording, kinds)
    }

    pub(crate) fn new(recording: &Recording, kinds: Vec<(String, Count)>) -> Self {
        let steps = recording
            .steps
            .iter()
            .map(|step| step.decisions.iter().map(|(_, d)| Count::of(d.keep)).fold(Count::default(), Add::add));
        Self { kinds, steps: steps.collect() }
    }

    /// All decisions.
    pub fn total(&self) -> Count {
        self.steps.iter().copied().fold(Count::default(), Add::add)
    }
}

pub(crate) fn tally<K: Ord>(recording: &Recording, kind: impl Fn(Fact) -> K) -> BTreeMap<K, Count> {
    let mut counts = BTreeMap::<K, Count>::new();
    for &(fact, decision) in recording.steps.iter().flat_map(|step| &step.decisions) {
        let count = counts.entry(kind(fact)).or_default();
        *count = *count + Count::of(decision.keep);
    }
    counts
}
