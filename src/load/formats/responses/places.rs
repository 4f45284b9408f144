//! Settles which of a file's measurements count, where it has them at several paths.

use std::collections::{BTreeMap, BTreeSet};

use super::names::{Names, is_summary};
use super::stated::{Engine, NO_COUNTS, Reply, drafted_nothing};
use super::{aiperf, guidellm, run_rounds};
use crate::dataset::words::{counted, listed, quoted};
use crate::dataset::{Covers, Observation, Readings, Source, SourceId, Speculation};
use crate::load::rows::raw::{Header, RawRow, Sample};
use crate::load::rows::trial;
use crate::load::schema::derive::NO_ACCEPTED;
use crate::load::schema::number::Marks;

pub(super) const NO_PAIR: &str = "no object in it has a count of accepted tokens beside rounds or drafted tokens; \
    name the keys, as in `--column accepted=KEY --column rounds=KEY`";

/// The measurements at one path.
#[derive(Default)]
pub(super) struct Place {
    pub header: Header,
    rows: Sample,
    /// For each row, what its engine's reply states.
    known: Vec<Observation>,
    /// The keys of the counts. `None` if no row has any.
    keys: Option<BTreeSet<String>>,
    engine: Option<Engine>,
    notes: BTreeSet<&'static str>,
    span: Option<(f64, f64)>,
    /// Its rounds were estimated from bursts of tokens.
    has_bursts: bool,
    /// The last reply shows that the server picks its own depth.
    is_adaptive: bool,
    /// The rows whose replies did.
    adaptive: Vec<usize>,
    /// The rows as observations, or why they cannot be read.
    built: Option<Result<Readings, String>>,
}

impl Place {
    pub fn take_reply(&mut self, reply: Reply, key: Option<&str>) -> Observation {
        if let Some(key) = key {
            self.keys
                .get_or_insert_default()
                .extend((!key.is_empty() && !key.ends_with('.')).then(|| key.to_owned()));
        }
        self.engine = self.engine.or(reply.engine);
        self.span = self.span.into_iter().chain(reply.span).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        self.is_adaptive = reply.outruns_its_depth();
        let mut notes = Vec::new();
        let row = reply.into_row(&mut notes);
        self.notes.extend(notes);
        row
    }

    pub fn add(&mut self, raw: &RawRow, known: Observation) {
        self.rows.add(&self.header.names, raw);
        self.adaptive.extend(self.is_adaptive.then_some(self.known.len()));
        self.known.push(known);
    }

    pub fn len(&self) -> usize {
        self.known.len()
    }

    fn build(&mut self, names: &Names, path: &str) {
        let mut readings = Readings::default();
        let source = readings.add_source(Source { path: path.into(), ..Source::default() });
        if self.engine == Some(Engine::Aiperf) {
            let note = aiperf::estimate_rounds(&mut self.known);
            self.has_bursts = note.is_some();
            self.notes.extend(note);
        }
        for &row in &self.adaptive {
            self.known[row].details_mut().flags = readings.label(crate::dataset::flag::ADAPTIVE);
        }
        // A server that was not asked for its counts answers as one without a drafter does.
        for row in self.known.iter_mut().filter(|_| self.engine.is_some()) {
            if row.accepted.is_none() {
                row.speculation = Speculation::Silent;
            }
        }
        let mut builder = trial::builder(&self.rows, Marks::POINT, names.columns, source, &mut readings);
        let mut rows = self.rows.rows.iter().zip(std::mem::take(&mut self.known));
        let outcome =
            rows.try_for_each(|(raw, known)| builder.add(raw, known)).and_then(|()| builder.finish());
        let skipped = readings.sources[0].skipped.iter_mut().filter(|_| self.engine.is_some());
        skipped.filter(|it| it.reason == NO_ACCEPTED).for_each(|it| it.reason = NO_COUNTS.into());
        self.built = Some(outcome.map(|()| readings));
    }

    fn observations(&self) -> &[Observation] {
        self.built.iter().flatten().next().map_or(&[], |readings| &readings.observations)
    }

    fn totals(&self) -> [u64; 2] {
        let sum = |count: fn(&Observation) -> Option<u64>| {
            self.observations().iter().filter_map(count).fold(0, u64::saturating_add)
        };
        [sum(|row| row.drafted.get()), sum(|row| row.accepted.get())]
    }

    /// The paths of its counts, as `--column` takes them.
    fn dotted<'p>(&'p self, path: &'p str) -> impl Iterator<Item = String> + 'p {
        let dotted =
            move |key| format!("{}.{key}", path.replace("[]", "")).trim_start_matches('.').to_owned();
        self.keys.iter().flatten().map(dotted)
    }

    fn leave_out(&self, reason: &str, source: &mut Source) {
        self.rows.rows.iter().for_each(|row| source.leave_out(row.line, reason));
    }
}

type Places = BTreeMap<String, Place>;

fn take(places: &mut Places, is_taken: impl Fn(&str, &Place) -> bool) -> Places {
    let (taken, kept) = std::mem::take(places).into_iter().partition(|(path, place)| is_taken(path, place));
    *places = kept;
    taken
}

/// Adds the rows that count to the dataset, and says whether their rounds were estimated from bursts.
pub(super) fn keep(
    mut places: Places,
    names: &Names,
    id: SourceId,
    readings: &mut Readings,
) -> Result<bool, String> {
    let source = readings.source_mut(id);
    let has_counts = places.values().any(|place| place.keys.is_some());
    for (path, place) in take(&mut places, |_, place| {
        let lacks_figures = || has_counts || !names.suffice(place.header.names.iter().map(String::as_str));
        place.keys.is_none() && !names.columns.is_for_traffic && lacks_figures()
    }) {
        match path.as_str() {
            "" if has_counts => place.rows.rows.iter().for_each(|row| source.reject(row.line, NO_PAIR)),
            _ if has_counts => {
                place.leave_out("it has no draft counts, unlike the objects beside it", source)
            }
            _ => {}
        }
    }
    follow_renames(&mut places, names, source);
    places.values_mut().for_each(|place| place.build(names, &source.path));
    let is_all_bad = |place: &Place| matches!(&place.built, Some(Ok(it)) if it.observations.is_empty());
    for (_, place) in take(&mut places, |_, place| is_all_bad(place)) {
        place.built.into_iter().flatten().flat_map(|it| it.sources).for_each(|part| source.absorb(part));
    }
    let Some((path, place)) = choose(places, source)? else {
        return if source.skipped.is_empty() { Err(NO_PAIR.into()) } else { Ok(false) };
    };
    add(&path, place, id, readings)
}

/// Keeps only the places that a `--column` for the counts points to.
fn follow_renames(places: &mut Places, names: &Names, source: &mut Source) {
    for wanted in names.renamed_outcomes().map(|(_, rename)| &rename.theirs) {
        let any_exact = places.iter().any(|(path, place)| place.dotted(path).any(|it| it == *wanted));
        let ending = format!(".{wanted}");
        let fits = |path: &str, place: &Place| {
            place.dotted(path).any(|it| if any_exact { it == *wanted } else { it.ends_with(&ending) })
        };
        // The flag may be meant for another input.
        if places.iter().any(|(path, place)| fits(path, place)) {
            for (_, place) in take(places, |path, place| !fits(path, place)) {
                place.leave_out("`--column` picks the counts in another place", source);
            }
            source.renamed.insert(wanted.clone());
        }
    }
}

/// The one place whose rows count. Totals of it are left out; any other rival is the user's choice.
fn choose(mut places: Places, source: &mut Source) -> Result<Option<(String, Place)>, String> {
    let finest =
        places.iter().max_by_key(|(path, place)| (!is_summary(path), place.rows.rows.len(), place.engine));
    let Some((path, mut chosen)) = finest.map(|it| it.0.clone()).and_then(|path| places.remove_entry(&path))
    else {
        return Ok(None);
    };
    let totals = chosen.totals();
    let mut rivals =
        Vec::from_iter(places.iter().filter(|(path, place)| place.totals() != totals && !is_summary(path)));
    if !rivals.is_empty() && matches!(chosen.built, Some(Ok(_))) {
        rivals.insert(0, (&path, &chosen));
        let readings = rivals.into_iter().map(|(path, place)| {
            let flag = format!("--column accepted={}", place.dotted(path).next().unwrap_or(path.clone()));
            format!("{} for {}", quoted(&flag), counted(place.rows.rows.len(), "object"))
        });
        return Err(format!(
            "it has counts in several places, which may or may not be the same requests. Pick one of {}",
            listed(readings, 6)
        ));
    }
    if let Some(Ok(Readings { observations, sources, .. })) = &mut chosen.built
        && sources[0].has_rounds_from_output
        && places
            .values()
            .any(|other| other.totals() == totals && run_rounds::settle(observations, other.observations()))
    {
        sources[0].note(run_rounds::SETTLED);
        sources[0].has_rounds_from_output = false;
    }
    for (other, place) in &places {
        let reason = match place.totals() == totals {
            true => format!("{} repeats the counts in {}", quoted(other), quoted(&path)),
            false => {
                format!("{} is a summary, which differs from the sum of {}", quoted(other), quoted(&path))
            }
        };
        place.leave_out(&reason.replace("``", "the top level"), source);
    }
    Ok(Some((path, chosen)))
}

fn add(path: &str, place: Place, id: SourceId, readings: &mut Readings) -> Result<bool, String> {
    let mut part = place.built.unwrap_or(Err(NO_PAIR.into()))?;
    let says_nothing =
        |row: &Observation| row.drafted_nothing() && row.decode_s.get().or(row.e2e_s.get()).is_none();
    if place.engine.is_some() && !path.is_empty() && part.observations.iter().all(says_nothing) {
        return Err(format!(
            "its requests at {} have neither drafts nor a decode time, and ratios without counts are not read; \
             save `draft_n` and `draft_n_accepted`, or the whole reply, for each request",
            quoted(path)
        ));
    }
    let source = readings.source_mut(id);
    source.rows_at = Some(path.to_owned()).filter(|path| !path.is_empty());
    source.format = place.engine.map_or("nested-json", Engine::format);
    let runs = part.observations.iter().filter(|row| row.covers == Covers::Run).count();
    let kinds = [(part.observations.len() - runs, "request"), (runs, "run total")];
    let kinds = listed(kinds.iter().filter(|it| it.0 > 0).map(|&(count, noun)| counted(count, noun)), 2);
    let dot = if path.is_empty() { "" } else { "." };
    let found = listed(place.keys.iter().flatten().map(|key| quoted(&format!("{path}{dot}{key}"))), 4);
    source.note(&if found.is_empty() {
        format!("{kinds} without counts")
    } else {
        format!("{kinds} at {found}")
    });
    place.notes.iter().for_each(|note| source.note(note));

    let counts_steps =
        |row: &Observation| row.drafted.get().is_none_or(|it| it == 0) && row.accepted.get() == Some(0);
    if matches!(place.engine, Some(Engine::TrtllmBench | Engine::TrtllmServe))
        && part.observations.iter().all(counts_steps)
    {
        source.note("every step gave one token, so this is a speed baseline");
        part.observations.iter_mut().for_each(drafted_nothing);
    }
    if let Some((start, end)) = place.span {
        // To the microsecond, since the stamps' difference has noise below that.
        let duration = ((end - start) * 1e6).round() / 1e6;
        for index in 0..part.observations.len() {
            part.observations[index].totals =
                part.with_totals(part.observations[index].totals, &[("duration_s", duration)]);
        }
    }
    if path == guidellm::PATH {
        guidellm::count_requests(&mut part);
    }
    readings.absorb(part, id);
    Ok(place.has_bursts)
}
