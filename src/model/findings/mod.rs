//! What makes a config's figures suspect.

mod counts;
mod extremes;
mod mixtures;
mod prompts;
pub(super) mod saturation;

use rayon::prelude::*;

use super::ConfigResult;
use super::row::{Row, add, fetched};
use super::study::{Config, Study};
use crate::dataset::words::{counted, listed, quoted, thousands};
use crate::dataset::{Finding, Key};

/// When more configs than this share a code, the worst speaks for them all.
const MOST_APART: usize = 2;

/// Saturated requests are serious when this share of the headline is theirs.
const SATURATION_MATTERS: f64 = 0.05;

type Check = fn(&Subject) -> Option<Suspicion>;

/// Most serious first.
const CHECKS: [(&str, Check); 15] = [
    ("runs_disagree", mixtures::runs_disagree),
    ("at_ceiling", extremes::at_ceiling),
    ("at_floor", extremes::at_floor),
    ("looping", extremes::looping),
    ("other_traffic", extremes::other_traffic),
    ("counts_disagree", counts::counts_disagree),
    ("hidden_variation", mixtures::hidden_variation),
    ("repeated_requests", prompts::repeated_requests),
    ("dominant_prompt", prompts::dominant_prompt),
    ("saturated", saturation::saturated),
    ("undrafted_steps", counts::undrafted_steps),
    ("missing_counts", counts::missing_counts),
    ("positions_mismatch", counts::positions_mismatch),
    ("all_equal", prompts::all_equal),
    ("identical_repeats", prompts::identical_repeats),
];

/// One config under inspection.
struct Subject<'s, 'a> {
    study: &'s Study<'a>,
    config: &'s Config<'a>,
    result: &'s ConfigResult,
    /// The input's columns and tags that hold a setting.
    settings: &'s [Key],
}

struct Suspicion {
    count: usize,
    /// Ranks the configs that share a code: the worst has the most.
    weight: f64,
    message: String,
}

pub(super) fn findings(study: &Study, configs: &[ConfigResult]) -> Vec<Finding> {
    let settings = &mixtures::settings(study);
    let subjects: Vec<_> = study
        .configs
        .iter()
        .zip(configs)
        .map(|(config, result)| Subject { study, config, result, settings })
        .collect();
    let run = |&(code, check): &(&'static str, Check)| {
        merged(code, subjects.par_iter().filter_map(|it| Some((it.result, check(it)?))).collect())
    };
    CHECKS.par_iter().flat_map_iter(run).collect()
}

fn merged(code: &'static str, mut found: Vec<(&ConfigResult, Suspicion)>) -> Vec<Finding> {
    found.sort_by(|a, b| b.1.weight.total_cmp(&a.1.weight));
    let mut also = Vec::new();
    if found.len() > MOST_APART {
        let others = found.split_off(1);
        also.extend(others.iter().map(|it| (it.0.group.clone(), it.0.levels.name.clone())));
        let worst = &mut found[0].1;
        worst.count += others.iter().map(|it| it.1.count).sum::<usize>();
        worst.message += &format!(" This also affects {}.", listed(others.iter().map(|it| it.0.quoted()), 2));
    }
    let finding = |(config, it): (&ConfigResult, Suspicion)| {
        let mut finding = config.qualified_by(Finding::new(code, it.count as u64, it.message));
        finding.configs.extend(also.clone());
        finding.serious &= match code {
            // Up to 1, the prompt moves a workload's figure and not the config's.
            "dominant_prompt" => it.weight > 1.0,
            "saturated" => config.saturated_share() >= SATURATION_MATTERS,
            _ => true,
        };
        finding
    };
    found.into_iter().map(finding).collect()
}

impl<'a> Subject<'_, 'a> {
    fn rows(&self) -> &[Row<'a>] {
        &self.config.requests
    }

    fn name(&self) -> String {
        self.result.quoted()
    }

    /// `3 of 40 requests` of this config.
    fn some_rows(&self, count: usize) -> String {
        let noun = if self.result.levels.prompts.is_some() { "request" } else { "observation" };
        if self.rows().len() == 1 {
            return format!("the only {noun} of {}", self.name());
        }
        format!("{} of {} of {}", thousands(count as u64), counted(self.rows().len(), noun), self.name())
    }

    fn without(&self, is_suspect: impl Fn(&Row) -> bool) -> Option<f64> {
        let others = fetched(self.rows()).flatten().filter(|row| !is_suspect(row));
        others.filter_map(Row::kept).reduce(add).map(|[accepted, rounds]| 1.0 + accepted / rounds)
    }

    /// A clause with both figures; empty when no other row is left.
    fn with_and_without(&self, is_suspect: impl Fn(&Row) -> bool) -> String {
        let (mut all, mut others) = ([0.0; 2], [0.0; 2]);
        for row in fetched(self.rows()).flatten() {
            let kept = row.kept().unwrap_or_default();
            all = add(all, kept);
            others = if is_suspect(row) { others } else { add(others, kept) };
        }
        let [with, without] = [all, others].map(|[accepted, rounds]| 1.0 + accepted / rounds);
        let clause = || format!("; tokens per round is {with:.2} with them and {without:.2} without");
        if others[1] > 0.0 { clause() } else { String::new() }
    }

    /// The first few rows, by file and line.
    fn places<'r>(&self, rows: impl IntoIterator<Item = &'r Row<'r>>) -> String {
        let path = |row: &Row| self.study.dataset.sources[row.source.0 as usize].path.as_str();
        let mut places: Vec<_> = rows.into_iter().map(|row| (path(row), row.line)).collect();
        places.sort_unstable();
        places.dedup();
        let described = places.iter().enumerate().map(|(index, &(path, line))| match line {
            0 => quoted(path),
            _ if index > 0 && places[index - 1].0 == path => format!("line {line}"),
            _ => format!("{} line {line}", quoted(path)),
        });
        listed(described, 3)
    }
}
