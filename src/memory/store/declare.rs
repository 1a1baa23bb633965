//! Holding the entries of a memory that exists to new declarations.

use std::sync::Arc;

use super::{Change, Entry, LongTerm, Standing};
use crate::fact::{Fact, Names, Part};
use crate::hash::FastSet;
use crate::memory::Relations;
use crate::memory::relations::Declared;

impl LongTerm {
    /// Changes the declarations between two steps. It takes one pass over the entries.
    pub(crate) fn declare(&mut self, relations: Relations, names: &Names) {
        if self.relations().is_some_and(|old| **old == relations) {
            return;
        }
        let is_changed = |fact: &Fact| relations.of(names, fact.relation) != self.declared(names, fact.relation);
        let mut seen = FastSet::default();
        let questions = self.iter().map(|(_, entry)| entry.fact.question(Part::Tail).pattern());
        let changed: Vec<_> = questions.filter(|fact| is_changed(fact) && seen.insert(*fact)).collect();
        let old = self.relations.replace(Arc::new(relations)).unwrap_or_default();
        for fact in changed {
            let declared = self.declared(names, fact.relation);
            if declared.many {
                self.for_each_tail(fact, |store, slot| {
                    store.amend(Entry { standing: Standing::Many, ..store.slots[slot.index()] });
                });
            } else if declared.single {
                self.keep_latest_tail(fact, declared);
            }
            if declared.pinned && !old.of(names, fact.relation).pinned {
                self.pin_current_tails(fact);
            }
        }
        self.shrink(usize::MAX);
    }

    /// Leaves a head the one tail that was said last, with any pin that its tails had.
    fn keep_latest_tail(&mut self, fact: Fact, declared: Declared) {
        let mut tails: Vec<_> = self.matches(fact.question(Part::Tail)).iter().map(|(_, entry)| *entry).collect();
        let has_pin = tails.iter().any(|entry| entry.pinned);
        tails.sort_by_key(|entry| (entry.at, entry.serial));
        let latest = tails.pop();
        for older in tails {
            if declared.history { self.supersede(older.id.slot) } else { self.replace(older.id.slot) }
        }
        if !declared.history {
            self.replace_past(fact, |entry| latest.is_some() || entry.standing == Standing::Earlier);
        }
        if let Some(latest) = latest.filter(|latest| !latest.is_outdated()) {
            let entry = Entry { pinned: has_pin, standing: Standing::Plain, ..latest };
            self.amend(entry);
            if has_pin && !latest.pinned {
                self.journal.push(Change::Pinned(entry));
            }
        }
    }

    fn pin_current_tails(&mut self, fact: Fact) {
        let mut seen = FastSet::default();
        let tails = self.matches(fact.question(Part::Tail)).iter();
        let current = tails.filter(|(_, entry)| self.is_current(entry) && seen.insert(entry.fact));
        for id in current.map(|(id, _)| id).collect::<Vec<_>>() {
            self.set_pinned(id, true);
        }
    }
}
