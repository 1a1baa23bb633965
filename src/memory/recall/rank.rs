//! Ranking the best matches, and the entries around them.

use std::cmp::Reverse;
use std::iter::successors;

use super::graph;
use super::index::{Record, TextIndex};
use super::postings::Slot;
use super::search::{HEAD_BONUS, Match, Search, Tally, TermSet};
use crate::hash::FastMap;
use crate::memory::{EntryId, LongTerm};

/// A match lends its score to this many steps on either side.
const REACH: usize = 2;
/// The share that it lends to each step, from `REACH` before its own to `REACH` after. A subject lingers, so those after
/// get a little more.
const SHARES: [f32; 2 * REACH + 1] = [0.15, 0.2, 0.0, 0.2, 0.2];
/// The share that a question lends to the next step, which answers it in other words.
const ANSWER_SHARE: f32 = 0.45;
/// It lends to no more entries than this on either side, however large those steps are.
const NEIGHBOURS: usize = 8;
/// A longer pause, in microseconds, ends a session: an hour.
const SESSION_GAP: u64 = 3_600_000_000;
/// The share of its session's best score that an entry gains.
const SESSION_SHARE: f32 = 0.4;
/// An entry gains this share of the weight of the terms in the steps around it, and again of those in its session. Each
/// term counts once, which favours the place where all of a text's words meet.
const COVERAGE_SHARE: f32 = 0.25;
/// What multiplies the score of an entry that tells a time, if the text asks when.
const TIME_FACTOR: f32 = 1.4;
/// A source of more words than this has its score divided by the cube root of how many times more. It is about many
/// things, and what it borrows is not otherwise weighed against its length.
pub(super) const PARAGRAPH: f32 = 100.0;

/// An entry that bears on a text.
#[derive(Clone, Copy)]
pub(crate) struct Ranked {
    pub id: EntryId,
    /// A number for the text of its source.
    pub source: Option<u32>,
    /// Whether its fact does, even without its source.
    pub stands_alone: bool,
}

/// An entry that may be recalled, with what speaks for it.
struct Candidate<'a> {
    record: &'a Record,
    own: Match,
    /// The most that it is lent by each step from `REACH` after it to `REACH` before.
    lent: [f32; 2 * REACH + 1],
    /// The terms that it and those steps have.
    nearby_terms: TermSet,
    from_graph: f32,
}

struct Candidates<'a> {
    search: &'a Search<'a>,
    list: Vec<Candidate<'a>>,
    places: FastMap<Slot, usize>,
}

impl TextIndex {
    /// Up to `most` entries that bear on a text, best first, from its `depth` best matches, and those that they lead to.
    pub fn rank(&mut self, text: &str, depth: usize, most: usize, entries: &LongTerm) -> Vec<Ranked> {
        let mut tallies = std::mem::take(&mut self.tallies);
        tallies.resize(self.records.bound(), Tally::default());
        let ranked = rank(&Search::new(self, entries, &mut tallies, text, depth), depth, most);
        self.tallies = tallies;
        ranked
    }
}

fn rank(search: &Search<'_>, depth: usize, most: usize) -> Vec<Ranked> {
    let seeds = search.best(depth);
    let room = seeds.len() * (2 * REACH + 1);
    let places = FastMap::with_capacity_and_hasher(room, Default::default());
    let mut candidates = Candidates { search, list: Vec::with_capacity(room), places };
    seeds.iter().for_each(|&seed| candidates.lend_from(seed));
    for (slot, score) in graph::follow(search, &seeds) {
        candidates.entry(slot).from_graph = score;
    }

    let mut in_order: Vec<_> = candidates.list.iter().map(|candidate| (candidate.record.serial, candidate)).collect();
    in_order.sort_unstable_by_key(|&(serial, _)| serial);
    let mut scored = Vec::with_capacity(in_order.len());
    for session in in_order.chunk_by(|(_, a), (_, b)| is_same_session(a.record, b.record)) {
        let best = session.iter().map(|(_, candidate)| candidate.own.score).fold(0.0, f32::max);
        let terms = session.iter().fold(0, |terms, (_, candidate)| terms | candidate.own.terms);
        let from_session = SESSION_SHARE * best + COVERAGE_SHARE * search.weight(terms);
        let recallable = session.iter().filter(|(_, candidate)| candidate.record.is_current(search.entries));
        scored.extend(recallable.map(|(_, candidate)| (candidate.score(search, from_session), *candidate)));
    }
    // Scores are positive, and so in the order of their bits.
    let order = |(score, candidate): &(f32, &Candidate<'_>)| Reverse((score.to_bits(), candidate.record.serial));
    if most < scored.len() {
        scored.select_nth_unstable_by_key(most, order);
        scored.truncate(most);
    }
    scored.sort_unstable_by_key(order);
    let ranked = |&(_, &Candidate { record, from_graph, .. }): &(f32, &Candidate<'_>)| Ranked {
        id: record.id,
        source: record.source,
        stands_alone: from_graph > 0.0 || search.names_more_than_head(record),
    };
    scored.iter().map(ranked).collect()
}

/// Entries with no time are all of one session.
fn is_same_session(a: &Record, b: &Record) -> bool {
    a.at.0.abs_diff(b.at.0) <= SESSION_GAP
}

impl<'a> Candidates<'a> {
    fn entry(&mut self, slot: Slot) -> &mut Candidate<'a> {
        let place = *self.places.entry(slot).or_insert_with(|| {
            let own = self.search.matched(slot);
            let record = &self.search.index.records[slot];
            self.list.push(Candidate {
                record,
                own,
                lent: Default::default(),
                nearby_terms: own.terms,
                from_graph: 0.0,
            });
            self.list.len() - 1
        });
        &mut self.list[place]
    }

    /// Adds a match, and lends its score to the steps around it.
    fn lend_from(&mut self, seed: Slot) {
        let index = self.search.index;
        let Candidate { record: lender, own, .. } = *self.entry(seed);
        let asks = lender.source.is_some_and(|source| index.sources[source].asks);
        let mut shares = SHARES;
        if asks {
            shares[REACH + 1] = ANSWER_SHARE;
        }
        let before = successors(lender.previous, |&slot| index.records[slot].previous);
        let after = successors(lender.next, |&slot| index.records[slot].next);
        let is_near = |&slot: &Slot| {
            let record = &index.records[slot];
            record.step.abs_diff(lender.step) <= REACH as u64 && is_same_session(record, lender)
        };
        for slot in before.take(NEIGHBOURS).take_while(is_near).chain(after.take(NEIGHBOURS).take_while(is_near)) {
            let record = &index.records[slot];
            // Unlike the turns of a conversation, bare facts that arrive together may have nothing in common.
            if lender.source.is_some() && record.source.is_some() || self.search.matched(slot).terms != 0 {
                let offset = (record.step + REACH as u64 - lender.step) as usize;
                let borrower = self.entry(slot);
                borrower.lent[offset] = borrower.lent[offset].max(shares[offset] * own.score);
                borrower.nearby_terms |= own.terms;
            }
        }
    }
}

impl Candidate<'_> {
    fn score(&self, search: &Search<'_>, from_session: f32) -> f32 {
        let record = self.record;
        let source = record.source.map(|source| &search.index.sources[source]);
        let from_steps = self.lent.iter().sum::<f32>() + COVERAGE_SHARE * search.weight(self.nearby_terms);
        // A chain of facts begins at a head that the text names, however far it has led.
        let from_graph = self.from_graph * (1.0 + HEAD_BONUS);
        let mut score = (self.own.score + from_steps + from_session) * search.head_factor(record) + from_graph;
        let paragraphs = source.map_or(0.0, |source| source.bag.length as f32 / PARAGRAPH);
        if paragraphs > 1.0 {
            score /= libm::cbrtf(paragraphs);
        }
        if search.asks_when && (record.tells_time || source.is_some_and(|source| source.tells_time)) {
            score *= TIME_FACTOR;
        }
        score
    }
}
