//! Decides what a page opens with, what its sections show, and what goes to the appendix.

use super::chart::Chart;
use super::document::{Answer, Block, Document, Figure, Section, Table};
use super::layout::{fold, spread};
use super::numbers::lower;
use super::sections::{APPENDIX, NOT_ANSWERED, WITHOUT_EVIDENCE};
use crate::dataset::words::counted;

/// So many lines follow the opening sentence. A warning beyond them is shown all the same.
const MORE_LINES: usize = 3;
/// A section with no figure shows its table up to so many rows.
const OPEN_ROWS: usize = 12;
/// A figure of more whiskers is taller than half a screen.
const OPEN_WHISKERS: usize = 14;
const MOST_OVERVIEW_ROWS: usize = 24;

/// The most rows that a format holds, of a section's own table and of a detail.
#[derive(Clone, Copy)]
pub(super) struct Room {
    table: usize,
    detail: usize,
}

impl Room {
    /// A page can sort a long table.
    pub const HTML: Self = Self { table: 400, detail: 100 };
    pub const MARKDOWN: Self = Self { table: 60, detail: 30 };
}

/// The document as a page shows it, and the id of the figure for its first screen.
pub(super) fn abridged(document: &Document, room: Room) -> (Document, Option<String>) {
    let lead = leading_figure(document).map(|figure| figure.id.clone());
    let (opening, later) = first_screen(document);
    let mut page = Document { sections: Vec::new(), ..document.clone() };
    let mut shaping =
        Shaping { room, lead: lead.clone(), opening: &opening, remedies: Vec::new(), appendix: Vec::new() };
    opening.iter().for_each(|answer| shaping.take_remedy(answer));
    if let Some(overview) = &mut page.overview {
        overview.file = Table::path("summary", 1);
        shaping.remedies.append(&mut overview.remedies);
        let shown = thinned(overview);
        shaping
            .appendix
            .extend((shown.rows.len() < overview.rows.len()).then(|| Block::Download(overview.clone())));
        *overview = shown;
    }
    for section in &document.sections {
        // A list of what was not answered needs no sentence that sums it up.
        let is_list = section.id == NOT_ANSWERED;
        let own =
            later.iter().chain(&document.summed_up).filter(|answer| answer.section == section.id && !is_list);
        let is_new = |answer: &&Answer| {
            !section.blocks.iter().any(|it| matches!(it, Block::Finding(it) if it.claim == answer.claim))
        };
        let blocks = own.filter(is_new).cloned().map(Block::Finding).chain(section.blocks.iter().cloned());
        let blocks = shaping.shape(section, blocks.collect());
        let is_part = |block: &Block| matches!(block, Block::Part { id: Some(id), .. } if *id == section.id);
        if !blocks.is_empty() {
            page.sections.push(Section { blocks, ..*section });
        } else if shaping.appendix.iter().any(is_part) {
            page.in_appendix.push(Section { blocks, ..*section });
        }
    }
    let Shaping { mut remedies, mut appendix, .. } = shaping;
    let mut seen = std::collections::BTreeSet::new();
    remedies.retain(|remedy| seen.insert(remedy.clone()));
    appendix.splice(
        0..0,
        (!remedies.is_empty()).then(|| fold("For whoever runs this again", vec![Block::List(remedies)])),
    );
    page.sections.extend((!appendix.is_empty()).then_some(Section {
        id: APPENDIX,
        title: "Appendix",
        blocks: appendix,
    }));
    page.answers = opening;
    (page, lead)
}

/// The answers that open the page, and those that are left to their sections.
fn first_screen(document: &Document) -> (Vec<Answer>, Vec<Answer>) {
    let (mut opening, mut later) = (Vec::new(), Vec::new());
    let warnings = document.answers.iter().skip(1).filter(|answer| answer.is_warning()).count();
    // One warning may stand beside the three terms of the model. Others take a line's place.
    let spare = usize::from(warnings > 0 && document.opens_with_terms);
    let mut room = (1 + MORE_LINES + spare).saturating_sub(warnings).max(1);
    for (place, answer) in document.answers.iter().enumerate() {
        let has_section = document.sections.iter().any(|section| section.id == answer.section);
        if answer.is_warning() && place > 0 {
            opening.push(answer.clone());
        } else if room > 0 || !has_section {
            room = room.saturating_sub(1);
            opening.push(answer.clone());
        } else {
            later.push(answer.clone());
        }
    }
    (opening, later)
}

/// The first screen's table, with an even spread of its rows where it has too many.
pub(super) fn thinned(overview: &Table) -> Table {
    let (mut table, all) = (overview.clone(), overview.rows.len());
    // A comparison's table has no title, and every row of it is a verdict.
    if all > MOST_OVERVIEW_ROWS && !overview.title.is_empty() {
        table.rows = spread(table.rows, MOST_OVERVIEW_ROWS);
        table.notes.push(format!(
            "These are {MOST_OVERVIEW_ROWS} of {}; the report's appendix has all.",
            counted(all, "row")
        ));
    }
    table
}

/// The first that the document asks for, else the first in the section of an answer, else any.
fn leading_figure(document: &Document) -> Option<&Figure> {
    let all = || document.sections.iter().flat_map(Section::figures);
    let asked = document.leads.iter().flat_map(|id| all().filter(move |figure| figure.id == *id));
    // A lone config's level is one whisker, which shows less than any other figure.
    let answers = document.answers.iter().filter(|answer| answer.section != "configs");
    let sections = answers.flat_map(|answer| document.sections.iter().filter(|it| it.id == answer.section));
    asked.chain(sections.flat_map(Section::figures)).chain(all()).next()
}

struct Shaping<'o> {
    room: Room,
    /// The leading figure, until it has been met.
    lead: Option<String>,
    opening: &'o [Answer],
    remedies: Vec<String>,
    appendix: Vec<Block>,
}

impl Shaping<'_> {
    fn take_remedy(&mut self, answer: &Answer) {
        self.remedies.extend(answer.remedy.iter().map(|remedy| format!("{}. {remedy}", answer.claim)));
    }

    /// What a section shows: its findings, and one figure or table for evidence. Without both, all of it is detail.
    fn shape(&mut self, section: &Section, blocks: Vec<Block>) -> Vec<Block> {
        let (mut open, mut details, mut leading, mut tables) = (Vec::new(), Vec::new(), None, 0);
        let (mut has_figure, mut has_table) = (false, false);
        for block in blocks {
            match self.numbered(block, section.id, &mut tables) {
                Block::Finding(answer) if self.opening.iter().any(|it| it.claim == answer.claim) => {}
                Block::Finding(answer)
                    if open.iter().any(|it| matches!(it, Block::Finding(it) if it.claim == answer.claim)) => {
                }
                Block::Finding(answer) => {
                    self.take_remedy(&answer);
                    open.push(Block::Finding(answer));
                }
                Block::Figure(figure) if self.lead.take_if(|id| *id == figure.id).is_some() => {
                    leading = Some(Block::Figure(figure))
                }
                Block::Figure(figure) => {
                    let is_tall =
                        matches!(&figure.chart, Chart::Whiskers(it) if it.rows.len() > OPEN_WHISKERS);
                    match !is_tall && !std::mem::replace(&mut has_figure, true) {
                        true => open.push(Block::Figure(figure)),
                        false => details.push(fold(
                            format!("Figure: {}", lower(&figure.chart.topic())),
                            vec![Block::Figure(figure)],
                        )),
                    }
                }
                Block::Table(table) => {
                    let is_evidence = !table.is_detail && !has_figure && !has_table;
                    if is_evidence && table.rows.len() <= OPEN_ROWS {
                        has_table = true;
                        open.push(table.into());
                    } else {
                        details.push(folded(table));
                    }
                }
                block @ (Block::Fold { .. } | Block::Download(_)) => details.push(block),
                block => open.push(block),
            }
        }
        let has = |test: fn(&Block) -> bool| open.iter().any(test);
        // A figure's title is its finding.
        let stays = has_figure
            || has(|it| matches!(it, Block::Finding(_)))
                && (has_table || leading.is_some() || !details.is_empty())
            || has(|it| matches!(it, Block::Prose(_) | Block::Caution(_)))
            || WITHOUT_EVIDENCE.contains(&section.id) && !open.is_empty();
        if !stays {
            let as_detail = |block| if let Block::Table(table) = block { folded(table) } else { block };
            details.splice(0..0, open.drain(..).map(as_detail));
        }
        if !details.is_empty() {
            self.appendix.push(Block::Part { id: (!stays).then_some(section.id), title: section.title });
        }
        // Templates find the leading figure among the blocks too.
        if stays { &mut open } else { &mut details }.extend(leading);
        self.appendix.append(&mut details);
        open
    }

    /// Gives each table its file, and makes a download of one that is too long.
    fn numbered(&mut self, block: Block, section: &str, tables: &mut usize) -> Block {
        match block {
            Block::Table(mut table) => {
                *tables += 1;
                table.file = Table::path(section, *tables);
                self.remedies.append(&mut table.remedies);
                let most = if table.is_detail { self.room.detail } else { self.room.table };
                if table.rows.len() > most { Block::Download(table) } else { table.into() }
            }
            Block::Fold { summary, blocks } => {
                fold(summary, blocks.into_iter().map(|it| self.numbered(it, section, tables)).collect())
            }
            other => other,
        }
    }
}

/// The fold says its title.
fn folded(mut table: Table) -> Block {
    fold(std::mem::take(&mut table.title), vec![table.into()])
}
