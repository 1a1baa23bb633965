//! A binary min-heap whose members can be removed by slot.
//!
//! Keys only rise, and a member learns of that when it comes to the top. So using an entry costs nothing here.

use super::Slot;

/// An entry's two leading eviction keys, then its serial number.
pub(super) type Key = (u64, u64, u64);

const ABSENT: u32 = u32::MAX;

#[derive(Clone, Debug, Default)]
pub(super) struct Heap {
    members: Vec<(Key, Slot)>,
    /// Each slot's place in `members`.
    places: Vec<u32>,
}

impl Heap {
    pub fn clear(&mut self) {
        self.members.clear();
        self.places.clear();
    }

    /// The member with the least key. `key_of` gives each one's key as it is now.
    #[inline]
    pub fn least(&mut self, key_of: impl Fn(Slot) -> Key) -> Option<(Key, Slot)> {
        loop {
            let (key, slot) = *self.members.first()?;
            if key == key_of(slot) {
                return Some((key, slot));
            }
            self.settle(0, (key_of(slot), slot));
        }
    }

    /// Adds `slot`, which is no member.
    pub fn insert(&mut self, slot: Slot, key: Key) {
        if slot.index() >= self.places.len() {
            self.places.resize(slot.index() + 1, ABSENT);
        }
        self.members.push((key, slot));
        self.settle(self.members.len() - 1, (key, slot));
    }

    pub fn remove(&mut self, slot: Slot) {
        let Some(place) = self.places.get_mut(slot.index()).filter(|place| **place != ABSENT) else { return };
        let hole = std::mem::replace(place, ABSENT) as usize;
        if let Some(last) = self.members.pop().filter(|last| last.1 != slot) {
            self.settle(hole, last);
        }
    }

    /// Moves the hole up or down until `member` belongs in it.
    fn settle(&mut self, mut hole: usize, member: (Key, Slot)) {
        while hole > 0 && member.0 < self.members[(hole - 1) / 2].0 {
            self.put(hole, self.members[(hole - 1) / 2]);
            hole = (hole - 1) / 2;
        }
        while let Some(left) = self.members.get(2 * hole + 1) {
            let right_is_less = self.members.get(2 * hole + 2).is_some_and(|right| right.0 < left.0);
            let child = 2 * hole + 1 + usize::from(right_is_less);
            if member.0 < self.members[child].0 {
                break;
            }
            self.put(hole, self.members[child]);
            hole = child;
        }
        self.put(hole, member);
    }

    #[inline]
    fn put(&mut self, place: usize, member: (Key, Slot)) {
        self.members[place] = member;
        self.places[member.1.index()] = place as u32;
    }
}
