//! Each finding as a code and a message.

mod design;
mod of_config;
mod remedies;
mod timings;

use std::collections::BTreeMap;

use crate::dataset;
use crate::dataset::words::listed;
use crate::model::findings::kind::{Finding, Kind};
use crate::model::{Analysis, ConfigName, Measured};
use crate::report::names::Names;

/// Each config, by its group and name.
struct Configs<'a>(BTreeMap<(&'a Option<String>, &'a str), &'a Measured>);

impl<'a> Configs<'a> {
    fn get(&self, config: &'a ConfigName) -> &'a Measured {
        self.0[&(&config.group, config.name.as_str())]
    }
}

/// As `report.json` has them, each with its remedy in its message.
pub(crate) fn as_named_in_files(analysis: &Analysis) -> Vec<dataset::Finding> {
    let whole = |it: dataset::Finding| dataset::Finding { message: it.with_its_remedy(), remedy: None, ..it };
    findings(&Names::default(), analysis).into_iter().map(whole).collect()
}

/// Those of the model, and then those that came up while the files were read.
pub(crate) fn findings(naming: &Names, analysis: &Analysis) -> Vec<dataset::Finding> {
    let configs =
        Configs(analysis.configs.iter().map(|it| ((&it.group, &*it.levels.name), &it.measured)).collect());
    let worded = |finding: &Finding| dataset::Finding {
        code: code(&finding.kind),
        message: message(naming, &configs, finding),
        remedy: remedies::of(analysis, finding),
        count: finding.count as u64,
        group: finding.subject.as_ref().and_then(|it| it.group.clone()),
        config: finding.subject.as_ref().map(|it| it.name.clone()),
        configs: finding.configs.iter().map(|it| (it.group.clone(), it.name.clone())).collect(),
        serious: finding.serious,
    };
    let poor_fit = analysis.model.as_ref().and_then(|model| design::poor_fit(naming, model));
    analysis
        .findings
        .iter()
        .map(worded)
        .chain(poor_fit)
        .chain(analysis.read_findings.iter().cloned())
        .collect()
}

fn message<'a>(naming: &Names, configs: &Configs<'a>, finding: &'a Finding) -> String {
    let of_config = || {
        let own = of_config::message(naming, configs.get(finding.subject.as_ref()?), finding)?;
        Some(match listed(finding.configs[1..].iter().map(|it| it.called(naming)), 2) {
            none if none.is_empty() => own,
            others => format!("{own} This also affects {others}."),
        })
    };
    let found = timings::message(naming, configs, finding)
        .or_else(|| design::message(naming, configs, finding))
        .or_else(of_config);
    found.unwrap_or_default()
}

fn code(kind: &Kind) -> &'static str {
    match kind {
        Kind::RunsDisagree { .. } => "runs_disagree",
        Kind::AtCeiling => "at_ceiling",
        Kind::AtFloor | Kind::SomeAtFloor { .. } => "at_floor",
        Kind::Looping { .. } => "looping",
        Kind::RoundedCounters => "rounded_counters",
        Kind::StoppedDrafting { .. } => "stopped_drafting",
        Kind::OtherTraffic { .. } => "other_traffic",
        Kind::CountsDisagree { .. } => "counts_disagree",
        Kind::HiddenVariation(_) => "hidden_variation",
        Kind::SplitByTag { .. } => "split_by_tag",
        Kind::RepeatedRequests(_) => "repeated_requests",
        Kind::DominantPrompt(_) | Kind::DominantInWorkloads(_) => "dominant_prompt",
        Kind::Saturated => "saturated",
        Kind::UndraftedSteps { .. } => "undrafted_steps",
        Kind::MissingCounts { .. } => "missing_counts",
        Kind::StatedApart { .. } => "stated_apart",
        Kind::PositionsMismatch(_) => "positions_mismatch",
        Kind::AllEqual => "all_equal",
        Kind::IdenticalRepeats { .. } => "identical_repeats",
        Kind::NoBaseline | Kind::SeveralBaselines(_) => "ambiguous_baseline",
        Kind::Queueing(_) => "queueing",
        Kind::HiddenQueue(_) => "hidden_queue",
        Kind::EstimatedThroughput => "estimated_throughput",
        Kind::NoisyRuns { .. } => "noisy_runs",
        Kind::Clusters { .. } | Kind::NoClusters { .. } => "clusters",
        Kind::PossibleClusters(_) => "possible_clusters",
        Kind::Confounded { .. } => "confounded",
        Kind::FailedRequests { .. } => "failed_requests",
    }
}
