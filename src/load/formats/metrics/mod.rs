//! A server's `/metrics`, as text or as JSON: alone, as a before and after pair, or for a whole fleet.

mod exposition;
mod json;

mod rows;
pub(crate) mod scrape;

pub(crate) use self::exposition::ServerState;
use self::json::Saved;
use self::rows::Snapshot;
use self::scrape::Scrape;
use crate::dataset::Kind;
use crate::dataset::Readings;
use crate::dataset::words::quoted;
use crate::load::format::{Confidence, Evidence, Format, Unreadable, read_each};
use crate::load::json::{Json, mended};
use crate::load::rows::picking::Picked;
use crate::load::schema::columns::Columns;
use crate::load::source::file::InputFile;
use crate::load::source::pasted::after_remarks;

/// The first line of the file for an instance that did not answer. The reason follows it.
pub(crate) const NO_ANSWER: &str = "# draftfit scrape: no answer:";

const UNREAD: &str = "its file could not be read";
const V0: &str = "it comes from vLLM's retired V0 engine, whose draft counters add their running total again \
                  at each update and so are not token counts; measure with the V1 engine";

pub(in crate::load) struct Prometheus;

impl Format for Prometheus {
    fn name(&self) -> &'static str {
        "prometheus"
    }

    fn kind(&self) -> Kind {
        Kind::Snapshot
    }

    fn confidence(&self, file: &InputFile, _: &Columns) -> Confidence {
        // Only an empty `.prom` file gets this far.
        Evidence::Series.when(silence(&file.head).is_some() || exposition::is_exposition(&file.head))
    }

    fn read(&self, files: &[InputFile], columns: &Columns, readings: &mut Readings) -> Vec<Unreadable> {
        read(files, columns, readings, |file, text, _| {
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

pub(in crate::load) struct CountersJson;

impl Format for CountersJson {
    fn name(&self) -> &'static str {
        "counters-json"
    }

    fn kind(&self) -> Kind {
        Kind::Snapshot
    }

    fn confidence(&self, file: &InputFile, _: &Columns) -> Confidence {
        let has = |word: &&str| file.head.contains(word);
        let may_hold = after_remarks(&file.head).starts_with(['{', '['])
            && ["vllm", "sglang", "llamacpp", "trtllm", "\"draft_batches\""].iter().any(has)
            // Counts for each request are worth more than the totals beside them.
            && !["\"draft_n\"", "\"spec_verify_ct\"", "\"num_spec_steps\""].iter().any(has);
        Evidence::Series
            .when(may_hold && Json::document(&mended(&file.head)).ok().and_then(Saved::find).is_some())
    }

    fn read(&self, files: &[InputFile], columns: &Columns, readings: &mut Readings) -> Vec<Unreadable> {
        read(files, columns, readings, |file, text, readings| {
            let text = mended(text);
            let document = Json::document(&text)?;
            let saved = Saved::find(document).ok_or("it holds no single set of counters")?;
            let source = readings.source_mut(file.source);
            if !saved.place.is_empty() {
                source.note(&format!("the counters are under {}", quoted(&saved.place)));
            }
            let picked = columns.pick(&[&document.object().unwrap_or_default()], source);
            let (earlier, scrape) = saved.scrapes()?;
            Ok(Snapshot { file, scrape: Ok(scrape), earlier, picked })
        })
    }
}

fn read<'a>(
    files: &'a [InputFile],
    columns: &Columns,
    readings: &mut Readings,
    parse: impl Fn(&'a InputFile, &str, &mut Readings) -> Result<Snapshot<'a>, String>,
) -> Vec<Unreadable> {
    let mut snapshots = Vec::new();
    let unreadable = read_each(files, |file| {
        // A file that cannot be read keeps its place, or its partner would pass for a snapshot that stands alone.
        snapshots.push(Snapshot {
            file,
            scrape: Err(UNREAD.into()),
            earlier: None,
            picked: Picked::default(),
        });
        let snapshot = parse(file, &file.whole().map_err(|cause| cause.to_string())?, readings)?;
        if snapshot.scrape.as_ref().is_ok_and(Scrape::is_v0) {
            return Err(V0.into());
        }
        snapshots.pop();
        snapshots.push(snapshot);
        Ok(())
    });
    rows::add(&snapshots, columns, readings);
    unreadable
}
