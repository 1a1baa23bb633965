//! An entry as one line for a prompt.

use std::fmt::{self, Write};

use super::Stored;

/// The fact, and its source if it has one: `(ann, lives_in, oslo) from "I moved to Oslo."`.
///
/// Line breaks and control characters become spaces, and quotes in the source are escaped, so that no text can pass for
/// another entry's line.
impl fmt::Display for Stored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (head, relation, tail) = self.fact.parts();
        for piece in ["(", head, ", ", relation, ", ", tail, ")"] {
            piece.chars().try_for_each(|c| f.write_char(harmless(c)))?;
        }
        let Some(source) = &self.source else { return Ok(()) };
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
