//! The runs of an experiment as the layout sees them: their settings, their load and the words of their paths.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::path_words::{CONCURRENCY, DEPTH, RATE, Word, words};
use crate::dataset::observation::Covers;
use crate::dataset::store::Dataset;
use crate::dataset::symbol::Symbol;

/// A config's requests, or one of its totals.
pub(super) struct Run {
    pub config: Symbol,
    pub is_baseline: bool,
    /// The tags that all its rows share.
    pub settings: HashMap<Symbol, Symbol>,
    /// The concurrency and the request rate.
    pub load: [Option<u64>; 2],
    /// The prompt length and the budget that a total was set to. Such totals are a series, not conditions.
    pub lengths: [Option<u32>; 2],
}

/// The runs of the rows that state no group.
pub(super) fn runs(dataset: &Dataset) -> Vec<Run> {
    let kinds = dataset.distinct(|row| {
        let config = row.config.filter(|_| row.group.is_none());
        let lengths = (row.covers == Covers::Run).then_some([row.prompt_tokens, row.max_tokens]);
        (config, lengths, row.batch, row.tags, row.drafted_nothing())
    });
    let drafting = HashSet::from_iter(kinds.iter().filter(|it| !it.4).map(|it| it.0));
    let mut runs: BTreeMap<_, Run> = BTreeMap::new();
    for (config, lengths, batch, tags, _) in kinds {
        let Some(config) = config else { continue };
        let pairs = dataset.tags.pairs(tags);
        let rate = dataset.strings.find("request_rate").and_then(|key| dataset.tags.value(tags, key));
        let load = [batch.map(f64::from), rate.and_then(|rate| dataset.strings.get(rate).parse().ok())];
        let (is_baseline, load) = (!drafting.contains(&Some(config)), load.map(|it| it.map(f64::to_bits)));
        let is_total = lengths.is_some();
        let is_mean = |key| pairs.iter().any(|pair| dataset.strings.get(pair.0) == key);
        let lengths =
            lengths.filter(|_| !is_mean("prompt_set") && !is_mean("total_input_tokens")).unwrap_or_default();
        let new = || Run { config, is_baseline, settings: pairs.iter().copied().collect(), load, lengths };
        let run = runs.entry((config, load, lengths, is_total.then_some(tags))).or_insert_with(new);
        run.settings.retain(|&key, &mut value| pairs.contains(&(key, value)));
    }
    runs.into_values().collect()
}

/// The words of each config: those that the paths of all its files share, and those of a name that they state.
/// Marks for a load or a depth are taken out, since they say nothing of the condition or the drafter.
pub(super) fn config_words(
    dataset: &Dataset,
    runs: &[Run],
    paths: &[Vec<String>],
) -> HashMap<Symbol, Vec<Word>> {
    let mut sources = Vec::from_iter(dataset.distinct(|row| (row.config, row.source)));
    sources.sort_unstable();
    let mut all: HashMap<Symbol, Vec<Word>> = HashMap::default();
    for sources in sources.chunk_by(|a, b| a.0 == b.0) {
        let Some(config) = sources[0].0 else { continue };
        let of =
            |at: usize| Vec::from_iter(paths[sources[at].1.0 as usize].iter().flat_map(|name| words(name)));
        let mut shared = of(0);
        (1..sources.len()).map(of).for_each(|other| shared.retain(|word| other.contains(word)));
        let named = dataset.strings.get(config).split('/').flat_map(words);
        shared.extend(Vec::from_iter(named.filter(|word| !shared.contains(word))));
        all.insert(config, shared);
    }
    for (axis, known) in [&CONCURRENCY[..], &RATE].into_iter().enumerate() {
        let loads = runs.iter().filter_map(|run| Some((run.config, f64::from_bits(run.load[axis]?))));
        take_out_marks(&mut all, loads.collect(), known);
    }
    take_out_marks(&mut all, depths(dataset), &DEPTH);
    all
}

/// Each config's depth: as stated, or else the nearest whole number to its drafts' length.
fn depths(dataset: &Dataset) -> Vec<(Symbol, f64)> {
    let mut sums: HashMap<Symbol, [f64; 2]> = HashMap::default();
    for row in &dataset.observations {
        let stated =
            row.depth.map(|depth| [f64::from(depth), 1.0]).or(row.drafted_nothing().then_some([0.0, 0.0]));
        let measured = || Some([row.drafted? as f64, row.rounds? as f64]);
        if let Some((config, [drafted, rounds])) = row.config.zip(stated.or_else(measured)) {
            let sums = sums.entry(config).or_default();
            *sums = [sums[0] + drafted, sums[1] + rounds];
        }
    }
    // Drafts shrink near the token limit, so a depth measures a little under its setting.
    let depth =
        |[drafted, rounds]: [f64; 2]| if rounds > 0.0 { (drafted / rounds - 0.2).ceil() } else { 0.0 };
    sums.into_iter().map(|(config, sums)| (config, depth(sums))).collect()
}

/// Letters mark a setting if they are known to, or if the number after them is every config's own value of it.
fn take_out_marks(all: &mut HashMap<Symbol, Vec<Word>>, values: Vec<(Symbol, f64)>, known: &[&str]) {
    let mut evidence: HashMap<String, (HashSet<u64>, bool)> = HashMap::default();
    for (config, value) in &values {
        let marks = Vec::from_iter(all.get(config).into_iter().flatten().filter_map(Word::mark));
        for &(letters, _) in &marks {
            let (numbers, is_contradicted) = evidence.entry(letters.into()).or_default();
            numbers.insert(value.to_bits());
            *is_contradicted |= !marks.contains(&(letters, *value));
        }
    }
    for (config, value) in values {
        let is_mark = |word: &Word| {
            word.mark().is_some_and(|(letters, number)| {
                number == value
                    && (known.contains(&letters)
                        || evidence.get(letters).is_some_and(|it| it.0.len() > 1 && !it.1))
            })
        };
        let Some(words) = all.get_mut(&config) else { continue };
        // `mtp3` still says `mtp`, but `k3` says nothing more.
        let letters = |word: &Word| Word::new(word.text.trim_matches(|c: char| !c.is_alphabetic()));
        let says_more =
            |word: &Word| word.names_speculation() || (word.key.len() > 1 && !known.contains(&&*word.key));
        let rest = words.iter().filter_map(|it| {
            if is_mark(it) { Some(letters(it)).filter(says_more) } else { Some(it.clone()) }
        });
        *words = rest.collect();
    }
}
