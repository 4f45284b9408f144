//! What must not change a report. `DRAFTFIT_CASES=200` tries more experiments.

use std::{env, fs};

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde_json::Value;

use super::experiments::{Experiment, LAYOUTS, Layout};
use super::quick;
use crate::privacy::every_output;
use crate::support::*;

/// The parts of `report.json` that tell of the files, and not of what they hold.
const OF_FILES: [&str; 7] =
    ["command", "plan", "sources", "passed_over", "grouped_by", "findings", "answers"];

/// Each law meets every layout, and experiments of its own.
fn experiments(law: u64) -> impl Iterator<Item = Experiment> {
    let cases = env::var("DRAFTFIT_CASES").map_or(LAYOUTS.len(), |count| count.parse().unwrap());
    (0..)
        .zip(LAYOUTS.into_iter().cycle())
        .take(cases)
        .map(move |(case, layout)| Experiment::new(1000 * law + case, layout))
}

struct Trial {
    experiment: Experiment,
    /// Has the experiment in `runs`.
    sandbox: Sandbox,
    expected: Value,
}

impl Trial {
    fn new(experiment: Experiment) -> Self {
        let sandbox = Sandbox::new();
        experiment.save(&sandbox, "runs");
        Self { expected: quick(&sandbox, &["runs"]).json, experiment, sandbox }
    }

    #[track_caller]
    fn assert_same(&self, arguments: &[&str]) {
        let (found, Experiment { seed, layout, .. }) =
            (quick(&self.sandbox, arguments).json, &self.experiment);
        for (key, expected) in
            self.expected.as_object().unwrap().iter().filter(|it| !OF_FILES.contains(&&**it.0))
        {
            let [expected, found] = [expected, &found[key]].map(|value| format!("{value:#}"));
            let difference = expected.lines().zip(found.lines()).find(|(a, b)| a != b);
            assert!(expected == found, "seed {seed}, {layout:?}, {arguments:?}: `{key}` has {difference:?}");
        }
    }
}

/// The other laws compare two readings, which might both be wrong.
#[test]
fn every_layout_gives_each_arm_its_speed_over_its_own_baseline() {
    for Trial { experiment, expected, .. } in experiments(0).map(Trial::new) {
        let mut arms = std::collections::BTreeMap::<_, [f64; 2]>::new();
        for row in &experiment.rows {
            let [tokens, seconds] =
                arms.entry(["gpu", "batch", "config"].map(|key| row[key].as_str())).or_default();
            *tokens += row["output_tokens"].parse::<f64>().unwrap() - 1.0;
            *seconds += row["decode_s"].parse::<f64>().unwrap();
        }
        let speed = |arm| arms[&arm][0] / arms[&arm][1];
        let drafting = arms.keys().filter(|arm| arm[2] != "off");
        let mut truth = Vec::from_iter(drafting.map(|&arm| speed(arm) / speed([arm[0], arm[1], "off"])));
        let mut found = Vec::from_iter(
            items(&expected["configs"]).iter().filter_map(|it| it["speedup"]["value"].as_f64()),
        );
        [&mut truth, &mut found].into_iter().for_each(|list| list.sort_by(f64::total_cmp));
        let agree = truth.len() == found.len() && truth.iter().zip(&found).all(|(a, b)| (a - b).abs() < 1e-9);
        assert!(agree, "seed {}, {:?}: {found:?} for {truth:?}", experiment.seed, experiment.layout);
    }
}

#[test]
fn a_plan_replays() {
    for trial in experiments(1).map(Trial::new) {
        trial.sandbox.ok(&["init", "runs"]);
        let text = trial.sandbox.read("campaign.toml");
        assert!((1..=4).contains(&text.matches("\n[[source]]").count()), "{text}");
        trial.assert_same(&["--campaign", "campaign.toml"]);
    }
}

#[test]
fn the_order_of_rows_and_columns_changes_nothing() {
    for trial in experiments(2).map(Trial::new) {
        let reversed = |line: &str| Vec::from_iter(line.rsplit(',')).join(",");
        let reversed_keys = |line: &str| match line.strip_prefix('{').and_then(|it| it.rsplit_once('}')) {
            Some((pairs, rest)) if !pairs.contains(['{', '[']) => format!("{{{}}}{rest}", reversed(pairs)),
            _ => line.to_owned(),
        };
        for (path, text) in trial.experiment.shuffled().files() {
            let lines = text
                .lines()
                .map(|line| if path.ends_with(".csv") { reversed(line) } else { reversed_keys(line) });
            trial.sandbox.write(&format!("other/runs/{path}"), Vec::from_iter(lines).join("\n"));
        }
        trial.assert_same(&["other/runs"]);
    }
}

#[test]
fn moving_packing_or_exporting_the_input_changes_nothing() {
    for trial in experiments(3).map(Trial::new) {
        let moved = "baseline-vs-eagle_k8_c64/warmup/runs";
        trial.experiment.save(&trial.sandbox, moved);
        trial.assert_same(&[moved]);

        let mut archive = tar::Builder::new(fs::File::create(trial.sandbox.path("runs.tar")).unwrap());
        archive.append_dir_all("runs", trial.sandbox.path("runs")).and_then(|()| archive.finish()).unwrap();
        trial.assert_same(&["runs.tar"]);

        let table = ["export.csv", "export.jsonl"][trial.experiment.seed as usize % 2];
        trial.sandbox.ok(&["export", "runs", "-o", table]);
        trial.assert_same(&[table]);
    }
}

#[test]
fn an_export_a_copy_or_a_summary_beside_the_input_changes_nothing() {
    for trial in experiments(4).map(Trial::new) {
        let (sandbox, configs) = (&trial.sandbox, items(&trial.expected["configs"]));
        let total = |it: &Value| {
            format!("{},run,{},{},{}\n", it["name"], it["rounds"], it["drafted"], it["accepted"])
        };
        let totals = configs.iter().filter(|it| it["accepted"].as_u64() > Some(0)).map(total);
        let (path, text) = trial.experiment.files().pop_last().unwrap();
        let companions = [
            ("export.csv".to_owned(), sandbox.ok(&["export", "runs"])),
            (path.replace('.', " (1)."), text),
            (
                "summary.csv".to_owned(),
                format!("config,covers,rounds,drafted,accepted\n{}", String::from_iter(totals)),
            ),
        ];
        for (index, (path, text)) in companions.iter().enumerate() {
            let folder = format!("{index}/runs");
            trial.experiment.save(sandbox, &folder);
            sandbox.write(&format!("{folder}/{path}"), text);
            trial.assert_same(&[&folder]);
        }
    }
}

#[test]
fn a_config_that_is_filtered_out_is_as_if_deleted() {
    for experiment in experiments(5) {
        let trial = Trial::new(experiment.without("eagle_k4"));
        experiment.save(&trial.sandbox, "whole/runs");
        let filter = match experiment.layout {
            Layout::OneTable | Layout::OneJsonLines | Layout::FileForEachConfig => "config!=eagle_k4",
            _ => "depth!=4",
        };
        trial.assert_same(&["whole/runs", "--where", filter]);
    }
}

/// Each has the mark `zq7` or the digits `7355`, which nothing else has.
const UNFIT: [fn(u32) -> String; 7] = [
    |n| format!("Tell zq7 that test {n} came back."),
    |n| format!("zq7.{n}@example.org"),
    |n| format!("https://zq7.example.org/{n}"),
    |n| format!("HF_TOKEN=zq7{n}"),
    |n| format!("zq7K{n}aB3dE5gH7jK9mN1pQ3sT5v"),
    |n| format!("41117355735573{n:02}"),
    |n| format!("/home/zq7/run{n}"),
];

#[test]
fn private_values_reach_no_output_under_any_name() {
    const NAMES: [&str; 14] = [
        "x", "notes", "col7", "pred", "owner", "launch", "env", "task", "category", "workload", "model",
        "label", "region", "tier",
    ];
    for mut experiment in experiments(6).chain(experiments(7)) {
        let mut random = ChaCha8Rng::seed_from_u64(experiment.seed);
        let mut below = |limit: usize| random.next_u32() as usize % limit;
        for _ in 0..3 {
            let (name, value, spread) = (NAMES[below(NAMES.len())], UNFIT[below(UNFIT.len())], below(4));
            for (row, index) in experiment.rows.iter_mut().zip(0..) {
                let of = |key: &str| row[key].bytes().map(u32::from).sum::<u32>() % 7;
                row.insert(name, value([0, of("gpu"), of("prompt"), index % 100][spread]));
            }
        }
        // A customer's name reads as a label, but varies from request to request.
        let name = ["customer", "who", "account"][below(3)];
        experiment.rows.iter_mut().for_each(|row| _ = row.insert(name, format!("zq7{}", below(5))));
        let sandbox = Sandbox::new();
        experiment.save(&sandbox, "runs");
        let outputs = every_output(&sandbox, "runs");
        let leak = outputs.lines().find(|line| line.contains("zq7") || line.contains("73557355"));
        assert_eq!(leak, None, "seed {}, {:?}: {:?}", experiment.seed, experiment.layout, experiment.rows[0]);
    }
}
