//! The keys and values that each group's name stands for.

use std::collections::{BTreeMap, BTreeSet};

use super::settings::CONDITION;

/// Stands between the parts of a name.
pub(crate) const JOINT: &str = " / ";

/// One of the things that the rows of a group have in common.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct GroupPart {
    pub key: String,
    pub value: String,
    /// As it stands in the group's name.
    pub shown: String,
}

impl GroupPart {
    /// A part of a name that a file states, and that spells no setting.
    pub fn stated(name: &str) -> Self {
        Self { key: "group".into(), value: name.into(), shown: name.into() }
    }

    /// Whether a part of some name stands for this one.
    pub fn is_spelt(&self, text: &str) -> bool {
        text == self.shown || text == self.value || text == format!("{} {}", self.key, self.value)
    }
}

pub(crate) fn name(parts: &[GroupPart]) -> String {
    Vec::from_iter(parts.iter().map(|part| part.shown.as_str())).join(JOINT)
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Group {
    pub parts: Vec<GroupPart>,
    /// Every setting that all its runs share, whether or not its name has it.
    pub shared: Vec<GroupPart>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Groups {
    pub by_name: BTreeMap<String, Group>,
    /// The tags that were found to be conditions, beside those that are known to be.
    pub conditions: BTreeSet<String>,
}

impl Groups {
    /// A value that would mean nothing alone is shown after its key, as in `batch 8`.
    pub fn part(&self, key: &str, value: &str) -> GroupPart {
        const BARE: [&str; 8] = ["unknown", "true", "false", "on", "off", "yes", "no", "inf"];
        let is_stand_in = value.strip_prefix(key).is_some_and(|rest| rest.starts_with(' '));
        let needs_key = (self.conditions.contains(key) && key != CONDITION && !is_stand_in)
            || BARE.contains(&&*value.to_lowercase())
            || value.parse().is_ok_and(f64::is_finite);
        let shown = if needs_key { format!("{key} {value}") } else { value.to_owned() };
        GroupPart { key: key.into(), value: value.into(), shown }
    }

    pub fn parts(&self, name: &str) -> Vec<GroupPart> {
        let known = self.by_name.get(name).filter(|group| !group.parts.is_empty());
        known.map_or_else(|| vec![GroupPart::stated(name)], |group| group.parts.clone())
    }

    /// The group of this name, or else the only one that has all the name's parts, in any order.
    pub fn called<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        let fits = |group: &Group| {
            let has = |text| group.parts.iter().chain(&group.shared).any(|part| part.is_spelt(text));
            name.split(JOINT).all(has)
        };
        let fitting = Vec::from_iter(self.by_name.iter().filter(|(_, group)| fits(group)));
        match fitting[..] {
            _ if self.by_name.contains_key(name) => Some(name),
            [(only, _)] => Some(only),
            _ => None,
        }
    }
}
