//! A binary min-heap whose members can be removed by id.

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

    #[inline]
    pub fn least(&self) -> Option<(Key, Slot)> {
        self.members.first().copied()
    }

    /// Adds `id`, or moves it if it is a member.
    pub fn set(&mut self, id: Slot, key: Key) {
        if id.index() >= self.places.len() {
            self.places.resize(id.index() + 1, ABSENT);
        }
        if self.places[id.index()] == ABSENT {
            self.places[id.index()] = self.members.len() as u32;
            self.members.push((key, id));
        }
        self.settle(self.places[id.index()] as usize, (key, id));
    }

    pub fn remove(&mut self, id: Slot) {
        let Some(place) = self.places.get_mut(id.index()).filter(|place| **place != ABSENT) else { return };
        let hole = std::mem::replace(place, ABSENT) as usize;
        if let Some(last) = self.members.pop().filter(|last| last.1 != id) {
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
