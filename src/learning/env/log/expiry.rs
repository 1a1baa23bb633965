//! Finding the step at which each of a log's temporary facts expires.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use super::LogStep;

/// A time in billionths, and a number that tells apart the facts which end then.
type End = (i128, u64);

/// The facts of a log that are yet to expire.
pub(crate) struct Expiries<F> {
    by_end: BTreeMap<End, F>,
    by_fact: HashMap<F, End>,
    count: u64,
}

impl<F: Clone + Eq + Hash> Expiries<F> {
    pub fn new() -> Self {
        Self { by_end: BTreeMap::new(), by_fact: HashMap::new(), count: 0 }
    }

    /// Takes the log's next step, and gives the facts that expire as it begins.
    pub fn advance<N>(&mut self, step: &LogStep<F, N>) -> Vec<F> {
        let mut due = Vec::new();
        while let Some(first) = self.by_end.first_entry()
            && step.time.is_some_and(|now| first.key().0 <= now.billionths)
        {
            self.by_fact.remove(first.get());
            due.push(first.remove());
        }
        // A fact that is said again loses the end that it had.
        if !self.by_fact.is_empty() {
            for end in step.facts.iter().chain(&step.retractions).filter_map(|fact| self.by_fact.remove(fact)) {
                self.by_end.remove(&end);
            }
        }
        for (fact, until) in &step.ends {
            self.count += 1;
            self.by_end.insert((until.billionths, self.count), fact.clone());
            self.by_fact.insert(fact.clone(), (until.billionths, self.count));
        }
        due
    }
}
