//! The plan as it is shown: what was read as what, and who said so. `load::plan` makes it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Serialize, Serializer};

use super::arms::Drafts;

/// Who decided something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum By {
    /// A flag or the campaign file.
    Given,
    /// The file itself.
    #[default]
    Stated,
    Guessed(Rule),
}

/// Every rule by which the plan guesses. Their names are not promised, so `report.json` has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rule {
    LooseName,
    FileName,
    InputName,
    ServerStart,
    ArmColumn,
    DrafterOrDepth,
    RepeatMark,
    SharedName,
    PromptNumber,
    PathMark,
    PathWords,
    ServerLog,
    Tokenizer,
    AsManySent,
    Ladder,
    NameMark,
    NoCounts,
    BaselineName,
    DraftLength,
    NamesByDepth,
    VaryingSettings,
    UsualName,
}

impl Rule {
    /// What a guess rests on, to follow "from".
    pub fn ground(self) -> &'static str {
        match self {
            Self::LooseName => "the column's name",
            Self::FileName => "file names",
            Self::InputName => "the inputs' names",
            Self::ServerStart => "the log's start-up lines",
            Self::ArmColumn => "the column that distinguishes arms",
            Self::DrafterOrDepth => "the drafters and depths in a file",
            Self::RepeatMark => "repeat marks in file names",
            Self::SharedName => "files that share a config",
            Self::PromptNumber => "the numbers in file names",
            Self::PathMark => "marks in file names",
            Self::PathWords => "the words of the paths",
            Self::ServerLog => "the server's log",
            Self::Tokenizer => "the tokenizer",
            Self::AsManySent => "a run that sent as many requests",
            Self::Ladder => "the lengths of the prompts",
            Self::NameMark => "marks in the configs' names",
            Self::NoCounts => "its lack of draft counts",
            Self::BaselineName => "its name",
            Self::DraftLength => "the length of the drafts",
            Self::NamesByDepth => "names that differ only in depth",
            Self::VaryingSettings => "the settings that vary",
            Self::UsualName => "a column with a usual name for it",
        }
    }
}

impl By {
    pub fn word(self) -> &'static str {
        match self {
            Self::Given => "given",
            Self::Stated => "stated",
            Self::Guessed(_) => "guessed",
        }
    }

    pub fn rule(self) -> Option<Rule> {
        if let Self::Guessed(rule) = self { Some(rule) } else { None }
    }
}

impl Serialize for By {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(self.word())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Decided<T> {
    pub value: T,
    pub by: By,
}

impl<T> Decided<T> {
    pub fn new(value: impl Into<T>, by: By) -> Self {
        Self { value: value.into(), by }
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Plan {
    /// Files that were read alike stand together.
    pub files: Vec<FilePlan>,
    pub runs: Vec<RunPlan>,
    /// The settings and other columns that vary, and those that are not shown.
    pub settings: Vec<SettingPlan>,
    /// The keys that make a config. Empty where files or columns name them.
    pub by: Vec<String>,
    /// The keys that the groups were split on.
    pub group: Decided<Vec<String>>,
    /// The setting that `--along` makes an axis of.
    pub along: Option<String>,
    /// Without that flag, the one number that the configs differ in.
    #[serde(skip)]
    pub suggested_along: Option<String>,
    /// The key that joins prompts into clusters, or `none`.
    pub cluster: Option<Decided<String>>,
    /// For each source, how a campaign file would name it.
    #[serde(skip)]
    pub places: Vec<Place>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct FilePlan {
    pub paths: Vec<String>,
    pub format: &'static str,
    pub rows: Option<String>,
    pub columns: Vec<ColumnPlan>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct ColumnPlan {
    pub name: String,
    /// Our column, or `None` for one that is no field. Such a one is a setting, a run's total, or not kept.
    pub read_as: Option<&'static str>,
    pub by: By,
}

/// The runs of one config and group in one file.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct RunPlan {
    #[serde(skip)]
    pub source: usize,
    pub file: String,
    pub config: Decided<String>,
    pub group: Option<String>,
    pub drafts: Decided<Drafts>,
    /// The config that its speed is divided by.
    pub baseline: Option<String>,
    /// Those that all its rows share, the drafter, the depth and the repeat among them.
    pub settings: BTreeMap<String, Decided<String>>,
    pub rows: usize,
    pub failed: u64,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct SettingPlan {
    pub key: String,
    pub role: Part,
    pub by: By,
    /// Its first values, as they are shown. Empty unless it is a setting of whole runs.
    pub values: Vec<String>,
    pub count: usize,
    /// Some values are not shown as they stand in the files.
    pub stand_ins: bool,
}

/// The part that a key plays in the experiment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Part {
    Arm,
    Load,
    Condition,
    Repeat,
    Prompt,
    /// It splits nothing.
    Detail,
    /// It varies from request to request under a name that we do not know, and is not kept.
    Private,
}

impl Part {
    pub fn word(self) -> &'static str {
        match self {
            Self::Arm => "arm",
            Self::Load => "load",
            Self::Condition => "condition",
            Self::Repeat => "repeat",
            Self::Prompt => "prompt",
            Self::Detail => "detail",
            Self::Private => "private",
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Place {
    /// The file, then any that are read with it. Empty for a pipe, or a member of an archive.
    pub paths: Vec<PathBuf>,
    /// The name of its reader, which `format` takes.
    pub reader: &'static str,
    /// It was taken for a warm-up, a copy or a summary.
    pub is_left_out: bool,
}
