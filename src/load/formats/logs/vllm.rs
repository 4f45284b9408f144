//! vLLM's log: one line of counts for each interval in which something was drafted.

use super::engine::Engine;
use super::line::{CUT_SHORT, Seen, after, count, number, numbers, stamp};
use super::rounds::Printed;
use super::starts::{Settings, Starts};
use crate::dataset::{MAX_DEPTH, Observation, Skip, Source};
use crate::load::schema::model_name::model_name;
use crate::load::source::pasted::setting;

const METRICS: &str = "SpecDecoding metrics:";
const V0_METRICS: &str = "Speculative metrics: Draft acceptance rate";
const ARGUMENTS: &str = "non-default args: {";
const START: &str = "LLM engine (v";
const THROUGHPUT: &str = "Avg generation throughput:";

#[derive(Default)]
pub(in crate::load) struct Vllm {
    /// The data-parallel engine that the line before named.
    engine: Option<u64>,
    /// The arguments of the start under way ask for faked acceptance.
    faked: bool,
    is_v0: bool,
    seen: Seen,
}

impl Engine for Vllm {
    const FORMAT: &'static str = "vllm-log";
    const SILENT: &'static str = "the log has no `SpecDecoding metrics:` line: speculation was off, no request \
                                  came, or the server ran with `--disable-log-stats` or several API processes";

    const SIGNS: &'static [&'static str] = &[METRICS, V0_METRICS, START, THROUGHPUT];
    const MARKS: &'static [&'static str] = &[METRICS, V0_METRICS, START, THROUGHPUT, ARGUMENTS];

    fn wrote(line: &str) -> bool {
        metrics(line).is_some() || [V0_METRICS, START, THROUGHPUT].iter().any(|mark| line.contains(mark))
    }

    fn read(&mut self, number: u32, line: &str, starts: &mut Starts) -> Result<(), Skip> {
        if let Some(figures) = metrics(line) {
            let row = interval(figures)?;
            // Without a time, two equal lines may be two intervals.
            let prefix = line[..line.len() - figures.len()].trim_end().trim_end_matches(METRICS);
            if prefix.split(' ').any(|word| word.matches(':').count() >= 2) {
                // Without the engine, which an excerpt may not name.
                let stamp = stamp(line.trim());
                self.seen.once((self.engine, stamp))?;
                starts.stamps.push((number, stamp));
            }
            // A suffix drafter goes past the depth that was set.
            let positions = row.details().per_position.len() as f32;
            starts.current().depth.take_if(|depth| *depth < positions);
            starts.push_interval(number, None, row);
        } else if line.contains(THROUGHPUT) {
            self.engine = count(line, "Engine ", ":").filter(|&engine| engine > 0);
        } else if let Some(arguments) = after(line, ARGUMENTS) {
            self.faked = setting(arguments, "rejection_sample_method") == Some("synthetic");
            starts.begin(Settings { faked: self.faked, ..settings(arguments, '}') });
        // A crash dump quotes the line that a start has.
        } else if let Some(config) = after(line, START).filter(|_| !line.contains("Dumping input")) {
            starts.begin(Settings { faked: self.faked, ..settings(config, ')') });
        } else {
            self.is_v0 |= line.contains(V0_METRICS);
        }
        Ok(())
    }

    fn finish(self, starts: &mut Starts, source: &mut Source) -> Result<(), String> {
        const V0: &str = "comes from vLLM's retired V0 engine, which also counts tokens as accepted after an \
                          earlier one was rejected, so its figures compare with no other; measure with the V1 engine";
        match (self.is_v0, starts.rows.is_empty()) {
            (true, true) => return Err(format!("it {V0}")),
            (true, false) => source.leave_out(0, &format!("part of the log {V0}")),
            _ => {}
        }
        if starts.rows.iter().any(|entry| entry.row.rounds.is_some()) {
            source.note("rounds are recovered from each line's length and rates by position");
        }
        Ok(())
    }
}

/// What follows the mark, unless it is only a heading.
fn metrics(line: &str) -> Option<&str> {
    after(line, METRICS).filter(|figures| figures.contains("acceptance"))
}

/// `close` ends the speculative config, which has a `model` of its own.
fn settings(text: &str, close: char) -> Settings {
    let (target, rest) = text.split_once("speculative_config").unwrap_or((text, ""));
    let is_off = rest.trim_start_matches(['\'', ':', '=', ' ']).starts_with("None");
    let draft = rest.split(close).next().filter(|_| !is_off).unwrap_or_default();
    let depth = setting(draft, "num_spec_tokens").or_else(|| setting(draft, "num_speculative_tokens"));
    let owned = |text, key| setting(text, key).unwrap_or_default().to_owned();
    Settings {
        model: model_name(&owned(target, "model")),
        method: owned(draft, "method"),
        draft_model: model_name(&owned(draft, "model")),
        depth: depth.and_then(|depth| depth.parse().ok()),
        ..Settings::default()
    }
}

fn interval(figures: &str) -> Result<Observation, Skip> {
    let [accepted, drafted, verified] =
        ["Accepted:", "Drafted:", "Verified:"].map(|label| count(figures, label, "tokens"));
    let mut row =
        Observation { accepted: accepted.into(), drafted: drafted.into(), ..Observation::default() };
    let (accepted, drafted) = accepted.zip(drafted).ok_or(CUT_SHORT)?;
    row.details_mut().verified = verified;
    row.check().map_err(Skip::bad)?;
    if drafted == 0 {
        return Err(Skip::Rule("nothing was drafted in the interval"));
    }
    let Some(length) = number(figures, "Mean acceptance length:") else { return Ok(row) };
    let rates = numbers(figures, "Per-position acceptance rate:");
    if rates.is_empty() || rates.len() > MAX_DEPTH as usize {
        return Err(CUT_SHORT);
    }
    // 0.8.5 prints the length without the bonus token. The rates add up to that in every release.
    let sum: f64 = rates.iter().sum();
    let length = if length - sum > 0.5 { length - 1.0 } else { length };
    let depth = rates.len() as u64;
    // From 0.35, which prints `Verified`, a round may draft nothing.
    let most = if verified.is_some() { 2 * drafted } else { drafted };
    let fewest = drafted.div_ceil(depth);
    let recovered = Printed { accepted, length, rates: &rates }.recover(fewest..=most, Some(fewest));
    let recovered = recovered
        .ok_or(Skip::bad("the length and the rates do not fit the counts; the line may be cut short"))?;
    row.rounds = Some(recovered.rounds).into();
    row.estimated = recovered.estimated || accepted == 0 && !drafted.is_multiple_of(depth);
    row.details_mut().per_position = recovered.per_position;
    Ok(row)
}
