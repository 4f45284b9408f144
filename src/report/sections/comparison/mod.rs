//! Comparison: each candidate against its base, as a forest plot and as tables.

pub(in crate::report) mod by_load;
pub(in crate::report) mod gate;
pub(in crate::report) mod ranking;
pub(in crate::report) mod tables;
pub(in crate::report) mod words;

use words::metric_name;

use super::shared::folded_if_long;
use crate::dataset::words::{counted, listed, quoted};
use crate::model::Metric;
use crate::model::compare::{Comparison, Verdict};
use crate::report::chart::{Chart, Scale, WhiskerRow, Whiskers};
use crate::report::document::Block;
use crate::report::layout::{Page, SectionKind, axis, figure, fold, whisker};
use crate::report::numbers::capital;

/// With more candidates than this, their breakdowns are folded together.
const OPEN_PAIRS: usize = 2;

pub(super) const SECTION: SectionKind = SectionKind::new("comparison", "Comparison", blocks);

fn blocks(page: &Page) -> Vec<Block> {
    let all = page.pairs();
    page.by_group(|configs| {
        let group = &configs[0].group;
        let pairs: Vec<_> = all.iter().filter(|pair| &pair[0].group == group).collect();
        let mut blocks = Vec::new();
        for metric in [Metric::Throughput, Metric::Speed, Metric::TokensPerRound] {
            let own: Vec<_> =
                pairs.iter().copied().flatten().copied().filter(|it| it.metric == metric).collect();
            if own.is_empty()
                || own.iter().all(|it| !it.comparable)
                    && pairs.iter().copied().flatten().any(|it| it.comparable)
            {
                continue;
            }
            let numbers = folded_if_long("Each candidate in numbers", tables::candidates(page, &own, None));
            blocks.extend([forest(page, &own), numbers]);
            // The figure of a lone candidate shows its parts; the details below give those of one metric only.
            let mut leads = pairs.iter().filter_map(|pair| words::leading(page, pair));
            if let [only] = own[..]
                && !leads.any(|lead| std::ptr::eq(lead, only))
            {
                blocks.extend(
                    tables::parts(only, None).map(|it| fold("Each part in numbers", vec![Block::Table(it)])),
                );
            }
            let mut rankings = page.analysis.rankings.iter();
            let ranking =
                rankings.find(|it| &it.group == group && it.metric == metric && it.places.len() > 2);
            blocks.extend(ranking.map(|it| {
                fold(format!("Ranking by {}", metric_name(metric)), vec![Block::Table(tables::ranking(it))])
            }));
        }
        let caveats = tables::caveats(pairs.iter().copied().flatten().copied());
        if !caveats.is_empty() {
            blocks.extend([Block::Heading("Caveats".into()), Block::List(caveats)]);
        }
        let details: Vec<_> = pairs.iter().filter_map(|pair| details(page, pair)).collect();
        blocks.extend(if details.len() > OPEN_PAIRS {
            vec![fold("Each candidate by workload, length and prompt", details)]
        } else {
            details
        });
        blocks
    })
}

fn details(page: &Page, pair: &[&Comparison]) -> Option<Block> {
    let lead = words::leading(page, pair)?;
    let tables = [tables::parts(lead, None), tables::movers(lead)];
    let blocks: Vec<_> = tables.into_iter().flatten().map(Block::Table).collect();
    let summary = format!(
        "{} against {} in detail ({})",
        quoted(&lead.candidate),
        quoted(&lead.base),
        metric_name(lead.metric)
    );
    (!blocks.is_empty()).then(|| fold(summary, blocks))
}

/// One row for each candidate; a lone candidate gets a row for each part too.
fn forest(page: &Page, comparisons: &[&Comparison]) -> Block {
    let first = comparisons[0];
    let unit = tables::shared_unit(comparisons);
    let has_one_base = comparisons.iter().all(|it| it.base == first.base);
    let row = |comparison: &Comparison, heading: Option<&str>, label: &str, ratio| WhiskerRow {
        heading: heading.map(str::to_owned),
        ..whisker(label, page.ink(&comparison.candidate), unit, ratio)
    };
    let label = |it: &Comparison| {
        if has_one_base { it.candidate.clone() } else { format!("{} over {}", it.candidate, it.base) }
    };
    let mut rows: Vec<_> = comparisons.iter().map(|it| row(it, None, &label(it), &it.ratio.ratio)).collect();
    let mut estimates: Vec<_> = comparisons.iter().map(|it| &it.ratio.ratio).collect();
    if let [only] = comparisons {
        for (kind, parts) in tables::kinds(only).into_iter().filter(|kind| kind.1.len() <= 12) {
            for (index, part) in parts.iter().enumerate() {
                rows.push(row(only, (index == 0).then_some(kind), &part.name, &part.ratio.ratio));
            }
            estimates.extend(parts.iter().map(|it| &it.ratio.ratio));
        }
    }
    let base = if has_one_base { quoted(&first.base) } else { "the base named in each row".into() };
    let paired = match comparisons.iter().filter(|it| it.ratio.paired_prompts > 0).count() {
        0 => "without pairing prompts",
        all if all == comparisons.len() => "on the same prompts",
        _ => "on the same prompts where the two share any",
    };
    let together = match rows.len() {
        _ if estimates.iter().all(|it| it.interval().is_none()) => "",
        1 => "",
        _ if comparisons.len() == 1 => " Those under one heading are widened so that all hold at once.",
        _ => " They are widened so that all hold at once.",
    };
    let caption = format!(
        "Markers compare with {base}, {paired}; the solid line is no change. {}{together}",
        page.whiskers(estimates)
    );
    let title = title(comparisons, if has_one_base { &base } else { "their bases" });
    let title_of_axis = format!("{}, relative to the base", capital(metric_name(first.metric)));
    let chart =
        Whiskers { axis: axis(&title_of_axis, Scale::Ratio, &[0.98, 1.02]), reference: Some(1.0), rows };
    let id = match first.metric {
        Metric::Throughput => "throughput-ratios",
        Metric::Speed => "speed-ratios",
        Metric::TokensPerRound => "token-ratios",
    };
    figure(id, title, caption, Chart::Whiskers(chart))
}

fn title(comparisons: &[&Comparison], base: &str) -> String {
    let metric = metric_name(comparisons[0].metric);
    let outcome = |it: &Comparison| it.comparable.then_some(it.verdict);
    if comparisons.iter().all(|it| outcome(it) == outcome(comparisons[0])) {
        let (who, yields) = match comparisons {
            [only] => (quoted(&only.candidate), "yields"),
            [_, _] => ("both candidates".into(), "yield"),
            all => (format!("all {}", counted(all.len(), "candidate")), "yield"),
        };
        return capital(&match outcome(comparisons[0]) {
            Some(Verdict::Better) => format!("{who} {yields} more {metric} than {base}"),
            Some(Verdict::Worse) => format!("{who} {yields} fewer {metric} than {base}"),
            Some(Verdict::Same) => format!("{who} {yields} about as many {metric} as {base}"),
            Some(Verdict::CannotTell) => format!("{who} cannot be told from {base} in {metric}"),
            None => format!("{who} cannot be fairly compared with {base} in {metric}"),
        });
    }
    let outcomes = [
        (Some(Verdict::Better), "higher"),
        (Some(Verdict::Worse), "lower"),
        (Some(Verdict::Same), "about the same"),
        (Some(Verdict::CannotTell), "not clearly different"),
        (None, "not comparable"),
    ];
    let tally = outcomes.into_iter().filter_map(|(wanted, words)| {
        match comparisons.iter().filter(|it| outcome(it) == wanted).collect::<Vec<_>>()[..] {
            [] => None,
            [only] => Some(format!("{words} for {}", quoted(&only.candidate))),
            ref several => Some(format!("{words} for {}", counted(several.len(), "candidate"))),
        }
    });
    format!("Against {base}, {metric} is {}", listed(tally, 5))
}
