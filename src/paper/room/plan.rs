//! The description of a world, as plain data.

use std::collections::HashSet;

use serde::Serialize;

use crate::Result;
use crate::error::ensure;
use crate::keyword::keywords;

/// The longest side of a world's grid.
pub(super) const MAX_GRID: usize = 101;
/// The most objects in a world.
const MAX_OBJECTS: usize = 20_000;

keywords! {
    /// A compass direction, which is also the relation of a link between rooms.
    pub enum Direction as "direction" {
        /// Up the grid.
        North = "north",
        /// To the right.
        East = "east",
        /// Down the grid.
        South = "south",
        /// To the left.
        West = "west",
    }
}

keywords! {
    /// How an inner wall lies.
    pub enum Orientation as "kind of wall" {
        /// Between a room and the room below it.
        Horizontal = "horizontal",
        /// Between a room and the room to its right.
        Vertical = "vertical",
    }
}

impl Orientation {
    /// The direction that a closed wall blocks from its first room, and from its second.
    pub(super) fn blocks(self) -> [Direction; 2] {
        match self {
            Self::Horizontal => [Direction::South, Direction::North],
            Self::Vertical => [Direction::East, Direction::West],
        }
    }
}

/// A room. Everything else refers to it by its index in [`Plan::rooms`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Room {
    /// Its name.
    pub name: String,
    /// Its row and column.
    pub position: [usize; 2],
    /// The room to the north, east, south and west; `None` for an outer wall.
    pub neighbours: [Option<usize>; 4],
}

/// An inner wall, which opens and closes on a schedule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Wall {
    /// The upper or left room, then the other.
    pub rooms: [usize; 2],
    /// How it lies.
    pub orientation: Orientation,
    /// It is closed at step t when `pattern[t % pattern.len()]`.
    pub pattern: Vec<bool>,
}

impl Wall {
    /// Whether the wall is closed at `step`.
    pub fn is_closed(&self, step: usize) -> bool {
        self.pattern[step % self.pattern.len()]
    }
}

/// Something that questions ask about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Object {
    /// Its name.
    pub name: String,
    /// Its room at step 0.
    pub room: usize,
    /// At each step it goes the first of these ways that is open. `None` for a static object.
    pub preferences: Option<Vec<Direction>>,
}

/// Everything that defines a RoomKG world.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Plan {
    /// The side of the square grid.
    pub grid: usize,
    /// The rooms.
    pub rooms: Vec<Room>,
    /// The static objects, then the moving ones.
    pub objects: Vec<Object>,
    /// The agent's first room.
    pub start: usize,
    /// The inner walls.
    pub walls: Vec<Wall>,
    /// Step t asks for the room of `objects[questions[t % questions.len()]]`.
    pub questions: Vec<usize>,
    /// The generator's seed, or -1. It is a label and changes nothing.
    pub seed: i64,
}

impl Plan {
    pub(super) fn validate(&self) -> Result<()> {
        let (grid, rooms, objects) = (self.grid, self.rooms.len(), self.objects.len());
        ensure!((1..=MAX_GRID).contains(&grid), "the grid's side is {grid}; it must be 1 to {MAX_GRID}");
        ensure!((1..=grid * grid).contains(&rooms), "a {grid}×{grid} grid cannot have {rooms} rooms");
        ensure!(objects <= MAX_OBJECTS, "there are {objects} objects and the limit is {MAX_OBJECTS}");
        ensure!(self.start < rooms, "the agent starts in no room");
        ensure!(!self.questions.is_empty(), "the world has no questions; list at least one object to ask about");

        let mut seen = HashSet::new();
        for Room { name, position, neighbours } in &self.rooms {
            ensure!(name != "wall", "a room cannot be named \"wall\", which marks a blocked way");
            ensure!(seen.insert(name), "two rooms are named {name:?}");
            ensure!(position.iter().all(|&at| at < grid), "room {name:?} lies outside the grid");
            ensure!(neighbours.iter().flatten().all(|&to| to < rooms), "room {name:?} leads to no room");
        }
        seen.clear();
        for Object { name, room, .. } in &self.objects {
            ensure!(name != "agent", "an object cannot be named \"agent\"");
            ensure!(seen.insert(name), "two objects are named {name:?}");
            ensure!(*room < rooms, "object {name:?} is in no room");
        }
        ensure!(
            self.objects.is_sorted_by_key(|object| object.preferences.is_some()),
            "static objects must come before moving ones"
        );
        for (number, wall) in (1..).zip(&self.walls) {
            ensure!(wall.rooms.iter().all(|&room| room < rooms), "wall {number} borders no room");
            let [a, b] = wall.rooms.map(|room| &self.rooms[room].name);
            let name = format!("{a}|{b}|{}", wall.orientation);
            ensure!(!wall.pattern.is_empty(), "wall {name:?} has an empty pattern; give at least one 0 or 1");
            let way = wall.orientation.blocks()[0];
            ensure!(
                self.rooms[wall.rooms[0]].neighbours[way as usize] == Some(wall.rooms[1]),
                "wall {name:?} needs {b:?} to be the room {way} of {a:?}"
            );
        }
        for (number, &object) in (1..).zip(&self.questions) {
            ensure!(object < objects, "question {number} asks about no object");
        }
        Ok(())
    }
}
