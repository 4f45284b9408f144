//! Splits a row that holds the counts of both segments, as in `thinking_accepted` and `answer_accepted`.

use super::derive::Derivations;
use super::fields::Field;
use crate::dataset::{Observation, Segment};

/// A count while reasoning, and while answering.
type Parts = [Option<u64>; 2];

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct SegmentCounts {
    rounds: Parts,
    drafted: Parts,
    accepted: Parts,
}

impl SegmentCounts {
    pub fn set(&mut self, field: Field, segment: Segment, count: u64) {
        let parts = match field {
            Field::Rounds => &mut self.rounds,
            Field::Drafted => &mut self.drafted,
            _ => &mut self.accepted,
        };
        parts[segment as usize] = Some(count);
    }

    /// Gives a row the totals that it lacks. With none, and one segment blank, the row is the other segment.
    pub fn fill(&mut self, row: &mut Observation) {
        let lone = match self.accepted {
            [Some(_), None] => Some(Segment::Reasoning),
            [None, Some(_)] => Some(Segment::Answer),
            _ => None,
        };
        if let Some(segment) =
            lone.filter(|_| row.accepted.get().or(row.rounds.get()).or(row.drafted.get()).is_none())
        {
            let own = std::mem::take(self);
            [row.rounds, row.drafted, row.accepted] =
                [own.rounds, own.drafted, own.accepted].map(|parts| parts[segment as usize].into());
            row.segment = Some(segment);
        }
        let sum = |[first, second]: Parts| first?.checked_add(second?);
        row.rounds.fill(sum(self.rounds));
        row.drafted.fill(sum(self.drafted));
        row.accepted.fill(sum(self.accepted));
    }

    /// The segments of a finished row that hold anything. `None` leaves it whole.
    pub fn split(&self, whole: &Observation, notes: &mut Derivations) -> Option<Vec<Observation>> {
        (*self != Self::default() && whole.segment.is_none() && !whole.drafted_nothing()).then_some(())?;
        let Some(mut rows) = self.counted(whole, notes) else {
            notes.note("a row stays whole where the counts of its segments are incomplete, or do not add up to its own");
            return None;
        };
        let tokens =
            rows.each_ref().map(|row| row.rounds.get().unwrap_or(0) + row.accepted.get().unwrap_or(0));
        let [first, second] = match (whole.details().reasoning_tokens, whole.output_tokens.get()) {
            (Some(reasoning), all) => [Some(reasoning), all.and_then(|all| all.checked_sub(reasoning))],
            (None, Some(all)) => {
                notes.note("`output_tokens` is shared between segments by their rounds and accepted tokens");
                shared(all, tokens).map(Some)
            }
            (None, None) => [None; 2],
        };
        (rows[0].output_tokens, rows[1].output_tokens) = (first.into(), second.into());
        if let Some(seconds) = whole.decode_s.get() {
            notes.note("`decode_s` is shared between segments by their rounds");
            let steps = rows.each_ref().map(|row| row.rounds.get().or(row.drafted.get()).unwrap_or(0) as f64);
            for (row, own) in rows.iter_mut().zip(steps) {
                row.decode_s = Some(seconds * own / (steps[0] + steps[1]).max(1.0)).into();
            }
        }
        let holds_any = |row: &Observation| {
            row.rounds.get().max(row.drafted.get()).max(row.output_tokens.get()) > Some(0)
        };
        Some(Vec::from_iter(rows.into_iter().filter(holds_any))).filter(|rows| !rows.is_empty())
    }

    fn counted(&self, whole: &Observation, notes: &mut Derivations) -> Option<[Observation; 2]> {
        let accepted = stated(self.accepted, whole.accepted.get())??;
        let (rounds, drafted) =
            (stated(self.rounds, whole.rounds.get())?, stated(self.drafted, whole.drafted.get())?);
        let by = rounds.or(drafted)?;
        let mut is_rounded = false;
        let mut or_shared = |parts: Option<[u64; 2]>, all: Option<u64>| {
            parts.or_else(|| {
                notes.note(
                    "where a segment lacks `rounds` or `drafted`, the row's is shared out by the other",
                );
                is_rounded |= whole.depth.is_none() || by.iter().any(|&part| !divides(all, part, by));
                Some(shared(all?, by))
            })
        };
        let (rounds, drafted) =
            (or_shared(rounds, whole.rounds.get()), or_shared(drafted, whole.drafted.get()));
        let row = |segment: Segment| Observation {
            segment: Some(segment),
            rounds: rounds.map(|it| it[segment as usize]).into(),
            drafted: drafted.map(|it| it[segment as usize]).into(),
            accepted: Some(accepted[segment as usize]).into(),
            estimated: whole.estimated || is_rounded && rounds.and(drafted).is_some(),
            ..whole.clone()
        };
        // What is known only of the whole request stands on its first row.
        let mut rows = [row(Segment::Reasoning), row(Segment::Answer).bare()];
        let details = rows[1].details_mut();
        (details.flags, details.verified) = (whole.details().flags, whole.details().verified.map(|_| 0));
        rows.iter().all(|row| row.check().is_ok()).then_some(rows)
    }
}

/// Both parts of a count, if either is given. The outer `None` says that they contradict the whole.
fn stated(parts: Parts, whole: Option<u64>) -> Option<Option<[u64; 2]>> {
    let both = match parts {
        [None, None] => return Some(None),
        [Some(first), Some(second)] => [first, second],
        [Some(first), None] => [first, whole?.checked_sub(first)?],
        [None, Some(second)] => [whole?.checked_sub(second)?, second],
    };
    (both[0].checked_add(both[1]) == whole).then_some(Some(both))
}

fn divides(all: Option<u64>, part: u64, by: [u64; 2]) -> bool {
    (u128::from(all.unwrap_or(0)) * u128::from(part)).is_multiple_of(u128::from(by[0] + by[1]))
}

/// The smaller part is rounded up, so that it is never left with nothing.
fn shared(all: u64, by: [u64; 2]) -> [u64; 2] {
    let smaller =
        (u128::from(all) * u128::from(by[0].min(by[1]))).div_ceil(u128::from(by[0] + by[1]).max(1)) as u64;
    if by[0] < by[1] { [smaller, all - smaller] } else { [all - smaller, smaller] }
}
