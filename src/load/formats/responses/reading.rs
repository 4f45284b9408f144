//! Gathers one file's measurements, as rows, by the path at which they were found.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::cells::Cells;
use super::names::Names;
use super::node::{Reach, tag};
use super::places::Place;
use super::sites::{self, Site};
use super::stated::NO_COUNTS;
use super::streamed::{Streamed, is_chunk, is_event_stream};
use crate::dataset::words::quoted;
use crate::dataset::{Observation, Readings, Skip, SourceId};
use crate::limits::check_rows;
use crate::load::json::{Lines, NOT_JSON, Object, for_each_object, mended};
use crate::load::schema::fields::Field;
use crate::load::source::file::InputFile;

struct Gathering<'a> {
    names: &'a Names<'a>,
    readings: &'a mut Readings,
    source: SourceId,
    places: BTreeMap<String, Place>,
    stream: Option<Streamed>,
    failure: Option<String>,
    head: &'a str,
    /// See [`sites::path_of_counts`]. It takes a second reading of the head, which few files need.
    path_of_counts: OnceCell<Option<String>>,
}

pub(super) fn gather(
    file: &InputFile,
    names: &Names,
    source: SourceId,
    readings: &mut Readings,
) -> Result<BTreeMap<String, Place>, String> {
    let head = file.read_head().map_err(|cause| cause.to_string())?;
    let mut gathering = Gathering {
        names,
        readings,
        source,
        places: BTreeMap::new(),
        stream: None,
        failure: None,
        head: &head,
        path_of_counts: OnceCell::new(),
    };
    if is_event_stream(&head) {
        // Other lines are the stream's own fields, or the headers that `curl -i` prints.
        let events = file.for_each_line(|line, text| {
            text.strip_prefix("data:").into_iter().for_each(|data| gathering.take_event(line, data.trim()));
        });
        events.map_err(|cause| cause.to_string())?;
    } else {
        for_each_object(file, |line, object| match object {
            Ok(object) => gathering.take_object(line, object),
            Err(skip) => skip.count_against(gathering.readings.source_mut(gathering.source), line),
        })?;
    }
    gathering.close_stream(false);
    gathering.failure.map_or(Ok(gathering.places), Err)
}

impl Gathering<'_> {
    fn path_of_counts(&self) -> Option<String> {
        let of_line = |line| sites::path_of_counts(&Object::parse(line)?, self.names);
        self.path_of_counts.get_or_init(|| self.head.lines().find_map(of_line)).clone()
    }

    fn take_event(&mut self, line: u32, data: &str) {
        match Object::parse(&mended(data)) {
            Some(chunk) => self.take_chunk(line, &chunk),
            None if data == "[DONE]" => self.close_stream(true),
            None => NOT_JSON.count_against(self.readings.source_mut(self.source), line),
        }
    }

    fn take_object(&mut self, first_line: u32, object: &Object) {
        if is_chunk(object) || (self.stream.is_some() && object.has("stop")) {
            return self.take_chunk(first_line, object);
        }
        let (mut sites, mut lines) = (sites::find(object, self.names), Lines::new(object.text()));
        if let Some(key) = sites::unread_ratio(object, &sites, self.names) {
            self.failure = Some(format!(
                "its requests draft nothing, and beside them ratios without counts are not read ({}); \
                 save the counts of each request, or put all the runs in one table",
                quoted(&key)
            ));
        }
        sites.sort_by_key(|site| site.text.as_ptr());
        for site in sites {
            let site = sites::without_counts(&site, || self.path_of_counts(), self.names).unwrap_or(site);
            let line = first_line.saturating_add(lines.at(site.text) - 1);
            let needs_counts = !self.names.columns.is_for_traffic;
            let is_silent_reply =
                needs_counts && site.counts.is_none() && site.path.is_empty() && object.has("choices");
            match &site.reply {
                Err(skip) => {
                    if matches!(skip, Skip::Failed { .. }) {
                        let row = site.failure(self.names, self.readings);
                        self.readings.failed.push(Observation { source: self.source, line, ..row });
                    }
                    skip.count_against(self.readings.source_mut(self.source), line);
                }
                Ok(_) if is_silent_reply => {
                    Skip::bad(NO_COUNTS).count_against(self.readings.source_mut(self.source), line)
                }
                Ok(_) => self.failure = self.failure.take().or_else(|| self.take_site(line, &site).err()),
            }
        }
    }

    fn take_site(&mut self, line: u32, site: &Site) -> Result<(), String> {
        if site.is_restated {
            self.readings.source_mut(self.source).note("counts that an object states twice are counted once");
        }
        let place = self.places.entry(site.path.clone()).or_default();
        let mut known =
            place.take_reply(site.reply.clone().unwrap_or_default(), site.counts.as_ref().map(|it| &*it.key));
        let mut cells = Cells::new(&mut place.header, line);
        cells.fill(site, self.names, &mut known, self.readings.source_mut(self.source))?;
        let raw = cells.raw;
        place.add(&raw, known);
        // Each is held as text too, until all are read.
        check_rows(2 * place.len())
    }

    fn take_chunk(&mut self, line: u32, chunk: &Object) {
        if self.stream.as_ref().is_some_and(|stream| stream.is_followed_by(chunk)) {
            self.close_stream(false);
        }
        self.stream.get_or_insert_with(|| Streamed::new(line)).add(chunk);
    }

    fn close_stream(&mut self, is_done: bool) {
        let Some(mut stream) = self.stream.take() else { return };
        let reply = match stream.close(is_done) {
            Ok(reply) if reply.engine.is_some() || self.names.columns.is_for_traffic => reply,
            outcome => {
                return outcome
                    .err()
                    .unwrap_or(Skip::bad(NO_COUNTS))
                    .count_against(self.readings.source_mut(self.source), stream.line);
            }
        };
        let (place, key) = (self.places.entry(String::new()).or_default(), reply.key.clone());
        let known = place.take_reply(reply, Some(&key));
        let mut cells = Cells::new(&mut place.header, stream.line);
        let model = cells.add(&tag("model", &stream.model.unwrap_or_default(), Reach::Shared));
        let date = cells.add_field(Field::Date, &stream.date.unwrap_or_default());
        let raw = cells.raw;
        place.add(&raw, known);
        self.failure = self.failure.take().or(model.and(date).err());
    }
}
