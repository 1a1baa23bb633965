//! The learned move: each open one gets a value, from the observation, the step and the memory.

use super::ScoringCurator;
use super::crosses::Cross;
use crate::fact::{Fact, Part};
use crate::learning::env::{Move, Outlook};
use crate::memory::View;

/// The tails of this many entries describe the memory as a whole, so that a move's cost is bounded.
const MEMORY_SAMPLE: usize = 256;

/// Room to value moves in. Nothing in it lasts from one step to the next.
#[derive(Clone, Debug, Default)]
pub(super) struct Mover {
    /// The moves that are not blocked, each with the place that it is known to lead to.
    open: Vec<(Move, Option<Fact>)>,
    /// The key of each fact's relation and tail in view.
    in_view: Vec<[u32; 2]>,
    /// The distinct keys of the tails in memory, and for each key whether it is among them.
    remembered: Vec<u32>,
    is_remembered: Vec<bool>,
    /// The open moves of the last step, with their values.
    pub values: Vec<(Move, f32)>,
}

impl Mover {
    /// The open move of most value, the first of equal ones; in training, one drawn from the softmax.
    pub fn choose(
        &mut self,
        curator: &mut ScoringCurator,
        view: &View<'_>,
        outlooks: impl Iterator<Item = (Move, Outlook)>,
    ) -> Move {
        self.open.clear();
        self.open.extend(outlooks.filter_map(|(way, outlook)| match outlook {
            Outlook::Unknown => Some((way, None)),
            Outlook::Blocked => None,
            Outlook::Leads(place) => Some((way, Some(place))),
        }));
        self.values.clear();
        if self.open.is_empty() {
            return Move::default();
        }
        self.survey(curator, view);
        self.describe(curator, view);

        let ScoringCurator { scorers, params, bags, sampling, .. } = curator;
        let values = scorers.moves.as_mut().expect("only a policy that moves has a mover").forward(params, bags);
        if let Some(sampling) = sampling {
            return self.open[sampling.draw_move(view.memory.now(), values, bags)].0;
        }
        self.values.extend(self.open.iter().map(|&(way, _)| way).zip(values));
        self.values.sort_by(|a, b| b.1.total_cmp(&a.1));
        self.values[0].0
    }

    /// Notes what all moves have in common: the facts in view, and the tails in memory.
    fn survey(&mut self, ScoringCurator { describer, .. }: &mut ScoringCurator, view: &View<'_>) {
        self.in_view.clear();
        for fact in view.facts {
            self.in_view
                .push([describer.lexicon.rows(view.names, fact.relation).relation, describer.key(view, fact.tail)]);
        }
        self.is_remembered.resize(describer.table.fallback().entity as usize + 1, false);
        self.remembered.drain(..).for_each(|key| self.is_remembered[key as usize] = false);
        // Where other things are is told by each place's own features. Here it would blur where the agent has been.
        let place = self.open.iter().find_map(|&(_, place)| place);
        let places_another =
            |fact: Fact| place.is_some_and(|place| fact.relation == place.relation && fact.head != place.head);
        for entry in view.memory.scan(0).take(MEMORY_SAMPLE).filter(|entry| !places_another(entry.fact)) {
            let key = describer.key(view, entry.fact.tail);
            if !std::mem::replace(&mut self.is_remembered[key as usize], true) {
                self.remembered.push(key);
            }
        }
    }

    /// Fills the curator's bags, one for each open move.
    fn describe(&self, ScoringCurator { describer, bags, .. }: &mut ScoringCurator, view: &View<'_>) {
        let crosses = describer.crosses;
        let now = view.memory.now();
        let was_last =
            |place: Fact| view.memory.copies(place).newest().is_some_and(|entry| entry.time_added + 1 == now);
        let back = self.open.iter().find(|(_, place)| place.is_some_and(was_last)).map_or(0, |(way, _)| way.0 + 1);
        let tens = (now / 10) as u32;
        bags.clear();
        describer.count_mentions(view, 1);
        for &(Move(way), place) in &self.open {
            // A known place sets its move apart. Without one, what is remembered must be crossed with the move.
            let (target, blind) = match place {
                Some(place) => {
                    describer.suppose(view, place, Part::Tail, bags);
                    (describer.key(view, place.tail), 0)
                }
                None => {
                    bags.push(&[]);
                    (0, way + 1)
                }
            };
            bags.extend_last([
                crosses.row(Cross::Move, [way, 0, 0]),
                crosses.row(Cross::Turn, [way, back, 0]),
                crosses.row(Cross::Timing, [blind, target, tens]),
            ]);
            bags.extend_last(
                self.in_view.iter().map(|&[relation, tail]| crosses.row(Cross::InView, [way, relation, tail])),
            );
            bags.extend_last(self.remembered.iter().map(|&tail| crosses.row(Cross::Remembered, [blind, tail, 0])));
        }
        describer.count_mentions(view, -1);
    }
}
