//! Differences in how two arms were run: depth, batch size, settings and workloads.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::caveats::{Caveat, Difference, SUSPECT_SHARE, SettingValue, Side, Whose, examples};
use crate::dataset::settings::makes_groups;
use crate::dataset::{Key, Value, natural_order};
use crate::model::measure::contrast::Pairing;
use crate::model::measure::metric::Metric;
use crate::model::measure::study::Study;
use crate::sorting::ShortList;

pub(super) fn caveats(
    study: &Study,
    sides @ [base, candidate]: [Side; 2],
    metric: Metric,
    pairing: Pairing,
) -> Vec<Caveat> {
    let mut caveats = Vec::new();
    let mut add = |difference, count, blocks_gate| caveats.push(Caveat::new(difference, count, blocks_gate));
    let both_draft = !base.config.is_baseline && !candidate.config.is_baseline;
    let lengths = base.result.levels.depth.zip(candidate.result.levels.depth).filter(|_| both_draft);
    if both_draft && base.result.differs_in_depth(candidate.result) {
        add(
            Difference::Depth(
                sides.map(|it| it.result.depth_setting.or(it.result.levels.depth).unwrap_or(0.0)),
            ),
            1,
            false,
        );
    } else if let Some(lengths) = lengths.filter(|(a, b)| (a / b).ln().abs() > 0.03) {
        add(Difference::DraftLength(lengths.into()), 1, false);
    }
    for (side, whose) in
        [(base, Whose::Base), (candidate, Whose::Candidate)].into_iter().filter(|_| metric == Metric::Speed)
    {
        let timed =
            side.config.requests.iter().take_while(|_| study.has.batch).filter(|row| row.timed().is_some());
        let others = timed.filter(|row| row.batch.get() != side.result.levels.batch).count();
        if others > 0 {
            add(Difference::MixedBatches(whose), others, true);
        }
        let is_alone = sides.iter().filter(|it| it.result.serving.queues).count() == 1;
        if side.result.serving.queues && is_alone && side.result.pace.decided_by == Metric::Speed {
            add(Difference::Queueing(whose), 1, whose == Whose::Candidate);
        }
    }
    // A timing counts such steps already.
    let steps = |side: Side| {
        Some(side.result.levels.tokens_per_step?.value / side.result.levels.tokens_per_round?.value)
    };
    let kept =
        steps(base).zip(steps(candidate)).filter(|_| both_draft && !metric.is_timed()).map(|(a, b)| b / a);
    if let Some(kept) = kept.filter(|&kept| kept < 1.0 - SUSPECT_SHARE) {
        add(Difference::UndraftedSteps(1.0 - kept), 1, true);
    }
    settings(study, sides, metric).into_iter().for_each(|difference| add(difference, 1, false));
    caveats.extend((pairing == Pairing::Workloads).then(|| other_mix(sides)));
    caveats
}

/// A candidate that lacks a workload may have crashed on it.
fn other_mix([base, candidate]: [Side; 2]) -> Caveat {
    let own = HashSet::from_iter(candidate.result.by_workload.iter().map(|it| &it.name));
    let lacking = Vec::from_iter(base.result.by_workload.iter().filter(|it| !own.contains(&it.name)));
    let rows: usize = lacking.iter().map(|it| it.observations).sum();
    let difference = Difference::OtherMix { lacking: examples(lacking.iter().map(|it| it.name.as_str())) };
    Caveat::new(
        difference,
        lacking.len(),
        rows as f64 > SUSPECT_SHARE * base.result.levels.observations as f64,
    )
}

/// The settings that both arms state and that differ.
fn settings(study: &Study, sides: [Side; 2], metric: Metric) -> Vec<Difference> {
    let dataset = study.dataset;
    let is_wanted = |&key: &Key| makes_groups(dataset.key_name(key)) || dataset.key_name(key) == "max_tokens";
    let values = |side: Side, key: Key| {
        let rows = side
            .config
            .requests
            .iter()
            .filter(|row| metric != Metric::Speed || row.batch.get() == side.result.levels.batch);
        let known = HashSet::from_iter(rows.map(|row| dataset.value(row, key)))
            .into_iter()
            .filter(|&it| it != Value::Unknown);
        let value =
            |it| SettingValue { text: dataset.value_text(it), is_number: dataset.value_number(it).is_some() };
        let mut values = Vec::from_iter(BTreeSet::from_iter(known.map(value)));
        values.order_by(|a, b| natural_order(&a.text, &b.text));
        values
    };
    let differing = |key: Key| {
        let [a, b] = sides.map(|side| values(side, key));
        (!a.is_empty() && !b.is_empty() && a != b)
            .then(|| Difference::Setting { key: dataset.key_name(key).into(), values: [a, b] })
    };
    study.keys.iter().copied().filter(is_wanted).filter_map(differing).collect()
}
