//! Distinguishes rows that are single rounds from requests, and sums them into requests.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::raw::Sample;
use crate::dataset::settings::{Role, role};
use crate::dataset::words::{counted, quoted};
use crate::dataset::{Observation, Packed, Readings, Segment, Symbol, requests};
use crate::limits::check_rows;
use crate::load::schema::columns::Columns;
use crate::load::schema::derive::{StandIns, mark_as_baseline};
use crate::load::schema::fields::{Alias, Field};
use crate::load::schema::rounds::add_round;

/// On average no round accepts or drafts more tokens, and almost every request does.
const MOST_ACCEPTED: f64 = 10.0;
const MOST_DRAFTED: f64 = 64.0;
/// Output over accepted tokens plus one. Beside a round it is 1 for the round's own output, and far more for its request's.
const OUTPUT_OF_A_REQUEST: Range<f64> = 1.05..3.0;
/// Among so many rounds, a real drafter has its first token refused.
const ROUNDS_WITH_A_MISS: usize = 100;

/// Whether `covers` says so, or a column numbers the rows and their counts are those of one round. A repeat of a
/// benchmark and a step of training have such names too.
pub(super) fn is_shown_by(sample: &Sample, columns: &Columns) -> bool {
    let column = |field, meaning: fn(&Columns, &str) -> Option<_>| {
        let has_field = |alias: Alias| alias.field == field;
        sample.header.iter().position(|name| meaning(columns, name).is_some_and(has_field))
    };
    if let Some(covers) = column(Field::Covers, Columns::meaning) {
        let mut values = sample.values(covers).peekable();
        return values.peek().is_some() && values.all(|it| it.eq_ignore_ascii_case("round"));
    }
    let mean_of = |column| {
        let numbers = Vec::from_iter(sample.values(column).flat_map(str::parse::<f64>));
        let are_counts = !numbers.is_empty() && numbers.iter().all(|number| number.fract() == 0.0);
        are_counts.then(|| numbers.iter().sum::<f64>() / numbers.len() as f64)
    };
    let mean = |field| mean_of(column(field, Columns::meaning_in_trace)?);
    let accepted = || mean(Field::Accepted).or(mean(Field::TokensPerRound).map(|length| length - 1.0));
    let has = |field| column(field, Columns::meaning_in_trace).is_some();
    let fits = |accepted: f64| {
        let output = column(Field::OutputTokens, Columns::meaning).and_then(mean_of);
        accepted <= MOST_ACCEPTED
            && mean(Field::Drafted).is_none_or(|it| it <= mean(Field::Depth).unwrap_or(MOST_DRAFTED))
            && output.is_none_or(|tokens| !OUTPUT_OF_A_REQUEST.contains(&(tokens / (accepted + 1.0))))
            // Without an id, a step of a batch holds the rounds of all its requests.
            && (mean(Field::Batch).is_none_or(|it| it <= 1.0) || has(Field::Request) || has(Field::Prompt))
    };
    column(Field::Rounds, Columns::meaning).is_none()
        && mean(Field::Sequence).is_some()
        && accepted().is_some_and(fits)
}

/// Gives a row the counts of its one round.
pub(super) fn complete(row: &mut Observation, given: StandIns) -> Result<(), &'static str> {
    let with_bonus = given.tokens_per_round.filter(|&length| length >= 1.0 && length.fract() == 0.0);
    row.drafted.fill(row.depth.get().map(|depth| depth.ceil() as u64));
    row.accepted.fill(with_bonus.map(|length| length as u64 - 1));
    row.rounds = Some(1).into();
    match (row.accepted.get(), row.drafted.get()) {
        (None, None | Some(0)) => mark_as_baseline(row),
        (None, _) => return Err("it has no count of accepted tokens"),
        (Some(accepted), Some(drafted)) if accepted > drafted => {
            return Err(
                "it accepts more tokens than it drafts. If the count includes the bonus token, say so with \
                        `--column tokens_per_round=NAME`",
            );
        }
        _ => {}
    }
    Ok(())
}

/// The requests that a file's rounds make, summed as they come.
#[derive(Default)]
pub(super) struct Requests {
    all: Vec<Request>,
    /// The place of the latest request with each set of labels.
    open: HashMap<Labels, usize>,
    rounds: usize,
    drafting_rounds: usize,
    has_miss: bool,
}

type Labels = ([Option<Symbol>; 7], Vec<(Symbol, Symbol)>);

/// Refuses counts of accepted tokens that more likely include the bonus token. `name` is their column.
pub(super) fn check_bonus(requests: &Requests, name: &str) -> Result<(), String> {
    if requests.has_miss || requests.drafting_rounds < ROUNDS_WITH_A_MISS {
        return Ok(());
    }
    let [with, without] =
        ["tokens_per_round", "accepted"].map(|ours| quoted(&format!("--column {ours}={name}")));
    Err(format!(
        "a row is one round, and {} is never 0, so it may include the bonus token. If it does, add {with}; if not, {without}",
        quoted(name)
    ))
}

/// The rounds of a request so far.
struct Request {
    /// Without a segment, while reasoning and while answering.
    parts: [Option<Observation>; 3],
    /// What all its rounds agree on.
    shared: Observation,
    numbers: HashSet<u64>,
}

/// Takes the observations from `first` on, each a round, into their requests.
pub(super) fn sum_up(readings: &mut Readings, first: usize, sums: &mut Requests) -> Result<(), String> {
    let Requests { all: requests, open, .. } = sums;
    for round in readings.observations.split_off(first) {
        sums.rounds += 1;
        sums.drafting_rounds += usize::from(!round.drafted_nothing());
        sums.has_miss |= !round.drafted_nothing() && round.accepted.get() == Some(0);
        let (number, id) = (round.details().sequence, round.request);
        let pairs = readings.tags.pairs(round.tags).iter().copied();
        let is_setting = |key| {
            role(readings.strings.get(key))
                .is_some_and(|it| (it.splits_runs() && it != Role::Load) || it == Role::Label)
        };
        let settings = Vec::from_iter(pairs.filter(|pair| is_setting(pair.0)));
        let key = (
            [round.group, round.config, round.drafter, round.run, round.workload, round.prompt, id],
            settings,
        );
        let at = match open.get(&key).copied() {
            Some(at) if number.is_none_or(|number| !requests[at].numbers.contains(&number)) => at,
            Some(at) if number != requests[at].shared.details().sequence => {
                return Err(format!(
                    "a row is taken for one round, but line {} repeats a round's number within its request. Keep one \
                     row for each round, or name the column that distinguishes requests, as in `--column request=NAME`",
                    round.line
                ));
            }
            _ => {
                requests.push(Request {
                    parts: Default::default(),
                    shared: round.clone(),
                    numbers: HashSet::default(),
                });
                open.insert(key, requests.len() - 1);
                requests.len() - 1
            }
        };
        requests[at].add(&round, readings);
    }
    check_rows(requests.len())
}

/// Adds the requests in place of their rounds.
pub(super) fn finish(readings: &mut Readings, Requests { all, rounds, .. }: Requests) {
    let Some(source) = all.first().map(|request| request.shared.source) else { return };
    let note = format!("a row is one round: {rounds} of them make {}", counted(all.len(), "request"));
    readings.source_mut(source).note(&note);
    readings.source_mut(source).observations -= rounds as u64;
    all.into_iter().for_each(|request| request.push_to(readings));
}

impl Request {
    fn add(&mut self, round: &Observation, readings: &mut Readings) {
        let shared = &mut self.shared;
        let is_first = self.numbers.is_empty();
        self.numbers.insert(round.details().sequence.unwrap_or(0));
        // A first step without a draft is the prefill, which yields the first token and is no decoding.
        if is_first && round.drafted_nothing() {
            return;
        }
        if self.parts.iter().all(Option::is_none) {
            shared.depth = round.depth;
            shared.batch = round.batch;
            shared.tags = round.tags;
        }
        shared.depth = shared.depth.get().filter(|_| shared.depth == round.depth).into();
        shared.batch = shared.batch.get().filter(|_| shared.batch == round.batch).into();
        let (ours, theirs) = (readings.tags.pairs(shared.tags), readings.tags.pairs(round.tags));
        let common = Vec::from_iter(ours.iter().filter(|pair| theirs.contains(pair)).copied());
        shared.tags = readings.tags.intern(&common);

        let part = self.parts[round.segment.map_or(0, |it| it as usize + 1)].get_or_insert_with(|| {
            let (segment, zero) = (round.segment, Some(0));
            let counts = Observation {
                rounds: zero.into(),
                drafted: zero.into(),
                accepted: zero.into(),
                ..Observation::default()
            };
            Observation { segment, output_tokens: zero.into(), decode_s: Some(0.0).into(), ..counts }
        });
        let add = |sum: &mut Packed<u64>, own: Option<u64>| {
            *sum = sum.get().zip(own).map(|(a, b)| a.saturating_add(b)).into()
        };
        let accepted = round.accepted.get().unwrap_or(0);
        // A step without a draft yields a token, and is no round.
        add(&mut part.rounds, Some(u64::from(!round.drafted_nothing())));
        add(&mut part.drafted, round.drafted.get());
        add(&mut part.accepted, round.accepted.get());
        add(&mut part.output_tokens, Some(accepted + 1));
        let seconds = round.decode_s.get().or(round.details().round_ms.map(|ms| ms / 1e3));
        part.decode_s = part.decode_s.get().zip(seconds).map(|(sum, own)| sum + own).into();
        add_round(&mut part.details_mut().per_position, accepted, round.drafted.get().unwrap_or(0));
    }

    fn push_to(self, readings: &mut Readings) {
        let Self { parts, shared, .. } = self;
        let is_split = parts[1].is_some() && parts[2].is_some();
        let made_up = || readings.label(&requests::made_up_id(shared.line)).filter(|_| is_split);
        let request = shared.request.or_else(made_up);
        if parts[0].is_some() && parts[1..].iter().any(Option::is_some) {
            readings
                .source_mut(shared.source)
                .note("a request stays whole where a round is neither reasoning nor answer");
        }
        let parts = match parts {
            [Some(whole), reasoning, answer] => {
                vec![[reasoning, answer].into_iter().flatten().fold(whole, joined)]
            }
            parts => Vec::from_iter(parts.into_iter().flatten()),
        };
        if parts.is_empty() {
            readings
                .source_mut(shared.source)
                .leave_out(shared.line, "the request has no step after its prefill");
        }
        for part in parts {
            let first_token = u64::from(part.segment != Some(Segment::Answer));
            readings.push(Observation {
                segment: part.segment,
                rounds: part.rounds.get().filter(|&rounds| rounds > 0).into(),
                drafted: part.drafted,
                accepted: part.accepted,
                output_tokens: part.output_tokens.get().map(|tokens| tokens + first_token).into(),
                decode_s: part.decode_s,
                request,
                ttft_s: part.ttft_s,
                e2e_s: part.e2e_s,
                details: part.details,
                ..shared.clone()
            });
        }
    }
}

fn joined(whole: Observation, part: Observation) -> Observation {
    let mut sum = requests::whole(&whole, &part);
    sum.details_mut().reasoning_tokens = None;
    sum
}
