//! The experiment as the matching of baselines sees it: each config's settings, its load and the words of its paths.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::depth::{self, Drafted};
use super::draft::{Draft, Facts};
use super::run::{BATCH, GROUP, Run, Text};
use crate::dataset::{Covers, Depth};
use crate::load::schema::words::{CONCURRENCY, DEPTH, RATE, Word, words};

/// A config's requests under one load, or one of its totals.
pub(super) struct Setup {
    pub config: Text,
    pub is_baseline: bool,
    /// The tags that all its rows share.
    pub settings: BTreeMap<Text, Text>,
    /// The bits of the concurrency and of the request rate.
    pub load: [Option<u64>; 2],
    /// The prompt length and the budget that a total was set to. Such totals are a series, not conditions.
    pub lengths: [Option<u32>; 2],
}

pub(super) type ConfigWords = HashMap<Text, Vec<Word>>;

/// Those of the runs that state no group.
pub(super) fn setups(facts: &Facts, draft: &Draft) -> Vec<Setup> {
    let ungrouped = || draft.runs.iter().filter(|run| run.get(&GROUP).is_none());
    let drafting = HashSet::from_iter(ungrouped().filter(|run| !run.is_baseline()).map(Run::config));
    let mut setups: BTreeMap<_, Setup> = BTreeMap::new();
    for (place, run) in ungrouped().enumerate() {
        let load =
            [run.get(&BATCH), run.tag("request_rate")].map(|text| Some(text?.parse::<f64>().ok()?.to_bits()));
        let (row, is_total) = (run.first(facts.readings), run.covers == Covers::Run);
        let is_mean =
            run.tag("prompt_set").is_some() || run.total(facts.readings, "total_input_tokens").is_some();
        let lengths = if is_total && !is_mean {
            [row.prompt_tokens.get(), row.details().max_tokens]
        } else {
            [None; 2]
        };
        let new = || Setup {
            config: run.config(),
            is_baseline: !drafting.contains(&run.config()),
            settings: run.tags().map(|(key, value)| (key.clone(), value.clone())).collect(),
            load,
            lengths,
        };
        let setup =
            setups.entry((run.config(), load, lengths, is_total.then_some(place))).or_insert_with(new);
        setup.settings.retain(|key, value| run.tag(key) == Some(value));
    }
    setups.into_values().collect()
}

/// The words of each config: those that the paths of all its files share, and those of its name.
/// Marks for a load or a depth are taken out, since they say nothing of the condition or the drafter.
pub(super) fn config_words(facts: &Facts, draft: &Draft, setups: &[Setup]) -> ConfigWords {
    let mut runs_of: BTreeMap<Text, Vec<&Run>> = BTreeMap::new();
    draft.runs.iter().for_each(|run| runs_of.entry(run.config()).or_default().push(run));
    let of_file = |index: usize| {
        let file = &facts.files[index];
        let own =
            if file.found.name.is_some() || draft.complete.contains(&index) { &[][..] } else { &file.own };
        Vec::from_iter(file.without_repeats(own).iter().flat_map(|name| words(name)))
    };
    let mut all = ConfigWords::default();
    for (config, runs) in &runs_of {
        let files = BTreeSet::from_iter(runs.iter().map(|run| run.file));
        let shared = files.iter().map(|&file| of_file(file)).reduce(|mut shared, other| {
            shared.retain(|word| other.contains(word));
            shared
        });
        let mut shared = shared.unwrap_or_default();
        // What a pattern has explained is no word, though the config's name has it.
        let is_explained =
            files.iter().all(|&file| facts.files[file].fitted.is_some() && !draft.complete.contains(&file));
        let named = config.split('/').flat_map(words).filter(|_| !is_explained);
        shared.extend(Vec::from_iter(named.filter(|word| !shared.contains(word))));
        shared.retain(|word| !word.is_id());
        all.insert(config.clone(), shared);
    }
    for (axis, known) in [&CONCURRENCY[..], &RATE].into_iter().enumerate() {
        let loads =
            setups.iter().filter_map(|setup| Some((setup.config.clone(), f64::from_bits(setup.load[axis]?))));
        take_out_marks(&mut all, loads.collect(), known);
    }
    let depths =
        runs_of.iter().filter_map(|(config, runs)| Some((config.clone(), depth_of(facts, runs)?.into())));
    take_out_marks(&mut all, depths.collect(), &DEPTH);
    all
}

fn depth_of(facts: &Facts, runs: &[&Run]) -> Option<f32> {
    let mut drafting = runs.iter().filter(|run| !run.is_baseline()).peekable();
    let Some(first) = drafting.peek() else { return Some(0.0) };
    first.depth().or_else(|| {
        let requests =
            Vec::from_iter(drafting.flat_map(|run| run.observations(facts.readings)).filter_map(Drafted::of));
        if let Depth::Fixed(depth) = depth::inferred(&requests) { Some(depth) } else { None }
    })
}

/// Letters mark a setting if they are known to, or if the number after them is every config's own value of it.
fn take_out_marks(all: &mut ConfigWords, values: Vec<(Text, f64)>, known: &[&str]) {
    let mut evidence: HashMap<String, (HashSet<u64>, bool)> = HashMap::default();
    for (config, value) in &values {
        let marks = Vec::from_iter(all.get(config).into_iter().flatten().filter_map(Word::mark));
        for &(letters, _) in &marks {
            let (numbers, is_contradicted) = evidence.entry(letters.into()).or_default();
            numbers.insert(value.to_bits());
            *is_contradicted |= !marks.contains(&(letters, *value));
        }
    }
    let is_borne_out = |letters: &str| {
        evidence.get(letters).is_some_and(|(numbers, is_contradicted)| numbers.len() > 1 && !is_contradicted)
    };
    for (config, value) in values {
        let is_mark = |word: &Word| {
            word.mark().is_some_and(|(letters, number)| {
                number == value && (known.contains(&letters) || is_borne_out(letters))
            })
        };
        let Some(words) = all.get_mut(&config) else { continue };
        // `mtp3` still says `mtp`, but `k3` says nothing more.
        let letters = |word: &Word| Word::new(word.text.trim_matches(|c: char| !c.is_alphabetic()));
        let says_more =
            |word: &Word| word.names_speculation() || (word.key.len() > 1 && !known.contains(&&*word.key));
        let rest = words.iter().filter_map(|word| {
            if is_mark(word) { Some(letters(word)).filter(says_more) } else { Some(word.clone()) }
        });
        *words = rest.collect();
    }
}
