//! What the model of relations is told of a candidate, such as `calls` for `(ann, ?, bob)`.
//! It is a model of its own, so that feedback on relations moves no ranking of heads and tails.

use std::array::from_fn;

use super::asked::{Knowledge, ResolvedQuery};
use super::candidate::Candidate;
use super::features::{FIRST_HASHED_ROW, ROWS, TERMS, hashed};
use super::model::{FeatureBatch, Section, feature_table, level, rows};
use super::sightings::{Digests, Seen};
use crate::fact::Part::{Head, Relation, Tail};
use crate::memory::EntryId;

/// A candidate is crossed with this many of the relations that link the two names, the newest first.
const CROSSED_LINKS: usize = 3;
/// A name's shares start as those of all names, with the weight of this many sightings.
const PRIOR_SIGHTINGS: f32 = 8.0;

/// The sightings of a name at one end of the relation, and their share of all that name's.
#[derive(Clone, Copy, Default)]
struct Role {
    seen: Seen,
    share: f32,
}

// `reverse` is `(bob, calls, ann)`. Files hold the rows by number, so new features go last.
feature_table! {
    const FEATURES: Section;
    fn levels([pair, fact, reverse]: [Seen; 3], [head, tail, head_as_tail, tail_as_head]: [Role; 4], popularity: f32) -> u8;
    ("pair-age", 13)           => level(pair.idle, 0, 12),
    ("pair-lasting", 13)       => level(pair.lasting, -1, 12),
    ("fact-age", 13)           => level(fact.idle, 0, 12),
    ("fact-fast", 10)          => level(fact.fast, -6, 9),
    ("fact-slow", 13)          => level(fact.slow, -3, 12),
    ("fact-share", 10)         => level(fact.lasting / (pair.lasting + 0.5), -8, 9),
    ("reverse-age", 13)        => level(reverse.idle, 0, 12),
    ("reverse-share", 10)      => level(reverse.lasting / (pair.lasting + 0.5), -8, 9),
    ("head-age", 13)           => level(head.seen.idle, 0, 12),
    ("head-share", 13)         => level(head.share, -11, 12),
    ("tail-age", 13)           => level(tail.seen.idle, 0, 12),
    ("tail-share", 13)         => level(tail.share, -11, 12),
    ("head-as-tail-share", 13) => level(head_as_tail.share, -11, 12),
    ("tail-as-head-share", 13) => level(tail_as_head.share, -11, 12),
    ("popularity", 13)         => level(popularity, -11, 12),
}

/// Describes each candidate, which stands for some count like it, and then the answer being none of them. The counts
/// of a fact and of a pair are used only while an entry bears them out.
pub(super) fn describe(
    asked: &ResolvedQuery,
    known @ Knowledge { memory, names, sightings }: Knowledge<'_>,
    candidates: impl Iterator<Item = (Candidate, f32)> + Clone,
    batch: &mut FeatureBatch<f32, TERMS>,
) {
    let seen = |key| sightings.get(key, memory.now());
    let entry = |id: Option<EntryId>| memory.get(id?);
    let mut links: Vec<_> = candidates.clone().filter_map(|(candidate, _)| candidate.newest_link(memory)).collect();
    links.sort_by_key(|link| std::cmp::Reverse(link.serial));
    let pair = links.first().map_or(Seen::NEVER, |link| known.seen(asked.digests.pair(), link));
    let ends = [Head, Tail].map(|end| seen(asked.digests.name(end)));
    let sighted = |candidate: Candidate| seen(asked.answered(candidate.name, names).name(Relation));
    let total: f32 = candidates.clone().map(|(candidate, _)| sighted(candidate).slow).sum();

    for (candidate, count) in candidates {
        let forth @ Digests([head, relation, tail]) = asked.answered(candidate.name, names);
        let back = Digests([tail, relation, head]);
        let stored = entry(candidate.stored);
        let fact = stored.map_or(Seen::NEVER, |entry| known.seen(forth.fact(), entry));
        let reverse = entry(candidate.links[0].map(|link| link.id)).map_or(Seen::NEVER, |e| known.seen(back.fact(), e));
        let popularity = sighted(candidate).slow / (total + 1.0);
        let keys = [forth.role(Head), forth.role(Tail), back.role(Tail), back.role(Head)];
        let roles @ [as_head, as_tail, ..]: [Role; 4] = from_fn(|i| {
            let role = seen(keys[i]).at_most(ends[i % 2]).at_most(sighted(candidate));
            let share = (role.lasting + PRIOR_SIGHTINGS * popularity) / (ends[i % 2].lasting + PRIOR_SIGHTINGS);
            Role { seen: role, share }
        });
        // What `ask` would say gets as much as the other terms could give any rival, until feedback says otherwise.
        let is_current = stored.is_some_and(|entry| !entry.is_many() && memory.is_current(entry));
        let lead = f32::from(is_current) * (1.0 + pair.fast + pair.lasting);
        let of_pair = [lead, fact.fast, 0.3 * fact.slow, 0.3 * fact.lasting, 0.3 * reverse.fast, 0.1 * reverse.lasting];
        let [head_now, tail_now] = from_fn(|i| roles[i].seen.fast / (ends[i].fast + 1.0));
        // No value is 0, and the last term is none's.
        let of_ends = [as_head.share, as_tail.share, head_now, tail_now, 0.005, 0.0].map(|term| 0.25 * term);
        let terms = from_fn(|i| count * [of_pair, of_ends].as_flattened()[i]);
        batch.push(&rows(&FEATURES, levels([pair, fact, reverse], roles, popularity)), terms);

        // The candidate is hashed with the ages of its fact and of the reverse, and with each link and its direction.
        let ages = [level(fact.idle, 0, 8) / 2, 5 + level(reverse.idle, 0, 8) / 2];
        let words = links
            .iter()
            .take(CROSSED_LINKS)
            .map(|link| names.digest(link.fact.relation) as u32 ^ u32::from(link.fact.head == asked.pattern().head));
        let crosses = words.chain(ages.map(u32::from)).map(|word| hashed(FIRST_HASHED_ROW..ROWS, relation, word));
        batch.bags.extend_last(crosses);
    }
    let none = levels([pair, Seen::NEVER, Seen::NEVER], Default::default(), 0.0);
    batch.push(&rows(&FEATURES, none), from_fn(|i| 0.1 * f32::from(i == TERMS - 1)));
}
