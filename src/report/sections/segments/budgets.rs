//! Later tokens against earlier ones, from prompts that ran at two budgets.

use crate::dataset::words::thousands;
use crate::model::segments::LaterTokens;
use crate::report::cell::{count, text};
use crate::report::document::Block;
use crate::report::layout::{Page, table};
use crate::report::numbers::Unit;

pub(super) fn blocks(page: &Page) -> Vec<Block> {
    let row = |it: &LaterTokens| {
        [
            ("Group", page.names.group_cell(it.group.as_deref())),
            ("Config", page.names.config_cell(Some(&it.config))),
            (
                "Budgets",
                text(format!("{} and {}", thousands(it.shorter.into()), thousands(it.longer.into()))),
            ),
            ("Prompts", count(Some(it.ratio.units))),
            ("Earlier tokens", Unit::Tokens.cell(Some(&it.earlier))),
            ("Later tokens", Unit::Tokens.cell(Some(&it.later))),
            ("Change", Unit::Change.cell(Some(&it.ratio))),
        ]
    };
    let mut table = table(3, page.analysis.segments.later_tokens.iter().map(row));
    if table.rows.is_empty() {
        return vec![];
    }
    table.notes.push(
        "Tokens per round, for prompts that filled the shorter budget. Later tokens are the longer run's counts \
         less the shorter's, which assumes that both begin with the same text."
            .into(),
    );
    vec![table.titled("Later tokens against earlier ones")]
}
