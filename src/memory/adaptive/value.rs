//! What an entry is worth.
//!
//! ```text
//! value = (recency + Σ share · index · √(1 + 4 · count)) · importance / size
//! ```
//!
//! The sum is over the keys of the requests that the entry could meet, each with its Gittins index and its count of
//! requests. If n entries could meet a request for k, each has the share `min(1, k / n)²`: its chance of being given,
//! times the same again since another could stand in for it. So a broad request cannot crowd out narrow ones.

use smallvec::SmallVec;

use super::demand::{Demand, RequestKind, relation_hash};
use super::hazard::{BATCH, gittins};
use super::table::{KeyState, ONE_REQUEST, Role};
use crate::fact::{Name, Part};
use crate::memory::curator::Weighting;
use crate::memory::{Entry, View};

/// The index counts only the next request, but a fact that is evicted may never return, and so miss the later ones too.
const COUNT_WEIGHT: f32 = 4.0;
/// Over an entry's age, this is far below an untrained index. It keeps the newest where the model sees no difference.
const RECENCY: f32 = 0.0001;
/// A list counts as a request for this many entries, however many it takes.
const LIST_LENGTH: f32 = 4.0;
/// What is left of the value of a tail that a newer one has superseded.
const SUPERSEDED: f32 = 0.1;

/// An entry that is valued.
#[derive(Clone, Copy, Debug)]
pub(super) struct Appraisal<'a> {
    pub entry: &'a Entry,
    pub value: f32,
    /// Of its head and relation.
    pub key: u32,
}

/// Most steps value few entries, and need no allocation for them.
pub(super) type Appraisals<'a> = SmallVec<[Appraisal<'a>; 16]>;

impl<'a> From<&'a Entry> for Appraisal<'a> {
    #[inline]
    fn from(entry: &'a Entry) -> Self {
        Self { entry, value: 0.0, key: 0 }
    }
}

#[inline]
pub(super) fn digest(view: &View<'_>, name: Name) -> u32 {
    view.names.digest(name) as u32
}

impl Demand {
    /// Values stored entries. Without `by_recency`, something else tells apart those that nobody asks for.
    ///
    /// Each stage is a short loop over a batch, so that the cache misses and the long chains of arithmetic overlap.
    #[inline]
    pub fn appraise(&self, view: &View<'_>, all: &mut [Appraisal<'_>], by_recency: bool) {
        for batch in all.chunks_mut(BATCH) {
            let mut records = [KeyState::default(); BATCH];
            for (appraisal, record) in batch.iter_mut().zip(&mut records) {
                let entry = appraisal.entry;
                appraisal.key =
                    RequestKind::AskTail.key(digest(view, entry.fact.head), digest(view, entry.fact.relation));
                *record = self.table.get(appraisal.key).copied().unwrap_or_else(|| self.untracked(view, entry));
            }
            let mut indices = [0.0; BATCH];
            if self.kinds != 0 {
                gittins(&self.model, &records[..batch.len()], self.now(), &mut indices);
            }
            for ((appraisal, record), index) in batch.iter_mut().zip(&records).zip(indices) {
                appraisal.value = self.value(view, appraisal.entry, record, index, by_recency);
            }
        }
    }

    /// Stands in for the record of an entry whose set is crowded with other stored keys.
    #[cold]
    fn untracked(&self, view: &View<'_>, entry: &Entry) -> KeyState {
        let age = (view.memory.next_serial() - entry.serial).try_into().unwrap_or(u32::MAX);
        KeyState::new(self.now(), age, relation_hash(digest(view, entry.fact.relation)))
    }

    /// An entry's value, given the record and the index of its head and relation.
    #[inline]
    fn value(&self, view: &View<'_>, entry: &Entry, record: &KeyState, index: f32, by_recency: bool) -> f32 {
        let is_current = view.memory.is_current(entry);
        let rivals =
            if entry.is_many() && index > 0.0 { view.memory.matches(entry.fact.question(Part::Tail)).len() } else { 1 };
        let as_answer = if is_current { index * weight(record, rivals) } else { 0.0 };
        let recency =
            if by_recency { RECENCY / (view.memory.next_serial() - entry.serial + 1) as i64 as f32 } else { 0.0 };
        let otherwise = if self.kinds > RequestKind::AskTail.bit() { self.other_requests(view, entry) } else { 0.0 };

        let standing = if is_current { 1.0 } else { SUPERSEDED };
        let Some(Weighting { importance, size, promise }) = view.weighting(entry) else {
            return (as_answer + recency + otherwise) * standing;
        };
        let promise = if record.was_requested() { 1.0 } else { promise };
        (promise * (as_answer + recency) + otherwise) * standing * importance / size
    }

    /// What an entry earns from requests other than for its head's current tail.
    #[inline(never)]
    fn other_requests(&self, view: &View<'_>, entry: &Entry) -> f32 {
        let [head, relation, tail] = entry.fact.parts().map(|name| digest(view, name));
        let matches = |part| view.memory.matches(entry.fact.question(part)).len();
        // The rivals are counted only for a request that has been made, since each kind needs an index.
        let requests: [(_, _, _, &dyn Fn() -> usize); 5] = [
            (RequestKind::ListTails, head, relation, &|| matches(Part::Tail)),
            (RequestKind::AskHead, tail, relation, &|| matches(Part::Head)),
            (RequestKind::AskRelation, head, tail, &|| matches(Part::Relation)),
            (RequestKind::About, head, 0, &|| view.names.holders(entry.fact.head)),
            (RequestKind::About, tail, 0, &|| view.names.holders(entry.fact.tail)),
        ];
        let mut earned = 0.0;
        for (kind, first, second, rivals) in requests.into_iter().filter(|(kind, ..)| self.kinds & kind.bit() != 0) {
            if let Some(record) = self.table.get(kind.key(first, second)) {
                let mut index = [0.0; BATCH];
                gittins(&self.model, &[*record], self.now(), &mut index);
                earned += index[0] * weight(record, rivals());
            }
        }
        earned
    }
}

/// What a key's index is multiplied by, for one of the `rivals` that could meet its requests.
#[inline]
fn weight(record: &KeyState, rivals: usize) -> f32 {
    let wanted = if record.role == Role::List { LIST_LENGTH } else { 1.0 };
    let chance = if rivals > 1 { (wanted / rivals as f32).min(1.0) } else { 1.0 };
    chance * chance * (1.0 + COUNT_WEIGHT / ONE_REQUEST * f32::from(record.count)).sqrt()
}
