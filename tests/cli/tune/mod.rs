//! `tune`, against a scripted server that it starts by itself.

mod endings;
mod llama_cpp;
#[allow(dead_code, reason = "it is a program of its own, listed here to be formatted and linted")]
mod scripted_server;

use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::*;

pub static SERVER: LazyLock<String> = LazyLock::new(|| {
    let program = format!("{}/scripted-server", env!("CARGO_TARGET_TMPDIR"));
    let source = format!("{ROOT}/tests/cli/tune/scripted_server.rs");
    assert!(
        Command::new("rustc")
            .args(["--edition", "2024", "-o", &program, &source])
            .status()
            .unwrap()
            .success()
    );
    program
});

/// `serve` is added to the server's command, and `flags` are split at spaces.
fn tuner(sandbox: &Sandbox, serve: &str, flags: &str) -> Command {
    let serve = format!("'{}' --port {{port}} {serve}", *SERVER);
    let mut command = sandbox.command(&["tune", "-o", "runs", "--resamples", "199", "--serve", &serve]);
    command
        .args(["--drafter", "small=--depth {depth}"])
        .args(flags.split_whitespace())
        .env_remove("DRAFTFIT_API_KEY");
    command
}

/// Everything that it said, on one line.
#[track_caller]
fn tune(sandbox: &Sandbox, serve: &str, flags: &str, code: i32) -> String {
    let output = tuner(sandbox, serve, flags).output().unwrap();
    let text = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "{text}");
    one_line(&text)
}

fn report(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.read("runs/report/report.json")).unwrap()
}

fn config<'r>(report: &'r Value, name: &str) -> &'r Value {
    items(&report["configs"]).iter().find(|it| it["name"] == name).unwrap()
}

/// What the servers noted under a word.
fn events(sandbox: &Sandbox, word: &str) -> Vec<String> {
    let all = std::fs::read_to_string(sandbox.path("events.txt")).unwrap_or_default();
    all.lines().filter_map(|line| Some(line.strip_prefix(word)?.trim().to_owned())).collect()
}

/// By the script, where a draft token costs so many plain steps.
fn speedup(depth: i32, cost: f64) -> f64 {
    (1.0 - 0.7_f64.powi(depth + 1)) / 0.3 / (1.0 + cost * f64::from(depth))
}

fn everything_written(sandbox: &Sandbox) -> String {
    let files =
        walkdir::WalkDir::new(sandbox.path("runs")).into_iter().flatten().filter(|it| it.path().is_file());
    files.map(|file| std::fs::read_to_string(file.path()).unwrap()).collect()
}

#[test]
fn it_finds_the_planted_depth_and_ends_with_the_command() {
    for (cost, best) in [(0.05, 6), (0.2, 3), (0.55, 1)] {
        let sandbox = Sandbox::new();
        let text = tune(&sandbox, &format!("--cost {cost}"), "", 0);
        assert!([1, 2, 3, 4, 6, 8].into_iter().all(|depth| speedup(depth, cost) <= speedup(best, cost)));
        let report = report(&sandbox);
        let recommendation = &report["recommendations"][0];
        assert_eq!(
            (&recommendation["drafter"], &recommendation["steps"][0]["depth"]),
            (&json!("small"), &json!(best))
        );
        assert_near(&config(&report, &format!("small-k{best}"))["speedup"], speedup(best, cost), 0.02);
        let command = format!("--port 8000 --cost {cost} --depth {best}");
        assert!(
            recommendation["command"].as_str().unwrap().ends_with(&command) && text.ends_with(&command),
            "{text}"
        );
        assert_says(&text, "The search is decided");
        assert!(events(&sandbox, "request").len() <= 7 * 50 / 2);
        let starts = events(&sandbox, "start");
        assert_eq!([&starts[0], &starts[starts.len() - 1]], ["0", "0"]);
        // What was dropped is in no figure, and is not advised either.
        assert!(items(&report["configs"]).iter().all(|it| it["prompts"] == 30));
        assert!(report["depth_advice"][0]["next_depth"].is_null());
        assert_eq!(
            sandbox.report(&["--campaign", "runs/campaign.toml", "--resamples", "199"]).json["configs"],
            report["configs"]
        );
    }
}

#[test]
fn a_machine_that_slows_down_after_the_search_does_not_move_the_speed_up() {
    let plain = Sandbox::new();
    tune(&plain, "", "--depths 3", 0);
    let slowed = Sandbox::new();
    assert_says(&tune(&slowed, "--slow-after 2 --slow-by 0.3", "--depths 3", 0), "The search is decided");
    let gain = |sandbox: &Sandbox| config(&report(sandbox), "small-k3")["speedup"]["value"].clone();
    assert_near(&gain(&slowed), gain(&plain).as_f64().unwrap(), 1e-6);
}

#[test]
fn where_nothing_pays_it_says_why() {
    // At depth 1 a round yields 1.7 tokens, of a possible 2.
    let short = tune(&Sandbox::new(), "--cost 0.9", "--depths 1,2", 0);
    assert_says(&short, "Ship without speculation");
    assert_says(&short, "yields 1.70 tokens a step, and needs 1.90 to break even");
    let sandbox = Sandbox::new();
    assert_says(
        &tune(&sandbox, "--cost 1.62", "--depths 1,2", 0),
        "as long as 2.62 plain steps and yields at most 2 tokens, so no drafter could pay",
    );
    let recommendation = &report(&sandbox)["recommendations"][0];
    assert!(
        recommendation["drafter"].is_null()
            && recommendation["command"].as_str().unwrap().ends_with("--cost 1.62")
    );
}

#[test]
fn it_sends_real_load_and_saves_the_throughput() {
    let sandbox = Sandbox::new();
    tune(&sandbox, "--wait-ms 30", "--depths 3 --users 1,4", 0);
    assert_eq!(
        events(&sandbox, "request").iter().filter_map(|it| it.rsplit(' ').next()?.parse::<u32>().ok()).max(),
        Some(4)
    );
    let rows = Vec::from_iter(
        sandbox
            .read("runs/final/small-k3/users-4.jsonl")
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap()),
    );
    let times = |of: fn(f64, f64) -> f64| {
        rows.iter().map(move |row| of(row["start_unix_s"].as_f64().unwrap(), row["e2e_s"].as_f64().unwrap()))
    };
    let span = times(|start, seconds| start + seconds).fold(0.0, f64::max)
        - times(|start, _| start).fold(f64::MAX, f64::min);
    let report = report(&sandbox);
    let loaded =
        items(&report["configs"]).iter().find(|it| it["name"] == "small-k3" && it["batch"] == 4).unwrap();
    // The moments in which no request was in flight do not count.
    let over_span = loaded["throughput"]["value"].as_f64().unwrap() / (30.0 * 1001.0 / span);
    assert!((0.999..2.0).contains(&over_span) && !loaded["throughput_speedup"].is_null(), "{over_span}");
}

#[test]
fn it_says_whether_the_output_changed_and_keeps_no_text() {
    let sandbox = Sandbox::new();
    let changing = ["--drafter", "loose=--changes-output yes --depth 3"];
    let said = tuner(&sandbox, "", "--depths 3 --full").args(changing).output().unwrap();
    let report = report(&sandbox);
    // One of the 50 prompts asks for Python.
    let shares = ["baseline", "small-k3", "loose"].map(|name| config(&report, name)["same_output"].as_f64());
    assert_eq!(shares, [1.0, 1.0, 49.0 / 50.0].map(Some));
    let beside = "on 49 of 50 prompts, and `baseline` repeats its own on 50 of 50";
    assert_says(&one_line(&String::from_utf8(said.stdout).unwrap()), beside);
    assert!(
        !everything_written(&sandbox).contains("secret reply")
            && !everything_written(&sandbox).contains("harbour town")
    );
    let sides = ["main=runs/search/small-k3", "pr=runs/search/loose"];
    assert_says(&sandbox.ok(&["compare", sides[0], sides[1], "--print", "markdown"]), "on 49 of 50 prompts");

    let sampled = Sandbox::new();
    tune(&sampled, "", "--depths 3 --temperature 0.7", 0);
    assert!(config(&self::report(&sampled), "small-k3")["same_output"].is_null());
}

#[test]
fn a_search_gives_the_baselines_share_against_itself_too() {
    let sandbox = Sandbox::new();
    assert_says(
        &tune(&sandbox, "", "--depths 3", 0),
        "on 30 of 30 prompts, and `baseline` repeats its own on 10 of 10",
    );
}

#[test]
fn each_question_is_asked_at_each_length() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "texts/a.txt",
        String::from_iter((0..2000).map(|line| format!("Entry {line} of the ledger, é.\n"))),
    );
    tune(&sandbox, "", "--depths 3 --lengths 500,4k --documents texts", 0);
    let rows = Vec::from_iter(
        sandbox
            .read("runs/final/small-k3/users-1.jsonl")
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap()),
    );
    assert_eq!(rows.len(), 60);
    for pair in rows.chunks(2) {
        assert_eq!(pair[0]["prompt"], pair[1]["prompt"]);
        assert_near(&pair[0]["prompt_tokens"], 500.0, 25.0);
        assert_near(&pair[1]["prompt_tokens"], 4096.0, 80.0);
    }
    assert_says(
        &tune(Sandbox::new().write("a.txt", "Too short."), "", "--lengths 4k --documents a.txt", 2),
        "add more text",
    );
}

#[test]
fn a_cached_prompt_is_pointed_out() {
    assert!(!tune(&Sandbox::new(), "", "--depths 3", 0).contains("prefix cache"));
    assert_says(
        &tune(&Sandbox::new(), "--always-caches yes", "--depths 3", 0),
        "came out of the prefix cache",
    );
}

#[test]
fn keys_and_prompts_reach_no_output() {
    let sandbox = Sandbox::new();
    let text = tune(
        &sandbox,
        "--api-key invented-key-1 --hf-token=invented-key-2 --die-at 2 --crash-at 4",
        "--depths 2,3,4 --full",
        0,
    );
    assert_says(&text, "--api-key YOUR_KEY --hf-token=YOUR_KEY");
    assert_says(&sandbox.read("runs/failed/small-k4.txt"), "YOUR_KEY");
    assert_says(&sandbox.read("runs/failed/small-k2.txt"), "[text left out]");
    let all = text + &everything_written(&sandbox);
    assert!(!all.contains("invented-key") && !all.contains("barks every morning"));
}

#[test]
fn a_mistake_in_a_command_is_named_before_anything_starts() {
    let sandbox = Sandbox::new();
    let refused =
        |serve: &str, drafter: &str| sandbox.refused(&["tune", "--serve", serve, "--drafter", drafter]);
    assert_says(&refused("serve --api-key invented", "a=-x"), "needs a program and {port}");
    assert_says(&refused("cd models && serve {port}", "a=-x"), "runs without a shell");
    assert_says(&refused("serve {port} -k {depth}", "a=-x"), "belongs in --drafter");
    assert_says(&refused("serve {port}", "-md small.gguf"), "NAME=ARGUMENTS");
    assert_says(&refused("serve {port}", "../up=-x"), "NAME=ARGUMENTS");
    assert_says(&refused("serve {port}", "baseline=-x"), "in use");
    assert!(!sandbox.path("draftfit-tune").exists());
    assert_says(&refused("./no-such-server {port}", "a=-x"), "cannot run ./no-such-server");
    assert_says(&tune(&sandbox, "--depth 2", "", 2), "move the flags for speculation");
}
