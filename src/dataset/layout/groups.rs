//! Gives each row its group, and keeps the keys and values that each group's name stands for.

use foldhash::{HashMap, HashSet};

use super::grouping;
use crate::dataset::key::{Key, Value};
use crate::dataset::schema::settings::{self, CONDITION, Role};
use crate::dataset::store::{Dataset, GroupPart};
use crate::dataset::symbol::Symbol;
use crate::sorting::ShortList;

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
        self.names_by(keys, |_| true)
    }

    fn names_by(&mut self, keys: &[Key], wanted: fn(Value) -> bool) -> Vec<Symbol> {
        let (places, combinations) = self.combinations(keys);
        let names = Vec::from_iter(combinations.iter().map(|values| name(&self.parts(keys, values, wanted))));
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

    /// For each row, its load and whatever else must not be pooled under its name, such as `batch 8`. Only settings
    /// that vary within a config count.
    pub(crate) fn settings_within(&mut self, names: &[String]) -> Vec<Symbol> {
        let unnamed = self.strings.intern("unnamed");
        let configs = Vec::from_iter(self.observations.iter().map(|row| row.config.unwrap_or(unnamed)));
        let dataset = &*self;
        let values = |key| dataset.observations.iter().map(move |row| dataset.value(row, key));
        let mut keys = grouping::choose(self, &configs, &[], Some(&self.conditions));
        keys.retain(|&key| grouping::varies(configs.iter().zip(values(key))));
        let is_load = |key: &Key| settings::role(self.key_name(*key)) == Some(Role::Load);
        let (loads, _) = self.combinations(&Vec::from_iter(keys.iter().copied().filter(is_load)));
        keys.retain(|key| {
            is_load(key) || grouping::varies(configs.iter().zip(names).zip(&loads).zip(values(*key)))
        });
        self.names_by(&keys, |value| value != Value::Unknown)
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
        if is_chosen {
            self.drop_needless_words(configs, by);
        }
        let keys = if is_chosen {
            grouping::choose(self, configs, by, Some(&self.conditions))
        } else {
            self.named_keys("--group", names)?
        };
        self.grouped_by = keys.iter().map(|&key| self.key_name(key).to_owned()).collect();
        if !keys.is_empty() {
            if is_chosen && self.observations.iter().any(|row| row.group.is_some()) {
                self.grouped_by.insert(0, "group".into());
            }
            let groups = self.group_labels(&keys, is_chosen);
            if is_chosen && (!self.conditions.is_empty() || self.strings.find("prompt_set").is_some()) {
                self.keep_former_names(&groups, configs, by);
            }
            for (group, row) in groups.into_iter().zip(&mut self.observations) {
                row.group = row.group.filter(|_| is_chosen).or(Some(group));
            }
        } else if self.any(|row| row.group.is_some()) {
            let ungrouped = self.label(UNGROUPED);
            self.observations.iter_mut().for_each(|row| row.group = row.group.or(ungrouped));
        }
        Ok(())
    }

    /// Stated settings come before words. Words are needed only to part a group, or to follow a dataset across loads
    /// where its prompts change.
    fn drop_needless_words(&mut self, configs: &[Symbol], by: &[Key]) {
        let Some(words) = self.strings.find(CONDITION).filter(|key| self.conditions.contains(key)) else {
            return;
        };
        let stated = Vec::from_iter(self.conditions.iter().copied().filter(|&key| key != words));
        let keys = grouping::choose(self, configs, by, Some(&stated));
        let known = self
            .distinct(|row| (self.tags.value(row.tags, words), row.drafted_nothing(), row.batch, row.tags));
        let (places, _) = self.combinations(&keys);
        let mut first = HashMap::default();
        let conditions = places
            .iter()
            .zip(&self.observations)
            .map(|(place, row)| (place, self.tags.value(row.tags, words)));
        let parts_a_group = { conditions }.any(|(place, own)| *first.entry(place).or_insert(own) != own);
        let rate = |tags| self.strings.find("request_rate").and_then(|key| self.tags.value(tags, key));
        let loads = HashSet::from_iter(known.iter().filter(|it| it.1).map(|it| (it.0, it.2, rate(it.3))));
        let has_curve = loads.len() > HashSet::from_iter(loads.iter().map(|it| it.0)).len();
        if !(parts_a_group
            || has_curve && keys.iter().any(|&key| settings::is(self.key_name(key), "prompt_set")))
        {
            self.conditions = stated;
        }
    }

    /// Release 0.1 knew only the stated settings, and its names for groups are in people's campaign files.
    fn keep_former_names(&mut self, groups: &[Symbol], configs: &[Symbol], by: &[Key]) {
        let (keys, parts) = (grouping::choose(self, configs, by, None), self.groups.clone());
        let pairs =
            HashSet::from_iter(self.group_labels(&keys, true).into_iter().zip(groups.iter().copied()));
        self.groups = parts;
        let mut heirs: HashMap<Symbol, usize> = HashMap::default();
        pairs.iter().for_each(|pair| *heirs.entry(pair.0).or_default() += 1);
        let name = |symbol| self.strings.get(symbol).to_owned();
        self.former_names = pairs
            .iter()
            .filter(|pair| pair.0 != pair.1 && heirs[&pair.0] == 1)
            .map(|it| (name(it.1), name(it.0)))
            .collect();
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
        let mut keys =
            self.keys(|column| ["workload", "run", "date", "batch", "max_tokens"].contains(&column));
        keys.order_by_key(|&key| !settings::makes_groups(self.key_name(key)));
        let explain = |(group, row)| {
            let own =
                self.parts(&keys, &Vec::from_iter(keys.iter().map(|&key| self.value(row, key))), |_| true);
            let part = |shown: &str| {
                let is_it = |part: &&GroupPart| {
                    part.shown == shown || format!("{} {}", part.key, part.value) == shown
                };
                own.iter()
                    .find(is_it)
                    .map(|part| GroupPart { shown: shown.into(), ..part.clone() })
                    .unwrap_or_else(|| stated_part(shown))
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
        let is_found = matches!(key, Key::Tag(tag) if self.conditions.contains(&tag));
        let (key, text) = (self.key_name(key).to_owned(), self.value_text(value));
        let needs_key = (is_found && key != CONDITION)
            || BARE.contains(&&*text.to_lowercase())
            || self.value_number(value).is_some();
        GroupPart { shown: if needs_key { format!("{key} {text}") } else { text.clone() }, key, value: text }
    }
}
