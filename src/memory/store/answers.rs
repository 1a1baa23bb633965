//! Choosing and ordering the entries that answer a question.

use std::cmp::Reverse;

use super::{Entry, EntryId, LongTerm};
use crate::fact::{Part, Question};
use crate::hash::FastSet;
use crate::memory::{Curator, Observation, Query, Ranking, Request, Stream, Tie, View};

impl LongTerm {
    /// Tells `curator` of a request for the best answer or, with a `limit`, for a list. `question` is
    /// `None` if the memory lacks one of the names.
    #[inline]
    pub(crate) fn announce(
        &self,
        (query, digests): (Query<'_>, [u64; 2]),
        question: Option<Question>,
        limit: Option<usize>,
        curator: &mut (impl Curator + ?Sized),
    ) {
        let Some(limit) = limit else { return curator.notice(Request::Ask(query), digests, 1) };
        let matches = question.map_or(0, |question| self.matches(question).len());
        curator.notice(Request::Answers(query), digests, matches.min(limit).max(1));
    }

    /// Finds the entry that answers `question`, and touches it.
    #[inline]
    pub fn recall(
        &mut self,
        question: Question,
        observation: Observation<'_>,
        curator: &mut (impl Curator + ?Sized),
        stream: &mut Stream,
    ) -> Option<&Entry> {
        let id = self.best_answer(question, observation, curator, stream)?;
        self.mark_used(id, true)
    }

    /// The entry that would answer `question`. Nothing in the memory changes.
    #[inline]
    pub(crate) fn best_answer(
        &mut self,
        question: Question,
        observation: Observation<'_>,
        curator: &mut (impl Curator + ?Sized),
        stream: &mut Stream,
    ) -> Option<EntryId> {
        let matches = self.matches(question);
        let (ranked, close) = matches.ranked(matches.ranking())?;
        if self.is_settled(question, ranked) && !ranked.is_outdated() {
            return Some(ranked.id);
        }
        let ranked = ranked.id;
        self.ask_curator(question, observation, curator);
        let chosen = self.valued.drain(..).reduce(|best, next| if next.1 > best.1 { next } else { best });
        if chosen.is_none() {
            stream.settle(Tie::Ranked { ranking: self.config.answer, close });
        }
        let best = chosen.map_or(ranked, |(id, _)| id);
        if !self.is_guarded() {
            return Some(best);
        }
        let entry = self.get(best)?;
        let is_sound = if question.missing() == Part::Tail { !entry.is_outdated() } else { self.is_current(entry) };
        if is_sound {
            return Some(best);
        }
        self.matches(question).iter().find(|(_, entry)| self.is_current(entry)).map(|(id, _)| id)
    }

    /// Whether a curator has no say in the answer, of which `entry` is one. A learned ranking must not
    /// bring back a tail that a newer one has followed.
    #[inline]
    fn is_settled(&self, question: Question, entry: &Entry) -> bool {
        self.is_guarded() && question.missing() == Part::Tail && !entry.is_many()
    }

    /// Leaves in `valued` the curator's candidates, of those that are stored and do match.
    #[inline]
    fn ask_curator(&mut self, question: Question, observation: Observation<'_>, curator: &mut (impl Curator + ?Sized)) {
        if self.is_guarded() && self.matches(question).newest().is_none_or(|entry| self.is_settled(question, entry)) {
            return;
        }
        let mut candidates = std::mem::take(&mut self.valued);
        curator.rank(&View::new(observation, self), question, &mut candidates);
        candidates.retain(|&(id, _)| self.get(id).is_some_and(|entry| question.matches(entry.fact)));
        self.valued = candidates;
    }

    /// Up to `limit` entries with distinct answers to `question`, best first. Nothing is touched.
    pub(crate) fn answers(
        &mut self,
        question: Question,
        limit: usize,
        observation: Observation<'_>,
        curator: &mut (impl Curator + ?Sized),
    ) -> Vec<EntryId> {
        if self.matches(question).is_empty() {
            return Vec::new();
        }
        self.ask_curator(question, observation, curator);
        self.valued.sort_by(|a, b| b.1.total_cmp(&a.1));
        let valued = std::mem::take(&mut self.valued);
        let matches = self.matches(question);
        let newest_first = || matches.iter().map(|(_, entry)| entry);
        // Any other ranking takes a look at every match.
        let sorted = (matches.ranking() != Ranking::Mra).then(|| {
            let mut sorted: Vec<_> = newest_first().collect();
            sorted.sort_by_key(|entry| Reverse(matches.ranking().key(entry)));
            sorted
        });
        let in_order = || {
            let ranked =
                sorted.iter().flatten().copied().chain(sorted.is_none().then(newest_first).into_iter().flatten());
            valued.iter().filter_map(|&(id, _)| self.get(id)).chain(ranked)
        };
        let prefers_current = self.is_guarded() && question.missing() != Part::Tail;
        let current = prefers_current.then(in_order).into_iter().flatten().filter(|entry| self.is_current(entry));
        let mut seen = FastSet::default();
        // An outdated tail is held by its pin, and must not answer because the newer has gone.
        let others = in_order().filter(|entry| !entry.is_outdated());
        let distinct = current.chain(others).filter(|entry| seen.insert(entry.fact.part(question.missing())));
        distinct.take(limit).map(|entry| entry.id).collect()
    }
}
