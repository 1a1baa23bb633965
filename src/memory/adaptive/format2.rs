//! What the adaptive policy of format 2 had learned, as today's policy holds it.
//!
//! That policy counted the requests of each key and of each relation, and those counts carry over. It also had a small
//! network that corrected them, which has no counterpart.

use serde::Deserialize;

use super::Adaptive;
use super::demand::{OF_RELATION, RequestKind, relation_hash};
use super::hazard::HazardModel;
use super::table::{KeyState, ONE_REQUEST, Role, Ticks, Way};
use crate::Result;
use crate::codec::Parts;
use crate::memory::Curator;

#[derive(Deserialize)]
struct CounterV2 {
    key: u32,
    /// The facts observed before its last event.
    last: u32,
    /// For a request, its fast and its slow count. For a relation, its requests and its facts.
    counts: [f32; 2],
}

#[derive(Deserialize)]
struct DemandV2 {
    _buckets: usize,
    counters: Vec<CounterV2>,
    facts: u64,
    _last_request: Option<u64>,
    kinds: u8,
    capacity: usize,
}

/// Has `model` expect these relations, each given by its key, its requests and its facts.
pub(super) fn expect(model: &mut HazardModel, relations: impl Iterator<Item = (u32, [f32; 2])>) {
    model.expect(relations.map(|(key, [requests, facts])| (key.to_be_bytes()[0], requests / (facts + 1.0))));
}

/// The state of a curator. `entries` has the digests of the head and the relation of each of the memory's entries, and
/// the facts observed since.
pub(crate) fn learned(mut parts: Parts, entries: &[([u32; 2], u32)]) -> Result<Parts> {
    let old: DemandV2 = parts.take("demand")?;
    ["weights", "samples", "hand"].into_iter().for_each(|name| parts.discard(name));
    let (relations, requests): (Vec<_>, Vec<_>) =
        old.counters.iter().partition(|counter| counter.key & OF_RELATION != 0);

    let mut adaptive = Adaptive::default();
    let demand = &mut adaptive.demand;
    demand.resize(entries.len(), old.capacity.max(entries.len()));
    demand.kinds = old.kinds;
    if old.kinds != 0 {
        expect(&mut demand.model, relations.iter().map(|counter| (counter.key, counter.counts)));
    }
    for CounterV2 { key, last, counts: [_, slow] } in requests {
        let idle = KeyState::new(0, (old.facts as u32).wrapping_sub(*last), 0);
        *demand.table.claim(*key, 0).0 =
            KeyState { count: (slow * ONE_REQUEST) as u16, since_request: Ticks::ZERO, ..idle };
    }
    for &([head, relation], age) in entries {
        let (record, way) = demand.table.claim(RequestKind::AskTail.key(head, relation), 0);
        let known = if way == Way::Own { *record } else { KeyState::new(0, age, 0) };
        *record = KeyState { relation: relation_hash(relation), role: Role::Stored, ..known };
    }
    adaptive.save(&mut parts);
    Ok(parts)
}
