//! The variables that templates see. Text is as the document has it, and goes through a filter.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use sha2::{Digest, Sha256};
use unicode_width::UnicodeWidthStr;

use super::inline;
use super::prose::Prose;
use crate::dataset::words::{counted, quoted};
use crate::error::Error;
use crate::own_files::FIGURES;
use crate::report::cell::{Cell, Value};
use crate::report::chart::{self, Width};
use crate::report::document::{self, Column, Document, Tone};
use crate::report::numbers::Unit;

const SCRIPT: &str = include_str!("../../../templates/report.js");
/// A cell wider than this may wrap.
const LONG_CELL: usize = 26;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Figures {
    Inline,
    /// Not drawn.
    Linked,
}

#[derive(Serialize)]
pub(super) struct Variables<'a> {
    title: &'a str,
    subtitle: &'a str,
    reading: Option<&'a str>,
    simulated: Option<&'a str>,
    intro: Option<Prose>,
    summary: Option<Prose>,
    answers: Vec<Answer<'a>>,
    overview: Option<Table<'a>>,
    sections: Vec<Section<'a>>,
    footer: &'a str,
    dark_figure_css: String,
    /// The figure of the first screen. It is also among its section's blocks.
    lead: Option<Figure<'a>>,
    script: &'static str,
    /// What lets the page's policy run that script and no other.
    script_hash: String,
    #[serde(skip)]
    images: &'a [document::Image],
    /// Each figure with the path of its file.
    #[serde(skip)]
    pub figures: Vec<(String, &'a document::Figure)>,
    /// The names that figures have, each with the last number that was put after it.
    #[serde(skip)]
    repeats: foldhash::HashMap<String, usize>,
}

#[derive(Serialize)]
struct Answer<'a> {
    #[serde(flatten)]
    answer: &'a document::Answer,
    /// Absent when the section is, so that no link is broken.
    evidence: Option<&'a document::Section>,
}

#[derive(Serialize)]
struct Section<'a> {
    id: &'static str,
    title: &'static str,
    blocks: Vec<Block<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Block<'a> {
    Heading { text: &'a str, id: Option<&'static str> },
    Paragraph { text: Cow<'a, str>, finding: Option<&'a document::Answer>, download: Option<Download> },
    Caution { text: Cow<'a, str> },
    List { items: &'a [String] },
    Command { text: String },
    Prose(Prose),
    Table(Table<'a>),
    Figure(Figure<'a>),
    Fold { summary: &'a str, blocks: Vec<Block<'a>> },
}

/// A table that is too long to show.
#[derive(Serialize)]
struct Download {
    /// What it holds, and how many rows.
    label: String,
    path: String,
    /// The whole file as a `data:` address, for a page that stands alone.
    data: String,
}

#[derive(Serialize)]
struct Table<'a> {
    title: &'a str,
    /// The name of its file in `tables/`.
    file: &'a str,

    columns: &'a [Column],
    /// The places of the two columns that stay in view on a narrow screen, from 1.
    name_column: usize,
    result_column: usize,
    /// Each has one cell for each column.
    rows: Vec<Vec<WrittenCell>>,
    notes: Vec<&'a String>,
}

#[derive(Serialize)]
struct WrittenCell {
    text: String,
    aside: Option<String>,
    numeric: bool,
    long: bool,
    /// The figure that decides its row.
    decides: bool,
}

#[derive(Clone, Serialize)]
struct Figure<'a> {
    /// The first screen shows it.
    leads: bool,
    id: String,
    number: usize,
    title: &'a str,
    caption: String,
    path: String,
    svg: String,
    phone_svg: String,
}

impl<'a> Variables<'a> {
    /// `lead` is the id of the figure for the first screen.
    pub fn new(document: &'a Document, lead: Option<&str>, figures: Figures) -> Result<Self, Error> {
        let mut page = Self {
            title: &document.title,
            subtitle: &document.subtitle,
            reading: document.reading.as_deref(),
            simulated: document.simulated.as_deref(),
            intro: document.intro.as_deref().map(|text| Prose::new(text, &document.images)),
            summary: document.summary.as_deref().map(|text| Prose::new(text, &document.images)),
            lead: None,
            script: SCRIPT,
            script_hash: format!("sha256-{}", BASE64_STANDARD.encode(Sha256::digest(SCRIPT))),
            images: &document.images,
            answers: document.answers.iter().map(|answer| Answer::new(answer, document)).collect(),
            overview: document.overview.as_ref().map(Table::new),
            sections: Vec::new(),
            footer: &document.footer,
            dark_figure_css: chart::dark_theme_css(),
            figures: Vec::new(),
            repeats: Default::default(),
        };
        let blocks = document.sections.iter().flat_map(|section| &section.blocks);
        let mut all =
            blocks.filter_map(|block| if let document::Block::Figure(it) = block { Some(it) } else { None });
        if let Some(figure) = all.find(|it| Some(&*it.id) == lead) {
            page.lead = Some(Figure { leads: true, ..page.figure(figure, figures)? });
        }
        for section in &document.sections {
            let blocks = page.blocks(&section.blocks, figures)?;
            page.sections.push(Section { id: section.id, title: section.title, blocks });
        }
        Ok(page)
    }

    fn blocks(&mut self, blocks: &'a [document::Block], figures: Figures) -> Result<Vec<Block<'a>>, Error> {
        use document::Block as Source;
        let convert = |block: &'a Source| {
            Ok(match block {
                Source::Heading(text) => Block::Heading { text, id: None },
                Source::Part { id, title } => Block::Heading { text: title, id: *id },
                Source::Paragraph(text) => {
                    Block::Paragraph { text: text.into(), finding: None, download: None }
                }
                Source::Finding(answer) if answer.tone == Tone::Caution => {
                    Block::Caution { text: answer.sentence().into() }
                }
                Source::Finding(answer) => {
                    Block::Paragraph { text: answer.sentence().into(), finding: Some(answer), download: None }
                }
                Source::Download(table) => {
                    let download = Download::new(table, self.simulated.is_some(), figures);
                    let text = format!("{} is in {}.", download.label, quoted(&download.path)).into();
                    Block::Paragraph { text, finding: None, download: Some(download) }
                }
                Source::Caution(text) => Block::Caution { text: text.into() },
                Source::List(items) => Block::List { items },
                Source::Command(text) => Block::Command { text: inline::typed(text) },
                Source::Prose(text) => Block::Prose(Prose::new(text, self.images)),
                Source::Table(table) => Block::Table(Table::new(table)),
                Source::Figure(figure) => Block::Figure(match &self.lead {
                    Some(lead) if std::ptr::eq(self.figures[0].1, &**figure) => lead.clone(),
                    _ => self.figure(figure, figures)?,
                }),
                Source::Fold { summary, blocks, .. } => {
                    Block::Fold { summary, blocks: self.blocks(blocks, figures)? }
                }
            })
        };
        blocks.iter().map(convert).collect()
    }

    fn figure(&mut self, figure: &'a document::Figure, figures: Figures) -> Result<Figure<'a>, Error> {
        let stem = slug(&figure.id);
        let path_of = |name: &str| format!("{FIGURES}/{name}.svg");
        let (mut name, mut repeat) = (stem.clone(), self.repeats.get(&stem).copied().unwrap_or(1));
        while self.repeats.contains_key(&name) {
            repeat += 1;
            name = format!("{stem}-{repeat}");
        }
        self.repeats.extend([(name.clone(), 1), (stem, repeat)]);
        self.figures.push((path_of(&name), figure));
        let draw = |width| match figures {
            Figures::Inline => {
                chart::inline(&figure.chart, &inline::plain(&figure.title), self.simulated.is_some(), width)
            }
            Figures::Linked => Ok(String::new()),
        };
        Ok(Figure {
            leads: false,
            id: format!("figure-{name}"),
            number: self.figures.len(),
            title: &figure.title,
            caption: figure.caption.join(" "),
            path: path_of(&name),
            svg: draw(Width::Desktop)?,
            phone_svg: draw(Width::Phone)?,
        })
    }
}

/// Safe as a file name and as an anchor.
fn slug(id: &str) -> String {
    let id: String = id.to_ascii_lowercase().chars().take(80).collect();
    let words: Vec<_> =
        id.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "figure".to_owned() } else { words.join("-") }
}

/// The column that names a row, and the one that tells most of it: a ratio, else tokens per round, else a figure.
fn pinned(table: &document::Table) -> [usize; 2] {
    let holds =
        |index: usize, wanted: fn(&Value) -> bool| table.rows.iter().any(|row| wanted(&row[index].value));
    let first_of = |wanted: fn(&Value) -> bool| (0..table.columns.len()).find(|&index| holds(index, wanted));
    let result =
        first_of(|it| matches!(it, Value::Number(it) if matches!(it.unit, Unit::Change | Unit::Times)))
            .or_else(|| first_of(|it| matches!(it, Value::Number(it) if it.unit == Unit::Tokens)))
            .or_else(|| first_of(|it| matches!(it, Value::Number(it) if it.unit != Unit::Depth)));
    // A first column that repeats itself is a group, and the next names the row.
    let repeats = table.rows.windows(2).any(|pair| pair[0].first() == pair[1].first());
    let name = usize::from(repeats && table.columns.get(1).is_some_and(|it| !it.numeric));
    [name, result.unwrap_or(table.columns.len().saturating_sub(1))]
}

impl<'a> Answer<'a> {
    fn new(answer: &'a document::Answer, document: &'a Document) -> Self {
        Self {
            answer,
            evidence: document
                .sections
                .iter()
                .chain(&document.in_appendix)
                .find(|section| section.id == answer.section),
        }
    }
}

impl Download {
    fn new(table: &document::Table, is_simulated: bool, figures: Figures) -> Self {
        let data = match figures {
            Figures::Inline => format!(
                "data:text/csv;base64,{}",
                BASE64_STANDARD.encode(super::spreadsheet::csv(table, is_simulated))
            ),
            Figures::Linked => String::new(),
        };
        Self {
            label: format!("{} ({})", table.title, counted(table.rows.len(), "row")),
            path: table.file.clone(),
            data,
        }
    }
}

impl<'a> Table<'a> {
    fn new(table: &'a document::Table) -> Self {
        let [name_column, result_column] = pinned(table);
        let row = |cells: &Vec<Cell>| {
            let deciding = cells.iter().position(|cell| cell.decides).unwrap_or(result_column);
            let written = |(place, (cell, column)): (usize, (&Cell, &Column))| {
                let (text, aside) = (cell.text(), cell.aside());
                let long = text.width().max(aside.as_deref().unwrap_or("").width()) > LONG_CELL;
                WrittenCell { text, aside, numeric: column.numeric, long, decides: place == deciding }
            };
            cells.iter().zip(&table.columns).enumerate().map(written).collect()
        };
        Self {
            title: &table.title,
            file: table.file.rsplit('/').next().unwrap_or_default(),
            name_column: name_column + 1,
            result_column: result_column + 1,
            columns: &table.columns,
            rows: table.rows.iter().map(row).collect(),
            notes: table.notes.iter().chain(&table.remedies).collect(),
        }
    }
}
