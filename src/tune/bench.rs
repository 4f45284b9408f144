//! What the search asks for, and what it is told.

use crate::error::Error;

/// Its place among the configs.
pub(crate) const BASELINE: usize = 0;

/// All that could be measured.
pub(crate) struct Grid {
    /// The baseline, and then each drafter's depths, rising.
    pub configs: Vec<Config>,
    /// Rising.
    pub users: Vec<u32>,
    pub questions: usize,
    /// So many questions in a row have one of each workload.
    pub block: usize,
    /// The requests that each question makes: one for each prompt length.
    pub forms: usize,
}

#[derive(Clone)]
pub(crate) struct Config {
    pub name: String,
    pub drafter: Option<String>,
    pub depth: Option<u32>,
}

/// Each config's server is started once in a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Pass {
    Search,
    Final,
    /// The baseline, timed again to see whether a resumed search finds the machine as it left it.
    Check,
}

/// One recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cell {
    pub pass: Pass,
    pub config: usize,
    pub users: u32,
}

/// A request that finished.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample {
    /// In the order in which every config is sent its requests.
    pub place: usize,
    pub question: u32,
    pub workload: u32,
    /// With one user, these two are of decoding alone. Under load they are of the whole request, as throughput is.
    pub tokens: f64,
    pub seconds: f64,
    pub whole_s: f64,
    pub accepted: f64,
    pub rounds: f64,
}

/// Why a measurement was not made.
pub(crate) enum Halt {
    /// That is this config's result, and the search goes on.
    ConfigFailed,
    /// Recordings of an earlier run were set aside, so the search has to begin again with what is left.
    SetAside,
    OutOfTime,
    Interrupted,
    Error(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

/// Where a config stands once it has been measured at a load.
pub(crate) struct Progress {
    pub cell: Cell,
    pub requests: usize,
    pub speedup: f64,
    pub leader: usize,
}

pub(crate) trait Bench {
    /// The first so many requests of a cell, without those that failed. Those that it has are not sent again.
    fn measure(&mut self, cell: Cell, requests: usize) -> Result<Vec<Sample>, Halt>;
    /// How many of them are still to be sent.
    fn missing(&self, cell: Cell, requests: usize) -> usize;
    fn seconds_left(&self) -> f64;
    /// How long a server takes to start.
    fn start_s(&self) -> f64;
    fn show(&mut self, progress: Progress);
}
