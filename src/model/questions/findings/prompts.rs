//! Results that rest on fewer prompts than they seem to.

use foldhash::HashMap;

use super::kind::{Kind, Leaning};
use super::subject::{Subject, Suspicion};
use crate::model::measure::estimate::NoInterval;
use crate::model::measure::pairing::repeat_key;
use crate::model::measure::row::{FEWEST_UNITS, Row, add, by_unit, pooled_tokens_per_round, total};
use crate::sorting::ShortList;
use crate::stats;

/// A prompt is dominant only if leaving it out moves tokens per round by at least this share.
const DOMINANT_SHIFT: f64 = 0.05;

/// A dominant prompt holds over half of the variance. Among few, chance alone does that, so the bar rises:
/// to 0.63 at 10 prompts and 0.76 at 5, a little above Grubbs's 5% limits for an outlier.
fn dominant_share(prompts: usize) -> f64 {
    0.5 + 1.3 / prompts as f64
}

pub(super) fn all_equal(subject: &Subject) -> Option<Suspicion> {
    let level =
        subject.result.levels.tokens_per_round.filter(|it| it.no_interval() == Some(NoInterval::AllEqual))?;
    Some(Suspicion { count: level.units, weight: level.units as f64, kind: Kind::AllEqual })
}

pub(super) fn identical_repeats(subject: &Subject) -> Option<Suspicion> {
    let (mut repeats, mut identical, mut keys) = (0, 0, Vec::new());
    for unit in by_unit(subject.rows()).filter(|unit| unit.len() > 1 && unit[0].prompt.is_some()) {
        keys.clear();
        keys.extend(unit.iter().filter_map(|row| Some((repeat_key(row), row.accepted_and_rounds()?))));
        keys.sort_unstable();
        repeats += keys.windows(2).filter(|pair| pair[0].0 == pair[1].0).count();
        identical += keys.windows(2).filter(|pair| pair[0] == pair[1]).count();
    }
    (2 * identical > repeats).then_some(())?;
    let levels: Vec<f64> = by_unit(subject.rows()).filter_map(pooled_tokens_per_round).collect();
    let (low, high) = stats::range(levels.iter().copied())?;
    let kind = Kind::IdenticalRepeats { repeats, prompts: levels.len(), low, high };
    Some(Suspicion { count: identical, weight: identical as f64, kind })
}

/// Without a prompt id each row counts as new evidence, so a request that was logged twice narrows the interval.
pub(super) fn repeated_requests(subject: &Subject) -> Option<Suspicion> {
    let has = subject.study.has;
    (has.unnamed && has.request_id).then_some(())?;
    let content = |row: &Row| {
        let id = row.request.filter(|_| row.prompt.is_none())?;
        Some((
            id,
            row.run,
            row.date,
            repeat_key(row),
            row.accepted.get(),
            row.rounds.get(),
            row.decode_s.get().map(f64::to_bits),
        ))
    };
    // Most ids stand once, so only the rows of the others are compared.
    let rows = subject.config.finest();
    let mut ids = Vec::from_iter(rows.iter().filter_map(|row| row.request));
    ids.sort_unstable();
    let twice = foldhash::HashSet::from_iter(ids.windows(2).filter(|it| it[0] == it[1]).map(|it| it[0]));
    let mut seen = std::collections::BTreeSet::new();
    let suspects = rows.iter().filter(|row| row.request.is_some_and(|id| twice.contains(&id)));
    let repeats = Vec::from_iter(suspects.filter(|row| content(row).is_some_and(|it| !seen.insert(it))));
    subject.suspect(repeats.len(), || Kind::RepeatedRequests(subject.places(repeats.iter().copied())))
}

struct Dominant<'a> {
    row: Row<'a>,
    with: f64,
    without: f64,
}

/// Each unit's first request, and its accepted tokens and rounds.
type Kept<'r, 'a> = Vec<(&'r Row<'a>, [f64; 2])>;

impl<'a> Dominant<'a> {
    fn among(units: &Kept<'_, 'a>) -> Option<Self> {
        (units.len() >= FEWEST_UNITS).then_some(())?;
        let [accepted, rounds] = units.iter().map(|unit| unit.1).reduce(add)?;
        let with = 1.0 + accepted / rounds;
        let leave_out = |(row, own): &(&Row<'a>, [f64; 2])| Self {
            row: **row,
            with,
            without: 1.0 + (accepted - own[0]) / (rounds - own[1]),
        };
        let mut squares = 0.0;
        let shifts = units.iter().map(|unit| (unit, leave_out(unit).shift()));
        let shifts = shifts.inspect(|(_, shift)| squares += shift * shift);
        let worst = leave_out(shifts.max_by(|a, b| a.1.total_cmp(&b.1))?.0);
        let stands_out = worst.shift().powi(2) > dominant_share(units.len()) * squares;
        (worst.shift() >= DOMINANT_SHIFT && stands_out).then_some(worst)
    }

    fn leaning(&self, subject: &Subject) -> Leaning {
        let (prompt, place) = (subject.study.text(self.row.prompt), subject.places([&self.row]));
        Leaning { prompt, place, with: self.with, without: self.without }
    }

    fn shift(&self) -> f64 {
        (self.with / self.without - 1.0).abs()
    }
}

/// Whether some prompt is large enough to matter in the smallest workload. One with under half of [`DOMINANT_SHIFT`] of
/// the tokens and of the rounds cannot move their ratio by all of it.
fn may_dominate(subject: &Subject) -> bool {
    let levels = subject.result.by_workload.iter().chain([&subject.result.levels]);
    let fewest_rounds = levels.filter_map(|it| it.rounds).min().unwrap_or(0) as f64;
    let is_large = |[accepted, rounds]: [f64; 2]| accepted + rounds > DOMINANT_SHIFT / 2.0 * fewest_rounds;
    subject.study.has.totals
        || by_unit(subject.rows()).filter_map(|rows| total(rows, Row::kept)).any(is_large)
}

pub(super) fn dominant_prompt(subject: &Subject) -> Option<Suspicion> {
    may_dominate(subject).then_some(())?;
    let (mut requests, mut workloads) = (Kept::with_capacity(subject.rows().len()), HashMap::default());
    for row in subject.rows().iter().filter(|row| row.is_request()) {
        let Some(kept) = row.kept() else { continue };
        for units in [&mut requests, workloads.entry(row.workload).or_default()] {
            match units.last_mut().filter(|last| last.0.unit == row.unit) {
                Some(last) => last.1 = add(last.1, kept),
                None => units.push((row, kept)),
            }
        }
    }
    if let Some(it) = Dominant::among(&requests) {
        // A config's own figure matters more than any one workload's.
        return Some(Suspicion {
            count: 1,
            weight: 1.0 + it.shift(),
            kind: Kind::DominantPrompt(it.leaning(subject)),
        });
    }
    (subject.result.by_workload.len() > 1).then_some(())?;
    let mut found =
        Vec::from_iter(workloads.iter().filter_map(|(&name, rows)| Some((name?, Dominant::among(rows)?))));
    found.order_by_key(|it| subject.study.rank(Some(it.0)));
    found.order_by(|a, b| b.1.shift().total_cmp(&a.1.shift()));
    let weight = found.first()?.1.shift().min(1.0);
    let each = found
        .iter()
        .map(|(workload, it)| (subject.study.dataset.strings.get(*workload).into(), it.leaning(subject)));
    Some(Suspicion { count: found.len(), weight, kind: Kind::DominantInWorkloads(each.collect()) })
}
