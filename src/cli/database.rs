//! `kg-memory db`.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use chrono::{DateTime, SecondsFormat, Utc};
use clap::{Args, Subcommand, ValueEnum};
use serde_json::{Value, json};

use super::terminal::{emit, say};
use crate::error::{ensure, suggestion};
use crate::formats::csv_text;
use crate::{Database, Error, Memory, Result, Stored};

const COLUMNS: [&str; 10] =
    ["id", "head", "relation", "tail", "current", "pinned", "at", "until", "num_recalled", "source"];

/// Look into a database of memories. Nothing counts as used, and nothing changes
#[derive(Args)]
#[command(after_help = "Examples:
  kg-memory db list assistant.db
  kg-memory db recall assistant.db ann \"where does she live?\"
  kg-memory db export assistant.db ann --format turtle > ann.ttl")]
pub(super) struct Db {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Print the names of its memories
    List {
        /// The database
        file: PathBuf,
    },
    /// Print the entries that bear most on a text
    Recall {
        /// The database
        file: PathBuf,
        /// The memory's name
        memory: String,
        /// Any words
        #[arg(required = true)]
        text: Vec<String>,
        /// The most entries
        #[arg(long, value_name = "N", default_value_t = 10)]
        limit: usize,
        /// The most characters in their lines
        #[arg(long, value_name = "N")]
        max_chars: Option<usize>,
    },
    /// Print every entry of a memory
    Export {
        /// The database
        file: PathBuf,
        /// The memory's name
        memory: String,
        /// What to print them as
        #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Csv, conflicts_with = "json")]
        format: Format,
    },
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Csv,
    Turtle,
}

/// Unlike [`Database::open`], it makes none.
fn open(file: &Path) -> Result<Database> {
    ensure!(std::fs::metadata(file).map_err(Error::io(file))?.len() > 0, "{} is empty", file.display());
    Database::open(file)
}

/// A copy, so that looking teaches nothing.
fn copy(file: &Path, name: &str) -> Result<Memory> {
    let database = open(file)?;
    let names = database.names()?;
    let hint = || suggestion(name, names.iter().map(String::as_str));
    ensure!(names.iter().any(|known| known == name), "{} has no memory {name:?}{}", file.display(), hint());
    database.export_memory(name)
}

/// An entry's values under [`COLUMNS`].
fn values(entry: &Stored) -> [Value; 10] {
    let time = |time: SystemTime| DateTime::<Utc>::from(time).to_rfc3339_opts(SecondsFormat::AutoSi, true);
    let (head, relation, tail) = entry.fact.parts();
    [
        entry.id.into(),
        head.into(),
        relation.into(),
        tail.into(),
        entry.current.into(),
        entry.pinned.into(),
        entry.at.map(time).into(),
        entry.until.map(time).into(),
        entry.num_recalled.into(),
        entry.source.as_deref().into(),
    ]
}

fn say_json(entries: impl Iterator<Item = Stored>) -> Result<()> {
    let object = |entry| COLUMNS.into_iter().zip(values(&entry)).collect::<Value>();
    say(entries.map(object).collect::<Value>())
}

fn csv(memory: &Memory) -> String {
    let cell = |value| match value {
        Value::Null => String::new(),
        Value::String(text) => text,
        other => other.to_string(),
    };
    csv_text([COLUMNS.map(String::from)].into_iter().chain(memory.entries().map(|entry| values(&entry).map(cell))))
}

impl Db {
    pub fn run(self, json: bool) -> Result<()> {
        match self.action {
            Action::List { file } if json => say(json!(open(&file)?.names()?)),
            // A name must not pass for two, or drive the terminal.
            Action::List { file } => {
                open(&file)?.names()?.iter().try_for_each(|name| match name.contains(char::is_control) {
                    true => say(format_args!("{name:?}")),
                    false => say(name),
                })
            }
            Action::Recall { file, memory, text, limit, max_chars } => {
                let mut entries = copy(&file, &memory)?.recall(&text.join(" "), limit, max_chars)?.into_iter();
                if json { say_json(entries) } else { entries.try_for_each(say) }
            }
            Action::Export { file, memory, .. } if json => say_json(copy(&file, &memory)?.entries()),
            Action::Export { file, memory, format: Format::Csv } => emit(&csv(&copy(&file, &memory)?)),
            Action::Export { file, memory, format: Format::Turtle } => emit(&copy(&file, &memory)?.turtle()),
        }
    }
}
