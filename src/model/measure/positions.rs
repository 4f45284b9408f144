//! How far into the draft rounds get.

use rayon::prelude::*;

use super::estimate::Estimate;
use super::row::Row;
use super::study::{Config, Study};
use super::units::Units;

/// Later positions are reached too rarely to be worth a row each.
const MOST_POSITIONS: usize = 32;

#[derive(Clone, Debug)]
pub(crate) struct Position {
    /// From 1.
    pub position: usize,
    /// The share of rounds that kept the draft up to here.
    pub share: Estimate,
    /// The same among the rounds that kept it up to the position before.
    pub conditional: Option<Estimate>,
}

/// A row's counts by position, if it has some and they add up to its accepted tokens.
pub(crate) fn sound_positions<'a>(row: &Row<'a>) -> Option<&'a [u64]> {
    let (accepted, rounds) = row.accepted_and_rounds()?;
    let counts = &row.observation.details().per_position[..];
    let falls = counts.first().is_some_and(|&first| first <= rounds) && counts.is_sorted_by(|a, b| a >= b);
    (falls && counts.iter().sum::<u64>() == accepted).then_some(counts)
}

pub(crate) fn positions<'a>(study: &Study<'a>, config: &Config<'a>) -> Vec<Position> {
    let states_positions =
        study.if_detailed(&config.requests).iter().any(|row| sound_positions(row).is_some());
    // A row that accepted nothing may list no position at all, and leaving it out would bias the shares up.
    let known = |row: &&Row| sound_positions(row).is_some() || row.kept().is_some_and(|kept| kept[0] == 0.0);
    let rows: Vec<Row> =
        config.requests.iter().take_while(|_| states_positions).filter(known).copied().collect();
    let reach = |row: &Row| row.details().per_position.len().max(row.setting.unwrap_or(0.0).ceil() as usize);
    let count = rows.iter().map(reach).max().unwrap_or(0).min(MOST_POSITIONS);
    let position = |position: usize| {
        let reaching = |row: &Row, position: usize| match position {
            0 => row.rounds.get().unwrap_or(0) as f64,
            _ => row.details().per_position.get(position - 1).map_or(0.0, |&count| count as f64),
        };
        let share_of = |earlier| {
            let pair = |row: &Row| {
                let is_drafted = row.setting.is_none() || position <= reach(row);
                Some([reaching(row, position), reaching(row, earlier)])
                    .filter(|pair| is_drafted && pair[1] > 0.0)
            };
            Some(Units::of(study, &rows, pair)?.count_ratio(Some(1.0), None, &study.resampling))
        };
        Some(Position { position, share: share_of(0)?, conditional: share_of(position - 1) })
    };
    (1..=count).into_par_iter().filter_map(position).collect()
}
