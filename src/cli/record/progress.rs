//! What `record` says while it works, and when it ends.

use std::collections::BTreeMap;
use std::path::Path;

use indicatif::{ProgressBar, ProgressStyle};

use crate::Error;
use crate::cli::console::tell;
use crate::dataset::flag;
use crate::dataset::words::{counted, quoted, thousands};
use crate::record::{CountsFrom, Event, Outcome, Settings, Totals};

pub(super) struct Progress<'a> {
    settings: &'a Settings,
    bar: ProgressBar,
    /// How many requests have each flag.
    flagged: BTreeMap<&'static str, usize>,
}

impl<'a> Progress<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        let bar = ProgressBar::new(0).with_style(
            ProgressStyle::with_template("{bar:30} {pos}/{len}  {eta} left  {msg}")
                .unwrap_or(ProgressStyle::default_bar()),
        );
        Self { settings, bar, flagged: BTreeMap::new() }
    }

    pub fn show(&mut self, event: Event) {
        let Self { settings, bar, flagged } = self;
        let say = |message: String| bar.suspend(|| tell(&message));
        match event {
            Event::Started { done, of } => {
                if done > 0 {
                    say(format!(
                        "Resuming: {} of {} already recorded.",
                        thousands(done as u64),
                        counted(of, "request")
                    ));
                }
                bar.set_length(of as u64);
                bar.set_position(done as u64);
                bar.reset_eta();
            }
            Event::CountsFrom(from) => {
                say(format!("Counts come from {}.", from.description()));
                if from == CountsFrom::Chunks && settings.concurrency > 1 {
                    say("A server's /metrics would give exact counts, but only with --concurrency 1.".into());
                }
            }
            Event::DraftedNothing => {
                say("The server drafted nothing. Unless it starts to, this is recorded as a baseline for speed."
                .into());
            }
            Event::Recorded { totals, flags } => {
                flags.iter().for_each(|flag| *flagged.entry(flag).or_default() += 1);
                bar.set_message(estimate(totals));
                bar.inc(1);
            }
            Event::Failed { prompt, failure } => {
                say(format!("warning: prompt {} failed: {failure}", quoted(prompt)));
                bar.inc(1);
            }
        }
    }

    pub fn finish(self, outcome: Result<Outcome, Error>, output: &Path) -> Result<(), Error> {
        self.bar.finish_and_clear();
        let outcome = outcome?;
        if let Some(failure) = outcome.failed_warm_up {
            return Err(Error::Input(format!("the warm-up request failed: {failure}")));
        }
        let retries = match outcome.retries {
            0 => String::new(),
            1 => ", after 1 retry".into(),
            retries => format!(", after {retries} retries"),
        };
        let is_empty = outcome.totals.drafting + outcome.totals.idle == 0;
        if !is_empty {
            tell(&format!(
                "Recorded {} to {}{retries}; in all, {}.",
                counted(outcome.recorded, "request"),
                output.display(),
                estimate(outcome.totals)
            ));
        }
        warn_of_flags(&self.flagged);
        let failed =
            format!("{} failed; run the same command again to retry", counted(outcome.failed, "request"));
        match outcome.stopped_by {
            Some(failure) => {
                return Err(Error::Input(format!("stopped early ({failure}). {failed} and finish")));
            }
            None if is_empty => return Err(Error::Input(format!("nothing was recorded: {failed}"))),
            None if outcome.failed > 0 => tell(&format!("warning: {failed}.")),
            None => {}
        }
        Ok(())
    }
}

fn estimate(totals: Totals) -> String {
    match totals.rounds {
        0 => "nothing drafted".into(),
        rounds => format!("{:.2} tokens per round", 1.0 + totals.accepted as f64 / rounds as f64),
    }
}

/// `flagged` has the number of requests with each flag.
pub(in crate::cli) fn warn_of_flags(flagged: &BTreeMap<&str, usize>) {
    for (&word, &count) in flagged {
        let what = match word {
            flag::LOOPING => "looping output",
            flag::CACHED_REPEAT => {
                "a repeated prompt that came out of the prefix cache, which flatters throughput; turn that cache off"
            }
            _ => "other traffic on the server's counters",
        };
        tell(&format!("warning: {} flagged for {what}.", counted(count, "request")));
    }
}
