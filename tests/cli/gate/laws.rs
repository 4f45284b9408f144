//! What holds for the gate on any experiment, however it was saved. `DRAFTFIT_CASES` runs more of them.

use crate::plan::experiments::{Experiment, LAYOUTS, Layout};
use crate::properties::tables::Row;
use crate::support::*;

/// Experiments of one to four configs, of which `eagle_k2` is always one.
fn experiments() -> impl Iterator<Item = Experiment> {
    let count = std::env::var("DRAFTFIT_CASES").map_or(LAYOUTS.len(), |text| text.parse().unwrap());
    (0..count).map(|seed| {
        let whole = Experiment::new(seed as u64, LAYOUTS[seed % LAYOUTS.len()]);
        let dropped: &[&str] =
            [&[][..], &["off"], &["eagle_k4", "ngram_k3"], &["off", "eagle_k4", "ngram_k3"]][seed % 4];
        dropped.iter().fold(whole, |experiment, config| experiment.without(config))
    })
}

fn changed(experiment: &Experiment, config: &str, change: impl Fn(&mut Row)) -> Experiment {
    let mut other = experiment.clone();
    other.rows.iter_mut().filter(|row| row["config"] == config).for_each(change);
    other
}

fn scale(row: &mut Row, column: &'static str, factor: f64) {
    if let Some(text) = row.get_mut(column) {
        let scaled = text.parse::<f64>().unwrap() * factor;
        *text = if column == "decode_s" { scaled } else { scaled.round() }.to_string();
    }
}

/// It keeps a third as much, and so writes less in the same rounds.
fn accept_less(row: &mut Row) {
    let before = row.get("accepted").map(|text| text.parse::<f64>().unwrap());
    scale(row, "accepted", 1.0 / 3.0);
    let tokens: f64 = row["output_tokens"].parse().unwrap();
    let lost = before.map_or(tokens / 3.0, |accepted| accepted - row["accepted"].parse::<f64>().unwrap());
    row.insert("output_tokens", (tokens - lost).round().to_string());
}

fn fail_on_half(row: &mut Row) {
    let has_failed = ["p1", "p3", "p4"].contains(&&*row["prompt"]);
    row.insert("status", if has_failed { "error" } else { "ok" }.into());
}

/// One config is hurt while another gains.
fn hurt(experiment: &Experiment, harm: usize) -> Experiment {
    let harms: [fn(&mut Row); 3] = [accept_less, |row| scale(row, "decode_s", 1.5), fail_on_half];
    changed(&changed(experiment, "eagle_k4", |row| scale(row, "decode_s", 0.4)), "eagle_k2", harms[harm % 3])
}

fn saved(base: &Experiment, candidate: &Experiment) -> Sandbox {
    let sandbox = Sandbox::new();
    base.save(&sandbox, "main");
    candidate.save(&sandbox, "pr");
    sandbox
}

fn gate(sandbox: &Sandbox, arguments: &[&str]) -> Outcome {
    let outcome = sandbox.run(&[&["compare", "--gate=2%", "--resamples=99"], arguments].concat());
    assert_ne!(outcome.code, 2, "{}", outcome.stderr);
    outcome
}

#[test]
fn a_copy_passes() {
    for experiment in experiments() {
        let outcome = gate(&saved(&experiment, &experiment.shuffled()), &["main", "pr"]);
        assert_eq!(outcome.code, 0, "seed {}: {}", experiment.seed, outcome.stdout);
    }
}

#[test]
fn a_config_that_is_worse_slower_or_failing_never_passes_while_another_gains() {
    for (experiment, harm) in experiments().flat_map(|it| (0..3).map(move |harm| (it.clone(), harm))) {
        let outcome = gate(&saved(&experiment, &hurt(&experiment, harm)), &["main", "pr"]);
        assert_ne!(outcome.code, 0, "seed {}, harm {harm}: {}", experiment.seed, outcome.stdout);
    }
}

#[test]
fn an_export_changes_no_outcome() {
    for (harm, experiment) in experiments().enumerate() {
        let sandbox = saved(&experiment, &hurt(&experiment, harm));
        sandbox.ok(&["export", "main", "-o", "main.csv"]);
        sandbox.ok(&["export", "pr", "-o", "pr.csv"]);
        let [files, exports] = [["main", "pr"], ["main.csv", "pr.csv"]].map(|inputs| gate(&sandbox, &inputs));
        assert_eq!(files.code, exports.code, "seed {}: {}{}", experiment.seed, files.stdout, exports.stdout);
    }
}

#[test]
fn a_filter_gives_the_outcome_of_deleting_the_rows() {
    // Elsewhere a config is called by its whole file name.
    let names_its_configs = |it: &Experiment| !matches!(it.layout, Layout::Documents | Layout::Replies);
    let has_two = |it: &Experiment| it.rows.iter().any(|row| row["config"] == "eagle_k4");
    for (harm, experiment) in experiments().filter(has_two).filter(names_its_configs).enumerate() {
        let candidate = hurt(&experiment, harm);
        for config in ["eagle_k2", "eagle_k4"] {
            let filtered = gate(
                &saved(&experiment, &candidate),
                &["main", "pr", "--where", &format!("config!={config}")],
            );
            let deleted =
                gate(&saved(&experiment.without(config), &candidate.without(config)), &["main", "pr"]);
            assert_eq!(
                filtered.code, deleted.code,
                "seed {}: {}{}",
                experiment.seed, filtered.stdout, deleted.stdout
            );
        }
    }
}
