//! Gives each row its group, and keeps the keys and values that each group's name stands for.

use foldhash::{HashMap, HashSet};

use super::grouping;
use crate::dataset::key::{Key, Value};
use crate::dataset::store::{Dataset, GroupPart};
use crate::dataset::symbol::Symbol;

/// The one group of `--group none`. It has a name so that an export reads back pooled.
const POOLED: &str = "all";
/// The group of the rows that name none, beside rows that do.
const UNGROUPED: &str = "other";

/// Stands between the parts of a name.
pub(crate) const JOINT: &str = " / ";

pub(crate) fn name(parts: &[GroupPart]) -> String {
    Vec::from_iter(parts.iter().map(|part| part.shown.as_str())).join(JOINT)
}

fn stated_part(name: &str) -> GroupPart {
    GroupPart { key: "group".into(), value: name.into(), shown: name.into() }
}

impl Dataset {
    /// Each row's config under `--by`.
    pub(crate) fn configs_by(&mut self, keys: &[Key]) -> Vec<Symbol> {
        let (places, combinations) = self.combinations(keys);
        let names =
            Vec::from_iter(combinations.iter().map(|values| name(&self.parts(keys, values, |_| true))));
        let symbols = Vec::from_iter(names.iter().map(|name| self.strings.intern(name)));
        places.into_iter().map(|place| symbols[place]).collect()
    }

    /// The keys and values that a group's name stands for.
    pub(crate) fn group_parts(&self, group: Symbol) -> Vec<GroupPart> {
        let known = self.groups.get(&group).filter(|parts| !parts.is_empty());
        known.cloned().unwrap_or_else(|| vec![stated_part(self.strings.get(group))])
    }

    pub(crate) fn pool_groups(&mut self) {
        let pooled = self.label(POOLED);
        self.observations.iter_mut().for_each(|row| row.group = pooled);
        self.grouped_by.clear();
    }

    /// `names` is `--group`, `configs` holds each row's config, and `by` the keys that made those.
    pub(crate) fn assign_groups(
        &mut self,
        names: &[String],
        configs: &[Symbol],
        by: &[Key],
    ) -> Result<(), String> {
        if matches!(names, [only] if only.eq_ignore_ascii_case("none")) {
            self.pool_groups();
            return Ok(());
        }
        let is_chosen = names.is_empty();
        self.explain_stated_groups();
        let keys =
            if is_chosen { grouping::choose(self, configs, by) } else { self.named_keys("--group", names)? };
        self.grouped_by = keys.iter().map(|&key| self.key_name(key).to_owned()).collect();
        if !keys.is_empty() {
            if is_chosen && self.observations.iter().any(|row| row.group.is_some()) {
                self.grouped_by.insert(0, "group".into());
            }
            for (group, row) in self.group_labels(&keys, is_chosen).into_iter().zip(&mut self.observations) {
                row.group = row.group.filter(|_| is_chosen).or(Some(group));
            }
        } else if self.any(|row| row.group.is_some()) {
            let ungrouped = self.label(UNGROUPED);
            self.observations.iter_mut().for_each(|row| row.group = row.group.or(ungrouped));
        }
        Ok(())
    }

    /// The distinct combinations of values under the keys, after each row's place among them.
    fn combinations(&self, keys: &[Key]) -> (Vec<usize>, Vec<Vec<Value>>) {
        let mut known: HashMap<Vec<Value>, usize> = HashMap::default();
        let (mut values, mut combinations) = (Vec::new(), Vec::new());
        let places = Vec::from_iter(self.observations.iter().map(|row| {
            values.clear();
            values.extend(keys.iter().map(|&key| self.value(row, key)));
            known.get(&values).copied().unwrap_or_else(|| {
                known.insert(values.clone(), combinations.len());
                combinations.push(values.clone());
                combinations.len() - 1
            })
        }));
        (places, combinations)
    }

    /// Each row's group. A name leaves out its unknown parts, unless another group would then share it.
    fn group_labels(&mut self, keys: &[Key], keeps_stated: bool) -> Vec<Symbol> {
        let (places, combinations) = self.combinations(keys);
        let known = |values: &Vec<Value>| self.parts(keys, values, |value| value != Value::Unknown);
        let short = Vec::from_iter(combinations.iter().map(known));
        let name = |parts: &[GroupPart]| if parts.is_empty() { UNGROUPED.into() } else { name(parts) };
        let stated: HashSet<_> =
            self.observations.iter().filter_map(|row| row.group.filter(|_| keeps_stated)).collect();
        let mut uses: HashMap<String, usize> = HashMap::default();
        for name in
            short.iter().map(|it| name(it)).chain(stated.iter().map(|&it| self.strings.get(it).into()))
        {
            *uses.entry(name).or_default() += 1;
        }
        let mut symbols = Vec::new();
        for (short, values) in short.into_iter().zip(&combinations) {
            let parts = if uses[&name(&short)] == 1 { short } else { self.parts(keys, values, |_| true) };
            let symbol = self.strings.intern(&name(&parts));
            self.groups.insert(symbol, parts);
            symbols.push(symbol);
        }
        places.into_iter().map(|place| symbols[place]).collect()
    }

    /// A file states only a group's name. A part of it that spells one of its rows' values has that value's key, so
    /// an export comes back with the groups that it left with.
    fn explain_stated_groups(&mut self) {
        let mut examples = HashMap::default();
        self.observations
            .iter()
            .for_each(|row| _ = row.group.map(|group| examples.entry(group).or_insert(row)));
        if examples.is_empty() {
            return;
        }
        let keys = self.keys(|column| ["workload", "run", "date", "batch", "max_tokens"].contains(&column));
        let explain = |(group, row)| {
            let own =
                self.parts(&keys, &Vec::from_iter(keys.iter().map(|&key| self.value(row, key))), |_| true);
            let part = |shown: &str| {
                own.iter().find(|part| part.shown == shown).cloned().unwrap_or_else(|| stated_part(shown))
            };
            (group, self.strings.get(group).split(JOINT).map(part).collect())
        };
        self.groups = examples.into_iter().map(explain).collect();
    }

    fn parts(&self, keys: &[Key], values: &[Value], wanted: fn(Value) -> bool) -> Vec<GroupPart> {
        let wanted = keys.iter().zip(values).filter(|(_, value)| wanted(**value));
        wanted.map(|(&key, &value)| self.part(key, value)).collect()
    }

    /// A value that would mean nothing alone is shown after its key, as in `batch 8`.
    pub(crate) fn part(&self, key: Key, value: Value) -> GroupPart {
        const BARE: [&str; 8] = ["unknown", "true", "false", "on", "off", "yes", "no", "inf"];
        let (key, text) = (self.key_name(key).to_owned(), self.value_text(value));
        let needs_key = BARE.contains(&&*text.to_lowercase()) || self.value_number(value).is_some();
        GroupPart { shown: if needs_key { format!("{key} {text}") } else { text.clone() }, key, value: text }
    }
}
