//! Templates written for the first release still find their variables, filters and components.

use super::frozen;
use crate::support::*;

#[test]
fn every_variable_and_filter_is_there() {
    // The template prints each variable after its name, and printing an undefined one is an error.
    let Report { markdown, html, .. } = report(&["--campaign", &frozen("campaign.toml")]);
    let names = "title subtitle simulated intro answer evidence overview section report dark_figure_css footer \
                 heading paragraph caution command list prose table column cell aside note figure svg phone_svg fold";
    for name in names.split(' ') {
        let values = markdown.lines().filter_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
        assert!(values.map(str::trim).any(|value| !value.is_empty()), "nothing was printed for `{name}`");
    }
    assert_says(&markdown, "answer: result Newer is the fastest");
    for element in ["aria-label=\"Caution\"", "<table>", "<figure", "<details>"] {
        assert_says(&html, element);
    }
}

#[test]
fn a_comment_has_the_report_and_the_built_in_components() {
    let (table, templates) = (frozen("table.csv"), frozen("templates"));
    let flags = "--where group=small --base old --gate 2% --print markdown".split(' ');
    let comment = Sandbox::new()
        .ok(&Vec::from_iter(["compare", &table, "--templates", &templates].into_iter().chain(flags)));
    assert!(comment.starts_with("gate: pass\n|"), "{comment}");
    assert_says(&comment, "<details>");
}

#[test]
fn the_built_in_pages_need_no_other_components() {
    let sandbox = Sandbox::new();
    let flags = [&frozen("table.csv"), "--where", "group=small", "--templates", &frozen("blocks")];
    let text = sandbox.ok(&[&["compare", "--base", "old", "-o", "out"], &flags[..]].concat());
    let Report { markdown, html, .. } = sandbox.written(&text);
    for page in [&html, &markdown, &sandbox.read("out/comment.md")] {
        assert_says(page, "own table");
        assert_says(page, "own blocks");
    }
    assert_says(&html, "color: teal");
}
