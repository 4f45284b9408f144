//! Each limit of docs/limits.md is refused by name, within 2 GiB.

use std::fs;
use std::io::Write;

use flate2::{Compression, write::GzEncoder};

use super::*;

const HEADER: &str = "rounds,drafted,accepted\n";
const ROW: &str = "10,30,12\n";
const TOO_PACKED: &str = "unpacks to over the limit of 100 times its size";

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

/// `start`, and then about 4 GiB of `unit`. Gzip files that are joined unpack as one.
fn bomb(start: &str, unit: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("bomb.gz", [gzip(start), gzip(&unit.repeat((1 << 20) / unit.len())).repeat(4096)].concat());
    sandbox
}

fn rows(header: &str, count: usize, labels: impl Fn(usize) -> String) -> String {
    let rows = (0..count).map(|at| format!("{},10,30,{}\n", labels(at), at % 30));
    format!("{header},{HEADER}{}", String::from_iter(rows))
}

#[test]
fn an_archive_that_unpacks_to_gigabytes_is_refused() {
    let mut header = tar::Header::new_ustar();
    header.set_path("big.csv").unwrap();
    header.set_size(4 << 30);
    header.set_cksum();
    let mut start = GzEncoder::new(Vec::new(), Compression::fast());
    start.write_all(header.as_bytes()).unwrap();
    let sandbox = Sandbox::new();
    sandbox.write("bomb.tgz", [start.finish().unwrap(), gzip(&"1".repeat(1 << 20)).repeat(4096)].concat());
    assert_refused(&sandbox, "draftfit report bomb.tgz", "unpacks to is over the limit of 256 MiB");
}

#[test]
fn an_endless_line_is_refused() {
    assert_refused(&bomb(TABLE, "1"), "draftfit report bomb.gz", "a line is over the limit of 32 MiB");
    let json = bomb("{\"rounds\":10,\"accepted\":12}\n{\"note\":\"", "x");
    assert_refused(&json, "draftfit report bomb.gz", "a line is over the limit of 256 MiB");
}

#[test]
#[ignore = "needs an optimised build"]
fn endless_blank_or_idle_lines_are_refused() {
    let log = fs::read_to_string(fixture("engines/vllm/server.log")).unwrap();
    let noise = "INFO 127.0.0.1 - \"GET /health HTTP/1.1\" 200 OK\n";
    assert_refused(&bomb("", "\n"), "draftfit report bomb.gz", "first 256 KiB are blank");
    for (start, unit) in [(TABLE, "\n"), (TABLE, "\r"), ("", noise), (&log, noise)] {
        assert_refused(&bomb(start, unit), "draftfit report bomb.gz", TOO_PACKED);
    }
}

#[test]
fn endless_valid_rows_are_refused() {
    assert_refused(&bomb(HEADER, ROW), "draftfit report bomb.gz", TOO_PACKED);
    assert_refused(&bomb("", "{\"rounds\":10,\"accepted\":12}\n"), "draftfit export bomb.gz", TOO_PACKED);
    // These rows take four times their text in memory.
    let deep = format!("{{\"rounds\":10,\"accepted\":0,\"per_position\":[{}0]}}\n", "0,".repeat(1000));
    assert_refused(&bomb("", &deep), "draftfit report bomb.gz", TOO_PACKED);
}

#[test]
fn a_bomb_is_refused_behind_a_sound_start_and_by_its_lines_alone() {
    let noise = String::from_iter(
        (0..150_000u64).map(|at| format!("# {:032x}\n", at.wrapping_mul(0x9e37_79b9_7f4a_7c15))),
    );
    assert_refused(&bomb(&(TABLE.to_owned() + &noise), "\n"), "draftfit report bomb.gz", TOO_PACKED);
    let sandbox = Sandbox::new();
    sandbox.write("t.gz", gzip(&(TABLE.to_owned() + &"\n".repeat(1_000_001))));
    assert_refused(&sandbox, "draftfit report t.gz", TOO_PACKED);
}

#[test]
#[ignore = "needs an optimised build"]
fn a_table_may_have_10000_columns() {
    let sandbox = Sandbox::new();
    let table = |count: usize| {
        let names = String::from_iter((2..count).map(|at| format!(",c{at}")));
        format!("rounds,accepted{names}\n10,12{}\n", ",1".repeat(count - 2))
    };
    succeeds(sandbox.write("t.csv", table(10_000)), "draftfit export t.csv");
    assert_refused(sandbox.write("t.csv", table(10_001)), "draftfit export t.csv", "limit of 10,000 columns");
    let row = |at| format!("{{\"rounds\":10,\"accepted\":12,\"c{at}\":1}}\n");
    sandbox.write("t.jsonl", String::from_iter((2..10_001).map(row)));
    assert_refused(&sandbox, "draftfit export t.jsonl", "over 10,000 different keys");
}

#[test]
fn a_small_file_may_pack_at_any_ratio() {
    let (sandbox, text) = (Sandbox::new(), HEADER.to_owned() + &ROW.repeat(20_000));
    assert!(gzip(&text).len() * 200 < text.len());
    assert_eq!(sandbox.write("t.gz", gzip(&text)).ok(&["export", "t.gz"]).lines().count(), 1 + 20_000);
}

#[test]
#[ignore = "needs an optimised build"]
fn a_document_that_is_held_whole_has_a_size() {
    let start =
        "{\n\"results\": [{\"timings\": {\"draft_n\": 30, \"draft_n_accepted\": 12}}],\n\"text\": [\n";
    let sandbox = Sandbox::new();
    // Lines that pack by less than 100 times, so that this is the limit which they meet.
    let lines =
        String::from_iter((0..1000).map(|at| format!("\"{:0>1000}\",\n", at * 7_919_777_777_777_777u64)));
    sandbox.write("big.gz", [gzip(start), gzip(&lines).repeat(600)].concat());
    assert_refused(&sandbox, "draftfit report big.gz", "is over the limit of 512 MiB");
}

#[test]
fn a_pipe_without_an_end_is_refused() {
    let sandbox = Sandbox::new();
    let rows = "(echo rounds,drafted,accepted; yes 10,30,12)";
    let words = "what came through the pipe is over the limit of 1 GiB";
    assert_refused(&sandbox, &format!("mkfifo fifo; {rows} > fifo & TMPDIR=. draftfit report fifo"), words);
    assert_refused(&sandbox, "yes | tr -d '\\n' | draftfit report -", "a line is over the limit of 32 MiB");
}

#[test]
#[ignore = "needs an optimised build"]
fn a_device_without_an_end_is_refused_wherever_a_file_is_named() {
    let (sandbox, (_listener, server)) = (Sandbox::new(), idle_server());
    succeeds(sandbox.write("t.csv", TABLE), "mkdir templates; ln -s /dev/zero templates/report.html");
    for (arguments, words) in [
        ("report /dev/zero", "a line is over the limit of 256 MiB"),
        ("report /dev/urandom", "cannot read"),
        ("report --campaign /dev/zero", "over the limit of 16 MiB"),
        ("report t.csv --templates templates", "over the limit of 16 MiB"),
        (
            &format!("record --url http://{server} --prompts /dev/zero -o r.jsonl"),
            "a line is over the limit of 256 MiB",
        ),
        (&format!("scrape https://{server} --ca-cert /dev/zero -o fleet"), "over the limit of 16 MiB"),
    ] {
        assert_refused(&sandbox, &format!("draftfit {arguments}"), words);
    }
}

#[test]
fn counts_may_be_nested_64_deep() {
    let nested = |depth: usize| {
        let counts = r#"{"draft_n":30,"draft_n_accepted":12}"#;
        format!("{}{counts}{}", r#"{"a":"#.repeat(depth), "}".repeat(depth))
    };
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.write("t.json", nested(64)).report(&["t.json"]).config("t")["accepted"], 12);
    for depth in [65, 30_000] {
        assert_refused(
            sandbox.write("t.json", nested(depth)),
            "draftfit report t.json",
            "limit of 64 levels",
        );
    }
    sandbox.write("c.toml", format!("inputs = {}", "[".repeat(100_000)));
    assert_refused(&sandbox, "draftfit report --campaign c.toml", "c.toml");
}

#[test]
fn a_template_that_loops_too_long_is_refused() {
    let sandbox = Sandbox::new();
    let (open, text) = ("{% for i in range(end=100000) %}", "x".repeat(10_000));
    sandbox
        .write("t.csv", TABLE)
        .write("own/report.md", format!("{open}{open}{text}{{% endfor %}}{{% endfor %}}"));
    assert_refused(
        &sandbox,
        "draftfit report t.csv --templates own",
        "the page is over the limit of 256 MiB",
    );
}

#[test]
fn a_long_list_of_numbers_costs_no_more_than_its_text() {
    let sandbox = Sandbox::new();
    let ids = "1,".repeat(5_000_000);
    sandbox.write(
        "t.json",
        format!("{{\n\"a\": {{\"draft_n\": 30, \"draft_n_accepted\": 12}},\n\"ids\": [{ids}1]}}"),
    );
    assert_eq!(succeeds(&sandbox, "ulimit -d 150000; draftfit export t.json").stdout.lines().count(), 2);
}

#[test]
fn a_draft_may_be_1024_deep() {
    let sandbox = Sandbox::new();
    let table = |depth: u32| format!("depth,rounds,accepted\n{depth},10,12\n");
    assert_eq!(sandbox.write("t.csv", table(1024)).report(&["t.csv"]).config("t")["drafted"], 10_240);
    assert_refused(sandbox.write("t.csv", table(1025)), "draftfit report t.csv", "1,024");
}

#[test]
fn too_many_configs_groups_or_workloads_are_refused_with_a_remedy() {
    let sandbox = Sandbox::new();
    for (column, count, flags, words) in [
        ("config", 2001, "", "2,001 configs, such as `x0`, and the limit is 2,000; give `--by`"),
        ("trace", 2001, "--by trace", "2,001 configs"),
        ("trace", 1001, "--group trace", "1,001 groups"),
        ("workload", 2001, "", "2,001 workloads, such as `x0`, and the limit is 2,000"),
    ] {
        sandbox.write("t.csv", rows(column, count, |at| format!("x{at}")));
        assert_refused(&sandbox, &format!("draftfit report t.csv {flags}"), words);
    }
    succeeds(&sandbox, "draftfit report t.csv --where workload=x7");
    sandbox.write("t.csv", rows("config,workload", 20_001, |at| format!("c{},w{}", at / 100, at % 100)));
    assert_refused(&sandbox, "draftfit report t.csv", "20,001 workloads over all its configs");
}

#[test]
fn a_column_that_differs_in_every_row_meets_no_limit() {
    let labels = |at| format!("c{},p{},x{at}", at % 2, at / 2 % 10);
    let report = report_on(&rows("config,prompt,trace", 6000, labels), &["--resamples", "99"]);
    assert_eq!((items(&report.json["configs"]).len(), &report.config("c0")["rounds"]), (2, &30_000.into()));
}

#[test]
fn counts_that_would_overflow_are_refused() {
    let sandbox = Sandbox::new();
    for count in ["1000000000001", "18446744073709551616", "1e300"] {
        sandbox.write("t.csv", format!("{TABLE}{count},{count},5\n"));
        assert_refused(&sandbox, "draftfit report t.csv --strict", "t.csv:4:");
    }
    sandbox.write("t.csv", HEADER.to_owned() + &"1000000000000,1000000000000,5\n".repeat(1001));
    assert_refused(&sandbox, "draftfit report t.csv", "add up to more than the limit of 10^15");
}

#[test]
fn flags_that_ask_for_too_much_are_refused() {
    let (sandbox, (_listener, server)) = (Sandbox::new(), idle_server());
    sandbox
        .write("t.csv", TABLE)
        .write("p.jsonl", String::from_iter((0..10_001).map(|at| format!("{{\"prompt\":\"{at}\"}}\n"))));
    sandbox.write("c.toml", "paths = [\"t.csv\"]\nresamples = 100000\n");
    for (arguments, words) in [
        ("report t.csv --resamples 100000", "to 99999"),
        ("report --campaign c.toml", "to 99999"),
        ("simulate --prompts 4000000000 --repeats 4000000000", "over 10 million requests"),
        ("simulate --answer-tokens 4000000000", "20 billion tokens"),
        ("simulate --prompts 1000000 --depths 1000", "over 200 million"),
        ("simulate --depths 1025", "at most 1,024"),
        (
            &format!("record --url http://{server} --prompts p.jsonl --repeats 1000 -o r.jsonl"),
            "10 million requests",
        ),
    ] {
        assert_refused(&sandbox, &format!("draftfit {arguments}"), words);
    }
}

#[test]
#[ignore = "needs an optimised build"]
fn more_rows_than_memory_holds_are_refused_with_advice() {
    let sandbox = Sandbox::new();
    let script =
        format!("(printf '{HEADER}'; yes {} | head -n 20000000) >t.csv; draftfit report t.csv", ROW.trim());
    assert_refused(&sandbox, &script, "more rows than 2 GiB of memory can hold; sum it first");
}
