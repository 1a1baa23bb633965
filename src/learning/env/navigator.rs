//! Who chooses the moves.

use super::Move;
use crate::Result;
use crate::codec::Parts;
use crate::fact::Fact;
use crate::memory::{EntryId, Stream, View};

/// Chooses a move from the observation and the memory. It is on the agent's side, so it cannot see
/// the world's state.
pub trait Navigator: Send {
    /// Forgets the last episode.
    fn begin(&mut self) {}

    /// This step's move. The entries pushed to `used` count as recalled.
    fn navigate(&mut self, view: &View<'_>, stream: &mut Stream, used: &mut Vec<EntryId>) -> Move;

    /// The facts that the last move was planned along, for the episode page.
    fn route(&self) -> &[Fact] {
        &[]
    }

    /// Adds to a checkpoint any notes that cannot be worked out again from the memory.
    fn save(&self, _parts: &mut Parts) {}

    /// Takes those notes back, in the middle of an episode.
    fn restore(&mut self, _parts: &mut Parts) -> Result<()> {
        Ok(())
    }
}
