//! `history`, against a real Prometheus and against a stand-in, both on the loopback interface.

use std::f64::consts::TAU;
use std::fmt::Write;
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::record::http::Server;
use crate::support::*;

/// 2026-03-02, at midnight in UTC. Other times are in minutes from it, and there is a scrape each minute.
pub const START: u32 = 1_772_409_600;
const END: u32 = 4 * 1440;
const RESTART: u32 = 1003;
const GAP: std::ops::Range<u32> = 2001..2100;
const DROP: u32 = 3334;
const PODS: [(&str, &str); 4] = [("a", "stable"), ("b", "stable"), ("c", "stable"), ("d", "canary")];

/// What a pod adds in the minute that ends then: rounds, and the rounds that kept each of three positions.
fn minute(pod: usize, at: u32) -> [u64; 4] {
    let wave = (TAU * f64::from(at) / 1440.0).sin();
    let noise = f64::from((at / 7 * 31 + pod as u32 * 17).wrapping_mul(2_654_435_761) >> 24) / 255.0 - 0.5;
    let factor = if at > DROP { 0.9 } else { 1.0 } * if PODS[pod].1 == "canary" { 0.92 } else { 1.0 };
    let (rounds, level) = (3000.0 * (1.5 + wave), 2.6 * factor * (1.0 + 0.04 * wave + 0.1 * noise));
    let [first, second, third] = [0.45, 0.33, 0.22].map(|share| share * (level - 1.0) * rounds);
    [rounds, first, second, third].map(|count| if GAP.contains(&at) { 0 } else { count as u64 })
}

/// Four days, which start at this time.
pub fn open_metrics(start: u32) -> String {
    type Count = fn([u64; 4]) -> u64;
    let counters: [(&str, &str, Count); 10] = [
        ("spec_decode_num_drafts_total", "", |it| it[0]),
        ("spec_decode_num_draft_tokens_total", "", |it| 3 * it[0]),
        ("spec_decode_num_accepted_tokens_total", "", |it| it[1] + it[2] + it[3]),
        ("spec_decode_num_accepted_tokens_per_pos_total", r#",position="0""#, |it| it[1]),
        ("spec_decode_num_accepted_tokens_per_pos_total", r#",position="1""#, |it| it[2]),
        ("spec_decode_num_accepted_tokens_per_pos_total", r#",position="2""#, |it| it[3]),
        ("request_prompt_tokens_count", "", |it| it[0] / 100),
        ("request_prompt_tokens_sum", "", |it| it[0] / 100 * 800),
        ("prefix_cache_queries_total", "", |it| 8 * it[0]),
        ("prefix_cache_hits_total", "", |it| 2 * it[0]),
    ];
    let mut text = String::new();
    for (name, position, count) in counters {
        for (index, (pod, track)) in PODS.into_iter().enumerate() {
            let mut sum = 0;
            for at in 0..=END {
                sum = count(minute(index, at)) + if (index, at) == (1, RESTART) { 0 } else { sum };
                if !GAP.contains(&at) {
                    let labels = format!(
                        r#"pod="{pod}",track="{track}",model_name="simulated",note="a\"}}b"{position}"#
                    );
                    writeln!(text, "vllm:{name}{{{labels}}} {sum} {}", start + 60 * at).unwrap();
                }
            }
        }
    }
    text + "# EOF\n"
}

/// A process, and its address.
pub struct Prometheus(pub Child, pub String);

impl Prometheus {
    /// `web` is its web configuration.
    pub fn start(sandbox: &Sandbox, metrics: &str, web: &str) -> Self {
        sandbox.write("metrics.txt", metrics).write("prometheus.yml", "").write("web.yml", web);
        let run = |program: &str, arguments: &str| {
            let mut command = Command::new(program);
            command
                .args(arguments.split(' '))
                .current_dir(sandbox.path(""))
                .stdout(Stdio::null())
                .stderr(Stdio::null());
            command.spawn().expect("this test needs prometheus and promtool on PATH")
        };
        let blocks = "tsdb create-blocks-from openmetrics --max-block-duration=2000h metrics.txt data";
        assert!(run("promtool", blocks).wait().unwrap().success());
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let flags = "--config.file=prometheus.yml --web.config.file=web.yml --storage.tsdb.path=data --storage.tsdb.retention.time=100y";
        let server = Self(
            run("prometheus", &format!("{flags} --web.listen-address={address}")),
            format!("http://{address}"),
        );
        let agent = ureq::Agent::new_with_config(ureq::Agent::config_builder().proxy(None).build());
        let is_ready = |_: &u32| {
            std::thread::sleep(Duration::from_millis(100));
            // `me:pw`, for a server that asks.
            agent
                .get(format!("{}/-/ready", server.1))
                .header("Authorization", "Basic bWU6cHc=")
                .call()
                .is_ok()
        };
        (0..600).find(is_ready).expect("Prometheus did not start");
        server
    }
}

impl Drop for Prometheus {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn history(sandbox: &Sandbox, url: &str, flags: &[&str]) -> Outcome {
    let (from, to) = (START.to_string(), (START + 60 * END).to_string());
    sandbox.run(&[&["history", "--url", url, "--from", &from, "--to", &to, "-o", "h.jsonl"], flags].concat())
}

fn rows(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.read("h.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
#[ignore = "needs prometheus and promtool"]
fn a_real_server_with_a_restart_a_gap_a_drop_and_a_canary() {
    let sandbox = Sandbox::new();
    let server = Prometheus::start(&sandbox, &open_metrics(START), "");
    let fetch = |flags: &[&str]| history(&sandbox, &server.1, flags);
    let minutes = (0..PODS.len()).flat_map(|pod| (1..=END).map(move |at| minute(pod, at)));
    let [rounds, accepted] = minutes.fold([0, 0], |sum, it| [sum[0] + it[0], sum[1] + it[1] + it[2] + it[3]]);

    // With a step of 2 minutes there are three pages.
    for step in ["2m", "10m"] {
        assert_says(&fetch(&["--step", step]).stderr, "have no counts and get no row");
        let report = sandbox.report(&["h.jsonl"]);
        let fleet = report.config("fleet");
        assert_near(&fleet["rounds"], rounds as f64, 0.005 * rounds as f64);
        assert_near(&fleet["accepted"], accepted as f64, 0.005 * accepted as f64);
        assert!(fleet["estimated"] == true && items(&fleet["positions"]).len() == 3);
        let moved = Vec::from_iter(items(&report.json["shifts"]).iter().filter(|it| it["moved"] == true));
        // The drop is at 07:34 on the third day.
        let [drop] = moved[..] else { panic!("{moved:?}") };
        assert!(("2026-03-04 07:30"..="2026-03-04 07:40").contains(&drop["to"].as_str().unwrap()), "{drop}");
        assert_near(&drop["total"], 0.9, 0.005);
        assert_eq!(report.json["answers"][0]["question"], "shift");
    }
    let table = rows(&sandbox);
    assert_eq!(table.len(), 576 - 10);
    assert_eq!([&table[0]["prompt_tokens"], &table[0]["cached_tokens"]], [800, 200]);

    assert_eq!(fetch(&["--by", "track", "--match", r#"note="a\"}b""#]).code, 0);
    let gate = sandbox.run(&["compare", "h.jsonl", "--base", "stable", "--gate", "2%", "-o", "out"]);
    assert_eq!(gate.code, 1, "{}", gate.stdout);
    assert_near(&sandbox.written("").json["comparisons"][0]["ratio"], 0.92, 0.005);

    assert_eq!(fetch(&["--by", "pod"]).code, 0);
    assert_says(&sandbox.report(&["h.jsonl"]).text, "`d` yields less than the other 3 configs");
    assert_says(&fetch(&["--by", "zone"]).stderr, "no draft counter has the label `zone`");
    assert_says(&fetch(&["--match", "pod=z"]).stderr, "check --from, --to and --match");
    assert_says(&fetch(&["--match", "pod=~("]).stderr, "error parsing regexp");
}

/// Has these series, each with one value for the first interval.
fn stand_in(series: &'static [(&str, &str)], warning: &'static str) -> Server {
    Server::start(move |request, connection| {
        // A query is of the series that it names first.
        let value = series.iter().filter_map(|it| Some((request.path.find(it.0)?, it))).min().map(|it| it.1);
        let data = match value {
            Some((_, value)) if request.path.contains("query_range") => {
                json!({"result": [{"metric": {}, "values": [[START + 600, value]]}]})
            }
            _ => json!(Vec::from_iter(series.iter().map(|it| it.0))),
        };
        connection.reply(
            200,
            "",
            &json!({"status": "success", "data": data, "warnings": [warning]}).to_string(),
        );
    })
}

#[test]
fn sglang_is_counted_from_its_output_and_a_partial_answer_is_refused() {
    const SERIES: [(&str, &str); 3] = [
        ("sglang_generation_tokens_total", "2510.2"),
        ("sglang_num_requests_total", "10"),
        ("sglang_spec_verify_calls_total", "999.9"),
    ];
    let (sandbox, server) = (Sandbox::new(), stand_in(&SERIES, "PromQL info: no counter"));
    assert_says(&history(&sandbox, &server.url, &[]).stderr, "the server says: PromQL info");
    let partial = stand_in(&SERIES, "one store is down");
    let refusal = history(&Sandbox::new(), &partial.url, &[]);
    assert!(refusal.code == 2 && refusal.stderr.contains("the answer is partial"), "{}", refusal.stderr);
    // The second is what Google's managed Prometheus refuses.
    assert!(
        server
            .requests()
            .iter()
            .all(|it| it.path.contains("partial_response=false") && !it.path.contains("__name__%3D"))
    );
    let [row] = &rows(&sandbox)[..] else { panic!() };
    assert_eq!(
        json!([row["rounds"], row["accepted"], row["date"], row["start_time_of_day"]]),
        json!([1000, 1500, "2026-03-02", "00:00:00"])
    );
}

#[test]
fn pods_that_are_idle_or_fell_silent_are_named() {
    let server = Server::start(|request, connection| {
        let pod = |name, value| json!({"metric": {"pod": name}, "values": [[START + 600, value]]});
        let names = ["num_drafts", "num_accepted_tokens"].map(|it| format!("vllm:spec_decode_{it}_total"));
        let data = match request.path.contains("query_range") {
            true => json!({"result": [pod("busy", "100"), pod("idle", "0")]}),
            false => json!(names),
        };
        connection.reply(200, "", &json!({"status": "success", "data": data}).to_string());
    });
    let said = history(&Sandbox::new(), &server.url, &["--by", "pod"]).stderr;
    assert_says(&said, "575 for `busy` (none after 2026-03-02 00:00:00)");
    assert_says(&said, "no drafts in the whole range, and get no row: `idle`");
}

#[test]
fn the_token_goes_to_the_server_alone() {
    let elsewhere = Server::start(|_, connection| connection.reply(200, "", "{}"));
    let onward = format!("Location: {}\r\n", elsewhere.url);
    let server = Server::start(move |request, connection| match request.index {
        0 => connection.reply(401, "", r#"{"error": "PRIVATE-token is wrong"}"#),
        _ => connection.reply(302, &onward, ""),
    });
    let sandbox = Sandbox::new();
    let run = |variable: &str| {
        let mut command = sandbox.command(&["history", "--url", &server.url, "--from", "1d"]);
        let output = command.env_remove("DRAFTFIT_API_KEY").env(variable, "PRIVATE-token").output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        String::from_utf8(output.stderr).unwrap()
    };
    assert_says(&run("DRAFTFIT_API_KEY"), "HTTP 401: [API key] is wrong");
    assert_says(&run("DRAFTFIT_API_KEY"), "redirects are not followed");
    run("OPENAI_API_KEY");
    let sent = Vec::from_iter(server.requests().into_iter().map(|it| it.authorization.is_some()));
    assert_eq!((sent, elsewhere.requests().len()), (vec![true, true, false], 0));
}

#[test]
fn what_is_no_prometheus_or_no_range_is_refused() {
    let (sandbox, server) =
        (Sandbox::new(), Server::start(|_, connection| connection.reply(200, "", "<html>")));
    assert_says(&history(&sandbox, &server.url, &[]).stderr, "does not answer as Prometheus does");
    assert_says(&history(&sandbox, &server.url, &["--step", "1w"]).stderr, "no whole --step");
    assert_says(&history(&sandbox, &server.url, &["--step", "1s"]).stderr, "give a longer --step");
    assert_says(&history(&sandbox, &server.url, &["--by", "a) (up"]).stderr, "is no label name");
    assert_eq!(server.requests().len(), 1);
}

/// For the examples in the help: two equal pods in any range.
pub fn steady_server() -> Server {
    const NAMES: [&str; 2] =
        ["vllm:spec_decode_num_drafts_total", "vllm:spec_decode_num_accepted_tokens_total"];
    Server::start(|request, connection| {
        let start =
            request.path.split("start=").nth(1).and_then(|it| it.split('&').next()?.parse::<u32>().ok());
        let values = Vec::from_iter((0..20).map(|step| json!([start.unwrap() + 600 * step, "1000"])));
        let series =
            ["stable", "canary"].map(|it| json!({"metric": {"pod": it, "track": it}, "values": values}));
        let data =
            if request.path.contains("query_range") { json!({"result": series}) } else { json!(NAMES) };
        connection.reply(200, "", &json!({"data": data}).to_string());
    })
}

/// The same fleet as the real server gets, by half hours.
#[test]
fn the_example_history_is_current() {
    let mut table = String::from("config,date,rounds,drafted,accepted,covers,simulated\n");
    for (pod, start) in (0..PODS.len()).flat_map(|pod| (0..END).step_by(30).map(move |start| (pod, start))) {
        let sum = |part: usize| (1..=30).map(|at| minute(pod, start + at)[part]).sum::<u64>();
        let (name, time, rounds, accepted) =
            (PODS[pod].0, START + 60 * start, sum(0), sum(1) + sum(2) + sum(3));
        if rounds > 0 {
            writeln!(table, "pod-{name},{time},{rounds},{},{accepted},interval,true", 3 * rounds).unwrap();
        }
    }
    if std::env::var_os("DRAFTFIT_UPDATE").is_some() {
        std::fs::write(fixture("history.csv"), &table).unwrap();
    }
    assert!(
        std::fs::read_to_string(fixture("history.csv")).unwrap() == table,
        "rerun with DRAFTFIT_UPDATE=1"
    );
    crate::examples::assert_current("history", &["report", &fixture("history.csv")]);
}

/// Three days by 10 minutes, with a daily cycle. `factor` scales a config's level at a step, or says that it did not run.
pub fn three_days(configs: &[&str], factor: impl Fn(usize, u32) -> Option<f64>) -> String {
    let mut table = String::from("config,date,rounds,accepted,covers\n");
    for (config, step) in (0..configs.len()).flat_map(|config| (0..432).map(move |step| (config, step))) {
        let [rounds, kept @ ..] = minute(config % 3, step % 144 * 10);
        let Some(factor) = factor(config, step) else { continue };
        let tokens =
            (rounds + kept.iter().sum::<u64>()) as f64 * factor * (1.0 + f64::from(step * 7 % 5) / 200.0);
        writeln!(
            table,
            "{},{},{rounds},{},interval",
            configs[config],
            START + 600 * step,
            tokens as u64 - rounds
        )
        .unwrap();
    }
    table
}

#[test]
fn brief_and_late_faults_are_placed_and_sized() {
    for (steps, time) in [(429..432, "2026-03-04 23:30"), (156..159, "2026-03-03 02:00")] {
        let mut table = three_days(&["a"], |_, step| Some(if steps.contains(&step) { 0.5 } else { 1.0 }));
        // One row off the grid must not change how long an interval is taken to be.
        writeln!(table, "a,{},1000,1600,interval", START + 7).unwrap();
        assert_near(&find(&report_on(&table, &[]).json["shifts"], &[("to", time)])["total"], 0.5, 0.05);
    }
}

#[test]
fn pods_that_take_over_from_others_are_judged_together() {
    let rolling = |pod: usize, step| ((pod < 2) == (step < 200)).then_some(if pod < 2 { 1.0 } else { 0.88 });
    let report = report_on(&three_days(&["a", "b", "c", "d"], rolling), &[]);
    assert_says(&report.text, "Tokens per round of `all configs` fell at 2026-03-03 09:20 UTC");
    let halves = report_on(&three_days(&["a", "b", "c", "d"], |pod, _| Some([1.0, 0.8][pod / 2])), &[]);
    assert_says(&halves.text, "The 4 configs do not yield alike");
}

#[test]
fn a_config_that_breaks_midway_is_judged_from_then_on() {
    let breaking = |config, step| Some(if config == 1 && step >= 300 { 0.7 } else { 1.0 });
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", three_days(&["stable", "canary"], breaking));
    let outcome = sandbox.run(&["compare", "t.csv", "--base", "stable", "--gate", "2%"]);
    assert_eq!(outcome.code, 1);
    assert_says(
        &outcome.stdout,
        "at 2026-03-04 02:00 UTC, so the two are compared in the 132 intervals since",
    );

    let report = report_on(&three_days(&["a", "b", "c", "d"], breaking), &[]);
    assert_near(&find(&report.json["timelines"], &[("config", "b")])["against_others"], 0.7, 0.01);
    assert_says(&report.text, "`b` yields less than the other 3 configs");
    assert!(!report.text.contains("tied for best"));
}

#[test]
fn a_fall_that_takes_half_an_hour_is_one_step() {
    let ramp = |_, step: u32| Some(1.0 - 0.3 * (f64::from(step.saturating_sub(299)) / 4.0).min(1.0));
    let report = report_on(&three_days(&["a"], ramp), &[]);
    assert_eq!(items(&report.json["shifts"]).len(), 1);
    assert_near(&report.json["shifts"][0]["total"], 0.7, 0.02);
}

#[test]
fn a_canary_that_fell_silent_does_not_pass() {
    let gate = |runs: fn(u32) -> bool| {
        let table =
            three_days(&["stable", "canary"], |config, step| (config == 0 || runs(step)).then_some(1.0));
        Sandbox::new().write("t.csv", table).run(&["compare", "t.csv", "--base", "stable", "--gate", "5%"])
    };
    let silent = gate(|step| step < 400);
    assert_eq!([silent.code, gate(|step| step > 32).code], [3, 0]);
    assert_says(&silent.stdout, "`canary` has no drafts after 2026-03-04 18:30 UTC");
}

#[test]
fn a_canary_does_not_pass_on_the_part_that_the_base_has() {
    let collapsing = |config, step| match (config, step < 250) {
        (_, true) => Some(1.0),
        (canary, false) => (canary == 1).then_some(0.66),
    };
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", three_days(&["stable", "canary"], collapsing));
    assert_eq!(sandbox.run(&["compare", "t.csv", "--base", "stable", "--gate", "2%"]).code, 3);
}

#[test]
fn a_fleet_that_stopped_drafting_opens_the_report_and_does_not_pass() {
    let mut table = three_days(&["stable", "canary"], |_, step| (step < 400).then_some(1.0))
        .replace(",interval", ",,interval")
        .replace(",covers", ",drafted,covers");
    for (config, step) in
        ["stable", "canary"].into_iter().flat_map(|it| (400..432).map(move |step| (it, step)))
    {
        writeln!(table, "{config},{},,0,0,interval", START + 600 * step).unwrap();
    }
    let sandbox = Sandbox::new();
    let opening = sandbox.write("t.csv", table).report(&["t.csv"]).json["answers"][0]["text"].to_string();
    assert_says(&opening, "drafted nothing from 2026-03-04 18:40 UTC, for 32 intervals");
    assert_eq!(sandbox.run(&["compare", "t.csv", "--base", "stable", "--gate", "5%"]).code, 3);
}
