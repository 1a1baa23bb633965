//! When facts were said. The times are not saved.

use super::Memory;
use crate::memory::{Change, Entry, Step};

impl Memory {
    /// As [`Self::observe`], with any text that the facts came from, and when it was said, in seconds since 1970.
    pub fn observe_at<S: AsRef<str>>(
        &mut self,
        facts: impl IntoIterator<Item = (S, S, S)>,
        source: Option<&str>,
        seconds: i64,
    ) -> Step {
        self.intern(facts);
        self.step_time = Some(seconds);
        self.commit(source.map(Into::into), None)
    }

    /// When an entry was said, in seconds since 1970.
    pub(super) fn said_at(&self, entry: &Entry) -> Option<i64> {
        self.times.get(&entry.id.number()).copied()
    }

    pub(super) fn follow_times(&mut self) {
        let time = self.step_time.take();
        for change in self.entries.changes() {
            if let (Change::Added(entry) | Change::Refreshed(entry), Some(time)) = (change, time) {
                self.times.insert(entry.id.number(), time);
            } else if let Some(entry) = change.removed() {
                self.times.remove(&entry.id.number());
            }
        }
    }
}
