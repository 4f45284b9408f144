//! SGLang's adaptive depth. Its count of drafted tokens assumes a fixed depth, so once a request shows otherwise, it is
//! wrong for all that ran beside it.

use std::collections::BTreeSet;

use crate::dataset::{Readings, flag};

pub(super) fn forget_drafted(readings: &mut Readings) {
    let flagged = readings
        .observations
        .iter()
        .filter(|row| row.details().flags.is_some() && readings.has_flag(row, flag::ADAPTIVE));
    let runs = BTreeSet::from_iter(flagged.map(|row| (row.source, row.config)));
    for (source, _) in &runs {
        readings.source_mut(*source).note("the depth is adaptive, so the count of drafted tokens is unknown");
    }
    if runs.is_empty() {
        return;
    }
    for row in readings
        .observations
        .iter_mut()
        .filter(|row| runs.contains(&(row.source, row.config)) && !row.drafted_nothing())
    {
        (row.drafted, row.depth) = (None, None);
    }
}
