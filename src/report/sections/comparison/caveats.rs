//! A comparison's caveats, each as a code and a message.

use crate::dataset::Failures;
use crate::dataset::words::{counted, listed, listed_of, quoted, thousands};
use crate::model::compare::caveats::{Caveat, Difference, Extreme, SettingValue, Whose};
use crate::model::moments::written;
use crate::report::names::Names;
use crate::report::numbers::short;

pub(in crate::report) fn code(difference: &Difference) -> &'static str {
    match difference {
        Difference::FailedRequests(..) => "failed_requests",
        Difference::BadRows => "bad_rows",
        Difference::Depth(_) => "depth",
        Difference::DraftLength(_) => "draft_length",
        Difference::MixedBatches(_) => "mixed_batches",
        Difference::UndraftedSteps(_) => "undrafted_steps",
        Difference::Setting { key, .. } if key == "batch" => "batch",
        Difference::Setting { key, .. } if key == "max_tokens" => "budget",
        Difference::Setting { .. } => "setting",
        Difference::Queueing(_) => "queueing",
        Difference::StoppedDrafting(_) | Difference::Uncounted(_) => "stopped_drafting",
        Difference::DeadPrompts(_) => "dead_prompts",
        Difference::Saturated => "saturated",
        Difference::ShortOutputs(_) => "short_outputs",
        Difference::SomeUnpaired | Difference::NonePaired(_) | Difference::OtherTimes => "unpaired",
        Difference::OtherMix { .. } => "other_mix",
        Difference::OnlyIn { side: Whose::Base, .. } => "only_in_base",
        Difference::OnlyIn { side: Whose::Candidate, .. } => "only_in_candidate",
        Difference::OtherLength(_) => "other_length",
        Difference::FellSilent { .. } => "fell_silent",
        Difference::Stepped { .. } => "stepped",
        Difference::UnsharedIntervals { .. } => "unshared_intervals",
    }
}

/// `` `pr` failed 70 of 80 requests ``.
pub(super) fn failed(name: &str, failures: Failures) -> String {
    format!("{name} failed {} of {}", thousands(failures.failed), counted(failures.sent(), "request"))
}

pub(in crate::report) fn message(
    naming: &Names,
    &Caveat { ref difference, count, .. }: &Caveat,
    base: &str,
    candidate: &str,
) -> String {
    let (base, candidate) = (&naming.config(base), &naming.config(candidate));
    let name = |whose: &Whose| if *whose == Whose::Base { base } else { candidate };
    let other = |whose: &Whose| if *whose == Whose::Base { candidate } else { base };
    let some = |names: &[String], noun| {
        format!("{} ({})", counted(count, noun), listed_of(names.iter().map(|it| quoted(it)), count))
    };
    match difference {
        Difference::FailedRequests(whose, failures) => {
            format!("{}. Its figures cover only those that finished.", failed(name(whose), *failures))
        }
        Difference::BadRows => format!(
            "{candidate} has {}, which may come of a fault. Its figures leave them out.",
            counted(count, "bad row")
        ),
        Difference::Depth([a, b]) => format!(
            "{base} drafts at depth {} and {candidate} at {}. Deeper drafts always yield more tokens per round, so only timings can rank them.",
            short(*a),
            short(*b)
        ),
        Difference::DraftLength([a, b]) => format!(
            "Drafts average {a:.1} tokens for {base} and {b:.1} for {candidate}. Longer drafts yield more tokens per round, so check speed too."
        ),
        Difference::MixedBatches(whose) => format!(
            "The speed of {} leaves out {} at other batch sizes. Add `--group batch`.",
            name(whose),
            counted(count, "request")
        ),
        Difference::UndraftedSteps(lost) => format!(
            "{candidate} skips drafting on more steps than {base}, which costs {:.0}% that tokens per round does not show.",
            100.0 * lost
        ),
        Difference::Setting { key, values } => setting(key, values, [base, candidate]),
        Difference::Queueing(whose) => format!(
            "The requests of {} wait for their turn, which speed leaves out. Record `duration_s`, so that throughput can decide.",
            name(whose)
        ),
        Difference::StoppedDrafting(of_base) => format!(
            "{candidate} drafts nothing on {}, against {} for {base}. Tokens per round leaves those out.",
            counted(count, "request"),
            thousands(*of_base as u64)
        ),
        Difference::Uncounted(of_base) => format!(
            "{candidate} has no draft counts for {}, against {} for {base}. Check that it still drafts and logs them.",
            counted(count, "request"),
            thousands(*of_base as u64)
        ),
        Difference::DeadPrompts(ids) => {
            format!("{candidate} accepts next to nothing on {} where {base} does well.", some(ids, "prompt"))
        }
        Difference::Saturated => format!(
            "{candidate} keeps over 90% of its drafts where {base} does not. Check its output for loops."
        ),
        Difference::ShortOutputs(ids) => format!(
            "{candidate} writes under a quarter as much as {base} on {}, so they weigh little in its totals.",
            some(ids, "prompt")
        ),
        Difference::SomeUnpaired => {
            format!("The pairing leaves out {} without a prompt id.", counted(count, "row"))
        }
        Difference::NonePaired(requests) => {
            let fewer = requests.map(|[ours, theirs]| {
                format!(
                    " {candidate} has {} against {}, so it may have lost some. In a benchmark, give each prompt an id. \
                     For a canary, compare sums for each half hour, as `draftfit history` gives them.",
                    counted(theirs, "request"),
                    thousands(ours as u64)
                )
            });
            format!(
                "Without prompt ids nothing is paired, so a difference may come from the prompts.{}",
                fewer.unwrap_or_default()
            )
        }
        Difference::OtherMix { lacking } => {
            let lacks = (count > 0).then(|| format!(" {candidate} lacks {}.", some(lacking, "workload")));
            format!(
                "{base} and {candidate} ran different mixes of workloads, so both are given one mix of those that they share.{}",
                lacks.unwrap_or_default()
            )
        }
        Difference::OnlyIn { side, prompts, among_them, is_apart } => {
            let remark = match among_them {
                Some(Extreme::Hardest) => ", its hardest among them",
                Some(Extreme::Longest) => ", its longest among them",
                None => "",
            };
            let fate = match is_apart {
                true => "Too few are shared to pair, so a difference may come from the prompts",
                false => "Only shared prompts are compared",
            };
            format!("{} lacks {} of {}{remark}. {fate}.", other(side), some(prompts, "prompt"), name(side))
        }
        Difference::OtherLength(ids) => format!(
            "For {}, {base} has a prompt length or budget that {candidate} lacks. Check that the ids name the same requests.",
            some(ids, "id")
        ),
        Difference::OtherTimes => {
            "The two ran at different times, so a difference may come from the traffic. \
                                   If one took over from the other, `draftfit report` tests for a step."
                .into()
        }
        Difference::FellSilent { last } => format!(
            "{candidate} has no drafts after {} UTC, though the history goes on for {}. Check that it still runs and drafts.",
            written(*last),
            counted(count, "interval")
        ),
        Difference::Stepped { time, before, after, intervals } => format!(
            "{candidate} went from {before:.2} to {after:.2} times the tokens per round of {base} at {} UTC, so the two are compared \
             in the {} since then.",
            written(*time),
            counted(*intervals, "interval")
        ),
        Difference::UnsharedIntervals { shared } => {
            format!(
                "The two have {} in common, which leaves out {}.",
                counted(*shared, "interval"),
                thousands(count as u64)
            )
        }
    }
}

fn setting(key: &str, values: &[Vec<SettingValue>; 2], [base, candidate]: [&String; 2]) -> String {
    let (name, effect) = match key {
        "batch" => ("batch size".into(), ", so speeds cannot be compared"),
        "max_tokens" => ("token budget".into(), ""),
        _ => (quoted(key), ""),
    };
    let written = |it: &SettingValue| if it.is_number { it.text.clone() } else { quoted(&it.text) };
    let [a, b] = values.each_ref().map(|own| listed(own.iter().map(written), 3));
    format!("The {name} is {a} for {base} and {b} for {candidate}{effect}.")
}
