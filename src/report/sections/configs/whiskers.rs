//! What the figures of configs and of workloads share.

use crate::model::{Estimate, Levels, NoInterval};
use crate::report::chart::{Axis, Chart, WhiskerRow, Whiskers};
use crate::report::document::Block;
use crate::report::layout::{Page, figure, tokens_axis};
use crate::sorting::ShortList;

pub(super) fn whiskers_figure(
    page: &Page,
    by: &str,
    title: String,
    rows: Vec<WhiskerRow>,
    estimates: Vec<&Estimate>,
    remark: &str,
) -> Block {
    let markers = match estimates.iter().all(|it| it.no_interval() == Some(NoInterval::Stated)) {
        true => "Markers are ratios as stated, or the plain mean of several.",
        false => "Markers come from totals, so a long answer weighs more than a short one.",
    };
    let caption = [markers.into(), page.whiskers(estimates), remark.trim().into()];
    let axis = Axis { title: format!("Tokens per round by {by}"), ..tokens_axis() };
    figure(
        &format!("tokens-by-{by}"),
        title,
        caption,
        Chart::Whiskers(Whiskers { axis, reference: None, rows }),
    )
}

/// The least and the greatest by tokens per round.
pub(super) fn extremes<'a>(
    levels: impl Iterator<Item = &'a Levels>,
) -> Option<[(&'a Levels, &'a Estimate); 2]> {
    let mut known: Vec<_> = levels.filter_map(|it| Some((it, it.tokens_per_round.as_ref()?))).collect();
    known.order_by(|a, b| a.1.value.total_cmp(&b.1.value));
    Some([*known.first()?, *known.last()?])
}
