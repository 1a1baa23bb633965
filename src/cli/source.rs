//! The flags that name a source, and say how to read it.

use std::path::{Path, PathBuf};

use clap::Args;

use super::terminal::Notes;
use crate::error::ensure;
use crate::formats::{Columns, DateOrder, LogOptions, StepSize, TimeFormat};
use crate::job::{AnySplit, Declarations, Reading, Source, stand_in};
use crate::{Method, Result};

#[derive(Args)]
#[command(next_help_heading = "Reading logs")]
pub(super) struct ReadFlags {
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

impl ReadFlags {
    pub fn options(&self) -> LogOptions {
        let columns = self.columns.clone().unwrap_or_default();
        LogOptions { columns, step: self.step, dates: self.dates, time_format: self.time_format.clone() }
    }
}

#[derive(Args)]
pub(super) struct LogFlags {
    #[command(flatten)]
    read: ReadFlags,
    #[command(flatten)]
    usage: UseFlags,
}

#[derive(Args)]
#[command(next_help_heading = "The memory on a log")]
struct UseFlags {
    /// Relations in which a new tail replaces the old, or all
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    single: Vec<String>,
    /// Relations whose tails accumulate, all of them true, or all
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    many: Vec<String>,
    /// Relations whose facts are never dropped or evicted, or all
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pinned: Vec<String>,
    /// Whether a step's own facts answer its questions, stored or not, as in the paper [default: as a
    /// policy was trained; false for adaptive, which is asked as in your program; otherwise true]
    #[arg(long, value_name = "BOOL")]
    short_term: Option<bool>,
}

impl LogFlags {
    pub fn reading(&self) -> Reading {
        let UseFlags { single, many, pinned, short_term } = &self.usage;
        let [single, many, pinned] = [single, many, pinned]
            .map(|list| list.iter().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()).collect());
        Reading {
            options: self.read.options(),
            declarations: Declarations { single, many, pinned, short_term: *short_term },
        }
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

impl SourceFlags {
    pub fn get(&self) -> Result<Source> {
        self.log.as_deref().map_or_else(|| Ok(Source::Worlds(self.world.clone().unwrap_or_default())), log_file)
    }
}

fn log_file(path: &Path) -> Result<Source> {
    ensure!(path != Path::new("-"), "only `filter` reads standard input; save the log to a file");
    Ok(Source::Log(path.to_owned()))
}

#[derive(Args)]
pub(super) struct SplitFlags {
    #[command(flatten)]
    pub source: SourceFlags,
    /// The world or log to test on [default: fresh episodes of the worlds, or the log's last fifth]
    #[arg(long, value_name = "SOURCE")]
    test: Option<String>,
}

impl SplitFlags {
    /// Refuses `outputs` if one of them is the source or the test.
    pub fn check_outputs(&self, outputs: impl IntoIterator<Item = PathBuf>) -> Result<()> {
        self.source.get()?.check_outputs(self.test.as_deref().map(Path::new), outputs)
    }

    /// What `methods` are to train on, and what to hold out.
    pub fn read(&self, logs: &LogFlags, methods: &[Method]) -> Result<AnySplit> {
        let source = self.source.get()?;
        let test = match &self.test {
            Some(text) if source.is_log() => Some(log_file(Path::new(text))?),
            test => test.clone().map(Source::Worlds),
        };
        source.split(test.as_ref(), &logs.reading(), &stand_in(methods), &Notes)
    }
}
