//! One step: a curator's decisions, storing the facts, and evicting down to the capacity.

use super::{Change, EntryId, LongTerm};
use crate::memory::{Curator, Decision, Observation, Repeats, Stream, View};

impl LongTerm {
    /// Ends the step: transfers the facts that `curator` keeps, then evicts down to the capacity.
    ///
    /// # Panics
    /// If the curator does not give one decision for each fact.
    #[inline]
    pub fn commit(&mut self, observation: Observation<'_>, curator: &mut (impl Curator + ?Sized), stream: &mut Stream) {
        self.transfer_by(observation, curator, stream);
        self.end_step_by(observation, curator, stream);
    }

    /// [`Self::transfer`], with a curator's decisions. If it panics, nothing has changed.
    #[inline]
    pub(crate) fn transfer_by(
        &mut self,
        observation: Observation<'_>,
        curator: &mut (impl Curator + ?Sized),
        stream: &mut Stream,
    ) {
        let mut decisions = std::mem::take(&mut self.decisions);
        decisions.clear();
        curator.transfer(&View::new(observation, self), stream, &mut decisions);
        self.decisions = decisions;
        self.keep_decided(observation);
    }

    /// [`Self::end_step`], with a curator's victims. If it panics, the step has yet to be ended.
    #[inline]
    pub(crate) fn end_step_by(
        &mut self,
        observation: Observation<'_>,
        curator: &mut (impl Curator + ?Sized),
        stream: &mut Stream,
    ) {
        let mut victims = std::mem::take(&mut self.valued);
        if let excess @ 1.. = self.excess() {
            curator.evict(&View::new(observation, self), excess, &mut victims);
        }
        self.end_step(victims.drain(..), stream);
        self.valued = victims;
    }

    /// Stores the facts whose decision is to keep them. The memory may now be over its capacity.
    ///
    /// # Panics
    /// If there is not one decision for each fact.
    pub fn transfer(&mut self, observation: Observation<'_>, decisions: impl IntoIterator<Item = Decision>) {
        self.decisions.clear();
        self.decisions.extend(decisions);
        self.keep_decided(observation);
    }

    /// The number of entries that must go before the step ends.
    pub fn excess(&self) -> usize {
        self.len().saturating_sub(self.config.capacity)
    }

    /// Evicts down to the capacity, first the `victims` that are still stored and then by the
    /// memory's own eviction, and begins the next step.
    #[inline]
    pub fn end_step(&mut self, victims: impl IntoIterator<Item = (EntryId, f32)>, stream: &mut Stream) {
        for (id, value) in victims {
            if self.excess() == 0 {
                break;
            }
            self.evict(id, Some(value));
        }
        while self.len() > self.config.capacity {
            let slot = self.queue.choose(&self.slots, stream);
            if self.hides_older_tails(slot) {
                self.queue.spare(slot, &self.slots);
                self.evict(self.slots[slot.index()].id, None);
            } else {
                self.queue.unlink(slot);
                self.journal.push(Change::Evicted(self.slots[slot.index()], None));
                self.vacate(slot);
            }
        }
        self.queue.pass_pins(&self.slots);
        self.queue.rest(&self.slots);
        self.now += 1;
        self.shrink(self.decisions.len());
    }

    #[inline]
    fn keep_decided(&mut self, observation: Observation<'_>) {
        assert_eq!(self.decisions.len(), observation.facts.len(), "each fact needs one decision");
        self.journal.begin_step();
        if self.is_guarded() {
            return self.admit_all(observation);
        }
        let refreshes = self.config.repeats == Repeats::Refresh;
        for (index, &fact) in observation.facts.iter().enumerate() {
            if self.decisions[index].keep {
                match refreshes.then(|| self.copies(fact).newest()).flatten() {
                    Some(copy) => self.refresh(copy.id.slot, false),
                    None => self.add(fact, false, false),
                };
            }
        }
    }
}
