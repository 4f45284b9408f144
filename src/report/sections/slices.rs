//! The table and the figure of a breakdown, whatever its key.

use crate::dataset::words::{counted, listed, quoted, thousands};
use crate::model::Estimate;
use crate::model::breakdowns::{Breakdown, By, Slice, Subject};
use crate::report::cell::{Cell, count, text};
use crate::report::chart::{Chart, Plot, Scale};
use crate::report::document::{Block, Table};
use crate::report::layout::{self, Page, axis, line, mark, tokens_axis};
use crate::report::names::Names;
use crate::report::numbers::{Unit, capital};
use crate::sorting::ShortList;

pub(super) fn noun(by: By) -> &'static str {
    match by {
        By::Date => "date",
        By::Window => "window",
        By::Run => "run",
        By::Batch => "batch size",
        By::CacheState => "cache state",
        By::Budget => "budget",
        By::Time => "interval",
    }
}

/// A slice's name, quoted unless it is a number.
pub(super) fn value(by: By, name: &str) -> String {
    if matches!(by, By::Batch | By::Budget) { name.to_owned() } else { quoted(name) }
}

pub(super) fn of<'a>(page: &Page<'a>, by: By) -> Vec<&'a Breakdown> {
    page.analysis.breakdowns.levels.iter().filter(|it| it.by == by).collect()
}

pub(super) fn rounded(value: Option<f64>) -> Cell {
    count(value.map(|value| value.round() as u64))
}

pub(super) fn table(naming: &Names, by: By, breakdowns: &[&Breakdown]) -> Table {
    let slices = || breakdowns.iter().flat_map(|it| &it.slices);
    let depth_varies = breakdowns.iter().any(|breakdown| {
        let depths = breakdown.slices.iter().filter_map(|slice| slice.depth.map(f64::round));
        depths.clone().zip(depths.skip(1)).any(|(a, b)| a != b)
    });
    let mut batches: Vec<_> = slices().filter_map(|slice| slice.speed_batch).collect();
    batches.dedup();
    let key = capital(noun(by));
    let row = |breakdown: &Breakdown, slice: &Slice| {
        [
            ("Setting", naming.group_cell(breakdown.subject.setting.as_deref())),
            ("Config", naming.config_cell(Some(&breakdown.subject.config))),
            (&key, text(value(by, &slice.name))),
            ("Prompts", count(slice.prompts)),
            ("Depth", Unit::Depth.plain_cell(slice.depth.filter(|_| depth_varies))),
            ("Mean output", rounded(slice.mean_output_tokens)),
            ("Tokens per round", Unit::Tokens.cell(slice.tokens_per_round.as_ref())),
            ("Tokens/s per user", Unit::Amount.cell(slice.decode_tokens_per_s.as_ref())),
            ("At batch size", count(slice.speed_batch.filter(|_| by != By::Batch && batches.len() > 1))),
        ]
    };
    let rows = breakdowns.iter().flat_map(|it| it.slices.iter().map(|slice| row(it, slice)));
    let mut table = layout::table(3, rows);
    if let (&[size], false) = (&batches[..], by == By::Batch) {
        table.notes.push(format!("Speeds are at batch size {size}."));
    }
    let capped = breakdowns.iter().filter(|it| it.omitted_slices > 0);
    let capped = listed(
        capped.map(|it| format!("{} of {}", counted(it.omitted_slices, noun(by)), it.subject.called(naming))),
        3,
    );
    if !capped.is_empty() {
        let kept = if by.is_time() { "the first and the latest" } else { "those with the most observations" };
        table.notes.push(format!("Not shown: {capped}. The table keeps {kept}."));
        table.remedies.push("Where a table cannot hold all, `--where` picks others.".into());
    }
    match breakdowns.iter().map(|it| it.unlabelled as u64).sum() {
        0 => {}
        1 => table.notes.push(format!("1 observation states no {} and is not in this table.", noun(by))),
        many => table.notes.push(format!(
            "{} observations state no {} and are not in this table.",
            thousands(many),
            noun(by)
        )),
    }
    table
}

/// What is drawn against the key.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Measure {
    TokensPerRound,
    Speed,
}

impl Measure {
    fn of(self, slice: &Slice) -> Option<&Estimate> {
        match self {
            Self::TokensPerRound => slice.tokens_per_round.as_ref(),
            Self::Speed => slice.decode_tokens_per_s.as_ref(),
        }
    }
}

/// One line for each config, unless none has two values.
pub(super) fn figure(
    page: &Page,
    by: By,
    breakdowns: &[&Breakdown],
    measure: Measure,
    title: String,
) -> Option<Block> {
    let has_a_line = |it: &&&Breakdown| it.slices.iter().filter_map(|slice| measure.of(slice)).count() > 1;
    let drawn: Vec<_> = breakdowns.iter().filter(has_a_line).collect();
    if drawn.is_empty() {
        return None;
    }
    let mut slices: Vec<_> = drawn.iter().flat_map(|it| &it.slices).collect();
    slices.order_by_key(|slice| &slice.order);
    let mut places: Vec<String> = Vec::new();
    for slice in &slices {
        if !places.contains(&slice.name) {
            places.push(slice.name.clone());
        }
    }
    let places = if by == By::Date { every_day(&places).unwrap_or(places) } else { places };
    let (unit, y) = match measure {
        Measure::TokensPerRound => (Unit::Tokens, tokens_axis()),
        Measure::Speed => (Unit::Amount, axis("Tokens per second of one request", Scale::Linear, &[0.0])),
    };
    let series = |breakdown: &&&Breakdown| {
        let Subject { config, setting } = &breakdown.subject;
        let label = page.names.plain_config(config)
            + &setting.as_ref().map_or(String::new(), |it| format!(" ({})", page.names.plain_group(it)));
        let marked = |slice: &Slice| {
            let x = places.iter().position(|name| *name == slice.name)? as f64;
            Some((x, mark(&format!("{label}, {}", slice.name), unit, measure.of(slice)?)))
        };
        let mut marks: Vec<_> = breakdown.slices.iter().filter_map(marked).collect();
        marks.order_by(|a, b| a.0.total_cmp(&b.0));
        line(&label, page.ink(&breakdown.subject.config), marks)
    };
    let series = drawn.iter().map(series).collect();
    let omitted = match drawn.iter().map(|it| it.omitted_slices).max().unwrap_or(0) {
        0 => String::new(),
        most => format!(" Not drawn or tested: up to {} of a config.", counted(most, noun(by))),
    };
    let caption = format!(
        "A marker pools all requests of one {}, so it also moves when the prompts change. {}{omitted}",
        noun(by),
        page.whiskers(slices.iter().filter_map(|slice| measure.of(slice)))
    );
    let plot = Plot::new(axis(&capital(noun(by)), Scale::Categories(places), &[]), y, series);
    Some(layout::figure(
        &format!("{}-by-{}", if measure == Measure::Speed { "speed" } else { "tokens" }, noun(by)),
        title,
        [caption],
        Chart::Plot(plot),
    ))
}

/// The days from the first to the last, so that each date stands at its true distance. `None` unless all are days.
fn every_day(dates: &[String]) -> Option<Vec<String>> {
    const MOST_DAYS: usize = 2000;
    let first: jiff::civil::Date = dates.first()?.parse().ok()?;
    let days = first.series(jiff::Span::new().days(1)).map(|day| day.to_string()).take(MOST_DAYS);
    let days = Vec::from_iter(days.take_while(|day| Some(day) <= dates.last()));
    dates.iter().all(|date| days.contains(date)).then_some(days)
}
