//! The rank of a right answer among all entities, with the other right answers set aside.

use crate::fact::Name;
use crate::hash::FastMap;

/// A weight for each name that has answered one relation in one direction.
#[derive(Clone, Debug, Default)]
pub(super) struct Popularity {
    places: FastMap<Name, usize>,
    weights: Vec<f64>,
}

impl Popularity {
    /// The name's weight. One that is new has `-∞`.
    pub fn weight_mut(&mut self, name: Name) -> &mut f64 {
        let place = *self.places.entry(name).or_insert_with(|| {
            self.weights.push(f64::NEG_INFINITY);
            self.weights.len() - 1
        });
        &mut self.weights[place]
    }

    fn weight(&self, name: Name) -> Option<f64> {
        self.places.get(&name).map(|&place| self.weights[place])
    }
}

/// A forecaster's order of all names: first those listed, by their scores, then those that have a weight, then the rest.
pub(super) struct Listing<'a> {
    pub listed: Vec<(Name, f64)>,
    pub are_probabilities: bool,
    pub others: Option<&'a Popularity>,
}

/// The places that these put a name with `score` back by. A tie counts as half.
fn lead(scores: impl Iterator<Item = f64>, score: f64) -> f64 {
    scores.map(|other| usize::from(other > score) + usize::from(other >= score)).sum::<usize>() as f64 / 2.0
}

impl Listing<'_> {
    /// The rank of each of `truths`, among this many entities. A tie takes the mean of its ranks.
    pub fn ranks(&self, truths: &[Name], entities: usize) -> Vec<f64> {
        let mut scores: FastMap<Name, Option<f64>> = truths.iter().map(|&truth| (truth, None)).collect();
        let mut rivals = Vec::new();
        for &(name, score) in &self.listed {
            if scores.insert(name, Some(score)).is_none() {
                rivals.push(score);
            }
        }
        rivals.sort_by(|a, b| b.total_cmp(a));
        let none = Popularity::default();
        let others = self.others.unwrap_or(&none);
        // The listed names and the right ones have no second place among the others.
        let placed: Vec<_> = scores.keys().filter_map(|&name| others.weight(name)).collect();
        let weighed = others.weights.len() - placed.len();

        let ahead = |truth: Name| match (scores[&truth], others.weight(truth)) {
            (Some(score), _) => {
                (rivals.partition_point(|&other| other > score) + rivals.partition_point(|&other| other >= score))
                    as f64
                    / 2.0
            }
            (None, Some(weight)) => {
                rivals.len() as f64 + lead(others.weights.iter().copied(), weight)
                    - lead(placed.iter().copied(), weight)
            }
            (None, None) => {
                (rivals.len() + weighed) as f64 + entities.saturating_sub(scores.len() + weighed) as f64 / 2.0
            }
        };
        truths.iter().map(|&truth| 1.0 + ahead(truth)).collect()
    }
}
