//! Files of any format, taken on through export, analysis and every page.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::Mutex;
use std::time::Instant;

use draftfit::{AnalysisOptions, CompareOptions, Dataset, LoadOptions, fuzzing};
use serde_json::Value;

use crate::files::Scratch;
use crate::soundness;

pub fn any_format(input: &[u8]) {
    let scratch = Scratch::new();
    if let Ok(dataset) = draftfit::load([scratch.unpack(input)], &Default::default()) {
        follow(&dataset, input, &scratch);
    }
}

pub fn quickly(base: Option<&str>) -> AnalysisOptions {
    let mut options = AnalysisOptions::default();
    (options.resamples, options.base) = (99, base.map(String::from));
    options
}

pub fn follow(dataset: &Dataset, input: &[u8], scratch: &Scratch) {
    let listing = fuzzing::inspect(dataset);
    assert!(!listing.contains(|c: char| c.is_control() && c != '\n'), "[control] {listing:?}");
    let table = fuzzing::export(dataset, Path::new("table.csv"));
    let has_rows = table.iter().filter(|&&byte| byte == b'\n').count() > 1;
    if !is_new(if has_rows { &table } else { input }) {
        return;
    }
    // A CSV whose names are mostly control characters is rightly refused as binary.
    if has_rows && !table.iter().any(|byte| matches!(byte, 0..=6 | 14..=26)) {
        ["table.csv", "table.jsonl"].iter().for_each(|name| export_reads_back(dataset, name, scratch));
    }
    in_half_the_time(|| reports_are_sound(dataset, input));
}

/// Leaves the other half to the parsers. An input that is run alone is never passed over.
fn in_half_the_time(work: impl FnOnce()) {
    thread_local!(static NEXT: Cell<Option<Instant>> = const { Cell::new(None) });
    let start = Instant::now();
    if NEXT.get() <= Some(start) {
        work();
        NEXT.set(Some(start + 2 * start.elapsed()));
    }
}

fn reports_are_sound(dataset: &Dataset, input: &[u8]) {
    let report = draftfit::analyse(dataset, &quickly(None)).unwrap();
    let json = check(report.files().unwrap(), &report.text(), input);
    if let Some(base) = json["comparisons"][0]["candidate"].as_str() {
        let mut comparing = CompareOptions::default();
        comparing.gate = Some(0.02);
        if let Ok(report) = draftfit::compare(dataset, &quickly(Some(base)), &comparing) {
            check(report.files().unwrap(), &report.text(), input);
        }
    }
}

/// A report takes far longer than loading, so it is made only for a table of a new outline: which
/// cells are filled, with words or with numbers of what size.
fn is_new(table: &[u8]) -> bool {
    static SEEN: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());
    let outline = |cell: &[u8]| match str::from_utf8(cell).ok().and_then(|it| it.parse::<f64>().ok()) {
        Some(number) => Some((number.abs().log2() / 4.0).ceil() as i32),
        None => (!cell.is_empty()).then_some(i32::MAX),
    };
    let row = |line: &[u8]| Vec::from_iter(line.split(|byte| b",; ".contains(byte)).map(outline));
    let lines = Vec::from_iter(table.split(|&byte| byte == b'\n'));
    let mut hasher = DefaultHasher::new();
    (lines.len().min(8), BTreeSet::from_iter(lines.into_iter().map(row))).hash(&mut hasher);
    SEEN.lock().unwrap().insert(hasher.finish())
}

fn export_reads_back(dataset: &Dataset, name: &str, scratch: &Scratch) {
    let table = fuzzing::export(dataset, Path::new(name));
    let mut options = LoadOptions::default();
    options.strict = true;
    let again = draftfit::load([scratch.write(name, &table)], &options);
    let again = fuzzing::export(&again.unwrap_or_else(|error| panic!("[{name}] {error}")), Path::new(name));
    let [table, again] = [&table, &again].map(|it| String::from_utf8_lossy(it));
    let differing = table.lines().zip(again.lines()).find(|(first, second)| first != second);
    assert!(table == again, "[{name}] {:?}\n{differing:#?}", table.lines().next());
}

/// Holds a report to what is true of every report, and gives its JSON.
pub fn check(files: Vec<(String, String)>, terminal: &str, input: &[u8]) -> Value {
    assert!(!terminal.contains(|c: char| c.is_control() && c != '\n'), "[control] {terminal:?}");
    let json = &files.iter().find(|file| file.0 == "report.json").unwrap().1;
    let json: Value = serde_json::from_str(json).unwrap();
    if let Some(fault) = soundness::unsound_estimates(&json).first() {
        panic!("[{}] {fault}", fault.split(' ').next().unwrap());
    }
    // A name may be anything, such as `NaN`.
    let input = String::from_utf8_lossy(input).to_lowercase();
    if !["nan", "inf", "∞", "1844674407"].iter().any(|word| input.replace("info", "").contains(word)) {
        for (name, page) in
            files.iter().map(|(name, page)| (&**name, &**page)).chain([("terminal", terminal)])
        {
            if let Some(place) = soundness::not_a_number(&without_open_rate(page)) {
                panic!(
                    "[{}] in {name}: {place}",
                    place.get(place.len().saturating_sub(12)..).unwrap_or_default()
                );
            }
        }
    }
    json
}

/// A benchmark without a limit on its rate has the setting `inf`, as vLLM writes it.
fn without_open_rate(page: &str) -> String {
    page.replace("\"request_rate\": \"inf\"", "").replace("request_rate inf", "")
}
