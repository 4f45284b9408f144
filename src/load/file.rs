//! A file to be read, as UTF-8 text whatever it is stored as.

use std::fs::{self, File};
use std::io::{self, BufRead, Read};
use std::path::PathBuf;

use sha2::{Digest, Sha256};

use super::text;
use crate::dataset::SourceId;

const HEAD_BYTES: u64 = 256 * 1024;

pub(super) struct InputFile {
    /// Absolute, so that a format can look at the folders above the input.
    pub path: PathBuf,
    pub source: SourceId,
    /// The start of the text, for recognition only: it may end in mid-line, and is empty by `read`.
    pub head: String,
    /// What came through a pipe, which can be read only once.
    piped: Option<Vec<u8>>,
}

impl InputFile {
    pub fn new(path: PathBuf) -> io::Result<Self> {
        if fs::metadata(&path)?.is_file() {
            Self::with_head(path, None)
        } else {
            let pipe = File::open(&path)?;
            Self::from_pipe(path, pipe)
        }
    }

    pub fn from_pipe(path: PathBuf, pipe: impl Read) -> io::Result<Self> {
        const MAX_BYTES: u64 = 1 << 30;
        let mut bytes = Vec::new();
        let mut pipe = pipe.take(MAX_BYTES);
        pipe.read_to_end(&mut bytes)?;
        if pipe.into_inner().read(&mut [0])? > 0 {
            return Err(io::Error::other("over 1 GiB came through the pipe; gzip it, or save it to a file"));
        }
        Self::with_head(path, Some(bytes))
    }

    fn with_head(path: PathBuf, piped: Option<Vec<u8>>) -> io::Result<Self> {
        let mut file = Self { path, source: SourceId::default(), head: String::new(), piped };
        let mut head = Vec::new();
        file.open()?.take(HEAD_BYTES).read_to_end(&mut head)?;
        file.head = String::from_utf8_lossy(&head).into_owned();
        Ok(file)
    }

    pub fn head_is_whole(&self) -> bool {
        (self.head.len() as u64) < HEAD_BYTES
    }

    fn stored(&self) -> io::Result<Box<dyn Read + Send + '_>> {
        Ok(match &self.piped {
            Some(bytes) => Box::new(bytes.as_slice()),
            None => Box::new(File::open(&self.path)?),
        })
    }

    /// The whole text, with `\n` line ends and no byte order mark.
    pub fn open(&self) -> io::Result<Box<dyn BufRead + Send + '_>> {
        Ok(Box::new(text::decode(self.stored()?)?))
    }

    /// Calls `each` with every line that is not blank and its number, from 1.
    pub fn for_each_line(&self, mut each: impl FnMut(u32, &str)) -> io::Result<()> {
        let (mut text, mut line, mut number) = (self.open()?, String::new(), 0u32);
        while text.read_line(&mut line)? > 0 {
            number = number.saturating_add(1);
            if !line.trim().is_empty() {
                each(number, line.strip_suffix('\n').unwrap_or(&line));
            }
            line.clear();
        }
        Ok(())
    }

    /// Of the bytes as stored, so that `sha256sum` agrees.
    pub fn sha256(&self) -> io::Result<String> {
        let (mut stored, mut hasher, mut block) = (self.stored()?, Sha256::new(), vec![0; 64 << 10]);
        loop {
            match stored.read(&mut block)? {
                0 => return Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()),
                count => hasher.update(&block[..count]),
            }
        }
    }
}
