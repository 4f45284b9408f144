//! The findings about one config's own rows.

use crate::dataset::words::{counted, listed, listed_of, quoted, thousands};
use crate::model::findings::kind::{Finding, Kind, Leaning, Mismatch, Places};
use crate::model::{Measured, NoInterval};
use crate::report::names::Names;

const CHECK_THE_DRAFTER: &str =
    "Check that the drafter matches the target model and can read prompts of this length.";
const ADD_PROMPTS: &str = "Read the output, and add prompts.";

pub(super) fn message(naming: &Names, config: &Measured, finding: &Finding) -> Option<String> {
    let (name, rows) = (config.called(naming), some_rows(naming, config, finding.own_count));
    let level = config.levels.tokens_per_round.map_or(f64::NAN, |it| it.value);
    let beside = |without: Option<f64>| match without.filter(|_| !level.is_nan()) {
        Some(without) => format!("; tokens per round is {level:.2} with them and {without:.2} without"),
        None => String::new(),
    };
    Some(match &finding.kind {
        Kind::RunsDisagree { prompts, runs: [low, high] } => format!(
            "Runs of {name} disagree, even on their {}: {} yields {:.2} tokens per round and {} {:.2}. All are pooled.",
            counted(*prompts, "shared prompt"),
            quoted(&low.name),
            low.level,
            quoted(&high.name),
            high.level,
        ),
        Kind::AtCeiling => format!(
            "{name} yields {level:.2} tokens per round of a possible {}. Read some outputs: loops, random prompts and NaN \
             logits all get nearly every draft kept.",
            config.depth_setting? as f32 + 1.0
        ),
        Kind::AtFloor => format!(
            "{name} yields {level:.2} tokens per round, so almost no draft is kept. {CHECK_THE_DRAFTER}"
        ),
        Kind::SomeAtFloor { without } => {
            format!("{rows} kept almost no draft{}. {CHECK_THE_DRAFTER}", beside(*without))
        }
        Kind::Looping { without } => {
            format!(
                "The output loops in {rows}{}. Check the chat template and run those prompts again.",
                beside(*without)
            )
        }
        Kind::OtherTraffic { without } => format!(
            "Other traffic shared the server's counters in {rows}{}. Record again while the server is idle.",
            beside(*without)
        ),
        Kind::RoundedCounters => format!(
            "llama.cpp prints its totals to six digits, which leaves the rounds unsure by over 1% in {rows}. Their sum is sound, but single intervals are not: take longer ones."
        ),
        Kind::StoppedDrafting { from, is_over } => format!(
            "{} drafted nothing from {} UTC, for {}{}.",
            config.called(naming),
            crate::model::moments::written(*from),
            counted(finding.own_count, "interval"),
            if *is_over { "" } else { ", and has not started again" }
        ),
        Kind::Saturated => {
            let without = config.saturated.as_ref()?.tokens_per_round_without;
            let without = without.filter(|it| it.no_interval() != Some(NoInterval::Stated));
            format!(
                "{rows} kept over 90% of the draft tokens{}. Check those outputs for loops; easy text at a shallow depth does this too.",
                beside(without.map(|it| it.value))
            )
        }
        Kind::CountsDisagree { worst, places } => format!(
            "Server and client counts disagree in {rows}, as far as {} ({}). Check for other traffic on the server, \
             or a proxy that merges events.",
            mismatch(*worst),
            located(places)
        ),
        Kind::HiddenVariation(varying) => hidden_variation(&name, varying),
        Kind::SplitByTag { key, low, high } => format!(
            "{name} pools the values of {}, which differ: {} yields {:.2} tokens per round and {} {:.2}.",
            quoted(key),
            quoted(&low.name),
            low.level,
            quoted(&high.name),
            high.level,
        ),
        Kind::RepeatedRequests(places) => format!(
            "In {rows}, the request id and the counts repeat another row's ({}). All are counted, which makes intervals \
             too narrow. Remove the copies, which overlapping exports may have left.",
            located(places)
        ),
        Kind::DominantPrompt(it) => format!(
            "The result of {name} depends heavily on {}: tokens per round is {:.2} with it and {:.2} without. {ADD_PROMPTS}",
            prompt(it),
            it.with,
            it.without
        ),
        Kind::DominantInWorkloads(found) => {
            let described = |(workload, it): &(String, Leaning)| {
                format!(
                    "{} ({:.2} with {}, {:.2} without)",
                    quoted(workload),
                    it.with,
                    prompt(it),
                    it.without
                )
            };
            format!(
                "Tokens per round of {name} depends heavily on one prompt in {}. {ADD_PROMPTS}",
                listed(found.iter().map(described), 3)
            )
        }
        Kind::UndraftedSteps { per_step: Some(per_step) } => format!(
            "{name} takes steps without a draft: it yields {per_step:.2} tokens per step, which sets its speed, and {level:.2} in a round that has a draft."
        ),
        Kind::UndraftedSteps { per_step: None } => format!(
            "{name} takes steps without a draft: it drafts {:.2} tokens a round. Its tokens per round counts those steps too, \
             so compare it with others by tokens per step.",
            config.levels.depth?
        ),
        Kind::MissingCounts { columns, places } => format!(
            "Unlike the others, {rows} came without {} ({}). Each figure uses only the rows that have its counts; fill \
             the gaps so that all describe the same requests.",
            listed(columns.iter().map(|column| quoted(column)), usize::MAX),
            located(places)
        ),
        Kind::StatedApart { other } => format!(
            "{name} lacks prompts or workloads that {} has. Its figures are plain means of stated ratios, so the two are not \
             alike.",
            naming.config(other)
        ),
        Kind::PositionsMismatch(places) => format!(
            "In {rows}, the counts by position rise or do not add up to `accepted` ({}), so figures by position leave \
             them out. Check that `per_position` starts at the first draft token and is no histogram.",
            located(places)
        ),
        Kind::AllEqual => format!(
            "All {} measurements of {name} give exactly {level:.2} tokens per round, so there is no interval. Check that the \
             prompts differ and that acceptance is not forced.",
            thousands(finding.own_count as u64)
        ),
        Kind::IdenticalRepeats { repeats, prompts, low, high } => format!(
            "{} of {} of {name} gave identical counts, which adds no evidence. The result rests on {}, {} tokens per \
             round: add prompts, not repeats.",
            thousands(finding.own_count as u64),
            counted(*repeats, "repeat"),
            counted(*prompts, "distinct prompt"),
            if low < high { format!("from {low:.2} to {high:.2}") } else { format!("at {low:.2}") }
        ),
        _ => return None,
    })
}

/// `3 of 40 requests of` the config.
fn some_rows(naming: &Names, config: &Measured, count: usize) -> String {
    let noun = if config.levels.prompts.is_some() { "request" } else { "observation" };
    match config.levels.observations {
        1 => format!("the only {noun} of {}", config.called(naming)),
        all => format!("{} of {} of {}", thousands(count as u64), counted(all, noun), config.called(naming)),
    }
}

fn located(Places { first, count }: &Places) -> String {
    let described = first.iter().enumerate().map(|(index, (path, line))| match line {
        0 => quoted(path),
        _ if index > 0 && first[index - 1].0 == *path => format!("line {line}"),
        _ => format!("{} line {line}", quoted(path)),
    });
    listed_of(described, *count)
}

fn prompt(leaning: &Leaning) -> String {
    match &leaning.prompt {
        Some(id) => format!("prompt {}", quoted(id)),
        None => format!("the request at {}", located(&leaning.place)),
    }
}

fn mismatch(worst: Mismatch) -> String {
    match worst {
        Mismatch::Tokens { server, client } => {
            format!("{} against {}", counted(server, "token"), thousands(client))
        }
        Mismatch::Events { rounds, events } => {
            format!("{} against {}", counted(rounds, "round"), counted(events, "event"))
        }
    }
}

fn hidden_variation(name: &str, varying: &[(String, Vec<String>)]) -> String {
    let described = varying
        .iter()
        .map(|(key, values)| format!("{} ({})", quoted(key), listed(values.iter().map(|it| quoted(it)), 3)));
    format!("{name} pools several values of {}.", listed(described, usize::MAX))
}
