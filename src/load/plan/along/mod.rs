//! `--along`: gives each value of a numeric setting a config of its own, and says which configs form one curve.

mod axis;
mod curves;
mod numbers;
mod split;
mod suggest;

pub(super) use curves::{curves, of_kept_configs};
pub(super) use split::{as_condition, split_configs};
pub(super) use suggest::suggested;
