//! What the tests of the JSON formats share.

use std::fs;
use std::path::{Path, PathBuf};

use crate::dataset::{Dataset, Finding, Observation};
use crate::error::Error;
use crate::load::{Input, LoadOptions, read};

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/formats").join(name)
}

pub fn corpus(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus").join(name)
}

pub fn load(path: PathBuf, columns: &[(&str, &str)]) -> Result<Dataset, Error> {
    let columns = columns.iter().map(|&(ours, theirs)| (ours.into(), theirs.into())).collect();
    read(&[Input::from(path)], &LoadOptions { columns, ..LoadOptions::default() })
}

/// Loads a folder that holds these paths and texts.
pub fn load_files(files: &[(&str, String)], columns: &[(&str, &str)]) -> Result<Dataset, Error> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join("in").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    load(folder.path().join("in"), columns)
}

pub fn lines<T: ToString>(rows: &[T]) -> String {
    rows.iter().map(|row| row.to_string() + "\n").collect()
}

/// Rounds, drafted and accepted; a count that is unknown adds nothing.
pub fn totals<'a>(rows: impl IntoIterator<Item = &'a Observation>) -> [u64; 3] {
    rows.into_iter().fold([0; 3], |sum, row| {
        let counts = [row.rounds.get(), row.drafted.get(), row.accepted.get()];
        std::array::from_fn(|index| sum[index] + counts[index].unwrap_or(0))
    })
}

/// How many rows were skipped for a reason that contains `words`.
pub fn skipped(dataset: &Dataset, words: &str) -> u64 {
    let all = dataset.sources.iter().flat_map(|source| &source.skipped);
    all.filter(|skipped| skipped.reason.contains(words)).map(|skipped| skipped.count).sum()
}

pub fn finding<'a>(dataset: &'a Dataset, code: &str) -> Option<&'a Finding> {
    dataset.findings.iter().find(|finding| finding.code == code)
}

pub fn tag<'a>(dataset: &'a Dataset, row: &Observation, key: &str) -> &'a str {
    dataset.tag(row, key).unwrap_or_default()
}

#[track_caller]
pub fn assert_near(value: f64, expected: f64, tolerance: f64) {
    assert!((value - expected).abs() <= tolerance, "{value} is not {expected}");
}
