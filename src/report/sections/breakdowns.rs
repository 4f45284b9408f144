//! Levels by batch size, cache state, budget and prompt.

use super::shared::prompt_cell;
use super::slices::{self, Measure, noun, rounded, value};
use crate::dataset::words::thousands;
use crate::model::breakdowns::{Breakdown, By, ByPrompt};
use crate::report::cell::{count, name, text, unknown};
use crate::report::document::{Block, Table};
use crate::report::layout::{Page, SectionKind, table};
use crate::report::merge::stacked;
use crate::report::numbers::{Unit, capital};

pub(super) const SECTION: SectionKind = SectionKind::new("breakdowns", "Breakdowns", blocks);

fn blocks(page: &Page) -> Vec<Block> {
    let keyed = [By::Batch, By::CacheState, By::Budget].into_iter().flat_map(|by| by_key(page, by));
    keyed.chain(by_prompt(page)).collect()
}

fn by_key(page: &Page, by: By) -> Vec<Block> {
    let breakdowns = slices::of(page, by);
    if breakdowns.is_empty() {
        return Vec::new();
    }
    // A load sweep's own section draws its loads.
    let speed = (by == By::Batch && page.analysis.load_curves.is_empty())
        .then(|| slices::figure(page, by, &breakdowns, Measure::Speed, speed_title(&breakdowns)));
    let levels = slices::table(&page.names, by, &breakdowns).titled(format!("By {}", noun(by)));
    speed.flatten().into_iter().chain(paired(page, by, &breakdowns)).chain([levels]).collect()
}

fn speed_title(breakdowns: &[&Breakdown]) -> String {
    let slows = |breakdown: &&&Breakdown| breakdown.speed_moves.is_fact() && breakdown.speed_moves.is_down();
    match breakdowns.iter().filter(slows).count() {
        0 => "A request is not clearly slower in larger batches".into(),
        all if all == breakdowns.len() => "A request decodes more slowly in larger batches".into(),
        some => format!(
            "A request decodes more slowly in larger batches for {some} of {} configs",
            breakdowns.len()
        ),
    }
}

/// Pooled levels may differ only in their prompts, so the comparison is made on the same ones.
fn paired(page: &Page, by: By, breakdowns: &[&Breakdown]) -> Option<Block> {
    let key = capital(noun(by));
    let row = |breakdown: &&Breakdown| {
        let ratio = breakdown.paired_ratio.as_ref()?;
        let (first, last) = (breakdown.slices.first()?, breakdown.slices.last()?);
        Some([
            ("Setting", page.names.group_cell(breakdown.subject.setting.as_deref())),
            ("Config", page.names.config_cell(Some(&breakdown.subject.config))),
            (&key, text(format!("{} against {}", value(by, &last.name), value(by, &first.name)))),
            ("Change in tokens per round", Unit::Change.cell(Some(ratio))),
            ("Shared prompts", count(Some(ratio.units))),
        ])
    };
    let mut table = table(3, breakdowns.iter().filter_map(row));
    table.notes.push(format!("On the prompts that ran both ways, with the {}.", page.interval_name()));
    (!table.rows.is_empty()).then(|| table.titled(format!("The same prompts at another {}", noun(by))))
}

fn by_prompt(page: &Page) -> Option<Block> {
    let lists = &page.analysis.breakdowns.by_prompt;
    let part = |list: &ByPrompt| {
        (
            if lists.len() > 1 { text(list.subject.called(&page.names)) } else { unknown() },
            prompts_table(list),
        )
    };
    (!lists.is_empty()).then(|| stacked("Config", lists.iter().map(part).collect()).detail("By prompt"))
}

fn prompts_table(list: &ByPrompt) -> Table {
    let has_batches = list.rows.iter().any(|row| row.batch > Some(1));
    let has_repeats = list.rows.iter().any(|row| row.observations > 1);
    let rows = list.rows.iter().map(|row| {
        [
            ("Prompt", prompt_cell(&row.prompt)),
            ("Workload", name(row.workload.as_deref())),
            ("Batch", count(row.batch.filter(|_| has_batches))),
            ("Length", rounded(row.mean_prompt_tokens)),
            ("Budget", count(row.max_tokens)),
            ("Output", rounded(row.mean_output_tokens)),
            ("Repeats", count(has_repeats.then_some(row.observations))),
            ("Rounds", count(Some(row.rounds))),
            ("Tokens per round", Unit::Tokens.plain_cell(Some(row.tokens_per_round))),
        ]
    });
    let mut table = table(2, rows);
    table.notes.push(
        "Lowest tokens per round first. One prompt has no interval, and one with few rounds is noisy.".into(),
    );
    if list.omitted_prompts > 0 {
        let end = (list.prompts - list.omitted_prompts) / 2;
        table.notes.push(format!(
            "These are the {end} lowest and the {end} highest of {} prompts. `draftfit export` lists all.",
            thousands(list.prompts as u64)
        ));
    }
    table
}
