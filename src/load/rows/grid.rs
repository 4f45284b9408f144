//! A small table held whole, as cells of text: one of a Markdown document's, or a delimited file.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::delimited::Separator;
use super::raw::Sample;
use super::syntax::Syntax;
use crate::dataset::Skip;
use crate::load::schema::columns::Columns;

#[derive(Clone, Default)]
pub(crate) struct Grid {
    /// The header and then the rows, each with its line.
    pub lines: Vec<(u32, Vec<String>)>,
    pub skips: Vec<(u32, Skip)>,
    pub has_semicolons: bool,
    /// In a document: the last heading above it, and the last paragraph since the table before.
    pub heading: String,
    pub caption: String,
    /// What distinguishes it from other tables with the same header.
    pub title: String,
}

/// A document's tables, or else the text as one table.
pub(crate) fn grids(text: &str, columns: &Columns, is_turned: bool) -> Vec<Grid> {
    let tables = markdown_tables(text);
    if tables.is_empty() { Vec::from_iter(delimited(text, columns, is_turned)) } else { tables }
}

pub(crate) fn delimited(text: &str, columns: &Columns, is_turned: bool) -> Option<Grid> {
    let Syntax::Delimited { separator, mut above } = Syntax::of(text, columns)? else { return None };
    // In a table on its side, any line may look like a header.
    if let (true, Separator::Byte(byte)) = (is_turned, separator) {
        let is_title = |line: &&str| line.split(char::from(byte)).skip(1).all(|cell| cell.trim().is_empty());
        above = text.lines().take_while(is_title).count() as u32;
    }
    let Sample { header, rows, skips, .. } = Syntax::Delimited { separator, above }.sample(text);
    let mut lines = vec![(above + 1, header.clone())];
    for row in rows {
        let mut cells = vec![String::new(); header.len()];
        row.cells().for_each(|cell| cells[cell.column] = cell.text.into());
        lines.push((row.line, cells));
    }
    Some(Grid { lines, skips, has_semicolons: separator == Separator::Byte(b';'), ..Grid::default() })
}

/// People paste tables in quotes, lists and fences too. Each line keeps its number.
fn unwrapped(text: &str) -> String {
    let bare = |line| {
        Some(str::trim_start_matches(line, [' ', '\t', '>']))
            .filter(|it| !it.starts_with("```") && !it.starts_with('<'))
    };
    Vec::from_iter(text.lines().map(|line| bare(line).unwrap_or_default())).join("\n")
}

pub(crate) fn markdown_tables(text: &str) -> Vec<Grid> {
    if !text.contains('|') {
        return Vec::new();
    }
    let text = unwrapped(text);
    let (mut tables, mut table) = (Vec::new(), Grid::default());
    let (mut words, mut cells) = (String::new(), Vec::new());
    let (mut line, mut counted_to) = (1, 0);
    for (event, span) in
        Parser::new_ext(&text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).into_offset_iter()
    {
        match event {
            Event::Start(Tag::TableCell | Tag::Heading { .. } | Tag::Paragraph) => words.clear(),
            Event::Text(more) | Event::Code(more) => words += &more,
            Event::SoftBreak | Event::HardBreak => words += "\n",
            Event::InlineHtml(tag) if tag.to_lowercase().starts_with("<br") => words += "; ",
            Event::End(TagEnd::Heading(_)) => table.heading = words.trim().into(),
            Event::End(TagEnd::Paragraph) => table.caption = words.lines().last().unwrap_or_default().into(),
            Event::End(TagEnd::TableCell) => cells.push(words.trim().to_owned()),
            Event::End(TagEnd::TableHead | TagEnd::TableRow) => {
                line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted_to..span.start]).count() as u32;
                counted_to = span.start;
                table.add_row(line, std::mem::take(&mut cells), &text[span]);
            }
            Event::End(TagEnd::Table) => {
                let next = Grid { heading: table.heading.clone(), ..Grid::default() };
                tables.push(std::mem::replace(&mut table, next));
            }
            _ => {}
        }
    }
    tables
}

impl Grid {
    /// The parser pads a short row and trims a long one, which would put figures under the wrong names unseen.
    fn add_row(&mut self, line: u32, cells: Vec<String>, source: &str) {
        let source = source.trim().replace("\\|", "");
        let inner = source.strip_prefix('|').map_or(&*source, |rest| rest.strip_suffix('|').unwrap_or(rest));
        let written = Vec::from_iter(inner.split('|'));
        let fault = match written.get(cells.len()..) {
            // A sentence just below the table, or a title within it.
            _ if written.len() == 1 && cells.len() > 1 => return,
            None => "the row has fewer cells than the header; it may be cut short",
            Some(more) if more.iter().any(|it| !it.trim().is_empty()) => {
                "the row has more cells than the header; write a pipe in a cell as `\\|`"
            }
            Some(_) => return self.lines.push((line, cells)),
        };
        self.skips.push((line, Skip::bad(fault)));
    }

    pub fn header(&self) -> &[String] {
        self.lines.first().map_or(&[], |(_, cells)| cells)
    }

    pub fn rows(&self) -> &[(u32, Vec<String>)] {
        self.lines.get(1..).unwrap_or_default()
    }

    /// The cells below a column's name.
    pub fn column(&self, index: usize) -> impl Iterator<Item = &str> + Clone {
        self.rows().iter().map(move |(_, cells)| cells.get(index).map_or("", String::as_str))
    }

    /// Makes the first column the header. Every row then has the line of the old header.
    pub fn turn(&mut self) {
        let Some((line, header)) = self.lines.first() else { return };
        let column = |index: usize| {
            (
                *line,
                self.lines.iter().map(|(_, cells)| cells.get(index).cloned().unwrap_or_default()).collect(),
            )
        };
        self.lines = (0..header.len()).map(column).collect();
    }
}
