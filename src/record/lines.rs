//! The lines of an event stream, which may start with a byte order mark and end with CR, LF or both.

use std::io::{BufRead, Take};

use super::client::{Failure, broken};

/// A reply of a million tokens stays under this.
const MOST_BYTES: u64 = 512 << 20;

pub(super) struct Lines<R> {
    body: Take<R>,
    /// An LF that comes next belongs to the last line.
    after_cr: bool,
}

impl<R: BufRead> Lines<R> {
    pub fn new(body: R) -> Self {
        Self { body: body.take(MOST_BYTES), after_cr: false }
    }

    /// It does not wait for what follows a line, since the time of its arrival is measured.
    pub fn next(&mut self) -> Result<Option<String>, Failure> {
        let mut line = Vec::new();
        loop {
            let block = self.body.fill_buf().map_err(|cause| broken("the stream broke off", &cause))?;
            let skipped = usize::from(std::mem::take(&mut self.after_cr) && block.starts_with(b"\n"));
            let end = memchr::memchr2(b'\r', b'\n', &block[skipped..]).map(|at| skipped + at);
            line.extend_from_slice(&block[skipped..end.unwrap_or(block.len())]);
            self.after_cr = end.is_some_and(|at| block[at] == b'\r');
            let taken = end.map_or(block.len(), |at| at + 1);
            self.body.consume(taken);
            if self.body.limit() == 0 {
                return Err(Failure::Unusable(
                    "the reply is over 512 MiB; check that the server heeds `max_tokens`".into(),
                ));
            }
            if end.is_some() || taken == 0 {
                let text = String::from_utf8_lossy(&line).trim_start_matches('\u{feff}').to_owned();
                return Ok((end.is_some() || !line.is_empty()).then_some(text));
            }
        }
    }
}
