//! Joins what each group would show into one figure and one table of each kind.

use std::collections::BTreeSet;

use super::cell::{Cell, unknown};
use super::chart::{Chart, WhiskerRow, Whiskers};
use super::document::{Answer, Block, Column, Figure, Table};
use super::layout::{MOST_PANELS, Page, fold, left_out, spread};
use super::numbers::{capital, lower};
use crate::dataset::words::{counted, listed};
use crate::model::ConfigResult;
use crate::sorting::ShortList;

/// Whiskers of further groups are left to the table.
const MOST_WHISKERS: usize = 32;
/// A panel holds at least one part in so many of what the fullest holds.
const SMALLEST_SHARE: usize = 5;
/// So many of the groups' sentences are shown, and the rest are folded away.
const OPEN_SENTENCES: usize = 2;

impl<'a> Page<'a> {
    /// The blocks of all groups. Figures with one id become one, and so do tables with one title.
    pub fn by_group(&self, blocks_of: impl Fn(&'a [ConfigResult]) -> Vec<Block>) -> Vec<Block> {
        if let [only] = Vec::from_iter(self.groups())[..] {
            return blocks_of(only);
        }
        let (mut sentences, mut figures, mut tables) = (Vec::new(), Vec::new(), Vec::new());
        let (mut findings, mut others, mut groups) = (Vec::new(), Vec::new(), 0);
        for configs in self.groups() {
            let group = configs[0].group.as_deref().unwrap_or_default();
            let blocks = blocks_of(configs);
            groups += usize::from(!blocks.is_empty());
            for block in blocks {
                match block {
                    Block::Figure(it) => add(&mut figures, (it.id.clone(), it.chart.axes()), (group, *it)),
                    Block::Table(it) => {
                        add(&mut tables, it.title.clone(), (self.names.group_cell(Some(group)), it))
                    }
                    Block::Finding(answer) => findings.push(answer),
                    Block::Paragraph(text) => add(&mut sentences, (false, text), group),
                    Block::Caution(text) => add(&mut sentences, (true, text), group),
                    other => others.push(other),
                }
            }
        }
        let figures = figures.into_iter().map(|it| Block::Figure(Box::new(self.joined(it.1))));
        let tables = tables.into_iter().map(|it| Block::Table(stacked("Group", it.1)));
        self.told(findings, sentences, groups)
            .into_iter()
            .chain(figures)
            .chain(tables)
            .chain(others)
            .collect()
    }

    fn joined(&self, mut parts: Vec<(&str, Figure)>) -> Figure {
        let all = parts.len();
        match parts.iter().any(|(group, _)| self.is_asked_for(group)) {
            true => parts.retain(|(group, _)| self.is_asked_for(group)),
            false => keep_fullest(&mut parts),
        }
        let first = parts[0].1.clone();
        let mut caption = Vec::new();
        for part in parts.iter().flat_map(|it| &it.1.caption) {
            caption.extend((!caption.contains(part)).then(|| part.clone()));
        }
        caption.extend(left_out(parts.len(), all, "group"));
        let title = match &parts[..] {
            [(group, only)] => format!("{} {}", only.title, self.names.place(group)),
            _ if parts.len() == all && parts.iter().all(|it| it.1.title == first.title) => first.title,
            _ => first.chart.topic(),
        };
        let (mut panels, mut rows) = (Vec::new(), Vec::new());
        for (group, figure) in parts {
            let label = self.names.plain_group(group);
            match figure.chart {
                Chart::Plot(plot) => panels.push((label, plot)),
                Chart::Panels(own) => panels.extend(own),
                Chart::Whiskers(own) => rows.extend(own.rows.into_iter().zip(0..).map(|(row, index)| {
                    let own = row.heading.as_ref().map(|it| format!("{label}: {it}"));
                    WhiskerRow { heading: own.or((index == 0).then(|| label.clone())), ..row }
                })),
            }
        }
        let chart = match first.chart {
            Chart::Whiskers(chart) => Chart::Whiskers(Whiskers { rows, ..chart }),
            plot if panels.len() == 1 => plot,
            _ => Chart::Panels(panels),
        };
        Figure { id: first.id, title, caption, chart }
    }

    /// Each sentence once, with the groups that it holds in. A finding names its own. `true` marks a caution.
    fn told(
        &self,
        findings: Vec<Answer>,
        mut sentences: Vec<((bool, String), Vec<&str>)>,
        groups: usize,
    ) -> Vec<Block> {
        sentences.order_by_key(|it| !it.0.0);
        let placed = |((is_caution, text), owners): ((bool, String), Vec<&str>)| {
            let places = listed(owners.iter().map(|group| self.names.place(group)), 2);
            let text = if owners.len() >= groups.max(2) {
                text
            } else {
                capital(&format!("{places}, {}", lower(&text)))
            };
            if is_caution { Block::Caution(text) } else { Block::Paragraph(text) }
        };
        let mut open =
            Vec::from_iter(findings.into_iter().map(Block::Finding).chain(sentences.into_iter().map(placed)));
        let rest = open.split_off(open.len().min(OPEN_SENTENCES));
        open.extend((!rest.is_empty()).then(|| fold(counted(rest.len(), "more remark"), rest)));
        open
    }
}

fn add<K: PartialEq, T>(slots: &mut Vec<(K, Vec<T>)>, key: K, item: T) {
    match slots.iter_mut().find(|slot| slot.0 == key) {
        Some(slot) => slot.1.push(item),
        None => slots.push((key, vec![item])),
    }
}

/// The groups with the most to show are those that decide. Of equals, an even spread is kept.
fn keep_fullest(parts: &mut Vec<(&str, Figure)>) {
    let sizes = Vec::from_iter(parts.iter().map(|it| it.1.chart.size()));
    let mut falling = sizes.clone();
    falling.order_by(|a, b| b.cmp(a));
    let rows = |count: &usize| falling[..*count].iter().sum::<usize>();
    let is_whiskers = matches!(parts[0].1.chart, Chart::Whiskers(_));

    let worthy = falling.iter().filter(|&&size| is_whiskers || SMALLEST_SHARE * size >= falling[0]).count();
    let mut counts = 1..=MOST_PANELS.min(worthy);
    let count = counts.rfind(|count| !is_whiskers || rows(count) <= MOST_WHISKERS).unwrap_or(1);
    let least = falling[count - 1];
    let equals = Vec::from_iter((0..parts.len()).filter(|&index| sizes[index] == least));
    let chosen = BTreeSet::from_iter(spread(equals, count - sizes.iter().filter(|&&it| it > least).count()));
    let mut is_kept = (0..parts.len()).map(|index| sizes[index] > least || chosen.contains(&index));
    parts.retain(|_| is_kept.next() == Some(true));
}

/// One table with the columns of all, after one that tells whose each row is, unless all are one's.
pub(super) fn stacked(whose: &str, parts: Vec<(Cell, Table)>) -> Table {
    let mut all = Table::default();
    if parts.iter().any(|part| part.0 != unknown()) {
        all.columns.push(Column { title: whose.into(), numeric: false });
    }
    let first = all.columns.len();
    for (_, part) in &parts {
        let mut next = first;
        for column in &part.columns {
            let known = all.columns[first..].iter().position(|it| it.title == column.title);
            next = 1 + known.map_or_else(
                || {
                    all.columns.insert(next, column.clone());
                    next
                },
                |at| first + at,
            );
        }
    }

    for (owner, part) in parts {
        let place = |column: &Column| part.columns.iter().position(|it| it.title == column.title);
        let places = Vec::from_iter(all.columns[first..].iter().map(place));
        all.rows.extend(part.rows.iter().map(|row| {
            let cells = places.iter().map(|place| place.map_or_else(unknown, |at| row[at].clone()));
            Vec::from_iter((first == 1).then(|| owner.clone()).into_iter().chain(cells))
        }));
        for (known, own) in [(&mut all.notes, part.notes), (&mut all.remedies, part.remedies)] {
            own.into_iter().for_each(|note| known.extend((!known.contains(&note)).then_some(note)));
        }

        (all.title, all.is_detail) = (part.title, part.is_detail);
    }
    all.in_one_unit()
}
