//! Results as people lay them out themselves: Markdown tables, any JSON, wide tables and printed blocks.
//!
//! `records` and `blocks` make tables of JSON and of text, and `typed` tidies a person's. `columns` reads each column by its words and units, `layout`
//! makes one record of each measurement, `roles` distinguishes arms from conditions and repeats, and `rows` writes them under our names.

mod blocks;
mod columns;
mod dimension;
mod layout;
mod names;
mod records;
mod roles;
mod rows;
mod tables;
mod typed;

use std::collections::{BTreeMap, BTreeSet};

use self::layout::{Dimension, Results};
use self::names::{Role, own_name};
use self::roles::Context;
use self::rows::Row;
use self::tables::{Chosen, Shape};
use crate::dataset::plan::{By, ColumnPlan, Rule};
use crate::dataset::words::{listed, quoted};
use crate::dataset::{Finding, Kind, Readings, SourceId};
use crate::load::format::{Confidence, Evidence, Format, Unreadable};
use crate::load::json;
use crate::load::rows::grid::{Grid, markdown_tables};
use crate::load::rows::raw::{Header, RawRow, Sample};
use crate::load::rows::trial;
use crate::load::schema::columns::Columns;
use crate::load::schema::fields::Field;
use crate::load::schema::labels::reads_as_label;
use crate::load::schema::number::Marks;
use crate::load::schema::quantity::Quantity;
use crate::load::source::file::InputFile;

const NO_RESULTS: &str = "no table in it has a speed, or acceptance, under a name or a unit that says so";

pub(in crate::load) struct Homemade;

/// The head, up to its last whole row.
fn head(file: &InputFile) -> String {
    match file.head_is_whole() {
        true => file.head.clone(),
        false if json::is_data(&file.head) => json::closed(&file.head),
        false => file.head[..file.head.rfind('\n').unwrap_or(0)].to_owned(),
    }
}

impl Format for Homemade {
    fn name(&self) -> &'static str {
        crate::dataset::HOMEMADE
    }

    fn kind(&self) -> Kind {
        Kind::Table
    }

    fn confidence(&self, file: &InputFile, columns: &Columns) -> Confidence {
        let is_asked = !columns.is_for_traffic || file.head.contains("-|");
        let Some(chosen) = is_asked.then(|| tables::choose(&head(file), columns).ok().flatten()).flatten()
        else {
            let tables = if json::is_data(&file.head) { Vec::new() } else { markdown_tables(&file.head) };
            return tables.first().map_or(Confidence::No, |it| Confidence::Lacking(tables::complaint(it)));
        };
        let is_nested = chosen.place.is_some()
            || chosen.results.iter().flat_map(|it| &it.used).any(|it| it.name.contains('.'));
        let has_acceptance = columns.fields(chosen.grid.header()).iter().any(|it| it.is_outcome());
        Confidence::Shown(match chosen.shape {
            Shape::Markdown => Evidence::Records,
            Shape::Blocks => Evidence::Words,
            _ if chosen.results.as_ref().is_some_and(Results::is_wide) => Evidence::Layout,
            Shape::Json if is_nested && chosen.is_ordinary && (!chosen.is_plain || has_acceptance) => {
                Evidence::NestedWords
            }
            Shape::Json if is_nested => Evidence::Records,
            // The table reader is faster, and takes each row as it stands.
            _ if chosen.is_ordinary || !file.head_is_whole() => Evidence::Words,
            Shape::Json => Evidence::Records,
            Shape::Delimited => Evidence::Layout,
        })
    }

    fn strongest(&self) -> Option<Evidence> {
        Some(Evidence::Layout)
    }

    fn column_names(&self, file: &InputFile, columns: &Columns) -> Vec<String> {
        let tables = tables::all(&head(file), columns).map(|it| it.1).unwrap_or_default();
        tables.iter().flat_map(|(_, grid)| grid.header().to_vec()).collect()
    }

    fn read(&self, files: &[InputFile], columns: &Columns, readings: &mut Readings) -> Vec<Unreadable> {
        let choose = |file: &InputFile| {
            tables::choose(&file.whole().map_err(|cause| cause.to_string())?, columns)?
                .ok_or(NO_RESULTS.to_owned())
        };
        let all = Vec::from_iter(files.iter().map(choose));
        let mut files_with: BTreeMap<(&str, &str), usize> = BTreeMap::new();
        let dimensions = || all.iter().flatten().flat_map(|it| &it.results).flat_map(|it| &it.dimensions);
        for dimension in dimensions() {
            dimension
                .distinct()
                .into_iter()
                .for_each(|value| *files_with.entry((&dimension.name, value)).or_default() += 1);
        }
        let is_mostly_shared = |dimension: &Dimension| {
            let values = dimension.distinct();
            2 * values.iter().filter(|&&value| files_with[&(&*dimension.name, value)] > 1).count()
                > values.len()
        };
        // A label has one role in all the files, though one of them may have more of its values.
        let shared = BTreeSet::from_iter(dimensions().filter(|it| is_mostly_shared(it)).map(|it| &it.name));
        let is_shared = |dimension: &Dimension| {
            is_mostly_shared(dimension) || !dimension.name.is_empty() && shared.contains(&dimension.name)
        };
        let read = |(file, chosen): (&InputFile, &Result<Chosen, String>)| {
            let outcome = chosen
                .as_ref()
                .map_err(String::clone)
                .and_then(|it| add(it, &is_shared, columns, file.source, readings));
            Some(Unreadable { source: file.source, reason: outcome.err()? })
        };
        files.iter().zip(&all).filter_map(read).collect()
    }
}

fn add(
    chosen: &Chosen,
    is_shared: &dyn Fn(&Dimension) -> bool,
    columns: &Columns,
    id: SourceId,
    readings: &mut Readings,
) -> Result<(), String> {
    readings.source_mut(id).rows_at.clone_from(&chosen.place);
    if !chosen.others.is_empty() {
        let (path, others) = (quoted(&readings.source(id).path), listed(chosen.others.iter().cloned(), 5));
        let key = if chosen.shape == Shape::Markdown { "table" } else { "rows" };
        let own = match &chosen.place {
            Some(place) if reads_as_label(place) => format!("at {}", quoted(place)),
            _ => format!("on line {}", chosen.grid.lines[0].0.max(1)),
        };
        let message = format!(
            "Of the tables in {path}, that {own} is read. Those with other columns are not ({others})."
        );
        let remedy = format!("To pick one, start from `draftfit init` and set `{key}`.");
        readings
            .findings
            .push(Finding::new("other_tables", chosen.others.len() as u64, message).remedied_by(remedy));
    }
    let Some(results) = chosen.results.as_ref().filter(|_| !chosen.is_plain) else {
        return add_as_it_stands(&chosen.grid, columns, id, readings);
    };
    let roles = roles::assign(
        &results.dimensions,
        &Context { is_shared, has_throughput: results.has(|it| it == Quantity::Throughput) },
    );
    let table = rows::Table { results, roles: &roles };
    let mut ours = Columns::default();
    ours.named.clone_from(&columns.named);
    ours.figures.clone_from(&columns.figures);
    let mut rows = table.rows();
    if !results.is_wide() {
        add_figures(&chosen.grid, columns, &mut rows);
    }
    // A condition is no more the user's choice than any other column is.
    let marked = readings.marked.clone();
    build(&rows, Marks::POINT, &ours, id, readings)?;
    readings.marked = marked;
    readings.source_mut(id).conditions.extend(table.with(Role::Condition).map(|it| rows::tag(it).to_owned()));
    describe(&table, columns, id, readings);
    Ok(())
}

/// Gives each row the cells that `--slo` asks for, where its line is that of one row of the table.
fn add_figures(grid: &Grid, columns: &Columns, rows: &mut [Row]) {
    let by_line =
        std::collections::BTreeMap::from_iter(grid.rows().iter().map(|(line, cells)| (*line, cells)));
    let asked = grid
        .header()
        .iter()
        .enumerate()
        .filter(|(_, name)| columns.is_figure(name) && by_line.len() == grid.rows().len());
    for (column, name) in asked {
        for row in rows.iter_mut() {
            if let Some(cell) = by_line.get(&row.line).and_then(|cells| cells.get(column)) {
                row.set(name, cell);
            }
        }
    }
}

fn add_as_it_stands(
    grid: &Grid,
    columns: &Columns,
    id: SourceId,
    readings: &mut Readings,
) -> Result<(), String> {
    // A setting in an object around the rows goes by its own name, unless that is taken.
    let is_free =
        |name: &String| grid.header().iter().filter(|other| own_name(other) == own_name(name)).count() == 1;
    let header = Vec::from_iter(grid.header().iter().map(|name| {
        if name.contains('.') && columns.rename(name).is_none() && is_free(name) {
            own_name(name).into()
        } else {
            name.clone()
        }
    }));
    let row = |(line, cells): &(u32, Vec<String>)| Row {
        line: *line,
        cells: header.iter().cloned().zip(cells.iter().cloned()).collect(),
        ..Row::default()
    };
    grid.skips.iter().for_each(|(line, skip)| skip.count_against(readings.source_mut(id), *line));
    build(&Vec::from_iter(grid.rows().iter().map(row)), Marks::new(false), columns, id, readings)
}

fn build(
    rows: &[Row],
    marks: Marks,
    columns: &Columns,
    id: SourceId,
    readings: &mut Readings,
) -> Result<(), String> {
    let (mut header, mut sample, mut raw) = (Header::default(), Sample::default(), RawRow::default());
    for row in rows {
        raw.restart(row.line);
        for (name, text) in &row.cells {
            raw.push(header.column(name)?, text, false);
        }
        sample.add(&header.names, &raw);
    }
    let mut builder = trial::builder(&sample, marks, columns, id, readings);
    sample.rows.iter().zip(rows).try_for_each(|(raw, row)| builder.add(raw, row.known.clone()))?;
    builder.finish()
}

/// Says how the table was read, in its own names.
fn describe(table: &rows::Table, columns: &Columns, id: SourceId, readings: &mut Readings) {
    let (results, source) = (table.results, readings.source_mut(id));
    results.skips.iter().for_each(|(line, skip)| skip.count_against(source, *line));
    let figures = table
        .with(Role::Unused)
        .filter(|it| results.is_typed && it.is_numeric() && it.varies() && !it.may_be_set)
        .map(|it| &it.name);
    source.unused = results
        .unused
        .iter()
        .chain(figures)
        .filter(|name| !name.is_empty() && reads_as_label(name))
        .cloned()
        .collect();
    source.columns.clear();
    source.notes.clear();
    let mut plans = Vec::new();
    let by =
        |name: &str| if columns.rename(name).is_some() { By::Given } else { By::Guessed(Rule::LooseName) };
    for used in &results.used {
        let (field, words) = meaning(used.measure.quantity);
        plans.push(ColumnPlan {
            name: used.name.clone(),
            read_as: field.map(Field::name),
            by: by(&used.name),
        });
        source
            .notes
            .extend(reads_as_label(&used.name).then(|| format!("{} is read as {words}", quoted(&used.name))));
    }
    for (dimension, role) in results.dimensions.iter().zip(table.roles) {
        let rename = columns.renames().iter().find(|it| it.ours == dimension.name);
        let name = rename.map_or(&dimension.name, |it| &it.theirs);
        let (field, words) = part(*role);
        plans.push(ColumnPlan { name: name.clone(), read_as: field.map(Field::name), by: by(name) });
        let subject = match own_name(name) {
            _ if dimension.is_in_header => "the header gives".into(),
            "" => "a label with no name gives".into(),
            _ => format!("{} gives", quoted(name)),
        };
        source.notes.extend(
            words
                .filter(|_| dimension.varies() && reads_as_label(name))
                .map(|words| format!("{subject} {words}")),
        );
    }
    source
        .renamed
        .extend(plans.iter().filter_map(|plan| columns.rename(&plan.name)).map(|it| it.theirs.clone()));
    source
        .columns
        .extend(plans.into_iter().filter(|it| !own_name(&it.name).is_empty() && reads_as_label(&it.name)));
    let notes = [
        (results.is_turned, "its rows are measures, and its columns what was measured"),
        (
            table.speed_is_throughput(),
            "its tokens per second are read as the whole server's, since they rise with the load or the file also has a time per token",
        ),
        (
            !results.has(Quantity::is_speed) && results.has(|it| it == Quantity::WholeTime),
            "speed is tokens over the whole time, less any time to the first token",
        ),
    ];
    source.notes.extend(notes.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note.to_owned()));
    let path = quoted(&source.path);
    let failed = BTreeSet::from_iter(
        results.records.iter().filter(|it| it.has_failed && results.is_typed).map(|it| it.line),
    );
    if !failed.is_empty() {
        let lines = listed(failed.iter().map(u32::to_string), 5);
        let message = format!(
            "{path} says that a run failed (line {lines}). The advice does not allow for that, so check it against those settings."
        );
        readings.findings.push(Finding::new("failed_in_table", failed.len() as u64, message));
    }
    if results.has_ranges {
        let message = format!(
            "In {}, a narrow range counts as its middle. List the runs instead, as in `61.2 / 61.9 / 62.2`.",
            path
        );
        readings.findings.push(Finding::new("middle_of_range", 1, message));
    }
    if results.assumes_speeds {
        let message = format!(
            "{} gives no unit for its figures, which are taken for tokens a second. If they are not, write the unit in the header.",
            path
        );
        readings.findings.push(Finding::new("assumed_unit", 1, message));
    }
}

fn meaning(quantity: Quantity) -> (Option<Field>, &'static str) {
    match quantity {
        Quantity::Speed => (Some(Field::DecodeTokensPerS), "a speed"),
        Quantity::TokenTime => (Some(Field::TpotMs), "the time per token"),
        Quantity::Throughput => (None, "throughput, or as the speed where there is one user"),
        Quantity::DecodeTime => (Some(Field::DecodeS), "the time spent decoding"),
        Quantity::WholeTime => (Some(Field::E2eS), "the whole time"),
        Quantity::TokensPerRound => (Some(Field::TokensPerRound), "tokens per round, with the bonus token"),
        Quantity::AcceptanceRate | Quantity::Acceptance => {
            (Some(Field::AcceptanceRate), "the acceptance rate")
        }
        Quantity::Speedup => (None, "the author's own speed-up"),
        Quantity::FirstToken => (Some(Field::TtftS), "the time to the first token"),
        Quantity::Accepted => (Some(Field::Accepted), "accepted tokens"),
        Quantity::Drafted => (Some(Field::Drafted), "drafted tokens"),
        Quantity::Rounds => (Some(Field::Rounds), "rounds"),
        Quantity::OutputTokens => (Some(Field::OutputTokens), "output tokens"),
        Quantity::Unclear | Quantity::Other => (None, "nothing"),
    }
}

fn part(role: Role) -> (Option<Field>, Option<&'static str>) {
    match role {
        Role::Arm => (Some(Field::Config), Some("the configs")),
        Role::Depth => (Some(Field::Depth), Some("the depth")),
        Role::Users => (Some(Field::Batch), Some("the number of users")),
        Role::PromptTokens => (Some(Field::PromptTokens), Some("the prompt length")),
        Role::OutputTokens => (Some(Field::OutputTokens), Some("the output length")),
        Role::Prompt => (Some(Field::Prompt), Some("the prompts")),
        Role::Workload => (Some(Field::Workload), Some("the workloads")),
        Role::Repeat => (Some(Field::Run), Some("the repeats")),
        Role::Condition => (None, Some("a condition")),
        Role::Kept | Role::Unused => (None, None),
    }
}
