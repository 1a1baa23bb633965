//! Values as bytes. This is the only module that knows bincode.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::error::ensure;
use crate::{Error, Result};

/// The most bytes that decoding may claim.
const LIMIT: usize = (u32::MAX as usize).saturating_mul(4);

fn config() -> impl bincode::config::Config {
    bincode::config::standard().with_limit::<LIMIT>()
}

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, config()).expect("sized values always encode")
}

/// The value that `bytes` begin with, and the bytes after it.
pub(crate) fn decode_front<T: DeserializeOwned>(bytes: &[u8]) -> Result<(T, &[u8])> {
    match bincode::serde::decode_from_slice(bytes, config()) {
        Ok((value, used)) => Ok((value, &bytes[used..])),
        Err(error) => Err(Error::Invalid(error.to_string())),
    }
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let (value, rest) = decode_front(bytes)?;
    ensure!(rest.is_empty(), "{} bytes are left over", rest.len());
    Ok(value)
}

/// A 64-bit digest of a value's contents, the same on every machine.
#[cfg(feature = "learn")]
pub(crate) fn digest(value: &impl Serialize) -> u64 {
    xxhash_rust::xxh64::xxh64(&encode(value), 0)
}

/// What a file holds: values, each under a name.
///
/// A part is stored by position, so the type that goes under a name must never change. To store
/// more, add a part, and read it with [`Self::take_optional`]: earlier files then still open.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parts(BTreeMap<String, ByteBuf>);

impl Parts {
    /// Stores `value` under `name`.
    pub fn put(&mut self, name: &str, value: &impl Serialize) {
        self.0.insert(name.to_owned(), encode(value).into());
    }

    /// Stores `value` under `name`, if there is one.
    pub fn put_optional(&mut self, name: &str, value: Option<impl Serialize>) {
        self.0.extend(value.map(|value| (name.to_owned(), encode(&value).into())));
    }

    /// Decodes a part, if it is there, and leaves it there.
    pub(crate) fn peek<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let decoded = self.0.get(name).map(|bytes| decode(bytes)).transpose();
        decoded.map_err(|error| Error::Invalid(format!("its part {name:?} cannot be read: {error}")))
    }

    /// Removes and decodes a part, which must be there.
    pub fn take<T: DeserializeOwned>(&mut self, name: &str) -> Result<T> {
        self.take_optional(name)?.ok_or_else(|| Error::Invalid(format!("it has no part {name:?}")))
    }

    /// Removes and decodes a part, if it is there.
    pub fn take_optional<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>> {
        self.peek(name).inspect(|_| self.discard(name))
    }

    /// Removes a part that a migration has no use for.
    pub(crate) fn discard(&mut self, name: &str) {
        self.0.remove(name);
    }

    /// Has `read` take these parts, and refuses any that it leaves.
    pub(crate) fn read_whole<T>(mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let value = read(&mut self)?;
        self.finish().map(|()| value)
    }

    /// Refuses parts that nobody took: going on without them would lose what they hold.
    pub(crate) fn finish(self) -> Result<()> {
        let Some(name) = self.0.keys().next() else { return Ok(()) };
        Err(Error::Invalid(format!("it has a part {name:?} that this release does not know; upgrade kg-memory")))
    }
}
