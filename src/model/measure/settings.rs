//! How a config was run: its settings, its load and a short label.

use std::collections::BTreeMap;

use super::study::{Config, Study};
use crate::dataset::settings::{self, Role};
use crate::dataset::{Key, Value, names};

/// One of the settings that a group's name stands for.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct GroupSetting {
    pub key: String,
    pub value: String,
    /// As it stands in the name.
    pub shown: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Setup {
    /// Short, and unique within the group.
    pub label: String,
    pub settings: BTreeMap<String, String>,
    /// The parts of its group's name, without the load.
    pub condition: Vec<GroupSetting>,
    /// The other parts.
    pub load_parts: Vec<GroupSetting>,
}

impl Setup {
    pub(crate) fn of(study: &Study, config: &Config) -> Self {
        let group = config.group.and(config.requests[0].group);
        let parts = group.map(|group| study.dataset.group_parts(group)).unwrap_or_default();
        let mut settings = shared(study, config);
        settings.extend(parts.iter().map(|part| (part.key.clone(), part.value.clone())));
        settings.extend((!config.is_baseline).then(|| ("drafter".into(), config.drafter.clone())));
        settings.extend(config.setting.map(|depth| ("depth".into(), (depth as f32).to_string())));
        let parts =
            parts.into_iter().map(|it| GroupSetting { key: it.key, value: it.value, shown: it.shown });
        let (load_parts, condition) = parts.partition(|part| settings::role(&part.key) == Some(Role::Load));
        Self { label: label(study, config), settings, condition, load_parts }
    }

    pub fn concurrency(&self) -> Option<f64> {
        self.number("batch")
    }

    /// Infinite where the client sends without a pause.
    pub fn request_rate(&self) -> Option<f64> {
        self.number("request_rate")
    }

    fn number(&self, ours: &str) -> Option<f64> {
        let mut known = self.settings.iter().filter(|it| settings::is(it.0, ours));
        known.find_map(|it| it.1.parse().ok().filter(|&number| number > 0.0))
    }

    /// Whether two groups have one load, and names that differ in one other part. In `compare`, that part is the
    /// config within each side.
    pub fn differs_in_one_part(&self, other: &Self) -> bool {
        let differing = self.condition.iter().zip(&other.condition).filter(|(a, b)| a.shown != b.shown);
        self.load_parts == other.load_parts
            && self.condition.len() == other.condition.len()
            && differing.count() == 1
    }
}

/// The known settings that have one value in all of a config's rows.
fn shared(study: &Study, config: &Config) -> BTreeMap<String, String> {
    let dataset = study.dataset;
    let entry = |&key: &Key| {
        let name = dataset.key_name(key);
        settings::role(name)
            .filter(|role| !matches!(role, Role::Repeat | Role::Cluster | Role::Outcome | Role::Figure))?;
        let first = dataset.value(&config.requests[0], key);
        (first != Value::Unknown && config.requests.iter().all(|row| dataset.value(row, key) == first))
            .then(|| (name.to_owned(), dataset.value_text(first)))
    };
    study.keys.iter().filter_map(entry).collect()
}

/// Names often spell out the whole run. Drafter and depth say enough, where they tell the group's configs apart.
fn label(study: &Study, config: &Config) -> String {
    let short = |it: &Config| match it.setting {
        _ if it.is_baseline => Some("baseline".to_owned()),
        _ if it.is_drafter_assumed || it.drafter == it.name => None,
        Some(depth) => Some(names::drafter_at_depth(&it.drafter, depth)),
        None => Some(it.drafter.clone()),
    };
    let is_users_choice = study.dataset.labels.values().any(|label| label == config.name);
    let is_unique = |label: &String| {
        let group = study.configs.iter().filter(|it| it.group == config.group);
        group.filter(|it| short(it).as_ref() == Some(label)).count() == 1
    };
    short(config).filter(|it| !is_users_choice && is_unique(it)).unwrap_or_else(|| config.name.to_owned())
}
