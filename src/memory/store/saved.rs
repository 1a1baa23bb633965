//! A store as files hold it. These types are frozen; the indexes are built again on reading.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::evict::NO_WINDOW;
use super::{Entry, EntryId, LongTerm, NO_NOTES, Notes, SampleOrder, Slot, Standing};
use crate::codec::Parts;
use crate::error::ensure;
use crate::fact::{Fact, Name, Part};
use crate::hash::{FastMap, FastSet};
use crate::memory::Time;
use crate::memory::predictor::sightings::Digests;
use crate::{Error, Result};

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedEntry {
    /// The indices of the head, the relation and the tail.
    pub names: [u32; 3],
    pub time_added: u64,
    pub last_accessed: u64,
    pub num_recalled: u64,
    pub serial: u64,
    pub position: u32,
    /// Bit 0: pinned. Bit 1: of a `many` relation. Bit 2: outdated. Bit 3: an earlier tail. Bit 4: expired.
    pub flags: u8,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedStore {
    pub now: u64,
    pub next_serial: u64,
    /// Oldest first.
    pub entries: Vec<SavedEntry>,
    pub free_positions: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
struct SavedDetails {
    /// For each entry: how far its id lies before its serial number, and how often it was asked for.
    entries: Vec<(u64, u8)>,
    window_start: u64,
    /// The ids of the unwanted entries in the window, each with any value.
    unwanted: Vec<(u64, Option<f32>)>,
}

/// Each value that entries share, with the places of those entries in insertion order.
type Shared<T> = Vec<(Arc<T>, Vec<usize>)>;

/// What is read back as that.
type Sharing<'a, T> = Vec<(&'a T, SmallVec<[usize; 2]>)>;

/// `None` if no entry has a value.
fn shared<'a, T: ?Sized>(values: impl Iterator<Item = (usize, &'a Option<Arc<T>>)>) -> Option<Sharing<'a, T>> {
    let mut shared = Vec::new();
    let mut indices = FastMap::default();
    for (place, value) in values.filter_map(|(place, value)| Some((place, value.as_ref()?))) {
        let index = *indices.entry(Arc::as_ptr(value).addr()).or_insert_with(|| {
            shared.push((&**value, SmallVec::new()));
            shared.len() - 1
        });
        shared[index].1.push(place);
    }
    Some(shared).filter(|shared| !shared.is_empty())
}

/// An entry's notes, but for its source.
#[derive(Serialize, Deserialize)]
struct SavedNotes {
    place: usize,
    until: Option<i64>,
    since: Option<i64>,
    importance: f32,
    novelty: Option<f32>,
}

/// The standings that have a flag, from bit 1 on.
const FLAGGED: [Standing; 4] = [Standing::Many, Standing::Outdated, Standing::Earlier, Standing::Expired];

impl SavedDetails {
    fn before_format_3(saved: &SavedStore) -> Self {
        let detail = |entry: &SavedEntry| (0, entry.num_recalled.try_into().unwrap_or(u8::MAX));
        Self { entries: saved.entries.iter().map(detail).collect(), window_start: NO_WINDOW, unwanted: Vec::new() }
    }
}

impl SavedStore {
    fn is_sound(&self, capacity: usize) -> bool {
        let Self { now, next_serial, entries, free_positions } = self;
        let mut positions: Vec<u32> =
            entries.iter().map(|entry| entry.position).chain(free_positions.iter().copied()).collect();
        positions.sort_unstable();
        positions.iter().copied().eq(0..positions.len() as u32)
            && entries.len() <= capacity
            && *now.max(next_serial) < u64::MAX / 2
            && entries.is_sorted_by(|a, b| a.serial < b.serial && a.time_added <= b.time_added)
            && entries.iter().all(|e| e.serial < *next_serial && e.time_added < *now && e.last_accessed <= *now)
    }
}

impl LongTerm {
    /// The store between two steps, with its facts renamed.
    pub(crate) fn saved(&self, mut rename: impl FnMut(Fact) -> Fact) -> SavedStore {
        let save = |(_, entry): (_, &Entry)| {
            let Entry { fact, time_added, last_accessed, num_recalled, serial, position, .. } = *entry;
            let names = rename(fact).parts().map(|name| name.index() as u32);
            let standing = FLAGGED.iter().position(|&standing| standing == entry.standing);
            let flags = u8::from(entry.pinned) | standing.map_or(0, |place| 2 << place);
            SavedEntry { names, time_added, last_accessed, num_recalled, serial, position, flags }
        };
        let entries = self.iter().map(save).collect();
        SavedStore { now: self.now, next_serial: self.next_serial, entries, free_positions: self.sampling.free.clone() }
    }

    /// Adds what [`SavedStore`] lacks to a file's parts.
    pub(crate) fn save_details(&self, parts: &mut Parts) {
        let detail = |(id, entry): (EntryId, &Entry)| (entry.serial - id.number(), entry.times_asked);
        let unwanted = self.iter().filter_map(|(id, _)| Some((id.number(), *self.window.unwanted.get(&id)?)));
        let entries = self.iter().map(detail).collect();
        parts.put(
            "details",
            &SavedDetails { entries, window_start: self.queue.window_start, unwanted: unwanted.collect() },
        );
        // Each time is saved as its difference from the one before, which is mostly small.
        let mut before = 0;
        let times = self.iter().map(|(_, entry)| entry.at.0.wrapping_sub(std::mem::replace(&mut before, entry.at.0)));
        parts.put_optional("times", self.is_guarded().then(|| times.collect::<Vec<_>>()));
        self.save_notes(parts);
    }

    fn save_notes(&self, parts: &mut Parts) {
        let annotated = || self.iter().map(|(_, entry)| self.notes(entry)).enumerate();
        let save = |(place, &Notes { until, since, importance, novelty, .. }): (usize, &Notes)| {
            let is_bare = Notes { until, since, importance, novelty, ..NO_NOTES.clone() } == NO_NOTES;
            let [until, since] = [until, since].map(|time| time.map(|time| time.0));
            (!is_bare).then_some(SavedNotes { place, until, since, importance, novelty })
        };
        let notes: Vec<_> = annotated().filter_map(save).collect();
        parts.put_optional("notes", Some(notes).filter(|notes| !notes.is_empty()));
        parts.put_optional("sources", shared(annotated().map(|(place, notes)| (place, &notes.source))));
        parts.put_optional("companions", shared(annotated().map(|(place, notes)| (place, &notes.companions))));
    }

    /// Takes the notes of `entries`, which are yet to be placed.
    fn restore_notes(&mut self, entries: &mut [Entry], parts: &mut Parts) -> Result<()> {
        let mut annotate = |place: usize, change: &dyn Fn(&mut Notes)| {
            ensure!(place < entries.len(), "it has notes of an entry that is not there");
            entries[place].has_notes = true;
            self.notes.resize(entries.len(), None);
            change(self.notes[place].get_or_insert_with(|| Box::new(NO_NOTES.clone())));
            Ok(())
        };
        for saved in parts.take_optional::<Vec<SavedNotes>>("notes")?.unwrap_or_default() {
            let SavedNotes { place, importance, novelty, .. } = saved;
            let [until, since] = [saved.until, saved.since].map(|time| time.map(Time));
            annotate(place, &|notes| *notes = Notes { until, since, importance, novelty, ..NO_NOTES.clone() })?;
        }
        for (source, places) in parts.take_optional::<Shared<str>>("sources")?.unwrap_or_default() {
            places.into_iter().try_for_each(|place| annotate(place, &|notes| notes.source = Some(source.clone())))?;
        }
        for (facts, places) in parts.take_optional::<Shared<[Digests]>>("companions")?.unwrap_or_default() {
            places
                .into_iter()
                .try_for_each(|place| annotate(place, &|notes| notes.companions = Some(facts.clone())))?;
        }
        Ok(())
    }

    /// This empty store, with the contents of a saved one and any details among `parts`. `name_at` gives the name that
    /// a saved index stands for.
    pub(crate) fn restore(
        &mut self,
        saved: SavedStore,
        parts: &mut Parts,
        name_at: impl Fn(usize) -> Option<Name>,
    ) -> Result<()> {
        let details = parts.take_optional("details")?.unwrap_or_else(|| SavedDetails::before_format_3(&saved));
        let is_whole = details.entries.len() == saved.entries.len();
        ensure!(is_whole && saved.is_sound(self.config.capacity), "its entries contradict each other");
        let times = parts.take_optional::<Vec<i64>>("times")?.unwrap_or_default();
        let mut times = times.iter().scan(0, |time: &mut i64, difference| {
            *time = time.wrapping_add(*difference);
            Some(Time(*time))
        });
        let mut entries = Vec::with_capacity(saved.entries.len());
        for (entry, &(offset, times_asked)) in saved.entries.iter().zip(&details.entries) {
            let SavedEntry { names, time_added, last_accessed, num_recalled, serial, position, flags } = *entry;
            let [Some(head), Some(relation), Some(tail)] = names.map(|index| name_at(index as usize)) else {
                return Err(Error::Invalid("an entry has a name with no text".into()));
            };
            let pinned = flags & 1 == 1;
            let standing = FLAGGED.get((flags >> 1).trailing_zeros() as usize).copied().unwrap_or(Standing::Plain);
            let id = EntryId::new(serial.saturating_sub(offset), Slot::NONE);
            let fact = Fact::new(head, relation, tail);
            entries.push(Entry {
                id,
                fact,
                time_added,
                last_accessed,
                num_recalled,
                serial,
                pinned,
                standing,
                at: times.next().unwrap_or(Time::UNKNOWN),
                has_notes: false,
                times_asked,
                position,
            });
        }
        self.restore_notes(&mut entries, parts)?;
        self.now = saved.now;
        self.next_serial = saved.next_serial;
        let slots = vec![Slot::NONE; entries.len() + saved.free_positions.len()];
        self.sampling = SampleOrder { slots, free: saved.free_positions };
        self.queue.window_start = details.window_start;
        self.window.unwanted.extend(details.unwanted.iter().map(|&(id, value)| (EntryId::new(id, Slot::NONE), value)));

        let pinned = entries.iter().filter(|entry| entry.pinned);
        let pinned: FastSet<_> = pinned.map(|entry| entry.fact.question(Part::Tail).pattern()).collect();
        self.fill(entries);
        pinned.into_iter().for_each(|fact| self.update_hold(fact));
        self.clear_changes();
        self.shrink(usize::MAX);
        Ok(())
    }
}
