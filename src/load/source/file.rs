//! A file to be read, as UTF-8 text whatever it is stored as.

use std::fs::{self, File};
use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::held::Held;
use super::pasted::after_remarks;
use super::pipe::Pipe;
use super::text::{self, Text};
use crate::dataset::SourceId;

use super::hints::Hints;
use super::progress::{Pass, Progress};
use crate::limits::{self, HEAD_BYTES};

/// The text of a file that holds no measurements, decoded as those are.
pub(crate) fn text_of(path: &Path) -> io::Result<String> {
    InputFile::new(path.into())?.whole()
}

pub(crate) struct InputFile {
    /// Absolute, so that a format can look at the folders above the input.
    pub path: PathBuf,
    pub source: SourceId,
    pub hints: Hints,
    /// The start of the text, for recognition only: it may end in mid-line, and is empty by `read`.
    pub head: String,
    /// As stored. That of a pipe is known from `prepare` on.
    pub bytes: u64,
    /// What its source should say of how it was opened.
    pub notes: Vec<String>,
    /// Other text may stand between the parts that its format reads.
    pub is_printout: bool,
    /// The files that make it up, if it is the folder of a table.
    pub parts: Vec<PathBuf>,
    /// What each of them holds, if they lie in an archive.
    held: Vec<Held>,
    /// It unpacks to far more than `bytes`.
    pub is_packed_and_long: bool,
    longest_line: u64,
    pipe: Option<Pipe>,
    read: Pass,
    hashed: Pass,
}

impl InputFile {
    pub fn new(path: PathBuf) -> io::Result<Self> {
        let metadata = fs::metadata(&path)?;
        if metadata.is_file() {
            Self::with_head(path, metadata.len(), None, vec![])
        } else {
            let pipe = File::open(&path)?;
            Self::from_pipe(path, pipe)
        }
    }

    pub fn from_pipe(path: PathBuf, pipe: impl Read + Send + 'static) -> io::Result<Self> {
        Self::with_head(path, 0, Some(Pipe::new(pipe)), vec![])
    }

    /// Parts that lie in an archive come with what they hold.
    pub fn of_parts(path: PathBuf, mut parts: Vec<(PathBuf, Option<Held>)>) -> io::Result<Self> {
        parts.sort_by(|a, b| a.0.cmp(&b.0));
        let (parts, held): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let Some(held) = Option::<Vec<Held>>::from_iter(held) else {
            let bytes = parts.iter().map(|part| Ok(fs::metadata(part)?.len())).sum::<io::Result<_>>()?;
            return Self::with_head(path, bytes, None, parts);
        };
        let all = held
            .iter()
            .map(Held::reader)
            .fold(Box::new(io::empty()) as Box<dyn Read + Send>, |all, next| Box::new(all.chain(next)));
        Ok(Self { held, ..Self::with_head(path, 0, Some(Pipe::new(all)), parts)? })
    }

    fn with_head(path: PathBuf, bytes: u64, pipe: Option<Pipe>, parts: Vec<PathBuf>) -> io::Result<Self> {
        let (source, head, read, hashed) = Default::default();
        let longest_line = limits::JSON_LINE_BYTES;
        let mut file = Self {
            path,
            source,
            hints: Hints::default(),
            head,
            bytes,
            notes: Vec::new(),
            is_printout: false,
            parts,
            held: Vec::new(),
            is_packed_and_long: false,
            longest_line,
            pipe,
            read,
            hashed,
        };
        file.head = file.read_head()?;
        if !after_remarks(&file.head).starts_with(['{', '[']) {
            file.longest_line = limits::LINE_BYTES;
        }
        Ok(file)
    }

    pub fn read_head(&self) -> io::Result<String> {
        let mut head = Vec::new();
        self.text()?.take(HEAD_BYTES).read_to_end(&mut head)?;
        Ok(String::from_utf8(head).unwrap_or_else(|it| String::from_utf8_lossy(it.as_bytes()).into()))
    }

    pub fn head_is_whole(&self) -> bool {
        (self.head.len() as u64) < HEAD_BYTES
    }

    /// Readies a recognised file to be read. A pipe may bring `most_piped` bytes.
    pub fn prepare(&mut self, most_piped: u64, progress: &Progress) -> io::Result<()> {
        if !self.head_is_whole() {
            self.is_packed_and_long = self.refuse_bomb()?;
        }
        self.head = String::new();
        self.bytes = self.pipe.as_ref().map_or(Ok(self.bytes), |pipe| pipe.drain(most_piped))?;
        (self.read, self.hashed) = (progress.pass(), progress.pass());
        Ok(())
    }

    /// Reading would find it too, but only after it had spent time and memory on the rows. False if it is not packed.
    fn refuse_bomb(&self) -> io::Result<bool> {
        let mut text = self.text()?;
        let Some(mut expansion) = text.expansion.take() else { return Ok(false) };
        while expansion.is_suspect()
            && let block @ [_, ..] = text.fill_buf()?
        {
            let count = block.len();
            expansion.add(block, 0)?;
            text.consume(count);
        }
        Ok(true)
    }

    fn stored<'a>(&'a self, pass: &'a Pass) -> io::Result<Box<dyn Read + Send + 'a>> {
        Ok(match &self.pipe {
            Some(pipe) => Box::new(Watched { bytes: pipe.reader(), offset: 0, pass }),
            None => {
                let (first, later) = self.parts.split_first().unwrap_or((&self.path, &[]));
                Box::new(Watched { bytes: InTurn { open: File::open(first)?, later }, offset: 0, pass })
            }
        })
    }

    /// The bytes of a pipe or an archive's member, for a format that does not read from the start.
    pub fn piped(&self, part: &Path) -> io::Result<Option<Vec<u8>>> {
        let mut bytes = Vec::new();
        if let Some((_, held)) = self.parts.iter().zip(&self.held).find(|(path, _)| *path == part) {
            return held.reader().read_to_end(&mut bytes).map(|_| Some(bytes));
        }
        self.pipe.as_ref().map(|pipe| pipe.reader().read_to_end(&mut bytes).map(|_| bytes)).transpose()
    }

    /// The whole text, with `\n` line ends and no byte order mark.
    pub fn text(&self) -> io::Result<Text<'_>> {
        text::decode(self.stored(&self.read)?, self.longest_line)
    }

    /// For a format that must hold the text all at once.
    pub fn whole(&self) -> io::Result<String> {
        const REMEDY: &str = "this format is held in memory, so split the file";
        let (mut text, mut bytes) = (self.text()?, Vec::new());
        while let block @ [_, ..] = text.fill_buf()? {
            let count = block.len();
            if (bytes.len() + count) as u64 > limits::DOCUMENT_BYTES {
                return Err(limits::exceeded("its text", limits::DOCUMENT_BYTES, REMEDY));
            }
            bytes.extend_from_slice(block);
            text.consume(count);
        }
        let text = String::from_utf8(bytes).map_err(io::Error::other)?;
        limits::check_json(&text).map_err(io::Error::other).map(|()| text)
    }

    /// Calls `each` with every line that is not blank and its number, from 1.
    pub fn for_each_line(&self, mut each: impl FnMut(u32, &str)) -> io::Result<()> {
        let (mut text, mut line, mut number) = (self.text()?, String::new(), 0u32);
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
        let (mut stored, mut hasher, mut block) =
            (self.stored(&self.hashed)?, Sha256::new(), vec![0; 64 << 10]);
        loop {
            match stored.read(&mut block)? {
                0 => return Ok(hex::encode(hasher.finalize())),
                count => hasher.update(&block[..count]),
            }
        }
    }
}

/// Several files as one, with one open at a time.
struct InTurn<'a> {
    open: File,
    later: &'a [PathBuf],
}

impl Read for InTurn<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match (self.open.read(buffer)?, self.later) {
                (0, [next, later @ ..]) if !buffer.is_empty() => {
                    (self.open, self.later) = (File::open(next)?, later)
                }
                (count, _) => return Ok(count),
            }
        }
    }
}

/// Tells the progress display how far reading has come.
struct Watched<'a, R> {
    bytes: R,
    offset: u64,
    pass: &'a Pass,
}

impl<R: Read> Read for Watched<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        self.offset += count as u64;
        self.pass.reach(self.offset);
        Ok(count)
    }
}
