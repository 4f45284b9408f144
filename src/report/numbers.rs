//! Figures as a reader sees them: units, rounding and the words for an interval.

use crate::dataset::words::{counted, whole};
use crate::model::{Estimate, NoInterval, Over};

/// What an estimate measures, which decides how it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    /// Tokens per round and the like.
    Tokens,
    /// A change in those, with its sign.
    AddedTokens,
    /// Speeds and times.
    Amount,
    /// A fraction, as a percentage.
    Share,
    /// A ratio, as a signed percentage change.
    Change,
    /// A ratio, as a multiple.
    Times,
    Logit,
    /// Draft tokens in a round, which may be a mean.
    Depth,
}

/// Which signs go with a number's digits. The digits are the same in all.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Notation {
    /// `−4.1%`, `+4.1%`, `1,204`, `2.43×`.
    Page,
    /// As on the page, but a multiple has no `×`: for the ends of an interval.
    IntervalEnd,
    /// As on the page, but a change has no sign: for a sentence that says "more" or "fewer".
    Unsigned,
    /// `-4.1%`, `4.1%`, `1204`, `2.43`.
    Spreadsheet,
}

impl Unit {
    /// The wider the interval, the fewer decimals are shown.
    pub fn write(self, value: f64, interval: Option<(f64, f64)>, notation: Notation) -> String {
        let under = |limit: f64| usize::from(interval.is_none_or(|(low, high)| (high - low) / 2.0 < limit));
        let signed = |value: f64, decimals: usize| {
            let digits = format!("{:.decimals$}", value.abs());
            let sign = match (notation, value < 0.0) {
                _ if digits == format!("{:.decimals$}", 0.0) => "",
                (Notation::Unsigned, _) | (Notation::Spreadsheet, false) => "",
                (Notation::Spreadsheet, true) => "-",
                (_, true) => "−",
                (_, false) => "+",
            };
            format!("{sign}{digits}")
        };
        match self {
            Self::Amount if notation == Notation::Spreadsheet && (1e3..1e15).contains(&value) => {
                value.round().to_string()
            }
            Self::Amount if value >= 1000.0 => whole(value),
            Self::Amount => format!("{value:.*}", under(10.0) + usize::from(value < 10.0 && under(1.0) == 1)),
            Self::Share => format!("{:.*}%", under(0.015), 100.0 * value),
            Self::Change => format!("{}%", signed(100.0 * (value - 1.0), under(0.05))),
            Self::Times if matches!(notation, Notation::Page | Notation::Unsigned) => format!("{value:.2}×"),
            Self::Tokens | Self::Times => format!("{value:.2}"),
            Self::AddedTokens => signed(value, 2),
            Self::Logit => signed(value, 2 + under(0.1)),
            Self::Depth => short(value),
        }
    }

    pub fn plain(self, value: f64) -> String {
        self.write(value, None, Notation::Page)
    }

    pub fn value(self, estimate: &Estimate) -> String {
        self.write(estimate.value, estimate.interval(), Notation::Page)
    }

    /// `2.05 to 5.60`.
    pub fn range(self, (low, high): (f64, f64)) -> String {
        [low, high].map(|end| self.write(end, Some((low, high)), Notation::IntervalEnd)).join(" to ")
    }

    pub fn interval(self, estimate: &Estimate) -> Option<String> {
        estimate.interval().map(|interval| self.range(interval))
    }

    /// `3.58 (2.05 to 5.60)`.
    pub fn full(self, estimate: &Estimate) -> String {
        match self.interval(estimate).as_deref().or(why_no_interval(estimate)) {
            Some(aside) => format!("{} ({aside})", self.value(estimate)),
            None => self.value(estimate),
        }
    }
}

pub(super) const NO_INTERVAL: &str = "no interval";

/// The words that take an interval's place.
pub(super) fn why_no_interval(estimate: &Estimate) -> Option<&'static str> {
    match estimate.no_interval()? {
        NoInterval::TooFew => Some(NO_INTERVAL),
        NoInterval::Unbounded => Some("unbounded"),
        NoInterval::AllEqual => Some("all alike"),
        NoInterval::Stated => Some("as stated"),
        NoInterval::Exact => None,
    }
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
    counted(estimate.units, unit_noun(estimate.over))
}

pub(super) fn unit_noun(over: Over) -> &'static str {
    match over {
        Over::Prompts => "prompt",
        Over::Requests | Over::StatedSpread | Over::AssumedSpread => "request",
        Over::Clusters => "cluster",
        Over::Runs => "run",
        Over::Totals => "total",
        Over::Time => "time block",
    }
}

/// What an interval generalises to.
pub(super) fn scope(over: Over) -> &'static str {
    match over {
        Over::Prompts => "over prompts",
        Over::Requests => "over requests, which have no prompt ids and so are not paired",
        Over::StatedSpread => "over requests, from the spread that the source states",
        Over::AssumedSpread => "from an assumed spread between requests, since the files hold only totals",
        Over::Clusters => "over clusters of prompts",
        Over::Totals => "from the scatter of the totals",
        Over::Runs => "from run to run, on these prompts only",
        Over::Time => "over time, on this traffic only",
    }
}

/// As [`scope`], with the mix of workloads where the interval holds for that alone.
pub(super) fn scope_of(estimate: &Estimate) -> String {
    format!(
        "{}{}",
        scope(estimate.over),
        if estimate.is_for_one_mix() { ", for this mix of workloads" } else { "" }
    )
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
        let write = |unit: Unit, value: f64, half: f64| {
            unit.write(value, Some((value - half, value + half)), Notation::Page)
        };
        assert_eq!(write(Unit::Amount, 98.26, 30.0), "98");
        assert_eq!(write(Unit::Amount, 98.26, 0.8), "98.3");
        assert_eq!(write(Unit::Change, 0.959, 0.02), "−4.1%");
        assert_eq!(write(Unit::Change, 0.9999, 0.2), "0%");
    }

    #[test]
    fn lengths_are_short() {
        assert_eq!([73.0, 1500.0, 32768.0, 32460.0].map(length), ["73", "1.5k", "32k", "32k"]);
    }
}
