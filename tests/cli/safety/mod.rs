//! Input that is huge, endless or broken, and output that cannot be written.
//! Linux only, since other systems lack `ulimit -v` and `/dev/full`.

mod inputs;
mod limits;
mod outputs;
mod progress;

use std::net::{SocketAddr, TcpListener};
use std::process::Command;

use crate::support::*;

const TABLE: &str = "rounds,drafted,accepted\n10,30,12\n10,30,18\n";

/// Runs a shell script in the sandbox under a cap of 2 GiB on memory. `draftfit` there is the binary.
fn shell(sandbox: &Sandbox, script: &str) -> Outcome {
    let script = format!("ulimit -v 2097152; draftfit() {{ \"$0\" \"$@\"; }}; {script}");
    let mut command = Command::new("sh");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_draftfit")]).current_dir(sandbox.path(""));
    // Each thread reserves address space, which counts against this cap.
    let output = command.env("RAYON_NUM_THREADS", "2").output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).into_owned());
    Outcome { code: output.status.code().unwrap_or(-1), stdout, stderr }
}

#[track_caller]
fn assert_refused(sandbox: &Sandbox, script: &str, words: &str) {
    let outcome = shell(sandbox, script);
    assert_eq!(outcome.code, 2, "{script}: {}", outcome.stderr);
    assert_says(&outcome.stderr, words);
}

#[track_caller]
fn succeeds(sandbox: &Sandbox, script: &str) -> Outcome {
    let outcome = shell(sandbox, script);
    assert_eq!(outcome.code, 0, "{script}: {}", outcome.stderr);
    outcome
}

/// An address for a command that must be refused before it connects.
fn idle_server() -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}
