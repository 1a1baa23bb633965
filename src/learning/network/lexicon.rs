//! From a memory's names to a policy's embedding rows.

use std::collections::HashMap;
use std::sync::Arc;

use crate::fact::{Name, Names, Vocabulary, composed};

/// The rows of one name.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct NameRows {
    pub entity: u32,
    pub relation: u32,
}

/// A frozen vocabulary, shared by its clones, with a cache of its own in front.
#[derive(Clone, Debug)]
pub(super) struct Lexicon {
    rows: Arc<HashMap<String, NameRows>>,
    fallback: NameRows,
    /// By name index: the digest of the name last seen there, and its rows.
    cache: Vec<(u64, NameRows)>,
}

impl Lexicon {
    /// Rows in the vocabulary's order. Any other name gets `fallback`.
    pub fn new(vocabulary: &Vocabulary, fallback: NameRows) -> Self {
        let mut rows = HashMap::new();
        for (row, text) in (0..).zip(&vocabulary.entities) {
            rows.entry(composed(text).into_owned()).or_insert(fallback).entity = row;
        }
        for (row, text) in (0..).zip(&vocabulary.relations) {
            rows.entry(composed(text).into_owned()).or_insert(fallback).relation = row;
        }
        Self { rows: Arc::new(rows), fallback, cache: Vec::new() }
    }

    pub fn rows_of_text(&self, text: &str) -> NameRows {
        self.rows.get(&*composed(text)).copied().unwrap_or(self.fallback)
    }

    #[inline]
    pub fn rows(&mut self, names: &Names, name: Name) -> NameRows {
        match self.cache.get(name.index()) {
            Some(&(digest, rows)) if digest == names.digest(name) => rows,
            _ => self.look_up(names, name),
        }
    }

    #[cold]
    fn look_up(&mut self, names: &Names, name: Name) -> NameRows {
        self.cache.resize(self.cache.len().max(names.bound()), Default::default());
        let rows = self.rows_of_text(names.text(name));
        self.cache[name.index()] = (names.digest(name), rows);
        rows
    }
}
