//! Counts a measurement once, though the inputs hold it twice.

pub(super) mod companions;
pub(super) mod copies;
pub(super) mod overlaps;
pub(super) mod repeats;
