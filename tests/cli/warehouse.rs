//! Parquet, and the query that sums a log which is too large to hold.

use std::fs;
use std::process::Command;

use parquet::data_type::{ByteArrayType, DoubleType, Int64Type};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use serde_json::Value;

use crate::support::*;

fn parquet(name: &str) -> String {
    fixture(&format!("parquet/{name}"))
}

#[test]
fn each_writer_s_file_gives_the_rows_of_its_csv() {
    let export = |name: &str| Sandbox::new().ok(&["export", "--strict", &parquet(name)]);
    let expected = export("rows.csv");
    for name in [
        "arrow-snappy.parquet",
        "arrow-int96-gzip.parquet",
        "polars-zstd.parquet",
        "duckdb-lz4.parquet",
        "by-config",
    ] {
        assert_eq!(export(name), expected, "{name}");
    }
}

/// A file of whole numbers and then floats, in row groups of 5,000. NaN is written as a null.
fn of_numbers(names: &[&str], whole: usize, rows: &[Vec<f64>]) -> Vec<u8> {
    let field = |(at, name)| format!("optional {} {name};", if at < whole { "int64" } else { "double" });
    let schema = format!("message table {{ {} }}", String::from_iter(names.iter().enumerate().map(field)));
    let schema = parse_message_type(&schema).unwrap().into();
    let mut file = SerializedFileWriter::new(Vec::new(), schema, Default::default()).unwrap();
    for rows in rows.chunks(5000) {
        let mut group = file.next_row_group().unwrap();
        for at in 0..names.len() {
            let levels = Vec::from_iter(rows.iter().map(|row| i16::from(!row[at].is_nan())));
            let values = Vec::from_iter(rows.iter().map(|row| row[at]).filter(|it| !it.is_nan()));
            let mut column = group.next_column().unwrap().unwrap();
            if at < whole {
                let values = Vec::from_iter(values.iter().map(|&it| it as i64));
                column.typed::<Int64Type>().write_batch(&values, Some(&levels), None).unwrap();
            } else {
                column.typed::<DoubleType>().write_batch(&values, Some(&levels), None).unwrap();
            }
            column.close().unwrap();
        }
        group.close().unwrap();
    }
    file.into_inner().unwrap()
}

#[test]
fn stored_numbers_are_read_and_refused_as_their_text_is() {
    let names = ["prompt", "rounds", "max_tokens", "batch", "accepted", "prompt_tokens", "ttft_ms", "depth"];
    let usual = |row: usize| vec![row as f64, 10.0, 64.0, 2.0, (row % 30) as f64, 100.0, 12.5, 3.0];
    let mut rows = Vec::from_iter((0..12_000).map(usual));
    let odd = [f64::NAN, -1.0, -7.0, 0.0, 5e9, 2e12, 2.5, f64::INFINITY];
    for column in 1..names.len() {
        let fitting = odd.iter().filter(|it| column > 3 || it.is_nan() || it.fract() == 0.0);
        fitting.enumerate().for_each(|(place, &value)| rows[1500 * column + place][column] = value);
    }
    let line = |row: &Vec<f64>| Vec::from_iter(row.iter().map(f64::to_string)).join(",") + "\n";
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", names.join(",") + "\n" + &String::from_iter(rows.iter().map(line)));
    sandbox.write("a.parquet", of_numbers(&names, 4, &rows));
    let [text, stored] = ["a.csv", "a.parquet"].map(|name| sandbox.run(&["export", name]));
    assert!(text.stdout.lines().count() > 11_900 && text.stdout == stored.stdout);
    let [text, stored] = ["a.csv", "a.parquet"].map(|name| one_line(&sandbox.ok(&["inspect", name])));
    // `accepted` is 2.5 in row 6,006, counted from 0.
    assert_says(&stored, "1 row (line 6007): `accepted` is not a whole number");
    let causes = |said: &str| {
        Vec::from_iter(said.split("): ").skip(1).filter_map(|it| Some(it.split_once('.')?.0.to_owned())))
    };
    assert!(causes(&stored).len() > 15);
    assert_eq!(causes(&text), causes(&stored));
}

#[test]
fn whole_milliseconds_are_read_unless_they_may_be_a_duration() {
    let export = |time: f64| {
        let file = of_numbers(&["rounds", "accepted", "decode_ms"], 3, &[vec![10.0, 15.0, time]]);
        Sandbox::new().write("a.parquet", file).run(&["export", "a.parquet"])
    };
    assert_says(&export(1900.0).stdout, ",1.9");
    assert_says(&export(1.9e6).stderr, "`decode_ms` holds whole numbers, as a duration does");
}

#[test]
fn an_http_status_marks_a_failure_and_the_config_that_lost_most_is_named() {
    let row = |at: u32| match (["a", "b", "b", "b"][at as usize % 4], at % 40) {
        (config, 0) => format!("{config},0,0,0,504\n"),
        (config, _) => format!("{config},10,{},{},200\n", at % 20, 11 + at % 20),
    };
    let table = "config,rounds,accepted,output_tokens,status_code\n".to_owned()
        + &String::from_iter((0..400).map(row));
    // That is 2.5% of all, which alone would not reach the first screen.
    assert_says(
        &report_on(&table, &[]).text,
        "10 requests failed, and every figure covers only those that finished. `a` lost 10%",
    );
}

#[test]
fn a_prompt_that_is_a_list_of_tokens_is_hashed_as_text() {
    let schema =
        "message table { repeated binary prompt (UTF8); required int64 rounds; required int64 accepted; }";
    let schema = parse_message_type(schema).unwrap().into();
    let mut file = SerializedFileWriter::new(Vec::new(), schema, Default::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    let (mut column, tokens) =
        (group.next_column().unwrap().unwrap(), ["Is", " Jane", " ill"].map(Into::into));
    column.typed::<ByteArrayType>().write_batch(&tokens, Some(&[1; 3]), Some(&[0, 1, 1])).unwrap();
    column.close().unwrap();
    while let Some(mut column) = group.next_column().unwrap() {
        column.typed::<Int64Type>().write_batch(&[10], None, None).unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    let sandbox = Sandbox::new();
    let table = sandbox.write("a.parquet", file.into_inner().unwrap()).ok(&["export", "a.parquet"]);
    assert!(table.lines().count() == 2 && table.contains("prompt") && !table.contains("Jane"), "{table}");
}

#[test]
fn parts_are_one_table_that_goes_by_its_folder() {
    let report = report(&[&parquet("eagle")]);
    assert_eq!([&report.config("eagle")["rounds"], &report.config("eagle")["accepted"]], [100, 150]);
    assert_eq!(items(&report.json["sources"]).len(), 1);
}

/// The pages of its `prompt` and `output` were overwritten, so to decode either is to fail.
#[test]
fn text_is_not_decoded_unless_it_is_asked_for() {
    let (sandbox, file) = (Sandbox::new(), parquet("unreadable-text.parquet"));
    assert_eq!(sandbox.report(&[&file]).json["configs"][0]["accepted"], 150);
    assert_says(
        &sandbox.ok(&["inspect", &file]),
        "`prompt` holds text, and is not read; `--column prompt=prompt` reads it",
    );
    assert_says(
        &sandbox.refused(&["export", &file, "--column", "prompt=prompt"]),
        "cannot be read as Parquet",
    );
}

#[test]
fn a_duration_has_its_unit_and_a_list_with_a_hole_is_not_guessed_at() {
    let (sandbox, file) = (Sandbox::new(), parquet("duration-and-null-item.parquet"));
    let outcome = sandbox.run(&["export", &file]);
    assert_says(&outcome.stdout, "10,15,9;6,2");
    assert_says(&outcome.stderr, "1 bad row (line 2) left out: `per_position` is not a number");
}

#[test]
fn a_damaged_file_is_read_or_refused_and_never_a_crash() {
    let (sandbox, bytes) = (Sandbox::new(), fs::read(parquet("arrow-snappy.parquet")).unwrap());
    assert_says(
        &sandbox.write("cut.parquet", &bytes[..bytes.len() / 2]).refused(&["export", "cut.parquet"]),
        "copy it again",
    );
    for at in (4..bytes.len()).step_by(bytes.len() / 60) {
        let mut damaged = bytes.clone();
        damaged[at] ^= 0x5f;
        let outcome = sandbox.write("a.parquet", damaged).run(&["export", "a.parquet"]);
        assert!(
            [0, 2].contains(&outcome.code) && !outcome.stderr.contains("panicked"),
            "{at}: {}",
            outcome.stderr
        );
    }
}

#[test]
#[ignore = "needs duckdb"]
fn the_documented_query_gives_the_report_of_the_raw_rows() {
    let page = fs::read_to_string(format!("{ROOT}/docs/production.md")).unwrap();
    let query = page.split_once("```sql\n").unwrap().1.split_once("```").unwrap().0;
    let sandbox = Sandbox::new();
    sandbox.simulate("raw.csv", "--prompts 30000 --depths 0,2,4");
    let script = format!(
        "CREATE VIEW requests AS SELECT *, NULL AS status FROM 'raw.csv'; COPY ({query}) TO 'summed.parquet'"
    );
    duckdb(&sandbox, &script);
    let [raw, summed] = ["raw.csv", "summed.parquet"].map(|name| sandbox.report(&[name, "--strict"]));
    let number = |estimate: &Value, key: &str| estimate[key].as_f64().unwrap();
    let width = |estimate: &Value| number(estimate, "high") - number(estimate, "low");
    let drafting = Vec::from_iter(items(&raw.json["configs"]).iter().filter(|it| it["baseline"] == false));
    assert_eq!(drafting.len(), 2);
    for ours in drafting {
        let theirs = summed.config(ours["name"].as_str().unwrap());
        assert!(10 * theirs["observations"].as_u64().unwrap() < 30_000);
        for figure in ["tokens_per_round", "decode_tokens_per_s", "speedup"] {
            assert_near(&theirs[figure], number(&ours[figure], "value"), 1e-9);
            // A width from 50 clusters is itself unsure by 10%.
            assert!((0.7..1.4).contains(&(width(&theirs[figure]) / width(&ours[figure]))), "{figure}");
        }
    }
    for term in ["prompt_tokens", "segment"] {
        let [ours, theirs] = [&raw, &summed].map(|it| it.effect(term));
        assert_eq!(ours["verdict"], theirs["verdict"], "{term}");
        let slope = number(&ours["estimate"], "value");
        assert_near(&theirs["estimate"], slope, 0.15 * slope.abs());
    }
}

fn duckdb(sandbox: &Sandbox, script: &str) {
    let done = Command::new("duckdb").args(["-c", script]).current_dir(sandbox.path("")).output();
    let done = done.expect("this test needs duckdb on PATH");
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
}

fn production(name: &str) -> String {
    fixture(&format!("cases/production/{name}"))
}

/// Each config's rows, tokens per round and speed, rounded.
fn levels(report: &Report) -> Vec<String> {
    let of = |it: &Value| {
        let [tokens, speed] =
            ["tokens_per_round", "decode_tokens_per_s"].map(|key| it[key]["value"].as_f64().unwrap());
        format!("{} {tokens:.2} {speed:.1}", it["observations"])
    };
    items(&report.json["configs"]).iter().map(of).collect()
}

#[test]
fn what_warehouses_write_gives_the_rows_that_they_were_given() {
    let read = |name: &str| report(&[&production(&format!("parquet/{name}"))]);
    let both = ["12 2.02 54.6", "12 3.02 81.7"];
    for name in
        ["bignumeric.parquet", "dask-meta", "struct-labels.parquet", "time64.parquet", "vllm-reply.parquet"]
    {
        let report = read(name);
        assert!(
            levels(&report) == both
                && report.json["prompts"] == 12
                && items(&report.json["findings"]).is_empty(),
            "{name}"
        );
    }
    for name in ["bigquery-shards", "hub-shards", "spark-temp", "spark.tgz"] {
        assert_eq!(levels(&read(name)), both[..1], "{name}");
    }
    // About 12.5 ms a token, stored as microseconds.
    assert_near(&read("polars-tpot-duration.parquet").config("a")["decode_tokens_per_s"], 80.0, 0.5);
    assert_eq!(
        report(&[&production("parquet/uuid-a.parquet"), &production("parquet/uuid-b.csv")]).json["prompts"],
        12
    );
    assert_says(
        &Sandbox::new().refused(&["report", &production("parquet/iceberg")]),
        "it is an Iceberg table",
    );
}

#[test]
fn shards_of_text_are_one_config_and_those_of_two_tables_are_two() {
    let sandbox = Sandbox::new();
    for (name, first) in [
        ("eagle-00000-of-00002", 0),
        ("eagle-00001-of-00002", 6),
        ("mtp-000000000000", 0),
        ("mtp-000000000001", 6),
    ] {
        let rows = (first..first + 6).map(|prompt| format!("p{prompt},40,{}\n", 50 + prompt + name.len()));
        sandbox.write(
            &format!("in/{name}.csv"),
            "prompt,rounds,accepted\n".to_owned() + &String::from_iter(rows),
        );
    }
    let report = sandbox.report(&["in"]);
    assert_eq!(["eagle", "mtp"].map(|name| report.config(name)["observations"].clone()), [12, 12]);
}

#[test]
#[ignore = "needs duckdb"]
fn the_documented_query_keeps_failed_requests_apart() {
    let page = fs::read_to_string(format!("{ROOT}/docs/production.md")).unwrap();
    let query = page.split_once("```sql\n").unwrap().1.split_once("```").unwrap().0;
    let (sandbox, raw) = (Sandbox::new(), production("requests.csv"));
    let script = format!("CREATE VIEW requests AS FROM '{raw}'; COPY ({query}) TO 'summed.csv'");
    duckdb(&sandbox, &script);
    let report = sandbox.report(&["summed.csv"]);
    assert_near(&report.config("k3")["decode_tokens_per_s"], 98.2, 0.05);
    assert_eq!(report.finding("failed_requests")["count"], 10);
}

#[test]
#[ignore = "needs duckdb"]
fn the_documented_query_shows_a_worse_canary_that_got_its_traffic_at_an_easy_hour() {
    let page = fs::read_to_string(format!("{ROOT}/docs/production.md")).unwrap();
    let query = page.rsplit_once("```sql\n").unwrap().1.split_once("```").unwrap().0;
    // The canary yields 5% less at every hour. From noon it gets 1 request in 3, not 1 in 15, and those draft better.
    let row = |minute: u64| {
        let (tokens, every) = if minute < 720 { (200, 15) } else { (300, 3) };
        let (config, tokens) =
            if minute.is_multiple_of(every) { ("canary", tokens * 95 / 100) } else { ("stable", tokens) };
        let (time, tokens) =
            (format!("2026-03-01 {:02}:{:02}:00", minute / 60, minute % 60), tokens + minute % 7 - 3);
        format!("{config},{time},100,300,{},{},ok\n", tokens - 100, tokens + 1)
    };
    let sandbox = Sandbox::new();
    let header = "config,timestamp,rounds,drafted,accepted,output_tokens,status\n";
    sandbox.write("log.csv", header.to_owned() + &String::from_iter((0..1440).map(row)));
    let script = format!("CREATE VIEW requests AS FROM 'log.csv'; COPY ({query}) TO 'canary.csv'");
    duckdb(&sandbox, &script);
    let gate = |file| sandbox.run(&["compare", file, "--base", "stable", "--gate", "2%"]).code;
    assert_eq!([gate("log.csv"), gate("canary.csv")], [3, 1]);
}

#[test]
fn a_long_list_a_bare_duration_and_a_session_in_a_struct_are_read() {
    let report = report(&[&parquet("sessions.parquet")]);
    let config = report.config("sessions");
    // Each request has 600 rounds of 3 tokens and 400 of 1, in 22 seconds. Two share a session.
    assert_near(&config["tokens_per_round"], 2.2, 1e-9);
    assert_near(&config["decode_tokens_per_s"], 100.0, 0.1);
    assert_eq!(config["tokens_per_round"]["units"], 5);
}

/// So many requests of a gateway, in 10 sessions of different levels.
fn gateway(order: impl Iterator<Item = u64>) -> String {
    let row = |id: u64| format!("r{id},acme-{},50,150,{}\n", id % 10, 20 + (id % 10).pow(2) + id % 7);
    String::from("request_id,session_id,rounds,drafted,accepted\n") + &String::from_iter(order.map(row))
}

#[test]
fn the_order_of_many_requests_in_few_sessions_changes_no_interval() {
    let level = |table: String| report_on(&table, &[]).json["configs"][0]["tokens_per_round"].clone();
    assert_eq!(level(gateway(0..20_500)), level(gateway((0..20_500).rev())));
}

#[test]
fn an_export_keeps_sessions_apart_without_their_names() {
    let sandbox = Sandbox::new();
    sandbox.write("log.csv", gateway(0..40)).ok(&["export", "log.csv", "-o", "again.csv"]);
    assert!(!sandbox.read("again.csv").contains("acme"));
    assert_eq!(sandbox.report(&["again.csv"]).json["configs"][0]["tokens_per_round"]["units"], 10);
}

#[test]
fn a_file_of_metadata_makes_no_archive_an_iceberg_table() {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, text) in [("log.csv", gateway(0..40)), ("run.metadata.json", "{}".into())] {
        let mut header = tar::Header::new_ustar();
        header.set_size(text.len() as u64);
        archive.append_data(&mut header, name, text.as_bytes()).unwrap();
    }
    let report = Sandbox::new().write("job.tar", archive.into_inner().unwrap()).report(&["job.tar"]);
    assert_eq!(report.json["configs"][0]["observations"], 40);
}
