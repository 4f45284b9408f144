//! Unpacks gzip, and refuses a small file that would unpack to more than memory holds.

use std::io::{self, BufReader, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use flate2::bufread::MultiGzDecoder;

use crate::limits::{EXPANSION, FREELY_UNPACKED_BYTES, FREELY_UNPACKED_LINES};

pub(super) const MAGIC: [u8; 2] = [0x1f, 0x8b];
/// Before so much text, what the decoder has read ahead hides the ratio.
const SETTLED_BYTES: u64 = 4 << 20;

pub(super) fn unpack<R: Read>(packed: R) -> (impl Read, Expansion) {
    let expansion = Expansion::default();
    let counted = Counted { packed, bytes: expansion.packed.clone() };
    (Gunzip(MultiGzDecoder::new(BufReader::new(counted))), expansion)
}

/// The text that was taken from a gzip file so far, against the bytes that it was packed in.
#[derive(Default)]
pub(crate) struct Expansion {
    packed: Arc<AtomicU64>,
    bytes: u64,
    lines: u64,
}

impl Expansion {
    pub fn add(&mut self, text: &[u8], lines: usize) -> io::Result<()> {
        (self.bytes, self.lines) = (self.bytes + text.len() as u64, self.lines + lines as u64);
        let is_large = self.bytes > FREELY_UNPACKED_BYTES || self.lines > FREELY_UNPACKED_LINES;
        if is_large && self.is_steep() {
            let message = format!(
                "it unpacks to over the limit of {EXPANSION} times its size, which measurements do not; \
                 if it is sound, unpack it first"
            );
            return Err(io::Error::new(io::ErrorKind::InvalidData, message));
        }
        Ok(())
    }

    /// Whether the file may yet prove to be a bomb from its start.
    pub fn is_suspect(&self) -> bool {
        self.bytes < SETTLED_BYTES || self.is_steep()
    }

    fn is_steep(&self) -> bool {
        self.bytes > EXPANSION * self.packed.load(Relaxed)
    }
}

struct Counted<R> {
    packed: R,
    bytes: Arc<AtomicU64>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.packed.read(buffer).inspect(|&count| _ = self.bytes.fetch_add(count as u64, Relaxed))
    }
}

struct Gunzip<R>(R);

impl<R: Read> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|cause| {
            let message = format!("its gzip data is damaged or cut short ({cause}); copy it again");
            io::Error::new(cause.kind(), message)
        })
    }
}
