//! The fuzzer's way into the commands.

use clap::Parser;

/// Runs a command in this process, and says whether it got to its end.
pub fn command(words: &[&str]) -> bool {
    super::Command::try_parse_from(["draftfit"].iter().chain(words))
        .is_ok_and(|it| super::execute(it) != 2.into())
}
