//! One file or folder for each section of the report, and the list of them.

pub(super) mod along;
mod breakdowns;
pub(super) mod cache;
pub(super) mod comparison;
mod conditions;
pub(super) mod configs;
pub(super) mod data;
pub(super) mod depth;
pub(super) mod length;
pub(super) mod load;
pub(super) mod method;
mod model;
mod not_answered;
pub(super) mod outputs;
pub(super) mod over_time;
pub(super) mod recommendation;
pub(super) mod segments;
mod serving;
pub(super) mod shared;
mod slices;
pub(super) mod slo;
mod speed;
pub(super) mod timeline;
pub(super) mod traffic;

use super::document::{Block, Section};
use super::layout::{Page, SectionKind};
use crate::sorting::ShortList;

/// Every section, in the usual order.
pub(super) const ALL: &[SectionKind] = &[
    traffic::SECTION,
    along::SECTION,
    recommendation::SECTION,
    slo::SECTION,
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
    outputs::SECTION,
    over_time::SECTION,
    breakdowns::SECTION,
    cache::SECTION,
    not_answered::SECTION,
    data::SECTION,
    method::SECTION,
];

/// A page's last section, which takes the details of all the others.
pub(super) const APPENDIX: &str = "appendix";
pub(super) const NOT_ANSWERED: &str = not_answered::SECTION.id;
/// These advise or warn, and need no figure to stand on a page.
pub(super) const WITHOUT_EVIDENCE: [&str; 3] = [recommendation::SECTION.id, NOT_ANSWERED, data::SECTION.id];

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

/// Puts a block at the head of a section, which is added in its usual place if it has been left out.
pub(super) fn prepend(sections: &mut Vec<Section>, kind: &SectionKind, block: Block) {
    let place = |id| ALL.iter().position(|kind| kind.id == id);
    match sections.iter_mut().find(|section| section.id == kind.id) {
        Some(section) => section.blocks.insert(0, block),
        None => {
            let at = sections.partition_point(|section| place(section.id) < place(kind.id));
            sections.insert(at, Section { id: kind.id, title: kind.title, blocks: vec![block] });
        }
    }
}
