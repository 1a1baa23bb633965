//! A world's dynamics. Objects never react to the agent, so they are played out once, in advance.
//!
//! A batch over many worlds meets each step of each one outside the cache, so a step is one short record: 112 bytes
//! at the sizes of `large-02`. Generated worlds share their names and floor plan, and a batch fetches 16 records together.

use std::hint::black_box;

use super::STEPS;
use super::plan::{Direction, Plan};

/// This many objects' rooms are compared at once.
const LANES: usize = 8;
/// The room of the places that fill a record's last block.
const NOWHERE: u16 = u16::MAX;
/// A room takes a bit for each of its four sides.
const ROOMS_IN_WORD: usize = 4;

/// The question, the walls and the objects at each step from 0 to [`STEPS`].
#[derive(Clone, Debug)]
pub(super) struct Moments {
    /// A record for each step: the object that is asked about; a bit for each side of a room that an inner wall
    /// closes; and, from `places_start` on, each object's room.
    words: Vec<u16>,
    record_len: usize,
    places_start: usize,
}

/// The word of a record, and the bit in it, that say whether this side of a room is closed.
#[inline]
fn side(room: usize, way: Direction) -> (usize, u16) {
    (1 + room / ROOMS_IN_WORD, 1 << (room % ROOMS_IN_WORD * Direction::ALL.len() + way as usize))
}

impl Moments {
    pub fn new(plan: &Plan) -> Self {
        let mut places: Vec<u16> = plan.objects.iter().map(|object| object.room as u16).collect();
        places.resize(places.len().next_multiple_of(LANES), NOWHERE);
        let places_start = (1 + plan.rooms.len().div_ceil(ROOMS_IN_WORD)).next_multiple_of(LANES);
        let record_len = places_start + places.len();
        let mut moments = Self { words: vec![0; (STEPS + 1) * record_len], record_len, places_start };
        for step in 0..=STEPS {
            let record = &mut moments.words[step * record_len..][..record_len];
            record[0] = plan.questions[step % plan.questions.len()] as u16;
            for wall in plan.walls.iter().filter(|wall| wall.is_closed(step)) {
                for (room, way) in wall.rooms.into_iter().zip(wall.orientation.blocks()) {
                    let (word, bit) = side(room, way);
                    record[word] |= bit;
                }
            }
            record[places_start..].copy_from_slice(&places);
            for (object, place) in plan.objects.iter().zip(&mut places) {
                let room = usize::from(*place);
                let mut open = object.preferences.iter().flatten().filter(|&&way| moments.is_open(step, room, way));
                *place = open.find_map(|&way| plan.rooms[room].neighbours[way as usize]).unwrap_or(room) as u16;
            }
        }
        moments
    }

    #[inline]
    fn record(&self, step: usize) -> &[u16] {
        &self.words[step * self.record_len..][..self.record_len]
    }

    #[inline]
    fn places(&self, step: usize) -> &[u16] {
        &self.record(step)[self.places_start..]
    }

    /// Brings the records of `step` and the next into the cache. In a loop over many worlds, the waits for memory
    /// then overlap.
    #[inline]
    pub fn prefetch(&self, step: usize) {
        let next = self.record(step + 1);
        black_box(self.record(step)[0] ^ next[0] ^ next[next.len() / 2] ^ next[next.len() - 1]);
    }

    /// The object that the plan asks about.
    #[inline]
    pub fn asked(&self, step: usize) -> usize {
        self.record(step)[0].into()
    }

    /// Whether no inner wall closes `way` from `room`.
    #[inline]
    pub fn is_open(&self, step: usize, room: usize, way: Direction) -> bool {
        let (word, bit) = side(room, way);
        self.record(step)[word] & bit == 0
    }

    #[inline]
    pub fn room_of(&self, object: usize, step: usize) -> usize {
        self.places(step)[object].into()
    }

    /// Visits the objects in `room`, in order.
    #[inline]
    pub fn for_each_in(&self, room: usize, step: usize, mut visit: impl FnMut(usize)) {
        let in_room = |block: &[u16; LANES]| {
            (0..LANES).fold(0_u8, |bits, lane| bits | u8::from(block[lane] == room as u16) << lane)
        };
        // One word for 64 objects leaves one branch that is hard to predict, and not one for each block.
        for (word, blocks) in self.places(step).as_chunks().0.chunks(64 / LANES).enumerate() {
            let mut present = blocks.iter().rfold(0_u64, |bits, block| bits << LANES | u64::from(in_room(block)));
            while present != 0 {
                visit(64 * word + present.trailing_zeros() as usize);
                present &= present - 1;
            }
        }
    }

    /// The most objects that are ever in one room together.
    pub fn greatest_crowd(&self, rooms: usize) -> usize {
        let greatest = |step| {
            let mut crowds = vec![0; rooms];
            for &room in self.places(step).iter().filter(|&&room| room != NOWHERE) {
                crowds[usize::from(room)] += 1;
            }
            crowds.into_iter().max()
        };
        (0..=STEPS).filter_map(greatest).max().unwrap_or(0)
    }
}
