//! The table that a comparison opens with. It always has a column for tokens per round, for speed and for throughput.

use std::collections::BTreeMap;

use super::tables::{gate, notes};
use super::words::{Changes, Pair, leading, of_pair, pair_verdict, ratio_unit};
use crate::dataset::groups::JOINT;
use crate::dataset::natural_order;
use crate::dataset::words::{counted, quoted};
use crate::model::compare::Comparison;
use crate::model::measure::parts::Parts;
use crate::model::range;
use crate::model::{Contrast, Metric, Part};
use crate::report::cell::{Cell, count, text, unknown};
use crate::report::document::Table;
use crate::report::layout::{self, Page};
use crate::report::numbers::Unit;
use crate::report::sections::comparison::words::count_verdicts;
use crate::sorting::ShortList;

const TITLES: [&str; 3] = ["Tokens per round", "Per-user speed", "Throughput"];
/// Of more parts of one kind, only those that lost get a row.
const MOST_PARTS: usize = 12;

/// A lone candidate by its parts, a sweep by its loads, else one row for each candidate.
pub(in crate::report) fn table(page: &Page, pairs: &[Vec<&Comparison>]) -> Option<Table> {
    let mut table = match pairs {
        [] => return None,
        [only] => by_part(page, only)?,
        _ => by_load(page, pairs).unwrap_or_else(|| by_candidate(page, pairs)),
    };
    let all = pairs.concat();
    let controls = page.analysis.comparisons.iter().filter(|it| it.is_control && it.metric == Metric::Speed);
    if all.iter().any(|it| it.of_speedups.is_some()) {
        let machine = match Vec::from_iter(controls)[..] {
            [only] => format!(
                " The baselines' own speeds differ by {}.",
                Unit::Change.plain(only.contrast.ratio.value)
            ),
            _ => String::new(),
        };
        table.notes.push(format!("Timings are of each side's speed-up over its own baseline, which cancels a slower machine.{machine}"));
    }
    table.notes.extend(notes(&all));
    Some(table)
}

/// Each column is all multiples, or all percentages.
fn units(rows: &[Changes]) -> [Unit; 3] {
    let is_large = |column: usize| {
        rows.iter().filter_map(|row| row[column]).any(|it| ratio_unit(&it.ratio) == Unit::Times)
    };
    [0, 1, 2].map(|column| if is_large(column) { Unit::Times } else { Unit::Change })
}

fn cells(changes: &Changes, units: [Unit; 3], lacking: Cell) -> Vec<(&'static str, Cell)> {
    let cell =
        |column: usize| changes[column].map_or(lacking.clone(), |it| units[column].cell(Some(&it.ratio)));
    (0..TITLES.len()).map(|column| (TITLES[column], cell(column))).collect()
}

fn prompts(changes: &Changes) -> Cell {
    count(changes.iter().flatten().map(Contrast::paired_prompts).max().filter(|&shared| shared > 0))
}

fn by_part(page: &Page, pair: Pair) -> Option<Table> {
    type Kind = fn(&Parts) -> &[Part];
    type Label = fn(&str) -> String;
    let kinds: [(Kind, Label, &str); 3] = [
        (|parts| &parts.by_workload, quoted, "workload"),
        (|parts| &parts.by_length, |name| format!("{name} tokens"), "range of lengths"),
        (|parts| &parts.by_segment, str::to_owned, "segment"),
    ];
    let whole = of_pair(pair);
    // A part's timing is not set against a baseline, so it would show the machine.
    let with_parts = Vec::from_iter(pair.iter().filter(|it| it.of_speedups.is_none()));
    let (mut rows, mut left_out) = (vec![("all".to_owned(), whole)], Vec::new());
    for (kind, label, noun) in kinds {
        let all =
            with_parts.iter().map(|it| kind(&it.parts)).max_by_key(|parts| parts.len()).unwrap_or_default();
        let of_part = |name: &str| {
            let own = |metric| {
                kind(&with_parts.iter().find(|it| it.metric == metric)?.parts)
                    .iter()
                    .find(|it| it.name == name)
            };
            Metric::ALL.map(|metric| own(metric).map(|part| part.contrast))
        };
        let is_shown = |changes: &Changes| {
            all.len() <= MOST_PARTS || changes.iter().flatten().any(|it| it.claim.is_down())
        };
        let mut own = Vec::from_iter(
            all.iter().map(|part| (label(&part.name), of_part(&part.name))).filter(|(_, it)| is_shown(it)),
        );
        if all.len() > MOST_PARTS {
            let lowest = |changes: &Changes| {
                changes.iter().flatten().map(|it| it.ratio.value).fold(f64::INFINITY, f64::min)
            };
            own.order_by(|a, b| lowest(&a.1).total_cmp(&lowest(&b.1)));
            let lost = own.len();
            own.truncate(MOST_PARTS);
            let which = if lost > own.len() {
                format!("the worst {} of the {lost}", own.len())
            } else {
                "those".into()
            };
            left_out.push(format!(
                "Of {}, only {which} that lost are listed; `report.json` has all.",
                counted(all.len(), noun)
            ));
        }
        rows.extend(own);
    }
    let (units, lead) =
        (units(&Vec::from_iter(rows.iter().map(|(_, changes)| *changes))), leading(page, pair)?);
    let row = |(index, (label, changes)): (usize, &(String, Changes))| {
        // Throughput belongs to a whole run, and its loss bears on every part.
        let verdict = pair_verdict(page, lead, changes, whole[2]);
        let figures = cells(changes, units, if index == 0 { text("not measured") } else { unknown() });
        [
            vec![("Part", text(label)), ("Prompts", prompts(changes))],
            figures,
            vec![("Verdict", text(verdict))],
        ]
        .concat()
    };
    let mut table = layout::table(1, rows.iter().enumerate().map(row));
    table.notes.extend(left_out);
    Some(table)
}

fn by_candidate(page: &Page, pairs: &[Vec<&Comparison>]) -> Table {
    let varies =
        |key: fn(&Comparison) -> Option<&str>| pairs.iter().any(|pair| key(pair[0]) != key(pairs[0][0]));
    let (has_groups, has_candidates) = (varies(|it| it.group.as_deref()), varies(|it| Some(&it.candidate)));
    let units = units(&Vec::from_iter(pairs.iter().map(|pair| of_pair(pair))));
    let row = |pair: &Vec<&Comparison>| {
        let (lead, changes) = (leading(page, pair)?, of_pair(pair));
        let labels = vec![
            ("Group", page.names.group_cell(lead.group.as_deref().filter(|_| has_groups))),
            ("Candidate", page.names.config_cell(Some(&*lead.candidate).filter(|_| has_candidates))),
            ("Prompts", prompts(&changes)),
        ];
        let outcome =
            vec![("Verdict", text(pair_verdict(page, lead, &changes, None))), ("Gate", gate(page, pair))];
        Some([labels, cells(&changes, units, text("not measured")), outcome].concat())
    };
    layout::table(2, pairs.iter().filter_map(row))
}

/// `None` unless there are several loads, and several candidates at one of them.
fn by_load(page: &Page, pairs: &[Vec<&Comparison>]) -> Option<Table> {
    let setup = |lead: &Comparison| page.config(&lead.group, &lead.candidate).map(|it| &it.setup);
    let mut loads = BTreeMap::<String, Vec<Pair>>::new();
    for pair in pairs {
        loads.entry(crate::report::names::joined(&setup(pair[0])?.load_parts)).or_default().push(pair);
    }
    (2..pairs.len()).contains(&loads.len()).then_some(())?;
    let mut loads = Vec::from_iter(loads);
    loads.order_by(|a, b| natural_order(&a.0, &b.0));
    let has_candidates = pairs.iter().any(|pair| pair[0].candidate != pairs[0][0].candidate);
    let units = units(&Vec::from_iter(pairs.iter().map(|pair| of_pair(pair))));
    let row = |(load, own): &(String, Vec<Pair>)| {
        let leads = Vec::from_iter(own.iter().filter_map(|pair| leading(page, pair)));
        let lowest = leads.iter().min_by(|a, b| a.judged().ratio.value.total_cmp(&b.judged().ratio.value))?;
        let setup = setup(lowest)?;
        let whose =
            setup.condition.iter().map(|it| &*it.shown).chain(has_candidates.then_some(&*setup.label));
        let span = |column: usize| match range(
            own.iter().filter_map(|pair| Some(of_pair(pair)[column]?.ratio.value)),
        ) {
            Some(ends) => text(units[column].range(ends)),
            None => text("not measured"),
        };
        let labels = vec![
            ("Load", text(if load.is_empty() { "not stated".into() } else { page.names.group(load) })),
            (
                "Verdicts",
                text(
                    count_verdicts(page, own)
                        .iter()
                        .map(|(verdict, count)| format!("{count} {verdict}"))
                        .collect::<Vec<_>>()
                        .join(", "),
                ),
            ),
            ("Lowest", page.names.group_cell(Some(&Vec::from_iter(whose).join(JOINT)))),
        ];
        let spans = (0..TITLES.len()).map(|column| (TITLES[column], span(column))).collect();
        Some([labels, spans, vec![("Gate", gate(page, &own.concat()))]].concat())
    };
    let mut table = layout::table(3, loads.iter().filter_map(row));
    table.notes.push("Each figure runs from the lowest change at that load to the highest.".into());
    Some(table)
}
