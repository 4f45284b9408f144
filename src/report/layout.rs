//! What the sections share: each config's colour and marker, and builders of tables, figures and groups.

use super::cell::Cell;
use super::chart::{Axis, Chart, Ink, Mark, Scale, Series, WhiskerRow};
use super::document::{Block, Column, Figure, Section, Table};
use super::numbers::{self, Unit};
use crate::dataset::words::{quoted, thousands};
use crate::model::compare::Comparison;
use crate::model::{Analysis, ConfigResult, Estimate, FEWEST_RUNS, NoInterval, Over, are_rivals};

/// With more groups than this, all but the first are folded away.
const OPEN_GROUPS: usize = 3;
/// A section gives at most so many groups or conditions figures of their own.
pub(super) const MOST_PANELS: usize = 6;

pub(super) struct Page<'a> {
    pub analysis: &'a Analysis,
    /// The names of the configs that draft, in the order of their inks.
    inked: Vec<&'a str>,
}

impl<'a> Page<'a> {
    pub fn new(analysis: &'a Analysis) -> Self {
        let mut configs: Vec<_> = analysis.configs.iter().filter(|config| !config.baseline).collect();
        // Sorted over all groups, so that inks follow depth even if the first group lacks some depths.
        configs.sort_by(|a, b| {
            a.drafter
                .cmp(&b.drafter)
                .then(a.depth_setting.unwrap_or(0.0).total_cmp(&b.depth_setting.unwrap_or(0.0)))
        });
        let mut inked = Vec::new();
        for name in configs.iter().map(|config| config.levels.name.as_str()) {
            if !inked.contains(&name) {
                inked.push(name);
            }
        }
        Self { analysis, inked }
    }

    pub fn ink(&self, name: &str) -> Ink {
        self.inked.iter().position(|&known| known == name).map_or(Ink::Neutral, Ink::Config)
    }

    /// A drafter is drawn in the ink of its shallowest config.
    pub fn drafter_ink(&self, configs: &[ConfigResult], drafter: &str) -> Ink {
        configs
            .iter()
            .find(|config| config.drafter == drafter)
            .map_or(Ink::Neutral, |it| self.ink(&it.levels.name))
    }

    pub fn config(&self, group: &Option<String>, name: &str) -> Option<&'a ConfigResult> {
        self.analysis.configs.iter().find(|config| &config.group == group && config.levels.name == name)
    }

    pub fn baseline_of(&self, config: &ConfigResult) -> Option<&'a ConfigResult> {
        self.config(&config.group, config.pace.baseline_config.as_ref()?)
    }

    pub fn are_rivals<'n>(&self, group: &Option<String>, names: impl Iterator<Item = &'n String>) -> bool {
        are_rivals(&Vec::from_iter(names.filter_map(|name| self.config(group, name))))
    }

    pub fn groups(&self) -> impl Iterator<Item = &'a [ConfigResult]> + use<'a> {
        self.analysis.configs.chunk_by(|a, b| a.group == b.group)
    }

    pub fn drafting(&self) -> impl Iterator<Item = &'a ConfigResult> + use<'a> {
        self.analysis.configs.iter().filter(|config| !config.baseline)
    }

    /// The comparisons of each candidate with its base, in the configs' order.
    pub fn pairs(&self) -> Vec<Vec<&'a Comparison>> {
        let mut pairs: Vec<Vec<&Comparison>> = Vec::new();
        for comparison in &self.analysis.comparisons {
            let key = |it: &'a Comparison| (&it.group, &it.base, &it.candidate);
            match pairs.iter_mut().find(|pair| key(pair[0]) == key(comparison)) {
                Some(pair) => pair.push(comparison),
                None => pairs.push(vec![comparison]),
            }
        }
        pairs
    }

    /// `95% interval`.
    pub fn interval_name(&self) -> String {
        format!("{} interval", numbers::confidence(self.analysis.resampling.confidence))
    }

    /// `95% interval 2.05 to 5.60, 10 prompts`, or why there is none.
    pub fn support(&self, unit: Unit, estimate: &Estimate) -> String {
        self.support_from(unit, estimate, &numbers::units(estimate))
    }

    /// `−4.1%, 95% interval −6.0% to −2.2%, 40 prompts`.
    pub fn change(&self, ratio: &Estimate) -> String {
        format!("{}, {}", Unit::Change.value(ratio), self.support(Unit::Change, ratio))
    }

    /// As [`Self::support`], with other words for what the estimate rests on.
    pub fn support_from(&self, unit: Unit, estimate: &Estimate, units: &str) -> String {
        match unit.interval(estimate) {
            Some(interval) => match estimate.over {
                Over::Runs if estimate.units < FEWEST_RUNS => {
                    format!("{interval} by an assumed noise between runs, {units}")
                }
                Over::Runs => format!("{} {interval} from run to run, {units}", self.interval_name()),
                Over::AssumedSpread => format!("{interval} by an assumed spread, {units}"),
                Over::Time => format!("{} {interval} over time, {units}", self.interval_name()),
                _ => format!("{} {interval}, {units}", self.interval_name()),
            },
            None if estimate.no_interval == Some(NoInterval::Stated) => "as stated".into(),
            None => format!("{}, {units}", numbers::why_no_interval(estimate).unwrap_or("exactly")),
        }
    }

    /// The caption's sentence on what whiskers are and what stands behind them.
    pub fn whiskers<'e>(&self, estimates: impl IntoIterator<Item = &'e Estimate>) -> String {
        let estimates: Vec<_> = estimates.into_iter().filter(|it| it.interval().is_some()).collect();
        let (Some(fewest), Some(most)) =
            (estimates.iter().min_by_key(|it| it.units), estimates.iter().max_by_key(|it| it.units))
        else {
            return "There is too little data for intervals.".into();
        };
        let is_assumed = |it: &&Estimate| it.is_assumed();
        if estimates.iter().any(is_assumed) {
            let rest = format!(" The others are {}s.", self.interval_name());
            let rest = if estimates.iter().all(is_assumed) { "" } else { &rest };
            return format!("Dashed whiskers are bounds {}.{rest}", numbers::scope(Over::AssumedSpread));
        }
        let from = if fewest.units < most.units {
            format!("{} to ", thousands(fewest.units as u64))
        } else {
            String::new()
        };
        format!(
            "Whiskers are {}s {} ({from}{}).",
            self.interval_name(),
            numbers::scope(most.over),
            numbers::units(most)
        )
    }

    /// The blocks of each group that has any, under its name where there are several groups.
    /// Of many groups, a few that are spread evenly over them.
    pub fn by_group(&self, blocks_of: impl Fn(&'a [ConfigResult]) -> Vec<Block>) -> Vec<Block> {
        let groups = Vec::from_iter(self.groups());
        let is_spread =
            |index| (0..MOST_PANELS).any(|step| index == step * (groups.len() - 1) / (MOST_PANELS - 1));
        let mut order = Vec::from_iter(0..groups.len());
        order.sort_by_key(|&index| !is_spread(index));
        let mut order = order.into_iter();
        let built = order.by_ref().map(|index| (index, blocks_of(groups[index])));
        let mut parts = Vec::from_iter(built.filter(|it| !it.1.is_empty()).take(MOST_PANELS));
        parts.sort_by_key(|it| it.0);
        let rest = order.next().map(|_| {
            Block::Paragraph(format!(
                "This section shows {MOST_PANELS} of {} groups. `report.json` has the rest, and `--where` picks others.",
                thousands(groups.len() as u64)
            ))
        });
        let open = if parts.len() <= OPEN_GROUPS { OPEN_GROUPS } else { 1 };
        let titled = |(index, (at, blocks)): (usize, (usize, Vec<Block>))| match &groups[at][0].group {
            None => blocks,
            Some(name) if index < open => {
                [vec![Block::Heading(format!("Group {}", quoted(name)))], blocks].concat()
            }
            Some(name) => {
                vec![Block::Fold { summary: format!("Group {}", quoted(name)), blocks, is_heading: true }]
            }
        };
        rest.into_iter().chain(parts.into_iter().enumerate().flat_map(titled)).collect()
    }
}

/// A section that a report can have.
pub(super) struct SectionKind {
    /// The anchor, the start of its CSV files' names, and its name in a campaign file.
    pub id: &'static str,
    pub title: &'static str,
    /// Its content. A section with none is left out.
    pub blocks: fn(&Page) -> Vec<Block>,
    /// Another title, where the usual one does not suit the data.
    pub other_title: fn(&Page) -> Option<&'static str>,
}

impl SectionKind {
    pub const fn new(id: &'static str, title: &'static str, blocks: fn(&Page) -> Vec<Block>) -> Self {
        Self { id, title, blocks, other_title: |_| None }
    }

    pub fn build(&self, page: &Page) -> Option<Section> {
        let (title, blocks) = ((self.other_title)(page).unwrap_or(self.title), (self.blocks)(page));
        (!blocks.is_empty()).then_some(Section { id: self.id, title, blocks })
    }
}

pub(super) fn fold(summary: impl Into<String>, blocks: Vec<Block>) -> Block {
    Block::Fold { summary: summary.into(), blocks, is_heading: false }
}

pub(super) fn figure(id: &str, title: String, caption: String, chart: Chart) -> Block {
    Block::Figure(Box::new(Figure { id: id.into(), title, caption, chart }))
}

/// A table without the columns that hold nothing. Each cell comes with its column's title.
/// The first `labels` columns hold words, and the rest numbers.
pub(super) fn table<T: Into<String>>(
    labels: usize,
    rows: impl IntoIterator<Item = impl IntoIterator<Item = (T, Cell)>>,
) -> Table {
    let mut table = Table::default();
    for row in rows {
        let (titles, cells): (Vec<_>, _) = row.into_iter().unzip();
        let column = |(title, index): (T, usize)| Column { title: title.into(), numeric: index >= labels };
        table.columns = titles.into_iter().zip(0..).map(column).collect();
        table.rows.push(cells);
    }
    for column in (0..table.columns.len()).rev() {
        if table.rows.iter().all(|row| row[column] == Cell::default()) {
            table.columns.remove(column);
            table.rows.iter_mut().for_each(|row| drop(row.remove(column)));
        }
    }
    table
}

pub(super) fn axis(title: &str, scale: Scale, include: &[f64]) -> Axis {
    Axis { title: title.into(), scale, include: include.to_vec() }
}

/// Plain decoding gives 1, so that is where the axis starts.
pub(super) fn tokens_axis() -> Axis {
    axis("Tokens per round", Scale::Linear, &[1.0])
}

pub(super) fn mark(label: &str, unit: Unit, estimate: &Estimate) -> Mark {
    Mark {
        value: estimate.value,
        interval: estimate.interval(),
        tentative: estimate.no_interval == Some(NoInterval::Stated) || estimate.is_assumed(),
        tooltip: format!("{label}: {}", unit.full(estimate)),
    }
}

pub(super) fn whisker(label: &str, ink: Ink, unit: Unit, estimate: &Estimate) -> WhiskerRow {
    let mark = mark(label, unit, estimate);
    WhiskerRow { heading: None, label: label.into(), ink, mark, value_text: unit.full(estimate) }
}

/// Marks joined by a solid line.
pub(super) fn line(name: &str, ink: Ink, marks: Vec<(f64, Mark)>) -> Series {
    let line = marks.iter().map(|(x, mark)| (*x, mark.value)).collect();
    Series { name: Some(name.into()), ink, line, marks, ..Series::default() }
}

/// Marks joined by a dashed line.
pub(super) fn dashed_line(name: &str, ink: Ink, marks: Vec<(f64, Mark)>) -> Series {
    let solid = line(name, ink, marks);
    Series { dashed_line: solid.line, line: Vec::new(), ..solid }
}

/// The words that name a group after a config; empty where there is only one group.
pub(super) fn in_group(group: &Option<String>) -> String {
    group.as_ref().map_or(String::new(), |group| format!(" in {}", quoted(group)))
}

/// The flag that splits on these keys.
pub(super) fn group_flag(keys: &[String]) -> String {
    quoted(&format!("--group {}", keys.join(",")))
}
