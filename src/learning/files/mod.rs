//! Policies and checkpoints on disk.

mod checkpoint;
mod format1;
mod policy;

pub(crate) use format1::leading_policy;
pub(crate) use policy::builder;
