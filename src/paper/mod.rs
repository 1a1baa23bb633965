//! The paper: RoomKG with its explorer, the fixed rules, the exact stream of its episodes, and Table 1.

mod behaviour;
pub(crate) mod exact;
pub mod room;
mod rules;
mod table;

pub use rules::Rule;
pub use table::{Published, Row};
