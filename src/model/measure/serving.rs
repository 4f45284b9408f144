//! Latency, throughput and energy, and how each request's counts are spread.

use foldhash::HashSet;

use super::levels::commonest_batch;
use super::row::{Row, add, split_by};
use super::runs::Run;
use super::study::{Config, Study};
use crate::dataset::settings::{QUANTITIES, WHOLE_RUN};
use crate::dataset::{Covers, names};
use crate::stats;

/// A rate from one run's rows and its duration.
type Rate<'f> = &'f dyn Fn(&[Row], Option<f64>) -> Option<f64>;
type Read = fn(&Row) -> Option<f64>;

/// The values of the [`QUANTITIES`] in one request.
fn quantities(row: &Row) -> [Option<f64>; QUANTITIES.len()] {
    let (kept, of_drafted) = (row.kept(), row.kept_of_drafted());
    [
        row.ttft_s.get().map(|seconds| 1000.0 * seconds),
        row.timed().map(|[tokens, seconds]| 1000.0 * seconds / tokens),
        None,
        row.e2e_s.get().map(|seconds| 1000.0 * seconds),
        row.e2e_s
            .get()
            .filter(|&it| it > 0.0)
            .and_then(|seconds| Some(row.output_tokens.get()? as f64 / seconds)),
        of_drafted.map(|[_, drafted]| drafted),
        kept.or(of_drafted).map(|[accepted, _]| accepted),
        of_drafted.map(|[accepted, drafted]| accepted / drafted),
        kept.map(|[accepted, rounds]| 1.0 + accepted / rounds),
    ]
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Serving {
    /// The batch size that these figures are for, where the config has several.
    pub batch: Option<u32>,
    /// Percentiles cannot be pooled, so those that runs state are listed for each.
    pub spreads: Vec<Spread>,
    pub requests_per_s: Option<f64>,
    /// Of the whole server, over all users.
    pub output_tokens_per_s: Option<f64>,
    /// The tokens and seconds behind it, for each run that repeats the others.
    pub runs: Vec<Run>,
    /// No run states its length, so `runs` is worked out from the requests' own times.
    pub is_throughput_estimated: bool,
    /// Its requests wait for their turn, where those of another config of its group do not.
    pub queues: bool,
    pub mean_concurrency: Option<f64>,
    pub tokens_per_joule: Option<f64>,
    /// For each GPU.
    pub power_w: Option<f64>,
}

impl Serving {
    /// The mean time to the first token, else the median; averaged where several runs state one.
    pub fn ttft_ms(&self) -> Option<f64> {
        let spreads = self.spreads.iter().filter(|it| it.quantity == "ttft_ms");
        let times = Vec::from_iter(spreads.filter_map(|it| it.mean.or(it.p50)));
        (!times.is_empty()).then(|| stats::mean(times.iter().copied()))
    }
}

/// One quantity over requests.
#[derive(Clone, Debug)]
pub(crate) struct Spread {
    pub quantity: &'static str,
    /// As the source states it, for one run.
    pub stated: bool,
    pub run: Option<String>,
    pub requests: Option<usize>,
    pub mean: Option<f64>,
    pub min: Option<f64>,
    pub p50: Option<f64>,
    pub p90: Option<f64>,
    pub p95: Option<f64>,
    pub p99: Option<f64>,
    pub max: Option<f64>,
}

impl Spread {
    pub fn statistics(&self) -> impl Iterator<Item = (&'static str, Option<f64>)> {
        STATISTICS.into_iter().zip([self.mean, self.min, self.p50, self.p90, self.p95, self.p99, self.max])
    }
}

const STATISTICS: [&str; 7] = ["mean", "min", "p50", "p90", "p95", "p99", "max"];

pub(crate) fn serving(study: &Study, config: &Config) -> Serving {
    let sizes = || split_by(&config.requests, |row| Some(row.batch.get()));
    let untimed = || study.has.batch.then(sizes)?.iter().rev().max_by_key(|size| size.1.len())?.0;
    let batch = commonest_batch(study, &config.requests).or_else(untimed);
    let rows = || config.requests.iter().filter(|row| row.batch.get() == batch);
    let mut runs: Vec<&Row> = Vec::new();
    let mut values = QUANTITIES.map(|_| Vec::new());
    for row in rows() {
        if row.covers == Covers::Request {
            values.iter_mut().zip(quantities(row)).for_each(|(values, value)| values.extend(value));
        }
        runs.extend((row.covers == Covers::Run).then_some(row));
    }
    let spreads_of = |(quantity, values): (&'static str, Vec<f64>)| {
        let measured = measured(quantity, values);
        let label = |index: usize| {
            let name = study.text(runs[index].run.or(runs[index].workload));
            (runs.len() > 1).then(|| name.unwrap_or_else(|| names::numbered_run(index)))
        };
        let each_run =
            runs.iter().enumerate().filter_map(|(index, row)| stated(study, row, quantity, label(index)));
        measured.into_iter().chain(each_run).collect::<Vec<_>>()
    };
    Serving {
        batch: batch.filter(|_| config.requests.iter().any(|row| row.batch.get() != batch)),
        spreads: QUANTITIES.into_iter().zip(values).flat_map(spreads_of).collect(),
        ..rates(study, rows().filter(|row| row.totals != Default::default()).copied())
    }
}

/// TensorRT-LLM's rule: the value at ⌊n·q⌋ of the sorted list, without interpolation.
fn measured(quantity: &'static str, mut values: Vec<f64>) -> Option<Spread> {
    let (min, max) = stats::range(values.iter().copied()).filter(|_| values.len() > 1)?;
    let (count, mean) = (values.len(), stats::mean(values.iter().copied()));
    // No quantity is below zero, so without the sign of a −0 their bits sort as they do.
    let mut from = 0;
    let [p50, p90, p95, p99] = [50, 90, 95, 99].map(|percent| {
        let rank = count * percent / 100;
        let value = *values[from..].select_nth_unstable_by_key(rank - from, |it| it.abs().to_bits()).1;
        from = rank;
        Some(value)
    });
    let (mean, min, max) = (Some(mean), Some(min), Some(max));
    Some(Spread {
        quantity,
        stated: false,
        run: None,
        requests: Some(count),
        mean,
        min,
        p50,
        p90,
        p95,
        p99,
        max,
    })
}

fn stated(study: &Study, row: &Row, quantity: &'static str, run: Option<String>) -> Option<Spread> {
    let figures = STATISTICS.map(|it| study.stated(row, &format!("{it}_{quantity}")));
    let [mean, min, p50, p90, p95, p99, max] = Some(figures).filter(|it| it.iter().any(Option::is_some))?;
    let requests = study.stated(row, "requests").map(|count| count as usize);
    Some(Spread { quantity, stated: true, run, requests, mean, min, p50, p90, p95, p99, max })
}

/// The server's rates, averaged over runs by their durations. The requests of a run share their totals.
fn rates<'a>(study: &Study, rows: impl Iterator<Item = Row<'a>>) -> Serving {
    if WHOLE_RUN.iter().all(|tag| study.dataset.strings.find(tag).is_none()) {
        return Serving::default();
    }
    let mut runs: Vec<_> = split_by(&Vec::from_iter(rows), |row| {
        Some((study.rank(row.run), study.stated(row, "duration_s").map(f64::to_bits)))
    });
    // Totals are a run each, even when they took equally long.
    runs = runs
        .into_iter()
        .flat_map(|(key, rows)| {
            if rows[0].is_request() {
                vec![(key, rows)]
            } else {
                rows.iter().map(|&row| (key, vec![row])).collect()
            }
        })
        .collect();
    let weighted = |rate: Rate| {
        let sums = runs.iter().filter_map(|(_, rows)| {
            let duration = study.stated(&rows[0], "duration_s").filter(|&seconds| seconds > 0.0);
            let seconds = duration.unwrap_or(1.0);
            rate(rows, duration).map(|rate| Run::of(study, rows, [rate * seconds, seconds]))
        });
        Vec::from_iter(sums)
    };
    let pooled = |runs: &[Run]| {
        runs.iter()
            .map(|run| run.sums)
            .reduce(add)
            .map(|[sum, weight]| sum / weight)
            .filter(|it| it.is_finite())
    };
    let average = |rate: Rate| pooled(&weighted(rate));
    let tag = |rows: &[Row], name| study.stated(&rows[0], name);
    let sum = |rows: &[Row], value: Read| rows.iter().map(value).sum::<Option<f64>>();
    let tokens = |rows: &[Row]| sum(rows, |row| Some(row.output_tokens.get()? as f64));
    let requests =
        |rows: &[Row]| if rows[0].is_request() { Some(rows.len() as f64) } else { tag(rows, "requests") };
    let busy_s = |rows: &[Row]| {
        sum(rows, |row| row.e2e_s.get())
            .or_else(|| Some(tag(rows, "mean_e2e_ms")? / 1000.0 * requests(rows)?))
    };
    let output = weighted(&|rows, duration| {
        tag(rows, "output_throughput").or_else(|| Some(tokens(rows)? / duration?))
    });
    let output_tokens_per_s = pooled(&output);
    // Runs of different workloads are parts of one benchmark, not repeats of it.
    let workloads = |rows: &[Row]| HashSet::from_iter(rows.iter().map(|row| row.workload));
    let are_repeats = runs.windows(2).all(|pair| workloads(&pair[0].1) == workloads(&pair[1].1));
    let whole = || output.iter().map(|run| run.sums).reduce(add).map(|sums| Run::of(study, &[], sums));
    let mut repeats = if are_repeats { output } else { Vec::from_iter(whole()) };
    repeats.retain(|run| (run.sums[0] / run.sums[1]).is_normal() && run.sums[0] > 0.0);
    Serving {
        spreads: vec![],
        batch: None,
        requests_per_s: average(&|rows, duration| {
            tag(rows, "request_throughput").or_else(|| Some(requests(rows)? / duration?))
        }),
        output_tokens_per_s,
        runs: repeats,
        is_throughput_estimated: false,
        queues: false,
        mean_concurrency: average(&|rows, duration| {
            tag(rows, "mean_concurrency").or_else(|| Some(busy_s(rows)? / duration?))
        }),
        tokens_per_joule: average(&|rows, _| {
            tag(rows, "tokens_per_joule").or_else(|| Some(tokens(rows)? / tag(rows, "energy_j")?))
        }),
        power_w: average(&|rows, _| tag(rows, "power_w")),
    }
}
