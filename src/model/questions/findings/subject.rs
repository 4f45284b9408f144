//! What a check is given, and what it returns.

use super::kind::{Kind, Places};
use crate::dataset::{Key, Symbol};
use crate::model::measure::measured::Measured;
use crate::model::measure::row::{Row, add};
use crate::model::measure::study::{Config, Study};

/// One config under inspection.
pub(super) struct Subject<'s, 'a> {
    pub study: &'s Study<'a>,
    pub config: &'s Config<'a>,
    pub result: &'s Measured,
    /// The input's columns and tags that hold a setting.
    pub settings: &'s [Key],
    /// Its other tags that may split the results.
    pub tags: &'s [Symbol],
}

pub(super) struct Suspicion {
    pub count: usize,
    /// Ranks the configs that share a code: the worst has the most.
    pub weight: f64,
    pub kind: Kind,
}

impl<'a> Subject<'_, 'a> {
    pub fn rows(&self) -> &[Row<'a>] {
        &self.config.requests
    }

    /// A suspicion of `count` rows, weighted by their share of the config's. `None` without any.
    pub fn suspect(&self, count: usize, kind: impl FnOnce() -> Kind) -> Option<Suspicion> {
        (count > 0).then(|| Suspicion {
            count,
            weight: count as f64 / self.rows().len() as f64,
            kind: kind(),
        })
    }

    /// Tokens per round of the rows that are not suspect.
    pub fn without(&self, is_suspect: impl Fn(&Row) -> bool) -> Option<f64> {
        let others = self.rows().iter().filter(|row| !is_suspect(row));
        others.filter_map(Row::kept).reduce(add).map(|[accepted, rounds]| 1.0 + accepted / rounds)
    }

    /// The first few rows, by file and line.
    pub fn places<'r>(&self, rows: impl IntoIterator<Item = &'r Row<'r>>) -> Places {
        let path = |row: &Row| Some(self.study.dataset.sources.get(row.source.0 as usize)?.path.as_str());
        let mut places: Vec<_> = rows.into_iter().filter_map(|row| Some((path(row)?, row.line))).collect();
        places.sort_unstable();
        places.dedup();
        Places {
            first: places.iter().take(4).map(|&(path, line)| (path.to_owned(), line)).collect(),
            count: places.len(),
        }
    }
}
