//! Every way in which a server or a run can end, and how a run is taken up again.

use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use super::*;

#[track_caller]
fn wait_until(holds: impl Fn() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(60));
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A process that has ended, and that nobody has reaped yet, runs no more.
fn runs_any_server(sandbox: &Sandbox) -> bool {
    let state = |id: &String| std::fs::read_to_string(format!("/proc/{id}/stat"));
    events(sandbox, "process").iter().any(|id| state(id).is_ok_and(|it| !it.contains(") Z ")))
}

fn depth(sandbox: &Sandbox) -> Value {
    report(sandbox)["recommendations"][0]["steps"][0]["depth"].clone()
}

#[test]
fn a_server_that_fails_is_a_result_and_the_search_goes_on() {
    let causes = [
        ("--crash-at 3", "", "ended while it started (exit status: 1)"),
        ("--hang-at 3", "--start-timeout 4", "did not answer within 4 s"),
        ("--die-at 3", "", "stopped answering"),
        ("--stall-at 3", "--timeout 3 --retries 0", "raise --timeout"),
    ];
    for (fault, flags, cause) in causes {
        let sandbox = Sandbox::new();
        let text = tune(&sandbox, fault, flags, 0);
        assert_says(&text, cause);
        assert_says(
            &sandbox.read("runs/failed/small-k3.txt"),
            if fault.contains("crash") { "out of memory" } else { cause },
        );
        assert_says(&sandbox.read("runs/report/report.md"), "its server failed");
        // Of the others, depth 2 gives 1.56 and depth 4 gives 1.54.
        assert_eq!(depth(&sandbox), 2);
        assert!(!runs_any_server(&sandbox));
        let starts = events(&sandbox, "start").len();
        assert_says(&tune(&sandbox, fault, flags, 0), "failed in an earlier run");
        assert_eq!(events(&sandbox, "start").len(), starts);
    }
}

#[test]
fn without_a_baseline_or_any_drafter_it_is_an_error() {
    let sandbox = Sandbox::new();
    let text = tune(&sandbox, "--crash-at 0", "", 2);
    assert!(text.contains("the baseline (--serve) failed") && text.contains("out of memory"), "{text}");
    assert_says(&tune(&sandbox, "--crash-at 3", "--depths 3", 2), "no drafter could be measured");
    assert!(!runs_any_server(&sandbox));
}

#[test]
fn the_budget_ends_a_request_in_flight_and_what_there_is_gets_reported() {
    let sandbox = Sandbox::new();
    let text = tune(&sandbox, "--stall-at 2", "--budget 8s", 0);
    assert_says(&text, "The budget ended before anything was measured twice");
    assert!(depth(&sandbox) == 3 && !runs_any_server(&sandbox) && !sandbox.path("runs/failed").exists());
    assert_says(&tune(&Sandbox::new(), "--hang-at 0", "--budget 1s", 2), "raise --budget");
}

#[test]
fn a_short_budget_goes_to_the_final_pass_and_the_same_command_goes_on() {
    let sandbox = Sandbox::new();
    // The whole search takes over 100 requests, and so over 10 seconds.
    assert_says(&tune(&sandbox, "--wait-ms 100", "--budget 9s", 0), "The budget ended");
    assert_says(&tune(&sandbox, "--wait-ms 100", "--budget 10m", 0), "The search is decided");
    assert_eq!(depth(&sandbox), 3);
}

#[test]
fn a_noisy_machine_is_named() {
    // The fourth start is the baseline's second, after which it alone is slow.
    assert_says(
        &tune(&Sandbox::new(), "--slow-after 3 --slow-by 0.5", "--depths 3", 0),
        "too noisy to decide",
    );
}

#[test]
fn no_server_outlives_ctrl_c_or_a_kill_and_the_same_command_resumes() {
    for signal in [Signal::INT, Signal::KILL] {
        let (sandbox, serve) = (Sandbox::new(), "--wait-ms 20 --workers 1");
        let mut running = tuner(&sandbox, serve, "--depths 3").stderr(Stdio::null()).spawn().unwrap();
        wait_until(|| events(&sandbox, "request").len() > 15);
        kill_process(Pid::from_child(&running), signal).unwrap();
        if running.wait().unwrap().code() == Some(130) {
            assert!(!runs_any_server(&sandbox));
        } else {
            assert_eq!(signal, Signal::KILL);
            wait_until(|| !runs_any_server(&sandbox));
        }
        tune(&sandbox, serve, "--depths 3", 0);
        // 10 and 30 for each config, 10 to check the machine, a warm-up for each start, and the one that was in flight.
        let sent = events(&sandbox, "request").len() - events(&sandbox, "start").len();
        assert!((89..=92).contains(&sent) && depth(&sandbox) == 3, "{sent}");
    }
}

#[test]
fn it_resumes_only_what_the_same_settings_made_and_keeps_an_edited_campaign() {
    let sandbox = Sandbox::new();
    tune(&sandbox, "", "--depths 3", 0);
    assert_says(&tune(&sandbox, "--cost 0.3", "--depths 3", 2), "recorded with another command");
    assert_says(&tune(&sandbox, "", "--depths 3 --max-tokens 9", 2), "--max-tokens was `512`");
    let edited = format!("title = \"Ours\"\n{}", sandbox.read("runs/campaign.toml"));
    sandbox.write("runs/campaign.toml", &edited);
    assert_says(&tune(&sandbox, "", "--depths 2,3", 0), "campaign.new.toml");
    assert_eq!(sandbox.read("runs/campaign.toml"), edited);
}

#[test]
fn a_resumed_run_compares_no_times_from_before_the_machine_changed() {
    let (sandbox, serve) = (Sandbox::new(), "--slow-after 4 --slow-by 1");
    let speedup = |name| config(&report(&sandbox), name)["speedup"]["value"].as_f64().unwrap();
    tune(&sandbox, serve, "--depths 8", 0);
    let alone = speedup("small-k8");
    // From now on every server runs at half the speed, where the better depth would look worse than the first.
    assert_says(&tune(&sandbox, serve, "--depths 3,8", 0), "The machine's speed has changed");
    assert!(depth(&sandbox) == 3 && speedup("small-k3") > alone);
    assert!(sandbox.path("runs/.earlier/1/final/small-k8").exists());
}

#[test]
fn a_config_that_refuses_what_the_baseline_serves_is_not_shipped() {
    let sandbox = Sandbox::new();
    let said = tune(&sandbox, "--refuses-at 3", "--depths 2,3", 0);
    assert_says(&said, "Left out, for failing requests that the baseline served: `small-k3`");
    assert_eq!(depth(&sandbox), 2);
    assert_says(
        &tune(&Sandbox::new(), "--refuses-at 0", "--full", 2),
        "the baseline (--serve) failed: it refused prompt",
    );
}

#[test]
fn a_report_on_the_folder_is_that_of_the_final_pass() {
    let sandbox = Sandbox::new();
    assert!(!tune(&sandbox, "", "--depths 3", 0).contains("Check the data"));
    let again = sandbox.report(&["runs"]);
    assert_eq!(
        again.config("small-k3")["speedup"]["value"],
        config(&report(&sandbox), "small-k3")["speedup"]["value"]
    );
    assert_eq!(["baseline", "small-k3"].map(|name| again.config(name)["observations"].clone()), [30, 30]);
}

#[test]
fn a_frozen_folder_gives_its_report_and_resumes() {
    let (sandbox, folder) = (Sandbox::new(), fixture("compatibility/0.3/tuned"));
    for file in walkdir::WalkDir::new(&folder).into_iter().flatten().filter(|it| it.path().is_file()) {
        let name = file.path().strip_prefix(&folder).unwrap().to_str().unwrap();
        sandbox.write(name, std::fs::read(file.path()).unwrap());
    }
    let stored = sandbox.report(&["runs"]);
    assert_near(&stored.config("small-k3")["speedup"], speedup(3, 0.2), 0.02);
    assert_eq!(stored.json["recommendations"][0]["command"], "./scripted-server --port 8000 --depth 3");

    std::os::unix::fs::symlink(&*SERVER, sandbox.path("scripted-server")).unwrap();
    let server = ["--serve", "./scripted-server --port {port}", "--drafter", "small=--depth {depth}"];
    let flags = Vec::from_iter("tune -o runs --resamples 199 --depths 3 --prompts prompts.jsonl".split(' '));
    sandbox.ok(&[&flags[..], &server].concat());
    assert!(depth(&sandbox) == 3 && events(&sandbox, "start").is_empty());
}
