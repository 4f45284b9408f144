//! Finds the snapshots that are a before and an after, from their paths.

use std::collections::{BTreeMap, BTreeSet};

use crate::load::schema::marks::sides;
use crate::load::source::hints::Measurement;
use crate::load::source::paths::distinct_tails;
use crate::sorting::ShortList;

/// `paths` holds each file's components, without its extension.
pub(super) fn measurements(paths: &[Vec<String>]) -> Vec<Measurement> {
    // Keyed so that a word in a file's name is tried before one in a folder's.
    let mut candidates: BTreeMap<(usize, Vec<String>), [Vec<usize>; 2]> = BTreeMap::new();
    for (file, path) in paths.iter().enumerate() {
        for (part, name) in path.iter().enumerate() {
            for (side, rest) in sides(name) {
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
            found.push(Measurement {
                before,
                file,
                path,
                folder,
                lacks_partner: false,
                instance: String::new(),
            });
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
        Measurement {
            before: None,
            file,
            path,
            folder: None,
            lacks_partner: strays.contains_key(&file),
            instance: String::new(),
        }
    }));
    found.order_by_key(|it| it.file);
    let instances = names(found.iter().map(|it| it.path.clone()));
    found.iter_mut().zip(instances).for_each(|(measurement, name)| measurement.instance = name);
    found
}

/// The shortest ends of the paths that distinguish them.
pub(super) fn names(paths: impl Iterator<Item = Vec<String>>) -> Vec<String> {
    // File names that say nothing of what was measured.
    const GENERIC: [&str; 6] = ["", "metrics", "counters", "snapshot", "scrape", "prom"];
    let telling = |mut path: Vec<String>| {
        while path.len() > 1 && path.last().is_some_and(|it| GENERIC.contains(&&*it.to_lowercase())) {
            path.pop();
        }
        path.retain(|part| !part.is_empty());
        (path, 1)
    };
    distinct_tails(&paths.map(telling).collect::<Vec<_>>())
}
