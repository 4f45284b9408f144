//! The findings about the choice of prompts, and about the model's fit.

use super::Configs;
use crate::dataset::words::{counted, listed, quoted, thousands, whole};
use crate::dataset::{self, Segment};
use crate::model::findings::kind::{Finding, Kind};
use crate::model::measure::doubts::{FailedLengths, Sets, SignOfSets};
use crate::model::whole::Model;
use crate::model::whole::misfit::{Misfit, MissedPart};
use crate::report::names::Names;

pub(super) fn message<'a>(naming: &Names, configs: &Configs<'a>, finding: &'a Finding) -> Option<String> {
    Some(match &finding.kind {
        Kind::NoClusters { key } => {
            format!(
                "No two prompts of a config share a value of {}, so each is resampled by itself.",
                quoted(key)
            )
        }
        Kind::Clusters { key } => format!(
            "Prompts that share a value of {} are resampled together, as {}.{}",
            quoted(key),
            counted(finding.count, "cluster"),
            if finding.serious { " An interval takes 5." } else { "" }
        ),
        Kind::PossibleClusters(sets) => possible_clusters(sets),
        Kind::Confounded { tags, length_stands } => format!(
            "Prompt length is correlated with {}, so the fits compare only prompts that are alike in that. {} ",
            listed(tags.iter().map(|tag| quoted(tag)), 3),
            if *length_stands {
                "The effect of length remains."
            } else {
                "No effect of length is shown then."
            },
        ),
        Kind::FailedRequests { failed, worst } => {
            let worst = worst.as_ref().map(|it| {
                format!(
                    " {} lost {:.0}% of its own.",
                    it.called(naming),
                    100.0 * configs.get(it).failures.share()
                )
            });
            format!(
                "{} failed, and every figure covers only those that finished.{}{}",
                counted(failed.count, "request"),
                worst.unwrap_or_default(),
                failed.length.map(failed_lengths).unwrap_or_default()
            )
        }
        _ => return None,
    })
}

fn possible_clusters(Sets { count, sign }: &Sets) -> String {
    let (sign, prompts) = match sign {
        SignOfSets::Column(key) => {
            return format!(
                "The prompts share {count} values of {}, which are too few to resample. If such prompts are alike, intervals are too narrow.",
                quoted(key)
            );
        }
        SignOfSets::Ids { prompts } => ("their ids", prompts),
        SignOfSets::Lengths { prompts } => ("their nearly equal lengths", prompts),
    };
    format!(
        "By {sign}, the {} come in {} sets. If a set shares a document or a conversation, intervals are too narrow: \
         name the sets in a `cluster` column.",
        counted(*prompts, "prompt"),
        thousands(*count as u64)
    )
}

fn failed_lengths(lengths: FailedLengths) -> String {
    match lengths {
        FailedLengths::Differ { failed, finished } => format!(
            " They typically had {} prompt tokens, against {} for the rest, so an effect of length may come from the failures.",
            whole(failed),
            whole(finished)
        ),
        FailedLengths::Unknown => {
            " If they timed out on long prompts, that can pass for an effect of length.".into()
        }
        FailedLengths::InTotal { prompt_tokens, share } => format!(
            " At {} prompt tokens {:.0}% failed, which can pass for an effect of length.",
            thousands(prompt_tokens.into()),
            100.0 * share
        ),
    }
}

pub(super) fn poor_fit(naming: &Names, model: &Model) -> Option<dataset::Finding> {
    let (cases, message) = match model.misfit.as_ref()? {
        Misfit::Misses { place, cases, fitted, observed } => (
            *cases,
            format!(
                "The model fits poorly {}: it gives {fitted:.2} tokens per round where a typical prompt had {observed:.2}. Its terms \
             do not add up there, so go by the measured figures and not by its coefficients or spreads.",
                missed_part(naming, place)
            ),
        ),
        Misfit::SaysLittle => (
            model.cases,
            format!(
                "The model fits poorly: it explains {:.0}% of the differences, and prompts that it takes to be alike run \
             from {:.2} to {:.2} tokens per round. If they are of several kinds, name those in a `workload` column.",
                100.0 * model.explained,
                model.usual_range.0,
                model.usual_range.1
            ),
        ),
    };
    Some(dataset::Finding { serious: false, ..dataset::Finding::new("poor_fit", cases as u64, message) })
}

/// ``for `eagle` on `code` while answering``.
fn missed_part(naming: &Names, MissedPart { config, workload, lengths, segment }: &MissedPart) -> String {
    let words = [
        config.as_ref().map(|it| format!("for {}", it.called(naming))),
        workload.as_ref().map(|name| format!("on {}", quoted(name))),
        lengths.map(|(low, high)| format!("at {} to {} prompt tokens", whole(low), whole(high))),
        segment.map(|it| if it == Segment::Answer { "while answering" } else { "while reasoning" }.into()),
    ];
    Vec::from_iter(words.into_iter().flatten()).join(" ")
}
