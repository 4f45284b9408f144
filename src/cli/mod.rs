//! Arguments, messages and exit codes.

mod api_key;
mod arguments;
mod compare;
mod completions;
mod console;
mod destination;
mod export;
#[cfg(fuzzing)]
pub(crate) mod fuzzing;
mod history;
mod init;
mod inspect;
mod man;
mod place;
mod progress;
mod record;
mod report;
mod request;
mod scrape;
mod simulate;
mod templates;
mod tune;

use std::panic;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use self::arguments::EXIT_CODES;

const EXAMPLES: &str = "\
Examples:
  draftfit simulate | draftfit report -          # try it, on simulated data
  draftfit report results/                       # a report on everything in a folder
  draftfit compare main.csv pr.csv --gate 2%     # fail on a loss of over 2%
  draftfit inspect results/                      # see how it was read
  draftfit init results/ -o plan.toml            # write that down, to say otherwise";

/// Speculative-decoding acceptance with error bars that hold
#[derive(Parser)]
#[command(name = "draftfit", version, after_help = format!("{EXAMPLES}\n\n{EXIT_CODES}"), max_term_width = 110)]
enum Command {
    /// Write a report in HTML, Markdown and JSON, and print its first screen
    Report(report::Arguments),
    /// Compare candidates with a base, and optionally gate on a loss
    Compare(compare::Arguments),
    /// Show the plan: what was read as what, who decided it, and what was left out
    Inspect(inspect::Arguments),
    /// Write the plan as a campaign file, in which to correct it
    Init(init::Arguments),
    /// Write the observations as one table
    Export(export::Arguments),
    /// Start a server at several depths and loads, and find the config to ship
    Tune(Box<tune::Arguments>),
    /// Send prompts to a live server, and record its counts by position and segment
    Record(Box<record::Arguments>),
    /// Save /metrics from each instance, for a fleet view or a before and after pair
    Scrape(scrape::Arguments),
    /// Write a table of production's draft counters over time, from Prometheus
    History(history::Arguments),
    /// Write a table of simulated requests from a truth that you state
    Simulate(simulate::Arguments),
    /// Write out the built-in templates, to be changed and passed to --templates
    Templates(templates::Arguments),
    /// Print a script that completes commands and flags in a shell
    Completions(completions::Arguments),
    /// Print the manual page, in roff
    #[command(after_help = man::EXAMPLES)]
    Man,
}

pub fn run() -> ExitCode {
    if let Some(code) = crate::tune::server::run_as_helper().or_else(place::run_if_asked) {
        return code;
    }
    let command = Command::parse();
    // Such a panic becomes an error that names the damaged file, which is all that a user needs to see.
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |cause| {
        if !crate::load::is_in_parser() {
            usual(cause);
        }
    }));
    // These have a bar of their own.
    if !matches!(command, Command::Record(_) | Command::Tune(_)) {
        progress::watch();
    }
    execute(command)
}

fn execute(command: Command) -> ExitCode {
    let mut code = ExitCode::SUCCESS;
    let done = match command {
        Command::Report(arguments) => report::run(arguments),
        Command::Compare(arguments) => compare::run(arguments).map(|of_gate| code = of_gate),
        Command::Inspect(arguments) => inspect::run(arguments),
        Command::Init(arguments) => init::run(arguments),
        Command::Export(arguments) => export::run(arguments),
        Command::Record(arguments) => record::run(*arguments),
        Command::Tune(arguments) => tune::run(*arguments).map(|own| code = own),
        Command::Scrape(arguments) => scrape::run(arguments),
        Command::History(arguments) => history::run(arguments),
        Command::Templates(arguments) => templates::run(arguments),
        Command::Simulate(arguments) => simulate::run(arguments),
        Command::Completions(arguments) => completions::run(arguments, Command::command()),
        Command::Man => console::to_stdout(|out| man::page(Command::command(), out)),
    };
    progress::finish();
    done.map_or_else(console::fail, |()| code)
}
