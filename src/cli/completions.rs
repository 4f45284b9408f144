//! `draftfit completions`.

use clap::{Arg, Args, Command, ValueHint};
use clap_complete::Shell;

use super::console;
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

pub(super) fn run(Arguments { shell }: Arguments, command: Command) -> Result<(), Error> {
    let mut command = command.mut_subcommands(|it| it.mut_args(hinted));
    // The generator panics when a write fails, as into a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "draftfit", &mut script);
    console::to_stdout(|out| out.write_all(&script))
}

/// Without a hint, shells offer files for every value, a seed's included.
fn hinted(argument: Arg) -> Arg {
    if !argument.get_action().takes_values() || !argument.get_possible_values().is_empty() {
        return argument;
    }
    let hint = match argument.get_value_names().and_then(<[_]>::first).map(|name| name.as_str()) {
        Some("INPUT") => ValueHint::AnyPath,
        Some("FILE") => ValueHint::FilePath,
        Some("DIR") => ValueHint::DirPath,
        _ => ValueHint::Other,
    };
    argument.value_hint(hint)
}
