//! Makes rows under our names of the records that a block points to.

use std::collections::{BTreeMap, BTreeSet};

use crate::dataset::plan::{By, ColumnPlan};
use crate::dataset::words::{folded, listed, quoted, suggestion};
use crate::dataset::{Observation, Readings, Skip, SourceId, Speculation};
use crate::limits::check_rows;
use crate::load::description::Description;
use crate::load::rows::raw::{Header, RawRow, Sample};
use crate::load::rows::trial;
use crate::load::schema::columns::{Columns, Rename, TAG_PREFIX};
use crate::load::schema::condition::{Condition, Held, number};
use crate::load::schema::fields::{Alias, Field, Kind, have_speed};
use crate::load::schema::labels::reads_as_label;
use crate::load::schema::number::Marks;
use crate::load::schema::text::says_failed;

const UNWANTED: Skip = Skip::Rule("`where` leaves it out");

#[derive(Clone)]
pub(super) struct Cell {
    pub text: String,
    pub is_nested: bool,
}

impl Cell {
    pub fn plain(text: &str) -> Self {
        Self { text: text.into(), is_nested: false }
    }
}

/// One row as its file has it.
pub(super) trait Record {
    /// The value under one of their names. `None` if neither the row nor anything around it has that name.
    fn get(&self, theirs: &str) -> Option<Cell>;

    /// Whether that value lies outside the row, in an object around it.
    fn inherits(&self, _theirs: &str) -> bool {
        false
    }

    /// The items of the list under one of their names.
    fn items(&self, theirs: &str) -> Option<Vec<Cell>>;

    /// What is matched by its name unless the block mentions it, nearest first.
    fn entries(&self) -> Vec<(String, Cell)>;
}

pub(super) struct Rows<'d> {
    source: &'d Description,
    /// The block's columns, and those of `--column` that it leaves alone.
    renames: Vec<Rename>,
    /// Each of our names as itself, since the rows are made under those.
    columns: Columns,
    conditions: Vec<Condition>,
    header: Header,
    /// For each row, whether it passes each condition, unless it lacks the key.
    rows: Vec<(RawRow, Speculation, Vec<Option<bool>>)>,
    /// For each measurement by their name, the places of the rows that took it from around them.
    inherited: BTreeMap<String, Vec<usize>>,
    /// The measurements that some row has itself.
    own: BTreeSet<String>,
    /// Their names that some row has, of those that the block mentions.
    found: BTreeSet<String>,
    /// The names in the first row, for an error.
    seen: Vec<String>,
    pub skips: Vec<(u32, Skip)>,
    pub marks: Marks,
}

impl<'d> Rows<'d> {
    pub fn new(source: &'d Description, shared: &Columns) -> Result<Self, String> {
        let own = |(ours, theirs): &(String, String)| {
            Ok(Columns::new(&[(ours.clone(), theirs.clone())])?.renames()[0].clone())
        };
        let mut renames = source.columns.iter().map(own).collect::<Result<Vec<_>, String>>()?;
        let others = shared.renames().iter().filter(|other| renames.iter().all(|own| own.ours != other.ours));
        renames.extend(Vec::from_iter(others.cloned()));
        let constants =
            source.set.iter().filter(|(name, _)| Alias::find(name).is_some()).map(|(name, _)| name);
        let names = renames
            .iter()
            .map(|rename| &rename.ours)
            .chain(constants)
            .filter(|name| !name.starts_with(TAG_PREFIX));
        let mut columns = Columns::new(&Vec::from_iter(names.map(|name| (name.clone(), name.clone()))))?;
        columns.named.clone_from(&shared.named);
        let conditions =
            source.conditions.iter().map(|text| Condition::parse(text)).collect::<Result<_, _>>()?;
        let (header, rows, inherited, own, found, seen, skips) = Default::default();
        Ok(Self {
            source,
            renames,
            columns,
            conditions,
            header,
            rows,
            inherited,
            own,
            found,
            seen,
            skips,
            marks: Marks::POINT,
        })
    }

    pub fn add(&mut self, line: u32, record: &impl Record) -> Result<(), String> {
        let (mut cells, mut lists) = (Vec::new(), Vec::new());
        for (name, text) in self.source.set.iter().filter(|(name, _)| Alias::find(name).is_some()) {
            cells.push((name.clone(), Cell::plain(text)));
        }
        for rename in &self.renames {
            let found = match rename.theirs.strip_suffix("[]") {
                Some(path) => record.items(path).map(|items| lists.push((rename.ours.clone(), items))),
                None => record
                    .get(&rename.theirs)
                    .map(|cell| cells.push((rename.ours.clone(), bare(cell, rename)))),
            };
            self.found.extend(found.map(|()| rename.theirs.clone()));
            if found.is_some()
                && rename.field().is_some_and(|field| field.is_outcome() || have_speed(&[field]))
            {
                match record.inherits(&rename.theirs) {
                    true => self.inherited.entry(rename.theirs.clone()).or_default().push(self.rows.len()),
                    false => _ = self.own.insert(rename.theirs.clone()),
                }
            }
        }
        let entries = record.entries();
        if self.seen.is_empty() {
            self.seen =
                entries.iter().map(|(name, _)| name.clone()).filter(|name| reads_as_label(name)).collect();
        }
        let is_mentioned =
            |name: &str| self.renames.iter().any(|it| it.takes(name) || folded(&it.ours) == folded(name));
        cells.extend(entries.into_iter().filter(|(name, _)| !is_mentioned(name)));
        if self.source.drafts_nothing() {
            // They are those of another arm, in a table whose arms are its columns.
            cells.retain(|(name, _)| !field(name).is_some_and(Field::is_outcome));
        }
        let count = lists.first().map_or(1, |(_, items)| items.len());
        if lists.iter().any(|(_, items)| items.len() != count) {
            return Err(format!("on line {line}, the lists that end in `[]` differ in length"));
        }
        if count == 0 && self.says_failed(record) {
            return self.add_item(line, record, &cells, &[], 0);
        }
        if count == 0 {
            self.skips.push((line, Skip::bad("its list is empty")));
        }
        (0..count).try_for_each(|item| self.add_item(line, record, &cells, &lists, item))
    }

    pub fn says_failed(&self, record: &impl Record) -> bool {
        let renamed =
            self.renames.iter().filter_map(|it| Some((it.tag()?.to_owned(), record.get(&it.theirs)?)));
        renamed.chain(record.entries()).any(|(name, cell)| says_failed(&name, &cell.text))
    }

    /// Where other rows have a measurement of their own, the one around a row is a total or a setting.
    fn reject_inherited(&mut self) {
        let mixed = self.inherited.iter().filter(|(name, _)| self.own.contains(*name));
        let lacking = BTreeMap::from_iter(
            mixed.flat_map(|(name, places)| places.iter().map(move |place| (place, name))),
        );
        for (place, row) in std::mem::take(&mut self.rows).into_iter().enumerate() {
            let has_failed =
                || row.0.cells().any(|cell| says_failed(&self.header.names[cell.column], cell.text));
            match lacking.get(&place) {
                Some(_) if has_failed() => self.skips.push((row.0.line, Skip::FAILED)),
                Some(name) => self.skips.push((
                    row.0.line,
                    Skip::Bad(format!("it lacks {}, which other rows have", quoted(name)).into()),
                )),
                None => self.rows.push(row),
            }
        }
    }

    fn add_item(
        &mut self,
        line: u32,
        record: &impl Record,
        cells: &[(String, Cell)],
        lists: &[(String, Vec<Cell>)],
        item: usize,
    ) -> Result<(), String> {
        // Counts that stand beside a list cover all its items, so they count once.
        let is_shared_count = |(name, cell): &&(String, Cell)| {
            item > 0
                && field(name).is_some_and(Field::is_draft_count)
                && number(&cell.text).is_some_and(|count| count > 0.0)
        };
        let has_shared_counts = cells.iter().any(|cell| is_shared_count(&cell));
        let own = cells
            .iter()
            .filter(|(name, _)| !(has_shared_counts && field(name).is_some_and(Field::is_outcome)));
        let all = Vec::from_iter(
            lists
                .iter()
                .map(|(name, items)| (name, &items[item]))
                .chain(own.map(|(name, cell)| (name, cell))),
        );
        let (mut raw, mut taken) = (RawRow::default(), BTreeSet::new());
        raw.restart(line);
        for &(name, cell) in all.iter().filter(|(name, _)| taken.insert(*name)) {
            raw.push(self.header.column(name)?, &cell.text, cell.is_nested);
        }
        let test = |condition: &Condition| {
            let is_ours =
                |name: &str| folded(name.strip_prefix(TAG_PREFIX).unwrap_or(name)) == folded(&condition.key);
            let cell = all
                .iter()
                .find(|(name, _)| is_ours(name))
                .map(|(_, cell)| (*cell).clone())
                .or_else(|| record.get(&condition.key))?;
            let text = Some(cell.text.trim()).filter(|text| !text.is_empty());
            Some(condition.passes(Held { text, number: text.and_then(number) }))
        };
        let speculation = if has_shared_counts { Speculation::On } else { Speculation::Unstated };
        self.rows.push((raw, speculation, self.conditions.iter().map(test).collect()));
        check_rows(2 * self.rows.len())
    }

    pub fn finish(mut self, id: SourceId, readings: &mut Readings) -> Result<(), String> {
        self.check_names()?;
        self.reject_inherited();
        // A condition on a key that no row has is left to the plan, which knows what paths and counts give.
        let is_tested = |index: usize| self.rows.iter().any(|(.., passes)| passes[index].is_some());
        let tested = Vec::from_iter((0..self.conditions.len()).filter(|&index| is_tested(index)));
        let passes = |passes: &[Option<bool>]| {
            tested.iter().all(|&at| passes[at].unwrap_or_else(|| self.conditions[at].passes(Held::default())))
        };
        let (kept, unwanted): (Vec<_>, Vec<_>) = self.rows.iter().partition(|(.., own)| passes(own));
        let mut sample = Sample::default();
        kept.iter().for_each(|(raw, ..)| sample.add(&self.header.names, raw));
        let fields = self.columns.fields(&self.header.names);
        if !self.rows.is_empty()
            && !have_speed(&fields)
            && !self.columns.are_enough(&fields)
            && !self.states_throughput()
        {
            if let Some(missing) = self.renames.iter().find(|it| !self.found.contains(&it.theirs)) {
                return Err(self.lacks(&missing.theirs));
            }
            return Err(format!(
                "its rows have no speed, time or draft counts that draftfit knows. Their keys are {}; say which is \
                 which, as in `columns = {{ decode_tokens_per_s = \"KEY\" }}`",
                listed(self.seen.iter().map(|name| quoted(name)), 30)
            ));
        }
        let mut builder = trial::builder(&sample, self.marks, &self.columns, id, readings);
        kept.iter().try_for_each(|(raw, speculation, _)| {
            builder.add(raw, Observation { speculation: *speculation, ..Observation::default() })
        })?;
        builder.finish()?;
        let source = readings.source_mut(id);
        unwanted.iter().for_each(|(raw, ..)| UNWANTED.count_against(source, raw.line));
        self.skips.iter().for_each(|(line, skip)| skip.count_against(source, *line));
        source.tested = tested.iter().map(|&index| self.source.conditions[index].clone()).collect();
        source.rows_at.clone_from(&self.source.rows);
        source.columns.retain(|column| self.renames.iter().all(|rename| rename.ours != column.name));
        for rename in self.renames.iter().filter(|rename| self.found.contains(&rename.theirs)) {
            source.renamed.insert(rename.theirs.clone());
            source.columns.push(ColumnPlan {
                name: rename.theirs.clone(),
                read_as: rename.field().map(Field::name),
                by: By::Given,
            });
        }
        let aliases = self.renames.iter().filter_map(|rename| Some((&rename.theirs, rename.field()?.name())));
        aliases.for_each(|(theirs, ours)| readings.add_alias(theirs, ours));
        Ok(())
    }

    fn states_throughput(&self) -> bool {
        self.header.names.iter().any(|name| {
            ["output_throughput", "mean_tpot_ms", "p50_tpot_ms"].iter().any(|it| name.ends_with(it))
        })
    }

    /// A file may lack a count that its neighbours have, as a baseline does. It cannot lack every column.
    fn check_names(&self) -> Result<(), String> {
        let Some((_, theirs)) =
            self.source.columns.first().filter(|_| self.found.is_empty() && !self.rows.is_empty())
        else {
            return Ok(());
        };
        if self.source.names_speed() { Err(self.lacks(theirs)) } else { Ok(()) }
    }

    fn lacks(&self, theirs: &str) -> String {
        let hint = suggestion(theirs, "key", &Vec::from_iter(self.seen.iter().map(String::as_str)));
        format!("no row has {}; {hint}", quoted(theirs))
    }
}

fn field(name: &str) -> Option<Field> {
    Alias::find(name).filter(|_| !name.starts_with(TAG_PREFIX)).map(|alias| alias.field)
}

/// The user said that the column holds a number, so what follows it, as in `80.1 ± 0.4` or `80 (+5%)`, is a remark.
fn bare(cell: Cell, rename: &Rename) -> Cell {
    let is_number = rename.field().is_some_and(|field| field.kind() != Kind::Text) && !cell.is_nested;
    match cell.text.split_once(['±', '(']).filter(|_| is_number) {
        Some((number, _)) => Cell::plain(number),
        None => cell,
    }
}
