//! Gathers the rows of each run from all the files, with every copy counted once.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::rows::{RequestRow, Row, RunRow};
use crate::dataset::{Readings, Skip, SourceId, Symbol};
use crate::load::formats::common::repeats::Repeats;
use crate::load::json::Object;
use crate::load::schema::columns::Columns;

/// A row and where it stands. A faulty one is kept too, since it spoils its run.
pub(super) struct Placed<T> {
    pub source: SourceId,
    pub line: u32,
    pub row: Result<T, Skip>,
}

/// The index and the prompt.
type RequestKey = (Option<u64>, Option<Symbol>);

#[derive(Default)]
pub(super) struct Run {
    pub head: Option<Placed<RunRow>>,
    pub requests: Vec<(RequestKey, Placed<RequestRow>)>,
}

impl Run {
    /// Where its run row stands, or else its first request.
    pub fn place(&self) -> Option<(SourceId, u32)> {
        let head = self.head.as_ref().map(|head| (head.source, head.line));
        head.or_else(|| self.requests.first().map(|(_, request)| (request.source, request.line)))
    }
}

#[derive(Default)]
pub(super) struct Runs {
    by_id: HashMap<Symbol, Run>,
    /// Each request's place in its run.
    places: HashMap<(Symbol, RequestKey), usize>,
    pub repeats: Repeats,
}

impl Runs {
    pub fn add(
        &mut self,
        record: &Object,
        (source, line): (SourceId, u32),
        columns: &Columns,
        readings: &mut Readings,
    ) -> Result<(), Skip> {
        let kind = record.get("type");
        if !kind.is_text("run") && !kind.is_text("request") {
            return Err(Skip::Rule("its `type` is neither `run` nor `request`"));
        }
        let picked = columns.pick(&[record], readings.source_mut(source));
        let mut label = |key| readings.label(&record.get(key).label()?);
        let id = label("run_id").ok_or(Skip::bad("the row has no `run_id`"))?;
        let run = self.by_id.entry(id).or_default();
        if kind.is_text("run") {
            let new = Placed { source, line, row: RunRow::read(record, picked, readings) };
            match &mut run.head {
                Some(known) => keep_one(known, new, id, &mut self.repeats, readings),
                None => run.head = Some(new),
            }
        } else {
            let key = (record.get("request_index").number().map(|it| it as u64), label("prompt_sha256"));
            let new = Placed { source, line, row: RequestRow::read(record, picked, readings) };
            let place = *self.places.entry((id, key)).or_insert(run.requests.len());
            match run.requests.get_mut(place) {
                Some((_, known)) => keep_one(known, new, id, &mut self.repeats, readings),
                None => {
                    // Most runs have one request, and a vector would start with room for four.
                    run.requests.reserve_exact(usize::from(run.requests.is_empty()));
                    run.requests.push((key, new));
                }
            }
        }
        Ok(())
    }

    /// Hands over the runs with their ids, in the order of the files.
    pub fn take(&mut self) -> BTreeMap<(SourceId, u32), (Symbol, Run)> {
        self.places = HashMap::default();
        self.by_id.drain().filter_map(|(id, run)| Some((run.place()?, (id, run)))).collect()
    }
}

fn keep_one<T: Row>(
    known: &mut Placed<T>,
    mut new: Placed<T>,
    id: Symbol,
    repeats: &mut Repeats,
    readings: &mut Readings,
) {
    let precedence = |placed: &Placed<T>| placed.row.as_ref().ok().map(Row::precedence);
    if precedence(&new) > precedence(known) {
        std::mem::swap(known, &mut new);
    }
    let differing = (new.row != known.row).then(|| readings.strings.get(id).to_owned());
    repeats.leave_out(readings.source_mut(new.source), new.line, differing);
}
