//! Standard output and standard error.

use std::io::{self, Write};
use std::process::ExitCode;

use super::progress;
use crate::dataset::words::{printable, without_commands};
use crate::error::Error;

/// Writes to standard error, where a failure has no one left to tell.
pub(super) fn tell(message: &str) {
    let plain: String = message.chars().map(|c| if c == '\n' { c } else { printable(c) }).collect();
    progress::suspend(|| drop(writeln!(io::stderr(), "{}", without_commands(&plain))));
}

pub(super) fn fail(error: Error) -> ExitCode {
    tell(&format!("error: {error}"));
    ExitCode::from(2)
}

/// Writes to standard output. A reader that has seen enough and closed the pipe is no error.
pub(super) fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    progress::finish();
    let mut out = io::BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::io("write", "standard output")(cause))
        }
        _ => Ok(()),
    }
}

pub(super) fn print(text: &str) -> Result<(), Error> {
    to_stdout(|out| out.write_all(without_commands(text).as_bytes()))
}
