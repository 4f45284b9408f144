//! Holds the source to the layers in ARCHITECTURE.md. Tests may use anything, and are left out.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

/// Each part, and the others that it may use. Of two that fit a file, the first holds.
const LAYERS: [(&str, &[&str]); 18] = [
    ("report", &["dataset", "model", "own_files"]),
    ("dataset", &[]),
    ("stats", &[]),
    ("acceptance", &[]),
    ("model::measure", &["dataset", "stats", "acceptance"]),
    ("model::questions", &["dataset", "stats", "acceptance", "model::measure"]),
    ("model", &["dataset", "stats", "acceptance"]),
    ("load::schema", &["dataset"]),
    ("load::source", &["dataset", "load::schema"]),
    ("load::json", &["dataset", "load::schema", "load::source"]),
    ("load::rows", &["dataset", "load::schema", "load::source", "load::json", "load::format"]),
    (
        "load::formats",
        &[
            "dataset",
            "load::schema",
            "load::source",
            "load::json",
            "load::format",
            "load::rows",
            "load::description",
        ],
    ),
    (
        "load::plan",
        &[
            "dataset",
            "load::schema",
            "load::source",
            "load::json",
            "load::rows",
            "load::options",
            "load::description",
        ],
    ),
    ("load", &["dataset"]),
    ("simulate", &["dataset", "stats", "acceptance"]),
    ("record", &["dataset", "load"]),
    ("history", &["dataset", "load", "record"]),
    ("tune", &["dataset", "stats", "acceptance", "load", "model", "record"]),
];
/// What every part may use.
const PLUMBING: [&str; 5] = ["error", "limits", "own_files", "quoting", "sorting"];

/// The code of each module, by its path from `crate`.
struct Source(BTreeMap<String, String>);

fn is_within(module: &str, part: &str) -> bool {
    module.strip_prefix(part).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

/// The paths in `a::{b, c::d}`, and the text after them.
fn paths<'t>(prefix: &str, text: &'t str) -> (Vec<String>, &'t str) {
    let text = text.trim_start();
    let end = text.find(|c: char| !c.is_alphanumeric() && !"_:".contains(c)).unwrap_or(text.len());
    let (prefix, mut rest) = (format!("{prefix}{}", &text[..end]), &text[end..]);
    if !prefix.ends_with("::") || !rest.starts_with('{') {
        return (vec![prefix], rest);
    }
    let mut all = Vec::new();
    while !rest.starts_with('}') {
        let (inner, after) = paths(&prefix, &rest[1..]);
        all.extend(inner.into_iter().filter(|path| *path != prefix));
        rest = &after[after.find([',', '}']).unwrap()..];
    }
    (all, &rest[1..])
}

impl Source {
    fn read() -> Self {
        let root = concat!(env!("CARGO_MANIFEST_DIR"), "/src/");
        let module = |path: std::path::PathBuf| {
            let name = path.to_str().unwrap()[root.len()..].replace(['/', '\\'], "::");
            let name = name.trim_end_matches(".rs").trim_end_matches("::mod").to_owned();
            let text = fs::read_to_string(path).unwrap();
            let lines = text.lines().take_while(|line| !["mod tests {", "#[test]"].contains(line));
            let code = Vec::from_iter(lines.filter(|line| !line.trim_start().starts_with("//")));
            (if name == "lib" { String::new() } else { name }, code.join("\n"))
        };
        let files = glob::glob(&(glob::Pattern::escape(root) + "**/*.rs")).unwrap().flatten();
        let is_test = |name: &str| {
            name.split("::").any(|part| {
                part.ends_with("tests") || ["testing", "fuzzing", "calibration", "partial"].contains(&part)
            })
        };
        Self(files.map(module).filter(|(name, _)| !is_test(name)).collect())
    }

    /// Every path in a module that starts from `crate`, `super`, `self` or a module of its own.
    fn mentions(&self, module: &str) -> Vec<Vec<String>> {
        let code = &self.0[module];
        let starts = ["crate::", "super::", "self::"].into_iter().flat_map(|start| code.match_indices(start));
        let starts = starts
            .map(|it| it.0)
            .filter(|&at| !code[..at].ends_with("::") && !code[..at].ends_with("pub(in "));
        let exports = [" use ", "\nuse "]
            .into_iter()
            .flat_map(|word| code.match_indices(word))
            .map(|(at, word)| at + word.len());
        let absolute = |path: String| {
            let mut parts = Vec::from_iter(module.split_terminator("::").map(String::from));
            for part in path.split_terminator("::") {
                match part {
                    "crate" => parts.clear(),
                    "super" => drop(parts.pop()),
                    "self" => {}
                    name => parts.push(name.into()),
                }
            }
            parts
        };
        starts.chain(exports).flat_map(|at| paths("", &code[at..]).0).map(absolute).collect()
    }

    /// The module that defines what a path names, through any `pub use`.
    fn home(&self, path: &[String]) -> String {
        let depth = (0..=path.len()).rfind(|&depth| self.0.contains_key(&path[..depth].join("::"))).unwrap();
        let module = path[..depth].join("::");
        let is_export = |other: &&Vec<String>| {
            other.len() > depth + 1
                && other.starts_with(&path[..depth])
                && other.last() == path.get(depth)
                && self.0.contains_key(&other[..=depth].join("::"))
        };
        self.mentions(&module).iter().find(is_export).map_or(module, |export| self.home(export))
    }

    /// What each module uses, apart from the modules inside it.
    fn imports(&self) -> BTreeMap<&str, BTreeSet<String>> {
        let used = |module: &str| {
            let homes = self.mentions(module).into_iter().map(|path| self.home(&path));
            homes.filter(|home| !module.is_empty() && !is_within(home, module)).collect()
        };
        self.0.keys().map(|module| (module.as_str(), used(module))).collect()
    }
}

#[test]
fn imports_are_followed_to_their_files() {
    let source = Source::read();
    assert!(source.imports()["load::export"].contains("dataset::observation"));
    assert_eq!(paths("", "a::{b, c::{self, d as e},\n};").0, ["a::b", "a::c::self", "a::c::d"]);
}

#[test]
fn each_layer_uses_only_those_before_it() {
    let (source, mut faults) = (Source::read(), Vec::new());
    for (module, used) in source.imports() {
        let Some((layer, allowed)) = LAYERS.iter().find(|(layer, _)| is_within(module, layer)) else {
            continue;
        };
        let is_allowed =
            |home: &str| allowed.iter().chain(&PLUMBING).chain([layer]).any(|it| is_within(home, it));
        faults
            .extend(used.iter().filter(|home| !is_allowed(home)).map(|home| format!("{module} uses {home}")));
        // Readers state facts, and never see what the plan makes of them.
        if layer.starts_with("load::") && *layer != "load::plan" && used.contains("dataset::frozen") {
            faults.push(format!("{module} uses Dataset"));
        }
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn no_files_import_each_other_in_a_loop() {
    let source = Source::read();
    let imports = source.imports();
    let reached = |start: &str| {
        let (mut seen, mut open) = (BTreeSet::new(), Vec::from_iter(&imports[start]));
        while let Some(module) = open.pop() {
            if seen.insert(module.as_str()) {
                open.extend(&imports[module.as_str()]);
            }
        }
        seen
    };
    let reach = BTreeMap::from_iter(imports.keys().map(|&module| (module, reached(module))));
    let edges =
        imports.iter().flat_map(|(module, used)| used.iter().map(move |used| (*module, used.as_str())));
    assert_eq!(Vec::from_iter(edges.filter(|(module, used)| reach[used].contains(module))), []);
}

#[test]
fn no_question_uses_another() {
    let question =
        |module: &str| Some(module.strip_prefix("model::questions::")?.split("::").next()?.to_owned());
    for (module, used) in Source::read().imports() {
        let Some(own) = question(module) else { continue };
        assert_eq!(
            Vec::from_iter(used.iter().filter_map(|home| question(home)).filter(|other| *other != own)),
            [""; 0],
            "{module}"
        );
    }
}

/// Keys and codes are single words, so a text with a space in it is a sentence, a part of one or the pattern of a date.
#[test]
fn the_model_writes_no_english() {
    let source = Source::read();
    for (module, code) in source.0.iter().filter(|(module, _)| is_within(module, "model")) {
        let texts = code.split('"').skip(1).step_by(2);
        assert_eq!(
            Vec::from_iter(texts.filter(|text| text.contains(' ') && !text.starts_with("%F"))),
            [""; 0],
            "{module}"
        );
        let wording =
            source.mentions(module).into_iter().filter(|path| path.iter().any(|part| part == "words"));
        assert!(
            wording.into_iter().all(|path| path.last().unwrap() == "folded"),
            "{module} uses dataset::words"
        );
    }
}
