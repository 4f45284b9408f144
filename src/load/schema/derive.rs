//! Works out the counts and times that a row leaves out from those that it has.

use crate::dataset::{Covers, Observation, Segment};

/// How long a draft may be where no depth is stated.
const USUAL_DEPTH_LIMIT: u64 = 16;

/// Figures that may stand in for a count or a time.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct StandIns {
    pub tokens_per_round: Option<f64>,
    pub acceptance_rate: Option<f64>,
    pub tokens_per_s: Option<f64>,
    pub tpot_ms: Option<f64>,
    /// The rounds and accepted tokens in a list of each round's length.
    pub listed: Option<(u64, u64)>,
    /// The steps in a list of each draft's length, and those of them that drafted.
    pub listed_drafts: Option<(u64, u64)>,
}

impl StandIns {
    pub fn keep_as_stated(self, row: &mut Observation) {
        if self.tokens_per_round.or(self.acceptance_rate).or(self.tokens_per_s).is_some() {
            let details = row.details_mut();
            details.stated_tokens_per_round = self.tokens_per_round;
            details.stated_acceptance_rate = self.acceptance_rate;
            details.stated_tokens_per_s = self.tokens_per_s;
        }
    }
}

/// What was worked out in a file, each once, for its notes.
#[derive(Default)]
pub(crate) struct Derivations {
    pub notes: Vec<&'static str>,
    /// The file has no column for accepted tokens, so an empty one is no gap.
    pub lacks_accepted: bool,
    pub has_rounds_from_output: bool,
}

/// Whether a row says anything of speculation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Complete,
    /// A time or a speed, and no counts.
    SpeedOnly,
    /// One token a round, and no word of drafts.
    NothingAccepted,
}

pub(crate) const NO_ACCEPTED: &str = "`accepted` is missing, and no ratio stands in for it";

const ROUNDS_FROM_OUTPUT: &str = "`rounds` is `output_tokens` − 1 − `accepted`, which includes steps without a draft, and at least `drafted` / `depth`";

/// Whether a row says that nothing was drafted.
pub(crate) fn is_baseline(row: &Observation) -> bool {
    row.depth.get() == Some(0.0)
        || row.drafted_nothing()
        || (row.rounds.get() == Some(0) && row.drafted.is_none())
}

pub(crate) fn mark_as_baseline(row: &mut Observation) {
    row.drafted = Some(0).into();
    row.accepted = Some(0).into();
}

impl Derivations {
    pub fn complete(&mut self, row: &mut Observation, given: StandIns) -> Result<Outcome, &'static str> {
        row.check()?;
        // Harnesses write 0 where there was no draft to measure.
        let given =
            StandIns { tokens_per_round: given.tokens_per_round.filter(|&length| length != 0.0), ..given };
        let mut stated = StandIns { tokens_per_s: self.decode_time(row, given)?, ..StandIns::default() };
        let mut outcome = Outcome::Complete;
        if is_baseline(row) {
            if row.accepted.get().max(row.drafted.get()) > Some(0) {
                return Err("draft tokens on a row whose `depth`, `drafted` or `rounds` is 0");
            }
            mark_as_baseline(row);
        } else {
            self.accepted(row, given)?;
            if let Some(accepted) = row.accepted.get() {
                self.rounds(row, accepted, given)?;
                self.drafted(row, accepted, given);
                if row.rounds.get().or(row.drafted.get()).is_none() {
                    return Err("`rounds` and `drafted` are both missing, and so is `output_tokens`");
                }
            } else if given.tokens_per_round.or(given.acceptance_rate).is_some() {
                self.note("ratios with no count to weight them are shown as stated");
                stated = StandIns { tokens_per_s: stated.tokens_per_s, ..given };
            } else if row.rounds.get().or(row.drafted.get()).is_none()
                && row.decode_s.get().or(stated.tokens_per_s).is_some()
            {
                outcome = Outcome::SpeedOnly;
            } else {
                return Err(NO_ACCEPTED);
            }
            let states_none = stated.tokens_per_round == Some(1.0) || stated.acceptance_rate == Some(0.0);
            if row.drafted.is_none() && row.depth.is_none() && (row.accepted.get() == Some(0) || states_none)
            {
                outcome = Outcome::NothingAccepted;
            }
        }
        stated.keep_as_stated(row);
        Ok(outcome)
    }

    /// Works a row out again from a ratio or a speed that takes the place of its own count or time.
    pub fn replace(&mut self, row: &mut Observation, mut given: StandIns) -> Result<(), &'static str> {
        let has_ratio = given.tokens_per_round.or(given.acceptance_rate).is_some() || given.listed.is_some();
        let has_speed = given.tpot_ms.or(given.tokens_per_s).is_some();
        if !has_ratio && !has_speed {
            return Ok(());
        }
        if has_ratio && !is_baseline(row) {
            row.accepted = None.into();
            row.details_mut().per_position.clear();
        }
        row.decode_s = row.decode_s.get().filter(|_| !has_speed).into();
        given.tokens_per_round = given.tokens_per_round.or(row.details().stated_tokens_per_round);
        given.tokens_per_s = given.tokens_per_s.or(row.details().stated_tokens_per_s);
        self.complete(row, given).map(drop)
    }

    pub fn note(&mut self, note: &'static str) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    fn estimate(&mut self, row: &mut Observation, count: f64, note: &'static str) -> Option<u64> {
        self.note(note);
        row.estimated = true;
        Some(count.round() as u64)
    }

    /// Returns the speed, when there are no tokens to turn it into a time.
    fn decode_time(&mut self, row: &mut Observation, given: StandIns) -> Result<Option<f64>, &'static str> {
        if row.decode_s.is_some() {
            return Ok(None);
        }
        if given.tpot_ms.or(given.tokens_per_s).is_some_and(|speed| speed < 0.0) {
            return Err("a speed is negative");
        }
        // Harnesses write 0 where there was nothing to time.
        let positive = |value: Option<f64>| value.filter(|&value| value > 1e-9);
        match (
            decoded(row).map(|tokens| tokens as f64),
            positive(given.tpot_ms),
            positive(given.tokens_per_s),
        ) {
            (Some(tokens), Some(tpot_ms), _) => {
                self.note("`decode_s` is `tpot_ms` × (`output_tokens` − 1)");
                row.decode_s = Some(tpot_ms * tokens / 1e3).into();
            }
            (Some(tokens), None, Some(speed)) => {
                self.note("`decode_s` is (`output_tokens` − 1) / `decode_tokens_per_s`");
                row.decode_s = Some(tokens / speed).into();
            }
            (None, tpot_ms, speed) if tpot_ms.or(speed).is_some() => {
                self.note("speeds with no `output_tokens` to weight them are shown as stated");
                return Ok(speed.or(tpot_ms.map(|tpot_ms| 1e3 / tpot_ms)));
            }
            _ => {
                let whole = row.segment.is_none() && row.covers == Covers::Request;
                if let Some(seconds) = row.seconds_between_latencies().filter(|_| whole) {
                    self.note("`decode_s` is `e2e_s` − `ttft_s`");
                    row.decode_s = Some(seconds).into();
                }
            }
        }
        Ok(None)
    }

    fn accepted(&mut self, row: &mut Observation, given: StandIns) -> Result<(), &'static str> {
        if let Some((steps, accepted)) =
            given.listed.filter(|_| row.accepted.get().and(row.rounds.get().or(row.drafted.get())).is_none())
        {
            let (drafts, rounds) = given.listed_drafts.unwrap_or((steps, steps));
            // A list may hold the prefill too.
            if drafts != steps || row.rounds.get().is_some_and(|stated| stated.abs_diff(rounds) > 1) {
                return Err(
                    "its list has not one item for each round; counts by position go in `per_position`",
                );
            }
            self.note("`rounds` and `accepted` are counted from the length of each round");
            row.rounds = Some(rounds).into();
            row.accepted = Some(accepted).into();
        }
        if row.accepted.is_some() {
            return Ok(());
        }
        if !row.details().per_position.is_empty() {
            self.note("`accepted` is the sum of `per_position`");
            row.accepted = Some(row.details().per_position.iter().sum()).into();
            return Ok(());
        }
        if given.tokens_per_round.is_some_and(|length| !(1.0..=1025.0).contains(&length)) {
            return Err("`tokens_per_round` is outside 1 to 1,025; it includes the bonus token");
        }
        if given.acceptance_rate.is_some_and(|rate| !(0.0..=1.0).contains(&rate)) {
            return Err(
                "`acceptance_rate` is outside 0 to 1; write a percentage as `31.9%`, and a length as `tokens_per_round`",
            );
        }
        let depth = row.depth.get().map(f64::from);
        let by_rate = given.acceptance_rate.zip(depth).map(|(rate, depth)| rate * depth);
        let per_round = given.tokens_per_round.map(|length| length - 1.0).or(by_rate);
        let [rounds, drafted, decoded] =
            [row.rounds.get(), row.drafted.get(), decoded(row)].map(|count| count.map(|it| it as f64));
        let by_length = given.tokens_per_round.zip(rounds).map(|(length, rounds)| (length - 1.0) * rounds);
        let by_drafted = given.acceptance_rate.zip(drafted).map(|(rate, drafted)| rate * drafted);
        let note = "`accepted` is estimated from a stated ratio and a count";
        let accepted = match (by_length.or(by_drafted), per_round, rounds, decoded) {
            (Some(accepted), ..) => self.estimate(row, accepted, note),
            (_, Some(per_round), Some(rounds), _) => self.estimate(row, per_round * rounds, note),
            (_, Some(per_round), None, _) => {
                let by_output =
                    decoded.filter(|&tokens| tokens > 0.0).map(|tokens| tokens / (1.0 + per_round));
                let by_depth = drafted.zip(depth).map(|(drafted, depth)| (drafted / depth).ceil());
                let Some(rounds) = by_output.or(by_depth).map(|rounds| rounds.round().max(1.0)) else {
                    return Ok(());
                };
                row.rounds = self
                    .estimate(row, rounds, "`rounds` is estimated from a stated ratio and a count")
                    .into();
                self.estimate(row, per_round * rounds, note)
            }
            (_, None, Some(rounds), Some(tokens)) if self.lacks_accepted => {
                if rounds > tokens + 1.0 {
                    return Err("more rounds than output tokens");
                }
                let note = "`accepted` is estimated as `output_tokens` − 1 − `rounds`";
                self.estimate(row, tokens - rounds, note)
            }
            _ => None,
        };
        row.accepted = accepted.into();
        Ok(())
    }

    fn rounds(&mut self, row: &mut Observation, accepted: u64, given: StandIns) -> Result<(), &'static str> {
        let most_accepted = row.details().per_position.iter().max().copied();
        if let Some(rounds) = row.rounds.get() {
            return if most_accepted > Some(rounds) {
                Err("a count in `per_position` is above `rounds`")
            } else {
                Ok(())
            };
        }
        let drafts =
            row.drafted.get().zip(row.depth.get()).map(|(drafted, depth)| drafted as f64 / f64::from(depth));
        let length = given.tokens_per_round.filter(|&length| length > 1.0 && accepted > 0);
        if let Some(tokens) = decoded(row) {
            if accepted > tokens.saturating_add(most_unsent(row)) {
                return Err("more tokens accepted than generated");
            }
            let by_depth = drafts.or(row.depth.get().map(|depth| accepted as f64 / f64::from(depth)));
            let any = u64::from(accepted.max(row.drafted.get().unwrap_or(0)) > 0);
            let least = by_depth.map_or(any, |rounds| rounds.ceil() as u64).max(most_accepted.unwrap_or(0));
            row.rounds = Some(tokens.saturating_sub(accepted).max(least)).into();
            row.estimated |= first_tokens(row).is_none();
            self.note(ROUNDS_FROM_OUTPUT);
            self.has_rounds_from_output = true;
        } else if let Some(drafts) = drafts.filter(|drafts| drafts.fract() == 0.0 || length.is_none()) {
            self.note("`rounds` is `drafted` / `depth`, rounded up and estimated where that is not whole");
            row.rounds = Some(drafts.ceil() as u64).into();
            row.estimated |= drafts.fract() != 0.0;
        } else if let Some(length) = length {
            let rounds = (accepted as f64 / (length - 1.0)).max(1.0);
            row.rounds =
                self.estimate(row, rounds, "`rounds` is estimated from a stated ratio and a count").into();
        }
        Ok(())
    }

    fn drafted(&mut self, row: &mut Observation, accepted: u64, given: StandIns) {
        if row.drafted.is_some() {
            return;
        }
        let rate = given.acceptance_rate.filter(|&rate| rate > 0.0 && rate <= 1.0 && accepted > 0);
        if let Some((depth, rounds)) = row.depth.get().zip(row.rounds.get()) {
            self.note("`drafted` is `depth` × `rounds`");
            row.drafted = Some((f64::from(depth) * rounds as f64).round() as u64).into();
            row.estimated |= depth.fract() != 0.0;
        } else if let Some(rate) = rate {
            let note = "`drafted` is estimated as `accepted` / `acceptance_rate`";
            row.drafted = self.estimate(row, accepted as f64 / rate, note).into();
        }
    }
}

/// By how much the accepted tokens may exceed the output, since a stop token can cut the last draft short.
/// Each round also sends a token of the target's own, so many rounds leave no room for that.
fn most_unsent(row: &Observation) -> u64 {
    match (row.depth.get(), row.drafted.get()) {
        (Some(depth), _) => depth.ceil() as u64,
        (None, Some(drafted)) => USUAL_DEPTH_LIMIT.saturating_sub(drafted / USUAL_DEPTH_LIMIT).max(1),
        (None, None) => 1,
    }
}

/// The tokens of a row that came from prefill: one for each request that starts in it. An answer is taken to follow
/// its reasoning, so one that stands alone is worked out as a whole request.
fn first_tokens(row: &Observation) -> Option<u64> {
    match (row.covers, row.segment) {
        (_, Some(Segment::Answer)) => Some(0),
        (Covers::Request, _) => Some(1),
        (Covers::Batch, _) => row.batch.get().map(u64::from),
        (Covers::Interval | Covers::Run, _) => None,
    }
}

fn decoded(row: &Observation) -> Option<u64> {
    Some(row.output_tokens.get()?.saturating_sub(first_tokens(row).unwrap_or(0)))
}
