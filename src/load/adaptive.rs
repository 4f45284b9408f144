//! SGLang's adaptive depth. Its count of drafted tokens assumes a fixed depth, so once a request shows otherwise, it is
//! wrong for all that ran beside it.

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::dataset::settings::ARM;
use crate::dataset::{Observation, Readings, flag};

pub(super) fn forget_drafted(readings: &mut Readings) {
    // Replies name their config in a tag, until the plan is made.
    let (arm, tags) = (readings.strings.find(ARM), &readings.tags);
    let run = |row: &Observation| (row.source, row.config, arm.and_then(|key| tags.value(row.tags, key)));
    let flagged = readings
        .observations
        .par_iter()
        .filter(|row| row.details().flags.is_some() && readings.has_flag(row, flag::ADAPTIVE));
    let runs = BTreeSet::from_par_iter(flagged.map(run));
    if runs.is_empty() {
        return;
    }
    for row in
        readings.observations.iter_mut().filter(|row| runs.contains(&run(row)) && !row.drafted_nothing())
    {
        row.drafted = None.into();
        row.depth = None.into();
    }
    for (source, ..) in runs {
        readings.source_mut(source).note("the depth is adaptive, so the count of drafted tokens is unknown");
    }
}
