//! What the sections share: a view of the analysis, and builders of tables and figures.

use std::collections::BTreeMap;

use super::cell::Cell;
use super::chart::{Axis, Chart, Ink, Mark, Scale, Series, WhiskerRow};
use super::document::{Block, Column, Figure, Section, Table};
use super::findings::findings;
use super::inks::Inks;
use super::names::Names;
use super::numbers::{self, Unit};
use crate::dataset::Finding;
use crate::dataset::words::{counted, quoted, thousands};
use crate::model::compare::Comparison;
use crate::model::{
    Analysis, ConfigResult, Estimate, FEWEST_RUNS, Metric, NoInterval, Over, Ranking, are_rivals,
};

/// A figure has at most so many panels.
pub(super) const MOST_PANELS: usize = 6;

pub(super) struct Page<'a> {
    pub analysis: &'a Analysis,
    pub names: Names,
    pub findings: Vec<Finding>,
    inks: Inks<'a>,
    groups: BTreeMap<&'a Option<String>, &'a [ConfigResult]>,
    /// Each config, by its group and name.
    places: BTreeMap<(&'a Option<String>, &'a str), usize>,
}

impl<'a> Page<'a> {
    pub fn new(analysis: &'a Analysis) -> Self {
        let places =
            analysis.configs.iter().zip(0..).map(|(it, at)| ((&it.group, &*it.levels.name), at)).collect();
        let names = Names::of(analysis);
        Self {
            analysis,
            findings: findings(&names, analysis),
            names,
            inks: Inks::of(&analysis.configs),
            groups: analysis
                .configs
                .chunk_by(|a, b| a.group == b.group)
                .map(|it| (&it[0].group, it))
                .collect(),
            places,
        }
    }

    pub fn ink(&self, name: &str) -> Ink {
        self.inks.config(name)
    }

    pub fn drafter_ink(&self, drafter: &str) -> Ink {
        self.inks.drafter(drafter)
    }

    /// The ranking of a group's configs by the figure that decides, else by tokens per round.
    pub fn ranking(&self, configs: &[ConfigResult]) -> Option<&'a Ranking> {
        let own = self.analysis.rankings.iter().filter(|it| it.group == configs[0].group);
        let fair = own.filter(|it| {
            (!it.metric.is_timed() || it.metric == configs[0].pace.decided_by)
                && self.are_rivals(&it.group, it.places.iter().map(|place| &place.config))
        });
        fair.max_by_key(|it| it.metric.is_timed())
    }

    /// The best of a group's configs that draft; without a ranking, the one that accepted most.
    pub fn recommended(&self, configs: &'a [ConfigResult]) -> Option<&'a ConfigResult> {
        let places = self.ranking(configs).into_iter().flat_map(|it| &it.places);
        let mut ranked = places.filter_map(|place| self.config(&configs[0].group, &place.config));
        let drafting = configs.iter().filter(|it| !it.baseline);
        ranked.find(|it| !it.baseline).or_else(|| drafting.max_by_key(|it| it.levels.accepted))
    }

    /// Whether the campaign file chose a group, or its condition, for the figures.
    pub fn is_asked_for(&self, group: &str) -> bool {
        let configs = self.groups.get(&Some(group.to_owned()));
        let condition = configs.map(|configs| super::names::joined(&configs[0].setup.condition));
        self.analysis.figure_groups.iter().any(|name| name == group || Some(name) == condition.as_ref())
    }

    pub fn has_groups(&self) -> bool {
        self.groups().nth(1).is_some()
    }

    pub fn config(&self, group: &Option<String>, name: &str) -> Option<&'a ConfigResult> {
        let places: &BTreeMap<(&Option<String>, &str), usize> = &self.places;
        places.get(&(group, name)).map(|&at| &self.analysis.configs[at])
    }

    pub fn group(&self, group: &Option<String>) -> &'a [ConfigResult] {
        self.groups.get(group).copied().unwrap_or_default()
    }

    pub fn baseline_of(&self, config: &ConfigResult) -> Option<&'a ConfigResult> {
        self.config(&config.group, config.pace.baseline_config.as_ref()?)
    }

    pub fn are_rivals<'n>(&self, group: &Option<String>, names: impl Iterator<Item = &'n String>) -> bool {
        are_rivals(&Vec::from_iter(names.filter_map(|name| Some(&self.config(group, name)?.measured))))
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
                _ if estimate.is_for_one_mix() => {
                    format!("{} {interval}, {units}, for this mix of workloads", self.interval_name())
                }
                _ => format!("{} {interval}, {units}", self.interval_name()),
            },
            None if estimate.no_interval() == Some(NoInterval::Stated) => "as stated".into(),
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
            let has_totals = estimates.iter().any(|it| it.over == Over::AssumedSpread);
            let from = if has_totals {
                numbers::scope(Over::AssumedSpread)
            } else {
                "from an assumed noise between runs"
            };
            return format!("Dashed whiskers are bounds {from}.{rest}");
        }
        // The captions of several groups become one.
        if self.has_groups() {
            return format!("Whiskers are {}s {}.", self.interval_name(), numbers::scope_of(most));
        }
        let from = if fewest.units < most.units {
            format!("{} to ", thousands(fewest.units as u64))
        } else {
            String::new()
        };
        format!(
            "Whiskers are {}s {} ({from}{}).",
            self.interval_name(),
            numbers::scope_of(most),
            numbers::units(most)
        )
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
    Block::Fold { summary: summary.into(), blocks }
}

pub(super) fn figure(
    id: &str,
    title: String,
    caption: impl IntoIterator<Item = String>,
    chart: Chart,
) -> Block {
    let caption = caption.into_iter().filter(|part| !part.is_empty()).collect();
    Block::Figure(Box::new(Figure { id: id.into(), title, caption, chart }))
}

/// For the caption of a figure that has no room for all.
pub(super) fn left_out(shown: usize, all: usize, noun: &str) -> Option<String> {
    (shown < all).then(|| {
        format!("This shows {shown} of {}; the tables in the appendix have all.", counted(all, noun))
    })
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
    let mut bare = Vec::from_iter(
        table.rows.iter_mut().flatten().filter(|it| it.remark.as_deref() == Some(numbers::NO_INTERVAL)),
    );
    if !bare.is_empty() {
        bare.iter_mut().for_each(|cell| cell.remark = None);
        table
            .notes
            .push("A figure without a range has no interval: there is too little data for one.".into());
    }
    table.in_one_unit()
}

pub(super) fn has_several_drafters(group: &[ConfigResult]) -> bool {
    let mut drafters = group.iter().filter(|it| !it.baseline).map(|it| &it.drafter);
    drafters.next().is_some_and(|first| drafters.any(|it| it != first))
}

/// At most so many of the items, spread evenly from the first to the last.
pub(super) fn spread<T>(items: Vec<T>, most: usize) -> Vec<T> {
    let last = items.len().saturating_sub(1);
    let is_kept = |index| (0..most).any(|step| index == step * last / (most - 1).max(1));
    items.into_iter().enumerate().filter(|it| last < most || is_kept(it.0)).map(|it| it.1).collect()
}

pub(super) fn axis(title: &str, scale: Scale, include: &[f64]) -> Axis {
    Axis { title: title.into(), scale, include: include.to_vec() }
}

/// Plain decoding gives 1, so that is where the axis starts.
pub(super) fn tokens_axis() -> Axis {
    axis("Tokens per round", Scale::Linear, &[1.0])
}

/// Where the marks are of both kinds, the caption has to say which are which.
pub(super) fn speedup_axis(metrics: impl IntoIterator<Item = Metric>) -> Axis {
    let title = match metrics.into_iter().any(|metric| metric == Metric::Throughput) {
        true => "Throughput gain (× no speculation)",
        false => "Per-user speed-up (× no speculation)",
    };
    axis(title, Scale::Linear, &[1.0])
}

pub(super) fn mark(label: &str, unit: Unit, estimate: &Estimate) -> Mark {
    Mark {
        value: estimate.value,
        interval: estimate.interval(),
        tentative: estimate.no_interval() == Some(NoInterval::Stated),
        is_assumed: estimate.is_assumed(),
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

/// The flag that splits on these keys.
pub(super) fn group_flag(keys: &[String]) -> String {
    quoted(&format!("--group {}", keys.join(",")))
}
