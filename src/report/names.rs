//! What a page calls each config, drafter and group. `report.json` keeps the names that flags quote.

use std::collections::{BTreeMap, BTreeSet};

use super::cell::{Cell, text, unknown};
use crate::dataset::groups::JOINT;
use crate::dataset::prompt_sets::without_sizes;
use crate::dataset::settings::{self, PROMPT_LENGTH};
use crate::dataset::words::{counted, drafter_name, printable, quoted};
use crate::model::breakdowns::Subject;
use crate::model::{Analysis, ConfigName, ConfigResult, GroupSetting, Measured, Setup};

/// A longer name is shortened where it can be.
const LONG: usize = 24;
const SEPARATORS: [char; 4] = ['-', '_', '/', ' '];

/// A sentence asks for a name by its kind when it is written, so a workload never takes a config's label. The default
/// calls everything as the files do.
#[derive(Default)]
pub(crate) struct Names {
    configs: BTreeMap<String, Label>,
    drafters: BTreeMap<String, Label>,
    /// Groups, and the conditions and loads that make them up.
    groups: BTreeMap<String, Label>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Span {
    Words(String),
    /// As the files have it, and so set as code.
    Name(String),
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Label {
    spans: Vec<Span>,
    /// The load that it ends with, as in `8 users`.
    load: Vec<Span>,
}

fn written(spans: &[Span]) -> String {
    let write = |span: &Span| match span {
        Span::Words(words) => {
            words.chars().map(|c| if c == '`' { '\u{2cb}' } else { printable(c) }).collect()
        }
        Span::Name(name) => quoted(name),
    };
    spans.iter().map(write).collect()
}

fn joined_by(parts: impl IntoIterator<Item = Span>, joint: &str) -> Vec<Span> {
    parts.into_iter().flat_map(|part| [Span::Words(joint.into()), part]).skip(1).collect()
}

impl From<Span> for Label {
    fn from(span: Span) -> Self {
        Self { spans: vec![span], load: Vec::new() }
    }
}

impl Label {
    fn of(labels: &BTreeMap<String, Label>, name: &str) -> Self {
        labels.get(name).cloned().unwrap_or_else(|| Span::Name(name.into()).into())
    }

    fn spans(&self) -> Vec<Span> {
        let comma = (!self.spans.is_empty() && !self.load.is_empty()).then(|| Span::Words(", ".into()));
        self.spans.iter().cloned().chain(comma).chain(self.load.clone()).collect()
    }

    fn written(&self) -> String {
        written(&self.spans())
    }

    /// For a figure, which has no markup.
    fn plain(&self) -> String {
        self.spans().into_iter().map(|(Span::Words(text) | Span::Name(text))| text).collect()
    }
}

impl Names {
    pub fn config(&self, name: &str) -> String {
        Label::of(&self.configs, name).written()
    }

    pub fn drafter(&self, name: &str) -> String {
        Label::of(&self.drafters, name).written()
    }

    pub fn group(&self, name: &str) -> String {
        Label::of(&self.groups, name).written()
    }

    pub fn plain_config(&self, name: &str) -> String {
        Label::of(&self.configs, name).plain()
    }

    pub fn plain_drafter(&self, name: &str) -> String {
        Label::of(&self.drafters, name).plain()
    }

    pub fn plain_group(&self, name: &str) -> String {
        Label::of(&self.groups, name).plain()
    }

    pub fn config_cell(&self, name: Option<&str>) -> Cell {
        name.map_or_else(unknown, |name| text(self.config(name)))
    }

    pub fn drafter_cell(&self, name: Option<&str>) -> Cell {
        name.map_or_else(unknown, |name| text(self.drafter(name)))
    }

    pub fn group_cell(&self, name: Option<&str>) -> Cell {
        name.map_or_else(unknown, |name| text(self.group(name)))
    }

    /// `in `chat``, `with 8 users` or `on `chat` with 8 users`.
    pub fn place(&self, group: &str) -> String {
        let Label { spans, load } = Label::of(&self.groups, group);
        match (written(&spans), written(&load)) {
            (condition, load) if load.is_empty() => format!("in {condition}"),
            (condition, load) if condition.is_empty() => format!("with {load}"),
            (condition, load) => format!("on {condition} with {load}"),
        }
    }

    /// Those words after a space; nothing where there is only one group.
    pub fn in_group(&self, group: &Option<String>) -> String {
        group.as_ref().map_or(String::new(), |group| format!(" {}", self.place(group)))
    }

    /// A config, with its group where there are several.
    pub fn config_in(&self, name: &str, group: Option<&str>) -> String {
        self.config(name) + &self.in_group(&group.map(str::to_owned))
    }

    pub fn of(analysis: &Analysis) -> Self {
        let users_own = BTreeMap::from_iter(
            analysis.labels.values().map(|it| (it.clone(), Span::Words(it.clone()).into())),
        );
        let mut names = Self { configs: users_own.clone(), drafters: users_own.clone(), groups: users_own };
        names.add_configs(analysis);
        names.add_drafters(analysis);
        names.keep_configs_apart(analysis);
        names.add_groups(analysis);
        names
    }

    /// A name that spells out the whole run gives way to its drafter and depth, or loses what all names share.
    fn add_configs(&mut self, analysis: &Analysis) {
        let all = BTreeSet::from_iter(analysis.configs.iter().map(|it| it.levels.name.as_str()));
        let is_long = |name: &str| name.chars().count() > LONG || name.contains('/') || name.contains("--");
        let mut described: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for config in &analysis.configs {
            let name = config.levels.name.as_str();
            let repeats =
                config.setup.condition.iter().any(|part| name.contains(&part.value) && name != part.value);
            let has_own_drafter = analysis.labels.values().any(|label| *label == config.drafter);
            let is_wordy = is_long(name) || (repeats || has_own_drafter) && !config.baseline;
            let is_arm = analysis.metric.is_some();
            described.entry(name).or_default().insert(if is_wordy && !is_arm {
                &config.setup.label
            } else {
                name
            });
        }
        let trimmed = all.iter().any(|name| is_long(name)).then(|| without_shared_ends(&all)).flatten();
        for (index, (name, labels)) in described.into_iter().enumerate() {
            let label = match (Vec::from_iter(labels), &trimmed) {
                (only, _) if only.len() == 1 && only[0] != name => only[0],
                (_, Some(trimmed)) => trimmed[index],
                _ => continue,
            };
            let is_words = analysis.labels.values().any(|own| label.starts_with(own.as_str()));
            let span = if is_words { Span::Words } else { Span::Name };
            add(&mut self.configs, name, span(label.into()).into());
        }
    }

    fn add_drafters(&mut self, analysis: &Analysis) {
        let drafters = BTreeSet::from_iter(analysis.configs.iter().map(|it| it.drafter.as_str()));
        for config in analysis.configs.iter().filter(|it| it.drafter_assumed) {
            let own = drafter_name(&config.drafter);
            let span = match analysis.labels.get(&own) {
                Some(label) => Span::Words(label.clone()),
                None if drafters.iter().filter(|it| drafter_name(it) == own).count() > 1 => {
                    Span::Name(config.drafter.replace('*', "N"))
                }
                None if own.is_empty() => Span::Words("speculation".into()),
                None => Span::Name(own.clone()),
            };
            add(&mut self.drafters, &config.drafter, span.into());
            // `n4` says nothing but its depth.
            if let Some(depth) = config.whole_depth().filter(|_| own.is_empty() && analysis.metric.is_none())
            {
                add(&mut self.configs, &config.levels.name, Span::Name(format!("depth {depth}")).into());
            }
        }
    }

    /// Configs of one group that would share a label keep their names.
    fn keep_configs_apart(&mut self, analysis: &Analysis) {
        for group in analysis.configs.chunk_by(|a, b| a.group == b.group) {
            let mut owners: BTreeMap<String, Vec<&str>> = BTreeMap::new();
            group.iter().for_each(|it| {
                owners.entry(self.plain_config(&it.levels.name)).or_default().push(&it.levels.name)
            });
            for name in owners.into_values().filter(|names| names.len() > 1).flatten() {
                self.configs.remove(name);
            }
        }
        // A drafter that is known only by its one config goes by that config's label.
        for config in analysis.configs.iter().filter(|it| it.drafter == it.levels.name) {
            self.drafters.extend(
                self.configs.get(&config.drafter).map(|label| (config.drafter.clone(), label.clone())),
            );
        }
    }

    fn add_groups(&mut self, analysis: &Analysis) {
        let groups = Vec::from_iter(analysis.configs.chunk_by(|a, b| a.group == b.group).map(|it| &it[0]));
        let is_set = |part: &GroupSetting| settings::is(&part.key, "prompt_set");
        let mut sets = Vec::new();
        for part in groups.iter().flat_map(|it| &it.setup.condition).filter(|part| is_set(part)) {
            sets.extend((!sets.contains(&part)).then_some(part));
        }
        let set_labels = set_labels(&sets);
        let parts = groups.iter().flat_map(|it| &it.setup.condition);
        let models =
            BTreeSet::from_iter(parts.filter(|it| settings::is(&it.key, "model")).map(|it| &it.value));
        let is_short = BTreeSet::from_iter(models.iter().map(|it| model_name(it))).len() == models.len();
        let part_label = |part: &GroupSetting| match (
            analysis.labels.get(&part.shown),
            sets.iter().position(|&it| it == part),
        ) {
            (Some(label), _) => Span::Words(label.clone()),
            (_, Some(index)) => set_labels[index].clone(),
            _ if part.key == PROMPT_LENGTH => {
                Span::Words(format!("prompts of {}", counted(part.value.parse().unwrap_or(0u64), "token")))
            }
            _ if is_short && settings::is(&part.key, "model") => Span::Name(model_name(&part.value).into()),
            _ => Span::Name(part.shown.clone()),
        };
        let label = |config: &ConfigResult, has_sets: bool| {
            if let Some(own) = analysis.labels.get(&joined(&config.setup.condition)) {
                return with_load(vec![Span::Words(own.clone())], &config.setup);
            }
            let parts = config.setup.condition.iter().filter(|it| has_sets || !is_set(it));
            let parts = parts.filter(|part| {
                groups.iter().any(|it| !it.setup.condition.contains(part)) || groups.len() == 1
            });
            with_load(joined_by(parts.map(part_label), JOINT), &config.setup)
        };
        // The shortest form that still distinguishes all groups.
        let mut forms = [false, true]
            .into_iter()
            .map(|has_sets| Vec::from_iter(groups.iter().map(|it| label(it, has_sets))));
        let are_apart = |all: &Vec<Label>| {
            BTreeSet::from_iter(all.iter().filter(|it| **it != Label::default())).len() == all.len()
        };
        for (config, label) in groups.iter().zip(forms.find(are_apart).unwrap_or_default()) {
            config.group.iter().for_each(|group| add(&mut self.groups, group, label.clone()));
        }
        for setup in groups.iter().map(|it| &it.setup).filter(|it| !it.load_parts.is_empty()) {
            add(&mut self.groups, &joined(&setup.load_parts), with_load(Vec::new(), setup));
        }
        for parts in groups.iter().map(|it| &it.setup.condition).filter(|parts| !parts.is_empty()) {
            let own = analysis.labels.get(&joined(parts)).map(|label| vec![Span::Words(label.clone())]);
            let spans = own.unwrap_or_else(|| joined_by(parts.iter().map(part_label), JOINT));
            add(&mut self.groups, &joined(parts), Label { spans, load: Vec::new() });
        }
    }
}

/// The first label for a name stands.
fn add(labels: &mut BTreeMap<String, Label>, name: &str, label: Label) {
    labels.entry(name.into()).or_insert(label);
}

impl Measured {
    pub(super) fn called(&self, naming: &Names) -> String {
        naming.config_in(&self.levels.name, self.group.as_deref())
    }
}

impl ConfigName {
    pub(super) fn called(&self, naming: &Names) -> String {
        naming.config_in(&self.name, self.group.as_deref())
    }
}

impl Subject {
    pub(super) fn called(&self, naming: &Names) -> String {
        naming.config_in(&self.config, self.setting.as_deref())
    }
}

/// The name that some parts of a group make.
pub(super) fn joined(parts: &[GroupSetting]) -> String {
    Vec::from_iter(parts.iter().map(|it| it.shown.as_str())).join(JOINT)
}

/// Prompt sets go by their files, where those have short names that distinguish them, and otherwise by number.
fn set_labels(sets: &[&GroupSetting]) -> Vec<Span> {
    let files = Vec::from_iter(sets.iter().filter_map(|set| without_sizes(&set.value)));
    let distinct = BTreeSet::from_iter(files.iter().copied());
    let is_long = |name: &&str| name.chars().count() > LONG;
    let trimmed = distinct.iter().any(is_long).then(|| without_shared_ends(&distinct)).flatten();
    let short = BTreeMap::from_iter(distinct.iter().zip(trimmed.unwrap_or(Vec::from_iter(distinct.clone()))));
    match distinct.len() == sets.len() && !short.values().any(is_long) {
        true => files.iter().map(|file| Span::Name(short[file].into())).collect(),
        false => (1..=sets.len()).map(|number| Span::Words(format!("prompt set {number}"))).collect(),
    }
}

fn with_load(condition: Vec<Span>, setup: &Setup) -> Label {
    let words = |part: &GroupSetting| match (part.value.parse::<f64>(), settings::is(&part.key, "batch")) {
        (Ok(count), true) => Span::Words(users(count)),
        (Ok(rate), _) if settings::is(&part.key, "request_rate") => Span::Words(requests_a_second(rate)),
        _ => Span::Name(part.shown.clone()),
    };
    Label { spans: condition, load: joined_by(setup.load_parts.iter().map(words), " and ") }
}

pub(super) fn users(count: f64) -> String {
    counted(count as u64, "user")
}

pub(super) fn requests_a_second(rate: f64) -> String {
    match rate {
        f64::INFINITY => "an unlimited rate".into(),
        _ => format!("{rate} request{} a second", if rate == 1.0 { "" } else { "s" }),
    }
}

/// A model without its folders or its publisher.
pub(super) fn model_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(path).trim_end_matches(".gguf")
}

/// The names without the words that all begin or end with, unless that leaves one without a letter.
fn without_shared_ends<'n>(names: &BTreeSet<&'n str>) -> Option<Vec<&'n str>> {
    let mut names = Vec::from_iter(names.iter().copied());
    (names.len() > 1).then_some(())?;
    type Cut = for<'t> fn(&'t str) -> Option<(&'t str, &'t str)>;
    let cuts: [Cut; 2] =
        [|name| name.split_once(SEPARATORS), |name| name.rsplit_once(SEPARATORS).map(|it| (it.1, it.0))];
    for cut in cuts {
        while let Some(parts) = names.iter().map(|name| cut(name)).collect::<Option<Vec<_>>>()
            && parts.iter().all(|it| {
                it.0 == parts[0].0
                    && it.1.contains(char::is_alphabetic)
                    && !it.0.contains(['(', ')', ','])
                    && !it.1.ends_with(',')
            })
        {
            names = Vec::from_iter(parts.iter().map(|it| it.1));
        }
    }
    (BTreeSet::from_iter(&names).len() == names.len()).then_some(names)
}
