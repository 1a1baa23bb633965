//! What the integration tests share.
#![allow(dead_code, reason = "each test program uses its own part")]

#[cfg(feature = "learn")]
pub mod workloads;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use kg_memory::{Memory, MemoryBuilder, Rule};
#[cfg(feature = "learn")]
use kg_memory::{
    Method, Policy,
    env::room::{Preset, World},
    learn::Settings,
};
use proptest::test_runner::{Config, RngSeed};

pub const HELPDESK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/helpdesk.csv");

pub const DAY: i64 = 86_400;
/// 8 May 2023, in seconds since 1970.
pub const MAY: i64 = 1_683_504_000;

pub fn time(seconds: i64) -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(seconds.try_into().unwrap())
}

/// A clock that stands at [`MAY`] until it is moved.
#[derive(Clone, Default)]
pub struct TestClock(Arc<AtomicI64>);

impl TestClock {
    pub fn now(&self) -> i64 {
        MAY + self.0.load(Ordering::Relaxed)
    }

    pub fn wait(&self, seconds: i64) {
        self.0.fetch_add(seconds, Ordering::Relaxed);
    }

    pub fn reader(&self) -> impl Fn() -> SystemTime + use<> {
        let clock = self.clone();
        move || time(clock.now())
    }
}

/// A memory whose clock stands still, so that its entries equal those of another.
pub fn timeless(mut memory: Memory) -> Memory {
    memory.set_clock(|| time(MAY));
    memory
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() }
}

#[cfg(feature = "learn")]
pub fn large() -> [World; 1] {
    [World::preset(Preset::Large02)]
}

/// The default settings, changed by `key=value` words.
#[cfg(feature = "learn")]
pub fn settings(changes: &str) -> Settings {
    let mut settings = Settings::default();
    for (key, value) in changes.split_whitespace().map(|pair| pair.split_once('=').unwrap()) {
        settings.set(key, value).unwrap();
    }
    settings
}

/// Whatever can decide for a memory in this build.
#[derive(Clone, Debug)]
pub enum Decider {
    Adaptive,
    Rule(Rule),
    #[cfg(feature = "learn")]
    Policy(Policy),
}

impl Decider {
    /// The adaptive policy, the rules, and policies with so little training that they drop freely.
    pub fn all() -> &'static [Self] {
        static ALL: std::sync::LazyLock<Vec<Decider>> = std::sync::LazyLock::new(|| {
            let all = [Decider::Adaptive].into_iter().chain(Rule::ALL.iter().copied().map(Decider::Rule));
            #[cfg(feature = "learn")]
            let all = all.chain(
                [Method::GCN_LOCAL_STM, Method::Gradient, Method::GradientJoint, Method::Adaptive].map(|method| {
                    Decider::Policy(kg_memory::learn::train(&large(), method, &settings("steps=40"), 0).unwrap())
                }),
            );
            all.collect()
        });
        &ALL
    }

    pub fn builder(&self, capacity: usize) -> MemoryBuilder {
        let builder = Memory::builder(capacity);
        match self {
            Self::Adaptive => builder,
            Self::Rule(rule) => builder.policy(*rule),
            #[cfg(feature = "learn")]
            Self::Policy(policy) => builder.policy(policy.clone()),
        }
    }

    pub fn is_adaptive(&self) -> bool {
        match self {
            Self::Adaptive => true,
            Self::Rule(_) => false,
            #[cfg(feature = "learn")]
            Self::Policy(policy) => policy.method() == Method::Adaptive,
        }
    }

    pub fn is_learned(&self) -> bool {
        !matches!(self, Self::Rule(_))
    }
}

/// A folder to run programs in, which goes away with the value.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    pub fn list(&self, name: &str) -> Vec<PathBuf> {
        let entries = std::fs::read_dir(self.path(name)).into_iter().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        paths
    }

    /// `program` with these words as its arguments, to run in this folder.
    pub fn command(&self, program: impl AsRef<Path>, words: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(words.split_whitespace()).current_dir(self.0.path());
        command
    }

    /// The `kg-memory` command with these words, to run in this folder.
    #[cfg(feature = "cli")]
    pub fn kg(&self, words: &str) -> Command {
        self.command(env!("CARGO_BIN_EXE_kg-memory"), words)
    }
}

/// The standard output and standard error of a command that succeeds.
#[track_caller]
pub fn succeeds(mut command: Command) -> (String, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let [out, err] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(status.success(), "{command:?}: {err}");
    (out, err)
}

/// A folder with the example log as `log.csv`.
pub fn with_helpdesk() -> Folder {
    let folder = Folder::new();
    std::fs::copy(HELPDESK, folder.path("log.csv")).unwrap();
    folder
}

/// The result of the `kg-memory` command with these words and `--json`.
#[cfg(feature = "cli")]
#[track_caller]
pub fn json(folder: &Folder, words: &str) -> serde_json::Value {
    serde_json::from_str(&succeeds(folder.kg(&format!("{words} --json"))).0).unwrap()
}

/// Asserts that a command prints no result, and exits with 1 or 2 and a message that has `words`.
#[track_caller]
pub fn refuses(mut command: Command, words: &str) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let message = String::from_utf8(stderr).unwrap();
    assert!(
        matches!(status.code(), Some(1 | 2)) && stdout.is_empty() && message.contains(words),
        "{command:?}: {status}: {message}"
    );
}
