//! Gives every run its config: the user's name, the file's word, or the file's name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::draft::{Decision, Draft, Facts, FileRuns};
use super::own_names::at_depth;
use super::run::{BATCH, CONFIG, DEPTH, DRAFTER, GROUP, Key, REPEAT, Run, Shows, Text};
use crate::dataset::plan::{By, Decided, Rule};
use crate::dataset::settings::Setting;
use crate::dataset::words::{counted, listed, quoted};
use crate::dataset::{Covers, Finding, Kind};
use crate::load::schema::words::{is_stamp_or_hash, without_words};
use crate::load::source::parts::without_shard;
use crate::load::source::paths::{components, distinct_tails};

/// For each file, the name of its input, if that has one.
pub(super) type InputNames = Vec<Option<Decided<String>>>;

pub(super) fn given(facts: &Facts) -> InputNames {
    facts
        .files
        .iter()
        .map(|file| file.found.name.as_ref().map(|name| Decided::new(name, By::Given)))
        .collect()
}

/// A file that names its configs takes nothing from its path. A benchmark's label or a lone reply does not tell a
/// whole layout.
pub(super) fn complete_files(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    let is_complete = |runs: &FileRuns| {
        let is_table = facts.source(runs.file).kind == Kind::Table;
        let is_lone = |run: &Run| run.covers == Covers::Run || runs.row_count() == 1;
        runs.runs
            .iter()
            .all(|run| run.get(&CONFIG).is_some() && (is_table || !is_lone(run) || run.get(&GROUP).is_some()))
    };
    draft.by_file().filter(is_complete).map(|runs| Decision::IsComplete { file: runs.file }).collect()
}

pub(super) fn configs(facts: &Facts, draft: &Draft, inputs: &InputNames) -> Vec<Decision> {
    let (mut decisions, stems) = stems(facts, draft, inputs);
    let mut said_under: BTreeMap<&Path, BTreeSet<&Text>> = BTreeMap::new();
    let mut sharing: BTreeMap<Sharing, usize> = BTreeMap::new();
    for runs in draft.by_file() {
        let said = runs.runs.iter().filter_map(|run| run.get(&CONFIG));
        said_under.entry(&facts.files[runs.file].found.root).or_default().extend(said);
        if let Some(shared) = Sharing::of(runs, inputs) {
            *sharing.entry(shared).or_default() += 1;
        }
    }
    for runs in draft.by_file() {
        let (stem, input) = (&stems[&runs.file], inputs[runs.file].as_ref());
        let input_holds_several = said_under[&*facts.files[runs.file].found.root].len() > 1;
        let varies = Varies::in_file(runs);
        let is_shared = Sharing::of(runs, inputs).is_some_and(|shared| sharing[&shared] > 1);
        let repeat = stem.is_repeat.then_some(Rule::RepeatMark).or(is_shared.then_some(Rule::SharedName));
        for (place, run) in runs.each() {
            let is_unnamed = run.get(&CONFIG).is_none();
            let drafter = run.settings.get(&DRAFTER).filter(|_| varies.drafter);
            let by_drafter = drafter.map(|it| Decided {
                value: it.value.clone(),
                by: By::Guessed(it.by.rule().unwrap_or(Rule::DrafterOrDepth)),
            });
            let mut name: Decided<Text> = match (input, run.settings.get(&CONFIG).cloned().or(by_drafter)) {
                (Some(input), Some(said)) if input_holds_several || is_unnamed => {
                    Decided::new(format!("{}/{}", input.value, said.value), input.by.min(said.by))
                }
                (Some(input), said) => {
                    Decided::new(&*input.value, said.map_or(input.by, |said| input.by.min(said.by)))
                }
                (None, said) => {
                    said.unwrap_or_else(|| Decided::new(&*stem.config, By::Guessed(Rule::FileName)))
                }
            };
            if let Some(depth) = run.depth().filter(|_| varies.depth && is_unnamed) {
                decisions.extend(
                    (depth > 0.0)
                        .then(|| Decision::guess(place, DRAFTER, name.value.clone(), Rule::DrafterOrDepth)),
                );
                name = Decided::new(at_depth(&name.value, depth), By::Guessed(Rule::DrafterOrDepth));
            }
            decisions.push(Decision::replace(place, CONFIG, name.value.trim(), name.by));
            decisions.extend(repeat.map(|rule| Decision::guess(place, REPEAT, &*stem.own, rule)));
        }
        let columns = [(varies.drafter, "drafter"), (varies.depth, "depth")].into_iter().filter(|it| it.0);
        decisions.extend(columns.map(|(_, column)| {
            Decision::note(runs.file, format!("no config is stated, so each {column} is one config"))
        }));
    }
    decisions.extend(unnamed_among_named(facts, draft));
    decisions
}

/// Rows that drafted and lack a config, in a table whose other rows have one, may belong to any of those.
fn unnamed_among_named(facts: &Facts, draft: &Draft) -> Option<Decision> {
    let (mut files, mut rows) = (Vec::new(), 0);
    for file in draft.by_file().filter(|it| facts.source(it.file).kind == Kind::Table) {
        let (named, unnamed): (Vec<&Run>, Vec<&Run>) =
            file.runs.iter().partition(|run| run.get(&CONFIG).is_some());
        if !named.is_empty() && unnamed.iter().any(|run| run.shows == Shows::Drafts) {
            files.push(facts.shown(file.file));
            rows += unnamed.iter().map(|run| run.rows.len() as u64).sum::<u64>();
        }
    }
    let message = format!(
        "In {}, the config is empty in {}. Those are named as if there were no such column, and may mix several configs.",
        listed(files, 3),
        counted(rows, "row")
    );
    let finding =
        Finding::new("unnamed_rows", rows, message).remedied_by("Fill in those cells, or delete the rows.");
    (rows > 0).then_some(Decision::Finding(finding))
}

/// What makes files runs of one config, where the user named it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Sharing<'a> {
    Input(&'a str),
    Given(Vec<(&'a Key, &'a Text)>),
}

impl<'a> Sharing<'a> {
    fn of(runs: FileRuns<'a>, inputs: &'a InputNames) -> Option<Self> {
        let first = &runs.runs[0];
        let is_given = |key| first.by(key) == Some(By::Given);
        match &inputs[runs.file] {
            Some(input) if needs_name(runs) => Some(Self::Input(&input.value)),
            // Files of one request each are prompts, and no runs.
            _ if (is_given(&CONFIG) || is_given(&DRAFTER))
                && (runs.row_count() > 1 || first.covers == Covers::Run) =>
            {
                let given =
                    first.settings.iter().filter(|(key, decided)| decided.by == By::Given || **key == BATCH);
                Some(Self::Given(given.map(|(key, decided)| (key, &decided.value)).collect()))
            }
            _ => None,
        }
    }
}

fn needs_name(runs: FileRuns) -> bool {
    runs.runs.iter().any(|run| run.get(&CONFIG).is_none())
}

/// What the unnamed runs of a file differ in.
struct Varies {
    drafter: bool,
    /// A depth that was set, and not measured.
    depth: bool,
}

impl Varies {
    fn in_file(runs: FileRuns) -> Self {
        let unnamed = || runs.runs.iter().filter(|run| run.get(&CONFIG).is_none());
        let count = |key| BTreeSet::from_iter(unnamed().filter_map(|run| run.get(key))).len();
        let are_whole = unnamed().filter_map(Run::depth).all(|depth| depth.fract() == 0.0);
        Self { drafter: count(&DRAFTER) > 1, depth: count(&DEPTH) > 1 && are_whole }
    }
}

#[derive(Default)]
struct Stem {
    /// Distinguishes the file from every other, but for the other shards of its table.
    own: String,
    /// The same for the repeats of one config.
    config: String,
    is_repeat: bool,
}

/// The settings in which repeats agree. A prompt set's token total may differ by chance.
fn setups<'d>(runs: FileRuns<'d>, draft: &Draft) -> BTreeSet<(&'d Key, &'d Text)> {
    let splits_repeats = |key: &Key| match key {
        Key::Tag(tag) => {
            !draft.tentative.contains(tag)
                && Setting::find(tag).is_some_and(|it| it.role.splits_runs() && it.name != "prompt_set")
        }
        key => [CONFIG, DRAFTER, DEPTH, GROUP, BATCH].contains(key),
    };
    let all =
        BTreeSet::from_iter(runs.runs.iter().flat_map(|run| &run.settings).map(|(key, it)| (key, &it.value)));
    all.into_iter().filter(|(key, _)| splits_repeats(key)).collect()
}

fn stems(facts: &Facts, draft: &Draft, inputs: &InputNames) -> (Vec<Decision>, BTreeMap<usize, Stem>) {
    let all = Vec::from_iter(draft.by_file());
    let file = |at: usize| &facts.files[all[at].file];
    let mut paths = Vec::from_iter((0..all.len()).map(|at| (file(at).stem.clone(), 1)));
    // The shards of a table are one run.
    let of_table = |(stem, kept): &(Vec<String>, usize)| {
        let parts = stem.iter().map(|part| without_shard(part).to_owned());
        (Vec::from_iter(parts.filter(|part| !part.is_empty())), *kept)
    };
    let tables = distinct_tails(&Vec::from_iter(paths.iter().map(of_table)));
    let mut stems = Vec::from_iter(tables.into_iter().map(|own| Stem { own, ..Stem::default() }));
    let mut alike: BTreeMap<Vec<String>, Vec<usize>> = BTreeMap::new();
    for (at, path) in paths.iter_mut().enumerate() {
        match file(at).fitted.as_ref().and_then(|fitted| fitted.config_stem.clone()) {
            Some(stem) if !stem.is_empty() => path.0 = stem,
            _ => alike.entry(file(at).without_repeats(&path.0)).or_default().push(at),
        }
    }
    let mut notes = Vec::new();
    for (unmarked, set) in alike {
        let first = &file(set[0]).stem;
        let differs = |part: usize| set.iter().any(|&at| file(at).stem[part] != first[part]);
        if !(0..first.len()).any(differs) {
            // `a.csv` beside `a.jsonl`: only the extension distinguishes them.
            for &at in set
                .iter()
                .filter(|&&at| set.iter().any(|&other| file(other).found.path != file(at).found.path))
            {
                let whole = components(&file(at).found.path);
                paths[at].0 = whole[whole.len().saturating_sub(first.len())..].to_vec();
            }
            continue;
        }
        let setup = setups(all[set[0]], draft);
        let parts = (0..first.len()).map(|part| if differs(part) { &unmarked[part] } else { &first[part] });
        let parts = Vec::from_iter(parts.filter(|part| !part.is_empty()).cloned());
        let are_repeats = !parts.is_empty() && set.iter().all(|&at| setups(all[at], draft) == setup);
        let is_one_table = set.iter().all(|&at| stems[at].own == stems[set[0]].own);
        for &at in &set {
            let note = match (are_repeats, is_one_table) {
                (false, _) => "named like a repeat of another file, but their settings differ".into(),
                (true, true) => "read as one of the shards of a table".into(),
                (true, false) => {
                    format!("read as {}, one of several repeats of its config", quoted(&stems[at].own))
                }
            };
            notes.push(Decision::note(all[at].file, note));
            if are_repeats {
                (paths[at].0, stems[at].is_repeat) = (parts.clone(), !is_one_table);
            }
        }
    }
    let unnamed =
        Vec::from_iter((0..all.len()).filter(|&at| inputs[all[at].file].is_none() && needs_name(all[at])));
    let configs = distinct_tails(&without_ids(unnamed.iter().map(|&at| paths[at].clone()).collect()));
    unnamed.into_iter().zip(configs).for_each(|(at, config)| stems[at].config = config);
    (notes, all.iter().map(|runs| runs.file).zip(stems).collect())
}

/// Time stamps and hashes stay in a name only where nothing else distinguishes it from another.
fn without_ids(paths: Vec<(Vec<String>, usize)>) -> Vec<(Vec<String>, usize)> {
    let bare = |parts: &[String]| {
        let parts = parts.iter().map(|part| without_words(part, is_stamp_or_hash));
        Vec::from_iter(parts.filter(|part| !part.is_empty()))
    };
    let mut meanings: BTreeMap<Vec<String>, BTreeSet<&Vec<String>>> = BTreeMap::new();
    paths.iter().for_each(|(parts, _)| _ = meanings.entry(bare(parts)).or_default().insert(parts));
    let shortest = |(parts, kept): &(Vec<String>, usize)| {
        (
            Some(bare(parts))
                .filter(|bare| !bare.is_empty() && meanings[bare].len() == 1)
                .unwrap_or(parts.clone()),
            *kept,
        )
    };
    paths.iter().map(shortest).collect()
}
