//! The migration of memories, held to the last draw.

use std::ops::Range;

use xxhash_rust::xxh64::xxh64;

use crate::fact::Name;
use crate::memory::{LongTerm, Memory, Query, Stream};

/// A digest of every decision, value, eviction and answer over some steps of made-up facts.
fn transcript(memory: &mut Memory, steps: Range<u64>) -> u64 {
    let names = ["john", "mary", "agent", "chair", "den", "office", "wall", "stranger", "kitchen"];
    let relations = ["at_location", "north", "east", "owes"];
    let mut text = String::new();
    for step in steps {
        let draw = |i: u64| xxh64(&(100 * step + i).to_le_bytes(), 0);
        let name = |i| names[(draw(i) % 9) as usize];
        let relation = |i| relations[(draw(i) % 4) as usize];
        let done = memory.observe((0..5).map(|i| (name(i), relation(i + 10), name(i + 20))));
        for decided in done.decisions {
            text += &format!("{} {:?} ", decided.keep, decided.values.map(|values| format!("{:.3}", values.keep)));
        }
        text.extend(done.evicted.iter().map(|evicted| evicted.entry.fact.to_string()));
        text += memory.ask(Query::Tail(name(30), relation(31))).unwrap_or("-");
        text += memory.ask(Query::Head(relation(32), name(33))).unwrap_or("-");
    }
    xxh64(text.as_bytes(), 0)
}

/// The digests are those of the memories that wrote the files, as they went on. Those had
/// none of today's guarantees, which are therefore turned off, and drew as the benchmark does.
#[test]
fn memories_of_format_1_go_on_as_they_would_have() {
    for (name, then) in [
        ("always", 0xe1a6_bf55_d3f5_2a23),
        ("random", 0xf6c1_111e_2b42_9364),
        ("rgcn-local-stm", 0x7e87_d1b3_4ea4_d4e6),
        ("gradient-joint", 0xb78f_bd12_0be8_6509),
        ("gradient-joint-refresh", 0x1b3d_7592_fc73_c3a4),
    ] {
        let mut memory =
            Memory::load(format!("{}/tests/data/format-1/{name}.memory", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let mut unguarded = LongTerm::new(memory.config());
        unguarded
            .restore(memory.entries.saved(|fact| fact), &mut Default::default(), |index| Some(Name::at(index)))
            .unwrap();
        unguarded.record_all_changes();
        memory.entries = unguarded;
        let state = std::mem::replace(&mut memory.stream, Stream::new(0)).state;
        memory.stream.restore(state);
        super::exact::share(&mut memory.stream);
        assert_eq!((memory.len(), transcript(&mut memory, 60..260)), (30, then), "{name}");
    }
}
