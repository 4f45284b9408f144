//! The fuzzer's way into reading a table in pieces.

use crate::dataset::{Dataset, Source};

/// All that reading a text in pieces of this size gives.
pub fn in_pieces(text: &[u8], size: usize) -> Result<String, String> {
    let (mut dataset, mut table) = (Dataset::default(), Vec::new());
    let source = dataset.add_source(Source::default());
    super::read_in_pieces(text, &[], source, &mut dataset, size)?;
    super::write(&dataset, super::Syntax::JsonLines, &mut table).unwrap();
    let lines = Vec::from_iter(dataset.observations.iter().map(|row| row.line));
    let Dataset { sources, findings, aliases, .. } = &dataset;
    Ok(format!("{}{lines:?}\n{sources:?}\n{findings:?}\n{aliases:?}", String::from_utf8_lossy(&table)))
}
