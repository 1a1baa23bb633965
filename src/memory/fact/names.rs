//! Text to small integers and back.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};
use xxhash_rust::xxh3::xxh3_64;

use super::Fact;

/// An entity or a relation, interned in a [`Names`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Name(u32);

impl Name {
    /// Stands in the missing place of a question, and for a truth that is not known.
    pub(crate) const BLANK: Self = Self(u32::MAX);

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

/// Text in Unicode's composed form (NFC), in which `e` with an accent after it is `é`.
#[inline]
pub(crate) fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc_quick(text.chars()) == IsNormalized::Yes { text.into() } else { text.nfc().collect() }
}

/// A number that stands for a text, on every machine. It is never 0.
#[inline]
pub(crate) fn digest_of(text: &(impl AsRef<[u8]> + ?Sized)) -> u64 {
    xxh3_64(text.as_ref()).max(1)
}

#[derive(Clone, Debug, Default)]
struct Interned {
    text: Option<Arc<str>>,
    digest: u64,
    /// How often it is held, in a table that lets names go.
    holders: u32,
}

/// A table of names. Equal text is one name, whether it is used as an entity or as a relation.
/// Accents are composed first, so the two ways to encode `Zoë` are equal.
#[derive(Clone, Debug, Default)]
pub struct Names {
    /// Its seed is random, so that nobody can prepare names that crowd one part of it.
    by_digest: foldhash::HashMap<u64, Name>,
    /// The names whose digest another had when they came, which takes an effort to bring about.
    collided: HashMap<Arc<str>, Name>,
    records: Vec<Interned>,
    free: Vec<Name>,
}

impl Names {
    /// The name with exactly this text, and the text's digest.
    #[inline]
    fn find_exactly(&self, text: &str) -> (Option<Name>, u64) {
        let digest = digest_of(text);
        match self.by_digest.get(&digest) {
            Some(&name) if self.text(name) == text => (Some(name), digest),
            _ if self.collided.is_empty() => (None, digest),
            _ => (self.collided_name(text), digest),
        }
    }

    #[cold]
    fn collided_name(&self, text: &str) -> Option<Name> {
        self.collided.get(text).copied()
    }

    /// The name with this text, if there is one, and the digest that it has or would have.
    #[inline]
    pub(crate) fn find(&self, text: &str) -> (Option<Name>, u64) {
        match self.find_exactly(text) {
            (None, _) if !text.is_ascii() => self.find_exactly(&composed(text)),
            found => found,
        }
    }

    /// The name with this text, which is added if it is new.
    #[inline]
    pub fn intern(&mut self, text: &str) -> Name {
        let (name, digest) = self.find_exactly(text);
        name.unwrap_or_else(|| match composed(text) {
            Cow::Borrowed(text) => self.add(text.into(), digest),
            Cow::Owned(text) => match self.find_exactly(&text) {
                (Some(name), _) => name,
                (None, digest) => self.add(text.into(), digest),
            },
        })
    }

    fn add(&mut self, text: Arc<str>, digest: u64) -> Name {
        let name = self.free.pop().unwrap_or_else(|| {
            self.records.push(Interned::default());
            Name::at(self.records.len() - 1)
        });
        if *self.by_digest.entry(digest).or_insert(name) != name {
            self.collided.insert(text.clone(), name);
        }
        self.records[name.index()] = Interned { text: Some(text), digest, holders: 0 };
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
    #[inline]
    pub fn get(&self, text: &str) -> Option<Name> {
        self.find(text).0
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
        self.records.iter().filter_map(|record| record.text.as_deref())
    }

    /// One more than the highest index in use.
    pub(crate) fn bound(&self) -> usize {
        self.records.len()
    }

    #[inline]
    pub(crate) fn shared(&self, name: Name) -> Option<&Arc<str>> {
        self.records.get(name.index())?.text.as_ref()
    }

    /// The [`digest_of`] its text. Caches keyed by index check it, so that a reused index or another
    /// table cannot give them a stale hit.
    #[inline]
    pub(crate) fn digest(&self, name: Name) -> u64 {
        self.records[name.index()].digest
    }

    pub(crate) fn holders(&self, name: Name) -> usize {
        self.records[name.index()].holders as usize
    }

    /// Counts `change` more holders of each of a fact's names.
    #[inline]
    pub(crate) fn hold(&mut self, fact: Fact, change: i32) {
        for name in fact.parts() {
            let holders = &mut self.records[name.index()].holders;
            *holders = holders.wrapping_add_signed(change);
        }
    }

    /// Frees those of a fact's names that nothing holds, for their indices to be used again.
    #[inline]
    pub(crate) fn release(&mut self, fact: Fact) {
        for name in fact.parts() {
            let record = &mut self.records[name.index()];
            if let Some(text) = record.text.take_if(|_| record.holders == 0) {
                if self.collided.is_empty() || self.collided.remove(&text).is_none() {
                    self.by_digest.remove(&record.digest);
                }
                self.free.push(name);
            }
        }
    }
}

/// A list of each index's text.
impl Serialize for Names {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.records.iter().map(|record| &record.text))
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

#[cfg(test)]
mod tests;
