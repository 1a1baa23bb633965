//! Scores a navigator of your own on RoomKG: go through the open door to the room visited longest ago.
//! It is the hand-written baseline of the methods that learn their moves.

use kg_memory::agent::{Navigator, Symbolic};
use kg_memory::env::Move;
use kg_memory::env::room::{MOVES, Preset, World};
use kg_memory::experiment::Protocol;
use kg_memory::fact::{Fact, Question};
use kg_memory::memory::{Curator, Decision, EntryId, Ranking, Stream, View};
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

/// Keeps locations, and answers with the newest sighting of an even age if there is one. An object
/// that moves at every step can be back in a room only after an even number of them.
struct EvenAges;

impl Curator for EvenAges {
    fn transfer(&mut self, view: &View<'_>, stream: &mut Stream, decisions: &mut Vec<Decision>) {
        Rule::Locations.transfer(view, stream, decisions);
    }

    fn rank(&mut self, view: &View<'_>, question: Question, candidates: &mut Vec<(EntryId, f32)>) {
        let is_even = |added: u64| (view.memory.now() - added).is_multiple_of(2);
        candidates
            .extend(view.memory.matches(question).iter().map(|(id, entry)| (id, is_even(entry.time_added).into())));
    }
}

fn main() -> kg_memory::Result<()> {
    let benchmark = [World::preset(Preset::Large02Q)];
    let unseen: Vec<_> = (1000..1100).map(World::generated).collect();
    println!("{:<24}capacity  explorer  wanderer  with even ages", "");
    for (name, worlds, episodes, capacity) in [
        ("large-02-q", &benchmark[..], 200, 128),
        ("large-02-q", &benchmark, 200, 32),
        ("generated:1000..1100", &unseen, 2, 128),
        ("generated:1000..1100", &unseen, 2, 64),
    ] {
        let protocol = Protocol::new(vec![1000], episodes)?;
        let paper = MemoryConfig { capacity, ..MemoryConfig::default() };
        let newest = MemoryConfig { answer: Ranking::Mra, ..paper };
        let explorer = protocol.score(worlds, || Symbolic::new(paper, Rule::Locations)).mean;
        let wanderer = protocol.score(worlds, || Symbolic::new(newest, Rule::Locations).with_navigator(Wanderer)).mean;
        let even = protocol.score(worlds, || Symbolic::new(paper, EvenAges).with_navigator(Wanderer)).mean;
        println!("{name:<24}{capacity:>8}{explorer:>10.1}{wanderer:>10.1}{even:>16.1}");
    }
    Ok(())
}
