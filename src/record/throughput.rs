//! A recording's throughput, from when each request was sent and how long it took.

use std::collections::BTreeMap;

use crate::dataset::{Observation, Readings};
use crate::sorting::ShortList;

pub(super) const COLUMNS: [&str; 2] = ["duration_s", "output_throughput"];

/// A request was sent, or was answered.
struct Change<'r> {
    at_s: f64,
    repeat: &'r str,
    requests: i32,
}

/// Gives each row the totals of its repeat. False where some request has no start, as in an earlier version's recording.
pub(super) fn add(readings: &mut Readings) -> bool {
    let repeat = |row: &Observation| readings.tag(row, "repeat").unwrap_or_default();
    let (mut changes, mut tokens) = (Vec::new(), BTreeMap::<&str, f64>::new());
    for row in &readings.observations {
        let Some((start, output)) = row.details().start_unix_s.zip(row.output_tokens.get()) else {
            return false;
        };
        *tokens.entry(repeat(row)).or_default() += output as f64;
        // Of a request's two segments, only the last has its whole time.
        if let Some(seconds) = row.e2e_s.get() {
            changes.push(Change { at_s: start, repeat: repeat(row), requests: 1 });
            changes.push(Change { at_s: start + seconds, repeat: repeat(row), requests: -1 });
        }
    }
    let seconds = durations(changes);
    let totals = |row: &Observation| {
        let seconds = *seconds.get(repeat(row))?;
        Some([seconds, tokens[repeat(row)] / seconds].map(|it| (it * 1e6).round() / 1e6))
    };
    let Some(totals) = Option::<Vec<_>>::from_iter(readings.observations.iter().map(totals)) else {
        return false;
    };
    for (index, [seconds, throughput]) in totals.into_iter().enumerate() {
        let set =
            readings.with_totals(Default::default(), &[(COLUMNS[0], seconds), (COLUMNS[1], throughput)]);
        readings.observations[index].totals = set;
    }
    true
}

/// The time for which the server was busy, which leaves out the pause before a resumed recording. Repeats that overlap
/// share it by their requests in flight.
fn durations(mut changes: Vec<Change<'_>>) -> BTreeMap<&str, f64> {
    changes.order_by(|a, b| a.at_s.total_cmp(&b.at_s));
    let (mut in_flight, mut seconds) = (BTreeMap::<&str, i32>::new(), BTreeMap::new());
    for pair in changes.windows(2) {
        *in_flight.entry(pair[0].repeat).or_default() += pair[0].requests;
        in_flight.retain(|_, count| *count != 0);
        let (all, span) = (f64::from(in_flight.values().sum::<i32>()), pair[1].at_s - pair[0].at_s);
        for (&repeat, &count) in in_flight.iter().filter(|_| span > 0.0) {
            *seconds.entry(repeat).or_default() += span * f64::from(count) / all;
        }
    }
    seconds
}

#[test]
fn a_pause_does_not_count_and_an_overlap_is_shared() {
    let requests = [("1", 0.0, 4.0), ("1", 0.0, 2.0), ("2", 2.0, 6.0), ("2", 100.0, 101.0)];
    let changes = requests.into_iter().flat_map(|(repeat, start, end)| {
        [Change { at_s: start, repeat, requests: 1 }, Change { at_s: end, repeat, requests: -1 }]
    });
    assert_eq!(durations(changes.collect()), BTreeMap::from([("1", 2.0 + 1.0), ("2", 1.0 + 2.0 + 1.0)]));
}
