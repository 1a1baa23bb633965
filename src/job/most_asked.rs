//! A baseline that learns nothing and is hard to beat: keep the facts whose question has been asked most.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::hash::FastMap;
use crate::memory::{Curator, Decision, Entry, EntryId, Request, Rule, Stream, View};

/// A count halves while this many capacities' worth of facts go by.
const HALF_LIFE: f64 = 64.0;

/// Evicts the entry whose head and relation have the least count of questions, misses included, and of those the
/// oldest. It counts every question that was ever asked, so its size has no bound.
#[derive(Clone, Default)]
pub(super) struct MostAsked {
    /// The half-lives that have passed.
    now: f64,
    /// `log2 Σ 2^time` over a key's questions, which ranks as a fading count does. It is never negative.
    scores: FastMap<[u64; 2], f64>,
    /// Each entry's score as it was when it was queued, its serial number and its position.
    queue: BinaryHeap<Reverse<(Option<u64>, u64, u32)>>,
    /// The entries with earlier serial numbers have been queued.
    queued: u64,
}

impl MostAsked {
    fn score(&self, view: &View<'_>, entry: &Entry) -> Option<u64> {
        let key = [entry.fact.head, entry.fact.relation].map(|name| view.names.digest(name));
        self.scores.get(&key).map(|score| score.to_bits())
    }
}

impl Curator for MostAsked {
    fn transfer(&mut self, view: &View<'_>, stream: &mut Stream, decisions: &mut Vec<Decision>) {
        self.now += view.facts.len() as f64 / (HALF_LIFE * view.memory.config().capacity.max(1) as f64);
        Rule::Always.transfer(view, stream, decisions);
    }

    fn notice(&mut self, _: Request<'_>, digests: [u64; 2], _: usize) {
        let now = self.now;
        let add = |score: &mut f64| *score = now + libm::log2(1.0 + libm::exp2(*score - now));
        self.scores.entry(digests).and_modify(add).or_insert(now);
    }

    fn evict(&mut self, view: &View<'_>, excess: usize, victims: &mut Vec<(EntryId, f32)>) {
        let queued = std::mem::replace(&mut self.queued, view.memory.next_serial());
        for entry in view.memory.newest_first().take_while(|entry| entry.serial >= queued) {
            self.queue.push(Reverse((self.score(view, entry), entry.serial, entry.position)));
        }
        // A victim goes back in the queue, as the memory may spare it. Scores only rise, so a stale one is corrected late.
        let mut chosen = Vec::new();
        while victims.len() < excess
            && let Some(Reverse(item @ (score, serial, position))) = self.queue.pop()
        {
            match view.memory.at_position(position).filter(|entry| entry.serial == serial && !entry.pinned) {
                Some(entry) if self.score(view, entry) != score => {
                    self.queue.push(Reverse((self.score(view, entry), serial, position)));
                }
                Some(entry) => {
                    victims.extend(view.memory.may_evict(entry).then_some((entry.id, 0.0)));
                    chosen.push(Reverse(item));
                }
                None => {}
            }
        }
        self.queue.extend(chosen);
    }

    fn begin(&mut self) {
        *self = Self::default();
    }
}
