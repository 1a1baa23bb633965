//! Text to small integers and back.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};

use super::Fact;

/// An entity or a relation, interned in a [`Names`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Name(u32);

impl Name {
    /// Stands in the missing place of a question.
    pub(super) const BLANK: Self = Self(u32::MAX);

    /// The name's position in its table: names are numbered from 0 as they are interned.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub(crate) fn at(index: usize) -> Self {
        Self(index as u32)
    }
}

/// A table of names. Equal text is one name, whether it is used as an entity or as a relation.
#[derive(Clone, Debug, Default)]
pub struct Names {
    ids: HashMap<Arc<str>, Name>,
    texts: Vec<Option<Arc<str>>>,
    stamps: Vec<u64>,
    free: Vec<Name>,
}

fn new_stamp() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Names {
    /// The name with this text, which is added if it is new.
    pub fn intern(&mut self, text: &str) -> Name {
        if let Some(name) = self.get(text) {
            return name;
        }
        let name = self.free.pop().unwrap_or_else(|| {
            self.texts.push(None);
            self.stamps.push(0);
            Name::at(self.texts.len() - 1)
        });
        let text: Arc<str> = text.into();
        self.texts[name.index()] = Some(text.clone());
        self.stamps[name.index()] = new_stamp();
        self.ids.insert(text, name);
        name
    }

    /// Interns the three parts of a fact.
    pub fn fact(&mut self, head: &str, relation: &str, tail: &str) -> Fact {
        Fact::new(self.intern(head), self.intern(relation), self.intern(tail))
    }

    /// Interns a fact of another table.
    pub(crate) fn adopt(&mut self, fact: Fact, from: &Self) -> Fact {
        let [head, relation, tail] = from.spell(fact);
        self.fact(head, relation, tail)
    }

    /// The name with this text, if there is one.
    pub fn get(&self, text: &str) -> Option<Name> {
        self.ids.get(text).copied()
    }

    /// A name's text, or `?` for a name that is not in this table.
    #[inline]
    pub fn text(&self, name: Name) -> &str {
        self.shared(name).map_or("?", |text| text)
    }

    /// The text of a fact's head, relation and tail.
    pub fn spell(&self, fact: Fact) -> [&str; 3] {
        fact.parts().map(|name| self.text(name))
    }

    /// Every name's text, in the order of their indices.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.texts.iter().flatten().map(|text| &**text)
    }

    /// One more than the highest index in use.
    pub(crate) fn bound(&self) -> usize {
        self.texts.len()
    }

    #[inline]
    pub(crate) fn shared(&self, name: Name) -> Option<&Arc<str>> {
        self.texts.get(name.index())?.as_ref()
    }

    /// Never 0, and equal for two names only if their text is: caches keyed by index check it, so
    /// that a reused index or another table cannot give them a stale hit.
    #[inline]
    pub(crate) fn stamp(&self, name: Name) -> u64 {
        self.stamps[name.index()]
    }

    /// Frees a name that nothing refers to, for its index to be used again.
    pub(crate) fn release(&mut self, name: Name) {
        if let Some(text) = self.texts[name.index()].take() {
            self.ids.remove(&text);
            self.free.push(name);
        }
    }
}

/// A list of each index's text.
impl Serialize for Names {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.texts.serialize(serializer)
    }
}

/// The names that a policy learns embeddings for. Any other name shares one fallback row.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Vocabulary {
    /// Heads and tails, one row each. A repeated name uses its later row.
    pub entities: Vec<String>,
    /// Relations, one row each.
    pub relations: Vec<String>,
}
