//! Thinking on against off, which are two modes and not two segments.

use crate::dataset::words::quoted;
use crate::model::segments::Mode;
use crate::report::cell::{count, text};
use crate::report::document::{Answer, Block, Tone};
use crate::report::layout::{Page, table};
use crate::report::numbers::Unit;

fn mode_name(mode: &Mode) -> String {
    quoted(&format!("{}={}", mode.tag, mode.value))
}

pub(super) fn blocks(page: &Page) -> Vec<Block> {
    let modes = &page.analysis.segments.thinking_modes;
    let Some(first) = modes.first() else { return vec![] };
    let rows = modes.iter().map(|mode| {
        [
            ("Group", page.names.group_cell(mode.group.as_deref())),
            ("Config", page.names.config_cell(Some(&mode.config))),
            ("Mode", text(mode_name(mode))),
            ("Prompts", count(Some(mode.tokens_per_round.units))),
            ("Tokens per round", Unit::Tokens.cell(Some(&mode.tokens_per_round))),
        ]
    });
    let caution = format!(
        "Requests differ in {}. These are two modes, not two segments of one response: an answer written without \
         thinking is a different text from one that follows reasoning.",
        quoted(&first.tag)
    );
    let table = table(3, rows);
    vec![Block::Caution(caution), table.titled("Thinking modes")]
}

pub(super) fn answer(page: &Page) -> Option<Answer> {
    let level =
        |mode: &Mode| format!("{} with {}", Unit::Tokens.full(&mode.tokens_per_round), mode_name(mode));
    let figures = match &page.analysis.segments.thinking_modes[..] {
        [] => return None,
        [first, second] => format!("tokens per round is {} and {}", level(first), level(second)),
        [first, ..] => format!("requests differ in {}", quoted(&first.tag)),
    };
    Some(Answer {
        tone: Tone::Result,
        claim: "Thinking modes were run apart".into(),
        detail: format!("{figures}; these are two modes, not two segments of one response."),
        remedy: None,
        section: "segments",
    })
}
