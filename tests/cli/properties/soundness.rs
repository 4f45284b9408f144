//! What is true of every report, whatever went into it. The fuzzer checks the same.

use serde_json::Value;

/// An infinity that was cast to an integer shows as the last of these.
const NOT_NUMBERS: [&str; 6] =
    ["NaN", "inf", "Infinity", "∞", "18446744073709551615", "18,446,744,073,709,551,615"];

/// The first place where a page shows something that is no number.
pub fn not_a_number(page: &str) -> Option<&str> {
    let mut places = NOT_NUMBERS.iter().flat_map(|word| page.match_indices(word));
    let (at, word) = places.find(|&(at, word)| {
        let (before, after) = (&page[..at], &page[at + word.len()..]);
        // A unit may follow, as in `infk`, but `inferred` is a word.
        let after = after.strip_prefix('k').unwrap_or(after);
        match word {
            "inf" => !(before.ends_with(char::is_alphabetic) || after.starts_with(char::is_alphabetic)),
            // A finding names these as a cause of saturation.
            _ => !after.trim_start().starts_with("logits"),
        }
    })?;
    let start = page[..at].char_indices().rev().take(80).last().map_or(at, |it| it.0);
    Some(&page[start..at + word.len()])
}

/// Each estimate in `report.json` that is no number, out of order or impossible, with its path.
pub fn unsound_estimates(report: &Value) -> Vec<String> {
    let mut faults = Vec::new();
    visit(report, "", &Value::Null, &mut faults);
    faults
}

fn visit(node: &Value, path: &str, parent: &Value, faults: &mut Vec<String>) {
    match node {
        Value::Object(keys) if keys.contains_key("value") && keys.contains_key("low") => {
            faults.extend((!is_sound(node, possible(path, parent))).then(|| format!("{path} is {node}")));
        }
        Value::Object(_) if path.ends_with(".judged") => {
            let ends = node["low"].as_f64().zip(node["high"].as_f64());
            if !ends.is_some_and(|(low, high)| 0.0 <= low && low <= high) {
                faults.push(format!("{path} is {node}"));
            }
        }
        Value::Object(keys) => {
            keys.iter().for_each(|(key, it)| visit(it, &format!("{path}.{key}"), node, faults))
        }
        Value::Array(items) => items.iter().for_each(|it| visit(it, path, parent, faults)),
        _ => {}
    }
}

/// JSON has no NaN, so one that was written shows as a null `value`, or as an interval with one end.
fn is_sound(estimate: &Value, (least, most): (f64, f64)) -> bool {
    const ROUNDING: f64 = 1e-9;
    let [low, value, high] = ["low", "value", "high"].map(|key| estimate[key].as_f64());
    let ordered = match (low, value, high) {
        (Some(low), Some(value), Some(high)) => [low, value, high],
        (None, Some(value), None) if estimate["no_interval"].is_string() => [value; 3],
        _ => return false,
    };
    ordered.is_sorted() && least - ROUNDING <= ordered[0] && ordered[2] <= most + ROUNDING
}

/// The range that the quantity's definition allows.
fn possible(path: &str, parent: &Value) -> (f64, f64) {
    let deepest = match path {
        ".configs.depth_curve.tokens_per_round" => parent["depth"].as_f64(),
        ".configs.tokens_per_round" | ".configs.accepted_per_round" => parent["depth_setting"].as_f64(),
        _ => None,
    };
    let deepest = deepest.map_or(f64::INFINITY, f64::ceil);
    match path.rsplit('.').next().unwrap_or_default() {
        "estimate" | "added_tokens" => (f64::NEG_INFINITY, f64::INFINITY),
        "acceptance_rate" | "share" | "conditional" | "steps_drafted" => (0.0, 1.0),
        "accepted_per_round" => (0.0, deepest),
        "tokens_per_round"
        | "tokens_per_step"
        | "tokens_per_round_without"
        | "curve"
        | "earlier"
        | "later" => (1.0, 1.0 + deepest),
        "reasoning" | "answer" if !path.starts_with(".segment_gains") => (1.0, f64::INFINITY),
        // Ratios, speeds and times.
        _ => (0.0, f64::INFINITY),
    }
}
