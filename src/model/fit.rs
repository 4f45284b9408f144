//! Regresses logit alpha on one term, with the other two and the controls held fixed.

use foldhash::HashMap;
use serde::Serialize;

use super::cells::Cell;
use super::estimate::FEWEST_UNITS;
use crate::dataset::Segment;
use crate::stats::{self, Design, Regression};

/// A prompt counts as coming at several lengths from half a doubling: less is a chat template's doing.
const SEVERAL_LENGTHS: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Term {
    PromptTokens,
    Segment,
    Depth,
}

impl Term {
    pub const ALL: [Self; 3] = [Self::PromptTokens, Self::Segment, Self::Depth];

    /// Doublings of prompt length, 1 for an answer, or draft tokens.
    pub fn of(self, cell: &Cell) -> Option<f64> {
        match self {
            Self::PromptTokens => cell.prompt_tokens.map(|tokens| f64::from(tokens).log2()),
            Self::Segment => cell.segment.map(|segment| f64::from(segment == Segment::Answer)),
            Self::Depth => cell.setting.map(f64::from),
        }
    }

    /// Depth is compared across the configs of a drafter; the others inside a config.
    pub fn stratum(self, cell: &Cell) -> u32 {
        if self == Self::Depth { cell.drafter } else { cell.config }
    }
}

/// The cells that can speak to a term, sorted by unit, and the term's value in each.
pub(crate) struct Sample<'c> {
    pub term: Term,
    pub cells: Vec<&'c Cell>,
    pub values: Vec<f64>,
    /// Whether each prompt is compared with itself.
    pub is_within: bool,
    /// Cells that have the term, but another basis or another knowledge of depth than those fitted.
    pub left_out: usize,
}

impl<'c> Sample<'c> {
    pub fn new(term: Term, cells: impl Iterator<Item = &'c Cell>) -> Self {
        let mut cells: Vec<&Cell> = cells.filter(|cell| term.of(cell).is_some()).collect();
        let had = cells.len();
        if term == Term::Segment {
            let is_scarce =
                |basis| cells.iter().filter(|cell| cell.basis == basis).count() < 2 * FEWEST_UNITS;
            let bases: std::collections::BTreeSet<_> = cells.iter().map(|cell| cell.basis).collect();
            let strongest = bases.into_iter().min_by_key(|&basis| is_scarce(basis));
            cells.retain(|cell| Some(cell.basis) == strongest);
        }
        // Without a depth the response is on another scale.
        let with_depth = cells.iter().filter(|cell| cell.draft_length.is_some()).count();
        let keeps_depth = 2 * with_depth >= cells.len();
        cells.retain(|cell| cell.draft_length.is_some() == keeps_depth);
        let left_out = had - cells.len();

        cells.sort_by_key(|cell| (cell.unit, term.stratum(cell)));
        let least = if term == Term::PromptTokens { SEVERAL_LENGTHS } else { f64::MIN_POSITIVE };
        let spans = |cells: &[&Cell]| {
            cells.len() > 1
                && stats::range(cells.iter().filter_map(|it| term.of(it)))
                    .is_some_and(|(a, b)| b - a >= least)
        };
        let varies = |unit: &&[&Cell]| unit.chunk_by(|a, b| term.stratum(a) == term.stratum(b)).any(spans);
        let varying: Vec<&[&Cell]> = cells.chunk_by(|a, b| a.unit == b.unit).filter(varies).collect();
        // A few ids that recur at another length must not displace all the other prompts.
        let is_usual = || 2 * varying.iter().map(|unit| unit.len()).sum::<usize>() >= cells.len();
        let is_within = varying.len() >= FEWEST_UNITS && (term != Term::PromptTokens || is_usual());
        if is_within {
            cells = varying.concat();
        }
        let values = cells.iter().filter_map(|cell| term.of(cell)).collect();
        Self { term, cells, values, is_within, left_out }
    }

    pub fn units(&self) -> usize {
        self.cells.chunk_by(|a, b| a.unit == b.unit).count()
    }

    /// The median draft length, at which fitted values are turned into tokens per round.
    pub fn typical_depth(&self) -> Option<f64> {
        let mut lengths: Vec<f32> = self.cells.iter().filter_map(|cell| cell.draft_length).collect();
        let middle = lengths.len().checked_sub(1)? / 2;
        Some(f64::from(*lengths.select_nth_unstable_by(middle, f32::total_cmp).1))
    }

    /// The straight-line fit, whose slope is column 0.
    pub fn line(&self) -> Regression {
        self.fit(|value| [value])
    }

    /// A fit whose first N columns are `shape` of the term's value.
    pub fn fit<const N: usize>(&self, shape: impl Fn(f64) -> [f64; N]) -> Regression {
        let mut dummies: HashMap<(bool, u32), usize> = HashMap::default();
        // The two other terms each take a column for the value and one for "unknown".
        let others = Term::ALL.into_iter().filter(|&other| other != self.term);
        let first_dummy = N + 4;
        let levels = |cell: &Cell| [(true, self.term.stratum(cell)), (false, cell.workload)];
        for level in self.cells.iter().flat_map(|cell| levels(cell)) {
            let next = first_dummy + dummies.len();
            dummies.entry(level).or_insert(next);
        }
        let mut design = Design::new(first_dummy + dummies.len(), self.is_within);
        for (cell, &value) in self.cells.iter().zip(&self.values) {
            let controls = others
                .clone()
                .zip([N, N + 2])
                .map(|(other, column)| other.of(cell).map_or((column + 1, 1.0), |value| (column, value)));
            let own = shape(value).into_iter().enumerate();
            let levels = levels(cell).map(|level| (dummies[&level], 1.0));
            design.push(cell.unit, cell.logit_alpha, own.chain(controls).chain(levels));
        }
        Regression::new(design)
    }
}
