//! Stored bytes as a stream of UTF-8 with `\n` line ends.

use std::io::{self, BufRead, Cursor, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::packed::{self, Bytes, Expansion};
use crate::limits;

const BLOCK_BYTES: u64 = 64 << 10;
/// So many bytes from the first that is not ASCII show the encoding.
const TELLING_BYTES: usize = 4096;

/// Unpacks and decodes `stored`.
pub(crate) fn decode<'a>(stored: Bytes<'a>, longest_line: u64) -> io::Result<Text<'a>> {
    let (bytes, expansion) = unpacked(stored)?;
    Ok(Text { expansion, ..Text::new(Box::new(decoded(bytes)?), longest_line) })
}

pub(super) fn unpacked(stored: Bytes<'_>) -> io::Result<(Bytes<'_>, Option<Expansion>)> {
    let (start, bytes) = peek(stored, packed::MAGIC_BYTES)?;
    packed::unpack(&start, bytes)
}

/// UTF-8 from bytes in the encoding that their byte order mark, or else their head, shows.
pub(crate) fn decoded<'a>(bytes: Bytes<'a>) -> io::Result<impl Read + Send + 'a> {
    let (head, bytes) = peek(bytes, limits::HEAD_BYTES)?;
    let telling = &head[..head.len().min(Encoding::ascii_valid_up_to(&head) + TELLING_BYTES)];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(telling, false);
    // A few accents fit many encodings. The country makes Windows-1252 the likeliest.
    let encoding = detector.guess(Some(b"uk"), Utf8Detection::Allow);
    Ok(DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding))
        .bom_override(true)
        .strip_bom(true)
        .build(bytes))
}

pub(super) fn peek(mut bytes: Bytes<'_>, count: u64) -> io::Result<(Vec<u8>, Bytes<'_>)> {
    let mut start = Vec::new();
    bytes.by_ref().take(count).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(bytes))))
}

/// The bytes since the last line break.
struct LineLength {
    bytes: u64,
    limit: u64,
}

impl LineLength {
    fn add(&mut self, block: &[u8]) -> io::Result<()> {
        let last_break = memchr::memrchr2(b'\n', b'\r', block);
        self.bytes = last_break.map_or(self.bytes + block.len() as u64, |at| (block.len() - at - 1) as u64);
        if self.bytes > self.limit {
            return Err(limits::exceeded("a line", self.limit, "write one record to a line"));
        }
        Ok(())
    }
}

pub(crate) struct Text<'a> {
    bytes: Bytes<'a>,
    /// Of a packed file. A reader that keeps only some lines may take this, and count only those.
    pub expansion: Option<Expansion>,
    line: LineLength,
    /// With its NULs, of which a log that was cut while open may have many.
    padded_line: LineLength,
    /// Between blocks, a `\r` that a `\n` may follow.
    raw: Vec<u8>,
    ready: Vec<u8>,
    consumed: usize,
    /// NULs were seen. They are padding if the file or a line ends or starts there.
    in_padding: bool,
    at_line_start: bool,
    ended: bool,
}

impl<'a> Text<'a> {
    fn new(bytes: Bytes<'a>, longest_line: u64) -> Self {
        Self {
            bytes,
            expansion: None,
            line: LineLength { bytes: 0, limit: longest_line },
            padded_line: LineLength { bytes: 0, limit: limits::JSON_LINE_BYTES },
            raw: Vec::new(),
            ready: Vec::new(),
            consumed: 0,
            in_padding: false,
            at_line_start: true,
            ended: false,
        }
    }

    fn refill(&mut self) -> io::Result<()> {
        self.ready.clear();
        self.consumed = 0;
        let mut raw = std::mem::take(&mut self.raw);
        self.ended = self.bytes.by_ref().take(BLOCK_BYTES).read_to_end(&mut raw)? == 0;
        let whole = raw.len() - usize::from(!self.ended && raw.ends_with(b"\r"));
        let rest = &raw[..whole];
        self.padded_line.add(rest)?;
        if let Some(expansion) = &mut self.expansion {
            expansion.add(rest, line_breaks(rest))?;
        }
        self.append(rest);
        raw.drain(..whole);
        self.raw = raw;
        self.line.add(&self.ready)
    }

    fn append(&mut self, mut text: &[u8]) {
        while let Some(at) = memchr::memchr2(b'\r', 0, text) {
            self.append_plain(&text[..at]);
            match &text[at..] {
                [0, ..] => self.in_padding = true,
                [_, b'\n', ..] => {}
                _ => self.append_plain(b"\n"),
            }
            text = &text[at + text[at..].iter().take_while(|&&byte| byte == 0).count().max(1)..];
        }
        self.append_plain(text);
    }

    fn append_plain(&mut self, text: &[u8]) {
        let (Some(&first), Some(&last)) = (text.first(), text.last()) else { return };
        // Dropping NULs from within a line could join two numbers into one.
        if std::mem::take(&mut self.in_padding) && !self.at_line_start && first != b'\n' {
            self.ready.push(0);
        }
        self.ready.extend_from_slice(text);
        self.at_line_start = last == b'\n';
    }
}

/// Either mark ends a line, and so may the two together.
fn line_breaks(block: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', block).count().max(memchr::memchr_iter(b'\r', block).count())
}

impl BufRead for Text<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.consumed == self.ready.len() && !self.ended {
            self.refill()?;
        }
        Ok(&self.ready[self.consumed..])
    }

    fn consume(&mut self, count: usize) {
        self.consumed += count;
    }
}

impl Read for Text<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn text(bytes: &[u8]) -> io::Result<String> {
        io::read_to_string(decode(Box::new(bytes), limits::LINE_BYTES)?)
    }

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }

    #[test]
    fn every_way_to_store_a_text_gives_that_text() {
        let clean = "config,café\n1,2\n";
        let utf16 = |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
        let stored: [Vec<u8>; 8] = [
            "\u{feff}config,café\r\n1,2\r\n".into(),
            "config,café\r1,2\r".into(),
            b"config,caf\xe9\n1,2\n".into(),
            "config,café\n1,2\n\0\0\0".into(),
            utf16("\u{feff}config,café\r\n1,2\r\n", u16::to_le_bytes),
            utf16("\u{feff}config,café\n1,2\n", u16::to_be_bytes),
            gzip(clean.as_bytes()),
            [gzip("config,café\n".as_bytes()), gzip(b"1,2\n")].concat(),
        ];
        for bytes in stored {
            assert_eq!(text(&bytes).unwrap(), clean, "{bytes:?}");
        }
    }

    #[test]
    fn a_character_or_line_end_may_span_two_blocks() {
        for short in 0..8 {
            let filler = "x".repeat(BLOCK_BYTES as usize - short);
            assert_eq!(text(format!("{filler}🦀\r\né").as_bytes()).unwrap(), format!("{filler}🦀\né"));
        }
    }

    #[test]
    fn a_lone_sign_of_windows_1252_is_read_as_that() {
        for (byte, sign) in [(0xb5, "µ"), (0xa3, "£"), (0xbd, "½"), (0xd8, "Ø")] {
            assert_eq!(
                text(&[b"decode,", &[byte][..], b"s\n"].concat()).unwrap(),
                format!("decode,{sign}s\n")
            );
        }
    }

    #[test]
    fn nuls_inside_a_line_join_nothing() {
        assert_eq!(text(b"accepted\n12\0\x003\n").unwrap(), "accepted\n12\x003\n");
    }

    #[test]
    fn endless_lines_and_cut_archives_are_refused() {
        let endless = io::read_to_string(Text::new(Box::new(io::repeat(b'x')), 1 << 20));
        assert!(endless.unwrap_err().to_string().contains("limit of 1 MiB"));
        let packed = gzip(b"accepted,rounds\n1,2\n");
        assert!(text(&packed[..packed.len() - 9]).unwrap_err().to_string().contains("cut short"));
    }
}
