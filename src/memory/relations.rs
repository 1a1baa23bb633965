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
    pub single: bool,
    pub many: bool,
    pub pinned: bool,
}

/// Which relations are `single`, `many` and `pinned`. In each list, `all` names every relation.
///
/// | A relation that is | Has |
/// |---|---|
/// | `single` | One tail for each head. A new tail replaces the old, which then answers nothing |
/// | `many` | Any number of tails, all of them true |
/// | Neither | Any number of tails, of which the newest answers |
/// | `pinned` | Facts that are never dropped or evicted |
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Relations {
    lists: [Vec<String>; 3],
    by_digest: FastMap<u64, Declared>,
    others: Declared,
}

impl Relations {
    /// Refuses a relation that is both `single` and `many`. One that is named overrides an `all` in
    /// the other list.
    pub fn new<S: AsRef<str>>(single: &[S], many: &[S], pinned: &[S]) -> Result<Self> {
        let lists = [single, many, pinned].map(|list| {
            let mut list: Vec<String> = list.iter().map(|name| composed(name.as_ref()).into_owned()).collect();
            list.sort();
            list.dedup();
            list
        });
        let lists_of =
            |name: &str| lists.each_ref().map(|list| list.binary_search_by(|known| (**known).cmp(name)).is_ok());
        let [single, many, pinned] = lists_of(ALL);
        let others = Declared { single, many, pinned };
        let mut by_digest = FastMap::default();
        for name in lists.iter().flatten() {
            let [single, many, pinned] = lists_of(name);
            ensure!(!(single && many), "{name:?} is declared both single and many; keep one of the two");
            let tails = if single || many { Declared { single, many, pinned } } else { others };
            by_digest.extend(
                (name != ALL).then(|| (digest_of(name), Declared { pinned: pinned || others.pinned, ..tails })),
            );
        }
        Ok(Self { lists, by_digest, others })
    }

    /// The relations that are `single`, `many` and `pinned`, each list in order.
    pub fn lists(&self) -> &[Vec<String>; 3] {
        &self.lists
    }

    /// Each relation that a list names, but for `all`.
    pub fn named(&self) -> impl Iterator<Item = &str> {
        self.lists.iter().flatten().map(String::as_str).filter(|&name| name != ALL)
    }

    /// These declarations added to `usual`. Where the two differ on a relation's tails, these hold.
    pub fn over(&self, usual: &Self) -> Self {
        let [single, many, pinned] = &self.lists;
        let is_open = |name: &&String| !single.contains(name) && !many.contains(name);
        let [usual_single, usual_many, usual_pinned] = &usual.lists;
        let single: Vec<_> = single.iter().chain(usual_single.iter().filter(is_open)).collect();
        let many: Vec<_> = many.iter().chain(usual_many.iter().filter(is_open)).collect();
        let pinned: Vec<_> = pinned.iter().chain(usual_pinned).collect();
        Self::new(&single, &many, &pinned).expect("neither has a relation both ways")
    }

    /// Whether nothing is declared.
    pub fn is_empty(&self) -> bool {
        self.lists.iter().all(Vec::is_empty)
    }

    #[inline]
    pub(crate) fn of(&self, names: &Names, relation: Name) -> Declared {
        self.by_digest.get(&names.digest(relation)).copied().unwrap_or(self.others)
    }
}
