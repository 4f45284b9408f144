//! Unlike measurements pooled under one name.

use std::collections::BTreeMap;

use super::subject::{Subject, Suspicion};
use crate::dataset::schema::settings::{Role, makes_groups, role};
use crate::dataset::words::{counted, listed, quoted};
use crate::dataset::{Covers, Key, Symbol, Value, natural_order};
use crate::model::pairing::repeat_key;
use crate::model::row::{Row, add, by_unit, total};

/// Runs disagree when one yields this many times the tokens per round of another, on the same prompts.
const RUNS_APART: f64 = 1.5;
/// On fewer prompts, sampled outputs can differ that much by chance.
const FEWEST_SHARED: usize = 3;

pub(super) fn settings(study: &crate::model::study::Study) -> Vec<Key> {
    let holds_one = |name| name == "drafter" || makes_groups(name) || role(name) == Some(Role::Thinking);
    study.keys.iter().copied().filter(|&key| holds_one(study.dataset.key_name(key))).collect()
}

pub(super) fn hidden_variation(subject: &Subject) -> Option<Suspicion> {
    let dataset = subject.study.dataset;
    let distinct = |value: &dyn Fn(&Row) -> Value| {
        let mut values: foldhash::HashSet<_> = subject.rows().iter().map(value).collect();
        values.remove(&Value::Unknown);
        let mut texts: Vec<_> = values.into_iter().map(|it| dataset.value_text(it)).collect();
        texts.sort_by(|a, b| natural_order(a, b));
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

    // Depths and drafters are there to be compared; under any other setting a comparison would be unfair.
    let (by, group): (Vec<_>, Vec<_>) =
        varying.iter().map(|it| it.0).partition(|name| ["depth", "drafter"].contains(name));
    let mut grouped: Vec<&str> = dataset.grouped_by.iter().map(String::as_str).collect();
    grouped.extend((grouped.is_empty() && subject.config.group.is_some()).then_some("group"));
    let flags =
        [("--by", vec!["config"], by), ("--group", grouped, group)].into_iter().filter(|it| !it.2.is_empty());
    let flags: Vec<_> =
        flags.map(|(flag, kept, added)| format!("{flag} {}", [kept, added].concat().join(","))).collect();
    let described = varying.iter().map(|(name, values)| {
        format!("{} ({})", quoted(name), listed(values.iter().map(|it| quoted(it)), 3))
    });
    let message = format!(
        "{} pools several values of {}. Split them with {}.",
        subject.name(),
        listed(described, 3),
        quoted(&flags.join(" "))
    );
    Some(Suspicion { count: varying.len(), weight: varying.len() as f64, message })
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
    let [first, second] = runs.map(|run| subject.study.dataset.strings.get(run));
    let message = format!(
        "Runs of {} disagree, even on their {}: {} yields {:.2} tokens per round and {} {:.2}. All are pooled; see one \
         alone with a filter such as {}.",
        subject.name(),
        counted(prompts, "shared prompt"),
        quoted(first),
        level(counts(all, runs[0])?),
        quoted(second),
        level(counts(all, runs[1])?),
        quoted(&format!("--where run={first}"))
    );
    Some(Suspicion { count: 2, weight: high / low, message })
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
    judged.sort_by(|a, b| a.1.total_cmp(&b.1));
    Some([judged.first()?.0, judged.last()?.0])
}
