//! One number and one verdict for each question, wherever a report gives it.

use draftfit::Metric;
use serde_json::Value;

use super::tables::{Row, Shape, csv, shapes};
use super::{analysed, compared, for_all, json, load};
use crate::support::*;

fn bounds(estimate: &Value) -> Option<(f64, f64)> {
    estimate["low"].as_f64().zip(estimate["high"].as_f64())
}

fn is_close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-9 * a.abs().max(b.abs())
}

fn verdict_follows_the_printed_interval(part: &Value, is_comparable: bool) {
    let [value, base, candidate] = [&part["ratio"]["value"], &part["base_value"], &part["candidate_value"]];
    assert!(
        is_close(value.as_f64().unwrap() * base.as_f64().unwrap(), candidate.as_f64().unwrap()),
        "{part}"
    );
    let Some((low, high)) = bounds(&part["ratio"]) else { return };
    assert_eq!(bounds(&part["judged"]), Some((low, high)));
    let expected = match is_comparable {
        true if low >= 0.98 && high <= 1.02 => "same",
        true if low > 1.0 => "better",
        true if high < 1.0 => "worse",
        _ => "cannot_tell",
    };
    assert_eq!(part["verdict"], expected, "{}", part["ratio"]);
}

fn comparison<'a>(report: &'a Value, group: &Value, candidate: &Value, metric: &Value) -> Option<&'a Value> {
    let mut all = items(&report["comparisons"]).iter();
    all.find(|it| [&it["group"], &it["candidate"], &it["metric"]] == [group, candidate, metric])
}

fn speedups_are_the_comparisons(report: &Value, shares_all_requests: bool) {
    for config in items(&report["configs"]).iter().filter(|it| !it["speedup"].is_null()) {
        let same = comparison(report, &config["group"], &config["name"], &"decode_tokens_per_s".into());
        let Some(same) = same.filter(|it| it["base"] == config["baseline_config"]) else { continue };
        assert_eq!(config["speedup"], same["ratio"]);
        if shares_all_requests {
            let speeds = [&config["decode_tokens_per_s"]["value"], &same["candidate_value"]];
            assert!(is_close(speeds[0].as_f64().unwrap(), speeds[1].as_f64().unwrap()), "{speeds:?}");
        }
    }
}

fn gates_follow_the_printed_interval(report: &Value) {
    for gate in items(&report["gate_results"]).iter().filter(|it| it["reason"].is_null()) {
        let judged = comparison(report, &gate["group"], &gate["candidate"], &gate["metric"]).unwrap();
        let Some((low, high)) = bounds(&judged["ratio"]) else { continue };
        let expected = if low >= 0.98 {
            "pass"
        } else if high < 0.98 {
            "fail"
        } else {
            "inconclusive"
        };
        assert_eq!(gate["outcome"], expected, "{}", judged["ratio"]);
    }
}

fn agrees(shape: &Shape, rows: &[Row]) {
    let dataset = load(&[("table.csv", csv(rows))]);
    let metric = [Metric::TokensPerRound, Metric::Speed][shape.seed as usize % 2];
    let comparison = (shape.configs.len() > 1).then(|| compared(&dataset, "c0", metric));
    for report in [analysed(&dataset)].iter().chain(&comparison).map(json) {
        for whole in items(&report["comparisons"]) {
            let parts =
                ["by_workload", "by_length", "by_segment"].into_iter().flat_map(|it| items(&whole[it]));
            for part in parts.chain([whole]) {
                verdict_follows_the_printed_interval(part, whole["comparable"] == true);
            }
        }
        for ranking in items(&report["rankings"]) {
            let places = items(&ranking["places"]);
            assert!(places.is_sorted_by_key(|it| it["tied_for_best"] == false), "{ranking}");
            let mut behind = places.iter().filter(|it| it["tied_for_best"] == false);
            assert!(behind.all(|it| bounds(&it["of_best"]).is_none_or(|(_, high)| high < 1.0)), "{ranking}");
        }
        speedups_are_the_comparisons(&report, !shape.is_ragged && shape.covers == "request");
        gates_follow_the_printed_interval(&report);
    }
}

#[test]
fn verdicts_ties_speedups_and_gates_agree_with_the_printed_intervals() {
    for_all(64, shapes(), agrees);
}
