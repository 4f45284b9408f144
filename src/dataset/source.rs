//! Where observations came from, what was left out, and what looks suspect.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Serialize, Serializer};

use super::plan::ColumnPlan;

/// How many rows are located for each reason. The count covers them all.
const EXAMPLES: usize = 10;

/// The name of the format for results that people lay out themselves.
pub(crate) const HOMEMADE: &str = "home-made";

/// The families of formats that the plan treats differently.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Its `config` is a whole name.
    Table,
    /// A benchmark's results, whose label may stand for several depths.
    Benchmark,
    /// A server's log, which may hold several starts.
    Log,
    /// A server's counters.
    Snapshot,
    /// Saved replies.
    Replies,
    #[default]
    Other,
}

/// A file that was recognised.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Source {
    /// From the last component of the input that led to it, with `/` between folders. It is the
    /// same from any working folder, and names no home folder.
    pub path: String,
    pub format: &'static str,
    pub sha256: String,
    pub observations: u64,
    pub skipped: Vec<Skipped>,
    /// How the file was understood, for `inspect`: column mappings and derived counts.
    pub notes: Vec<String>,
    #[serde(skip)]
    pub kind: Kind,
    #[serde(skip)]
    pub columns: Vec<ColumnPlan>,
    /// The tags that its layout shows to be conditions.
    #[serde(skip)]
    pub conditions: BTreeSet<String>,
    /// The columns that look like results, and are not used.
    #[serde(skip)]
    pub unused: Vec<String>,
    /// Where its rows were found, in nested JSON.
    #[serde(skip)]
    pub rows_at: Option<String>,
    /// How many of `skipped` are requests that failed.
    #[serde(skip)]
    pub failed_requests: u64,
    /// The lines of the runs that finished no request.
    #[serde(skip)]
    pub lost_runs: Vec<u32>,
    /// Rounds were worked out from the output's length, and would be worked out better with a depth.
    #[serde(skip)]
    pub has_rounds_from_output: bool,
    /// Its row is the sum over all the snapshots in its folder.
    #[serde(skip)]
    pub sums_its_folder: bool,
    /// The conditions of its `[[source]]` that the reader has applied.
    #[serde(skip)]
    pub tested: BTreeSet<String>,
    /// While loading: in order of line, a hash of each log line whose times distinguish it from every other.
    #[serde(skip)]
    pub stamps: Vec<(u32, u64)>,
    /// The input's side of each `--column` that was found in the file.
    #[serde(skip)]
    pub renamed: BTreeSet<String>,
    /// While loading: lists of values that may be settings, by the ids that rows hold in their tag `FOUND`.
    #[serde(skip)]
    pub found: BTreeMap<String, Vec<(String, String)>>,
}

/// Why a row gives no observation.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Skip {
    Bad(Cow<'static, str>),
    /// The row is sound, but a rule of the format leaves it out.
    Rule(&'static str),
    /// A request that failed. Unless that is a fault of the file too, it is no bad row.
    Failed {
        reason: &'static str,
        bad: bool,
    },
    LostRun,
}

impl Skip {
    pub const FAILED: Self = Self::Failed { reason: "the request failed", bad: false };
    pub const EMPTY: Self = Self::Failed {
        reason: "the request has no counts and no time, so it is taken to have failed",
        bad: true,
    };
    pub const CANCELLED: Self = Self::Failed { reason: "the request failed or was cancelled", bad: false };
    pub const FAILED_TURNS: Self =
        Self::Failed { reason: "generation failed (every turn is `ERROR` or has no counts)", bad: true };

    pub const fn bad(reason: &'static str) -> Self {
        Self::Bad(Cow::Borrowed(reason))
    }

    pub fn reason(&self) -> &str {
        match self {
            Self::Bad(reason) => reason,
            Self::Rule(reason) | Self::Failed { reason, .. } => reason,
            Self::LostRun => "no request of the run succeeded",
        }
    }

    pub fn count_against(&self, source: &mut Source, line: u32) {
        match self {
            Self::Failed { .. } => source.failed_requests += 1,
            Self::LostRun => source.lost_runs.push(line),
            Self::Bad(_) | Self::Rule(_) => {}
        }
        source.skip(line, self.reason(), matches!(self, Self::Bad(_) | Self::Failed { bad: true, .. }));
    }
}

/// Rows left out for one reason.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Skipped {
    /// The cause, and the remedy where there is one. It quotes no value, so rows can share it.
    pub reason: String,
    pub count: u64,
    /// The first few lines.
    pub lines: Vec<u32>,
    /// A fault, which `--strict` refuses; not a rule such as "copies count once".
    pub bad: bool,
}

impl Source {
    /// Counts a faulty row. `line` is 0 where the format has none.
    pub fn reject(&mut self, line: u32, reason: &str) {
        self.skip(line, reason, true);
    }

    /// Counts a sound row that a rule of the format leaves out.
    pub fn leave_out(&mut self, line: u32, reason: &str) {
        self.skip(line, reason, false);
    }

    pub fn note(&mut self, note: &str) {
        if !self.notes.iter().any(|known| known == note) {
            self.notes.push(note.to_owned());
        }
    }

    /// Keeps a list of possible settings, and returns its id.
    pub fn add_found(&mut self, settings: Vec<(String, String)>) -> String {
        let mut hasher = DefaultHasher::new();
        settings.hash(&mut hasher);
        let id = hasher.finish().to_string();
        self.found.insert(id.clone(), settings);
        id
    }

    /// Takes in what was counted and noted in a later part of the file.
    pub fn absorb(&mut self, part: Self) {
        self.observations += part.observations;
        self.renamed.extend(part.renamed);
        self.columns.extend(part.columns);
        self.unused.extend(part.unused);
        self.failed_requests += part.failed_requests;
        self.lost_runs.extend(part.lost_runs);
        self.has_rounds_from_output |= part.has_rounds_from_output;
        part.notes.iter().for_each(|note| self.note(note));
        for Skipped { reason, count, lines, bad } in part.skipped {
            let skipped = self.skipped_for(&reason, bad);
            skipped.count += count;
            skipped.lines.extend(lines.into_iter().take(EXAMPLES - skipped.lines.len()));
        }
    }

    fn skip(&mut self, line: u32, reason: &str, bad: bool) {
        let skipped = self.skipped_for(reason, bad);
        skipped.count += 1;
        if line > 0 && skipped.lines.len() < EXAMPLES {
            skipped.lines.push(line);
        }
    }

    fn skipped_for(&mut self, reason: &str, bad: bool) -> &mut Skipped {
        let known = self.skipped.iter().position(|skipped| skipped.reason == reason);
        let index = known.unwrap_or_else(|| {
            self.skipped.push(Skipped { reason: reason.into(), count: 0, lines: vec![], bad });
            self.skipped.len() - 1
        });
        &mut self.skipped[index]
    }
}

/// A file in an input folder that was not read.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct PassedOver {
    pub path: String,
    pub reason: String,
}

/// Something about the data that a reader must know to trust a figure.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Finding {
    pub code: &'static str,
    /// Whole sentences, with names of configs, files, columns and flags between backticks.
    pub message: String,
    /// What to do about it with a flag or a command.
    #[serde(skip)]
    pub remedy: Option<String>,
    pub count: u64,
    /// The config that it qualifies, if only one.
    pub group: Option<String>,
    pub config: Option<String>,
    /// The group and name of every config that it qualifies.
    #[serde(serialize_with = "named_configs")]
    pub configs: Vec<(Option<String>, String)>,
    /// It may change a conclusion, and so belongs on the first screen.
    pub serious: bool,
}

/// The code of the finding that keeps a report from naming a winner.
pub(crate) const UNCLEAR_RIVALS: &str = "unclear_rivals";

/// Findings that change no conclusion.
const NOTES: [&str; 7] =
    ["filtered", "from_chunks", "duplicate", "ragged_positions", "preempted", "unread_date", "reused_ids"];

fn named_configs<S: Serializer>(configs: &[(Option<String>, String)], out: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Named<'a> {
        group: &'a Option<String>,
        config: &'a str,
    }
    out.collect_seq(configs.iter().map(|(group, config)| Named { group, config }))
}

impl Finding {
    pub fn remedied_by(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    pub fn with_its_remedy(&self) -> String {
        self.remedy.iter().fold(self.message.clone(), |message, remedy| format!("{message} {remedy}"))
    }

    pub fn new(code: &'static str, count: u64, message: String) -> Self {
        Self {
            remedy: None,
            code,
            message,
            count,
            group: None,
            config: None,
            configs: vec![],
            serious: !NOTES.contains(&code),
        }
    }
}
