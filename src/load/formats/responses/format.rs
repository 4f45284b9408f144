//! Nested JSON as one of the formats.

use crate::dataset::Kind;

use super::names::{Meaning, Names};
use super::places::{self, NO_PAIR};
use super::stated::NO_COUNTS;
use super::streamed::is_event_stream;
use super::{reading, sites};
use crate::dataset::words::{listed, quoted};
use crate::dataset::{Finding, Readings};
use crate::load::format::{Confidence, Evidence, Format, Unreadable, read_each};
use crate::load::json::{self, Object};
use crate::load::schema::columns::Columns;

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

    fn kind(&self) -> Kind {
        Kind::Replies
    }

    fn confidence(&self, file: &InputFile, columns: &Columns) -> Confidence {
        if !json::starts_with_object(&file.head) {
            return Evidence::Replies.when(is_event_stream(&file.head));
        }
        let (outline, names) = (json::outline(&file.head), Names::new(columns, file.hints.is_baseline));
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
        let is_sure = is_engines || columns.is_for_traffic || !columns.renames().is_empty();
        match nested().next() {
            _ if is_ours => {
                Confidence::Shown(if is_sure { Evidence::Replies } else { Evidence::NestedNames })
            }
            Some(_) if has("choices") && has("usage") => Confidence::Lacking(NO_COUNTS.into()),
            Some(_) => Confidence::Lacking(what_is_missing(outline.iter().map(|it| it.1))),
            None => Confidence::No,
        }
    }

    fn read(&self, files: &[InputFile], columns: &Columns, readings: &mut Readings) -> Vec<Unreadable> {
        let mut from_bursts = Vec::new();
        let unreadable = read_each(files, |file| {
            let names = Names::new(columns, file.hints.is_baseline);
            let places = reading::gather(file, &names, file.source, readings)?;
            let has_bursts = places::keep(places, &names, file.source, readings)?;
            from_bursts.extend(has_bursts.then(|| quoted(&readings.source(file.source).path)));
            Ok(())
        });
        report_bursts(from_bursts, readings);
        unreadable
    }
}

fn what_is_missing<'k>(keys: impl Iterator<Item = &'k str>) -> String {
    let hints = ["accept", "draft", "cycle", "round", "verif"];
    let likely =
        std::collections::BTreeSet::from_iter(keys.filter(|key| hints.iter().any(|it| key.contains(it))));
    if likely.is_empty() {
        return NO_PAIR.into();
    }
    format!(
        "{NO_PAIR}. Its likeliest keys are {}. A ratio needs a count to weight it, as in \
         `--column tokens_per_round=KEY --column rounds=KEY`",
        listed(likely.into_iter().map(|key| quoted(&key.chars().take(40).collect::<String>())), 10)
    )
}

fn report_bursts(paths: Vec<String>, readings: &mut Readings) {
    if let count @ 1.. = paths.len() as u64 {
        let message = format!(
            "There are no draft counts in {}, but tokens arrived in bursts, so each burst is taken for a round. \
             A proxy that holds tokens back looks the same. Turn on the server's per-request counts to be sure.",
            listed(paths, 3)
        );
        readings.findings.push(Finding::new("uncounted_speculation", count, message));
    }
}
