//! Files of one response each, whose names differ only by a prompt number, are one config.

use std::collections::BTreeMap;

use crate::dataset::words::quoted;
use crate::dataset::{Dataset, SourceId};
use crate::load::discover::distinct_tails;
use crate::load::file::InputFile;
use crate::load::naming::{stem_path, without_marks};

const WORDS: [&str; 10] =
    ["prompt", "question", "request", "response", "reply", "sample", "resp", "req", "p", "q"];
const SEPARATORS: [char; 3] = ['-', '_', ' '];

/// `eagle_p07` is prompt 7 of `eagle`. The `3` of `eagle-3` may be a depth, so a bare number must
/// be padded with zeros, or be the whole name.
pub(super) fn split(name: &str) -> Option<(String, u64)> {
    let parts: Vec<&str> = name.split_inclusive(SEPARATORS).collect();
    let word = |at: usize| parts[at].trim_end_matches(SEPARATORS).to_lowercase();
    (0..parts.len()).rev().find_map(|at| {
        let part = word(at);
        let digits = part.trim_start_matches(char::is_alphabetic);
        let number = digits.parse().ok()?;
        let from = match &part[..part.len() - digits.len()] {
            "" if at > 0 && WORDS.contains(&word(at - 1).as_str()) => at - 1,
            "" if parts.len() == 1
                || (at + 1 == parts.len() && digits.len() > 2 && digits.starts_with('0')) =>
            {
                at
            }
            letters if WORDS.contains(&letters) => at,
            _ => return None,
        };
        Some((
            (parts[..from].concat() + &parts[at + 1..].concat()).trim_matches(SEPARATORS).to_owned(),
            number,
        ))
    })
}

/// `files` hold one request each, which states no config.
pub(super) fn join(files: &[&InputFile], dataset: &mut Dataset) {
    let (mut numbered, mut paths) = (Vec::new(), Vec::new());
    for file in files {
        let mut path = stem_path(&file.path);
        let Some((rest, number)) = path.pop().and_then(|name| split(&name)) else {
            let note =
                "its name has no prompt number such as `p3`; `NAME=FOLDER` makes a folder's files one config";
            dataset.source_mut(file.source).note(note);
            continue;
        };
        let config = without_marks(&rest);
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
