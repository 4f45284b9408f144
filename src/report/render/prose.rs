//! A user's Markdown, with raw HTML shown as text and nothing that runs or is fetched.

use pulldown_cmark::{Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};
use serde::Serialize;

use crate::dataset::words::printable;

const DIALECT: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH);

#[derive(Serialize)]
pub(super) struct Prose {
    html: String,
    markdown: String,
}

impl Prose {
    pub fn new(source: &str) -> Self {
        let source: String = source
            .chars()
            .filter(|&c| c != '\r')
            .map(|c| if "\n\t".contains(c) { c } else { printable(c) })
            .collect();
        let parse = |text| Parser::new_ext(text, DIALECT);
        let events = inert(parse(&source));
        let mut html = String::new();
        pulldown_cmark::html::push_html(&mut html, events.iter().cloned());
        // The source is kept if sanitising changed nothing and it leaves no block open, such as a code fence.
        // Otherwise Markdown gets the HTML too, on one line, which it passes through unread.
        let followed = format!("{source}\n\n---\n");
        let is_harmless =
            !source.contains('<') && parse(&followed).eq(events.into_iter().chain([Event::Rule]));
        let markdown = if is_harmless {
            source.trim_end().to_owned()
        } else {
            format!("<div>{}</div>", html.trim_end().replace('\n', "&#10;"))
        };
        Self { html, markdown }
    }
}

fn is_safe(address: &str) -> bool {
    let start = address.split(['/', '?', '#']).next().unwrap_or_default();
    let scheme = start.split_once(':').map(|it| it.0.to_ascii_lowercase());
    let is_plain =
        !address.contains(|c: char| c.is_whitespace() || "<>\\".contains(c)) && !start.contains('&');
    is_plain && scheme.is_none_or(|scheme| ["http", "https", "mailto"].contains(&scheme.as_str()))
}

fn inert<'a>(events: impl Iterator<Item = Event<'a>>) -> Vec<Event<'a>> {
    // For each open link, whether it was kept. One inside another never is.
    let mut links: Vec<bool> = Vec::new();
    let lower = |level| HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6);
    let convert = |event| match event {
        // An image would be fetched, so it becomes a link.
        Event::Start(Tag::Link { dest_url, link_type, .. } | Tag::Image { dest_url, link_type, .. }) => {
            let dest_url =
                if link_type == LinkType::Email { format!("mailto:{dest_url}").into() } else { dest_url };
            let is_kept = is_safe(&dest_url) && !links.contains(&true);
            links.push(is_kept);
            is_kept.then(|| {
                Event::Start(Tag::Link {
                    link_type: LinkType::Inline,
                    dest_url,
                    title: "".into(),
                    id: "".into(),
                })
            })
        }
        Event::End(TagEnd::Link | TagEnd::Image) => links.pop()?.then_some(Event::End(TagEnd::Link)),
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
