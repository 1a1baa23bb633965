//! From `--world`, `--log` and `--test` to environments.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::Args;
use rayon::prelude::*;

use super::terminal::note;
use crate::env::log::Log;
use crate::env::room::{Preset, World, read_world};
use crate::env::{Environment, Survey};
use crate::error::ensure;
use crate::experiment::{FRESH, Protocol, Task};
use crate::formats::{Columns, DateOrder, LogOptions, StepSize, read_log};
use crate::policy::Transfer;
use crate::{Error, Result, disk};

pub(super) const ADD_QUESTIONS: &str = "add rows of kind question, or be asked for each next step's facts: that takes two steps, and no kind column or --columns kind=";
const MAX_WORLDS: usize = 10_000;
/// On a log the seed only breaks ties, so a few passes are enough.
const FRESH_PASSES: u64 = 5;

#[derive(Args)]
#[command(next_help_heading = "Reading logs")]
pub(super) struct LogFlags {
    /// Other headers, as in head=user,relation=action,tail=item,time=day
    #[arg(long, value_name = "LIST")]
    columns: Option<Columns>,
    /// Group times into steps: 30s, 15m, 6h, 1d or 1w for dates, a plain number for numbers
    #[arg(long, value_name = "SPAN")]
    step: Option<StepSize>,
    /// How to read 01/02/2024, if the log's own dates do not settle it: dmy or mdy
    #[arg(long, value_name = "ORDER")]
    dates: Option<DateOrder>,
}

impl LogFlags {
    pub fn options(&self) -> LogOptions {
        LogOptions { columns: self.columns.clone().unwrap_or_default(), step: self.step, dates: self.dates }
    }

    pub fn read(&self, path: &Path) -> Result<Log> {
        ensure!(path != Path::new("-"), "only `filter` reads standard input; save the log to a file");
        read_log(path, &self.options(), note)
    }
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub(super) struct SourceFlags {
    /// A preset such as large-02, a world file, or generated:A..B for the worlds seeded A to B - 1
    #[arg(long, value_name = "W")]
    world: Option<String>,
    /// A table of head, relation, tail, time and, optionally, kind
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
}

pub(super) enum Source {
    Worlds(Vec<World>),
    Log([Log; 1]),
}

impl Source {
    /// Says so if `transfer` is a policy that was trained on other kinds of fact.
    pub fn note_if_foreign(&self, transfer: &Transfer) {
        let Transfer::Policy(policy) = transfer else { return };
        let names = match self {
            Self::Worlds(worlds) => worlds[0].names(),
            Self::Log([log]) => log.names(),
        };
        let known = &policy.vocabulary().relations;
        if !known.is_empty() && known.iter().all(|relation| names.get(relation).is_none()) {
            note("The policy knows none of this source's relations. Was it trained on another?");
        }
    }
}

/// What to train on and what to test on.
pub(super) struct Split<E> {
    train: Vec<E>,
    /// `None` to test on fresh episodes of the training worlds.
    test: Option<Vec<E>>,
    fresh: Range<u64>,
    /// The held-out data, in words.
    pub held_out: String,
}

pub(super) enum AnySplit {
    Worlds(Split<World>),
    Logs(Split<Log>),
}

impl<E: Environment> Split<E> {
    /// Refuses a held-out part that could score nothing.
    pub fn task(&self, protocol: Protocol) -> Result<Task<'_, E>> {
        let test = self.test.as_ref().unwrap_or(&self.train);
        let [trained, tested] = [&self.train, test].map(|envs| Survey::of(&envs[..1]).questions);
        ensure!(
            trained > 0,
            "the training data asks no questions, so there is nothing to learn from or to score; {ADD_QUESTIONS}"
        );
        ensure!(tested > 0, "there are no questions in {}; give other data with --test", self.held_out);
        Ok(Task { train: &self.train, test, protocol, fresh: self.fresh.clone() })
    }

    pub fn has_test_source(&self) -> bool {
        self.test.is_some()
    }
}

impl SourceFlags {
    /// The source, as the user wrote it.
    pub fn path(&self) -> &Path {
        self.log.as_deref().unwrap_or_else(|| Path::new(self.world.as_deref().unwrap_or_default()))
    }

    /// Refuses `outputs` if one of them is the source, or `other` input of the command.
    pub fn check_outputs(&self, other: Option<&Path>, outputs: impl IntoIterator<Item = PathBuf>) -> Result<()> {
        disk::check_outputs(&[self.path()].into_iter().chain(other).collect::<Vec<_>>(), outputs)
    }

    /// The source as the user wrote it; of a file, its name alone.
    pub fn name(&self) -> String {
        self.path().file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn load(&self, logs: &LogFlags) -> Result<Source> {
        ensure!(
            self.log.is_some() || matches!(logs, LogFlags { columns: None, step: None, dates: None }),
            "--columns, --step and --dates are for logs; leave them out with --world"
        );
        match &self.log {
            Some(path) => logs.read(path).map(|log| Source::Log([log])),
            None => worlds(self.world.as_deref().unwrap_or_default()).map(Source::Worlds),
        }
    }

    pub fn split(&self, logs: &LogFlags, test: Option<&str>) -> Result<AnySplit> {
        Ok(match self.load(logs)? {
            Source::Worlds(train) => AnySplit::Worlds(self.split_worlds(train, test)?),
            Source::Log([log]) => AnySplit::Logs(self.split_log(log, logs, test)?),
        })
    }

    fn split_worlds(&self, train: Vec<World>, test: Option<&str>) -> Result<Split<World>> {
        let mut held_out = format!("fresh episodes of {}", test.map_or(self.name(), String::from));
        let test = test.map(worlds).transpose()?;
        let shared = test.as_ref().map_or(0, |test| {
            let trained: HashSet<u64> = train.iter().map(World::digest).collect();
            test.iter().filter(|world| trained.contains(&world.digest())).count()
        });
        if shared > 0 {
            held_out += &format!(", but {shared} of its worlds were trained on");
        }
        let episodes = (FRESH.end - FRESH.start).div_ceil(test.as_ref().unwrap_or(&train).len() as u64);
        Ok(Split { train, test, fresh: FRESH.start..FRESH.start + episodes, held_out })
    }

    fn split_log(&self, log: Log, logs: &LogFlags, test: Option<&str>) -> Result<Split<Log>> {
        let ((train, tested), mut held_out) = match test {
            Some(path) => ((log, logs.read(Path::new(path))?), path.to_owned()),
            None => (log.hold_out()?, format!("the last fifth of {}", self.name())),
        };
        let (shared, steps) = (test.map_or(0, |_| tested.steps_shared_with(&train)), tested.steps().len());
        ensure!(
            2 * shared <= steps,
            "{shared} of the test log's {steps} steps are in the training log; leave --test out to hold out its last fifth"
        );
        if shared > 0 {
            held_out += &format!(", but {shared} of its {steps} steps were trained on");
        }
        Ok(Split {
            train: vec![train],
            test: Some(vec![tested]),
            fresh: FRESH.start..FRESH.start + FRESH_PASSES,
            held_out,
        })
    }
}

fn worlds(text: &str) -> Result<Vec<World>> {
    if let Some(range) = text.strip_prefix("generated:") {
        let ends = range.split_once("..").and_then(|(first, end)| Some(first.parse::<u32>().ok()?..end.parse().ok()?));
        let seeds = ends.filter(|seeds| !seeds.is_empty());
        let seeds = seeds.ok_or_else(|| {
            Error::Invalid(format!(
                "{text:?} names no worlds; write generated:A..B with A below B, as in generated:0..100"
            ))
        })?;
        ensure!(seeds.len() <= MAX_WORLDS, "{text} is {} worlds and the limit is {MAX_WORLDS}", seeds.len());
        return Ok(seeds.into_par_iter().map(World::generated).collect());
    }
    match text.parse::<Preset>() {
        Ok(preset) => Ok(vec![World::preset(preset)]),
        Err(_) if Path::new(text).exists() => Ok(vec![read_world(text)?]),
        Err(error) => Err(Error::Invalid(format!("there is no file {text:?}, and it is an {error}"))),
    }
}
