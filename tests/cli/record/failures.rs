//! Servers that fail, stall or break off.

use std::thread::sleep;
use std::time::Duration;

use super::engine::Kind::*;
use super::engine::number;
use super::http::Connection;
use super::*;

const AT_ONCE: &str = "Retry-After: 0\r\n";

#[test]
fn busy_servers_are_tried_again() {
    let server = Sglang.engine().serve_with(|request, _, out| {
        [429, 500, 503].get(request.index).map(|&code| out.reply(code, AT_ONCE, "busy")).is_some()
    });
    let sandbox = with_prompts(2);
    assert_says(&record(&sandbox, &server.url, ""), "after 3 retries");
    assert_scripted(&rows(&sandbox), 2);
}

#[test]
fn a_reply_that_breaks_off_is_never_counted() {
    type Fault = fn(&[Value], &mut Connection);
    let faults: [(Fault, &str); 6] = [
        (
            |_, out| out.events(&[json!({"error": {"message": "engine dead", "code": 500}})]),
            "mid-stream: engine dead",
        ),
        (|_, out| out.piece("error: {\"message\":\"no slot\"}\n\n"), "mid-stream: no slot"),
        (
            |_, out| out.events(&[json!({"choices": [{"delta": {}, "finish_reason": "abort"}]})]),
            "ended before",
        ),
        (|_, out| out.piece("data: {\"choi\n\n"), "inside an event"),
        (|_, out| out.close_stream(), "ended before"),
        // All but the chunk with the counts.
        (
            |rest, out| {
                out.events(&rest[..rest.len() - 1]);
                out.close_stream();
            },
            "ended before",
        ),
    ];
    for (fault, words) in faults {
        let server = VllmSummary.engine().serve_with(move |request, events, out| {
            if request.index == 0 {
                out.open_stream();
                out.events(&events[..4]);
                fault(&events[4..], out);
                out.done();
            }
            request.index == 0
        });
        let sandbox = with_prompts(2);
        let text = record(&sandbox, &server.url, "--warmup 0 --retries 0");
        assert_says(&text, words);
        assert_says(&text, "1 request failed");
        assert_eq!(column(&rows(&sandbox), "prompt"), json!(["p1"]));
        record(&sandbox, &server.url, "");
        assert_scripted(&rows(&sandbox), 2);
    }
}

#[test]
fn a_dropped_connection_is_tried_again() {
    let server = Metrics.engine().serve_with(|request, events, out| {
        if request.index == 1 {
            out.open_stream();
            out.events(&events[..4]);
        }
        request.index == 1
    });
    let sandbox = with_prompts(1);
    assert_says(&record(&sandbox, &server.url, ""), "after 1 retry");
    assert_scripted(&rows(&sandbox), 1);
}

#[test]
fn a_slow_reply_is_waited_for_and_timed() {
    let server = Sglang.engine().serve_with(|_, events, out| {
        out.open_stream();
        for part in [&events[..1], &events[1..3], &events[3..]] {
            out.events(part);
            sleep(Duration::from_millis(100));
        }
        out.done();
        true
    });
    let sandbox = with_prompts(1);
    record(&sandbox, &server.url, "--warmup 0");
    let rows = rows(&sandbox);
    assert_scripted(&rows, 1);
    // The chunk with the role is no token.
    assert!(rows[0]["ttft_s"].as_f64() >= Some(0.1) && rows[0]["e2e_s"].as_f64() >= Some(0.3), "{}", rows[0]);
}

#[test]
fn a_stalled_reply_times_out() {
    for has_begun in [false, true] {
        let server = Sglang.engine().serve_with(move |_, events, out| {
            if has_begun {
                out.open_stream();
                out.events(&events[..3]);
            }
            out.stall();
            true
        });
        let sandbox = with_prompts(1);
        let text = refusal(&sandbox, &server.url, "--warmup 0 --retries 0 --timeout 0.3");
        assert_says(&text, "timeout");
        assert_says(&text, "nothing was recorded: 1 request failed");
        assert!(!sandbox.path(OUT).exists());
    }
}

#[test]
fn bad_prompts_fail_alone_and_a_dead_server_stops_the_run() {
    let failing = |code| {
        Sglang.engine().serve_with(move |request, _, out| {
            (1..8).contains(&number(request)).then(|| out.reply(code, AT_ONCE, "no")).is_some()
        })
    };
    let (sandbox, server) = (with_prompts(9), failing(400));
    assert_says(&record(&sandbox, &server.url, ""), "7 requests failed");
    assert_eq!(column(&rows(&sandbox), "prompt"), json!(["p0", "p8"]));
    assert_eq!(server.chats().len(), 10, "a 400 is not tried again");

    let sandbox = with_prompts(9);
    assert_says(&refusal(&sandbox, &failing(502).url, ""), "stopped early (HTTP 502");
    assert_eq!(column(&rows(&sandbox), "prompt"), json!(["p0"]));
}

#[test]
fn what_cannot_be_counted_is_refused() {
    let impossible = VllmSummary.engine().serve_with(|request, _, out| {
        out.stream(&VllmSummary.engine().play(request, &[(1, 3), (1, 3)]));
        true
    });
    let whole = Chunks.engine().serve_with(|_, _, out| {
        out.reply(200, "", r#"{"choices":[{"message":{"content":"hello"}}]}"#);
        true
    });
    for (server, flags, words) in [
        (impossible, "", "more tokens accepted than drafted"),
        (whole, "", "not an event stream"),
        (LlamaCpp.engine().serve(), "--depth 2", "--depth is 2, but the server drafts 3"),
        (VllmSummary.engine().serve(), "--depth 4", "--depth is 4, but the server drafts 3"),
    ] {
        assert_says(&refusal(&with_prompts(1), &server.url, flags), words);
    }
}

#[test]
fn bad_prompts_and_flags_are_refused_before_any_request() {
    let (sandbox, server) = (with_prompts(1), Sglang.engine().serve());
    assert_says(&refusal(&sandbox, &server.url, r#"--extra {"n":2}"#), "`n` is set by draftfit");
    for (prompts, words) in
        [("{\"prompt\":\"a\"}\nb\n", "line 2: not JSON"), ("{}", "line 1: expected"), ("", "no prompts")]
    {
        assert_says(&refusal(sandbox.write("prompts.jsonl", prompts), &server.url, ""), words);
    }
    assert!(server.requests().is_empty());
}

#[test]
fn a_refusal_in_mid_stream_fails_once_and_the_run_goes_on() {
    let server = Sglang.engine().serve_with(|request, _, out| {
        (number(request) < 4)
            .then(|| out.stream(&[json!({"error": {"message": "too long", "code": 400}})]))
            .is_some()
    });
    let sandbox = with_prompts(5);
    assert_says(&record(&sandbox, &server.url, "--warmup 0"), "4 requests failed");
    assert_eq!((server.chats().len(), column(&rows(&sandbox), "prompt")), (5, json!(["p4"])));
}

#[test]
fn the_third_failure_in_a_row_is_the_last_request() {
    let server = Sglang.engine().serve_with(|_, _, out| {
        out.reply(503, "", "down");
        true
    });
    refusal(&with_prompts(9), &server.url, "--warmup 0 --retries 0");
    assert_eq!(server.chats().len(), 3);
}

#[test]
fn a_stream_may_be_written_in_any_way_that_its_standard_allows() {
    for end in ["\r", "\r\n", "\n"] {
        let server = Sglang.engine().serve_with(move |_, events, out| {
            out.open_stream();
            out.piece("\u{feff}");
            for event in events {
                let lines = format!("{event:#}").replace('\n', &format!("{end}data: "));
                out.piece(format!("data: {lines}{end}{end}"));
            }
            out.done();
            true
        });
        let sandbox = with_prompts(1);
        record(&sandbox, &server.url, "--warmup 0 --retries 0");
        assert_scripted(&rows(&sandbox), 1);
    }
}
