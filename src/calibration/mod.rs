//! Measures how often intervals and verdicts are right, on data with a known truth.
