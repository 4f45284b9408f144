//! Unpacks gzip, zstd, xz and bzip2, and refuses a small file that would unpack to more than memory holds.

use std::io::{self, BufReader, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bzip2::bufread::MultiBzDecoder;
use flate2::bufread::MultiGzDecoder;
use lzma_rust2::XzReader;

use crate::limits::{EXPANSION, FREELY_UNPACKED_BYTES, FREELY_UNPACKED_LINES};

pub(super) type Bytes<'a> = Box<dyn Read + Send + 'a>;

/// So many bytes show how a file is packed.
pub(super) const MAGIC_BYTES: u64 = 10;
/// The memory that an xz file may ask for, in KiB. `xz -9` takes 65 MiB.
const XZ_MEMORY: u32 = 256 << 10;
/// Before so much text, what the decoder has read ahead hides the ratio.
const SETTLED_BYTES: u64 = 4 << 20;

/// What `packed` holds, which begins with `start`. Bytes that are not packed come back as they are.
pub(super) fn unpack<'a>(start: &[u8], packed: Bytes<'a>) -> io::Result<(Bytes<'a>, Option<Expansion>)> {
    let expansion = Expansion::default();
    let counted = |packed| BufReader::new(Counted { packed, bytes: expansion.packed.clone() });
    let (kind, bytes): (_, Bytes) = match start {
        [0x1f, 0x8b, ..] => ("gzip", Box::new(MultiGzDecoder::new(counted(packed)))),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => ("zstd", Box::new(zstd::Decoder::with_buffer(counted(packed))?)),
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => {
            ("xz", Box::new(XzReader::new_mem_limit(counted(packed), true, XZ_MEMORY)))
        }
        [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', b'&', b'S', b'Y'] => {
            ("bzip2", Box::new(MultiBzDecoder::new(counted(packed))))
        }
        _ => return Ok((packed, None)),
    };
    Ok((Box::new(Unpacking { kind, bytes }), Some(expansion)))
}

/// The text that was taken from a packed file so far, against the bytes that it was packed in.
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

struct Unpacking<'a> {
    kind: &'static str,
    bytes: Bytes<'a>,
}

impl Read for Unpacking<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.read(buffer).map_err(|cause| {
            let message = format!("its {} data is damaged or cut short ({cause}); copy it again", self.kind);
            io::Error::new(cause.kind(), message)
        })
    }
}
