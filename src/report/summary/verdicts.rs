//! The first screen of a comparison, which the page, the comment and the terminal share.

use crate::model::Gate;
use crate::model::compare::{Comparison, Ranking, Verdict};
use crate::report::document::{Answer, Table};
use crate::report::layout::Page;
use crate::report::ruler::Ruler;
use crate::report::sections::comparison::{by_load, gate, ranking, tables, words};
use crate::report::sections::traffic;

/// With more candidates than this, one sentence counts the verdicts.
pub(in crate::report) const MOST_VERDICTS: usize = 3;

/// The verdicts and the gate, for a `compare`.
pub(in crate::report) fn answers(page: &Page) -> Vec<Answer> {
    let pairs = page.pairs();
    let verdicts: Vec<_> = match pairs.len() {
        ..=MOST_VERDICTS => pairs.iter().filter_map(|pair| words::verdict(page, pair)).collect(),
        count => {
            let shown = Vec::from_iter(pairs.iter().filter_map(|pair| in_overview(page, pair, count)));
            Vec::from_iter(words::tally(page, &shown))
        }
    };
    let is_alone = |it: &&Ranking| it.places.len() > 2 && page.groups().count() == 1;
    let ranking = page.analysis.rankings.iter().rfind(is_alone).and_then(|it| ranking::answer(page, it));
    verdicts.into_iter().chain(gate::answer(page)).chain(traffic::answer(page)).chain(ranking).collect()
}

/// The comparison that stands for one of so many pairs: the one that fails the gate, else the leading one. Where
/// pairs get no sentence of their own to name a clear loss of speed, that loss comes before the leading one.
pub(in crate::report) fn in_overview<'a>(
    page: &Page,
    pair: &[&'a Comparison],
    pairs: usize,
) -> Option<&'a Comparison> {
    let fails = |it: &&Comparison| {
        page.analysis.gate_results.iter().any(|gate| gate.outcome == Gate::Fail && gate.judges(it))
    };
    let lead = words::leading(page, pair)?;
    let timed = pair.iter().copied().rfind(|it| it.metric.is_timed());
    let slower = timed.filter(|it| pairs > MOST_VERDICTS && it.verdict == Verdict::Worse);
    [lead].into_iter().chain(pair.iter().copied()).find(fails).or(slower).or(Some(lead))
}

/// A lone candidate by its parts, a sweep by its loads, else one row for each candidate; with text whiskers if asked.
pub(in crate::report) fn overview(page: &Page, has_whiskers: bool) -> Option<Table> {
    let pairs = page.pairs();
    let leads: Vec<_> = pairs.iter().filter_map(|pair| in_overview(page, pair, pairs.len())).collect();
    if let [only] = leads[..] {
        let parts = tables::kinds(only).into_iter().flat_map(|kind| kind.1).map(|part| &part.ratio.ratio);
        let ruler = Ruler::fitting([&only.ratio.ratio].into_iter().chain(parts));
        return tables::parts(only, has_whiskers.then_some(&ruler));
    }
    let ruler = Ruler::fitting(leads.iter().map(|it| &it.ratio.ratio));
    let by_candidate = || tables::candidates(page, &leads, has_whiskers.then_some(&ruler));
    (!leads.is_empty()).then(|| by_load::table(page, &leads).unwrap_or_else(by_candidate))
}
