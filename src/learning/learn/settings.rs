//! The settings that a user gives a run, and the check that each one is read.

use std::collections::BTreeMap;
use std::slice;

use super::{Method, curve};
use crate::error::unknown;
use crate::learning::network::Mode;
use crate::memory::MemoryConfig;
use crate::setting::{Record, Setting, SettingsReader, value_of};
use crate::{Error, Result};

pub(super) const MAX_STEPS: u64 = 1_000_000_000;
const STEPS: &str = "steps";

pub(super) fn read_steps(settings: &mut SettingsReader<'_>) -> Result<u64> {
    let help = "the budget, in DQN steps; other methods scale theirs with it";
    settings.within(STEPS, Settings::default().steps, 1..=MAX_STEPS, help)
}

/// The settings of a training run. The defaults are the paper's.
///
/// Each method has more, which [`Self::set`] takes by name and `kg-memory train --help` lists. A
/// trainer refuses a setting that its method does not read.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// The budget: DQN steps, each with one update. Other methods scale their budget with it.
    pub steps: u64,
    /// The long-term memory.
    pub memory: MemoryConfig,
    /// What was set by name. For `steps` and the memory, the fields hold the value.
    named: Record,
}

impl Default for Settings {
    fn default() -> Self {
        Self { steps: 20_000, memory: MemoryConfig::default(), named: Record::new() }
    }
}

impl Settings {
    /// Sets one setting from text, as `--set KEY=VALUE` does.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let pair = (normal_key(key), value.trim().to_owned());
        let mut reader = SettingsReader::new(slice::from_ref(&pair));
        self.memory = self.memory.read(&mut reader)?;
        if pair.0 == STEPS {
            self.steps = read_steps(&mut reader)?;
        }
        self.named.retain(|(known, _)| *known != pair.0);
        self.named.push(pair);
        Ok(())
    }

    fn fields(&self) -> Record {
        [(STEPS.to_owned(), self.steps.to_string())].into_iter().chain(self.memory.declared().record()).collect()
    }

    /// The settings that were set, by name or in a field.
    pub(crate) fn given(&self) -> Record {
        let (mut given, defaults) = (self.fields(), Self::default().fields());
        given.retain(|pair| !defaults.contains(pair) || value_of(&self.named, &pair.0).is_some());
        given.extend(self.named.iter().filter(|(key, _)| value_of(&defaults, key).is_none()).cloned());
        given
    }

    /// Every setting that `consumer` reads, with the value that it would use. Those that it does
    /// not read leave no trace.
    pub(crate) fn record(&self, consumer: Consumer) -> Result<Record> {
        let mut given = self.given();
        let read = consumer.record(&given)?;
        given.retain(|(key, _)| value_of(&read, key).is_some());
        consumer.record(&given)
    }

    /// Each setting of the built-in methods, with its meaning and its defaults.
    pub fn help() -> Vec<(&'static str, String)> {
        // For each setting: its defaults, each with the methods that have it.
        let mut all: Vec<(Setting, BTreeMap<String, Vec<Method>>)> = Vec::new();
        for method in Method::all() {
            let mut reader = SettingsReader::new(&[]);
            Consumer::Method(method).read(&mut reader).expect("the defaults are valid");
            for setting in reader.read {
                let place = all.iter().position(|(known, _)| known.key == setting.key).unwrap_or(all.len());
                all.extend((place == all.len()).then(|| (setting.clone(), BTreeMap::new())));
                all[place].1.entry(setting.value).or_default().push(method);
            }
        }
        let describe = |(Setting { key, help, .. }, defaults): (_, BTreeMap<_, Vec<_>>)| {
            let defaults: Vec<_> =
                defaults.iter().map(|(value, methods)| format!("{value} for {}", list(methods))).collect();
            (key, format!("{help} ({})", defaults.join("; ")))
        };
        all.into_iter().map(describe).collect()
    }
}

/// Something that reads settings.
#[derive(Clone, Copy)]
pub(crate) enum Consumer {
    /// A memory under a fixed rule.
    Memory,
    Method(Method),
}

impl Consumer {
    fn read(self, reader: &mut SettingsReader<'_>) -> Result<()> {
        let Self::Method(method) = self else { return MemoryConfig::default().read(reader).map(drop) };
        read_steps(reader)?;
        if method.has_memory() {
            method.with(|algorithm| algorithm.usual_memory()).read(reader)?;
        }
        method.with(|algorithm| algorithm.declare(reader))?;
        curve::read_episodes(reader, method.with(|algorithm| algorithm.curve_episodes())).map(drop)
    }

    fn record(self, given: &[(String, String)]) -> Result<Record> {
        let mut reader = SettingsReader::new(given);
        self.read(&mut reader).map(|()| reader.record())
    }

    /// Whether it reads this setting, be the value sound or not.
    fn reads(self, pair: &(String, String)) -> bool {
        let mut reader = SettingsReader::new(slice::from_ref(pair));
        self.read(&mut reader).is_err() || reader.read.iter().any(|setting| setting.key == pair.0)
    }
}

/// Refuses the settings that none of the runs which were given them reads. A rule has no budget,
/// but `steps` is let pass, so that one command line serves any list of rows.
pub(crate) fn refuse_unread<'a>(runs: impl IntoIterator<Item = (Consumer, &'a Settings)>) -> Result<()> {
    let (mut read, mut unread) = (Record::new(), Record::new());
    for (consumer, settings) in runs {
        let record = consumer.record(&settings.given())?;
        for pair in settings.given() {
            let list = if pair.0 == STEPS || value_of(&record, &pair.0).is_some() { &mut read } else { &mut unread };
            if !list.contains(&pair) {
                list.push(pair);
            }
        }
    }
    let mut complaints = Vec::new();
    for pair @ (key, value) in unread.iter().filter(|pair| !read.contains(pair)) {
        let users: Vec<_> = Method::all().filter(|&method| Consumer::Method(method).reads(pair)).collect();
        if users.is_empty() {
            return Err(unknown("setting", key, &Settings::help().into_iter().map(|(key, _)| key).collect::<Vec<_>>()));
        }
        complaints.push(format!("{key}={value} is for {}", list(&users)));
    }
    if complaints.is_empty() {
        return Ok(());
    }
    Err(Error::Invalid(format!("{}; leave out what would have no effect here", complaints.join("; "))))
}

/// Methods in a few words: `gcn-*` stands for all four modes.
pub(super) fn list(methods: &[Method]) -> String {
    let missing: Vec<_> = Method::all().filter(|method| !methods.contains(method)).collect();
    if missing.is_empty() {
        return "all methods".into();
    }
    if missing.iter().all(|method| !method.has_memory()) {
        return "methods with a memory".into();
    }
    let has_all_modes = |encoder| Mode::ALL.iter().all(|&mode| methods.contains(&Method::Graph(encoder, mode)));
    let name = |&method: &Method| match method {
        Method::Graph(encoder, _) if has_all_modes(encoder) => format!("{encoder}-*"),
        _ => method.to_string(),
    };
    let mut names: Vec<_> = methods.iter().map(name).collect();
    names.dedup();
    names.join(", ")
}

/// A key as it is declared, from any way of typing it.
pub(crate) fn normal_key(key: &str) -> String {
    key.trim().to_lowercase().replace('_', "-")
}
