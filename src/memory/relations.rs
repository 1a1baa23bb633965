//! What a user declares about relations.

use crate::Result;
use crate::error::ensure;
use crate::fact::{Name, Names, composed, digest_of};
use crate::hash::FastMap;

/// The word for every relation.
const ALL: &str = "all";

/// What is declared of one relation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Declared {
    /// A relation with a history is single too.
    pub single: bool,
    pub history: bool,
    pub many: bool,
    pub pinned: bool,
}

/// Which relations are `single`, `many`, `pinned` and `history`. In each list, `all` names every relation.
///
/// | A relation that is | Has |
/// |---|---|
/// | `single` | One tail for each head. A new tail replaces the old, which then answers nothing |
/// | `history` | The same, but the earlier tails are kept |
/// | `many` | Any number of tails, all of them true |
/// | None of those | Any number of tails, of which the newest answers |
/// | `pinned` | Facts that are never dropped or evicted |
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Relations {
    lists: [Vec<String>; 3],
    history: Vec<String>,
    by_digest: FastMap<u64, Declared>,
    others: Declared,
}

fn sorted<S: AsRef<str>>(list: &[S]) -> Vec<String> {
    let mut list: Vec<String> = list.iter().map(|name| composed(name.as_ref()).into_owned()).collect();
    list.sort();
    list.dedup();
    list
}

impl Relations {
    /// Refuses a relation that is both `single` and `many`. One that is named overrides an `all` in
    /// the other list.
    pub fn new<S: AsRef<str>>(single: &[S], many: &[S], pinned: &[S]) -> Result<Self> {
        Self { lists: [single, many, pinned].map(sorted), ..Self::default() }.resolved()
    }

    /// These declarations, with `history` as the relations that keep their earlier tails.
    pub fn with_history<S: AsRef<str>>(self, history: &[S]) -> Result<Self> {
        Self { history: sorted(history), ..self }.resolved()
    }

    /// What the lists say of this very name.
    fn listed(&self, name: &str) -> Declared {
        let has = |list: &Vec<String>| list.binary_search_by(|known| (**known).cmp(name)).is_ok();
        let [single, many, pinned] = self.lists.each_ref().map(has);
        let history = has(&self.history);
        Declared { single: single || history, history, many, pinned }
    }

    fn resolved(self) -> Result<Self> {
        let others = self.listed(ALL);
        let mut by_digest = FastMap::default();
        for name in self.lists.iter().flatten().chain(&self.history) {
            let own = self.listed(name);
            let kind = if own.history { "history" } else { "single" };
            ensure!(!(own.single && own.many), "{name:?} is declared both {kind} and many; keep one of the two");
            let tails = if own.single || own.many { own } else { others };
            let declared = Declared { pinned: own.pinned || others.pinned, ..tails };
            by_digest.extend((name != ALL).then(|| (digest_of(name), declared)));
        }
        Ok(Self { by_digest, others, ..self })
    }

    /// The relations that are `single`, `many` and `pinned`, each list in order.
    pub fn lists(&self) -> &[Vec<String>; 3] {
        &self.lists
    }

    /// The relations that keep their earlier tails, in order.
    pub fn history(&self) -> &[String] {
        &self.history
    }

    /// Each relation that a list names, but for `all`.
    pub fn named(&self) -> impl Iterator<Item = &str> {
        self.lists.iter().flatten().chain(&self.history).map(String::as_str).filter(|&name| name != ALL)
    }

    /// These declarations added to `usual`. Where the two differ on a relation's tails, these hold.
    pub fn over(&self, usual: &Self) -> Self {
        let is_open = |name: &&String| !self.listed(name).single && !self.listed(name).many;
        let tails = |own: &[String], usual: &[String]| {
            sorted(&own.iter().chain(usual.iter().filter(is_open)).collect::<Vec<_>>())
        };
        let [single, many, pinned] = &self.lists;
        let [usual_single, usual_many, usual_pinned] = &usual.lists;
        let lists =
            [tails(single, usual_single), tails(many, usual_many), sorted(&[&pinned[..], usual_pinned].concat())];
        let history = tails(&self.history, &usual.history);
        Self { lists, history, ..Self::default() }.resolved().expect("neither has a relation both ways")
    }

    /// Whether nothing is declared.
    pub fn is_empty(&self) -> bool {
        self.lists.iter().all(Vec::is_empty) && self.history.is_empty()
    }

    #[inline]
    pub(crate) fn of(&self, names: &Names, relation: Name) -> Declared {
        self.by_digest.get(&names.digest(relation)).copied().unwrap_or(self.others)
    }
}
