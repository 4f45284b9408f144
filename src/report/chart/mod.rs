//! Figures, drawn as SVG with plotters.

mod spec;

pub(crate) use spec::*;
