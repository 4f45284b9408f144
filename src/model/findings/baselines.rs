//! What qualifies a speed-up: no single baseline, or a throughput that tells another story.

use std::collections::BTreeSet;

use crate::dataset::Finding;
use crate::dataset::words::{counted, listed, quoted, whole};
use crate::model::configs::{ConfigResult, quoted_in};

/// The configs must have their paces.
pub(in crate::model) fn findings(configs: &[ConfigResult], base: Option<&str>) -> Vec<Finding> {
    [several_baselines(configs), no_baseline(configs, base), queueing(configs)]
        .into_iter()
        .flatten()
        .collect()
}

fn qualifying(code: &'static str, configs: &[&ConfigResult], message: String) -> Finding {
    let finding = Finding::new(code, configs.len() as u64, message);
    match configs {
        [only] => only.qualified_by(finding),
        _ => Finding {
            configs: configs.iter().map(|it| (it.group.clone(), it.levels.name.clone())).collect(),
            ..finding
        },
    }
}

fn is_timed(config: &ConfigResult) -> bool {
    config.levels.decode_tokens_per_s.or(config.pace.throughput).is_some()
}

/// The configs whose group lacks a baseline and the base, where other groups have a baseline.
fn no_baseline(configs: &[ConfigResult], base: Option<&str>) -> Option<Finding> {
    configs.iter().find(|it| it.baseline && is_timed(it))?;
    let groups = configs.chunk_by(|a, b| a.group == b.group);
    let alone = groups.filter(|group| group.iter().all(|it| !it.baseline && Some(&*it.levels.name) != base));
    let found = Vec::from_iter(alone.flatten().filter(|it| is_timed(it)));
    found.first()?;
    let is_shared = |name: &str| configs.iter().filter(|it| it.levels.name == name).count() > 1;
    let name =
        |it: &&ConfigResult| if is_shared(&it.levels.name) { it.quoted() } else { quoted(&it.levels.name) };
    let message = format!(
        "No single baseline fits {}, so no speed-up is given. Add a run without speculation under the same \
         settings, say which part of a path is which with `--path`, or choose one with `--base`.",
        listed(found.iter().map(name), 3)
    );
    // A config that was only ever run apart from the baselines may not be meant for a speed-up.
    let paced = configs.iter().filter(|it| it.pace.baseline_config.is_some());
    let paced = BTreeSet::from_iter(paced.flat_map(|it| [&it.levels.name, &it.drafter]));
    let serious = found.iter().any(|it| paced.contains(&it.levels.name) || paced.contains(&it.drafter));
    Some(Finding { serious, ..qualifying("ambiguous_baseline", &found, message) })
}

fn several_baselines(configs: &[ConfigResult]) -> Option<Finding> {
    let found = Vec::from_iter(configs.iter().filter(|it| it.pace.has_many_baselines && is_timed(it)));
    let group = &found.first()?.group;
    let baselines = Vec::from_iter(configs.iter().filter(|it| it.baseline && &it.group == group));
    let message = format!(
        "No speed-up is given for {}, since there are {} to divide by: {}. Name one with {}, or part the runs with `--path` or `--group`.",
        listed(found.iter().map(|it| it.quoted()), 2),
        counted(baselines.len(), "baseline"),
        listed(baselines.iter().map(|it| quoted(&it.levels.name)), 3),
        quoted(&format!("--base {}", baselines.first()?.levels.name)),
    );
    Some(qualifying("ambiguous_baseline", &found, message))
}

/// One finding, which describes the widest gap.
fn queueing(configs: &[ConfigResult]) -> Option<Finding> {
    let found = Vec::from_iter(configs.iter().filter(|it| it.pace.figures_disagree()));
    let ratios =
        found.iter().filter_map(|&it| Some((it, it.pace.speedup?.value, it.pace.throughput_speedup?.value)));
    let gap = |it: &(_, f64, f64)| (it.1 / it.2).ln().abs();
    let (worst, speed, throughput) = ratios.max_by(|a, b| gap(a).total_cmp(&gap(b)))?;
    let is_its_baseline = |it: &&ConfigResult| {
        it.group == worst.group && Some(&it.levels.name) == worst.pace.baseline_config.as_ref()
    };
    let baseline = configs.iter().find(is_its_baseline)?;
    let waits =
        worst.serving.ttft_ms().zip(baseline.serving.ttft_ms()).map_or(String::new(), |(own, plain)| {
            format!(", and the first token comes after {} against {}", duration(own), duration(plain))
        });
    let (decodes, serves, why) = match speed > 1.0 {
        true => ("faster", "less", "Speed leaves out the time that a request waits for its turn"),
        false => ("slower", "more", "The server runs more requests at once, so they wait less"),
    };
    let others = match found.len() - 1 {
        0 => String::new(),
        more => format!(" The two also disagree for {}.", counted(more, "other config")),
    };
    let message = format!(
        "{} decodes {:.0}% {decodes} than its baseline, yet the server delivers {:.0}% {serves}. {why}{waits}.{others}",
        quoted_in(&worst.setup.label, worst.group.as_deref()),
        100.0 * (speed - 1.0).abs(),
        100.0 * (throughput - 1.0).abs(),
    );
    Some(qualifying("queueing", &found, message))
}

fn duration(ms: f64) -> String {
    if ms < 1000.0 { format!("{} ms", whole(ms)) } else { format!("{:.1} s", ms / 1000.0) }
}
