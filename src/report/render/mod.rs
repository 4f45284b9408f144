//! A document as HTML, Markdown and terminal text.

mod context;
mod inline;
mod prose;

mod spreadsheet;
mod templates;
mod terminal;
#[cfg(test)]
mod tests;

pub(super) use spreadsheet::inert_name;
pub(crate) use spreadsheet::tables;
pub(crate) use templates::{BUILT_IN, Templates};
pub(crate) use terminal::{text, text_blocks};

use super::abridge::{Room, abridged};
use super::chart;
use super::document::Document;
use crate::error::Error;
use crate::own_files::marker;
use context::{Figures, Variables};

const HTML: &str = "report.html";
const MARKDOWN: &str = "report.md";

/// `report.html`, `report.md` and `figures/*.svg`: each one's relative path and text.
pub(crate) fn pages(document: &Document, templates: &Templates) -> Result<Vec<(String, String)>, Error> {
    let (whole, lead) = abridged(document, Room::HTML);
    let page = Variables::new(&whole, lead.as_deref(), Figures::Inline)?;
    let (short, _) = abridged(document, Room::MARKDOWN);
    // Only a user's Markdown template may ask for the drawings themselves.
    let short = Variables::new(
        &short,
        lead.as_deref(),
        if templates.has_own() { Figures::Inline } else { Figures::Linked },
    )?;
    let mut files = vec![
        (HTML.to_owned(), render(HTML, &page, templates)?),
        (MARKDOWN.to_owned(), render(MARKDOWN, &short, templates)?),
    ];
    let simulated = document.simulated.as_deref().map(inline::plain);
    for (path, figure) in &page.figures {
        let svg = chart::standalone(
            &figure.chart,
            &inline::plain(&figure.title),
            &inline::plain(&document.title),
            &inline::plain(&figure.caption.join(" ")),
            simulated.as_deref(),
        )?;
        files.push((path.clone(), format!("{svg}\n{}\n", marker(path))));
    }
    for (index, image) in document.images.iter().enumerate() {
        let path = prose::image_path(index);
        files.push((path.clone(), format!("{}\n{}\n", prose::image_file(image), marker(&path))));
    }
    Ok(files)
}

/// One self-contained page.
pub(crate) fn html(document: &Document, templates: &Templates) -> Result<String, Error> {
    let (page, lead) = abridged(document, Room::HTML);
    render(HTML, &Variables::new(&page, lead.as_deref(), Figures::Inline)?, templates)
}

/// GitHub's Markdown, which links to the figures that [`pages`] gives.
pub(crate) fn markdown(document: &Document, templates: &Templates) -> Result<String, Error> {
    let (page, lead) = abridged(document, Room::MARKDOWN);
    render(MARKDOWN, &Variables::new(&page, lead.as_deref(), Figures::Linked)?, templates)
}

/// A pull-request comment.
pub(crate) fn comment(document: &Document, templates: &Templates) -> Result<String, Error> {
    render("comment.md", &Variables::new(document, None, Figures::Linked)?, templates)
}

fn render(name: &str, page: &Variables, templates: &Templates) -> Result<String, Error> {
    Ok(format!("{}\n\n{}\n", templates::render(name, page, templates)?.trim(), marker(name)))
}
