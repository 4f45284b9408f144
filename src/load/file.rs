//! A file to be read, as UTF-8 text whatever it is stored as.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::PathBuf;

use crate::dataset::SourceId;

const HEAD_BYTES: u64 = 256 * 1024;

pub(super) struct InputFile {
    /// Absolute, so that a format can look at the folders above the input.
    pub path: PathBuf,
    pub source: SourceId,
    /// The start of the text, for recognition only: it may end in mid-line, and is empty by `read`.
    pub head: String,
}

impl InputFile {
    pub fn new(path: PathBuf) -> io::Result<Self> {
        let mut head = Vec::new();
        File::open(&path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
        let head = String::from_utf8_lossy(&head).into_owned();
        Ok(Self { path, source: SourceId::default(), head })
    }

    pub fn open(&self) -> io::Result<Box<dyn BufRead + Send + '_>> {
        Ok(Box::new(BufReader::new(File::open(&self.path)?)))
    }

    /// Calls `each` with every line that is not blank and its number, from 1.
    pub fn for_each_line(&self, mut each: impl FnMut(u32, &str)) -> io::Result<()> {
        for (line, number) in self.open()?.lines().zip(1..) {
            let line = line?;
            if !line.trim().is_empty() {
                each(number, &line);
            }
        }
        Ok(())
    }
}
