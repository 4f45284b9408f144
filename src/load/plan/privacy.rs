//! Decides which tags and workloads may be shown, and which tags are settings of a run.
//!
//! A value is shown only if the user named its column, or if it is a workload or a setting and reads as a label.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::dataset::plan::By;
use crate::dataset::settings::{FOUND, Role, is_known, names_lengths, role};
use crate::dataset::words::folded;
use crate::dataset::{BLOCK_ROWS, Covers, Observation, Readings, SourceId, Symbol, natural_order};
use crate::load::options::LoadOptions;
use crate::load::schema::fields::{Alias, Field};
use crate::load::schema::labels::{reads_as_label, reads_as_name};
use crate::load::schema::model_name::model_name;
use crate::load::schema::text::short_hash;
use crate::load::schema::words::is_stamp_or_hash;
use crate::sorting::ShortList;

/// A column with more values than this distinguishes requests, and not kinds of them.
const MOST_KINDS: usize = 12;
/// A label with more values than this names requests.
pub(super) const MOST_LABELS: usize = 50;
/// No design crosses its prompts with more values than this.
const MOST_CROSSED: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shown {
    AsItIs,
    /// Values that are no labels get stand-ins.
    AsLabels,
    /// Every value gets a stand-in, so that the figures can still allow for it.
    AsStandIns,
    Not,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Column {
    pub shown: Shown,
    /// Rows that differ in it are different runs.
    pub is_setting: bool,
}

#[derive(Default)]
pub(super) struct Privacy {
    pub columns: BTreeMap<String, Column>,
    /// For each key, the values that are not shown and what stands in for each.
    pub stand_ins: HashMap<String, HashMap<String, String>>,
    pub workloads: HashMap<Symbol, String>,
}

impl Privacy {
    pub fn of(readings: &Readings, options: &LoadOptions) -> Self {
        Self {
            workloads: workloads(readings, options),
            ..Self::of_tags(readings, options, &readings.marked, Stated::of)
        }
    }

    /// `marked` are the tags whose headers say that they are to be shown.
    fn of_tags(
        readings: &Readings,
        options: &LoadOptions,
        marked: &BTreeSet<String>,
        run: fn(&Observation) -> Stated,
    ) -> Self {
        let mut privacy = Self::default();
        let values = || {
            let mut values: BTreeMap<&str, HashSet<&str>> = BTreeMap::new();
            for (key, value) in readings.tags.all() {
                values.entry(readings.strings.get(key)).or_default().insert(readings.strings.get(value));
            }
            values
        };
        let (mut values, spread) = rayon::join(values, || spreads(readings, run));
        let has_prompts = LazyCell::new(|| readings.any(|row| row.prompt.is_some()));
        for (&name, values) in &values {
            let key = readings.strings.find(name);
            let spread = key.and_then(|key| spread.get(&key)).copied().unwrap_or_default();
            let is_crossed = || {
                values.len() <= MOST_CROSSED
                    && *has_prompts
                    && key.is_some_and(|key| is_crossed(readings, key))
            };
            let is_named = marked.contains(name) || options.reveals(name);
            privacy
                .columns
                .insert(name.into(), column(name, is_named, values, spread, is_crossed, readings, options));
        }
        // What lies beside the results holds for them all.
        for (key, value) in readings.sources.iter().flat_map(|source| source.found.values().flatten()) {
            values.entry(key).or_default().insert(value);
        }
        for (name, values) in values.into_iter().filter(|(name, _)| *name != FOUND) {
            let shown = privacy.columns.get(name).map_or(Shown::AsLabels, |column| column.shown);
            let hidden = hidden(values, shown);
            let is_id = role(name) == Some(Role::Cluster);
            // Letters would join the clusters of two tables that were exported apart.
            let stand_in = |place, value| if is_id { short_hash(value) } else { stand_in(name, place) };
            let pairs =
                hidden.iter().enumerate().map(|(place, &value)| (value.to_owned(), stand_in(place, value)));
            privacy.stand_ins.extend((!hidden.is_empty()).then(|| (name.to_owned(), pairs.collect())));
        }
        privacy
    }

    /// Whether a tag's values are time stamps or hashes, under their stand-ins too.
    pub fn is_id(&self, key: &str, value: &str) -> bool {
        let mut hidden = self.stand_ins.get(key).into_iter().flatten();
        is_stamp_or_hash(hidden.find(|(_, shown)| *shown == value).map_or(value, |(own, _)| own))
    }

    pub fn is_setting(&self, key: &str) -> bool {
        self.columns.get(key).is_some_and(|column| column.is_setting)
    }

    /// A tag's value as it may be shown, if at all.
    pub fn shown<'a>(&'a self, key: &str, value: &'a str) -> Option<&'a str> {
        let is_kept = self.columns.get(key).is_none_or(|column| column.shown != Shown::Not);
        is_kept.then(|| self.stand_ins.get(key).and_then(|all| all.get(value)).map_or(value, String::as_str))
    }
}

/// The tags that would be shown as they stand if these rows were read back from one table.
pub(crate) fn shown_in_one_table(readings: &Readings) -> BTreeSet<String> {
    let run = |row: &Observation| Stated { source: SourceId(0), ..Stated::of(row) };
    let options = LoadOptions::default();
    let Privacy { columns, stand_ins, .. } = Privacy::of_tags(readings, &options, &BTreeSet::new(), run);
    let shown =
        columns.into_iter().filter(|(name, it)| it.shown == Shown::AsLabels && !stand_ins.contains_key(name));
    shown.map(|(name, _)| name).collect()
}

fn column(
    name: &str,
    is_named: bool,
    values: &HashSet<&str>,
    spread: Spread,
    is_crossed: impl Fn() -> bool,
    readings: &Readings,
    options: &LoadOptions,
) -> Column {
    let is_ours = is_known(name) || Alias::find(name).is_some() || name.starts_with('(');
    let is_design = role(name).is_some_and(|role| role.splits_runs() || role == Role::Repeat);
    // Files of one request each show nothing of what a run's requests share.
    let is_shared = !spread.varies && (values.len() == 1 || 2 * spread.in_lone_requests <= spread.rows);
    let is_incidental = matches!(role(name), Some(Role::Cluster | Role::Outcome));
    let is_crossed = !is_shared && !is_design && !is_incidental && is_crossed();
    let is_label = role(name) == Some(Role::Label) && values.len() <= MOST_LABELS;
    let is_everywhere =
        values.len() == 1 && spread.rows == readings.observations.len() && !name.starts_with('(');
    let is_grouped = options.group.iter().any(|key| folded(key) == folded(name));
    let shown = match () {
        _ if is_named => Shown::AsItIs,
        // A stand-in for the one value that every row has would tell nothing.
        _ if is_everywhere && !values.iter().all(|value| reads_as_label(value)) => Shown::Not,
        _ if is_ours || is_shared || is_crossed || is_grouped => Shown::AsLabels,
        _ if options.cluster.as_ref().is_some_and(|key| folded(key) == folded(name)) => Shown::AsStandIns,
        // Under stand-ins, ranges of length would pass for kinds of prompt.
        _ if values.len() <= MOST_KINDS
            && 2 * values.len() <= spread.rows
            && !names_lengths(values.iter().copied()) =>
        {
            Shown::AsStandIns
        }
        _ => Shown::Not,
    };
    let is_setting = is_design
        || readings.sources.iter().any(|it| it.conditions.contains(name))
        || is_crossed
        || is_label
        || name == FOUND
        || (!spread.varies && !is_incidental);
    Column { shown, is_setting: is_setting && shown != Shown::Not }
}

/// The values that get stand-ins, in natural order.
fn hidden(values: HashSet<&str>, shown: Shown) -> Vec<&str> {
    let all = Vec::from_iter(values);
    let mut hidden = match shown {
        Shown::AsItIs | Shown::Not => Vec::new(),
        Shown::AsStandIns => all,
        Shown::AsLabels => {
            let unfit = Vec::from_par_iter(all.par_iter().copied().filter(|value| !reads_as_label(value)));
            // The short sentences in a column of sentences are sentences too.
            if 2 * unfit.len() <= all.len() { unfit } else { all }
        }
    };
    hidden.order_by(|a, b| natural_order(a, b));
    hidden
}

/// `task A`, and after `task Z` comes `task AA`.
fn stand_in(key: &str, place: usize) -> String {
    let places = std::iter::successors(Some(place), |place| (place / 26).checked_sub(1));
    let letters = Vec::from_iter(places.map(|place| char::from(b'A' + (place % 26) as u8)));
    format!("{key} {}", String::from_iter(letters.iter().rev()))
}

/// Replaces the drafters, groups and runs that must not be shown, before any config is named after one.
pub(super) fn hide_names(readings: &mut Readings, options: &LoadOptions) {
    type Name = fn(&mut Observation) -> &mut Option<Symbol>;
    let fields: [(Field, Name); 3] = [
        (Field::Drafter, |row| &mut row.drafter),
        (Field::Group, |row| &mut row.group),
        (Field::Run, |row| &mut row.run),
    ];
    let stated = readings.distinct(|row| [row.drafter, row.group, row.run]);
    let stated = Vec::from_iter(
        stated.into_iter().chain(readings.failed.iter().map(|row| [row.drafter, row.group, row.run])),
    );
    for (place, (field, name)) in fields.into_iter().enumerate() {
        let mut columns = readings.sources.iter().flat_map(|source| &source.columns);
        if options.reveals(field.name())
            || columns.any(|it| it.read_as == Some(field.name()) && it.by == By::Given)
        {
            continue;
        }
        let unfit = stated
            .iter()
            .filter_map(|names| names[place])
            .filter(|&it| !reads_as_name(readings.strings.get(it)));
        let unfit = BTreeSet::from_iter(unfit);
        // Letters would join the names of two tables that were exported apart.
        let stand_in = |own| {
            let text = readings.strings.get(own);
            let model = Some(model_name(text))
                .filter(|it| field == Field::Drafter && !text.contains("://") && reads_as_label(it));
            (
                own,
                readings
                    .strings
                    .intern(&model.unwrap_or_else(|| format!("{} {:.6}", field.name(), short_hash(text)))),
            )
        };
        let shown = HashMap::from_iter(unfit.into_iter().map(stand_in));
        for row in
            readings.observations.iter_mut().chain(&mut readings.failed).take_while(|_| !shown.is_empty())
        {
            *name(row) = name(row).map(|own| *shown.get(&own).unwrap_or(&own));
        }
    }
}

/// The stand-in for each workload that is no label.
pub(super) fn workloads(readings: &Readings, options: &LoadOptions) -> HashMap<Symbol, String> {
    let ours = Field::Workload.name();
    let columns = readings.sources.iter().flat_map(|source| &source.columns);
    let columns = BTreeSet::from_iter(columns.filter(|column| column.read_as == Some(ours)));
    let is_given = |source: &crate::dataset::Source| {
        source.columns.iter().any(|column| column.read_as == Some(ours) && column.by == By::Given)
    };
    if options.reveals(ours) || columns.iter().any(|column| options.reveals(&column.name)) {
        return HashMap::default();
    }
    let all = readings.distinct(|row| (row.source, row.workload));
    let all = all.into_iter().chain(readings.failed.iter().map(|row| (row.source, row.workload)));
    let unasked = all.filter(|(source, _)| !is_given(readings.source(*source)));
    let values = unasked.filter_map(|(_, workload)| Some(readings.strings.get(workload?))).collect();
    let name = columns.first().map_or(ours, |column| &column.name);
    let hidden = hidden(values, Shown::AsLabels).into_iter().enumerate();
    hidden.filter_map(|(place, value)| Some((readings.strings.find(value)?, stand_in(name, place)))).collect()
}

/// How a tag's values lie among the runs.
#[derive(Clone, Copy, Default)]
struct Spread {
    /// Some run's requests differ in it, or only some have it.
    varies: bool,
    rows: usize,
    in_lone_requests: usize,
}

/// What a row states of its run under our own names.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Stated {
    pub source: SourceId,
    pub covers: Covers,
    pub labels: [Option<Symbol>; 4],
    depth: Option<u32>,
    batch: Option<u32>,
}

impl Stated {
    pub fn of(row: &Observation) -> Self {
        let (labels, depth) =
            ([row.config, row.drafter, row.group, row.run], row.depth.get().map(f32::to_bits));
        Self { source: row.source, covers: row.covers, labels, depth, batch: row.batch.get() }
    }
}

#[derive(Default)]
struct SeenInRun {
    rows: usize,
    tags: HashMap<Symbol, SeenTag>,
}

struct SeenTag {
    first: Symbol,
    rows: usize,
    varies: bool,
}

impl SeenInRun {
    fn add(&mut self, rows: usize, tags: impl Iterator<Item = (Symbol, SeenTag)>) {
        self.rows += rows;
        for (key, new) in tags {
            let tag = self.tags.entry(key).or_insert(SeenTag { rows: 0, ..new });
            tag.rows += new.rows;
            tag.varies |= new.varies || tag.first != new.first;
        }
    }
}

fn spreads(readings: &Readings, run: fn(&Observation) -> Stated) -> HashMap<Symbol, Spread> {
    let keys = readings.tags.keys();
    if keys.is_empty() {
        return HashMap::default();
    }
    let is_setting = |key: &Symbol| role(readings.strings.get(*key)).is_some_and(Role::splits_runs);
    let settings = HashSet::from_iter(keys.into_iter().filter(is_setting));
    let of_block = |block: &[Observation]| {
        let mut runs: HashMap<_, SeenInRun> = HashMap::default();
        for rows in block.chunk_by(|a, b| a.tags == b.tags && run(a) == run(b)) {
            let (stated, pairs) = (run(&rows[0]), readings.tags.pairs(rows[0].tags));
            // A total is a run by itself.
            let identity =
                pairs.iter().filter(|pair| stated.covers == Covers::Run || settings.contains(&pair.0));
            let seen =
                pairs.iter().map(|&(key, first)| (key, SeenTag { first, rows: rows.len(), varies: false }));
            runs.entry((stated, Vec::from_iter(identity))).or_default().add(rows.len(), seen);
        }
        runs
    };
    let mut runs: HashMap<_, SeenInRun> = HashMap::default();
    let blocks = Vec::from_par_iter(readings.observations.par_chunks(BLOCK_ROWS).map(of_block));
    for (identity, seen) in blocks.into_iter().flatten() {
        runs.entry(identity).or_default().add(seen.rows, seen.tags.into_iter());
    }
    let mut spreads: HashMap<Symbol, Spread> = HashMap::default();
    for ((stated, ..), SeenInRun { rows: all, tags }) in runs {
        for (key, SeenTag { rows, varies, .. }) in tags {
            let spread = spreads.entry(key).or_default();
            spread.varies |= varies || rows < all;
            spread.rows += rows;
            spread.in_lone_requests += usize::from(all == 1 && stated.covers != Covers::Run);
        }
    }
    spreads
}

/// Whether the same prompts were run under each of a tag's values, equally often. Chance gives neither.
fn is_crossed(readings: &Readings, key: Symbol) -> bool {
    // For each config and value, how often each prompt came.
    let mut configs: HashMap<Option<Symbol>, HashMap<Symbol, HashMap<Symbol, u32>>> = HashMap::default();
    for row in &readings.observations {
        if let Some((prompt, value)) = row.prompt.zip(readings.tags.value(row.tags, key)) {
            *configs.entry(row.config).or_default().entry(value).or_default().entry(prompt).or_default() += 1;
        }
    }
    let is_even = |prompts: &HashMap<Symbol, u32>| {
        let mut counts = HashMap::<u32, usize>::default();
        prompts.values().for_each(|&count| *counts.entry(count).or_default() += 1);
        counts.into_values().any(|equal| 4 * equal >= 3 * prompts.len())
    };
    let is_design = |values: &HashMap<Symbol, HashMap<Symbol, u32>>| {
        let most =
            values.iter().max_by_key(|(value, prompts)| (prompts.len(), readings.strings.get(**value)));
        let is_within = |prompts: &HashMap<Symbol, u32>| {
            let shared =
                prompts.keys().filter(|prompt| most.is_some_and(|(_, most)| most.contains_key(prompt)));
            10 * shared.count() >= 9 * prompts.len()
        };
        // A value that comes on a row or two is within any other.
        let is_rare =
            |prompts: &HashMap<Symbol, u32>| most.is_some_and(|(_, most)| 10 * prompts.len() < most.len());
        values.values().all(|prompts| is_within(prompts) && is_even(prompts) && !is_rare(prompts))
    };
    let mut varying = configs.values().filter(|values| values.len() > 1).peekable();
    varying.peek().is_some() && varying.all(is_design)
}

#[test]
fn stand_ins_go_on_past_the_alphabet() {
    assert_eq!(
        [0, 25, 26, 27, 702].map(|place| stand_in("task", place)),
        ["task A", "task Z", "task AA", "task AB", "task AAA"]
    );
}
