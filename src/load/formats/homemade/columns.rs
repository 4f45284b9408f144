//! Tells a table's figures from its labels, and says what each column of figures measures.

use super::names::{names_a_setting, own_name};
use crate::dataset::words::has_word;
use crate::load::rows::grid::Grid;
use crate::load::schema::columns::{Columns, TAG_PREFIX};
use crate::load::schema::fields::{Alias, Field, Kind};
use crate::load::schema::figure::{Figure, leading_number};
use crate::load::schema::number::Marks;
use crate::load::schema::quantity::{Measure, Quantity, Unit};
use crate::load::schema::text::is_gap;
use crate::load::schema::words::says_baseline;

/// Acceptance above this is a percentage, and no length.
const LONGEST_ROUND: f64 = 17.0;

pub(super) struct Column {
    pub index: usize,
    /// As the file has it.
    pub name: String,
    /// The same, unless `--column` gives it ours.
    pub called: String,
    pub is_given: bool,
    /// One for each row. Empty where most cells are words.
    pub figures: Vec<Option<Figure>>,
    /// `None` for a label.
    pub measure: Option<Measure>,
}

pub(super) struct Reading {
    pub columns: Vec<Column>,
    /// Nothing says what some figures are, and they are taken for speeds.
    pub assumes_speeds: bool,
}

fn marks(grid: &Grid) -> Marks {
    let mut marks = Marks::new(grid.has_semicolons);
    let cells = grid.rows().iter().flat_map(|(_, cells)| cells);
    cells.filter_map(|cell| leading_number(cell)).for_each(|(digits, _)| marks.observe(digits, Kind::Real));
    // As in English, a lone comma before three digits parts thousands.
    if marks.has_decimal_comma() || grid.has_semicolons { marks } else { Marks::POINT }
}

/// `is_typed` is for a table that a person laid out, whose header may name arms and leave the unit to its cells or its title.
pub(super) fn read(grid: &Grid, is_typed: bool, renames: &Columns) -> Reading {
    let marks = marks(grid);
    let mut columns =
        Vec::from_iter((0..grid.header().len()).map(|index| Column::of(grid, index, marks, renames)));
    columns.iter_mut().for_each(Column::settle);
    // A mean count of tokens over a run's whole time would be no speed.
    let is_mean = |it: &Column| it.measure.as_ref().is_some_and(Measure::is_of_many);
    if columns.iter().any(|it| it.quantity() == Some(Quantity::OutputTokens) && is_mean(it)) {
        let times =
            columns.iter_mut().filter(|it| it.quantity() == Some(Quantity::WholeTime) && !is_mean(it));
        times.for_each(|it| it.measure = Some(Measure::of(Quantity::Other, None)));
    }
    let assumes_speeds = is_typed && name_bare_figures(grid, &mut columns);
    // Without speeds, or beside a speed-up, a `gain` is that of something else.
    let has_speedup =
        columns.iter().any(|it| it.quantity() == Some(Quantity::Speedup) && names_speedup(&it.called));
    if has_speedup || !columns.iter().any(|it| it.quantity().is_some_and(Quantity::is_pace)) {
        let gains = columns
            .iter_mut()
            .filter(|it| it.quantity() == Some(Quantity::Speedup) && !names_speedup(&it.called));
        gains.for_each(|it| it.measure = Some(Measure::of(Quantity::Other, None)));
    }
    Reading { columns, assumes_speeds }
}

fn names_speedup(name: &str) -> bool {
    has_word(name, "speedup speedups speed acceleration 加速比")
}

fn listed(alias: Alias) -> Option<Measure> {
    let is_ms = alias.name.ends_with("_ms");
    let time = Some(if is_ms { Unit::Ms } else { Unit::S });
    let (quantity, unit) = match alias.field {
        _ if alias.segment.is_some() => return None,
        Field::Accepted => (Quantity::Accepted, None),
        Field::Drafted => (Quantity::Drafted, None),
        Field::Rounds => (Quantity::Rounds, None),
        Field::OutputTokens => (Quantity::OutputTokens, None),
        _ if alias.is_loose => return None,
        Field::TokensPerRound => (Quantity::TokensPerRound, None),
        Field::AcceptanceRate => {
            (Quantity::AcceptanceRate, (alias.divisor() == 100.0).then_some(Unit::Percent))
        }
        Field::DecodeTokensPerS => (Quantity::Speed, Some(Unit::TokensPerS)),
        Field::TpotMs => (Quantity::TokenTime, time),
        Field::DecodeS => (Quantity::DecodeTime, time),
        Field::E2eS => (Quantity::WholeTime, time),
        Field::TtftS => (Quantity::FirstToken, time),
        _ => return None,
    };
    Some(Measure::of(quantity, unit))
}

impl Column {
    fn of(grid: &Grid, index: usize, marks: Marks, renames: &Columns) -> Self {
        let name = grid.header()[index].trim().to_owned();
        let rename = renames.rename(&name);
        let called = rename.map_or(name.clone(), |it| it.ours.clone());
        let mut figures = Vec::from_iter(grid.column(index).map(|cell| Figure::read(cell, marks)));
        let filled = grid.column(index).filter(|cell| !is_gap(cell)).count();
        if 2 * figures.iter().flatten().count() < filled {
            figures.clear();
        }
        let mut column = Self { index, name, called, is_given: rename.is_some(), figures, measure: None };
        column.measure = column.named().filter(|_| !column.figures.is_empty());
        column
    }

    fn named(&self) -> Option<Measure> {
        let (name, unit) = (self.called.trim_start_matches(TAG_PREFIX), self.unit_in_cells());
        let is_change = self.present().any(|it| it.is_signed)
            && self.present().all(|it| it.is_signed || it.values == [0.0]);
        let own = Alias::find(name)
            .or_else(|| {
                Alias::find(own_name(name))
                    .filter(|it| it.field.is_draft_count() || it.field == Field::OutputTokens)
            })
            .and_then(listed)
            .filter(|it| unit.is_none() || !it.quantity.is_count());
        let own = own.map(|it| Measure { unit: unit.or(it.unit), ..it });
        let mut measure = own.or_else(|| Measure::named(name, unit).filter(|_| !names_a_setting(name)))?;
        let is_factor = matches!(measure.unit, Some(Unit::Times)) || names_speedup(name);
        let is_fit = match measure.quantity {
            Quantity::Speedup => is_factor || measure.unit == Some(Unit::Percent),
            quantity if quantity.is_pace() && measure.unit == Some(Unit::Percent) => false,
            _ => !is_change,
        };
        measure.quantity = if is_fit { measure.quantity } else { Quantity::Other };
        Some(measure)
    }

    pub fn present(&self) -> impl Iterator<Item = &Figure> + Clone {
        self.figures.iter().flatten()
    }

    fn values(&self) -> impl Iterator<Item = f64> + Clone {
        self.present().flat_map(|figure| figure.values.iter().copied())
    }

    fn unit_in_cells(&self) -> Option<Unit> {
        self.present().find_map(|figure| figure.unit)
    }

    pub fn quantity(&self) -> Option<Quantity> {
        self.measure.as_ref().map(|it| it.quantity)
    }

    /// What only the size of its values tells.
    fn settle(&mut self) {
        let most = self.values().fold(0.0, f64::max);
        let has_fractions = self.present().any(|it| it.fraction.is_some() && it.values.len() == 2);
        // With the bonus token, no round is under 1 long. Harnesses write 0 for a baseline.
        let lacks_bonus = self.values().any(|length| length > 0.0 && length < 1.0);
        let are_whole = self.values().all(|value| value.fract() == 0.0);
        let Some(measure) = &mut self.measure else { return };
        (measure.quantity, measure.unit) = match (measure.quantity, measure.unit) {
            (Quantity::Acceptance | Quantity::AcceptanceRate, _) if has_fractions => {
                (Quantity::Accepted, None)
            }
            (Quantity::Acceptance | Quantity::AcceptanceRate, None) if most <= 1.0 => {
                (Quantity::AcceptanceRate, None)
            }
            (Quantity::Acceptance, None) if most <= LONGEST_ROUND && !lacks_bonus => {
                (Quantity::TokensPerRound, None)
            }
            (Quantity::Acceptance | Quantity::AcceptanceRate, None) if (10.0..=100.0).contains(&most) => {
                (Quantity::AcceptanceRate, Some(Unit::Percent))
            }
            (Quantity::Acceptance | Quantity::AcceptanceRate, None) => (Quantity::Unclear, None),
            (Quantity::TokensPerRound, _) if lacks_bonus => (Quantity::Unclear, None),
            (quantity, _) if quantity.is_count() && !are_whole => (Quantity::Unclear, None),
            // No model takes under a millisecond for a token, and hardly any a second.
            (Quantity::TokenTime, None) => {
                (Quantity::TokenTime, Some(if most < 1.0 { Unit::S } else { Unit::Ms }))
            }
            (Quantity::FirstToken | Quantity::DecodeTime | Quantity::WholeTime, None) => {
                (Quantity::Other, None)
            }
            known => known,
        };
    }

    /// A row's values, with times in seconds and a rate as a share.
    pub fn at(&self, row: usize) -> Vec<f64> {
        let (Some(Some(figure)), Some(measure)) = (self.figures.get(row), &self.measure) else {
            return Vec::new();
        };
        let scaled = |&value: &f64| match (measure.quantity, figure.unit.or(measure.unit)) {
            (Quantity::Speedup, Some(Unit::Percent)) => 1.0 + value / 100.0,
            (_, Some(Unit::Percent)) => value / 100.0,
            (_, Some(Unit::Ms | Unit::MsPerToken)) => value / 1e3,
            _ => value,
        };
        let is_time = |unit| !matches!(unit, Unit::TokensPerS | Unit::Percent | Unit::Times | Unit::Foreign);
        let suits = |unit| match measure.quantity {
            Quantity::Speed | Quantity::Throughput => unit == Unit::TokensPerS,
            Quantity::AcceptanceRate => unit == Unit::Percent,
            Quantity::Speedup => matches!(unit, Unit::Times | Unit::Percent),
            quantity => is_time(unit) == (quantity.is_pace() || quantity == Quantity::FirstToken),
        };
        figure
            .values
            .iter()
            .filter(|_| !figure.is_range && figure.unit.is_none_or(suits))
            .map(scaled)
            .collect()
    }
}

/// Gives a quantity to the columns that name only an arm or a condition. Says whether that is a guess.
fn name_bare_figures(grid: &Grid, columns: &mut [Column]) -> bool {
    let is_bare = |column: &Column| {
        let is_plain = column.present().next().is_some() && column.present().all(|it| !it.is_signed);
        column.measure.is_none()
            && is_plain
            && !column.is_given
            && column.index > 0
            && !names_a_setting(&column.called)
    };
    let bare = Vec::from_iter(columns.iter().filter(|it| is_bare(it)).map(|it| it.index));
    let named =
        |wanted: fn(Quantity) -> bool| columns.iter().filter(move |it| it.quantity().is_some_and(wanted));
    let has_speeds = named(Quantity::is_speed).next().is_some();
    // A unit may stand in one column's cells only.
    let neighbour = named(Quantity::is_speed)
        .find(|it| it.unit_in_cells().is_some() && Measure::named(&it.called, None).is_none());
    let neighbour = neighbour.and_then(|it| it.measure.clone().filter(|it| !it.whose.is_empty()));
    let titles = [&grid.header()[0], &grid.caption, &grid.heading];
    let stated = titles
        .into_iter()
        .find_map(|title| in_title(title))
        .filter(|it| named(Quantity::is_result).all(|own| own.quantity() != Some(it.quantity)));
    let has_baseline =
        bare.iter().any(|&at| says_baseline(&columns[at].called)) || grid.column(0).any(says_baseline);
    let has_acceptance = named(Quantity::is_ratio).next().is_some();
    let is_guess = neighbour.is_none()
        && (stated.is_none() || has_acceptance && stated.as_ref().is_some_and(|it| it.quantity.is_ratio()));
    let are_plain = bare.iter().all(|&at| columns[at].unit_in_cells().is_none());
    let measure =
        match (neighbour.or(stated.filter(|_| !has_speeds && !is_guess)), against_speedup(columns, &bare)) {
            (Some(measure), _) => measure,
            _ if has_speeds || !are_plain || named(Quantity::is_pace).next().is_some() => return false,
            (None, Some(false)) => return false,
            (None, Some(true)) if has_baseline || has_acceptance => Measure::of(Quantity::Speed, None),
            (None, None) if has_baseline || has_acceptance => {
                let is_speed = |&at: &usize| {
                    Measure::awaits_unit(&columns[at].called) || columns[at].values().all(|it| it > 5.0)
                };
                if !bare.iter().all(is_speed) {
                    return false;
                }
                Measure::of(Quantity::Speed, None)
            }
            _ => return false,
        };
    // Beside `Decode`, other numbers are no speeds.
    let has_decoding = bare.iter().any(|&at| Measure::awaits_unit(&columns[at].called));
    for at in bare.iter().copied() {
        let column = &mut columns[at];
        let unit = column.unit_in_cells();
        let suits = unit.is_none() || unit == measure.unit || measure.quantity.is_ratio();
        let quantity = if unit == Some(Unit::Percent) { Quantity::AcceptanceRate } else { measure.quantity };
        let own = Measure {
            quantity,
            unit: unit.or(measure.unit),
            whose: column.called.clone(),
            is_of_decoding: false,
            ..measure.clone()
        };
        column.measure = match has_decoding && quantity.is_speed() {
            true => Measure::named(&column.called, Some(Unit::TokensPerS))
                .filter(|_| Measure::awaits_unit(&column.called)),
            false => suits.then_some(own),
        };
        column.settle();
    }
    is_guess && !bare.is_empty()
}

/// What a title or the corner cell says that the figures are.
fn in_title(title: &str) -> Option<Measure> {
    let parts = title.split([',', ';', ':', '—', '.']).filter_map(|part| Measure::named(part, None));
    let mut results = parts.filter(|it| {
        it.quantity.is_speed() || it.quantity.is_ratio() || (it.quantity.is_pace() && it.unit.is_some())
    });
    let first = results.next()?;
    results
        .all(|other| {
            other.quantity == first.quantity || other.quantity.is_speed() && first.quantity.is_speed()
        })
        .then_some(first)
}

/// Whether a stated speed-up is the other column over the baseline's, as with speeds, or the reverse, as with times.
fn against_speedup(columns: &[Column], bare: &[usize]) -> Option<bool> {
    let speedup = columns.iter().find(|it| it.quantity() == Some(Quantity::Speedup))?;
    let &[first, second] = bare else { return None };
    let [base, other] =
        if says_baseline(&columns[second].called) { [second, first] } else { [first, second] };
    let value = |at: usize, row: usize| Some(columns[at].figures[row].as_ref()?.values[0]);
    let agrees = |row: usize| {
        let (stated, ratio) = (*speedup.at(row).first()?, value(other, row)? / value(base, row)?);
        Some((stated / ratio).ln().abs() <= (stated * ratio).ln().abs())
    };
    let all = Vec::from_iter((0..speedup.figures.len()).filter_map(agrees));
    all.first().map(|_| all.iter().all(|&it| it))
}
