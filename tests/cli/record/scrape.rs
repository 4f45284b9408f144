//! Snapshots of `/metrics`, and the reports that they give.

use std::sync::{Arc, Barrier};

use super::engine::exposition;
use super::http::Server;
use super::*;

#[track_caller]
fn scrape(sandbox: &Sandbox, servers: &[&Server], folder: &str, code: i32) -> String {
    let mut command = isolated(sandbox, &["scrape", "-o", folder]);
    said(command.args(servers.iter().map(|it| &it.url)).env("DRAFTFIT_API_KEY", "invented"), code)
}

#[test]
fn a_fleet_is_read_at_once_and_a_silent_instance_is_missing() {
    // Neither answers until both have been asked.
    let barrier = Arc::new(Barrier::new(2));
    let [a, b] = [0, 4].map(|number| {
        let barrier = barrier.clone();
        Server::start(move |_, out| {
            barrier.wait();
            out.reply(200, "", &exposition(&script(number), 1));
        })
    });
    let silent = Server::start(|_, _| {});
    let hidden = Server::start(|_, out| out.reply(404, "", ""));
    let website = Server::start(|_, out| out.reply(200, "", "<html>Sign in</html>"));
    let sandbox = Sandbox::new();
    let text = scrape(&sandbox, &[&a, &silent, &b, &hidden, &website], "fleet", 0);
    assert_says(&text, "Saved 2 of 5 instances");
    assert_says(&text, "is recorded as missing: /metrics answered HTTP 404");
    assert!(a.requests().iter().all(|it| it.path == "/metrics" && it.authorization.is_none()));

    let report = sandbox.report(&["fleet"]);
    assert_eq!(report.finding("missing_instance")["count"], 3);
    assert_near(&report.json["cache"]["pooled_hit_rate"], 0.25, 1e-12);
    assert_says(&scrape(&sandbox, &[&silent], "none", 2), "no instance answered");
}

#[test]
fn a_pair_gives_what_happened_between() {
    let server = Server::start(|request, out| {
        let rounds = [vec![0; 50], script(0).repeat(request.index)].concat();
        out.reply(200, "", &exposition(&rounds, 1 + request.index));
    });
    let sandbox = Sandbox::new();
    scrape(&sandbox, &[&server], "run/before", 0);
    scrape(&sandbox, &[&server], "run/after", 0);
    assert_says(&scrape(&sandbox, &[&server], "run/before", 2), "holds an earlier snapshot");
    assert_says(&scrape(&sandbox, &[&server, &server], "twice", 2), "is given twice");
    assert_near(&sandbox.report(&["run"]).config("run")["tokens_per_round"], 1.0 + 13.0 / 8.0, 1e-9);
}

#[test]
fn counters_are_found_behind_json_and_a_cut_reply_is_missing() {
    let json_first = Server::start(|request, out| match &*request.path {
        "/prometheus/metrics" => out.reply(200, "", &exposition(&script(0), 1)),
        _ => out.reply(200, "", "[]"),
    });
    let cut = Server::start(|_, out| out.reply(200, "", exposition(&script(0), 1).trim_end()));
    let text = scrape(&Sandbox::new(), &[&json_first, &cut], "fleet", 0);
    assert_says(&text, "Saved 1 of 2 instances");
    assert_says(&text, "the reply was cut short");
}
