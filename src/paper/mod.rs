//! The paper: RoomKG, its explorer and rules, and the exact stream of its episodes.

pub mod room;
