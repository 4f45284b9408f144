//! Reasoning against answer, on each of the three bases.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde_json::{Value, json};

use crate::findings::table;
use crate::support::*;

fn segment<'a>(report: &'a Report, config: &str, name: &str) -> &'a Value {
    &find(&report.config(config)["by_segment"], &[("name", name)])["tokens_per_round"]
}

#[test]
fn thinking_on_and_off_are_two_modes_in_either_direction() {
    for (on, off) in [(100, 240), (240, 100)] {
        let row = |i: usize| {
            let (mode, accepted) = [("on", on), ("off", off)][i % 2];
            format!("{mode},{mode},p{},4,100,{}", i / 2, accepted + i / 2 - 2)
        };
        let report = report_on(&table("config,thinking,prompt,depth,rounds,accepted", 10, row), &[]);
        assert_says(&report.text, "two modes, not two segments of one response");
        let mode = find(&report.json["thinking_modes"], &[("value", "on")]);
        assert_near(&mode["tokens_per_round"], 1.0 + on as f64 / 100.0, 1e-9);
        assert_eq!(report.effect("segment")["verdict"], "no_data");
    }
}

#[test]
fn segments_of_different_requests_are_called_that() {
    let row = |i: usize| format!("p{i},{},4,100,{}", ["reasoning", "answer"][i % 2], 240 - i % 2 * 140 + i);
    let report = report_on(&table("prompt,segment,depth,rounds,accepted", 16, row), &[]);
    assert_eq!(report.effect("segment")["verdict"], "falls");
    assert_says(&report.text, "different requests, not two segments of one response");
}

#[test]
fn looser_acceptance_gains_in_reasoning_only() {
    // Each response has 2,958 reasoning tokens and 522 of answer: 85% and 15%.
    let row = |i: usize| {
        let (prompt, config) = (i / 4, ["a-strict", "b-loose"][i / 2 % 2]);
        let (segment, tokens, rounds) = match i % 4 {
            0 => ("reasoning", 2958, 1230 + prompt),
            2 => ("reasoning", 2958, 1025 - 2 * prompt),
            _ => ("answer", 522, 200 + prompt),
        };
        format!("{config},p{prompt},p{prompt},{segment},3,{rounds},{},{tokens}", tokens - rounds)
    };
    let report =
        report_on(&table("config,prompt,request,segment,depth,rounds,accepted,output_tokens", 24, row), &[]);
    assert_near(segment(&report, "a-strict", "reasoning"), 2.4, 1e-9);
    assert_near(segment(&report, "b-loose", "reasoning"), 2.9, 1e-9);
    let gain = &report.json["segment_gains"][0];
    assert_near(&gain["reasoning"], 2.9 / 2.4, 1e-9);
    assert!(gain["reasoning"]["low"].as_f64() > Some(1.0));
    assert_near(&gain["answer"], 1.0, 1e-12);
    assert_near(&report.json["segment_mixes"][0]["reasoning_share"], 0.85, 1e-12);
    assert_says(&report.markdown, "also changes the output");
    assert!(!report.markdown.contains("different requests") && !report.markdown.contains("never reached"));
}

#[test]
fn a_short_budget_never_reaches_the_answer_and_later_tokens_are_the_difference() {
    let row = |i: usize| match (i / 2, i % 2) {
        (prompt, 0) => format!("p{prompt},256,256,256,{},{}", 100 + prompt, 155 - prompt),
        (prompt, _) => format!("p{prompt},1024,856,400,{},{}", 248 + 2 * prompt, 607 - 2 * prompt),
    };
    let report =
        report_on(&table("prompt,max_tokens,output_tokens,reasoning_tokens,rounds,accepted", 10, row), &[]);
    assert_says(&report.markdown, "5 of 10 requests never reached the answer");
    assert_says(&report.markdown, "because the token budget ran out");
    let later = &report.json["later_tokens"][0];
    assert_near(&later["earlier"], 255.0 / 102.0, 1e-9);
    assert_near(&later["later"], 600.0 / 150.0, 1e-9);
}

/// A bench2 request with rounds of 2 tokens, then rounds of 4, 20 ms apart.
fn stream(id: usize, reasoning_rounds: usize, answer_rounds: usize) -> String {
    let rounds = reasoning_rounds + answer_rounds;
    let accepted = reasoning_rounds + 3 * answer_rounds;
    let seconds = |event: usize| 0.3 + 0.02 * event as f64;
    let spec = json!({"rounds": rounds, "proposed_tokens": 4 * rounds, "accepted_tokens": accepted});
    let request = json!({
        "type": "request", "run_id": format!("r{id}"), "request_index": 0, "prompt_sha256": format!("p{id}"),
        "reasoning_tokens": 1 + 2 * reasoning_rounds, "answer_tokens": 4 * answer_rounds,
        "step_events": rounds + 1, "step_times_ms": (0..=rounds).map(|it| 1000.0 * seconds(it)).collect::<Vec<_>>(),
        "first_by_kind_s": {"reasoning": seconds(0), "answer": seconds(reasoning_rounds + 1)},
        "last_by_kind_s": {"reasoning": seconds(reasoning_rounds), "answer": seconds(rounds)},
    });
    format!(
        "{}\n{request}\n",
        json!({"type": "run", "run_id": format!("r{id}"), "config_label": "c", "spec": spec})
    )
}

#[test]
fn stream_timing_gives_the_split_also_after_export() {
    let sandbox = Sandbox::new();
    // The first request never answers.
    sandbox.write("runs.jsonl", (0..9).map(|id| stream(id, 60 + id, 10 * id)).collect::<String>());
    sandbox.ok(&["export", "runs.jsonl", "-o", "table.csv"]);
    for input in ["runs.jsonl", "table.csv"] {
        let report = sandbox.report(&[input]);
        assert_near(segment(&report, "c", "reasoning"), 2.0, 1e-9);
        assert_near(segment(&report, "c", "answer"), 4.0, 1e-9);
        assert_eq!(report.effect("segment")["basis"], "estimated");
        assert_says(&report.text, "estimated from stream timing");
        assert_says(&report.markdown, "1 of 9 requests never reached the answer");
        assert_eq!(report.json["findings"], json!([]));
    }
}

#[test]
#[ignore = "needs an optimised build"]
fn the_inferred_split_covers_a_simulated_truth() {
    const TRIALS: usize = 400;
    const PROMPTS: usize = 16;
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut uniform = || f64::from(random.next_u32()) / f64::from(u32::MAX);
    // Reasoning yields 2.4 and answers 3.3; a prompt needs up to 20% more or fewer rounds in each.
    let row = |i: usize| {
        let (reasoning, answer) = ((50.0 + 950.0 * uniform()).round(), (50.0 + 550.0 * uniform()).round());
        let shared = 0.85 + 0.3 * uniform();
        let rounds = [reasoning / 2.4, answer / 3.3].map(|it| it * (shared - 0.05 + 0.1 * uniform()));
        let (rounds, all) = ((rounds[0] + rounds[1]).round(), reasoning + answer);
        format!("g{},p{i},5,{reasoning},{all},{rounds},{}", i / PROMPTS, all - rounds)
    };
    let header = "group,prompt,depth,reasoning_tokens,output_tokens,rounds,accepted";
    let rows = table(header, TRIALS * PROMPTS, row);
    let rows: Vec<_> = rows.lines().skip(1).collect();
    let (mut covered, mut fitted) = ([0; 3], 0);
    for batch in rows.chunks(20 * PROMPTS) {
        let report = report_on(&table(header, batch.len(), |i| batch[i].into()), &["--resamples", "199"]);
        assert_eq!(report.effect("segment")["basis"], "inferred");
        for mix in items(&report.json["segment_mixes"]).iter().filter(|mix| !mix["inferred"].is_null()) {
            let effect = find(
                &report.json["effects"],
                &[("term", "segment"), ("group", mix["group"].as_str().unwrap())],
            );
            let truths = [
                (&mix["inferred"]["reasoning"], 2.4),
                (&mix["inferred"]["answer"], 3.3),
                (&effect["span"]["ratio"], 3.3 / 2.4),
            ];
            for (count, (it, truth)) in covered.iter_mut().zip(truths) {
                *count +=
                    usize::from(it["low"].as_f64() <= Some(truth) && Some(truth) <= it["high"].as_f64());
            }
            fitted += 1;
        }
    }
    println!("{covered:?} of {fitted}");
    assert!(fitted >= TRIALS * 3 / 4, "only {fitted} were fitted");
    assert!(
        covered.iter().all(|&count| (0.93..=0.98).contains(&(count as f64 / fitted as f64))),
        "{covered:?} of {fitted}"
    );
}

#[test]
fn the_inferred_split_is_refused_without_a_mix_of_its_own() {
    for (step, reason) in [(0, "barely varies"), (500, "is correlated with the workload")] {
        let row =
            |i: usize| format!("p{i},w{},{},1000,{},{}", i % 2, 200 + i % 2 * step + i, 400 + i, 599 - i);
        let report =
            report_on(&table("prompt,workload,reasoning_tokens,output_tokens,rounds,accepted", 20, row), &[]);
        assert_eq!(report.effect("segment")["verdict"], "cannot_tell");
        assert_says(&report.text, reason);
    }
}

fn case(name: &str) -> Report {
    report(&[&fixture(&format!("cases/own-files/{name}.csv"))])
}

fn rate<'a>(report: &'a Report, name: &str) -> &'a Value {
    &find(&report.json["configs"][0]["by_segment"], &[("name", name)])["acceptance_rate"]
}

#[test]
fn tiny_answers_do_not_reverse_the_verdict() {
    let report = case("01-short-answer-segments");
    assert_near(rate(&report, "answer"), 1.0, 1e-12);
    assert_near(rate(&report, "reasoning"), 1092.0 / 1420.0, 1e-12);
    let effect = report.effect("segment");
    assert_eq!((&effect["verdict"], &effect["cells_too_short"]), (&json!("cannot_tell"), &json!(7)));
    assert_says(&report.text, "7 segments of under 16 tokens");
}

#[test]
fn segments_are_read_from_columns_and_without_rounds() {
    for name in ["18-wide-thinking-answer-columns", "19-segments-without-rounds"] {
        let report = case(name);
        assert_near(rate(&report, "reasoning"), 975.0 / 1800.0, 1e-12);
        assert_near(rate(&report, "answer"), 555.0 / 600.0, 1e-12);
        assert_eq!(report.effect("segment")["verdict"], "rises", "{name}");
        assert_eq!(report.json["configs"][0]["observations"], 6);
        assert_says(&report.markdown, "Reasoning always comes first");
    }
}

#[test]
fn columns_for_each_segment_give_what_rows_do() {
    let counts = |i: usize| ([100 + i, 30 + i], [150 + 7 * i, 90 + i]);
    let long = table("prompt,request,depth,segment,rounds,accepted", 12, |i| {
        let (prompt, (rounds, accepted)) = (i / 2, counts(i / 2));
        format!(
            "p{prompt},r{prompt},4,{},{},{}",
            ["reasoning", "answer"][i % 2],
            rounds[i % 2],
            accepted[i % 2]
        )
    });
    let both = table(
        "prompt,depth,Reasoning Rounds,rounds_answer,think_n_accepted,content_accepted_tokens",
        6,
        |i| {
            let (rounds, accepted) = counts(i);
            format!("p{i},4,{},{},{},{}", rounds[0], rounds[1], accepted[0], accepted[1])
        },
    );
    let one = table("prompt,depth,drafted,accepted,thinking_drafted,kept", 6, |i| {
        let (rounds, accepted) = counts(i);
        format!(
            "p{i},4,{},{},{},{}",
            4 * (rounds[0] + rounds[1]),
            accepted[0] + accepted[1],
            4 * rounds[0],
            accepted[0]
        )
    });
    let expected = report_on(&long, &[]);
    let named = both.replacen("prompt,", "config,prompt,", 1).replace("\np", "\ntable,p");
    for wide in [
        report_on(&both, &[]),
        report_on(&named, &[]),
        report_on(&one, &["--column", "thinking_accepted=kept"]),
    ] {
        assert_eq!(wide.json["configs"][0]["by_segment"], expected.json["configs"][0]["by_segment"]);
        assert_eq!(wide.effect("segment"), expected.effect("segment"));
    }
}

#[test]
fn segments_that_do_not_add_up_leave_their_row_whole() {
    let text = "prompt,rounds,accepted,thinking_rounds,thinking_accepted,answer_rounds,answer_accepted\np,10,20,5,5,5,5\n";
    let report = report_on(text, &[]);
    assert_near(&report.json["configs"][0]["tokens_per_round"], 3.0, 1e-12);
    assert_eq!(report.json["configs"][0]["by_segment"], json!([]));
    assert_says(&report.json["sources"].to_string(), "do not add up");
}

#[test]
fn opposite_effects_in_two_workloads_are_named() {
    let row = |i: usize| {
        let (prompt, is_answer) = (i / 2, i % 2);
        let accepted =
            200 + prompt % 7 + is_answer * (prompt % 5) + [[0, 90], [90, 0]][prompt % 2][is_answer];
        format!(
            "p{prompt},{},{},4,100,{accepted}",
            ["code", "chat"][prompt % 2],
            ["reasoning", "answer"][is_answer]
        )
    };
    let report = report_on(&table("prompt,workload,segment,depth,rounds,accepted", 160, row), &[]);
    let effect = report.effect("segment");
    assert_eq!(effect["verdict"], "cannot_tell");
    assert_eq!(find(&effect["by_workload"], &[("workload", "code")])["verdict"], "rises");
    assert_eq!(find(&effect["by_workload"], &[("workload", "chat")])["verdict"], "falls");
    assert_says(&report.text, "depends on the workload");
    assert!(report.has_finding("poor_fit"));
}

#[test]
fn a_drafter_that_skips_steps_gets_tokens_per_step() {
    // Reasoning takes 400 steps, of which 100 draft; an answer takes 100, of which 80 do.
    let row = |i: usize| match (i / 2, i % 2) {
        (prompt, 0) => format!("p{prompt},p{prompt},reasoning,100,400,{},{}", 98 + prompt, 499 + prompt),
        (prompt, _) => format!("p{prompt},p{prompt},answer,80,320,{},{}", 198 + prompt, 298 + prompt),
    };
    let report =
        report_on(&table("prompt,request,segment,rounds,drafted,accepted,output_tokens", 10, row), &[]);
    for (segment, share, tokens) in [(0, 0.25, 1.25), (1, 0.8, 3.0)] {
        let levels = &report.json["configs"][0]["by_segment"][segment];
        assert_near(&levels["steps_drafted"], share, 1e-12);
        assert_near(&levels["tokens_per_step"], tokens, 1e-12);
    }
    assert_says(&report.text, "1.25 and 3.00 tokens per step");
}
