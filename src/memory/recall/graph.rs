//! Following facts from the names that a text spells out, by spreading activation.
//!
//! "Which town does Ida's coach come from?" names Ida. Her score passes to (Ida, coach, Tom), and on to Tom's facts.

use super::postings::Slot;
use super::search::{Search, TermSet};
use crate::fact::{Name, Part, Question};
use crate::hash::FastSet;
use crate::memory::Entry;

/// The longest chain of facts that is followed. Questions seldom nest deeper.
const HOPS: usize = 4;
/// The share of a name's words that the text must have: a first name will do, but not one word of three.
const LEAST_SPELLED: f32 = 0.4;
/// A name starts with this many times its words' weight, so that a chain's end outranks what merely shares words.
const ACTIVATION: f32 = 2.5;
/// The share that passes along a fact, if the text has a word of its relation.
const DECAY_IF_ASKED: f32 = 0.9;
/// And if not. It is little less, since "born" may well ask for `place_of_birth`.
const DECAY: f32 = 0.8;
/// And if the text asks for another of the name's facts instead.
const DECAY_IF_PASSED_OVER: f32 = 0.4;
/// A fact that is asked for adds this many times the weight of its relation's words, once in a chain. So a chain from
/// a name that is in every entry, as a user's own is, still stands out.
const RELATION_GAIN: f32 = 2.0;
/// A name with more facts than this is a hub, of whose relations only those that the text asks for are followed.
const HUB: usize = 16;
/// The most names that are followed at each hop.
const BEAM_WIDTH: usize = 8;

/// The end of a chain of facts.
#[derive(Clone, Copy)]
struct Chain {
    name: Name,
    score: f32,
    /// The text's terms that its relations have matched.
    spent: TermSet,
}

/// The entries that can be reached from the heads of the `seeds`, each with the score that reaches it.
pub(super) fn follow(search: &Search<'_>, seeds: &[Slot]) -> Vec<(Slot, f32)> {
    let mut frontier: Vec<Chain> = Vec::new();
    let mut asked = Vec::new();
    for record in seeds.iter().map(|&slot| &search.index.records[slot]) {
        let Some(&Entry { fact, .. }) = search.entries.get(record.id) else { continue };
        let head = search.spelled(&record.head);
        if head.score > LEAST_SPELLED && frontier.last().is_none_or(|chain| chain.name != fact.head) {
            let score = ACTIVATION * head.score * head.score * search.weight(head.terms);
            frontier.push(Chain { name: fact.head, score, spent: 0 });
        }
        if asked.len() < HUB && !asked.contains(&fact.relation) && search.spelled(&record.relation).terms != 0 {
            asked.push(fact.relation);
        }
    }

    let mut reached = Vec::new();
    let mut visited = FastSet::default();
    for _ in 0..HOPS {
        frontier.sort_by(|a, b| b.score.total_cmp(&a.score));
        let unvisited = std::mem::take(&mut frontier).into_iter().filter(|chain| visited.insert(chain.name));
        for chain in unvisited.take(BEAM_WIDTH) {
            for (slot, longer) in extend(search, chain, &asked) {
                reached.push((slot, longer.score));
                frontier.push(longer);
            }
        }
    }
    reached
}

/// The current facts of the name that a chain ends in, each with the chain that it makes.
fn extend(search: &Search<'_>, chain: Chain, asked: &[Name]) -> impl Iterator<Item = (Slot, Chain)> {
    let Search { entries, index, .. } = *search;
    let outgoing = entries.with_name(Part::Head, chain.name);
    let groups = if outgoing.len() <= HUB {
        vec![outgoing]
    } else {
        asked.iter().map(|&relation| entries.matches(Question::tail(chain.name, relation))).collect()
    };
    let facts = groups.iter().filter(|group| group.len() <= HUB).flat_map(|group| group.iter());
    let with_terms = |(id, entry): (_, &Entry)| {
        let slot = index.slots[&id];
        (slot, entry.fact.tail, search.spelled(&index.records[slot].relation).terms & !chain.spent)
    };
    let facts: Vec<_> = facts.filter(|(_, entry)| entries.is_current(entry)).map(with_terms).collect();
    let decay = if facts.iter().any(|&(_, _, terms)| terms != 0) { DECAY_IF_PASSED_OVER } else { DECAY };
    facts.into_iter().map(move |(slot, name, terms)| {
        let gain = RELATION_GAIN * search.weight(terms);
        let score = if terms == 0 { chain.score * decay } else { chain.score * DECAY_IF_ASKED + gain };
        (slot, Chain { name, score, spent: chain.spent | terms })
    })
}
