//! The order in which a policy samples the entries.
//!
//! A new or refreshed entry takes the position that was given up last. Which entries a policy compares
//! follows from this order, so it is part of a saved memory.

use super::{Entry, LongTerm, Slot};

#[derive(Clone, Debug)]
pub(super) struct SampleOrder {
    /// The entry at each position.
    pub slots: Vec<Slot>,
    /// The empty positions, in the order that they were given up.
    pub free: Vec<u32>,
}

impl SampleOrder {
    /// An empty order, with room for a small memory so that it need not grow step by step.
    pub fn new(capacity: usize) -> Self {
        Self { slots: Vec::with_capacity(capacity.min(256) + 32), free: Vec::with_capacity(32) }
    }

    pub fn clear(&mut self) {
        self.slots.clear();
        self.free.clear();
    }

    /// Gives an entry a position.
    #[inline]
    pub fn insert(&mut self, slot: Slot) -> u32 {
        let position = self.free.pop().unwrap_or_else(|| {
            self.slots.push(slot);
            self.slots.len() as u32 - 1
        });
        self.slots[position as usize] = slot;
        position
    }

    #[inline]
    pub fn remove(&mut self, position: u32) {
        self.slots[position as usize] = Slot::NONE;
        self.free.push(position);
    }
}

impl LongTerm {
    /// Every entry in no useful order, beginning at any `offset`. Its first few are a cheap sample.
    #[inline]
    pub(crate) fn scan(&self, offset: usize) -> impl Iterator<Item = &Entry> {
        let (before, after) = self.sampling.slots.split_at(offset % self.positions().max(1));
        after.iter().chain(before).filter_map(|slot| self.slots.get(slot.index()))
    }

    /// One more than the highest position that may be taken.
    pub(crate) fn positions(&self) -> usize {
        self.sampling.slots.len()
    }

    /// The entry at this position, if there is one.
    #[inline]
    pub(crate) fn at_position(&self, position: u32) -> Option<&Entry> {
        self.slots.get(self.sampling.slots.get(position as usize)?.index())
    }
}
