//! How a memory ranks, evicts and treats repeats.

use std::fmt;
use std::num::ParseIntError;
use std::str::FromStr;

use serde::Serialize;

use super::Entry;
use crate::Result;
use crate::error::ensure;
use crate::keyword::keywords;
use crate::setting::SettingsReader;

keywords! {
    /// Picks one of several entries. Of entries that tie on every key, the last inserted wins.
    #[non_exhaustive]
    pub enum Ranking as "ranking" {
        /// Most recently added.
        Mra = "mra",
        /// Most recently used, then most recently added.
        Mru = "mru",
        /// Most often recalled, then most recently added.
        Mfu = "mfu",
    }
}

impl Ranking {
    /// The first key. Insertion order stands for the second.
    #[inline]
    pub(super) fn key(self, entry: &Entry) -> u64 {
        match self {
            Self::Mra => entry.time_added,
            Self::Mru => entry.last_accessed,
            Self::Mfu => entry.num_recalled,
        }
    }
}

keywords! {
    /// Picks the entry to remove from a memory that is over its capacity.
    #[non_exhaustive]
    pub enum Eviction as "eviction" {
        /// Least recently added; a tie is drawn at random.
        Fifo = "fifo",
        /// Least (accessed, recalled, added); a tie is drawn at random.
        Lru = "lru",
        /// Least (recalled, accessed, added); a tie is drawn at random.
        Lfu = "lfu",
        /// Strictly the first inserted, so that an older fact never outlives a newer one.
        Oldest = "oldest",
    }
}

keywords! {
    /// What keeping a fact does when it is already stored.
    #[non_exhaustive]
    pub enum Repeats as "treatment of repeats" {
        /// Add another entry, so that the copies count the sightings.
        Append = "append",
        /// Make the stored entry the newest. It keeps its recall count.
        Refresh = "refresh",
    }
}

/// The settings of a long-term memory. The default is the paper's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct MemoryConfig {
    /// The most entries held between steps.
    pub capacity: usize,
    /// Chooses the entry that answers a question.
    pub answer: Ranking,
    /// Chooses among conflicting entries when an environment plans a move.
    pub explore: Ranking,
    /// Chooses the entry to remove.
    pub evict: Eviction,
    /// Whether a repeated fact takes a new entry.
    pub repeats: Repeats,
    /// How many of the newest facts cannot be dropped or evicted, as far as pins leave room. With `None`, the adaptive
    /// policy has [the usual window](crate::MemoryBuilder::window), and any other has none.
    pub window: Option<usize>,
}

const WINDOW_HELP: &str = "newest facts that cannot be dropped or evicted; by default only adaptive has any";

/// A window as text: a number, or `default`.
struct WindowText(Option<usize>);

impl FromStr for WindowText {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, ParseIntError> {
        if text.eq_ignore_ascii_case("default") { Ok(Self(None)) } else { text.parse().map(Some).map(Self) }
    }
}

impl fmt::Display for WindowText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(facts) => write!(f, "{facts}"),
            None => f.write_str("default"),
        }
    }
}

impl MemoryConfig {
    /// The largest capacity accepted. Space is taken as entries arrive, not in advance.
    pub const MAX_CAPACITY: usize = 100_000_000;

    /// A repeat refreshes its entry, the newest observation answers and the oldest is evicted. Under
    /// these settings no question changes what any later question gets.
    pub fn newest_wins(capacity: usize) -> Self {
        Self {
            capacity,
            answer: Ranking::Mra,
            explore: Ranking::Mra,
            evict: Eviction::Oldest,
            repeats: Repeats::Refresh,
            window: None,
        }
    }

    /// These settings, changed by those that were given.
    pub(crate) fn read(self, settings: &mut SettingsReader<'_>) -> Result<Self> {
        let config = Self {
            capacity: settings.get("capacity", self.capacity, "entries in long-term memory")?,
            answer: settings.get("answer", self.answer, "ranking of answers: mra, mru or mfu")?,
            explore: settings.get("explore", self.explore, "ranking of map links: mra, mru or mfu")?,
            evict: settings.get("evict", self.evict, "eviction: fifo, lru, lfu or oldest")?,
            repeats: settings.get("repeats", self.repeats, "keeping a stored fact: append or refresh")?,
            window: settings.get("window", WindowText(self.window), WINDOW_HELP)?.0,
        };
        config.validate().map(|()| config)
    }

    /// Each setting with its value and its help.
    pub(crate) fn declared(self) -> SettingsReader<'static> {
        let mut settings = SettingsReader::new(&[]);
        // A capacity past the limit is listed all the same.
        let _ = self.read(&mut settings);
        settings
    }

    /// Refuses a capacity past the limit.
    pub fn validate(&self) -> Result<()> {
        let (capacity, most) = (self.capacity, Self::MAX_CAPACITY);
        ensure!(capacity <= most, "capacity is {capacity}; it must be at most {most}");
        Ok(())
    }
}

impl Default for MemoryConfig {
    fn default() -> Self {
        Self {
            capacity: 128,
            answer: Ranking::Mru,
            explore: Ranking::Mru,
            evict: Eviction::Lru,
            repeats: Repeats::Append,
            window: None,
        }
    }
}
