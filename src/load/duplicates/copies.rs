//! Counts a file once when the inputs hold byte-for-byte copies of it.

use std::collections::{BTreeMap, BTreeSet};

use crate::dataset::words::{counted, listed, quoted};
use crate::dataset::{Dataset, Finding, Symbol};

/// Runs after naming: identical files of two configs are two measurements, as greedy decoding repeats itself.
pub(crate) fn count_once(dataset: &mut Dataset) {
    let hashes: BTreeSet<_> = dataset.sources.iter().map(|source| &source.sha256).collect();
    if hashes.len() == dataset.sources.len() {
        return;
    }
    // A format may take labels from a file's folder, and then equal bytes are not equal rows.
    let mut labels: Vec<BTreeSet<[Option<Symbol>; 4]>> = vec![BTreeSet::new(); dataset.sources.len()];
    for row in &dataset.observations {
        labels[row.source.0 as usize].insert([row.config, row.group, row.workload, row.prompt]);
    }
    let mut originals = BTreeMap::new();
    let mut reasons = vec![None; labels.len()];
    let mut copies = Vec::new();
    for ((source, labels), reason) in dataset.sources.iter().zip(&labels).zip(&mut reasons) {
        let original = *originals.entry((&source.sha256, labels)).or_insert(&source.path);
        if *original != source.path && !labels.is_empty() {
            *reason = Some(format!("the file is a copy of {}", quoted(original)));
            copies.push(format!("{} (of {})", quoted(&source.path), quoted(original)));
        }
    }
    if copies.is_empty() {
        return;
    }
    dataset.leave_out(|row| reasons[row.source.0 as usize].as_deref());
    let count = copies.len();
    let message = format!(
        "Exact copies count once, which leaves out {}: {}.",
        counted(count, "file"),
        listed(copies, 3)
    );
    dataset.findings.push(Finding::new("duplicate", count as u64, message));
}
