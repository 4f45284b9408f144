//! Runs the binary in a folder of its own, and reads what it wrote.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub fn fixture(path: &str) -> String {
    format!("{ROOT}/fixtures/{path}")
}

pub fn corpus(path: &str) -> String {
    let path = format!("{ROOT}/../shared/corpus/{path}");
    assert!(Path::new(&path).exists(), "this test needs {path}");
    path
}

pub struct Sandbox(TempDir);

pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// What `report` or `compare` wrote.
pub struct Report {
    pub json: Value,
    /// The terminal's summary, on one line.
    pub text: String,
    pub markdown: String,
    pub html: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|cause| panic!("{name}: {cause}"))
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_draftfit"));
        command.args(arguments).current_dir(self.0.path());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        let output = self.command(arguments).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome { code: output.status.code().unwrap(), stdout, stderr }
    }

    /// Standard output of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> String {
        let outcome = self.run(arguments);
        assert_eq!(outcome.code, 0, "{}", outcome.stderr);
        outcome.stdout
    }

    /// Standard error of a command that must exit with 2.
    #[track_caller]
    pub fn refused(&self, arguments: &[&str]) -> String {
        let outcome = self.run(arguments);
        assert_eq!(outcome.code, 2, "{}{}", outcome.stdout, outcome.stderr);
        outcome.stderr
    }

    /// Runs `simulate` with flags that hold no spaces.
    pub fn simulate(&self, name: &str, flags: &str) -> &Self {
        self.ok(&[vec!["simulate", "-o", name], flags.split_whitespace().collect()].concat());
        self
    }

    /// Unless the arguments say otherwise, with a tenth of the usual resamples, which take most of a test's time.
    #[track_caller]
    pub fn report(&self, arguments: &[&str]) -> Report {
        let has_resamples = arguments.iter().any(|it| it.starts_with("--resamples") || *it == "--campaign");
        let quick: &[&str] = if has_resamples { &[] } else { &["--resamples", "199"] };
        let text = self.ok(&[&["report", "-o", "out"], arguments, quick].concat());
        self.written(&text)
    }

    /// The report in `out`.
    pub fn written(&self, text: &str) -> Report {
        Report {
            json: serde_json::from_str(&self.read("out/report.json")).unwrap(),
            text: one_line(text),
            markdown: self.read("out/report.md"),
            html: self.read("out/report.html"),
        }
    }
}

#[track_caller]
pub fn report(arguments: &[&str]) -> Report {
    Sandbox::new().report(arguments)
}

#[track_caller]
pub fn report_on(table: &str, flags: &[&str]) -> Report {
    Sandbox::new().write("table.csv", table).report(&[&["table.csv"], flags].concat())
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The first item of a JSON list whose keys hold these strings.
#[track_caller]
pub fn find<'a>(list: &'a Value, wanted: &[(&str, &str)]) -> &'a Value {
    let found = items(list).iter().find(|item| wanted.iter().all(|(key, value)| item[key] == *value));
    found.unwrap_or_else(|| panic!("nothing with {wanted:?} in {list:#}"))
}

#[track_caller]
pub fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap_or_else(|| panic!("not a list: {list}"))
}

impl Report {
    #[track_caller]
    /// Every answer, also those that the first screen leaves to their sections.
    pub fn answers(&self) -> String {
        Vec::from_iter(items(&self.json["answers"]).iter().map(|it| it["text"].as_str().unwrap())).join("\n")
    }

    pub fn config(&self, name: &str) -> &Value {
        find(&self.json["configs"], &[("name", name)])
    }

    /// A term's fit for all configs together.
    #[track_caller]
    pub fn effect(&self, term: &str) -> &Value {
        items(&self.json["effects"]).iter().find(|it| it["term"] == term && it["config"].is_null()).unwrap()
    }

    #[track_caller]
    pub fn finding(&self, code: &str) -> &Value {
        find(&self.json["findings"], &[("code", code)])
    }

    pub fn has_finding(&self, code: &str) -> bool {
        items(&self.json["findings"]).iter().any(|finding| finding["code"] == code)
    }
}

/// Takes a number, or an estimate for its value.
#[track_caller]
pub fn assert_near(actual: &Value, expected: f64, tolerance: f64) {
    let number =
        actual.as_f64().or(actual["value"].as_f64()).unwrap_or_else(|| panic!("not a number: {actual}"));
    assert!((number - expected).abs() <= tolerance, "{actual} is not within {tolerance} of {expected}");
}

#[track_caller]
pub fn assert_covers(estimate: &Value, truth: f64) {
    let [low, high] = ["low", "high"]
        .map(|end| estimate[end].as_f64().unwrap_or_else(|| panic!("no interval: {estimate}")));
    assert!(low <= truth && truth <= high, "{estimate} does not cover {truth}");
}

#[track_caller]
pub fn assert_says(text: &str, words: &str) {
    assert!(one_line(text).contains(words), "{words:?} is not in:\n{text}");
}
