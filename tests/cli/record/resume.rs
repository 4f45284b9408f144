//! The same command takes up where it stopped, and no other does.

use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use super::engine::Kind::*;
use super::engine::{Engine, REASONING_ROUNDS, Text};
use super::*;

const FILES: [&str; 2] = ["run.csv", "run.jsonl"];

fn thinking() -> Engine {
    Engine { text: Text::Tags, ..VllmDetailed.engine() }
}

/// Each prompt stands once, in order, as its reasoning and its answer.
#[track_caller]
fn assert_whole(sandbox: &Sandbox, file: &str, prompts: usize) {
    sandbox.ok(&["export", "--strict", file, "-o", "read.jsonl"]);
    assert_eq!(sandbox.read(file).lines().count(), 2 * prompts + usize::from(file.ends_with("csv")));
    let rows = parsed(&sandbox.read("read.jsonl"));
    for number in 0..prompts {
        let (id, script) = (format!("p{number}"), script(number));
        let found: Vec<_> = rows.iter().filter(|row| row["prompt"] == id).map(counts).collect();
        assert_eq!(found, [&script[..REASONING_ROUNDS], &script[REASONING_ROUNDS..]].map(counts_of));
    }
}

#[test]
fn a_kill_loses_nothing_and_doubles_nothing() {
    for file in FILES {
        let (stalled, has_stalled) = mpsc::channel();
        let server = thinking().serve_with(move |request, events, out| {
            if request.index == 2 {
                out.open_stream();
                out.events(&events[..5]);
                stalled.send(()).unwrap();
                out.stall();
            }
            request.index == 2
        });
        let (sandbox, flags) = (with_prompts(4), format!("-o {file} --warmup 0 --seed 7 --temperature 0.7"));
        let mut child = recorder(&sandbox, &server.url, &flags).stderr(Stdio::null()).spawn().unwrap();
        has_stalled.recv_timeout(Duration::from_secs(60)).unwrap();
        let second = recorder(&sandbox, &server.url, &flags).output().unwrap();
        child.kill().unwrap();
        child.wait().unwrap();
        assert_says(&String::from_utf8_lossy(&second.stderr), "another draftfit is recording");

        assert_says(&record(&sandbox, &server.url, &flags), "Resuming: 2 of 4 requests");
        assert_whole(&sandbox, file, 4);
        let finished = sandbox.read(file);
        record(&sandbox, &server.url, &flags);
        assert_eq!((sandbox.read(file), server.chats().len()), (finished, 5));
    }
}

#[test]
fn a_torn_end_is_recorded_again() {
    let server = thinking().serve();
    for file in FILES {
        let (sandbox, flags) = (with_prompts(2), format!("-o {file}"));
        record(&sandbox, &server.url, &flags);
        let whole = sandbox.read(file);
        let ends = whole.match_indices('\n').flat_map(|(at, _)| [at - 40, at, at + 1]);
        for length in [0, 5].into_iter().chain(ends) {
            record(sandbox.write(file, &whole[..length]), &server.url, &flags);
            assert_whole(&sandbox, file, 2);
        }
    }
}

#[test]
fn other_settings_are_refused() {
    let (sandbox, server) = (with_prompts(3), LlamaCpp.engine().serve());
    record(&sandbox, &server.url, "");
    let before = sandbox.read(OUT);
    let changes = "--config c,--drafter d,--model x,--max-tokens 9,--temperature 1,--seed 1,--concurrency 2";
    for flags in changes.split(',').chain([r#"--extra {"top_k":1}"#]) {
        assert_says(
            &refusal(&sandbox, &server.url, flags),
            &format!("{} was", flags.split(' ').next().unwrap()),
        );
    }
    let idle = Engine { drafts: false, ..LlamaCpp.engine() }.serve();
    assert_says(&refusal(&sandbox, &idle.url, "--repeats 2"), "now drafts nothing");
    let shallow = LlamaCpp.engine().serve_with(|request, _, out| {
        out.stream(&LlamaCpp.engine().play(request, &[(2, 1); 6]));
        true
    });
    assert_says(&refusal(&sandbox, &shallow.url, "--repeats 2"), "at depth 3, and now drafts at 2");
    let prompts = sandbox.read("prompts.jsonl");
    for (old, new) in [("question", "riddle"), ("chat", "talk"), ("p0", "q0")] {
        sandbox.write("prompts.jsonl", prompts.replace(old, new));
        assert_says(&refusal(&sandbox, &server.url, ""), "is not in --prompts");
    }
    assert_eq!(sandbox.read(OUT), before);

    assert_says(&record(sandbox.write("prompts.jsonl", prompts), &server.url, "--repeats 2"), "3 of 6");
    assert_eq!(rows(&sandbox).len(), 6);
}

#[test]
fn ids_that_a_table_could_misread_survive() {
    let server = Sglang.engine().serve();
    let ids = ["007", "total", "=1+1", "what is this?", "a,\"b\""];
    for file in FILES {
        let (sandbox, flags) = (Sandbox::new(), format!("-o {file} --drafter d"));
        sandbox
            .write("prompts.jsonl", ids.map(|id| format!("{}\n", json!({"id": id, "prompt": "x"}))).concat());
        record(&sandbox, &server.url, &flags);
        assert_says(&record(&sandbox, &server.url, &flags), "5 of 5");
    }
}

#[test]
fn files_of_other_programs_are_left_alone() {
    let (sandbox, server) = (with_prompts(2), Sglang.engine().serve());
    record(&sandbox, &server.url, "-o run.csv");
    let resaved = sandbox.read("run.csv").replace(',', "\t");
    for text in [&resaved, "rounds,accepted\n4,6\n", r#"{"config":"mine"}"#] {
        assert_says(
            &refusal(sandbox.write("run.csv", text), &server.url, "-o run.csv"),
            "another file with -o",
        );
        assert_eq!(sandbox.read("run.csv"), text);
    }
}
