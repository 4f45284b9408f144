//! Bytes that are no file of their own: rows in memory, or a member of an archive.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use tempfile::SpooledTempFile;

/// More of an archive than this goes to a temporary file, which has no name and so cannot be left behind.
const MEMORY_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub(crate) enum Held {
    InMemory(Arc<[u8]>),
    Unpacked(Store, Range<u64>),
}

/// The members of one archive, one after the other.
#[derive(Clone)]
pub(crate) struct Store(Arc<Mutex<SpooledTempFile>>);

impl Store {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(SpooledTempFile::new(MEMORY_BYTES))))
    }

    pub fn keep(&self, bytes: &mut impl Read) -> io::Result<Held> {
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let start = file.seek(SeekFrom::End(0))?;
        Ok(Held::Unpacked(self.clone(), start..start + io::copy(bytes, &mut *file)?))
    }
}

impl Held {
    pub fn reader(&self) -> Box<dyn Read + Send> {
        match self.clone() {
            Self::InMemory(bytes) => Box::new(io::Cursor::new(bytes)),
            Self::Unpacked(store, left) => Box::new(Member { store, left }),
        }
    }
}

struct Member {
    store: Store,
    left: Range<u64>,
}

impl Read for Member {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.store.0.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.left.start))?;
        let count = (&mut *file).take(self.left.end - self.left.start).read(buffer)?;
        self.left.start += count as u64;
        Ok(count)
    }
}
