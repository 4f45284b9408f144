//! `record` and `scrape`, against servers on the loopback interface.

pub mod engine;
mod failures;
mod frozen;
pub mod http;
mod llama_cpp;
mod privacy;
mod resume;
mod scrape;
mod sources;

use std::process::Command;

use serde_json::{Value, json};

use self::engine::{DEPTH, script};
use crate::support::*;

const OUT: &str = "run.jsonl";

/// A folder with prompts `p0`, `p1` and so on.
fn with_prompts(count: usize) -> Sandbox {
    let line = |number: usize| {
        let workload = ["chat", "code"][number % 2];
        let text = format!("A confidential question, number {number}");
        format!("{}\n", json!({"id": format!("p{number}"), "workload": workload, "prompt": text}))
    };
    let sandbox = Sandbox::new();
    sandbox.write("prompts.jsonl", (0..count).map(line).collect::<String>());
    sandbox
}

/// The binary, without the keys and proxies of whoever runs the tests.
fn isolated(sandbox: &Sandbox, arguments: &[&str]) -> Command {
    let mut command = sandbox.command(arguments);
    for name in ["DRAFTFIT_API_KEY", "OPENAI_API_KEY", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"] {
        command.env_remove(name).env_remove(name.to_lowercase());
    }
    command
}

/// `flags` are split at spaces. Unless they say otherwise, it writes to `OUT`.
fn recorder(sandbox: &Sandbox, url: &str, flags: &str) -> Command {
    let mut command = isolated(sandbox, &["record", "--url", url, "--prompts", "prompts.jsonl"]);
    if !flags.split_whitespace().any(|flag| flag == "-o") {
        command.args(["-o", OUT]);
    }
    command.args(flags.split_whitespace());
    command
}

/// Everything that a command said, which must exit with `code`.
#[track_caller]
fn said(command: &mut Command, code: i32) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "{text}");
    text
}

#[track_caller]
fn record(sandbox: &Sandbox, url: &str, flags: &str) -> String {
    said(&mut recorder(sandbox, url, flags), 0)
}

#[track_caller]
fn refusal(sandbox: &Sandbox, url: &str, flags: &str) -> String {
    said(&mut recorder(sandbox, url, flags), 2)
}

fn parsed(lines: &str) -> Vec<Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The requests that finished.
fn rows(sandbox: &Sandbox) -> Vec<Value> {
    parsed(&sandbox.read(OUT)).into_iter().filter(|row| row["flags"] != "failed").collect()
}

fn column(rows: &[Value], key: &str) -> Value {
    rows.iter().map(|row| row[key].clone()).collect()
}

fn counts(row: &Value) -> Value {
    json!([row["rounds"], row["drafted"], row["accepted"]])
}

/// Rounds, drafted and accepted, of rounds that accepted so many tokens each.
fn counts_of(rounds: &[usize]) -> Value {
    json!([rounds.len(), DEPTH * rounds.len(), rounds.iter().sum::<usize>()])
}

fn positions_of(rounds: &[usize]) -> Value {
    (0..DEPTH).map(|at| rounds.iter().filter(|&&kept| kept > at).count()).collect()
}

/// There is one row for each prompt, with the counts of its script.
#[track_caller]
fn assert_scripted(rows: &[Value], prompts: usize) {
    assert_eq!(rows.len(), prompts, "{rows:#?}");
    for number in 0..prompts {
        let row = rows.iter().find(|row| row["prompt"] == format!("p{number}")).unwrap();
        assert_eq!(counts(row), counts_of(&script(number)), "{row}");
    }
}

/// A program that ends with its test, pass or fail.
struct Running(std::process::Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn sglangs_adaptive_depth_loses_no_request() {
    let server = http::Server::start(|request, connection| {
        if request.body.is_null() {
            return connection.reply(404, "", "");
        }
        // It was started at depth 3, and climbs to 7 for every other prompt.
        let is_deep = request.body["messages"].to_string().contains(['1', '3', '5']);
        let accepted = if is_deep { 100 } else { 28 };
        let counts = json!({"spec_verify_ct": 20, "spec_num_correct_drafts": accepted, "spec_num_proposed_drafts": 60});
        connection.stream(&[
            json!({"choices": [{"delta": {"content": "a"}, "finish_reason": "length"}]}),
            json!({"choices": [], "sglext": {"spec_tokens_details": counts}, "usage": {"prompt_tokens": 20, "completion_tokens": accepted + 21}}),
        ]);
    });
    let sandbox = with_prompts(6);
    record(&sandbox, &server.url, "--model m");
    let report = sandbox.report(&[OUT]);
    let config = &report.json["configs"][0];
    assert_near(&config["tokens_per_round"], 1.0 + 128.0 / 40.0, 1e-9);
    assert!(config["observations"] == 6 && config["drafted"].is_null(), "{config}");
}
