//! What llama.cpp's `llama-speculative` and `llama-speculative-simple` print when they end.

use super::runs::{Results, RunReader, number};
use super::total::Total;
use crate::dataset::Kind;
use crate::dataset::{Readings, Skip};
use crate::load::format::{Confidence, Evidence, Format, Unreadable};
use crate::load::formats::common::drafts::Drafts;
use crate::load::json::count;
use crate::load::schema::columns::Columns;
use crate::load::source::file::InputFile;
use crate::load::source::pasted::plain_text;

/// In the order in which they are printed.
const LABELS: [&str; 4] = ["n_draft", "n_predict", "n_drafted", "n_accept"];
const CUT_SHORT: Skip = Skip::bad("a count is missing; copy the lines from `n_draft` to `n_accept`");

pub(in crate::load) struct LlamaExample;

impl Format for LlamaExample {
    fn name(&self) -> &'static str {
        "llama-speculative"
    }

    fn kind(&self) -> Kind {
        Kind::Benchmark
    }

    fn confidence(&self, file: &InputFile, _: &Columns) -> Confidence {
        let states =
            |line: &str| line.contains("n_accept") && stated(&plain_text(line)).is_some_and(|it| it.0 == 3);
        Evidence::Printout.when(file.head.contains("n_drafted") && file.head.lines().any(states))
    }

    fn read(&self, files: &[InputFile], columns: &Columns, readings: &mut Readings) -> Vec<Unreadable> {
        RunReader::new(columns, readings).all(files, |file, _, _| read_file(file))
    }
}

/// The place of a line's label among the `LABELS`, and its number.
fn stated(line: &str) -> Option<(usize, f64)> {
    let (label, value) = line.split_once(" =")?;
    let label = label.split_whitespace().last()?;
    Some((LABELS.iter().position(|&it| it == label)?, number(value.trim())?))
}

fn read_file(file: &InputFile) -> Result<Results, String> {
    let (mut results, mut values, mut speed) = (Results::new(), [None; 4], None);
    let read = file.for_each_line(|line, text| {
        let text = plain_text(text);
        if let Some((_, figure)) = text.split_once("speed:").filter(|it| it.0.contains("decoded ")) {
            speed = figure.split_whitespace().next().and_then(number);
        }
        let Some((index, value)) = stated(&text) else { return };
        values[index] = Some(value);
        if index == LABELS.len() - 1 {
            results.push((line, total(std::mem::take(&mut values), speed.take())));
        }
    });
    read.map(|()| results).map_err(|cause| cause.to_string())
}

fn total(values: [Option<f64>; 4], speed: Option<f64>) -> Result<Total, Skip> {
    let whole = |index: usize| count::<u64>(values[index].ok_or(CUT_SHORT)?, LABELS[index]);
    let (depth, output, drafted, accepted) = (whole(0)?, whole(1)?, whole(2)?, whole(3)?);
    let steps = output.checked_sub(accepted).ok_or(Skip::bad("more tokens accepted than generated"))?;
    // One of the two programs counts the token from prefill too. Whole drafts show which.
    let rounds = if drafted == depth.saturating_mul(steps.saturating_sub(1)) {
        steps.saturating_sub(1)
    } else {
        steps
    };
    Ok(Total {
        depth: Some(depth as f32),
        drafts: Drafts {
            rounds: Some(rounds),
            drafted: Some(drafted),
            accepted: Some(accepted),
            ..Drafts::default()
        },
        stated_tokens_per_s: speed.filter(|&it| it > 0.0),
        notes: vec![
            "rounds are `n_predict` − `n_accept`, less one where whole drafts show that the first token is counted",
        ],
        ..Total::default()
    })
}
