//! Asking a memory.

use std::cmp::Reverse;

use super::{Memory, unlocked};
use crate::hash::FastSet;
use crate::memory::{Entry, EntryId, Observation, Query, Request, Stored, View};

/// [`Memory::about`] weighs at least this many entries of each kind.
const LEAST_WEIGHED: usize = 256;

impl Memory {
    /// The missing part of the best stored fact that matches. That entry counts as recalled.
    ///
    /// Of a head's tails the newest answers. A head whose tail has since been followed by another is no answer.
    pub fn ask(&mut self, query: Query<'_>) -> Option<&str> {
        self.expire();
        let curator = unlocked(&mut self.curator);
        let (question, digests) = query.look_up(&self.names);
        self.entries.announce((query, digests), question, None, curator);
        let question = question?;
        let entry = self.entries.recall(question, Observation::new(&[], &self.names), curator, &mut self.stream)?;
        let answer = entry.fact.part(question.missing());
        self.follow_uses(true);
        Some(self.names.text(answer))
    }

    /// Up to `limit` entries that answer, best first. They count as recalled. In an undeclared relation they include
    /// older tails, which are not [`current`](Stored::current).
    ///
    /// ```
    /// use kg_memory::{Memory, Query};
    ///
    /// let mut memory = Memory::builder(100).many(["allergic_to"]).build()?;
    /// memory.observe([("ann", "allergic_to", "nuts"), ("ann", "allergic_to", "dust")]);
    /// let allergies = memory.answers(Query::Tail("ann", "allergic_to"), 10);
    /// assert!(allergies.iter().map(|entry| &*entry.fact.tail).eq(["dust", "nuts"]));
    /// # Ok::<(), kg_memory::Error>(())
    /// ```
    pub fn answers(&mut self, query: Query<'_>, limit: usize) -> Vec<Stored> {
        self.expire();
        let curator = unlocked(&mut self.curator);
        let (question, digests) = query.look_up(&self.names);
        self.entries.announce((query, digests), question, Some(limit), curator);
        let Some(question) = question else { return Vec::new() };
        let ids = self.entries.answers(question, limit, Observation::new(&[], &self.names), curator);
        self.recall_all(ids, true)
    }

    /// Up to `limit` entries with this name as head or tail: the pinned first, then the most
    /// valuable, and last the tails that a newer one has followed. They count as recalled. Expired facts and a
    /// history's earlier tails are left out.
    ///
    /// So that a name in a great many entries costs no more than any other, only the newest are
    /// weighed: 256, or four times `limit`, each of the pinned, of those never asked for, and of those
    /// asked for about equally often.
    pub fn about(&mut self, name: &str, limit: usize) -> Vec<Stored> {
        self.expire();
        let curator = unlocked(&mut self.curator);
        let (known, digest) = self.names.find(name);
        curator.notice(
            Request::About(name),
            [digest; 2],
            known.map_or(0, |name| self.names.holders(name)).min(limit).max(1),
        );
        let Some(name) = known else { return Vec::new() };
        let ids = self.entries.about(name, limit.saturating_mul(4).max(LEAST_WEIGHED));
        let values = self.values(&ids);

        let mut weighed: Vec<_> = ids.iter().filter_map(|&id| self.entries.get(id)).zip(values).collect();
        let standing = |entry: &Entry| (entry.is_reserved() && !entry.is_outdated(), self.entries.is_current(entry));
        weighed.sort_by_key(|(entry, _)| Reverse((entry.last_accessed, entry.serial)));
        weighed.sort_by(|(a, a_value), (b, b_value)| standing(b).cmp(&standing(a)).then(b_value.total_cmp(a_value)));
        let mut seen = FastSet::default();
        let distinct = weighed.iter().filter(|(entry, _)| seen.insert(entry.fact));
        let best = distinct.take(limit).map(|(entry, _)| entry.id).collect();
        self.recall_all(best, false)
    }

    /// What the curator makes of each entry. A rule values them all alike.
    pub(super) fn values(&mut self, ids: &[EntryId]) -> Vec<f32> {
        let mut values = Vec::new();
        let sightings = self.predictor.as_ref().map(|predictor| &predictor.sightings);
        let observation = Observation { sightings, ..Observation::new(&[], &self.names) };
        unlocked(&mut self.curator).value(&View::new(observation, &self.entries), ids, &mut values);
        values.resize(ids.len(), 0.0);
        values
    }

    pub(super) fn recall_all(&mut self, ids: Vec<EntryId>, asked: bool) -> Vec<Stored> {
        let recall = |id| {
            let entry = *self.entries.mark_used(id, asked)?;
            Some(self.stored_as(&entry, self.entries.is_current(&entry)))
        };
        let recalled = ids.into_iter().filter_map(recall).collect();
        self.follow_uses(asked);
        recalled
    }

    /// [`Self::follow_changes`], after a call that only used entries. No name, word or prediction rests on that.
    #[inline]
    #[cfg_attr(not(feature = "sqlite"), expect(unused_variables))]
    fn follow_uses(&mut self, asked: bool) {
        #[cfg(feature = "sqlite")]
        if let Some(unwritten) = &mut self.unwritten {
            unwritten.note_uses(self.entries.changes(), asked);
        }
        self.entries.clear_changes();
    }

    /// Every entry that matches, newest first, current or not. It changes nothing, and does not count as use.
    pub fn matches(&self, query: Query<'_>) -> Vec<Stored> {
        let Some(question) = query.look_up(&self.names).0 else { return Vec::new() };
        let present = self.entries.matches(question).iter().map(|(_, entry)| entry);
        let mut entries: Vec<_> = present.chain(self.entries.past_matches(question)).collect();
        entries.sort_by_key(|entry| Reverse(entry.serial));
        entries.into_iter().map(|entry| self.stored(entry)).collect()
    }
}
