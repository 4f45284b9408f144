//! For `compare`: where an arm holds several configs, each meets its namesake in the other arms.

use std::collections::{BTreeMap, BTreeSet};

use super::source::discover::Found;
use crate::dataset::layout::file_names::{components, stem_path, without_repeat};
use crate::dataset::layout::groups::JOINT;
use crate::dataset::{Dataset, Observation};

/// Makes the arms the configs, and each config within them a group at each of its loads and conditions.
pub(super) fn match_configs(base: &str, dataset: &mut Dataset, files: &[Found]) {
    let arm = |row: &Observation| files[row.source.0 as usize].name.as_deref().unwrap_or_default();
    let of_base = || dataset.observations.iter().filter(|row| arm(row) == base);
    let names = if BTreeSet::from_iter(of_base().map(|row| row.config)).len() > 1 {
        let own = |row: &Observation| dataset.text(row.config).strip_prefix(arm(row)).unwrap_or_default();
        Vec::from_iter(
            dataset.observations.iter().map(|row| own(row).trim_start_matches(['/', '-']).to_owned()),
        )
    } else if files_differ_in_depth(of_base()) {
        let paths = own_paths(files);
        Vec::from_iter(dataset.observations.iter().map(|row| paths[row.source.0 as usize].clone()))
    } else {
        return;
    };
    for (index, (own, settings)) in names.iter().zip(dataset.settings_within(&names)).enumerate() {
        let row = &dataset.observations[index];
        let parts = [dataset.text(row.group), own, dataset.strings.get(settings)];
        let group = Vec::from_iter(parts.into_iter().filter(|it| !it.is_empty())).join(JOINT);
        let named = (dataset.label(arm(row)), dataset.label(&group));
        (dataset.observations[index].config, dataset.observations[index].group) = named;
    }
}

/// Such files are a sweep, and no runs of one config.
fn files_differ_in_depth<'a>(rows: impl Iterator<Item = &'a Observation>) -> bool {
    let mut deepest = BTreeMap::new();
    for row in rows {
        if let Some(depth) = row.depth.or(row.drafted_nothing().then_some(0.0)) {
            let known = deepest.entry(row.source).or_insert(0);
            *known = (*known).max(depth.round() as u32);
        }
    }
    BTreeSet::from_iter(deepest.values()).len() > 1
}

/// Each file's path within its input, without repeat marks and without a file name that all have.
fn own_paths(files: &[Found]) -> Vec<String> {
    let below_root = |file: &Found| {
        let parts = stem_path(&file.path).into_iter().skip(components(&file.root).len());
        Vec::from_iter(parts.map(|part| without_repeat(&part)).filter(|part| !part.is_empty()))
    };
    let paths = Vec::from_iter(files.iter().map(below_root));
    let is_shared = paths.iter().all(|path| path.len() > 1 && path.last() == paths[0].last());
    Vec::from_iter(paths.iter().map(|path| path[..path.len() - usize::from(is_shared)].join("/")))
}
