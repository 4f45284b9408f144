//! `acceptance.csv` and `perf_results.csv`, from the evaluation scripts of speculators.

use std::collections::BTreeSet;

use super::runs::{Results, RunReader};
use super::total::Total;
use crate::dataset::Kind;
use crate::dataset::words::{folded, quoted};
use crate::dataset::{Readings, Skip, Source};
use crate::load::format::{Confidence, Evidence, Format, Unreadable};
use crate::load::formats::common::drafts::Drafts;
use crate::load::json::count;
use crate::load::rows::delimited::read_separated;
use crate::load::rows::raw::{RawRow, Sample};
use crate::load::schema::columns::Columns;
use crate::load::schema::fields::Field;
use crate::load::schema::number::Marks;
use crate::load::schema::text::is_gap;
use crate::load::schema::values::Reader;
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

    fn kind(&self) -> Kind {
        Kind::Benchmark
    }

    fn confidence(&self, file: &InputFile, _: &Columns) -> Confidence {
        Evidence::Signature.when(file.head.lines().take(20).any(|line| separator(line).is_some()))
    }

    fn read(&self, files: &[InputFile], columns: &Columns, readings: &mut Readings) -> Vec<Unreadable> {
        RunReader::new(columns, readings).all(files, read_file)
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
    let mut table = Sample::default();
    let from_header = &text[header.as_ptr().addr() - text.as_ptr().addr()..];
    read_separated(separator as u8, above, from_header, &mut Vec::new(), &mut table)?;
    table.skips.iter().for_each(|(line, skip)| skip.count_against(source, *line));
    let names: Vec<_> = table.header.iter().map(|name| folded(name)).collect();
    let (mut results, mut counted) = (Results::new(), BTreeSet::new());
    for cells in &table.rows {
        let (line, row) = (cells.line, Row { names: &names, cells });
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

struct Row<'a> {
    names: &'a [String],
    cells: &'a RawRow,
}

impl Row<'_> {
    fn text(&self, name: &str) -> Option<&str> {
        let name = folded(name);
        self.cells.cells().find(|cell| self.names[cell.column] == name).map(|cell| cell.text)
    }

    fn number(&self, name: &str) -> Result<Option<f64>, Skip> {
        // Rates and latencies are written without thousands separators.
        let number = |cell: &str| cell.replace(',', ".").parse().ok().filter(|it: &f64| it.is_finite());
        let fault = || Skip::Bad(format!("{} is not a plain number", quoted(name)).into());
        self.text(name).filter(|cell| !is_gap(cell)).map(|cell| number(cell).ok_or_else(fault)).transpose()
    }

    fn count(&self, name: &str) -> Result<Option<u64>, Skip> {
        let reader = Reader { field: Field::Accepted, divisor: 1.0, marks: Marks::new(true) };
        let fault = |_| Skip::Bad(format!("{} is not a count", quoted(name)).into());
        self.text(name)
            .filter(|cell| !is_gap(cell))
            .map(|cell| reader.count(cell).map_err(fault).and_then(|it: u64| count(it as f64, name)))
            .transpose()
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
