//! Signs that a candidate broke on some prompts, which a ratio of totals can hide.

use super::caveats::{Caveat, SUSPECT_SHARE};
use super::intervals;
use super::side::{Side, depths_differ};
use crate::dataset::words::{counted, listed, quoted, thousands};
use crate::model::estimate::NoInterval;
use crate::model::moments;
use crate::model::pairing::{Sides, join, lacks_a_request};
use crate::model::row::{FEWEST_UNITS, Row, pooled_tokens_per_round, total};
use crate::model::study::Study;

/// A prompt has become saturated when it went from under the first rate to over the second.
const SATURATES: (f64, f64) = (0.75, 0.9);
/// A drafter has died on a prompt when tokens per round went from over the first to under the second.
const DIES: (f64, f64) = (1.5, 1.05);
/// An output has collapsed when it is shorter by this factor.
const COLLAPSES: f64 = 4.0;

struct Prompts<'r, 'a> {
    study: &'r Study<'a>,
    names: &'r [String; 2],
    /// The base's rows of each prompt that both ran.
    shared: Vec<&'r [Row<'a>]>,
    /// In the base alone, and in the candidate alone.
    only: [Vec<&'r [Row<'a>]>; 2],
    dead: Changed<'r, 'a>,
    saturated: Changed<'r, 'a>,
    collapsed: Changed<'r, 'a>,
    /// Run by the base at a length, or at one of several budgets, that the candidate was not.
    unmatched: Vec<&'r [Row<'a>]>,
}

/// The shared prompts that changed one way, and how many changed back: sampling moves prompts both ways.
#[derive(Default)]
struct Changed<'r, 'a> {
    found: Vec<&'r [Row<'a>]>,
    back: f64,
}

impl<'r, 'a> Changed<'r, 'a> {
    fn add(
        &mut self,
        both: Sides<'r, 'a>,
        value: impl Fn(&[Row]) -> Option<f64>,
        has_changed: impl Fn(f64, f64) -> bool,
    ) {
        let Some((before, after)) = value(both[0]).zip(value(both[1])) else { return };
        if has_changed(before, after) {
            self.found.push(both[0]);
        }
        self.back += f64::from(has_changed(after, before));
    }

    /// How many more changed than chance explains.
    fn excess(&self) -> f64 {
        self.found.len() as f64 - self.back - 2.0 * f64::sqrt(2.0 * self.back)
    }
}

fn rate(rows: &[Row]) -> Option<f64> {
    total(rows, Row::kept_of_drafted).map(|[accepted, drafted]| accepted / drafted)
}

fn mean_tokens(rows: &[Row]) -> Option<f64> {
    let tokens = |row: &Row| {
        Some([row.decoded_tokens().or_else(|| row.kept().map(|[accepted, rounds]| accepted + rounds))?, 1.0])
    };
    total(rows, tokens).map(|[sum, count]| sum / count)
}

pub(super) fn caveats<'a>(study: &Study<'a>, base: &Side<'_, 'a>, candidate: &Side<'_, 'a>) -> Vec<Caveat> {
    let names = &[base, candidate].map(|side| quoted(side.config.name));
    let (shared, only, dead, saturated, collapsed, unmatched) = Default::default();
    let mut prompts = Prompts { study, names, shared, only, dead, saturated, collapsed, unmatched };
    for sides in join([&base.config.requests, &candidate.config.requests], |row| row.unit) {
        match sides {
            [[row, ..], _] | [_, [row, ..]] if row.prompt.is_none() => {}
            [ours, []] => prompts.only[0].push(ours),
            [[], theirs] => prompts.only[1].push(theirs),
            both => prompts.add_shared(both),
        }
    }
    let both_draft = !base.config.is_baseline && !candidate.config.is_baseline;
    let broken = both_draft
        .then(|| [prompts.stopped(base, candidate), prompts.dead(), prompts.saturated(base, candidate)]);
    let times = [base, candidate].map(|side| moments::of(study, &side.config.requests));
    let of_pairing = match &times {
        [Some(ours), Some(theirs)] => intervals::caveats(study, names, [ours, theirs]),
        _ => Vec::from_iter(prompts.unpaired(base, candidate)),
    };
    let gaps = [
        prompts.missing(),
        prompts.one_sided("only_in_candidate", 1, "", false),
        prompts.unmatched(),
        prompts.collapsed(),
    ];
    broken.into_iter().flatten().flatten().chain(of_pairing).chain(gaps.into_iter().flatten()).collect()
}

impl<'r, 'a> Prompts<'r, 'a> {
    /// `3 prompts (`a`, `b` and `c`)`.
    fn described(&self, prompts: &[&[Row]], noun: &str) -> String {
        let ids = prompts.iter().map(|rows| quoted(self.study.dataset.text(rows[0].prompt)));
        format!("{} ({})", counted(prompts.len(), noun), listed(ids, 3))
    }

    fn add_shared(&mut self, both: Sides<'r, 'a>) {
        self.shared.push(both[0]);
        self.dead.add(both, pooled_tokens_per_round, |from, to| from > DIES.0 && to < DIES.1);
        self.saturated.add(both, rate, |from, to| from < SATURATES.0 && to > SATURATES.1);
        self.collapsed.add(both, mean_tokens, |from, to| COLLAPSES * to < from);
        if lacks_a_request(both) {
            self.unmatched.push(both[0]);
        }
    }

    fn is_suspect(&self, count: f64) -> bool {
        count > SUSPECT_SHARE * self.shared.len() as f64
    }

    fn stopped(&self, base: &Side, candidate: &Side) -> Option<Caveat> {
        let idle = |side: &Side| side.config.idle;
        let share = |side: &Side| idle(side) as f64 / side.config.requests.len() as f64;
        let allowed = if idle(base) == 0 { 0.0 } else { SUSPECT_SHARE };
        let [ours, theirs] = self.names;
        let message = format!(
            "{theirs} drafts nothing on {}, against {} for {ours}. Tokens per round leaves those out.",
            counted(idle(candidate), "request"),
            thousands(idle(base) as u64)
        );
        (share(candidate) > share(base) + allowed)
            .then(|| Caveat::new("stopped_drafting", idle(candidate), true, message))
    }

    fn dead(&self) -> Option<Caveat> {
        let (dead, excess) = (&self.dead.found, self.dead.excess());
        let [ours, theirs] = self.names;
        let prompts = self.described(dead, "prompt");
        let message = format!("{theirs} accepts next to nothing on {prompts} where {ours} does well.");
        (excess > 0.0).then(|| Caveat::new("dead_prompts", dead.len(), true, message))
    }

    fn saturated(&self, base: &Side, candidate: &Side) -> Option<Caveat> {
        let rate = |side: &Side| {
            side.result.levels.acceptance_rate.filter(|it| it.no_interval != Some(NoInterval::Stated))
        };
        let (before, after) = (rate(base)?.value, rate(candidate)?.value);
        let (found, excess) = (&self.saturated.found, self.saturated.excess());
        // A shallower draft keeps a larger share by construction.
        let is_alike = !depths_differ(base.result, candidate.result);
        let is_saturated = after > 0.995 && before < 0.98
            || is_alike && (self.is_suspect(excess) || after > SATURATES.1 && before < SATURATES.1 - 0.05);
        let [ours, theirs] = self.names;
        let message = format!(
            "{theirs} keeps over 90% of its drafts where {ours} does not. Check its output for loops."
        );
        is_saturated.then(|| Caveat::new("saturated", found.len().max(1), true, message))
    }

    fn collapsed(&self) -> Option<Caveat> {
        let (short, excess) = (&self.collapsed.found, self.collapsed.excess());
        let [ours, theirs] = self.names;
        self.is_suspect(excess).then(|| {
            let message = format!("{theirs} writes under a quarter as much as {ours} on {}, so they weigh little in its totals.", self.described(short, "prompt"));
            Caveat::new("short_outputs", short.len(), true, message)
        })
    }

    fn unpaired(&self, base: &Side, candidate: &Side) -> Option<Caveat> {
        self.study.has.unnamed.then_some(())?;
        let [a, b] = [base, candidate]
            .map(|side| Vec::from_iter(side.config.requests.iter().filter(|row| row.prompt.is_none())));
        let count = Some(a.len() + b.len()).filter(|&count| count > 0)?;
        let are_requests = a.iter().chain(&b).all(|row| row.is_request());
        if !self.shared.is_empty() {
            let message = format!("The pairing leaves out {} without a prompt id.", counted(count, "row"));
            return Some(Caveat::new("unpaired", count, self.is_suspect(count as f64), message));
        }
        let [ours, theirs] = [base, candidate].map(|side| side.config.requests.len());
        let is_short = are_requests && (theirs as f64) < (1.0 - SUSPECT_SHARE) * ours as f64;
        let mut message =
            "Without prompt ids nothing is paired, so a difference may come from the prompts.".to_owned();
        if is_short {
            let (theirs, ours) = (counted(theirs, "request"), thousands(ours as u64));
            message += &format!(" {} has {theirs} against {ours}.", self.names[1]);
        }

        Some(Caveat::new("unpaired", count, is_short, message))
    }

    fn one_sided(&self, code: &'static str, side: usize, remark: &str, blocks: bool) -> Option<Caveat> {
        let prompts = Some(&self.only[side]).filter(|it| !it.is_empty())?;
        let is_apart = self.shared.len() < FEWEST_UNITS;
        let fate = if is_apart {
            "Too few are shared to pair, so a difference may come from the prompts"
        } else {
            "Only shared prompts are compared"
        };
        let message = format!(
            "{} lacks {} of {}{remark}. {fate}.",
            self.names[1 - side],
            self.described(prompts, "prompt"),
            self.names[side]
        );
        Some(Caveat::new(code, prompts.len(), blocks || is_apart, message))
    }

    /// Prompts that the candidate lacks. Even a few block a gate if they include the hardest or the longest,
    /// since a drafter is most likely to crash on those.
    fn missing(&self) -> Option<Caveat> {
        let missing = Some(&self.only[0]).filter(|it| !it.is_empty())?;
        let leads = |measure: &dyn Fn(&[Row]) -> Option<f64>| {
            let Some(most) = missing.iter().filter_map(|rows| measure(rows)).reduce(f64::max) else {
                return false;
            };
            let ahead = self.shared.iter().filter(|rows| measure(rows) >= Some(most)).count();
            ahead == 0 && !self.shared.is_empty()
        };
        let remark = match () {
            () if leads(&|rows| pooled_tokens_per_round(rows).map(f64::recip)) => ", its hardest among them",
            () if leads(&|rows| rows[0].prompt_tokens.map(f64::from)) => ", its longest among them",
            () => "",
        };
        let are_many = missing.len() as f64 > SUSPECT_SHARE * (self.shared.len() + missing.len()) as f64;
        self.one_sided("only_in_base", 0, remark, are_many || !remark.is_empty())
    }

    fn unmatched(&self) -> Option<Caveat> {
        let found = &self.unmatched;
        let [ours, theirs] = self.names;
        (!found.is_empty()).then(|| {
            let message = format!("For {}, {ours} has a prompt length or budget that {theirs} lacks. Check that the ids name the same requests.", self.described(found, "id"));
            Caveat::new("other_length", found.len(), self.is_suspect(found.len() as f64), message)
        })
    }
}
