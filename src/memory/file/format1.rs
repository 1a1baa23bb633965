//! Memories of format 1, and their migration to the parts of format 2.
//!
//! Its payloads were values stored by position. The types here repeat their layout and are frozen.

use std::collections::HashMap;

use serde::Deserialize;

use crate::codec::{Parts, decode, decode_front};
use crate::memory::{SavedEntry, SavedStore, SavedStream};
use crate::{Error, Result, policies};

/// The index of an enum's variant.
pub(crate) type Word = u32;

fn word(words: &[&str], index: Word) -> Result<String> {
    words.get(index as usize).map(|&word| word.into()).ok_or_else(|| Error::Invalid("it has an unknown setting".into()))
}

/// The capacity, both rankings, the eviction and the treatment of repeats.
pub(crate) type ConfigV1 = (u64, [Word; 4]);

/// The names; the steps of adding and of the last use; the recalls; the serial number.
type EntryV1 = ([u32; 3], u64, u64, u64, u64);

#[derive(Deserialize)]
#[expect(dead_code, reason = "they are only passed over")]
enum ChangeV1 {
    Added(EntryV1),
    Refreshed(EntryV1),
    Evicted(EntryV1, Option<f32>),
}

#[derive(Deserialize)]
pub(crate) struct StoreV1 {
    config: ConfigV1,
    now: u64,
    next_serial: u64,
    /// A vacant slot has the highest serial number.
    slots: Vec<EntryV1>,
    free: Vec<u32>,
    _changes: Vec<ChangeV1>,
}

impl StoreV1 {
    pub fn migrate(self) -> SavedStore {
        let entry = |(position, (names, time_added, last_accessed, num_recalled, serial))| {
            (serial != u64::MAX).then_some(SavedEntry {
                names,
                time_added,
                last_accessed,
                num_recalled,
                serial,
                position,
                flags: 0,
            })
        };
        let mut entries: Vec<_> = (0..).zip(self.slots).filter_map(entry).collect();
        entries.sort_by_key(|entry| entry.serial);
        SavedStore { now: self.now, next_serial: self.next_serial, entries, free_positions: self.free }
    }
}

/// The twister's latest outputs, and how many of them are used.
pub(crate) type TwisterV1 = (Vec<u32>, usize);

pub(crate) fn stream((words, used): TwisterV1) -> SavedStream {
    SavedStream { seed: 0, words, used }
}

/// What a memory began with, unless it had a curator of the user's own.
#[derive(Deserialize)]
enum TransferV1 {
    Rule(Word),
    /// A whole policy follows.
    Policy,
}

pub(super) fn migrate(payload: &[u8]) -> Result<Parts> {
    let mut parts = Parts::default();
    let (transfer, mut rest) = decode_front(payload)?;
    match transfer {
        Some(TransferV1::Rule(rule)) => parts.put("rule", &word(&["always", "novel", "random", "locations"], rule)?),
        Some(TransferV1::Policy) => {
            let policy;
            (policy, rest) = policies::leading_policy(rest)?;
            parts.put("policy", &policy);
        }
        None => {}
    }
    let (texts, store, twister): (Vec<Option<String>>, StoreV1, TwisterV1) = decode(rest)?;
    let (capacity, [answer, explore, evict, repeats]) = store.config;
    let rankings = ["mra", "mru", "mfu"];
    let settings = vec![
        ("capacity", capacity.to_string()),
        ("answer", word(&rankings, answer)?),
        ("explore", word(&rankings, explore)?),
        ("evict", word(&["fifo", "lru", "lfu", "oldest"], evict)?),
        ("repeats", word(&["append", "refresh"], repeats)?),
    ];
    parts.put("settings", &settings);

    // The list of names had gaps.
    let named = (0..).zip(texts).filter_map(|(index, text)| Some((index, text?)));
    let (indices, names): (Vec<u32>, Vec<String>) = named.unzip();
    let renumbered: HashMap<u32, u32> = indices.into_iter().zip(0..).collect();
    let mut store = store.migrate();
    for name in store.entries.iter_mut().flat_map(|entry| &mut entry.names) {
        *name = renumbered.get(name).copied().unwrap_or(u32::MAX);
    }
    parts.put("names", &names);
    parts.put("entries", &store);
    parts.put("stream", &stream(twister));
    Ok(parts)
}
