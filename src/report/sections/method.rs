//! Method: what the figures mean, and how to get them again.

use crate::dataset::words::thousands;
use crate::report::document::Block;
use crate::report::layout::{Page, SectionKind, fold, group_flag};

pub(in crate::report) const SECTION: SectionKind = SectionKind::new("method", "Method", blocks);

/// Stands before the command, which gives an absolute path only by its last part.
pub(in crate::report) const AGAIN: &str =
    "To get the same result, run this command in the folder that holds the inputs:";

fn blocks(page: &Page) -> Vec<Block> {
    let command = Block::Command(page.analysis.command.clone());

    if page.analysis.configs.is_empty() {
        return vec![Block::Paragraph(AGAIN.into()), command];
    }
    let resampling = page.analysis.resampling;
    let intervals = format!(
        "Intervals resample whole prompts with a studentised bootstrap, since the rounds of one request are not independent and a repeated request adds little. Above {} prompts Student's t takes its place. Under 5 prompts there is no interval and no verdict. Where the input does not distinguish prompts, an interval may be over runs or over time, and says so.",
        resampling.most_units
    );
    let definitions = [
        "A drafter guesses some tokens ahead (the depth), and the model checks them in one step (a round). Tokens per round is 1 + accepted / rounds, from totals; vLLM calls it the mean acceptance length. A config is one way to run the server, a baseline is one without a drafter, and a group holds the configs that ran alike.",
        "Where several configs or parts are compared at once, their intervals are widened so that the stated confidence applies to all of them together.",
        &intervals,
        "Where each workload has equally many prompts, the mix is taken to be fixed by design. Errors are then taken within workloads, with Student's t, and an interval holds for that mix only.",
        "α is the chance that a draft token is kept, given that those before it were. Its logit is fitted by least squares on log₂ prompt length, segment and depth, holding workload and config fixed, with a wild bootstrap over prompts. Fits describe a typical prompt, so they differ a little from pooled totals.",
        "The answers at the top share one risk of a false claim. One that its own interval shows, but that does not hold within its share of that risk, is a hint, and says “may”.",
        "“Flat” means that the whole interval moves tokens per round by under 5%. “Cannot tell” means that the data allows both no change and one that matters.",
    ];
    let made = format!(
        "Made by draftfit {} with {} resamples and seed {}. {AGAIN}",
        page.analysis.version,
        thousands(resampling.resamples as u64),
        resampling.seed
    );
    let grouping = match &page.analysis.grouped_by[..] {
        _ if !page.has_groups() => None,
        [] => Some("Configs are compared only inside the group that the input gives them.".into()),
        keys => Some(format!(
            "Configs are compared only inside a group. These were split with {}; `--group none` pools them.",
            group_flag(keys)
        )),
    };
    let assumed = page.drafting().find(|it| it.drafter_assumed).map(|_| "Configs whose names differ only in their depth are taken to be one drafter. A `drafter` column overrides this.".into());
    let [round, rest @ ..] = definitions.map(String::from);
    let rest = fold(
        "How the intervals and verdicts are made",
        vec![Block::List(rest.into_iter().chain(grouping).chain(assumed).collect())],
    );
    vec![Block::Paragraph(round), Block::Paragraph(made), command, rest]
}
