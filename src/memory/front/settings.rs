//! A memory's bounds and declarations, and changing them.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::{Memory, unlocked};
use crate::Result;
use crate::memory::{MemoryConfig, Observation, Relations, Step};

impl Memory {
    /// The settings.
    pub fn config(&self) -> MemoryConfig {
        *self.entries.config()
    }

    /// What is declared of the relations.
    pub fn relations(&self) -> Relations {
        self.entries.relations().map(|relations| (**relations).clone()).unwrap_or_default()
    }

    /// The bound on [`Self::nbytes`], if there is one.
    pub fn max_bytes(&self) -> Option<usize> {
        self.entries.max_bytes()
    }

    /// What the entries cost: 200 bytes each, the bytes of each one's three names, and those of each source, once.
    ///
    /// Unless it is bounded, counting it takes a pass over the entries.
    pub fn nbytes(&self) -> usize {
        self.entries.nbytes(&self.names)
    }

    /// Changes the capacity, and evicts down to it. It is refused if the pins alone would pass it.
    pub fn resize(&mut self, capacity: usize) -> Result<Step> {
        self.set_bounds(capacity, self.max_bytes())
    }

    /// As [`Self::resize`], for both bounds.
    pub fn set_bounds(&mut self, capacity: usize, max_bytes: Option<usize>) -> Result<Step> {
        self.expire();
        let had_no_bound = self.max_bytes().is_none();
        self.entries.set_bounds(capacity, max_bytes, &self.names)?;
        if had_no_bound && self.weighs_texts() {
            self.weigh_all_texts();
        }
        let Self { names, entries, predictor, stream, curator, .. } = self;
        let sightings = predictor.as_ref().map(|predictor| &predictor.sightings);
        let observation = Observation { sightings, ..Observation::new(&[], names) };
        // The bounds must hold even if the curator panics.
        let settled = catch_unwind(AssertUnwindSafe(|| entries.settle(observation, unlocked(curator), stream)));
        if settled.is_err() {
            entries.settle(observation, &mut crate::Rule::Always, stream);
        }
        let step = self.follow_changes();
        settled.map_or_else(|panic| resume_unwind(panic), |()| Ok(step))
    }

    /// Adds to the declarations, and holds the stored facts to them. Where they differ from the old, they take their place.
    ///
    /// ```
    /// use kg_memory::Memory;
    /// use kg_memory::memory::Relations;
    ///
    /// let mut memory = Memory::new(100);
    /// memory.observe([("ann", "lives_in", "rome"), ("ann", "lives_in", "oslo")]);
    /// let step = memory.declare(&Relations::new(&["lives_in"], &[], &[])?);
    /// assert_eq!((&*step.replaced[0].fact.tail, memory.len()), ("rome", 1));
    /// # Ok::<(), kg_memory::Error>(())
    /// ```
    ///
    /// | A relation that becomes | Its stored facts |
    /// |---|---|
    /// | `single` | Lose all but each head's latest tail, which takes any pin |
    /// | `history` | The same, but the others stay as earlier tails |
    /// | `many` | Are all true, except for earlier tails and those that have expired |
    /// | `pinned` | Are pinned, if they are current |
    pub fn declare(&mut self, relations: &Relations) -> Step {
        self.expire();
        self.entries.declare(relations.over(&self.relations()), &self.names);
        self.follow_removals()
    }
}
