//! Flags that several commands share.

use std::collections::HashMap;
use std::path::PathBuf;

use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};

use crate::error::ensure;
use crate::experiment::Protocol;
use crate::job::{Player, refuse_idle};
use crate::learn::{Settings, normal_key};
use crate::memory::MemoryConfig;
use crate::policy::{Policy, Transfer};
use crate::setting::{Record, Setting, value_of};
use crate::{Error, Result};

const MAX_THREADS: usize = 1024;

/// The `--threads` flag.
#[derive(Args, Clone, Copy, Debug)]
#[command(about = None, long_about = None)]
pub struct Threads {
    /// Threads to use; results do not depend on it [default: every core]
    #[arg(long, global = true, value_name = "N", display_order = 901)]
    threads: Option<usize>,
}

impl Threads {
    /// Sizes rayon's global pool. The calling thread is one of its threads, so that a small
    /// parallel task never waits for another to wake.
    pub fn install(self) -> Result<()> {
        ensure!(self.threads.is_none_or(|n| (1..=MAX_THREADS).contains(&n)), "--threads must be 1 to {MAX_THREADS}");
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.unwrap_or(0)).use_current_thread();
        pool.build_global().map_err(|error| Error::Invalid(format!("cannot start the threads: {error}; ask for fewer")))
    }
}

/// The keys of `--set`, for a command's help.
pub fn settings_help() -> String {
    let lines = Settings::help().into_iter().map(|(key, help)| format!("\n  {key:<20} {help}"));
    format!("Settings for --set KEY=VALUE, with their defaults:{}", lines.collect::<String>())
}

/// The `(key, value)` pairs of `--set` flags. A comma starts a new pair if `=` follows it, and
/// otherwise belongs to the value.
pub(super) fn pairs(sets: &[String]) -> Result<Vec<(String, String)>> {
    let mut pairs: Vec<(String, String)> = Vec::new();
    for (place, part) in sets.iter().flat_map(|set| set.split(',').enumerate()) {
        match (part.split_once('='), pairs.last_mut()) {
            (Some((key, value)), _) => pairs.push((normal_key(key), value.to_owned())),
            (None, Some((_, value))) if place > 0 => *value += &format!(",{part}"),
            _ => return Err(Error::Invalid(format!("--set takes KEY=VALUE, as in capacity=64, not {part:?}"))),
        }
    }
    Ok(pairs)
}

/// The paper's settings, changed by `--steps` and by each `--set`.
pub fn settings(steps: Option<u64>, sets: &[String]) -> Result<Settings> {
    let (mut settings, mut given) = (Settings::default(), HashMap::new());
    for (key, value) in steps.map(|steps| ("steps".to_owned(), steps.to_string())).into_iter().chain(pairs(sets)?) {
        settings.set(&key, &value)?;
        let first = given.entry(key.clone()).or_insert_with(|| value.clone());
        ensure!(*first == value, "{key} is given as both {first} and {value}; give it once");
    }
    Ok(settings)
}

/// A flag for each setting of the memory, and the values given for them.
pub(super) struct MemoryFlags(pub Record);

impl Args for MemoryFlags {
    fn augment_args(command: Command) -> Command {
        let adaptive = Transfer::Adaptive.memory().declared().record();
        let flag = |Setting { key, mut value, help }| {
            value.extend(
                value_of(&adaptive, key)
                    .filter(|&other| other != value)
                    .map(|other| format!("; for adaptive, {other}")),
            );
            let help = format!("{}{} [default: {value}]", help[..1].to_uppercase(), &help[1..]);
            Arg::new(key).long(key).value_name("VALUE").help(help).help_heading("Memory")
        };
        command.args(MemoryConfig::default().declared().read.into_iter().map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for MemoryFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let keys = MemoryConfig::default().declared().record().into_iter();
        Ok(Self(keys.filter_map(|(key, _)| matches.get_one(&key).cloned().map(|value| (key, value))).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

impl MemoryFlags {
    /// The flags that were given, as `KEY=VALUE`.
    pub fn as_sets(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(key, value)| format!("{key}={value}"))
    }
}

#[derive(Args)]
#[group(multiple = false)]
pub(super) struct TransferFlags {
    /// adaptive, which is the default for a log, or a rule: always, novel, random or locations
    #[arg(long, value_name = "RULE")]
    transfer: Option<Transfer>,
    /// A trained policy. The memory flags then default to the settings that it was trained with
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
}

impl TransferFlags {
    /// The rule or the policy, and the memory that it runs with.
    pub fn load(&self, memory: &MemoryFlags, on_log: bool) -> Result<Player> {
        let policy = self.policy.as_ref().map(Policy::load).transpose()?;
        let transfer = policy.map(Transfer::from).or_else(|| self.transfer.clone());
        ensure!(on_log || transfer.is_some(), "a world needs --transfer RULE or --policy FILE");
        refuse_idle(on_log, memory.0.iter().map(|(key, _)| key.as_str()))?;
        Player::on(on_log, transfer, &memory.0)
    }
}

#[derive(Args)]
pub(super) struct ProtocolFlags {
    /// The runs: run s plays the episodes seeded s, s + 1, … on every world. Runs that share episodes
    /// give no spread [default: 0,5,10,15,20, or further apart for more episodes]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    seeds: Option<Vec<u64>>,
    /// Episodes in each run
    #[arg(long, value_name = "N", default_value_t = 5)]
    episodes: u64,
}

impl ProtocolFlags {
    pub fn protocol(&self) -> Result<Protocol> {
        self.seeds
            .clone()
            .map_or_else(|| Protocol::with_episodes(self.episodes), |seeds| Protocol::new(seeds, self.episodes))
    }
}
