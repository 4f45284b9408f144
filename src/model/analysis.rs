//! Puts every question to a dataset, and gathers the results.

use rayon::prelude::*;
use serde::Serialize;

use super::arm::Metric;
use super::budget::Claims;
use super::cases::FitCases;
use super::compare::{self, Gate};
use super::configs::ConfigResult;
use super::effects::{self, Effect};
use super::study::Study;
use super::{breakdowns, cache, deciding, depth, findings, length, load, segments, speed, traffic, whole};
use crate::dataset::plan::Plan;
use crate::dataset::{Dataset, Finding, PassedOver, Source, requests};
use crate::sorting::ShortList;
use crate::stats::Resampling;

/// Two runs that each vary by 2% differ by less than this 19 times in 20.
pub(crate) const RUN_NOISE: f64 = 0.06;

/// Everything that a report shows. Serialised, it is `report.json`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Analysis {
    pub schema: u32,
    pub version: &'static str,
    /// The command that gives this analysis again.
    pub command: String,
    #[serde(flatten)]
    pub resampling: Resampling,
    pub run_noise: f64,
    /// Some row is simulated, not measured.
    pub simulated: bool,
    /// Distinct prompt ids over all configs; unknown without any.
    pub prompts: Option<usize>,
    pub grouped_by: Vec<String>,
    /// What a campaign file calls things, by their own names.
    #[serde(skip)]
    pub labels: std::collections::BTreeMap<String, String>,
    pub configs: Vec<ConfigResult>,
    pub effects: Vec<Effect>,
    pub model: Option<whole::Model>,
    #[serde(flatten)]
    pub predictions: traffic::Predictions,
    pub depth_advice: Vec<depth::DepthAdvice>,
    pub best_depths: Vec<depth::Peak>,
    pub load_curves: Vec<load::LoadCurve>,
    pub comparisons: Vec<compare::Comparison>,
    pub rankings: Vec<compare::Ranking>,
    /// The first metric that `compare` was asked to judge; `None` for a report.
    pub metric: Option<Metric>,
    pub gate: Option<Gate>,
    pub gate_results: Vec<compare::GateResult>,
    #[serde(flatten)]
    pub lengths: length::Lengths,
    #[serde(flatten)]
    pub segments: segments::Segments,
    #[serde(flatten)]
    pub breakdowns: breakdowns::Breakdowns,
    pub cache: Option<cache::Cache>,
    pub findings: Vec<Finding>,
    pub plan: Plan,
    pub sources: Vec<Source>,
    pub passed_over: Vec<PassedOver>,
}

/// What is asked of a dataset.
#[derive(Clone, Debug)]
pub(crate) struct Question {
    pub resampling: Resampling,
    pub run_noise: f64,
    pub base: Option<String>,
    /// What `compare` judges; the first leads. Empty for a report.
    pub metrics: Vec<Metric>,
    pub gate: Option<f64>,
    pub command: String,
}

impl Default for Question {
    fn default() -> Self {
        let (resampling, base, metrics, gate, command) = Default::default();
        Self { resampling, run_noise: RUN_NOISE, base, metrics, gate, command }
    }
}

pub(crate) fn analyse(dataset: &Dataset, question: Question) -> Analysis {
    let Question { resampling, run_noise, base, metrics, gate, command } = question;
    let base = base.map(|name| dataset.labelled(&name).to_owned());
    let is_split = dataset.any(|row| row.segment.is_some());
    let joined = if is_split { requests::join(&dataset.observations) } else { vec![] };
    let mut study = Study::new(dataset, &joined, resampling, run_noise);
    study.base.clone_from(&base);
    let study = &study;
    let Fits { mut configs, effects, mut lengths, model, poor_fit } = fits(study);
    let unplaced = dataset
        .design()
        .unplaced
        .iter()
        .map(|(name, &failures)| (dataset.labelled(name).to_owned(), failures))
        .collect();
    let alone = configs.clone();
    let (
        Compared { depth_advice, best_depths, comparisons, rankings },
        (segments, breakdowns, findings, ranges),
    ) = rayon::join(
        || within_groups(study, &mut configs, &metrics),
        || {
            (
                segments::segments(study),
                breakdowns::breakdowns(study),
                findings::findings(study, &alone),
                length::ranges(study),
            )
        },
    );
    lengths.add_ranges(study, ranges, &comparisons);
    let (of_design, doubts) = findings::design::findings(study, &configs, &effects);
    let gated = |(margin, base): (f64, String)| {
        compare::gate(&configs, &unplaced, &comparisons, &base, margin, &metrics)
    };
    let gate_results = gate.zip(base).map(gated).unwrap_or_default();
    let mut analysis = Analysis {
        schema: 1,
        version: env!("CARGO_PKG_VERSION"),
        command,
        resampling: study.resampling,
        simulated: study.has.simulated,
        prompts: Some(study.prompts).filter(|&count| count > 0),
        grouped_by: dataset.plan().group.value.clone(),
        labels: dataset.labels.clone(),
        effects,
        model,
        predictions: traffic::predictions(study, &configs, &rankings),
        lengths,
        segments,
        breakdowns,
        cache: cache::cache(dataset),
        findings: [
            findings::baselines::findings(&configs, study.base.as_deref()),
            findings,
            of_design,
            Vec::from_iter(poor_fit),
            dataset.findings.clone(),
        ]
        .concat(),
        load_curves: load::curves(&configs, &best_depths),
        best_depths,
        configs,
        depth_advice,
        comparisons,
        rankings,
        metric: metrics.first().copied(),
        run_noise,
        gate: gate_results.iter().map(|result| result.outcome).max(),
        gate_results,
        plan: dataset.plan().clone(),
        sources: dataset.sources.clone(),
        passed_over: dataset.passed_over.clone(),
    };
    let claims = Claims {
        effects: &mut analysis.effects,
        lengths: &mut analysis.lengths,
        comparisons: &mut analysis.comparisons,
        rankings: &mut analysis.rankings,
        traffic_rankings: &mut analysis.predictions.traffic_rankings,
        depth_advice: &mut analysis.depth_advice,
        load_curves: &mut analysis.load_curves,
        shifts: &mut analysis.breakdowns.shifts,
        timelines: &mut analysis.breakdowns.timelines,
        speedups: analysis.configs.iter().filter(|config| config.pace.gain().is_some()).count(),
        is_comparison: !metrics.is_empty(),
        doubts,
    };
    claims.weigh(&study.resampling);
    let place = |config: &ConfigResult| {
        dataset.order.iter().position(|name| dataset.labelled(name) == config.levels.name)
    };
    for group in analysis.configs.chunk_by_mut(|a, b| a.group == b.group) {
        group.order_by_key(|config| place(config).unwrap_or(usize::MAX));
    }
    analysis
}

/// The results that need the regression cases. Those take much memory, which is freed before the rest starts.
struct Fits {
    configs: Vec<ConfigResult>,
    effects: Vec<Effect>,
    lengths: length::Lengths,
    model: Option<whole::Model>,
    poor_fit: Option<Finding>,
}

fn fits(study: &Study) -> Fits {
    let cases = FitCases::of(study);
    let of_config = |(config, cases): (_, &Vec<_>)| ConfigResult::of(study, config, cases);
    let ((model, effects), (lengths, configs)) = rayon::join(
        || {
            let effects = effects::effects(study, &cases);
            (whole::model(study, &cases, &effects), effects)
        },
        || {
            let configs: Vec<_> = study.configs.par_iter().zip(&cases.all).map(of_config).collect();
            (length::lengths(study, &cases, &configs), configs)
        },
    );
    let (model, poor_fit) = model.unzip();
    Fits { configs, effects, lengths, model, poor_fit: poor_fit.flatten() }
}

#[derive(Default)]
struct Compared {
    depth_advice: Vec<depth::DepthAdvice>,
    best_depths: Vec<depth::Peak>,
    comparisons: Vec<compare::Comparison>,
    rankings: Vec<compare::Ranking>,
}

/// Sets the configs of each group against each other, and fills in what that adds to their results.
fn within_groups(study: &Study, configs: &mut [ConfigResult], asked: &[Metric]) -> Compared {
    let mut all = Compared::default();
    for (group, results) in study.groups().zip(configs.chunk_by_mut(|a, b| a.group == b.group)) {
        let decided_by = deciding::metric(results, asked);
        let arms = speed::TimedArms::of(study, group, results.iter().map(|it| &it.serving), decided_by);
        let levels = Vec::from_iter(results.iter().map(|result| &result.levels));
        for (pace, result) in speed::paces(study, group, &levels, &arms).into_iter().zip(&mut *results) {
            result.pace = pace;
        }
        // `compare` is about the base, so a group without it has nothing to say.
        let compared = || match asked {
            [_, ..] if group.iter().all(|config| Some(config.name) != study.base.as_deref()) => {
                (vec![], vec![])
            }
            _ => compare::compare(study, group, results, &arms),
        };
        let ((comparisons, rankings), curves) = rayon::join(compared, || depth::curves(study, group));
        let advice = depth::depths(study, group, curves, results, arms.deciding());
        all.best_depths.extend(depth::peaks(study, group, results, arms.deciding(), &advice, &comparisons));
        all.depth_advice.extend(advice);
        all.comparisons.extend(comparisons);
        all.rankings.extend(rankings);
    }
    all
}
