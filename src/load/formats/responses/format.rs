//! Nested JSON as one of the formats.

use super::aiperf::FROM_BURSTS;
use super::names::{Meaning, Names};
use super::places::{self, NO_PAIR};
use super::stated::NO_COUNTS;
use super::streamed::is_event_stream;
use super::{numbered, reading, sites};
use crate::dataset::schema::columns::Columns;
use crate::dataset::words::{listed, quoted};
use crate::dataset::{Dataset, Finding};
use crate::load::format::{Confidence, Evidence, Format, Unreadable, read_each};
use crate::load::json::{self, Object};
use crate::load::rows::builder::ASSUMED_BASELINE;
use crate::load::source::file::InputFile;

/// Keys that only an engine's reply has inside it.
const REPLY_KEYS: [&str; 8] = [
    "speculative_decoding",
    "generation_time_ms",
    "avg_decoded_tokens_per_iter",
    "spec_verify_ct",
    "e2e_latency",
    "predicted_n",
    "request_start_ns",
    "draft_n",
];

pub(in crate::load) struct Responses;

impl Format for Responses {
    fn name(&self) -> &'static str {
        "responses"
    }

    fn confidence(&self, file: &InputFile, columns: &Columns) -> Confidence {
        if !json::starts_with_object(&file.head) {
            return Evidence::NestedNames.when(is_event_stream(&file.head));
        }
        let (outline, names) = (json::outline(&file.head), Names::new(columns, file.is_named_as_baseline()));
        let has = |name| outline.iter().any(|it| it.1 == name);
        let at = |depth| outline.iter().filter(move |it| it.0 == depth).map(|it| it.1);
        let nested = || outline.iter().filter(|it| it.0 > 1).map(|it| it.1);
        let is_engines = nested().any(|key| REPLY_KEYS.contains(&key))
            || (has("decode_iteration") && has("num_input_tokens"))
            || (has("meta_info") && has("completion_tokens"))
            // Long replies may push the counts past the head.
            || (has("choices") && (has("delta") || !file.head_is_whole() && has("usage")));
        let leads_inside = |object: &Object| {
            let paths =
                columns.renames().iter().map(|it| it.theirs.as_str()).filter(|path| !object.names(path));
            let is_setting = |key| {
                matches!(
                    names.meaning(key),
                    Meaning { alias: Some(_), .. } | Meaning { setting: Some(_), .. }
                )
            };
            { paths }.any(|path| object.get(path).is_set()) || nested().any(is_setting)
        };
        let is_table = names.suffice(at(1));
        let wraps_table = || {
            names.suffice(nested())
                && json::any_leading(&file.head, |it| {
                    !sites::table(it, &names).is_empty() || (it.is_cut_short() && names.suffice(at(2)))
                })
        };
        let is_ours = is_engines
            || (columns.is_for_traffic && has("usage"))
            || nested().any(|key| names.marks(key))
            || if is_table { json::any_leading(&file.head, leads_inside) } else { wraps_table() };
        match nested().next() {
            _ if is_ours => Confidence::Shown(Evidence::NestedNames),
            Some(_) if has("choices") && has("usage") => Confidence::Lacking(NO_COUNTS.into()),
            Some(_) => Confidence::Lacking(what_is_missing(outline.iter().map(|it| it.1))),
            None => Confidence::No,
        }
    }

    fn read(&self, files: &[InputFile], columns: &Columns, dataset: &mut Dataset) -> Vec<Unreadable> {
        let mut lone = Vec::new();
        let unreadable = read_each(files, |file| {
            let names = Names::new(columns, file.is_named_as_baseline());
            let places = reading::gather(file, &names, dataset.source_mut(file.source))?;
            lone.extend(places::keep(places, &names, file.source, dataset)?.then_some(file));
            Ok(())
        });
        numbered::join(&lone, dataset);
        report_assumptions(files, dataset);
        unreadable
    }
}

fn what_is_missing<'k>(keys: impl Iterator<Item = &'k str>) -> String {
    let hints = ["accept", "draft", "cycle", "round", "verif"];
    let likely =
        std::collections::BTreeSet::from_iter(keys.filter(|key| hints.iter().any(|it| key.contains(it))));
    if likely.is_empty() {
        return format!("{NO_PAIR}. For a run without drafts, write a table with `drafted` 0 and its times");
    }
    format!(
        "{NO_PAIR}. Its likeliest keys are {}. A ratio needs a count to weight it, as in \
         `--column tokens_per_round=KEY --column rounds=KEY`",
        listed(likely.into_iter().map(|key| quoted(&key.chars().take(40).collect::<String>())), 10)
    )
}

/// A server that drafts, and was not asked for its counts, answers as one without a drafter does.
fn report_assumptions(files: &[InputFile], dataset: &mut Dataset) {
    let assumptions = [
        (
            ASSUMED_BASELINE,
            "assumed_baseline",
            "Requests with times and no draft counts are taken for a baseline in {}. If the server did draft, \
             turn on its per-request counts and measure again.",
        ),
        (
            FROM_BURSTS,
            "uncounted_speculation",
            "There are no draft counts in {}, but tokens arrived in bursts, so each burst is taken for a round. \
             A proxy that holds tokens back looks the same. Turn on the server's per-request counts to be sure.",
        ),
    ];
    for (note, code, message) in assumptions {
        let sources = files.iter().map(|file| &dataset.sources[file.source.0 as usize]);
        let noted = sources.filter(|it| it.format != "nested-json" && it.notes.iter().any(|own| own == note));
        let paths: Vec<_> = noted.map(|source| quoted(&source.path)).collect();
        if let count @ 1.. = paths.len() as u64 {
            dataset.findings.push(Finding::new(code, count, message.replace("{}", &listed(paths, 3))));
        }
    }
}
