//! Says in a line or two how the input was read.

use std::collections::BTreeSet;

use super::names::Names;
use super::remedy::along_flag;
use crate::dataset::plan::{By, Part, Plan, Rule, RunPlan};
use crate::dataset::words::{listed, quoted};
use crate::dataset::{Drafts, Source};

pub(super) fn sentence(plan: &Plan, sources: &[Source], naming: &Names) -> Option<String> {
    plan.runs.first()?;
    let clauses = [Some(configs(plan)), baseline(plan, naming), groups(plan), from_paths(plan), along(plan)];
    let is_guess = |by: By| by.rule().is_some();
    let has_guess = plan.runs.iter().any(|run| is_guess(run.config.by) || is_guess(run.drafts.by))
        || is_guess(plan.group.by)
        || clauses[3].is_some();
    let remedy = if has_guess { " To correct that, start from `draftfit init`." } else { "" };
    let unused =
        BTreeSet::from_iter(sources.iter().filter(|it| it.observations > 0).flat_map(|it| &it.unused));
    let unused = if unused.is_empty() {
        String::new()
    } else {
        format!(" Not used: {}.", listed(unused.into_iter().map(|it| quoted(it)), 4))
    };
    let curve = plan.suggested_along.as_ref().map_or(String::new(), |key| {
        format!(" The runs differ in the number {}, and {} draws the curve.", quoted(key), along_flag(key))
    });
    Some(format!(
        "Read with {}.{unused}{remedy}{curve}",
        Vec::from_iter(clauses.into_iter().flatten()).join("; ")
    ))
}

fn keys(keys: &[String]) -> String {
    listed(keys.iter().map(|key| quoted(key)), 4)
}

fn configs(plan: &Plan) -> String {
    if !plan.by.is_empty() {
        return format!("a config for each {}", keys(&plan.by));
    }
    let ground = |by: By| match by {
        By::Given => "the names that you gave",
        By::Stated => "their names in the files",
        By::Guessed(rule) => rule.ground(),
    };
    let grounds = BTreeSet::from_iter(plan.runs.iter().map(|run| run.config.by));
    format!("configs from {}", listed(grounds.into_iter().map(|by| ground(by).to_owned()), 2))
}

fn baseline(plan: &Plan, naming: &Names) -> Option<String> {
    let baselines = Vec::from_iter(plan.runs.iter().filter(|run| run.drafts.value == Drafts::No));
    let names =
        |runs: &[&RunPlan]| BTreeSet::from_iter(runs.iter().map(|run| naming.config(&run.config.value)));
    if baselines.is_empty() {
        let is_unknown = plan.runs.iter().any(|run| run.drafts.value == Drafts::Unknown);
        return is_unknown.then(|| "no baseline, which `--base` can name".into());
    }
    let ground = baselines
        .iter()
        .find_map(|run| run.drafts.by.rule())
        .map_or(String::new(), |rule| format!(", from {}", rule.ground()));
    Some(match names(&baselines) {
        names if names.len() == 1 => format!("{} as the baseline{ground}", listed(names, 1)),
        names => format!("{} baselines", names.len()),
    })
}

fn along(plan: &Plan) -> Option<String> {
    Some(format!("a point for each {}", quoted(plan.along.as_ref()?)))
}

fn groups(plan: &Plan) -> Option<String> {
    (!plan.group.value.is_empty()).then(|| format!("groups by {}", keys(&plan.group.value)))
}

/// The settings that only the paths show.
fn from_paths(plan: &Plan) -> Option<String> {
    let is_from_path =
        |by: By| matches!(by.rule(), Some(Rule::PathMark | Rule::PathWords | Rule::RepeatMark));
    let guessed =
        plan.settings.iter().filter(|setting| is_from_path(setting.by) && setting.role != Part::Detail);
    let name = |key: &str| if key == "run" { "repeats".to_owned() } else { quoted(key) };
    let names = Vec::from_iter(guessed.map(|setting| name(&setting.key)));
    (!names.is_empty()).then(|| format!("{} from the paths", listed(names, 4)))
}
