//! What whoever ran draftfit can do about a finding. Someone who was only sent the page has no use for these.

use crate::dataset::words::quoted;
use crate::model::Analysis;
use crate::model::findings::kind::{Finding, Kind};
use crate::report::remedy::along_flag;

pub(super) fn of(analysis: &Analysis, finding: &Finding) -> Option<String> {
    Some(match &finding.kind {
        Kind::NoBaseline => "Add a run without speculation under the same settings, say which part of a path is which with `--path`, or choose one with `--base`.".into(),
        Kind::SeveralBaselines(all) => format!("Name one with {}, or split the runs with `--path` or `--group`.", quoted(&format!("--base {}", all.first()?))),
        Kind::Clusters { .. } if finding.serious => "Add more, or use `--cluster none` if such prompts have nothing in common.".into(),
        Kind::Clusters { .. } => "`--cluster none` takes each prompt by itself.".into(),
        Kind::PossibleClusters(_) => "If not, add `--cluster none`.".into(),
        Kind::Confounded { tags, .. } => format!("See each kind with {}.", quoted(&format!("--column workload={}", tags.first()?))),
        Kind::RunsDisagree { runs: [low, _], .. } => format!("See one alone with a filter such as {}.", quoted(&format!("--where run={}", low.name))),
        Kind::SplitByTag { key, .. } if analysis.plan.suggested_along.as_ref() == Some(key) => {
            format!("Compare them with {}.", along_flag(key))
        }
        Kind::SplitByTag { key, .. } => format!("Compare them with {}.", quoted(&format!("--by config,{key}"))),
        Kind::StatedApart { .. } => "Keep what both ran with `--where`.".into(),
        Kind::HiddenVariation(varying) => {
            let has_group = finding.subject.as_ref().is_some_and(|it| it.group.is_some());
            format!("Split them with {}.", quoted(&splitting_flags(analysis, has_group, varying)))
        }
        _ => return None,
    })
}

fn splitting_flags(analysis: &Analysis, has_group: bool, varying: &[(String, Vec<String>)]) -> String {
    // Depths and drafters are there to be compared; under any other setting a comparison would be unfair.
    let (by, group): (Vec<_>, Vec<_>) =
        varying.iter().map(|(key, _)| key.as_str()).partition(|key| ["depth", "drafter"].contains(key));
    let mut grouped = Vec::from_iter(analysis.grouped_by.iter().map(String::as_str));
    grouped.extend((grouped.is_empty() && has_group).then_some("group"));
    let flags = [("--by", vec!["config"], by), ("--group", grouped, group)]
        .into_iter()
        .filter(|(_, _, added)| !added.is_empty());
    Vec::from_iter(flags.map(|(flag, kept, added)| format!("{flag} {}", [kept, added].concat().join(","))))
        .join(" ")
}
