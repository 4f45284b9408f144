//! Home-made folders and pasted tables, read with no flags. Each expected figure is worked out from the input.

use serde_json::json;

use super::{assert_figures, names, quick};
use crate::support::*;

fn folder(name: &str) -> Report {
    quick(&Sandbox::new(), &[&fixture(&format!("cases/folders/{name}"))])
}

fn pasted(name: &str) -> Report {
    quick(&Sandbox::new(), &[&fixture(&format!("cases/pasted/{name}"))])
}

fn typed(text: &str) -> Report {
    quick(Sandbox::new().write("t.md", text), &["t.md"])
}

fn rungs(report: &Report, ladder: usize, key: &str) -> Vec<f64> {
    let rungs = items(&report.json["ladders"][ladder]["rungs"]).iter();
    rungs.map(|rung| rung[key]["value"].as_f64().or(rung[key].as_f64()).unwrap()).collect()
}

#[track_caller]
fn assert_close(found: Vec<f64>, expected: &[f64]) {
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a / b - 1.0).abs() < 0.005),
        "{found:?}"
    );
}

#[test]
fn each_folder_gives_its_speed_ups() {
    let cases: [(&str, &[f64]); 9] = [
        ("01-speed-only-json", &[40.0 / 20.0, 40.0 / 32.0, 40.0 / 25.0]),
        ("02-speed-only-depth-table", &[8.0 / 5.0, 8.0 / 4.0, 8.0 / 3.2, 8.0 / 4.0]),
        ("03-ladder-of-arrays", &[50.0 / 20.0, 36.0 / 18.0, 18.0 / 15.0]),
        ("04-null-baseline-rows-dropped", &[8.0 / 3.2]),
        ("05-condition-id-read-as-load", &[8.0 / 3.2]),
        ("07-trials-read-as-conditions", &[2.5, 2.0, 1.25]),
        ("10-flagged-warmup-counted", &[8.0 / 4.0]),
        ("13-wide-markdown", &[80.0 / 40.0, 100.0 / 40.0, 120.0 / 40.0]),
        ("17-hashes-as-names", &[2.0, 1.6]),
    ];
    for (name, speedups) in cases {
        assert_figures(&folder(name), "speedup", speedups);
    }
}

#[test]
fn trials_stamps_and_commits_are_no_labels() {
    assert_eq!(items(&folder("07-trials-read-as-conditions").json["load_curves"]).len(), 1);
    let hashed = folder("17-hashes-as-names");
    for config in items(&hashed.json["configs"]) {
        let label = format!("{} {}", config["name"], config["group"]);
        assert!(!label.contains("2026") && !label.contains("commit"), "{label}");
    }
}

#[test]
fn keys_are_settings_and_counts_may_lie_one_level_down() {
    let keyed = folder("08-dimensions-in-keys");
    let timed = Vec::from_iter(
        items(&keyed.json["comparisons"]).iter().filter(|it| it["metric"] != "tokens_per_round"),
    );
    assert_eq!(timed.len(), 5);
    timed.iter().for_each(|it| assert_near(&it["ratio"], 1.2, 1e-9));
    let nested = folder("09-counts-in-subobject");
    assert_figures(
        &nested,
        "tokens_per_round",
        &[1.0 + 360.0 / 240.0, 1.0 + 400.0 / 200.0, 1.0 + 420.0 / 180.0],
    );
    assert_figures(&nested, "decode_tokens_per_s", &[50.0, 45.0, 30.0]);
}

#[test]
fn what_is_wrong_with_a_folder_is_on_the_first_screen() {
    assert_says(&folder("15-one-log-copied").text, "logs share timed lines");
    assert_says(&folder("16-queueing-hidden").text, "Switch speculation off with 32 users");
    assert!(!folder("14-free-text-log-thinking").text.contains("bad row"));
    let rows = "config,rounds,accepted\na,10,20\na,10,x\nb,10,15\nb,10,16\n";
    assert_says(&report_on(rows, &[]).text, "No winner is named, since 1 of 4 rows could not be read");
}

#[test]
fn prompt_length_is_an_axis() {
    let timed = folder("03-ladder-of-arrays");
    assert_close(rungs(&timed, 1, "speedup"), &[2.5, 2.0, 1.2]);
    assert_says(&timed.text, "the speed-up goes from 2.50× to 1.20×");
    assert!(
        !timed.text.contains("no data to test prompt length")
            && timed.markdown.contains("figures/ladder.svg")
    );
    let totals = folder("11-ladder-called-prompt-sets");
    assert_close(rungs(&totals, 0, "prompt_tokens"), &[500.0, 4000.0, 32_000.0, 128_000.0]);
    assert_close(rungs(&totals, 0, "tokens_per_round"), &[2.5, 2.3, 2.0, 1.5]);
    let labels = pasted("j-length-in-label.md");
    assert_close(rungs(&labels, 0, "decode_tokens_per_s"), &[100.0, 100.0, 40.0]);
    assert_close(rungs(&labels, 0, "ttft_ms"), &[500.0, 2000.0, 8000.0]);
}

#[test]
fn each_pasted_table_gives_its_speed_ups() {
    let cases: [(&str, &[f64]); 10] = [
        ("a-speed-only.md", &[52.0 / 40.0, 60.0 / 40.0, 46.0 / 40.0]),
        ("a2-speed-only-our-names.csv", &[52.0 / 40.0, 60.0 / 40.0, 46.0 / 40.0]),
        ("b-arms-as-columns.md", &[100.0 / 50.0, 108.0 / 48.0, 81.0 / 45.0]),
        ("b2-arms-as-columns-with-depth.md", &[45.0 / 30.0, 39.0 / 30.0]),
        ("c-metrics-as-rows.md", &[15.0 / 20.0]),
        ("d-unit-in-cell.md", &[30.0 / 40.0, 20.0 / 40.0]),
        ("e-split-on-spaces.md", &[87.0 / 72.5, 73.0 / 72.5]),
        ("f-acceptance-header.md", &[60.0 / 50.0, 56.0 / 50.0, 45.0 / 50.0]),
        ("g2-range-cell.md", &[1.7, 1.9, 1.8, 1.9, 2.4, 2.6, 1.5, 1.4, 1.0]),
        ("l-sglang-logs", &[60.1 / 80.1]),
    ];
    for (name, speedups) in cases {
        assert_figures(&pasted(name), "speedup", speedups);
    }
    let slower = pasted("d-unit-in-cell.md");
    assert_says(&slower.answers(), "Switch `Sprint` off");
    assert_figures(&slower, "break_even", &[60.0 / 25.0, 150.0 / 25.0]);
}

#[test]
fn tables_without_a_baseline_give_their_figures() {
    assert_figures(&pasted("e2-split-on-spaces-silent.md"), "acceptance_rate", &[0.7, 0.3]);
    assert_figures(
        &pasted("g-fraction-cell.md"),
        "tokens_per_round",
        &[1.0 + 300.0 / 200.0, 1.0 + 400.0 / 200.0],
    );
    assert_figures(&pasted("h-label-value-blocks.txt"), "decode_tokens_per_s", &[300.0, 200.0]);
    assert_figures(&pasted("k-bare-matrix.md"), "tokens_per_round", &[2.4, 3.0, 2.0, 2.2]);
    let stated = pasted("i-stated-speedup.md");
    assert_figures(&stated, "tokens_per_round", &[3.0, 3.5, 1.8]);
    assert_says(&stated.text, "The best speed-up that the input states is 1.50×, for `stub`");
}

#[test]
fn a_workbook_is_read_as_it_shows() {
    let sheet = |name: &str| pasted(&format!("xlsx/{name}.xlsx"));
    // Shares of 40% to 45%, and of 46% to 51%, of 3 draft tokens.
    assert_figures(&sheet("percent-sign-name"), "tokens_per_round", &[1.0 + 3.0 * 0.425, 1.0 + 3.0 * 0.485]);
    assert_figures(&sheet("hidden"), "tokens_per_round", &[1.0 + 390.0 / 315.0, 1.0 + 462.0 / 351.0]);
    assert_eq!(items(&sheet("merged-head").json["configs"][0]["by_segment"]).len(), 2);
    assert_near(&sheet("duration").config("a")["decode_tokens_per_s"], 705.0 / 27.0, 0.01);
    let formulas = fixture("cases/pasted/xlsx/xlsxwriter-formula.xlsx");
    assert_says(&Sandbox::new().refused(&["report", &formulas]), "never calculated");
}

#[test]
fn a_label_holds_for_the_empty_cells_below_it_and_a_title_for_its_table() {
    let table = |off: u32| {
        format!(
            "| Task | Mode | tok/s |\n|-|-|-|\n| sql | off | {off} |\n| | mtp | 60 |\n| poem | off | 40 |\n| | mtp | 44 |\n"
        )
    };
    assert_figures(&typed(&table(30)), "speedup", &[44.0 / 40.0, 60.0 / 30.0]);
    let two = typed(&format!("## Laptop\n\n{}\n## Server\n\n{}", table(30), table(20)));
    assert_figures(&two, "speedup", &[1.1, 2.0, 1.1, 3.0]);
}

#[test]
fn markdown_in_the_table_format_is_read_row_by_row() {
    let text = "Results:\n\n```\n| config | rounds | accepted | decode_s |\n|:--|--:|--:|--:|\n| `a` | 1,200 | **2,100** | 1.5 |\n| b | 10 |\n```\nThanks!\n";
    let outcome = Sandbox::new().write("t.md", text).run(&["export", "t.md"]);
    assert_eq!(outcome.stdout, "config,rounds,accepted,decode_s\na,1200,2100,1.5\n");
    assert_says(&outcome.stderr, "(line 7) left out: the row has fewer cells");
}

#[test]
fn a_doubtful_reading_is_said_or_refused() {
    let differs = typed("| config | tok/s | speedup |\n|-|-|-|\n| off | 40 | 1.0x |\n| mtp | 60 | 2.5x |\n");
    assert_says(&differs.text, "it states 2.50× for `mtp`, whose speed is 1.50× that of `off`");
    assert!(typed("| | Plain | Sprint |\n|-|-|-|\n| sql | 40 | 60 |\n").has_finding("assumed_unit"));
    // By its own speed-up, these are times.
    let times =
        "| | Plain | Sprint | Speedup |\n|-|-|-|-|\n| sql | 60 | 40 | 1.5x |\n| poem | 50 | 40 | 1.25x |\n";
    assert_figures(&typed(times), "decode_tokens_per_s", &[]);
    let unclear = typed("| config | tok/s | accepted/step |\n|-|-|-|\n| off | 40 | |\n| mtp | 60 | 1.4 |\n");
    assert_says(&unclear.text, "Not used: `accepted/step`");
    let bare = "| set | Alder | Birch |\n|-|-|-|\n| a | 2.3 | 2.4 |\n";
    assert_says(
        &Sandbox::new().write("t.md", bare).refused(&["report", "t.md"]),
        "Write the unit in the header",
    );
}

#[test]
fn settings_are_not_averaged_as_repeats_and_statistics_are_no_conditions() {
    let knobs = typed("| steps | topk | tok/s |\n|-|-|-|\n| 3 | 1 | 50 |\n| 3 | 4 | 60 |\n| 5 | 1 | 55 |\n");
    assert_figures(&knobs, "decode_tokens_per_s", &[50.0, 60.0, 55.0]);
    let statistics = typed(
        "tok/s:\n\n| | Mean | Median | StdDev |\n|-|-|-|-|\n| off | 40 | 41 | 0.1 |\n| mtp | 60 | 59 | 7 |\n",
    );
    assert_figures(&statistics, "speedup", &[1.5]);
}

#[test]
fn a_summary_or_a_side_study_with_other_columns_is_set_aside() {
    let sandbox = Sandbox::new();
    let requests = |speed: u32| {
        json!({"items": Vec::from_iter((0..6).map(|id| json!({"id": id, "n_out": 101, "tok_s": speed + id})))}).to_string()
    };
    sandbox.write("in/baseline.json", requests(20)).write("in/head.json", requests(40));
    let alone = quick(&sandbox, &["in"]);
    sandbox.write("in/summary.csv", "setup,mean_tps,peak_gb\nbaseline,22.5,9\nhead,42.5,10\n");
    sandbox.write("in/README.md", "| config | tok/s |\n|-|-|\n| off | 1 |\n| head | 9 |\n");
    let beside = quick(&sandbox, &["in"]);
    assert_eq!(beside.json["configs"], alone.json["configs"]);
    assert_says(beside.finding("other_tables")["message"].as_str().unwrap(), "`in/summary.csv`");
    assert_eq!(names(&quick(&sandbox, &["in/summary.csv"])), ["baseline", "head"]);
}

#[test]
fn a_switch_or_a_served_name_may_tell_the_baseline() {
    let sandbox = Sandbox::new();
    for (file, is_on, model, speed) in [("a", false, "heron", 20), ("b", true, "heron-mtp", 30)] {
        sandbox.write(
            &format!("in/{file}.json"),
            json!({"model": model, "use_mtp": is_on, "stats": {"gen_tps": speed}}).to_string(),
        );
    }
    assert_figures(&quick(&sandbox, &["in"]), "speedup", &[1.5]);
}

#[test]
fn no_text_or_key_of_a_home_made_file_is_shown() {
    let sandbox = Sandbox::new();
    let row = |arm: &str, id: u32| json!({"setup": arm, "prompt": format!("Is patient {id} SECRET?"), "user": format!("SECRET{id}"), "reply": "SECRET", "gen_tps": 30 + id});
    let rows = Vec::from_iter((0..3).flat_map(|id| [row("baseline", id), row("serve --api-key SECRET", id)]));
    sandbox.write(
        "in/a.json",
        json!({"api_key": "SECRET", "model": "/home/SECRET/heron", "rows": rows}).to_string(),
    );
    sandbox.write("t.md", "| config | tok/s |\n|-|-|\n| off | 40 |\n| `--api-key SECRET` | 60 |\n| http://SECRET.example | 50 |\n");
    for input in ["in", "t.md"] {
        let report = quick(&sandbox, &[input]);
        let shown = [
            report.json.to_string(),
            report.markdown,
            sandbox.ok(&["export", input]),
            sandbox.ok(&["inspect", input]),
        ];
        assert!(shown.iter().all(|text| !text.contains("SECRET")), "{input}: {shown:?}");
    }
}

#[test]
fn rows_that_differ_in_a_setting_are_not_averaged() {
    let blocks =
        typed("| config | tok/s | Block |\n|-|-|-|\n| off | 20 | |\n| mtp | 30 | 2 |\n| mtp | 40 | 3 |\n");
    assert_figures(&blocks, "speedup", &[30.0 / 20.0, 40.0 / 20.0]);
    let depths = typed(
        "| arm | depth | tg t/s | acceptance |\n|-|-|-|-|\n| off | 0 | 20 | |\n| mtp | 0 | 40 | 60/100 |\n\
         | off | 32000 | 10 | |\n| mtp | 32000 | 15 | 50/100 |\n",
    );
    assert_figures(&depths, "speedup", &[40.0 / 20.0, 15.0 / 10.0]);
    let sandbox = Sandbox::new();
    for (file, speeds) in [("nomtp", [20, 10]), ("mtp", [40, 15])] {
        let rows = [0, 1].map(|at| json!({"context_tokens": 16384 * at, "aggregate_tps": speeds[at]}));
        sandbox.write(&format!("in/{file}.json"), json!({"results": rows}).to_string());
    }
    assert_figures(&quick(&sandbox, &["in"]), "speedup", &[40.0 / 20.0, 15.0 / 10.0]);
}

#[test]
fn a_header_may_give_its_unit_once_or_per_gpu() {
    let once = typed("| config | chat tok/s | code |\n|-|-|-|\n| off | 20 | 20 |\n| mtp | 30 | 50 |\n");
    assert_figures(&once, "speedup", &[30.0 / 20.0, 50.0 / 20.0]);
    let per_gpu = typed(
        "| Concurrency | Base tok/s/GPU | MTP tok/s/GPU | Base TPOT | MTP TPOT |\n|-|-|-|-|-|\n\
         | 4 | 100 | 200 | 40 ms | 20 ms |\n| 16 | 200 | 250 | 80 ms | 64 ms |\n",
    );
    assert_figures(&per_gpu, "speedup", &[200.0 / 100.0, 250.0 / 200.0]);
}

#[test]
fn a_row_of_another_measure_is_no_config() {
    let report =
        typed("| Config | Speed |\n|-|-|\n| off | 20 t/s |\n| mtp | 30 t/s |\n| Acceptance | 0.8 |\n");
    assert_figures(&report, "speedup", &[30.0 / 20.0]);
}

#[test]
fn a_depth_of_zero_in_a_name_is_the_baseline() {
    let sandbox = Sandbox::new();
    for (file, speed) in [("heron_n0", 20), ("dflash_n3", 30), ("dflash_n7", 25)] {
        let run = json!({"stats": {"gen_tps": speed}, "draft_acceptance_rate": "unavailable: no statistics"});
        sandbox.write(&format!("in/{file}.json"), run.to_string());
    }
    assert_figures(&quick(&sandbox, &["in"]), "speedup", &[30.0 / 20.0, 25.0 / 20.0]);
}

#[test]
fn cases_that_two_files_share_are_no_configs() {
    let sandbox = Sandbox::new();
    let rows = |cases: &[&str], factor: usize| {
        let row = |(at, case)| json!({"name": case, "output_tps": factor * (10 + at)}).to_string() + "\n";
        String::from_iter(cases.iter().enumerate().map(row))
    };
    sandbox.write("in/baseline.jsonl", rows(&["alpha", "beta"], 1));
    sandbox.write("in/tuned.jsonl", rows(&["alpha", "beta", "gamma", "eta", "zeta_dflash"], 2));
    assert_figures(&quick(&sandbox, &["in"]), "speedup", &[2.0, 2.0]);
}

#[test]
fn codes_of_legs_and_projections_are_no_configs() {
    let legs = typed(
        "| leg | strategy | tk\\s |\n|-|-|-|\n| D1 | DFlash | 62 |\n| A1 | plain | 30 |\n| D2 | DFlash | 58 |\n",
    );
    assert_figures(&legs, "speedup", &[60.0 / 30.0]);
    let forecast = typed(
        "| config | tok/s | vs none |\n|-|-|-|\n| off | 100 | |\n| eagle k=3 | 90 | -10% |\n| eagle k=1 | ~130 (projected) | +30% |\n",
    );
    assert_eq!(names(&forecast), ["off", "eagle k=3"]);
}

#[test]
fn a_model_s_name_is_no_time() {
    let report = typed(
        "tok/s:\n\n| model | | prose | code |\n|-|-|-|-|\n| heron-s | plain | 50 | 40 |\n| | DFlash | 60 | 80 |\n",
    );
    assert_figures(&report, "speedup", &[80.0 / 40.0, 60.0 / 50.0]);
}

#[test]
fn the_last_line_of_llama_cli_gives_its_speed() {
    let sandbox = Sandbox::new();
    for (file, speed) in [("baseline", 20), ("mtp", 30)] {
        sandbox.write(
            &format!("in/{file}.log"),
            format!("Hello\n\n[ Prompt: 700.0 t/s | Generation: {speed}.0 t/s ]\n"),
        );
    }
    assert_figures(&quick(&sandbox, &["in"]), "speedup", &[30.0 / 20.0]);
}

#[test]
fn a_drafter_that_drafted_nothing_is_no_second_baseline() {
    let sandbox = Sandbox::new();
    for (file, speed) in [("baseline", 20), ("ngram", 19)] {
        let row = |id: u32| json!({"id": id, "tps": speed, "predicted_n": 256, "draft_n": null, "draft_n_accepted": null});
        sandbox.write(
            &format!("in/{file}.json"),
            json!({"records": Vec::from_iter((0..6).map(row))}).to_string(),
        );
    }
    assert_figures(&quick(&sandbox, &["in"]), "speedup", &[19.0 / 20.0]);
}

#[test]
fn each_cell_of_acceptance_is_read_in_its_own_form() {
    let report = typed(
        "| config | tok/s | acceptance |\n|-|-|-|\n| a mtp | 60 | 400/800 |\n| b mtp | 50 | 45% |\n| c mtp | 40 | 0.65 |\n",
    );
    assert_figures(&report, "acceptance_rate", &[0.5, 0.45, 0.65]);
}

#[test]
fn thousands_averages_and_failed_runs_are_read_as_meant() {
    let report = typed(
        "| Context | Baseline tok/s | MTP tok/s |\n|-|-|-|\n| 1k | 1 000 | 2.1k |\n| 112k | 400 | 600 |\n| 128k | 300 | 200 |\n\
         | 256k | 100 | OOM |\n| Average | 450 | 966 |\n",
    );
    assert_figures(&report, "speedup", &[2100.0 / 1000.0, 600.0 / 400.0, 200.0 / 300.0]);
    assert_says(report.finding("failed_in_table")["message"].as_str().unwrap(), "line 6");
}

#[test]
fn layouts_of_papers_and_threads_give_their_speed_ups() {
    let cases: [(&str, &[f64]); 5] = [
        (
            "| Setup | tok/s |\n|-|-|\n| big | 20 |\n| big + draft | 40 |\n| small | 80 |\n| small + draft | 60 |\n",
            &[2.0, 0.75],
        ),
        (
            "| Method | Run 1 | Run 2 | Avg tok/s |\n|-|-|-|-|\n| off | 40 | 40 | 40 |\n| mtp | 60 | 60 | 60 |\n",
            &[1.5],
        ),
        (
            "| Method | code | | prose | |\n|-|-|-|-|-|\n| | tok/s | τ | tok/s | τ |\n| off | 20 | | 20 | |\n| mtp | 60 | 4 | 30 | 2 |\n",
            &[3.0, 1.5],
        ),
        (
            "| Max new tokens | off tok/s | mtp tok/s |\n|-|-|-|\n| 128 | 20 | 30 |\n| 512 | 20 | 40 |\n",
            &[1.5, 2.0],
        ),
        (
            "## code\n| | off | mtp |\n|-|-|-|\n| tok/s | 30 | 60 |\n\n## prose\n| | off | mtp |\n|-|-|-|\n| Decode tok/s | 30 | 45 |\n",
            &[2.0, 1.5],
        ),
    ];
    cases.into_iter().for_each(|(table, speedups)| assert_figures(&typed(table), "speedup", speedups));
    let loads = typed(
        "| Concurrency | 1 | 64 |\n|-|-|-|\n| off (tok/s) | 50 | 2000 |\n| mtp (tok/s) | 100 | 1500 |\n",
    );
    assert_eq!(items(&loads.json["load_curves"]).len(), 1);
}

#[test]
fn a_nested_drafter_names_the_arms_and_a_long_list_is_kept() {
    let sandbox = Sandbox::new();
    let row =
        |config, speed| json!({"speculative_config": config, "batch_size": 1, "tokens_per_second": speed});
    let rows =
        [row(json!(null), 50), row(json!({"method": "eagle3"}), 100), row(json!({"method": "ngram"}), 60)];
    sandbox.write("a.json", json!(rows).to_string());
    assert_figures(&quick(&sandbox, &["a.json"]), "speedup", &[100.0 / 50.0, 60.0 / 50.0]);
    sandbox.write(
        "b.json",
        json!({"baseline": {"speeds": vec![30; 3]}, "eagle": {"speeds": vec![90; 250]}}).to_string(),
    );
    assert_figures(&quick(&sandbox, &["b.json"]), "speedup", &[90.0 / 30.0]);
}

#[test]
fn a_short_prompt_a_reply_or_an_address_is_no_label() {
    let sandbox = Sandbox::new();
    let rows = |speed: u32| {
        ["Fire SECRET", "Hello SECRET"].map(|prompt| json!({"prompt": prompt, "perf": {"gen_rate": speed}}))
    };
    sandbox.write("a.json", json!({"runs": {"baseline": rows(30), "mtp": rows(60)}}).to_string());
    sandbox.write("b.md", "| output | tok/s |\n|-|-|\n| None | 40 |\n| Paris SECRET | 52 |\n");
    sandbox.write("c.md", "| config | tok/s |\n|-|-|\n| off | 40 |\n| 10.1.2.3:8000/SECRET | 52 |\n| 1. Ask SECRET@example.com | 50 |\n");
    for input in ["a.json", "b.md", "c.md"] {
        let shown = [quick(&sandbox, &[input]).json.to_string(), sandbox.ok(&["export", input])];
        assert!(shown.iter().all(|text| !text.contains("SECRET")), "{input}: {shown:?}");
    }
}

#[test]
fn a_count_of_samples_and_a_reply_of_one_token_give_no_speed() {
    let sandbox = Sandbox::new();
    let decode = |mode, speed| json!({"mode": mode, "requested_output_tokens": 128, "e2e_s": 2.0, "tps": {"n": 5, "mean": speed}});
    let prefill = |mode| json!({"mode": mode, "requested_output_tokens": 1, "e2e_s": 0.001, "tps": null});
    let rows = [prefill("baseline"), decode("baseline", 40), prefill("mtp"), decode("mtp", 60)];
    sandbox.write("a.json", json!({"rows": rows}).to_string());
    assert_figures(&quick(&sandbox, &["a.json"]), "speedup", &[60.0 / 40.0]);
}

#[test]
fn a_depth_that_failed_is_not_advised() {
    let table = "| Depth | tok/s |\n|---|---|\n| 0 | 40 |\n| 2 | 60 |\n| 3 | 70 |\n";
    let next = |report: Report| report.json["depth_advice"][0]["next_depth"].as_u64();
    assert_eq!(next(typed(table)), Some(4));
    assert_eq!(next(typed(&format!("{table}| 4 | OOM |\n"))), None);
}

#[test]
fn a_misspelt_baseline_and_a_data_set_keep_their_meaning() {
    let report = typed(
        "| Method | HumanEval tok/s | GSM8K tok/s |\n|---|---|---|\n| Wihtout EAGLE | 40 | 40 |\n| With EAGLE | 100 | 80 |\n",
    );
    assert_figures(&report, "speedup", &[80.0 / 40.0, 100.0 / 40.0]);
    assert_says(&report.text, "HumanEval");
}

#[test]
fn a_folder_of_several_experiments_gets_no_winner_until_a_baseline_is_named() {
    let rows = |speed: f64| Vec::from_iter((0..6).map(|it| json!({"tok_s": speed + f64::from(it)})));
    let sandbox = Sandbox::new();
    for (file, model, speed) in [("north", "heron", 40.0), ("south", "heron", 80.0), ("west", "otter", 20.0)]
    {
        sandbox
            .write(&format!("in/{file}.json"), json!({"model": model, "results": rows(speed)}).to_string());
    }
    assert_says(&quick(&sandbox, &["in"]).text, "No winner is named");
    assert_says(&quick(&sandbox, &["in/north.json", "in/south.json"]).text, "`south`");
    assert_figures(&quick(&sandbox, &["in", "--base", "north"]), "speedup", &[82.5 / 42.5]);
}

#[test]
fn a_sentence_above_a_table_gives_no_unit_by_the_way() {
    let rows = "| Context | baseline | EAGLE |\n|---|---|---|\n| 4k | 20 | 30 |\n| 16k | 20 | 40 |\n";
    assert_figures(&typed(&format!("Worked out as 1000/TPOT:\n\n{rows}")), "speedup", &[1.5, 2.0]);
    let rows = "| Drafter | Width | acc_len |\n|---|---|---|\n| mtp | 2 | 1.8 |\n| dflash | 8 | 3.9 |\n";
    assert_figures(&typed(&format!("The baseline takes 28 ms/token.\n\n{rows}")), "decode_tokens_per_s", &[]);
}

#[test]
fn the_row_with_a_speed_up_of_one_is_the_baseline() {
    let report =
        typed("| arm | tok/s | speedup |\n|---|---|---|\n| classic | 40 | 1.00x |\n| MTP | 50 | 1.25x |\n");
    assert_figures(&report, "speedup", &[50.0 / 40.0]);
}

#[test]
fn a_limit_in_thousands_and_a_depth_of_context_are_lengths() {
    let limited = "| Max tokens | Draft max | No MTP tok/s | MTP tok/s |\n|---|---|---|---|\n| 32k | 1 | 40 | 60 |\n| 32k | 2 | 40 | 50 |\n";
    assert_figures(&typed(limited), "speedup", &[1.5, 1.25]);
    let deep = typed(
        "| Context depth | Baseline tok/s | MTP tok/s |\n|---|---|---|\n| 1,024 | 40 | 80 |\n| 8,192 | 30 | 45 |\n",
    );
    assert_close(rungs(&deep, 1, "speedup"), &[2.0, 1.5]);
}
