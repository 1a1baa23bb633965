//! An entry as one line for a prompt.

use std::fmt::{self, Write};
use std::time::SystemTime;

use super::{Stored, Time};

/// The fact, its days in UTC, and its source if it has one.
///
/// ```text
/// (ann, is_in, oslo) [said 2026-05-08, until 2026-05-12] from "I'm in Oslo until Tuesday."
/// (ann, lives_in, rome) [no longer true, said 2024-01-31, until 2026-02-01]
/// ```
///
/// Line breaks and control characters become spaces, and quotes in the source are escaped, so that no text can pass for
/// another entry's line.
impl fmt::Display for Stored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { current, at, until, .. } = *self;
        Line { fact: self.fact.parts(), source: self.source.as_deref(), current, at, until }.fmt(f)
    }
}

/// What of a [`Stored`] is in its line, for bindings that hold entries in their own form.
#[doc(hidden)]
pub struct Line<'a> {
    pub fact: (&'a str, &'a str, &'a str),
    pub source: Option<&'a str>,
    pub current: bool,
    pub at: Option<SystemTime>,
    pub until: Option<SystemTime>,
}

impl fmt::Display for Line<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (head, relation, tail) = self.fact;
        for piece in ["(", head, ", ", relation, ", ", tail, ")"] {
            piece.chars().try_for_each(|c| f.write_char(harmless(c)))?;
        }
        let mut opening = " [";
        if !self.current {
            write!(f, "{}no longer true", std::mem::replace(&mut opening, ", "))?;
        }
        for (word, time) in [("said", self.at), ("until", self.until)] {
            if let Some(time) = time.and_then(|time| Time::of(time).utc()) {
                write!(f, "{}{word} {}", std::mem::replace(&mut opening, ", "), time.date_naive())?;
            }
        }
        if opening == ", " {
            f.write_char(']')?;
        }
        let Some(source) = self.source else { return Ok(()) };
        f.write_str(" from \"")?;
        for c in source.chars() {
            if matches!(c, '"' | '\\') {
                f.write_char('\\')?;
            }
            f.write_char(harmless(c))?;
        }
        f.write_char('"')
    }
}

/// A space in place of a character that breaks a line, drives a terminal or overrides the direction of writing.
fn harmless(c: char) -> char {
    if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') { ' ' } else { c }
}

/// Counts down the characters written, and fails when none is left.
struct Allowance(usize);

impl Write for Allowance {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 = self.0.checked_sub(text.chars().count()).ok_or(fmt::Error)?;
        Ok(())
    }
}

impl Stored {
    /// The number of characters in its line, unless that is over `most`. It reads no further than that.
    pub(super) fn chars_within(&self, most: usize) -> Option<usize> {
        let mut left = Allowance(most);
        write!(left, "{self}").ok().map(|()| most - left.0)
    }
}
