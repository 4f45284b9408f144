//! Small parts that several sections use.

use crate::model::{Term, Trend};
use crate::report::document::{Block, Cell};
use crate::report::layout::{Page, fold, name};
use crate::report::terms;

const MOST_OPEN_ROWS: usize = 12;
/// A hash is known by its first characters.
const HASH_DIGITS: usize = 12;

/// A table with a warning under it stays open.
pub(super) fn folded_if_long(summary: &str, block: impl Into<Block>) -> Block {
    let block = block.into();
    let rows = match &block {
        Block::Table(table) if !table.notes.iter().any(|note| note.starts_with('⚠')) => table.rows.len(),
        Block::List(items) => items.len(),
        _ => 0,
    };
    if rows > MOST_OPEN_ROWS { fold(summary, vec![block]) } else { block }
}

pub(super) fn prompt_cell(prompt: &str) -> Cell {
    let is_hash = prompt.len() >= 32 && prompt.bytes().all(|byte| byte.is_ascii_hexdigit());
    name(Some(if is_hash { &prompt[..HASH_DIGITS] } else { prompt }))
}

/// A title for configs whose verdicts differ: the commonest clear one, and how many share it.
pub(super) fn commonest_claim(page: &Page, term: Term, group: &Option<String>) -> Option<String> {
    let effects: Vec<_> = page.each(term).into_iter().filter(|it| &it.group == group).collect();
    let tally = [Trend::Flat, Trend::Rises, Trend::Falls]
        .map(|verdict| (verdict, effects.iter().filter(|it| it.verdict == verdict).count()));
    let (verdict, count) = tally.into_iter().filter(|it| it.1 > 0).max_by_key(|it| it.1)?;
    Some(format!("{} for {count} of {} configs", terms::claim(term, verdict), effects.len()))
}
