//! The store's own structures, each against the plain thing that it stands for.

use super::chain::{Chain, Links};
use super::heap::Heap;
use super::*;
use crate::fact::{Fact, Names};
use crate::memory::{Observation, Rule, Stream};

#[test]
fn chains_that_share_links_keep_their_order_whichever_member_leaves() {
    let (mut links, mut stream) = (Links::default(), Stream::split_mix(0));
    let mut chains = [(Chain::EMPTY, Vec::new()), (Chain::EMPTY, Vec::new())];
    for _ in 0..500 {
        let slot = Slot(stream.choice(12) as u32);
        let (chain, plain) = &mut chains[slot.index() % 2];
        if plain.contains(&slot) {
            links.unlink(chain, slot);
            plain.retain(|&member| member != slot);
        } else {
            links.push(chain, slot);
            plain.push(slot);
        }
        assert!(links.forward(chain.first).eq(plain.iter().copied()));
        assert!(links.backward(chain.last).eq(plain.iter().rev().copied()));
    }
}

#[test]
fn the_heap_gives_the_least_key_though_keys_rise_unannounced() {
    let (mut heap, mut stream) = (Heap::default(), Stream::split_mix(0));
    let mut keys: [Option<heap::Key>; 30] = [None; 30];
    for _ in 0..3000 {
        let slot = Slot(stream.choice(keys.len()) as u32);
        keys[slot.index()] = match keys[slot.index()] {
            None => Some((stream.choice(50) as u64, 0, slot.0.into())).inspect(|&key| heap.insert(slot, key)),
            Some((first, ..)) if stream.choice(2) == 0 => Some((first + 7, 0, slot.0.into())),
            Some(_) => {
                heap.remove(slot);
                None
            }
        };
        let least = heap.least(|slot| keys[slot.index()].unwrap());
        assert_eq!(least.map(|(key, _)| key), keys.into_iter().flatten().min());
    }
}

fn keep(store: &mut LongTerm, facts: &[Fact], names: &Names) {
    store.commit(Observation::new(facts, names), &mut Rule::Always, &mut Stream::split_mix(0));
}

/// Calls `check` after each of many random calls on a guarded store.
fn churn(config: MemoryConfig, mut check: impl FnMut(&mut LongTerm, Fact)) {
    let (mut names, mut stream) = (Names::default(), Stream::split_mix(1));
    let mut store = LongTerm::with_relations(config, Some(Relations::new(&["0"], &["1"], &[]).unwrap().into()));
    store.record_all_changes();
    for _ in 0..3000 {
        let [head, relation, tail] = [3, 3, 4].map(|choices| stream.choice(choices).to_string());
        let fact = names.fact(&head, &relation, &tail);
        let some_entry = store.scan(stream.choice(100)).next().map(|entry| entry.id);
        match (stream.choice(10), some_entry) {
            (0, _) => _ = store.forget(fact),
            (1, Some(id)) => _ = store.set_pinned(id, store.reserved < 3 && store.is_current(store.get(id).unwrap())),
            (2..5, Some(id)) => _ = store.touch(id),
            (5, _) => store.repack(|fact| fact),
            _ => keep(&mut store, &[fact], &names),
        }
        check(&mut store, fact);
    }
}

#[test]
fn every_index_finds_what_a_scan_would_and_knows_its_best_entry() {
    for &answer in Ranking::ALL {
        churn(MemoryConfig { answer, ..MemoryConfig::newest_wins(9) }, |store, fact| {
            let scan = |wanted: &dyn Fn(Fact) -> bool| -> Vec<Entry> {
                store.iter().map(|(_, entry)| *entry).filter(|entry| wanted(entry.fact)).collect()
            };
            let agree = |found: Matches<'_>, plain: Vec<Entry>| {
                assert!(found.len() == plain.len() && found.iter().map(|(_, entry)| entry).eq(plain.iter().rev()));
                assert_eq!(found.best(answer), plain.iter().max_by_key(|entry| answer.key(entry)));
            };
            agree(store.copies(fact), scan(&|other| other == fact));
            for part in Part::ALL {
                agree(store.matches(fact.question(part)), scan(&|other| fact.question(part).matches(other)));
                agree(store.with_name(part, fact.part(part)), scan(&|other| other.part(part) == fact.part(part)));
            }
            let naming = scan(&|other| other.parts().contains(&fact.head));
            let found = store.naming(fact.head);
            assert!(store.iter().all(|(id, entry)| found.contains(&id) == naming.contains(entry)));
            assert_eq!(store.scan(5).count(), store.len());
        });
    }
}

#[test]
fn the_record_alone_rebuilds_every_entry() {
    let mut copy = FastMap::default();
    churn(MemoryConfig::newest_wins(5), |store, _| {
        for change in store.changes() {
            match (change.removed(), change.entry()) {
                (Some(entry), _) => assert!(copy.remove(&entry.id).is_some()),
                (None, entry) => copy.extend(entry.map(|entry| (entry.id, *entry))),
            }
        }
        store.clear_changes();
        assert!(
            copy.len() == store.len()
                && store.iter().all(|(id, entry)| Entry { standing: entry.standing, ..copy[&id] } == *entry
                    && copy[&id].is_outdated() == entry.is_outdated())
        );
    });
}

#[test]
fn an_id_outlasts_saving_and_loading_and_is_never_used_again() {
    let mut memory = crate::Memory::with(3, Rule::Always).unwrap();
    for head in ["a", "b", "c", "d", "b"] {
        memory.observe([(head, "is", "here")]);
    }
    let mut loaded = crate::Memory::from_bytes(&memory.to_bytes(), None).unwrap();
    loaded.observe([("e", "is", "here")]);
    assert!(loaded.entries.iter().map(|(id, _)| id.number()).eq([3, 1, 5]));
    let heads = memory.entries.iter().map(|(id, _)| Some(loaded.names.text(loaded.entries.get(id)?.fact.head)));
    assert!(heads.eq([None, Some("d"), Some("b")]));
}
