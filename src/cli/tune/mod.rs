//! `draftfit tune`.

mod flags;
mod progress;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clap::Args;
use signal_hook::consts::{SIGINT, SIGTERM};

use self::flags::Flags;
use self::progress::Progress;
use super::arguments::{Intervals, Level, Print, Reporting, Showing};
use super::request::Sources;
use super::{console, report};
use crate::tune::bench::Halt;
use crate::tune::folder::Folder;
use crate::tune::live::Live;
use crate::tune::{campaign, search};
use crate::{AnalysisOptions, Error};

/// What a shell reports for Ctrl-C.
const INTERRUPTED: u8 = 130;

const EXAMPLES: &str = "\
Environment:
  DRAFTFIT_API_KEY   the server's API key, if its command does not state it

Examples:
  # Run the same command again to resume.
  draftfit tune --serve 'llama-server -m target.gguf --port {port}' \\
      --drafter 'small=--spec-type draft-simple -md small.gguf --spec-draft-n-max {depth}'
  draftfit tune --serve 'vllm serve Qwen/Qwen3-8B --port {port}' --users 1,16,64 --budget 1h \\
      --drafter 'ngram=--spec-method ngram --spec-tokens {depth}' -o runs";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("max_tokens", |it| it.default_value("512")), mut_arg("retries", |it| it.default_value("1")))]
pub(super) struct Arguments {
    #[command(flatten)]
    flags: Flags,
    /// Run every config on every prompt at every load, in place of searching
    #[arg(long)]
    full: bool,
    /// The folder for the recordings, campaign.toml and report/
    #[arg(short, long, value_name = "DIR", default_value = "draftfit-tune")]
    output: PathBuf,
    #[command(flatten)]
    showing: Showing,
    #[command(flatten)]
    level: Level,
}

pub(super) fn run(arguments: Arguments) -> Result<ExitCode, Error> {
    let Arguments { flags, full, output, showing, level } = arguments;
    let (job, intervals) = (flags.job()?, Intervals::at(level));
    intervals.options(showing.slo.clone(), AnalysisOptions::default())?;
    let mut folder = Folder::open(
        &output,
        job.grid.configs.iter().zip(job.commands.iter().map(|it| it.shown())),
        job.timeout + job.start_timeout,
    )?;
    let is_interrupted = catch_signals().map_err(Error::io("catch", "Ctrl-C"))?;

    let mut progress = Progress::new(&job.grid);
    let mut tell = |event: crate::tune::live::Event| progress.show(event);
    let found = Live::new(&job, &mut folder, &is_interrupted, &mut tell)
        .and_then(|mut live| search::run(&job.grid, &mut live, full));
    progress.finish();
    let found = match found {
        Ok(found) if found.reported.iter().any(|cell| job.grid.configs[cell.config].drafter.is_some()) => {
            found
        }
        Ok(_) | Err(Halt::ConfigFailed | Halt::SetAside) => {
            return Err(Error::Input(format!(
                "no drafter could be measured, or none served every request that the baseline did; see the messages above, and {}",
                output.join("failed").display()
            )));
        }
        Err(Halt::OutOfTime) => {
            return Err(Error::Input("the budget ended before any drafter was measured; run the same command again to go on, or raise --budget".into()));
        }
        Err(Halt::Interrupted) => {
            console::tell("Interrupted, and the server is stopped. Run the same command again to go on.");
            return Ok(ExitCode::from(INTERRUPTED));
        }
        Err(Halt::Error(error)) => return Err(error),
    };

    let campaign = campaign::write(&job, &found, &mut folder)?;
    if !campaign.ends_with("campaign.toml") {
        console::tell(&format!(
            "warning: campaign.toml has been edited and is left as it is; the report is of {}.",
            campaign.display()
        ));
    }
    let (place, print) = (output.join("report"), showing.print);
    let report = report::write(
        Vec::new(),
        &place,
        None,
        Reporting { showing, sources: Sources::of_campaign(campaign), intervals },
    )?;
    let closing = format!("\n{}", crate::report::closing(&report.analysis, &campaign::ending(&job, &found)));
    match print {
        Print::Text => console::print(&closing)?,
        _ => console::tell(closing.trim_end()),
    }
    report::tell_place(&place);
    Ok(ExitCode::SUCCESS)
}

/// The first signal asks for an orderly end. At a second the process ends at once, and the guard stops the server.
fn catch_signals() -> std::io::Result<Arc<AtomicBool>> {
    let is_interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_shutdown(
            signal,
            INTERRUPTED.into(),
            Arc::clone(&is_interrupted),
        )?;
        signal_hook::flag::register(signal, Arc::clone(&is_interrupted))?;
    }
    Ok(is_interrupted)
}
