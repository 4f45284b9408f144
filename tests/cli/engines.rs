//! Every file of the corpus is read to its independently recomputed counts, or refused with its cause.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::*;

const COUNTS: [&str; 3] = ["rounds", "drafted", "accepted"];

/// What must become of a file for which reading it without flags and comparing its counts is not enough.
enum Case {
    With(&'static str),
    /// It is read for its speeds without flags, and for its counts with these.
    CountsWith(&'static str),
    /// The file states no counts. This column must have these many values, with this first one.
    States(&'static str, usize, f64),
    /// Its folder has the expected counts.
    HalfOfPair,
    Refused(&'static str),
}
use Case::*;

const CYCLES: Case = CountsWith("--column rounds=cycles --column tokens_per_round=tokens_per_cycle");
const NO_FORMAT: Case = Refused("no engine's output that draftfit knows");

#[rustfmt::skip]
const CASES: &[(&str, Case)] = &[
    ("agreement/smollm2.jsonl", Refused("no column for `accepted`")),
    ("llama-cpp/mtp-context-sweep/coding-ngram-hybrid.csv", States("acceptance_rate", 12, 1.0)),
    ("llama-cpp/mtp-context-sweep/coding-nmax-sweep.csv", States("acceptance_rate", 39, 0.925)),
    ("llama-cpp/qwen-coder-draft-sizes/results.json", Refused("ratios without counts are not read")),
    ("other/dflash-context-logs/gsm8k_dflash_qz_50.log", NO_FORMAT),
    ("other/dflash-context-logs/longbench_v2_dflash_qz_20k_40k_20.log", Refused("does not say which figures are speeds")),
    ("other/dflash-mlx/qwen3-5-9b-1024.json", CYCLES),
    ("other/dflash-mlx/qwen3-5-9b-8192.json", CYCLES),
    ("sglang/bench-serving-dflash/qwen38-c8-r1.json", States("tokens_per_round", 1, 3.5751)),
    ("sglang/bench-serving-dflash/qwen38-dedicated-c1-r1.json", States("tokens_per_round", 1, 2.89375)),
    ("sglang/gauge-snapshots/dflash-c1.json", States("decode_tokens_per_s", 5, 67.2)),
    ("sglang/server-log-no-speculation/server_sglang_chat_tp4_ep4_c64.log", States("drafted", 4, 0.0)),
    ("sglang/specforge-bundle/data.json", States("tokens_per_round", 440, 2.64006)),
    ("spec-bench/llama3-defects/Meta-Llama-3-8B-baseline.jsonl", Refused("negative count (323 rows")),
    ("spec-bench/llama3-defects/Meta-Llama-3-8B-j-3-1.jsonl", Refused("contradicts itself in 5 of 5 rows")),
    ("spec-bench/llama3-defects/Meta-Llama-3-8B-j-9-6.jsonl", Refused("contradicts itself in 156 of 161 rows")),
    ("spec-bench/llama3-defects/Meta-Llama-3-8B.jsonl", Refused("every turn is `ERROR`")),
    ("vllm/bench-json-renamed-keys/nomtp-mtbench.json", States("decode_s", 4, 595.9094)),
    ("vllm/counters-before-after/metrics_after.json", HalfOfPair),
    ("vllm/counters-before-after/metrics_before.json", HalfOfPair),
    ("vllm/depth-curves-yaml/dsv4_mtp.yaml", NO_FORMAT),
    ("vllm/depth-curves-yaml/kimik2.5_eagle3.yaml", NO_FORMAT),
    ("vllm/depth-sweep-dflash/summary.json", With("--column accepted=dflash_depth_sweep.profiles.rows.accepted")),
    ("vllm/server-log-assorted/no-spec-lines.log", Refused("speculation was off")),
];

/// The ladder is in neither list of answers.
const LADDER: &str = "ladder/context-ladder.json\tladder\t2183\t15281\t5632";

struct Expected {
    format: String,
    counts: [Option<u64>; 3],
}

fn expected() -> BTreeMap<String, Expected> {
    let lists = ["EXPECTED.tsv", "vllm/EXPECTED.tsv"].map(|name| fs::read_to_string(corpus(name)).unwrap());
    let entry = |line: &str| {
        let cells = Vec::from_iter(line.split('\t'));
        let counts = [2, 3, 4].map(|index| (!cells[index].is_empty()).then(|| cells[index].parse().unwrap()));
        (cells[0].to_owned(), Expected { format: cells[1].into(), counts })
    };
    lists.iter().flat_map(|list| list.lines().skip(1)).chain([LADDER]).map(entry).collect()
}

fn data_files(folder: &str) -> Vec<String> {
    let mut files = Vec::new();
    for entry in fs::read_dir(corpus(folder)).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        let path = format!("{folder}{name}");
        if entry.path().is_dir() {
            files.extend(data_files(&format!("{path}/")));
        } else if !["LICENSE", "README.md", "EXPECTED.tsv", "SOURCES.tsv"]
            .iter()
            .any(|it| name.starts_with(it))
        {
            files.push(path);
        }
    }
    files
}

fn rows(path: &str, flags: &str) -> Result<Vec<Value>, String> {
    let (sandbox, path) = (Sandbox::new(), corpus(path));
    let outcome = sandbox
        .run(&[vec!["export", &path, "-o", "rows.jsonl"], flags.split_whitespace().collect()].concat());
    match outcome.code {
        0 => Ok(sandbox.read("rows.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()),
        2 => Err(one_line(&outcome.stderr)),
        code => panic!("{path} gave exit code {code}: {}", outcome.stderr),
    }
}

fn has_counts(path: &str, flags: &str, expected: &Expected) -> Result<(), String> {
    let rows = rows(path, flags)?;
    let sums = COUNTS.map(|key| rows.iter().filter_map(|row| row[key].as_u64()).sum::<u64>());
    // An empty cell is a count that the file cannot settle. With all three empty, it drafted nothing.
    let is_right = match expected.counts {
        [None, None, None] => rows.iter().all(|row| row["drafted"] == 0 && row["accepted"] == 0),
        counts => counts.iter().zip(sums).all(|(count, sum)| count.is_none_or(|count| count == sum)),
    };
    if !is_right {
        return Err(format!("{sums:?}, not {:?}", expected.counts));
    }
    let listing = one_line(&Sandbox::new().run(&["inspect", &corpus(path)]).stdout);
    let is_recognised = !is_engines(expected) || listing.contains(&format!("Read as {}:", expected.format));
    is_recognised.then_some(()).ok_or(format!("not read as {}: {listing}", expected.format))
}

fn is_engines(expected: &Expected) -> bool {
    !["table", "other"].contains(&expected.format.as_str())
}

fn check(path: &str, case: Option<&Case>, expected: &BTreeMap<String, Expected>) -> Result<(), String> {
    let answer = |path: &str| expected.get(path).ok_or("it has no expected counts and no case");
    match case {
        None => has_counts(path, "", answer(path)?),
        Some(With(flags)) => {
            rows(path, "")
                .err()
                .filter(|it| it.contains("--column"))
                .ok_or("it should ask for `--column`")?;
            has_counts(path, flags, answer(path)?)
        }
        Some(CountsWith(flags)) => rows(path, "").and_then(|_| has_counts(path, flags, answer(path)?)),
        Some(HalfOfPair) => {
            let folder = path.rsplit_once('/').unwrap().0;
            has_counts(folder, "", answer(folder)?)
        }
        Some(&States(key, count, first)) => {
            let rows = rows(path, "")?;
            let values = Vec::from_iter(rows.iter().filter_map(|row| row[key].as_f64()));
            let invents_counts = rows.iter().any(|row| row["accepted"].as_u64() > Some(0));
            let is_right = !invents_counts && values.len() == count && (values[0] - first).abs() < 5e-5;
            is_right.then_some(()).ok_or(format!("`{key}` is {values:?}"))
        }
        Some(Refused(words)) => match rows(path, "") {
            Err(message) => message.contains(words).then_some(()).ok_or(message),
            Ok(_) => Err("it was read".into()),
        },
    }
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn every_corpus_file_is_read_correctly_or_refused() {
    let (expected, files) = (expected(), BTreeSet::from_iter(data_files("")));
    let listed = expected.keys().map(String::as_str).chain(CASES.iter().map(|case| case.0));
    let (mut faults, mut tally) = (Vec::new(), BTreeMap::new());
    for path in BTreeSet::from_iter(listed.chain(files.iter().map(String::as_str))) {
        let case = CASES.iter().find(|case| case.0 == path).map(|case| &case.1);
        faults.extend(check(path, case, &expected).err().map(|fault| format!("{path}: {fault}")));
        let outcome = match case {
            Some(Refused(_)) => "refused",
            Some(HalfOfPair) => "read in its own format",
            _ if expected.get(path).is_some_and(is_engines) => "read in its own format",
            _ => "read otherwise",
        };
        *tally.entry(outcome).or_insert(0) += usize::from(Path::new(&corpus(path)).is_file());
    }
    println!("{tally:?}");
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
