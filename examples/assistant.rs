//! A recipe for an assistant's memory. `docs/assistant.md` goes through it.

use kg_memory::{Memory, Query, Result};

fn new_memory() -> Result<Memory> {
    Memory::builder(10_000)
        .single(["lives_in", "works_at"])
        .many(["allergic_to", "likes", "mentioned"])
        .pinned(["allergic_to"])
        .build()
}

/// The lines to put in a prompt about `name`, each with the message that it came from.
fn context(memory: &mut Memory, name: &str) -> Vec<String> {
    let entries = memory.about(name, 20);
    entries.iter().map(|entry| format!("{}, from {:?}", entry.fact, entry.source.as_deref().unwrap_or(""))).collect()
}

fn main() -> Result<()> {
    let mut memory = new_memory()?;
    // Your own extractor turns each message into facts.
    for (message, facts) in [
        ("I'm in Paris, and nuts make me ill", vec![("ann", "lives_in", "paris"), ("ann", "allergic_to", "nuts")]),
        ("Bob helped me move to Rome", vec![("ann", "lives_in", "rome"), ("ann", "mentioned", "bob")]),
    ] {
        let step = memory.observe_with_source(facts, message);
        step.replaced.iter().for_each(|old| println!("no longer true: {}", old.fact));
        step.refused.iter().for_each(|fact| println!("no room to pin {fact}"));
    }
    assert_eq!(memory.ask(Query::Tail("ann", "lives_in")), Some("rome"));
    context(&mut memory, "ann").iter().for_each(|line| println!("{line}"));

    memory.forget_name("bob");
    let path = std::env::temp_dir().join(format!("assistant-{}.memory", std::process::id()));
    memory.save(&path)?;
    let mut memory = Memory::load(&path)?;
    let _ = std::fs::remove_file(path);
    assert!(context(&mut memory, "ann").iter().all(|line| !line.to_lowercase().contains("bob")));
    Ok(())
}
