//! SGLang's log: a mean length for each window of decode steps, without counts.

use super::engine::Engine;
use super::line::{CUT_SHORT, Seen, after, count, number, stamp};
use super::starts::{Settings, Starts};
use crate::dataset::{Observation, Skip, Source};
use crate::load::schema::date::day;
use crate::load::schema::model_name::model_name;
use crate::load::source::pasted::setting;

const DEFAULT_STEPS: u32 = 40;
const ARGUMENTS: &str = "server_args=";
const LENGTH: &str = "accept len:";
const SPEED: &str = "gen throughput (token/s):";
const PREFILL: &str = "Prefill batch";

#[derive(Default)]
pub(in crate::load) struct Sglang {
    /// `--decode-log-interval`.
    steps: Option<u32>,
    /// The pipeline rank whose lines count.
    rank: Option<u64>,
    seen: Seen,
    /// The last line was of one request decoding.
    was_alone: bool,
}

impl Engine for Sglang {
    const FORMAT: &'static str = "sglang-log";
    const SILENT: &'static str = "no `Decode batch` line has an `accept len`, so speculation was off, and none times one request alone";

    const SIGNS: &'static [&'static str] = &["Decode batch"];
    const MARKS: &'static [&'static str] = &["Decode batch", PREFILL, ARGUMENTS];

    fn wrote(line: &str) -> bool {
        line.contains("Decode batch") && line.contains("#running-req:")
    }

    fn read(&mut self, line_number: u32, line: &str, starts: &mut Starts) -> Result<(), Skip> {
        if let Some(arguments) = after(line, ARGUMENTS) {
            self.steps = setting(arguments, "decode_log_interval").and_then(|steps| steps.parse().ok());
            starts.begin(settings(arguments));
        }
        if !Self::wrote(line) {
            self.was_alone &= !line.contains(PREFILL) && !line.contains(ARGUMENTS);
            return Ok(());
        }
        // Any other window holds idle time, a prefill or other users.
        let is_alone = count(line, "#running-req:", ",") == Some(1);
        let is_steady = std::mem::replace(&mut self.was_alone, is_alone) && is_alone;
        let speed = number(line, SPEED).filter(|&speed| {
            is_steady && speed > 0.0 && after(line, SPEED).is_some_and(|rest| rest.contains(','))
        });
        let drafts = line.contains(LENGTH);
        if !drafts && speed.is_none() {
            return Ok(());
        }
        let prefix = line.split("Decode batch").next().unwrap_or_default();
        if count(prefix, " PP", "").is_some_and(|rank| *self.rank.get_or_insert(rank) != rank) {
            return Err(Skip::Rule("each pipeline rank prints the same line, which counts once"));
        }
        let is_whole = after(line, LENGTH).is_some_and(|rest| rest.contains(','));
        let length = if drafts { number(line, LENGTH).filter(|_| is_whole).ok_or(CUT_SHORT)? } else { 1.0 };
        let running = count(line, "#running-req:", ",").ok_or(CUT_SHORT)?;
        let rounds = running.saturating_mul(self.steps.unwrap_or(DEFAULT_STEPS).into());
        if rounds == 0 {
            return Err(Skip::Rule("no request was running, so the line has no weight"));
        }
        if length < 1.0 {
            return Err(Skip::bad("`accept len` is under 1"));
        }
        let date = line
            .split('[')
            .skip(1)
            .find_map(|rest| day(rest.get(..10).filter(|it| it.matches('-').count() == 2)?));
        if date.is_some() {
            let stamp = stamp(line.trim());
            self.seen.once(stamp)?;
            starts.stamps.push((line_number, stamp));
        }
        let accepted = ((length - 1.0) * rounds as f64).round() as u64;
        let row = Observation {
            rounds: Some(rounds).into(),
            drafted: (!drafts).then_some(0).into(),
            accepted: Some(accepted).into(),
            decode_s: speed.map(|speed| rounds.saturating_add(accepted) as f64 / speed).into(),
            estimated: drafts,
            ..Observation::default()
        };
        starts.push_interval(line_number, date.as_deref(), row);
        Ok(())
    }

    fn finish(self, starts: &mut Starts, source: &mut Source) -> Result<(), String> {
        if starts.rows.iter().any(|entry| entry.row.decode_s.is_some()) {
            source.note("speed is from the lines between which one request decoded alone");
        }
        if starts.rows.iter().any(|entry| entry.row.estimated) {
            source.note("rounds are estimated as steps per line (40 unless stated) × running requests");
        }
        Ok(())
    }
}

fn settings(arguments: &str) -> Settings {
    let text = |key| setting(arguments, key).unwrap_or_default().to_owned();
    let value = |key| setting(arguments, key)?.parse::<f32>().ok();
    let tree = value("speculative_eagle_topk").is_some_and(|branches| branches > 1.0);
    // The count of draft tokens includes the root.
    let chain = value("speculative_num_draft_tokens").map(|tokens| tokens - 1.0).filter(|_| !tree);
    Settings {
        model: model_name(&text("model_path")),
        method: text("speculative_algorithm"),
        draft_model: model_name(&text("speculative_draft_model_path")),
        // An adaptive depth only starts there.
        depth: chain
            .or_else(|| value("speculative_num_steps"))
            .filter(|_| !text("speculative_adaptive").eq_ignore_ascii_case("true")),
        tree,
        faked: false,
    }
}
