//! Telling a memory facts.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::SystemTime;

use super::{Memory, unlocked};
use crate::error::ensure;
use crate::fact::Fact;
use crate::memory::text::triple;
use crate::memory::{Arrival, Decided, Decision, NO_NOTES, Notes, Observation, Step, Time};
use crate::{Error, Result};

/// The most bytes in a name, and in a source.
const LONGEST_NAME: usize = 1 << 20;
const LONGEST_SOURCE: usize = 64 << 20;

/// What is known of a step's facts, for [`Memory::observe_with`].
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Details<'a> {
    source: Option<&'a str>,
    at: Option<SystemTime>,
    until: Option<SystemTime>,
    importance: Option<f32>,
}

impl<'a> Details<'a> {
    /// The text that they came from. Their entries show it as their [`source`](crate::Stored::source), and share one
    /// copy of it.
    pub fn source(self, source: impl Into<Option<&'a str>>) -> Self {
        Self { source: source.into(), ..self }
    }

    /// When they were said, if not now, and not when they will become true. A fact that is dated before the current one joins the past, and does not
    /// replace it.
    pub fn at(self, at: impl Into<Option<SystemTime>>) -> Self {
        Self { at: at.into(), ..self }
    }

    /// When they expire. From then on they answer nothing, and are the first to be evicted.
    pub fn until(self, until: impl Into<Option<SystemTime>>) -> Self {
        Self { until: until.into(), ..self }
    }

    /// What multiplies their value under the adaptive policy. It is 1 by default.
    pub fn importance(self, importance: f32) -> Self {
        Self { importance: Some(importance), ..self }
    }

    /// Their time, if they have one, and their notes, unless they are bare facts.
    #[inline]
    fn checked(self, now: Time) -> Result<(Option<Time>, Option<Notes>)> {
        if let Self { source: None, at: None, until: None, importance: None | Some(1.0) } = self {
            return Ok((None, None));
        }
        let [at, until] = [self.at, self.until].map(|time| time.map(Time::of));
        for (key, time) in [("at", at), ("until", until)] {
            let is_in_range = time.is_none_or(|time| (Time::EARLIEST..=Time::LATEST).contains(&time));
            ensure!(is_in_range, "`{key}` must be in the years 1 to 9999; a number is seconds since 1970");
        }
        let said = at.unwrap_or(now);
        if let Some(until) = until.filter(|&until| until < said) {
            let [until, said] = [until, said].map(|time| time.utc().unwrap_or_default());
            let mend = "for old facts, give `at` too";
            return Err(Error::Invalid(format!("`until` is {until}, before the facts were said, at {said}; {mend}")));
        }
        let importance = self.importance.unwrap_or(1.0);
        ensure!(
            importance >= 0.0 && importance.is_finite(),
            "importance is {importance}; it must be 0 or more, and finite"
        );
        let length = self.source.map_or(0, str::len);
        ensure!(length <= LONGEST_SOURCE, "the source has {length} bytes, and may have {LONGEST_SOURCE}; split it");
        // Its absolute value turns -0 into 0, since values are ordered by their bits.
        let notes =
            Notes { source: self.source.map(Into::into), until, importance: importance.abs(), ..NO_NOTES.clone() };
        Ok((at, Some(notes).filter(|notes| *notes != NO_NOTES)))
    }
}

impl Memory {
    /// Takes one step: decides on each fact, stores those kept, and evicts down to the bounds.
    ///
    /// If a name has over 1 MiB, nothing changes, and all the facts are listed as [refused](Step::refused).
    pub fn observe<S: AsRef<str>>(&mut self, facts: impl IntoIterator<Item = (S, S, S)>) -> Step {
        self.try_observe(facts, Details::default()).unwrap_or_else(|_| self.refuse_all())
    }

    /// As [`Self::observe`], with the [text that the facts came from](Details::source), of up to 64 MiB.
    pub fn observe_with_source<S: AsRef<str>>(
        &mut self,
        facts: impl IntoIterator<Item = (S, S, S)>,
        source: &str,
    ) -> Step {
        self.try_observe(facts, Details::default().source(source)).unwrap_or_else(|_| self.refuse_all())
    }

    /// As [`Self::observe`], with any of a source, times and an importance. A fact that is stored already takes the
    /// new `until` and importance, and keeps its source unless it is given another.
    ///
    /// ```
    /// use std::time::{Duration, SystemTime};
    /// use kg_memory::{Details, Memory, Query};
    ///
    /// let mut memory = Memory::new(100);
    /// let [monday, friday] = [10, 6].map(|days| SystemTime::now() - Duration::from_secs(days * 86_400));
    /// memory.observe_with([("ann", "is_in", "oslo")], Details::default().at(monday).until(friday))?;
    /// assert_eq!(memory.ask(Query::Tail("ann", "is_in")), None);
    /// # Ok::<(), kg_memory::Error>(())
    /// ```
    ///
    /// It refuses an `until` before `at`, a negative or infinite importance, and a name or a source past its limit.
    /// Nothing has changed then.
    pub fn observe_with<S: AsRef<str>>(
        &mut self,
        facts: impl IntoIterator<Item = (S, S, S)>,
        details: Details<'_>,
    ) -> Result<Step> {
        self.try_observe(facts, details).inspect_err(|_| self.release_facts())
    }

    /// If it fails, the facts are left interned.
    #[inline]
    fn try_observe<S: AsRef<str>>(
        &mut self,
        facts: impl IntoIterator<Item = (S, S, S)>,
        details: Details<'_>,
    ) -> Result<Step> {
        let now = self.expire_at(self.clock.now());
        self.intern(facts)?;
        let (at, mut notes) = details.checked(now)?;
        let refused_source = notes.as_mut().and_then(|notes| self.admit_source(notes));
        Ok(Step { refused_source, ..self.commit(&Arrival { now, at, notes: notes.as_ref() }, None) })
    }

    /// Completes the notes of the facts just interned, if they have a source. It takes out and returns one that they cannot keep.
    fn admit_source(&mut self, notes: &mut Notes) -> Option<Arc<str>> {
        let source = notes.source.as_ref()?;
        // One message's facts may come in several calls, to get different ends or importances.
        let last = self.entries.newest_first().next().map(|entry| self.entries.notes(entry));
        if let Some(last) = last.filter(|last| last.source == notes.source) {
            notes.source = last.source.clone();
            notes.novelty = last.novelty;
        } else if self.entries.would_crowd_out(source) {
            return notes.source.take();
        } else if self.weighs_texts() {
            notes.novelty = Some(self.novelty(source));
        }
        self.entries.note_companions(notes, &self.facts, &self.names);
        None
    }

    #[cold]
    fn refuse_all(&mut self) -> Step {
        let refused: Vec<_> = self.facts.iter().map(|&fact| triple(&self.names, fact)).collect();
        let decisions = refused.iter().map(|fact| Decided { fact: fact.clone(), keep: false, values: None }).collect();
        self.release_facts();
        Step { decisions, refused, ..Step::default() }
    }

    /// Frees the names of facts that no step was taken with.
    #[inline]
    pub(super) fn release_facts(&mut self) {
        self.facts.drain(..).for_each(|fact| self.names.release(fact));
    }

    #[inline]
    pub(super) fn intern<S: AsRef<str>>(&mut self, facts: impl IntoIterator<Item = (S, S, S)>) -> Result<()> {
        // Only a curator that panicked leaves any.
        self.release_facts();
        let mut longest = 0;
        self.facts.extend(facts.into_iter().map(|(head, relation, tail)| {
            let [head, relation, tail] = [head.as_ref(), relation.as_ref(), tail.as_ref()];
            longest = longest.max(head.len()).max(relation.len()).max(tail.len());
            self.names.fact(head, relation, tail)
        }));
        ensure!(
            longest <= LONGEST_NAME,
            "a name has {longest} bytes, and may have {LONGEST_NAME}; pass such text as the source"
        );
        Ok(())
    }

    /// Takes a step with the facts just interned. If `pin` is one of them, it is stored and pinned.
    pub(super) fn commit(&mut self, arrival: &Arrival<'_>, pin: Option<Fact>) -> Step {
        // The adaptive policy reads the step's own sightings. A user's curator cannot, and if it panics
        // as it decides, nothing must have changed.
        let now = self.steps();
        let counts_first = self.kind.is_some();
        if counts_first {
            self.count_sightings(now);
        }
        let Self { names, entries, predictor, facts, stream, curator, .. } = self;
        let sightings = predictor.as_ref().map(|predictor| &predictor.sightings);
        let observation = Observation { pin, sightings, arrival, ..Observation::new(facts, names) };
        entries.transfer_by(observation, unlocked(curator), stream);
        // The facts are stored now, so the step must be finished even if the curator panics as it evicts.
        let ended = catch_unwind(AssertUnwindSafe(|| entries.end_step_by(observation, unlocked(curator), stream)));
        if ended.is_err() {
            entries.end_step([], stream);
        }
        if !counts_first {
            self.count_sightings(now);
        }

        let decide = |(&fact, &Decision { keep, values })| Decided { fact: triple(&self.names, fact), keep, values };
        let decisions = self.facts.iter().zip(self.entries.decisions()).map(decide).collect();
        let step = Step { decisions, ..self.follow_changes() };
        ended.map_or_else(|panic| resume_unwind(panic), |()| step)
    }

    #[inline]
    fn count_sightings(&mut self, step: u64) {
        if let Some(predictor) = &mut self.predictor {
            predictor.sightings.observe(&self.facts, step, &self.entries, &self.names);
        }
    }
}
