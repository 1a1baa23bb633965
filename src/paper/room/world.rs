//! A world's dynamics. Objects never react to the agent, so they are played out once, in advance.

use std::sync::Arc;

use super::plan::{Direction, Plan};
use super::{Preset, Recipe, STEPS};
use crate::Result;
use crate::fact::{Fact, Name, Names};

/// The names that every world uses. Rooms are interned first, so a room's name is its index.
#[derive(Clone, Copy, Debug)]
pub(super) struct Terms {
    pub directions: [Name; 4],
    pub at_location: Name,
    pub agent: Name,
    pub wall: Name,
}

/// The walls and objects at one step.
#[derive(Clone, Debug)]
struct Moment {
    /// For each room, one bit for each direction that an inner wall closes.
    closed: Vec<u8>,
    /// Each object's room.
    places: Vec<u16>,
    /// The objects in room r are `occupants[starts[r]..starts[r + 1]]`.
    starts: Vec<u16>,
    occupants: Vec<u16>,
}

/// A RoomKG world, ready to play.
#[derive(Clone, Debug)]
pub struct World {
    plan: Plan,
    pub(super) names: Names,
    pub(super) terms: Terms,
    pub(super) objects: Vec<Name>,
    /// Each room's place in alphabetical order.
    pub(super) alphabetical: Arc<[u16]>,
    /// Each object that is asked about, with its share of the questions.
    pub(super) asked: Vec<(usize, f32)>,
    moments: Vec<Moment>,
}

impl World {
    /// Checks a plan and plays out its objects.
    pub fn new(plan: Plan) -> Result<Self> {
        plan.validate()?;
        let mut names = Names::default();
        for room in &plan.rooms {
            names.intern(&room.name);
        }
        let objects = plan.objects.iter().map(|object| names.intern(&object.name)).collect();
        let terms = Terms {
            directions: std::array::from_fn(|way| names.intern(Direction::ALL[way].name())),
            at_location: names.intern("at_location"),
            agent: names.intern("agent"),
            wall: names.intern("wall"),
        };
        let mut sorted: Vec<usize> = (0..plan.rooms.len()).collect();
        sorted.sort_by_key(|&room| &plan.rooms[room].name);
        let mut alphabetical = vec![0; sorted.len()];
        (0..).zip(sorted).for_each(|(place, room)| alphabetical[room] = place);

        let mut askings = vec![0_usize; plan.objects.len()];
        plan.questions.iter().for_each(|&object| askings[object] += 1);
        let shares = askings.into_iter().map(|count| count as f32 / plan.questions.len() as f32);
        let asked = shares.enumerate().filter(|&(_, share)| share > 0.0).collect();

        let mut world =
            Self { plan, names, terms, objects, alphabetical: alphabetical.into(), asked, moments: Vec::new() };
        let mut places: Vec<u16> = world.plan.objects.iter().map(|object| object.room as u16).collect();
        for step in 0..=STEPS {
            world.moments.push(Moment::new(&world.plan, step, places.clone()));
            for (object, place) in world.plan.objects.iter().zip(&mut places) {
                let mut ways = object.preferences.iter().flatten();
                let onward = ways.find_map(|&way| world.exit(step, usize::from(*place), way));
                *place = onward.map_or(*place, |room| room as u16);
            }
        }
        Ok(world)
    }

    /// One of the benchmark's worlds.
    pub fn preset(preset: Preset) -> Self {
        Self::new(preset.plan()).expect("the presets are valid")
    }

    /// The world with the sizes of `large-02` and this seed.
    pub fn generated(seed: u32) -> Self {
        Recipe { seed: seed.into(), ..Recipe::default() }
            .plan()
            .and_then(Self::new)
            .expect("the default sizes are valid")
    }

    /// The world's description.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The room of an object, by their indices, at a step from 0 to [`STEPS`].
    #[inline]
    pub fn room_of(&self, object: usize, step: usize) -> usize {
        self.moments[step].places[object].into()
    }

    /// The most facts that any room shows at any step.
    pub fn most_facts(&self) -> usize {
        let crowds = self.moments.iter().flat_map(|moment| moment.starts.windows(2).map(|ends| ends[1] - ends[0]));
        Direction::ALL.len() + usize::from(crowds.max().unwrap_or(0)) + 1
    }

    /// Where `way` leads from `room` at `step`, unless it is blocked.
    #[inline]
    pub(super) fn exit(&self, step: usize, room: usize, way: Direction) -> Option<usize> {
        let open = self.moments[step].closed[room] >> way as u8 & 1 == 0;
        self.plan.rooms[room].neighbours[way as usize].filter(|_| open)
    }

    /// Pushes what is seen from `room`, before shuffling: links, objects, the agent.
    #[inline]
    pub(super) fn observe(&self, step: usize, room: usize, facts: &mut Vec<Fact>) {
        let (here, terms, moment) = (Name::at(room), &self.terms, &self.moments[step]);
        facts.extend(Direction::ALL.iter().map(|&way| {
            let beyond = self.exit(step, room, way).map_or(terms.wall, Name::at);
            Fact::new(here, terms.directions[way as usize], beyond)
        }));
        for &object in &moment.occupants[moment.starts[room].into()..moment.starts[room + 1].into()] {
            facts.push(Fact::new(self.objects[usize::from(object)], terms.at_location, here));
        }
        facts.push(Fact::new(terms.agent, terms.at_location, here));
    }
}

impl Moment {
    fn new(plan: &Plan, step: usize, places: Vec<u16>) -> Self {
        let mut closed = vec![0; plan.rooms.len()];
        for wall in plan.walls.iter().filter(|wall| wall.is_closed(step)) {
            for (room, way) in wall.rooms.into_iter().zip(wall.orientation.blocks()) {
                closed[room] |= 1 << way as u8;
            }
        }
        let mut occupants: Vec<u16> = (0..places.len() as u16).collect();
        occupants.sort_by_key(|&object| places[usize::from(object)]);
        let mut starts = vec![0; plan.rooms.len() + 1];
        places.iter().for_each(|&room| starts[usize::from(room) + 1] += 1);
        (1..starts.len()).for_each(|room| starts[room] += starts[room - 1]);
        Self { closed, places, starts, occupants }
    }
}
