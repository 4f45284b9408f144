//! Request logs as gateways write them: with markers for missing values, nested objects, shards and template ids.

use serde_json::json;

use crate::support::*;

/// Rounds and accepted tokens that vary from request to request, and average 1.5 accepted tokens a round over any 6.
fn counts(request: u64) -> [u64; 2] {
    [40, 55 + 2 * (request % 6)]
}

#[test]
fn a_marker_for_a_missing_value_makes_a_bad_row_and_not_a_figure() {
    let header = "config,prompt_tokens,output_tokens,rounds,accepted,decode_s,batch\n";
    let good = "a,500,101,40,60,2,1\n".repeat(6);
    for bad in [
        "a,4294967295,101,40,60,2,1",
        "a,500,4294967295,40,60,2,1",
        "a,500,2147483647,40,60,2,1",
        "a,500,101,4294967295,60,2,1",
        "a,500,101,40,60,4294967.295,1",
        "a,500,101,40,60,2,4294967295",
    ] {
        let report = report_on(&format!("{header}{good}{bad}\n{good}"), &[]);
        assert_eq!(report.config("a")["observations"], 12, "{bad}");
        assert_near(&report.config("a")["tokens_per_round"], 2.5, 1e-12);
        assert_near(&report.config("a")["decode_tokens_per_s"], 50.0, 1e-12);
        assert_eq!(report.json["sources"][0]["skipped"][0]["lines"], json!([8]));
    }
}

#[test]
fn a_count_that_only_describes_a_request_may_be_marked_as_unknown() {
    for column in ["max_tokens", "cached_tokens", "reasoning_tokens"] {
        let rows =
            ["18446744073709551615", "4294967295", "2147483647", "-1"].map(|mark| format!("40,60,{mark}\n"));
        let table = format!("rounds,accepted,{column}\n{}", rows.concat());
        let exported = Sandbox::new().write("log.csv", table).ok(&["export", "--strict", "log.csv"]);
        assert!(exported.lines().count() == 5 && !exported.contains(column), "{exported}");
    }
    let total = "covers,rounds,accepted,cached_tokens\nrun,40,60,3000000000\n";
    assert_says(&Sandbox::new().write("total.csv", total).ok(&["export", "total.csv"]), "3000000000");
}

#[test]
fn rows_with_an_empty_config_are_pointed_out() {
    let named = "a,40,60\nb,40,30\n".repeat(3);
    let report = report_on(&format!("config,rounds,accepted\n{named},40,50\n,40,52\n"), &[]);
    assert_eq!(report.finding("unnamed_rows")["count"], 2);
    assert_near(&report.config("a")["tokens_per_round"], 2.5, 1e-12);
    let compared = Sandbox::new()
        .write("log.csv", format!("config,rounds,accepted\n{named},40,50\n"))
        .ok(&["compare", "log.csv", "--base", "a"]);
    assert_says(&compared, "the config is empty in 1 row");
    let of_depths =
        format!("config,rounds,accepted,depth\n{},40,50,2\n,40,52,4\n", named.replace('\n', ",3\n"));
    assert_eq!(report_on(&of_depths, &[]).finding("unnamed_rows")["count"], 2);
    assert!(!report_on(&format!("config,rounds,accepted\n{named}"), &[]).has_finding("unnamed_rows"));
}

#[test]
fn a_split_request_has_a_speed_from_its_two_latencies() {
    // 100 tokens after the first, in the 2 seconds from 100 ms to 2,100 ms.
    let speed = |reasoning: &str, answer: &str| {
        let header = "request,segment,rounds,accepted,output_tokens,ttft_ms,e2e_ms";
        let table = format!("{header}\nr1,reasoning,30,45,76,{reasoning}\nr1,answer,10,15,25,{answer}\n");
        report_on(&table, &[]).config("table")["decode_tokens_per_s"].clone()
    };
    for [reasoning, answer] in [["100,2100", "100,2100"], ["100,2100", ","], ["100,", ",2100"]] {
        assert_near(&speed(reasoning, answer), 50.0, 1e-9);
    }
    // Each segment may have a clock of its own.
    assert!(speed("100,1600", "20,520").is_null());
}

#[test]
fn a_candidate_that_stops_giving_counts_cannot_pass_the_gate() {
    let outcome = |counted_until: u64| {
        let row = |request: u64| {
            let (config, [rounds, accepted]) =
                (["stable", "canary"][request as usize % 2], counts(request / 2));
            match config == "stable" || request < counted_until {
                true => format!("{config},{rounds},{accepted},101,2\n"),
                false => format!("{config},,,101,2\n"),
            }
        };
        let log = format!(
            "config,rounds,accepted,output_tokens,decode_s\n{}",
            String::from_iter((0..1200).map(row))
        );
        Sandbox::new()
            .write("log.csv", log)
            .run(&["compare", "log.csv", "--base", "stable", "--gate", "2%"])
            .code
    };
    assert_eq!([outcome(1200), outcome(600)], [0, 3]);
}

#[test]
fn a_log_of_several_blocks_keeps_each_configs_rows() {
    let row = |request: u64| {
        let [rounds, accepted] = counts(request / 2);
        format!("{},{rounds},{}\n", ["a", "b"][request as usize % 2], accepted + 20 * (request % 2))
    };
    let report =
        report_on(&format!("config,rounds,accepted\n{}", String::from_iter((0..36_000).map(row))), &[]);
    for (config, tokens_per_round) in [("a", 2.5), ("b", 3.0)] {
        assert_eq!(report.config(config)["observations"], 18_000);
        assert_near(&report.config(config)["tokens_per_round"], tokens_per_round, 1e-12);
    }
    assert!(items(&report.json["plan"]["runs"]).iter().map(|run| &run["rows"]).eq([18_000; 2]));
}

#[test]
fn the_acceptance_rate_has_one_interval_whether_or_not_drafts_fill_their_depth() {
    let rate = |depth: u64| {
        let rows = (0..20)
            .map(|request| format!("{depth},{},{},{}\n", 30 + request, 90 + 3 * request, counts(request)[1]));
        let table = format!("depth,rounds,drafted,accepted\n{}", String::from_iter(rows));
        report_on(&table, &[]).config("table")["acceptance_rate"].clone()
    };
    let (full, short) = (rate(3), rate(5));
    for part in ["value", "low", "high"] {
        assert_near(&full[part], short[part].as_f64().unwrap(), 1e-8);
    }
}

#[test]
fn the_segments_of_a_request_are_joined_across_shards() {
    let sandbox = Sandbox::new();
    let header = "config,request,segment,rounds,accepted\n";
    sandbox.write("log/part-00000.csv", format!("{header}a,r1,reasoning,30,45\na,r2,answer,10,15\n"));
    sandbox.write("log/part-00001.csv", format!("{header}a,r1,answer,10,15\na,r2,reasoning,30,45\n"));
    assert_eq!(sandbox.report(&["log"]).config("a")["observations"], 2);
}

#[test]
fn a_nested_log_keeps_its_baseline_and_its_times() {
    let line = |request: u64| {
        let [rounds, accepted] = counts(request / 2);
        let usage =
            json!({"prompt_tokens": 500, "completion_tokens": 1 + rounds + accepted, "cached_tokens": -1});
        let (config, spec, per_second) = match request % 2 {
            0 => ("off", json!(null), 50.0),
            _ => ("eagle", json!({"rounds": rounds, "drafted": 3 * rounds, "accepted": accepted}), 80.0),
        };
        let timing = json!({"decode_s": (rounds + accepted) as f64 / per_second});
        format!("{}\n", json!({"config": config, "usage": usage, "spec": spec, "timing": timing}))
    };
    let sandbox = Sandbox::new();
    sandbox.write("log.jsonl", String::from_iter((0..24).map(line)));
    for flags in [&[][..], &["--column", "accepted=spec.accepted", "--column", "rounds=spec.rounds"]] {
        let report = sandbox.report(&[&["--strict", "log.jsonl"], flags].concat());
        assert_eq!(report.config("off")["observations"], 12);
        assert_near(&report.config("eagle")["tokens_per_round"], 2.5, 1e-12);
        assert_near(&report.config("eagle")["speedup"], 1.6, 1e-9);
    }
}

#[test]
fn sparks_text_parts_are_one_config() {
    for name in ["part-0000#.csv", "part-0000#-3f2a9c1e-77b0-4c1d-9e55-0a1b2c3d4e5f-c000.csv", "shard_#.csv"]
    {
        let sandbox = Sandbox::new();
        for part in 0..3 {
            let rows = (2 * part..2 * part + 2)
                .map(counts)
                .map(|[rounds, accepted]| format!("{rounds},{accepted}\n"));
            let name = name.replace('#', &part.to_string());
            sandbox.write(&format!("log/{name}"), format!("rounds,accepted\n{}", String::from_iter(rows)));
        }
        let report = sandbox.report(&["log"]);
        assert_eq!(items(&report.json["configs"]).len(), 1, "{name}");
        assert_near(&report.config("log")["tokens_per_round"], 2.5, 1e-12);
    }
}

#[test]
fn parts_that_name_their_configs_stay_apart() {
    let sandbox = Sandbox::new();
    sandbox.write("log/part-00000-eagle.csv", "rounds,accepted\n40,60\n");
    sandbox.write("log/part-00000-mtp.csv", "rounds,accepted\n40,30\n");
    assert_eq!(items(&sandbox.report(&["log"]).json["configs"]).len(), 2);
}

#[test]
fn template_ids_do_not_switch_off_the_clusters_of_sessions() {
    // Each of the 12 sessions uses 3 of 10 templates, and has a level of its own.
    let row = |request: u64| {
        let (session, template) = (request / 3, (request / 3 + request % 3) % 10);
        format!("s{session},t{template},40,{}\n", counts(session)[1] + template % 2)
    };
    let table = format!("session_id,prompt_id,rounds,accepted\n{}", String::from_iter((0..36).map(row)));
    let joined = report_on(&table, &[]);
    assert!(joined.config("table")["tokens_per_round"]["low"].is_null());
    assert_eq!(joined.finding("joined_clusters")["count"], 1);
    let apart = report_on(&table, &["--column", "tag:template=prompt_id"]);
    assert_eq!(apart.config("table")["tokens_per_round"]["units"], 12);
    // Sessions that each ran all prompts are repeats of one benchmark.
    let repeat =
        |request: u64| format!("s{},t{},40,{}\n", request / 10, request % 10, counts(request % 10)[1]);
    let table = format!("session_id,prompt_id,rounds,accepted\n{}", String::from_iter((0..120).map(repeat)));
    assert_eq!(report_on(&table, &[]).config("table")["tokens_per_round"]["units"], 10);
}

#[test]
fn a_tag_that_is_drawn_by_lot_splits_none_of_many_groups() {
    let mut state = 1u64;
    let mut below = |count: u64| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) % count
    };
    let row = |_| {
        let (config, batch, pod) = (["a", "b"][below(2) as usize], 1 + below(32), below(8));
        format!("{config},{batch},pod-{pod},40,{}\n", 20 + below(80))
    };
    let table = format!("config,batch,pod,rounds,accepted\n{}", String::from_iter((0..6000).map(row)));
    assert!(!report_on(&table, &["--resamples", "199"]).has_finding("split_by_tag"));
}

#[test]
fn runs_at_one_exact_speed_do_not_pass_for_measured_noise() {
    let row = |(config, per_round): (&str, u64), request: u64| {
        let rounds = 70 + 37 * request;
        let (accepted, seconds) = (rounds * per_round, rounds as f64 / 100.0);
        format!("{config},r{},{rounds},{accepted},{},{seconds}\n", request / 2, 1 + rounds + accepted)
    };
    let rows =
        [("a", 1), ("b", 2)].into_iter().flat_map(|config| (0..6).map(move |request| row(config, request)));
    let table = format!("config,run,rounds,accepted,output_tokens,decode_s\n{}", String::from_iter(rows));
    let report = report_on(&table, &[]);
    let ratio = &find(&report.json["comparisons"], &[("metric", "decode_tokens_per_s")])["ratio"];
    assert_near(ratio, 1.5, 1e-9);
    assert_eq!(ratio["over"], "requests");
}
