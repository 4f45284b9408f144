//! Each source of counts gives the script's, whole and by segment.

use std::sync::{Barrier, Mutex};

use super::engine::Kind::*;
use super::engine::{Engine, Kind, REASONING_ROUNDS, Text, exposition, number};
use super::http::{CHAT, Server};
use super::*;

const EXACT: [(Kind, &str); 6] = [
    (LlamaCpp, "llama.cpp's per-token timings"),
    (VllmSummary, "vLLM's per-request metrics"),
    (VllmDetailed, "vLLM's per-request metrics"),
    (Sglang, "SGLang's per-request details"),
    (Trtllm, "TensorRT-LLM's per-request counts"),
    (Metrics, "/metrics, before and after"),
];

#[track_caller]
fn recorded(server: &Server, prompts: usize, flags: &str) -> (Vec<Value>, String) {
    let sandbox = with_prompts(prompts);
    let text = record(&sandbox, &server.url, flags);
    (rows(&sandbox), text)
}

#[test]
fn exact_sources_are_named_and_give_the_script() {
    for (kind, name) in EXACT {
        let (rows, text) = recorded(&kind.engine().serve(), 3, "");
        assert_says(&text, &format!("Counts come from {name}"));
        // 13 + 15 + 17 tokens accepted in 8 + 9 + 10 rounds.
        assert_says(&text, "Recorded 3 requests to run.jsonl; in all, 2.67 tokens per round");
        assert_scripted(&rows, 3);
        assert_eq!(column(&rows, "prompt_tokens"), json!([20, 30, 40]), "{kind:?}");
        assert_eq!(column(&rows, "output_tokens"), json!([22, 25, 28]), "{kind:?}");
        for (number, row) in rows.iter().enumerate() {
            assert_eq!(row["per_position"], positions_of(&script(number)), "{row}");
            assert!(["estimated", "segment", "flags"].iter().all(|key| row[key].is_null()), "{row}");
            assert!(row["ttft_s"].as_f64().unwrap() <= row["e2e_s"].as_f64().unwrap());
        }
    }
}

#[test]
fn merged_chunks_do_not_change_exact_counts() {
    for (kind, _) in EXACT {
        let (rows, _) = recorded(&Engine { merges: true, ..kind.engine() }.serve(), 2, "");
        assert_scripted(&rows, 2);
        // Its rounds are then worked out from the depth.
        assert_eq!(rows[0]["estimated"] == true, kind == LlamaCpp);
    }
}

#[test]
fn events_may_be_split_anywhere_or_arrive_together() {
    for size in [1, 7, usize::MAX] {
        let server = LlamaCpp.engine().serve_with(move |_, events, out| {
            let text: String = events.iter().map(|it| format!(": ping\r\n\r\ndata:{it}\r\n\r\n")).collect();
            out.open_stream();
            text.as_bytes().chunks(size).for_each(|piece| out.piece(piece));
            out.done();
            true
        });
        assert_scripted(&recorded(&server, 1, "--warmup 0").0, 1);
    }
}

#[test]
fn drafts_of_varying_length_are_not_taken_for_merged_rounds() {
    let server = LlamaCpp.engine().serve_with(|request, _, out| {
        out.stream(&LlamaCpp.engine().play(request, &[(1, 1), (1, 0), (3, 2), (1, 1), (2, 2)]));
        true
    });
    let row = &recorded(&server, 1, "").0[0];
    assert_eq!((counts(row), &row["per_position"]), (json!([5, 8, 6]), &json!([4, 2, 0])));
    assert!(row["depth"].is_null() && row["estimated"].is_null());
}

#[test]
fn tensorrt_llms_mean_gives_rounds_and_accepted() {
    let server = TrtllmMean.engine().serve();
    let (rows, _) = recorded(&server, 2, "");
    assert_eq!([column(&rows, "rounds"), column(&rows, "accepted")], [json!([8, 9]), json!([13, 15])]);
    assert_eq!(server.chats().len(), 4, "one refused, the warm-up and two prompts");
}

#[test]
fn chunks_give_estimates() {
    let (rows, text) = recorded(&Chunks.engine().serve(), 1, "--depth 3");
    assert_says(&text, "so they are estimates");
    assert_eq!((counts(&rows[0]), &rows[0]["estimated"]), (json!([8, null, 13]), &json!(true)));
    assert_eq!(rows[0]["per_position"], positions_of(&script(0)));

    // Two rounds in a chunk that one round could have filled cannot be distinguished; in a larger one they can.
    assert_eq!(
        counts(&recorded(&Engine { merges: true, ..Chunks.engine() }.serve(), 1, "").0[0]),
        json!([7, null, 14])
    );
    let server = Chunks.engine().serve_with(|_, events, out| {
        out.stream(&[&events[..2], &events[3..]].concat());
        true
    });
    assert_eq!(counts(&recorded(&server, 1, "--depth 3").0[0]), json!([8, null, 13]));
}

/// Each chat request adds the scripts that `counted` gives to the counters.
fn metrics_server(counted: fn(usize) -> Vec<Vec<usize>>) -> Server {
    let served = Mutex::new(Vec::<Vec<usize>>::new());
    Server::start(move |request, out| {
        let mut served = served.lock().unwrap();
        if request.path != CHAT {
            return out.reply(200, "", &exposition(&served.concat(), served.len()));
        }
        served.extend(counted(number(request)));
        out.stream(&Metrics.engine().events(request));
    })
}

#[test]
fn other_traffic_on_the_counters_is_flagged() {
    let server = metrics_server(|number| vec![script(number); if number == 1 { 2 } else { 1 }]);
    let (rows, text) = recorded(&server, 3, "");
    assert_eq!(column(&rows, "flags"), json!([null, "other_traffic", null]));
    assert_eq!(counts(&rows[2]), counts_of(&script(2)));
    assert_says(&text, "1 request flagged for other traffic");
}

#[test]
fn counters_that_miss_a_request_do_not_make_it_a_baseline() {
    let server = metrics_server(|number| vec![script(number); usize::from(number == 0)]);
    let (rows, text) = recorded(&server, 2, "");
    assert_eq!(column(&rows, "counts_from"), json!(["metrics", "chunks"]));
    assert_eq!(column(&rows, "accepted"), json!([13, 15]));
    assert_says(&text, "so they are estimates");
}

#[test]
fn a_server_that_drafts_nothing_is_a_baseline() {
    for kind in [LlamaCpp, Sglang, TrtllmMean, Chunks] {
        let (rows, text) = recorded(&Engine { drafts: false, ..kind.engine() }.serve(), 2, "--warmup 0");
        assert_eq!(text.matches("The server drafted nothing").count(), 1, "{kind:?}: {text}");
        assert!(rows.iter().all(|row| counts(row) == json!([null, 0, 0]) && row["output_tokens"] == 21));
    }
}

#[test]
fn reasoning_and_answer_are_counted_apart() {
    for (kind, _) in EXACT {
        for text in [Text::Tags, Text::Field("reasoning"), Text::Field("reasoning_content")] {
            let (rows, _) = recorded(&Engine { text, ..kind.engine() }.serve(), 1, "");
            let script = script(0);
            let (reasoning, answer) = script.split_at(REASONING_ROUNDS);
            assert_eq!(column(&rows, "segment"), json!(["reasoning", "answer"]), "{kind:?} {text:?}");
            assert_eq!([counts(&rows[0]), counts(&rows[1])], [counts_of(reasoning), counts_of(answer)]);
            assert_eq!(column(&rows, "output_tokens"), json!([11, 11]));
            if matches!(kind, LlamaCpp | VllmDetailed) {
                assert_eq!(
                    column(&rows, "per_position"),
                    json!([positions_of(reasoning), positions_of(answer)])
                );
                assert_eq!(column(&rows, "basis"), json!([null, null]));
            } else {
                assert_eq!(column(&rows, "basis"), json!(["estimated", "estimated"]));
            }
        }
    }
}

#[test]
fn looping_output_is_flagged() {
    let (rows, text) = recorded(&Engine { text: Text::Looping, ..Sglang.engine() }.serve(), 2, "");
    assert_eq!(column(&rows, "flags"), json!(["looping", "looping"]));
    assert_says(&text, "2 requests flagged for looping output");
}

#[test]
fn requests_overlap_as_asked() {
    // No reply comes until three requests are waiting.
    let barrier = Barrier::new(3);
    let server = VllmSummary.engine().serve_with(move |_, _, _| {
        barrier.wait();
        false
    });
    let (rows, _) = recorded(&server, 6, "--concurrency 3 --warmup 0 --timeout 30 --retries 0");
    assert_scripted(&rows, 6);
    assert!(rows.iter().all(|row| row["batch"] == 3));

    let (rows, text) = recorded(&Metrics.engine().serve(), 2, "--concurrency 2");
    assert_eq!(column(&rows, "counts_from"), json!(["chunks", "chunks"]));
    assert_says(&text, "only with --concurrency 1");
}

#[test]
fn a_proxy_may_hide_every_other_route() {
    let server = Server::start(|request, out| match request.path.strip_prefix("/team") {
        Some(CHAT) => out.stream(&Sglang.engine().events(request)),
        _ => out.reply(403, "", "<html>Forbidden</html>"),
    });
    for ending in ["", "/", "/v1", "/v1/", CHAT] {
        let sandbox = with_prompts(1);
        record(&sandbox, &format!("{}/team{ending}", server.url), "");
        assert_scripted(&rows(&sandbox), 1);
    }
}

#[test]
fn options_reach_the_request_and_the_rows() {
    let server = Sglang.engine().serve();
    let flags = r#"--config c --model big --max-tokens 77 --temperature 0.7 --seed 5 --repeats 2 --warmup 2 --extra {"top_k":9}"#;
    let (rows, _) = recorded(&server, 1, flags);
    let sent = &server.chats()[2..];
    assert_eq!(column(sent, "seed"), json!([5, 6]));
    for (key, value) in
        [("model", json!("big")), ("max_tokens", json!(77)), ("temperature", json!(0.7)), ("top_k", json!(9))]
    {
        assert_eq!(sent[1][key], value);
    }
    assert_eq!(column(&rows, "request"), json!(["p0-r1", "p0-r2"]));
    assert!(rows[0]["config"] == "c" && rows[0]["max_tokens"] == 77 && rows[0]["model"] == "big");
}

#[test]
fn recordings_make_a_report() {
    let (sandbox, engine) = (with_prompts(8), Engine { text: Text::Tags, ..LlamaCpp.engine() });
    record(&sandbox, &engine.serve().url, "-o runs/on.csv");
    record(&sandbox, &Engine { drafts: false, ..engine }.serve().url, "-o runs/off.jsonl");
    let report = sandbox.report(&["runs", "--strict"]);
    // The scripts hold 8 × 8 + 28 rounds, which accept 8 × 13 + 2 × 28 tokens.
    assert_near(&report.config("on")["tokens_per_round"], 1.0 + 160.0 / 92.0, 1e-6);
    // Each token after the first takes 10 ms.
    ["on", "off"]
        .iter()
        .for_each(|name| assert_near(&report.config(name)["decode_tokens_per_s"], 100.0, 1e-3));
    assert_says(&report.markdown, "reasoning");
    assert!(!report.html.contains("someone"), "the model's path names its owner");
}
