//! The hasher of the crate's tables: XXH3 for text, and one multiplication for a number.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hasher, RandomState};

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A table keyed by numbers that the crate chose.
pub(crate) type FastMap<K, V> = HashMap<K, V, Seeded>;

/// A table keyed by digests of users' text. Its seed is random, so that nobody can prepare names that
/// crowd one part of it.
pub(crate) fn text_map<K, V>() -> FastMap<K, V> {
    HashMap::with_hasher(Seeded(RandomState::new().hash_one(())))
}

/// Spreads every bit of `word` over the result.
#[inline]
pub(crate) fn mix(word: u64) -> u64 {
    let product = u128::from(word) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Seeded(u64);

impl BuildHasher for Seeded {
    type Hasher = Self;

    #[inline]
    fn build_hasher(&self) -> Self {
        *self
    }
}

impl Hasher for Seeded {
    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }

    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0 = xxh3_64_with_seed(bytes, self.0);
    }

    #[inline]
    fn write_u8(&mut self, word: u8) {
        self.write_u64(word.into());
    }

    #[inline]
    fn write_u32(&mut self, word: u32) {
        self.write_u64(word.into());
    }

    #[inline]
    fn write_u64(&mut self, word: u64) {
        self.0 = mix(self.0 ^ word);
    }
}
