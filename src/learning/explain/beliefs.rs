//! What an agent holds to be true as it answers and moves.

use crate::fact::{Fact, Part};
use crate::hash::FastMap;
use crate::memory::{Curator, LongTerm, Observation, Stream};

/// One fact for each head and relation that is stored or in `in_view`. A fact in view wins, and of
/// those the last. Otherwise a link is the one that a route would be planned along, and any other
/// fact the one that would answer.
pub(super) fn beliefs(
    memory: &mut LongTerm,
    curator: &mut impl Curator,
    observation: Observation<'_>,
    in_view: &[Fact],
    is_link: &dyn Fn(Fact) -> bool,
) -> Vec<Fact> {
    let mut settled = FastMap::default();
    let mut is_first = |fact: &Fact| settled.insert(fact.question(Part::Tail), ()).is_none();
    let mut beliefs: Vec<Fact> = in_view.iter().rev().copied().filter(&mut is_first).collect();
    let stored: Vec<Fact> = memory.iter().map(|(_, entry)| entry.fact).filter(is_first).collect();
    // A tie costs a draw, which must not come from the episode's stream.
    let mut scratch = Stream::new(0);
    for fact in stored {
        let question = fact.question(Part::Tail);
        let best = if is_link(fact) {
            memory.matches(question).best(memory.config().explore)
        } else {
            memory.best_answer(question, observation, curator, &mut scratch).and_then(|id| memory.get(id))
        };
        beliefs.extend(best.map(|entry| entry.fact));
    }
    beliefs
}
