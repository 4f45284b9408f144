//! A recording from the real `llama-server` agrees with that server's own log.

use std::fs::File;
use std::net::TcpListener;
use std::time::Duration;

use super::*;

const PROMPTS: [&str; 3] =
    ["Write a Python function that reverses a list.", "Invent a story about a lighthouse.", "What is 2 + 2?"];

fn path_in(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("this test needs a path in {variable}"))
}

/// Rounds, drafted and accepted for each request. The log states running totals as each one ends.
fn logged(log: &str) -> Vec<Value> {
    let mut before = [0; 3];
    let request = |line: &str| {
        let totals = ["#gen drafts =", "#gen tokens =", "#acc tokens ="].map(|name| {
            line.split_once(name).unwrap().1.split(',').next().unwrap().trim().parse::<u64>().unwrap()
        });
        totals.iter().zip(std::mem::replace(&mut before, totals)).map(|(now, then)| now - then).collect()
    };
    log.lines().filter(|line| line.contains("#gen drafts =") && line.contains("dur(")).map(request).collect()
}

#[test]
#[ignore = "needs llama-server and two models: LLAMA_SERVER, LLAMA_TARGET and LLAMA_DRAFT"]
fn counts_equal_the_servers_log() {
    let sandbox = Sandbox::new();
    sandbox.write("prompts.jsonl", PROMPTS.map(|text| format!("{}\n", json!({"prompt": text}))).concat());
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
    let log = File::create(sandbox.path("server.log")).unwrap();
    // Newer builds log the totals only at verbosity 4.
    let flags = "--spec-type draft-simple --spec-draft-n-max 4 --spec-draft-p-min 0 \
                 -t 1 -td 1 -c 512 -np 1 -lv 4 --metrics --host 127.0.0.1";
    let mut command = Command::new(path_in("LLAMA_SERVER"));
    command.args(["-m", &path_in("LLAMA_TARGET"), "-md", &path_in("LLAMA_DRAFT"), "--port", &port]);
    command.args(flags.split(' ')).stdout(log.try_clone().unwrap()).stderr(log);
    let mut server = Running(command.spawn().unwrap());
    let mut log_once = |is_ready: &dyn Fn(&str) -> bool| {
        for waited in 0.. {
            let log =
                String::from_utf8_lossy(&std::fs::read(sandbox.path("server.log")).unwrap()).into_owned();
            if is_ready(&log) {
                return log;
            }
            assert!(waited < 1200 && server.0.try_wait().unwrap().is_none(), "{log}");
            std::thread::sleep(Duration::from_millis(100));
        }
        unreachable!()
    };

    log_once(&|log| log.contains("listening on"));
    let text = record(&sandbox, &format!("http://127.0.0.1:{port}"), "--max-tokens 20 --warmup 0");
    assert_says(&text, "llama.cpp's per-token timings");
    let (rows, logged) = (rows(&sandbox), logged(&log_once(&|log| logged(log).len() >= PROMPTS.len())));
    println!("rounds, drafted and accepted in the log: {}", json!(logged));
    assert_eq!(Vec::from_iter(rows.iter().map(counts)), logged);
    assert!(rows.iter().any(|row| row["accepted"] != row["drafted"]), "no draft was ever rejected");
    for row in &rows {
        assert_eq!(row["accepted"], items(&row["per_position"]).iter().flat_map(Value::as_u64).sum::<u64>());
    }
}
