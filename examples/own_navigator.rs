//! Scores a navigator of your own on RoomKG: go through the open door that you used longest ago.

use kg_memory::agent::{Navigator, Symbolic};
use kg_memory::env::Move;
use kg_memory::env::room::{MOVES, Preset, World};
use kg_memory::experiment::Protocol;
use kg_memory::fact::Fact;
use kg_memory::memory::{EntryId, Stream, View};
use kg_memory::{MemoryConfig, Rule};

struct Wanderer;

impl Navigator for Wanderer {
    fn navigate(&mut self, view: &View<'_>, _: &mut Stream, _used: &mut Vec<EntryId>) -> Move {
        let last_visit = |room| {
            let visit = Fact::new(view.names.get("agent")?, view.names.get("at_location")?, room);
            view.memory.copies(visit).newest().map(|entry| entry.time_added)
        };
        let doors = view.facts.iter().filter_map(|&fact| {
            let [_, relation, beyond] = view.names.spell(fact);
            let way = MOVES.iter().position(|way| way.is_some_and(|way| way.name() == relation))?;
            (beyond != "wall").then(|| (last_visit(fact.tail), way as u32))
        });
        doors.min().map_or(Move::default(), |(_, way)| Move(way))
    }
}

fn main() {
    let test = [World::preset(Preset::Large02Q)];
    let agent = || Symbolic::new(MemoryConfig::default(), Rule::Locations);
    println!("the paper's explorer: {:.1}", Protocol::default().score(&test, agent).mean);
    println!("the wanderer:         {:.1}", Protocol::default().score(&test, || agent().with_navigator(Wanderer)).mean);
}
