//! A run as the plan sees it: some rows of one file, with their settings and who decided each.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::dataset::plan::{By, Decided};
use crate::dataset::settings::{Role, role};
use crate::dataset::{Covers, Drafts, Observation, Readings};
use crate::load::schema::columns::TAG_PREFIX;
use crate::load::schema::fields::{Alias, Field};

pub(super) type Text = Rc<str>;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Key {
    Field(Field),
    Tag(Text),
    /// Some other column that `--by` or `--group` names, which the run's rows share.
    OfRows(Text),
    /// The config under `--by`. Filters go on seeing the name that the files gave.
    Arm,
}

pub(super) const CONFIG: Key = Key::Field(Field::Config);
pub(super) const DRAFTER: Key = Key::Field(Field::Drafter);
pub(super) const GROUP: Key = Key::Field(Field::Group);
pub(super) const REPEAT: Key = Key::Field(Field::Run);
pub(super) const DEPTH: Key = Key::Field(Field::Depth);
pub(super) const BATCH: Key = Key::Field(Field::Batch);
/// The fields in which the rows of one run agree.
pub(super) const RUN_FIELDS: [Field; 6] =
    [Field::Config, Field::Drafter, Field::Group, Field::Run, Field::Depth, Field::Batch];

impl Key {
    pub fn tag(name: &str) -> Self {
        Self::Tag(name.into())
    }

    /// What a name means in a path or under `set`.
    pub fn named(name: &str) -> Self {
        match (name.strip_prefix(TAG_PREFIX), Alias::find(name)) {
            (Some(tag), _) => Self::tag(tag),
            _ if role(name) == Some(Role::Repeat) => REPEAT,
            (_, Some(alias)) if alias.field.is_shared() || !alias.is_loose => Self::Field(alias.field),
            _ => Self::tag(name),
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Field(field) => field.name(),
            Self::Tag(name) | Self::OfRows(name) => name,
            Self::Arm => Field::Config.name(),
        }
    }
}

/// What a run's own rows show of speculation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Shows {
    /// Every count is 0.
    NoDrafts,
    /// They are written as those of a run without speculation would be.
    Silence,
    Nothing,
    /// They have no counts, and their reader saw a sign of drafts.
    Doubt,
    Drafts,
}

/// A server's counts over one run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Counts {
    pub rounds: Option<u64>,
    pub drafted: Option<u64>,
    pub accepted: Option<u64>,
}

#[derive(Clone, Debug)]
pub(super) struct Run {
    /// Its place among the sources.
    pub file: usize,
    /// Places among the observations. Never empty.
    pub rows: Vec<u32>,
    pub covers: Covers,
    pub shows: Shows,
    pub settings: BTreeMap<Key, Decided<Text>>,
    pub drafts: Decided<Drafts>,
    /// How many of its requests failed, where its totals say.
    pub stated_failures: Option<u64>,
    /// For a total without counts, those in its server's log.
    pub logged: Option<Counts>,
}

impl Run {
    pub fn get(&self, key: &Key) -> Option<&Text> {
        self.settings.get(key).map(|decided| &decided.value)
    }

    pub fn by(&self, key: &Key) -> Option<By> {
        self.settings.get(key).map(|decided| decided.by)
    }

    pub fn tag(&self, name: &str) -> Option<&Text> {
        self.tags().find(|(key, _)| &***key == name).map(|(_, value)| value)
    }

    pub fn tags(&self) -> impl Iterator<Item = (&Text, &Text)> {
        self.settings.iter().filter_map(|(key, decided)| match key {
            Key::Tag(name) => Some((name, &decided.value)),
            _ => None,
        })
    }

    /// Empty until the configs are named.
    pub fn config(&self) -> Text {
        self.get(&CONFIG).cloned().unwrap_or_default()
    }

    /// The config that the report shows.
    pub fn arm(&self) -> Text {
        self.get(&Key::Arm).cloned().unwrap_or_else(|| self.config())
    }

    pub fn depth(&self) -> Option<f32> {
        self.get(&DEPTH)?.parse().ok()
    }

    pub fn is_baseline(&self) -> bool {
        self.drafts.value == Drafts::No
    }

    pub fn observations<'r>(&self, readings: &'r Readings) -> impl Iterator<Item = &'r Observation> + Clone {
        self.rows.iter().map(|&row| &readings.observations[row as usize])
    }

    pub fn first<'r>(&self, readings: &'r Readings) -> &'r Observation {
        &readings.observations[self.rows[0] as usize]
    }

    pub fn total(&self, readings: &Readings, name: &str) -> Option<f64> {
        readings.total(self.first(readings), name)
    }
}
