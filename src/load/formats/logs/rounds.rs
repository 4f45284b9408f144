//! Recovers the number of rounds, which logs omit, from the rounded ratios that they print.

use std::ops::RangeInclusive;

/// Half the last printed digit, and a little for floating point.
const LENGTH_ERROR: f64 = 0.005_001;
const RATE_ERROR: f64 = 0.000_500_1;
/// A wider range of candidates is searched in steps.
const MOST_TRIED: u64 = 20_000;

pub(super) struct Printed<'a> {
    pub accepted: u64,
    /// Accepted tokens per round, to two decimals, without the bonus token.
    pub length: f64,
    /// Each position's share of the rounds, to three decimals. May be empty.
    pub rates: &'a [f64],
}

pub(super) struct Recovered {
    pub rounds: u64,
    pub per_position: Vec<u64>,
    pub estimated: bool,
}

impl Printed<'_> {
    /// `likely` is taken if it fits the figures; otherwise the middle of the counts in `possible` that do.
    pub fn recover(&self, possible: RangeInclusive<u64>, likely: Option<u64>) -> Option<Recovered> {
        let accepted = self.accepted as f64;
        let fewest = ((accepted / (self.length + LENGTH_ERROR)).ceil() as u64).max(*possible.start()).max(1);
        let most = match self.length - LENGTH_ERROR {
            least if least > 0.0 => ((accepted / least) as u64).min(*possible.end()),
            _ => *possible.end(),
        };
        let fitting = |rounds| self.at(rounds).filter(|_| (fewest..=most).contains(&rounds));
        if let Some(recovered) = likely.and_then(fitting) {
            return Some(recovered);
        }
        let step = 1 + most.saturating_sub(fewest) / MOST_TRIED;
        let fits: Vec<_> =
            (fewest..=most).step_by(step as usize).filter(|&it| self.slack(it).is_some()).collect();
        let middle = self.at(*fits.get(fits.len() / 2)?)?;
        Some(Recovered { estimated: middle.estimated || fits.len() > 1, ..middle })
    }

    /// The least and the most that each position's count may be.
    fn ranges(&self, rounds: u64) -> impl Iterator<Item = (u64, u64)> {
        let bound = move |rate: f64| rate.clamp(0.0, 1.0) * rounds as f64;
        self.rates
            .iter()
            .map(move |rate| (bound(rate - RATE_ERROR).ceil() as u64, bound(rate + RATE_ERROR) as u64))
    }

    /// The accepted tokens beyond the least counts, and the room for them, if they fit.
    fn slack(&self, rounds: u64) -> Option<(u64, u64)> {
        let (spare, room) =
            self.ranges(rounds).try_fold((self.accepted, 0), |(spare, room), (low, high)| {
                Some((spare.checked_sub(low)?, room + high.checked_sub(low)?))
            })?;
        (spare <= room || self.rates.is_empty()).then_some((spare, room))
    }

    /// Whole counts by position that round to the rates and add up to the accepted tokens, if there are any.
    fn at(&self, rounds: u64) -> Option<Recovered> {
        let (mut spare, mut room) = self.slack(rounds)?;
        let estimated = spare > 0 && spare < room;
        let share = |(low, high): (u64, u64)| {
            let extra = (u128::from(spare) * u128::from(high - low)).div_ceil(room.max(1).into()) as u64;
            (spare, room) = (spare - extra, room - (high - low));
            low + extra
        };
        Some(Recovered { rounds, per_position: self.ranges(rounds).map(share).collect(), estimated })
    }
}
