//! Features of several things at once, such as a move with a room, which only moves and guesses have.

use super::features::{Describer, Omission, level};
use crate::fact::{Fact, Name, Part};
use crate::memory::{Entry, View};
use crate::nn::Bags;

/// A kind of cross, and what it crosses. Saved weights rest on these numbers.
#[derive(Clone, Copy)]
pub(super) enum Cross {
    /// The entries that give the same answer to any question of this kind: their number.
    Neighbours = 0,
    /// The newest such entry's age.
    NeighbourAge = 1,
    /// That age's parity, and whether the fact itself was stored in that step.
    NeighbourPhase = 2,
    /// The move.
    Move = 3,
    /// The move, and the one that leads back to the last step's place.
    Turn = 4,
    /// The move, with the relation and the tail of a fact in view.
    InView = 5,
    /// The move and the place that it leads to, with the step in tens.
    Timing = 6,
    /// A tail in memory, and the move if it is not known where that leads.
    Remembered = 7,
    /// A guess, with a stored answer and its age's parity.
    Sighting = 8,
    /// A guess, with the newest stored answer.
    LastSighting = 9,
    /// The place of a stored answer that agrees with the guess, newest first.
    Agreement = 10,
}

/// Hashes crosses into the rows at the end of a table, so that their number is fixed whatever the task.
#[derive(Clone, Copy, Debug)]
pub(super) struct Crosses {
    pub first_row: usize,
}

impl Crosses {
    pub const ROWS: usize = 1 << 13;

    /// Two rounds of Fibonacci hashing. Saved weights rest on the result.
    #[inline]
    pub fn row(self, cross: Cross, [a, b, c]: [u32; 3]) -> u16 {
        const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
        let key = cross as u64 ^ u64::from(a) << 8 ^ u64::from(b) << 26 ^ u64::from(c) << 44;
        let mixed = key.wrapping_mul(GOLDEN);
        let hash = (mixed ^ mixed >> 32).wrapping_mul(GOLDEN);
        (self.first_row + (hash >> (64 - Self::ROWS.ilog2())) as usize) as u16
    }
}

/// The newest entry that gives `fact`'s answer to any question like that which lacks `missing`:
/// for `(keys, is_in, ?)` and `hall`, the last thing seen in the hall. Also the number of them.
#[inline]
pub(super) fn neighbours<'a>(view: &View<'a>, fact: Fact, missing: Part) -> (Option<&'a Entry>, usize) {
    let all = view.memory.matches(fact.question(if missing == Part::Head { Part::Tail } else { Part::Head }));
    (all.newest(), all.len())
}

impl Describer {
    /// What stands for a name in a cross: its row, which all unknown names share.
    #[inline]
    pub(super) fn key(&mut self, view: &View<'_>, name: Name) -> u32 {
        if self.without == Omission::Names { 0 } else { self.lexicon.rows(view.names, name).entity }
    }

    /// Adds the bag of a fact that may hold though it is not in view, with its `missing` part in doubt.
    #[inline]
    pub(super) fn suppose(&mut self, view: &View<'_>, fact: Fact, missing: Part, bags: &mut Bags) {
        let copy = view.memory.copies(fact).newest();
        self.describe(view, fact, copy, None, bags);
        let (newest, count) = neighbours(view, fact, missing);
        if self.without != Omission::Counts {
            bags.extend_last([self.crosses.row(Cross::Neighbours, [level(count as u64) as u32, 0, 0])]);
        }
        if let Some(newest) = newest.filter(|_| self.without != Omission::Ages) {
            let age = view.memory.now() - newest.time_added;
            let together = copy.map_or(0, |copy| 1 + u32::from(copy.time_added == newest.time_added));
            bags.extend_last([
                self.crosses.row(Cross::NeighbourAge, [level(age) as u32, 0, 0]),
                self.crosses.row(Cross::NeighbourPhase, [(age % 2) as u32, together, 0]),
            ]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rows were worked out apart from this code, from the formula.
    #[test]
    fn crosses_keep_the_rows_that_saved_policies_have_weights_for() {
        let crosses = Crosses { first_row: 1000 };
        assert_eq!(crosses.row(Cross::Turn, [3, 1, 0]), 8228);
        assert_eq!(crosses.row(Cross::Sighting, [48, 24_999, 1]), 5552);
    }
}
