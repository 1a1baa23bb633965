//! The header that every binary file has: its kind, format version, length and checksum.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use xxhash_rust::xxh64::xxh64;

use crate::codec::{self, Parts};
use crate::{Error, Result, disk};

const MAGIC: &[u8; 8] = b"KGMEMORY";
const VERSION: u32 = 2;
/// Magic, kind, version, payload length, checksum.
const HEADER: usize = 8 + 4 + 4 + 8 + 8;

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

pub(crate) fn save(path: &Path, kind: Kind, parts: &Parts) -> Result<()> {
    // Runs hold nothing to erase, and a million may share a folder.
    let write = if kind == Kind::Run { disk::replace } else { disk::write };
    write(path, &bytes(kind, parts))
}

pub(super) fn bytes(kind: Kind, parts: &Parts) -> Vec<u8> {
    let payload = codec::encode(parts);
    let pieces: [&[u8]; 6] = [
        MAGIC,
        kind.tag_and_name().0,
        &VERSION.to_le_bytes(),
        &(payload.len() as u64).to_le_bytes(),
        &xxh64(&payload, 0).to_le_bytes(),
        &payload,
    ];
    pieces.concat()
}

/// A file's parts. `from_format_1` makes them of a payload in that format.
pub(crate) fn load(path: &Path, kind: Kind, from_format_1: impl FnOnce(&[u8]) -> Result<Parts>) -> Result<Parts> {
    read(File::open(path).map_err(Error::io(path))?, path, kind, from_format_1)
}

/// The same, of contents that `path` only names in messages.
pub(super) fn read(
    input: impl Read,
    path: &Path,
    kind: Kind,
    from_format_1: impl FnOnce(&[u8]) -> Result<Parts>,
) -> Result<Parts> {
    let (version, payload) = open(input, path, kind)?;
    if version == 1 { from_format_1(&payload) } else { codec::decode(&payload) }.map_err(Error::in_file(path))
}

/// The format version and the payload of a file whose header and checksum are sound.
fn open(mut input: impl Read, path: &Path, kind: Kind) -> Result<(u64, Vec<u8>)> {
    let refuse = |reason: String| Error::Unreadable { path: path.to_owned(), reason };
    let damaged = |how: &str| refuse(format!("the file is damaged ({how}); restore it or make it again"));
    let mut read = |most: u64| {
        let mut bytes = Vec::new();
        input.by_ref().take(most).read_to_end(&mut bytes).map_err(Error::io(path))?;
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
    let version = number(12, 4);
    if version == 0 {
        return Err(damaged("no format version"));
    }
    if version > u64::from(VERSION) {
        return Err(refuse(format!(
            "the file has format version {version} and this release reads up to {VERSION}; upgrade kg-memory"
        )));
    }

    // Grows with the bytes really present, whatever length the header claims.
    let payload = read(number(16, 8).saturating_add(1))?;
    if payload.len() as u64 != number(16, 8) {
        return Err(damaged("wrong length"));
    }
    if xxh64(&payload, 0) != number(24, 8) {
        return Err(damaged("wrong checksum"));
    }
    Ok((version, payload))
}
