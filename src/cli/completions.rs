//! `draftfit completions`.

use std::process::ExitCode;

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::Error;

const EXAMPLES: &str = "\
Examples:
  draftfit completions bash > ~/.draftfit.bash   # then source it in ~/.bashrc
  draftfit completions zsh > ~/.draftfit.zsh     # then source it in ~/.zshrc, after compinit
  draftfit completions fish > ~/.config/fish/completions/draftfit.fish";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// The shell to write for
    shell: Shell,
}

pub(super) fn run(Arguments { shell }: Arguments) -> Result<ExitCode, Error> {
    // The generator panics when a write fails, as into a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut super::Command::command(), "draftfit", &mut script);
    super::to_stdout(|out| out.write_all(&script))?;
    Ok(ExitCode::SUCCESS)
}
