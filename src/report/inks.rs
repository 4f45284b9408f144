//! A colour for each drafter, and a shade of it for each of its depths.

use std::collections::{BTreeMap, BTreeSet};

use super::chart::Ink;
use crate::model::ConfigResult;

#[derive(Default)]
pub(super) struct Inks<'a> {
    of_configs: BTreeMap<&'a str, Ink>,
    of_drafters: BTreeMap<&'a str, Ink>,
}

impl<'a> Inks<'a> {
    pub fn of(configs: &'a [ConfigResult]) -> Self {
        let drafting = || configs.iter().filter(|config| !config.baseline);
        let depth = |config: &ConfigResult| config.depth_setting.unwrap_or(0.0).to_bits();
        // Depth does not distinguish two builds of one drafter, so each of those has a colour of its own.
        let mut seen = BTreeSet::new();
        let twins = drafting().filter(|it| !seen.insert((&it.group, &it.drafter, depth(it))));
        let twins = BTreeSet::from_iter(twins.map(|it| &it.drafter));
        let family =
            |it: &'a ConfigResult| (&*it.drafter, twins.contains(&it.drafter).then_some(&it.levels.name));
        let mut families: BTreeMap<_, Vec<&ConfigResult>> = BTreeMap::new();
        drafting().for_each(|config| families.entry(family(config)).or_default().push(config));
        let mut inks = Self::default();
        for (hue, ((drafter, _), members)) in families.into_iter().enumerate() {
            inks.of_drafters.entry(drafter).or_insert(Ink::Config(hue));
            let depths = BTreeSet::from_iter(members.iter().map(|it| depth(it)));
            for config in members {
                let ink = Ink::at_depth(hue, depths.range(..depth(config)).count(), depths.len());
                inks.of_configs.entry(&config.levels.name).or_insert(ink);
            }
        }
        inks
    }

    pub fn config(&self, name: &str) -> Ink {
        self.of_configs.get(name).copied().unwrap_or_default()
    }

    pub fn drafter(&self, name: &str) -> Ink {
        self.of_drafters.get(name).copied().unwrap_or_default()
    }
}
