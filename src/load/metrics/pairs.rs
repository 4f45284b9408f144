//! Finds the snapshots that are a before and an after, from their paths.

use std::collections::{BTreeMap, BTreeSet};

const BEFORE: [&str; 7] = ["before", "pre", "start", "begin", "initial", "first", "t0"];
const AFTER: [&str; 8] = ["after", "post", "end", "stop", "finish", "final", "last", "t1"];
const SEPARATORS: [char; 4] = ['-', '_', '.', ' '];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Side {
    Before,
    After,
}

/// What one server counted: a snapshot alone, or the change between two.
pub(super) struct Measurement {
    pub before: Option<usize>,
    pub file: usize,
    /// The path without the word that says before or after.
    pub path: Vec<String>,
    /// Where that word is in a folder's name: how much of `path` names the folder.
    pub folder: Option<usize>,
    /// It lies in one of two paired folders, and the other lacks it.
    pub lacks_partner: bool,
}

/// Each word of a name that says before or after, last first, with the name that is left without it.
fn marks(name: &str) -> Vec<(Side, String)> {
    let bytes = name.as_bytes();
    let is_edge = |at: usize| match (bytes.get(at.wrapping_sub(1)), bytes.get(at)) {
        (Some(left), Some(right)) => {
            !(left.is_ascii_alphabetic() && right.is_ascii_alphabetic()
                || left.is_ascii_digit() && right.is_ascii_digit())
                || left.is_ascii_lowercase() && right.is_ascii_uppercase()
        }
        _ => true,
    };
    let lower = name.to_ascii_lowercase();
    let words = BEFORE.iter().map(|it| (Side::Before, it)).chain(AFTER.iter().map(|it| (Side::After, it)));
    let mut found: Vec<_> = words
        .flat_map(|(side, word)| lower.match_indices(word).map(move |(at, _)| (at, at + word.len(), side)))
        .filter(|&(start, end, _)| is_edge(start) && is_edge(end))
        .collect();
    found.sort();
    let without = |(start, end, side)| {
        let rest = format!("{}{}", name[..start].trim_end_matches(SEPARATORS), &name[end..]);
        (side, rest.trim_matches(SEPARATORS).to_owned())
    };
    found.into_iter().rev().map(without).collect()
}

pub(super) fn side_of(name: &str) -> Option<Side> {
    marks(name).first().map(|mark| mark.0)
}

/// `paths` holds each file's components, without its extension.
pub(super) fn measurements(paths: &[Vec<String>]) -> Vec<Measurement> {
    // Keyed so that a word in a file's name is tried before one in a folder's.
    let mut candidates: BTreeMap<(usize, Vec<String>), [Vec<usize>; 2]> = BTreeMap::new();
    for (file, path) in paths.iter().enumerate() {
        for (part, name) in path.iter().enumerate() {
            for (side, rest) in marks(name) {
                let mut neutral = path.clone();
                neutral[part] = rest;
                candidates.entry((path.len() - 1 - part, neutral)).or_default()[side as usize].push(file);
            }
        }
    }
    let mut taken = vec![false; paths.len()];
    let (mut found, mut folders) = (Vec::new(), BTreeSet::new());
    for ((height, path), sides) in &candidates {
        let (&[before], &[file]) = (&sides[0][..], &sides[1][..]) else { continue };
        if before != file && !taken[before] && !taken[file] {
            (taken[before], taken[file]) = (true, true);
            let folder = (*height > 0).then(|| path.len() - height);
            folders.extend(folder.map(|length| &path[..length]));
            let (before, path) = (Some(before), path.clone());
            found.push(Measurement { before, file, path, folder, lacks_partner: false });
        }
    }
    let mut strays = BTreeMap::new();
    for ((height, path), sides) in &candidates {
        if *height > 0 && folders.contains(&path[..path.len() - height]) {
            strays.extend(sides.iter().flatten().map(|&file| (file, path)));
        }
    }
    found.extend((0..paths.len()).filter(|&file| !taken[file]).map(|file| {
        let path = strays.get(&file).map_or(&paths[file], |path| path).clone();
        Measurement { before: None, file, path, folder: None, lacks_partner: strays.contains_key(&file) }
    }));
    found.sort_by_key(|it| it.file);
    found
}
