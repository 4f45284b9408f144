//! Traffic: what each config would yield on the requests that `--traffic` names, and which would be best.

use std::collections::BTreeSet;

use super::comparison::tables::standing;
use super::comparison::words::{ratio_unit, relative};
use crate::dataset::Segment;
use crate::dataset::traffic::Traffic;
use crate::dataset::words::{counted, listed, quoted};
use crate::model::traffic::Prediction;
use crate::model::{ConfigResult, Estimate, Ranking, range};
use crate::report::cell::unknown;
use crate::report::chart::{Chart, Scale, Whiskers};
use crate::report::document::{Answer, Block, Tone};
use crate::report::layout::{Page, SectionKind, axis, figure, table, whisker};
use crate::report::names::Names;
use crate::report::numbers::{Unit, capital, length};
use crate::report::sections::shared::PER_USER_GAIN;

/// A smaller share outside what was measured would round to nothing.
const LEAST_OUTSIDE: f64 = 0.0005;

/// From this share outside, the claim itself says how much of the traffic it speaks for.
const NAMED_OUTSIDE: f64 = 0.1;

pub(super) const SECTION: SectionKind = SectionKind::new("traffic", "On your traffic", blocks);

fn predictions<'a>(page: &Page<'a>) -> &'a [Prediction] {
    &page.analysis.predictions.traffic
}

fn rankings<'a>(page: &Page<'a>) -> impl Iterator<Item = &'a Ranking> {
    let all = page.analysis.predictions.traffic_rankings.iter();
    all.filter(|it| page.are_rivals(&it.group, it.places.iter().map(|place| &place.config)))
}

fn blocks(page: &Page) -> Vec<Block> {
    let (Some(traffic), Some(answer)) = (&page.analysis.predictions.asked, answer(page)) else {
        return vec![];
    };
    let groups = page.by_group(|configs| {
        let own = Vec::from_iter(predictions(page).iter().filter(|it| it.group == configs[0].group));
        plot(page, &own)
            .into_iter()
            .chain((!own.is_empty()).then(|| numbers(page, traffic, configs, &own)))
            .collect()
    });
    [vec![answer.paragraph(), Block::Paragraph(described(traffic))], groups].concat()
}

fn span(low: f64, high: f64) -> String {
    if length(low) == length(high) { length(low) } else { format!("{} to {}", length(low), length(high)) }
}

fn described(traffic: &Traffic) -> String {
    let all = traffic.weight(|_| true);
    let reasoning = traffic.weight(|it| it.segment == Some(Segment::Reasoning)) / all;
    let facts = [
        traffic.lengths.map(|(low, high)| format!("prompts of {} tokens", span(low.into(), high.into()))),
        traffic.slices[0]
            .segment
            .map(|_| format!("{} of the output in reasoning", Unit::Share.plain(reasoning))),
    ];
    let facts = Some(listed(facts.into_iter().flatten(), 2)).filter(|it| !it.is_empty());
    let what = match traffic.requests {
        Some(requests) => {
            let facts = facts.map_or(String::new(), |it| format!(", with {it}"));
            format!("{} from {}{facts}", counted(requests, "request"), quoted(&traffic.name))
        }
        None => quoted(&traffic.name),
    };
    let outputs = if traffic.is_in_tokens {
        ""
    } else {
        " It states no output lengths, so each request is taken to write as much as the benchmark's did in its workload."
    };
    format!(
        "The traffic is {what}.{outputs} The figures pool its tokens, as a server's counters would. They assume that its \
         prompts are like the benchmark's in all else, which no interval can check."
    )
}

fn plot(page: &Page, own: &[&Prediction]) -> Option<Block> {
    let is_timed = own.iter().all(|it| it.decode_tokens_per_s.is_some());
    let (unit, title, least) = match is_timed {
        true => (Unit::Amount, "Tokens/s on this traffic", 0.0),
        false => (Unit::Tokens, "Tokens per round on this traffic", 1.0),
    };
    let level = |it: &Prediction| if is_timed { it.decode_tokens_per_s } else { it.tokens_per_round };
    let levels = Vec::from_iter(own.iter().filter_map(|it| Some((&it.config, level(it)?))));
    let rows = Vec::from_iter(
        levels
            .iter()
            .map(|(config, level)| whisker(&page.names.plain_config(config), page.ink(config), unit, level)),
    );
    let caption = format!(
        "Markers are predictions. {} Configs share their prompts, so they can differ clearly where whiskers overlap.",
        page.whiskers(levels.iter().map(|it| &it.1))
    );
    let chart = Whiskers { axis: axis(title, Scale::Linear, &[least]), reference: None, rows };
    (levels.len() > 1).then(|| figure("on-traffic", title.into(), [caption], Chart::Whiskers(chart)))
}

fn numbers(page: &Page, traffic: &Traffic, configs: &[ConfigResult], own: &[&Prediction]) -> Block {
    let ranking = rankings(page).find(|it| it.group == configs[0].group);
    let row = |it: &&Prediction| {
        let measured = page.config(&it.group, &it.config).filter(|config| !config.baseline);
        [
            ("Config", page.names.config_cell(Some(&it.config))),
            ("Standing", ranking.map_or_else(unknown, |ranking| standing(&page.names, ranking, &it.config))),
            ("Tokens per round", Unit::Tokens.cell(it.tokens_per_round.as_ref())),
            (
                "In the benchmark",
                Unit::Tokens.plain_cell(measured.and_then(|it| Some(it.levels.tokens_per_round?.value))),
            ),
            ("Tokens/s per user", Unit::Amount.cell(it.decode_tokens_per_s.as_ref())),
            (PER_USER_GAIN, Unit::Times.cell(it.speedup.as_ref())),
            ("Outside what was measured", Unit::Share.plain_cell(Some(it.outside_measured))),
        ]
    };
    let mut table = table(2, own.iter().map(row));
    table.notes.push(format!(
        "Outside is the share of the traffic's {} at a length, in a workload or in a segment that the config did not run. \
         Nothing is predicted there, and standings are on the part that all ran.",
        if traffic.is_in_tokens { "output tokens" } else { "requests" }
    ));
    table.titled("Each config on this traffic")
}

pub(in crate::report) fn answer(page: &Page) -> Option<Answer> {
    let traffic = page.analysis.predictions.asked.as_ref()?;
    let known = Vec::from_iter(predictions(page).iter().filter_map(|it| Some((it, it.tokens_per_round?))));
    let ranking = Vec::from_iter(rankings(page)).into_iter().rev().max_by_key(|it| it.places.len());
    let (tone, claim, detail) = match (ranking, &known[..]) {
        (Some(ranking), _) => winner(page, ranking)?,
        (None, [(only, level)]) => {
            let speed = only
                .decode_tokens_per_s
                .map(|it| format!("; it would decode {} tokens/s", Unit::Amount.full(&it)));
            let claim = format!(
                "{} would yield {} tokens per round",
                named(&page.names, only),
                Unit::Tokens.value(level)
            );
            (
                Tone::Result,
                claim,
                format!("{}{}.", page.support(Unit::Tokens, level), speed.unwrap_or_default()),
            )
        }
        (None, []) => {
            let (claim, detail) =
                ("Nothing can be predicted for your traffic".into(), nothing(page, traffic));
            return Some(Answer { tone: Tone::CannotTell, claim, detail, remedy: None, section: SECTION.id });
        }
        (None, _) => {
            let each = known
                .iter()
                .map(|(it, level)| format!("{} for {}", Unit::Tokens.full(level), named(&page.names, it)));
            let why = match known.windows(2).any(|pair| pair[0].0.group == pair[1].0.group) {
                true => " A winner takes configs that were measured alike, at one depth or with timings.",
                false => "",
            };
            (
                Tone::CannotTell,
                "no winner can be named".into(),
                format!("tokens per round would be {}.{why}", listed(each, 3)),
            )
        }
    };
    let outside = known
        .iter()
        .map(|it| it.0.outside_measured)
        .fold(page.analysis.predictions.outside_rankings, f64::max);
    let scope = match outside < NAMED_OUTSIDE {
        true => "On your traffic".into(),
        false => format!("On the {} of your traffic that was measured", Unit::Share.plain(1.0 - outside)),
    };
    let remarks = [
        (outside >= LEAST_OUTSIDE).then(|| format!(" {} of the traffic lies outside what was measured, and is left out.", Unit::Share.plain(outside))),
        lacking(&page.names, known.iter().map(|it| it.0)).map(|it| format!(" {}, so that is not allowed for.", capital(&it))),
        page.analysis.predictions.length_tells_workload.then(|| {
            " In the benchmark, workload is correlated with prompt length, so each length stands for the workloads that ran at it. Give the traffic a `workload` column to separate the two.".into()
        }),
    ];
    Some(Answer {
        tone: if outside > 0.5 { Tone::CannotTell } else { tone },
        claim: format!("{scope}, {claim}"),
        detail: detail + &String::from_iter(remarks.into_iter().flatten()),
        remedy: None,
        section: SECTION.id,
    })
}

fn named(naming: &Names, prediction: &Prediction) -> String {
    naming.config_in(&prediction.config, prediction.group.as_deref())
}

fn winner(page: &Page, ranking: &Ranking) -> Option<(Tone, String, String)> {
    let (best, next) = (ranking.places.first()?, ranking.places.get(1)?);
    let (lead, place) = (next.of_best?.ratio.recip(), page.names.in_group(&ranking.group));
    let own = predictions(page).iter().find(|it| it.group == ranking.group && it.config == best.config)?;
    let figure =
        |unit: Unit, level: Option<Estimate>, noun| level.map(|it| format!("{} {noun}", unit.full(&it)));
    let figures = [
        figure(Unit::Tokens, own.tokens_per_round, "tokens per round"),
        figure(Unit::Amount, own.decode_tokens_per_s, "tokens/s"),
    ];
    let tied = Vec::from_iter(
        ranking.places.iter().filter(|it| it.is_tied()).map(|it| page.names.config(&it.config)),
    );
    let prize = if ranking.metric.is_timed() { "be the fastest" } else { "accept the most" };
    let (tone, claim) = match (&tied[..], ranking.claim().is_fact()) {
        _ if ranking.is_provisional() => (Tone::CannotTell, format!("no winner can be named{place}")),
        ([only], true) => (Tone::of(ranking.claim()), format!("{only} would {prize}{place}")),
        ([only], false) => (Tone::CannotTell, format!("{only} may {prize}{place}")),
        _ => {
            (Tone::CannotTell, format!("{} cannot be distinguished{place}", listed(tied.iter().cloned(), 3)))
        }
    };
    let others = rankings(page).filter(|it| it.places[0].config != best.config);
    let others = listed(others.map(|it| page.names.config_in(&it.places[0].config, it.group.as_deref())), 3);
    let remarks = [
        (!others.is_empty()).then(|| format!(" Other groups have another leader: {others}.")),
        (!ranking.left_out.is_empty()).then(|| {
            format!(
                " This leaves out {}.",
                listed(ranking.left_out.iter().map(|it| page.names.config(it)), 2)
            )
        }),
        page.config(&ranking.group, &best.config)
            .filter(|it| ranking.metric.is_timed() && it.pace.decided_by != ranking.metric)
            .map(|_| {
                " That is one user's speed; at this load throughput decides, which is not predicted.".into()
            }),
    ];
    let detail = format!(
        "{} would yield {}, which is {} {} ({}).{}",
        page.names.config(&best.config),
        listed(figures.into_iter().flatten(), 2),
        relative(&lead, ranking.metric),
        page.names.config(&next.config),
        page.support(ratio_unit(&lead), &lead),
        String::from_iter(remarks.into_iter().flatten())
    );
    Some((tone, claim, detail))
}

/// Who lacks counts by what the traffic states.
fn lacking<'p>(naming: &Names, all: impl Iterator<Item = &'p Prediction> + Clone) -> Option<String> {
    let words = [
        ("prompt_tokens", "prompt length"),
        ("segment", "reasoning against answer"),
        ("workload", "workload"),
    ];
    let lacked = words.into_iter().filter(|word| all.clone().any(|it| it.not_allowed_for.contains(&word.0)));
    let lacked = Some(listed(lacked.map(|word| word.1.into()), 3)).filter(|it| !it.is_empty())?;
    let some =
        Vec::from_iter(all.clone().filter(|it| !it.not_allowed_for.is_empty()).map(|it| named(naming, it)));
    let whose = if some.len() < all.count() { format!(" for {}", listed(some, 2)) } else { String::new() };
    Some(format!("the benchmark has no usable counts by {lacked}{whose}"))
}

/// Sets the traffic beside what was run, so that a mistyped name or length shows.
fn nothing(page: &Page, traffic: &Traffic) -> String {
    if let Some(lacking) = lacking(&page.names, predictions(page).iter()) {
        return format!("{lacking}, and no part of the traffic is known to be like it.");
    }
    let names = |names: BTreeSet<&String>| listed(names.into_iter().map(|it| quoted(it)), 6);
    let asked = names(traffic.slices.iter().filter_map(|it| it.workload.as_ref()).collect());
    let run = names(page.drafting().flat_map(|config| &config.by_workload).map(|it| &it.name).collect());
    let lengths =
        range(page.drafting().flat_map(|config| &config.by_length.points).map(|it| it.prompt_tokens));
    let facts = [
        lengths
            .filter(|_| traffic.slices[0].doublings.is_some())
            .map(|(low, high)| format!(" The benchmark's prompts have about {} tokens.", span(low, high))),
        (!asked.is_empty())
            .then(|| format!(" The traffic's workloads are {asked}, and the benchmark's {run}.")),
    ];
    format!("all of it lies outside what was measured.{}", String::from_iter(facts.into_iter().flatten()))
}
