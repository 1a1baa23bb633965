//! Every binary file is a frame around named [`Parts`]: its kind, format version, length and checksum.
//!
//! An earlier format is migrated to today's parts as it is read, so each kind has one reader. `docs/files.md`
//! gives the layout.

use std::array::from_fn;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use xxhash_rust::xxh64::xxh64;

use crate::codec::{self, Parts};
use crate::error::ensure;
use crate::{Error, Result, disk};

const MAGIC: &[u8; 8] = b"KGMEMORY";
const VERSION: u32 = 3;
/// Magic, kind, version, payload length, checksum.
const HEADER: usize = 8 + 4 + 4 + 8 + 8;
/// Stands for the path in messages about contents that came from no file.
pub(crate) const BYTES: &str = "the bytes";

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

pub(crate) fn bytes(kind: Kind, parts: &Parts) -> Vec<u8> {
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

/// A file's parts. If it has an earlier format, `migrate` makes them of its version and its payload.
pub(crate) fn load(path: &Path, kind: Kind, migrate: impl FnOnce(u32, &[u8]) -> Result<Parts>) -> Result<Parts> {
    read(File::open(path).map_err(Error::io(path))?, path, kind, migrate)
}

/// The same, of contents that `path` only names in messages.
pub(crate) fn read(
    mut input: impl Read,
    path: &Path,
    kind: Kind,
    migrate: impl FnOnce(u32, &[u8]) -> Result<Parts>,
) -> Result<Parts> {
    let (version, payload) = open(&mut input, path, kind).map_err(Error::in_file(path))?;
    if version < VERSION { migrate(version, &payload) } else { codec::decode(&payload) }.map_err(Error::in_file(path))
}

/// The format version and the payload of a file whose header and checksum are sound.
fn open(input: &mut dyn Read, path: &Path, kind: Kind) -> Result<(u32, Vec<u8>)> {
    let damaged = |how: &str| format!("the file is damaged ({how}); restore it or make it again");
    // It grows with the bytes that are really there, whatever length a header claims.
    let mut read = |most: u64| {
        let mut bytes = Vec::new();
        input.take(most).read_to_end(&mut bytes).map(|_| bytes).map_err(Error::io(path))
    };

    let header = read(HEADER as u64)?;
    let (tag, wanted) = kind.tag_and_name();
    ensure!(header.starts_with(MAGIC), "this is not {wanted} written by kg-memory");
    ensure!(header.len() == HEADER, "{}", damaged("cut short"));
    let found = Kind::ALL.map(Kind::tag_and_name).into_iter().find(|(tag, _)| header[8..12] == **tag);
    let found = found.map_or("something unknown", |(_, name)| name);
    ensure!(header[8..12] == *tag, "the file holds {found}, not {wanted}");

    let version = u32::from_le_bytes(from_fn(|i| header[12 + i]));
    let length = u64::from_le_bytes(from_fn(|i| header[16 + i]));
    let checksum = u64::from_le_bytes(from_fn(|i| header[24 + i]));
    ensure!(version > 0, "{}", damaged("no format version"));
    ensure!(
        version <= VERSION,
        "the file has format version {version} and this release reads up to {VERSION}; upgrade kg-memory"
    );
    let payload = read(length.saturating_add(1))?;
    ensure!(payload.len() as u64 == length, "{}", damaged("wrong length"));
    ensure!(xxh64(&payload, 0) == checksum, "{}", damaged("wrong checksum"));
    Ok((version, payload))
}
