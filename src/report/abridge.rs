//! Decides what a page shows, what it folds away, and what it leaves to `tables/`.

use std::collections::BTreeSet;

use super::chart::Chart;
use super::document::{Block, Document, Figure, Section, Table};
use super::layout::{fold, spread};
use super::numbers::lower;
use super::sections::{data, method};
use crate::dataset::words::{counted, listed, quoted};

/// A section with no open figure shows its table up to so many rows.
const OPEN_ROWS: usize = 8;
/// A figure of more whiskers is taller than half a screen.
const OPEN_WHISKERS: usize = 14;
const MOST_OVERVIEW_ROWS: usize = 24;
const MOST_NOTES: usize = 8;

/// The most rows that a format holds, of a section's own table and of a detail.
#[derive(Clone, Copy)]
pub(super) struct Room(usize, usize);

impl Room {
    /// A page can sort a long table.
    pub const HTML: Self = Self(400, 100);
    pub const MARKDOWN: Self = Self(60, 30);
}

/// The document as a page shows it, and the id of the figure for its first screen.
pub(super) fn abridged(document: &Document, room: Room) -> (Document, Option<String>) {
    let mut page = document.clone();
    let lead = leading_figure(document).map(|figure| figure.id.clone());
    page.overview = document.overview.as_ref().map(thinned);
    move_flags(&mut page);
    let mut waiting = lead.clone();
    for section in &mut page.sections {
        let blocks = std::mem::take(&mut section.blocks);
        let mut shaping = Shaping {
            id: section.id,
            room,
            lead: &mut waiting,
            tables: 0,
            has_figure: false,
            has_table: false,
            left_out: Vec::new(),
        };
        section.blocks = shaping.shape(blocks, false);
        let pointer =
            format!("Too long for this page: {}.", listed(shaping.left_out.iter().cloned(), usize::MAX));
        section.blocks.extend((!shaping.left_out.is_empty()).then_some(Block::Paragraph(pointer)));
    }
    (page, lead)
}

/// The first screen's table. Of too many rows it keeps those where the second column, the winner, changes.
pub(super) fn thinned(overview: &Table) -> Table {
    let (mut table, all) = (overview.clone(), overview.rows.len());
    // A comparison's table has no title, and every row of it is a verdict.
    if all > MOST_OVERVIEW_ROWS && !overview.title.is_empty() {
        let runs = overview.rows.chunk_by(|a, b| a.get(1) == b.get(1));
        let mut ends = Vec::from_iter(runs.flat_map(|run| [&run[0], &run[run.len() - 1]]).cloned());
        ends.dedup();
        table.rows = spread(ends, MOST_OVERVIEW_ROWS);
        table.notes.push(format!(
            "These are {} of {}; {} has all.",
            table.rows.len(),
            counted(all, "row"),
            quoted(&Table::path("summary", 1))
        ));
    }
    table
}

/// The first that the document asks for, else the first in the section of an answer, else any.
fn leading_figure(document: &Document) -> Option<&Figure> {
    fn figures(section: &Section) -> impl Iterator<Item = &Figure> {
        section
            .blocks
            .iter()
            .filter_map(|block| if let Block::Figure(it) = block { Some(&**it) } else { None })
    }
    let all = || document.sections.iter().flat_map(figures);
    let asked = document.leads.iter().flat_map(|id| all().filter(move |figure| figure.id == *id));
    // A lone config's level is one whisker, which shows less than any other figure.
    let answers = document.answers.iter().filter(|answer| answer.section != "configs");
    let sections = answers.flat_map(|answer| document.sections.iter().filter(|it| it.id == answer.section));
    asked.chain(sections.flat_map(figures)).chain(all()).next()
}

struct Shaping<'l> {
    id: &'static str,
    room: Room,
    /// The leading figure, until it has been met.
    lead: &'l mut Option<String>,
    tables: usize,
    has_figure: bool,
    has_table: bool,
    left_out: Vec<String>,
}

impl Shaping<'_> {
    fn shape(&mut self, blocks: Vec<Block>, is_folded: bool) -> Vec<Block> {
        let shape = |block| match block {
            Block::Figure(figure) if !is_folded => Some(self.figure(figure)),
            Block::Table(table) => self.table(table, is_folded),
            Block::Fold { summary, blocks } => {
                Some(self.shape(blocks, true)).filter(|it| !it.is_empty()).map(|it| fold(summary, it))
            }
            other => Some(other),
        };
        blocks.into_iter().filter_map(shape).collect()
    }

    fn figure(&mut self, figure: Box<Figure>) -> Block {
        let is_tall = matches!(&figure.chart, Chart::Whiskers(it) if it.rows.len() > OPEN_WHISKERS);
        let is_lead = self.lead.take_if(|id| *id == figure.id).is_some();
        // The leading figure is its section's one, but a load sweep's second is as much part of the decision.
        self.has_figure |= is_lead && self.id != "load";
        if is_lead || !is_tall && !std::mem::replace(&mut self.has_figure, true) {
            return Block::Figure(figure);
        }
        fold(format!("Figure: {}", lower(&figure.chart.topic())), vec![Block::Figure(figure)])
    }

    fn table(&mut self, mut table: Table, is_folded: bool) -> Option<Block> {
        self.tables += 1;
        let rows = table.rows.len();
        if rows > if table.is_detail { self.room.1 } else { self.room.0 } {
            self.left_out.push(format!(
                "{} ({})",
                lower(&table.title),
                quoted(&Table::path(self.id, self.tables))
            ));
            return None;
        }
        if table.notes.len() > MOST_NOTES {
            let more = table.notes.split_off(MOST_NOTES).len();
            table
                .notes
                .push(format!("{} left out; `report.json` has what they tell.", counted(more, "more note")));
        }

        let is_main = !table.is_detail && !std::mem::replace(&mut self.has_table, true);
        let is_open = is_folded || (is_main && !self.has_figure || table.has_warning) && rows <= OPEN_ROWS;
        Some(if is_open { table.into() } else { fold(table.title.clone(), vec![table.into()]) })
    }
}

/// A config may be named like a flag, so only those that a sentence can advise count.
fn advises_a_flag(sentence: &str) -> bool {
    const FLAGS: &str = "base by cluster column group metric path run-noise where per-request-spec-decode-metrics request_json";
    let mut named = sentence.split("`--").skip(1).filter_map(|rest| rest.split([' ', '`']).next());
    named.any(|flag| FLAGS.split(' ').any(|known| known == flag))
}

/// Someone who was only sent the page cannot use a flag, so sentences that advise one go to its end.
fn move_flags(page: &mut Document) {
    if page.sections.iter().all(|it| it.id != method::SECTION.id) {
        return;
    }
    let (mut advice, mut notes) = (Vec::new(), Vec::new());
    let mut take = |text: &mut String| {
        let mut sentences = text.split_inclusive(". ");
        let first = sentences.next().unwrap_or_default();
        let (moved, kept): (Vec<_>, Vec<_>) = sentences.partition(|it| advises_a_flag(it));
        let is_whole = |it: &&str| it.matches('`').count().is_multiple_of(2);
        if !moved.is_empty() && moved.iter().chain([&first]).all(is_whole) {
            // The sentence before the advice says what it is for.
            let place = text.find(moved[0]).unwrap_or(0);
            let cause = text[..place].trim_end().rsplit(". ").next().unwrap_or_default();
            let whole = format!("{} {}", super::numbers::capital(cause), moved.concat().trim());
            advice.extend((!advice.contains(&whole)).then_some(whole));
            *text = (first.to_owned() + &kept.concat()).trim_end().to_owned();
        }
    };
    page.answers.iter_mut().for_each(|answer| take(&mut answer.detail));
    page.overview.iter_mut().flat_map(|table| &mut table.notes).for_each(&mut take);
    let sections =
        page.sections.iter_mut().filter(|it| ![data::SECTION.id, method::SECTION.id].contains(&it.id));
    for block in sections.flat_map(|section| &mut section.blocks) {
        match block {
            Block::Paragraph(text) | Block::Caution(text) => take(text),
            Block::Table(table) => {
                table.notes.iter_mut().for_each(&mut take);
                notes.extend(table.notes.extract_if(.., |note| advises_a_flag(note)));
            }
            Block::Figure(figure) => take(&mut figure.caption),
            _ => {}
        }
    }
    advice.extend(BTreeSet::from_iter(notes));
    if let Some(last) = page.sections.iter_mut().find(|it| it.id == method::SECTION.id && !advice.is_empty())
    {
        last.blocks.push(fold("For whoever runs this again", vec![Block::List(advice)]));
    }
}
