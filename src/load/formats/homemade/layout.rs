//! Brings a table of any layout to one record for each measurement, with its labels and its figures.

use std::collections::{BTreeMap, BTreeSet};

use super::columns::{self, Column, Reading};
use super::names::names_output;
use super::typed;
use crate::dataset::Skip;
use crate::dataset::words::{folded, has_only_words, has_word};
use crate::load::rows::grid::Grid;
use crate::load::schema::columns::Columns;
use crate::load::schema::figure::{Figure, is_unmeasured};
use crate::load::schema::level;

use crate::load::schema::quantity::{Measure, Quantity};
use crate::load::schema::text::{is_gap, is_total, says_broken, says_warm_up};
use crate::load::schema::words::{says_baseline, says_speculation};

const WARM_UP: Skip = Skip::Rule("it is a warm-up");
const DERIVED: Skip = Skip::Rule("it is a ratio of other rows");
const TOTAL: Skip = Skip::Rule("it sums up other rows");
const DRAFTER_ALONE: Skip = Skip::Rule("it times the draft model alone");
const PREFILL: Skip = Skip::Rule("it times the prefill alone");
const OTHER_MEASURE: Skip = Skip::Rule("its label names another measure than its column does");
const NO_FIGURE: Skip = Skip::bad(
    "its figure is a wide range, no plain number, or in another unit than its column; write one number",
);
const ONLY_WORDS: Skip = Skip::Rule("it has no measured figure, but words such as `skipped` or `projected`");

/// What people write in place of a figure where the run failed.
const CRASHES: &str = "oom err error fail fails failed crash crashes crashed timeout hang hangs";

#[derive(Clone, Default)]
pub(super) struct Record {
    pub line: u32,
    /// Several values are repeats.
    pub figures: BTreeMap<Quantity, Vec<f64>>,
    /// Something is written under its acceptance, if only a range.
    pub shows_drafts: bool,
    pub has_failed: bool,
}

/// A label that each record has.
#[derive(Clone, Default)]
pub(super) struct Dimension {
    /// Empty for the labels in the header.
    pub name: String,
    pub values: Vec<String>,
    pub is_in_header: bool,
    /// It is the first column of a table that a person laid out.
    pub is_leading: bool,
    /// It stands before every result, where scripts put the settings, or it holds whole numbers that a person typed.
    pub may_be_set: bool,
}

/// A column that gives figures.
pub(super) struct Used {
    pub name: String,
    pub measure: Measure,
}

#[derive(Default)]
pub(super) struct Results {
    pub records: Vec<Record>,
    pub dimensions: Vec<Dimension>,
    pub used: Vec<Used>,
    /// The columns that look like results, and give none.
    pub unused: Vec<String>,
    pub skips: Vec<(u32, Skip)>,
    pub is_typed: bool,
    pub is_turned: bool,
    pub assumes_speeds: bool,
    pub has_ranges: bool,
}

impl Results {
    pub fn has(&self, wanted: impl Fn(Quantity) -> bool) -> bool {
        self.records.iter().any(|record| record.figures.keys().any(|&quantity| wanted(quantity)))
    }

    /// Whether its header names a baseline beside other arms.
    pub fn is_wide(&self) -> bool {
        self.dimensions.iter().any(|it| it.is_in_header && it.values.iter().any(|it| says_baseline(it)))
    }
}

/// `None` for a table without results.
pub(super) fn results(grid: &Grid, is_typed: bool, renames: &Columns) -> Option<Results> {
    grid.rows().first()?;
    let mut grid = grid.clone();
    let is_turned = is_typed && typed::tidy(&mut grid);
    let Reading { columns, assumes_speeds } = columns::read(&grid, is_typed, renames);
    let parts = parts(&columns, is_typed);
    let labels = Vec::from_iter(columns.iter().filter(|it| is_label(it)));
    let first_result =
        columns.iter().position(|it| it.quantity().is_some_and(Quantity::is_result)).unwrap_or(0);
    let dimension = |it: &&Column| Dimension {
        name: if it.index == 0
            && is_typed
            && Measure::named(&it.called, None).is_some_and(|it| it.quantity.is_result())
        {
            String::new()
        } else {
            it.called.clone()
        },
        is_leading: is_typed && it.index == 0,
        may_be_set: it.index < first_result || is_typed && it.has_small_whole_numbers(),
        is_in_header: is_turned && it.index == 0 && it.called.is_empty(),
        values: vec![],
    };
    let mut results =
        Results { is_typed, is_turned, assumes_speeds, skips: grid.skips.clone(), ..Results::default() };
    results.dimensions.extend(labels.iter().map(dimension));
    results
        .dimensions
        .extend((parts.len() > 1).then(|| Dimension { is_in_header: true, ..Dimension::default() }));
    let left_out = left_out(&grid, &labels);
    let mut above = String::new();
    for (row, (line, cells)) in grid.rows().iter().enumerate() {
        let mut own =
            Vec::from_iter(labels.iter().map(|it| cells.get(it.index).cloned().unwrap_or_default()));
        // People write a label once, and leave the cells below it empty.
        if let Some(first) = own.first_mut().filter(|_| is_typed && labels[0].index == 0) {
            *first = if first.is_empty() { above } else { std::mem::take(first) };
            above = first.clone();
        }
        if let Some(skip) = left_out.get(&row) {
            results.skips.push((*line, skip.clone()));
            continue;
        }
        let has_failed = labels.iter().zip(&own).any(|(column, text)| says_broken(&column.called, text));
        for part in &parts {
            let says_crash = |it: &&Column| it.figures[row].is_none() && has_word(&cells[it.index], CRASHES);
            let has_failed = has_failed || part.columns.iter().any(says_crash);
            let record = Record { line: *line, has_failed, ..part.record(row, &grid, &columns) };
            let pace = part
                .columns
                .iter()
                .find(|it| it.quantity().is_some_and(Quantity::is_pace) && !is_gap(&cells[it.index]));
            // A speed-up beside a speed that was not measured is no measurement either.
            let counts = |quantity: &Quantity| {
                quantity.is_result() && (*quantity != Quantity::Speedup || pace.is_none())
            };
            if record.figures.keys().any(counts) || has_failed {
                let values = own.iter().chain([&part.label]);
                results
                    .dimensions
                    .iter_mut()
                    .zip(values)
                    .for_each(|(it, value)| it.values.push(value.clone()));
                results.records.push(record);
            } else if let Some(column) = pace {
                let cell = &cells[column.index];
                let is_unread =
                    column.figures[row].is_some() || cell.contains(char::is_numeric) && !is_unmeasured(cell);
                results.skips.push((*line, if is_unread { NO_FIGURE } else { ONLY_WORDS }));
            }
        }
    }
    let used = BTreeSet::from_iter(parts.iter().flat_map(|part| &part.columns).map(|it| it.index));
    for column in &columns {
        let Some(measure) = column.measure.clone().filter(|_| column.present().next().is_some()) else {
            continue;
        };
        let gives_values = (0..grid.rows().len()).any(|row| !column.at(row).is_empty());
        let is_spare_time = measure.quantity == Quantity::WholeTime && results.has(Quantity::is_speed);
        if used.contains(&column.index) && gives_values && !is_spare_time {
            results.has_ranges |= (0..grid.rows().len()).any(|row| {
                column.figures[row].as_ref().is_some_and(|it| it.up_to.is_some())
                    && !column.at(row).is_empty()
            });
            results.used.push(Used { name: column.name.clone(), measure });
        } else if is_missed(&measure, &results) {
            results.unused.push(column.name.clone());
        }
    }
    results.has(Quantity::is_result).then_some(results)
}

/// A length of output may be a setting, so it is kept among the labels.
fn is_label(column: &Column) -> bool {
    column.measure.as_ref().is_none_or(|it| it.quantity == Quantity::OutputTokens && it.whose.is_empty())
}

/// Whether a column that is not used would have added something: a second speed or a percentile would not.
fn is_missed(measure: &Measure, results: &Results) -> bool {
    match measure.quantity {
        Quantity::Speed | Quantity::TokenTime | Quantity::Throughput => !results.has(Quantity::is_speed),
        Quantity::DecodeTime | Quantity::WholeTime => {
            results.is_typed && !results.is_turned && !measure.whose.is_empty()
        }
        quantity if quantity.is_ratio() || quantity == Quantity::Unclear => !results.has(|it| it == quantity),
        _ => false,
    }
}

fn left_out(grid: &Grid, labels: &[&Column]) -> BTreeMap<usize, Skip> {
    let mut rows = BTreeMap::new();
    // `llama-bench` gives the speeds of prefill and of decoding in one column.
    let is_test = |cell: &str, kind: &str| cell.starts_with(kind) && level::prompt_tokens(cell).is_some();
    for column in labels {
        let cells = || grid.column(column.index).enumerate();
        if cells().any(|(_, cell)| !says_warm_up(&column.called, cell)) {
            rows.extend(
                cells().filter(|(_, cell)| says_warm_up(&column.called, cell)).map(|(row, _)| (row, WARM_UP)),
            );
        }
        if column.quantity() == Some(Quantity::OutputTokens) || names_output(&column.called) {
            rows.extend(cells().filter(|(_, cell)| *cell == "1").map(|(row, _)| (row, PREFILL)));
        }
        // Beside `target`, a `draft` is the small model on its own.
        let is_alone = |cell: &str, model: &str| {
            has_word(cell, model) && has_only_words(cell, &format!("{model} model only alone"))
        };
        if cells().any(|(_, cell)| is_alone(cell, "target")) {
            rows.extend(
                cells()
                    .filter(|(_, cell)| is_alone(cell, "draft drafter"))
                    .map(|(row, _)| (row, DRAFTER_ALONE)),
            );
        }
        if column.index == 0 {
            if cells().any(|(_, cell)| !is_total(cell)) {
                rows.extend(cells().filter(|(_, cell)| is_total(cell)).map(|(row, _)| (row, TOTAL)));
            }
            let names_measure = |cell: &str| {
                Measure::named(cell, None).is_some_and(|it| it.quantity.is_ratio() && it.whose.is_empty())
            };
            rows.extend(cells().filter(|(_, cell)| names_measure(cell)).map(|(row, _)| (row, OTHER_MEASURE)));
            rows.extend(
                cells()
                    .filter(|(_, cell)| {
                        has_only_words(cell, "speedup speedups speed up")
                            && has_word(cell, "speedup speedups")
                    })
                    .map(|(row, _)| (row, DERIVED)),
            );
        }
        if folded(&column.called) == "test" || cells().any(|(_, cell)| is_test(cell, "tg")) {
            rows.extend(
                cells()
                    .filter(|(_, cell)| is_test(cell, "pp") && !cell.contains("tg"))
                    .map(|(row, _)| (row, PREFILL)),
            );
        }
    }
    rows
}

/// The columns that belong together under one label of the header, such as `baseline`.
struct Part<'c> {
    label: String,
    /// The best for each quantity.
    columns: Vec<&'c Column>,
}

fn whose(column: &Column) -> &str {
    column.measure.as_ref().map_or("", |it| &it.whose)
}

/// One part for each arm or condition that the header names, or else one for the whole row.
fn parts(all: &[Column], is_typed: bool) -> Vec<Part<'_>> {
    let is_wanted = |it: &&Column| {
        !is_label(it)
            && it.present().next().is_some()
            && it.quantity().is_some_and(|it| it < Quantity::Unclear)
    };
    let figures = Vec::from_iter(all.iter().filter(is_wanted));
    let labels = header_labels(&figures, is_typed);
    if labels.len() < 2 {
        let is_own = |it: &&Column| match it.quantity() {
            Some(Quantity::Speedup) => true,
            Some(Quantity::OutputTokens) => false,
            _ => !says_baseline(whose(it)),
        };
        return vec![Part { label: String::new(), columns: best(figures.into_iter().filter(is_own)) }];
    }
    let drafting = Vec::from_iter(labels.iter().filter(|label| !says_baseline(label)));
    let all_keys = BTreeSet::from_iter(labels.iter().map(|label| folded(label)));
    let keys: BTreeMap<usize, String> = figures.iter().map(|it| (it.index, folded(whose(it)))).collect();
    let part = |label: &&str| {
        let (is_only_drafter, key) = (drafting == [label], folded(label));
        let belongs = |column: &&Column| match column.quantity() {
            _ if keys[&column.index] == key => {
                !label.is_empty() || is_only_drafter || column.quantity().is_some_and(Quantity::is_speed)
            }
            _ if all_keys.contains(&keys[&column.index]) => false,
            // What is said of drafts and names nobody is of the one arm that drafts.
            Some(quantity) => is_only_drafter && !quantity.is_pace() && quantity != Quantity::FirstToken,
            None => false,
        };
        let name = if !label.is_empty() {
            label
        } else if is_only_drafter {
            "speculation"
        } else {
            "overall"
        };
        Part { label: name.into(), columns: best(figures.iter().copied().filter(belongs)) }
    };
    let mut parts = Vec::from_iter(labels.iter().map(part));
    // Beside speeds at several loads, counts that name no load are of them all.
    let is_spare_count =
        |it: &&Column| it.quantity().is_some_and(Quantity::is_count) && !all_keys.contains(&keys[&it.index]);
    let counts = best(figures.iter().copied().filter(is_spare_count));
    if counts.len() > 1 && labels.iter().all(|label| level::users(label).is_some()) {
        parts.push(Part { label: String::new(), columns: counts });
    }
    parts
}

/// The labels under which the header has its chief quantity.
fn header_labels<'c>(figures: &[&'c Column], is_typed: bool) -> Vec<&'c str> {
    let quantities =
        BTreeSet::from_iter(figures.iter().filter_map(|it| it.quantity()).filter(|it| it.is_result()));
    let labels_of = |quantity: Quantity| {
        let is_alike = |own: Quantity| own == quantity || (own.is_speed() && quantity.is_speed());
        let mut seen = BTreeSet::new();
        let own = figures.iter().filter(|it| it.quantity().is_some_and(is_alike)).map(|it| whose(it));
        Vec::from_iter(own.filter(|label| seen.insert(folded(label))))
    };
    let Some(mut labels) = quantities.first().copied().map(labels_of) else { return Vec::new() };
    // Where only the baseline was timed, the columns of acceptance name the arms that draft.
    if labels.len() > 1 && labels.iter().all(|label| says_baseline(label)) {
        labels.extend(quantities.iter().find(|it| it.is_ratio()).into_iter().flat_map(|&it| labels_of(it)));
    }
    // A script's `client_tps` and `server_tps` are two clocks on one run.
    let is_level = |label: &&str| {
        says_speculation(label)
            || level::prompt_tokens(label).or(level::users(label)).or(level::depth(label)).is_some()
    };
    if labels.iter().any(|label| says_baseline(label)) {
        let has_named_drafter = labels.iter().any(|label| !label.is_empty() && !says_baseline(label));
        labels.retain(|label| !label.is_empty() || !has_named_drafter);
        return labels;
    }
    // One figure with no label stands for the others, unless it is their mean.
    let is_spare = labels.contains(&"") && !(is_typed && labels.len() > 2);
    if is_spare || !(is_typed || labels.iter().all(is_level)) { Vec::new() } else { labels }
}

fn best<'c>(columns: impl Iterator<Item = &'c Column>) -> Vec<&'c Column> {
    let mut columns = Vec::from_iter(columns);
    // Repeats say more than their mean.
    let is_lone = |it: &Column| {
        !it.present().any(|figure| figure.values.len() > 1) || it.quantity().is_some_and(|it| !it.is_speed())
    };
    let rank = |it: &Column| {
        it.measure.as_ref().map(|measure| (!measure.whose.is_empty(), is_lone(it), measure.rank))
    };
    columns.sort_by_key(|it| (it.quantity(), !it.is_given, rank(it)));
    columns.dedup_by_key(|it| it.quantity());
    columns
}

impl Part<'_> {
    fn record(&self, row: usize, grid: &Grid, all: &[Column]) -> Record {
        let mut record = Record::default();
        for column in &self.columns {
            let Some(quantity) = column.quantity() else { continue };
            let fraction = column.figures[row].as_ref().and_then(|it| it.fraction);
            if let Some([accepted, drafted]) =
                fraction.filter(|_| quantity.is_ratio() || quantity == Quantity::Accepted)
            {
                record.figures.insert(Quantity::Accepted, vec![accepted as f64]);
                record.figures.insert(Quantity::Drafted, vec![drafted as f64]);
            } else if let values @ [_, ..] = &column.at(row)[..] {
                record.figures.entry(quantity).or_insert(values.to_vec());
            }
        }
        let is_about_drafts =
            |it: &&Column| it.quantity().is_some_and(|it| it.is_ratio() || it == Quantity::Unclear);
        let is_filled = |it: &Column| {
            let is_idle = |figure: &Figure| figure.values.iter().all(|&value| value == 0.0 || value == 1.0);
            !is_gap(&grid.rows()[row].1[it.index]) && it.figures[row].as_ref().is_some_and(|it| !is_idle(it))
        };
        record.shows_drafts = self.label.is_empty() && all.iter().filter(is_about_drafts).any(is_filled);
        record
    }
}

impl Record {
    /// Its author divides the other speeds by its own, and it shows no drafts.
    pub fn is_the_reference(&self) -> bool {
        let has_speed = self.figures.keys().any(|it| it.is_speed());
        has_speed && !self.shows_drafts && self.figures.get(&Quantity::Speedup).is_some_and(|it| *it == [1.0])
    }
}
