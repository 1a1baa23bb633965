use std::sync::Arc;

use approx::assert_relative_eq;

use super::dates::{date_words, day_word};
use super::words::{split, stem};
use super::{Described, TextIndex};
use crate::Memory;
use crate::memory::Time;

fn stems(text: &str) -> Vec<String> {
    let mut stems = Vec::new();
    split(text, |word| stems.push(stem(word).into_owned()));
    stems
}

#[test]
fn words_are_folded_and_stemmed() {
    assert_eq!(
        stems("Zoë’s LIVES_IN 'Straße', O'Brien bought p10"),
        ["zoe", "live", "in", "strass", "obrien", "buy", "p10"]
    );
    assert!(stems(" '' -- 🙂 ").is_empty());
}

#[test]
fn scripts_without_spaces_are_split_into_pairs() {
    assert_eq!(stems("東京タワーin"), ["東", "京", "東京", "京タ", "タワ", "ワー", "in"]);
}

/// The dates are from `date -u -d @SECONDS`.
#[test]
fn dates_hold_across_leap_days_and_before_1970() {
    let words = |seconds: i64| date_words(Time(1_000_000 * seconds).utc().unwrap().date_naive());
    assert_eq!(words(951_782_400), ["february", "2000", "february 29"]);
    assert_eq!(words(-1), ["december", "1969", "december 31"]);
    assert_eq!([day_word("08", "may"), day_word("may", "8th")], [Some("may 8".into()), Some("may 8".into())]);
}

#[test]
fn a_shared_source_is_counted_once_and_nothing_outlives_its_entries() {
    let mut memory = Memory::new(1000);
    memory.observe((0..1000).map(|n| [format!("p{n}"), "likes".into(), "tea".into()].into()));
    let sources: [Arc<str>; 2] = ["a zebra".into(), "a zebra".into()];
    let described = memory.entries.iter().zip(sources.iter().cycle()).map(|((_, entry), source)| Described {
        entry,
        names: memory.names.spell(entry.fact),
        source: Some(source),
    });
    let mut index = TextIndex::new(described);
    assert_eq!(index.lexicon.stems[index.lexicon.get("zebra").unwrap()].documents(), 1);
    assert!(!index.is_sparse());
    for entry in memory.entries.newest_first() {
        index.remove(entry.id);
        index.settle();
    }
    assert_eq!([index.records.len(), index.sources.len(), index.lexicon.stems.len(), index.slots.len()], [0; 4]);
    assert_eq!(index.lengths, [0; 2]);
    assert!(index.is_sparse() && sources.iter().all(|source| Arc::strong_count(source) == 1));
}

#[test]
fn novelty_counts_each_stem_once_by_its_rarity() {
    let mut memory = Memory::new(10);
    memory.observe([("ann", "likes", "tea"), ("bob", "likes", "jam")]);
    assert_relative_eq!(memory.novelty("zebra, zebras, gnu"), 2.0);
    assert_relative_eq!(memory.novelty("tea"), 0.5);
    assert_eq!(memory.novelty(""), 0.0);
}
