//! What only an episode asks of the store: its questions in text, a log's retractions and expiries, and
//! what a recording notes of each step.

use super::{LongTerm, Standing};
use crate::fact::{Fact, Names, Part, Question};
use crate::memory::Query;

impl<'a> Query<'a> {
    /// A question in text, and the digests of its names.
    #[inline]
    pub(crate) fn spell(question: Question, names: &'a Names) -> (Self, [u64; 2]) {
        let Fact { head, relation, tail } = question.pattern();
        let (make, known): (fn(_, _) -> _, _) = match question.missing() {
            Part::Head => (Self::Head, [relation, tail]),
            Part::Relation => (Self::Relation, [head, tail]),
            Part::Tail => (Self::Tail, [head, relation]),
        };
        (make(names.text(known[0]), names.text(known[1])), known.map(|name| names.digest(name)))
    }
}

impl LongTerm {
    /// Forgets a fact as a step begins.
    pub(crate) fn retract(&mut self, fact: Fact, names: &Names) {
        self.forget_all(&self.holding(fact), names);
    }

    /// Has a fact expire as a step begins. The paper's memory has no past, and so forgets it.
    pub(crate) fn expire_fact(&mut self, fact: Fact) {
        if !self.is_guarded() {
            self.forget(fact);
        }
        for id in self.holding(fact) {
            if self.slots[id.slot.index()].standing != Standing::Expired {
                self.expire_slot(id.slot);
            }
        }
    }

    /// The entries from this serial number on are in the window.
    pub(crate) fn window_start(&self) -> u64 {
        self.queue.window_start.min(self.next_serial)
    }

    pub(crate) fn is_full_of_pins(&self) -> bool {
        self.reserved >= self.config.capacity.max(1)
    }
}
