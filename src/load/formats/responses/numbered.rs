//! Files of one response each, whose names differ only by a prompt number, are one config.

use std::collections::BTreeMap;

use crate::dataset::layout::file_names::{distinct_tails, split_prompt, stem_path, without_repeat};
use crate::dataset::words::quoted;
use crate::dataset::{Dataset, SourceId};
use crate::load::source::file::InputFile;

/// `files` hold one request each, which states no config.
pub(super) fn join(files: &[&InputFile], dataset: &mut Dataset) {
    let (mut numbered, mut paths) = (Vec::new(), Vec::new());
    for file in files {
        let mut path = stem_path(&file.path);
        let Some((rest, number)) = path.pop().and_then(|name| split_prompt(&name)) else {
            let note =
                "its name has no prompt number such as `p3`; `NAME=FOLDER` makes a folder's files one config";
            dataset.source_mut(file.source).note(note);
            continue;
        };
        let config = without_repeat(&rest);
        numbered.push((file.source, number, (config != rest).then_some(rest)));
        path.extend((!config.is_empty()).then_some(config));
        paths.push((path, 1));
    }
    let mut labels: BTreeMap<SourceId, _> = BTreeMap::new();
    for ((source, number, run), config) in numbered.into_iter().zip(distinct_tails(&paths)) {
        dataset
            .source_mut(source)
            .note(&format!("by its name, it is prompt {number} of {}", quoted(&config)));
        labels.insert(
            source,
            [config, number.to_string(), run.unwrap_or_default()].map(|it| dataset.label(&it)),
        );
    }
    for row in &mut dataset.observations {
        if let Some(&[config, prompt, run]) = labels.get(&row.source) {
            (row.config, row.prompt, row.run) = (config, row.prompt.or(prompt), row.run.or(run));
        }
    }
}
