//! Resampling, intervals and least squares. Nothing here knows of drafts.

mod basis;
mod bootstrap;
mod change_points;
mod design;
mod family;
mod lanes;
mod leverage;
mod logarithm;
mod numeric;
mod regression;
mod resamples;
mod resampling;
mod series;
mod spline;
mod statistic;
mod step;
mod strata;
mod wild;

pub(crate) use bootstrap::{margin, student_margin};
pub(crate) use change_points::{ChangePoint, Cycle, DAY, HOUR, Point, change_points, spacing};
pub(crate) use design::Design;
pub(crate) use family::{Jackknifed, Member, joint_margins};
pub(crate) use numeric::{least, mean, range, squares};
pub(crate) use regression::Regression;
pub(crate) use resampling::{MOST_RESAMPLED, Margin, Method, Random, Resampling};
pub(crate) use series::{clearest_cut, independent_values, series_margin};
pub(crate) use spline::Spline;
pub(crate) use statistic::{Fraction, Statistic, quotient};
pub(crate) use step::StepScan;
pub(crate) use strata::{deviation_within, stratified_margin};
