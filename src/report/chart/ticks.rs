//! Round values for each kind of scale.

use super::spec::Scale;
use crate::dataset::words::whole;

pub(super) type Ticks = Vec<(f64, String)>;

/// Sets of ticks from dense to sparse. Each reaches to or past both ends of the range.
pub(super) fn candidates(scale: &Scale, low: f64, high: f64) -> Vec<Ticks> {
    let powers_of_two = |anchor, label: fn(f64) -> String| {
        (1..=40).map(|stride| powers(low, high, 2.0, anchor, stride, &[1.0], label)).collect()
    };
    match scale {
        Scale::Linear => even(low, high, 0.0, 0.0, number),
        Scale::Whole => even(low, high, 0.0, 1.0, number),
        Scale::Percent => even(low, high, 0.0, 0.0, |value, step| number(value * 100.0, step * 100.0) + "%"),
        Scale::LogCount if high / low < 4.0 => even(low, high, 0.0, 1.0, number),
        Scale::LogCount => powers_of_two(10, tokens),
        Scale::Ratio if low >= 0.5 && high <= 1.6 => even(low, high, 1.0, 0.0, change),
        Scale::Ratio if high / low < 4.0 => even(low, high, 0.0, 0.0, |value, _| times(value)),
        Scale::Ratio if high / low < 20.0 && low > 0.1 => powers_of_two(0, times),
        Scale::Ratio => std::iter::once(powers(low, high, 10.0, 0, 1, &[1.0, 2.0, 5.0], times))
            .chain((1..=20).map(|stride| powers(low, high, 10.0, 0, stride, &[1.0], times)))
            .collect(),
        Scale::Time => TIME_STEPS.into_iter().filter_map(|minutes| moments(low, high, minutes)).collect(),
        Scale::Categories(names) => (1..=names.len().max(1))
            .map(|stride| (0..).map(f64::from).zip(names.iter().cloned()).step_by(stride).collect())
            .collect(),
    }
}

/// In minutes: from one to a hundred years.
const TIME_STEPS: [i64; 17] = [
    1, 5, 10, 30, 60, 180, 360, 720, 1440, 2880, 10_080, 20_160, 40_320, 131_040, 524_160, 5_241_600,
    52_416_000,
];

/// Every so many minutes, unless those would be far too many. Midnight is written as its day.
fn moments(low: f64, high: f64, minutes: i64) -> Option<Ticks> {
    let steps = |hours: f64| hours * 60.0 / minutes as f64;
    let tick = |index: i64| {
        let pattern = if index * minutes % 1440 == 0 { "%b %-d" } else { "%H:%M" };
        let moment = jiff::Timestamp::from_second(index.checked_mul(minutes * 60)?).ok()?;
        Some(((index * minutes) as f64 / 60.0, moment.strftime(pattern).to_string()))
    };
    (steps(high - low) < 40.0)
        .then(|| (steps(low).ceil() as i64..=steps(high).floor() as i64).filter_map(tick).collect())
}

/// Steps of 1, 2 or 5 times a power of ten, counted from `origin`.
fn even(low: f64, high: f64, origin: f64, least_step: f64, label: fn(f64, f64) -> String) -> Vec<Ticks> {
    let finest = ((high - low) / 20.0).max(least_step);
    let exponent = finest.log10().floor() as i32;
    (exponent..exponent + 3)
        .flat_map(|exponent| [1.0, 2.0, 5.0].map(|digit| digit * 10f64.powi(exponent)))
        .filter(|&step| step >= finest)
        .map(|step| {
            let first = ((low - origin) / step + 1e-9).floor() as i64;
            let last = ((high - origin) / step - 1e-9).ceil() as i64;
            (first..=last).map(|index| origin + index as f64 * step).map(|at| (at, label(at, step))).collect()
        })
        .collect()
}

/// Every `stride`th power of `base`, counted from the exponent `anchor`, times each of `digits`.
fn powers(
    low: f64,
    high: f64,
    base: f64,
    anchor: i32,
    stride: i32,
    digits: &[f64],
    label: fn(f64) -> String,
) -> Ticks {
    let index = |value: f64| (value.log(base) - f64::from(anchor)) / f64::from(stride);
    (index(low).floor() as i32..=index(high).ceil() as i32)
        .flat_map(|index| digits.iter().map(move |digit| digit * base.powi(anchor + index * stride)))
        .map(|value| (value, label(value)))
        .collect()
}

/// With as many decimals as the step needs.
fn number(value: f64, step: f64) -> String {
    let decimals = (-step.log10() - 1e-6).ceil().max(0.0) as usize;
    let sign = if value < -step / 2.0 { "−" } else { "" };
    let size = value.abs();
    match decimals {
        0 if size >= 1e9 && step >= size / 100.0 => format!("{value:.2e}"),
        0 => format!("{sign}{}", whole(size)),
        _ => format!("{sign}{size:.decimals$}"),
    }
}

/// Of a power of two, so `1k` is 1,024.
fn tokens(value: f64) -> String {
    let units = [(2f64.powi(30), "G"), (2f64.powi(20), "M"), (1024.0, "k")];
    let (size, unit) = units.into_iter().find(|(size, _)| value >= *size).unwrap_or((1.0, ""));
    format!("{}{unit}", value / size)
}

fn change(ratio: f64, step: f64) -> String {
    let percent = number((ratio - 1.0) * 100.0, step * 100.0);
    match ((ratio - 1.0) / step).round() as i64 {
        0 => "0".to_owned(),
        1.. => format!("+{percent}%"),
        _ => format!("{percent}%"),
    }
}

fn times(ratio: f64) -> String {
    if (1e-4..1e6).contains(&ratio) {
        format!("{}×", (ratio * 1e8).round() / 1e8)
    } else {
        format!("{ratio:.0e}×")
    }
}
