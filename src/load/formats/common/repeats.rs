//! Counts the rows that were met again in a copy of a file, and reports them.

use std::collections::BTreeSet;

use crate::dataset::words::{counted, listed, quoted};
use crate::dataset::{Finding, Readings, Source};

#[derive(Default)]
pub(crate) struct Repeats {
    equal: u64,
    differing: BTreeSet<String>,
}

impl Repeats {
    /// `differing` names what the row is a copy of, when it does not say the same.
    pub fn leave_out(&mut self, source: &mut Source, line: u32, differing: Option<String>) {
        match differing {
            Some(name) => {
                self.differing.insert(name);
                source.reject(line, "it disagrees with another copy of itself; remove the wrong one");
            }
            None => {
                self.equal += 1;
                source.leave_out(line, "a copy of a row that is already counted");
            }
        }
    }

    /// `noun` is what the names refer to, and `kept` says which copy won.
    pub fn report(self, noun: &str, kept: &str, readings: &mut Readings) {
        if self.equal > 0 {
            let message = format!("Copies count once, which leaves out {}.", counted(self.equal, "row"));
            readings.findings.push(Finding::new("duplicate", self.equal, message));
        }
        let count = self.differing.len();
        if count > 0 {
            let names = listed(self.differing.iter().map(|name| quoted(name)), 3);
            let message = format!(
                "Copies of {} disagree: {names}. {kept} `draftfit inspect` shows the lines that were left out.",
                counted(count, noun)
            );
            readings.findings.push(Finding::new("copies_disagree", count as u64, message));
        }
    }
}
