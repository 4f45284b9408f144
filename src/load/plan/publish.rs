//! Puts the finished plan into the form that is shown.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::draft::Draft;
use super::files::File;
use super::privacy::{Privacy, Shown};
use super::run::{CONFIG, DEPTH, DRAFTER, GROUP, Key, Run};
use crate::dataset::plan::{By, Decided, FilePlan, Part, Place, Plan, Rule, RunPlan, SettingPlan};
use crate::dataset::settings::{Role, role};
use crate::dataset::{Arm, Covers, Design, Drafts, Owner, Readings, baseline_among, natural_order};
use crate::load::options::LoadOptions;
use crate::load::schema::fields::Field;
use crate::sorting::ShortList;

const MOST_VALUES: usize = 12;

pub(super) fn plan(
    readings: &Readings,
    design: &Design,
    draft: &Draft,
    privacy: &Privacy,
    files: &[File],
    options: &LoadOptions,
) -> Plan {
    let found = design.clusters.as_ref().filter(|clusters| !clusters.are_too_few);
    let found =
        found.map(|clusters| Decided::new(readings.key_name(clusters.key), By::Guessed(Rule::UsualName)));
    let with_rows = BTreeSet::from_iter(draft.runs.iter().map(|run| run.file));
    let place = |(index, file): (usize, &File)| Place {
        paths: file.found.stored_paths(),
        reader: file.reader,
        // A log that is left out has given its benchmark a drafter and a depth.
        is_left_out: draft.dismissed.contains_key(&index)
            && !with_rows.contains(&index)
            && readings.sources[index].kind != crate::dataset::Kind::Log,
    };
    let runs = runs(readings, design, draft, options);
    Plan {
        files: file_plans(readings),
        settings: settings(draft, &runs, privacy, options),
        runs,
        by: options.by.clone(),
        group: draft.grouped_by.clone(),
        along: options.along.clone(),
        suggested_along: None,
        cluster: options.cluster.as_ref().map(|key| Decided::new(key, By::Given)).or(found),
        places: files.iter().enumerate().map(place).collect(),
    }
}

fn file_plans(readings: &Readings) -> Vec<FilePlan> {
    let (mut plans, mut places) = (Vec::<FilePlan>::new(), BTreeMap::new());
    for source in &readings.sources {
        let columns = BTreeSet::from_iter(&source.columns);
        let place = *places.entry((source.format, &source.rows_at, columns.clone())).or_insert_with(|| {
            let columns = columns.into_iter().cloned().collect();
            plans.push(FilePlan {
                paths: Vec::new(),
                format: source.format,
                rows: source.rows_at.clone(),
                columns,
            });
            plans.len() - 1
        });
        plans[place].paths.push(source.path.clone());
    }
    plans
}

fn runs(readings: &Readings, design: &Design, draft: &Draft, options: &LoadOptions) -> Vec<RunPlan> {
    let rows = readings.counts(|row| (row.source.0 as usize, Owner::of(row)));
    let mut failed = HashMap::<_, u64>::default();
    for row in readings.failed.iter().filter(|row| row.covers != Covers::Run) {
        *failed.entry((row.source.0 as usize, Owner::of(row))).or_default() += 1;
    }
    let mut baselines: HashMap<_, Vec<&str>> = HashMap::default();
    for (owner, _) in design.arms.iter().filter(|(_, arm)| arm.drafts == Drafts::No) {
        baselines.entry(owner.group).or_default().push(readings.text(owner.config));
    }
    let mut merged: BTreeMap<_, Vec<&Run>> = BTreeMap::new();
    draft
        .runs
        .iter()
        .for_each(|run| merged.entry((run.file, run.get(&GROUP), run.arm())).or_default().push(run));
    let base = options.base.as_deref().or(design.base.as_deref());
    let plan =
        |((file, group, config), runs): ((usize, Option<&super::run::Text>, super::run::Text), Vec<&Run>)| {
            let owner = Owner {
                group: group.and_then(|group| readings.strings.find(group)),
                config: readings.strings.find(&config),
            };
            let (rows, arm) = (*rows.get(&(file, owner))?, design.arms.get(&owner)?);
            let rivals = baselines.get(&owner.group).into_iter().flatten().map(|&name| (name, name));
            let stated: u64 = runs.iter().filter_map(|run| run.stated_failures).sum();
            Some(RunPlan {
                source: file,
                file: readings.sources[file].path.clone(),
                config: Decided::new(
                    &*config,
                    runs[0].by(&Key::Arm).or(runs[0].by(&CONFIG)).unwrap_or_default(),
                ),
                group: group.map(|group| group.to_string()),
                drafts: Decided::new(arm.drafts, runs[0].drafts.by),
                baseline: baseline_among(rivals, base)
                    .filter(|_| arm.drafts != Drafts::No)
                    .map(str::to_owned),
                settings: shared_settings(&runs, arm),
                rows,
                failed: stated.max(failed.get(&(file, owner)).copied().unwrap_or(0)),
            })
        };
    let mut plans = Vec::from_iter(merged.into_iter().filter_map(plan));
    let group = |run: &RunPlan| run.group.clone().unwrap_or_default();
    plans.order_by(|a, b| {
        natural_order(&group(a), &group(b)).then_with(|| natural_order(&a.config.value, &b.config.value))
    });
    plans
}

fn shared_settings(runs: &[&Run], arm: &Arm) -> BTreeMap<String, Decided<String>> {
    let is_setting = |key: &Key| !matches!(*key, CONFIG | GROUP | Key::Arm | Key::OfRows(_));
    let shared = runs[0]
        .settings
        .iter()
        .filter(|(key, it)| is_setting(key) && runs.iter().all(|run| run.get(key) == Some(&it.value)));
    let mut settings =
        BTreeMap::from_iter(shared.map(|(key, it)| (key.name().to_owned(), Decided::new(&*it.value, it.by))));
    if let Some(depth) = arm.setting {
        settings
            .entry(DEPTH.name().into())
            .or_insert(Decided::new(depth.to_string(), By::Guessed(Rule::DraftLength)));
    }
    if arm.is_drafter_assumed {
        settings.insert(DRAFTER.name().into(), Decided::new(&arm.drafter, By::Guessed(Rule::NamesByDepth)));
    }
    settings
}

fn settings(draft: &Draft, runs: &[RunPlan], privacy: &Privacy, options: &LoadOptions) -> Vec<SettingPlan> {
    let mut all: BTreeMap<&str, (BTreeSet<&str>, By)> = BTreeMap::new();
    let of_draft = draft
        .runs
        .iter()
        .flat_map(|run| &run.settings)
        .filter(|(key, _)| !matches!(**key, CONFIG | GROUP | Key::Arm));
    let inferred =
        runs.iter().flat_map(|run| &run.settings).map(|(key, it)| (key.as_str(), it.value.as_str(), it.by));
    for (key, value, by) in of_draft.map(|(key, it)| (key.name(), &*it.value, it.by)).chain(inferred) {
        let (values, weakest) = all.entry(key).or_insert((BTreeSet::new(), by));
        values.insert(value);
        *weakest = by.max(*weakest);
    }
    let describe = |(key, (values, by)): (&str, (BTreeSet<&str>, By))| {
        let is_named = |keys: &[String]| keys.iter().any(|other| other == key);
        let role = match (Key::named(key), role(key)) {
            _ if is_named(&options.by) => Part::Arm,
            (_, Some(Role::Load)) => Part::Load,
            _ if is_named(&draft.grouped_by.value) => Part::Condition,
            _ if is_named(options.along.as_slice()) => Part::Arm,
            (DRAFTER | DEPTH, _) | (_, Some(Role::Arm)) => Part::Arm,
            (Key::Field(Field::Run), _) => Part::Repeat,
            (Key::Field(Field::Prompt), _) => Part::Prompt,
            _ => Part::Detail,
        };
        let (count, mut values) = (values.len(), Vec::from_iter(values.into_iter().map(str::to_owned)));
        values.order_by(|a, b| natural_order(a, b));
        values.truncate(MOST_VALUES);
        SettingPlan {
            key: key.into(),
            role,
            by,
            values,
            count,
            stand_ins: privacy.stand_ins.contains_key(key),
        }
    };
    let mut settings =
        Vec::from_iter(all.into_iter().filter(|(_, (values, _))| values.len() > 1).map(describe));
    let private = privacy
        .columns
        .iter()
        .filter(|(_, it)| matches!(it.shown, Shown::Not | Shown::AsStandIns) && !it.is_setting);
    settings.extend(private.filter(|(key, _)| crate::load::schema::labels::reads_as_label(key)).map(
        |(key, column)| SettingPlan {
            key: key.clone(),
            role: Part::Private,
            by: By::Stated,
            values: Vec::new(),
            count: 0,
            stand_ins: column.shown == Shown::AsStandIns,
        },
    ));
    settings.order_by_key(|setting| setting.role);
    settings
}
