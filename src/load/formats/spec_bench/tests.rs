use serde_json::{Value, json};

use crate::dataset::{Dataset, Observation, flag};
use crate::load::testing::*;

fn question(id: u32, lengths: &[u64], tokens: i64) -> Value {
    json!({"question_id": id, "model_id": "m", "choices": [{"new_tokens": [tokens], "accept_lengths": lengths}]})
}

fn answers(rows: &[Value]) -> Result<Dataset, String> {
    load_files(&[("a.jsonl", lines(rows))], &[]).map_err(|error| error.to_string())
}

#[test]
fn lengths_give_rounds_and_positions() {
    let data = load(fixture("spec-bench/drafter.jsonl"), &[]).unwrap();
    let [first, failed_turn, no_time] = &data.observations[..] else { panic!("{:?}", data.observations) };
    // Lengths 4, 1, 3 and 2.
    assert_eq!((first.rounds.get(), first.drafted.get(), first.accepted.get()), (Some(4), None, Some(6)));
    assert_eq!(
        (first.output_tokens.get(), first.decode_s.get(), first.batch.get()),
        (Some(10), Some(0.375), Some(1))
    );
    assert_eq!(first.details().per_position, [3, 2, 1]);
    let labels = [first.config, first.prompt, first.workload, first.date].map(|it| data.text(it));
    assert_eq!(labels, ["toy-drafter", "81", "mt_bench", "2025-01-01"]);
    assert_eq!(tag(&data, first, "category"), "writing");
    assert!(data.has_flag(first, flag::WALL_TIME) && data.has_flag(first, flag::TREE));
    assert_eq!((totals([failed_turn]), failed_turn.decode_s.get()), ([2, 0, 3], Some(0.25)));
    assert_eq!((data.text(no_time.workload), no_time.decode_s.get()), ("qa", None));
    assert_eq!([skipped(&data, "one turn failed"), skipped(&data, "every turn")], [1, 1]);
    assert!(data.strings.find("Dear reader").is_none());
}

#[test]
fn eagle_counts_its_last_index_and_its_baseline_no_tokens() {
    let data = load(fixture("eagle"), &[]).unwrap();
    let [base, _, eagle, other] = &data.observations[..] else { panic!("{:?}", data.observations) };
    assert_eq!(
        (base.rounds.get(), base.output_tokens.get(), base.drafted.get()),
        (Some(16), Some(16), Some(0))
    );
    assert!(!data.has_flag(base, flag::TREE));
    assert_eq!(
        (eagle.rounds.get(), eagle.accepted.get(), eagle.drafted.get()),
        (Some(4 + 2), Some(16 - 6), None)
    );
    assert_eq!([eagle.workload, other.workload].map(|it| data.text(it)), ["writing", "humanities"]);
    let elsewhere = answers(&[question(81, &[2], 2), question(161, &[2], 2)]).unwrap();
    assert_eq!(elsewhere.observations[0].workload, None);
}

#[test]
fn only_a_config_that_never_gains_is_a_baseline() {
    let mut plain = question(1, &[1, 1], 2);
    plain["model_id"] = json!("plain");
    let data = answers(&[question(1, &[1, 1], 2), question(2, &[2], 2), plain]).unwrap();
    assert_eq!(
        data.observations.iter().map(|it| it.drafted.get()).collect::<Vec<_>>(),
        [None, None, Some(0)]
    );
}

#[test]
fn a_few_faults_cost_their_rows_and_many_the_file() {
    let faults = [question(1, &[2], -2), question(2, &[2, 0], 2), question(3, &[2], 5)];
    let sound = [4, 5, 6].map(|id| question(id, &[2], 2));
    let data = answers(&[&faults[..], &sound].concat()).unwrap();
    assert_eq!(["negative", "length of 0", "not add up"].map(|words| skipped(&data, words)), [1; 3]);
    assert_eq!(data.observations.len(), 3);
    let error = answers(&[&faults[..], &sound[..2]].concat()).unwrap_err();
    assert!(error.contains("contradicts itself in 3 of 5 rows") && error.contains("line 2"), "{error}");
}

#[test]
fn an_appended_run_is_kept_apart_and_a_copied_line_is_not() {
    let mut copied = question(1, &[2], 2);
    copied["answer_id"] = json!("x");
    let rows = [copied.clone(), copied, question(2, &[1], 1), question(1, &[5], 5), question(3, &[3], 3)];
    let data = answers(&rows).unwrap();
    let runs: Vec<_> = data.observations.iter().map(|it| data.text(it.run)).collect();
    assert_eq!((runs, skipped(&data, "a copy")), (vec!["pass-1", "pass-1", "pass-2", "pass-2"], 1));
}

#[test]
fn scalars_stand_for_one_turn() {
    let choice =
        json!({"decoding_steps": 4, "new_tokens": 10, "wall_time": 0.5, "accept_lengths": [], "k": 5});
    let file = [("a.jsonl", lines(&[json!({"article_idx": 0, "choices": [choice]})]))];
    let data = load_files(&file, &[("depth", "k")]).unwrap();
    let row = &data.observations[0];
    assert_eq!((totals([row]), data.text(row.prompt), data.text(row.config)), ([4, 0, 6], "0", "a"));
    assert_eq!(row.depth.get(), Some(5.0));
}

fn config<'a>(data: &'a Dataset, part: &str) -> Vec<&'a Observation> {
    data.observations.iter().filter(|row| data.text(row.config).contains(part)).collect()
}

fn speed(rows: &[&Observation]) -> f64 {
    let tokens: u64 = rows.iter().map(|row| row.output_tokens.get().unwrap()).sum();
    tokens as f64 / rows.iter().map(|row| row.decode_s.get().unwrap()).sum::<f64>()
}

#[test]
#[ignore = "needs the corpus"]
fn the_sound_corpus_files_give_their_known_figures() {
    let data = load(corpus("spec-bench/vicuna-480"), &[]).unwrap();
    let [eagle, sps, vanilla] = ["eagle", "sps", "vanilla"].map(|part| config(&data, part));
    let counts = [&eagle, &sps, &vanilla].map(|rows| totals(rows.clone()));
    assert_eq!(counts, [[25_525, 0, 65_817], [36_581, 0, 54_960], [91_878, 0, 0]]);
    assert!(vanilla.iter().all(|row| row.drafted_nothing()));
    assert_near(speed(&eagle) / speed(&vanilla), 2.4325, 5e-5);
    assert_near(speed(&sps) / speed(&vanilla), 1.6316, 5e-5);
    for (task, expected) in [("mt_bench", 3.8436), ("translation", 2.8371), ("math_reasoning", 3.9178)] {
        let [rounds, _, accepted] = totals(eagle.iter().copied().filter(|it| data.text(it.workload) == task));
        assert_near(1.0 + accepted as f64 / rounds as f64, expected, 5e-5);
    }

    let data = load(corpus("spec-bench/eagle-llama2-70b"), &[]).unwrap();
    let [eagle, base] = ["-ea-", "-base-"].map(|part| config(&data, part));
    assert_near(speed(&eagle) / speed(&base), 2.9069, 5e-5);
    assert_eq!([eagle, base].map(totals), [[15_377, 0, 40_291], [48_165, 0, 0]]);

    let data = load(corpus("spec-bench/scalar-fields"), &[]).unwrap();
    assert_eq!((data.observations.len(), totals(&data.observations)), (200, [6071, 0, 44_043]));
}

#[test]
#[ignore = "needs the corpus"]
fn the_defects_in_the_corpus_are_named() {
    let data = load(corpus("spec-bench/repeated-ids"), &[]).unwrap();
    assert_eq!((data.observations.len(), totals(&data.observations)), (19, [2862, 0, 21_260]));

    let data = load(corpus("spec-bench/llama3-defects"), &[]).unwrap();
    assert_eq!((data.observations.len(), totals(&data.observations)), (120, [13_489, 0, 8664]));
    for (file, words) in [
        ("8B.jsonl", "`ERROR`"),
        ("baseline.jsonl", "negative count (323 rows"),
        ("j-3-1.jsonl", "length of 0"),
        ("j-9-6.jsonl", "156 of 161 rows"),
    ] {
        let reason = &data.passed_over.iter().find(|it| it.path.ends_with(file)).unwrap().reason;
        assert!(reason.contains(words), "{reason}");
    }
}
