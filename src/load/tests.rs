use std::fs;

use tempfile::TempDir;

use super::*;
use crate::dataset::Dataset;

const ONE: &str = "prompt,rounds,accepted\n1,4,6\n";
const OTHER: &str = "prompt,rounds,accepted\n1,5,6\n";

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Self(folder)
    }

    fn inputs(&self, arguments: &str) -> Vec<Input> {
        let parsed = arguments.split(' ').map(|argument| Input::parse(argument.as_ref()));
        parsed.map(|input| Input { path: self.0.path().join(input.path), ..input }).collect()
    }

    fn read(&self, arguments: &str) -> Dataset {
        read(&self.inputs(arguments), &LoadOptions::default()).unwrap()
    }

    fn error(&self, arguments: &str, options: &LoadOptions) -> String {
        read(&self.inputs(arguments), options).map(|_| ()).unwrap_err().to_string()
    }
}

fn configs(dataset: &Dataset) -> Vec<&str> {
    dataset.observations.iter().map(|row| dataset.text(row.config)).collect()
}

fn paths(dataset: &Dataset) -> Vec<&str> {
    dataset.sources.iter().map(|source| source.path.as_str()).collect()
}

#[test]
fn equal_names_are_told_apart_in_any_order() {
    let folder =
        Folder::with(&[("main/x.csv", ONE), ("pr/x.csv", ONE), ("pr/y.csv", OTHER), ("pr/y.tsv", ONE)]);
    for arguments in ["main/x.csv pr/x.csv pr/y.csv", "pr/y.csv pr/x.csv main/x.csv pr/../main/x.csv"] {
        let dataset = folder.read(arguments);
        assert_eq!(paths(&dataset), ["main/x.csv", "pr/x.csv", "y.csv"]);
        assert_eq!(configs(&dataset), ["main/x", "pr/x", "y"]);
    }
    assert_eq!(configs(&folder.read("pr")), ["x", "y.csv", "y.tsv"]);
}

#[test]
fn a_given_name_overrides_the_stated_one() {
    let stated = "config,rounds,accepted\na,4,6\n";
    let folder = Folder::with(&[
        ("in/one.csv", stated),
        ("in/two.csv", &format!("{stated}b,4,6\n")),
        ("k=3.csv", ONE),
    ]);
    assert_eq!(configs(&folder.read("old=in/one.csv new=in/two.csv")), ["old", "new/a", "new/b"]);
    assert_eq!(configs(&folder.read("old=in/one.csv new=in/one.csv")), ["new", "old"]);
    assert_eq!(configs(&folder.read("in old=in/one.csv")), ["a", "b", "old"]);
    assert_eq!(Input::parse(folder.0.path().join("k=3.csv").as_os_str()).name, None);
}

#[test]
fn repeats_are_runs_when_their_settings_agree() {
    let at = |depth| format!("depth,rounds,accepted\n{depth},4,6\n");
    let folder = Folder::with(&[
        ("in/a-r1.csv", ONE),
        ("in/a_run2.csv", OTHER),
        ("in/b-r1.csv", &at(2)),
        ("in/b-r2.csv", &at(3)),
        ("in/deepseek-r1.csv", ONE),
        ("in/eagle/run1.csv", ONE),
        ("in/eagle/run2.csv", OTHER),
    ]);
    let dataset = folder.read("in");
    assert_eq!(configs(&dataset), ["a", "a", "b-r1", "b-r2", "deepseek-r1", "eagle", "eagle"]);
    let runs: Vec<_> = dataset.observations.iter().map(|row| dataset.text(row.run)).collect();
    assert_eq!(runs, ["a-r1", "a_run2", "", "", "", "run1", "run2"]);
}

#[test]
fn each_depth_of_a_sweep_is_a_config() {
    let folder = Folder::with(&[("mtp.csv", "n_max,rounds,accepted\n0,,\n2,4,6\n4,4,6\n")]);
    assert_eq!(configs(&folder.read("mtp.csv")), ["mtp-off", "mtp-k2", "mtp-k4"]);
}

#[test]
fn a_copy_counts_once() {
    let stated = "config,rounds,accepted\na,4,6\n";
    let folder = Folder::with(&[
        ("in/a.csv", stated),
        ("in/old/b.csv", stated),
        ("in/main.csv", ONE),
        ("in/pr.csv", ONE),
    ]);
    let dataset = folder.read("in");
    assert_eq!(configs(&dataset), ["a", "main", "pr"]);
    assert_eq!((dataset.findings[0].code, dataset.findings[0].count), ("duplicate", 1));
    assert_eq!(configs(&folder.read("x=in/a.csv y=in/old/b.csv")), ["x", "y"]);
}

#[test]
fn a_folder_may_hold_other_things() {
    let markdown = "| config | tokens per round |\n|---|---|\n| a | 2.5 |\n";
    let folder = Folder::with(&[
        ("in/a.csv", "rounds,accepted\n4,6\n4,\"6\n4,6\n"),
        ("in/b.csv", ONE),
        ("in/.git/c.csv", ONE),
        ("in/README.md", markdown),
        ("in/empty", ""),
        ("in/gpu.csv", "time,watts\n1,200\n"),
        ("in/out/comment.md", markdown),
        (
            "in/out/report.json",
            "{\n  \"schema\": 1,\n  \"command\": \"draftfit report in\",\n  \"configs\": []\n}",
        ),
    ]);
    #[cfg(unix)]
    std::os::unix::fs::symlink(folder.0.path().join("in/b.csv"), folder.0.path().join("in/link.csv"))
        .unwrap();
    let dataset = folder.read("in");
    assert_eq!((paths(&dataset), configs(&dataset)), (vec!["in/b.csv"], vec!["b"]));
    assert_eq!(dataset.passed_over.len(), 6);
    assert_eq!(dataset.findings.iter().map(|finding| finding.code).collect::<Vec<_>>(), ["unreadable"]);
    assert!(folder.error("in in/gpu.csv", &LoadOptions::default()).contains("`time` and `watts`"));
    assert_eq!(
        survey(&folder.inputs("in/gpu.csv"), &LoadOptions::default()).unwrap().dataset.passed_over.len(),
        1
    );
}

#[cfg(unix)]
#[test]
fn a_link_to_a_folder_above_ends_the_walk() {
    let folder = Folder::with(&[("in/sub/a.csv", ONE)]);
    std::os::unix::fs::symlink("..", folder.0.path().join("in/sub/up")).unwrap();
    assert_eq!(paths(&folder.read("in")), ["in/sub/a.csv"]);
}

#[test]
fn errors_name_the_place_and_the_remedy() {
    let folder = Folder::with(&[
        ("some.csv", "drafted,accepted\n4,2\n4,6\n"),
        ("all.csv", "drafted,accepted\n4,6\n4,7\n"),
    ]);
    let strict = LoadOptions { strict: true, ..LoadOptions::default() };
    assert!(folder.error("some.csv", &strict).starts_with("some.csv:3: more tokens accepted than drafted"));
    assert!(
        folder
            .error("all.csv", &LoadOptions::default())
            .contains("all.csv:2: more tokens accepted than drafted (2 rows)")
    );
    let column = |ours: &str, theirs: &str| LoadOptions {
        columns: vec![(ours.into(), theirs.into())],
        ..LoadOptions::default()
    };
    assert!(folder.error("some.csv", &column("ronds", "x")).ends_with("did you mean `rounds`?"));
    assert!(folder.error("some.csv", &column("rounds", "draftd")).ends_with("did you mean `drafted`?"));
}

#[test]
fn the_hash_is_of_the_stored_bytes() {
    let folder = Folder::with(&[("a.csv", "rounds,accepted\r\n4,6\r\n")]);
    assert_eq!(
        folder.read("a.csv").sources[0].sha256,
        "8afc1e9fee9debf019c28f93b32d22197d72128fd7295ae9deb9f9cad4dd0547"
    );
}

#[test]
#[ignore = "needs the corpus of real benchmark files"]
fn a_llama_cpp_sweep_needs_no_flags() {
    let path = super::testing::corpus("llama-cpp/v100-depth-sweep/all_records.csv");
    let dataset =
        read(&[Input::from(path)], &LoadOptions { strict: true, ..LoadOptions::default() }).unwrap();
    assert_eq!(dataset.observations.len(), 53 * 40);
    let has = |row: &crate::dataset::Observation, value| {
        dataset.tags.pairs(row.tags).iter().any(|pair| dataset.strings.get(pair.1) == value)
    };
    let rows = dataset.observations.iter().filter(|row| {
        dataset.text(row.config) == "n4" && has(row, "dense") && has(row, "main_sweep_nonthinking_greedy")
    });
    let (accepted, rounds) =
        rows.filter_map(|row| row.accepted_and_rounds()).fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    assert_eq!(accepted, 10_375);
    assert_eq!(format!("{:.3}", 1.0 + accepted as f64 / rounds as f64), "3.098");
}
