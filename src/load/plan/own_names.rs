//! What a file calls its configs, where no `config` column says so outright. `names` makes the final names of these.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::draft::{Decision, Draft, Facts, FileRuns};
use super::privacy::MOST_LABELS;
use super::run::{CONFIG, DEPTH, DRAFTER, Key, REPEAT, Run, Shows, Text};
use crate::dataset::plan::{By, Rule};
use crate::dataset::settings::{Role, Setting, TOKENIZER, is_incidental, role};
use crate::dataset::words::{has_word, listed, quoted};
use crate::dataset::{Covers, Finding, Kind};
use crate::load::schema::fields::Field;
use crate::load::schema::marks::split_prompt;
use crate::load::schema::words::{Word, is_stamp_or_hash, says_baseline, says_speculation, words};
use crate::load::source::paths::distinct_tails;

fn of_kind<'d>(facts: &'d Facts, draft: &'d Draft, kind: Kind) -> impl Iterator<Item = FileRuns<'d>> {
    draft.by_file().filter(move |runs| facts.source(runs.file).kind == kind)
}

/// Where a file's rows name no config, the first arm or label that varies is their drafter.
pub(super) fn arm_columns(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    let is_table = |runs: &FileRuns| {
        !matches!(facts.source(runs.file).kind, Kind::Log | Kind::Benchmark | Kind::Snapshot)
    };
    let mut decisions = Vec::new();
    for runs in draft.by_file().filter(is_table) {
        let unnamed = Vec::from_iter(runs.each().filter(|(_, run)| run.get(&CONFIG).is_none()));
        let plain = Vec::from_iter(unnamed.iter().map(|(_, run)| *run));
        let keys = plain
            .iter()
            .flat_map(|run| run.tags())
            .map(|(key, _)| key)
            .filter(|key| !draft.tentative.contains(*key));
        let ranked = keys.map(|key| (Setting::find(key).map_or(usize::MAX, |setting| setting.rank), key));
        let Some((_, key)) =
            BTreeSet::from_iter(ranked).into_iter().find(|(_, key)| names_arms(facts, &plain, key))
        else {
            continue;
        };
        let values = unnamed.iter().filter_map(|&(place, run)| Some((place, run.tag(key)?)));
        decisions.extend(
            values.map(|(place, value)| Decision::guess(place, DRAFTER, value.clone(), Rule::ArmColumn)),
        );
        decisions.push(Decision::note(runs.file, format!("{} distinguishes the configs", quoted(key))));
    }
    decisions
}

/// Where the paths name no arms, a tag that has one value in each file may: `condition` in `C1.jsonl` and `C2.jsonl`.
pub(super) fn arms_across_files(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    let files = Vec::from_iter(draft.by_file());
    let is_open = |runs: &FileRuns| {
        let file = &facts.files[runs.file];
        let is_named = file.is_named_as_baseline()
            || file.fitted.is_some()
            || file.found.name.is_some()
            || file.own.iter().any(|it| says_speculation(it));
        !is_named && runs.runs.iter().all(|run| run.get(&CONFIG).or(run.get(&DRAFTER)).is_none())
    };
    if !files.iter().all(is_open) {
        return Vec::new();
    }
    let are_ids = files.iter().all(|runs| {
        facts.files[runs.file]
            .stem
            .last()
            .is_some_and(|it| is_stamp_or_hash(it) || it.bytes().all(|it| it.is_ascii_hexdigit()))
    });
    let names_each_file = |key: &Text| {
        let shared = |runs: &FileRuns| {
            runs.runs[0].tag(key).filter(|&it| runs.runs.iter().all(|run| run.tag(key) == Some(it))).cloned()
        };
        let Some(values) = Option::<BTreeSet<_>>::from_iter(files.iter().map(shared)) else { return false };
        if are_ids && (says_speculation(key) || role(key) == Some(Role::Arm)) {
            return values.len() > 1;
        }
        let is_arm = matches!(role(key), None | Some(Role::Arm | Role::Label)) && !is_incidental(key);
        is_arm
            && values.len() == files.len().max(2)
            && values.iter().any(|it| says_baseline(it) && it.len() > "none".len())
    };
    let Some(key) = draft.tag_keys().into_iter().find(names_each_file) else { return Vec::new() };
    let name = |(place, run): (usize, &Run)| {
        Some(Decision::guess(place, CONFIG, run.tag(&key)?.clone(), Rule::ArmColumn))
    };
    draft.runs.iter().enumerate().filter_map(name).collect()
}

fn names_arms(facts: &Facts, runs: &[&Run], key: &str) -> bool {
    let values = HashSet::from_iter(runs.iter().map(|run| run.tag(key)));
    let has_few = (2..=MOST_LABELS).contains(&values.len());
    let names_arm = |value: &&Text| has_word(value, "eagle ngram mtp draft spec baseline off");
    match Setting::find(key).map(|setting| setting.role) {
        Some(Role::Arm) => values.len() > 1,
        Some(Role::Label) => {
            has_few && (values.iter().flatten().any(names_arm) || !goes_with_prompt(facts, runs, key))
        }
        None => has_few && !is_incidental(key) && splits_drafting_from_plain(runs, key),
        Some(_) => false,
    }
}

/// Whether every row has a prompt id, and no prompt has two values.
fn goes_with_prompt(facts: &Facts, runs: &[&Run], key: &str) -> bool {
    let mut first = HashMap::default();
    runs.iter().all(|run| {
        let mut prompts = run.observations(facts.readings).map(|row| row.prompt);
        prompts.all(|prompt| prompt.is_some() && *first.entry(prompt).or_insert(run.tag(key)) == run.tag(key))
    })
}

/// Whether requests draft under some values and never under the others, and nothing else distinguishes those.
fn splits_drafting_from_plain(runs: &[&Run], key: &str) -> bool {
    let values = |drafts: bool| {
        HashSet::from_iter(
            runs.iter().filter(|run| (run.shows == Shows::Drafts) == drafts).map(|run| run.tag(key)),
        )
    };
    let (drafting, plain) = (values(true), values(false));
    let is_alike = |run: &&Run| {
        run.covers != Covers::Run && [&DRAFTER, &DEPTH].iter().all(|key| run.get(key) == runs[0].get(key))
    };
    !drafting.is_empty() && !plain.is_empty() && drafting.is_disjoint(&plain) && runs.iter().all(is_alike)
}

/// The starts in one log are different configs if they differ in model or drafter.
pub(super) fn server_starts(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    let mut decisions = Vec::new();
    for runs in of_kind(facts, draft, Kind::Log) {
        let differs = |key: &Key| runs.runs.iter().any(|run| run.get(key) != runs.runs[0].get(key));
        let models_differ = differs(&Key::tag("model"));
        for (place, run) in runs.each().filter(|_| models_differ || differs(&DRAFTER)) {
            let drafter = run.get(&DRAFTER).map_or("no drafter stated", |drafter| drafter);
            let model = run.tag("model").filter(|model| models_differ && !drafter.contains(&***model));
            let depth = run.get(&DEPTH).filter(|_| differs(&DEPTH)).map(|depth| format!("k{depth}"));
            let name = Vec::from_iter(
                [model.map(|it| &**it), Some(drafter), depth.as_deref()].into_iter().flatten(),
            );
            decisions.push(Decision::guess(place, CONFIG, name.join(" "), Rule::ServerStart));
        }
    }
    decisions
}

/// `eagle-k3`, or `eagle-off` for depth 0.
pub(super) fn at_depth(name: &str, depth: f32) -> String {
    if depth == 0.0 { format!("{name}-off") } else { format!("{name}-k{depth}") }
}

/// A benchmark's label over several depths, or with and without speculation, is several configs.
pub(super) fn benchmark_labels(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    let mut labels: BTreeMap<_, Vec<(usize, f32)>> = BTreeMap::new();
    for (place, run) in of_kind(facts, draft, Kind::Benchmark).flat_map(FileRuns::each) {
        if let Some(depth) = run.depth().filter(|_| run.by(&CONFIG) == Some(By::Stated)) {
            labels.entry((&facts.files[run.file].found.name, run.config())).or_default().push((place, depth));
        }
    }
    let mut decisions = Vec::new();
    for ((_, label), runs) in labels.into_iter().filter(|(_, runs)| runs.iter().any(|run| run.1 != runs[0].1))
    {
        for (place, depth) in runs {
            decisions.push(Decision::replace(
                place,
                CONFIG,
                at_depth(&label, depth),
                By::Guessed(Rule::DrafterOrDepth),
            ));
            decisions.push(Decision::guess(place, DRAFTER, label.clone(), Rule::DrafterOrDepth));
        }
    }
    decisions
}

/// A pair of snapshots goes by its path without the "before" and "after".
pub(super) fn snapshots(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    let mut pairs: BTreeMap<_, Vec<(usize, &[String])>> = BTreeMap::new();
    for (place, run) in draft.runs.iter().enumerate() {
        let file = &facts.files[run.file];
        let Some(pair) = file.measurement.as_ref().filter(|it| it.before.is_some()) else { continue };
        let length =
            pair.folder.filter(|_| facts.source(run.file).sums_its_folder).unwrap_or(pair.path.len());
        pairs.entry((file.reader, &file.found.name)).or_default().push((place, &pair.path[..length]));
    }
    let mut decisions = Vec::new();
    for pairs in pairs.into_values() {
        let runs = super::snapshots::names(pairs.iter().map(|(_, path)| path.to_vec()));
        let configs =
            super::snapshots::names(pairs.iter().map(|(_, path)| facts.files[0].without_repeats(path)));
        let mut runs_of: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        configs
            .iter()
            .zip(&runs)
            .for_each(|(config, run)| _ = runs_of.entry(config).or_default().insert(run));
        for (((place, _), run), config) in pairs.iter().zip(&runs).zip(&configs) {
            let is_repeated = runs_of[config].len() > 1;
            decisions.push(Decision::guess(
                *place,
                CONFIG,
                &**if is_repeated { config } else { run },
                Rule::FileName,
            ));
            decisions.extend(is_repeated.then(|| Decision::guess(*place, REPEAT, &**run, Rule::RepeatMark)));
        }
    }
    decisions
}

/// Files of one reply each, whose names differ only by a prompt's number, are one config.
pub(super) fn numbered_replies(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    const PROMPT: Key = Key::Field(Field::Prompt);
    let is_lone = |runs: &FileRuns| runs.row_count() == 1 && runs.runs[0].covers == Covers::Request;
    let lone = of_kind(facts, draft, Kind::Replies).filter(is_lone).flat_map(FileRuns::each);
    let (mut decisions, mut numbered, mut paths) = (Vec::new(), Vec::new(), Vec::new());
    for (place, run) in lone.filter(|(_, run)| run.get(&CONFIG).or(run.get(&PROMPT)).is_none()) {
        let file = &facts.files[run.file];
        let mut path = file.stem.clone();
        let Some((rest, number)) = path.pop().and_then(|name| split_prompt(&name)) else {
            let note =
                "its name has no prompt number such as `p3`; `NAME=FOLDER` makes a folder's files one config";
            decisions.push(Decision::note(run.file, note));
            continue;
        };
        let config = file.repeats.without(&rest);
        decisions.push(Decision::guess(place, PROMPT, number.to_string(), Rule::PromptNumber));
        decisions.extend((config != rest).then(|| Decision::guess(place, REPEAT, rest, Rule::RepeatMark)));
        path.extend((!config.is_empty()).then_some(config));
        numbered.push((place, run.file, number));
        paths.push((path, 1));
    }
    for ((place, file, number), config) in numbered.into_iter().zip(distinct_tails(&paths)) {
        decisions
            .push(Decision::note(file, format!("by its name, it is prompt {number} of {}", quoted(&config))));
        decisions.push(Decision::guess(place, CONFIG, config, Rule::FileName));
    }
    decisions
}

/// vLLM can serve a drafter's checkpoint as the model. Only its tokenizer then names the target.
pub(super) fn targets(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    let baselines = draft.runs.iter().filter(|run| run.shows == Shows::Silence);
    let targets = BTreeSet::from_iter(baselines.filter_map(|run| run.tag("model")));
    let (mut decisions, mut files) = (Vec::new(), Vec::new());
    for (place, run) in draft.runs.iter().enumerate() {
        let Some(target) = run.tag(TOKENIZER) else { continue };
        decisions.push(Decision::Replace { run: place, key: Key::tag(TOKENIZER), value: None });
        let is_stated = run.by(&Key::tag("model")) == Some(By::Stated);
        let Some(served) = run.tag("model").filter(|_| is_stated && run.shows == Shows::Drafts) else {
            continue;
        };
        // `otter-9b-fp8` is another target, and `otter-9b-eagle3` is not.
        let (own, of_target) = (words(served), words(target.rsplit('/').next().unwrap_or_default()));
        let is_variant = own.iter().any(|word| of_target.iter().any(|it| it.key == word.key))
            && !own.iter().any(Word::names_speculation);
        if !targets.contains(served) && targets.contains(target) && !is_variant {
            let by = By::Guessed(Rule::Tokenizer);
            decisions.push(Decision::replace(place, Key::tag("model"), target.clone(), by));
            decisions.push(Decision::replace(place, Key::tag("draft_model"), served.clone(), by));
            files.push(format!("{} ({})", facts.shown(run.file), quoted(served)));
        }
    }
    if let count @ 1.. = files.len() as u64 {
        files.dedup();
        let message = format!(
            "No baseline ran the model that was served in {}. It is taken for a drafter of the model whose \
             tokenizer it used. If it is another target, run that without speculation too.",
            listed(files, 3)
        );
        decisions.push(Decision::Finding(Finding::new("target_from_tokenizer", count, message)));
    }
    decisions
}
