//! A question to predict, and the memory that it is put to.

use crate::fact::{Fact, Name, Names, Part};
use crate::memory::predictor::sightings::{Digests, Seen, Sightings};
use crate::memory::{Entry, LongTerm, Query};

/// A question, whose names the memory may lack.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ResolvedQuery {
    pub(super) missing: Part,
    /// By part.
    names: [Option<Name>; 3],
    pub(super) digests: Digests,
}

impl ResolvedQuery {
    pub fn new(query: Query<'_>, names: &Names) -> Self {
        let found = query.parts().map(|text| text.map_or((None, 0), |text| names.find(text)));
        let digests = Digests(found.map(|(_, digest)| digest as u32));
        Self { missing: query.missing(), names: found.map(|(name, _)| name), digests }
    }

    #[inline]
    pub(super) fn relation(&self) -> Option<Name> {
        self.names[Part::Relation as usize]
    }

    /// The part that holds the name asked about: the head, for `ann` in `(ann, calls, ?)`.
    pub(super) fn subject(&self) -> Part {
        if self.missing == Part::Head { Part::Tail } else { Part::Head }
    }

    /// The fact that `answer` asserts.
    #[inline]
    pub(super) fn answered(&self, answer: Name, names: &Names) -> Digests {
        let mut fact = self.digests;
        fact.0[self.missing as usize] = names.digest(answer) as u32;
        fact
    }

    /// Whether `entry` has the asked relation, and `part` is the missing one.
    #[inline]
    pub(super) fn is_met_by(&self, entry: &Entry, part: Part) -> bool {
        (part == self.missing) & (Some(entry.fact.relation) == self.relation())
    }

    pub(super) fn pattern(&self) -> Fact {
        let [head, relation, tail] = self.names.map(|name| name.unwrap_or(Name::BLANK));
        Fact::new(head, relation, tail)
    }
}

/// All that a prediction reads.
#[derive(Clone, Copy)]
pub(super) struct Knowledge<'a> {
    pub memory: &'a LongTerm,
    pub names: &'a Names,
    pub sightings: &'a Sightings,
}

impl Knowledge<'_> {
    /// The counts of a key that `entry` has.
    #[inline(always)]
    pub fn seen(&self, key: u32, entry: &Entry) -> Seen {
        let now = self.memory.now();
        self.sightings.at_least(key, (now - entry.time_added) as f32, now)
    }
}
