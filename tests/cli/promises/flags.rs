//! Every flag of each release is still taken, with the values that it took.

use super::{RELEASES, text};
use crate::support::*;

/// Each command with one of its flags.
fn uses(list: &str) -> Vec<Vec<&str>> {
    let lines = list.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(": "));
    lines
        .flat_map(|(commands, flags)| {
            commands.split(' ').flat_map(move |command| flags.split(' ').map(move |flag| vec![command, flag]))
        })
        .collect()
}

#[test]
fn every_flag_is_still_taken() {
    // Flags and their values are checked in order, and `--help` then ends the run before any work.
    let sandbox = Sandbox::new();
    sandbox.refused(&["report", "--no-such-flag", "--help"]);
    sandbox.refused(&["report", "--print=no-such-value", "--help"]);
    let list = RELEASES.map(|release| text(&release("flags.txt"))).concat();
    assert!(uses(&list).len() > 100);
    for words in uses(&list) {
        sandbox.ok(&[&words[..], &["--help"]].concat());
    }
    assert_eq!(sandbox.ok(&["--version"]), format!("draftfit {}\n", env!("CARGO_PKG_VERSION")));
}
