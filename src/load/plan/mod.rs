//! The plan: every guess about what the runs are, and its application to the rows.
//!
//! Each step is a pure function from the facts and the draft so far to some [`Decision`](draft::Decision)s.
//! [`Draft::take`] alone records them, and never lets a guess replace what the user gave. `apply` alone changes rows.

mod along;
mod apply;
mod arms;
mod baselines;
mod clusters;
mod companions;
mod conditions;
mod copies;
mod depth;
mod draft;
mod drafters;
mod drafts;
mod experiments;
mod failures;
mod file_names;
mod files;
mod filter;
mod generalise;
mod given;
mod grouping;
mod groups;
mod inputs;
mod lengths;
mod marks;
mod names;
mod namesakes;
mod overlaps;
mod own_names;
mod pattern;
mod privacy;
mod prompt_sets;
mod publish;
mod rivals;
mod run;
mod setups;
mod snapshots;
mod split;
mod tidy;

use self::draft::{Draft, Facts};
pub(super) use self::files::{File, Hinter};
pub(crate) use self::generalise::{BREADTHS, Breadth};
pub(super) use self::inputs::Sides;
use self::namesakes::Namesakes;
pub(crate) use self::pattern::Pattern;
use self::privacy::Privacy;
pub(crate) use self::privacy::shown_in_one_table;
use super::options::LoadOptions;
use crate::dataset::plan::Plan;
use crate::dataset::{Dataset, Design, Readings};
use crate::error::Error;

/// `files` runs parallel to `readings.sources`. With `sides`, each input is one side of a comparison.
pub(super) fn make(
    mut readings: Readings,
    files: &[File],
    options: &LoadOptions,
    mut sides: Option<&mut Sides>,
) -> Result<Dataset, Error> {
    given::add_aliases(files, options, &mut readings);
    privacy::hide_names(&mut readings, options);
    let privacy = Privacy::of(&readings, options);
    let facts = Facts { readings: &readings, files, options, privacy: &privacy };
    let mut draft = split::into_runs(&facts);
    draft.take(given::settings(&facts, &draft)?);
    name_configs(&facts, &mut draft, sides.as_deref_mut());
    let steps: [draft::Step; 23] = [
        companions::warm_up_rows,
        drafts::of_each_run,
        copies::within_configs,
        companions::warm_ups,
        companions::summaries,
        companions::logs,
        copies::exports,
        experiments::parts_of_a_whole,
        experiments::set_others_aside,
        overlaps::shared_lines,
        overlaps::equal_totals,
        marks::in_paths,
        marks::in_names,
        drafts::by_depth,
        conditions::spell_numbers_alike,
        conditions::served_names,
        prompt_sets::of_runs_with_failures,
        lengths::of_totals,
        conditions::stated,
        conditions::of_files,
        conditions::in_paths,
        drafters::by_words,
        conditions::drop_unused,
    ];
    for step in steps {
        draft.take(step(&facts, &draft));
    }
    let namesakes = sides.as_deref().map(|sides| Namesakes::of(sides, &facts, &draft)).transpose()?.flatten();
    draft.take(namesakes.iter().flat_map(|it| it.decisions(&facts, &draft)).collect());
    draft.take(groups::arms(&facts, &draft)?);
    draft.take(groups::assign(&facts, &draft, along::as_condition(&facts, &draft, sides.is_some()))?);
    let base = sides.as_deref().and_then(|sides| sides.base(&draft));
    if let Some(namesakes) = namesakes.filter(|it| !it.has_one_base) {
        draft.take(namesakes.within_given_groups(&facts, &draft));
    } else if let Some(base) = base.as_deref() {
        draft.take(groups::pool_unless_all_meet(&facts, &draft, base));
    }
    draft.take(along::split_configs(&facts, &draft));
    draft.take(drafts::of_each_arm(&facts, &draft));
    let curves = along::curves(&facts, &draft)?;
    draft.take(if sides.is_none() { rivals::unclear(&facts, &draft) } else { Vec::new() });
    let failed = failures::place(&facts, &draft, sides.as_deref());

    let drafts = apply::apply(&draft, failed, &privacy, files, options, &mut readings)?;
    let groups = groups::explained(&readings, &draft);
    let (clusters, arms) =
        rayon::join(|| clusters::find(&readings, options), || arms::design(&readings, &drafts));
    let along = along::of_kept_configs(curves, &readings, &arms, options)?;
    let design = Design { groups, clusters: clusters?, along, base, ..arms };
    readings
        .findings
        .extend(design.clusters.as_ref().and_then(|it| clusters::joined_by_prompts(&readings, it)));
    let plan = Plan {
        suggested_along: along::suggested(
            &Facts { readings: &readings, files, options, privacy: &privacy },
            &draft,
            &design,
        ),
        ..publish::plan(&readings, &design, &draft, &privacy, files, options)
    };
    Ok(Dataset::new(readings, design, plan))
}

fn name_configs(facts: &Facts, draft: &mut Draft, sides: Option<&mut Sides>) {
    let steps: [draft::Step; 8] = [
        copies::renamed,
        own_names::arm_columns,
        own_names::arms_across_files,
        own_names::server_starts,
        own_names::benchmark_labels,
        own_names::snapshots,
        own_names::numbered_replies,
        own_names::targets,
    ];
    for step in steps {
        draft.take(step(facts, draft));
    }
    draft.take(names::complete_files(facts, draft));
    let given = sides.map_or_else(|| names::given(facts), |sides| sides.name_files(facts, draft));
    draft.take(names::configs(facts, draft, &given));
}

/// For requests that form no runs, and of which only the workloads are shown.
pub(super) fn hide_workloads(mut readings: Readings) -> Readings {
    apply::hide_workloads(&privacy::workloads(&readings, &LoadOptions::default()), &mut readings);
    readings
}

/// For rows that have their configs and come from no file.
#[cfg(any(test, fuzzing))]
pub(crate) fn of_named_rows(readings: Readings) -> Dataset {
    use crate::dataset::{Drafts, Owner};
    let mut drafts = foldhash::HashMap::default();
    for (owner, is_idle) in readings.distinct(|row| (Owner::of(row), row.drafted_nothing())) {
        let known = drafts.entry(owner).or_insert(Drafts::No);
        *known = if is_idle { *known } else { Drafts::Yes };
    }
    let design = arms::design(&readings, &drafts);
    Dataset::new(readings, design, Default::default())
}
