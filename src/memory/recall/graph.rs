//! Following facts from the names that a text spells out, by spreading activation.
//!
//! "Which town does Ida's coach come from?" names Ida. Her score passes to (Ida, coach, Tom), and on to Tom's facts.

use super::postings::Slot;
use super::search::{Contents, Search};
use crate::fact::{Name, Part, Question};
use crate::hash::FastSet;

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
/// A name with more facts than this is a hub, of whose relations only those that the text asks for are followed.
const HUB: usize = 16;
/// The most names that are followed at each hop.
const BEAM_WIDTH: usize = 8;

/// The entries that can be reached from the heads of the `seeds`, each with the score that reaches it.
pub(super) fn follow(search: &Search<'_>, seeds: &[Slot]) -> Vec<(Slot, f32)> {
    let Contents { entries, is_true } = search.contents;
    let index = search.index;
    let mut frontier: Vec<(Name, f32)> = Vec::new();
    let mut asked = Vec::new();
    for record in seeds.iter().map(|&slot| &index.records[slot]) {
        let Some(entry) = entries.get(record.id) else { continue };
        let head = search.spelled(&record.head);
        if head.score > LEAST_SPELLED && frontier.last().is_none_or(|&(name, _)| name != entry.fact.head) {
            frontier.push((entry.fact.head, ACTIVATION * head.score * head.score * search.weight(head.terms)));
        }
        if asked.len() < HUB && !asked.contains(&entry.fact.relation) && search.spelled(&record.relation).terms != 0 {
            asked.push(entry.fact.relation);
        }
    }

    let mut reached = Vec::new();
    let mut visited = FastSet::default();
    for _ in 0..HOPS {
        frontier.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        let unvisited = std::mem::take(&mut frontier).into_iter().filter(|&(name, _)| visited.insert(name));
        for (name, score) in unvisited.take(BEAM_WIDTH) {
            let outgoing = entries.with_name(Part::Head, name);
            let groups = if outgoing.len() <= HUB {
                vec![outgoing]
            } else {
                asked.iter().map(|&relation| entries.matches(Question::tail(name, relation))).collect()
            };
            for (id, entry) in groups.iter().filter(|group| group.len() <= HUB).flat_map(|group| group.iter()) {
                if is_true(entry) {
                    let slot = index.slots[&id];
                    let is_asked = search.spelled(&index.records[slot].relation).terms != 0;
                    let passed = score * if is_asked { DECAY_IF_ASKED } else { DECAY };
                    reached.push((slot, passed));
                    frontier.push((entry.fact.tail, passed));
                }
            }
        }
    }
    reached
}
