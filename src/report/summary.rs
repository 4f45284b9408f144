//! The first screen: a few sentences that answer, and one small table.

use super::document::{Answer, Table, Tone};
use super::layout::{Page, name, table};
use super::numbers::{self, Unit, count, short, text};
use super::sections::configs::{config_cell, depth_cell, extremes};
use super::sections::{depth, length, over_time, segments};
use super::terms;
use crate::dataset::words::{counted, listed, quoted, thousands};
use crate::model::{ConfigResult, NoInterval, Term, Trend};

const MOST_ANSWERS: usize = 6;
/// With more configs than this, the table lists groups.
const MOST_CONFIGS: usize = 12;
/// Saturated requests earn a place on the first screen when this share of the headline is theirs.
const SATURATION_MATTERS: f64 = 0.05;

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

pub(super) fn answers(page: &Page) -> Vec<Answer> {
    let results = [length::answer, segments::answer, depth::answer, over_time::answer]
        .into_iter()
        .filter_map(|answer| answer(page));
    let all = [level(page)]
        .into_iter()
        .chain(saturation(page))
        .chain(results)
        .chain(doubts(page))
        .chain(gaps(page));
    all.take(MOST_ANSWERS).collect()
}

fn level(page: &Page) -> Answer {
    let answer = |tone, claim: String, detail: String| Answer { tone, claim, detail, section: "configs" };
    let drafting: Vec<_> = page.drafting().collect();
    let Some([(lowest, least), (highest, most)]) = extremes(drafting.iter().map(|config| &config.levels))
    else {
        return match drafting.iter().find_map(|it| Some((it, it.levels.acceptance_rate?))) {
            _ if drafting.is_empty() => answer(Tone::CannotTell, "Nothing was drafted".into(), "the input holds only baselines. Add a run with speculation on.".into()),
            Some((config, rate)) => answer(
                Tone::Result,
                format!("{} keeps {} of its draft tokens", config.quoted(), Unit::Share.value(&rate)),
                format!("{}. Tokens per round needs `rounds`, `depth` or `output_tokens` too.", page.support(Unit::Share, &rate)),
            ),
            None => answer(Tone::CannotTell, "Nothing can be pooled".into(), "the input states ratios without counts, which are shown as stated. Record `accepted` and `rounds` for each request.".into()),
        };
    };
    if let [only] = drafting[..] {
        let claim = format!("{} yields {} tokens per round", only.quoted(), Unit::Tokens.value(most));
        let rate =
            only.levels.acceptance_rate.zip(only.levels.depth).map_or(String::new(), |(rate, depth)| {
                format!(
                    "; it keeps {} of its draft tokens at depth {}",
                    Unit::Share.value(&rate),
                    short(only.depth_setting.unwrap_or(depth))
                )
            });
        let remedy = match most.no_interval {
            Some(NoInterval::TooFew) => " An interval takes 5 prompts or 3 runs.",
            _ => "",
        };
        return answer(Tone::Result, claim, format!("{}{rate}.{remedy}", page.support(Unit::Tokens, most)));
    }
    let described = |levels, estimate| {
        let config = drafting.iter().find(|config| std::ptr::eq(&config.levels, levels));
        format!(
            "{} yields {} ({})",
            config.map_or(String::new(), |it| it.quoted()),
            Unit::Tokens.value(estimate),
            page.support(Unit::Tokens, estimate)
        )
    };
    let claim = format!(
        "The drafters yield from {} to {} tokens per round",
        Unit::Tokens.value(least),
        Unit::Tokens.value(most)
    );
    answer(Tone::Result, claim, format!("{} and {}.", described(highest, most), described(lowest, least)))
}

fn saturation(page: &Page) -> Option<Answer> {
    let worst = page.drafting().max_by(|a, b| a.saturated_share().total_cmp(&b.saturated_share()))?;
    let saturated = worst.saturated.as_ref().filter(|_| worst.saturated_share() >= SATURATION_MATTERS)?;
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
fn doubts(page: &Page) -> Option<Answer> {
    let analysis = page.analysis;
    let bad: u64 =
        analysis.sources.iter().flat_map(|it| &it.skipped).filter(|it| it.bad).map(|it| it.count).sum();
    let findings: Vec<_> = analysis
        .findings
        .iter()
        .filter(|it| !["saturated", "filtered", "duplicate"].contains(&it.code))
        .collect();
    let rows = (bad > 0).then(|| format!("{} left out", counted(bad, "bad row")));
    let noted = (!findings.is_empty()).then(|| counted(findings.len(), "finding"));
    let claim = format!("Check the data ({})", listed(rows.into_iter().chain(noted), 2));
    let first_bad = || {
        analysis.sources.iter().find_map(|source| {
            Some(super::sections::data::skipped_line(source, source.skipped.iter().find(|it| it.bad)?))
        })
    };
    let detail = findings.first().map(|it| it.message.clone()).or_else(first_bad)?;
    Some(Answer { tone: Tone::Caution, claim, detail, section: "data" })
}

fn gaps(page: &Page) -> Option<Answer> {
    let lacking = Term::ALL
        .into_iter()
        .filter(|&term| page.overall(term).is_some_and(|it| it.verdict == Trend::NoData));
    let subjects = listed(lacking.map(|term| terms::subject(term).to_owned()), 3);
    let detail = format!("there is no data to test {subjects}.");
    (!subjects.is_empty()).then(|| Answer {
        tone: Tone::CannotTell,
        claim: "Not answered".into(),
        detail,
        section: "not-answered",
    })
}

pub(super) fn overview(page: &Page) -> Table {
    let configs = &page.analysis.configs;
    if configs.len() > MOST_CONFIGS && page.groups().count() > 1 {
        return table(
            1,
            &["Group", "Configs", "Prompts a config", "Tokens per round", "Tokens/s"],
            page.groups().map(group_row),
        );
    }
    let row = |config: &ConfigResult| {
        vec![
            name(config.group.as_deref()),
            config_cell(config),
            Unit::Tokens.cell(config.levels.tokens_per_round.as_ref()),
            Unit::Amount.cell(config.levels.decode_tokens_per_s.as_ref()),
            depth_cell(config),
            count(config.levels.prompts),
        ]
    };
    table(
        2,
        &["Group", "Config", "Tokens per round", "Tokens/s", "Depth", "Prompts"],
        configs.iter().map(row),
    )
}

fn group_row(configs: &[ConfigResult]) -> Vec<super::document::Cell> {
    let spread = |write: &dyn Fn(f64) -> String, value: fn(&ConfigResult) -> Option<f64>| {
        let mut values: Vec<f64> = configs.iter().filter_map(value).collect();
        values.sort_by(f64::total_cmp);
        let mut ends: Vec<_> =
            values.first().into_iter().chain(values.last()).map(|&end| write(end)).collect();
        ends.dedup();
        if ends.is_empty() { numbers::unknown() } else { text(ends.join(" – ")) }
    };
    vec![
        name(configs[0].group.as_deref()),
        count(Some(configs.len())),
        spread(&|prompts| thousands(prompts as u64), |it| Some(it.levels.prompts? as f64)),
        spread(&|tokens| Unit::Tokens.plain(tokens), |it| {
            Some(it.levels.tokens_per_round.filter(|_| !it.baseline)?.value)
        }),
        spread(&|speed| Unit::Amount.plain(speed), |it| Some(it.levels.decode_tokens_per_s?.value)),
    ]
}
