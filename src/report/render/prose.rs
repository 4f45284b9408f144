//! A user's Markdown, with raw HTML shown as text and nothing that runs or is fetched.

use std::collections::BTreeMap;

use pulldown_cmark::{Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};
use serde::Serialize;

use crate::dataset::words::printable;
use crate::own_files::FIGURES;
use crate::report::document::Image;

const DIALECT: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH);

#[derive(Serialize)]
pub(super) struct Prose {
    html: String,
    markdown: String,
}

/// The file that holds the image at this place among the document's.
pub(super) fn image_path(index: usize) -> String {
    format!("{FIGURES}/image-{}.svg", index + 1)
}

/// An SVG file that holds an image. Markdown needs a file to show, and all of a report's files are text.
pub(super) fn image_file(Image { data, size: (width, height), .. }: &Image) -> String {
    let size = format!("width=\"{width}\" height=\"{height}\"");
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" {size} viewBox=\"0 0 {width} {height}\"><image {size} href=\"{data}\"/></svg>"
    )
}

impl Prose {
    pub fn new(source: &str, images: &[Image]) -> Self {
        let source: String = source
            .chars()
            .filter(|&c| c != '\r')
            .map(|c| if "\n\t".contains(c) { c } else { printable(c) })
            .collect();
        let place = |address: &str| images.iter().position(|it| it.address == address);
        let html = |shown: &dyn Fn(&str) -> Option<String>| {
            let mut html = String::new();
            pulldown_cmark::html::push_html(
                &mut html,
                inert(Parser::new_ext(&source, DIALECT), shown).into_iter(),
            );
            html
        };
        let path = |address: &str| place(address).map(image_path);
        // What cannot be made harmless as Markdown goes in as HTML, on one line, which Markdown passes through unread.
        let markdown = harmless(&source, &path)
            .unwrap_or_else(|| format!("<div>{}</div>", html(&path).trim_end().replace('\n', "&#10;")));
        Self { html: html(&|address| Some(images[place(address)?].data.clone())), markdown }
    }
}

/// The source with lower headings, raw HTML as text, and images that are shown or else links.
fn harmless(source: &str, shown: &dyn Fn(&str) -> Option<String>) -> Option<String> {
    // A link's definition would reach into the rest of the file.
    Parser::new_ext(source, DIALECT).reference_definitions().iter().next().is_none().then_some(())?;
    let (mut edits, mut code, mut files) = (BTreeMap::new(), Vec::new(), Vec::new());
    for (event, range) in Parser::new_ext(source, DIALECT).into_offset_iter() {
        match event {
            Event::Code(_)
            | Event::Start(
                Tag::CodeBlock(_) | Tag::Link { link_type: LinkType::Autolink | LinkType::Email, .. },
            ) => code.push(range),
            Event::Start(Tag::Heading { level, .. }) if source[range.clone()].starts_with('#') => {
                edits.insert(range.start, (0, "#".repeat(2.min(6 - level as usize))));
            }
            Event::Start(Tag::Image { dest_url, .. }) => match shown(&dest_url) {
                Some(path) => {
                    edits.insert(
                        range.start + source[range].rfind(&*dest_url)?,
                        (dest_url.len(), path.clone()),
                    );
                    files.push(path);
                }
                None => drop(edits.insert(range.start, (1, String::new()))),
            },
            _ => {}
        }
    }
    let opens_tags = source.match_indices('<').filter(|(at, _)| !code.iter().any(|range| range.contains(at)));
    edits.extend(opens_tags.map(|(at, _)| (at, (1, "&lt;".into()))));
    let mut text = source.to_owned();
    edits.iter().rev().for_each(|(&at, (length, new))| text.replace_range(at..at + length, new));
    let is_harmless = |event: &Event| match event {
        Event::Html(_) | Event::InlineHtml(_) => false,
        Event::Start(Tag::Image { dest_url, .. }) => files.iter().any(|path| **dest_url == *path),
        Event::Start(Tag::Link { dest_url, .. }) => is_safe(dest_url),
        _ => true,
    };
    // It must leave no block open, such as a code fence.
    let followed = format!("{text}\n\n---\n");
    let events = Vec::from_iter(Parser::new_ext(&followed, DIALECT));
    (events.iter().all(is_harmless) && events.last() == Some(&Event::Rule)).then(|| text.trim_end().into())
}

fn is_safe(address: &str) -> bool {
    let start = address.split(['/', '?', '#']).next().unwrap_or_default();
    let scheme = start.split_once(':').map(|it| it.0.to_ascii_lowercase());
    let is_plain =
        !address.contains(|c: char| c.is_whitespace() || "<>\\".contains(c)) && !start.contains('&');
    is_plain && scheme.is_none_or(|scheme| ["http", "https", "mailto"].contains(&scheme.as_str()))
}

/// `shown` gives the address under which an image is shown, if it is.
fn inert<'a>(
    events: impl Iterator<Item = Event<'a>>,
    shown: &dyn Fn(&str) -> Option<String>,
) -> Vec<Event<'a>> {
    // For each open link or image, its end if it was kept. A link inside another never is.
    let mut links: Vec<Option<TagEnd>> = Vec::new();
    let lower = |level| HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6);
    let convert = |event| match event {
        Event::Start(Tag::Image { dest_url, .. }) if shown(&dest_url).is_some() => {
            links.push(Some(TagEnd::Image));
            Some(Event::Start(Tag::Image {
                link_type: LinkType::Inline,
                dest_url: shown(&dest_url)?.into(),
                title: "".into(),
                id: "".into(),
            }))
        }
        // Any other image would be fetched, so it becomes a link.
        Event::Start(Tag::Link { dest_url, link_type, .. } | Tag::Image { dest_url, link_type, .. }) => {
            let dest_url =
                if link_type == LinkType::Email { format!("mailto:{dest_url}").into() } else { dest_url };
            let is_kept = is_safe(&dest_url) && !links.contains(&Some(TagEnd::Link));
            links.push(is_kept.then_some(TagEnd::Link));
            is_kept.then(|| {
                Event::Start(Tag::Link {
                    link_type: LinkType::Inline,
                    dest_url,
                    title: "".into(),
                    id: "".into(),
                })
            })
        }
        Event::End(TagEnd::Link | TagEnd::Image) => links.pop()?.map(Event::End),
        Event::Html(html) | Event::InlineHtml(html) => Some(Event::Text(html.replace('\n', " ").into())),
        Event::Start(Tag::HtmlBlock) => Some(Event::Start(Tag::Paragraph)),
        Event::End(TagEnd::HtmlBlock) => Some(Event::End(TagEnd::Paragraph)),
        // The page's own headings take the first two levels.
        Event::Start(Tag::Heading { level, .. }) => {
            Some(Event::Start(Tag::Heading { level: lower(level), id: None, classes: vec![], attrs: vec![] }))
        }
        Event::End(TagEnd::Heading(level)) => Some(Event::End(TagEnd::Heading(lower(level)))),
        other => Some(other),
    };
    events.filter_map(convert).collect()
}
