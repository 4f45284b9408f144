//! Tables with many rows, files, dates or configs.

use crate::support::*;

const HEADER: &str = "config,prompt,workload,depth,prompt_tokens,rounds,accepted,decode_s,gpu\n";
const PROMPTS: u64 = 12_000;

fn rounds(prompt: u64) -> u64 {
    20 + prompt * 7 % 90
}

fn accepted(prompt: u64, depth: u64) -> u64 {
    rounds(prompt) * depth * (200 + prompt * 13 % 751) / 1000
}

/// Two depths of each prompt, with one cut row in the middle.
fn rows() -> Vec<String> {
    let row = |depth: u64, prompt: u64| {
        let (workload, length) = (["chat", "code", "math"][prompt as usize % 3], 50 + prompt * 31 % 9000);
        let (rounds, accepted) = (rounds(prompt), accepted(prompt, depth));
        let seconds = (rounds * (20 + depth) + prompt % 17) as f64 / 1000.0;
        format!("k{depth},prompt-{prompt},{workload},{depth},{length},{rounds},{accepted},{seconds},h100\n")
    };
    let mut rows =
        Vec::from_iter([2, 4].into_iter().flat_map(|depth| (0..PROMPTS).map(move |it| row(depth, it))));
    rows.insert(19_998, "k4,cut\n".into());
    rows
}

#[test]
fn a_long_table_gives_its_own_totals_and_the_same_bytes_on_any_threads() {
    let sandbox = Sandbox::new();
    sandbox.write("table.csv", HEADER.to_owned() + &rows().concat());
    let pages = |threads: &str| {
        let mut command = sandbox.command(&["report", "table.csv", "-o", "out", "--resamples", "199"]);
        assert!(command.env("RAYON_NUM_THREADS", threads).output().unwrap().status.success());
        ["html", "md", "json"].map(|ending| sandbox.read(&format!("out/report.{ending}")))
    };
    assert!(pages("1") == pages("5"));

    let Report { json, markdown, .. } = sandbox.written("");
    for (config, depth) in items(&json["configs"]).iter().zip([2, 4]) {
        assert_eq!(config["rounds"], (0..PROMPTS).map(rounds).sum::<u64>());
        assert_eq!(config["accepted"], (0..PROMPTS).map(|it| accepted(it, depth)).sum::<u64>());
        assert!(items(&config["length_fit"]["points"]).len() <= 40);
    }
    assert_eq!(json["prompts"], PROMPTS);
    assert_eq!(json["sources"][0]["skipped"][0]["lines"], serde_json::json!([20_000]));
    assert_says(
        &markdown,
        "Each point pools the prompts of a narrow range of lengths, of up to 12,000 for a config",
    );
    assert_says(&markdown, " of 12,000 |");
}

#[test]
fn many_small_files_give_the_figures_of_one_long_one() {
    let (sandbox, rows) = (Sandbox::new(), rows());
    sandbox.write("table.csv", HEADER.to_owned() + &rows.concat());
    for (index, part) in rows.chunks(300).enumerate() {
        sandbox.write(&format!("parts/{}.csv", 100 - index), HEADER.to_owned() + &part.concat());
    }
    let [whole, parts] =
        ["table.csv", "parts"].map(|input| sandbox.report(&[input, "--resamples", "199"]).json);
    for key in ["configs", "effects", "comparisons", "depth_advice"] {
        assert!(!items(&whole[key]).is_empty() && whole[key] == parts[key], "{key}");
    }
}

#[test]
fn a_fault_that_came_and_went_early_in_two_months_is_found() {
    let row = |(day, prompt): (u64, u64)| {
        let accepted = accepted(prompt, 3) / if (9..16).contains(&day) { 2 } else { 1 } + (day * prompt) % 3;
        format!("2026-{:02}-{:02},p{prompt},{},{accepted}\n", 9 + day / 30, 1 + day % 30, rounds(prompt))
    };
    let rows = (0..60).flat_map(|day| (0..12).map(move |prompt| (day, prompt))).map(row);
    let report = report_on(
        &("date,prompt,rounds,accepted\n".to_owned() + &String::from_iter(rows)),
        &["--resamples", "199"],
    );
    let moved = items(&report.json["shifts"]).iter().filter(|it| it["moved"] == true);
    assert_eq!(Vec::from_iter(moved.map(|it| it["to"].as_str().unwrap())), ["2026-09-10", "2026-09-17"]);
}

#[test]
#[ignore = "needs an optimised build"]
fn two_hundred_equal_configs_have_no_crossover() {
    let mut state = 1u64;
    let mut row = |config: u64, prompt: u64| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        format!(
            "c{config},p{prompt},3,{},100,{}\n",
            (64.0 * 1.2f64.powi(prompt as i32)) as u64,
            100 + (state >> 33) % 120
        )
    };
    let rows = String::from_iter(
        (0..200).flat_map(|config| (0..30).map(move |it| (config, it))).map(|(a, b)| row(a, b)),
    );
    let report = report_on(
        &("config,prompt,depth,prompt_tokens,rounds,accepted\n".to_owned() + &rows),
        &["--resamples", "199"],
    );
    assert_eq!(items(&report.json["crossovers"]).len(), 0);
}

#[test]
fn a_large_grid_takes_students_t_from_ten_prompts_and_says_so() {
    let mut table = String::from("config,workload,prompt,prompt_tokens,depth,rounds,accepted\n");
    for prompt in 0..40_014_usize {
        // Workloads of 21 prompts, and a last one of nine.
        let (workload, doublings) = (prompt / 21, 6 + prompt % 10);
        let accepted = 300 - 10 * doublings + workload % 50 + prompt * prompt % 17;
        table += &format!("k4,w{workload},p{prompt},{},4,100,{accepted}\n", 1 << doublings);
    }
    let report = report_on(&table, &[]);
    let workloads = &report.config("k4")["by_workload"];
    for (name, method) in [("w0", "student"), ("w1905", "bootstrap")] {
        assert_eq!(find(workloads, &[("name", name)])["tokens_per_round"]["method"], method);
    }
    assert_eq!(report.effect("prompt_tokens")["verdict"], "falls");
    assert_says(&report.markdown, "Above 9 prompts");
}

#[test]
fn the_sample_of_a_long_table_does_not_depend_on_its_other_labels() {
    let (sandbox, rows) = (Sandbox::new(), rows());
    let with_users =
        rows.iter().zip(0..).map(|(row, user)| row.replace(",h100\n", &format!(",h100,a{user}\n")));
    sandbox.write("plain.csv", HEADER.to_owned() + &rows.concat());
    sandbox.write("users.csv", HEADER.replace('\n', ",customer\n") + &String::from_iter(with_users));
    let [plain, with_users] =
        ["plain.csv", "users.csv"].map(|name| sandbox.report(&[name]).json["model"].clone());
    assert!(plain["sampled"] == true && plain == with_users);
}
