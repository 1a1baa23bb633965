//! What an agent holds to be true as it answers and moves.

use crate::fact::{Fact, Part};
use crate::hash::FastMap;
use crate::learning::agent::Agent;
use crate::memory::Observation;

/// One fact for each head and relation that is stored or in `in_view`. A fact in view wins, and of
/// those the last. Otherwise a link is the one that a route would be planned along, and any other
/// fact the one that would answer.
pub(super) fn beliefs(
    agent: &mut impl Agent,
    observation: Observation<'_>,
    in_view: &[Fact],
    is_link: &dyn Fn(Fact) -> bool,
) -> Vec<Fact> {
    let mut settled = FastMap::default();
    let mut is_first = |fact: &Fact| settled.insert(fact.question(Part::Tail), ()).is_none();
    let mut beliefs: Vec<Fact> = in_view.iter().rev().copied().filter(&mut is_first).collect();
    let entries = agent.memory().into_iter().flat_map(|memory| memory.iter());
    let stored: Vec<Fact> = entries.map(|(_, entry)| entry.fact).filter(is_first).collect();
    for fact in stored {
        let question = fact.question(Part::Tail);
        beliefs.extend(if is_link(fact) {
            agent.memory().and_then(|memory| Some(memory.matches(question).best(memory.config().explore)?.fact))
        } else {
            agent.would_answer(observation, question).map(|answer| question.answered(answer))
        });
    }
    beliefs
}
