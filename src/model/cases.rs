//! The cases of the three-term regression. Each is one prompt at one length, under one config, depth
//! and segment.

use std::num::NonZeroU32;

use foldhash::HashMap;
use rayon::prelude::*;

use super::row::{Row, total};
use super::study::Study;
use crate::acceptance::logit_alpha;
use crate::dataset::{Basis, Segment};

#[derive(Clone, Copy, Debug)]
pub(crate) struct FitCase {
    pub unit: u32,
    /// An index into the study's configs.
    pub config: u32,
    /// The index of the first config of its group that has the same drafter.
    pub drafter: u32,
    /// Its place among the workloads.
    pub workload: u32,
    /// Unknown for a total, which has only a mean length.
    pub prompt_tokens: Option<NonZeroU32>,
    /// Its logarithm to base 2, where it is known.
    pub doublings: f64,
    pub segment: Option<Segment>,
    pub basis: Basis,
    /// Some count was worked out from rounded figures.
    pub is_estimated: bool,
    pub setting: Option<f32>,
    pub draft_length: Option<f32>,
    pub logit_alpha: f64,
}

/// The cases of each config, sorted by unit.
pub(super) struct FitCases {
    /// Every request, by segment where it is split, so that a changing mix of segments is not taken for an
    /// effect of length.
    pub all: Vec<Vec<FitCase>>,
    pub by_segment: Vec<Vec<FitCase>>,
    /// Each config's [`FitCase::drafter`].
    pub drafters: Vec<u32>,
}

impl FitCases {
    pub fn of(study: &Study) -> Self {
        let configs = &study.configs;
        let mut firsts = HashMap::default();
        let keys = configs.iter().map(|config| (config.group, &config.drafter));
        let drafters = Vec::from_iter(keys.zip(0..).map(|(key, index)| *firsts.entry(key).or_insert(index)));
        let of_config = |index: usize| {
            let (config, place) = (&configs[index], (index as u32, drafters[index]));
            (cases(study, config.finest(), place), cases(study, &config.segments, place))
        };
        let (all, by_segment) = (0..configs.len()).into_par_iter().map(of_config).unzip();
        Self { all, by_segment, drafters }
    }
}

fn cases(study: &Study, rows: &[Row], (config, drafter): (u32, u32)) -> Vec<FitCase> {
    let key = |row: &Row| (row.unit, row.prompt_tokens, row.setting.map(f32::to_bits), row.segment);
    let case = |rows: &[Row]| {
        let [_, rounds] = total(rows, Row::kept)?;
        let lengths = total(rows, Row::drafted_in_rounds);
        let draft_length = lengths.filter(|sums| sums[1] == rounds).map(|[drafted, _]| drafted / rounds);
        let row = &rows[0];
        let prompt_tokens = row.prompt_tokens.and_then(NonZeroU32::new).filter(|_| row.is_request());
        Some(FitCase {
            unit: row.unit,
            config,
            drafter,
            workload: study.workload_place(row),
            prompt_tokens,
            doublings: prompt_tokens.map_or(0.0, |tokens| f64::from(tokens.get()).log2()),
            segment: row.segment,
            basis: row.basis,
            is_estimated: rows.iter().any(|row| row.estimated),
            setting: row.setting,
            draft_length: draft_length.map(|length| length as f32),
            logit_alpha: response(rows, draft_length)?,
        })
    };
    let mut rows = rows.to_vec();
    rows.sort_by_key(key);
    rows.chunk_by(|a, b| key(a) == key(b)).filter_map(case).collect()
}

/// Repeated requests are averaged by their tokens. Adding up their counts would keep the bias of a
/// short request while thinning out its correction.
fn response(rows: &[Row], draft_length: Option<f64>) -> Option<f64> {
    if !rows.iter().all(Row::is_request) {
        return total(rows, Row::kept).map(|[accepted, rounds]| logit_alpha(accepted, rounds, draft_length));
    }
    let weighted = |row: &Row| {
        let [accepted, rounds] = row.kept()?;
        let tokens = accepted + rounds;
        Some([tokens * logit_alpha(accepted, rounds, draft_length.and(row.draft_length())), tokens])
    };
    total(rows, weighted).map(|[sum, tokens]| sum / tokens)
}
