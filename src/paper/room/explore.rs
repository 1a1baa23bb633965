//! The symbolic explorer: a breadth-first search over the map that the memory holds.
//!
//! The map is kept up to date from the memory's changes rather than rebuilt at each step.

use std::sync::Arc;

use super::world::Terms;
use super::{Direction, MOVES};
use crate::fact::{Fact, Name, Question};
use crate::learning::agent::Navigator;
use crate::learning::env::Move;
use crate::memory::{Change, EntryId, LongTerm, Stream, View};
use crate::paper::exact::{ranking_draws, skip_choices};

/// A way out of a room, packed as (order, direction, room) so that sorting puts exits in order of
/// first appearance, and blocked ways last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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
#[derive(Clone, Copy, Debug)]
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

/// Of a world it knows the names alone.
#[derive(Clone, Debug)]
pub(super) struct Explorer {
    terms: Terms,
    /// Each room's place in alphabetical order.
    alphabetical: Arc<[u16]>,
    rooms: Vec<Known>,
    /// The step whose changes come next, or `None` if the map must be made from the entries.
    next_step: Option<u64>,
    /// The rooms with a stale direction.
    stale: Vec<u16>,
    /// The number of set bits in all rooms' `draws`.
    draws: u32,
    searches: u32,
    queue: Vec<u16>,
    route: Vec<Fact>,
}

impl Navigator for Explorer {
    fn begin(&mut self) {
        self.next_step = None;
    }

    /// Plans a route, uses the entries along it, and returns its first move.
    fn navigate(&mut self, view: &View<'_>, stream: &mut Stream, used: &mut Vec<EntryId>) -> Move {
        let (terms, &View { facts, memory, .. }) = (&{ self.terms }, view);
        self.catch_up(memory);

        let (mut here, mut exits) = (0, [Exit::BLOCKED; 4]);
        for (place, fact) in (Exit::SHORT_TERM..).zip(facts) {
            if let Some(way) = terms.way(fact.relation) {
                let oldest = memory.matches(Question::tail(fact.head, fact.relation)).oldest();
                exits[way] = Exit::new(oldest.map_or(place, |entry| entry.serial), way, fact.tail, terms);
                here = fact.head.index();
            }
        }
        // Every group is ranked, reachable or not, except this room's, which the observation settles.
        skip_choices(stream, (self.draws - self.rooms[here].draws.count_ones()) as usize);

        self.route.clear();
        let Some(mut room) = self.search(here, exits) else {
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
                used.push(id);
                self.mark(from, way);
            }
            room = from;
        }
    }

    fn route(&self) -> &[Fact] {
        &self.route
    }
}

impl Explorer {
    pub fn new(terms: Terms, alphabetical: Arc<[u16]>) -> Self {
        let (rooms, stale, queue) = Default::default();
        let route = Vec::with_capacity(32);
        Self { terms, alphabetical, rooms, next_step: None, stale, draws: 0, searches: 0, queue, route }
    }

    #[inline]
    fn mark(&mut self, room: usize, way: usize) {
        let known = &mut self.rooms[room];
        if known.stale == 0 {
            self.stale.push(room as u16);
        }
        known.stale |= 1 << way;
    }

    #[inline(always)]
    fn count(&mut self, fact: Fact, gain: i32) {
        if let Some(way) = self.terms.way(fact.relation) {
            self.mark(fact.head.index(), way);
        } else if fact.head == self.terms.agent {
            let visits = &mut self.rooms[fact.tail.index()].visits;
            *visits = visits.wrapping_add_signed(gain);
        }
    }

    #[inline]
    fn catch_up(&mut self, memory: &LongTerm) {
        if self.next_step.replace(memory.now() + 1) == Some(memory.now()) {
            for change in memory.step_changes() {
                let (entry, gain) = match change {
                    Change::Added(entry) => (entry, 1),
                    Change::Refreshed(entry) => (entry, 0),
                    Change::Evicted(entry, _) | Change::Replaced(entry) | Change::Forgotten(entry) => (entry, -1),
                    _ => continue,
                };
                self.count(entry.fact, gain);
            }
        } else {
            self.rooms.clear();
            self.rooms.resize(self.alphabetical.len(), Known::NOTHING);
            self.stale.clear();
            (self.draws, self.searches) = (0, 0);
            memory.iter().for_each(|(_, entry)| self.count(entry.fact, 1));
        }
        let (terms, ranking) = (&self.terms, memory.config().explore);
        for room in self.stale.drain(..).map(usize::from) {
            let known = &mut self.rooms[room];
            self.draws -= known.draws.count_ones();
            known.draws &= !known.stale;
            while known.stale != 0 {
                let way = known.stale.trailing_zeros() as usize & 3;
                known.stale &= known.stale - 1;
                let group = memory.matches(Question::tail(Name::at(room), terms.directions[way]));
                known.exits[way] = Exit::BLOCKED;
                if let (Some((best, close)), Some(oldest)) = (group.ranked(ranking), group.oldest()) {
                    known.exits[way] = Exit::new(oldest.serial, way, best.fact.tail, terms);
                    known.draws |= u8::from(ranking_draws(ranking, close)) << way;
                }
            }
            self.draws += known.draws.count_ones();
        }
    }

    /// The first room reached that has no visits, or else the one with the least (visits, name).
    #[inline]
    fn search(&mut self, here: usize, mut exits: [Exit; 4]) -> Option<usize> {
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
        rooms.min_by_key(|&room| u64::from(self.rooms[room].visits) << 16 | u64::from(self.alphabetical[room]))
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
