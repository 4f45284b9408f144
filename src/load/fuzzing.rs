//! The fuzzer's ways into decoding, and into reading a table in pieces.

use std::io::{self, Read};

use super::formats::table::reading;
use super::source::text;
use crate::dataset::{Dataset, Source};
use crate::export::{self, Syntax};

/// Stored bytes as every format sees them.
pub fn decode(stored: &[u8]) -> io::Result<Vec<u8>> {
    let mut decoded = Vec::new();
    text::decode(Box::new(stored), crate::limits::LINE_BYTES)?.read_to_end(&mut decoded)?;
    Ok(decoded)
}

/// All that reading a text in pieces of this size gives.
pub fn in_pieces(text: &[u8], size: usize) -> Result<String, String> {
    let (mut dataset, mut table) = (Dataset::default(), Vec::new());
    let source = dataset.add_source(Source::default());
    reading::read(text, &Default::default(), source, &mut dataset, size)?;
    export::write(&dataset, Syntax::JsonLines, &mut table).unwrap();
    let lines = Vec::from_iter(dataset.observations.iter().map(|row| row.line));
    let Dataset { sources, findings, aliases, .. } = &dataset;
    Ok(format!("{}{lines:?}\n{sources:?}\n{findings:?}\n{aliases:?}", String::from_utf8_lossy(&table)))
}
