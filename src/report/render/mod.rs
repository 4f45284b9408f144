//! A document as HTML, Markdown and terminal text.

mod context;
mod inline;
#[cfg(test)]
mod sample;
mod templates;
mod terminal;
#[cfg(test)]
mod tests;

pub(crate) use terminal::{text, text_blocks};

use super::chart;
use super::document::Document;
use super::output::marker;
use crate::error::Error;
use context::{Figures, Page};

const HTML: &str = "report.html";
const MARKDOWN: &str = "report.md";

/// `report.html`, `report.md` and `figures/*.svg`: each one's relative path and text.
pub(crate) fn pages(document: &Document) -> Result<Vec<(String, String)>, Error> {
    let page = Page::new(document, Figures::Inline)?;
    let mut files = Vec::new();
    for name in [HTML, MARKDOWN] {
        files.push((name.to_owned(), render(name, &page)?));
    }
    let simulated = document.simulated.as_deref().map(inline::plain);
    for (path, figure) in &page.figures {
        let svg = chart::standalone(&figure.chart, &inline::plain(&figure.title), simulated.as_deref())?;
        files.push((path.clone(), format!("{svg}\n{}\n", marker(path))));
    }
    Ok(files)
}

/// One self-contained page.
pub(crate) fn html(document: &Document) -> Result<String, Error> {
    render(HTML, &Page::new(document, Figures::Inline)?)
}

/// GitHub's Markdown, which links to the figures that [`pages`] gives.
pub(crate) fn markdown(document: &Document) -> Result<String, Error> {
    render(MARKDOWN, &Page::new(document, Figures::Linked)?)
}

/// A pull-request comment.
pub(crate) fn comment(document: &Document) -> Result<String, Error> {
    render("comment.md", &Page::new(document, Figures::Linked)?)
}

fn render(name: &str, page: &Page) -> Result<String, Error> {
    Ok(format!("{}\n\n{}\n", templates::render(name, page)?.trim(), marker(name)))
}
