//! Policies, memories and checkpoints on disk. `docs/files.md` gives the layout.
//!
//! A file is a frame around named [`Parts`](crate::codec::Parts). A file of an earlier format is
//! migrated to today's parts as it is read, so each kind has one reader.

mod bytes;
mod checkpoint;
mod format1;
pub(crate) mod frame;
mod memory;
mod policy;
#[cfg(test)]
mod tests;
