//! Depth: which to run, what others would give, and how far into the draft rounds get.

mod advice;
mod curve;
mod positions;

use crate::model::Term;
use crate::report::document::{Answer, Block};
use crate::report::layout::{Page, SectionKind};
use crate::report::numbers::short;
use crate::report::{reasons, terms};

pub(in crate::report) fn answer(page: &Page) -> Option<Answer> {
    advice::answer(page).or_else(|| curve::answer(page)).or_else(|| terms::answer(page, Term::Depth))
}

/// A short form of the depth term's verdict, for a first screen whose advice on depth leaves it out.
pub(in crate::report) fn trend(page: &Page) -> Option<Answer> {
    // Without advice or a curve, `answer` gives this term already.
    advice::answer(page).or_else(|| curve::answer(page))?;
    let whole = terms::answer(page, Term::Depth)?;
    let Some(span) =
        page.overall(Term::Depth).filter(|effect| reasons::remedy(effect).is_none()).and_then(|it| it.span)
    else {
        return Some(whole);
    };
    let [from, to] = [span.from, span.to]
        .map(|end| format!("{:.0}% of the time at depth {}", 100.0 * end.alpha, short(end.at)));
    Some(Answer {
        detail: format!("once the tokens before it are kept, a draft token is kept {from}, and {to}."),
        ..whole
    })
}

pub(in crate::report) const SECTION: SectionKind = SectionKind::new("depth", "Depth", blocks);

fn blocks(page: &Page) -> Vec<Block> {
    let (verdict, fits) = terms::blocks(page, Term::Depth);
    let groups = page.by_group(|configs| {
        [advice::blocks(page, configs), curve::blocks(page, configs), positions::blocks(page, configs)]
            .concat()
    });
    [groups, Vec::from_iter(advice::overview(page)), verdict, Vec::from_iter(fits.map(Block::Table))].concat()
}
