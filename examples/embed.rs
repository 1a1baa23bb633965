//! A bounded memory inside an agent.

use kg_memory::{Memory, Query};

fn main() {
    let mut memory = Memory::new(3);
    memory.observe([("ann", "is_in", "kitchen"), ("keys", "is_in", "hall")]);
    memory.observe([("ann", "is_in", "garden")]);
    let step = memory.observe([("bob", "is_in", "garden")]);

    for evicted in &step.evicted {
        println!("evicted {}", evicted.entry.fact);
    }
    println!("ann is in the {}", memory.ask(Query::Tail("ann", "is_in")).unwrap_or("unknown"));
    for entry in memory.matches(Query::Head("is_in", "garden")) {
        println!("{} since step {}", entry.fact, entry.time_added);
    }
}
