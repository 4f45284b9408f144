//! What vLLM's offline example of speculative decoding prints.

use super::runs::{Results, RunReader, labelled, number};
use super::total::Total;
use crate::dataset::Kind;
use crate::dataset::{Readings, Skip};
use crate::load::format::{Confidence, Evidence, Format, Unreadable};
use crate::load::formats::common::drafts::Drafts;
use crate::load::json::count;
use crate::load::schema::columns::Columns;
use crate::load::source::file::InputFile;
use crate::load::source::pasted::plain_text;

const LENGTH: &str = "mean acceptance length";
const POSITION: &str = "acceptance at token ";
/// In the order in which they are printed.
const LABELS: [&str; 4] = ["num_drafts", "num_draft_tokens", "num_accepted_tokens", LENGTH];
const SHARE_STEP: f64 = 0.01;

pub(in crate::load) struct OfflineExample;

impl Format for OfflineExample {
    fn name(&self) -> &'static str {
        "vllm-offline"
    }

    fn kind(&self) -> Kind {
        Kind::Benchmark
    }

    fn confidence(&self, file: &InputFile, _: &Columns) -> Confidence {
        let states_length = |line: &str| {
            labelled(&plain_text(line))
                .is_some_and(|(label, value)| label.ends_with(LENGTH) && number(value).is_some())
        };
        Evidence::Printout.when(file.head.lines().filter(|line| line.contains(LENGTH)).any(states_length))
    }

    fn read(&self, files: &[InputFile], columns: &Columns, readings: &mut Readings) -> Vec<Unreadable> {
        RunReader::new(columns, readings).all(files, |file, _, _| read_file(file))
    }
}

#[derive(Default)]
struct Printed {
    line: u32,
    /// The Markdown heading above it.
    heading: Option<String>,
    values: [Option<f64>; LABELS.len()],
    shares: Vec<f64>,
}

fn read_file(file: &InputFile) -> Result<Results, String> {
    let (mut runs, mut heading) = (Vec::<Printed>::new(), None);
    let read = file.for_each_line(|line, text| {
        let text = plain_text(text);
        if let Some(words) =
            text.strip_prefix('#').and_then(|it| it.trim_start_matches('#').strip_prefix(' '))
        {
            heading = Some(words.trim().to_owned());
        }
        let Some((label, Some(value))) = labelled(&text).map(|it| (it.0, number(it.1))) else { return };
        let is_label =
            |own: &&str| label.strip_suffix(own).is_some_and(|it| it.is_empty() || it.ends_with(' '));
        let index = LABELS.iter().position(is_label);
        if index.is_some_and(|index| {
            runs.last().is_none_or(|run| run.values[index..].iter().any(Option::is_some))
        }) {
            runs.push(Printed { line, heading: heading.clone(), ..Printed::default() });
        }
        match (runs.last_mut(), index) {
            (Some(run), Some(index)) => run.values[index] = Some(value),
            (Some(run), None) if label.contains(POSITION) => run.shares.push(value),
            _ => {}
        }
    });
    read.map_err(|cause| cause.to_string())?;
    // The example also prints the model's replies, whose headings must name nothing.
    let is_document = file.path.extension().is_some_and(|it| it == "md");
    let are_named = is_document
        && runs.iter().all(|run| run.heading.is_some())
        && runs.iter().any(|run| run.heading != runs[0].heading);
    let named =
        |run: &Printed| Ok(Total { label: run.heading.clone().filter(|_| are_named), ..run.total()? });
    Ok(runs.iter().map(|run| (run.line, named(run))).collect())
}

impl Printed {
    fn total(&self) -> Result<Total, Skip> {
        let mut total = Total::default();
        let [rounds, drafted, accepted, length] = self.values;
        if rounds.or(drafted).or(accepted).is_none() {
            // The shares add up to the accepted tokens a round, and some copies print just that as the length.
            let sum: f64 = self.shares.iter().sum();
            let lacks_bonus = |length: f64| !self.shares.is_empty() && (length - sum).abs() < 0.5;
            total.stated_length = length.map(|length| length + f64::from(u8::from(lacks_bonus(length))));
            if total.stated_length != length {
                total.notes.push("the printed length lacks the target's own token, so 1 is added");
            }
            return Ok(total);
        }
        let whole = |index: usize| self.values[index].map(|value| count(value, LABELS[index])).transpose();
        let drafts =
            Drafts { rounds: whole(0)?, drafted: whole(1)?, accepted: whole(2)?, ..Drafts::default() };
        total.count(drafts, length, &self.shares, SHARE_STEP)?;
        Ok(total)
    }
}
