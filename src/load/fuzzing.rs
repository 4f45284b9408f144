//! The fuzzer's way into text decoding.

use std::io::{self, Read};

/// Stored bytes as every format sees them.
pub fn decode(stored: &[u8]) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    super::text::decode(Box::new(stored), crate::limits::LINE_BYTES)?.read_to_end(&mut text)?;
    Ok(text)
}
