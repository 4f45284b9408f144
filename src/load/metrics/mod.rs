//! A server's `/metrics`, as text or as JSON: alone, as a before and after pair, or for a whole fleet.

mod exposition;
mod json;
mod pairs;
mod rows;
pub(crate) mod scrape;

pub(crate) use self::exposition::Reading;
use self::json::Saved;
use self::scrape::Scrape;
use super::file::InputFile;
use super::format::{Format, Unreadable, read_each};
use super::record::{Columns, Json, Picked, after_remarks, without_non_finite, without_remarks};
use crate::dataset::Dataset;
use crate::dataset::words::quoted;

/// The first line of the file for an instance that did not answer. The reason follows it.
pub(crate) const NO_ANSWER: &str = "# draftfit scrape: no answer:";

const V0: &str = "it comes from vLLM's retired V0 engine, whose draft counters add their running total again \
                  at each update and so are not token counts; measure with the V1 engine";

/// What one file holds.
struct Snapshot<'a> {
    file: &'a InputFile,
    /// Or why the instance gave none.
    scrape: Result<Scrape, String>,
    /// An earlier scrape in the same file.
    earlier: Option<Scrape>,
    picked: Picked,
}

pub(super) struct Prometheus;

impl Format for Prometheus {
    fn name(&self) -> &'static str {
        "prometheus"
    }

    fn recognises(&self, file: &InputFile) -> bool {
        // Only an empty `.prom` file gets this far.
        silence(&file.head).is_some() || exposition::is_exposition(&file.head)
    }

    fn read(
        &self,
        files: &[InputFile],
        columns: &[(String, String)],
        dataset: &mut Dataset,
    ) -> Vec<Unreadable> {
        read(files, columns, dataset, |file, text, dataset| {
            super::logs::note_unused_columns(columns, dataset.source_mut(file.source));
            let scrape = match silence(text) {
                Some(reason) => Err(reason.to_owned()),
                None => Ok(Scrape::parse(text)?),
            };
            Ok(Snapshot { file, scrape, earlier: None, picked: Picked::default() })
        })
    }
}

/// Why an instance gave no scrape, if it gave none.
fn silence(text: &str) -> Option<&str> {
    let Some(first) = text.trim_start().lines().next() else { return Some("the file is empty") };
    first.strip_prefix(NO_ANSWER).map(str::trim).map(|it| if it.is_empty() { "no reason given" } else { it })
}

pub(super) struct CountersJson;

impl Format for CountersJson {
    fn name(&self) -> &'static str {
        "counters-json"
    }

    fn recognises(&self, file: &InputFile) -> bool {
        let has = |word: &&str| file.head.contains(word);
        let may_hold = after_remarks(&file.head).starts_with(['{', '['])
            && ["vllm", "sglang", "llamacpp", "trtllm", "\"draft_batches\""].iter().any(has)
            // Counts for each request are worth more than the totals beside them.
            && !["\"draft_n\"", "\"spec_verify_ct\"", "\"num_spec_steps\""].iter().any(has);
        may_hold
            && Json::document(&without_non_finite(&without_remarks(&file.head)))
                .ok()
                .and_then(Saved::find)
                .is_some()
    }

    fn read(
        &self,
        files: &[InputFile],
        columns: &[(String, String)],
        dataset: &mut Dataset,
    ) -> Vec<Unreadable> {
        read(files, columns, dataset, |file, text, dataset| {
            let text = without_remarks(text);
            let text = without_non_finite(&text);
            let document = Json::document(&text)?;
            let saved = Saved::find(document).ok_or("it holds no single set of counters")?;
            let source = dataset.source_mut(file.source);
            if !saved.place.is_empty() {
                source.note(&format!("the counters are under {}", quoted(&saved.place)));
            }
            let picked = Columns::new(columns).pick(&[&document.record().unwrap_or_default()], source);
            let (earlier, scrape) = saved.scrapes()?;
            Ok(Snapshot { file, scrape: Ok(scrape), earlier, picked })
        })
    }
}

fn read<'a>(
    files: &'a [InputFile],
    columns: &[(String, String)],
    dataset: &mut Dataset,
    parse: impl Fn(&'a InputFile, &str, &mut Dataset) -> Result<Snapshot<'a>, String>,
) -> Vec<Unreadable> {
    let (mut snapshots, mut unreadable) = (Vec::new(), Vec::new());
    for file in files {
        unreadable.extend(read_each(std::slice::from_ref(file), |_| {
            let text = file.whole().map_err(|cause| cause.to_string());
            let parsed = text.and_then(|text| parse(file, &text, dataset)).and_then(|snapshot| {
                if snapshot.scrape.as_ref().is_ok_and(Scrape::is_v0) { Err(V0.into()) } else { Ok(snapshot) }
            });
            let outcome = parsed.as_ref().map(drop).map_err(String::clone);
            // It keeps its place, or its partner would pass for a snapshot that stands alone.
            let scrape = Err("its file could not be read".into());
            snapshots.push(parsed.unwrap_or(Snapshot {
                file,
                scrape,
                earlier: None,
                picked: Picked::default(),
            }));
            outcome
        }));
    }
    rows::add(&snapshots, &Columns::new(columns), dataset);
    unreadable
}
