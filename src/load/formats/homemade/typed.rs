//! Brings a table that a person laid out to one header row, with one figure or one list of repeats in each cell.

use super::names::{Role, by_name};
use crate::dataset::words::{has_only_words, has_word};
use crate::load::rows::grid::Grid;
use crate::load::schema::figure::Figure;
use crate::load::schema::number::Marks;
use crate::load::schema::quantity::{Measure, Quantity};
use crate::load::schema::text::is_gap;
use crate::load::schema::words::without_words;

/// Says whether the table lay on its side.
pub(super) fn tidy(grid: &mut Grid) -> bool {
    join_header_rows(grid);
    let is_turned = has_measures_as_rows(grid);
    if is_turned {
        turn(grid);
    }
    part_arrows(grid);
    gather_runs(grid);
    is_turned
}

/// Markdown has one header row, so a paper's second, which names the measures under each benchmark, is the first of the body.
fn join_header_rows(grid: &mut Grid) {
    let [(_, upper), (_, lower), _, ..] = &mut grid.lines[..] else { return };
    let measures =
        lower.iter().filter(|cell| Measure::named(cell, None).is_some_and(|it| it.quantity.is_result()));
    if measures.count() < 2 || lower.iter().any(|cell| Figure::read(cell, Marks::POINT).is_some()) {
        return;
    }
    let mut spanning = String::new();
    for (name, below) in upper.iter_mut().zip(&*lower) {
        spanning = if name.is_empty() { spanning } else { name.clone() };
        if !below.is_empty() {
            *name = format!("{spanning} {below}").trim().to_owned();
        }
    }
    grid.lines.remove(1);
}

/// Columns such as `Run 1` and `Run 2` take the place of their mean, whose name says what they measure.
fn gather_runs(grid: &mut Grid) {
    let places = |is_wanted: fn(&str) -> bool| {
        Vec::from_iter((1..grid.header().len()).filter(|&at| is_wanted(&grid.header()[at])))
    };
    let runs = places(|name| has_word(name, "run trial rep") && has_only_words(name, "run trial rep"));
    let means =
        places(|name| Measure::named(name, None).is_some_and(|it| it.quantity.is_speed() && it.is_of_many()));
    let ([_, _, ..], &[mean]) = (&runs[..], &means[..]) else { return };
    for (place, (_, cells)) in grid.lines.iter_mut().enumerate() {
        let figures = Vec::from_iter(
            runs.iter().map(|&at| &*cells[at]).filter(|cell| Figure::read(cell, Marks::POINT).is_some()),
        );
        if place > 0 && !figures.is_empty() {
            cells[mean] = figures.join(" / ");
        }
        runs.iter().rev().for_each(|&at| drop(cells.remove(at)));
    }
}

fn is_change(name: &str) -> bool {
    Measure::named(name, None)
        .is_some_and(|it| it.quantity == Quantity::Speedup || has_word(name, "delta δ Δ diff change"))
}

pub(super) fn has_measures_as_rows(grid: &Grid) -> bool {
    let names_result = |name: &str, unit| {
        // The `s` of `heron-s` is no unit.
        let is_doubtful =
            |it: &Measure| it.whose == name || it.quantity == Quantity::WholeTime && !it.whose.is_empty();
        Measure::named(name, unit).is_some_and(|it| it.quantity.is_result() && !is_doubtful(&it))
    };
    let is_measure = |(_, cells): &(u32, Vec<String>)| {
        let unit =
            cells[1..].iter().filter_map(|cell| Figure::read(cell, Marks::POINT)).find_map(|it| it.unit);
        Figure::read(&cells[0], Marks::POINT).is_none() && names_result(&cells[0], unit)
    };
    grid.rows().iter().any(is_measure)
        && !grid.header().iter().skip(1).any(|name| !is_change(name) && names_result(name, None))
}

/// Makes the measures the header. A column of changes would become a row, and pass for an arm.
pub(super) fn turn(grid: &mut Grid) {
    grid.turn();
    let header = grid.lines.remove(0);
    grid.lines.retain(|(_, cells)| !is_change(&cells[0]));
    grid.lines.insert(0, header);
    // The corner named the measures, unless it says that the old header held loads, lengths or depths.
    let corner = &mut grid.lines[0].1[0];
    if !matches!(by_name(corner), Some(Role::Users | Role::PromptTokens | Role::Depth)) {
        corner.clear();
    }
}

/// A column of `40 → 60` becomes two.
fn part_arrows(grid: &mut Grid) {
    let halves = |cell: &str| {
        let (before, after) = cell.split_once('→').or(cell.split_once("->"))?;
        let halves = [before, after].map(|half| half.trim().to_owned());
        halves.iter().all(|half| Figure::read(half, Marks::POINT).is_some()).then_some(halves)
    };
    for index in (1..grid.header().len()).rev() {
        let filled = || grid.column(index).filter(|cell| !is_gap(cell));
        if filled().next().is_some() && filled().all(|cell| halves(cell).is_some()) {
            for (place, (_, cells)) in grid.lines.iter_mut().enumerate() {
                let names = || {
                    ["before", "after"]
                        .map(|when| format!("{when} {}", without_words(&cells[index], is_change)))
                };
                let pieces = if place == 0 { names() } else { halves(&cells[index]).unwrap_or_default() };
                cells.splice(index..=index, pieces);
            }
        }
    }
}
