//! What `tune` says while it works.

use std::collections::BTreeMap;
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};

use crate::cli::console::tell;
use crate::cli::record::progress::warn_of_flags;
use crate::dataset::words::{counted, quoted};
use crate::record;
use crate::tune::bench::{self, Grid, Pass};
use crate::tune::live::Event;

pub(super) struct Progress<'a> {
    grid: &'a Grid,
    began: Instant,
    bar: ProgressBar,
    flagged: BTreeMap<&'static str, usize>,
    starts: usize,
    requests: usize,
}

impl<'a> Progress<'a> {
    pub fn new(grid: &'a Grid) -> Self {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len}  {msg}")
            .unwrap_or(ProgressStyle::default_bar());
        Self {
            grid,
            began: Instant::now(),
            bar: ProgressBar::new(0).with_style(style),
            flagged: BTreeMap::new(),
            starts: 0,
            requests: 0,
        }
    }

    fn clock(&self) -> String {
        let seconds = self.began.elapsed().as_secs();
        format!("{}:{:02}", seconds / 60, seconds % 60)
    }

    fn say(&self, message: &str) {
        self.bar.suspend(|| tell(&format!("[{}] {message}", self.clock())));
    }

    pub fn show(&mut self, event: Event) {
        let name = |config: usize| quoted(&self.grid.configs[config].name);
        match event {
            Event::Starting(cell) => {
                self.starts += 1;
                self.bar.set_message("starting the server");
                let again = match cell.pass { Pass::Search => "", Pass::Final => " again, for the final pass", Pass::Check => " again, to see whether the machine has changed" };
                self.say(&format!("Starting {}{again}.", name(cell.config)));
            }
            Event::SetAside(Pass::Search) => self.say("The machine's speed has changed, or cannot be compared, so the search begins again. The earlier one is kept in .earlier/."),
Event::SetAside(_) => self.say("The final pass will be made again in one go. The earlier one is kept in .earlier/."),
Event::Sending(cell) => {
                self.bar.set_message(format!("{} with {}", name(cell.config), counted(cell.users, "user")))
            }
            Event::Recording(record::Event::Started { done, of }) => {
                self.bar.set_length(of as u64);
                self.bar.set_position(done as u64);
            }
            Event::Recording(record::Event::Recorded { flags, .. }) => {
                flags.iter().for_each(|flag| *self.flagged.entry(flag).or_default() += 1);
                self.requests += 1;
                self.bar.inc(1);
            }
            Event::Recording(record::Event::Failed { prompt, failure }) => {
                self.say(&format!("warning: prompt {} failed: {failure}", quoted(prompt)));
            }
            Event::Recording(record::Event::CountsFrom(_) | record::Event::DraftedNothing) => {}
            Event::Measured(bench::Progress { cell, requests, speedup, leader }) => {
                let standing =
                    if leader == cell.config { "It leads".into() } else { format!("{} leads", name(leader)) };
                let (users, requests) = (counted(cell.users, "user"), counted(requests, "request"));
                self.say(&format!(
                    "{} gives {speedup:.2}× with {users}, on {requests}. {standing}.",
                    name(cell.config)
                ));
            }
            Event::Failed { config, report, file, is_from_before } => self.say(&match is_from_before {
                true => format!(
                    "{} failed in an earlier run. To try it again, delete {}.",
                    name(config),
                    file.display()
                ),
                false => format!("{} failed, and the search goes on: {}", name(config), report.trim_end()),
            }),
        }
    }

    pub fn finish(self) {
        self.bar.finish_and_clear();
        warn_of_flags(&self.flagged);
        self.say(&format!(
            "Started {}, and recorded {}.\n",
            counted(self.starts, "server"),
            counted(self.requests, "request")
        ));
    }
}
