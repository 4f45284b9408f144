//! The cases of the three-term regression. Each is one prompt at one length, under one config, depth
//! and segment.

use std::borrow::Cow;
use std::num::NonZeroU32;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::estimate::Over;
use super::row::{FEWEST_UNITS, Row, total};
use super::study::{Config, Study};
use crate::acceptance::logit_alpha;
use crate::dataset::{Basis, Covers, Packed, Segment, settings};

/// A segment of fewer tokens is over in a few rounds, and reads far too low even if it keeps every draft.
pub(crate) const FEWEST_TOKENS: u64 = 16;

/// What a case's response is the logit of. Cases on two scales never share a fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scale {
    /// Alpha, at a known draft length.
    Alpha,
    /// Alpha, as if drafts had no end.
    AlphaWithoutDepth,
    /// The share of draft tokens kept, for a segment without a count of rounds.
    Rate,
}

impl Scale {
    /// The one that most of the cases are on.
    pub fn commonest(scales: impl Iterator<Item = Self>) -> Self {
        let mut counts = [0usize; 3];
        scales.for_each(|scale| counts[scale as usize] += 1);
        let all = [Self::Rate, Self::AlphaWithoutDepth, Self::Alpha];
        all.into_iter().max_by_key(|&scale| counts[scale as usize]).unwrap_or(Self::Alpha)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct FitCase {
    /// What is resampled: the prompt or its cluster or, in a series of totals, the length.
    pub unit: u32,
    pub over: Over,
    /// An index into the study's configs; in a series, that of its first.
    pub config: u32,
    /// The index of the first config of its group that has the same drafter.
    pub drafter: u32,
    /// Its kind of prompt: see [`Study::kind`].
    pub workload: u32,
    /// A total has only a mean length, which counts only in a series.
    pub prompt_tokens: Option<NonZeroU32>,
    /// Its logarithm to base 2, where it is known.
    pub doublings: f64,
    pub segment: Option<Segment>,
    pub basis: Basis,
    /// Some count was worked out from rounded figures.
    pub is_estimated: bool,
    pub setting: Packed<f32>,
    pub draft_length: Packed<f32>,
    pub logit_alpha: f64,
    pub scale: Scale,
    /// About how many draft tokens were put to the test.
    pub tested: f32,
    /// A segment of under [`FEWEST_TOKENS`], which no fit uses.
    pub is_short: bool,
}

/// The cases of each config, prompt by prompt.
pub(crate) struct FitCases {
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
        let series = series(study);
        let of_config = |index: usize| {
            let (config, place) = (&configs[index], (index as u32, drafters[index]));
            let mut all = cases(study, config.finest(), place, series[index]);
            all.retain(|case| case.scale != Scale::Rate);
            (all, cases(study, &config.segments, place, None))
        };
        let (all, by_segment) = (0..configs.len()).into_par_iter().map(of_config).unzip();
        Self { all, by_segment, drafters }
    }
}

fn cases(study: &Study, rows: &[Row], (config, drafter): (u32, u32), series: Option<u32>) -> Vec<FitCase> {
    let key = |row: &Row| (row.prompt_tokens.get(), row.setting.map(f32::to_bits), row.segment);
    let order = |a: &Row, b: &Row| a.unit.cmp(&b.unit).then_with(|| key(a).cmp(&key(b)));
    let is_series = series.is_some();
    let case = |rows: &[Row]| {
        let row = &rows[0];
        let (scale, draft_length, tested, logit_alpha) = match total(rows, Row::kept) {
            Some([accepted, rounds]) => {
                let lengths = total(rows, Row::drafted_in_rounds);
                let length = lengths.filter(|sums| sums[1] == rounds).map(|[drafted, _]| drafted / rounds);
                let scale = if length.is_some() { Scale::Alpha } else { Scale::AlphaWithoutDepth };
                (scale, length, accepted + rounds, response(rows, length)?)
            }
            None => {
                let [accepted, drafted] =
                    total(rows, Row::kept_of_drafted).filter(|_| row.segment.is_some())?;
                (Scale::Rate, None, drafted, logit_alpha(accepted, drafted, Some(1.0)))
            }
        };
        // Judged by its tokens, since few rounds also come of drafting well.
        let tokens = || row.output_tokens.get().unwrap_or(tested as u64 / rows.len() as u64);
        let prompt_tokens =
            row.prompt_tokens.get().and_then(NonZeroU32::new).filter(|_| row.is_request() || is_series);
        // Totals at one length ran the same prompts, whatever their config.
        let length = prompt_tokens.filter(|_| is_series).map(|tokens| u32::MAX - tokens.get());
        Some(FitCase {
            unit: length.unwrap_or_else(|| study.cluster(row.unit)),
            over: if is_series { Over::Totals } else { Over::of(row).in_study(study) },
            config: series.unwrap_or(config),
            drafter,
            workload: study.kind(row),
            prompt_tokens,
            doublings: prompt_tokens.map_or(0.0, |tokens| f64::from(tokens.get()).log2()),
            segment: row.segment,
            basis: row.basis,
            is_estimated: rows.iter().any(|row| row.estimated),
            setting: row.setting.into(),
            draft_length: draft_length.map(|length| length as f32).into(),
            logit_alpha,
            scale,
            tested: tested as f32,
            is_short: row.segment.is_some() && tokens() < FEWEST_TOKENS,
        })
    };
    let mut rows = Cow::Borrowed(rows);
    if !rows.is_sorted_by(|a, b| order(a, b).is_le()) {
        rows.to_mut().sort_by(order);
    }
    // In blocks, since a parallel collection holds its items twice.
    let mut cases = Vec::with_capacity(rows.len());
    for block in Vec::from_iter(rows.chunk_by(|a, b| order(a, b).is_eq())).chunks(1 << 15) {
        cases.par_extend(block.par_iter().copied().filter_map(case));
    }
    // A fit reads its cases cluster by cluster, many times over.
    if study.clusters.is_some() {
        cases.sort_by_cached_key(|case| case.unit);
    }
    cases
}

/// For each config whose totals are part of a series along prompt length, the first config of that series. A run on
/// another prompt set is in another group, so a config is followed by its name.
fn series(study: &Study) -> Vec<Option<u32>> {
    let key = |config: &Config| {
        config.requests.iter().all(|row| row.covers == Covers::Run).then_some(())?;
        let parts =
            config.requests[0].group.map(|group| study.dataset.group_parts(group)).unwrap_or_default();
        let others = parts.into_iter().filter(|part| !settings::is(&part.key, "prompt_set"));
        Some((config.name.to_owned(), Vec::from_iter(others.map(|part| part.shown))))
    };
    let keys = Vec::from_iter(study.configs.iter().map(key));
    let mut found = HashMap::<_, (u32, HashSet<u32>)>::default();
    for ((key, config), index) in keys.iter().zip(&study.configs).zip(0..).filter(|it| it.0.0.is_some()) {
        let (_, lengths) = found.entry(key).or_insert((index, HashSet::default()));
        lengths.extend(config.requests.iter().filter_map(|row| row.prompt_tokens.get()));
    }
    keys.iter().map(|key| found.get(key).filter(|it| it.1.len() >= FEWEST_UNITS).map(|it| it.0)).collect()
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
