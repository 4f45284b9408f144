//! Long work shows progress on a terminal, and none in a pipe.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use super::*;

#[test]
fn progress_shows_on_a_terminal_only() {
    let sandbox = Sandbox::new();
    // A new pseudo-terminal echoes what is written to it, with `^[` for an escape.
    let mut terminal = File::options().read(true).write(true).open("/dev/ptmx").unwrap();
    let start = |stderr: Stdio| {
        let mut command = sandbox.command(&["export", "-"]);
        command
            .env("TERM", "xterm")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(stderr)
            .spawn()
            .unwrap()
    };
    // Both wait for their input, the one with the pipe for longer.
    let children = [start(Stdio::piped()), start(terminal.try_clone().unwrap().into())];
    let (seen, wait) = mpsc::channel();
    std::thread::spawn(move || {
        let (mut shown, mut byte) = (String::new(), [0]);
        while shown.matches("Looking at the inputs").count() < 5 {
            terminal.read_exact(&mut byte).unwrap();
            shown.push(byte[0].into());
        }
        seen.send(shown).unwrap();
    });
    let shown = wait.recv_timeout(Duration::from_secs(120)).expect("the terminal shows no progress");
    assert!(shown.contains("^[[2K"), "the line is not drawn over: {shown:?}");

    let [piped, watched] = children.map(|mut child| {
        child.stdin.take().unwrap().write_all(TABLE.as_bytes()).unwrap();
        child.wait_with_output().unwrap()
    });
    assert!(piped.status.success() && watched.status.success());
    assert_eq!(String::from_utf8(piped.stderr).unwrap(), "");
    assert_eq!(piped.stdout, watched.stdout);
}
