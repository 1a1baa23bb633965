//! From a log's rows to its steps: all at once from a file, or one by one from a stream.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::clock::Clock;
use super::header::Columns;
use super::rows::Rows;
use super::time::{DateOrder, Reading, StepSize};
use crate::error::ensure;
use crate::fact::Names;
use crate::learning::env::log::{Log, LogStep, MAX_FACTS_PER_STEP, Questions};
use crate::{Error, Result};

/// The largest log file that is read whole.
const MAX_BYTES: u64 = 2 << 30;

/// How to read a log. The default suits most.
#[derive(Clone, Debug, Default)]
pub struct LogOptions {
    /// Headers other than the usual ones.
    pub columns: Columns,
    /// Groups times into steps. Without it, each distinct time is a step.
    pub step: Option<StepSize>,
    /// The order of day and month, for a log whose own dates do not settle it.
    pub dates: Option<DateOrder>,
}

fn in_source<T>(source: &str, result: Result<T>) -> Result<T> {
    result.map_err(|error| Error::Invalid(format!("{source}: {error}")))
}

fn open<R: Read>(input: R, source: &str, options: &LogOptions, note: &mut impl FnMut(String)) -> Result<Rows<R>> {
    let rows = Rows::new(input, &options.columns, options.step.is_some_and(|step| step.for_dates))?;
    rows.shape.titles.iter().for_each(|line| note(format!("{source}: line {line} was passed over as a title")));
    Ok(rows)
}

/// Reads a log file whole; its steps may come in any order. `note` hears of anything passed over.
pub fn read_log(path: impl AsRef<Path>, options: &LogOptions, mut note: impl FnMut(String)) -> Result<Log> {
    let (path, source) = (path.as_ref(), path.as_ref().display().to_string());
    let file = File::open(path).map_err(Error::io(path))?;
    let bytes = file.metadata().map_err(Error::io(path))?.len();
    ensure!(
        bytes <= MAX_BYTES,
        "{source}: the file is over the limit of 2 GiB; split it, or stream it through `filter --log -`"
    );
    let log = in_source(&source, open(file, &source, options, &mut note).and_then(|rows| collect(rows, options)))?;

    let mut spellings = HashMap::new();
    let names = crate::learning::env::Environment::names(&log);
    if let Some((a, b)) = names.iter().find_map(|name| Some((spellings.insert(name.to_lowercase(), name)?, name))) {
        note(format!("{source}: {a:?} and {b:?} differ only in letter case, and count as two names"));
    }
    Ok(log)
}

fn collect(mut rows: Rows<impl Read>, options: &LogOptions) -> Result<Log> {
    let (mut names, mut clock) = (Names::default(), Clock::new(options.step, options.dates));
    // Runs of rows with one time. Their steps are known only once every date has been seen.
    let mut runs: Vec<(Reading, LogStep)> = Vec::new();
    while let Some(row) = rows.next()? {
        if runs.last().is_none_or(|(time, _)| *time != row.time) {
            clock.see(&row)?;
            runs.push((row.time, LogStep::new(vec![], vec![])));
        }
        let (last, [head, relation, tail]) = (runs.len() - 1, &row.names);
        let LogStep { facts, questions, .. } = &mut runs[last].1;
        let fact = names.fact(head, relation, tail);
        if row.is_question { questions.push(fact.into()) } else { facts.push(fact) }
    }
    let mut steps = BTreeMap::new();
    for (time, run) in runs {
        let step = steps
            .entry(clock.step_of(time)?)
            .or_insert_with_key(|&step| LogStep { label: clock.label(step), ..LogStep::new(vec![], vec![]) });
        step.facts.extend(run.facts);
        step.questions.extend(run.questions);
    }
    let questions = if rows.shape.kind.is_some() { Questions::Listed } else { Questions::NextStep };
    Log::new(names, steps.into_values().collect(), questions)
}

/// One step of a log, in text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct TextStep {
    /// Its time.
    pub label: String,
    /// Its facts, as head, relation and tail.
    pub facts: Vec<[String; 3]>,
    /// The questions that the log lists for it.
    pub questions: Vec<[String; 3]>,
}

/// Reads a log as it arrives, and hands on each step as soon as a later time shows that it is
/// complete. Time must not go backwards. `source` names the input in messages.
pub(crate) fn stream_log(
    input: impl Read,
    source: &str,
    options: &LogOptions,
    mut note: impl FnMut(String),
    mut each: impl FnMut(&TextStep) -> Result<()>,
) -> Result<()> {
    let mut rows = in_source(source, open(input, source, options, &mut note))?;
    let (mut clock, mut step, mut now) = (Clock::new(options.step, options.dates), TextStep::default(), None);
    while let Some(row) = in_source(source, rows.next())? {
        let time = in_source(source, clock.see(&row).and_then(|()| clock.step_of(row.time)))?;
        if now != Some(time) {
            if let Some(now) = now {
                each(&step)?;
                let (line, text, before) = (row.line, row.time_text, &step.label);
                ensure!(
                    time > now,
                    "{source}: line {line}: time goes backwards, from {before} to {text}; sort the rows, or give them as a file"
                );
            }
            (now, step) = (Some(time), TextStep { label: clock.label(time), ..TextStep::default() });
        }
        let list = if row.is_question { &mut step.questions } else { &mut step.facts };
        list.push(row.names.map(String::from));
        ensure!(
            list.len() <= MAX_FACTS_PER_STEP,
            "{source}: line {}: the step has over {MAX_FACTS_PER_STEP} rows; use finer steps",
            row.line
        );
    }
    ensure!(now.is_some(), "{source}: the log has no rows");
    each(&step)
}
