//! Counts in JSON: saved replies and request records of the engines, and a harness's own files.
//!
//! `documents` splits a file, `sites` finds the objects with counts, `engines` and `reply` read
//! them, `context` labels them, and `reading` decides which count.

mod aiperf;
mod context;
mod documents;
mod engines;
mod keys;
mod numbered;
mod reading;
pub(crate) mod reply;
mod run_rounds;
mod sites;
mod trtllm_bench;

use self::keys::{Count, Keys, outline};
use self::reading::Reading;
use super::file::InputFile;
use super::format::{Format, Unreadable};
use super::record::{Columns, after_remarks};
use super::table::Table;
use crate::dataset::Dataset;
use crate::dataset::words::{listed, quoted};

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

const NO_PAIR: &str = "no object in it has a count of accepted tokens beside rounds or drafted tokens; name \
    the keys, as in `--column accepted=KEY --column rounds=KEY`";

pub(super) struct Responses;

fn is_engines(keys: &[(usize, &str)]) -> bool {
    let has = |name| keys.iter().any(|it| it.1 == name);
    keys.iter().any(|&(depth, key)| depth > 1 && REPLY_KEYS.contains(&key))
        || (has("decode_iteration") && has("num_input_tokens"))
        || (has("meta_info") && has("completion_tokens"))
}

impl Format for Responses {
    fn name(&self) -> &'static str {
        "responses"
    }

    fn recognises(&self, file: &InputFile) -> bool {
        self.recognises_with(file, &[])
    }

    /// JSON whose rows are flat is left to the table.
    fn recognises_with(&self, file: &InputFile, columns: &[(String, String)]) -> bool {
        if documents::is_event_stream(&file.head) {
            return true;
        }
        let start = after_remarks(&file.head).trim_start_matches(['[', ' ', '\n', '\t']);
        if !start.starts_with('{') {
            return false;
        }
        let (outline, keys) = (outline(after_remarks(&file.head)), Keys::new(columns));
        let marks =
            |nested: bool| outline.iter().any(|&(depth, key)| (depth > 1) == nested && keys.marks(key));
        let has = |name| outline.contains(&(1, name));
        if Table.objection(file, columns).is_some() {
            return is_engines(&outline) || marks(false) || outline.iter().any(|it| it.0 > 1);
        }
        // A table would read only the totals at the top of these, and take them for requests.
        has("draft_batches")
            || has("decode_iteration")
            || marks(true)
            || (is_engines(&outline) && !marks(false))
    }

    fn objection(&self, file: &InputFile, columns: &[(String, String)]) -> Option<String> {
        let (outline, keys) = (outline(after_remarks(&file.head)), Keys::new(columns));
        if documents::is_event_stream(&file.head)
            || is_engines(&outline)
            || outline.iter().any(|it| keys.marks(it.1))
        {
            return None;
        }
        let has = |name| outline.iter().any(|it| it.1 == name);
        if has("choices") && (has("usage") || has("delta")) {
            // Long replies may push the counts past the head.
            return (has("usage") && !has("delta")).then(|| reply::NO_COUNTS.into());
        }
        let hints = ["accept", "draft", "cycle", "round", "verif"];
        let mut likely: Vec<_> =
            outline.iter().map(|it| it.1).filter(|key| hints.iter().any(|it| key.contains(it))).collect();
        likely.sort_unstable();
        likely.dedup();
        Some(match likely.is_empty() {
            true => {
                format!("{NO_PAIR}. For a run without drafts, write a table with `drafted` 0 and its times")
            }
            false => format!(
                "{NO_PAIR}. Its likeliest keys are {}. A ratio needs a count to weight it, as in \
                 `--column tokens_per_round=KEY --column rounds=KEY`",
                listed(likely.into_iter().map(|key| quoted(&key.chars().take(40).collect::<String>())), 10)
            ),
        })
    }

    fn read(
        &self,
        files: &[InputFile],
        columns: &[(String, String)],
        dataset: &mut Dataset,
    ) -> Vec<Unreadable> {
        let keys = Keys::new(columns);
        let star = columns.iter().find(|it| it.1 == "*").map(|it| it.0.as_str());
        let others: Vec<_> = columns.iter().filter(|it| Count::of_column(&it.0).is_none()).cloned().collect();
        let others = Columns::new(&others);
        let (mut unreadable, mut lone) = (Vec::new(), Vec::new());
        for file in files {
            match Reading::new(file.source, &keys, &others, star, dataset).read(file) {
                Ok(is_lone) => lone.extend(is_lone.then_some(file)),
                Err(reason) => unreadable.push(Unreadable { source: file.source, reason }),
            }
        }
        numbered::join(&lone, dataset);
        reading::report_assumed_baselines(files, dataset);
        unreadable
    }
}
