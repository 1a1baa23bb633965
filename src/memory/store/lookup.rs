//! Finding entries by their names. Most indexes are built when they are first needed.

use std::sync::OnceLock;

use super::index::{Index, Matches};
use super::{Entry, LongTerm};
use crate::fact::{Fact, Name, Part, Question};
use crate::memory::Ranking;

/// Up to this many entries are looked through, which spares most memories an index of whole facts.
pub(super) const FEW_RIVALS: usize = 8;

impl LongTerm {
    /// The entries that could answer `question`.
    #[inline]
    pub fn matches(&self, question: Question) -> Matches<'_> {
        let index = match question.missing() {
            Part::Tail => &self.by_head_and_relation,
            part => self.other_index(Some(part)),
        };
        index.find(question.pattern(), &self.slots)
    }

    /// The entries that hold exactly `fact`.
    #[inline]
    pub fn copies(&self, fact: Fact) -> Matches<'_> {
        self.other_index(None).find(fact, &self.slots)
    }

    /// The newest entry that holds `fact`, given all that share its head and relation.
    #[inline]
    pub(crate) fn newest_copy<'a>(&'a self, fact: Fact, rivals: Matches<'a>) -> Option<&'a Entry> {
        if rivals.len() > FEW_RIVALS {
            return self.copies(fact).newest();
        }
        rivals.iter().map(|(_, entry)| entry).find(|entry| entry.fact == fact)
    }

    /// The entries that have `name` as this part.
    #[inline]
    pub(crate) fn with_name(&self, part: Part, name: Name) -> Matches<'_> {
        let build = || Box::new(Part::ALL.map(|kept| self.filled(Index::new(|part| part != kept, Ranking::Mra))));
        let index = &self.by_name.get_or_init(build)[part as usize];
        index.find(index.pattern(Fact::new(name, name, name)), &self.slots)
    }

    /// The entry whose id is this number.
    pub(crate) fn numbered(&self, number: u64) -> Option<&Entry> {
        let slots = self.by_number.get_or_init(|| self.iter().map(|(id, _)| (id.number(), id.slot)).collect());
        slots.get(&number).map(|slot| &self.slots[slot.index()])
    }

    #[inline]
    fn other_index(&self, missing: Option<Part>) -> &Index {
        let build = || self.filled(Index::new(|part| Some(part) == missing, self.config.answer));
        self.others[missing.map_or(2, |part| part as usize)].get_or_init(build)
    }

    fn filled(&self, mut index: Index) -> Index {
        self.iter().filter(|(_, entry)| !entry.is_past()).for_each(|(id, entry)| index.insert(id.slot, entry));
        index
    }

    #[inline(always)]
    pub(super) fn update_indexes(&mut self, mut update: impl FnMut(&mut Index, &[Entry])) {
        update(&mut self.by_head_and_relation, &self.slots);
        for index in self.others.iter_mut().filter_map(OnceLock::get_mut) {
            update(index, &self.slots);
        }
        if let Some(indexes) = self.by_name.get_mut() {
            indexes.iter_mut().for_each(|index| update(index, &self.slots));
        }
    }
}
