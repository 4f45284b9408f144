//! One file or folder for each section of the report, and the list of them.

mod breakdowns;
pub(super) mod cache;
pub(super) mod comparison;
mod conditions;
mod configs;
pub(super) mod data;
pub(super) mod depth;
pub(super) mod length;
pub(super) mod load;
pub(super) mod method;
mod model;
mod not_answered;
pub(super) mod over_time;
pub(super) mod recommendation;
pub(super) mod segments;
mod serving;
pub(super) mod shared;
mod slices;
mod speed;
pub(super) mod timeline;
pub(super) mod traffic;

use super::document::Section;
use super::layout::{Page, SectionKind};
use crate::sorting::ShortList;

/// Every section, in the usual order.
pub(super) const ALL: &[SectionKind] = &[
    traffic::SECTION,
    recommendation::SECTION,
    timeline::SECTION,
    load::SECTION,
    conditions::SECTION,
    configs::SECTION,
    comparison::SECTION,
    length::SECTION,
    segments::SECTION,
    depth::SECTION,
    model::SECTION,
    speed::SECTION,
    over_time::SECTION,
    breakdowns::SECTION,
    cache::SECTION,
    not_answered::SECTION,
    data::SECTION,
    method::SECTION,
];

/// The sections that have something to say. A comparison leads with its own.
pub(super) fn build(page: &Page) -> Vec<Section> {
    let without_drafts = [cache::SECTION.id, data::SECTION.id, method::SECTION.id];
    let applies =
        |kind: &&SectionKind| !page.analysis.configs.is_empty() || without_drafts.contains(&kind.id);
    let mut sections: Vec<_> = ALL.iter().filter(applies).filter_map(|kind| kind.build(page)).collect();
    if page.analysis.metric.is_some() {
        sections.order_by_key(|section| section.id != comparison::SECTION.id);
    }
    sections
}
