//! What a database needs of a memory: what it has gained since it was last written, and a way to follow other copies.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Memory, unlocked};
use crate::Result;
use crate::codec::Parts;
use crate::hash::{FastMap, FastSet};
use crate::memory::store::StoreProgress;
use crate::memory::{Change, Entry, MemoryConfig, Notes, Relations, SavedStream};

/// About the bytes that a memory takes when it is empty, and that predicting adds.
const BASE_BYTES: usize = 36_000;
const PREDICTOR_BYTES: usize = 300_000;
/// About the bytes that it takes for each of its `nbytes`, without the text index and with it.
const PLAIN_FACTOR: usize = 2;
const INDEXED_FACTOR: usize = 8;

/// What a memory has beside its settings, its entries and its learning. Databases hold this, so the fields are frozen.
#[derive(Serialize, Deserialize)]
pub(crate) struct Progress {
    store: StoreProgress,
    stream: SavedStream,
}

#[derive(Clone, Copy, Default)]
struct Uses {
    times: u64,
    /// How many of them were answers to questions.
    asked: u8,
    /// The step of the last.
    step: u64,
}

impl Uses {
    fn add(&mut self, other: Self) {
        self.times += other.times;
        self.asked = self.asked.saturating_add(other.asked);
        self.step = self.step.max(other.step);
    }
}

/// What questions have taught.
#[derive(Default)]
pub(crate) struct PendingLearning {
    /// By the id of each entry.
    uses: FastMap<u64, Uses>,
    /// For the curators of other copies.
    pub events: Vec<u8>,
}

impl PendingLearning {
    pub fn absorb(&mut self, other: Self) {
        other.uses.into_iter().for_each(|(id, uses)| self.uses.entry(id).or_default().add(uses));
        self.events.extend(other.events);
    }
}

/// The settings, as far as they can change. Declarations are never changed in place, so their address tells them apart.
#[derive(Default)]
struct Settings(MemoryConfig, Option<usize>, Option<Arc<Relations>>);

/// What a memory has gained since it was last written.
#[derive(Default)]
pub(crate) struct Unwritten {
    /// The ids of the entries that a call has changed or removed.
    edited: FastSet<u64>,
    /// Those that have only expired. Any copy can find that out by itself, so it calls for no write.
    expired: FastSet<u64>,
    /// Whether the next changes are only that.
    pub is_expiring: bool,
    uses: FastMap<u64, Uses>,
    pub has_feedback: bool,
    /// Whether something was to be forgotten, stored or not.
    pub has_erased: bool,
    steps: u64,
    settings: Settings,
}

impl Unwritten {
    pub fn note_edits(&mut self, changes: &[Change]) {
        let ids = changes.iter().filter_map(Change::entry).map(|entry| entry.id.number());
        if std::mem::take(&mut self.is_expiring) { &mut self.expired } else { &mut self.edited }.extend(ids);
    }

    pub fn note_uses(&mut self, changes: &[Change], are_answers: bool) {
        for entry in changes.iter().filter_map(Change::entry) {
            let uses = Uses { times: 1, asked: are_answers.into(), step: entry.last_accessed };
            self.uses.entry(entry.id.number()).or_default().add(uses);
        }
    }
}

impl Memory {
    fn settings(&self) -> Settings {
        Settings(self.config(), self.max_bytes(), self.entries.relations().cloned())
    }

    /// Has it note all that it gains from now on.
    pub(crate) fn begin_sharing(&mut self) {
        let unwritten = Unwritten { steps: self.steps(), settings: self.settings(), ..Unwritten::default() };
        self.unwritten = Some(Box::new(unwritten));
        // Asking for them has the curator record them.
        unlocked(&mut self.curator).events();
    }

    fn is_unwritten(&self, is_so: impl FnOnce(&Unwritten) -> bool) -> bool {
        self.unwritten.as_deref().is_some_and(is_so)
    }

    /// That is so too of a memory that has been put in this one's place.
    pub(crate) fn has_new_settings(&self) -> bool {
        !self.is_unwritten(|Unwritten { settings: Settings(config, max_bytes, relations), .. }| {
            let has_same_relations = relations.as_ref().map(Arc::as_ptr) == self.entries.relations().map(Arc::as_ptr);
            *config == self.config() && *max_bytes == self.max_bytes() && has_same_relations
        })
    }

    /// Whether a call has changed anything that must be written before it returns.
    pub(crate) fn has_edits(&self) -> bool {
        !self.is_unwritten(|unwritten| unwritten.edited.is_empty() && unwritten.steps == self.steps())
            || self.has_new_settings()
    }

    pub(crate) fn has_unwritten_feedback(&self) -> bool {
        self.is_unwritten(|unwritten| unwritten.has_feedback)
    }

    pub(crate) fn unwritten_event_bytes(&mut self) -> usize {
        unlocked(&mut self.curator).events().map_or(0, |events| events.len())
    }

    pub(crate) fn has_unwritten_learning(&mut self) -> bool {
        self.is_unwritten(|unwritten| {
            unwritten.has_feedback || !unwritten.uses.is_empty() || !unwritten.expired.is_empty()
        }) || self.unwritten_event_bytes() > 0
    }

    pub(crate) fn take_events(&mut self) -> Vec<u8> {
        unlocked(&mut self.curator).events().map(std::mem::take).unwrap_or_default()
    }

    pub(crate) fn take_erasure(&mut self) -> bool {
        self.unwritten.as_mut().is_some_and(|unwritten| std::mem::take(&mut unwritten.has_erased))
    }

    /// The ids of the entries to write or to delete, and what questions have taught. What feedback has taught stays
    /// unwritten, unless this is `with_snapshot`.
    pub(crate) fn take_unwritten(&mut self, with_snapshot: bool) -> (Vec<u64>, PendingLearning) {
        let old = self.unwritten.take();
        self.begin_sharing();
        let events = self.take_events();
        let Some((old, new)) = old.zip(self.unwritten.as_mut()) else { return Default::default() };
        new.has_feedback = old.has_feedback && !with_snapshot;
        let Unwritten { mut edited, expired, uses, .. } = *old;
        edited.extend(expired.iter().chain(uses.keys()));
        (edited.into_iter().collect(), PendingLearning { uses, events })
    }

    pub(crate) fn progress(&self) -> Progress {
        Progress { store: self.entries.progress(), stream: self.stream.state.clone() }
    }

    /// Stops tracking those of its own expiries that another copy's rows confirm, or make moot.
    pub(crate) fn settle_expiries<'a>(&mut self, rows: impl Iterator<Item = &'a Entry>, removed: &[u64]) {
        let Some(Unwritten { expired, .. }) = self.unwritten.as_deref_mut().filter(|each| !each.expired.is_empty())
        else {
            return;
        };
        let agrees =
            |own: &Entry, row: &Entry| own.serial != row.serial || row.is_past() || own.standing == row.standing;
        let settled = rows.filter(|row| self.entries.numbered(row.id.number()).is_none_or(|own| agrees(own, row)));
        for id in settled.map(|row| row.id.number()).chain(removed.iter().copied()) {
            expired.remove(&id);
        }
    }

    /// Whether another copy has changed a head and relation without having seen an expiry that this one has.
    ///
    /// Say that Oslo expires here, which moves Rome into the past, while the other has just forgotten Oslo. Rome is then
    /// current, though no row says so.
    pub(crate) fn conflicts_with_expiries<'a>(&self, rows: impl Iterator<Item = &'a Entry>, removed: &[u64]) -> bool {
        let question = |entry: &Entry| (entry.fact.head, entry.fact.relation);
        let own = |&id: &u64| self.entries.numbered(id).map(question);
        let expired: FastSet<_> =
            self.unwritten.iter().flat_map(|unwritten| &unwritten.expired).filter_map(own).collect();
        !expired.is_empty()
            && rows.map(question).chain(removed.iter().filter_map(own)).any(|each| expired.contains(&each))
    }

    /// Takes on what another copy has written. Uses that this one has not yet written stay, on top of the other's.
    pub(crate) fn follow_rows(
        &mut self,
        mut entries: Vec<(Entry, Option<Box<Notes>>)>,
        removed: &[u64],
        progress: &Progress,
    ) -> Result<()> {
        let mut unwritten = self.unwritten.take();
        for (entry, _) in &mut entries {
            if let Some(uses) = unwritten.as_ref().and_then(|unwritten| unwritten.uses.get(&entry.id.number())) {
                entry.num_recalled += uses.times;
                entry.times_asked = entry.times_asked.saturating_add(uses.asked);
                entry.last_accessed = entry.last_accessed.max(uses.step);
            }
        }
        let followed = self.entries.follow_rows(entries, removed, &progress.store, &self.names);
        if let Some(predictor) = &mut self.predictor {
            for change in self.entries.changes() {
                if let Change::Added(entry) | Change::Refreshed(entry) = change {
                    predictor.sightings.observe(&[entry.fact], entry.time_added, &self.entries, &self.names);
                }
            }
        }
        self.follow_changes();
        self.stream.restore(progress.stream.clone());
        if let Some(unwritten) = &mut unwritten {
            unwritten.steps = self.steps();
            removed.iter().for_each(|id| _ = unwritten.uses.remove(id));
        }
        self.unwritten = unwritten;
        followed
    }

    /// Learns what another copy's curator has learned.
    pub(crate) fn learn(&mut self, events: &[u8]) {
        unlocked(&mut self.curator).learn(events, &self.entries);
    }

    /// Puts a snapshot and the events after it in place of all that it has learned, but for its unwritten events.
    pub(crate) fn relearn<'a>(&mut self, snapshot: Parts, events: impl Iterator<Item = &'a [u8]>) -> Result<()> {
        let own = self.take_events();
        snapshot.read_whole(|parts| self.restore_learning(parts))?;
        events.for_each(|events| self.learn(events));
        self.add_unwritten(PendingLearning { events: own, ..PendingLearning::default() });
        Ok(())
    }

    /// Takes over what questions had taught an `old` copy of this memory, and what was `uncommitted` of that.
    /// The entries from `first_lost_id` on were never committed.
    pub(crate) fn take_over_learning(&mut self, mut old: Self, mut uncommitted: PendingLearning, first_lost_id: u64) {
        if let Some(unwritten) = self.unwritten.as_mut().filter(|_| old.has_unwritten_feedback()) {
            unwritten.has_feedback = true;
            self.predictor = old.predictor.take();
            self.follow_changes();
        }
        uncommitted.absorb(old.take_unwritten(false).1);
        uncommitted.uses.retain(|&id, _| id < first_lost_id);
        self.add_unwritten(uncommitted);
    }

    fn add_unwritten(&mut self, PendingLearning { uses, events }: PendingLearning) {
        self.learn(&events);
        if let Some(unwritten) = unlocked(&mut self.curator).events() {
            *unwritten = events;
        }
        for (id, uses) in uses {
            self.entries.add_uses(id, uses.times, uses.asked, uses.step);
            if let Some(unwritten) = &mut self.unwritten {
                unwritten.uses.entry(id).or_default().add(uses);
            }
        }
    }

    /// About the bytes that it takes in all, if its text has at most these.
    pub(crate) fn footprint(&self, text_bytes: usize) -> usize {
        let factor = if self.text_index.is_some() { INDEXED_FACTOR } else { PLAIN_FACTOR };
        let entries = text_bytes.max(crate::memory::store::ENTRY_BYTES * self.len());
        BASE_BYTES + factor * entries + if self.predictor.is_some() { PREDICTOR_BYTES } else { 0 }
    }
}
