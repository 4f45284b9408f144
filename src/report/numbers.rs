//! Figures as a reader sees them: units, rounding and the words for an interval.

use super::document::{Cell, Column};
use crate::dataset::words::{counted, thousands, whole};
use crate::model::{Estimate, NoInterval, Over};

/// What an estimate measures, which decides how it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unit {
    /// Tokens per round and the like.
    Tokens,
    /// Speeds and times.
    Amount,
    /// A fraction, as a percentage.
    Share,
    /// A ratio, as a signed percentage change.
    Change,
    /// A ratio, as a multiple.
    Times,
    Logit,
}

impl Unit {
    /// `reach` is half the interval: digits that it swamps are not shown.
    fn write(self, value: f64, reach: Option<f64>) -> String {
        let under = |limit: f64| usize::from(reach.is_none_or(|reach| reach < limit));
        let signed = |value: f64, decimals: usize| match format!("{:.decimals$}", value.abs()) {
            zero if zero.bytes().all(|byte| matches!(byte, b'0' | b'.')) => zero,
            digits => format!("{}{digits}", if value < 0.0 { '−' } else { '+' }),
        };
        match self {
            Self::Tokens => format!("{value:.2}"),
            Self::Amount if value >= 1000.0 => whole(value),
            Self::Amount => format!("{value:.*}", under(10.0) + usize::from(value < 10.0 && under(1.0) == 1)),
            Self::Share => format!("{:.*}%", under(0.015), 100.0 * value),
            Self::Change => format!("{}%", signed(100.0 * (value - 1.0), under(0.05))),
            Self::Times => format!("{value:.2}×"),
            Self::Logit => signed(value, 2 + under(0.1)),
        }
    }

    pub fn plain(self, value: f64) -> String {
        self.write(value, None)
    }

    pub fn value(self, estimate: &Estimate) -> String {
        self.write(estimate.value, reach(estimate))
    }

    /// `2.05 to 5.60`.
    pub fn interval(self, estimate: &Estimate) -> Option<String> {
        let (low, high) = estimate.interval()?;
        let [low, high] = [low, high].map(|end| self.write(end, reach(estimate)));
        Some(format!("{} to {}", low.trim_end_matches('×'), high.trim_end_matches('×')))
    }

    /// `3.58 (2.05 to 5.60)`.
    pub fn full(self, estimate: &Estimate) -> String {
        let cell = self.cell(Some(estimate));
        cell.aside.map_or(cell.text.clone(), |aside| format!("{} ({aside})", cell.text))
    }

    pub fn cell(self, estimate: Option<&Estimate>) -> Cell {
        let Some(estimate) = estimate else { return unknown() };
        let remark = match estimate.no_interval {
            Some(NoInterval::TooFew) => Some("no interval"),
            Some(NoInterval::Unbounded) => Some("unbounded"),
            Some(NoInterval::AllEqual) => Some("all alike"),
            Some(NoInterval::Stated) => Some("as stated"),
            Some(NoInterval::Exact) | None => None,
        };
        Cell { text: self.value(estimate), aside: self.interval(estimate).or(remark.map(str::to_owned)) }
    }

    pub fn plain_cell(self, value: Option<f64>) -> Cell {
        value.map_or_else(unknown, |value| text(self.plain(value)))
    }
}

fn reach(estimate: &Estimate) -> Option<f64> {
    estimate.interval().map(|(low, high)| (high - low) / 2.0)
}

pub(super) fn text(text: impl Into<String>) -> Cell {
    Cell { text: text.into(), aside: None }
}

pub(super) fn unknown() -> Cell {
    text("–")
}

pub(super) fn count(value: Option<impl TryInto<u64>>) -> Cell {
    value.and_then(|value| value.try_into().ok()).map_or_else(unknown, |value| text(thousands(value)))
}

/// Columns from their titles; the first `labels` hold words and the rest numbers.
pub(super) fn columns(labels: usize, titles: &[&str]) -> Vec<Column> {
    titles
        .iter()
        .enumerate()
        .map(|(index, &title)| Column { title: title.into(), numeric: index >= labels })
        .collect()
}

/// At most one decimal, and none for a whole number.
pub(super) fn short(value: f64) -> String {
    ((value * 10.0).round() / 10.0).to_string()
}

/// `73`, `1.5k`, `32k`; a multiple of 1,024 is written as its users know it.
pub(super) fn length(tokens: f64) -> String {
    match tokens.round() {
        tokens if tokens < 1000.0 => tokens.to_string(),
        tokens if tokens % 1024.0 == 0.0 => format!("{}k", tokens / 1024.0),
        tokens if tokens < 10_000.0 => format!("{}k", short(tokens / 1000.0)),
        tokens => format!("{}k", whole(tokens / 1000.0)),
    }
}

/// `95%`, or `99.9%`.
pub(super) fn confidence(level: f64) -> String {
    format!("{}%", (level * 1e6).round() / 1e4)
}

/// `40 prompts`.
pub(super) fn units(estimate: &Estimate) -> String {
    let noun = match estimate.over {
        Over::Prompts => "prompt",
        Over::Requests | Over::StatedSpread => "request",
        Over::Runs => "run",
        Over::Time => "log block",
    };
    counted(estimate.units, noun)
}

/// What an interval generalises to.
pub(super) fn scope(over: Over) -> &'static str {
    match over {
        Over::Prompts => "over prompts",
        Over::Requests => "over requests, which have no prompt ids and so are not paired",
        Over::StatedSpread => "over requests, from the spread that the source states",
        Over::Runs => "from run to run, on these prompts only",
        Over::Time => "over time, on this traffic only",
    }
}

/// A sentence made to follow a colon.
pub(super) fn lower(sentence: &str) -> String {
    let mut letters = sentence.chars();
    letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
}

/// The first letter in upper case.
pub(super) fn capital(sentence: &str) -> String {
    let mut letters = sentence.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_that_the_interval_swamps_are_dropped() {
        assert_eq!(Unit::Amount.write(98.26, Some(30.0)), "98");
        assert_eq!(Unit::Amount.write(98.26, Some(0.8)), "98.3");
        assert_eq!(Unit::Change.write(0.959, Some(0.02)), "−4.1%");
        assert_eq!(Unit::Change.write(0.9999, Some(0.2)), "0%");
    }

    #[test]
    fn lengths_are_short() {
        assert_eq!([73.0, 1500.0, 32768.0, 32460.0].map(length), ["73", "1.5k", "32k", "32k"]);
    }
}
