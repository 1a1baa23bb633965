//! The bound in bytes, and what counts against it.

use std::sync::Arc;

use super::{Entry, LongTerm, Notes};
use crate::fact::{Fact, Names};
use crate::hash::FastMap;

/// What an entry costs beside its text: about its own record and its share of the usual indexes.
pub(crate) const ENTRY_BYTES: usize = 200;

/// A source that takes over half of the bound may push out about this many entries. More would let a paste empty a memory.
const MOST_DISPLACED: usize = 4;

/// The bytes of some entries. A source counts once, however many of them share it.
#[derive(Clone, Debug, Default)]
pub(super) struct ByteCount {
    pub bytes: usize,
    /// How many entries have each source, by its address.
    sharers: FastMap<usize, usize>,
}

fn address(source: &Arc<str>) -> usize {
    source.as_ptr().addr()
}

impl ByteCount {
    fn sharers(&self, source: &Arc<str>) -> usize {
        self.sharers.get(&address(source)).copied().unwrap_or(0)
    }

    /// What one more entry would add.
    fn added_by(&self, new: &Notes) -> usize {
        new.bytes + new.source.as_ref().filter(|source| self.sharers(source) == 0).map_or(0, |source| source.len())
    }

    /// What an entry would free, if a `new` one took its place.
    fn freed_by(&self, old: &Notes, new: &Notes) -> usize {
        let goes =
            |source: &&Arc<str>| self.sharers(source) == 1 && new.source.as_ref().map(address) != Some(address(source));
        old.bytes + old.source.as_ref().filter(goes).map_or(0, |source| source.len())
    }

    pub fn add(&mut self, bytes: usize, source: Option<&Arc<str>>) {
        self.bytes += bytes;
        let Some(source) = source else { return };
        let sharers = self.sharers.entry(address(source)).or_default();
        *sharers += 1;
        if *sharers == 1 {
            self.bytes += source.len();
        }
    }

    pub fn remove(&mut self, bytes: usize, source: Option<&Arc<str>>) {
        self.bytes -= bytes;
        let Some(source) = source else { return };
        if let Some(sharers @ 2..) = self.sharers.remove(&address(source)) {
            self.sharers.insert(address(source), sharers - 1);
        } else {
            self.bytes -= source.len();
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Budget {
    pub max_bytes: usize,
    pub all: ByteCount,
    /// Those that are pinned or held. They never pass the bound.
    pub reserved: ByteCount,
}

fn entry_bytes(fact: Fact, names: &Names) -> usize {
    ENTRY_BYTES + names.spell(fact).map(str::len).iter().sum::<usize>()
}

impl LongTerm {
    pub(crate) fn max_bytes(&self) -> Option<usize> {
        self.budget.as_ref().map(|budget| budget.max_bytes)
    }

    /// What all the entries cost. Without a bound that is counted afresh.
    pub(crate) fn nbytes(&self, names: &Names) -> usize {
        self.budget.as_ref().map_or_else(|| self.count_bytes(names, |_| true), |budget| budget.all.bytes)
    }

    pub(super) fn count_bytes(&self, names: &Names, is_counted: impl Fn(&Entry) -> bool) -> usize {
        let mut count = ByteCount::default();
        for entry in self.scan(0).filter(|entry| is_counted(entry)) {
            count.add(entry_bytes(entry.fact, names), self.notes(entry).source.as_ref());
        }
        count.bytes
    }

    /// An entry's [`Notes::bytes`].
    pub(super) fn cost(&self, fact: Fact, names: &Names) -> usize {
        if self.budget.is_some() { entry_bytes(fact, names) } else { 0 }
    }

    /// Sets or lifts the bound. It evicts nothing.
    pub(crate) fn set_budget(&mut self, max_bytes: Option<usize>, names: &Names) {
        match (&mut self.budget, max_bytes) {
            (None, None) => return,
            (Some(budget), Some(max_bytes)) => return budget.max_bytes = max_bytes,
            _ => self.budget = None,
        }
        let mut budget = max_bytes.map(Budget::of);
        for entry in self.iter().map(|(_, entry)| *entry).collect::<Vec<_>>() {
            let mut notes = Notes { bytes: 0, ..self.notes(&entry).clone() };
            if let Some(budget) = &mut budget {
                notes.bytes = entry_bytes(entry.fact, names);
                budget.count(&entry, &notes, ByteCount::add);
            } else {
                notes.novelty = None;
            }
            self.annotate(entry, notes);
        }
        self.budget = budget;
    }

    /// The bytes that must go.
    #[inline]
    pub(super) fn excess_bytes(&self) -> usize {
        self.budget.as_ref().map_or(0, |budget| budget.all.bytes.saturating_sub(budget.max_bytes))
    }

    /// The capacity or, if that is less, about how many entries like the present ones the bytes allow.
    #[inline]
    pub(super) fn places(&self) -> usize {
        let Some(budget) = &self.budget else { return self.config.capacity };
        self.config.capacity.min(budget.max_bytes / self.mean_bytes(budget))
    }

    #[inline]
    pub(super) fn mean_bytes(&self, budget: &Budget) -> usize {
        (budget.all.bytes / self.len().max(1)).max(ENTRY_BYTES)
    }

    /// How many entries have this source. It is 1 without a bound.
    pub(crate) fn sharers(&self, source: &Arc<str>) -> usize {
        self.budget.as_ref().map_or(1, |budget| budget.all.sharers(source).max(1))
    }

    /// Whether an entry with these notes would pass the bound by itself.
    #[inline]
    pub(super) fn is_too_large(&self, notes: Option<&Notes>) -> bool {
        self.budget.as_ref().zip(notes).is_some_and(|(budget, notes)| notes.size() > budget.max_bytes)
    }

    /// Whether a new source fits the bound, but only in the place of most that is stored.
    pub(crate) fn would_crowd_out(&self, source: &str) -> bool {
        self.budget.as_ref().is_some_and(|budget| {
            let excess = (budget.all.bytes + source.len()).saturating_sub(budget.max_bytes);
            (budget.max_bytes / 2..budget.max_bytes).contains(&source.len())
                && excess > MOST_DISPLACED * self.mean_bytes(budget)
        })
    }

    /// Whether an entry with these notes can be pinned or held, if the reserved entries `giving_way` no longer are.
    pub(super) fn has_room_to_reserve(&self, notes: Option<&Notes>, giving_way: &[Option<&Entry>]) -> bool {
        let giving_way = || giving_way.iter().flatten();
        let has_bytes = self.budget.as_ref().zip(notes).is_none_or(|(budget, notes)| {
            let freed: usize = giving_way().map(|old| budget.reserved.freed_by(self.notes(old), notes)).sum();
            budget.reserved.bytes - freed + budget.reserved.added_by(notes) <= budget.max_bytes
        });
        has_bytes && self.reserved - giving_way().count() < self.config.capacity
    }
}

impl Budget {
    pub fn of(max_bytes: usize) -> Box<Self> {
        Box::new(Self { max_bytes, ..Self::default() })
    }

    /// Adds an entry to the counts that it belongs in, or removes it.
    pub fn count(&mut self, entry: &Entry, notes: &Notes, change: fn(&mut ByteCount, usize, Option<&Arc<str>>)) {
        change(&mut self.all, notes.bytes, notes.source.as_ref());
        if entry.is_reserved() {
            change(&mut self.reserved, notes.bytes, notes.source.as_ref());
        }
    }
}
