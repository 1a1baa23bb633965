//! The symbolic explorer: a breadth-first search over the map that the memory holds.
//!
//! The map is kept up to date from the memory's changes rather than rebuilt at each step.

use serde::{Deserialize, Serialize};

use super::world::{Terms, World};
use super::{Direction, MOVES};
use crate::env::Move;
use crate::fact::{Fact, Name, Question};
use crate::memory::{Change, LongTerm, Stream};

/// A way out of a room, packed as (order, direction, room) so that sorting puts exits in order of
/// first appearance, and blocked ways last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Exit(u64);

impl Exit {
    const BLOCKED: Self = Self(u64::MAX);
    /// Orders from here on come after every entry's serial number.
    const SHORT_TERM: u64 = 1 << 40;

    #[inline]
    fn new(order: u64, way: usize, tail: Name, terms: &Terms) -> Self {
        if tail == terms.wall { Self::BLOCKED } else { Self(order << 18 | (way as u64) << 16 | tail.index() as u64) }
    }

    fn way(self) -> usize {
        (self.0 >> 16 & 3) as usize
    }

    fn room(self) -> usize {
        (self.0 & 0xffff) as usize
    }
}

#[inline]
fn sorted([a, b, c, d]: [Exit; 4]) -> [Exit; 4] {
    let (a, b, c, d) = (a.min(b), a.max(b), c.min(d), c.max(d));
    let (first, b, c, last) = (a.min(c), a.max(c), b.min(d), b.max(d));
    [first, b.min(c), b.max(c), last]
}

/// What the memory says of one room.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Known {
    exits: [Exit; 4],
    /// A bit for each direction whose ranking costs a draw.
    draws: u8,
    /// A bit for each direction whose entries changed since it was ranked.
    stale: u8,
    visits: u32,
    /// The last search that reached this room, and the room and direction that it came by.
    reached: u32,
    via: (u16, u8),
}

impl Known {
    const NOTHING: Self = Self { exits: [Exit::BLOCKED; 4], draws: 0, stale: 0, visits: 0, reached: 0, via: (0, 0) };
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Explorer {
    rooms: Vec<Known>,
    /// The rooms with a stale direction.
    stale: Vec<u16>,
    /// The number of set bits in all rooms' `draws`.
    draws: u32,
    searches: u32,
    queue: Vec<u16>,
    pub route: Vec<Fact>,
}

impl Explorer {
    pub fn reset(&mut self, rooms: usize) {
        self.rooms.clear();
        self.rooms.resize(rooms, Known::NOTHING);
        self.stale.clear();
        self.route.clear();
        (self.draws, self.searches) = (0, 0);
    }

    /// Plans a route, touches the entries along it, and returns its first move. Of `world` it uses
    /// the names alone. It must be called at every step.
    #[inline]
    pub fn plan(&mut self, world: &World, facts: &[Fact], memory: &mut LongTerm, stream: &mut Stream) -> Move {
        let terms = &world.terms;
        self.catch_up(terms, memory);

        let (mut here, mut exits) = (0, [Exit::BLOCKED; 4]);
        for (place, fact) in (Exit::SHORT_TERM..).zip(facts) {
            if let Some(way) = terms.way(fact.relation) {
                let oldest = memory.matches(Question::tail(fact.head, fact.relation)).oldest();
                exits[way] = Exit::new(oldest.map_or(place, |entry| entry.serial), way, fact.tail, terms);
                here = fact.head.index();
            }
        }
        // Every group is ranked, reachable or not, except this room's, which the observation settles.
        stream.skip_choices((self.draws - self.rooms[here].draws.count_ones()) as usize);

        self.route.clear();
        let Some(mut room) = self.search(here, exits, &world.alphabetical) else {
            return Move(stream.choice(MOVES.len()) as u32);
        };
        loop {
            let (from, way) = (usize::from(self.rooms[room].via.0), usize::from(self.rooms[room].via.1));
            let link = Fact::new(Name::at(from), terms.directions[way], Name::at(room));
            self.route.push(link);
            if from == here {
                self.route.reverse();
                return Move(MOVES.iter().position(|&m| m == Some(Direction::ALL[way])).unwrap_or(0) as u32);
            }
            let group = memory.matches(Question::tail(link.head, link.relation));
            if let Some(id) = { group.iter().find(|(_, entry)| entry.fact == link).map(|(id, _)| id) } {
                memory.touch(id);
                self.mark(from, way);
            }
            room = from;
        }
    }

    #[inline]
    fn mark(&mut self, room: usize, way: usize) {
        let known = &mut self.rooms[room];
        if known.stale == 0 {
            self.stale.push(room as u16);
        }
        known.stale |= 1 << way;
    }

    #[inline]
    fn catch_up(&mut self, terms: &Terms, memory: &LongTerm) {
        for change in memory.changes() {
            let (fact, gain) = match change {
                Change::Added(entry) => (entry.fact, 1),
                Change::Refreshed(entry) | Change::Evicted(entry, _) => (entry.fact, -1),
            };
            if let Some(way) = terms.way(fact.relation) {
                self.mark(fact.head.index(), way);
            } else if fact.head == terms.agent {
                let visits = &mut self.rooms[fact.tail.index()].visits;
                *visits = visits.wrapping_add_signed(gain);
            }
        }
        for room in self.stale.drain(..).map(usize::from) {
            let known = &mut self.rooms[room];
            self.draws -= known.draws.count_ones();
            known.draws &= !known.stale;
            while known.stale != 0 {
                let way = known.stale.trailing_zeros() as usize & 3;
                known.stale &= known.stale - 1;
                let group = memory.matches(Question::tail(Name::at(room), terms.directions[way]));
                known.exits[way] = Exit::BLOCKED;
                if let (Some(best), Some(oldest)) = (group.best(memory.config().explore), group.oldest()) {
                    known.exits[way] = Exit::new(oldest.serial, way, memory.entry(best.id).fact.tail, terms);
                    known.draws |= u8::from(best.draws) << way;
                }
            }
            self.draws += known.draws.count_ones();
        }
    }

    /// The first room reached that has no visits, or else the one with the least (visits, name).
    #[inline]
    fn search(&mut self, here: usize, mut exits: [Exit; 4], alphabetical: &[u16]) -> Option<usize> {
        self.searches += 1;
        self.rooms[here].reached = self.searches;
        self.queue.clear();
        let (mut from, mut next) = (here as u16, 0);
        loop {
            for exit in sorted(exits) {
                let Some(known) = self.rooms.get_mut(exit.room()) else { break };
                if known.reached != self.searches {
                    (known.reached, known.via) = (self.searches, (from, exit.way() as u8));
                    if known.visits == 0 {
                        return Some(exit.room());
                    }
                    self.queue.push(exit.room() as u16);
                }
            }
            let Some(&room) = self.queue.get(next) else { break };
            (from, exits, next) = (room, self.rooms[usize::from(room)].exits, next + 1);
        }
        let rooms = self.queue.iter().map(|&room| usize::from(room));
        rooms.min_by_key(|&room| u64::from(self.rooms[room].visits) << 16 | u64::from(alphabetical[room]))
    }
}

impl Terms {
    /// The direction that `relation` names, if any.
    #[inline]
    pub(super) fn way(&self, relation: Name) -> Option<usize> {
        let hits = (0..4).fold(0u32, |hits, way| hits | u32::from(self.directions[way] == relation) << way);
        (hits != 0).then_some(hits.trailing_zeros() as usize & 3)
    }
}
