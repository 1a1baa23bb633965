//! A reader with one kind of line end, so that lines can be counted, and a limit on their length.

use std::io::{self, Read};

const MAX_LINE: usize = 1 << 20;

/// Turns CRLF and CR into LF. It never waits for more than its source has ready.
pub(super) struct Lines<R> {
    source: R,
    after_cr: bool,
    line: u64,
    length: usize,
}

impl<R> Lines<R> {
    pub fn new(source: R) -> Self {
        Self { source, after_cr: false, line: 1, length: 0 }
    }
}

impl<R: Read> Read for Lines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (read, mut kept) = (self.source.read(buffer)?, 0);
            for at in 0..read {
                let byte = buffer[at];
                if std::mem::replace(&mut self.after_cr, byte == b'\r') && byte == b'\n' {
                    continue;
                }
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                (self.line, self.length) =
                    if buffer[kept] == b'\n' { (self.line + 1, 0) } else { (self.line, self.length + 1) };
                kept += 1;
                if self.length > MAX_LINE {
                    return Err(io::Error::other(format!(
                        "line {} is longer than the limit of 1 MiB; is this a table?",
                        self.line
                    )));
                }
            }
            if kept > 0 || read == 0 {
                return Ok(kept);
            }
        }
    }
}
