//! The paper's graph network inside a `Memory`. It needs only the feature `learn`.

use kg_memory::env::room::{Preset, World};
use kg_memory::learn::{Settings, train};
use kg_memory::{Memory, Method, Query};

fn main() -> kg_memory::Result<()> {
    let policy = train(&[World::preset(Preset::Large02)], Method::GCN_LOCAL_STM, &Settings::default(), 0)?;
    let mut memory = Memory::with(32, policy)?;

    let step = memory.observe([("john", "at_location", "kitchen"), ("kitchen", "north", "wall")]);
    for decided in &step.decisions {
        if let Some(values) = decided.values {
            println!("{}: keeping is worth {:.3}, and dropping {:.3}", decided.fact, values.keep, values.drop);
        }
    }
    assert_eq!(memory.ask(Query::Tail("john", "at_location")), Some("kitchen"));
    Ok(())
}
