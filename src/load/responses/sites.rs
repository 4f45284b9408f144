//! Finds the objects in a JSON value that hold counts, each request once.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::engines::{self, set};
use super::keys::{Count, Keys, outline};
use super::reply::Reply;
use crate::load::record::{Json, Record, Skip, count, total};

const TOO_DEEP: Skip =
    Skip::bad("its counts are nested deeper than the limit of 64 levels; save them nearer the top");
pub(super) const WARM_UP: Skip = Skip::Rule("it is a warm-up");
pub(super) const FAILED: Skip = Skip::Rule("the request failed");
const UNCOUNTED: Skip = Skip::Rule("it has no draft counts, unlike the objects beside it");
const SNAPSHOT: Skip = Skip::Rule("it is a reading before or after; save the difference of the two");

/// An object with counts, and what surrounds it.
pub(super) struct Site<'a> {
    pub place: Json<'a>,
    /// From the top, with `[]` for each item of a list and `*` for each of several like objects.
    pub path: String,
    /// What each `*` stood for, outermost first.
    pub names: Vec<String>,
    /// The object and those around it, innermost first.
    pub records: Vec<Rc<Record<'a>>>,
    /// How many of `records` describe it alone; unknown until a list or a `*` is met.
    own: Option<usize>,
    pub reply: Result<Reply, Skip>,
    /// Its object states the counts a second time.
    pub restated: bool,
}

impl<'a> Site<'a> {
    fn new(place: Json<'a>, record: Rc<Record<'a>>, reply: Result<Reply, Skip>) -> Self {
        let (path, names) = (String::new(), Vec::new());
        Self { place, path, names, records: vec![record], own: None, reply, restated: false }
    }

    pub fn own(&self) -> &[Rc<Record<'a>>] {
        &self.records[..self.own.unwrap_or(self.records.len())]
    }

    fn under(&mut self, step: &str) {
        let dot = if self.path.is_empty() || self.path.starts_with('[') { "" } else { "." };
        self.path = format!("{step}{dot}{}", self.path);
        if matches!(step, "[]" | "*") {
            self.own.get_or_insert(self.records.len());
        }
    }

    fn restates(&self, other: &Self) -> bool {
        let (Ok(ours), Ok(theirs)) = (&self.reply, &other.reply) else { return false };
        let counts = |reply: &Reply| [reply.row.drafted, reply.row.accepted].map(|it| it.unwrap_or(0));
        let only_times = |reply: &Reply, site: &Self| reply.row.accepted.is_none() && site.path.is_empty();
        self.own.is_none()
            && other.own.is_none()
            && (counts(ours) == counts(theirs) || only_times(ours, self) || only_times(theirs, other))
    }
}

pub(super) fn find<'a>(value: Json<'a>, keys: &Keys) -> Vec<Site<'a>> {
    walk(value, keys, 0)
}

fn walk<'a>(value: Json<'a>, keys: &Keys, depth: usize) -> Vec<Site<'a>> {
    // Lists of token ids are most of some files.
    if !value.text().contains('{') {
        return Vec::new();
    }
    if depth > crate::limits::NESTING {
        let has_counts = outline(value.text()).iter().any(|it| keys.marks(it.1));
        return Vec::from_iter(has_counts.then(|| Site::new(value, Rc::default(), Err(TOO_DEEP))));
    }
    if let Some(items) = value.items() {
        let found: Vec<_> = items.iter().map(|&item| walk(item, keys, depth + 1)).collect();
        let holds_measurements = found.iter().flatten().any(|site| site.own.is_none());
        let mut sites = Vec::new();
        for (item, found) in items.into_iter().zip(found) {
            let gap = (holds_measurements && found.is_empty()).then(|| item.record()).flatten();
            sites.extend(gap.map(|record| {
                let skip = if record.get("error").is_set() { FAILED } else { UNCOUNTED };
                Site::new(item, Rc::new(record), Err(skip))
            }));
            sites.extend(found);
        }
        sites.iter_mut().for_each(|site| site.under("[]"));
        return sites;
    }
    let Some(record) = value.record().map(Rc::new) else { return Vec::new() };
    let site = |reply| Site::new(value, record.clone(), reply);
    let mut reply = Reply::default();
    let outcome = engines::read(&record, &mut reply);
    let is_remapped = keys.mapped().iter().any(|(_, path)| record.has(path) && !reply.key.ends_with(path));
    let is_whole = reply.key.contains('.') || record.has("choices") || outcome.is_err();
    if reply.engine.is_some() && is_whole && !is_remapped {
        return vec![site(outcome.map(|()| reply))];
    }
    let own = match read_counts(&record, keys, &mut reply) {
        Ok(found) => (found || reply.engine.is_some()).then(|| site(Ok(reply))),
        Err(skip) => Some(site(Err(skip))),
    };
    let mut sites = Vec::from_iter(own);
    for mut inner in children(&record, keys, depth) {
        inner.records.push(record.clone());
        match sites.iter_mut().take_while(|_| inner.own.is_none()).find(|known| known.restates(&inner)) {
            Some(known) => merge(known, inner),
            None => sites.push(inner),
        }
    }
    sites
}

fn children<'a>(record: &Record<'a>, keys: &Keys, depth: usize) -> Vec<Site<'a>> {
    let found = record.entries().map(|(key, value)| (key, walk(value, keys, depth + 1)));
    let found: Vec<_> = found.filter(|(_, sites)| !sites.is_empty()).collect();
    // Alike objects side by side are separate measurements, even when their counts are equal.
    let shape = |key: &str, sites: &[Site]| {
        let site = &sites[0];
        let is_bare = site.path.is_empty();
        let keys = site.records[0].entries().map(|it| it.0).filter(|_| is_bare).take(1).collect::<String>();
        (rule(key).is_none() && !is_summary(key)).then(|| (site.path.clone(), keys))
    };
    let mut shapes: BTreeMap<_, usize> = BTreeMap::new();
    found
        .iter()
        .filter_map(|(key, sites)| shape(key, sites))
        .for_each(|it| *shapes.entry(it).or_default() += 1);
    let mut all = Vec::new();
    for (key, sites) in found {
        let is_one_of_several = shape(key, &sites).is_some_and(|shape| shapes[&shape] > 1);
        for mut site in sites {
            if is_one_of_several {
                site.names.insert(0, key.to_owned());
            }
            site.under(if is_one_of_several { "*" } else { key });
            site.reply = rule(key).map_or(site.reply, Err);
            all.push(site);
        }
    }
    all
}

fn has_word(key: &str, words: &[&str]) -> bool {
    key.split(|c: char| !c.is_alphabetic()).any(|word| words.iter().any(|it| it.eq_ignore_ascii_case(word)))
}

fn rule(key: &str) -> Option<Skip> {
    if has_word(key, &["warmup", "warmups"]) || key.contains("warm_up") {
        Some(WARM_UP)
    } else {
        has_word(key, &["before", "after", "start", "end"]).then_some(SNAPSHOT)
    }
}

pub(super) fn is_summary(key: &str) -> bool {
    has_word(key, &["summary", "total", "totals", "overall", "aggregate"])
}

/// Keeps the statement that an engine wrote, and fills its gaps from the other.
fn merge<'a>(known: &mut Site<'a>, mut other: Site<'a>) {
    let rank = |site: &Site| site.reply.as_ref().is_ok_and(|it| it.engine.is_some());
    if rank(&other) && !rank(known) {
        std::mem::swap(known, &mut other);
    }
    if let (Ok(ours), Ok(theirs)) = (&mut known.reply, other.reply) {
        known.restated |= ours.row.accepted.and(theirs.row.accepted).is_some();
        let (row, theirs) = (&mut ours.row, theirs.row);
        (row.rounds, row.drafted) = (row.rounds.or(theirs.rounds), row.drafted.or(theirs.drafted));
        row.accepted = row.accepted.or(theirs.accepted);
    }
}

/// Reads counts under a harness's own keys, and says whether there were enough for a measurement.
fn read_counts(record: &Record, keys: &Keys, reply: &mut Reply) -> Result<bool, Skip> {
    if !record.entries().any(|(key, _)| keys.marks(key) || key == "spec_verify_ct") {
        return Ok(false);
    }
    let read = |which| -> Result<Option<(&str, u64)>, Skip> {
        let stated = keys.find(record, which).and_then(|(key, value)| Some((key, value.number()?)));
        stated.map(|(key, number)| Ok((key, count(number, key)?))).transpose()
    };
    let (rounds, drafted, accepted) = (read(Count::Rounds)?, read(Count::Drafted)?, read(Count::Accepted)?);
    let lengths = keys.find(record, Count::Lengths);
    let row = &mut reply.row;
    let key = match (accepted, lengths.map(|(key, it)| (key, it.items(), it.number())), rounds) {
        (Some((key, accepted)), ..) if rounds.or(drafted).is_some() => {
            row.accepted = Some(accepted);
            key
        }
        (_, Some((key, Some(items), _)), _) if !items.is_empty() => {
            let accepted = |length: &Json| count::<u64>(length.number()? - 1.0, key).ok();
            let fault =
                || Skip::Bad(format!("`{key}` holds a length that is not a whole number from 1").into());
            row.accepted = Some(total(items.iter().map(accepted)).ok_or_else(fault)?);
            row.rounds = Some(items.len() as u64);
            key
        }
        (_, Some((key, _, Some(mean))), Some((_, rounds))) => {
            (row.accepted, row.estimated) = (Some(count(((mean - 1.0) * rounds as f64).round(), key)?), true);
            key
        }
        (None, _, Some((key, _))) if keys.marks(key) || key == "spec_verify_ct" => key,
        _ => return Ok(false),
    };
    row.rounds = row.rounds.or(rounds.map(|it| it.1));
    set(&mut row.drafted, drafted.map(|it| it.1));
    reply.key = key.to_owned();
    Ok(true)
}
