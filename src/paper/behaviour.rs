//! The kinds of fact that the paper counts in §5.2.

use std::collections::HashSet;

use crate::learning::explain::{Behaviour, Recording, tally};

impl Behaviour {
    /// The kinds of [`Behaviour::in_rooms`], in order.
    pub const ROOM_KINDS: [&str; 5] =
        ["agent's location", "queried objects", "other objects", "links to rooms", "links to walls"];

    /// The paper's kinds, for an episode of RoomKG.
    pub fn in_rooms(recording: &Recording) -> Self {
        let asked = recording.steps.iter().flat_map(|step| &step.questions);
        let queried: HashSet<_> = asked.map(|asked| asked.question.answered(asked.truth).head).collect();
        let counts = tally(recording, |fact| match recording.names.spell(fact) {
            ["agent", "at_location", _] => 0,
            [_, "at_location", _] if queried.contains(&fact.head) => 1,
            [_, "at_location", _] => 2,
            [_, _, "wall"] => 4,
            _ => 3,
        });
        let kinds =
            (0..).zip(Self::ROOM_KINDS).map(|(i, kind)| (kind.to_owned(), counts.get(&i).copied().unwrap_or_default()));
        Self::new(recording, kinds.collect())
    }
}
