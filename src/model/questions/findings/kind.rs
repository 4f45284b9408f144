//! What can be suspect, with the figures that show it. A report puts each into words.

use crate::model::measure::doubts::{Failed, Sets};
use crate::model::measure::measured::Measured;
use crate::model::measure::study::ConfigName;

#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub kind: Kind,
    /// The rows, or whatever else the kind counts, of `subject` alone.
    pub own_count: usize,
    /// The same over all of `configs`.
    pub count: usize,
    /// The config that the figures are of.
    pub subject: Option<ConfigName>,
    /// Every config that it qualifies.
    pub configs: Vec<ConfigName>,
    /// It may change a conclusion, and so belongs on the first screen.
    pub serious: bool,
}

/// Each `without` is the config's tokens per round without the suspect rows.
#[derive(Clone, Debug)]
pub(crate) enum Kind {
    /// The lowest run and the highest, which differ even on so many shared prompts.
    RunsDisagree {
        prompts: usize,
        runs: [NamedLevel; 2],
    },
    AtCeiling,
    AtFloor,
    SomeAtFloor {
        without: Option<f64>,
    },
    Looping {
        without: Option<f64>,
    },
    OtherTraffic {
        without: Option<f64>,
    },
    RoundedCounters,
    /// Its intervals had no draft from then on, in Unix seconds.
    StoppedDrafting {
        from: i64,
        is_over: bool,
    },
    CountsDisagree {
        worst: Mismatch,
        places: Places,
    },
    /// Each pooled setting, with its values.
    HiddenVariation(Vec<(String, Vec<String>)>),
    SplitByTag {
        key: String,
        low: NamedLevel,
        high: NamedLevel,
    },
    RepeatedRequests(Places),
    DominantPrompt(Leaning),
    /// By workload.
    DominantInWorkloads(Vec<(String, Leaning)>),
    Saturated,
    /// Without tokens per step, the sign is drafts of under one token a round.
    UndraftedSteps {
        per_step: Option<f64>,
    },
    MissingCounts {
        columns: Vec<&'static str>,
        places: Places,
    },
    StatedApart {
        other: String,
    },
    PositionsMismatch(Places),
    AllEqual,
    IdenticalRepeats {
        repeats: usize,
        prompts: usize,
        low: f64,
        high: f64,
    },
    NoBaseline,
    SeveralBaselines(Vec<String>),
    /// Speed and throughput disagree, most of all for this config.
    Queueing(ConfigName),
    /// Its requests queue, and no throughput shows what that costs.
    HiddenQueue(ConfigName),
    EstimatedThroughput,
    /// The fastest run of this config is so many times its slowest.
    NoisyRuns {
        worst: ConfigName,
        spread: f64,
    },
    Clusters {
        key: String,
    },
    NoClusters {
        key: String,
    },
    PossibleClusters(Sets),
    Confounded {
        tags: Vec<String>,
        length_stands: bool,
    },
    FailedRequests {
        failed: Failed,
        worst: Option<ConfigName>,
    },
}

/// A run or a tag's value, with its tokens per round.
#[derive(Clone, Debug)]
pub(crate) struct NamedLevel {
    pub name: String,
    pub level: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Mismatch {
    Tokens { server: u64, client: u64 },
    Events { rounds: u64, events: u64 },
}

/// The first few of so many rows, by file and line.
#[derive(Clone, Debug)]
pub(crate) struct Places {
    pub first: Vec<(String, u32)>,
    pub count: usize,
}

/// A prompt, and tokens per round with it and without.
#[derive(Clone, Debug)]
pub(crate) struct Leaning {
    pub prompt: Option<String>,
    pub place: Places,
    pub with: f64,
    pub without: f64,
}

impl Finding {
    pub(super) fn new(kind: Kind, count: usize) -> Self {
        Self { kind, own_count: count, count, subject: None, configs: vec![], serious: true }
    }

    /// Counts the configs that it qualifies.
    pub(super) fn of_configs(kind: Kind, configs: &[&Measured]) -> Self {
        let configs = Vec::from_iter(configs.iter().map(|it| it.full_name()));
        let subject = configs.first().filter(|_| configs.len() == 1).cloned();
        Self { subject, configs: configs.clone(), ..Self::new(kind, configs.len()) }
    }
}
