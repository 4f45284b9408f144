//! Gathers one file's measurements by where they were found, and settles which of them count.

use std::collections::{BTreeMap, BTreeSet};

use super::context::{CONFIG, Labels, Scope, describe};
use super::documents::{self, Item, Streamed};
use super::keys::{Count, Keys};
use super::reply::{Engine, NO_COUNTS, ROUNDS_ARE_STEPS, Reply, drafted_nothing};
use super::sites::{self, Site, is_summary};
use super::{numbered, run_rounds};
use crate::dataset::words::{counted, listed, quoted};
use crate::dataset::{Covers, Dataset, Finding, Observation, SourceId, Symbol};
use crate::load::file::InputFile;
use crate::load::model_name::model_name;
use crate::load::record::{Columns, Json, Record, Skip, unix_date};

/// The measurements at one path.
#[derive(Default)]
struct Place {
    rows: Vec<Observation>,
    /// For each key that may name a config, its value on each row.
    configs: [Vec<Option<Symbol>>; CONFIG.len()],
    keys: BTreeSet<String>,
    engine: Option<Engine>,
    notes: BTreeSet<&'static str>,
    /// Rows that have times and no counts.
    uncounted: Vec<usize>,
    span: Option<(f64, f64)>,
}

impl Place {
    fn totals(&self) -> [u64; 2] {
        let sum = |count: fn(&Observation) -> Option<u64>| {
            self.rows.iter().filter_map(count).fold(0, u64::saturating_add)
        };
        [sum(|row| row.drafted), sum(|row| row.accepted)]
    }
}

pub(super) struct Reading<'a> {
    source: SourceId,
    keys: &'a Keys<'a>,
    columns: &'a Columns<'a>,
    /// The column that `--column` takes from the names of alike objects.
    star: Option<&'a str>,
    dataset: &'a mut Dataset,
    places: BTreeMap<String, Place>,
    stream: Option<Streamed>,
}

fn dotted(path: &str, key: &str) -> String {
    format!("{}.{key}", path.replace("[]", "")).trim_start_matches('.').to_owned()
}

impl<'a> Reading<'a> {
    pub fn new(
        source: SourceId,
        keys: &'a Keys,
        columns: &'a Columns,
        star: Option<&'a str>,
        dataset: &'a mut Dataset,
    ) -> Self {
        Self { source, keys, columns, star, dataset, places: BTreeMap::new(), stream: None }
    }

    /// Reads the file, and says whether it is one request that names no config.
    pub fn read(mut self, file: &InputFile) -> Result<bool, String> {
        documents::for_each(file, |line, item| self.take(line, item))?;
        self.close_stream(false);
        let Some((path, place)) = self.choose()? else {
            let is_explained = !self.dataset.source_mut(self.source).skipped.is_empty();
            return if is_explained { Ok(false) } else { Err(super::NO_PAIR.into()) };
        };
        let says_nothing =
            |row: &Observation| row.drafted_nothing() && row.decode_s.or(row.details().e2e_s).is_none();
        if !path.is_empty() && place.rows.iter().all(says_nothing) {
            return Err(format!(
                "its requests at {} have neither drafts nor a decode time, and ratios without counts are not \
                 read; save `draft_n` and `draft_n_accepted`, or the whole reply, for each request",
                quoted(&path)
            ));
        }
        Ok(self.keep(&path, place))
    }

    fn skip(&mut self, line: u32, skip: &Skip) {
        skip.count_against(self.dataset.source_mut(self.source), line);
    }

    fn take(&mut self, line: u32, item: Item) {
        match item {
            Item::Damaged(skip) => self.skip(line, &skip),
            Item::Event("[DONE]") => self.close_stream(true),
            Item::Event(text) => self.take_chunk(line, text),
            Item::Value(value) => {
                let record = value.record().unwrap_or_default();
                if documents::is_chunk(&record) || (self.stream.is_some() && record.has("stop")) {
                    return self.take_chunk(line, value.text());
                }
                let sites = sites::find(value, self.keys);
                if sites.is_empty() && record.get("error").is_set() {
                    self.skip(line, &sites::FAILED);
                } else if sites.is_empty() {
                    let reason = if record.has("choices") { NO_COUNTS } else { super::NO_PAIR };
                    self.skip(line, &Skip::bad(reason));
                }
                self.take_sites(line, value, sites);
            }
        }
    }

    fn take_sites(&mut self, first_line: u32, value: Json, sites: Vec<Site>) {
        let breaks: Vec<_> = memchr::memchr_iter(b'\n', value.text().as_bytes()).collect();
        for site in sites {
            let offset = site.place.text().as_ptr().addr() - value.text().as_ptr().addr();
            let line = first_line.saturating_add(breaks.partition_point(|&at| at < offset) as u32);
            if let Err(skip) = self.take_site(line, &site) {
                self.skip(line, &skip);
            }
        }
    }

    fn take_chunk(&mut self, line: u32, text: &str) {
        let outcome = Record::with_line(text, |chunk| {
            if self.stream.as_ref().is_some_and(|stream| stream.is_followed_by(chunk)) {
                self.close_stream(false);
            }
            self.stream.get_or_insert_with(|| Streamed::new(line)).add(chunk, text);
            Ok(())
        });
        outcome.unwrap_or_else(|skip| self.skip(line, &skip));
    }

    fn close_stream(&mut self, done: bool) {
        let Some(mut stream) = self.stream.take() else { return };
        let tags = Vec::from_iter(stream.model.take().map(|model| ("model".to_owned(), model)));
        let labels = Labels { tags, date: stream.created.and_then(unix_date), ..Labels::default() };
        let outcome = stream.close(done).and_then(|reply| self.add("", stream.line, reply, labels, &[]));
        outcome.unwrap_or_else(|skip| self.skip(stream.line, &skip));
    }

    fn take_site(&mut self, line: u32, site: &Site) -> Result<(), Skip> {
        let mut reply = site.reply.clone()?;
        let scope = Scope::around(&site.records);
        let source = self.dataset.source_mut(self.source);
        let mut labels = describe(site, &scope, &mut reply, source)?;
        if site.restated {
            source.note("counts that an object states twice are counted once");
        }
        if !site.names.is_empty() {
            let name = site.names.join("/");
            let is_numbered = numbered::split(&name).is_some_and(|(rest, _)| rest.is_empty());
            let is_prompt = is_numbered && labels.prompt.is_none() && reply.row.covers == Covers::Request;
            let column = self.star.unwrap_or(if is_prompt { "prompt" } else { "config" });
            source.note(&format!(
                "the key at `*` is the {column}; `--column workload=*` is one way to change that"
            ));
            let name = Some(if name.len() > 60 { crate::load::streams::digest(&[&name]) } else { name });
            match column {
                "prompt" => labels.prompt = name,
                "workload" => labels.workload = name,
                "run" => labels.run = name,
                "depth" => reply.row.depth = name.and_then(|name| name.parse().ok()),
                _ => labels.configs[0] = name,
            }
        }
        let records: Vec<&Record> = scope.0.iter().map(AsRef::as_ref).collect();
        self.add(&site.path, line, reply, labels, &records)
    }

    fn add(
        &mut self,
        path: &str,
        line: u32,
        mut reply: Reply,
        labels: Labels,
        records: &[&Record],
    ) -> Result<(), Skip> {
        let dataset = &mut *self.dataset;
        let row = &mut reply.row;
        (row.source, row.line) = (self.source, line);
        let mut label = |text: Option<String>| dataset.label(&text?);
        [row.prompt, row.workload, row.run, row.date] =
            [labels.prompt, labels.workload, labels.run, labels.date].map(&mut label);
        let configs = labels.configs.map(&mut label);
        let mut tags = labels.tags;
        for (_, value) in tags.iter_mut().filter(|(key, _)| key.contains("model") || key.ends_with("path")) {
            *value = model_name(value);
        }
        let tags: Vec<_> = tags.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect();
        row.tags = dataset.tag_set(&tags);
        let picked = self.columns.pick(records, dataset.source_mut(self.source));
        self.columns.apply(&picked, row, dataset)?;

        let (engine, key, span) = (reply.engine, reply.key.clone(), reply.span);
        let counted = reply.finish().map_err(Skip::bad)?;
        let place = self.places.entry(path.to_owned()).or_default();
        place.uncounted.extend(counted.assumed_baseline.then_some(place.rows.len()));
        place.rows.push(counted.row);
        place.configs.iter_mut().zip(configs).for_each(|(values, value)| values.push(value));
        place.keys.extend((!key.is_empty()).then_some(key));
        place.notes.extend(counted.notes);
        place.engine = place.engine.or(engine);
        place.span = place.span.into_iter().chain(span).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        Ok(())
    }

    /// The one place whose rows count. Totals of it are left out; any other rival is the user's choice.
    fn choose(&mut self) -> Result<Option<(String, Place)>, String> {
        let source = self.dataset.source_mut(self.source);
        let mut places = std::mem::take(&mut self.places);
        let mut leave_out = |place: &Place, reason: &str| {
            place.rows.iter().for_each(|row| source.leave_out(row.line, reason))
        };
        let wanted = self.keys.mapped().iter().filter(|it| matches!(it.0, Count::Accepted | Count::Lengths));
        let mut picked = Vec::new();
        for &(_, wanted) in wanted {
            let paths =
                |path: &str, place: &Place| Vec::from_iter(place.keys.iter().map(|key| dotted(path, key)));
            let is_exact = |path: &str, place: &Place| paths(path, place).iter().any(|it| it == wanted);
            let any_exact = places.iter().any(|(path, place)| is_exact(path, place));
            let ending = format!(".{wanted}");
            let fits = |path: &str, place: &Place| match any_exact {
                true => is_exact(path, place),
                false => paths(path, place).iter().any(|it| it.ends_with(&ending)),
            };
            // The flag may be meant for another input.
            if places.iter().any(|(path, place)| fits(path, place)) {
                let others = places.iter().filter(|(path, place)| !fits(path, place));
                others
                    .for_each(|(_, place)| leave_out(place, "`--column` picks the counts in another place"));
                places.retain(|path, place| fits(path, place));
                picked.push(format!("`--column` picks the counts at {}", quoted(wanted)));
            }
        }
        let finest =
            places.iter().max_by_key(|(path, place)| (!is_summary(path), place.rows.len(), place.engine));
        let Some(path) = finest.map(|(path, _)| path.clone()) else { return Ok(None) };
        let totals = places[&path].totals();
        let is_rival = |(other, place): &(&String, &Place)| {
            **other != path && place.totals() != totals && !is_summary(other)
        };
        if places.iter().any(|it| is_rival(&it)) {
            let readings = places.iter().filter(|it| *it.0 == path || is_rival(it)).map(|(path, place)| {
                let flag = format!(
                    "--column accepted={}",
                    dotted(path, place.keys.first().map_or("", String::as_str))
                );
                format!("{} for {}", quoted(&flag), counted(place.rows.len(), "object"))
            });
            return Err(format!(
                "it has counts in several places, which may or may not be the same requests. Pick one of {}",
                listed(readings, 6)
            ));
        }
        let mut chosen = places.remove_entry(&path);
        if let Some((_, place)) = chosen.as_mut().filter(|it| it.1.notes.contains(ROUNDS_ARE_STEPS)) {
            let mut restating = places.values().filter(|other| other.totals() == totals);
            if restating.any(|other| run_rounds::settle(&mut place.rows, &other.rows)) {
                place.notes.remove(ROUNDS_ARE_STEPS);
                place.notes.insert(run_rounds::SETTLED);
            }
        }
        for (other, place) in &places {
            let reason = match place.totals() == totals {
                true => format!("{} repeats the counts in {}", quoted(other), quoted(&path)),
                false => {
                    format!("{} is a summary, which differs from the sum of {}", quoted(other), quoted(&path))
                }
            };
            leave_out(place, &reason.replace("``", "the top level"));
        }
        picked.iter().for_each(|note| source.note(note));
        Ok(chosen)
    }

    fn keep(&mut self, path: &str, mut place: Place) -> bool {
        let source = self.dataset.source_mut(self.source);
        source.format = place.engine.map_or("nested-json", Engine::format);
        let runs = place.rows.iter().filter(|row| row.covers == Covers::Run).count();
        let kinds = [(place.rows.len() - runs, "request"), (runs, "run total")];
        let kinds = listed(kinds.iter().filter(|it| it.0 > 0).map(|&(count, noun)| counted(count, noun)), 2);
        let dot = if path.is_empty() { "" } else { "." };
        let found = listed(place.keys.iter().map(|key| quoted(&format!("{path}{dot}{key}"))), 4);
        source.note(&if found.is_empty() {
            format!("{kinds} without counts")
        } else {
            format!("{kinds} at {found}")
        });
        place.notes.iter().for_each(|note| source.note(note));

        let varies = |values: &&Vec<Option<Symbol>>| values.iter().any(|value| *value != values[0]);
        if let Some((key, values)) = CONFIG.iter().zip(&place.configs).find(|(_, values)| varies(values)) {
            source.note(&format!(
                "{} tells the configs apart",
                quoted(if path.contains('*') && *key == "config" { "*" } else { key })
            ));
            place.rows.iter_mut().zip(values).for_each(|(row, value)| row.drafter = row.drafter.or(*value));
        }
        self.settle_baseline(&mut place);
        let is_lone =
            matches!(&place.rows[..], [row] if row.covers == Covers::Request && row.config.is_none());
        let duration = place.span.and_then(|(start, end)| {
            self.dataset.label("duration_s").zip(self.dataset.label(&format!("{:.6}", end - start)))
        });
        for mut row in place.rows {
            if let Some(duration) = duration {
                let pairs = [self.dataset.tags.pairs(row.tags), &[duration]].concat();
                row.tags = self.dataset.tags.intern(&pairs);
            }
            self.dataset.push(row);
        }
        is_lone
    }

    fn settle_baseline(&mut self, place: &mut Place) {
        let source = self.dataset.source_mut(self.source);
        let counts_steps =
            |row: &Observation| row.drafted.is_none_or(|it| it == 0) && row.accepted == Some(0);
        if matches!(place.engine, Some(Engine::TrtllmBench | Engine::TrtllmServe))
            && place.rows.iter().all(counts_steps)
        {
            source.note("every step gave one token, so this is a speed baseline");
            place.rows.iter_mut().for_each(drafted_nothing);
        }
        // Beside requests with counts, one without is a gap; alone, they are a server without a drafter.
        let counted_labels = |row: &Observation| (row.config, row.drafter);
        let drafting: BTreeSet<_> =
            place.rows.iter().filter(|row| !row.drafted_nothing()).map(counted_labels).collect();
        let (gaps, baseline): (BTreeSet<usize>, BTreeSet<usize>) = place
            .uncounted
            .iter()
            .partition(|&&index| drafting.contains(&counted_labels(&place.rows[index])));
        gaps.iter().for_each(|&index| source.reject(place.rows[index].line, NO_COUNTS));
        let mut indices = 0..;
        place.rows.retain(|_| indices.next().is_some_and(|index| !gaps.contains(&index)));
        if !baseline.is_empty() {
            source.note(ASSUMED_BASELINE);
        }
    }
}

const ASSUMED_BASELINE: &str =
    "its requests have times and no draft counts, so they are taken for a speed baseline";

/// One finding for all the files whose baseline was assumed.
pub(super) fn report_assumed_baselines(files: &[InputFile], dataset: &mut Dataset) {
    let sources = files.iter().map(|file| &dataset.sources[file.source.0 as usize]);
    let assumed = sources.filter(|source| source.notes.iter().any(|note| note == ASSUMED_BASELINE));
    let paths: Vec<_> = assumed.map(|source| quoted(&source.path)).collect();
    if !paths.is_empty() {
        let count = paths.len() as u64;
        let message = format!(
            "Requests with times and no draft counts are taken for a baseline in {}. If the server did draft, \
             turn on its per-request counts and measure again.",
            listed(paths, 3)
        );
        dataset.findings.push(Finding::new("assumed_baseline", count, message));
    }
}
