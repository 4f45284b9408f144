//! Not answered: each term that the input lacks, why, and what to measure.

use crate::model::Effect;
use crate::report::document::Block;
use crate::report::layout::{Page, SectionKind};
use crate::report::numbers::capital;
use crate::report::reasons;
use crate::report::terms::subject;

pub(super) const SECTION: SectionKind = SectionKind::new("not-answered", "Not answered", blocks);

fn blocks(page: &Page) -> Vec<Block> {
    let line = |it: &Effect| {
        format!(
            "{}: {}. {}",
            capital(subject(it.term)),
            reasons::reason(it),
            reasons::remedy(it).unwrap_or_default()
        )
    };
    let lines: Vec<_> = page.lacking().map(line).collect();
    Vec::from_iter((!lines.is_empty()).then_some(Block::List(lines)))
}
