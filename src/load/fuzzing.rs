//! The fuzzer's ways into decoding, and into reading a table in pieces.

use std::io::{self, Read};

use super::formats::table::reading;
use super::source::text;
use crate::dataset::{Readings, Source};
use crate::load::export::{self, Syntax};

/// Stored bytes as every format sees them.
pub fn decode(stored: &[u8]) -> io::Result<Vec<u8>> {
    let mut decoded = Vec::new();
    text::decode(Box::new(stored), crate::limits::LINE_BYTES)?.read_to_end(&mut decoded)?;
    Ok(decoded)
}

/// All that reading a text in pieces of this size gives.
pub fn in_pieces(text: &[u8], size: usize) -> Result<String, String> {
    let (mut readings, mut table) = (Readings::default(), Vec::new());
    let source = readings.add_source(Source::default());
    reading::read(text, &Default::default(), source, &mut readings, size)?;
    export::write(&readings, Syntax::JsonLines, &mut table).unwrap();
    let lines = Vec::from_iter(readings.observations.iter().map(|row| row.line));
    let Readings { sources, findings, aliases, .. } = &readings;
    Ok(format!("{}{lines:?}\n{sources:?}\n{findings:?}\n{aliases:?}", String::from_utf8_lossy(&table)))
}
