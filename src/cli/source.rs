//! From `--world`, `--log` and `--test` to environments.

use std::path::{Path, PathBuf};

use clap::Args;

use super::terminal::note;
use super::usage::{UseFlags, Used, note_excess_pins, note_other_step};
use crate::env::log::Log;
use crate::env::room::{World, named_worlds};
use crate::env::{Environment, MemoryUse};
use crate::error::ensure;
use crate::experiment::Split;
use crate::formats::{Columns, DateOrder, LogOptions, StepSize, TimeFormat, read_log};
use crate::memory::Relations;
use crate::policy::Transfer;
use crate::{MemoryConfig, Result, Rule, disk};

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
    /// The spelling of the times, in strftime codes such as %y/%m/%d or %s, or the word number
    #[arg(long, value_name = "FORMAT")]
    time_format: Option<TimeFormat>,
    #[command(flatten)]
    pub usage: UseFlags,
}

impl LogFlags {
    pub fn options(&self) -> LogOptions {
        let columns = self.columns.clone().unwrap_or_default();
        LogOptions { columns, step: self.step, dates: self.dates, time_format: self.time_format.clone() }
    }

    fn read(&self, path: &Path, usage: &MemoryUse) -> Result<Log> {
        ensure!(path != Path::new("-"), "only `filter` reads standard input; save the log to a file");
        Ok(read_log(path, &self.options(), note)?.used_as(usage.clone()))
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

pub(super) enum AnySplit {
    Worlds(Split<World>),
    Logs(Split<Log>),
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

    pub fn is_log(&self) -> bool {
        self.log.is_some()
    }

    /// The rules that make sense on it.
    pub fn rules(&self) -> Vec<Rule> {
        Rule::ALL.iter().copied().filter(|&rule| !self.is_log() || rule != Rule::Locations).collect()
    }

    fn load(&self, logs: &LogFlags, usage: &MemoryUse) -> Result<Source> {
        let Some(path) = &self.log else {
            ensure!(
                matches!(logs, LogFlags { columns: None, step: None, dates: None, time_format: None, .. }),
                "--columns, --step, --dates and --time-format are for logs; leave them out with --world"
            );
            ensure!(
                logs.usage == UseFlags::default(),
                "--single, --many, --pinned and --short-term are for logs; leave them out with --world"
            );
            return named_worlds(self.world.as_deref().unwrap_or_default()).map(Source::Worlds);
        };
        let log = logs.read(path, usage)?;
        Used::of_log(&log).note_unused(&usage.relations);
        Ok(Source::Log([log]))
    }

    /// The source for `transfer` to play, with a note on whatever does not fit it.
    pub fn load_for(&self, logs: &LogFlags, transfer: &Transfer, config: MemoryConfig) -> Result<Source> {
        let source = self.load(logs, &logs.usage.usage(transfer.is_adaptive(), transfer.relations())?)?;
        match &source {
            Source::Worlds(worlds) => Used::of_names(worlds[0].names()).note_foreign(transfer),
            Source::Log([log]) => {
                Used::of_log(log).note_foreign(transfer);
                note_other_step(transfer, &logs.options().step_size());
                note_excess_pins(log, config.capacity);
            }
        }
        Ok(source)
    }

    /// What to train on and to hold out. `adaptive` says whether that method is among those to train.
    pub fn split(&self, logs: &LogFlags, test: Option<&str>, adaptive: bool) -> Result<AnySplit> {
        let (name, usage) = (self.name(), logs.usage.usage(adaptive, Relations::default())?);
        Ok(match self.load(logs, &usage)? {
            Source::Worlds(train) => {
                let worlds = test.map(named_worlds).transpose()?;
                AnySplit::Worlds(Split::of_episodes((&name, train), test.zip(worlds)))
            }
            Source::Log([log]) => {
                let later = test.map(|path| logs.read(Path::new(path), &usage)).transpose()?;
                AnySplit::Logs(Split::of_log((&name, log), test.zip(later))?)
            }
        })
    }
}
