//! Shortens paths for showing them.

use std::collections::BTreeMap;
use std::path::{Component, Path};

pub(crate) fn components(path: &Path) -> Vec<String> {
    let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
    names.map(|part| part.as_os_str().to_string_lossy().into_owned()).collect()
}

pub(crate) fn tail(path: &Path, depth: usize) -> String {
    joined(&components(path), depth)
}

fn joined(parts: &[String], depth: usize) -> String {
    parts[parts.len().saturating_sub(depth)..].join("/")
}

/// The last components of each path: as many as it asks for, and more until unlike paths differ.
pub(crate) fn distinct_tails(paths: &[(Vec<String>, usize)]) -> Vec<String> {
    let mut depths: Vec<usize> = paths.iter().map(|path| path.1).collect();
    loop {
        let tails: Vec<String> =
            paths.iter().zip(&depths).map(|(path, &depth)| joined(&path.0, depth)).collect();
        let mut sharing: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        tails.iter().enumerate().for_each(|(index, tail)| sharing.entry(tail).or_default().push(index));
        let mut grew = false;
        for set in sharing.values().filter(|set| set.iter().any(|&it| paths[it].0 != paths[set[0]].0)) {
            for &index in set {
                grew |= depths[index] < paths[index].0.len();
                depths[index] += 1;
            }
        }
        if !grew {
            return tails;
        }
    }
}
