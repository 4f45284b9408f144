//! Matches each drafting config with its own baseline, by the words of their paths.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::run::Text;
use super::setups::{ConfigWords, Setup};
use crate::load::schema::words::Word;

/// The condition of the runs whose paths have none of the words that set others apart.
const DEFAULT: &str = "default";

type Words<'w> = Vec<&'w Word>;

pub(super) fn text(words: &[&Word]) -> String {
    Vec::from_iter(words.iter().map(|word| word.text.as_str())).join(" ")
}

fn keys<'w>(words: &[&'w Word]) -> Vec<&'w str> {
    words.iter().map(|word| word.key.as_str()).collect()
}

/// The words that are left when each of `others` takes away one like itself.
fn without<'w>(words: &[&'w Word], others: &[&Word]) -> Words<'w> {
    let mut left = words.to_vec();
    for other in others {
        left.iter().position(|word| word.key == other.key).map(|at| left.remove(at));
    }
    left
}

/// How many neighbouring pairs of `wanted` stand together, in the same order, in `words`.
fn pairs_in(wanted: &[&Word], words: &[&Word]) -> usize {
    let words = keys(words);
    keys(wanted).windows(2).filter(|pair| words.windows(2).any(|other| other == *pair)).count()
}

/// Each config's condition, or none at all where the stated settings leave nothing to distinguish.
/// `stated` are the keys that are conditions already. Words decide only among runs that agree in those.
pub(super) fn match_baselines(runs: &[Setup], stated: &[Text], words: &ConfigWords) -> HashMap<Text, String> {
    let of = |run: &Setup| {
        Vec::from_iter(words[&run.config].iter().filter(|it| !(run.is_baseline && it.names_speculation())))
    };
    let mut parts: BTreeMap<Vec<Option<&Text>>, [BTreeMap<Text, Words>; 2]> = BTreeMap::new();
    for run in runs {
        let part = parts.entry(stated.iter().map(|key| run.settings.get(key)).collect()).or_default();
        part[usize::from(run.is_baseline)].insert(run.config.clone(), of(run));
    }
    let baselines = parts.values().flat_map(|part| part[1].values()).cloned();
    let common =
        baselines.reduce(|common, own| without(&common, &without(&common, &own))).unwrap_or_default();
    let all = parts.values().flatten().flat_map(BTreeMap::values).cloned();
    let everywhere = all.reduce(|common, own| without(&common, &without(&common, &own))).unwrap_or_default();

    let (mut conditions, mut is_needed) = (HashMap::default(), false);
    for [drafting, baselines] in parts.values().filter(|part| !part[1].is_empty()) {
        let part = Part::new(drafting, baselines, &common);
        let label = |baseline: &Words| {
            let telling = part.used_words(&without(baseline, &everywhere));
            match (telling.is_empty(), part.is_spare(baseline)) {
                (_, true) => text(&without(baseline, &common)),
                _ if part.is_reordered(baseline) => text(&part.used_words(baseline)),
                (true, _) => DEFAULT.to_owned(),
                _ => text(&telling),
            }
        };
        conditions.extend(baselines.iter().map(|(config, words)| (config.clone(), label(words))));
        for (config, words) in drafting {
            let baseline = part.baseline_for(words);
            let alone = || format!("{} (no baseline)", text(&without(words, &everywhere))).trim().to_owned();
            conditions.insert(config.clone(), baseline.map_or_else(alone, label));
        }
        let labels = drafting.keys().chain(baselines.keys()).map(|config| &conditions[config]);
        is_needed |= HashSet::from_iter(labels).len() > 1;
    }
    if is_needed { conditions } else { HashMap::default() }
}

/// The configs that agree in their stated conditions.
struct Part<'p, 'w> {
    drafting: Vec<&'p Words<'w>>,
    baselines: Vec<&'p Words<'w>>,
    /// The words that the baselines of all parts share.
    common: &'p [&'w Word],
    used: HashSet<&'w str>,
    has_telling_words: bool,
    /// The words by which a baseline is a variant of another.
    additions: Vec<Words<'w>>,
}

impl<'p, 'w> Part<'p, 'w> {
    fn new(
        drafting: &'p BTreeMap<Text, Words<'w>>,
        baselines: &'p BTreeMap<Text, Words<'w>>,
        common: &'p [&'w Word],
    ) -> Self {
        let distinct = |configs: &'p BTreeMap<Text, Words<'w>>| {
            Vec::from_iter(
                BTreeMap::from_iter(configs.values().map(|words| (keys(words), words))).into_values(),
            )
        };
        let used = drafting.values().flat_map(|words| keys(words)).collect();
        let (drafting, baselines) = (distinct(drafting), distinct(baselines));
        let mut part =
            Self { drafting, baselines, common, used, has_telling_words: false, additions: vec![] };
        let telling = Vec::from_iter(part.baselines.iter().map(|words| part.telling(words)));
        part.has_telling_words = telling.iter().any(|words| !words.is_empty());
        for plain in telling.iter().filter(|words| !words.is_empty()) {
            let variants =
                telling.iter().filter(|it| it.len() > plain.len() && without(plain, it).is_empty());
            part.additions.extend(variants.map(|variant| without(variant, plain)));
        }
        part
    }

    fn is_used(&self, word: &Word) -> bool {
        self.used.contains(word.key.as_str())
    }

    fn used_words(&self, baseline: &[&'w Word]) -> Words<'w> {
        baseline.iter().copied().filter(|word| self.is_used(word)).collect()
    }

    /// Whether another baseline has the same words in another order.
    fn is_reordered(&self, baseline: &[&'w Word]) -> bool {
        let own = self.used_words(baseline);
        let mut others = self.baselines.iter().map(|other| self.used_words(other));
        others.any(|other| {
            other.len() == own.len() && without(&other, &own).is_empty() && keys(&other) != keys(&own)
        })
    }

    /// What sets a baseline apart from the others, of the words that some drafting config has too.
    fn telling(&self, baseline: &[&'w Word]) -> Words<'w> {
        self.used_words(&without(baseline, self.common))
    }

    /// Whether a baseline is of a condition in which nothing drafted.
    fn is_spare(&self, baseline: &[&'w Word]) -> bool {
        self.has_telling_words
            && self.telling(baseline).is_empty()
            && !without(baseline, self.common).is_empty()
    }

    /// The baseline whose telling words the config has too: the one with most of them, then with most in order.
    fn baseline_for(&self, words: &[&'w Word]) -> Option<&'p Words<'w>> {
        let is_only = self.baselines.len() == 1;
        let fitting = self.baselines.iter().filter_map(|&baseline| {
            let telling = self.telling(baseline);
            let fits = is_only || (!self.is_spare(baseline) && without(&telling, words).is_empty());
            fits.then(|| {
                ((telling.len(), pairs_in(baseline, words)), keys(&self.used_words(baseline)), baseline)
            })
        });
        let fitting = Vec::from_iter(fitting);
        let best = fitting.iter().max_by_key(|it| it.0)?;
        let is_tied = fitting.iter().any(|other| other.0 == best.0 && other.1 != best.1);
        let is_anothers = self.has_nearer_twin(words, best.2)
            || self.has_variant_words(words, best.2)
            || self.adds_a_precision(words, best.2)
            || self.has_word_in_its_place(words, best.2);
        (!is_tied && !is_anothers).then_some(best.2)
    }

    /// Whether the config adds to the baseline what one baseline adds to another, as `chat_fp8_k3` does to `chat_off`
    /// beside `code_off` and `code_fp8_off`.
    fn has_variant_words(&self, words: &[&Word], baseline: &[&Word]) -> bool {
        let extra = without(words, baseline);
        self.additions.iter().any(|added| without(added, &extra).is_empty())
    }

    /// Whether the config is another one in a precision that the baseline does not name, as `k3_fp8` is beside `k3` and
    /// `off`. That may be the target's precision, which changes the baseline's speed too.
    fn adds_a_precision(&self, words: &[&Word], baseline: &[&Word]) -> bool {
        let added = without(words, baseline).into_iter().filter(|word| word.names_precision());
        let rest = without(words, &Vec::from_iter(added));
        rest.len() < words.len() && self.drafting.iter().any(|twin| keys(twin) == keys(&rest))
    }

    /// Whether the config lacks a word that the only baseline shares with others, and has one that names no drafter:
    /// `moe_mtp` beside `dense_off` and `dense_eagle`.
    fn has_word_in_its_place(&self, words: &[&Word], baseline: &[&Word]) -> bool {
        let (own, lacking) = (without(words, baseline), without(&self.used_words(baseline), words));
        self.baselines.len() == 1
            && lacking.iter().any(|word| !own.iter().any(|other| other.is_same_mark(word)))
            && own.iter().any(|word| word.names_speculation())
            && own.iter().any(|word| !word.names_speculation())
    }

    /// Whether another config is this one with more of the baseline's words, as `dense_k3` is to `moe_k3` beside
    /// `dense_off`. The baseline is then that one's.
    fn has_nearer_twin(&self, words: &[&Word], baseline: &[&Word]) -> bool {
        let lacking = without(baseline, words);
        self.drafting.iter().any(|twin| match &without(twin, words)[..] {
            [] => twin.len() == words.len() && pairs_in(baseline, twin) > pairs_in(baseline, words),
            added => without(added, &lacking).is_empty(),
        })
    }
}
