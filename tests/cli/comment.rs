//! The pull-request comment, as GitHub would take it.

use std::fmt::Write;
use std::process::Command;

use crate::support::*;

const HOSTILE: [&str; 4] = [
    "@octocat #26 a|b",
    "`x` **y** <img src=x>",
    "https://example.com/a_b_ GH-1",
    "deadbeefcafe1234 $x$ :tada:",
];

fn comment(configs: &[String], workloads: &[&str]) -> (Sandbox, String) {
    let mut table = String::from("config,workload,prompt,rounds,accepted\n");
    for (index, config) in configs.iter().enumerate() {
        for prompt in 0..6 * workloads.len() {
            let accepted = 100 + prompt * 7 % 40 + (index * prompt) % 5;
            writeln!(table, "{config},{},@p{prompt},100,{accepted}", workloads[prompt % workloads.len()])
                .unwrap();
        }
    }
    let sandbox = Sandbox::new();
    // A workload that reads as no label is shown only when its column is named.
    let flags = ["--column", "workload=workload", "--resamples", "99", "--print", "markdown"];
    let printed =
        sandbox
            .write("t.csv", table)
            .ok(&[&["compare", "t.csv", "--base", &configs[0]], &flags[..]].concat());
    (sandbox, printed)
}

#[test]
fn the_verdict_comes_first_after_the_marker_and_nothing_needs_an_image() {
    let (_, comment) = comment(&["main".into(), "pr".into()], &["code", "chat"]);
    let mut lines = comment.lines().filter(|line| !line.is_empty());
    assert_eq!(lines.next(), Some("<!-- draftfit:comment -->"));
    assert!(lines.next().unwrap().starts_with("**`pr` yields"), "{comment}");
    assert!(
        comment.contains('●')
            && comment.contains("<details>")
            && !comment.contains("![")
            && !comment.contains("<svg")
    );
}

#[test]
fn a_long_comment_drops_whole_sections_and_says_so() {
    let configs: Vec<_> = (0..4).map(|index| format!("arm-{index}")).collect();
    let workloads = Vec::from_iter((0..50).map(|index| format!("{}{index}", "a-long-name-".repeat(50))));
    let (_, comment) = comment(&configs, &Vec::from_iter(workloads.iter().map(String::as_str)));
    assert!((30_000..=65_536).contains(&comment.len()), "{}", comment.len());
    assert_eq!(comment.matches("<details>").count(), comment.matches("</details>").count());
    assert_says(&comment, "Left out to fit GitHub's limit");
    assert_says(&comment, "`arm-3` yields");
}

#[test]
#[ignore = "needs cmark-gfm"]
fn names_become_no_mention_link_or_markup() {
    for count in [2, 4] {
        let (sandbox, comment) = comment(&HOSTILE.map(String::from)[..count], &HOSTILE);
        let mut cmark = Command::new("cmark-gfm");
        cmark
            .args(["--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough"])
            .arg(sandbox.write("c.md", &comment).path("c.md"));
        let html = String::from_utf8(cmark.output().expect("cmark-gfm runs").stdout).unwrap();
        assert!(html.contains("<table>") && html.contains("<code>@octocat #26 a|b</code>"), "{html}");
        // GitHub links mentions, references and hashes anywhere but in code.
        let outside: String =
            html.split("<code>").map(|part| part.split_once("</code>").map_or(part, |it| it.1)).collect();
        for live in ["@", "#26", "GH-1", "deadbeef", "<a ", "<img", "$x$", ":tada:", "|", "**", "`"] {
            assert!(!outside.contains(live), "{live} in {outside}");
        }
    }
}
