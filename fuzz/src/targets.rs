//! The parsers of everything but measurements.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use draftfit::{Dataset, LoadOptions, fuzzing};
use pulldown_cmark::{Options, Parser};

use crate::files::{self, Scratch, word};
use crate::loading::{self, quickly};

const TABLE: &str = "\
config,prompt,workload,depth,prompt_tokens,rounds,n_steps,accepted,decode_s,date,host
a,p1,code,3,100,10,11,20,1.5,2026-03-01,x
a,p2,chat,3,9000,12,12,15,1.25,2026-03-08,y
b,p1,code,2,100,9,10,18,1.0,2026-03-01,x
b,p2,chat,2,9000,14,14,11,2.0,2026-03-08,1.5
";

/// The text is UTF-8 with `\n` line ends, wherever its blocks end and however it was stored.
pub fn text(input: &[u8]) {
    let Ok(decoded) = fuzzing::decode(input) else { return };
    assert!(!str::from_utf8(&decoded).unwrap().contains('\r'));
    let after = |lines: usize| {
        let stored = [&vec![b'\n'; lines], input].concat();
        fuzzing::decode(&stored).unwrap().split_off(lines)
    };
    const BLOCK: usize = 64 << 10;
    let cut = input.last().map_or(0, |&byte| usize::from(byte) % input.len());
    assert_eq!(after(100), after(BLOCK - cut));
    if let Ok(text) = str::from_utf8(input) {
        let text = format!("{}{text}", "\n".repeat(100));
        let wide = Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
        assert_eq!(fuzzing::decode(&wide).unwrap(), fuzzing::decode(text.as_bytes()).unwrap());
    }
}

/// A table reads the same wherever it is cut for the threads.
pub fn pieces(input: &[u8]) {
    let Ok(text) = fuzzing::decode(input) else { return };
    assert_eq!(fuzzing::in_pieces(&text, 1 + text.len() % 200), fuzzing::in_pieces(&text, 1 + text.len()));
}

/// Each line is a flag with its value. None may name a file or a server.
pub fn arguments(input: &[u8]) {
    const FLAGS: [&str; 11] = [
        "--where",
        "--by",
        "--group",
        "--column",
        "--base",
        "--gate",
        "--metric",
        "--confidence",
        "--seed",
        "--run-noise",
        "--print",
    ];
    let (text, scratch) = (String::from_utf8_lossy(input), Scratch::new());
    let flags = text.lines().filter(|line| line.split_once('=').is_some_and(|it| FLAGS.contains(&it.0)));
    let (table, out) = (scratch.write("table.csv", TABLE), scratch.path("out"));
    let name = if text.contains("--gate") { "compare" } else { "report" };
    let words = [name, word(&table), "--resamples=99", "-o", word(&out)].into_iter().chain(flags);
    if fuzzing::command(&Vec::from_iter(words)) {
        check_written(&out, input);
    }
}

pub fn campaign(input: &[u8]) {
    fn stays_inside(value: &toml::Value) -> bool {
        match value {
            toml::Value::String(path) => files::stays_inside(path),
            toml::Value::Array(items) => items.iter().all(stays_inside),
            toml::Value::Table(keys) => keys.values().all(stays_inside),
            _ => true,
        }
    }
    // The file names its inputs, and only those written here may be read.
    let Ok(text) = str::from_utf8(input) else { return };
    let may_run = match toml::from_str::<toml::Table>(text.trim_start_matches('\u{feff}')) {
        Ok(keys) => ["paths", "inputs", "templates"].iter().filter_map(|&it| keys.get(it)).all(stays_inside),
        Err(_) => !text.contains(['/', '\\']) && !text.contains(".."),
    };
    let scratch = Scratch::new();
    scratch.unpack(format!("==> a.csv <==\n{TABLE}==> runs/b.csv <==\nrounds,accepted\n5,7\n").as_bytes());
    let (file, out) = (scratch.write("files/campaign.toml", input), scratch.path("out"));
    if may_run && fuzzing::command(&["report", "--campaign", word(&file), "--resamples=99", "-o", word(&out)])
    {
        check_written(&out, input);
    }
}

fn check_written(folder: &Path, input: &[u8]) {
    let read = |name: &str| (name.to_owned(), fs::read_to_string(folder.join(name)).unwrap());
    loading::check(["report.json", "report.md", "report.html"].map(read).into(), "", input);
}

/// What `simulate` writes holds no bad row.
pub fn simulate(input: &[u8]) {
    let flags = String::from_utf8_lossy(input).replace(char::is_control, " ");
    let Some(dataset) = fuzzing::simulate(&flags) else { return };
    let scratch = Scratch::new();
    let table = scratch.write("simulated.csv", fuzzing::export(&dataset, Path::new("simulated.csv")));
    loading::follow(&strictly(&table), input, &scratch);
}

fn strictly(path: &Path) -> Dataset {
    let mut options = LoadOptions::default();
    options.strict = true;
    draftfit::load([path], &options).unwrap()
}

/// No text of a user's adds an element that runs or fetches anything.
pub fn prose(input: &[u8]) {
    static DATASET: LazyLock<Dataset> = LazyLock::new(|| {
        strictly(&Scratch::new().write("table.csv", "config,rounds,accepted\na,5,7\nb,5,6\n"))
    });
    static PLAIN: LazyLock<Vec<Vec<usize>>> = LazyLock::new(|| live_parts("a"));
    fn live_parts(text: &str) -> Vec<Vec<usize>> {
        const LIVE: [&str; 8] =
            ["<script", "<img", "<iframe", "<style", "<svg", "<details", "<!--", "href=\"javascript:"];
        let report = fuzzing::dressed(&DATASET, text, &quickly(Some("b")));
        let as_html = |markdown: String| {
            let mut html = String::new();
            pulldown_cmark::html::push_html(&mut html, Parser::new_ext(&markdown, Options::ENABLE_TABLES));
            html
        };
        let pages =
            [report.html().unwrap(), as_html(report.markdown().unwrap()), as_html(report.comment().unwrap())];
        let count = |page: String| Vec::from(LIVE.map(|part| page.to_lowercase().matches(part).count()));
        pages.map(count).into()
    }
    let text = String::from_utf8_lossy(input);
    if !text.trim().is_empty() && text != "b" {
        assert_eq!(live_parts(&text), *PLAIN);
    }
}

pub fn prompts(input: &[u8]) {
    let scratch = Scratch::new();
    for (_, content) in files::split(input).into_iter().take(1) {
        let prompts = scratch.write("prompts.jsonl", content);
        for name in ["recording.csv", "recording.jsonl"] {
            fuzzing::prompts(&prompts, &scratch.path(name));
        }
    }
}

/// A reply, and perhaps two more files with `/metrics` before and after it.
pub fn stream(input: &[u8]) {
    let (files, scratch) = (files::split(input), Scratch::new());
    let Some((_, body)) = files.first() else { return };
    let metrics = Vec::from_iter(files[1..].iter().filter_map(|file| str::from_utf8(&file.1).ok()));
    for (depth, name) in [(None, "recording.csv"), (Some(3), "recording.jsonl")] {
        fuzzing::reply(body, metrics[..].try_into().ok(), depth, &scratch.path(name));
    }
}

pub fn journal(input: &[u8]) {
    let scratch = Scratch::new();
    if input.starts_with(b"{") {
        fuzzing::resume(&scratch.write("recording.jsonl", input));
    } else {
        // A CSV recording has every column, so the input is what follows its first request.
        let path = scratch.path("recording.csv");
        assert!(fuzzing::resume(&path));
        fuzzing::resume(&scratch.write("recording.csv", [&fs::read(path).unwrap(), input].concat()));
    }
}
