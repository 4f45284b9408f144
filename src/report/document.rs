//! What a report says, decided once for every output format.
//!
//! Every string here is plain text in which backticks enclose a name (see `words::quoted`).
//! There is no other markup, so a renderer escapes everything.

use serde::Serialize;

use super::cell::{Cell, Value};
use super::chart::Chart;
use super::numbers::Unit;
use crate::model::{Claim, Standing};

#[derive(Clone, Debug, Default)]
pub(crate) struct Document {
    pub title: String,
    /// One line under the title: how much data stands behind the report.
    pub subtitle: String,
    /// How the input was read.
    pub reading: Option<String>,
    /// Shown above all else, and inside each figure, when the data is simulated.
    pub simulated: Option<String>,
    /// The user's Markdown.
    pub intro: Option<String>,
    /// The user's own opening, in Markdown.
    pub summary: Option<String>,
    /// The local images that the user's Markdown shows.
    pub images: Vec<Image>,
    /// The ids of the figures that would best show the first answer, best first.
    pub leads: Vec<String>,
    /// The most important first. A page opens with the first few, and has the rest in their sections.
    pub answers: Vec<Answer>,
    /// Neither drafters nor loads were compared, so the model's three terms follow the first answer.
    pub opens_with_terms: bool,
    /// Those that the recommendation sums up. They head their sections.
    pub summed_up: Vec<Answer>,
    /// Those that it replaces on a page.
    pub in_json_only: Vec<Answer>,
    /// One small table under the answers, also printed in the terminal.
    pub overview: Option<Table>,
    pub sections: Vec<Section>,
    /// On a page, the sections that are only a part of the appendix.
    pub in_appendix: Vec<Section>,
    pub footer: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Image {
    /// As the Markdown gives it.
    pub address: String,
    /// The whole file, as a `data:` address.
    pub data: String,
    /// In pixels.
    pub size: (usize, usize),
}

/// A claim in bold, then its figures, linked to its evidence.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Answer {
    pub tone: Tone,
    /// Without closing punctuation.
    pub claim: String,
    /// Follows the claim after a colon, and ends with a full stop.
    pub detail: String,
    /// What to run or to measure next.
    pub remedy: Option<String>,
    /// The id of a section.
    #[serde(skip)]
    pub section: &'static str,
}

impl Answer {
    pub fn paragraph(self) -> Block {
        Block::Finding(self)
    }

    pub fn sentence(&self) -> String {
        if self.detail.is_empty() {
            format!("{}.", self.claim)
        } else {
            format!("{}: {}", self.claim, self.detail)
        }
    }

    pub fn with_its_remedy(&self) -> String {
        self.remedy.iter().fold(self.sentence(), |text, remedy| format!("{text} {remedy}"))
    }

    pub fn is_warning(&self) -> bool {
        matches!(self.tone, Tone::Caution | Tone::Loss)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Tone {
    Result,
    /// A result which states as a fact that something differs.
    #[serde(rename = "result")]
    Difference,
    /// Also a hint, which says that something may differ.
    CannotTell,
    Caution,
    /// A caution which states as a fact that something differs.
    #[serde(rename = "caution")]
    Loss,
}

impl Tone {
    /// The only way to a tone that states a fact.
    pub fn of(claim: Claim) -> Self {
        match claim.standing() {
            Standing::Fact => Self::Difference,
            Standing::Same => Self::Result,
            Standing::Open if claim.is_provisional() => Self::Result,
            Standing::Hint | Standing::Open => Self::CannotTell,
        }
    }

    /// The same, for a claim that warns.
    pub fn warning(claim: Claim) -> Self {
        if claim.is_fact() { Self::Loss } else { Self::Caution }
    }
}

/// An answer as `report.json` has it.
#[derive(Serialize)]
pub(crate) struct Published {
    question: &'static str,
    tone: Tone,
    text: String,
    pub difference: bool,
}

impl Answer {
    pub fn published(&self) -> Published {
        let question = match self.section {
            "comparison" | "configs" => "winner",
            "prompt-length" => "prompt_length",
            "segments" => "segment",
            "over-time" | "history" => "shift",
            "fleet-cache" => "cache",
            "along" | "load" | "depth" | "traffic" | "recommendation" | "slo" | "outputs" => self.section,
            _ => "data",
        };
        let difference = matches!(self.tone, Tone::Difference | Tone::Loss);
        Published { question, tone: self.tone, text: self.with_its_remedy(), difference }
    }
}

/// Serialised, it is a link to the section.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Section {
    pub id: &'static str,
    pub title: &'static str,
    #[serde(skip)]
    pub blocks: Vec<Block>,
}

impl Section {
    pub fn figures(&self) -> impl Iterator<Item = &Figure> {
        self.blocks.iter().filter_map(|block| if let Block::Figure(it) = block { Some(&**it) } else { None })
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Block {
    Heading(String),
    /// The heading of a section's part of the appendix. It has the section's id, if the section itself is left out.
    Part {
        id: Option<&'static str>,
        title: &'static str,
    },
    Finding(Answer),
    Paragraph(String),
    /// A caveat that a skimming reader must not miss.
    Caution(String),
    List(Vec<String>),
    /// Shown as typed, without names in backticks.
    Command(String),
    /// The user's Markdown.
    Prose(String),
    Table(Table),
    Figure(Box<Figure>),
    /// A table that is too long to show, as a file.
    Download(Table),
    /// Closed until the reader opens it. May hold any block, further folds included.
    Fold {
        summary: String,
        blocks: Vec<Block>,
    },
}

impl From<Table> for Block {
    fn from(table: Table) -> Self {
        Self::Table(table)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Table {
    /// Names it where it is folded away, and in the index of `tables/`.
    pub title: String,
    /// No decision rests on it, so it is folded away, or left to `tables/` if it is long.
    pub is_detail: bool,
    pub columns: Vec<Column>,
    /// Each has one cell for each column.
    pub rows: Vec<Vec<Cell>>,
    /// Small print under the table.
    pub notes: Vec<String>,
    /// Notes that advise a flag.
    pub remedies: Vec<String>,
    /// On a page, the path of its CSV file.
    pub file: String,
}

impl Table {
    pub fn titled(self, title: impl Into<String>) -> Block {
        Self { title: title.into(), ..self }.into()
    }

    pub fn detail(self, title: impl Into<String>) -> Block {
        Self { is_detail: true, ..self }.titled(title)
    }

    /// A column that has both multiples and percentages gets multiples alone.
    pub fn in_one_unit(mut self) -> Self {
        for column in 0..self.columns.len() {
            let mut numbers =
                Vec::from_iter(self.rows.iter_mut().filter_map(|row| match &mut row[column].value {
                    Value::Number(number) if matches!(number.unit, Unit::Times | Unit::Change) => {
                        Some(number)
                    }
                    _ => None,
                }));
            if numbers.iter().any(|number| number.unit == Unit::Times) {
                numbers.iter_mut().for_each(|number| number.unit = Unit::Times);
            }
        }
        self
    }

    /// The file of a section's table, counted from 1.
    pub fn path(section: &str, number: usize) -> String {
        format!("{}/{section}-{number}.csv", crate::own_files::TABLES)
    }
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Column {
    pub title: String,
    pub numeric: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Figure {
    /// A few words, from which renderers make the anchor and the file name. They number repeats.
    pub id: String,
    /// The finding, as a sentence without a full stop. Drawn inside the stand-alone SVG.
    pub title: String,
    /// What the marks are, and how many prompts stand behind them. Where groups share a figure, each part is said once.
    pub caption: Vec<String>,
    pub chart: Chart,
}
