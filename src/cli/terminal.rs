//! Results on standard output; progress and messages on standard error.

use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use indicatif::{FormattedDuration, ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

use crate::experiment::{Event, Score};
use crate::{Error, Result};

const TICKS: u64 = 10_000;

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

/// Reports an error, if there is one, and gives the process's status.
pub fn exit_code(result: Result<()>) -> ExitCode {
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(Error::Io { source, .. }) if source.kind() == ErrorKind::BrokenPipe => ExitCode::from(141),
        Err(Error::Interrupted) => ExitCode::from(130),
        Err(error) => {
            note(format_args!("error: {error}"));
            ExitCode::FAILURE
        }
    }
}

/// A score in words.
pub(super) fn describe(Score { mean, std, questions, .. }: &Score) -> String {
    let questions_text = format!("{questions:.1}");
    format!(
        "{mean:.3} ± {std:.3} of {} questions ({:.2}%)",
        questions_text.trim_end_matches(".0"),
        100.0 * mean / questions.max(1.0)
    )
}

/// A progress bar with the time left. It shows only on a terminal.
#[derive(Debug)]
pub struct Progress(ProgressBar);

impl Progress {
    /// A bar with this label.
    pub fn new(label: &str) -> Self {
        let left = |state: &ProgressState, out: &mut dyn std::fmt::Write| {
            let (done, spent) = (f64::from(state.fraction()), state.elapsed().as_secs_f64());
            let left = Duration::try_from_secs_f64(spent * (1.0 - done) / done).map(FormattedDuration);
            let _ = write!(out, "{}", left.map_or_else(|_| "--:--:--".to_owned(), |left| left.to_string()));
        };
        let style =
            ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%  {left} left").expect("a valid template");
        let bar =
            ProgressBar::new(TICKS).with_style(style.with_key("left", left)).with_finish(ProgressFinish::AndClear);
        Self(bar.with_message(label.to_owned()))
    }

    /// Shows this share as done.
    pub fn set(&self, share: f64) {
        self.0.set_position((share * TICKS as f64) as u64);
    }

    /// Prints a line of the result above the bar.
    pub fn say(&self, line: impl std::fmt::Display) -> Result<()> {
        self.0.suspend(|| say(line))
    }

    /// Shows an experiment's progress, and reports its saved and damaged runs.
    pub fn follow(&self, event: &Event<'_>) {
        match *event {
            Event::Progress(share) => self.set(share),
            Event::Damaged(error) => self.0.suspend(|| note(format_args!("{error}. Computing that run again."))),
            Event::Planned { reused: reused @ 1.., missing } => {
                self.0.suspend(|| note(format_args!("Reusing {reused} saved runs; {} to do.", missing.len())));
            }
            _ => {}
        }
    }
}
