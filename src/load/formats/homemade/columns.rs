//! Tells a table's figures from its labels, and says what each column of figures measures.

use super::names::{names_a_kind_of_prompt, names_a_setting, own_name};
use crate::dataset::words::has_word;
use crate::load::rows::grid::Grid;
use crate::load::schema::columns::{Columns, TAG_PREFIX};
use crate::load::schema::fields::{Alias, Field, Kind};
use crate::load::schema::figure::{Figure, leading_number};
use crate::load::schema::level;
use crate::load::schema::number::Marks;
use crate::load::schema::quantity::{Measure, Quantity, Unit};
use crate::load::schema::text::is_gap;
use crate::load::schema::words::{says_baseline, says_speculation};

/// Acceptance above this is a percentage, and no length.
const LONGEST_ROUND: f64 = 17.0;
/// The middle of a range stands for it where its ends are this close, and so is within 7% of the truth.
const NARROW_RANGE: f64 = 1.15;

pub(super) struct Column {
    pub index: usize,
    /// As the file has it.
    pub name: String,
    /// The same, unless `--column` gives it ours.
    pub called: String,
    pub is_given: bool,
    unit_in_cells: Option<Unit>,
    /// Its percentages are gains, and not shares of a baseline that stands at 100%.
    percent_is_gain: bool,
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
        // The corner cell may give the unit of the other columns, and a log's line may pass for a header.
        let is_speed = index > 0
            && Figure::read(&called, marks).is_none()
            && Measure::named(&called, None).is_some_and(|it| it.unit == Some(Unit::TokensPerS));
        let read = if is_speed { Figure::read_speed } else { Figure::read };
        let mut figures = Vec::from_iter(grid.column(index).map(|cell| read(cell, marks)));
        let filled = grid.column(index).filter(|cell| !is_gap(cell)).count();
        if 2 * figures.iter().flatten().count() < filled && !is_speed {
            figures.clear();
        }
        let present = || figures.iter().flatten();
        let unit_in_cells = present().find_map(|figure| figure.unit);
        let percent_is_gain =
            present().any(|it| it.is_signed) || present().next().is_none_or(|it| it.values != [100.0]);
        let mut column = Self {
            index,
            name,
            called,
            is_given: rename.is_some(),
            unit_in_cells,
            percent_is_gain,
            figures,
            measure: None,
        };
        column.measure = column.named().filter(|_| !column.figures.is_empty());
        column
    }

    fn named(&self) -> Option<Measure> {
        let (name, unit) = (self.called.trim_start_matches(TAG_PREFIX), self.unit_in_cells);
        let is_change = self.present().any(|it| it.is_signed)
            && self.present().all(|it| it.is_signed || it.values == [0.0]);
        // A limit on the output that varies is a condition.
        let varies = || self.values().zip(self.values().skip(1)).any(|(one, next)| one != next);
        if Alias::find(own_name(name)).is_some_and(|it| it.field == Field::MaxTokens) && varies() {
            return None;
        }
        let own = Alias::find(name)
            .or_else(|| {
                Alias::find(own_name(name))
                    .filter(|it| it.field.is_draft_count() || it.field == Field::OutputTokens)
            })
            .and_then(listed)
            .filter(|it| unit.is_none() || !it.quantity.is_count());
        let own = own.map(|it| Measure { unit: unit.or(it.unit), ..it });
        let by_words = || {
            // `cached_tokens` is no arm's output.
            let is_another = |it: &Measure| {
                it.quantity == Quantity::OutputTokens
                    && Alias::find(own_name(name)).is_some_and(|it| it.field != Field::OutputTokens)
            };
            Measure::named(name, unit).filter(|it| !names_a_setting(name) && !is_another(it))
        };
        let mut measure = own
            .or_else(by_words)
            .or_else(|| (is_change && self.index > 0).then(|| Measure::of(Quantity::Other, None)))?;
        let is_factor = matches!(measure.unit, Some(Unit::Times)) || names_speedup(name);
        let is_fit = match measure.quantity {
            // Factors under a name such as `capacity` are no speed-ups.
            Quantity::Speedup if measure.whose == name && !name.is_empty() => says_speculation(name),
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

    pub fn has_small_whole_numbers(&self) -> bool {
        !self.figures.is_empty() && self.values().all(|value| value.fract() == 0.0 && value <= level::DEEPEST)
    }

    pub fn quantity(&self) -> Option<Quantity> {
        self.measure.as_ref().map(|it| it.quantity)
    }

    /// What only the size of its values tells.
    fn settle(&mut self) {
        let most = self.values().fold(0.0, f64::max);
        let has_fractions = self.present().any(|it| it.fraction.is_some() && it.values.len() == 2);
        let has_rates = self.present().any(|it| it.fraction.is_none());
        // With the bonus token, no round is under 1 long. Harnesses write 0 for a baseline.
        let lacks_bonus = self.values().any(|length| length > 0.0 && length < 1.0);
        let are_whole = self.values().all(|value| value.fract() == 0.0);
        let Some(measure) = &mut self.measure else { return };
        (measure.quantity, measure.unit) = match (measure.quantity, measure.unit) {
            (Quantity::Acceptance | Quantity::AcceptanceRate, unit) if has_fractions => {
                if has_rates {
                    (Quantity::AcceptanceRate, unit)
                } else {
                    (Quantity::Accepted, None)
                }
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
            (Quantity::Speedup, Some(Unit::Percent)) if self.percent_is_gain => 1.0 + value / 100.0,
            // `0.65` among percentages is a share.
            (Quantity::AcceptanceRate, _)
                if figure.unit.is_none() && self.unit_in_cells.is_some() && value <= 1.0 =>
            {
                value
            }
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
        let middle = figure
            .up_to
            .filter(|&top| top <= NARROW_RANGE * figure.values[0])
            .map(|top| [(figure.values[0] + top) / 2.0]);
        let values =
            if figure.up_to.is_some() { middle.as_ref().map_or(&[][..], |it| it) } else { &figure.values };
        values.iter().filter(|_| figure.unit.is_none_or(suits)).map(scaled).collect()
    }
}

/// Gives a quantity to the columns that name only an arm or a condition. Says whether that is a guess.
fn name_bare_figures(grid: &Grid, columns: &mut [Column]) -> bool {
    let is_bare = |column: &&Column| {
        let is_plain = column.present().next().is_some() && column.present().all(|it| !it.is_signed);
        column.measure.is_none()
            && is_plain
            && !column.is_given
            && column.index > 0
            && !names_a_setting(&column.called)
    };
    // A remark may start with a number too.
    let is_terse = |column: &&Column| {
        2 * grid.column(column.index).filter(|cell| cell.split_whitespace().count() > 4).count()
            < grid.rows().len()
    };
    let mut bare = Vec::from_iter(columns.iter().filter(is_bare).filter(is_terse));
    // Beside `Decode` or `tok/s`, other numbers are speeds only at another load, length or kind of prompt.
    let is_level = |it: &Column| {
        level::users(&it.called).or(level::prompt_tokens(&it.called)).is_some()
            || names_a_kind_of_prompt(&it.called)
    };
    let neighbour = columns.iter().find(|it| it.quantity().is_some_and(Quantity::is_speed));
    let is_peer = neighbour.is_some_and(|it| it.measure.as_ref().is_some_and(|own| own.whose == it.called));
    if bare.iter().any(|it| Measure::awaits_unit(&it.called)) || (neighbour.is_some() && !is_peer) {
        let follows = |it: &Column| {
            neighbour.is_none_or(|own| {
                own.measure.as_ref().is_some_and(|own| !own.whose.is_empty()) && it.index > 0
            })
        };
        bare.retain(|it| follows(it) && (Measure::awaits_unit(&it.called) || is_level(it)));
    }
    let stated = neighbour.and_then(|it| it.measure.clone()).or_else(|| stated_above(grid, columns));
    let is_guess = stated.is_none();
    let Some(measure) =
        stated.or_else(|| are_speeds(grid, columns, &bare).then(|| Measure::of(Quantity::Speed, None)))
    else {
        return false;
    };
    let bare = Vec::from_iter(bare.iter().map(|it| it.index));
    for &at in &bare {
        let column = &mut columns[at];
        let unit = column.unit_in_cells;
        let suits = unit.is_none() || unit == measure.unit || measure.quantity.is_ratio();
        let quantity = if unit == Some(Unit::Percent) { Quantity::AcceptanceRate } else { measure.quantity };
        column.measure = match Measure::awaits_unit(&column.called) && quantity.is_speed() {
            true => Measure::named(&column.called, Some(Unit::TokensPerS)),
            false => suits.then(|| Measure::labelled(&column.called, quantity, unit.or(measure.unit))),
        };
        column.settle();
    }
    is_guess && !bare.is_empty()
}

/// What the corner cell, the caption or the heading says that the figures are, unless a column has that by name.
fn stated_above(grid: &Grid, columns: &[Column]) -> Option<Measure> {
    let stated =
        [&grid.header()[0], &grid.caption, &grid.heading].into_iter().find_map(|title| in_title(title))?;
    let is_alike = |own: Quantity| own == stated.quantity || (own.is_ratio() && stated.quantity.is_ratio());
    (!columns.iter().filter_map(Column::quantity).any(is_alike)).then_some(stated)
}

/// People give a time its unit, and leave it off a speed. The table must be about speculation, and hold no lengths of rounds.
fn are_speeds(grid: &Grid, columns: &[Column], bare: &[&Column]) -> bool {
    let has = |wanted: fn(Quantity) -> bool| columns.iter().filter_map(Column::quantity).any(wanted);
    let labels = || grid.header().iter().map(String::as_str).chain(grid.column(0));
    let is_compared =
        labels().any(|it| says_baseline(it) || Measure::awaits_unit(it)) || has(Quantity::is_ratio);
    let exceed_any_round = bare.iter().flat_map(|it| it.values()).any(|it| it > LONGEST_ROUND);
    let is_of_decoding = bare.iter().any(|it| Measure::awaits_unit(&it.called));
    let is_of_prefill = [&grid.header()[0], &grid.caption, &grid.heading]
        .iter()
        .any(|it| has_word(it, "prefill pp ttft latency memory"));
    (is_of_decoding || !has(Quantity::is_pace) && !is_of_prefill)
        && bare.iter().all(|it| it.unit_in_cells.is_none())
        && !bare.iter().all(|it| it.values().all(|value| value.fract() == 0.0 && value <= LONGEST_ROUND))
        && against_speedup(columns, bare) != Some(false)
        && (exceed_any_round && (is_compared || labels().any(says_speculation))
            || has(Quantity::is_ratio)
            || is_of_decoding
            || against_speedup(columns, bare) == Some(true) && is_compared)
}

/// What a title or the corner cell says that the figures are.
fn in_title(title: &str) -> Option<Measure> {
    // In `the baseline takes 28 ms/token`, the unit is that of one figure.
    let has_own_figure = |part: &str| {
        let words = Vec::from_iter(part.split_whitespace());
        let is_unit = |word: &str| Measure::named(word, None).is_some_and(|it| it.unit.is_some());
        words.windows(2).any(|pair| pair[0].parse::<f64>().is_ok() && is_unit(pair[1]))
    };
    let parts = title.split([',', ';', ':', '—', '.', '(', ')']).filter(|part| !has_own_figure(part));
    let parts = parts.filter_map(|part| Measure::named(part, None));
    let mut results = parts.filter(|it| match it.quantity {
        // A sentence may name TPOT only to say how the speeds were worked out.
        Quantity::TokenTime => it.unit.is_some(),
        quantity if quantity.is_speed() || quantity.is_ratio() => true,
        quantity => quantity.is_pace() && it.unit.is_some() && has_word(title, "time times latency"),
    });
    let first = results.next()?;
    results
        .all(|other| {
            other.quantity == first.quantity || other.quantity.is_speed() && first.quantity.is_speed()
        })
        .then_some(first)
}

/// Whether a stated speed-up is the other column over the baseline's, as with speeds, or the reverse, as with times.
fn against_speedup(columns: &[Column], bare: &[&Column]) -> Option<bool> {
    let speedup = columns.iter().find(|it| it.quantity() == Some(Quantity::Speedup))?;
    let &[first, second] = bare else { return None };
    let [base, other] = if says_baseline(&second.called) { [second, first] } else { [first, second] };
    let value = |column: &Column, row: usize| Some(column.figures[row].as_ref()?.values[0]);
    let agrees = |row: usize| {
        let (stated, ratio) = (*speedup.at(row).first()?, value(other, row)? / value(base, row)?);
        Some((stated / ratio).ln().abs() <= (stated * ratio).ln().abs())
    };
    let all = Vec::from_iter((0..speedup.figures.len()).filter_map(agrees));
    all.first().map(|_| all.iter().all(|&it| it))
}
