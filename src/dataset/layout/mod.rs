//! Turns settings into configs and groups. It is the only reader of file names.

pub(crate) mod arms;
pub(crate) mod configs;
pub(crate) mod file_names;
mod grouping;
pub(crate) mod groups;
pub(crate) mod model_name;
