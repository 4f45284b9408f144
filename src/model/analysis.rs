//! Puts every question to a dataset, and gathers the results.

use rayon::prelude::*;

use super::configs::ConfigResult;
use super::measure::cases::FitCases;
use super::measure::claim::Claim;
use super::measure::curve::Bend;
use super::measure::doubts::Doubts;
use super::measure::estimate::Over;
use super::measure::fit::Term;
use super::measure::group::Group;
use super::measure::loads;
use super::measure::measured::Measured;
use super::measure::metric::Metric;
use super::measure::peak::Peak;
use super::measure::ranking::Ranking;
use super::measure::study::{RUN_NOISE, Study};
use super::questions::compare::gate::Gating;
use super::questions::compare::{self, Gate};
use super::questions::effects::{self, Effect};
use super::questions::findings::kind::Finding;
use super::questions::{
    along, breakdowns, cache, depth, findings, ladder, length, load, outputs, recommend, segments, slo,
    traffic, whole,
};
use crate::dataset::plan::Plan;
use crate::dataset::{Basis, Dataset, PassedOver, Source, requests};
use crate::sorting::ShortList;
use crate::stats::Resampling;

/// Everything that a report shows.
#[derive(Clone, Debug)]
pub(crate) struct Analysis {
    pub version: &'static str,
    /// The command that gives this analysis again.
    pub command: String,
    pub resampling: Resampling,
    pub run_noise: f64,
    /// Some row is simulated, not measured.
    pub simulated: bool,
    /// Distinct prompt ids over all configs; unknown without any.
    pub prompts: Option<usize>,
    pub grouped_by: Vec<String>,
    /// What a campaign file calls things, by their own names.
    pub labels: std::collections::BTreeMap<String, String>,
    /// The groups and conditions that a campaign file chose for the figures.
    pub figure_groups: Vec<String>,
    pub configs: Vec<ConfigResult>,
    pub effects: Vec<Effect>,
    pub model: Option<whole::Model>,
    pub predictions: traffic::Predictions,
    pub recommendations: Vec<recommend::Recommendation>,
    /// `None` where no limits were given.
    pub slo: Option<Result<slo::Slo, slo::UnknownFigure>>,
    pub depth_advice: Vec<depth::DepthAdvice>,
    pub best_depths: Vec<Peak>,
    pub load_curves: Vec<load::LoadCurve>,
    pub ladders: Vec<ladder::Ladder>,
    pub along: Vec<along::Curve>,
    pub comparisons: Vec<compare::Comparison>,
    pub rankings: Vec<Ranking>,
    /// The first metric that `compare` was asked to judge; `None` for a report.
    pub metric: Option<Metric>,
    /// No metric was named.
    pub judges_all: bool,
    pub gate: Option<Gate>,
    pub gate_results: Vec<compare::GateResult>,
    pub lengths: length::Lengths,
    pub segments: segments::Segments,
    pub breakdowns: breakdowns::Breakdowns,
    pub cache: Option<cache::Cache>,
    pub findings: Vec<Finding>,
    /// Those that came up while the files were read.
    pub read_findings: Vec<crate::dataset::Finding>,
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
    /// It judges every other figure that both sides have, too.
    pub judges_all: bool,
    pub gate: Option<f64>,
    pub limits: Vec<slo::Limit>,
    pub command: String,
}

impl Default for Question {
    fn default() -> Self {
        let (resampling, base, metrics, judges_all, gate, limits, command) = Default::default();
        Self { resampling, run_noise: RUN_NOISE, base, metrics, judges_all, gate, limits, command }
    }
}

pub(crate) fn analyse(dataset: &Dataset, question: Question) -> Analysis {
    let Question { resampling, run_noise, base, metrics, judges_all, gate, limits, command } = question;
    let base = base.map(|name| dataset.labelled(&name).to_owned());
    let is_split = dataset.any(|row| row.segment.is_some());
    let joined = if is_split { requests::join(&dataset.observations) } else { vec![] };
    let mut study = Study::new(dataset, &joined, resampling, run_noise);
    (study.base, study.asked) = (base, metrics);
    let doubts = Doubts::of(&study);
    doubts.tighten(&mut study.budget);
    let study = &study;

    let Fits { measured, bend, effects, model } = fits(study);
    let groups = Group::all(study, measured);
    let measured = Vec::from_iter(groups.iter().flat_map(|group| &group.measured));
    let length = effects.iter().find(|it| it.term == Term::PromptTokens).map_or(Claim::OPEN, |it| it.claim);
    let (((comparisons, lengths), (configs, depth_advice)), (breakdowns, (segments, findings))) = rayon::join(
        || {
            let compared = || (compare::comparisons(study, &groups), length::lengths(study, &groups, bend));
            rayon::join(compared, || configs_and_depths(study, &groups))
        },
        || {
            let others = || {
                (segments::segments(study, &groups), findings::findings(study, &measured, &doubts, length))
            };
            rayon::join(|| breakdowns::breakdowns(study), others)
        },
    );
    let gated = |(margin, base)| {
        Gating { study, groups: &groups, comparisons: &comparisons, base, margin, judges_all }.results()
    };
    let gate_results = gate.zip(study.base.as_deref()).map(gated).unwrap_or_default();
    let peaks =
        groups.iter().flat_map(|group| group.sweeps.iter().filter_map(|sweep| Peak::of(study, group, sweep)));
    let best_depths = Vec::from_iter(peaks);
    let has_speedups = |configs: &&[Measured]| configs.iter().any(|it| it.pace.gain().is_some());
    let lines = loads::lines(groups.iter().map(|group| &group.measured[..]).filter(has_speedups));
    let mut analysis = Analysis {
        version: env!("CARGO_PKG_VERSION"),
        command,
        resampling: study.resampling,
        run_noise,
        simulated: study.has.simulated,
        prompts: Some(study.prompts).filter(|&count| count > 0),
        grouped_by: dataset.plan().group.value.clone(),
        labels: dataset.labels.clone(),
        figure_groups: dataset.figure_groups.clone(),
        slo: (!limits.is_empty()).then(|| slo::slo(study, &groups, &limits)),
        configs,
        effects,
        model,
        predictions: traffic::predictions(study, &groups),
        depth_advice,
        recommendations: recommend::recommendations(&lines, &dataset.commands),
        load_curves: load::curves(&lines, &best_depths),
        ladders: ladder::ladders(&measured),
        along: along::curves(study, &measured),
        best_depths,
        comparisons,
        rankings: groups.iter().flat_map(|group| group.rankings.clone()).collect(),
        metric: study.asked.first().copied(),
        judges_all,
        gate: gate_results.iter().map(|result| result.outcome).max(),
        gate_results,
        lengths,
        segments,
        breakdowns,
        cache: cache::cache(dataset),
        findings,
        read_findings: dataset.findings.clone(),
        plan: dataset.plan().clone(),
        sources: dataset.sources.clone(),
        passed_over: dataset.passed_over.clone(),
    };
    let questions = analysis.questions();
    study.budget.weigh(analysis.claims_mut(), questions, !study.asked.is_empty());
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
    measured: Vec<Measured>,
    bend: Option<Bend>,
    effects: Vec<Effect>,
    model: Option<whole::Model>,
}

fn fits(study: &Study) -> Fits {
    let cases = FitCases::of(study);
    let ((model, effects), (bend, measured)) = rayon::join(
        || {
            let effects = effects::effects(study, &cases);
            (whole::model(study, &cases, Term::ALL.map(|term| slope(&effects, term))), effects)
        },
        || {
            let measured = Measured::all(study, &cases);
            (length::bend(study, &cases, &measured), measured)
        },
    );
    Fits { measured, bend, effects, model }
}

/// A term's fit over prompts, for all configs together.
fn slope(effects: &[Effect], term: Term) -> Option<whole::Slope> {
    let overall = effects.iter().find(|it| it.term == term && it.config.is_none())?;
    let estimate = overall.estimate.filter(|it| it.over <= Over::Clusters && overall.rates.is_none())?;
    (overall.basis != Basis::Inferred)
        .then_some(whole::Slope { estimate, is_within_prompts: overall.within_prompts })
}

fn configs_and_depths<'a>(
    study: &Study<'a>,
    groups: &[Group<'a>],
) -> (Vec<ConfigResult>, Vec<depth::DepthAdvice>) {
    let (curves, advice): (Vec<_>, Vec<_>) =
        groups.par_iter().map(|group| depth::depths(study, group)).unzip();
    let measured = Vec::from_iter(groups.iter().flat_map(|group| group.measured.clone()));
    let same_outputs =
        Vec::from_iter(groups.iter().flat_map(|group| outputs::same_outputs(study, group.configs)));
    let each = (study.configs.par_iter(), measured, curves.concat(), same_outputs).into_par_iter();
    (
        each.map(|(config, measured, curve, same)| ConfigResult::of(study, config, measured, curve, same))
            .collect(),
        advice.concat(),
    )
}

impl Analysis {
    pub fn slo(&self) -> Option<&slo::Slo> {
        self.slo.as_ref()?.as_ref().ok()
    }

    /// The tests that this input can pass or fail, which share the page's risk.
    fn questions(&self) -> usize {
        let of_term = |term| {
            let is_fitted =
                |it: &Effect| it.term == term && it.estimate.is_some() && it.basis != Basis::Inferred;
            // Length is also searched for a bend and for a cliff.
            let shapes = if term == Term::PromptTokens { 2 } else { 0 };
            let tests = 1 + shapes + usize::from(effects::own_fits(&self.effects, term) > 1);
            if self.effects.iter().any(is_fitted) { tests } else { 0 }
        };
        let others = [
            self.rankings.iter().any(|it| !it.is_provisional()),
            self.predictions.traffic_rankings.iter().any(|it| !it.is_provisional()),
            self.depth_advice.iter().any(|it| !it.provisional),
            self.along.iter().any(|it| !it.is_provisional()),
            self.breakdowns.timelines.iter().any(|it| it.against_others.is_some()),
            self.breakdowns.shifts.iter().any(|it| it.total.interval().is_some()),
        ];
        Term::ALL.map(of_term).iter().sum::<usize>() + others.iter().filter(|&&is_asked| is_asked).count()
    }

    /// Every claim that a page may quote. One that is missing here stays a hint.
    fn claims_mut(&mut self) -> Vec<&mut Claim> {
        let mut claims = Vec::from_iter(self.effects.iter_mut().flat_map(Effect::claims_mut));
        claims.extend(self.lengths.claims_mut().chain(self.breakdowns.claims_mut()));
        claims.extend(self.along.iter_mut().flat_map(along::Curve::claims_mut));
        claims.extend(self.comparisons.iter_mut().flat_map(compare::Comparison::claims_mut));
        claims.extend(
            self.rankings
                .iter_mut()
                .chain(&mut self.predictions.traffic_rankings)
                .flat_map(Ranking::claims_mut),
        );
        claims.extend(self.depth_advice.iter_mut().flat_map(|advice| advice.others.claims_mut()));
        let at_loads =
            self.load_curves.iter_mut().flat_map(|curve| &mut curve.points).map(|point| &mut point.peak);
        for peak in self.best_depths.iter_mut().chain(at_loads) {
            claims.extend(peak.others.claims_mut().chain([&mut peak.gain.claim]));
        }
        for pace in self.configs.iter_mut().map(|config| &mut config.measured.pace) {
            claims.extend(
                pace.speed_gain.iter_mut().chain(&mut pace.throughput_gain).map(|gain| &mut gain.claim),
            );
        }
        claims
    }
}
