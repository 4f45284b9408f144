//! `acceptance.csv` and `perf_results.csv`, from the evaluation scripts of speculators.

use std::collections::BTreeSet;

use csv::{ReaderBuilder, StringRecord, Trim};

use super::runs::{Results, RunReader, number};
use super::total::Total;
use crate::dataset::schema::columns::Columns;
use crate::dataset::words::{folded, quoted};
use crate::dataset::{Dataset, Skip, Source};
use crate::load::format::{Confidence, Evidence, Format, Unreadable};
use crate::load::formats::common::drafts::Drafts;
use crate::load::json::count;
use crate::load::source::file::InputFile;
use crate::load::source::pasted::plain_text;

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
const COUNTS: [&str; 3] = ["num_drafts", "num_draft_tokens", "num_accepted_tokens"];
/// Shares may have been rounded on their way through a spreadsheet.
const SHARE_STEP: f64 = 0.01;

pub(in crate::load) struct Speculators;

impl Format for Speculators {
    fn name(&self) -> &'static str {
        "speculators"
    }

    fn confidence(&self, file: &InputFile, _: &Columns) -> Confidence {
        Evidence::Signature.when(file.head.lines().take(20).any(|line| separator(line).is_some()))
    }

    fn read(&self, files: &[InputFile], columns: &Columns, dataset: &mut Dataset) -> Vec<Unreadable> {
        RunReader::new(columns, dataset).all(files, read_file)
    }
}

/// The separator of a line that is the header.
fn separator(line: &str) -> Option<char> {
    if !line.to_ascii_lowercase().contains("subset") {
        return None;
    }
    SEPARATORS.into_iter().find(|&separator| {
        let names: Vec<_> = line.split(separator).take(2048).map(folded).collect();
        let has = |name: &str| names.contains(&folded(name));
        has("subset") && (COUNTS.into_iter().all(has) || has("target_rate") && has("itl_median_ms"))
    })
}

fn read_file(file: &InputFile, columns: &Columns, source: &mut Source) -> Result<Results, String> {
    let text = file.whole().map_err(|cause| cause.to_string())?;
    let text = plain_text(&text).replace('\0', "");
    let mut lines = (0u32..).zip(text.lines());
    let header = lines.find_map(|(above, line)| Some((above, line, separator(line)?)));
    let (above, header, separator) = header.ok_or("its header is missing")?;
    let table = &text[header.as_ptr().addr() - text.as_ptr().addr()..];
    let mut records = records(table, separator, above)?.into_iter();
    let header = records.next().unwrap_or_default().1;
    let names: Vec<_> = header.iter().map(folded).collect();
    let (mut results, mut counted) = (Results::new(), BTreeSet::new());
    for (line, cells) in records.filter(|(_, cells)| *cells != header && !folded(cells.as_slice()).is_empty())
    {
        let row = Row { names: &names, cells };
        if row.cells.len() < names.len() && row.text("num_accepted_tokens").is_none() {
            results.push((line, Err(Skip::bad("the row has too few cells"))));
            continue;
        }
        let picked = columns.pick_by(|rename| Some((row.text(&rename.theirs)?.into(), false)), source);
        let with_picked = |total| Total { picked: picked.clone(), ..total };
        let is_load_level = names.contains(&folded("target_rate"));
        if is_load_level {
            results.push((line, row.load_level().map(with_picked)));
        }
        // Every load level repeats the counts of its subset's whole sweep.
        let counts = ["subset", COUNTS[0], COUNTS[2]].map(|name| row.text(name).map(String::from));
        if !is_load_level || counts[1].is_some() && counted.insert(counts) {
            results.push((line, row.acceptance().map(with_picked)));
        }
    }
    Ok(results)
}

/// Each record with the line on which it starts, below `above` other lines.
fn records(table: &str, separator: char, above: u32) -> Result<Vec<(u32, StringRecord)>, String> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator as u8).has_headers(false).flexible(true).trim(Trim::All);
    let mut reader = builder.from_reader(table.as_bytes());
    let (mut records, mut cells) = (Vec::new(), StringRecord::new());
    let (mut line, mut start) = (above + 1, 0);
    let breaks = |text: &str| text.matches('\n').count() as u32;
    while reader.read_record(&mut cells).map_err(|cause| cause.to_string())? {
        let end = reader.position().byte() as usize;
        let written = table.get(start..end).unwrap_or_default();
        let own = written.trim_start_matches('\n');
        line += breaks(written) - breaks(own);
        if own.trim_end().contains('\n') && own.matches('"').count() % 2 == 1 {
            return Err(format!("a quote on line {line} is not closed; close or remove it"));
        }
        records.push((line, cells.clone()));
        (line, start) = (line + breaks(own), end);
    }
    Ok(records)
}

struct Row<'a> {
    names: &'a [String],
    cells: StringRecord,
}

impl Row<'_> {
    fn text(&self, name: &str) -> Option<&str> {
        let name = folded(name);
        self.cells.get(self.names.iter().position(|it| *it == name)?).filter(|cell| !cell.is_empty())
    }

    fn number(&self, name: &str) -> Result<Option<f64>, Skip> {
        let fault = || Skip::Bad(format!("{} is not a plain number", quoted(name)).into());
        let cell = self.text(name).filter(|cell| !cell.eq_ignore_ascii_case("nan"));
        cell.map(|cell| number(&cell.replace(',', ".")).ok_or_else(fault)).transpose()
    }

    fn count(&self, name: &str) -> Result<Option<u64>, Skip> {
        // The scripts write one decimal, so three digits after a mark are thousands.
        let is_mark = |c: char| matches!(c, ',' | '.' | '\'') || c.is_whitespace();
        let cell = self.text(name).unwrap_or_default();
        let whole = cell.strip_suffix(".0").or(cell.strip_suffix(",0")).unwrap_or(cell);
        let is_grouped = whole.split(is_mark).skip(1).all(|digits| digits.len() == 3);
        let grouped = number(&whole.replace(is_mark, "")).filter(|_| is_grouped);
        let value = if grouped.is_some() { grouped } else { self.number(name)? };
        value.map(|value| count(value, name)).transpose()
    }

    fn subset(&self) -> Total {
        let mut total = Total { workload: self.text("subset").map(String::from), ..Total::default() };
        total.setting("prompt_set", self.text("subset"));
        total
    }

    fn acceptance(&self) -> Result<Total, Skip> {
        let mut total = self.subset();
        let [rounds, drafted, accepted] = COUNTS.map(|name| self.count(name));
        let drafts = Drafts { rounds: rounds?, drafted: drafted?, accepted: accepted?, ..Drafts::default() };
        let shares =
            (0..).map_while(|position| self.number(&format!("acceptance_at_pos_{position}")).transpose());
        let shares = shares.collect::<Result<Vec<_>, _>>()?;
        let is_rounded = shares.iter().all(|share| ((share * 1e4).round() - share * 1e4).abs() < 1e-6);
        total.count(
            drafts,
            self.number("acceptance_length")?,
            &shares,
            if is_rounded { SHARE_STEP } else { 0.0 },
        )?;
        Ok(total)
    }

    fn load_level(&self) -> Result<Total, Skip> {
        let mut total = self.subset();
        total.setting(
            "request_rate",
            self.number("target_rate")?.map(|it| it.to_string()).or(self.text("strategy").map(String::from)),
        );
        total.figure("request_throughput", self.number("rps_median")?);
        total.figure("output_throughput", self.number("output_tps_median")?);
        total.figure("p50_e2e_ms", self.number("latency_median_s")?.map(|seconds| 1000.0 * seconds));
        total.figure("p50_ttft_ms", self.number("ttft_median_ms")?);
        // Its inter-token latency is for each token, not each chunk.
        let token_ms = self.number("itl_median_ms")?.filter(|&it| it > 0.0);
        total.figure("p50_tpot_ms", token_ms);
        total.stated_tokens_per_s = token_ms.map(|it| 1000.0 / it);
        total
            .notes
            .push("each load level gives a speed; a subset's draft counts cover all levels and count once");
        Ok(total)
    }
}
