//! The comparisons of a sweep, with one row for each load.

use std::collections::BTreeSet;

use super::tables::{gate, notes, shared_unit};
use super::words::{STANDINGS, short_metric_name, verdict_name};
use crate::dataset::groups::JOINT;
use crate::dataset::natural_order;
use crate::dataset::words::{listed, quoted};
use crate::model::compare::{Comparison, Verdict};
use crate::report::cell::{name, text};
use crate::report::document::Table;
use crate::report::layout::{self, Page};
use crate::sorting::ShortList;

/// A comparison, and what tells it from the others at its load.
type Named<'a> = (String, &'a Comparison);

/// `None` unless there are several loads, and several comparisons at one of them.
pub(in crate::report) fn table(page: &Page, leads: &[&Comparison]) -> Option<Table> {
    let has_candidates = leads.iter().any(|it| it.candidate != leads[0].candidate);
    let mut loads: Vec<(String, Vec<Named>)> = Vec::new();
    for &lead in leads {
        let setup = &page.config(&lead.group, &lead.candidate)?.setup;
        let load = Vec::from_iter(setup.load_parts.iter().map(|it| &*it.shown)).join(JOINT);
        let own = setup.condition.iter().map(|it| &*it.shown).chain(has_candidates.then_some(&*setup.label));
        let named = (Vec::from_iter(own).join(JOINT), lead);
        match loads.iter_mut().find(|it| it.0 == load) {
            Some(known) => known.1.push(named),
            None => loads.push((load, vec![named])),
        }
    }
    (2..leads.len()).contains(&loads.len()).then_some(())?;
    loads.order_by(|a, b| natural_order(&a.0, &b.0));
    let unit = shared_unit(leads);
    let row = |(load, mut named): (String, Vec<Named>)| {
        named.order_by(|a, b| a.1.ratio.ratio.value.total_cmp(&b.1.ratio.ratio.value));
        let own = Vec::from_iter(named.iter().map(|it| it.1));
        let measures = BTreeSet::from_iter(own.iter().map(|it| short_metric_name(it.metric)));
        let (lowest, highest) = (&named[0], &named[named.len() - 1]);
        [
            ("Load", text(if load.is_empty() { "not stated".into() } else { quoted(&load) })),
            ("Measure", text(listed(measures, 3))),
            ("Verdicts", text(tally(&own))),
            ("Lowest", name(Some(&lowest.0))),
            ("Lowest change", unit.cell(Some(&lowest.1.ratio.ratio))),
            ("Highest", name(Some(&highest.0))),
            ("Highest change", unit.cell(Some(&highest.1.ratio.ratio))),
            ("Gate", gate(page, &own)),
        ]
    };
    let mut table = layout::table(4, loads.into_iter().map(row));
    table.notes.extend(notes(leads));
    Some(table)
}

/// `2 better, 1 may be worse`.
fn tally(comparisons: &[&Comparison]) -> String {
    let counted = |(verdict, is_firm, _): (Verdict, bool, &str)| {
        let count = comparisons.iter().filter(|it| (it.verdict, it.is_firm) == (verdict, is_firm)).count();
        let word = match verdict {
            Verdict::CannotTell => "unsettled".into(),
            Verdict::Better | Verdict::Worse if !is_firm => format!("may be {}", verdict_name(verdict)),
            _ => verdict_name(verdict).into(),
        };
        (count > 0).then(|| format!("{count} {word}"))
    };
    Vec::from_iter(STANDINGS.into_iter().filter_map(counted)).join(", ")
}
