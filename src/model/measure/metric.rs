//! The figures that configs are compared on.

use serde::Serialize;

use super::row::Row;

/// What configs are compared on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Metric {
    /// 1 + accepted / rounds.
    #[default]
    TokensPerRound,
    /// Decode tokens per second, as one user sees them.
    #[serde(rename = "decode_tokens_per_s")]
    Speed,
    /// Output tokens per second of the whole server, over all users.
    Throughput,
}

impl Metric {
    pub(crate) const ALL: [Self; 3] = [Self::TokensPerRound, Self::Speed, Self::Throughput];

    /// As `--metric` spells it.
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::TokensPerRound => "tokens-per-round",
            Self::Speed => "speed",
            Self::Throughput => "throughput",
        }
    }

    /// Whether it is measured against the clock, and so compares across depths but not across loads.
    pub(crate) fn is_timed(self) -> bool {
        self != Self::TokensPerRound
    }

    /// Tokens and their cost, in rounds or seconds. A row without drafts makes one token a round.
    #[inline]
    pub(crate) fn sums(self, row: &Row) -> Option<[f64; 2]> {
        match self {
            Self::Speed => row.timed(),
            // It belongs to a whole run.
            Self::Throughput => None,
            Self::TokensPerRound if row.drafted_nothing() => Some([1.0; 2]),
            Self::TokensPerRound => row.kept().map(|[accepted, rounds]| [accepted + rounds, rounds]),
        }
    }
}
