//! From a log's rows to its steps: all at once from a file, or one by one from a stream.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;
use std::sync::Arc;

use super::clock::TimeReader;
use super::lines::{Lines, Position};
use super::options::LogOptions;
use super::rows::{RawRow, Sink, no_episodes};
use super::time::label;
use super::{delimited, json_lines};
use crate::codec::digest;
use crate::error::ensure;
use crate::fact::{Fact, Names};
use crate::learning::env::Environment;
use crate::learning::env::log::{Log, LogRow, LogStep, MAX_FACTS_PER_STEP, Questions, TextStep, Time, crowded_step};
use crate::message::Piece::Setting;
use crate::message::message;
use crate::{Error, Result};

/// The largest log file that is read whole.
const MAX_BYTES: u64 = 2 << 30;
/// As many facts, questions and retractions as a step of a file may have.
const MAX_STREAMED_ROWS: usize = 3 * MAX_FACTS_PER_STEP;

fn read_rows(input: impl Read, options: &LogOptions, mut sink: Sink<'_>) -> Result<()> {
    let mut lines = Lines::new(input);
    ensure!(lines.advance()?, "the log has no rows");
    if lines.text.trim_start().strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"')) {
        return json_lines::read(&mut lines, &options.columns, &mut sink);
    }
    delimited::read(&mut lines, options, &mut sink)
}

fn in_source(source: &str, error: Error) -> Error {
    match error {
        Error::Invalid(text) => Error::Invalid(format!("{source}: {text}")),
        Error::Setting(pieces) => Error::Setting([message![source, ": "], pieces].concat()),
        other => other,
    }
}

/// Reads a log file whole; its steps may come in any order. `note` hears of anything passed over. A log of
/// several episodes is refused: [`read_episodes`] takes those.
pub fn read_log(path: impl AsRef<Path>, options: &LogOptions, note: impl FnMut(String)) -> Result<Log> {
    let source = path.as_ref().display().to_string();
    one_timeline(read_episodes(path, options, note)?).map_err(|error| in_source(&source, error))
}

/// The only one of these episodes.
pub(super) fn one_timeline(mut episodes: Vec<Log>) -> Result<Log> {
    if episodes.len() > 1 {
        let fault =
            format!("the log has {} episodes, and this takes one; keep the rows of one, or pass ", episodes.len());
        return Err(Error::Setting(message![fault, no_episodes(), " to merge them by their times"]));
    }
    Ok(episodes.remove(0))
}

/// As [`read_log`], with one log for each value of the `episode` column, in the order of their first rows. A file
/// without that column is one episode.
pub fn read_episodes(path: impl AsRef<Path>, options: &LogOptions, mut note: impl FnMut(String)) -> Result<Vec<Log>> {
    let (path, source) = (path.as_ref(), path.as_ref().display().to_string());
    let file = File::open(path).map_err(Error::io(path))?;
    let metadata = file.metadata().map_err(Error::io(path))?;
    if metadata.is_dir() {
        return Err(Error::io(path)(ErrorKind::IsADirectory.into()));
    }
    ensure!(
        metadata.len() <= MAX_BYTES,
        "{source}: the file is over 2 GiB; split it, or stream it through `kg-memory filter --log -`"
    );
    let mut note = |message| note(format!("{source}: {message}"));
    let episodes = collect(options, &mut note, |sink| read_rows(file, options, sink));
    let mut episodes = episodes.map_err(|error| in_source(&source, error))?;
    episodes.iter_mut().for_each(|log| log.file = Some(path.to_owned()));
    Ok(episodes)
}

/// A row, with the places of the texts of its time and of any `until`.
struct PlacedRow {
    row: LogRow,
    time: u32,
    until: Option<u32>,
}

/// The rows of one episode. It has its own names, so that nothing which takes one log can merge two.
#[derive(Default)]
struct EpisodeRows {
    episode: Option<Arc<str>>,
    names: Names,
    rows: Vec<PlacedRow>,
}

fn late_column(position: Position, column: &str) -> Error {
    Error::Invalid(format!("{position} has {column} and the first row has none; give that one too"))
}

/// The time of a row's `until`, which must be after the row's own.
fn checked_until(position: Position, time: Time, until: Time) -> Result<Time> {
    if until.billionths <= time.billionths {
        let fault = format!(
            "{position}: the until, {}, is not after the time, {}; correct it, or pass ",
            label(until),
            label(time)
        );
        return Err(Error::Setting(message![
            fault,
            Setting("columns", "until=".into()),
            " if that column is something else"
        ]));
    }
    Ok(until)
}

/// The episodes of the rows that `read` hands on. There is one at least.
pub(super) fn collect(
    options: &LogOptions,
    note: &mut dyn FnMut(String),
    read: impl FnOnce(Sink<'_>) -> Result<()>,
) -> Result<Vec<Log>> {
    let (mut clock, mut asks) = (TimeReader::new(options)?, Questions::NextStep);
    let mut texts = Vec::<(Position, String)>::new();
    let (mut episodes, mut places) = (Vec::<EpisodeRows>::new(), HashMap::new());
    let mut place = 0;
    let mut time = 0;
    let row = &mut |row: RawRow<'_>| {
        // Neighbouring rows mostly share their time and their episode, which are then read once.
        if texts.get(time).is_none_or(|(_, text)| text != row.time) {
            time = texts.len();
            texts.push((row.position, row.time.to_owned()));
        }
        let until = row.until.map(|_| texts.len() as u32);
        texts.extend(row.until.map(|text| (row.position, text.to_owned())));
        if episodes.get(place).is_none_or(|last| last.episode.as_deref() != row.episode) {
            if places.contains_key(&None) {
                return Err(late_column(row.position, "an episode"));
            }
            place = *places.entry(row.episode.map(Arc::from)).or_insert_with_key(|episode| {
                episodes.push(EpisodeRows { episode: episode.clone(), ..Default::default() });
                episodes.len() - 1
            });
        }
        let EpisodeRows { names, rows, .. } = &mut episodes[place];
        asks = row.asks;
        let row = row.meaning(|text| names.intern(text), |[h, r, t]| Fact::new(h, r, t));
        rows.push(PlacedRow { row, time: time as u32, until });
        Ok(())
    };
    read(Sink { row, note })?;
    let times = clock.read(&texts)?;
    ensure!(!episodes.is_empty(), "the log has no rows");
    let time_at = |place: u32| times[place as usize];
    let step_of = |row: &PlacedRow| options.step_of(time_at(row.time));
    let logs = episodes.into_iter().map(|EpisodeRows { episode, names, mut rows }| {
        for (time, until) in rows.iter().filter_map(|row| Some((row.time, row.until?))) {
            checked_until(texts[until as usize].0, time_at(time), time_at(until))?;
        }
        rows.sort_by_key(|row| time_at(row.time).billionths);
        let steps = rows.chunk_by(|a, b| a.time == b.time || step_of(a) == step_of(b)).map(|rows| {
            let time = step_of(&rows[0]);
            let ends = LogStep::ends_of(rows.iter().map(|each| (&each.row, each.until.map(time_at))));
            let step = LogStep::from_rows(label(time), Some(time), rows.iter().map(|each| each.row));
            LogStep { episode: episode.clone(), ends, ..step }
        });
        let mut log = Log::new(names, steps.collect(), asks)?;
        log.step_size = Some(options.step_size());
        Ok(log)
    });
    let mut logs = logs.collect::<Result<Vec<_>>>()?;
    Log::share_vocabulary(&mut logs);
    let names = twins(logs.iter().flat_map(|log| log.names().iter()));
    let episodes = twins(logs.iter().filter_map(Log::episode)).map(|twins| format!("the episodes {twins}"));
    names.into_iter().chain(episodes).for_each(note);
    Ok(logs)
}

/// A warning of the first two of these names that are probably one, spelled in two ways.
pub(crate) fn twins<'a>(mut names: impl Iterator<Item = &'a str>) -> Option<String> {
    let plain = |name: &str| {
        // A spreadsheet or a DataFrame may turn the id 38 into 38.0 or 3.8E+01.
        let number = name.contains('.').then(|| name.parse::<f64>().ok()).flatten().filter(|n| n.fract() == 0.0);
        number.map_or_else(|| name.to_lowercase(), |number| number.to_string())
    };
    let mut seen = HashMap::new();
    let (a, b) =
        names.find_map(|name| Some((seen.insert(plain(name.trim()), name).filter(|&twin| twin != name)?, name)))?;
    let how = if a.trim().to_lowercase() == b.trim().to_lowercase() {
        "letter case or spaces"
    } else {
        "how a number is written"
    };
    Some(format!("{a:?} and {b:?} differ only in {how}, and count as two names"))
}

/// Reads a log as it arrives, and hands on each step as soon as a later time shows that it is
/// complete. Steps must not go backwards. `source` names the input in messages. With each step comes
/// [`Questions::Listed`] if the log has a kind column.
///
/// The rows of an episode must come together. Whenever [`LogStep::episode`] changes, start from an empty memory.
pub fn stream_log(
    input: impl Read,
    source: &str,
    options: &LogOptions,
    mut note: impl FnMut(String),
    mut each: impl FnMut(&TextStep, Questions) -> Result<()>,
) -> Result<()> {
    let mut hand_on = |rows: &mut Vec<(i128, _, _)>, (step, asks), episode| {
        rows.sort_by_key(|&(time, ..)| time);
        let ends = TextStep::ends_of(rows.iter().map(|(_, row, until)| (row, *until)));
        let step = TextStep::from_rows(label(step), Some(step), rows.drain(..).map(|(_, row, _)| row));
        each(&TextStep { episode, ends, ..step }, asks)
    };
    // The digests are those of every episode that has begun.
    let (mut episode, mut begun) = (None::<Arc<str>>, HashSet::new());
    let (mut clock, mut texts) = (TimeReader::new(options)?, Vec::<(Position, String)>::new());
    let (mut rows, mut times, mut now) = (Vec::new(), Vec::new(), None);
    let row = &mut |row: RawRow<'_>| {
        let RawRow { position, time: text, asks, .. } = row;
        if texts.last().is_none_or(|(_, last)| last != text) {
            // Rival spellings are compared on the order of this time and the one before.
            texts.drain(..texts.len().saturating_sub(usize::from(clock.spellings.len() > 1)));
            texts.push((position, text.to_owned()));
            times = clock.read(&texts)?;
        }
        let time = times[times.len() - 1];
        let step = options.step_of(time);
        if row.episode != episode.as_deref() {
            let ended = std::mem::replace(&mut episode, row.episode.map(Arc::from));
            if let Some(last @ (_, asked)) = now.take() {
                if ended.is_none() || asked != asks {
                    return Err(late_column(position, if ended.is_none() { "an episode" } else { "a kind" }));
                }
                hand_on(&mut rows, last, ended)?;
            }
            ensure!(
                begun.insert(digest(&row.episode)),
                "{position}: the episode {:?} has ended; sort the rows by episode, or give them as a file",
                row.episode.unwrap_or_default()
            );
        }
        if let Some((before, asked)) = now.replace((step, asks)).filter(|&before| before != (step, asks)) {
            if asked != asks {
                return Err(late_column(position, "a kind"));
            }
            hand_on(&mut rows, (before, asks), episode.clone())?;
            ensure!(step > before, "{position}: time goes backwards at {text}; sort the rows, or give them as a file");
        }
        if rows.len() >= MAX_STREAMED_ROWS {
            return Err(crowded_step(format!("{position}: the step has over {MAX_STREAMED_ROWS} rows")));
        }
        let mut read_until = |text: &str| checked_until(position, time, clock.read_ahead(position, text)?);
        let until = row.until.map(&mut read_until).transpose()?;
        rows.push((time.billionths, row.meaning(str::to_owned, |fact| fact), until));
        Ok(())
    };
    let note = &mut |message| note(format!("{source}: {message}"));
    read_rows(input, options, Sink { row, note }).map_err(|error| in_source(source, error))?;
    hand_on(&mut rows, now.ok_or_else(|| Error::Invalid(format!("{source}: the log has no rows")))?, episode)
}
