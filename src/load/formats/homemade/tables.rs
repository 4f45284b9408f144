//! Picks the table to read, of those that a file holds.

use std::collections::BTreeSet;

use super::layout::{self, Dimension, Results, Used};
use super::{blocks, dimension, names, records, typed};
use crate::dataset::MAX_DEPTH;
use crate::dataset::settings::Setting;
use crate::dataset::words::{folded, listed, quoted};
use crate::load::json;
use crate::load::rows::grid::{Grid, delimited, markdown_tables};
use crate::load::schema::columns::Columns;
use crate::load::schema::fields::{Alias, Field, are_counts, suffice};
use crate::load::schema::labels::reads_as_label;
use crate::load::schema::quantity::{Measure, Quantity};
use crate::load::schema::words::{says_baseline, says_speculation};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Json,
    Markdown,
    Delimited,
    Blocks,
}

pub(super) struct Chosen {
    pub shape: Shape,
    pub grid: Grid,
    pub results: Option<Results>,
    /// The table format would miss nothing in it, if it were flat.
    pub is_ordinary: bool,
    /// It is read as the table format reads it, and not by its words.
    pub is_plain: bool,
    /// The way to it, in nested JSON.
    pub place: Option<String>,
    /// Where its file has other results, which are not read.
    pub others: Vec<String>,
}

/// Each table with the way to it.
pub(super) fn all(text: &str, columns: &Columns) -> Result<(Shape, Vec<(String, Grid)>), String> {
    if json::is_data(text) {
        return Ok((Shape::Json, records::tables(text)?));
    }
    let unplaced = |grids: Vec<Grid>| grids.into_iter().map(|grid| (String::new(), grid)).collect();
    let is_whole = |grid: &Grid| grid.skips.len() < grid.rows().len();
    let (table, tables) = (delimited(text, columns, false).filter(is_whole), markdown_tables(text));
    // A model's output in a cell may hold a table, and a sentence with commas may pass for a header.
    Ok(match table {
        Some(table) if table.skips.len() <= table.rows().len() / 10 + 1 || tables.is_empty() => {
            (Shape::Delimited, unplaced(vec![table]))
        }
        _ if !tables.is_empty() => (Shape::Markdown, unplaced(joined(tables))),
        _ => (Shape::Blocks, unplaced(Vec::from_iter(blocks::table(text)))),
    })
}

/// Tables with one header are one table, in which the title of each is one more label.
fn joined(tables: Vec<Grid>) -> Vec<Grid> {
    let names = |grid: &Grid| Vec::from_iter(grid.header().iter().map(|name| folded(name)));
    let mut sets: Vec<Vec<Grid>> = Vec::new();
    for table in tables {
        match sets.iter_mut().find(|set| names(&set[0]) == names(&table)) {
            Some(set) => set.push(table),
            None => sets.push(vec![table]),
        }
    }
    let join = |mut set: Vec<Grid>| {
        if set.len() > 1 {
            let is_fit = |title: fn(&Grid) -> &String| {
                let titles = BTreeSet::from_iter(set.iter().map(title));
                titles.len() == set.len() && titles.iter().all(|it| !it.is_empty() && reads_as_label(it))
            };
            let titles: [fn(&Grid) -> &String; 2] = [|it| &it.heading, |it| &it.caption];
            let title = titles.into_iter().find(|&it| is_fit(it));
            for (grid, number) in set.iter_mut().zip(1..) {
                grid.title =
                    title.map_or(format!("table {number}"), |title| title(grid).trim_end_matches(':').into());
            }
        }
        set
    };
    sets.into_iter().map(join).flat_map(stacked).collect()
}

fn stacked(set: Vec<Grid>) -> Option<Grid> {
    let titled = |mut grid: Grid| {
        if typed::has_measures_as_rows(&grid) {
            typed::turn(&mut grid);
        }
        for (place, (_, cells)) in grid.lines.iter_mut().enumerate() {
            cells.push(if place == 0 { String::new() } else { grid.title.clone() });
        }
        grid
    };
    if set.len() == 1 {
        return set.into_iter().next();
    }
    set.into_iter().map(titled).reduce(|mut whole, next| {
        // Tables on their side may differ in their measures, and in what they call them.
        let key = |name: &str| match Measure::named(name, None) {
            Some(it) if it.quantity.is_result() => (Some(it.quantity), folded(&it.whose)),
            _ => (None, folded(name)),
        };
        let mut places = vec![0];
        for name in &next.header()[1..] {
            let is_free = |at: &usize| !places.contains(at);
            let same = |is_same: &dyn Fn(&String) -> bool| {
                (1..whole.header().len()).filter(is_free).find(|&at| is_same(&whole.header()[at]))
            };
            let place = same(&|own| own == name).or_else(|| same(&|own| key(own) == key(name)));
            places.push(place.unwrap_or(whole.header().len()));
            if place.is_none() {
                whole.lines.iter_mut().for_each(|(_, cells)| cells.push(String::new()));
                whole.lines[0].1[places[places.len() - 1]].clone_from(name);
            }
        }
        for (line, cells) in next.rows() {
            let mut row = vec![String::new(); whole.header().len()];
            places.iter().zip(cells).for_each(|(&at, cell)| row[at].clone_from(cell));
            whole.lines.push((*line, row));
        }
        whole.skips.extend(next.skips);
        whole
    })
}

fn is_in_table_format(grid: &Grid, columns: &Columns) -> bool {
    let fields = columns.fields(grid.header());
    let has_fractions = grid
        .rows()
        .iter()
        .flat_map(|(_, cells)| cells)
        .any(|cell| cell.split_once('/').is_some_and(|(part, _)| part.parse::<u64>().is_ok()));
    let is_ours = [Field::Segment, Field::Covers].iter().any(|field| fields.contains(field))
        && columns.are_enough(&fields);
    if columns.is_for_traffic {
        columns.are_enough(&fields)
    } else {
        (are_counts(&fields) || is_ours) && !has_fractions && grid.column(0).all(|it| !it.is_empty())
    }
}

/// Whether it has draft counts, or else the table format's keys, with its speeds and its acceptance under names that it lists.
fn is_ordinary(results: &Results, grid: &Grid, columns: &Columns) -> bool {
    let fields = columns.fields(grid.header().iter().map(|name| names::own_name(name)));
    let has = |wanted: &[Field]| wanted.iter().any(|it| fields.contains(it));
    let field =
        |name: &str| Alias::find(names::own_name(name)).filter(|it| it.is_listed()).map(|it| it.field);
    let is_listed = |wanted: fn(Quantity) -> bool| {
        let mut own = results.used.iter().filter(|it| wanted(it.measure.quantity)).peekable();
        own.peek().is_none() || own.any(|it| field(&it.name).is_some_and(|it| it != Field::E2eS))
    };
    let has_keys = has(&[Field::Config, Field::Prompt, Field::Request, Field::Covers]);
    let is_laid_out = !has_keys && !has(&[Field::OutputTokens]) && names_baseline(results);
    // A speed that is stated in another object than the counts, or in other words, would be missed.
    let is_found = |it: &&Used| {
        Alias::find(&it.name).is_some() || Setting::find(&it.name).is_some() || field(&it.name).is_some()
    };
    let mut paces = results.used.iter().filter(|it| it.measure.quantity.is_pace());
    let has_speed_found = !results.has(Quantity::is_speed)
        || paces.any(|it| is_found(&it) && it.measure.quantity != Quantity::WholeTime);
    let has_counts = has_speed_found
        && results.used.iter().any(|it| it.measure.quantity.is_count() && field(&it.name).is_some());
    let has_repeats = results
        .records
        .iter()
        .flat_map(|it| &it.figures)
        .any(|(quantity, values)| quantity.is_speed() && values.len() > 1);
    let is_in_our_words = (has_keys || has(&[Field::Drafter, Field::Depth]) || suffice(&fields))
        && is_listed(Quantity::is_pace)
        && is_listed(Quantity::is_ratio);
    // A `depth` in the thousands is that of a context.
    let is_context = |it: &Dimension| {
        field(&it.name) == Some(Field::Depth)
            && it.values.iter().any(|it| it.parse().is_ok_and(|depth: f64| depth > MAX_DEPTH as f64))
    };
    // The table format keeps no nested value.
    let has_nested_arms = !has_keys
        && !has_counts
        && results
            .dimensions
            .iter()
            .any(|it| it.name.contains('.') && it.varies() && says_speculation(&it.name));
    let has_only_speedups = !has_speed(results) && results.has(|it| it == Quantity::Speedup);
    let would_miss_some = has_repeats || has_nested_arms || has_only_speedups && !has(&[Field::Prompt]);
    let is_understood =
        has_counts || is_in_our_words && !is_laid_out && !results.dimensions.iter().any(is_context);
    !columns.renames().is_empty() || is_understood && !would_miss_some
}

fn names_baseline(results: &Results) -> bool {
    results.dimensions.iter().any(|it| it.varies() && it.distinct().into_iter().any(says_baseline))
}

/// Whether each record has its results itself, and stands in a list.
fn is_flat(results: &Results) -> bool {
    results.used.iter().all(|it| !it.name.contains('.'))
        && results.dimensions.iter().all(|it| !names::own_name(&it.name).is_empty())
}

/// Speeds come before acceptance alone, and single measurements before their summary.
pub(super) fn choose(text: &str, columns: &Columns) -> Result<Option<Chosen>, String> {
    let (shape, tables) = all(text, columns)?;
    let read = |(place, grid): (String, Grid)| {
        let results =
            layout::results(&grid, shape == Shape::Markdown, columns).filter(is_enough).map(|mut results| {
                results.dimensions = results.dimensions.into_iter().flat_map(dimension::split_up).collect();
                results
            });
        let is_ordinary = results.as_ref().is_some_and(|it| is_ordinary(it, &grid, columns));
        let place = Some(place).filter(|it| !it.is_empty());
        let is_plain = match shape {
            Shape::Markdown => is_in_table_format(&grid, columns),
            _ => is_ordinary && place.is_some() && results.as_ref().is_some_and(is_flat),
        };
        let is_plain = is_plain && !results.as_ref().is_some_and(Results::is_wide);
        (is_plain || results.is_some() && !columns.is_for_traffic).then_some(Chosen {
            shape,
            grid,
            results,
            is_plain,
            is_ordinary,
            place,
            others: vec![],
        })
    };
    let mut found = Vec::from_iter(tables.into_iter().filter_map(read));
    found.sort_by_key(|it| std::cmp::Reverse(Merit::of(it)));
    // In JSON, records beside the chosen ones mostly sum them up, and matter only where they name other arms.
    let others = Vec::from_iter(found.iter().skip(1).filter_map(|other| {
        match shape {
            Shape::Markdown => Some(format!("line {}", other.grid.lines[0].0)),
            _ => other
                .place
                .as_deref()
                .filter(|place| reads_as_label(place) && adds_arms(other, &found[0]))
                .map(quoted),
        }
    }));
    Ok(found.into_iter().next().map(|best| Chosen { others, ..best }))
}

/// What makes one table the better to read, most weighty first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Merit {
    has_speed: bool,
    has_units: bool,
    has_baseline: bool,
    records: usize,
}

impl Merit {
    fn of(chosen: &Chosen) -> Self {
        // A table in our own columns lacks nothing.
        let has = |test: fn(&Results) -> bool| chosen.results.as_ref().is_none_or(test);
        Self {
            has_speed: has(has_speed),
            has_units: has(|it| !it.assumes_speeds),
            has_baseline: has(names_baseline),
            records: chosen.results.as_ref().map_or(chosen.grid.rows().len(), |it| it.records.len()),
        }
    }
}

/// Whether a table has speeds for a drafter that the chosen one does not name.
fn adds_arms(other: &Chosen, chosen: &Chosen) -> bool {
    let labels = |it: &Chosen| -> BTreeSet<String> {
        let dimensions = it.results.iter().flat_map(|it| &it.dimensions);
        dimensions
            .flat_map(Dimension::distinct)
            .filter(|label| says_speculation(label))
            .map(String::from)
            .collect()
    };
    other.results.as_ref().is_some_and(has_speed) && !labels(other).is_subset(&labels(chosen))
}

fn has_speed(results: &Results) -> bool {
    let has_tokens = results.has(|it| it == Quantity::OutputTokens)
        || results.dimensions.iter().any(|it| names::names_output(&it.name));
    results.has(Quantity::is_speed) || results.has(Quantity::is_pace) && has_tokens
}

/// A time alone could be that of anything.
fn is_enough(results: &Results) -> bool {
    let has_counts = results.has(|it| it == Quantity::Accepted)
        && results.has(|it| matches!(it, Quantity::Drafted | Quantity::Rounds));
    has_speed(results)
        || has_counts
        || results.has(Quantity::is_ratio)
        || results.has(|it| it == Quantity::Speedup)
}

/// For a Markdown table without results.
pub(super) fn complaint(grid: &Grid) -> String {
    let names =
        grid.header().iter().filter(|name| !name.is_empty() && reads_as_label(name)).map(|name| quoted(name));
    format!(
        "its table does not say which figures are speeds or acceptance. Its columns are {}. Write the unit in the header or \
         in a line above the table, as in `tok/s` or `accept length`. Times need a column of output tokens too",
        listed(names, 30)
    )
}
