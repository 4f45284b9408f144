//! The dataset: what was read, with the plan applied. Nothing changes either once it is built.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::path::PathBuf;

use foldhash::HashMap;

use super::arms::{Arm, Failures, Owner};
use super::groups::{GroupPart, Groups};
use super::key::{Key, Value};
use super::plan::Plan;
use super::readings::Readings;
use super::symbol::Symbol;
use super::traffic::Traffic;

/// What the plan settled that no single row holds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Design {
    pub arms: HashMap<Owner, Arm>,
    /// The failures that belong to no one config of one group, as when all of its requests failed, by config name.
    pub unplaced: BTreeMap<String, Failures>,
    pub groups: Groups,
    pub clusters: Option<Clusters>,
    /// The configs that lie on a curve of `--along`.
    pub along: HashMap<Owner, OnCurve>,
    /// The config that a comparison starts from, unless another is named.
    pub base: Option<String>,
}

/// A config's place along a numeric setting.
#[derive(Clone, Debug)]
pub(crate) struct OnCurve {
    pub at: f64,
    pub curve: CurveName,
}

/// What the configs of one curve have in common.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CurveName {
    /// The name of their groups, without the setting.
    pub group: Option<String>,
    /// Their own names, without the setting. `None` where that leaves nothing.
    pub series: Option<String>,
}

/// Prompts that share a document or a conversation.
#[derive(Clone, Debug)]
pub(crate) struct Clusters {
    pub key: Key,
    pub count: usize,
    /// Values that share a prompt are one cluster, since session ids differ from run to run.
    pub of_value: HashMap<Value, u32>,
    /// Nobody asked for them, and they would leave no interval.
    pub are_too_few: bool,
}

/// Measurements read from files, ready to be analysed or exported.
#[derive(Clone, Debug, Default)]
pub struct Dataset {
    planned: Planned,
    /// The inputs and flags that give this dataset again, without the folders above the inputs.
    pub(crate) arguments: Vec<String>,
    /// What a report calls configs and groups, and which configs it lists first.
    pub(crate) labels: BTreeMap<String, String>,
    pub(crate) order: Vec<String>,
    /// What starts each config's server, where `tune` chose the configs. They are shown, and never run.
    pub(crate) commands: BTreeMap<String, String>,
    /// The groups and conditions that a campaign file chose for the figures.
    pub(crate) figure_groups: Vec<String>,
    /// What `--traffic` asks about.
    pub(crate) traffic: Option<Traffic>,
    /// Where the sources are, so that no output replaces one.
    pub(crate) files: Vec<PathBuf>,
}

#[derive(Clone, Debug, Default)]
struct Planned {
    readings: Readings,
    design: Design,
    plan: Plan,
}

#[doc(hidden)]
impl Deref for Dataset {
    type Target = Readings;

    fn deref(&self) -> &Readings {
        &self.planned.readings
    }
}

impl Dataset {
    /// Makes an analysis quicker. An export does without, to keep the order and the ids of its input.
    pub(crate) fn compact(&mut self) {
        super::compact::compact(&mut self.planned.readings);
    }

    pub(crate) fn new(readings: Readings, design: Design, plan: Plan) -> Self {
        Self { planned: Planned { readings, design, plan }, ..Self::default() }
    }

    pub(crate) fn design(&self) -> &Design {
        &self.planned.design
    }

    pub(crate) fn plan(&self) -> &Plan {
        &self.planned.plan
    }

    /// The keys and values that a group's name stands for.
    pub(crate) fn group_parts(&self, group: Symbol) -> Vec<GroupPart> {
        self.design().groups.parts(self.strings.get(group))
    }

    /// What a report calls a config or a group.
    pub(crate) fn labelled<'a>(&'a self, name: &'a str) -> &'a str {
        self.labels.get(name).map_or(name, String::as_str)
    }
}
