//! Simulated streams, in which the rounds of each segment are known.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde_json::{Value, json};

use crate::dataset::{Basis, Dataset, Segment};
use crate::load::testing::*;

const DEPTH: u64 = 4;
const ROUND_MS: f64 = 20.0;

/// The two rows of a request whose rounds yield `lengths`, and whose first `reasoning` tokens are reasoning.
fn stream(id: &str, lengths: &[u64], reasoning: u64) -> [Value; 2] {
    let rounds = lengths.len() as u64;
    let times: Vec<f64> = (0..=rounds).map(|event| 300.0 + ROUND_MS * event as f64).collect();
    // When each token arrived, in seconds. Prefill sends the first alone.
    let tokens =
        [1].iter().chain(lengths).zip(&times).flat_map(|(&length, ms)| vec![ms / 1000.0; length as usize]);
    let tokens: Vec<f64> = tokens.collect();
    let (thought, said) = tokens.split_at(reasoning as usize);
    let speed = |times: &[f64]| Some((times.len() as f64 - 1.0) / (times.last()? - times.first()?));
    let spec = json!({
        "rounds": rounds, "proposed_tokens": DEPTH * rounds, "accepted_tokens": tokens.len() as u64 - 1 - rounds,
        "accepted_per_position": {"3": 1},
    });
    let request = json!({
        "type": "request", "run_id": id, "request_index": 0, "prompt_sha256": id,
        "reasoning_tokens": thought.len(), "answer_tokens": said.len(),
        "decode_tps": speed(&tokens), "reasoning_decode_tps": speed(thought), "answer_decode_tps": speed(said),
        "step_events": times.len(), "step_gap_ms": {"mean": ROUND_MS}, "step_times_ms": times,
        "first_by_kind_s": {"reasoning": thought.first(), "answer": said.first()},
        "last_by_kind_s": {"reasoning": thought.last(), "answer": said.last()},
    });
    [json!({"type": "run", "run_id": id, "config_label": "c", "spec": spec}), request]
}

/// 60 rounds of 2 reasoning tokens, then 40 rounds of 4 answer tokens.
fn plain(change: impl FnOnce(&mut Value)) -> Dataset {
    let mut rows = stream("r", &[[2; 60].as_slice(), &[4; 40]].concat(), 121);
    change(&mut rows[1]);
    read(&rows)
}

fn read(rows: &[Value]) -> Dataset {
    load_files(&[("a.jsonl", lines(rows))], &[]).unwrap()
}

fn counts(data: &Dataset) -> Vec<[u64; 3]> {
    data.observations.iter().map(|row| totals([row])).collect()
}

fn drop_events(request: &mut Value, every: usize) {
    let times = request["step_times_ms"].as_array().unwrap().iter().enumerate();
    let kept: Vec<_> = times.filter(|(index, _)| index % every != 1).map(|(_, time)| time.clone()).collect();
    (request["step_events"], request["step_times_ms"]) = (json!(kept.len()), json!(kept));
}

#[test]
fn a_clean_stream_gives_each_segments_rounds() {
    let data = plain(|_| {});
    assert_eq!(counts(&data), [[60, 240, 60], [40, 160, 120]]);
    let [reasoning, answer] = &data.observations[..] else { panic!() };
    for (row, segment, tokens, seconds) in
        [(reasoning, Segment::Reasoning, 121, 1.2), (answer, Segment::Answer, 160, 0.8)]
    {
        assert_eq!((row.segment, row.basis, row.estimated), (Some(segment), Basis::Estimated, false));
        assert_eq!((row.output_tokens.get(), data.text(row.request)), (Some(tokens), "r"));
        assert_near(row.decode_s.get().unwrap(), seconds, 1e-9);
    }
    assert_eq!(
        [reasoning, answer].map(|it| (it.details().events, it.details().per_position.len())),
        [(Some(101), 4), (None, 0)]
    );
    assert_eq!(data.findings, []);
}

#[test]
fn a_few_missing_events_are_rescaled_and_many_refused() {
    // 3 of the 60 and 2 of the 40.
    assert_eq!(counts(&plain(|it| drop_events(it, 20))), [[60, 240, 60], [40, 160, 120]]);
    let data = plain(|it| drop_events(it, 17));
    let row = &data.observations[0];
    assert_eq!(counts(&data), [[100, 400, 180]]);
    assert_eq!((row.segment, row.details().events, row.details().round_ms), (None, Some(95), None));
    assert!(finding(&data, "events_merged").unwrap().message.contains("1 run (`r`)"));
}

#[test]
fn speeds_stand_in_for_arrivals_that_are_missing_or_on_another_clock() {
    // 120 tokens at 100 a second and 160 at 159 / 0.78 are 1.2 s and 0.785 s: 60.5 and 39.5 rounds.
    let expected = [[60, 240, 60], [40, 160, 120]];
    assert_eq!(counts(&plain(|it| it["step_times_ms"] = json!(null))), expected);
    assert_eq!(counts(&plain(|it| it["step_times_ms"] = json!((9000..9101).collect::<Vec<_>>()))), expected);
    let data = plain(|it| (it["step_times_ms"], it["answer_decode_tps"]) = (json!(null), json!(null)));
    assert_eq!(
        (counts(&data), data.observations[0].details().reasoning_tokens),
        (vec![[100, 400, 180]], Some(121))
    );
    assert!(data.sources[0].notes[0].contains("not split"));
}

#[test]
fn estimators_that_disagree_are_reported() {
    let data = plain(|it| it["answer_decode_tps"] = json!(100.0));
    assert_eq!(counts(&data), [[60, 240, 60], [40, 160, 120]]);
    assert!(finding(&data, "segment_estimators_disagree").unwrap().message.contains("`r`"));
}

#[test]
fn timing_that_cannot_be_true_splits_nothing() {
    assert_eq!(counts(&plain(|it| it["first_by_kind_s"]["answer"] = json!(0.5))), [[100, 400, 180]]);
    // 250 answer tokens do not fit in 40 rounds of at most 5, nor 30 reasoning tokens fill 60.
    let data = plain(|it| (it["reasoning_tokens"], it["answer_tokens"]) = (json!(31), json!(250)));
    assert_eq!(counts(&data), [[100, 400, 180]]);
}

#[test]
fn a_request_of_one_segment_is_one_row() {
    let alone = [stream("a", &[3; 10], 0), stream("b", &[3; 10], 31)].concat();
    let labels = |data: Dataset| {
        data.observations[..2].iter().map(|it| (it.segment.unwrap(), it.basis)).collect::<Vec<_>>()
    };
    assert_eq!(
        labels(read(&alone)),
        [(Segment::Answer, Basis::Counted), (Segment::Reasoning, Basis::Counted)]
    );
    let mixed = [&alone[..], &stream("c", &[3; 10], 16)].concat();
    assert_eq!(
        labels(read(&mixed)),
        [(Segment::Answer, Basis::Estimated), (Segment::Reasoning, Basis::Estimated)]
    );
}

#[test]
fn random_streams_add_up_exactly_and_recover_both_rates() {
    let mut random = ChaCha8Rng::seed_from_u64(7);
    let (mut rows, mut wholes, mut truth) = (Vec::new(), Vec::new(), [[0.0; 2]; 2]);
    for id in 0..300 {
        let ends = [100 + random.next_u64() % 300, 440 + random.next_u64() % 100];
        let (mut lengths, mut tokens) = (Vec::new(), 1);
        while tokens < ends[1] {
            let segment = usize::from(tokens >= ends[0]);
            let length =
                1 + (0..DEPTH).take_while(|_| random.next_u32() % 100 < [55, 80][segment]).count() as u64;
            truth[segment] = [truth[segment][0] + 1.0, truth[segment][1] + length as f64];
            lengths.push(length);
            tokens += length;
        }
        let [run, request] = stream(&id.to_string(), &lengths, ends[0]);
        let rounds = lengths.len() as u64;
        let seconds = (tokens - 1) as f64 / request["decode_tps"].as_f64().unwrap();
        wholes.push(([rounds, DEPTH * rounds, tokens - 1 - rounds], tokens, seconds));
        rows.extend([run, request]);
    }
    let data = read(&rows);
    let sums = data.observations.chunks(2).map(|pair| {
        let tokens = pair.iter().map(|row| row.output_tokens.get().unwrap()).sum::<u64>();
        (totals(pair), tokens, pair.iter().map(|row| row.decode_s.get().unwrap()).sum::<f64>())
    });
    assert_eq!(sums.collect::<Vec<_>>(), wholes);
    for (segment, [rounds, tokens]) in [Segment::Reasoning, Segment::Answer].into_iter().zip(truth) {
        let [counted, _, accepted] =
            totals(data.observations.iter().filter(|row| row.segment == Some(segment)));
        assert_near((1.0 + accepted as f64 / counted as f64) / (tokens / rounds), 1.0, 0.005);
    }
    assert_eq!(data.findings, []);
}

#[test]
fn any_one_absurd_number_still_counts_the_run_once_or_says_why_not() {
    let text = lines(&stream("r", &[2, 2, 2, 4, 4, 4], 7));
    let starts = text.match_indices([':', ',', '[']).map(|(at, _)| at + 1);
    for start in starts.filter(|&at| text.as_bytes()[at].is_ascii_digit()) {
        let end = start + text[start..].find([',', '}', ']']).unwrap();
        for absurd in ["0", "1", "-1", "1e-320", "999999999999", "1e308", "NaN", "[]"] {
            let changed = format!("{}{absurd}{}", &text[..start], &text[end..]);
            match load_files(&[("a.jsonl", changed.clone())], &[]) {
                Ok(data) => {
                    let run: Value =
                        serde_json::from_str(&changed.lines().next().unwrap().replace("NaN", "null"))
                            .unwrap();
                    let stated =
                        ["rounds", "proposed_tokens", "accepted_tokens"].map(|key| run["spec"][key].as_u64());
                    assert_eq!(
                        totals(&data.observations),
                        stated.map(Option::unwrap_or_default),
                        "{changed}"
                    );
                }
                Err(error) => assert!(error.to_string().contains("a.jsonl:1: "), "{error}"),
            }
        }
    }
}
