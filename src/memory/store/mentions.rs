//! The entries that hold each name.

use std::collections::BTreeMap;

use super::{Entry, EntryId, LongTerm, Slot};
use crate::fact::Name;

/// How an entry holds a name. As a head or a tail, the later kinds are likelier to matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Relation,
    NeverRecalled,
    Recalled,
    Pinned,
}

/// By name, role and serial number.
#[derive(Clone, Debug, Default)]
pub(super) struct Mentions(BTreeMap<(Name, Role, u64), Slot>);

fn keys(&Entry { fact, serial, pinned, num_recalled, .. }: &Entry) -> [(Name, Role, u64); 3] {
    let role = match (pinned, num_recalled) {
        (true, _) => Role::Pinned,
        (_, 0) => Role::NeverRecalled,
        _ => Role::Recalled,
    };
    [(fact.head, role, serial), (fact.relation, Role::Relation, serial), (fact.tail, role, serial)]
}

impl Mentions {
    pub fn insert(&mut self, entry: &Entry) {
        self.0.extend(keys(entry).map(|key| (key, entry.id.slot)));
    }

    pub fn remove(&mut self, entry: &Entry) {
        keys(entry).iter().for_each(|key| _ = self.0.remove(key));
    }
}

impl LongTerm {
    /// Notes that the entry in this slot was `before` until now.
    #[inline]
    pub(super) fn update_mentions(&mut self, slot: Slot, before: &Entry) {
        if let Some(mentions) = &mut self.mentions
            && keys(before) != keys(&self.slots[slot.index()])
        {
            mentions.remove(before);
            mentions.insert(&self.slots[slot.index()]);
        }
    }

    /// Up to `each` of the newest entries in each of `roles`.
    fn mentioning(&mut self, name: Name, roles: &[Role], each: usize) -> Vec<EntryId> {
        let Self { mentions, queue, slots, .. } = self;
        let mentions = mentions.get_or_insert_with(|| {
            let listed = queue.oldest_first().flat_map(|slot| keys(&slots[slot.index()]).map(|key| (key, slot)));
            Mentions(listed.collect())
        });
        let newest = |&role| mentions.0.range((name, role, 0)..=(name, role, u64::MAX)).rev().take(each);
        roles.iter().flat_map(newest).map(|(_, slot)| slots[slot.index()].id).collect()
    }

    /// Entries with `name` as head or tail: up to `each` of the newest that are pinned, that have been
    /// recalled, and that have not.
    pub(crate) fn about(&mut self, name: Name, each: usize) -> Vec<EntryId> {
        self.mentioning(name, &[Role::Pinned, Role::Recalled, Role::NeverRecalled], each)
    }

    /// Every entry with `name` in any place, some of them twice.
    pub(crate) fn naming(&mut self, name: Name) -> Vec<EntryId> {
        self.mentioning(name, &[Role::Pinned, Role::Recalled, Role::NeverRecalled, Role::Relation], usize::MAX)
    }
}
