//! One cell of a table. It holds numbers, which each renderer writes in its own way.

use super::numbers::{Notation, Unit, why_no_interval};
use crate::dataset::words::{quoted, thousands};
use crate::model::Estimate;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Cell {
    pub value: Value,
    /// A few words, shown where there is no interval.
    pub remark: Option<String>,
    /// It is the figure that decides its row, and a narrow screen shows it first.
    pub decides: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Value {
    #[default]
    Unknown,
    Text(String),
    Count(u64),
    Number(Number),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Number {
    pub value: f64,
    pub unit: Unit,
    pub interval: Option<(f64, f64)>,
    /// Words that stand before the value, such as `at most `; usually none.
    pub qualifier: &'static str,
}

impl Number {
    /// The value or an end of the interval, rounded as the interval warrants.
    pub fn write(&self, value: f64, notation: Notation) -> String {
        self.unit.write(value, self.interval, notation)
    }
}

impl Cell {
    pub fn remark(self, remark: Option<&str>) -> Self {
        Self { remark: remark.map(str::to_owned), ..self }
    }

    pub fn deciding(self) -> Self {
        Self { decides: self.value != Value::Unknown, ..self }
    }

    /// The value as a page shows it.
    pub fn text(&self) -> String {
        match &self.value {
            Value::Unknown => "–".into(),
            Value::Text(text) => text.clone(),
            Value::Count(count) => thousands(*count),
            Value::Number(it) => format!("{}{}", it.qualifier, it.write(it.value, Notation::Page)),
        }
    }

    /// The interval or else the remark, which a page shows fainter and plain formats put in brackets.
    pub fn aside(&self) -> Option<String> {
        match self.value {
            Value::Number(Number { unit, interval: Some(interval), .. }) => Some(unit.range(interval)),
            _ => self.remark.clone(),
        }
    }
}

impl From<Value> for Cell {
    fn from(value: Value) -> Self {
        Self { value, ..Self::default() }
    }
}

impl Unit {
    pub fn cell(self, estimate: Option<&Estimate>) -> Cell {
        estimate.map_or_else(unknown, |estimate| self.qualified_cell("", estimate))
    }

    pub fn qualified_cell(self, qualifier: &'static str, estimate: &Estimate) -> Cell {
        let number = Number { value: estimate.value, unit: self, interval: estimate.interval(), qualifier };
        Cell::from(Value::Number(number)).remark(why_no_interval(estimate))
    }

    pub fn plain_cell(self, value: Option<f64>) -> Cell {
        let number = |value| Value::Number(Number { value, unit: self, interval: None, qualifier: "" });
        value.map_or(Value::Unknown, number).into()
    }
}

pub(super) fn text(text: impl Into<String>) -> Cell {
    Value::Text(text.into()).into()
}

pub(super) fn unknown() -> Cell {
    Cell::default()
}

pub(super) fn count(value: Option<impl TryInto<u64>>) -> Cell {
    value.and_then(|value| value.try_into().ok()).map_or(Value::Unknown, Value::Count).into()
}

/// A user's name for something.
pub(super) fn name(name: Option<&str>) -> Cell {
    name.map_or_else(unknown, |name| text(quoted(name)))
}
