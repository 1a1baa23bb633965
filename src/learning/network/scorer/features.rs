//! A fact or an entry as a bag of embedding rows, one for each categorical feature.

use super::crosses::Crosses;
use crate::fact::{Fact, Part, Vocabulary};
use crate::keyword::keywords;
use crate::learning::network::lexicon::{Lexicon, NameRows};
use crate::memory::{Entry, View};
use crate::nn::Bags;

/// Up to this many (head, relation) pairs get an embedding each.
const MAX_PAIRS: usize = 2048;
/// Ages are also given modulo this, which shows cycles of 2, 3, 4, 6 and 12 steps.
const CYCLE: u64 = 12;
const FLAGS: usize = 64;

keywords! {
    /// The general features. Each has [`LEVELS`] rows, which files hold under its name.
    enum Feature as "feature" {
        Fullness = "fullness",
        /// Entries that hold this fact.
        Copies = "copies",
        /// Entries with its head and relation but another tail.
        Conflicts = "conflicts",
        /// Entries that hold it with head and tail swapped.
        Mirrors = "mirrors",
        /// Entries with its head and tail but another relation.
        Parallels = "parallels",
        /// Short-term facts that name its head, and its tail.
        HeadMentions = "head-mentions",
        TailMentions = "tail-mentions",
        /// How it stands to the newest entry with its head and relation.
        Standing = "standing",
        /// That newest entry's age.
        NewestAge = "newest-age",
        NewestPhase = "newest-phase",
        Age = "age",
        Parity = "parity",
        Phase = "phase",
        Idle = "idle",
        Recalls = "recalls",
        /// Its place among the entries that could answer, newest first.
        Place = "place",
    }
}

keywords! {
    /// A part of the gradient policies to leave out, to measure what it is worth.
    pub(crate) enum Omission as "part to leave out" {
        Nothing = "nothing",
        /// The embeddings of heads and tails.
        Names = "names",
        /// The ages of entries.
        Ages = "ages",
        /// The counts of copies, conflicts and recalls.
        Counts = "counts",
        /// The environment's own flags.
        Flags = "flags",
        /// Learned eviction.
        Eviction = "eviction",
        /// Learned ranking.
        Ranking = "ranking",
    }
}

const FEATURES: usize = Feature::ALL.len();
const LEVELS: usize = 16;

/// 0 to 7 as they are, then one level for each doubling.
#[inline]
pub(super) fn level(count: u64) -> u64 {
    if count < 8 { count } else { (5 + u64::from(count.ilog2())).min(LEVELS as u64 - 1) }
}

/// Where each kind of name begins in the table, after the general features and the flags.
#[derive(Clone, Copy, Debug)]
pub(super) struct FeatureRows {
    /// Both count the fallback, which comes last.
    entities: u32,
    relations: u32,
}

impl FeatureRows {
    pub fn new(vocabulary: &Vocabulary) -> Self {
        Self { entities: vocabulary.entities.len() as u32 + 1, relations: vocabulary.relations.len() as u32 + 1 }
    }

    pub fn rows(self) -> usize {
        self.sections().map(|(_, rows)| rows).sum()
    }

    pub fn fallback(self) -> NameRows {
        NameRows { entity: self.entities - 1, relation: self.relations - 1 }
    }

    fn has_pairs(self) -> bool {
        self.entities as usize * self.relations as usize <= MAX_PAIRS
    }

    /// The first row of relations, heads, tails and pairs.
    fn starts(self) -> [u32; 4] {
        let relations = (FEATURES * LEVELS + FLAGS) as u32;
        let heads = relations + self.relations;
        [relations, heads, heads + self.entities, heads + 2 * self.entities]
    }

    /// The rows before those of names.
    pub fn general_rows(self) -> usize {
        self.starts()[0] as usize
    }

    /// The name and the length of each run of rows.
    pub fn sections(self) -> impl Iterator<Item = (&'static str, usize)> + Clone {
        let [entities, relations] = [self.entities, self.relations].map(|rows| rows as usize);
        let pairs = if self.has_pairs() { entities * relations } else { 0 };
        let names = [("relation", relations), ("head", entities), ("tail", entities), ("pair", pairs)];
        Feature::ALL.iter().map(|feature| (feature.name(), LEVELS)).chain([("flags", FLAGS)]).chain(names)
    }
}

/// Describes facts and entries.
#[derive(Clone, Debug)]
pub(super) struct Describer {
    pub table: FeatureRows,
    pub crosses: Crosses,
    pub lexicon: Lexicon,
    pub without: Omission,
    /// By name: the short-term facts that name it, between [`Self::count_mentions`] and its undoing.
    pub mentions: Vec<u32>,
}

impl Describer {
    /// Adds `change` to the mentions of each head and tail in short-term memory.
    #[inline]
    pub(super) fn count_mentions(&mut self, view: &View<'_>, change: i32) {
        self.mentions.resize(self.mentions.len().max(view.names.bound()), 0);
        for name in view.facts.iter().flat_map(|fact| [fact.head, fact.tail]) {
            self.mentions[name.index()] = self.mentions[name.index()].wrapping_add_signed(change);
        }
    }

    /// Adds the bag of a short-term fact, or of a stored one with its `entry`, and perhaps its
    /// `place` among the answers to a question.
    #[inline]
    pub(super) fn describe(
        &mut self,
        view: &View<'_>,
        fact: Fact,
        entry: Option<&Entry>,
        place: Option<usize>,
        bags: &mut Bags,
    ) {
        let (memory, now, rows) = (view.memory, view.memory.now(), &mut bags.rows);
        // Writing in place is quicker than a push for each row, or than copying what was just written.
        let start = rows.len();
        rows.extend_from_slice(&[0; FEATURES + 4]);
        let bag = &mut rows[start..][..FEATURES + 4];
        let mut len = 0;
        let mut put = |row: u64| {
            bag[len] = row as u16;
            len += 1;
        };
        let row = |feature: Feature, value: u64| (feature as usize * LEVELS) as u64 + value;

        put(row(Feature::Fullness, (8 * memory.len() / memory.config().capacity.max(1)).min(8) as u64));
        let (rivals, copies) = (memory.matches(fact.question(Part::Tail)), memory.copies(fact));
        let is_it = |other: Option<&Entry>| entry.zip(other).is_some_and(|(a, b)| a.serial == b.serial);
        let standing = rivals.newest().map_or(0, |newest| 1 + u64::from(newest.fact == fact));
        put(row(Feature::Standing, 2 * standing + u64::from(is_it(copies.newest()))));
        if self.without != Omission::Counts {
            put(row(Feature::Copies, level(copies.len() as u64)));
            put(row(Feature::Conflicts, level((rivals.len() - copies.len()) as u64)));
            let mirrors = memory.copies(Fact::new(fact.tail, fact.relation, fact.head));
            put(row(Feature::Mirrors, level(mirrors.len() as u64)));
            let parallels = memory.matches(fact.question(Part::Relation)).len() - copies.len();
            put(row(Feature::Parallels, level(parallels as u64)));
            if place.is_none() {
                put(row(Feature::HeadMentions, level(self.mentions[fact.head.index()].into())));
                put(row(Feature::TailMentions, level(self.mentions[fact.tail.index()].into())));
            }
            if let Some(entry) = entry {
                put(row(Feature::Recalls, level(entry.num_recalled)));
            }
        }
        if self.without != Omission::Ages {
            if let Some(newest) = rivals.newest() {
                put(row(Feature::NewestAge, level(now - newest.time_added)));
                put(row(Feature::NewestPhase, (now - newest.time_added) % 4));
            }
            if let Some(entry) = entry {
                let age = now - entry.time_added;
                put(row(Feature::Age, level(age)));
                put(row(Feature::Parity, age % 2));
                put(row(Feature::Phase, age % CYCLE));
                put(row(Feature::Idle, level(now - entry.last_accessed)));
            }
        }
        if let Some(place) = place {
            put(row(Feature::Place, level(place as u64)));
        }

        let [relations, heads, tails, pairs] = self.table.starts();
        let relation = self.lexicon.rows(view.names, fact.relation).relation;
        put((relations + relation).into());
        if self.without != Omission::Names {
            let head = self.lexicon.rows(view.names, fact.head).entity;
            put((heads + head).into());
            put((tails + self.lexicon.rows(view.names, fact.tail).entity).into());
            if self.table.has_pairs() {
                put((pairs + head * self.table.relations + relation).into());
            }
        }
        rows.truncate(start + len);

        let mut flags = if self.without == Omission::Flags { 0 } else { view.features(fact) };
        while flags != 0 {
            rows.push((FEATURES * LEVELS) as u16 + flags.trailing_zeros() as u16);
            flags &= flags - 1;
        }
        bags.ends.push(rows.len() as u32);
    }
}
