//! The world generator, and the benchmark's presets.
//!
//! The names, wall patterns and test question order are those of `room-env` 3.0.6 (Taewoon Kim, MIT).

use super::plan::{Direction, MAX_GRID, Object, Orientation, Plan, Room, Wall};
use crate::Result;
use crate::error::ensure;
use crate::keyword::keywords;
use crate::memory::Stream;

const ROOMS: &str = "living kitchen bedroom bathroom office den study garage basement attic dining family \
    guest master laundry pantry closet foyer hallway porch deck patio balcony sunroom library nursery \
    playroom gameroom studio workshop gym spa sauna cellar storage utility mudroom powder wardrobe loft \
    cabin lodge cottage suite parlor lounge bar cafe nook";
const STATIC: &str = "chair table bed dresser bookshelf sofa desk wardrobe nightstand coffeetable \
    diningtable armchair cabinet floorlamp ceilingfan window door wall";
const MOVING: &str = "john mary david sarah michael lisa robert jennifer william amanda james jessica \
    christopher ashley daniel emily matthew stephanie";
const PATTERNS: [&str; 10] =
    ["11101", "1111010100", "10", "110101", "11001", "1100", "100", "111010101", "0000011", "01111001"];
const TEST_QUESTIONS: [usize; 100] = [
    21, 19, 25, 11, 8, 0, 28, 3, 18, 32, 7, 26, 17, 34, 14, 33, 5, 35, 21, 19, 15, 0, 33, 25, 3, 25, 12, 0, 19, 17, 28,
    10, 33, 21, 7, 10, 30, 13, 13, 9, 19, 7, 6, 35, 16, 8, 15, 24, 20, 0, 8, 0, 11, 26, 29, 22, 8, 6, 12, 5, 31, 20,
    26, 31, 2, 28, 33, 29, 28, 0, 26, 35, 10, 28, 16, 26, 12, 16, 12, 1, 22, 10, 2, 26, 22, 30, 5, 2, 0, 0, 4, 24, 24,
    2, 30, 10, 22, 17, 16, 5,
];
const WALL_DRAWS: usize = 1000;

/// What the generator makes a world from. The default gives `large-02`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recipe {
    /// The side of the grid, which must be odd.
    pub grid: usize,
    /// The number of static objects.
    pub statics: usize,
    /// The number of moving objects.
    pub movers: usize,
    /// The number of inner walls wanted. Fewer are placed if more would cut the rooms apart.
    pub walls: usize,
    /// The seed, below 2⁶³.
    pub seed: u64,
}

impl Default for Recipe {
    fn default() -> Self {
        Self { grid: 7, statics: 18, movers: 18, walls: 36, seed: 0 }
    }
}

/// The words of `list`, then `prefix` with the following numbers.
fn numbered(list: &'static str, prefix: &'static str) -> impl Iterator<Item = String> {
    let mut words = list.split_whitespace();
    (1..).map(move |number| words.next().map_or_else(|| format!("{prefix}{number}"), String::from))
}

impl Recipe {
    /// Generates the world, as the benchmark's own generator would.
    pub fn plan(self) -> Result<Plan> {
        let Self { grid, statics, movers, .. } = self;
        ensure!(
            grid % 2 == 1 && (3..=MAX_GRID).contains(&grid),
            "grid is {grid}; it must be odd, from 3 to {MAX_GRID}"
        );
        let (count, wanted) = (grid * grid, statics.saturating_add(movers));
        ensure!(
            (1..count).contains(&wanted),
            "a {grid}×{grid} grid takes 1 to {} objects, not {wanted}; each starts in a room of its own",
            count - 1
        );
        ensure!(i64::try_from(self.seed).is_ok(), "the seed is {}; it must be below 2^63", self.seed);
        let mut stream = Stream::new(self.seed);
        let rooms: Vec<Room> = (0..count).zip(numbered(ROOMS, "room")).map(|(i, name)| room(grid, i, name)).collect();

        let start = count / 2;
        let mut free: Vec<usize> = (0..count).filter(|&room| room != start).collect();
        let names = numbered(STATIC, "object").take(statics).chain(numbered(MOVING, "person").take(movers));
        let objects = names.enumerate().map(|(i, name)| {
            let room = free.remove(stream.choice(free.len()));
            let preferences = (i >= statics).then(|| {
                let mut ways = Direction::ALL.to_vec();
                stream.shuffle(&mut ways);
                ways
            });
            Object { name, room, preferences }
        });
        let objects = objects.collect();

        let mut walls = place_walls(&rooms, self.walls, &mut stream);
        for wall in &mut walls {
            wall.pattern = PATTERNS[stream.choice(PATTERNS.len())].bytes().map(|bit| bit == b'1').collect();
        }
        let questions = (0..super::STEPS).map(|_| stream.choice(wanted)).collect();
        Ok(Plan { grid, rooms, objects, start, walls, questions, seed: self.seed as i64 })
    }
}

fn room(grid: usize, index: usize, name: String) -> Room {
    let (row, column) = (index / grid, index % grid);
    let neighbours = [
        (row > 0).then(|| index - grid),
        (column + 1 < grid).then(|| index + 1),
        (row + 1 < grid).then(|| index + grid),
        (column > 0).then(|| index - 1),
    ];
    Room { name, position: [row, column], neighbours }
}

/// Walls, still without patterns, that leave all rooms connected even when all are closed.
fn place_walls(rooms: &[Room], wanted: usize, stream: &mut Stream) -> Vec<Wall> {
    let mut candidates = Vec::new();
    for &orientation in Orientation::ALL {
        for (a, room) in rooms.iter().enumerate() {
            let across = room.neighbours[orientation.blocks()[0] as usize];
            candidates.extend(across.map(|b| Wall { rooms: [a, b], orientation, pattern: Vec::new() }));
        }
    }
    let wanted = wanted.min(candidates.len());
    let mut exits: Vec<_> = rooms.iter().map(|room| room.neighbours).collect();
    let mut placed = Vec::new();
    for _ in 0..WALL_DRAWS {
        if placed.len() == wanted {
            break;
        }
        let drawn = stream.choice(candidates.len());
        let ([a, b], [from_a, from_b]) = (candidates[drawn].rooms, candidates[drawn].orientation.blocks());
        (exits[a][from_a as usize], exits[b][from_b as usize]) = (None, None);
        if reaches(&exits, a, b) {
            placed.push(candidates.remove(drawn));
        } else {
            (exits[a][from_a as usize], exits[b][from_b as usize]) = (Some(b), Some(a));
        }
    }
    placed
}

fn reaches(exits: &[[Option<usize>; 4]], from: usize, to: usize) -> bool {
    let mut seen = vec![false; exits.len()];
    let mut queue = std::collections::VecDeque::from([from]);
    while let Some(room) = queue.pop_front().filter(|_| !seen[to]) {
        queue.extend(exits[room].iter().flatten().filter(|&&next| !std::mem::replace(&mut seen[next], true)));
    }
    seen[to]
}

keywords! {
    /// A world of the RoomKG benchmark.
    pub enum Preset as "preset" {
        /// 3×3 rooms, 4 objects.
        Small01 = "small-01",
        /// 3×3 rooms, 6 objects.
        Small02 = "small-02",
        /// 5×5 rooms, 12 objects.
        Medium01 = "medium-01",
        /// 5×5 rooms, 18 objects.
        Medium02 = "medium-02",
        /// 7×7 rooms, 24 objects.
        Large01 = "large-01",
        /// 7×7 rooms, 36 objects: the paper's training world.
        Large02 = "large-02",
        /// `large-02` with its questions in another order: the paper's test world.
        Large02Q = "large-02-q",
        /// The sizes of `large-02`, with another seed.
        Large03 = "large-03",
    }
}

impl Preset {
    /// Generates the preset's world.
    pub fn plan(self) -> Plan {
        let (grid, each, seed) = match self {
            Self::Small01 => (3, 2, 0),
            Self::Small02 => (3, 3, 0),
            Self::Medium01 => (5, 6, 0),
            Self::Medium02 => (5, 9, 0),
            Self::Large01 => (7, 12, 0),
            Self::Large02 | Self::Large02Q => (7, 18, 0),
            Self::Large03 => (7, 18, 1),
        };
        let recipe = Recipe { grid, statics: each, movers: each, walls: 2 * each, seed };
        let plan = recipe.plan().expect("the presets' sizes are valid");
        match self {
            Self::Large02Q => Plan { questions: TEST_QUESTIONS.to_vec(), seed: -1, ..plan },
            _ => plan,
        }
    }
}
