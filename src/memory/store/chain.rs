//! Doubly linked lists threaded through the memory's slots.

use super::Slot;

/// The ends of one list.
#[derive(Clone, Copy, Debug)]
pub(super) struct Chain {
    pub first: Slot,
    pub last: Slot,
}

impl Chain {
    pub const EMPTY: Self = Self { first: Slot::NONE, last: Slot::NONE };
}

/// Each slot's previous and next neighbour, for any number of disjoint chains.
#[derive(Clone, Debug, Default)]
pub(super) struct Links(Vec<[Slot; 2]>);

impl Links {
    #[inline]
    pub fn push(&mut self, chain: &mut Chain, slot: Slot) {
        if slot.index() >= self.0.len() {
            self.0.resize(slot.index() + 1, [Slot::NONE; 2]);
        }
        self.0[slot.index()] = [chain.last, Slot::NONE];
        *self.0.get_mut(chain.last.index()).map_or(&mut chain.first, |last| &mut last[1]) = slot;
        chain.last = slot;
    }

    #[inline]
    pub fn unlink(&mut self, chain: &mut Chain, slot: Slot) {
        let [before, after] = self.0[slot.index()];
        *self.0.get_mut(before.index()).map_or(&mut chain.first, |link| &mut link[1]) = after;
        *self.0.get_mut(after.index()).map_or(&mut chain.last, |link| &mut link[0]) = before;
    }

    #[inline]
    pub fn next(&self, slot: Slot) -> Slot {
        self.0[slot.index()][1]
    }

    #[inline]
    pub fn previous(&self, slot: Slot) -> Slot {
        self.0[slot.index()][0]
    }

    /// From `slot` to the end of its chain.
    #[inline]
    pub fn forward(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        self.walk::<1>(slot)
    }

    /// From `slot` to the start of its chain.
    #[inline]
    pub fn backward(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        self.walk::<0>(slot)
    }

    #[inline]
    fn walk<const WAY: usize>(&self, mut at: Slot) -> impl Iterator<Item = Slot> {
        std::iter::from_fn(move || {
            let onward = self.0.get(at.index())?[WAY];
            Some(std::mem::replace(&mut at, onward))
        })
    }
}
