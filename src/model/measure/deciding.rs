//! Which figure decides a group. Time per token leaves out queueing, so under load it is throughput.

use super::measured::Measured;
use super::metric::Metric;

/// A server keeps up with a request rate when it serves this share of it. A run's ramp up and down take the rest.
const KEEPS_UP_AT: f64 = 0.8;
/// From this many requests in flight on average, a benchmark that states no load had several users.
const SEVERAL_USERS: f64 = 1.5;

/// Speed or throughput. `asked` is `--metric`, which overrides the rule.
pub(crate) fn metric(group: &[Measured], asked: &[Metric]) -> Metric {
    let can_judge = |has: fn(&Measured) -> bool| {
        let mut baselines = group.iter().filter(|it| it.baseline).peekable();
        group.iter().filter(|it| has(it)).count() > 1 && (baselines.peek().is_none() || baselines.any(has))
    };
    // Throughput is compared only where it decides, so it comes first.
    match [Metric::Throughput, Metric::Speed].into_iter().find(|metric| asked.contains(metric)) {
        Some(metric) => metric,
        _ if !can_judge(|it| !it.serving.runs.is_empty()) => Metric::Speed,
        // Throughput is then the client's choice, and tells nothing.
        _ if group
            .iter()
            .all(|it| it.setup.request_rate().is_some() && !sets_the_pace(it) && !is_alone(it)) =>
        {
            Metric::Speed
        }
        _ if !can_judge(|it| it.levels.decode_tokens_per_s.is_some()) => Metric::Throughput,
        _ if group.iter().any(is_alone) || !group.iter().any(sets_the_pace) => Metric::Speed,
        _ => Metric::Throughput,
    }
}

fn is_alone(config: &Measured) -> bool {
    config.setup.concurrency() == Some(1.0)
}

/// Whether the server, and not the client, set how many requests were served.
fn sets_the_pace(config: &Measured) -> bool {
    let serving = &config.serving;
    match config.setup.request_rate() {
        Some(rate) => rate.is_infinite() || serving.requests_per_s.is_some_and(|it| it < KEEPS_UP_AT * rate),
        None => config.setup.concurrency().or(serving.mean_concurrency).is_some_and(|it| it >= SEVERAL_USERS),
    }
}
