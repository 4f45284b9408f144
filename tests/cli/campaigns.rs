//! Breakdowns, and shifts between dates with planted causes.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde_json::Value;

use crate::support::*;

const HEAD: &str = "config,date,prompt,max_tokens,rounds,accepted\n";
const MONDAY: &str = "2026-10-05";
const FRIDAY: &str = "2026-10-09";
const PARTS: [&str; 3] = ["prompt_mix", "output_length", "like_for_like"];

/// An even number of prompts whose tokens per round lie on either side of `level`, and pool to it exactly.
fn rows(date: &str, prompts: std::ops::Range<u32>, budget: u32, level: f64) -> String {
    let row = |prompt: u32| {
        let spread = f64::from(5 + prompt / 2 % 7) * if prompt.is_multiple_of(2) { 1.0 } else { -1.0 };
        format!("k4,{date},p{prompt},{budget},100,{}\n", (100.0 * (level - 1.0)).round() + spread)
    };
    prompts.map(row).collect()
}

fn report_of(parts: &[String]) -> Report {
    report_on(&format!("{HEAD}{}", parts.concat()), &[])
}

#[track_caller]
fn assert_parts(shift: &Value, expected: [f64; 3]) {
    for (part, ratio) in PARTS.into_iter().zip(expected) {
        assert_near(&shift[part], ratio, 1e-9);
    }
    assert_near(&shift["total"], expected.iter().product(), 1e-9);
}

fn breakdown<'a>(report: &'a Report, by: &str, config: &str) -> &'a Value {
    find(&report.json["breakdowns"], &[("by", by), ("config", config)])
}

#[test]
fn harder_prompts_are_prompt_mix() {
    let report = report_of(&[
        rows(MONDAY, 0..20, 256, 3.0),
        rows(FRIDAY, 0..20, 256, 3.0),
        rows(FRIDAY, 20..40, 256, 2.0),
    ]);
    assert_parts(&report.json["shifts"][0], [2.5 / 3.0, 1.0, 1.0]);
    assert_says(&report.text, "fell between 2026-10-05 and 2026-10-09 because the prompts changed");
    assert_says(&report.text, "from 3.00 to 2.50");
}

#[test]
fn a_longer_budget_is_output_length() {
    let report = report_of(&[
        rows(MONDAY, 0..20, 256, 3.0),
        rows(FRIDAY, 0..10, 256, 3.0),
        rows(FRIDAY, 10..20, 999, 4.0),
    ]);
    assert_parts(&report.json["shifts"][0], [1.0, 3.5 / 3.0, 1.0]);
    assert_says(&report.text, "rose between 2026-10-05 and 2026-10-09 because the budgets changed");
}

#[test]
fn a_worse_drafter_is_like_for_like() {
    let report = report_of(&[rows(MONDAY, 0..20, 256, 3.0), rows(FRIDAY, 0..20, 256, 2.7)]);
    assert_parts(&report.json["shifts"][0], [1.0, 1.0, 0.9]);
    assert_says(&report.text, "fell between 2026-10-05 and 2026-10-09, on the same prompts");
}

#[test]
fn three_causes_at_once_make_up_the_whole() {
    let friday =
        [rows(FRIDAY, 0..10, 256, 2.7), rows(FRIDAY, 10..20, 999, 3.7), rows(FRIDAY, 20..40, 256, 1.6)];
    let report = report_of(&[rows(MONDAY, 0..20, 256, 3.0), friday.concat()]);
    let shift = &report.json["shifts"][0];
    assert_parts(shift, [2.4 / 3.2, 3.2 / 2.7, 0.9]);
    assert!(PARTS.iter().all(|part| shift[part]["low"].is_number()), "{shift}");
}

#[test]
fn a_loss_hidden_by_easier_prompts_is_still_told() {
    let report = report_of(&[
        rows(MONDAY, 0..20, 256, 3.0),
        rows(FRIDAY, 0..20, 256, 2.7),
        rows(FRIDAY, 20..40, 256, 3.3),
    ]);
    assert_parts(&report.json["shifts"][0], [1.0 / 0.9, 1.0, 0.9]);
    assert_says(&report.markdown, "On the same prompts, tokens per round of `k4` fell");
}

#[test]
fn more_repeats_of_easy_prompts_are_prompt_mix() {
    let day = |date| rows(date, 0..10, 256, 2.0) + &rows(date, 10..20, 256, 4.0);
    let report = report_of(&[day(MONDAY), day(FRIDAY), rows(FRIDAY, 10..20, 256, 4.0).repeat(2)]);
    assert_parts(&report.json["shifts"][0], [3.5 / 3.0, 1.0, 1.0]);
}

/// Returns the shift between the table's two dates.
#[track_caller]
fn assert_like_for_like_is_the_comparison(table: &str) -> Value {
    let sandbox = Sandbox::new();
    let shift =
        sandbox.write("t.csv", table).report(&["t.csv", "--resamples=1999"]).json["shifts"][0].clone();
    let base = shift["from"].as_str().unwrap();
    let text =
        sandbox.ok(&["compare", "t.csv", "--by", "date", "--group", "none", "--base", base, "-o", "out"]);
    let comparison = &sandbox.written(&text).json["comparisons"][0];
    assert_eq!(shift["matched_prompts"], comparison["paired_prompts"], "{table}");
    for key in ["value", "low", "high"] {
        match comparison["ratio"][key].as_f64() {
            Some(figure) => assert_near(&shift["like_for_like"][key], figure, 1e-9),
            None => assert!(shift["like_for_like"][key].is_null(), "{shift}"),
        }
    }
    let product = PARTS.iter().map(|part| shift[part]["value"].as_f64().unwrap()).product();
    assert_near(&shift["total"], product, 1e-9);
    shift
}

#[test]
fn longer_versions_of_the_same_prompts_are_prompt_mix() {
    let table = std::fs::read_to_string(fixture("cases/same-rows/two-dates.csv")).unwrap();
    let shift = assert_like_for_like_is_the_comparison(&table);
    // Every row has 100 rounds.
    let level = |date: &str| {
        let rows = table.lines().filter(|row| row.starts_with(date));
        let accepted =
            Vec::from_iter(rows.map(|row| row.rsplit(',').next().unwrap().parse::<f64>().unwrap()));
        1.0 + accepted.iter().sum::<f64>() / (100 * accepted.len()) as f64
    };
    assert_parts(&shift, [level("2026-01-02") / level("2026-01-01"), 1.0, 1.0]);
}

/// Each shared prompt has one request in common, give or take a chat template. Its other lengths and
/// budgets, its repeats and the prompts of one date alone are drawn at random.
#[test]
fn like_for_like_is_the_comparison_of_the_two_dates() {
    for seed in 0..12 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut below = |count: u32| random.next_u32() % count;
        let mut table = "date,prompt,prompt_tokens,max_tokens,depth,rounds,accepted\n".to_owned();
        for prompt in 0..8 + below(20) {
            let dates = [&[MONDAY, FRIDAY][..], &[MONDAY], &[FRIDAY]];
            for date in dates[if prompt < 6 { 0 } else { below(3) as usize }] {
                for (place, (length, budget)) in [(500, 256), (500, 999), (9000, 256)].into_iter().enumerate()
                {
                    for _ in 0..below(3) + u32::from(place == 0) {
                        let (length, rounds) = (length + below(1 + seed as u32 % 3), 40 + below(20));
                        let accepted = rounds + below(2 * rounds);
                        table += &format!("{date},p{prompt},{length},{budget},4,{rounds},{accepted}\n");
                    }
                }
            }
        }
        assert_like_for_like_is_the_comparison(&table);
    }
}

#[test]
fn like_for_like_counts_a_request_once_however_often_it_ran() {
    let day = |date, level| rows(date, 0..10, 256, 3.0) + &rows(date, 10..20, 256, level).repeat(3);
    let report = report_of(&[day(MONDAY, 3.0), day(FRIDAY, 2.0)]);
    assert_parts(&report.json["shifts"][0], [2.25 / 2.5, 1.0, 2.5 / 3.0]);
}

#[test]
fn few_shared_prompts_name_no_cause() {
    let report = report_of(&[rows(MONDAY, 0..20, 256, 3.0), rows(FRIDAY, 18..38, 256, 2.0)]);
    assert!(report.json["shifts"][0]["like_for_like"]["low"].is_null());
    assert_says(&report.text, "only 2 prompts ran with the same settings both times, too few to tell why");

    let report = report_of(&[rows(MONDAY, 0..20, 256, 3.0), rows(FRIDAY, 20..40, 256, 2.0)]);
    assert!(report.json["shifts"][0]["prompt_mix"].is_null());
    assert_says(&report.text, "the cause is unknown");
}

#[test]
fn a_new_budget_for_every_prompt_is_not_split() {
    let report = report_of(&[rows(MONDAY, 0..20, 256, 3.0), rows(FRIDAY, 0..20, 999, 3.6)]);
    assert_near(&report.json["shifts"][0]["unsplit"], 1.2, 1e-9);
    assert_says(&report.text, "every budget changed");
}

#[test]
fn a_change_of_one_percent_stays_off_the_first_screen() {
    let report = report_of(&[rows(MONDAY, 0..20, 256, 3.0), rows(FRIDAY, 0..20, 256, 3.03)]);
    assert_eq!(report.json["shifts"][0]["moved"], false);
    assert!(!report.text.contains(FRIDAY), "{}", report.text);
}

#[test]
fn runs_stand_in_for_dates_and_the_first_meets_the_last() {
    let runs = [("r1", 3.0), ("r2", 2.7), ("r10", 2.4)].map(|(run, level)| rows(run, 0..10, 256, level));
    let report = report_on(&(HEAD.replace("date", "run") + &runs.concat()), &[]);
    for (from, to, ratio) in [("r1", "r2", 0.9), ("r2", "r10", 2.4 / 2.7), ("r1", "r10", 0.8)] {
        assert_near(
            &find(&report.json["shifts"], &[("by", "run"), ("from", from), ("to", to)])["total"],
            ratio,
            1e-9,
        );
    }
}

#[test]
fn target_models_are_never_pooled() {
    let of_model = |model: &str, rows: String| rows.replace('\n', &format!(",{model}\n"));
    let table = HEAD.replace('\n', ",model\n")
        + &of_model("small", rows(MONDAY, 0..10, 256, 3.0))
        + &of_model("large", rows(FRIDAY, 0..10, 256, 2.0));
    for flags in [&[][..], &["--group", "none"], &["--group", "model"]] {
        let report = report_on(&table, flags);
        assert!(items(&report.json["shifts"]).is_empty() && items(&report.json["breakdowns"]).is_empty());
    }
}

#[test]
fn a_speed_holds_one_batch_size_and_cached_shares_are_binned() {
    let mut table =
        "date,prompt,batch,prompt_tokens,cached_tokens,rounds,accepted,output_tokens,decode_s\n".to_owned();
    for prompt in 0..6 {
        for (date, batch, cached, seconds) in [(MONDAY, 1, 0, 1), (FRIDAY, 1, 0, 1), (FRIDAY, 8, 95, 4)] {
            table += &format!("{date},p{prompt},{batch},100,{cached},40,60,101,{seconds}\n");
        }
    }
    let report = report_on(&table, &[]);
    let slices = |by| &breakdown(&report, by, "table")["slices"];
    assert_near(&slices("date")[1]["decode_tokens_per_s"], 100.0, 1e-9);
    assert_near(&find(slices("batch"), &[("name", "8")])["decode_tokens_per_s"], 25.0, 1e-9);
    assert_eq!(find(slices("cache_state"), &[("name", "over 90% cached")])["observations"], 6);
}

#[test]
fn a_long_list_of_prompts_is_capped_and_says_so() {
    let report = report_of(&[rows(MONDAY, 0..2000, 256, 3.0)]);
    assert_eq!(items(&report.json["by_prompt"][0]["rows"]).len(), 30);
    assert_near(&report.json["by_prompt"][0]["rows"][0]["tokens_per_round"], 2.89, 1e-9);
    assert_says(&report.markdown, "the 15 lowest and the 15 highest of 2,000 prompts");
    assert!(!report.markdown.contains("Over time"));
}

#[test]
fn the_fixtures_planted_change_is_found_beside_one_false_alarm() {
    let report = report(&[&fixture("campaign")]);
    for shift in items(&report.json["shifts"]) {
        let is_planted = shift["to"] == "2026-10-19";
        assert_eq!(
            shift["prompt_mix"]["high"].as_f64().is_some_and(|high| high < 1.0),
            is_planted,
            "{shift}"
        );
        // `eagle-k4` varies so much with length that its shift is not clear among this many.
        let is_clear = is_planted && shift["config"] != "eagle-k4";
        assert_eq!(shift["moved"], is_clear, "{shift}");
        if !is_planted {
            assert_eq!(shift["output_length"]["value"], 1.0, "{shift}");
            if shift["from"] == "2026-10-05" {
                // The same requests ran, but some more often than others, which like for like does not weigh.
                assert_near(&shift["prompt_mix"], 1.0, 0.01);
                assert_covers(&shift["prompt_mix"], 1.0);
            } else {
                assert_eq!(shift["prompt_mix"]["value"], 1.0, "{shift}");
            }
        }
        // One false alarm is in the draws. With repeats averaged, the requests that ran on both dates took
        // 1,354.5 rounds and then 1,287.5 for the same tokens, and 9 of their 10 prompts gained.
        let is_chance = shift["config"] == "mtp-k6" && shift["consecutive"] == false;
        assert_eq!(shift["like_for_like_moved"], is_chance, "{shift}");
        if is_chance {
            assert_near(&shift["like_for_like"], 1354.5 / 1287.5, 1e-9);
        }
        assert!(!is_clear || shift["causes"][0] == "prompt_mix", "{shift}");
    }
    let slices = |by, config| items(&breakdown(&report, by, config)["slices"]).len();
    assert_eq!([slices("window", "control"), slices("run", "control"), slices("batch", "mtp-k4")], [2, 3, 2]);
    assert_covers(&breakdown(&report, "cache_state", "mtp-k4")["paired_ratio"], 1.0);
}

#[test]
fn bench2_and_windows_can_be_marked_simulated() {
    for part in
        ["bench2/2026-10-12.jsonl", "windows/starts-20261008T140500Z", "windows/cells-20261015T093000Z"]
    {
        assert_says(&report(&[&fixture(&format!("campaign/{part}"))]).html, "Simulated data");
    }
    let cell = std::fs::read(fixture("formats/windows/depth-20261026T140500Z/cells/c1.json")).unwrap();
    for is_marked in [true, false] {
        let sandbox = Sandbox::new();
        sandbox.write("w-20261026T140500Z/cells/c1.json", &cell);
        sandbox.write("w-20261026T140500Z/summary.json", format!("{{\"simulated\": {is_marked}}}"));
        assert_eq!(sandbox.report(&["w-20261026T140500Z"]).json["simulated"], is_marked);
    }
}
