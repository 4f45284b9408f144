//! Sentences, figures and pages. Nothing here computes a statistic.

mod chart;
mod document;
mod output;
mod render;
