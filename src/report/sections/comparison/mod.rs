//! Comparison: each candidate against its base, as a forest plot and as tables.

pub(in crate::report) mod caveats;
pub(in crate::report) mod changes;
pub(in crate::report) mod gate;
pub(in crate::report) mod ranking;
pub(in crate::report) mod tables;
pub(in crate::report) mod words;

use tables::Titles;
use words::metric_name;

use crate::dataset::words::{counted, listed};
use crate::model::compare::Comparison;
use crate::model::{Metric, Verdict};
use crate::report::chart::{Chart, Scale, WhiskerRow, Whiskers};
use crate::report::document::{Block, Table};
use crate::report::layout::{Page, SectionKind, axis, figure, whisker};
use crate::report::merge::stacked;
use crate::report::names::Names;
use crate::report::numbers::capital;

pub(in crate::report) const SECTION: SectionKind = SectionKind::new("comparison", "Comparison", blocks);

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
            let name = metric_name(metric);
            blocks.extend([
                forest(page, &own),
                tables::candidates(page, &own).titled(format!("Each candidate's {name}")),
            ]);
            // The figure of a lone candidate shows its parts; the details below give those of one metric only.
            let mut leads = pairs.iter().filter_map(|pair| words::leading(page, pair));
            if let [only] = own[..]
                && !leads.any(|lead| std::ptr::eq(lead, only))
            {
                blocks.extend(
                    tables::parts(only, Titles::of(&page.names, only, true), None)
                        .map(|it| it.detail(format!("Each part's {name}"))),
                );
            }
            let mut rankings = page.analysis.rankings.iter();
            let ranking =
                rankings.find(|it| &it.group == group && it.metric == metric && it.places.len() > 2);
            blocks.extend(
                ranking.map(|it| tables::ranking(&page.names, it).detail(format!("Ranking by {name}"))),
            );
        }
        blocks.extend(
            tables::caveats(&page.names, pairs.iter().copied().flatten().copied())
                .into_iter()
                .map(Block::Paragraph),
        );
        let leads = Vec::from_iter(pairs.iter().filter_map(|pair| words::leading(page, pair)));
        let is_alone = all.len() == 1;
        let of_each = |table_of: &dyn Fn(&Comparison) -> Option<Table>| {
            let whose =
                |lead: &Comparison| page.names.config_cell(Some(&*lead.candidate).filter(|_| !is_alone));
            let parts = leads.iter().filter_map(|lead| Some((whose(lead), table_of(lead)?)));
            Some(stacked("Candidate", parts.collect())).filter(|it| !it.rows.is_empty())
        };
        let titles = |it: &Comparison| Titles::of(&page.names, it, is_alone);
        blocks.extend(
            of_each(&|it| tables::parts(it, titles(it), None))
                .map(|it| it.detail("By workload, length and segment")),
        );
        blocks.extend(
            of_each(&|it| tables::movers(it, titles(it))).map(|it| it.detail("The prompts that moved most")),
        );
        blocks
    })
}

/// One row for each candidate; a lone candidate gets a row for each part too.
fn forest(page: &Page, comparisons: &[&Comparison]) -> Block {
    let first = comparisons[0];
    // The groups of a page share one figure, and so one unit.
    let unit = tables::shared_unit(&Vec::from_iter(
        page.analysis.comparisons.iter().filter(|it| it.metric == first.metric),
    ));
    let has_one_base = comparisons.iter().all(|it| it.base == first.base);
    let row = |comparison: &Comparison, heading: Option<&str>, label: &str, ratio| WhiskerRow {
        heading: heading.map(str::to_owned),
        ..whisker(label, page.ink(&comparison.candidate), unit, ratio)
    };
    let label = |it: &Comparison| {
        if has_one_base {
            page.names.plain_config(&it.candidate)
        } else {
            format!("{} over {}", page.names.plain_config(&it.candidate), page.names.plain_config(&it.base))
        }
    };
    let mut rows: Vec<_> =
        comparisons.iter().map(|it| row(it, None, &label(it), &it.contrast.ratio)).collect();
    if page.has_groups() && has_one_base {
        rows[0].heading = Some(format!("against {}", page.names.plain_config(&first.base)));
    }
    let mut estimates: Vec<_> = comparisons.iter().map(|it| &it.contrast.ratio).collect();
    if let ([only], false) = (comparisons, page.has_groups()) {
        for (kind, parts) in tables::kinds(only).into_iter().filter(|kind| kind.1.len() <= 12) {
            for (index, part) in parts.iter().enumerate() {
                rows.push(row(only, (index == 0).then_some(kind), &part.name, &part.contrast.ratio));
            }
            estimates.extend(parts.iter().map(|it| &it.contrast.ratio));
        }
    }
    let base =
        if has_one_base { page.names.config(&first.base) } else { "the base named in each row".into() };
    let paired = match comparisons.iter().filter(|it| it.contrast.paired_prompts() > 0).count() {
        0 => "without pairing prompts",
        all if all == comparisons.len() => "on the same prompts",
        _ => "on the same prompts where the two share any",
    };
    let caption = format!(
        "Markers compare with {}, {paired}; the solid line is no change. {}",
        if page.has_groups() && has_one_base { "the base of each group" } else { &base },
        page.whiskers(estimates)
    );
    let title = title(&page.names, comparisons, if has_one_base { &base } else { "their bases" });
    let title_of_axis = format!("{}, relative to the base", capital(metric_name(first.metric)));
    let chart =
        Whiskers { axis: axis(&title_of_axis, Scale::Ratio, &[0.98, 1.02]), reference: Some(1.0), rows };
    let id = match first.metric {
        Metric::Throughput => "throughput-ratios",
        Metric::Speed => "speed-ratios",
        Metric::TokensPerRound => "token-ratios",
    };
    figure(id, title, [caption], Chart::Whiskers(chart))
}

fn title(naming: &Names, comparisons: &[&Comparison], base: &str) -> String {
    let metric = metric_name(comparisons[0].metric);
    let outcome =
        |it: &Comparison| it.comparable.then(|| (it.contrast.claim.verdict(), it.contrast.claim.is_hint()));
    if comparisons.iter().all(|it| outcome(it) == outcome(comparisons[0])) {
        let (who, yields) = match comparisons {
            [only] => (naming.config(&only.candidate), "yields"),
            [_, _] => ("both candidates".into(), "yield"),
            all => (format!("all {}", counted(all.len(), "candidate")), "yield"),
        };
        let yields = if comparisons[0].contrast.claim.is_hint() { "may yield" } else { yields };
        return capital(&match outcome(comparisons[0]).map(|(verdict, _)| verdict) {
            Some(Verdict::Better) => format!("{who} {yields} more {metric} than {base}"),
            Some(Verdict::Worse) => format!("{who} {yields} fewer {metric} than {base}"),
            Some(Verdict::Same) => format!("{who} {yields} about as many {metric} as {base}"),
            Some(Verdict::CannotTell) => format!("{who} cannot be distinguished from {base} in {metric}"),
            None => format!("{who} cannot be fairly compared with {base} in {metric}"),
        });
    }
    let outcomes = [
        (Some((Verdict::Better, false)), "higher"),
        (Some((Verdict::Better, true)), "perhaps higher"),
        (Some((Verdict::Worse, false)), "lower"),
        (Some((Verdict::Worse, true)), "perhaps lower"),
        (Some((Verdict::Same, false)), "about the same"),
        (Some((Verdict::CannotTell, false)), "not clearly different"),
        (None, "not comparable"),
    ];
    let tally = outcomes.into_iter().filter_map(|(wanted, words)| {
        match comparisons.iter().filter(|it| outcome(it) == wanted).collect::<Vec<_>>()[..] {
            [] => None,
            [only] => Some(format!("{words} for {}", naming.config(&only.candidate))),
            ref several => Some(format!("{words} for {}", counted(several.len(), "candidate"))),
        }
    });
    format!("Against {base}, {metric} is {}", listed(tally, usize::MAX))
}
