//! Turns settings into arms, loads, conditions, repeats and groups. It is the only reader of file names.

pub(crate) mod arms;
mod baselines;
mod conditions;
pub(crate) mod configs;
pub(crate) mod file_names;
mod found;
mod grouping;
pub(crate) mod groups;
pub(crate) mod model_name;
pub(crate) mod path_words;
pub(crate) mod paths;
pub(crate) mod pattern;
pub(crate) mod prompt_sets;
mod runs;
mod summary;
pub(crate) mod sweep;
