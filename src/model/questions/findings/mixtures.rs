//! Unlike measurements pooled under one name.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::kind::{Kind, NamedLevel};
use super::subject::{Subject, Suspicion};
use crate::dataset::settings::{Role, makes_groups, may_be_kind_of_prompt, role};
use crate::dataset::{Covers, Key, Symbol, Value, natural_order};
use crate::model::measure::estimate::NoInterval;
use crate::model::measure::levels::tokens_per_round;
use crate::model::measure::pairing::repeat_key;
use crate::model::measure::row::{Row, add, by_unit, total};
use crate::model::measure::study::Study;
use crate::sorting::ShortList;

/// Runs disagree when one yields this many times the tokens per round of another, on the same prompts.
const RUNS_APART: f64 = 1.5;
/// On fewer prompts, sampled outputs can differ that much by chance.
const FEWEST_SHARED: usize = 3;
/// A tag splits the results when one of its values clearly yields this many times the tokens per round of another.
const TAG_APART: f64 = 1.2;
/// Two intervals seldom miss each other by chance, which is strict enough for this many pairs unwidened.
const PAIRS_ALLOWED_FOR: usize = 6;
/// A tag with more values is a measurement or an id.
const MOST_VALUES: usize = 12;

pub(super) fn settings(study: &Study) -> Vec<Key> {
    let holds_one = |name| name == "drafter" || makes_groups(name) || role(name) == Some(Role::Thinking);
    study.keys.iter().copied().filter(|&key| holds_one(study.dataset.key_name(key))).collect()
}

pub(super) fn hidden_variation(subject: &Subject) -> Option<Suspicion> {
    let dataset = subject.study.dataset;
    let distinct = |value: &dyn Fn(&Row) -> Value| {
        let mut last = None;
        let changes = subject.rows().iter().map(value).filter(|&value| last.replace(value) != Some(value));
        let mut values = foldhash::HashSet::from_iter(changes);
        values.remove(&Value::Unknown);
        let mut texts: Vec<_> = values.into_iter().map(|it| dataset.value_text(it)).collect();
        texts.order_by(|a, b| natural_order(a, b));
        texts
    };
    let depths =
        distinct(&|row| row.setting.map_or(Value::Unknown, |it| Value::Number(f64::from(it).to_bits())));
    let others = subject.settings.iter().map(|&key| {
        let name = dataset.key_name(key);
        // A log line's batch size is the number of running requests, which is no setting.
        let is_traffic = |row: &Row| name == "batch" && row.covers == Covers::Interval;
        (name, distinct(&|row| if is_traffic(row) { Value::Unknown } else { dataset.value(row, key) }))
    });
    let varying: Vec<_> = [("depth", depths)].into_iter().chain(others).filter(|it| it.1.len() > 1).collect();
    (!varying.is_empty()).then_some(())?;

    let kind = Kind::HiddenVariation(
        varying.iter().map(|(name, values)| (name.to_string(), values.clone())).collect(),
    );
    Some(Suspicion { count: varying.len(), weight: varying.len() as f64, kind })
}

/// The tags that may name an arm or a kind of prompt, and that no figure is split by.
pub(super) fn unused_tags(study: &Study) -> Vec<Symbol> {
    let dataset = study.dataset;
    let is_unused = |&key: &Symbol| {
        let name = dataset.strings.get(key);
        (may_be_kind_of_prompt(name) || role(name) == Some(Role::Arm)) && role(name) != Some(Role::Thinking)
    };
    dataset.tag_keys().into_iter().filter(is_unused).collect()
}

pub(super) fn split_by_tag(subject: &Subject) -> Option<Suspicion> {
    let (study, dataset) = (subject.study, subject.study.dataset);
    let ends = |&key: &Symbol| {
        let value = |row: &Row| dataset.tags.value(row.tags, key);
        let (mut sums, mut of_workload) = (HashMap::default(), HashMap::default());
        let mut follows_workload = true;
        for (row, kept) in subject.rows().iter().filter_map(|row| Some((row, row.kept()?))) {
            let own = value(row);
            sums.entry(own).and_modify(|sum| *sum = add(*sum, kept)).or_insert(kept);
            follows_workload &= *of_workload.entry(row.workload).or_insert(own) == own;
            (sums.len() <= MOST_VALUES).then_some(())?;
        }
        let mut levels =
            Vec::from_iter(sums.into_iter().filter_map(|(value, [a, r])| Some((value?, 1.0 + a / r))));
        levels.order_by(|a, b| a.1.total_cmp(&b.1).then(study.rank(Some(a.0)).cmp(&study.rank(Some(b.0)))));
        let (low, high) = (*levels.first()?, *levels.last()?);
        (!follows_workload && high.1 >= TAG_APART * low.1).then_some(())?;
        // The two are the furthest apart of all values, tags and configs.
        let pairs = levels.len() * (levels.len() - 1) / 2 * subject.tags.len() * study.configs.len();
        let widening = study.resampling.widening(pairs.div_ceil(PAIRS_ALLOWED_FOR));
        let bounds = |own| {
            let rows = Vec::from_iter(subject.rows().iter().filter(|row| value(row) == Some(own)).copied());
            let level = tokens_per_round(study, &rows)?;
            // A total, or many requests that are all alike, can be taken as it is.
            let is_exact = !rows[0].is_request() || level.no_interval() == Some(NoInterval::AllEqual);
            let widened = |bound: f64| level.value + widening * (bound - level.value);
            level
                .interval()
                .map(|(low, high)| (widened(low), widened(high)))
                .or(is_exact.then_some((level.value, level.value)))
        };
        (bounds(low.0)?.1 < bounds(high.0)?.0).then_some((key, low, high))
    };
    let gap = |(_, low, high): &(Symbol, (Symbol, f64), (Symbol, f64))| high.1 / low.1;
    let widest = subject.tags.iter().filter_map(ends).max_by(|a, b| gap(a).total_cmp(&gap(b)))?;
    let ((key, low, high), text) = (widest, |symbol| dataset.strings.get(symbol));
    let [low, high] = [low, high].map(|(value, level)| NamedLevel { name: text(value).into(), level });
    Some(Suspicion {
        count: 1,
        weight: gap(&widest),
        kind: Kind::SplitByTag { key: text(key).into(), low, high },
    })
}

pub(super) fn runs_disagree(subject: &Subject) -> Option<Suspicion> {
    let all = subject.rows();
    (subject.study.has.run && all.iter().any(|row| row.run != all[0].run)).then_some(())?;
    let is_usable = |row: &&Row| row.run.is_some() && row.prompt.is_some() && row.kept().is_some();
    let mut rows: Vec<Row> = all.iter().filter(is_usable).copied().collect();
    rows.chunk_by_mut(|a, b| a.unit == b.unit).for_each(|unit| unit.sort_by_key(|row| repeat_key(row)));
    let repeats: Vec<&[Row]> = by_unit(&rows)
        .flat_map(|unit| unit.chunk_by(|a, b| repeat_key(a) == repeat_key(b)))
        .filter(|rows| rows.iter().any(|row| row.run != rows[0].run))
        .collect();
    let runs = furthest_apart(subject, &repeats)?;
    let counts = |rows: &[Row], run| total(rows, |row| row.kept().filter(|_| row.run == Some(run)));
    let level = |[accepted, rounds]: [f64; 2]| 1.0 + accepted / rounds;
    let shared: Vec<_> = repeats
        .iter()
        .filter_map(|rows| Some((rows[0].unit, [counts(rows, runs[0])?, counts(rows, runs[1])?])))
        .collect();
    let prompts = shared.chunk_by(|a, b| a.0 == b.0).count();
    let [low, high] = [0, 1].map(|side| level(shared.iter().map(|it| it.1[side]).fold([0.0; 2], add)));
    (prompts >= FEWEST_SHARED && high >= RUNS_APART * low).then_some(())?;
    let named = |run| {
        Some(NamedLevel {
            name: subject.study.dataset.strings.get(run).into(),
            level: level(counts(all, run)?),
        })
    };
    let kind = Kind::RunsDisagree { prompts, runs: [named(runs[0])?, named(runs[1])?] };
    Some(Suspicion { count: 2, weight: high / low, kind })
}

/// The lowest and the highest run, each judged against all runs of its own prompts.
fn furthest_apart(subject: &Subject, repeats: &[&[Row]]) -> Option<[Symbol; 2]> {
    let mut runs: BTreeMap<u32, (Symbol, Vec<f64>)> = BTreeMap::new();
    for rows in repeats {
        let [all_accepted, all_rounds] = total(rows, Row::kept)?;
        for row in *rows {
            let [accepted, rounds] = row.kept()?;
            let ratio = (1.0 + accepted / rounds) / (1.0 + all_accepted / all_rounds);
            runs.entry(subject.study.rank(row.run)).or_insert((row.run?, Vec::new())).1.push(ratio.ln());
        }
    }
    let judged = runs.into_values().filter(|run| run.1.len() >= FEWEST_SHARED);
    let mut judged: Vec<_> = judged.map(|(run, ratios)| (run, crate::stats::mean(ratios))).collect();
    judged.order_by(|a, b| a.1.total_cmp(&b.1));
    Some([judged.first()?.0, judged.last()?.0])
}
