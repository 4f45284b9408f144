//! What comes through a pipe can be read only once, so it is kept: in memory while it is small, then on disk.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::SpooledTempFile;

use crate::limits;

const MEMORY_BYTES: usize = 16 << 20;

pub(super) struct Pipe(Mutex<Spool>);

struct Spool {
    /// `None` once it has ended.
    source: Option<Box<dyn Read + Send>>,
    kept: SpooledTempFile,
    length: u64,
}

impl Pipe {
    pub fn new(source: impl Read + Send + 'static) -> Self {
        let kept = SpooledTempFile::new(MEMORY_BYTES);
        Self(Mutex::new(Spool { source: Some(Box::new(source)), kept, length: 0 }))
    }

    fn spool(&self) -> MutexGuard<'_, Spool> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes no more from the pipe than is asked for, so that one without an end can be judged by its start.
    pub fn reader(&self) -> impl Read + Send + '_ {
        Reader { pipe: self, offset: 0 }
    }

    /// Waits for the end of the pipe, and gives its length.
    pub fn drain(&self, limit: u64) -> io::Result<u64> {
        let (mut spool, mut block) = (self.spool(), vec![0; 64 << 10]);
        while spool.length <= limit {
            if spool.pull(&mut block)? == 0 {
                return Ok(spool.length);
            }
        }
        Err(limits::exceeded("what came through the pipe", limit, "gzip it, or save it to a file"))
    }
}

impl Spool {
    fn pull(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.as_mut().map_or(Ok(0), |source| source.read(buffer))?;
        if count == 0 && !buffer.is_empty() {
            self.source = None;
        }
        let kept = self.kept.seek(SeekFrom::End(0)).and_then(|_| self.kept.write_all(&buffer[..count]));
        kept.map_err(|cause| {
            io::Error::other(format!(
                "the pipe cannot be kept in a temporary file ({cause}); set TMPDIR to a folder with room"
            ))
        })?;
        self.length += count as u64;
        Ok(count)
    }
}

struct Reader<'a> {
    pipe: &'a Pipe,
    offset: u64,
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut spool = self.pipe.spool();
        let count = if self.offset < spool.length {
            spool.kept.seek(SeekFrom::Start(self.offset))?;
            spool.kept.read(buffer)?
        } else {
            spool.pull(buffer)?
        };
        self.offset += count as u64;
        Ok(count)
    }
}
