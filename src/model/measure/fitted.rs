//! A level that a fit gives, with what each prompt adds to its error.

use std::collections::BTreeMap;

use super::estimate::{Estimate, Over};
use crate::stats::{Margin, Resampling};

pub(crate) struct Fitted {
    pub value: f64,
    pub over: Over,
    /// What each unit adds to the figure's logarithm.
    pub influences: BTreeMap<u32, f64>,
    pub units: usize,
    /// How many equally informative units it rests on. `None` where it can have no interval.
    pub freedom: Option<f64>,
}

impl Fitted {
    /// What a prompt adds to both figures cancels, so the ratio is paired.
    pub(super) fn over(&self, below: &Self) -> Self {
        let mut influences = self.influences.clone();
        below.influences.iter().for_each(|(&unit, part)| *influences.entry(unit).or_default() -= part);
        Self {
            value: self.value / below.value,
            over: self.over.max(below.over),
            influences,
            units: self.units.min(below.units),
            freedom: self.freedom.zip(below.freedom).map(|(a, b)| a.min(b)),
        }
    }

    /// `noise` is the allowance for noise between runs.
    pub fn estimate(&self, level: &Resampling, noise: f64) -> Estimate {
        let margin = self.freedom.map(|freedom| {
            let variance: f64 = self.influences.values().map(|part| part * part).sum();
            let standard_error = variance.sqrt().hypot(noise / level.student(freedom));
            Margin::student(self.value.ln(), standard_error, freedom, level)
        });
        Estimate::from_log(self.value, self.over, self.units, margin)
    }
}
