//! Which row of the table `sources` each entry has, so that a shared text is written once and goes with its last entry.

use std::sync::Arc;

use crate::hash::FastMap;

#[derive(Default)]
pub(super) struct SourceRows {
    /// By the id of each entry.
    of_entry: FastMap<u64, i64>,
    /// Each row's text, and how many entries have it.
    rows: FastMap<i64, (Arc<str>, usize)>,
    by_address: FastMap<usize, i64>,
}

impl SourceRows {
    /// Notes a row that no entry has yet.
    pub fn insert(&mut self, row: i64, text: Arc<str>) {
        self.by_address.insert(text.as_ptr().addr(), row);
        self.rows.insert(row, (text, 0));
    }

    pub fn text(&self, row: i64) -> Option<&Arc<str>> {
        self.rows.get(&row).map(|(text, _)| text)
    }

    /// The row of this very copy of a text.
    pub fn row_of(&self, text: &Arc<str>) -> Option<i64> {
        self.by_address.get(&text.as_ptr().addr()).copied()
    }

    pub fn reserve(&mut self, rows: usize) {
        self.of_entry.reserve(rows);
        self.rows.reserve(rows);
        self.by_address.reserve(rows);
    }

    /// Counts one more entry for a row, which is then to be [assigned](Self::assign) to that.
    pub fn hold(&mut self, row: i64) {
        self.rows.entry(row).and_modify(|(_, entries)| *entries += 1);
    }

    /// Gives an entry a row that is held for it, or none. It returns the row that the entry had, if no other has that.
    pub fn assign(&mut self, entry: u64, row: Option<i64>) -> Option<i64> {
        let old = match row {
            Some(row) => self.of_entry.insert(entry, row),
            None => self.of_entry.remove(&entry),
        }?;
        let (_, entries) = self.rows.get_mut(&old)?;
        *entries -= 1;
        if *entries > 0 {
            return None;
        }
        let (text, _) = self.rows.remove(&old)?;
        self.by_address.remove(&text.as_ptr().addr());
        Some(old)
    }
}
