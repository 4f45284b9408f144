//! Five result folders with known answers, which are those of the README beside them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use crate::support::*;

/// A folder's files, by their paths in it.
type Files = Vec<(String, Vec<u8>)>;

fn files(name: &str) -> Files {
    let (mut root, unpacked) = (PathBuf::from(format!("{ROOT}/../shared/sweeps/{name}")), Sandbox::new());
    assert!(root.exists(), "this test needs {}", root.display());
    if root.join("raw.tar.gz").exists() {
        let status = Command::new("tar")
            .arg("xzf")
            .arg(root.join("raw.tar.gz"))
            .current_dir(unpacked.path(""))
            .status();
        assert!(status.unwrap().success());
        root = unpacked.path("raw");
    }
    let entries = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(Result::unwrap);
    let file = |path: &Path| {
        (path.strip_prefix(&root).unwrap().to_str().unwrap().to_owned(), fs::read(path).unwrap())
    };
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| file(entry.path())).collect()
}

fn analysed(files: &Files) -> Value {
    let sandbox = Sandbox::new();
    files.iter().for_each(|(path, bytes)| _ = sandbox.write(&format!("in/{path}"), bytes));
    let mut options = draftfit::AnalysisOptions::default();
    options.resamples = 199;
    let dataset = draftfit::load([sandbox.path("in")], &Default::default()).unwrap();
    serde_json::from_str(&draftfit::analyse(&dataset, &options).unwrap().json().unwrap()).unwrap()
}

/// The one config whose name holds all these words.
#[track_caller]
fn config<'a>(report: &'a Value, words: &[&str]) -> &'a Value {
    let has = |config: &&Value| {
        words.iter().all(|word| format!("{}$", config["name"].as_str().unwrap()).contains(word))
    };
    let found = Vec::from_iter(items(&report["configs"]).iter().filter(has));
    assert_eq!(found.len(), 1, "{words:?}");
    found[0]
}

#[test]
#[ignore = "needs the folders of real sweeps"]
fn speculation_pays_up_to_a_load() {
    let report = analysed(&files("load"));
    let answers = [
        ("edits", "head", [(1.85, 3), (1.73, 3), (1.53, 2)], 128, Some(256.0)),
        ("edits", "small", [(1.85, 5), (1.65, 3), (1.45, 3)], 128, Some(256.0)),
        ("edits", "large", [(1.68, 3), (1.51, 3), (1.25, 2)], 64, Some(128.0)),
        ("chat", "head", [(1.93, 6), (1.79, 3), (1.74, 3)], 80, None),
        ("chat", "small", [(2.02, 5), (1.84, 4), (1.72, 3)], 80, None),
        // Its 1.09× at 80 users is within what one total leaves open.
        ("chat", "large", [(1.75, 4), (1.66, 3), (1.56, 3)], 64, None),
    ];
    assert_eq!(items(&report["load_curves"]).len(), answers.len());
    for (dataset, drafter, best, pays_up_to, loses_from) in answers {
        let is_it =
            |curve: &&Value| curve["drafter"] == drafter && curve["condition"]["condition"] == dataset;
        let curve = items(&report["load_curves"]).iter().find(is_it).unwrap();
        assert_eq!(
            (curve["pays_up_to"].as_f64(), curve["loses_from"].as_f64()),
            (Some(pays_up_to.into()), loses_from)
        );
        for (users, (speedup, depth)) in [8.0, 32.0, 64.0].into_iter().zip(best) {
            let point = items(&curve["points"]).iter().find(|point| point["load"] == users).unwrap();
            assert_eq!(
                (&point["metric"], &point["best_depth"]),
                (&"throughput".into(), &depth.into()),
                "{point}"
            );
            assert_near(&point["speedup"], speedup, 0.0051);
        }
    }
    let busiest = items(&report["depth_advice"]).iter().filter(|it| it["group"] == "edits / batch 256");
    assert_eq!(Vec::from_iter(busiest.map(|advice| advice["best_depth"].as_u64())), [Some(0); 3]);
    find(&report["findings"], &[("code", "queueing")]);
}

#[test]
#[ignore = "needs the folders of real sweeps"]
fn saved_replies_give_what_their_table_gives() {
    let report = analysed(&files("replies"));
    assert_eq!(items(&report["depth_advice"]).len(), 8, "one drafter in each condition");
    assert!(items(&report["configs"]).iter().all(|config| config["prompts"] == 40));
    let table = crate::support::report(&[&corpus("llama-cpp/v100-depth-sweep/all_records.csv")]).json;
    for (model, depth, speedup) in [("dense", 4, 1.43), ("moe", 2, 1.20)] {
        let (ours, theirs) = (format!("camp3 {model}"), format!("{model} / main_sweep_nonthinking_greedy"));
        assert_eq!(find(&report["depth_advice"], &[("group", &ours)])["best_depth"], depth);
        let at_depth = |report: &Value, group: &str| {
            items(&report["configs"])
                .iter()
                .find(|it| it["group"] == group && it["depth_setting"] == f64::from(depth))
                .cloned()
        };
        let (ours, theirs) = (at_depth(&report, &ours).unwrap(), at_depth(&table, &theirs).unwrap());
        assert_near(&ours["speedup"], speedup, 0.0051);
        assert_eq!(ours["rounds"], theirs["rounds"]);
    }
}

#[test]
#[ignore = "needs the folders of real sweeps"]
fn each_back_end_has_its_own_baseline() {
    let report = analysed(&files("backends"));
    for (model, runtime, speedups) in [
        ("Heron", "cuda", [1.76, 1.83]),
        ("Heron", "metal", [1.41, 1.33]),
        ("Wren", "cuda", [1.38, 1.27]),
        ("Wren", "metal", [0.95, 0.80]),
    ] {
        for (depth, speedup) in ["draft2", "draft4"].into_iter().zip(speedups) {
            assert_near(&config(&report, &[model, runtime, depth])["speedup"], speedup, 0.011);
        }
    }
}

#[test]
#[ignore = "needs the folders of real sweeps"]
fn nested_settings_make_a_factorial() {
    let report = analysed(&files("factorial"));
    for (condition, gains) in [
        ("bf16-bf16", [2.04, 1.70, 1.09]),
        ("bf16-int8", [1.87, 1.54, 0.99]),
        ("int4-bf16", [1.51, 1.23, 0.80]),
        ("int4-int8", [1.37, 1.13, 0.72]),
    ] {
        for (load, gain) in ["c1$", "c16$", "c64$"].into_iter().zip(gains) {
            let gained = &config(&report, &[condition, "head", load])["throughput_speedup"];
            assert_near(gained, gain, 0.0051);
            assert_eq!(gained["units"], 3);
        }
    }
    assert_eq!(items(&report["load_curves"]).len(), 4);
}

#[test]
#[ignore = "needs the folders of real sweeps"]
fn warm_ups_and_summaries_are_no_configs() {
    let all = files("vllm-bench-sweep");
    let summaries = all.iter().filter(|file| file.0.ends_with("/summary.json")).cloned().collect();
    let report = analysed(&all);
    assert!(items(&report["configs"]).iter().map(|config| &config["observations"]).eq([3; 3].iter()));
    assert_eq!(speedups(&report), speedups(&analysed(&summaries)));
}

/// What must not depend on names: each drafting config's counts and gains, sorted.
fn speedups(report: &Value) -> Vec<String> {
    let drafting = items(&report["configs"]).iter().filter(|config| config["baseline"] == false);
    let figures = |it: &Value| {
        let [speed, throughput] = ["speedup", "throughput_speedup"]
            .map(|key| it[key]["value"].as_f64().map(|it| format!("{it:.6}")));
        format!("{} {} {speed:?} {throughput:?}", it["accepted"], it["output_tokens"])
    };
    let mut all = Vec::from_iter(drafting.map(figures));
    all.sort();
    all
}

/// Likewise the best depth of each sweep, and the loads at which each curve turns.
fn advice(report: &Value) -> Vec<String> {
    let depths = items(&report["depth_advice"])
        .iter()
        .map(|it| format!("{} {}", it["best_depth"], items(&it["depths"]).len()));
    let turns =
        |it: &Value| format!("{} {} {}", it["pays_up_to"], it["loses_from"], items(&it["points"]).len());
    let mut all = Vec::from_iter(depths.chain(items(&report["load_curves"]).iter().map(turns)));
    all.sort();
    all
}

const FOLDERS: [&str; 5] = ["load", "replies", "backends", "factorial", "vllm-bench-sweep"];
/// The words of the folders' paths, apart from marks and the names that vLLM gives its files.
const WORDS: &str = "chat edits head small large plain bench camp3 camp3t campfd2 campmtp2 campt07 dense moe fd baseline Heron Wren \
    cuda metal stock grid bf16 int4 int8 off SERVE eagle mtp";

/// The path with other words and separators, and with a folder begun at other places.
fn disguised(path: &str, salt: u8, separator: char, nesting: u8) -> String {
    let (stem, extension) = path.rsplit_once('.').unwrap();
    let renamed = |word: &str| match WORDS.split_whitespace().position(|known| known == word) {
        Some(place) => String::from_iter(
            [b'x', b'a' + place as u8 / 6, b'j' + (place as u8 + salt) % 6, b'o'].map(char::from),
        ),
        None => word.to_owned(),
    };
    let words = Vec::from_iter(stem.split(['/', '_', '+', '-']).filter(|word| !word.is_empty()).map(renamed));
    let joint = |place: usize| match nesting >> (place % 8) & 1 {
        // A version stays with its name.
        1 if !words[place].starts_with(|c: char| c.is_ascii_digit()) => '/',
        _ => separator,
    };
    let rest = String::from_iter((1..words.len()).map(|place| format!("{}{}", joint(place), words[place])));
    format!("{}{rest}.{extension}", words[0])
}

#[test]
#[ignore = "needs the folders of real sweeps"]
fn the_answers_do_not_depend_on_the_names() {
    for name in FOLDERS {
        let files = files(name);
        let original = analysed(&files);
        let config = Config {
            cases: 6,
            rng_seed: RngSeed::Fixed(13),
            failure_persistence: None,
            max_shrink_iters: 0,
            ..Config::default()
        };
        proptest!(config, |(salt in 0..6u8, separator in prop::sample::select(vec!['_', '-', '+', '.', ' ']), nesting: u8)| {
            let moved = Files::from_iter(files.iter().map(|(path, bytes)| (disguised(path, salt, separator, nesting), bytes.clone())));
            let report = analysed(&moved);
            prop_assert!(speedups(&report) == speedups(&original), "speed-ups, with paths like {}", moved[1].0);
            prop_assert_eq!(advice(&report), advice(&original), "with paths like {}", &moved[1].0);
        });
    }
}

#[test]
#[ignore = "needs the folders of real sweeps"]
fn a_config_without_its_baseline_never_gets_another() {
    let removed = [
        ("load", "chat_plain"),
        ("load", "edits_plain"),
        ("replies", "camp3/dense_baseline"),
        ("replies", "campt07/moe_baseline"),
        ("replies", "campfd2/fd_baseline"),
        ("backends", "Heron-30B-Q6+metal-4+stock"),
        ("factorial", "bf16-int8-off"),
        ("factorial", "int4-bf16-off_c16"),
        ("vllm-bench-sweep", "SERVE--off"),
    ];
    for (name, baseline) in removed {
        let all = files(name);
        let whole = analysed(&all);
        let is_left = |path: &str| !path.contains(baseline) && path != "summary.csv";
        let report = analysed(&all.into_iter().filter(|file| is_left(&file.0)).collect());
        let with_speedup =
            |report| Vec::from_iter(speedups(report).into_iter().filter(|it| it.contains("Some")));
        let (before, after) = (with_speedup(&whole), with_speedup(&report));
        assert!(
            after.len() < before.len() && after.iter().all(|it| before.contains(it)),
            "{name} without {baseline}"
        );
    }
}

#[test]
#[ignore = "needs the folders of real sweeps"]
fn a_summary_gives_the_baseline_that_has_no_file_of_its_own() {
    let all = files("vllm-bench-sweep");
    let whole = analysed(&all);
    let report = analysed(&all.into_iter().filter(|file| !file.0.contains("SERVE--off")).collect());
    assert_eq!(speedups(&report), speedups(&whole));
}
