//! Every link in the manual leads somewhere, and so does every page that the program names.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::support::*;

fn files(root: &Path, places: &[&str]) -> Vec<PathBuf> {
    let entries = places.iter().flat_map(|place| walkdir::WalkDir::new(root.join(place))).map(Result::unwrap);
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
}

/// The ids that GitHub gives a page's headings.
fn anchors(page: &str) -> BTreeSet<String> {
    let (mut anchors, mut heading) = (BTreeSet::new(), String::new());
    for event in Parser::new(page) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading.push_str(&text),
            Event::End(TagEnd::Heading(_)) => {
                let mut id = heading.to_lowercase().replace(' ', "-");
                id.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
                let numbered = (1..).map(|repeat| format!("{id}-{repeat}"));
                let unused = [id.clone()].into_iter().chain(numbered).find(|id| !anchors.contains(id));
                anchors.extend(unused);
            }
            _ => {}
        }
    }
    anchors
}

/// Whether `link`, a path from `folder` with an optional anchor, exists. A bare anchor is in `page`.
fn resolves(link: &str, folder: &Path, page: &Path) -> bool {
    let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if path.is_empty() { page.to_owned() } else { folder.join(path) };
    match anchor {
        "" => target.exists(),
        _ => fs::read_to_string(target).is_ok_and(|text| anchors(&text).contains(anchor)),
    }
}

fn relative_links(page: &str) -> Vec<String> {
    let links = Parser::new_ext(page, Options::ENABLE_TABLES).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => Some(dest_url.to_string()),
        _ => None,
    });
    links.filter(|link| !link.contains(':')).collect()
}

/// The words of a text that begin with `docs/`, without a full stop after them.
fn named_pages(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && !"/.#-_".contains(letter));
    words.filter(|word| word.starts_with("docs/")).map(|word| word.trim_end_matches('.'))
}

fn dead_links(root: &Path) -> BTreeSet<String> {
    let mut dead = BTreeSet::new();
    let mut check = |link: &str, folder: &Path, file: &Path| {
        if !resolves(link, folder, file) {
            dead.insert(format!("{}: {link}", file.strip_prefix(root).unwrap().display()));
        }
    };
    for page in files(root, &["README.md", "ARCHITECTURE.md", "docs"]) {
        if page.extension().is_some_and(|extension| extension == "md") {
            for link in relative_links(&fs::read_to_string(&page).unwrap()) {
                check(&link, page.parent().unwrap(), &page);
            }
        }
    }
    for source in files(root, &["src", "templates"]) {
        for link in named_pages(&String::from_utf8_lossy(&fs::read(&source).unwrap())) {
            check(link, root, &source);
        }
    }
    dead
}

#[test]
fn every_link_and_named_page_exists() {
    let dead = dead_links(Path::new(ROOT));
    assert!(dead.is_empty(), "these lead nowhere: {dead:#?}");
}

#[test]
fn dead_links_are_found() {
    let sandbox = Sandbox::new();
    sandbox
        .write("README.md", "[a](docs/a.md#of-metrics-1) [b](docs/a.md#fenced) [c](https://example.org/x)")
        .write("ARCHITECTURE.md", "# Top\n\n[a](#top) [b](#bottom) ![c](lost.svg) `[d](quoted.md)`")
        .write(
            "docs/a.md",
            "# Of `/metrics`\n## Of metrics\n```\n# fenced\n```\n[a](../README.md) [b](README.md)",
        )
        .write("src/a.rs", "// See docs/a.md. Or `docs/b.md`.")
        .write("templates/a.html", "docs/a.md#nowhere");
    let expected = [
        "ARCHITECTURE.md: #bottom",
        "ARCHITECTURE.md: lost.svg",
        "README.md: docs/a.md#fenced",
        "docs/a.md: README.md",
        "src/a.rs: docs/b.md",
        "templates/a.html: docs/a.md#nowhere",
    ];
    assert_eq!(Vec::from_iter(dead_links(&sandbox.path(""))), expected);
}
