//! llama-server's log: a block of timings and draft counts for each request.

use std::collections::{BTreeMap, BTreeSet};

use super::engine::Engine;
use super::line::{CUT_SHORT, Seen, after, count, number, numbers, stamp};
use super::rounds::Printed;
use super::starts::{Entry, Settings, Starts, emptying};
use crate::dataset::{MAX_DEPTH, Observation, Skip, Source, Speculation};

const SYNTHETIC: &str = "synthetic acceptance:";
const LOADING: &str = "load_model: loading model '";

#[derive(Default)]
struct Request {
    start: usize,
    task: Option<u64>,
    row: Observation,
    prompt_ms: Option<f64>,
    uncached: Option<u64>,
    /// The tokens in the context when it ended.
    context: Option<u64>,
    length: Option<f64>,
    rates: Vec<f64>,
    is_damaged: bool,
}

#[derive(Default)]
pub(in crate::load) struct LlamaCpp {
    requests: Vec<Request>,
    /// The task last named, since older builds name it only above the block.
    task: Option<u64>,
    /// Each task's place in `requests`.
    open: BTreeMap<Option<u64>, usize>,
    /// Each drafter's rounds, drafted and accepted tokens since the server started.
    statistics: BTreeMap<String, [u64; 3]>,
    /// The request that ended last, and the sums of the statistics before it did.
    ended: Option<(usize, [u64; 3])>,
}

impl Engine for LlamaCpp {
    const FORMAT: &'static str = "llama-cpp-log";
    const SILENT: &'static str = "the log has no finished request";

    const SIGNS: &'static [&'static str] = &["slot print_timing:", "draft acceptance"];
    const MARKS: &'static [&'static str] = &[
        "print_timing:",
        "eval time =",
        "draft acceptance",
        "acc per pos =",
        "#gen drafts",
        "stop processing:",
        "model '",
        "speculative",
        "- n_max=",
        SYNTHETIC,
    ];

    fn wrote(line: &str) -> bool {
        line.contains("slot print_timing:") || is_acceptance(line)
    }

    /// A router puts each model's port before its lines.
    fn server(line: &str) -> Option<(u32, bool)> {
        let port = line.strip_prefix('[')?.split_once(']')?.0.trim().parse().ok()?;
        Some((port, line.contains(LOADING)))
    }

    fn read(&mut self, line_number: u32, line: &str, starts: &mut Starts) -> Result<(), Skip> {
        if line.contains("print_timing:") {
            self.task = count(line, "| task", "|");
        }
        // `llama_perf` lines sum up the whole process.
        if line.contains("eval time =") && !line.contains("llama_perf") {
            let (ms, tokens) = (number(line, "eval time ="), count(line, "ms /", "tokens"));
            if line.contains("prompt eval time") {
                let request = self.request(line_number, starts, |_| true);
                (request.prompt_ms, request.uncached) = (ms, tokens);
            } else {
                let request = self.request(line_number, starts, |it| it.row.output_tokens.is_some());
                request.row.decode_s = ms.map(|ms| ms / 1000.0).into();
                request.row.output_tokens = tokens.into();
            }
        } else if line.contains("draft acceptance") && line.contains('=') {
            let request = self.request(line_number, starts, |it| it.row.drafted.is_some() || it.is_damaged);
            let figures = after(line, "draft acceptance").unwrap_or_default();
            request.row.accepted = count(figures, "(", "accepted").into();
            request.row.drafted = count(figures, "accepted /", "generated").into();
            request.is_damaged = request.row.accepted.is_none() || request.row.drafted.is_none();
            request.length = number(figures, "mean len =");
            self.ended = Some((self.open[&self.task], self.sums()));
        } else if line.contains("acc per pos =") {
            if let Some(&index) = self.open.get(&self.task) {
                self.requests[index].rates = numbers(line, "acc per pos = (");
            }
        } else if line.contains("#gen drafts") {
            self.read_statistics(line);
        } else if line.contains("stop processing:") {
            self.read_release(line);
        } else if let Some(model) = after(line, LOADING) {
            starts.begin(Settings { model: file_name(model), ..Settings::default() });
            *self = Self { requests: std::mem::take(&mut self.requests), ..Self::default() };
        } else if let Some(model) = after(line, "loading draft model '") {
            starts.current().draft_model = file_name(model);
        } else if let Some(method) = after(line, "adding speculative implementation '") {
            let (known, method) = (&mut starts.current().method, file_name(method));
            if !known.split('+').any(|it| it == method) {
                *known = format!("{known}+{method}").trim_start_matches('+').into();
            }
        } else if line.contains(SYNTHETIC) {
            starts.current().faked = true;
        // The function's name may be cut short, as in `common_specu`.
        } else if let Some(depth) = number(line, "- n_max=").filter(|_| line.contains("spec")) {
            // Several drafters may each have a depth of their own.
            let settings = starts.current();
            settings.depth = (!settings.method.contains('+')).then_some(depth as f32);
        }
        Ok(())
    }

    fn finish(self, starts: &mut Starts, source: &mut Source) -> Result<(), String> {
        let drafting: BTreeSet<_> =
            self.requests.iter().filter(|it| it.row.drafted.get() > Some(0)).map(|it| it.start).collect();
        let mut seen = Seen::default();
        for request in emptying(self.requests) {
            let (start, line) = (request.start, request.row.line);
            if let Some(seconds) = request.row.decode_s.get() {
                let Observation { output_tokens, drafted, accepted, .. } = request.row;
                starts.stamps.push((
                    line,
                    stamp((
                        request.task,
                        seconds.to_bits(),
                        output_tokens.get(),
                        drafted.get(),
                        accepted.get(),
                    )),
                ));
            }
            match request.observation(drafting.contains(&start), &mut seen, source) {
                Ok(row) => starts.rows.push(Entry { start, date: None, row }),
                Err(skip) => skip.count_against(source, line),
            }
        }
        Ok(())
    }
}

fn is_acceptance(line: &str) -> bool {
    line.contains("draft acceptance") && line.contains("accepted /")
}

/// The last part of a path that a quote ends.
fn file_name(text: &str) -> String {
    text.split('\'').next().and_then(|path| path.rsplit(['/', '\\']).next()).unwrap_or_default().into()
}

impl LlamaCpp {
    /// The current task's request; a new one if that `is_past` the line in hand.
    fn request(&mut self, line: u32, starts: &Starts, is_past: fn(&Request) -> bool) -> &mut Request {
        let open = self.open.get(&self.task).copied().filter(|&index| !is_past(&self.requests[index]));
        let index = open.unwrap_or_else(|| {
            let row = Observation { line, ..Observation::default() };
            self.requests.push(Request { start: starts.index(), task: self.task, row, ..Request::default() });
            self.requests.len() - 1
        });
        self.open.insert(self.task, index);
        &mut self.requests[index]
    }

    fn sums(&self) -> [u64; 3] {
        [0, 1, 2].map(|index| self.statistics.values().map(|counts| counts[index]).sum())
    }

    /// The change in the statistics is one request's own when its token counts are that request's.
    fn read_statistics(&mut self, line: &str) {
        let counts = ["#gen drafts =", "#gen tokens =", "#acc tokens ="].map(|label| count(line, label, ""));
        let drafter = after(line, "statistics").and_then(|rest| rest.split(':').next());
        let (Some(drafter), [Some(rounds), Some(drafted), Some(accepted)]) = (drafter, counts) else {
            return;
        };
        self.statistics.insert(drafter.into(), [rounds, drafted, accepted]);
        let Some((index, before)) = self.ended else { return };
        let now = self.sums();
        let [rounds, drafted, accepted] = [0, 1, 2].map(|index| now[index].checked_sub(before[index]));
        let row = &mut self.requests[index].row;
        if (drafted, accepted) == (row.drafted.get(), row.accepted.get()) {
            row.rounds = rounds.into();
        }
    }

    /// The timings count only the uncached part of the prompt. The context's final size has all of it.
    fn read_release(&mut self, line: &str) {
        let Some(index) = self.open.remove(&count(line, "| task", "|")) else { return };
        let context = count(line, "n_tokens =", ",").or_else(|| count(line, "n_past =", ","));
        self.requests[index].context = context.filter(|_| number(line, "truncated =") == Some(0.0));
    }
}

impl Request {
    fn observation(self, drafts: bool, seen: &mut Seen, source: &mut Source) -> Result<Observation, Skip> {
        let mut row = self.row;
        if self.is_damaged || row.drafted.is_none() && row.output_tokens.is_none() {
            return Err(CUT_SHORT);
        }
        if row.decode_s.is_some() || self.task.is_some() {
            let times = [self.prompt_ms, row.decode_s.get()].map(|time| time.map(f64::to_bits));
            seen.once((self.task, times, row.drafted.get(), row.accepted.get()))?;
        }
        row.check().map_err(Skip::bad)?;
        // The last output token never enters the context, but all of a last round that was cut short does.
        let prompt = |row: &Observation| {
            let counted = row.accepted_and_rounds().filter(|_| !row.estimated).map_or(0, |it| it.0 + it.1);
            let prompt =
                self.context?.checked_sub(row.output_tokens.get()?.saturating_sub(1).max(counted))?;
            prompt.max(self.uncached.unwrap_or(0)).try_into().ok()
        };
        let Some((drafted @ 1.., accepted)) = row.drafted.get().zip(row.accepted.get()) else {
            if drafts {
                source.note("a request that drafted nothing keeps its time, and has no rounds");
            }
            return Ok(Observation {
                drafted: Some(0).into(),
                accepted: Some(0).into(),
                rounds: None.into(),
                speculation: if drafts { Speculation::On } else { Speculation::Silent },
                prompt_tokens: prompt(&row).into(),
                ..row
            });
        };
        let steps =
            row.output_tokens.get().and_then(|output| output.checked_sub(1 + accepted)).filter(|&it| it > 0);
        let rates = if self.rates.len() <= MAX_DEPTH as usize { &self.rates[..] } else { &[] };
        let printed = self.length.map(|length| Printed { accepted, length: length - 1.0, rates });
        let possible = row.rounds.get().map_or(1..=drafted, |rounds| rounds..=rounds);
        let recovered = printed.and_then(|it| it.recover(possible, row.rounds.get().or(steps)));
        if row.rounds.is_some() {
            source.note("rounds are the change in the `statistics` lines");
        } else if let Some(recovered) = &recovered {
            source.note("rounds are recovered from `mean len`");
            row.rounds = Some(recovered.rounds).into();
            row.estimated = recovered.estimated;
        } else if steps.is_some() {
            source.note("rounds are estimated as output tokens − 1 − accepted");
            row.rounds = steps.into();
            row.estimated = true;
        }
        if let Some(recovered) = recovered {
            row.details_mut().per_position = recovered.per_position;
        }
        Ok(Observation { prompt_tokens: prompt(&row).into(), ..row })
    }
}
