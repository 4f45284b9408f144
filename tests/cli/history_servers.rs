//! `history` on series as real pipelines store them, in a real Prometheus and a real VictoriaMetrics.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::Value;

use crate::history::{Prometheus, START};
use crate::support::*;

const MINUTES: u32 = 360;

/// Each series by its name and labels, with its value after so many minutes; `None` where it was not scraped.
#[derive(Default)]
struct Series(BTreeMap<String, Box<dyn Fn(u32) -> Option<f64>>>);

impl Series {
    fn counter(&mut self, name: &str, labels: &str, a_minute: f64) {
        let is_gap = labels.contains("\"gap\"");
        let value = move |at: u32| (!is_gap || !(120..180).contains(&at)).then_some(a_minute * f64::from(at));
        self.0.insert(format!("{name}{{{labels}}}"), Box::new(value));
    }

    fn gauge(&mut self, name: &str, labels: &str, value: f64) {
        self.0.insert(format!("{name}{{{labels}}}"), Box::new(move |_| Some(value)));
    }

    /// 14,400 tokens a minute in 288 s of decoding, and 2.4 tokens in each round.
    fn vllm(&mut self, labels: &str, [start, end]: [&str; 2], rounds: f64) {
        for (name, each) in
            [("drafts", 1.0), ("draft_tokens", 3.0), ("accepted_tokens", 1.4), ("verified_tokens", 2.0)]
        {
            self.counter(&format!("{start}spec_decode_num_{name}{end}"), labels, each * rounds);
        }
        self.counter(&format!("{start}generation_tokens{end}"), labels, 14_400.0);
        self.counter(&format!("{start}inter_token_latency_seconds_sum"), labels, 288.0);
    }

    fn sglang(&mut self, labels: &str, drafts: bool) {
        if drafts {
            self.counter("sglang:spec_verify_calls_total", labels, 6000.0);
        }
        self.counter("sglang:generation_tokens_total", &format!(r#"{labels},is_streaming="true""#), 14_450.0);
        self.counter("sglang:num_requests_total", &format!(r#"{labels},is_streaming="true""#), 50.0);
        self.gauge("sglang:num_running_reqs", labels, 16.0);
        self.gauge("sglang:num_running_reqs", &format!(r#"{labels},priority="1""#), 4.0);
    }

    fn of_all_cases() -> Self {
        const USUAL: [&str; 2] = ["vllm:", "_total"];
        let mut all = Self::default();
        all.vllm(r#"case="gap""#, USUAL, 6000.0);
        all.vllm(r#"case="rarely",track="stable""#, USUAL, 6000.0);
        all.vllm(r#"case="rarely",track="canary""#, USUAL, 600.0);
        all.vllm(r#"case="no-total""#, ["vllm:", ""], 6000.0);
        all.vllm(r#"case="twice""#, USUAL, 6000.0);
        all.vllm(r#"case="twice""#, ["vllm_", "_total"], 6000.0);
        all.sglang(r#"case="collector",instance="otel",exported_instance="a""#, true);
        all.sglang(r#"case="collector",instance="otel",exported_instance="b""#, false);
        for (name, each) in [("drafts", 1.0), ("draft_tokens", 3.0), ("accepted_tokens", 1.4)] {
            let six_digits =
                move |at: u32| format!("{:.5e}", each * (2e8 + 330.0 * f64::from(at))).parse().ok();
            all.0.insert(
                format!(r#"llamacpp:spec_decode_num_{name}_total{{case="llama"}}"#),
                Box::new(six_digits),
            );
        }
        for (position, kept) in [0.7, 0.45, 0.25].into_iter().enumerate() {
            let labels = format!(r#"case="llama",position="{position}""#);
            all.counter("llamacpp:spec_decode_num_accepted_tokens_per_pos_total", &labels, 330.0 * kept);
            let labels = format!(r#"case="trtllm",token_position="{position}""#);
            all.counter("trtllm_spec_decode_drafted_tokens_total", &labels, 6000.0);
            all.counter("trtllm_spec_decode_accepted_tokens_total", &labels, 6000.0 * kept);
        }
        all.gauge("trtllm_num_requests_running", r#"case="trtllm""#, 8.0);
        all
    }

    /// With time stamps in so many parts of a second.
    fn text(&self, per_second: u64) -> String {
        let mut text = String::new();
        for (series, value) in &self.0 {
            for (at, value) in (0..=MINUTES).filter_map(|at| Some((at, value(at)?))) {
                writeln!(text, "{series} {value} {}", u64::from(START + 60 * at + 7) * per_second).unwrap();
            }
        }
        text
    }
}

fn fetch(sandbox: &Sandbox, url: &str, flags: &str) -> Vec<Value> {
    let line = format!("history --url {url} --from {START} --to {} -o h.jsonl {flags}", START + 60 * MINUTES);
    let output = sandbox
        .command(&Vec::from_iter(line.split_whitespace()))
        .env("DRAFTFIT_API_KEY", "pw")
        .output()
        .unwrap();
    assert!(output.status.success(), "{flags}: {}", String::from_utf8_lossy(&output.stderr));
    sandbox.read("h.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn check_every_case(sandbox: &Sandbox, url: &str, flags: &str) {
    let case = |name: &str| {
        let rows = fetch(sandbox, url, &format!("{flags} --match case={name}"));
        let report = sandbox.report(&["h.jsonl"]);
        assert_near(&report.json["configs"][0]["tokens_per_round"], 2.4, 0.02);
        (rows, report)
    };
    for name in ["no-total", "twice"] {
        let (rows, report) = case(name);
        assert_eq!(rows.len(), 36, "{name}");
        assert_eq!(
            [&rows[9]["rounds"], &rows[9]["verified"], &rows[9]["output_tokens"]],
            [60_000, 120_000, 144_000]
        );
        assert_near(&report.config("fleet")["decode_tokens_per_s"], 50.0, 0.01);
    }
    assert!(case("gap").0.iter().all(|row| row["rounds"].as_u64() <= Some(60_000)));
    assert_eq!(case("collector").0[9]["mean_concurrency"], "16");
    assert_eq!(case("trtllm").0[9]["mean_concurrency"], "8");
    let (rows, report) = case("llama");
    assert!(rows[9]["accepted"] == 4620 && report.has_finding("rounded_counters"), "{}", rows[9]);

    fetch(sandbox, url, &format!("{flags} --match case=rarely --by track"));
    let gate = sandbox.run(&["compare", "h.jsonl", "--base", "stable", "--gate", "2%"]);
    assert_eq!(gate.code, 3, "{}", gate.stdout);
}

#[test]
#[ignore = "needs prometheus and promtool"]
fn prometheus_behind_a_password() {
    // The hash is of `pw`.
    let web = "basic_auth_users:\n  me: $2b$04$JqjqJzsiWYbDhMKTGxoiDuAz2SxmHQaDTWx7YFA4AOtcPfiQVU1zy\n";
    let sandbox = Sandbox::new();
    let server = Prometheus::start(&sandbox, &(Series::of_all_cases().text(1) + "# EOF\n"), web);
    check_every_case(&sandbox, &server.1, "--user me");
}

#[test]
#[ignore = "needs victoria-metrics"]
fn victoria_metrics_with_the_labels_of_open_telemetry() {
    let (sandbox, address) =
        (Sandbox::new(), TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap());
    let flags =
        format!("-storageDataPath=data -retentionPeriod=100y -search.disableCache -httpListenAddr={address}");
    let process = Command::new("victoria-metrics")
        .args(flags.split(' '))
        .current_dir(sandbox.path(""))
        .stderr(Stdio::null())
        .spawn();
    let server =
        Prometheus(process.expect("this test needs victoria-metrics on PATH"), format!("http://{address}"));
    let agent = ureq::Agent::new_with_config(ureq::Agent::config_builder().proxy(None).build());
    let wait_for = |path: &str, words: &str| {
        let has_them = |_: &u32| {
            std::thread::sleep(Duration::from_millis(100));
            let _ = agent.get(format!("{}/internal/force_flush", server.1)).call();
            let reply = agent.get(format!("{}{path}", server.1)).call();
            reply.is_ok_and(|mut it| it.body_mut().read_to_string().unwrap().contains(words))
        };
        (0..600).find(has_them).expect("VictoriaMetrics did not answer");
    };
    wait_for("/health", "OK");
    let mut series = Series::of_all_cases();
    ["a", "b"]
        .iter()
        .for_each(|pod| series.vllm(&format!(r#"case="dots",k8s.pod.name="{pod}""#), ["vllm:", ""], 6000.0));
    let last = format!("zz_last 1 {}000\n", START + 60);
    agent.post(format!("{}/api/v1/import/prometheus", server.1)).send(series.text(1000) + &last).unwrap();
    wait_for(&format!("/api/v1/export?match[]=zz_last&start={START}"), "zz_last");

    check_every_case(&sandbox, &server.1, "");
    let rows = fetch(&sandbox, &server.1, "--match case=dots,k8s.pod.name=~a|b --by k8s.pod.name");
    assert_eq!([&rows[0]["config"], &rows[rows.len() - 1]["config"]], ["a", "b"]);
}
