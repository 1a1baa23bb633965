//! The circle of seats that a sample of the entries walks round, like the hand of a clock.
//!
//! A new or refreshed entry takes the seat that was given up last. Which entries a policy samples
//! follows from this order, so it is part of a saved memory.

use super::Slot;

#[derive(Clone, Debug)]
pub(super) struct Dial {
    pub seats: Vec<Slot>,
    /// The empty seats, in the order that they were given up.
    pub free: Vec<u32>,
}

impl Dial {
    /// An empty dial, with room for a small memory so that it need not grow step by step.
    pub fn new(capacity: usize) -> Self {
        Self { seats: Vec::with_capacity(capacity.min(256) + 32), free: Vec::with_capacity(32) }
    }

    pub fn clear(&mut self) {
        self.seats.clear();
        self.free.clear();
    }

    #[inline]
    pub fn sit(&mut self, slot: Slot) -> u32 {
        let seat = self.free.pop().unwrap_or_else(|| {
            self.seats.push(slot);
            self.seats.len() as u32 - 1
        });
        self.seats[seat as usize] = slot;
        seat
    }

    #[inline]
    pub fn leave(&mut self, seat: u32) {
        self.seats[seat as usize] = Slot::NONE;
        self.free.push(seat);
    }

    /// Every taken seat's slot, beginning at any `offset` and wrapping round.
    #[inline]
    pub fn walk(&self, offset: usize) -> impl Iterator<Item = Slot> {
        let (before, after) = self.seats.split_at(offset % self.seats.len().max(1));
        after.iter().chain(before).copied().filter(|&slot| slot != Slot::NONE)
    }
}
