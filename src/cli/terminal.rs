//! Results on standard output; progress and messages on standard error.

use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{FormattedDuration, ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

use crate::experiment::Event;
use crate::job::Watch;
use crate::{Error, Piece, Result};

const TICKS: u64 = 10_000;
/// Without a terminal, lines of progress come at twice the time of the last, within these bounds.
const FIRST_LINE: Duration = Duration::from_secs(2);
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

/// Prints text, and flushes it.
pub(super) fn emit(text: &str) -> Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(text.as_bytes()).and_then(|()| out.flush()).map_err(Error::io(Path::new("standard output")))
}

/// Prints a line of the result. Unlike `println!`, it does not panic when the reader has gone.
pub fn say(line: impl std::fmt::Display) -> Result<()> {
    emit(&format!("{line}\n"))
}

/// Prints a message. If nobody is listening, the work goes on.
pub(super) fn note(message: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "{message}");
}

/// Prints a job's notes, and shows no progress.
pub(super) struct Notes;

impl Watch for Notes {
    fn note(&self, message: String) {
        note(message);
    }
}

impl Watch for Progress {
    fn progress(&self, share: f64) {
        self.set(share);
    }
}

/// A message with its settings as flags, ready to paste into a shell.
pub(super) fn with_flags(message: &[Piece]) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || "%/.,:=_-".contains(letter);
    let spell = |piece: &Piece| match piece {
        Piece::Text(text) => text.clone(),
        Piece::Key(key) => format!("--{key}"),
        Piece::Setting(key, value) if value.chars().all(is_plain) => format!("--{key} {value}"),
        Piece::Setting(key, value) => format!("--{key} '{}'", value.replace('\'', r"'\''")),
        Piece::Separator => " ".into(),
    };
    message.iter().map(spell).collect()
}

/// Reports an error, if there is one, and gives the process's status.
pub fn exit_code(result: Result<()>) -> ExitCode {
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(Error::Io { source, .. }) if source.kind() == ErrorKind::BrokenPipe => ExitCode::from(141),
        Err(Error::Interrupted) => ExitCode::from(130),
        Err(Error::Setting(message)) => {
            note(format_args!("error: {}", with_flags(&message)));
            ExitCode::FAILURE
        }
        Err(error) => {
            note(format_args!("error: {error}"));
            ExitCode::FAILURE
        }
    }
}

/// Progress with the time left: a bar on a terminal, and elsewhere a line now and then.
#[derive(Debug)]
pub struct Progress {
    bar: ProgressBar,
    started: Instant,
    /// The share that was done at the start, as when a run is resumed.
    head_start: Arc<OnceLock<f64>>,
    next_line: Mutex<Duration>,
}

fn time_left(spent: Duration, head_start: Option<&f64>, done: f64) -> String {
    let left = Duration::try_from_secs_f64(spent.as_secs_f64() * (1.0 - done) / (done - head_start.unwrap_or(&0.0)));
    left.map_or_else(|_| "--:--:--".to_owned(), |left| FormattedDuration(left).to_string())
}

impl Progress {
    /// Progress with this label.
    pub fn new(label: &str) -> Self {
        let head_start = Arc::new(OnceLock::new());
        let first = Arc::clone(&head_start);
        let left = move |state: &ProgressState, out: &mut dyn std::fmt::Write| {
            let _ = out.write_str(&time_left(state.elapsed(), first.get(), state.fraction().into()));
        };
        let style =
            ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%  {left} left").expect("a valid template");
        let bar =
            ProgressBar::new(TICKS).with_style(style.with_key("left", left)).with_finish(ProgressFinish::AndClear);
        let bar = bar.with_message(label.to_owned());
        Self { bar, started: Instant::now(), head_start, next_line: Mutex::new(FIRST_LINE) }
    }

    /// Shows this share as done.
    pub fn set(&self, share: f64) {
        let head_start = self.head_start.get_or_init(|| share);
        self.bar.set_position((share * TICKS as f64) as u64);
        let (spent, mut due) = (self.started.elapsed(), self.next_line.lock().unwrap_or_else(PoisonError::into_inner));
        if spent >= *due && self.bar.is_hidden() {
            *due = spent + spent.min(LONGEST_SILENCE);
            let left = time_left(spent, Some(head_start), share);
            note(format_args!("{}: {:.0}% done, {left} left", self.bar.message(), 100.0 * share));
        }
    }

    /// Prints a line of the result above the bar.
    pub fn say(&self, line: impl std::fmt::Display) -> Result<()> {
        self.bar.suspend(|| say(line))
    }

    /// Shows an experiment's progress, and reports its saved and damaged runs.
    pub fn follow(&self, event: &Event<'_>) {
        match *event {
            Event::Progress(share) => self.set(share),
            Event::Damaged(error) => self.bar.suspend(|| note(format_args!("{error}. Computing that run again."))),
            Event::Planned { reused: reused @ 1.., missing } => {
                self.bar.suspend(|| note(format_args!("Reusing {reused} saved runs; {} to do.", missing.len())));
            }
            _ => {}
        }
    }
}
