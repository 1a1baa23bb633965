//! The forecasters that learn nothing: `newest` and `decayed`.

use std::collections::BTreeMap;

use super::{Listing, Player, Popularity};
use crate::fact::{Fact, Name, Names, Part, Question};
use crate::hash::FastMap;
use crate::memory::{Change, Entry, EntryId, LongTerm, MemoryConfig, Observation, Stream};

/// A sighting's weight halves in 1 / `DECAY` steps.
const DECAY: f64 = 0.02;

/// Adds a sighting at `step` to a weight, which is `log₂ Σ 2^(DECAY · step)`. Time changes no order of these.
fn sighted(weight: f64, step: u64) -> f64 {
    let now = DECAY * step as f64;
    now + libm::log2(1.0 + libm::exp2(weight - now))
}

pub(super) struct Baseline {
    memory: LongTerm,
    /// Whether it goes by the weights, and not by the last step.
    decays: bool,
    weights: FastMap<EntryId, f64>,
    /// The entries from the least weight up. Weights are not negative, and so in the order of their bits.
    lightest: BTreeMap<(u64, u64), EntryId>,
    /// For each relation: of its heads, and of its tails. These count every sighting, stored or not.
    popularity: FastMap<Name, [Popularity; 2]>,
}

impl Baseline {
    pub fn new(config: MemoryConfig, decays: bool) -> Self {
        let (weights, lightest, popularity) = Default::default();
        Self { memory: LongTerm::new(config), decays, weights, lightest, popularity }
    }

    /// Brings the weights up to date with the facts just stored, and takes out the entries that must go.
    fn victims(&mut self) -> Vec<(EntryId, f32)> {
        for change in self.memory.changes() {
            match *change {
                Change::Refreshed(before) => {
                    _ = self.lightest.remove(&(self.weights[&before.id].to_bits(), before.serial))
                }
                Change::Added(Entry { id, serial, time_added, .. }) => {
                    let weight = self.weights.entry(id).or_insert(f64::NEG_INFINITY);
                    *weight = sighted(*weight, time_added);
                    self.lightest.insert((weight.to_bits(), serial), id);
                }
                _ => {}
            }
        }
        let lightest = std::iter::from_fn(|| self.lightest.pop_first()).take(self.memory.excess());
        lightest.filter_map(|(_, id)| Some((id, self.weights.remove(&id)? as f32))).collect()
    }
}

impl Player for Baseline {
    fn list(&mut self, question: Question, _: &Names) -> Listing<'_> {
        let part = question.missing();
        let score = |id, entry: &Entry| if self.decays { self.weights[&id] } else { entry.time_added as f64 };
        let listed = self.memory.matches(question).iter().map(|(id, entry)| (entry.fact.part(part), score(id, entry)));
        let others =
            self.popularity.get(&question.pattern().relation).map(|both| &both[usize::from(part == Part::Tail)]);
        Listing { listed: listed.collect(), are_probabilities: false, others }
    }

    fn observe(&mut self, facts: &[Fact], names: &Names) {
        for fact in facts {
            for (popularity, name) in
                self.popularity.entry(fact.relation).or_default().iter_mut().zip([fact.head, fact.tail])
            {
                let weight = popularity.weight_mut(name);
                *weight = sighted(*weight, self.memory.now());
            }
        }
        self.memory.transfer(Observation::new(facts, names), facts.iter().map(|_| true.into()));
        let victims = if self.decays { self.victims() } else { Vec::new() };
        self.memory.end_step(victims, &mut Stream::new(0));
    }
}
