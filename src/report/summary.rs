//! The first screen: a few sentences that answer, and one small table.

use super::document::{Answer, Cell, Table, Tone};
use super::layout::{Page, name, table};
use super::numbers::{Unit, count, short, unknown};
use super::sections::comparison::words;
use super::sections::configs::{config_cell, depth_cell};
use super::sections::{cache, data, depth, length, over_time, segments};
use super::{comment, terms};
use crate::dataset::words::{counted, listed, quoted, thousands};
use crate::model::{ConfigResult, Estimate, Metric, Term};

const MOST_ANSWERS: usize = 6;
/// With more configs than this in several groups, the table gives each group's fastest.
const MOST_CONFIGS: usize = 16;

pub(super) fn subtitle(page: &Page) -> String {
    let analysis = page.analysis;
    let observations: usize = analysis.configs.iter().map(|config| config.levels.observations).sum();
    let configs = match (page.groups().count(), &analysis.grouped_by[..]) {
        (0 | 1, _) => counted(analysis.configs.len(), "config"),
        (groups, []) => format!("{} in {groups} groups", counted(analysis.configs.len(), "config")),
        (groups, keys) => {
            let flag = quoted(&format!("--group {}", keys.join(",")));
            format!("{} in {groups} groups ({flag})", counted(analysis.configs.len(), "config"))
        }
    };
    let prompts = analysis.prompts.map(|prompts| counted(prompts, "prompt"));
    let rows =
        format!("{} from {}", counted(observations, "observation"), counted(analysis.sources.len(), "file"));
    [Some(configs), prompts, Some(rows)].into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

/// In reading order. Where there are too many, those that say "cannot tell" give way first.
pub(super) fn answers(page: &Page) -> Vec<Answer> {
    let advice = depth::answer(page);
    let (lead, advice) = match page.analysis.metric {
        Some(_) => (comment::answers(page), None),
        // The advice on a sweep is its ranking.
        None if page.groups().all(|group| is_one_sweep(page, group)) => (Vec::from_iter(advice), None),
        None => (Vec::from_iter(winner(page).or_else(|| levels(page))), advice),
    };
    let leading = lead.len();
    let terms =
        [length::answer(page), segments::answer(page), advice, over_time::answer(page), cache::answer(page)];
    let rest = [saturation(page), doubts(page)].into_iter().chain(terms).chain([gaps(page)]).flatten();
    let mut answers: Vec<_> = lead.into_iter().chain(rest).collect();
    while answers.len() > MOST_ANSWERS {
        let weakest =
            answers.iter().rposition(|it| it.tone == Tone::CannotTell).filter(|&index| index >= leading);
        answers.remove(weakest.unwrap_or(answers.len() - 1));
    }
    if let Some(trend) =
        depth::trend(page).filter(|_| answers.len() < MOST_ANSWERS && page.analysis.metric.is_none())
    {
        answers.insert(
            answers.iter().position(|it| it.section == "not-answered").unwrap_or(answers.len()),
            trend,
        );
    }
    answers
}

fn is_one_sweep(page: &Page, group: &[ConfigResult]) -> bool {
    let drafting: Vec<_> = group.iter().filter(|config| !config.baseline).collect();
    let is_advised = page.analysis.depth_advice.iter().any(|advice| advice.group == group[0].group);
    (is_advised || page.groups().count() == 1 && depth::answer(page).is_some())
        && drafting.len() > 1
        && drafting.iter().all(|config| config.drafter == drafting[0].drafter)
}

/// The ranking of the largest group that has two drafters to rank: by speed where it can be.
fn winner(page: &Page) -> Option<Answer> {
    let drafts = |group, name: &str| page.config(group, name).is_some_and(|config| !config.baseline);
    let rankings = page
        .analysis
        .rankings
        .iter()
        .filter(|it| it.places.iter().filter(|place| drafts(&it.group, &place.config)).count() > 1);
    words::ranking(page, rankings.rev().max_by_key(|it| (it.metric == Metric::Speed, it.places.len()))?)
}

/// The figures themselves, where nothing can be ranked.
fn levels(page: &Page) -> Option<Answer> {
    let answer =
        |tone, claim: String, detail: String| Some(Answer { tone, claim, detail, section: "configs" });
    let having = |level: fn(&ConfigResult) -> Option<Estimate>| {
        Vec::from_iter(page.drafting().filter_map(|it| Some((it, level(it)?))))
    };
    let (tokens, rates) = (having(|it| it.levels.tokens_per_round), having(|it| it.levels.acceptance_rate));
    let each = |unit: Unit, levels: &[(&ConfigResult, Estimate)]| {
        let figure =
            |level: &Estimate| if level.interval().is_some() { unit.full(level) } else { unit.value(level) };
        let name = |config: &ConfigResult| match levels
            .iter()
            .filter(|it| it.0.levels.name == config.levels.name)
            .count()
        {
            1 => quoted(&config.levels.name),
            _ => config.quoted(),
        };
        listed(levels.iter().map(|(config, level)| format!("{} for {}", figure(level), name(config))), 2)
    };
    match &tokens[..] {
        [(config, level)] => answer(Tone::Result, format!("{} yields {} tokens per round", config.quoted(), Unit::Tokens.value(level)), lone(page, config, level)),
        [first, ..] => {
            let (claim, why) = match page.groups().all(|group| group.iter().filter(|it| !it.baseline).count() < 2) {
                true => ("No two drafters ran alike, so none is ranked", ""),
                false if tokens.iter().any(|it| it.0.pace.round_ms.is_none()) => {
                    ("No winner can be named", " Deeper drafts always yield more, so only speed can decide: record `decode_s`.")
                }
                false => ("No winner can be named", " They differ in both depth and batch size."),
            };
            let remedy = super::grain::remedy(first.0).filter(|_| why.is_empty()).map_or(String::new(), |it| format!(" {it}"));
let tone = if first.0.group.is_some() && why.is_empty() { Tone::Result } else { Tone::CannotTell };
            answer(tone, claim.into(), format!("tokens per round is {}.{why}{remedy}", each(Unit::Tokens, &tokens)))
        }
        [] if !rates.is_empty() => answer(
            Tone::Result,
            "Only the acceptance rate is known".into(),
            format!("it is {}. Tokens per round needs `rounds`, `depth` or `output_tokens` too.", each(Unit::Share, &rates)),
        ),
        [] if page.drafting().next().is_none() => {
            answer(Tone::CannotTell, "Nothing was drafted".into(), "the input holds only baselines. Add a run with speculation on.".into())
        }
        [] => answer(
            Tone::CannotTell,
            "Nothing can be pooled".into(),
            "the input states ratios without counts, which the report lists as stated. Record `accepted` and `rounds` for each request.".into(),
        ),
    }
}

fn lone(page: &Page, config: &ConfigResult, level: &Estimate) -> String {
    let rate = config.levels.acceptance_rate.zip(config.depth_setting.or(config.levels.depth));
    let rate = rate.map(|(rate, depth)| {
        format!("; it keeps {} of its draft tokens at depth {}", Unit::Share.value(&rate), short(depth))
    });
    // With a depth, the advice gives the speed-up.
    let speedup = config.pace.speedup.filter(|_| page.analysis.depth_advice.is_empty());
    let speedup =
        speedup.map(|it| format!("; it runs at {} the speed of the baseline", Unit::Times.full(&it)));
    let remedy = super::grain::remedy(config).map_or(String::new(), |remedy| format!(" {remedy}"));
    format!(
        "{}{}{}.{remedy}",
        page.support(Unit::Tokens, level),
        rate.unwrap_or_default(),
        speedup.unwrap_or_default()
    )
}

fn saturation(page: &Page) -> Option<Answer> {
    let finding = page.analysis.findings.iter().find(|it| it.code == "saturated" && it.serious)?;
    let worst = page.config(&finding.group, finding.config.as_ref()?)?;
    let saturated = worst.saturated.as_ref()?;
    let whose =
        if page.analysis.configs.len() > 1 { format!(" of {}", worst.quoted()) } else { String::new() };
    let requests = format!(
        "{} of {}",
        thousands(saturated.requests as u64),
        counted(worst.levels.observations, "request")
    );
    let without =
        saturated.tokens_per_round_without.zip(worst.levels.tokens_per_round).map(|(without, with)| {
            format!(
                "tokens per round is {} with them and {} without, so ",
                Unit::Tokens.value(&with),
                Unit::Tokens.full(&without)
            )
        });
    Some(Answer {
        tone: Tone::Caution,
        claim: format!("{requests}{whose} kept over 90% of the draft tokens"),
        detail: format!("{}check those outputs for loops.", without.unwrap_or_default()),
        section: "data",
    })
}

/// One line for everything else that a reader should know before trusting the figures.
pub(super) fn doubts(page: &Page) -> Option<Answer> {
    let analysis = page.analysis;
    let bad = || {
        analysis
            .sources
            .iter()
            .flat_map(|source| source.skipped.iter().filter(|it| it.bad).map(move |it| (source, it)))
    };
    let findings: Vec<_> =
        analysis.findings.iter().filter(|it| it.serious && it.code != "saturated").collect();
    let first = findings
        .first()
        .map(|it| it.message.clone())
        .or_else(|| bad().next().map(|(source, it)| data::skipped_line(source, it)))?;
    let rows: u64 = bad().map(|it| it.1.count).sum();
    let tally = [
        (rows > 0).then(|| format!("{} left out", counted(rows, "bad row"))),
        (findings.len() > 1).then(|| counted(findings.len(), "finding")),
    ];
    let (claim, more) = match listed(tally.into_iter().flatten(), 2) {
        _ if findings.len() + bad().count() == 1 => ("Check the data".into(), ""),
        tally => (format!("Check the data ({tally})"), "for one, "),
    };
    Some(Answer {
        tone: Tone::Caution,
        claim,
        detail: format!("{more}{}", super::numbers::lower(&first)),
        section: "data",
    })
}

fn gaps(page: &Page) -> Option<Answer> {
    let is_open = |term| term != Term::Depth || depth::answer(page).is_none();
    let subjects = listed(
        page.lacking()
            .filter(|effect| is_open(effect.term))
            .map(|effect| terms::subject(effect.term).to_owned()),
        3,
    );
    let detail = format!("there is no data to test {}.", subjects.replace(" and ", " or "));
    (!subjects.is_empty()).then(|| Answer {
        tone: Tone::CannotTell,
        claim: "Not answered".into(),
        detail,
        section: "not-answered",
    })
}

pub(super) fn overview(page: &Page) -> Table {
    let configs = &page.analysis.configs;
    let mixes_batches =
        page.groups().any(|group| group.iter().any(|it| it.levels.batch != group[0].levels.batch));
    let has_tokens = page.drafting().any(|config| config.levels.tokens_per_round.is_some());
    let row = |config: &ConfigResult| -> Vec<Cell> {
        vec![
            name(config.group.as_deref()),
            config_cell(config),
            Unit::Tokens.cell(config.levels.tokens_per_round.as_ref()),
            Unit::Share.cell(config.levels.acceptance_rate.as_ref().filter(|_| !has_tokens)),
            Unit::Amount.cell(config.levels.decode_tokens_per_s.as_ref()),
            config.pace.speedup.as_ref().map_or(unknown(), |it| Unit::Times.cell(Some(it))),
            depth_cell(config),
            count(config.levels.batch.filter(|_| mixes_batches)),
            count(config.levels.prompts),
        ]
    };
    let mut titles = [
        "Group",
        "Config",
        "Tokens per round",
        "Acceptance rate",
        "Tokens/s",
        "Speed-up",
        "Depth",
        "Batch",
        "Prompts",
    ];
    let fastest = |group: &[ConfigResult]| {
        let ranking = page
            .analysis
            .rankings
            .iter()
            .find(|it| it.group == group[0].group && it.metric == Metric::Speed)?;
        let best = ranking
            .places
            .iter()
            .filter_map(|place| page.config(&ranking.group, &place.config))
            .find(|it| !it.baseline)?;
        Some(row(best))
    };
    let is_long = configs.len() > MOST_CONFIGS && page.groups().count() > 1;
    match page.groups().map(fastest).collect::<Option<Vec<_>>>().filter(|_| is_long) {
        Some(rows) => {
            titles[1] = "Fastest drafting";
            table(2, &titles, rows)
        }
        None => table(2, &titles, configs.iter().map(row)),
    }
}
