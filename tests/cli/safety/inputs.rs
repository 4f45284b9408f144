//! Files that hold nothing usable, and paths that lead nowhere.

use std::fs;

use super::*;

#[test]
fn what_is_no_text_is_refused_when_named_and_listed_when_found() {
    let sandbox = Sandbox::new();
    let files: [(_, &[u8], _); 4] = [
        ("empty.csv", b"", "it is empty"),
        ("blank.csv", b" \n\n", "it is empty"),
        ("binary.csv", &Vec::from_iter((0..=255).cycle().take(5000)), "not text"),
        ("cut.csv.gz", b"\x1f\x8b\x08\x00\x00", "damaged or cut short"),
    ];
    for (name, bytes, words) in files {
        assert_refused(
            sandbox.write(&format!("in/{name}"), bytes),
            &format!("draftfit report in/{name}"),
            words,
        );
    }
    let report = sandbox.write("in/t.csv", TABLE).report(&["in"]);
    assert_eq!(report.config("t")["accepted"], 30);
    files.iter().for_each(|file| assert_says(&report.markdown, file.0));
}

#[test]
fn links_that_loop_and_a_fifo_do_not_stop_a_folder() {
    let sandbox = Sandbox::new();
    let links = "ln -s .. in/a/up; ln -s self in/self; ln -s gone in/dangling; ln -s a in/b; mkfifo in/fifo";
    succeeds(sandbox.write("in/a/t.csv", TABLE), links);
    let report = sandbox.report(&["in"]);
    assert_eq!((items(&report.json["configs"]).len(), &report.config("t")["accepted"]), (1, &30.into()));
    let listed = sandbox.ok(&["inspect", "in"]);
    for words in ["symbolic links", "in/dangling", "not a regular file"] {
        assert_says(&listed, words);
    }
    assert_refused(&sandbox, "draftfit report in/self", "symbolic links");
}

#[test]
fn a_file_that_cannot_be_read_is_an_error_when_named_and_a_finding_when_found() {
    let sandbox = Sandbox::new();
    // Permissions do not stop root, but no one can read the start of a process's memory.
    succeeds(sandbox.write("in/t.csv", TABLE), "ln -s /proc/self/mem in/lost.csv");
    assert_says(sandbox.report(&["in"]).finding("unreadable")["message"].as_str().unwrap(), "in/lost.csv");
    assert_refused(&sandbox, "draftfit report in/lost.csv in/t.csv", "Input/output error");
    assert_refused(&sandbox, "draftfit report in --strict", "Input/output error");
}

#[test]
fn a_fifo_and_a_long_pipe_are_read_as_the_file_is() {
    let sandbox = Sandbox::new();
    // Longer than a file's head, and than the part of a pipe that stays in memory.
    let noise = format!("INFO {}\n", "x".repeat(1000)).repeat(20_000);
    sandbox.write("server.log", noise + &fs::read_to_string(fixture("engines/vllm/server.log")).unwrap());
    let expected = sandbox.ok(&["export", &format!("a={}", fixture("engines/vllm/server.log"))]);
    for script in [
        "draftfit export a=server.log",
        "cat server.log | draftfit export a=-",
        "mkfifo fifo; cat server.log > fifo & draftfit export a=fifo",
    ] {
        assert_eq!(succeeds(&sandbox, script).stdout, expected, "{script}");
    }
    assert_refused(&sandbox, "cat server.log | TMPDIR=gone draftfit export -", "set TMPDIR");
}

#[test]
fn a_log_may_be_larger_than_memory() {
    let sandbox = Sandbox::new();
    let log = fixture("engines/vllm/server.log");
    let grow = format!("(cat '{log}'; yes INFO $(printf %01000d 0) | head -n 400000) > server.log");
    let read = succeeds(&sandbox, &format!("{grow}; ulimit -d 100000; draftfit export a=server.log"));
    assert_eq!(read.stdout, sandbox.ok(&["export", &format!("a={log}")]));
}
