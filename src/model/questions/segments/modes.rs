//! Runs with thinking on and off, which are easily mistaken for the two segments of a response.

use crate::dataset::Symbol;
use crate::dataset::settings::{Role, role};
use crate::model::measure::estimate::Estimate;
use crate::model::measure::levels::tokens_per_round;
use crate::model::measure::study::Study;

#[derive(Clone, Debug)]
pub(crate) struct Mode {
    pub group: Option<String>,
    pub config: String,
    pub tag: String,
    pub value: String,
    pub tokens_per_round: Estimate,
}

/// Each config's level under each value of the first switch that varies.
pub(super) fn modes(study: &Study) -> Vec<Mode> {
    let switches = study
        .dataset
        .tag_keys()
        .into_iter()
        .filter(|&tag| role(study.dataset.strings.get(tag)) == Some(Role::Thinking));
    let varies = |modes: &Vec<Mode>| modes.iter().any(|mode| mode.value != modes[0].value);
    switches.map(|tag| under(study, tag)).find(varies).unwrap_or_default()
}

fn under(study: &Study, tag: Symbol) -> Vec<Mode> {
    let dataset = study.dataset;
    let modes = study.configs.iter().flat_map(|config| {
        let parts = study.split_by_label(&config.requests, |row| dataset.tags.value(row.tags, tag));
        parts.into_iter().filter_map(move |(value, rows)| {
            Some(Mode {
                group: config.group_name(),
                config: config.name.into(),
                tag: dataset.strings.get(tag).into(),
                value: value.into(),
                tokens_per_round: tokens_per_round(study, &rows)?,
            })
        })
    });
    modes.collect()
}
