//! Entries grouped by the question that they answer, each group with its best entry at hand.

use std::collections::hash_map::Entry as Place;

use super::chain::{Chain, Links};
use super::{Entry, EntryId, Slot};
use crate::fact::{Fact, Part};
use crate::hash::FastMap;
use crate::memory::Ranking;

/// The best of some entries under a ranking.
#[derive(Clone, Copy, Debug)]
struct Leader {
    slot: Slot,
    /// The highest first key, and how many entries have it.
    key: u64,
    ties: u32,
}

impl Leader {
    const NONE: Self = Self { slot: Slot::NONE, key: 0, ties: 0 };

    /// Considers an entry that was inserted after all those considered so far.
    #[inline]
    fn offer(&mut self, slot: Slot, key: u64) {
        if key >= self.key {
            *self = Self { slot, key, ties: if key == self.key { self.ties + 1 } else { 1 } };
        }
    }

    fn among(slots: impl Iterator<Item = Slot>, entries: &[Entry], ranking: Ranking) -> Self {
        let mut leader = Self::NONE;
        slots.for_each(|slot| leader.offer(slot, ranking.key(&entries[slot.index()])));
        leader
    }
}

/// The entries that match one pattern, oldest first.
#[derive(Clone, Copy, Debug)]
struct Matching {
    chain: Chain,
    len: u32,
    leader: Leader,
}

impl Matching {
    const EMPTY: Self = Self { chain: Chain::EMPTY, len: 0, leader: Leader::NONE };

    #[inline(always)]
    fn push(&mut self, links: &mut Links, slot: Slot, key: u64) {
        links.push(&mut self.chain, slot);
        self.len += 1;
        self.leader.offer(slot, key);
    }
}

/// Groups entries that agree on the parts that its mask leaves.
#[derive(Clone, Debug)]
pub(super) struct Index {
    mask: Fact,
    ranking: Ranking,
    groups: FastMap<Fact, Matching>,
    pub links: Links,
}

impl Index {
    pub fn new(ignores: impl Fn(Part) -> bool, ranking: Ranking) -> Self {
        Self { mask: Fact::mask(ignores), ranking, groups: FastMap::default(), links: Links::default() }
    }

    #[inline]
    pub fn pattern(&self, fact: Fact) -> Fact {
        fact.masked(self.mask)
    }

    pub fn clear(&mut self) {
        self.groups.clear();
    }

    #[inline(always)]
    pub fn insert(&mut self, slot: Slot, entry: &Entry) {
        // A new group is filled before it goes in: reading it back from the table at once would stall.
        let mut first = Matching::EMPTY;
        match self.groups.entry(self.pattern(entry.fact)) {
            Place::Occupied(place) => place.into_mut().push(&mut self.links, slot, self.ranking.key(entry)),
            Place::Vacant(place) => {
                first.push(&mut self.links, slot, self.ranking.key(entry));
                place.insert(first);
            }
        }
    }

    #[inline]
    pub fn remove(&mut self, slot: Slot, entries: &[Entry]) {
        let entry = &entries[slot.index()];
        let Place::Occupied(mut place) = self.groups.entry(self.pattern(entry.fact)) else { return };
        let group = place.get_mut();
        if group.len == 1 {
            place.remove();
            return;
        }
        self.links.unlink(&mut group.chain, slot);
        group.len -= 1;
        if self.ranking == Ranking::Mra {
            // The newest leads, and its ties are never asked for.
            group.leader = Leader::among([group.chain.last].into_iter(), entries, self.ranking);
        } else if group.leader.slot == slot {
            group.leader = Leader::among(self.links.forward(group.chain.first), entries, self.ranking);
        } else {
            group.leader.ties -= u32::from(self.ranking.key(entry) == group.leader.key);
        }
    }

    /// Notes that the entry, once `before`, was touched. Touching never lowers a key.
    #[inline]
    pub fn touched(&mut self, slot: Slot, before: &Entry, entries: &[Entry]) {
        let key = self.ranking.key(&entries[slot.index()]);
        if key == self.ranking.key(before) {
            return;
        }
        let Some(Matching { leader, .. }) = self.groups.get_mut(&self.pattern(before.fact)) else { return };
        if key == leader.key && entries[leader.slot.index()].serial > before.serial {
            leader.ties += 1;
        } else {
            leader.offer(slot, key);
        }
    }

    /// Notes that the entry, once `before`, became the newest. That never lowers a key either.
    #[inline]
    pub fn refreshed(&mut self, slot: Slot, before: &Entry, entries: &[Entry]) {
        let Some(Matching { chain, leader, .. }) = self.groups.get_mut(&self.pattern(before.fact)) else { return };
        self.links.unlink(chain, slot);
        self.links.push(chain, slot);
        leader.ties = leader.ties.saturating_sub(u32::from(self.ranking.key(before) == leader.key));
        leader.offer(slot, self.ranking.key(&entries[slot.index()]));
    }

    #[inline]
    pub fn find<'a>(&'a self, pattern: Fact, entries: &'a [Entry]) -> Matches<'a> {
        Matches { index: self, entries, group: self.groups.get(&pattern).unwrap_or(&Matching::EMPTY) }
    }
}

/// The entries that answer one question, or that hold one fact.
#[derive(Clone, Copy, Debug)]
pub struct Matches<'a> {
    index: &'a Index,
    entries: &'a [Entry],
    group: &'a Matching,
}

impl<'a> Matches<'a> {
    /// How many there are.
    #[inline]
    pub fn len(self) -> usize {
        self.group.len as usize
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.group.len == 0
    }

    /// The first inserted.
    #[inline]
    pub fn oldest(self) -> Option<&'a Entry> {
        self.entries.get(self.group.chain.first.index())
    }

    /// The last inserted.
    #[inline]
    pub fn newest(self) -> Option<&'a Entry> {
        self.entries.get(self.group.chain.last.index())
    }

    /// All of them, newest first.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = (EntryId, &'a Entry)> {
        self.index.links.backward(self.group.chain.last).map(|slot| self.entries[slot.index()].with_id())
    }

    /// The ranking that chooses the answer among them.
    #[inline]
    pub(super) fn ranking(self) -> Ranking {
        self.index.ranking
    }

    /// The best under `ranking`. The memory's answering ranking takes constant time; any other
    /// looks at each match.
    #[inline]
    pub fn best(self, ranking: Ranking) -> Option<&'a Entry> {
        self.ranked(ranking).map(|(entry, _)| entry)
    }

    /// The best under `ranking`, and whether another has the same first key. Under `mra` that is not tracked.
    #[inline]
    pub(crate) fn ranked(self, ranking: Ranking) -> Option<(&'a Entry, bool)> {
        let leader = if ranking == self.index.ranking {
            self.group.leader
        } else {
            Leader::among(self.index.links.forward(self.group.chain.first), self.entries, ranking)
        };
        self.entries.get(leader.slot.index()).map(|entry| (entry, leader.ties > 1))
    }
}
