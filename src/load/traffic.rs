//! Reads what `--traffic` names: a file of requests, or one point.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::loading::{Requests, read_requests};
use super::schema::condition::number;
use super::schema::fields::{Alias, Field};
use crate::dataset::traffic::Slice;
use crate::dataset::traffic::Traffic;
use crate::dataset::words::quoted;
use crate::dataset::words::{folded, suggestion};
use crate::dataset::{Kind, Observation, Readings, Segment, requests};
use crate::error::Error;
use std::collections::BTreeMap;

pub(crate) struct ReadTraffic {
    pub traffic: Traffic,
    /// The names in its files that `--column` maps.
    pub renamed: BTreeSet<String>,
    pub files: Vec<PathBuf>,
}

/// Whether the argument states a point. A file's name may hold `=` too.
pub(crate) fn is_point(argument: &str) -> bool {
    argument.contains('=') && !Path::new(argument).exists()
}

pub(crate) fn read(argument: &str, columns: &[(String, String)]) -> Result<ReadTraffic, Error> {
    let whose = |cause: String| format!("--traffic: {cause}");
    if is_point(argument) {
        let traffic = point(argument).map_err(whose).map_err(Error::Usage)?;
        return Ok(ReadTraffic { traffic, renamed: BTreeSet::new(), files: vec![] });
    }
    let fault = |cause| Error::Input(whose(cause));
    let Requests { readings, name, files } =
        read_requests(argument.into(), columns).map_err(|cause| fault(cause.to_string()))?;
    if readings.observations.is_empty() {
        return Err(fault(format!(
            "{} holds no requests; give a table with `prompt_tokens`",
            quoted(argument)
        )));
    }
    let traffic = of_requests(&readings, name).map_err(fault)?;
    let renamed = readings.sources.into_iter().flat_map(|source| source.renamed).collect();
    Ok(ReadTraffic { traffic, renamed, files })
}

/// Lengths within about 1% of each other share a slice.
const SLICES_A_DOUBLING: f64 = 64.0;
const KEYS: [&str; 3] = ["prompt_tokens", "reasoning_share", "workload"];

/// Reads `prompt_tokens=32k,reasoning_share=80%,workload=code`.
fn point(text: &str) -> Result<Traffic, String> {
    let (mut slice, mut share, mut seen) = (Slice { weight: 1.0, ..Slice::default() }, None, Vec::new());
    for part in text.split(',').map(str::trim).filter(|part| !part.is_empty()) {
        let (key, value) = part
            .split_once('=')
            .ok_or(format!("{} is not KEY=VALUE; write numbers without commas", quoted(part)))?;
        let (key, value) = (key.trim(), value.trim());
        let within = |range: std::ops::RangeInclusive<f64>, example: &str| {
            let number = number(&value.to_lowercase()).filter(|it| range.contains(it));
            number.ok_or(format!("{} is not {example}", quoted(part)))
        };
        let field = Alias::find(key).map(|alias| alias.field);
        match field {
            _ if seen.contains(&field) && (field.is_some() || folded(key) == folded(KEYS[1])) => {
                return Err(format!("{} is given twice; put a mix of requests in a file", quoted(key)));
            }
            Some(Field::PromptTokens) => {
                slice.doublings = Some(within(1.0..=1e9, "a length such as 2000 or 32k")?.log2());
            }
            Some(Field::Workload) if !value.is_empty() => slice.workload = Some(value.into()),
            None if folded(key) == folded(KEYS[1]) => {
                share = Some(within(0.0..=1.0, "a share such as 0.8 or 80%")?);
            }
            Some(Field::Workload) => return Err("`workload` has no value".into()),
            _ => {
                return Err(format!("there is no key {}; {}", quoted(key), suggestion(key, "key", &KEYS)));
            }
        }
        seen.push(field);
    }
    let slices = share.map_or(vec![slice.clone()], |share| slice.split(share));
    Ok(Traffic { name: text.into(), requests: None, lengths: None, is_in_tokens: true, slices })
}

/// What one row states, all must: a gap could mean none, or unknown.
pub(crate) fn of_requests(readings: &Readings, name: String) -> Result<Traffic, String> {
    let rows = &readings.observations;
    let has_length = rows.iter().any(|row| row.prompt_tokens.is_some());
    let has_split = rows.iter().any(|row| row.segment.is_some() || row.details().reasoning_tokens.is_some());
    let is_in_tokens = has_split || rows.iter().any(|row| output_tokens(row).is_some());
    if !has_length && !has_split && rows.iter().all(|row| row.workload.is_none()) {
        let name = quoted(&name);
        return Err(format!(
            "{name} states no `prompt_tokens`, `reasoning_tokens` or `workload`; add one, or for a llama.cpp log its `stop processing` lines"
        ));
    }
    let (mut weights, mut requests) = (BTreeMap::new(), 0u64);
    // A recording leaves a request whole where it cannot be split.
    let needs_split = has_split && rows.iter().all(|row| row.segment.is_none());
    for row in rows {
        let fault = |cause: &str| {
            format!("{} line {}: {cause}", quoted(&readings.sources[row.source.0 as usize].path), row.line)
        };
        let length = row.prompt_tokens.get().filter(|&tokens| tokens > 0);
        if has_length && length.is_none() {
            return Err(fault("`prompt_tokens` is missing or 0; fill it in, or remove the row"));
        }
        let step = length.map(|tokens| (f64::from(tokens).log2() * SLICES_A_DOUBLING).round() as u32);
        let workload = row.workload.map(|symbol| readings.strings.get(symbol));
        let count = requests_in(readings, row).map_err(fault)?;
        requests = requests.saturating_add(count);
        let all = if is_in_tokens { output_tokens(row) } else { Some(count) };
        for (segment, weight) in parts(row, all, needs_split).map_err(fault)? {
            *weights.entry((workload, segment, step)).or_insert(0.0) += weight as f64;
        }
    }
    weights.retain(|_, weight| *weight > 0.0);
    if weights.is_empty() {
        return Err(format!(
            "every request in {} has 0 output tokens; correct or remove that column",
            quoted(&name)
        ));
    }
    let slice = |((workload, segment, step), weight): ((Option<&str>, _, Option<u32>), _)| Slice {
        doublings: step.map(|step| f64::from(step) / SLICES_A_DOUBLING),
        workload: workload.map(str::to_owned),
        segment,
        weight,
    };
    let lengths = || rows.iter().filter_map(|row| row.prompt_tokens.get());
    let requests = Some(requests.saturating_sub(requests::join(rows).len() as u64));
    let slices = weights.into_iter().map(slice).collect();
    Ok(Traffic { name, requests, lengths: lengths().min().zip(lengths().max()), is_in_tokens, slices }
        .split_alike())
}

fn output_tokens(row: &Observation) -> Option<u64> {
    row.output_tokens.get().or_else(|| Some(row.rounds.get()? + row.accepted.get()?))
}

/// A row of a histogram stands for many requests.
fn requests_in(readings: &Readings, row: &Observation) -> Result<u64, &'static str> {
    let written = readings.tag(row, "requests").or(readings.tag(row, "count")).map(number);
    let Some(count) = readings.total(row, "requests").map(Some).or(written) else { return Ok(1) };
    let count = count.filter(|it| (0.0..1e12).contains(it) && it.fract() == 0.0);
    let count =
        count.ok_or("the count of requests is not a whole number; write it without separators")? as u64;
    let is_table = readings.source(row.source).kind == Kind::Table;
    if count > 1
        && is_table
        && row.output_tokens.is_some()
        && readings.total(row, "total_output_tokens").is_none()
    {
        return Err(
            "`output_tokens` may be one request's or all of the row's; give the columns `requests` and `total_output_tokens`",
        );
    }
    Ok(count)
}

/// How `all` of a row's weight divides between segments.
fn parts(
    row: &Observation,
    all: Option<u64>,
    needs_split: bool,
) -> Result<[(Option<Segment>, u64); 2], &'static str> {
    let all = all.ok_or("`output_tokens` is missing; fill it in, or remove the row")?;
    if row.segment.is_some() || !needs_split && row.details().reasoning_tokens.is_none() {
        return Ok([(row.segment, all), (row.segment, 0)]);
    }
    let reasoning =
        row.details().reasoning_tokens.ok_or("`reasoning_tokens` is missing; write 0 for none")?;
    let answer = all
        .checked_sub(reasoning)
        .ok_or("`reasoning_tokens` is above `output_tokens`, which must include them")?;
    Ok([(Some(Segment::Reasoning), reasoning), (Some(Segment::Answer), answer)])
}
