//! What a page calls each config, drafter and group. `report.json` keeps the names that flags quote.

use std::collections::{BTreeMap, BTreeSet};

use super::cell::Value;
use super::chart::Chart;
use super::document::{Block, Document};
use crate::dataset::groups::JOINT;
use crate::dataset::prompt_sets::without_sizes;
use crate::dataset::settings::{self, PROMPT_LENGTH};
use crate::dataset::words::{counted, drafter_name, quoted};
use crate::model::breakdowns::Subject;
use crate::model::{Analysis, ConfigName, ConfigResult, GroupSetting, Measured, Setup};

/// A longer name is shortened where it can be.
const LONG: usize = 24;
const SEPARATORS: [char; 4] = ['-', '_', '/', ' '];

#[derive(Default)]
pub(super) struct Names {
    /// By the name as [`quoted`] writes it.
    labels: BTreeMap<String, Label>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Label {
    /// With backticks around what is a name, and none around words.
    text: String,
    /// For a group with a load, what takes the place of "in" and its name.
    place: Option<String>,
}

impl From<String> for Label {
    fn from(text: String) -> Self {
        Self { text, place: None }
    }
}

impl Names {
    pub fn of(analysis: &Analysis) -> Self {
        let mut names = Self::default();
        for label in analysis.labels.values() {
            names.add(label, as_words(label).into());
        }
        names.add_configs(analysis);
        names.add_drafters(analysis);
        names.keep_configs_apart(analysis);
        names.add_groups(analysis);
        names
    }

    fn add(&mut self, name: &str, label: Label) {
        self.labels.entry(quoted(name)).or_insert(label);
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
            self.add(name, if is_words { as_words(label) } else { quoted(label) }.into());
        }
    }

    fn add_drafters(&mut self, analysis: &Analysis) {
        let drafters = BTreeSet::from_iter(analysis.configs.iter().map(|it| it.drafter.as_str()));
        for config in analysis.configs.iter().filter(|it| it.drafter_assumed) {
            let own = drafter_name(&config.drafter);
            let text = match analysis.labels.get(&own) {
                Some(label) => as_words(label),
                None if drafters.iter().filter(|it| drafter_name(it) == own).count() > 1 => {
                    quoted(&config.drafter.replace('*', "N"))
                }
                None if own.is_empty() => "speculation".into(),
                None => quoted(&own),
            };
            self.add(&config.drafter, text.into());
            // `n4` says nothing but its depth.
            if let Some(depth) = config.whole_depth().filter(|_| own.is_empty() && analysis.metric.is_none())
            {
                self.add(&config.levels.name, quoted(&format!("depth {depth}")).into());
            }
        }
    }

    /// Configs of one group that would share a label keep their names.
    fn keep_configs_apart(&mut self, analysis: &Analysis) {
        for group in analysis.configs.chunk_by(|a, b| a.group == b.group) {
            let mut owners: BTreeMap<String, Vec<&str>> = BTreeMap::new();
            group
                .iter()
                .for_each(|it| owners.entry(self.label(&it.levels.name)).or_default().push(&it.levels.name));
            for name in owners.into_values().filter(|names| names.len() > 1).flatten() {
                self.labels.remove(&quoted(name));
            }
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
            (Some(label), _) => as_words(label),
            (_, Some(index)) => set_labels[index].clone(),
            _ if part.key == PROMPT_LENGTH => {
                format!("prompts of {}", counted(part.value.parse().unwrap_or(0u64), "token"))
            }
            _ if is_short && settings::is(&part.key, "model") => quoted(model_name(&part.value)),
            _ => quoted(&part.shown),
        };
        let label = |config: &ConfigResult, has_sets: bool| {
            if let Some(own) = analysis.labels.get(&joined(&config.setup.condition)) {
                return with_load(as_words(own), &config.setup);
            }
            let parts = config.setup.condition.iter().filter(|it| has_sets || !is_set(it));
            let parts = parts.filter(|part| {
                groups.iter().any(|it| !it.setup.condition.contains(part)) || groups.len() == 1
            });
            with_load(Vec::from_iter(parts.map(part_label)).join(JOINT), &config.setup)
        };
        // The shortest form that still tells all groups apart.
        let mut forms = [false, true]
            .into_iter()
            .map(|has_sets| Vec::from_iter(groups.iter().map(|it| label(it, has_sets))));
        let are_apart = |all: &Vec<Label>| {
            BTreeSet::from_iter(all.iter().filter(|it| !it.text.is_empty())).len() == all.len()
        };
        for (config, label) in groups.iter().zip(forms.find(are_apart).unwrap_or_default()) {
            config.group.iter().for_each(|group| self.add(group, label.clone()));
        }
        for setup in groups.iter().map(|it| &it.setup).filter(|it| !it.load_parts.is_empty()) {
            self.add(&joined(&setup.load_parts), with_load(String::new(), setup));
        }
        for parts in groups.iter().map(|it| &it.setup.condition).filter(|parts| !parts.is_empty()) {
            let own = analysis.labels.get(&joined(parts)).map(|label| as_words(label));
            self.add(
                &joined(parts),
                own.unwrap_or_else(|| Vec::from_iter(parts.iter().map(part_label)).join(JOINT)).into(),
            );
        }
    }

    /// For a figure, which has no markup.
    pub fn label(&self, name: &str) -> String {
        self.labels.get(&quoted(name)).map_or(name.into(), |label| label.text.replace('`', ""))
    }

    /// The text with a label in place of each name that has one.
    pub fn within(&self, text: &str) -> String {
        let (mut written, mut rest) = (String::new(), text);
        while let Some(start) = rest.find('`')
            && let Some(length) = rest[start + 1..].find('`')
        {
            let (name, after) = rest[start..].split_at(length + 2);
            written += &rest[..start];
            let label = self.labels.get(name);
            let preposition = [" in ", "In "].into_iter().find(|it| format!(" {written}").ends_with(it));
            match (label, preposition) {
                (Some(Label { place: Some(place), .. }), Some(preposition)) => {
                    written.truncate(written.len() - "in ".len());
                    written +=
                        &if preposition == "In " { super::numbers::capital(place) } else { place.clone() };
                }
                _ => written += label.map_or(name, |label| &label.text),
            }
            rest = after;
        }
        written + rest
    }

    pub fn apply(&self, document: &mut Document) {
        if self.labels.is_empty() {
            return;
        }
        let relabel = &|text: &mut String| *text = self.within(text);
        document.reading.iter_mut().for_each(relabel);
        for answer in &mut document.answers {
            [&mut answer.claim, &mut answer.detail].into_iter().for_each(relabel);
        }
        let mut overview = Vec::from_iter(document.overview.take().map(Block::Table));
        let sections = document.sections.iter_mut().flat_map(|section| &mut section.blocks);
        overview.iter_mut().chain(sections).for_each(|block| self.apply_to(block));
        if let Some(Block::Table(table)) = overview.pop() {
            document.overview = Some(table);
        }
    }

    pub fn apply_to(&self, block: &mut Block) {
        let relabel = |text: &mut String| *text = self.within(text);
        let rename = |text: &mut String| *text = self.label(text);
        match block {
            Block::Heading(text) | Block::Paragraph(text) | Block::Caution(text) => relabel(text),
            Block::List(items) => items.iter_mut().for_each(relabel),
            Block::Command(_) | Block::Prose(_) => {}
            Block::Table(table) => {
                let titles = table.columns.iter_mut().map(|column| &mut column.title);
                let cells = table.rows.iter_mut().flatten().filter_map(|cell| match &mut cell.value {
                    Value::Text(text) => Some(text),
                    _ => None,
                });
                titles.chain(cells).chain(&mut table.notes).chain([&mut table.title]).for_each(relabel);
                for cell in table.rows.iter_mut().flatten().filter(|cell| cell.remark.is_some()) {
                    let label = cell.text();
                    cell.remark.take_if(|remark| quoted(remark) == label);
                }
            }
            Block::Figure(figure) => {
                [&mut figure.title, &mut figure.caption].into_iter().for_each(relabel);
                if let Chart::Whiskers(chart) = &mut figure.chart {
                    chart
                        .rows
                        .iter_mut()
                        .flat_map(|it| it.heading.iter_mut().chain([&mut it.label]))
                        .for_each(rename);
                }
                figure.chart.series_mut().filter_map(|series| series.name.as_mut()).for_each(rename);
            }
            Block::Fold { summary, blocks } => {
                relabel(summary);
                blocks.iter_mut().for_each(|block| self.apply_to(block));
            }
        }
    }
}

/// A config's name for a sentence, with its group where there are several.
pub(super) fn quoted_in(name: &str, group: Option<&str>) -> String {
    group.map_or_else(|| quoted(name), |group| format!("{} in {}", quoted(name), quoted(group)))
}

impl Measured {
    pub(super) fn quoted(&self) -> String {
        quoted_in(&self.levels.name, self.group.as_deref())
    }
}

impl ConfigName {
    pub(super) fn quoted(&self) -> String {
        quoted_in(&self.name, self.group.as_deref())
    }
}

impl Subject {
    pub(super) fn quoted(&self) -> String {
        quoted_in(&self.config, self.setting.as_deref())
    }
}

/// The name that some parts of a group make.
pub(super) fn joined(parts: &[GroupSetting]) -> String {
    Vec::from_iter(parts.iter().map(|it| it.shown.as_str())).join(JOINT)
}

/// Prompt sets go by their files, where those have short names that tell them apart, and otherwise by number.
fn set_labels(sets: &[&GroupSetting]) -> Vec<String> {
    let files = Vec::from_iter(sets.iter().filter_map(|set| without_sizes(&set.value)));
    let distinct = BTreeSet::from_iter(files.iter().copied());
    let is_long = |name: &&str| name.chars().count() > LONG;
    let trimmed = distinct.iter().any(is_long).then(|| without_shared_ends(&distinct)).flatten();
    let short = BTreeMap::from_iter(distinct.iter().zip(trimmed.unwrap_or(Vec::from_iter(distinct.clone()))));
    match distinct.len() == sets.len() && !short.values().any(is_long) {
        true => files.iter().map(|file| quoted(short[file])).collect(),
        false => (1..=sets.len()).map(|number| format!("prompt set {number}")).collect(),
    }
}

/// A user's label is words, and is not set as a name.
fn as_words(label: &str) -> String {
    quoted(label).replace('`', "")
}

fn with_load(condition: String, setup: &Setup) -> Label {
    let words = |part: &GroupSetting| match (part.value.parse::<f64>(), settings::is(&part.key, "batch")) {
        (Ok(count), true) => users(count),
        (Ok(rate), _) if settings::is(&part.key, "request_rate") => requests_a_second(rate),
        _ => quoted(&part.shown),
    };
    let load = Vec::from_iter(setup.load_parts.iter().map(words)).join(" and ");
    match (condition.is_empty(), load.is_empty()) {
        (_, true) => condition.into(),
        (true, _) => Label { place: Some(format!("with {load}")), text: load },
        _ => {
            Label { place: Some(format!("on {condition} with {load}")), text: format!("{condition}, {load}") }
        }
    }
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
