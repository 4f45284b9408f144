//! `draftfit man`: one page for all commands, so that there is one file to install.

use std::io::{self, Write};

use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

pub(super) const EXAMPLES: &str = "\
Examples:
  draftfit man > draftfit.1     # read it with `man -l draftfit.1`, or move it into a man1 folder";

const DESCRIPTION: &str = "\
draftfit reads the files that speculative-decoding benchmarks write, and tells how acceptance depends on prompt \
length, reasoning or answer, and draft depth, and which config is better. Results go to standard output, and \
progress, warnings and errors to standard error.";

pub(super) fn page(command: Command, out: &mut dyn Write) -> io::Result<()> {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    let man =
        Man::new(command.clone().long_about(DESCRIPTION)).title("DRAFTFIT").date(" ").manual("User Commands");
    man.render_title(out)?;
    // A hyphen at a line's end would pass for part of a flag or a column's name.
    Roff::new().control("nr", ["HY", "0"]).control("nh", []).to_writer(out)?;
    man.render_name_section(out)?;
    synopsis(&command, out)?;
    man.render_description_section(out)?;
    let mut list = Roff::new();
    list.control("SH", ["COMMANDS"]);
    for subcommand in command.get_subcommands() {
        list.control("TP", []).text([bold(subcommand.get_name())]).text([roman(about(subcommand))]);
    }
    list.to_writer(out)?;
    man.render_options_section(out)?;
    closing_help(&command, out)?;
    command.get_subcommands().try_for_each(|subcommand| section(subcommand, out))
}

/// What would be the command's own page, with its sections a level down.
fn section(command: &Command, out: &mut dyn Write) -> io::Result<()> {
    let title = format!("DRAFTFIT {}", command.get_name().to_uppercase());
    Roff::new().control("SH", [title.as_str()]).text([roman(about(command) + ".")]).to_writer(out)?;
    let (man, mut body) = (Man::new(command.clone()), Vec::new());
    synopsis(command, &mut body)?;
    man.render_options_section(&mut body)?;
    closing_help(command, &mut body)?;
    out.write_all(String::from_utf8_lossy(&body).replace("\n.SH ", "\n.SS ").as_bytes())
}

/// As in the help, since the generator's own lists flags without their values.
fn synopsis(command: &Command, out: &mut dyn Write) -> io::Result<()> {
    let usage = command.clone().render_usage().to_string();
    Roff::new().control("SH", ["SYNOPSIS"]).text([roman(usage.trim_start_matches("Usage: "))]).to_writer(out)
}

fn about(command: &Command) -> String {
    command.get_about().map(ToString::to_string).unwrap_or_default()
}

/// Each paragraph of the help's end is a title, and indented lines that must not be refilled.
fn closing_help(command: &Command, out: &mut dyn Write) -> io::Result<()> {
    let (text, mut roff) = (command.get_after_help().map(ToString::to_string), Roff::new());
    for (title, lines) in text.iter().flat_map(|it| it.split("\n\n")).filter_map(|it| it.split_once(":\n")) {
        roff.control("SH", [title.to_uppercase().as_str()]).control("nf", []);
        for line in lines.lines() {
            roff.text([roman(line.strip_prefix("  ").unwrap_or(line))]);
        }
        roff.control("fi", []);
    }
    roff.to_writer(out)
}
