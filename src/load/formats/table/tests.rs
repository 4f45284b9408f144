use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::format::confidence;
use super::reading::read;
use crate::dataset::{Basis, Covers, Details, Observation, Readings, Segment, Source};
use crate::limits::HEAD_BYTES;
use crate::load::export::{Syntax, write};
use crate::load::format::Confidence;
use crate::load::json::NOT_JSON;
use crate::load::rows::parallel::PIECE_BYTES;
use crate::load::schema::columns::Columns;

use crate::load::schema::text::short_hash;

fn try_read(text: &str, renames: &[(&str, &str)]) -> Result<Readings, String> {
    let columns =
        Columns::new(&Vec::from_iter(renames.iter().map(|&(ours, theirs)| (ours.into(), theirs.into()))))?;
    match confidence(text, &columns) {
        Confidence::No => return Err("no table".into()),
        Confidence::Lacking(reason) => return Err(reason),
        Confidence::Shown(_) => {}
    }
    let mut readings = Readings::default();
    let source = readings.add_source(Source::default());
    read(text.as_bytes(), &columns, source, &mut readings, PIECE_BYTES).map(|()| readings)
}

fn table(text: &str) -> Readings {
    try_read(text, &[]).unwrap_or_else(|reason| panic!("{reason}\n{text}"))
}

fn written(readings: &Readings, syntax: Syntax) -> String {
    let mut bytes = Vec::new();
    write(readings, syntax, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

/// Each skipped line with its reason.
fn skips(readings: &Readings) -> Vec<(u32, &str)> {
    let skipped = readings.sources[0].skipped.iter();
    let mut lines: Vec<_> =
        skipped.flat_map(|it| it.lines.iter().map(|&line| (line, &it.reason[..]))).collect();
    lines.sort();
    lines
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let clean = "config,rounds,accepted,decode_s\na,1200,2100,1.5\nb,10,20,12.25\n";
    let saved = [
        clean,
        "Config\tRounds\tAccepted\tDecode (s)\na\t1200\t2100\t1.5\nb\t10.0\t20\t12.25",
        "sep=;\nconfig;rounds;accepted;decode_s\na;1.200;2 100;1,5\n;;;\nb;10;20;12,25\n",
        "Rounds accepted by config\n\nconfig,rounds,accepted,decode_ms,\na,\"1,200\",2100,1500,\n\nb,10,20,12250,\nTotal,1210,2120,13750,\n",
        "config, rounds, accepted, decode_s\n\"a\", 1200, 2100, 1.5 s\nconfig, rounds, accepted, decode_s\nb, 10, \"20\", 12250ms\n",
        "Results:\n\n| config | rounds | accepted | decode_s |\n|---+---+---+---|\n| a | 1,200 | 2,100 | 1.5 |\n| b | 10 | 20 | 12.25 |\n\nThanks!\n",
        "config  rounds  accepted  decode_s\na       1200    2100      1.5\nb       10      20        12.25\n",
        "{\"config\":\"a\",\"rounds\":1200,\"accepted\":2100,\"decode_s\":1.5,\"ttft_s\":NaN}\n\n{\"decode_s\":12.25,\"config\":\"\\u0062\",\"num_drafts\":\"10\",\"accepted\":2e1}\n",
        "```json\n[\n {\"config\": \"a\", \"rounds\": 1200,\n \"accepted\": 2100, \"decode_s\": 1.5, \"text\": \"}\\\"\"},\n {\"config\": \"b\", \"rounds\": 10, \"accepted\": 20, \"decode_s\": 12.25}\n]\n```",
    ];
    for text in saved {
        let readings = table(text);
        assert_eq!(written(&readings, Syntax::Csv), clean, "{text}");
        assert!(readings.sources[0].skipped.iter().all(|skipped| !skipped.bad), "{text}");
    }
}

#[test]
fn missing_counts_are_worked_out() {
    // Rounds, drafted, accepted, and whether any is an estimate.
    let cases = [
        ("accepted,output_tokens\n6,11", (Some(4), None, Some(6), false)),
        ("accepted,drafted,depth,output_tokens\n8,12,3,11", (Some(4), Some(12), Some(8), false)),
        ("accepted,drafted,depth\n6,12,3", (Some(4), Some(12), Some(6), false)),
        ("accepted,drafted,depth\n6,11,3", (Some(4), Some(11), Some(6), true)),
        ("accepted,drafted\n6,11", (None, Some(11), Some(6), false)),
        ("accepted,rounds,depth\n6,4,3", (Some(4), Some(12), Some(6), false)),
        ("depth,decode_s\n0,1.5", (None, Some(0), Some(0), false)),
        ("tokens_per_round,rounds\n2.5,4", (Some(4), None, Some(6), true)),
        ("tokens_per_round,output_tokens\n2.5,11", (Some(4), None, Some(6), true)),
        ("acceptance_rate,drafted\n31.9%,1000", (None, Some(1000), Some(319), true)),
        ("acceptance_rate,drafted\n31.9,1000", (None, Some(1000), Some(319), true)),
        ("accept_pct,depth,output_tokens\n50,3,11", (Some(4), Some(12), Some(6), true)),
        ("per_position,rounds\n3;2;1,4", (Some(4), None, Some(6), false)),
        ("spec_verify_ct,completion_tokens\n4,11", (Some(4), None, Some(6), true)),
        ("accepted,output_tokens,covers,batch\n12,22,batch,2", (Some(8), None, Some(12), false)),
    ];
    for (text, expected) in cases {
        let row = &table(text).observations[0];
        assert_eq!(
            (row.rounds.get(), row.drafted.get(), row.accepted.get(), row.estimated),
            expected,
            "{text}"
        );
    }
}

#[test]
fn a_ratio_with_no_count_is_only_stated() {
    let row = &table("nmax,accept_pct,decode_tok_s\n2,75,40.5").observations[0];
    assert_eq!((row.accepted.get(), row.decode_s.get()), (None, None));
    assert_eq!(
        (row.details().stated_acceptance_rate, row.details().stated_tokens_per_s),
        (Some(0.75), Some(40.5))
    );
}

#[test]
fn a_time_beats_a_speed() {
    let text = "draft_n,draft_n_accepted,predicted_n,predicted_ms,TPOT (ms),predicted_per_second,prompt_n,cache_n\n\
                12,6,11,80,1,inf,8,12\n12,6,11,,20,,8,\n12,6,11,,,40,8,0";
    let rows: Vec<_> =
        table(text).observations.iter().map(|row| (row.decode_s.get(), row.prompt_tokens.get())).collect();
    assert_eq!(rows, [(Some(0.08), Some(20)), (Some(0.2), Some(8)), (Some(0.25), Some(8))]);
}

#[test]
fn a_row_with_a_time_and_no_counts_is_kept_as_it_stands() {
    let readings = table("config,rounds,accepted,decode_s\noff,,,2\non,,,1\non,4,6,1");
    let accepted: Vec<_> = readings.observations.iter().map(|row| (row.line, row.accepted.get())).collect();
    assert_eq!(accepted, [(2, None), (3, None), (4, Some(6))]);
    assert_eq!(skips(&readings), []);
}

#[test]
fn bad_rows_are_located() {
    let readings =
        table("title\nconfig,drafted,accepted\n\"a\nb\",9,x\n\n\nc,9,10\nd,9\ne,9,-1\nf,9,1.5\ng,9,3\n");
    let expected = [
        (3, "`accepted` is not a number"),
        (7, "more tokens accepted than drafted"),
        (8, "the row has fewer cells than the header; it may be cut short"),
        (9, "`accepted` is negative"),
        (10, "`accepted` is not a whole number"),
    ];
    assert_eq!(skips(&readings), expected);
    let readings = table("{\"rounds\":4,\"accepted\":6}\n[1]\n{\"rounds\":4,\"acc");
    assert_eq!(skips(&readings), [(2, NOT_JSON.reason()), (3, NOT_JSON.reason())]);
}

#[test]
fn what_would_be_a_guess_is_refused() {
    let cases = [
        (
            "draft_n,drafted,accepted\n9,9,1\n8,9,1",
            "differ on line 3; pick one, as in `--column drafted=drafted`",
        ),
        ("rounds;accepted;decode_s\n4;6;1,234", "`1,234` in column `decode_s` on line 2"),
        ("rounds,accepted\n4,6\naccepted,rounds\n6,4", "line 3 is a second header"),
        ("rounds,accepted,config\n4,6,\"a\n4,6,b\n", "a quote on line 2"),
        ("rounds,accepted,config\n4,6,\"a\n4,6,b", "a quote on line 2"),
        ("name,n_steps,n_acc\na,4,6", "`--column accepted=n_acc --column rounds=n_steps`"),
    ];
    for (text, expected) in cases {
        let reason = try_read(text, &[]).map(|_| ()).unwrap_err();
        assert!(reason.contains(expected), "{reason}");
    }
    let readings = table("date,rounds,accepted\n01/02/2025,4,6");
    assert_eq!((readings.observations[0].date, readings.findings[0].code), (None, "unread_date"));
}

#[test]
fn a_renamed_column_displaces_ours() {
    let readings = try_read("rounds,N Steps,accepted\n1,4,6", &[("rounds", "n_steps")]).unwrap();
    assert_eq!(written(&readings, Syntax::Csv), "rounds,accepted,tag:rounds\n4,6,1\n");
}

#[test]
fn no_text_is_held() {
    let long = "word ".repeat(20);
    let readings =
        table(&format!("prompt,output,notes,thinking,rounds,accepted\nWrite a poem,Roses,{long},on,4,6"));
    let hash = short_hash("Write a poem");
    assert_eq!(
        written(&readings, Syntax::Csv),
        format!("prompt,rounds,accepted,tag:thinking\n{hash},4,6,on\n")
    );
    assert_eq!(["Write a poem", "Roses", long.trim()].map(|text| readings.strings.find(text)), [None; 3]);
    assert_eq!(short_hash("abc"), "ba7816bf8f01cfea", "the first vector of FIPS 180");
}

const AWKWARD: &[&str] = &[
    "",
    "",
    "a",
    "none",
    "NaN",
    "=1+1",
    "'=x",
    "-1",
    "a,b;c|d",
    "say \"hi\"",
    "two\nlines",
    "Total",
    "# note",
    "rounds",
    "Category",
    "text",
    "tag:x",
    "1,5",
    "é 日本語のプロンプト",
    "[1]",
    "{}",
    "007",
    "a prompt id with spaces",
];

type Words = ([&'static str; 7], Vec<(&'static str, &'static str)>, [usize; 2]);

fn words() -> impl Strategy<Value = Words> {
    let word = || prop::sample::select(AWKWARD);
    let tags = prop::collection::btree_map(word(), word(), 0..3).prop_map(|tags| tags.into_iter().collect());
    (prop::array::uniform7(word()), tags, [0..2usize, 0..3usize])
}

prop_compose! {
    fn measures()(
        counts in prop::array::uniform12(prop::option::of(0..400u32)),
        reals in prop::array::uniform8(prop::option::weighted(0.4, 0.0..3.0f64)),
        per_position in prop::collection::vec(0..50u64, 0..3),
        (segment, basis, covers, estimated, simulated) in (0..3usize, 0..3usize, 0..4usize, any::<bool>(), any::<bool>()),
    ) -> Observation {
        let count = |index: usize| counts[index].map(u64::from);
        let details = Details {
            verified: count(7), cached_tokens: counts[8], max_tokens: counts[5], reasoning_tokens: count(9), events: count(10), sequence: count(11),
            round_ms: reals[4], per_position,
            stated_tokens_per_round: reals[5], stated_acceptance_rate: reals[6], stated_tokens_per_s: reals[7],
            ..Details::default()
        };
        Observation {
            rounds: count(0).into(), drafted: count(1).into(), accepted: count(2).into(), output_tokens: count(3).into(),
            prompt_tokens: counts[4].into(),  batch: counts[6].into(),
            depth: reals[0].map(|depth| depth as f32).into(), decode_s: reals[1].into(), ttft_s: reals[2].into(), e2e_s: reals[3].into(), estimated, simulated,
            segment: [None, Some(Segment::Reasoning), Some(Segment::Answer)][segment],
            basis: [Basis::Counted, Basis::Estimated, Basis::Inferred][basis],
            covers: [Covers::Request, Covers::Batch, Covers::Interval, Covers::Run][covers],
            details: Some(Box::new(details)),
            ..Observation::default()
        }
    }
}

/// A row's labels as text, and the rest of it.
fn spelled_out(readings: &Readings, row: &Observation) -> (Vec<String>, Observation) {
    let mut rest =
        Observation { line: 0, tags: Default::default(), speculation: Default::default(), ..row.clone() };
    let details = rest.details_mut();
    details.if_alone = None;
    let rare = [details.flags.take(), rest.request.take()];
    let labels = [
        &mut rest.config,
        &mut rest.drafter,
        &mut rest.group,
        &mut rest.prompt,
        &mut rest.workload,
        &mut rest.run,
        &mut rest.date,
    ];
    let labels =
        labels.map(Option::take).into_iter().chain(rare).map(|label| readings.text(label).to_owned());
    let pairs = readings.tags.pairs(row.tags).iter();
    let mut tags: Vec<_> = pairs
        .map(|&(key, value)| format!("{}={}", readings.strings.get(key), readings.strings.get(value)))
        .collect();
    tags.sort();
    (labels.chain(tags).collect(), rest)
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() })]

    #[test]
    fn what_is_written_is_read_back(rows in prop::collection::vec((measures(), words()), 1..6)) {
        let mut readings = Readings::default();
        readings.add_source(Source::default());
        for (mut row, (labels, tags, [date, flags])) in rows {
            let labels = labels.map(|text| readings.label(text));
            [row.config, row.drafter, row.group, row.prompt, row.workload, row.run, row.request] = labels;
            row.config = row.config.or(readings.label("unnamed"));
            row.date = readings.label(["", "2025-02-01"][date]);
            row.details_mut().flags = readings.label(["", "tree", "wall_time;looping"][flags]);
            row.tags = readings.tag_set(&tags);
            readings.push(row);
        }
        let all = |readings: &Readings| readings.observations.iter().map(|row| spelled_out(readings, row)).collect::<Vec<_>>();
        for syntax in [Syntax::Csv, Syntax::JsonLines].into_iter().filter(|_| !readings.observations.is_empty()) {
            let text = written(&readings, syntax);
            prop_assert_eq!(all(&table(&text)), all(&readings), "{}", text);
        }
    }

    #[test]
    fn a_damaged_table_never_panics(pieces in prop::collection::vec(prop::sample::select(vec![
        "rounds", "accepted", "depth", "date", "per_position", "tokens_per_round", "output_tokens", ",", ",", ";", "|", "\n", "\n",
        "\"", "{", "}", "[", "]", ":", "\\", "-", "0", "7", "1e30", "18446744073709551615", ".", "é", "%", " ", "NaN",
    ]), 0..40), header in prop::sample::select(vec!["", "rounds,accepted\n", "depth,accept_pct,output_tokens,date\n"])) {
        if let Ok(readings) = try_read(&format!("{header}{}", pieces.concat()), &[]) {
            prop_assert!(readings.observations.iter().all(|row| row.check().is_ok()));
        }
    }
}

/// All that reading a text in pieces of this size gives.
fn in_pieces(text: &str, size: usize) -> String {
    let mut readings = Readings::default();
    let source = readings.add_source(Source::default());
    match read(text.as_bytes(), &Columns::default(), source, &mut readings, size) {
        Err(reason) => reason,
        Ok(()) => {
            let lines = Vec::from_iter(readings.observations.iter().map(|row| row.line));
            let Readings { sources, findings, aliases, .. } = &readings;
            format!("{}{lines:?}{sources:?}{findings:?}{aliases:?}", written(&readings, Syntax::Csv))
        }
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() })]

    #[test]
    fn csv_reads_the_same_wherever_it_is_cut(
        lines in prop::collection::vec(prop::sample::select(vec![
            "a,p1,10,20,1.5,2026-01-02,x", "b,p2,10,21,1.5,soon,y", "c,p1,,,2.5,,", "a,p3,,,2.5,,", "", "# a remark",
            "\"a\",\"p,4\",10,20,1.5,,\"say \"\"x\"\"\"", "a,\"two\nlines\",10,20,1.5,,z", "a,5\" disk,10,20,1.5,,",
            "a,\"p\"5\",10,20,1.5,,", "\u{feff}\"a\",p6,10,20,1.5,,", "a,p7,10", "a,p8,ten,20,1.5,,", "Total,,1,2,3,,",
            "config,prompt,rounds,accepted,decode_ms,date,note",
        ]), 1..40),
        end in prop::sample::select(vec!["", "\n", "\na,\"open", "\na,\"open\nb,p,1,2,3,,\n"]),
        size in 1..200usize,
    ) {
        let text = format!("A \"title\nconfig,prompt,rounds,accepted,decode_ms,date,note\na,p0,5,5,1,,\n{}{end}", lines.join("\n"));
        prop_assert_eq!(in_pieces(&text, size), in_pieces(&text, 1 << 20));
    }

    #[test]
    fn json_lines_read_the_same_wherever_they_are_cut(
        lines in prop::collection::vec(prop::sample::select(vec![
            r#"{"rounds":10,"output_tokens":31,"request":"r1","flags":"tree"}"#, r#"{"rounds":10,"accepted":12}"#,
            r#"{"rounds":10,"output_tokens":25,"gpu":"x","prompt":"What is this?"}"#, r#"{"late":1,"rounds":"#,
            r#"{"num_drafts":10,"output_tokens":21,"date":"soon","gpu":[1]}"#, "// a remark", "",
            r#"{"config":"off","decode_s":1.5,"output_tokens":9}"#,
        ]), 1..40),
        size in 1..200usize,
    ) {
        // Keys beyond the head are met only as the rows are read.
        let first = "{\"rounds\":1,\"output_tokens\":3}\n".repeat(2) + &" ".repeat(HEAD_BYTES as usize) + "\n";
        let text = first + &lines.join("\n");
        prop_assert_eq!(in_pieces(&text, size), in_pieces(&text, 1 << 20));
    }
}
