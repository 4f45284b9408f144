//! Look-alikes of public result folders, each read through the campaign file beside it.

use std::fs;

use super::{assert_figures, names, quick};
use crate::support::*;

fn campaign(name: &str) -> Report {
    let path = fixture(&format!("cases/folders/{name}.toml"));
    assert!(fs::read_to_string(&path).unwrap().lines().count() <= 15);
    quick(&Sandbox::new(), &["--campaign", &path])
}

#[test]
fn arms_that_were_only_timed_have_speed_ups_and_a_best_depth() {
    assert_figures(&campaign("01-speed-only-json"), "speedup", &[40.0 / 20.0, 40.0 / 32.0, 40.0 / 25.0]);
    let sweep = campaign("02-speed-only-depth-table");
    assert_figures(&sweep, "speedup", &[8.0 / 5.0, 8.0 / 4.0, 8.0 / 3.2, 8.0 / 4.0]);
    assert_eq!(sweep.json["depth_advice"][0]["best_depth"], 3);
    let ladder = campaign("03-ladder-of-arrays");
    assert_figures(&ladder, "speedup", &[50.0 / 20.0, 36.0 / 18.0, 18.0 / 15.0]);
    assert_says(&ladder.answers(), "The speed-up runs from 1.20× to 2.50×");
}

#[test]
fn rows_with_null_counts_are_the_baseline() {
    for name in ["04-null-baseline-rows-dropped", "05-condition-id-read-as-load"] {
        assert_figures(&campaign(name), "speedup", &[8.0 / 3.2]);
    }
}

#[test]
fn a_request_that_drafted_nothing_stays_in_its_arm() {
    let unaided = quick(&Sandbox::new(), &[&fixture("cases/folders/06-undrafted-requests-dropped")]);
    for report in [campaign("06-undrafted-requests-dropped"), unaided] {
        assert_figures(&report, "speedup", &[200.0 / 100.0, 200.0 / 162.5]);
        assert_says(&report.answers(), "`head` is the fastest");
    }
}

#[test]
fn a_pattern_that_names_the_trials_is_final() {
    let folder = fixture("cases/folders/07-trials-read-as-conditions");
    let flag = quick(&Sandbox::new(), &[&folder, "--path", "{drafter}_c{batch}_t{run}.jsonl"]);
    for report in [campaign("07-trials-read-as-conditions"), flag] {
        assert_figures(&report, "speedup", &[2.5, 2.0, 1.25]);
        assert_eq!(items(&report.json["load_curves"]).len(), 1);
    }
}

#[test]
fn the_keys_of_objects_may_be_settings() {
    let report = campaign("08-dimensions-in-keys");
    let timed = items(&report.json["comparisons"]).iter().filter(|it| it["metric"] != "tokens_per_round");
    let ratios = Vec::from_iter(timed.map(|it| &it["ratio"]));
    assert_eq!(ratios.len(), 2 + 3, "{}", report.text);
    ratios.iter().for_each(|ratio| assert_near(ratio, 1.2, 1e-9));
}

#[test]
fn counts_may_lie_in_an_object_of_their_own() {
    let report = campaign("09-counts-in-subobject");
    assert_figures(
        &report,
        "tokens_per_round",
        &[1.0 + 360.0 / 240.0, 1.0 + 400.0 / 200.0, 1.0 + 420.0 / 180.0],
    );
    assert_eq!(report.json["depth_advice"][0]["best_depth"], 2);
}

#[test]
fn a_flag_of_their_own_leaves_out_the_warm_up() {
    assert_figures(&campaign("10-flagged-warmup-counted"), "speedup", &[8.0 / 4.0]);
}

#[test]
fn the_blocks_of_a_ladder_stand_in_order_of_length() {
    assert_figures(&campaign("11-ladder-called-prompt-sets"), "tokens_per_round", &[2.5, 2.3, 2.0, 1.5]);
}

#[test]
fn each_drafter_has_its_own_fastest_depth() {
    let report = campaign("12-fastest-measured-is-false");
    assert_eq!(find(&report.json["depth_advice"], &[("drafter", "ash")])["best_depth"], 2);
    assert_says(&report.text, "the fastest measured is depth 2 for `ash` and depth 4 for `elm`");
}

#[test]
fn a_table_may_have_its_arms_as_columns() {
    assert_figures(&campaign("13-wide-markdown"), "speedup", &[2.0, 2.5, 3.0]);
}

#[test]
fn a_log_in_free_text_gives_its_acceptance() {
    assert_figures(
        &campaign("14-free-text-log-thinking"),
        "acceptance_rate",
        &[120.0 / 320.0, 120.0 / 160.0],
    );
}

#[test]
fn a_queue_shows_in_the_first_token_times() {
    let report = campaign("16-queueing-hidden");
    let busy = |name| find(&report.json["configs"], &[("name", name), ("group", "concurrency 32")]);
    for (name, milliseconds) in [("off", 200.0), ("head", 17_700.0)] {
        assert_near(
            &find(&busy(name)["serving"]["spreads"], &[("quantity", "ttft_ms")])["mean"],
            milliseconds,
            1e-6,
        );
    }
}

#[test]
fn a_pattern_takes_short_names_from_long_ones() {
    let report = campaign("17-hashes-as-names");
    assert_eq!(names(&report), ["off", "on", "off", "on"]);
    assert_figures(&report, "speedup", &[2.0, 1.6]);
}
