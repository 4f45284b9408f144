//! Writes a table's records as rows under our names, from which the builder makes observations.

use std::collections::{BTreeMap, BTreeSet};

use super::layout::{Dimension, Record, Results};
use super::names::{Role, by_name, names_a_kind_of_prompt, names_a_limit, number, own_name};
use crate::dataset::settings::{self, CONDITION, STATED_SPEEDUP};
use crate::dataset::{Covers, Observation, Speculation};
use crate::load::schema::columns::TAG_PREFIX;
use crate::load::schema::fields::Field;
use crate::load::schema::figure::leading_number;
use crate::load::schema::labels::{reads_as_label, reads_as_typed_label};
use crate::load::schema::model_name::model_name;
use crate::load::schema::quantity::Quantity;
use crate::load::schema::text::{is_gap, short_hash, truth};
use crate::load::schema::words::{says_baseline, says_speculation};

/// More records of one kind than this are requests, and no repeats of a run.
const MOST_REPEATS: usize = 10;

#[derive(Clone, Default)]
pub(super) struct Row {
    pub line: u32,
    pub cells: Vec<(String, String)>,
    pub known: Observation,
}

impl Row {
    /// The first value under a name stands.
    pub fn set(&mut self, name: &str, value: impl ToString) {
        if self.cells.iter().all(|(own, _)| own != name) {
            self.cells.push((name.into(), value.to_string()));
        }
    }
}

pub(super) struct Table<'a> {
    pub results: &'a Results,
    pub roles: &'a [Role],
}

/// The tag that a condition goes under.
pub(super) fn tag(dimension: &Dimension) -> &str {
    Some(own_name(&dimension.name))
        .filter(|name| !name.is_empty() && !dimension.is_in_header)
        .unwrap_or(CONDITION)
}

/// A prompt is shown by its name or its kind, and never by its text.
fn condition(dimension: &Dimension, record: usize) -> String {
    let value = &dimension.values[record];
    let is_text = value.contains(' ') && !(dimension.is_leading && names_a_kind_of_prompt(value));
    if by_name(&dimension.name) == Some(Role::Prompt) && is_text {
        format!("{:.6}", short_hash(value))
    } else {
        value.clone()
    }
}

impl Table<'_> {
    pub fn with(&self, role: Role) -> impl Iterator<Item = &Dimension> {
        self.results.dimensions.iter().zip(self.roles).filter(move |(_, own)| **own == role).map(|(it, _)| it)
    }

    fn label(&self, role: Role, record: usize) -> Option<&str> {
        self.with(role).next().map(|it| &*it.values[record]).filter(|it| !is_gap(it) || says_baseline(it))
    }

    fn number(&self, role: Role, record: usize) -> Option<f64> {
        number(role, self.label(role, record)?)
    }

    /// Each record's arm. `None` where the file holds one arm, and so is named by its path.
    fn arms(&self) -> Vec<Option<String>> {
        let dimensions =
            Vec::from_iter(self.with(Role::Arm).filter(|it| it.varies() || it.name == Field::Config.name()));
        let shown = Vec::from_iter(dimensions.iter().map(|it| self.shown(it)));
        let arm = |record: usize| {
            let parts = dimensions
                .iter()
                .zip(&shown)
                .filter_map(|(it, shown)| shown.get(&*it.values[record]).map(String::as_str));
            let name = Vec::from_iter(parts).join(", ");
            dimensions.first().map(|first| match name.is_empty() {
                true if says_speculation(&first.name) && !says_speculation(own_name(&first.name)) => {
                    "no speculation".into()
                }
                true => format!("no {}", own_name(&first.name)),
                false => name,
            })
        };
        (0..self.results.records.len()).map(arm).collect()
    }

    /// What each value of a label is called in an arm's name. A gap adds nothing to it.
    fn shown<'d>(&self, dimension: &'d Dimension) -> BTreeMap<&'d str, String> {
        let (name, is_switch) = (own_name(&dimension.name), dimension.is_switch());
        let show = |value: &str| match truth(value) {
            _ if name == Field::Config.name() && !is_switch && reads_as_typed_label(value) => {
                value.to_owned()
            }
            Some(is_on) if is_switch => format!("{name} {}", if is_on { "on" } else { "off" }),
            _ if is_switch
                || (dimension.is_leading || value.parse::<f64>().is_ok())
                    && reads_as_typed_label(value)
                    && leading_number(value)
                        .is_some_and(|(_, rest)| !rest.starts_with(char::is_alphabetic)) =>
            {
                format!("{name} {value}")
            }
            _ if self.results.is_typed && reads_as_typed_label(value) => value.replace(" / ", ", "),
            _ => Some(model_name(value))
                .filter(|it| reads_as_label(it) && !value.contains("://"))
                .unwrap_or_else(|| format!("config {:.6}", short_hash(value))),
        };
        let values = dimension.distinct().into_iter().filter(|value| !is_gap(value) || says_baseline(value));
        values.map(|value| (value, show(value).trim().to_owned())).collect()
    }

    /// The settings, and whether they are a baseline's. `swept` are the arms that ran at several depths.
    fn settings(&self, record: usize, arm: Option<String>, swept: &BTreeSet<String>) -> (Row, bool) {
        let mut row = Row::default();
        let is_reference = self.results.records[record].is_the_reference()
            && arm.as_deref().is_some_and(|arm| !says_speculation(arm));
        let depth = self.number(Role::Depth, record).or(is_reference.then_some(0.0));
        let is_baseline = depth == Some(0.0) || arm.as_deref().is_some_and(says_baseline);
        let depth = depth.map(|depth| if is_baseline { 0.0 } else { depth });
        let has_depths = arm.as_ref().is_some_and(|arm| swept.contains(arm));
        match (&arm, depth.filter(|_| has_depths)) {
            (Some(arm), Some(0.0)) if !says_baseline(arm) => row.set("config", format!("{arm}, off")),
            (Some(arm), Some(depth @ 1.0..)) => {
                row.set("config", format!("{arm}, depth {depth}"));
                row.set("drafter", arm);
            }
            (Some(arm), _) => row.set("config", arm),
            (None, _) => {}
        }
        // Groups go by the input's own word for the load, as they do in its other files.
        let users = self
            .with(Role::Users)
            .map(|it| own_name(&it.name))
            .find(|name| settings::is(name, "batch"))
            .unwrap_or("batch");
        let numbers = [
            ("depth", depth),
            (users, self.number(Role::Users, record)),
            ("prompt_tokens", self.number(Role::PromptTokens, record).map(f64::round)),
        ];
        numbers
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .for_each(|(name, value)| row.set(name, value));
        let mut conditions: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        self.with(Role::Condition)
            .for_each(|it| conditions.entry(tag(it)).or_default().push(condition(it, record)));
        conditions.into_iter().for_each(|(name, values)| {
            row.set(
                &format!("{TAG_PREFIX}{name}"),
                if settings::is(name, "model") { model_name(&values[0]) } else { values.join(", ") },
            )
        });
        for (name, role) in [("workload", Role::Workload), ("prompt", Role::Prompt)] {
            self.label(role, record).into_iter().for_each(|label| row.set(name, label));
        }
        let says_drafts =
            arm.as_deref().is_some_and(says_speculation) || self.results.records[record].shows_drafts;
        row.known.speculation =
            if says_drafts && !is_baseline { Speculation::On } else { Speculation::Unstated };
        (row, is_baseline)
    }

    /// Under load, a plain `tok/s` that rises with the load is the whole server's.
    pub fn speed_is_throughput(&self) -> bool {
        let is_of_decoding = self.results.used.iter().any(|it| {
            it.measure.quantity == Quantity::Speed && it.measure.is_of_decoding && it.measure.whose.is_empty()
        });
        let mut by_load: BTreeMap<u64, f64> = BTreeMap::new();
        for (place, record) in self.results.records.iter().enumerate() {
            if let Some((users, speeds)) =
                self.number(Role::Users, place).zip(record.figures.get(&Quantity::Speed))
            {
                by_load
                    .entry(users as u64)
                    .and_modify(|best| *best = best.max(speeds[0]))
                    .or_insert(speeds[0]);
            }
        }
        let rises = by_load
            .first_key_value()
            .zip(by_load.last_key_value())
            .is_some_and(|(low, high)| *high.1 > 1.1 * low.1);
        let is_loaded = by_load.keys().any(|&users| users > 1);
        !self.results.has(|it| it == Quantity::Throughput)
            && (rises || is_loaded && !is_of_decoding && self.results.has(|it| it == Quantity::TokenTime))
    }

    pub fn rows(&self) -> Vec<Row> {
        let records = &self.results.records;
        let arms = self.arms();
        let mut depths = BTreeMap::new();
        let is_deeper = |&(record, arm): &(usize, &Option<String>)| {
            *depths.entry(arm.clone()).or_insert(self.label(Role::Depth, record))
                != self.label(Role::Depth, record)
        };
        let swept =
            BTreeSet::from_iter(arms.iter().enumerate().filter(is_deeper).filter_map(|(_, arm)| arm.clone()));
        let mut settings = Vec::from_iter(
            arms.into_iter().enumerate().map(|(record, arm)| (record, self.settings(record, arm, &swept))),
        );
        // A baseline that is written again beside each depth was run once.
        let (is_wide, mut seen) = (self.results.is_wide(), BTreeSet::new());
        let bits =
            |record: usize| Vec::from_iter(records[record].figures.values().flatten().map(|it| it.to_bits()));
        settings.retain(|(record, (row, is_baseline))| {
            !(is_wide && *is_baseline) || seen.insert((row.cells.clone(), bits(*record)))
        });
        let mut counts: BTreeMap<Vec<&(String, String)>, usize> = BTreeMap::new();
        // The lengths of requests differ by chance.
        let has_ladder = self.with(Role::PromptTokens).next().is_some_and(Dimension::is_ladder);
        let kind = |row| Row::kind(row, has_ladder);
        let places = Vec::from_iter(
            settings
                .iter()
                .map(|(_, (row, _))| *counts.entry(kind(row)).and_modify(|it| *it += 1).or_insert(1)),
        );
        let has_prompts = self.with(Role::Prompt).any(Dimension::varies);
        let has_baseline = settings.iter().any(|(_, (_, is_baseline))| *is_baseline);
        let are_requests = has_prompts
            || !self.with(Role::Repeat).any(Dimension::varies)
                && counts.values().any(|&count| count > MOST_REPEATS);
        let pace = Pace {
            are_requests,
            speed_is_throughput: !are_requests && self.speed_is_throughput(),
            has_load: (0..records.len()).any(|it| self.number(Role::Users, it) > Some(1.0)),
        };
        let numbers_repeats =
            are_requests && self.with(Role::Repeat).all(|it| it.distinct().len() <= MOST_REPEATS);
        let is_limit = self.with(Role::OutputTokens).any(|it| names_a_limit(&it.name));
        let mut rows = Vec::new();
        for (&(index, (ref own, ref is_baseline)), place) in settings.iter().zip(places) {
            let record = &records[index];
            let mut row = Row { line: record.line, ..own.clone() };
            row.known.covers = if are_requests { Covers::Request } else { Covers::Run };
            if has_baseline && !is_baseline && row.known.speculation == Speculation::Unstated {
                row.known.speculation = Speculation::Possible;
            }
            self.with(Role::Kept).for_each(|it| row.set(own_name(&it.name), &it.values[index]));
            if record.has_failed {
                row.set("flags", crate::dataset::flag::FAILED);
            }
            if are_requests && !has_prompts {
                row.set("prompt", place);
            }
            let numbered = (!are_requests && counts[&kind(own)] > 1).then(|| place.to_string());
            let run =
                self.label(Role::Repeat, index).filter(|_| numbers_repeats).map(String::from).or(numbered);
            let repeats = record
                .figures
                .iter()
                .filter(|(it, _)| it.is_speed())
                .map(|(_, values)| values.len())
                .max()
                .unwrap_or(1);
            for repeat in 0..repeats {
                let mut row = row.clone();
                let label = Vec::from_iter(
                    run.clone().into_iter().chain((repeats > 1).then(|| (repeat + 1).to_string())),
                );
                row.set("run", label.join("."));
                let tokens = record
                    .figures
                    .get(&Quantity::OutputTokens)
                    .map(|it| it[0])
                    .or(self.number(Role::OutputTokens, index));
                let has_only_limit = is_limit
                    && record.figures.contains_key(&Quantity::Accepted)
                    && !record.figures.contains_key(&Quantity::OutputTokens);
                let figures = Figures { record, repeat, repeats, tokens, has_only_limit };
                pace.write(&figures, &mut row);
                figures.write_drafts(*is_baseline, &mut row);
                rows.push(row);
            }
        }
        rows
    }
}

impl Row {
    fn kind(&self, has_ladder: bool) -> Vec<&(String, String)> {
        self.cells.iter().filter(|(name, _)| has_ladder || name != "prompt_tokens").collect()
    }
}

/// One repeat of a record.
struct Figures<'r> {
    record: &'r Record,
    repeat: usize,
    repeats: usize,
    tokens: Option<f64>,
    /// It has draft counts, which may be of several replies, and of their length only what was asked for.
    has_only_limit: bool,
}

impl Figures<'_> {
    /// A figure that is not stated for each repeat is of them all.
    fn get(&self, quantity: Quantity) -> Option<f64> {
        let values = self.record.figures.get(&quantity)?;
        Some(if values.len() == self.repeats {
            values[self.repeat]
        } else {
            values.iter().sum::<f64>() / values.len() as f64
        })
    }

    fn write_drafts(&self, is_baseline: bool, row: &mut Row) {
        let names = [
            (Quantity::Accepted, "accepted"),
            (Quantity::Drafted, "drafted"),
            (Quantity::TokensPerRound, "tokens_per_round"),
            (Quantity::AcceptanceRate, "acceptance_rate"),
            (Quantity::Rounds, "rounds"),
        ];
        let has_counts = self.get(Quantity::Accepted).is_some()
            && self.get(Quantity::Drafted).or(self.get(Quantity::Rounds)).is_some();
        let is_usable = |quantity: Quantity| {
            has_counts
                || quantity.is_ratio()
                || quantity == Quantity::Rounds && self.get(Quantity::TokensPerRound).is_some()
        };
        let stated = names
            .into_iter()
            .filter(|(it, _)| is_usable(*it))
            .filter_map(|(quantity, name)| Some((name, self.get(quantity)?)));
        // A baseline's script writes 0 or 1 there.
        let is_idle = |(name, value): &(&str, f64)| *value == 0.0 || *value == 1.0 || *name == "rounds";
        if is_baseline && stated.clone().all(|it| is_idle(&it)) {
            return;
        }
        if self.repeats == 1 {
            return stated.for_each(|(name, value)| row.set(name, value));
        }
        // Counts are of all the repeats, and so only their ratios hold for each.
        let over = |count| Some(self.get(Quantity::Accepted)? / self.get(count).filter(|&it| it > 0.0)?);
        let length = over(Quantity::Rounds).map(|it| 1.0 + it).or(self.get(Quantity::TokensPerRound));
        let rate = over(Quantity::Drafted).or(self.get(Quantity::AcceptanceRate));
        for (name, ratio) in [("tokens_per_round", length), ("acceptance_rate", rate)] {
            ratio.into_iter().for_each(|ratio| row.set(name, ratio));
        }
    }
}

/// How a table's speeds and times are to be taken.
struct Pace {
    are_requests: bool,
    speed_is_throughput: bool,
    has_load: bool,
}

impl Pace {
    fn write(&self, figures: &Figures, row: &mut Row) {
        let positive = |quantity| figures.get(quantity).filter(|&it| it > 0.0);
        let first_token = positive(Quantity::FirstToken);
        let after_first = positive(Quantity::WholeTime)
            .map(|whole| whole - first_token.filter(|&it| it < whole).unwrap_or(0.0));
        let by_time = figures
            .tokens
            .zip(positive(Quantity::DecodeTime).or(after_first))
            .map(|(tokens, seconds)| tokens / seconds);
        let (mut speed, mut throughput) = (positive(Quantity::Speed), positive(Quantity::Throughput));
        if self.speed_is_throughput {
            throughput = speed.take();
        }
        speed = speed.or(positive(Quantity::TokenTime).map(|seconds| 1.0 / seconds));
        match self.has_load && !self.are_requests {
            true => throughput = throughput.or(by_time.filter(|_| speed.is_none())),
            false => speed = speed.or(throughput.take()).or(by_time),
        }
        // A run's tokens may be a sum or a mean, so they weigh nothing.
        let tokens = figures.tokens.filter(|it| {
            self.are_requests && figures.repeats == 1 && it.fract() == 0.0 && !figures.has_only_limit
        });
        let totals = [
            ("output_throughput", throughput.filter(|_| self.has_load)),
            ("mean_ttft_ms", first_token.map(|it| 1e3 * it)),
            (STATED_SPEEDUP, positive(Quantity::Speedup)),
        ];
        let decoding = positive(Quantity::DecodeTime)
            .or(after_first.filter(|_| first_token.is_some() && speed == by_time));
        let of_request = [
            ("output_tokens", tokens),
            ("ttft_s", first_token),
            ("decode_s", decoding.filter(|_| tokens.is_some())),
        ];
        let rest = if self.are_requests { &of_request[..] } else { &totals[..] };
        for (name, value) in [("decode_tokens_per_s", speed)].iter().chain(rest) {
            value.iter().for_each(|value| row.set(name, value));
        }
    }
}
