//! The findings that qualify a speed-up.

use super::Configs;
use crate::dataset::words::{counted, listed, whole};
use crate::model::findings::kind::{Finding, Kind};
use crate::model::{ConfigName, Measured};
use crate::report::names::Names;
use crate::report::remedy::QUIETER;

pub(super) fn message<'a>(naming: &Names, configs: &Configs<'a>, finding: &'a Finding) -> Option<String> {
    let all = || finding.configs.iter().map(|it| it.called(naming));
    Some(match &finding.kind {
        Kind::NoBaseline => {
            let is_shared = |name: &str| configs.0.keys().filter(|(_, other)| *other == name).count() > 1;
            let name = |it: &ConfigName| {
                if is_shared(&it.name) { it.called(naming) } else { naming.config(&it.name) }
            };
            format!(
                "No single baseline fits {}, so no speed-up is given.",
                listed(finding.configs.iter().map(name), 3)
            )
        }
        Kind::SeveralBaselines(baselines) => format!(
            "No speed-up is given for {}, since there are {} to divide by: {}.",
            listed(all(), 2),
            counted(baselines.len(), "baseline"),
            listed(baselines.iter().map(|it| naming.config(it)), 3),
        ),
        Kind::Queueing(worst) => queueing(naming, configs, configs.get(worst), finding.count - 1)?,
        Kind::HiddenQueue(worst) => format!(
            "The first token of {} comes after {}, far later than under another config, so its requests queue. Speed leaves \
             that wait out, and is not judged. Record each run's `duration_s`, so that throughput can decide.",
            worst.called(naming),
            duration(configs.get(worst).serving.ttft_ms()?)
        ),
        Kind::EstimatedThroughput => format!(
            "Requests queue and no run states its length, so the throughput of {} is estimated from the requests' own times, \
             as if each user sent as soon as answered. Record `duration_s` to measure it.",
            listed(all(), 2)
        ),
        Kind::NoisyRuns { worst, spread } => format!(
            "Runs of one config differ by up to {:.0}% in speed, as for {} or its baseline, which hides any gain or loss of {}. {QUIETER}",
            100.0 * (spread - 1.0),
            worst.called(naming),
            counted(finding.count, "config")
        ),
        _ => return None,
    })
}

fn queueing<'a>(naming: &Names, configs: &Configs<'a>, worst: &'a Measured, others: usize) -> Option<String> {
    let (speed, throughput) = (worst.pace.speedup()?.value, worst.pace.throughput_speedup()?.value);
    let baseline = configs.0.get(&(&worst.group, worst.pace.baseline_config.as_deref()?))?;
    let waits =
        worst.serving.ttft_ms().zip(baseline.serving.ttft_ms()).map_or(String::new(), |(own, plain)| {
            format!(", and the first token comes after {} against {}", duration(own), duration(plain))
        });
    let (decodes, serves, why) = match speed > 1.0 {
        true => ("faster", "less", "Speed leaves out the time that a request waits for its turn"),
        false => ("slower", "more", "The server runs more requests at once, so they wait less"),
    };
    let others = match others {
        0 => String::new(),
        more => format!(" The two also disagree for {}.", counted(more, "other config")),
    };
    Some(format!(
        "{} decodes {:.0}% {decodes} than its baseline, yet the server delivers {:.0}% {serves}. {why}{waits}.{others}",
        worst.called(naming),
        100.0 * (speed - 1.0).abs(),
        100.0 * (throughput - 1.0).abs(),
    ))
}

fn duration(ms: f64) -> String {
    if ms < 1000.0 { format!("{} ms", whole(ms)) } else { format!("{:.1} s", ms / 1000.0) }
}
