//! How far into the draft rounds get.

use crate::model::{ConfigResult, Position};
use crate::report::cell::count;
use crate::report::chart::{Chart, Plot, Scale};
use crate::report::document::Block;
use crate::report::layout::{Page, axis, figure, line, mark, table};
use crate::report::numbers::Unit;

pub(super) fn blocks(page: &Page, configs: &[ConfigResult]) -> Vec<Block> {
    let shown: Vec<_> = configs.iter().filter(|config| !config.positions.is_empty()).collect();
    // A deep draft's first positions fare much as a shallow one's, so the figure has each drafter's deepest.
    let is_deepest = |own: &&ConfigResult| {
        shown.iter().all(|it| it.drafter != own.drafter || it.positions.len() <= own.positions.len())
    };
    let drawn = Vec::from_iter(shown.iter().copied().filter(is_deepest));
    let yielded = |config: &ConfigResult| config.positions.iter().map(|it| it.share.value).sum::<f64>();
    let Some(lead) = drawn.iter().max_by(|a, b| yielded(a).total_cmp(&yielded(b))) else { return vec![] };
    let series = |config: &&ConfigResult| {
        let label = |position| format!("{}, position {position}", config.levels.name);
        let marked = |it: &Position| (it.position as f64, mark(&label(it.position), Unit::Share, &it.share));
        line(
            &page.names.plain_config(&config.levels.name),
            page.ink(&config.levels.name),
            config.positions.iter().map(marked).collect(),
        )
    };
    let first = &lead.positions[0];
    let later = lead.positions.iter().skip(1).take_while(|it| it.share.value >= 0.1).last();
    let title = format!(
        "{} keeps its first draft token in {:.0}% of rounds{}",
        page.names.config(&lead.levels.name),
        100.0 * first.share.value,
        later.map_or(String::new(), |it| format!(
            ", and its first {} in {:.0}%",
            it.position,
            100.0 * it.share.value
        )),
    );
    let mut caption = vec![
        "A marker is the share of rounds that keep every draft token up to that position.".into(),
        page.whiskers(shown.iter().flat_map(|config| &config.positions).map(|it| &it.share)),
    ];
    if shown.iter().any(|config| config.tree) {
        caption.push("The source does not record the drafts' shape: for a tree, a position is a depth along the best branch.".into());
    }
    if shown.iter().any(|config| config.varying_depth) {
        caption.push(
            "Drafts vary in length, so a late position may be rarely drafted rather than rarely accepted."
                .into(),
        );
    }
    let conditional = |position: Option<&Position>| Some(position?.conditional?.value);
    let is_chain = !page.has_groups() && !lead.tree && !lead.varying_depth;
    if let Some((first, last)) =
        conditional(Some(first)).zip(conditional(later)).filter(|(a, b)| is_chain && (a - b).abs() >= 0.05)
    {
        caption.push(format!("For {}, a token's chance of being kept, given the one before, goes from {:.0}% to {:.0}% along the draft, so one chance for all positions is only an approximation.",
            page.names.config(&lead.levels.name),
            100.0 * first,
            100.0 * last));
    }
    let chart = Plot::new(
        axis("Position in the draft (tokens)", Scale::Whole, &[]),
        axis("Share of rounds (that keep the draft this far)", Scale::Percent, &[0.0, 1.0]),
        drawn.iter().map(series).collect(),
    );
    let rows = shown.iter().flat_map(|config| {
        config.positions.iter().map(|it| {
            [
                ("Config", page.names.config_cell(Some(&config.levels.name))),
                ("Position", count(Some(it.position))),
                ("Rounds kept this far", Unit::Share.cell(Some(&it.share))),
                ("Kept, given the one before", Unit::Share.cell(it.conditional.as_ref())),
            ]
        })
    });
    let numbers = table(1, rows);
    vec![
        figure("acceptance-by-position", title, caption, Chart::Plot(chart)),
        numbers.detail("Each position in numbers"),
    ]
}
