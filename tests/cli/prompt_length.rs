//! Curves, cliffs, crossovers, the cache warning and break-even by prompt length.
//!
//! The tables are built around published means. The spread between their prompts is invented.

use serde_json::Value;

use crate::support::{Report, Sandbox, assert_covers, assert_near, assert_says, find, items, report_on};

/// Tokens per round at 2k, 4k … 20k tokens, from speculators#684.
const FULL: [f64; 10] = [2.295, 2.040, 1.863, 1.687, 1.400, 1.289, 1.161, 1.090, 1.092, 1.084];
const WINDOW: [f64; 10] = [1.584, 1.590, 1.629, 1.517, 1.541, 1.575, 1.556, 1.557, 1.533, 1.537];

/// Accepted tokens in 1,000 rounds, for ten prompts whose mean is `tokens_per_round`.
fn accepted(tokens_per_round: f64, prompt: usize) -> f64 {
    (1000.0 * (tokens_per_round - 1.0) * (1.0 + 0.03 * ((prompt * 3 % 10) as f64 - 4.5))).round()
}

/// A table of the two drafters; `rows` takes a config, a length and its tokens per round.
fn two_drafters(header: &str, rows: impl Fn(&str, usize, f64) -> String) -> String {
    let mut table = format!("config,prompt_tokens,{header}\n");
    for (config, means) in [("full", FULL), ("window", WINDOW)] {
        table.extend(means.iter().enumerate().map(|(index, &mean)| rows(config, 2000 * (index + 1), mean)));
    }
    table
}

/// Ten prompts at each length; `window` runs at this depth and in this group.
fn two_drafters_by_prompt(depth: u32, group: &str) -> Report {
    let table = two_drafters("prompt,rounds,accepted,depth,group", |config, length, mean| {
        let (depth, group) = if config == "window" { (depth, group) } else { (3, "a") };
        let row =
            |it| format!("{config},{length},p{length}-{it},1000,{},{depth},{group}\n", accepted(mean, it));
        (0..10).map(row).collect()
    });
    report_on(&table, &[])
}

#[track_caller]
fn assert_crosses_between_8k_and_10k(report: &Report) -> &Value {
    let [crossover] = items(&report.json["crossovers"]) else { panic!("{}", report.json["crossovers"]) };
    let lead = |it: &Value| format!("{} {} {}", it["winner"].as_str().unwrap(), it["from"], it["to"]);
    let leads = Vec::from_iter(items(&crossover["ranges"]).iter().map(lead));
    assert_eq!(leads, ["full 2000 8000", "window 10000 20000"]);
    crossover
}

fn range(report: &Report, from: u32) -> &Value {
    items(&report.json["length_ranges"]).iter().find(|range| range["from"] == from).unwrap()
}

#[test]
fn drafters_that_cross_get_a_winner_for_each_range() {
    let report = two_drafters_by_prompt(3, "a");
    assert_eq!(assert_crosses_between_8k_and_10k(&report)["provisional"], false);
    assert_says(&report.text, "The better config depends on prompt length");
    assert_says(&report.markdown, "The curves cross between 8k and 10k tokens");
    assert_near(&range(&report, 2000)["tokens_per_round"], 2.295, 0.001);
    assert_says(&report.markdown, "No speed-up is claimed");
}

#[test]
fn a_curve_that_levels_off_is_drawn_and_described_as_bent() {
    let table = two_drafters("prompt,rounds,accepted,depth", |config, length, mean| {
        (0..10)
            .map(|it| format!("{config},{length},p{length}-{it},1000,{},3\n", accepted(mean, it)))
            .collect()
    });
    let report = report_on(&table, &["--where", "config=full"]);
    let fit = &report.config("full")["length_fit"];
    assert_eq!(fit["shape"], "bent", "{}", report.json["steps"]);
    let curve = items(&fit["curve"]);
    // A straight line in logit alpha starts near 2.8.
    let (first, last) = (&curve[0], &curve[curve.len() - 1]);
    assert_near(first, 2.295, 0.1);
    assert_near(last, 1.084, 0.05);
    assert_eq!([first, last].map(|end| end["prompt_tokens"].as_f64()), [Some(2000.0), Some(20000.0)]);
    let start = first["value"].as_f64().unwrap();
    assert_says(&report.text, &format!("bends, from {start:.2} tokens per round at 2k"));
}

#[test]
fn no_winner_is_named_across_depths_or_groups() {
    for (depth, group) in [(5, "a"), (3, "b")] {
        assert!(items(&two_drafters_by_prompt(depth, group).json["crossovers"]).is_empty());
    }
}

#[test]
fn totals_get_curves_that_cross() {
    let totals = two_drafters("covers,rounds,accepted,depth", |config, length, mean| {
        format!("{config},{length},run,1000,{:.0},3\n", 1000.0 * (mean - 1.0))
    });
    let crossover = &report_on(&totals, &[]).json["crossovers"][0];
    let [first, second] = items(&crossover["ranges"]) else { panic!("{crossover}") };
    assert_eq!([&first["winner"], &second["winner"]], ["full", "window"]);
    assert!(first["to"].as_u64() <= Some(8000) && second["from"].as_u64() >= Some(10_000), "{crossover}");
    assert_eq!(crossover["provisional"], false);
}

#[test]
fn stated_ratios_cross_provisionally() {
    let stated =
        two_drafters("tokens_per_round", |config, length, mean| format!("{config},{length},{mean}\n"));
    let report = report_on(&stated, &[]);
    let crossover = assert_crosses_between_8k_and_10k(&report);
    assert_eq!(crossover["provisional"], true);
    assert_near(&crossover["ranges"][0]["largest_ratio"], 2.295 / 1.584, 1e-6);
    assert_near(&crossover["ranges"][1]["largest_ratio"], 1.557 / 1.090, 1e-6);
    assert_eq!(items(&report.config("full")["length_fit"]["joined"]).len(), 10);
    assert_says(&report.text, "provisional, as stated");
}

/// Sixty requests at depth 3 around the means of vllm#47930.
fn long_requests(cached_share: impl Fn(usize, usize) -> f64) -> Report {
    let mut table = String::from("prompt,prompt_tokens,cached_tokens,rounds,accepted,depth\n");
    let edges = [2, 16, 64, 128, 192, 256, 320];
    for (range, mean) in [2.98, 2.66, 2.45, 1.58, 1.46, 1.25].into_iter().enumerate() {
        for prompt in 0..10 {
            let length = 1000 * edges[range] + 100 * (edges[range + 1] - edges[range]) * prompt;
            let cached = (length as f64 * cached_share(range, prompt)).round();
            table += &format!("p{length},{length},{cached},1000,{},3\n", accepted(mean, prompt));
        }
    }
    report_on(&table, &[])
}

#[test]
fn a_cached_share_that_moves_with_length_makes_it_an_association() {
    let report = long_requests(|range, _| 0.1 + 0.17 * range as f64);
    assert_eq!(report.effect("prompt_tokens")["verdict"], "falls");
    assert_near(&range(&report, 2000)["cached_share"], 0.1, 0.001);
    assert_says(&report.text, "The cached share rises with length too: run with the cache off.");
    assert_says(&report.markdown, "is then an association");

    let unrelated = long_requests(|_, prompt| 0.9 * (prompt % 2) as f64);
    assert!(items(&unrelated.json["cached_with_length"]).is_empty());
    assert!(!unrelated.markdown.contains("cache off"));
}

/// Length, tokens per round, and the baseline's milliseconds a token. A round takes 1.78 of those.
/// The speed-ups are those of vllm#47602, and the last is tokens per round of 1.3 against that break-even.
const TIMED: [(u32, f64, f64); 4] =
    [(100, 2.5 * 1.78, 20.0), (34_000, 1.44 * 1.78, 25.0), (86_000, 1.78, 32.0), (128_000, 1.3, 40.0)];

fn timed(baseline_up_to: u32) -> Report {
    let mut table =
        String::from("config,prompt,prompt_tokens,rounds,accepted,depth,output_tokens,decode_s\n");
    for (length, mean, step_ms) in TIMED {
        for prompt in 0..10 {
            let kept = accepted(mean, prompt);
            let (id, tokens) = (format!("p{length}-{prompt},{length}"), 1000.0 + kept);
            table += &format!("mtp,{id},1000,{kept},4,{},{}\n", tokens + 1.0, 1.78 * step_ms);
            if length <= baseline_up_to {
                table += &format!("plain,{id},0,0,0,{},{}\n", tokens + 1.0, tokens * step_ms / 1000.0);
            }
        }
    }
    report_on(&table, &[])
}

#[test]
fn break_even_uses_the_baseline_at_each_length() {
    let report = timed(u32::MAX);
    let expected = [(2.5, "faster"), (1.44, "faster"), (1.0, "cannot_tell"), (0.73, "slower")];
    for ((length, ..), (speedup, verdict)) in TIMED.into_iter().zip(expected) {
        let speed = &range(&report, length)["speed"];
        assert_near(&speed["speedup"], speedup, 0.002);
        assert_near(&speed["break_even"], 1.78, 0.001);
        assert_eq!(speed["verdict"], verdict);
    }
    assert_near(&report.json["length_payoffs"][0]["meets_at"], 86_000.0, 200.0);
    assert_says(&report.text, "The speed-up ends between 34k and 86k.");
}

#[test]
fn no_speed_up_is_claimed_where_the_baseline_was_not_timed() {
    let report = timed(34_000);
    assert!(range(&report, 86_000)["speed"].is_null());
    assert!(items(&report.json["length_payoffs"]).is_empty());
    assert_says(&timed(0).markdown, "No speed-up is claimed");
}

#[test]
fn stated_speeds_give_a_provisional_break_even() {
    let mut table = String::from("config,prompt_tokens,depth,tokens_per_round,tpot_ms\n");
    for (length, mean, step_ms) in TIMED {
        table += &format!("mtp,{length},4,{mean},{}\nplain,{length},0,,{step_ms}\n", 1.78 * step_ms / mean);
    }
    let report = report_on(&table, &[]);
    assert_near(&range(&report, 128_000)["speed"]["break_even"], 1.78, 1e-6);
    assert_says(&report.markdown, "appears to stop paying between 34k and 86k tokens");
}

#[test]
fn a_cliff_is_told_from_a_slope() {
    // Above 4,000 prompts neighbours are pooled before the fit.
    for prompts in [60, 800, 6000] {
        let simulated = |truth: &str| {
            let flags = format!("--prompts {prompts} --depths 4 --reasoning-tokens 0 --decay 0 {truth}");
            Sandbox::new().simulate("table.csv", &flags).report(&["table.csv"])
        };
        assert!(items(&simulated("--length-effect -0.3").json["steps"]).is_empty());

        let report = simulated("--length-effect 0 --cliff-at 4096 --cliff-drop 1.5");
        let step = find(&report.json["steps"], &[("config", "sim-k4")]);
        let [below, above] = ["below", "above"].map(|end| step[end].as_u64().unwrap());
        assert!((2048..4096).contains(&below) && (4096..8192).contains(&above), "{step}");
        // Alpha goes from 0.75 to 0.401, and tokens per round from 3.051 to 1.652.
        assert_near(&step["ratio"], 1.652 / 3.051, 0.08);
        if prompts == 60 {
            assert_covers(&step["ratio"], 1.652 / 3.051);
        }
        assert_says(&report.text, "Acceptance drops sharply between");
        assert_says(&report.html, "sharp drop");
    }
}
