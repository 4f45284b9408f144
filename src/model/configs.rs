//! Everything that a report shows of one config: its levels, and each question's answer for it.

use std::collections::BTreeSet;
use std::ops::Deref;

use super::measure::estimate::NoInterval;
use super::measure::levels::{Levels, stated_tokens_per_round};
use super::measure::measured::Measured;
use super::measure::positions::{Position, positions};
use super::measure::row::Row;
use super::measure::study::{Config, Study};
use super::measure::totals::{NoiseFloor, noise_floor};
use super::questions::depth::curve::{DepthCurve, DepthPoint};
use super::questions::depth::decay::Decay;
use super::questions::outputs::SameOutput;
use super::questions::segments::{self, SegmentPair};
use crate::dataset::{Basis, flag};

#[derive(Clone, Debug)]
pub(crate) struct ConfigResult {
    pub measured: Measured,
    /// Drafts may be trees, where a position is a depth along the best branch.
    pub tree: bool,
    /// Times include prefill.
    pub wall_time: bool,
    /// The formats that its rows came from.
    pub formats: BTreeSet<&'static str>,
    /// Only where tokens per round has no interval.
    pub noise_floor: Option<NoiseFloor>,
    pub by_segment: Vec<Levels>,
    pub segment_basis: Option<Basis>,
    /// Segment rows on another basis, which count in the totals only.
    pub segments_left_out: usize,
    pub segment_pairs: Vec<SegmentPair>,
    pub positions: Vec<Position>,
    pub stated: Vec<StatedRow>,
    pub depth_curve: Vec<DepthPoint>,
    pub decay: Option<Decay>,
    pub same_output: Option<SameOutput>,
}

impl Deref for ConfigResult {
    type Target = Measured;

    fn deref(&self) -> &Measured {
        &self.measured
    }
}

/// Ratios that a source gives without counts.
#[derive(Clone, Debug)]
pub(crate) struct StatedRow {
    pub prompt: Option<String>,
    pub workload: Option<String>,
    pub prompt_tokens: Option<u32>,
    pub tokens_per_round: Option<f64>,
    pub acceptance_rate: Option<f64>,
    pub decode_tokens_per_s: Option<f64>,
}

impl ConfigResult {
    pub(super) fn of<'a>(
        study: &Study<'a>,
        config: &Config<'a>,
        measured: Measured,
        curve: DepthCurve,
        same_output: Option<SameOutput>,
    ) -> Self {
        let rows = &config.requests;
        let has_no_interval =
            measured.levels.tokens_per_round.is_some_and(|it| it.no_interval() == Some(NoInterval::TooFew));
        let sources = rows.chunk_by(|a, b| a.source == b.source);
        let sources = sources.filter_map(|rows| study.dataset.sources.get(rows[0].source.0 as usize));
        Self {
            measured,
            tree: study.has_flag(config, flag::TREE),
            wall_time: study.has_flag(config, flag::WALL_TIME),
            formats: sources.map(|source| source.format).collect(),
            noise_floor: has_no_interval.then(|| noise_floor(rows, &study.resampling)).flatten(),
            by_segment: segments::by_segment(study, config),
            segment_basis: config.segment_basis(),
            segments_left_out: config.other_basis,
            segment_pairs: segments::pairs(study, config),
            positions: positions(study, config),
            stated: study.if_detailed(rows).iter().filter_map(|row| StatedRow::of(study, row)).collect(),
            depth_curve: curve.points,
            decay: curve.decay,
            same_output,
        }
    }
}

impl StatedRow {
    fn of(study: &Study, row: &Row) -> Option<Self> {
        let details = row.details.as_deref()?;
        details.stated_tokens_per_round.or(details.stated_acceptance_rate).or(details.stated_tokens_per_s)?;
        Some(Self {
            prompt: study.text(row.prompt),
            workload: study.text(row.workload),
            prompt_tokens: row.prompt_tokens.get(),
            tokens_per_round: stated_tokens_per_round(row),
            acceptance_rate: details.stated_acceptance_rate,
            decode_tokens_per_s: details.stated_tokens_per_s,
        })
    }
}
