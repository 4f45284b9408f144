//! A document as HTML, Markdown and terminal text.

mod context;
mod inline;
mod prose;

mod spreadsheet;
mod templates;
mod terminal;
#[cfg(test)]
mod tests;

pub(crate) use spreadsheet::tables;
pub(crate) use templates::{BUILT_IN, Templates};
pub(crate) use terminal::{text, text_blocks};

use super::chart;
use super::document::Document;
use crate::error::Error;
use crate::own_files::marker;
use context::{Figures, Variables};

const HTML: &str = "report.html";
const MARKDOWN: &str = "report.md";

/// `report.html`, `report.md` and `figures/*.svg`: each one's relative path and text.
pub(crate) fn pages(document: &Document, templates: &Templates) -> Result<Vec<(String, String)>, Error> {
    let page = Variables::new(document, Figures::Inline)?;
    let mut files = Vec::new();
    for name in [HTML, MARKDOWN] {
        files.push((name.to_owned(), render(name, &page, templates)?));
    }
    let simulated = document.simulated.as_deref().map(inline::plain);
    for (path, figure) in &page.figures {
        let svg = chart::standalone(&figure.chart, &inline::plain(&figure.title), simulated.as_deref())?;
        files.push((path.clone(), format!("{svg}\n{}\n", marker(path))));
    }
    Ok(files)
}

/// One self-contained page.
pub(crate) fn html(document: &Document, templates: &Templates) -> Result<String, Error> {
    render(HTML, &Variables::new(document, Figures::Inline)?, templates)
}

/// GitHub's Markdown, which links to the figures that [`pages`] gives.
pub(crate) fn markdown(document: &Document, templates: &Templates) -> Result<String, Error> {
    render(MARKDOWN, &Variables::new(document, Figures::Linked)?, templates)
}

/// A pull-request comment.
pub(crate) fn comment(document: &Document, templates: &Templates) -> Result<String, Error> {
    render("comment.md", &Variables::new(document, Figures::Linked)?, templates)
}

fn render(name: &str, page: &Variables, templates: &Templates) -> Result<String, Error> {
    Ok(format!("{}\n\n{}\n", templates::render(name, page, templates)?.trim(), marker(name)))
}
