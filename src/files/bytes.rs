//! The contents of files, for those who keep or send them some other way.

use std::path::Path;

use super::format1;
use super::frame::{self, Kind};
use crate::learning::learn::Policy;
use crate::memory::{Curator, Memory};
use crate::{Error, Result, codec};

/// Stands for the path in messages.
const BYTES: &str = "the bytes";

impl Memory {
    /// What [`Self::save`] writes.
    pub fn to_bytes(&self) -> Vec<u8> {
        frame::bytes(Kind::Memory, &self.to_parts())
    }

    /// As [`Self::load`], or with a curator as [`Self::load_with`], from a file's contents.
    pub fn from_bytes(bytes: &[u8], curator: Option<Box<dyn Curator + Send>>) -> Result<Self> {
        let parts = frame::read(bytes, Path::new(BYTES), Kind::Memory, format1::memory)?;
        let own = curator.map(|curator| Self::builder(0).curator(curator));
        Self::from_parts(parts, own).map_err(Error::in_file(Path::new(BYTES)))
    }
}

impl Policy {
    /// What [`Self::save`] writes.
    pub fn to_bytes(&self) -> Vec<u8> {
        frame::bytes(Kind::Policy, &self.to_parts())
    }

    /// As [`Self::load`], from a file's contents.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let parts = frame::read(bytes, Path::new(BYTES), Kind::Policy, |old| format1::policy(codec::decode(old)?))?;
        Self::from_parts(parts, None).map_err(Error::in_file(Path::new(BYTES)))
    }
}
