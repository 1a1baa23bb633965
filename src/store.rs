//! Versioned, checksummed files of any serde value. `docs/files.md` gives the layout.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::{Serialize, de::DeserializeOwned};
use xxhash_rust::xxh64::xxh64;

use crate::{Error, Result};

const MAGIC: &[u8; 8] = b"KGMEMORY";
const VERSION: u32 = 1;
/// Magic, kind, version, payload length, checksum.
const HEADER: usize = 8 + 4 + 4 + 8 + 8;
/// The most bytes that decoding may claim.
const LIMIT: usize = (u32::MAX as usize).saturating_mul(4);

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Policy,
    Memory,
    Checkpoint,
    Run,
}

impl Kind {
    const ALL: [Self; 4] = [Self::Policy, Self::Memory, Self::Checkpoint, Self::Run];

    fn tag_and_name(self) -> (&'static [u8; 4], &'static str) {
        match self {
            Self::Policy => (b"PLCY", "a policy"),
            Self::Memory => (b"MMRY", "a memory"),
            Self::Checkpoint => (b"CKPT", "a training checkpoint"),
            Self::Run => (b"RUNS", "a saved run"),
        }
    }
}

fn config() -> impl bincode::config::Config {
    bincode::config::standard().with_limit::<LIMIT>()
}

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, config()).expect("sized values always encode")
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    bincode::serde::decode_from_slice(bytes, config()).map(|(value, _)| value).map_err(|error| error.to_string())
}

/// A 64-bit digest of a value's contents, the same on every machine.
pub(crate) fn digest(value: &impl Serialize) -> u64 {
    xxh64(&encode(value), 0)
}

pub(crate) fn save(path: &Path, kind: Kind, value: &impl Serialize) -> Result<()> {
    let payload = encode(value);
    let parts: [&[u8]; 6] = [
        MAGIC,
        kind.tag_and_name().0,
        &VERSION.to_le_bytes(),
        &(payload.len() as u64).to_le_bytes(),
        &xxh64(&payload, 0).to_le_bytes(),
        &payload,
    ];
    crate::disk::write(path, &parts.concat())
}

pub(crate) fn load<T: DeserializeOwned>(path: &Path, kind: Kind) -> Result<T> {
    let refuse = |reason: String| Error::Unreadable { path: path.to_owned(), reason };
    let damaged = |how: &str| refuse(format!("the file is damaged ({how}); restore it or make it again"));
    let file = File::open(path).map_err(Error::io(path))?;
    let read = |most: u64| {
        let mut bytes = Vec::new();
        (&file).take(most).read_to_end(&mut bytes).map_err(Error::io(path))?;
        Ok(bytes)
    };

    let header = read(HEADER as u64)?;
    let (tag, wanted) = kind.tag_and_name();
    if !header.starts_with(MAGIC) {
        return Err(refuse(format!("this is not {wanted} written by kg-memory")));
    }
    if header.len() < HEADER {
        return Err(damaged("cut short"));
    }
    let number =
        |at: usize, size: usize| header[at..at + size].iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte));
    if header[8..12] != *tag {
        let found = Kind::ALL.map(Kind::tag_and_name).into_iter().find(|(t, _)| header[8..12] == **t);
        let found = found.map_or("something unknown", |(_, name)| name);
        return Err(refuse(format!("the file holds {found}, not {wanted}")));
    }
    match number(12, 4) {
        0 => return Err(damaged("no format version")),
        version if version > u64::from(VERSION) => {
            return Err(refuse(format!(
                "the file has format version {version} and this release reads up to {VERSION}; upgrade kg-memory"
            )));
        }
        _ => {}
    }

    // Grows with the bytes really present, whatever length the header claims.
    let payload = read(number(16, 8).saturating_add(1))?;
    if payload.len() as u64 != number(16, 8) {
        return Err(damaged("wrong length"));
    }
    if xxh64(&payload, 0) != number(24, 8) {
        return Err(damaged("wrong checksum"));
    }
    decode(&payload).map_err(|error| damaged(&error))
}
