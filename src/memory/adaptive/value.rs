//! What an entry is worth.
//!
//! ```text
//! value = (prior + Σ share · index · √(1 + 4 · count) · promise) · importance / size
//! ```
//!
//! The sum is over the keys of the requests that the entry could meet, each with its Gittins index and its count of
//! requests. If n entries could meet a request for k, each has the share `min(1, k / n)²`: its chance of being given,
//! times the same again since another could stand in for it. So a broad request cannot crowd out narrow ones. A tail
//! that has been superseded keeps a tenth of all that.
//!
//! | | For a bare fact | For a text, under a bound in bytes |
//! |---|---|---|
//! | The promise, or how likely it looks to be wanted | 1 | Its source's novelty over the usual novelty |
//! | The prior, which tells apart what nobody has asked for | Falls with its age | Follows its promise |

use smallvec::SmallVec;

use super::demand::{Demand, RequestKind, relation_hash};
use super::hazard::{BATCH, gittins};
use super::table::{KeyState, ONE_REQUEST, Role};
use crate::fact::{Name, Part};
use crate::memory::store::ENTRY_BYTES;
use crate::memory::{Entry, Request, View};

/// The index counts only the next request, but a fact that is evicted may never return, and so miss the later ones too.
const COUNT_WEIGHT: f32 = 4.0;
/// Over an entry's age, this is far below an untrained index. It keeps the newest where the model sees no difference.
const RECENCY: f32 = 0.0001;
/// A text with this many new words promises as much as a bare fact.
const USUAL_NOVELTY: f32 = 4.0;
/// A fact whose source adds nothing is still a fact, and its importance must have something to multiply.
const LEAST_NOVELTY: f32 = 0.5;
/// A usual text's prior is that of a bare fact whose age is the memory's entries over this.
const TEXT_YOUTH: f32 = 2.0;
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

/// The two names in the key of a fact's [`RequestKind::Recall`].
pub(super) fn recall_names(view: &View<'_>, entry: &Entry) -> [u32; 2] {
    Request::digests_of(entry.fact, view.names).map(|digest| digest as u32)
}

/// An entry's share of what its source promises, if that was measured.
#[inline]
fn promise(view: &View<'_>, entry: &Entry) -> Option<f32> {
    let notes = view.memory.max_bytes().map(|_| view.memory.notes(entry))?;
    Some((LEAST_NOVELTY + notes.novelty? / view.memory.sharers(notes.source.as_ref()?) as f32) / USUAL_NOVELTY)
}

/// An entry's importance over its size. Under a bound in bytes, that is its bytes and its share of its source's, in
/// units of a short fact's. Otherwise every entry takes one place.
#[inline]
pub(super) fn importance_for_size(view: &View<'_>, entry: &Entry) -> f32 {
    let notes = view.memory.notes(entry);
    if notes.bytes == 0 {
        return notes.importance;
    }
    let shared = notes.source.as_ref().map_or(0, |source| source.len() / view.memory.sharers(source));
    notes.importance * ENTRY_BYTES as f32 / (notes.bytes + shared) as f32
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
                *record = self
                    .table
                    .get(appraisal.key)
                    .copied()
                    .unwrap_or_else(|| self.untracked(view, entry, RequestKind::AskTail));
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

    /// Stands in for the record of an entry whose set is crowded with other stored keys, or that came before any recall.
    #[cold]
    fn untracked(&self, view: &View<'_>, entry: &Entry, kind: RequestKind) -> KeyState {
        let age = (view.memory.next_serial() - entry.serial).try_into().unwrap_or(u32::MAX);
        KeyState::new(self.now(), age, relation_hash(kind.relation(digest(view, entry.fact.relation))))
    }

    /// An entry's value, given the record and the index of its head and relation.
    #[inline]
    fn value(&self, view: &View<'_>, entry: &Entry, record: &KeyState, index: f32, by_recency: bool) -> f32 {
        let is_current = view.memory.is_current(entry);
        let rivals =
            if entry.is_many() && index > 0.0 { view.memory.matches(entry.fact.question(Part::Tail)).len() } else { 1 };
        let as_answer = if is_current { index * weight(record, rivals) } else { 0.0 };
        let promise = promise(view, entry);
        let prior = match promise {
            _ if !by_recency => 0.0,
            Some(promise) => RECENCY * promise * TEXT_YOUTH / self.entries.max(1) as f32,
            None => RECENCY / (view.memory.next_serial() - entry.serial + 1) as i64 as f32,
        };
        let otherwise =
            if self.kinds > RequestKind::AskTail.bit() { self.other_requests(view, entry, promise) } else { 0.0 };

        let standing = if is_current { 1.0 } else { SUPERSEDED };
        (as_answer * promise_factor(promise, record) + prior + otherwise) * standing
    }

    /// What an entry earns from requests other than for its head's current tail.
    #[inline(never)]
    fn other_requests(&self, view: &View<'_>, entry: &Entry, promise: Option<f32>) -> f32 {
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
        for (kind, first, second, rivals) in requests.into_iter().filter(|(kind, ..)| self.has_met(*kind)) {
            if let Some(record) = self.table.get(kind.key(first, second)) {
                earned += self.index(record) * weight(record, rivals());
            }
        }
        if self.has_met(RequestKind::Recall) {
            let [first, second] = recall_names(view, entry);
            let record = self.table.get(RequestKind::Recall.key(first, second)).copied();
            let record = record.unwrap_or_else(|| self.untracked(view, entry, RequestKind::Recall));
            earned += self.index(&record) * weight(&record, 1) * promise_factor(promise, &record);
        }
        earned
    }

    fn index(&self, record: &KeyState) -> f32 {
        let mut indices = [0.0; BATCH];
        gittins(&self.model, &[*record], self.now(), &mut indices);
        indices[0]
    }
}

/// Once a text has been asked for, a low promise no longer counts against it.
#[inline]
fn promise_factor(promise: Option<f32>, record: &KeyState) -> f32 {
    promise.map_or(1.0, |promise| if record.was_requested() { promise.max(1.0) } else { promise })
}

/// What a key's index is multiplied by, for one of the `rivals` that could meet its requests.
#[inline]
fn weight(record: &KeyState, rivals: usize) -> f32 {
    let wanted = if record.role == Role::List { LIST_LENGTH } else { 1.0 };
    let chance = if rivals > 1 { (wanted / rivals as f32).min(1.0) } else { 1.0 };
    chance * chance * (1.0 + COUNT_WEIGHT / ONE_REQUEST * f32::from(record.count)).sqrt()
}
