//! Making a store equal to another process's, from the entries that it has changed.

use serde::{Deserialize, Serialize};

use super::evict::NO_WINDOW;
use super::{Change, Entry, EntryId, LongTerm, NO_NOTES, Notes, Slot};
use crate::Result;
use crate::error::ensure;
use crate::fact::Names;

/// What a store has beside its entries. Databases hold this, so the fields are frozen.
#[derive(Serialize, Deserialize)]
pub(crate) struct StoreProgress {
    now: u64,
    next_serial: u64,
    /// How far the window begins before that, if it has opened.
    window: Option<u64>,
    /// The ids of the unwanted entries in it, each with any value.
    unwanted: Vec<(u64, Option<f32>)>,
}

impl EntryId {
    /// The id of an entry that is yet to be placed.
    pub(crate) fn unplaced(number: u64) -> Self {
        Self::new(number, Slot::NONE)
    }
}

impl LongTerm {
    pub(crate) fn progress(&self) -> StoreProgress {
        let start = Some(self.queue.window_start).filter(|&start| start != NO_WINDOW);
        let unwanted = self.window.unwanted.iter().map(|(id, &value)| (id.number(), value)).collect();
        let window = start.map(|start| self.next_serial - start);
        StoreProgress { now: self.now, next_serial: self.next_serial, window, unwanted }
    }

    /// Changes the window's size from the next step on.
    pub(crate) fn set_window(&mut self, window: Option<usize>) {
        self.config.window = window;
    }

    /// Removes the entries with these ids, and puts the others in as they are given, new or not. Nothing is decided here.
    pub(crate) fn follow_rows(
        &mut self,
        mut entries: Vec<(Entry, Option<Box<Notes>>)>,
        removed: &[u64],
        progress: &StoreProgress,
        names: &Names,
    ) -> Result<()> {
        for &id in removed {
            if let Some(slot) = self.numbered(id).map(|entry| entry.id.slot) {
                let entry = self.remove(slot);
                self.journal.push(Change::Forgotten(entry));
            }
        }
        let window_start = progress.window.map_or(NO_WINDOW, |size| progress.next_serial.saturating_sub(size));
        self.queue.window_start = self.queue.window_start.min(window_start);
        entries.sort_unstable_by_key(|(entry, _)| entry.serial);
        for (entry, mut notes) in entries {
            ensure!(
                entry.serial < progress.next_serial && entry.time_added < progress.now,
                "an entry is ahead of its memory"
            );
            if self.budget.is_some() {
                notes.get_or_insert_with(|| Box::new(NO_NOTES.clone())).bytes = self.cost(entry.fact, names);
            }
            match self.numbered(entry.id.number()).copied() {
                Some(old) if old.serial == entry.serial => self.follow_amendment(old, entry, notes),
                old => {
                    ensure!(entry.serial >= self.next_serial, "two entries are out of order");
                    self.follow_arrival(old, entry, notes);
                }
            }
        }
        ensure!(!self.is_over(), "a memory is past its bounds");
        self.now = progress.now;
        self.next_serial = progress.next_serial;
        self.queue.window_start = window_start;
        while self.queue.next_to_leave_window(&self.slots).is_some() {}
        self.queue.pass_pins(&self.slots);
        let unwanted = progress.unwanted.iter().filter_map(|&(id, value)| Some((self.numbered(id)?.id, value)));
        self.window.unwanted = unwanted.collect();
        self.shrink(usize::MAX);
        Ok(())
    }

    /// Follows an entry that is new, or has been refreshed since it was `old`.
    fn follow_arrival(&mut self, old: Option<Entry>, entry: Entry, notes: Option<Box<Notes>>) {
        if let Some(old) = old {
            self.remove(old.id.slot);
        }
        let slot = self.free.pop().unwrap_or(Slot(self.slots.len() as u32));
        let id = EntryId::new(entry.id.number(), slot);
        let entry = Entry { id, has_notes: notes.is_some(), position: self.sampling.insert(slot), ..entry };
        if entry.has_notes {
            self.set_notes(slot, notes);
        }
        self.next_serial = entry.serial + 1;
        self.journal.push(if old.is_some() { Change::Refreshed(entry) } else { Change::Added(entry) });
        self.place(slot, entry);
    }

    /// Follows an entry that has kept its place.
    fn follow_amendment(&mut self, old: Entry, new: Entry, notes: Option<Box<Notes>>) {
        let notes = notes.map_or_else(|| NO_NOTES.clone(), |notes| *notes);
        let is_redacted = notes.source.is_none() && self.notes(&old).source.is_some();
        let entry = Entry { pinned: new.pinned, standing: new.standing, ..self.annotate(old, notes) };
        self.amend(entry);
        if is_redacted {
            self.journal.push(Change::Redacted(entry));
        }
        if entry.is_past() && !old.is_past() {
            self.journal.push(Change::Outdated(entry));
        }
        let asked = new.times_asked.saturating_sub(old.times_asked);
        self.count_uses(old.id.slot, new.num_recalled.saturating_sub(old.num_recalled), asked, new.last_accessed);
    }

    /// Adds uses that were made of another copy of an entry.
    pub(crate) fn add_uses(&mut self, id: u64, times: u64, asked: u8, step: u64) {
        if let Some(slot) = self.numbered(id).map(|entry| entry.id.slot) {
            self.count_uses(slot, times, asked, step.min(self.now));
        }
    }
}
