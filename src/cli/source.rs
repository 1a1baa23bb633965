//! From `--world`, `--log` and `--test` to environments.

use std::path::{Path, PathBuf};

use clap::Args;

use super::terminal::note;
use crate::env::Environment;
use crate::env::log::Log;
use crate::env::room::{World, named_worlds};
use crate::error::ensure;
use crate::experiment::Split;
use crate::formats::{Columns, DateOrder, LogOptions, StepSize, TimeFormat, read_log};
use crate::policy::Transfer;
use crate::{Result, disk};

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
}

impl LogFlags {
    pub fn options(&self) -> LogOptions {
        let columns = self.columns.clone().unwrap_or_default();
        LogOptions { columns, step: self.step, dates: self.dates, time_format: self.time_format.clone() }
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

    pub fn load(&self, logs: &LogFlags) -> Result<Source> {
        ensure!(
            self.log.is_some()
                || matches!(logs, LogFlags { columns: None, step: None, dates: None, time_format: None }),
            "--columns, --step, --dates and --time-format are for logs; leave them out with --world"
        );
        match &self.log {
            Some(path) => logs.read(path).map(|log| Source::Log([log])),
            None => named_worlds(self.world.as_deref().unwrap_or_default()).map(Source::Worlds),
        }
    }

    pub fn split(&self, logs: &LogFlags, test: Option<&str>) -> Result<AnySplit> {
        let name = self.name();
        Ok(match self.load(logs)? {
            Source::Worlds(train) => {
                let worlds = test.map(named_worlds).transpose()?;
                AnySplit::Worlds(Split::of_episodes((&name, train), test.zip(worlds)))
            }
            Source::Log([log]) => {
                let later = test.map(|path| logs.read(Path::new(path))).transpose()?;
                AnySplit::Logs(Split::of_log((&name, log), test.zip(later))?)
            }
        })
    }
}
