//! Why an answer was wrong.

use crate::fact::Fact;
use crate::hash::{FastMap, FastSet};
use crate::keyword::keywords;
use crate::memory::{Change, Decision, Entry, EntryId};

keywords! {
    /// Why an answer was wrong. It follows from what became of the *right* fact: if that is gone, the
    /// cause is the event that removed its last copy.
    #[non_exhaustive]
    pub enum Cause as "cause" {
        /// The right fact was never observed, and there was no answer.
        NeverSeen = "never seen",
        /// It was dropped or refused when it was last observed, and no copy was stored then.
        Dropped = "seen but dropped",
        /// Its last copy was evicted.
        Evicted = "kept but evicted",
        /// It was never observed, and another fact answered.
        OutOfDate = "remembered but out of date",
        /// It was stored, or in view while facts in view answer, and another answer was given.
        Outranked = "stored but outranked",
        /// Its last copy was removed when another tail arrived.
        Replaced = "kept but replaced",
        /// Its last copy was removed by a retraction.
        Retracted = "kept but retracted",
        /// It was never observed, and the answer was a guess.
        Guessed = "wrongly guessed",
        /// Its last copy expired, or was followed by a tail that did.
        Expired = "kept but expired",
    }
}

impl Cause {
    /// What the cause means, as a sentence for a reader.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::NeverSeen => "The right fact was never observed, and there was no answer.",
            Self::Dropped => {
                "The right fact was dropped when it was last observed, or refused because pins filled the memory, \
                 and no copy was stored then."
            }
            Self::Evicted => "The right fact was stored, and its last copy was evicted to make room.",
            Self::OutOfDate => "The right fact was never observed, and another fact answered.",
            Self::Outranked => "The right fact was there to answer, and another answer was preferred.",
            Self::Replaced => {
                "The right fact was stored, and its last copy was removed when another tail arrived for its head \
                 and relation."
            }
            Self::Guessed => "The right fact was never observed, and the answer was a guess that no fact gave.",
            Self::Expired => "The right fact was stored, and it expired, or a newer tail that followed it did.",
            Self::Retracted => "The right fact was stored, and a retraction removed it.",
        }
    }
}

/// What has become of one observed fact.
struct Fate {
    copies: usize,
    /// The latest event that removed a copy, counting the short-term one.
    loss: Cause,
}

/// What has become of every fact observed so far.
#[derive(Default)]
pub(super) struct Fates {
    of_fact: FastMap<Fact, Fate>,
    /// The entries that count as copies: those that are stored, and not of the past.
    present: FastSet<EntryId>,
}

impl Fates {
    pub fn follow(&mut self, changes: &[Change]) {
        for change in changes {
            match change {
                Change::Added(entry) | Change::Refreshed(entry) => {
                    let is_new = self.present.insert(entry.id);
                    self.of(entry.fact).copies += usize::from(is_new);
                }
                Change::Evicted(entry, _) => self.remove(entry, Cause::Evicted),
                Change::Replaced(entry) | Change::Superseded(entry) => self.remove(entry, Cause::Replaced),
                Change::Forgotten(entry) => self.remove(entry, Cause::Retracted),
                Change::Expired(entry) | Change::Outdated(entry) if entry.is_past() => {
                    self.remove(entry, Cause::Expired)
                }
                _ => {}
            }
        }
    }

    /// A step's decisions come before its removals, so a fact that is dropped as a repeat and loses
    /// its stored copy in the same step counts as evicted.
    pub fn commit(&mut self, decisions: &[(Fact, Decision)], changes: &[Change]) {
        for &(fact, _) in decisions {
            self.of(fact).loss = Cause::Dropped;
        }
        self.follow(changes);
    }

    /// Why `right` was not the answer, or `None` if it has never been observed.
    pub fn cause(&self, right: Fact) -> Option<Cause> {
        self.of_fact.get(&right).map(|fate| if fate.copies > 0 { Cause::Outranked } else { fate.loss })
    }

    fn remove(&mut self, entry: &Entry, loss: Cause) {
        if self.present.remove(&entry.id) {
            let fate = self.of(entry.fact);
            *fate = Fate { copies: fate.copies - 1, loss };
        }
    }

    fn of(&mut self, fact: Fact) -> &mut Fate {
        self.of_fact.entry(fact).or_insert(Fate { copies: 0, loss: Cause::Dropped })
    }
}
