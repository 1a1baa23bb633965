//! The paper: RoomKG with its explorer, the exact stream of its episodes, and Table 1.

mod behaviour;
pub(crate) mod exact;
pub mod room;
mod table;
#[cfg(test)]
mod tests;

pub use table::{Published, Row};
