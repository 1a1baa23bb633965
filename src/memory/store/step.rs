//! One step: a curator's decisions, storing the facts, and evicting down to the capacity.

use super::evict::NO_WINDOW;
use super::{Change, EntryId, Fresh, LongTerm};
use crate::memory::{Curator, Decision, Observation, Repeats, Stream, Values, View};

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
        self.window.decides_late = curator.decides_late();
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
        if self.window.decides_late {
            return self.end_step_late(observation, curator, stream);
        }
        let mut victims = std::mem::take(&mut self.valued);
        if self.excess_bytes() > 0 {
            self.make_room_by(observation, curator, stream);
        } else if let excess @ 1.. = self.excess() {
            curator.evict(&View::new(observation, self), excess, &mut victims);
        }
        self.end_step(victims.drain(..), stream);
        self.valued = victims;
    }

    /// The same for a curator that [decides late](Curator::decides_late), which only now values the step's facts.
    fn end_step_late(
        &mut self,
        observation: Observation<'_>,
        curator: &mut (impl Curator + ?Sized),
        stream: &mut Stream,
    ) {
        let excess = self.victims_wanted();
        let mut valued = std::mem::take(&mut self.valued);
        valued.extend(self.window.arrived.iter().flatten().map(|&id| (id, 0.0)));
        let arrived = valued.len();
        curator.review(&View::new(observation, self), excess, &mut valued);
        let (arrived, victims) = valued.split_at(arrived);

        let stored = self.decisions.iter_mut().filter(|decision| decision.keep);
        for (decision, &(_, keep)) in stored.zip(arrived) {
            decision.values = Some(Values { keep, drop: 0.0 });
        }
        self.evict_chosen(victims.iter().copied());
        if self.excess_bytes() > 0 {
            self.make_room_by(observation, curator, stream);
        }
        self.make_room(stream);
        self.tell_removals(0, observation, curator);
        if excess > 0 && self.decisions.len() > self.window_size().min(self.config.capacity - self.reserved) {
            self.report_drops(victims.last().map(|&(_, value)| value));
        }
        self.next_step();
        valued.clear();
        self.valued = valued;
    }

    /// Tells `curator` of each entry that has been removed since this many of the [`Self::step_changes`].
    #[inline]
    pub(crate) fn tell_removals(
        &self,
        since: usize,
        observation: Observation<'_>,
        curator: &mut (impl Curator + ?Sized),
    ) {
        for entry in self.step_changes()[since..].iter().filter_map(Change::removed) {
            curator.removed(&View::new(observation, self), entry);
        }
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

    /// Evicts down to the capacity, first the `victims` that are still stored and then by the
    /// memory's own eviction, and begins the next step.
    #[inline]
    pub fn end_step(&mut self, victims: impl IntoIterator<Item = (EntryId, f32)>, stream: &mut Stream) {
        self.evict_chosen(victims);
        self.make_room(stream);
        self.next_step();
    }

    #[inline]
    fn next_step(&mut self) {
        self.now += 1;
        self.shrink(self.decisions.len());
    }

    #[inline]
    fn keep_decided(&mut self, observation: Observation<'_>) {
        assert_eq!(self.decisions.len(), observation.facts.len(), "each fact needs one decision");
        self.journal.begin_step();
        // A window that an earlier curator opened must go on sliding.
        let has_window = self.window.decides_late || self.window_size() > 0 || self.queue.window_start != NO_WINDOW;
        if self.is_guarded() || has_window {
            return self.admit_all(observation);
        }
        let refreshes = self.config.repeats == Repeats::Refresh;
        for (index, &fact) in observation.facts.iter().enumerate() {
            if self.decisions[index].keep {
                match refreshes.then(|| self.copies(fact).newest()).flatten() {
                    Some(copy) => self.refresh(copy.id.slot, Fresh::PLAIN),
                    None => self.add(fact, Fresh::PLAIN),
                };
            }
        }
    }
}
