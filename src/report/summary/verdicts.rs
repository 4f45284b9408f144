//! The first screen of a comparison, which the page, the comment and the terminal share.

use crate::model::Ranking;
use crate::model::compare::Comparison;
use crate::model::compare::failures::Fault;
use crate::model::compare::gate::Why;
use crate::report::document::{Answer, Table};
use crate::report::layout::Page;
use crate::report::sections::comparison::{changes, gate, ranking, words};
use crate::report::sections::outputs;
use crate::report::sections::{slo, traffic};
use crate::sorting::ShortList;

/// With more candidates than this, one sentence counts the verdicts.
pub(in crate::report) const MOST_VERDICTS: usize = 3;

/// The comparisons of each candidate, without the baselines that only show how the machine changed.
pub(in crate::report) fn judged_pairs<'a>(page: &Page<'a>) -> Vec<Vec<&'a Comparison>> {
    page.pairs().into_iter().filter(|pair| !pair[0].is_control).collect()
}

/// The verdicts and the gate, for a `compare`.
pub(in crate::report) fn answers(page: &Page) -> Vec<Answer> {
    let (mut pairs, results) = (judged_pairs(page), &page.analysis.gate_results);
    // What holds the gate up comes first, so that a gain elsewhere does not open the comment.
    let outcome = |pair: &[&Comparison]| {
        let own =
            results.iter().filter(|it| (&it.group, &it.candidate) == (&pair[0].group, &pair[0].candidate));
        own.map(|it| it.outcome).max()
    };
    if pairs.len() <= MOST_VERDICTS {
        pairs.order_by(|a, b| outcome(b).cmp(&outcome(a)));
    }
    let mut verdicts: Vec<_> = match pairs.len() {
        ..=MOST_VERDICTS => pairs.iter().filter_map(|pair| words::verdict(page, pair)).collect(),
        _ => Vec::from_iter(words::tally(page, &pairs)),
    };
    let is_alone = |it: &&Ranking| it.places.len() > 2 && page.groups().count() == 1;
    let ranking = page.analysis.rankings.iter().rfind(is_alone).and_then(|it| ranking::answer(page, it));
    // The figures of a broken candidate cover only what it finished.
    let is_broken =
        results.iter().any(|it| matches!(it.why, Some(Why::Fault(Fault::Failed(_) | Fault::LostRuns(_)))));
    let place = if is_broken { 0 } else { verdicts.len() };
    verdicts.splice(place..place, gate::answer(page));
    verdicts
        .into_iter()
        .chain(traffic::answer(page))
        .chain(slo::answer(page))
        .chain(ranking)
        .chain(outputs::answer(page))
        .collect()
}

pub(in crate::report) fn overview(page: &Page) -> Option<Table> {
    changes::table(page, &judged_pairs(page))
}
