//! Where the values of an ordered axis, such as loads, lengths or checkpoints, stand in a figure.

use super::chart::Scale;
use crate::sorting::ShortList;

pub(super) struct Places {
    /// Rising, and each once.
    values: Vec<f64>,
    pub scale: Scale,
}

impl Places {
    fn linear(values: impl Iterator<Item = f64>) -> Self {
        let mut values = Vec::from_iter(values);
        values.order_by(f64::total_cmp);
        values.dedup();
        let scale =
            if values.iter().all(|value| value.fract() == 0.0) { Scale::Whole } else { Scale::Linear };
        Self { values, scale }
    }

    /// On a logarithmic axis. That has no place for 0 or for an unlimited rate, and no ticks under 1, so with those the
    /// values are evenly spaced under their names.
    pub fn of_counts(values: impl Iterator<Item = f64>, name: fn(f64) -> String) -> Self {
        let Self { values, .. } = Self::linear(values);
        let scale = match values.iter().all(|value| (1.0..f64::INFINITY).contains(value)) {
            true => Scale::LogCount,
            false => Scale::Categories(values.iter().map(|&value| name(value)).collect()),
        };
        Self { values, scale }
    }

    /// On a linear axis, unless most would be crowded into its first fifth, as values that double are.
    pub fn of_settings(values: impl Iterator<Item = f64>) -> Self {
        let linear = Self::linear(values);
        let values = &linear.values;
        let (first, middle, last) = (values[0], values[values.len() / 2], values[values.len() - 1]);
        match middle - first < (last - first) / 5.0 {
            true => Self::of_counts(linear.values.into_iter(), |value| value.to_string()),
            false => linear,
        }
    }

    pub fn x(&self, value: f64) -> f64 {
        match self.scale {
            Scale::Categories(_) => self.values.partition_point(|&other| other < value) as f64,
            _ => value,
        }
    }
}
