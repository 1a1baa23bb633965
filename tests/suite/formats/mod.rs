//! Logs and world files as people save them.

#[cfg(feature = "cli")]
mod command;
#[cfg(feature = "cli")]
mod episodes;
#[cfg(feature = "cli")]
mod expiry;
mod json_lines;
mod kinds;
mod tables;
mod times;
mod worlds;

use crate::common::Folder;
use kg_memory::env::Environment;
use kg_memory::env::log::{Log, LogQuestion, TextStep};
use kg_memory::formats::{LogOptions, read_log, stream_log};

/// The options that `key=value` pairs give, with `;` between them.
fn options(pairs: &str) -> LogOptions {
    let mut options = LogOptions::default();
    for (key, value) in pairs.split(';').filter_map(|pair| pair.split_once('=')) {
        match key {
            "columns" => options.columns = value.parse().unwrap(),
            "step" => options.step = Some(value.parse().unwrap()),
            "dates" => options.dates = Some(value.parse().unwrap()),
            "format" => options.time_format = Some(value.parse().unwrap()),
            _ => panic!("no option {key}"),
        }
    }
    options
}

fn log(text: impl AsRef<[u8]>, pairs: &str) -> Result<Log, String> {
    read_log(Folder::new().write("log", text), &options(pairs), drop).map_err(|error| error.to_string())
}

/// A step on one line, as in `1: not a b c, a b d, a b d?`.
fn show(step: &TextStep) -> String {
    let retractions = step.retractions.iter().map(|fact| format!("not {}", fact.join(" ")));
    let questions = step
        .questions
        .iter()
        .map(|LogQuestion { head, relation, truth }| format!("{head} {relation} {}?", truth.as_deref().unwrap_or("_")));
    let rows: Vec<_> = retractions.chain(step.facts.iter().map(|fact| fact.join(" "))).chain(questions).collect();
    format!("{}: {}", step.label, rows.join(", "))
}

fn read_with(text: impl AsRef<[u8]>, pairs: &str) -> Result<String, String> {
    let log = log(text, pairs)?;
    Ok(log.steps().iter().map(|step| show(&step.spell(log.names()))).collect::<Vec<_>>().join("; "))
}

fn read(text: impl AsRef<[u8]>) -> Result<String, String> {
    read_with(text, "")
}

fn stream(text: impl AsRef<[u8]>, pairs: &str) -> Result<String, String> {
    let mut steps = Vec::new();
    let each = |step: &TextStep, _| {
        steps.push(show(step));
        Ok(())
    };
    stream_log(text.as_ref(), "pipe", &options(pairs), drop, each).map_err(|error| error.to_string())?;
    Ok(steps.join("; "))
}

/// Asserts the steps of a log, as a file and as a stream.
#[track_caller]
fn gives(text: &str, pairs: &str, steps: &str) {
    assert_eq!(read_with(text, pairs).as_deref(), Ok(steps), "the file {text:?}");
    assert_eq!(stream(text, pairs).as_deref(), Ok(steps), "the stream {text:?}");
}

/// Asserts that a log is refused with `words`, as a file and as a stream.
#[track_caller]
fn refused(text: impl AsRef<[u8]>, pairs: &str, words: &str) {
    for result in [read_with(&text, pairs), stream(&text, pairs)] {
        assert!(result.as_ref().is_err_and(|message| message.contains(words)), "{result:?} should say {words:?}");
    }
}

/// What reading a file reports, without the file's name.
fn notes(text: &str) -> Vec<String> {
    let (folder, mut notes) = (Folder::new(), Vec::new());
    let path = folder.write("log", text);
    let name = format!("{}: ", path.display());
    read_log(&path, &LogOptions::default(), |note| notes.push(note.strip_prefix(&name).unwrap().to_owned())).unwrap();
    notes
}
