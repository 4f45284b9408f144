//! What `vllm bench serve` and SGLang's `bench_serving` print: a block of results for each run.

use super::runs::{Results, labelled, number};
use super::sglang;
use super::total::Total;
use crate::dataset::{MAX_DEPTH, Skip, Source};
use crate::load::formats::common::drafts::Drafts;
use crate::load::json::count;
use crate::load::schema::columns::{Columns, Rename};
use crate::load::source::file::InputFile;
use crate::load::source::pasted::{plain_text, setting};

const BANNER: &str = "= Serving Benchmark Result =";
/// Only SGLang prints these. A block that was pasted may have lost some.
const SGLANG_LABELS: [&str; 2] = ["Total generated tokens (retokenized)", "Accept length"];
/// Positions are printed as percentages with two decimals.
const SHARE_STEP: f64 = 1e-4;
/// More rows than a block has at the deepest draft, so what follows one that was cut short is not kept.
const LONGEST_BLOCK: usize = 2 * MAX_DEPTH as usize;
const CUT_SHORT: Skip = Skip::bad("the block of results is cut short; copy it down to its closing `=====`");

/// JSON may quote a block, on one line.
fn has_block(head: &str) -> bool {
    head.contains(BANNER) && head.lines().any(|line| line.contains(BANNER) && !line.contains("\\n"))
}

pub(super) fn is_vllm(head: &str) -> bool {
    // Progress bars may push the first block past the head.
    has_block(head) && !is_sglang(head) || head.contains("Namespace(") && head.contains("bench_type='serve'")
}

pub(super) fn is_sglang(head: &str) -> bool {
    has_block(head) && SGLANG_LABELS.iter().any(|label| head.contains(label))
}

struct Block {
    line: u32,
    /// The settings that the benchmark printed before the run.
    echo: String,
    rows: Vec<(String, String)>,
}

pub(super) fn results(file: &InputFile, columns: &Columns, source: &mut Source) -> Result<Results, String> {
    let (mut results, mut echo, mut open) = (Results::new(), String::new(), None::<Block>);
    let mut close = |block: Option<Block>, is_whole| {
        let Some(block) = block else { return };
        let value = |rename: &Rename| {
            block.rows.iter().find(|row| rename.takes(&row.0)).map(|row| ((&row.1).into(), false))
        };
        let picked = columns.pick_by(value, source);
        results.push((block.line, block.total(is_whole).map(|total| Total { picked, ..total })));
    };
    let read = file.for_each_line(|line, text| {
        let text = plain_text(text);
        if text.contains(BANNER) {
            close(open.replace(Block { line, echo: std::mem::take(&mut echo), rows: Vec::new() }), false);
        } else if text.contains("Namespace(") {
            close(open.take(), false);
            echo = text.into_owned();
        } else if text.trim_end().ends_with("==========") {
            close(open.take(), true);
        } else if let Some((block, (label, value))) = open.as_mut().zip(labelled(&text)) {
            block.rows.push((label.into(), value.into()));
            if block.rows.len() > LONGEST_BLOCK {
                close(open.take(), false);
            }
        }
    });
    read.map_err(|cause| cause.to_string())?;
    close(open, false);
    Ok(results)
}

impl Block {
    /// A label may follow a prefix, such as a CI log's time.
    fn text(&self, label: &str) -> Option<&str> {
        self.rows.iter().find(|row| row.0.ends_with(label)).map(|row| row.1.as_str())
    }

    fn number(&self, label: &str) -> Option<f64> {
        number(self.text(label)?)
    }

    fn count<T: TryFrom<u64>>(&self, label: &str) -> Result<Option<T>, Skip> {
        self.number(label).map(|value| count(value, label)).transpose()
    }

    fn total(&self, is_whole: bool) -> Result<Total, Skip> {
        // Acceptance comes last, so a block that was cut short would pass for a baseline.
        if !is_whole && self.text("Accepted tokens").or(self.text("Accept length")).is_none() {
            return Err(CUT_SHORT);
        }
        let mut total = self.served()?;
        if SGLANG_LABELS.iter().any(|label| self.text(label).is_some()) {
            sglang::acceptance(self.number("Accept length"), self.text("Backend"), &mut total)?;
        } else if ["Acceptance length", "Drafts", "Accepted tokens"].iter().any(|it| self.text(it).is_some())
        {
            let drafts = Drafts {
                rounds: self.count("Drafts")?,
                drafted: self.count("Draft tokens")?,
                accepted: self.count("Accepted tokens")?,
                ..Drafts::default()
            };
            let shares = (0..).map_while(|position| self.number(&format!("Position {position}")));
            let shares: Vec<_> = shares.map(|percent| percent / 100.0).collect();
            total.count(drafts, self.number("Acceptance length"), &shares, SHARE_STEP)?;
            total.verified = self.count("Verified tokens")?;
        } else {
            total.without_counts();
        }
        Ok(total)
    }

    fn served(&self) -> Result<Total, Skip> {
        let mut total = Total {
            label: setting(&self.echo, "label").map(String::from),
            batch: self.count("Maximum request concurrency")?.or(self.count("Max request concurrency")?),
            input_tokens: self.count("Total input tokens")?,
            output_tokens: self.count("Total generated tokens")?,
            ..Total::default()
        };
        total.served(self.count("Successful requests")?, self.count("Failed requests")?)?;
        total.request_rate(
            self.number("Request rate configured (RPS)").or(self.number("Traffic request rate")),
        );
        total.model(setting(&self.echo, "model"));
        for name in ["burstiness", "temperature", "top_p"] {
            total.setting(name, setting(&self.echo, name).and_then(number));
        }
        for (name, label) in [
            ("duration_s", "Benchmark duration (s)"),
            ("request_throughput", "Request throughput (req/s)"),
            ("output_throughput", "Output token throughput (tok/s)"),
            ("mean_concurrency", "Concurrency"),
        ] {
            total.figure(name, self.number(label));
        }
        for (label, value) in &self.rows {
            let label = label.to_lowercase().replace("e2e latency", "e2el");
            if let [.., statistic, quantity, "(ms)"] = Vec::from_iter(label.split_whitespace())[..] {
                total.latency(&format!("{statistic}_{quantity}_ms"), number(value));
            }
        }
        Ok(total)
    }
}
