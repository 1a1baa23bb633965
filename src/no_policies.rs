//! What stands for the readers of a saved memory's trained policy, in a build that has none.

use crate::codec::Parts;
use crate::{Error, MemoryBuilder, Result};

fn refuse<T>() -> Result<T> {
    Err(Error::Invalid("this memory runs a trained policy; build kg-memory with the feature `learn` to open it".into()))
}

pub(crate) fn builder(_policy: Parts) -> Result<MemoryBuilder> {
    refuse()
}

pub(crate) fn leading_policy(_bytes: &[u8]) -> Result<(Parts, &[u8])> {
    refuse()
}
