use std::io::Write;
use std::process::{Command, Stdio};

use proptest::prelude::*;

use super::*;
use crate::report::cell::{self, Number, Value};
use crate::report::chart::{Axis, Chart, Mark, Plot, Series, WhiskerRow, Whiskers, escaped};
use crate::report::document::*;
use crate::report::numbers::Unit;

const HOSTILE: &str = "</svg><script>x</script> {{ 7 * 7 }} \"' &lt; a|b\\|c [l](u) *e* _e_ ~s~ @me #26 www.a.org \u{1b}[2J\n# h";

/// The report on a simulated benchmark.
fn simulated(flags: &str) -> Document {
    let dataset = crate::load::of_named_rows(crate::simulate::Truth::from_flags(flags).unwrap().simulate());
    crate::report::document(&crate::model::analyse(&dataset, Default::default()))
}

/// A document with `text` in every place that takes a string.
fn filled_with(text: &str) -> Document {
    let s = || text.to_owned();
    let table = Table {
        columns: vec![Column { title: s(), numeric: false }, Column { title: "n".into(), numeric: true }],
        rows: vec![vec![cell::text(text).remark(Some(text)), cell::count(Some(1))]],
        notes: vec![s()],

        title: s(),
        is_detail: false,
        remedies: vec![s()],
        file: String::new(),
    };
    let answer = Answer { tone: Tone::Result, claim: s(), detail: s(), remedy: Some(s()), section: "one" };
    let axis = Axis { title: s(), ..Axis::default() };
    let mark = Mark { value: 1.0, tooltip: s(), ..Mark::default() };
    let row = WhiskerRow {
        heading: Some(s()),
        label: s(),
        mark: mark.clone(),
        value_text: s(),
        ..WhiskerRow::default()
    };
    let series = Series {
        name: Some(s()),
        dots: vec![(0.0, 2.0, s())],
        marks: vec![(0.0, mark)],
        ..Series::default()
    };
    let x = Axis { scale: chart::Scale::Categories(vec![s()]), ..axis.clone() };
    let plot = Plot {
        x,
        y: axis.clone(),
        series: vec![series],
        spans: vec![(0.0, 0.2, s())],
        rules: vec![(1.5, s())],
    };
    let figure = |chart| Block::Figure(Box::new(Figure { id: s(), title: s(), caption: vec![s()], chart }));
    let blocks = vec![
        Block::Heading(s()),
        Block::Paragraph(s()),
        Block::Caution(s()),
        Block::List(vec![s()]),
        Block::Command(s()),
        Block::Download(Table { file: "tables/one-9.csv".into(), ..table.clone() }),
        Block::Fold { summary: s(), blocks: vec![Block::Table(table.clone())] },
        figure(Chart::Whiskers(Whiskers { axis, reference: None, rows: vec![row] })),
        figure(Chart::Plot(plot)),
    ];
    Document {
        title: s(),
        subtitle: s(),
        simulated: Some(s()),

        reading: Some(s()),

        answers: vec![answer.clone(); 2],
        summed_up: vec![Answer { claim: s() + "!", ..answer }],
        overview: Some(table),
        sections: vec![Section { id: "one", title: "One", blocks }],
        footer: s(),
        ..Document::default()
    }
}

/// The names of a page's tags in order, less those whose number depends on the length of a text.
fn skeleton(page: &str) -> Vec<&str> {
    let names = page.split('<').skip(1).map(|tag| tag.split([' ', '>']).next().unwrap());
    names
        .filter(|name| {
            !["code", "text", "title", "g", "rect", "line", "polyline"]
                .contains(&name.trim_start_matches('/'))
        })
        .collect()
}

fn cmark(markdown: &str) -> String {
    let mut child = Command::new("cmark-gfm")
        .args(["--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("cmark-gfm is installed");
    child.stdin.take().unwrap().write_all(markdown.as_bytes()).unwrap();
    String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap()
}

/// Set `DRAFTFIT_SAMPLES` to a folder to look at the pages.
#[test]
fn every_link_has_its_target_and_every_figure_its_file() {
    for (name, document) in [
        ("usual", simulated("--prompts 20")),
        ("crowded", simulated("--prompts 6 --depths 1,2,3,4,5,6,7,8,9")),
        ("hostile", filled_with(HOSTILE)),
    ] {
        let files = pages(&document, &Default::default()).unwrap();
        if let Some(folder) = std::env::var_os("DRAFTFIT_SAMPLES") {
            crate::report::output::write(&std::path::Path::new(&folder).join(name), &files).unwrap();
        }
        assert_eq!(
            (&files[0].1, &files[1].1),
            (
                &html(&document, &Default::default()).unwrap(),
                &markdown(&document, &Default::default()).unwrap()
            )
        );
        for (page, opening, closing) in [(&files[0].1, "href=\"#", '"'), (&files[1].1, "](#", ')')] {
            assert!(page.contains(opening));
            for link in page.split(opening).skip(1).map(|rest| rest.split(closing).next().unwrap()) {
                assert_eq!(page.matches(&format!(" id=\"{link}\"")).count(), 1, "{link}");
            }
        }
        assert!(files[2..].iter().all(|(path, _)| files[1].1.contains(&format!("]({path})"))));
    }
}

#[test]
fn repeated_figures_are_numbered_and_carry_their_title_and_label() {
    let document = Document { simulated: Some("Simulated data".into()), ..filled_with("Two words") };
    let files = pages(&document, &Default::default()).unwrap();
    let names: Vec<_> = files.iter().map(|file| file.0.as_str()).collect();
    assert_eq!(names, ["report.html", "report.md", "figures/two-words.svg", "figures/two-words-2.svg"]);

    assert!(files[2].1.contains("aria-label=\"Two words\""));
    // The title is the first text of a figure's file.
    assert!(files[2].1.split("</text>").next().unwrap().ends_with(">\nTwo words\n"));
    assert!(files.iter().all(|file| file.1.contains("Simulated data")));
}

#[test]
fn hostile_text_adds_no_markup_to_html_or_svg() {
    let harmless = pages(&filled_with("word"), &Default::default()).unwrap();
    for text in [HOSTILE.to_owned(), crate::dataset::words::quoted(HOSTILE)] {
        let document = filled_with(&text);
        let files = pages(&document, &Default::default()).unwrap();
        for ((name, page), (_, expected)) in files.iter().zip(&harmless) {
            assert!(!page.contains('\u{1b}'), "{name}");
            if name != MARKDOWN {
                assert_eq!(skeleton(page), skeleton(expected), "{name}");
                assert!(page.contains("{{ 7 * 7 }} &quot;"), "{name}");
            }
        }
        assert!(files[2].0.starts_with("figures/svg-script-x-script-7-7-"));
        assert!(!(super::text(&document) + &text_blocks(&document.sections[0].blocks)).contains('\u{1b}'));
    }
}

#[test]
#[ignore = "needs cmark-gfm"]
fn hostile_text_stays_text_in_markdown() {
    let harmless = cmark(&markdown(&filled_with("word"), &Default::default()).unwrap());
    let check = |text: &str| {
        let page = cmark(&markdown(&filled_with(text), &Default::default()).unwrap());
        assert_eq!(skeleton(&page), skeleton(&harmless), "{text}");
        let (page, shown) =
            (page.replace("<code>", "").replace("</code>", ""), escaped(&inline::plain(text)));
        for expected in
            [format!("<h1>{shown}</h1>"), format!("<p>{shown}</p>"), format!("<td>{shown} ({shown})</td>")]
        {
            assert!(page.contains(&expected), "{expected} is not in {page}");
        }
    };
    check(HOSTILE);
    check(&crate::dataset::words::quoted(HOSTILE));
    let words =
        "a 1 1. - + # > < <b> = | \\ ` ``` * _ ~ ! [ ] (u) : & &amp; \n a@b.org http://a.org www.a.org 中";
    let pieces = Vec::from_iter(words.split(' ').chain([" "]));
    let texts = prop::collection::vec(prop::sample::select(pieces), 1..7);
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let outcome = runner.run(&texts, |pieces| {
        if !inline::plain(&pieces.concat()).trim().is_empty() {
            check(&pieces.concat());
        }
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn ordinary_markdown_is_left_readable() {
    let sentence = "-4.1% (95% interval -6.0% to +2.2%) for `a|b_*`, where prompt_tokens < 8k & depth > 2.";
    assert_eq!(inline::markdown(sentence), sentence);
    assert_eq!(inline::markdown_cell("`a|b`"), "`a\\|b`");
    assert_eq!(inline::markdown("ask @me about #26 or GH-7"), "ask `@me` about `#26` or `GH-7`");
}

#[test]
fn the_terminal_aligns_by_display_width_and_wraps() {
    let cell = |text: &str, aside: Option<&str>| cell::text(text).remark(aside);
    let table = Table {
        columns: vec![
            Column { title: "Config".into(), numeric: false },
            Column { title: "Speed".into(), numeric: true },
        ],
        rows: vec![
            vec![cell("`草稿模型`", None), cell("9.5", Some("9 to 10"))],
            vec![cell("`b`", None), cell("120.0", None)],
        ],
        ..Table::default()
    };
    let expected =
        "Config              Speed\n--------  ---------------\n草稿模型    9.5 (9 to 10)\nb         120.0\n";
    assert_eq!(text_blocks(&[Block::Table(table)]), expected);
    let answer = Answer {
        tone: Tone::CannotTell,
        claim: "Unsure".into(),
        detail: "word ".repeat(20),
        remedy: None,
        section: "",
    };
    // 100 columns hold the 9 of "? Unsure:" and 18 words of 5.
    let expected = format!("? Unsure:{}\n  word word\n", " word".repeat(18));
    assert_eq!(text(&Document { answers: vec![answer], ..Document::default() }), expected);
}

#[test]
fn a_spreadsheet_gets_bare_numbers_and_text_as_it_is() {
    let number =
        |unit, value, interval, qualifier| Value::Number(Number { value, unit, interval, qualifier }).into();
    let cells = [
        (number(Unit::Change, 0.96, Some((0.94, 1.02)), ""), "-4.0%,-6.0%,2.0%,"),
        (number(Unit::Tokens, 2.5, Some((2.0, 3.0)), ""), "2.50,2.00,3.00,"),
        (number(Unit::Amount, 1204.4, None, ""), "1204,,,"),
        (number(Unit::Tokens, 3.0, None, "at most "), "at most 3.00,,,"),
        (cell::count(Some(12_000)), "12000,,,"),
        (cell::unknown(), ",,,"),
        (cell::text("1,2").remark(Some("3 to 4")), "\"1,2\",,,3 to 4"),
    ];
    let table = crate::report::layout::table(0, cells.iter().map(|it| [("n", it.0.clone())]));
    let sections = vec![Section { id: "one", title: "One", blocks: vec![table.into()] }];
    let files = tables(&Document { sections, ..Document::default() });
    assert_eq!(Vec::from_iter(files[0].1.lines().skip(1)), cells.map(|it| it.1));
}

#[test]
fn a_column_has_multiples_or_percentages_and_never_both() {
    let cells = [Unit::Change.plain_cell(Some(1.21)), Unit::Times.plain_cell(Some(1.58))];
    let table = crate::report::layout::table(0, cells.map(|cell| [("n", cell)]));
    assert_eq!(Vec::from_iter(table.rows.iter().map(|row| row[0].text())), ["1.21×", "1.58×"]);
}
