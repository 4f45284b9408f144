//! Windows: time-stamped folders with one JSON file for each cell of an experiment.

mod folder;
#[cfg(test)]
mod tests;

use foldhash::HashMap;

use self::folder::{Part, WindowCell};
use crate::dataset::{Observation, Readings, Skip, SourceId};
use crate::load::format::{Confidence, Evidence, Format, Unreadable, read_each};
use crate::load::formats::common::counters::Counters;
use crate::load::formats::common::drafts::{self, Drafts};
use crate::load::formats::common::repeats::Repeats;
use crate::load::formats::common::streams::{self, Stream};
use crate::load::json::{Json, Lines, Object, total};
use crate::load::schema::columns::Columns;
use crate::load::source::file::InputFile;

pub(in crate::load) struct Windows;

impl Format for Windows {
    fn name(&self) -> &'static str {
        "window"
    }

    fn confidence(&self, file: &InputFile, _: &Columns) -> Confidence {
        Evidence::Folder.when(match folder::locate(&file.path) {
            // Other tools also write a `summary.json` into a time-stamped folder.
            Some(Part::Summary) => {
                file.head.contains("\"starts\"") || file.path.with_file_name("cells").is_dir()
            }
            part => part.is_some(),
        })
    }

    fn read(&self, files: &[InputFile], columns: &Columns, readings: &mut Readings) -> Vec<Unreadable> {
        let mut reader = Reader { columns, seen: HashMap::default(), repeats: Repeats::default() };
        let unreadable = read_each(files, |file| reader.read_file(file, readings));
        reader.repeats.report("cell", "The first by path is used.", readings);
        drafts::add_findings(files, readings);
        unreadable
    }
}

struct Reader<'a> {
    columns: &'a Columns,
    /// Each repetition of each cell, without its place, to know its copies by.
    seen: HashMap<(String, usize), Observation>,
    repeats: Repeats,
}

impl Reader<'_> {
    fn read_file(&mut self, file: &InputFile, readings: &mut Readings) -> Result<(), String> {
        let source = readings.source_mut(file.source);
        let part =
            folder::locate(&file.path).ok_or("its window's `summary.json` changed while it was read")?;
        if matches!(&part, Part::Cell(cell) if cell.is_check()) {
            source.leave_out(0, "the cell is a check, not a measurement");
            return Ok(());
        }
        let text = folder::text_of(file)?;
        let document = Json::document(&text)?;
        let Part::Cell(cell) = part else {
            source.note("the window's summary, which names its starts and their roles");
            return Ok(());
        };
        let whole = document.object().ok_or("a window's cell must be a JSON object")?;
        let repetitions = whole.get("repetitions").items().unwrap_or_else(|| vec![document]);
        if repetitions.is_empty() {
            source.leave_out(0, "the cell's `repetitions` is empty");
        }
        let of_start = cell.start.as_ref().and_then(|start| {
            let pick = |starts: &Object| Some(self.columns.pick(&[&starts.get(start).object()?], source));
            folder::with_starts(&file.path, pick)?
        });

        let is_simulated = whole.get("simulated").is_set() || folder::is_simulated(&file.path, &cell);
        let name = format!("{}/{}", cell.run(), cell.name);
        let mut lines = Lines::new(&text);
        for (repetition, number) in repetitions.into_iter().zip(1..) {
            let line = lines.of(repetition);
            let record = repetition.object().unwrap_or_default();
            let row = observe(&record, self.columns, file.source, readings).and_then(|(mut row, streams)| {
                label(&cell, number, &streams, &mut row, readings);
                row.simulated = is_simulated || record.get("simulated").is_set();
                let own = self.columns.pick(&[&record, &whole], readings.source_mut(file.source));
                let picked =
                    self.columns.merge(&own, &streams.iter().map(|it| &it.picked).collect::<Vec<_>>());
                let picked = self.columns.merge(&picked, &Vec::from_iter(&of_start));
                self.columns.apply(&picked, &mut row, readings).map(|()| row)
            });
            let source = readings.source_mut(file.source);
            match (row, self.seen.get(&(name.clone(), number))) {
                (Err(skip), _) => skip.count_against(source, line),
                (Ok(row), Some(known)) => {
                    self.repeats.leave_out(source, line, (row != *known).then(|| name.clone()))
                }
                (Ok(row), None) => {
                    self.seen.insert((name.clone(), number), row.clone());
                    readings.push(Observation { source: file.source, line, ..row });
                }
            }
        }
        Ok(())
    }
}

fn label(
    cell: &WindowCell,
    repetition: usize,
    streams: &[Stream],
    row: &mut Observation,
    readings: &mut Readings,
) {
    [row.group, row.config, row.run, row.date] =
        [&cell.window, &cell.role, &cell.run(), &cell.date].map(|text| readings.label(text));
    let finish_reason = readings.text(streams::finish_reason(&Vec::from_iter(streams))).to_owned();
    row.tags = readings.tag_set(&[
        ("window", &cell.window),
        ("cell", &cell.name),
        ("repetition", &repetition.to_string()),
        ("finish_reason", &finish_reason),
    ]);
}

fn observe(
    record: &Object,
    columns: &Columns,
    source: SourceId,
    readings: &mut Readings,
) -> Result<(Observation, Vec<Stream>), Skip> {
    let read = |stream: Json| {
        let stream = stream.object().unwrap_or_default();
        Stream::read(&stream, columns.pick(&[&stream], readings.source_mut(source)), readings)
    };
    let owned: Vec<_> =
        record.get("streams").items().into_iter().flatten().map(read).collect::<Result<_, _>>()?;
    let streams = Vec::from_iter(&owned);
    if streams.is_empty() {
        return Err(Skip::bad("the repetition has no `streams`"));
    }
    let mut row = Observation::default();
    streams::describe(&streams, &mut row, readings)?;
    if row.prompt.is_none() {
        return Err(Skip::bad("a stream has no `prompt_sha256`"));
    }
    read_drafts(record)?.fill(&mut row)?;

    let speed = streams::mean_speed(&streams).or_else(|| record.get("median_decode_tps").positive());
    match (speed, total(streams.iter().map(|stream| stream.decoded_tokens()))) {
        (Some(speed), Some(tokens)) => row.decode_s = Some(tokens as f64 / speed).into(),
        (Some(_), None) => row.details_mut().stated_tokens_per_s = speed,
        (None, _) => {}
    }
    let number = |key| record.get(key).positive();
    row.details_mut().round_ms = number("server_decode_ms_per_spec_request_round")
        .or_else(|| Some(number("server_decode_ms")? / number("spec_request_rounds")?));
    Ok((row, owned))
}

fn read_drafts(record: &Object) -> Result<Drafts, Skip> {
    let stated = record.get("spec").object().map(|spec| Drafts::from_spec(&spec)).transpose()?;
    let counters = |key| record.get(key).object().map(|it| Counters::from_record(&it));
    match (stated, counters("metrics_before").zip(counters("metrics_after"))) {
        (Some(stated), _) if stated.has_rounds() => Ok(stated),
        (_, Some((before, after))) if after.mentions_speculation() && !before.mentions_speculation() => {
            Err(Skip::bad("`metrics_before` has no draft counters to subtract"))
        }
        (_, Some((before, after))) => after.since(&before)?.drafts(),
        (stated, None) => {
            stated.ok_or(Skip::Rule("there is no `spec`, nor `metrics_before` and `metrics_after`"))
        }
    }
}
