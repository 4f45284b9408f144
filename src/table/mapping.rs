//! The part that each column of one file plays, settled once and not for each row.

use super::cell::{TAG_PREFIX, is_prompt_text, is_prose, names_text};
use super::date::DateOrder;
use super::delimited::Separator;
use super::field::{Alias, FIELDS, Field, Kind};
use super::layout::{Layout, Sample};
use super::names::{Renames, meaning, renamed};
use super::number::Marks;
use crate::dataset::words::quoted;
use crate::dataset::{Dataset, Symbol};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Field {
        alias: Alias,
        divisor: f64,
    },
    /// `trusted` when the header has [`TAG_PREFIX`].
    Tag {
        key: Symbol,
        trusted: bool,
    },
    Text,
    Unnamed,
}

#[derive(Clone)]
pub(super) struct Column {
    pub name: String,
    pub role: Role,
}

#[derive(Clone)]
pub(super) struct Mapping<'a> {
    pub columns: Vec<Column>,
    pub marks: Marks,
    pub date_order: DateOrder,
    pub notes: Vec<String>,
    /// The best name that the file has for each field.
    best: [Option<(Rank, Alias)>; FIELDS.len()],
    renames: &'a Renames,
}

/// Lower is better: `--column`, then the order of the aliases.
type Rank = Option<usize>;

impl<'a> Mapping<'a> {
    pub fn new(layout: Layout, sample: &Sample, renames: &'a Renames, dataset: &mut Dataset) -> Self {
        let marks = match layout {
            Layout::Delimited { separator, .. } => Marks::new(separator == Separator::Byte(b';')),
            _ => Marks::POINT,
        };
        let (columns, notes, best) = (Vec::new(), Vec::new(), [None; FIELDS.len()]);
        let mut mapping = Self { columns, marks, date_order: DateOrder::default(), notes, best, renames };
        mapping.extend(&sample.header, sample, dataset);
        mapping.learn_habits(sample);
        mapping
    }

    /// The same mapping for rows that go into another dataset.
    pub fn moved(&self, from: &Dataset, to: &mut Dataset) -> Self {
        let mut moved = self.clone();
        for column in &mut moved.columns {
            if let Role::Tag { key, .. } = &mut column.role {
                *key = to.strings.intern(from.strings.get(*key));
            }
        }
        moved
    }

    pub fn has(&self, field: Field) -> bool {
        self.best[field as usize].is_some()
    }

    /// The known name under which the file has a field.
    pub fn alias(&self, field: Field) -> &'static str {
        self.best[field as usize].map_or("", |(_, alias)| alias.name)
    }

    /// Takes in the columns that are new, as JSON keys may be on any row.
    pub fn extend(&mut self, header: &[String], sample: &Sample, dataset: &mut Dataset) {
        let new = self.columns.len()..header.len();
        let claims: Vec<_> = new.clone().map(|column| self.claim(&header[column], column, sample)).collect();
        let settled = self.best;
        for &(rank, alias) in claims.iter().flatten() {
            let best = &mut self.best[alias.field as usize];
            if settled[alias.field as usize].is_none() && best.is_none_or(|(other, _)| rank < other) {
                *best = Some((rank, alias));
            }
        }
        for (column, claim) in new.zip(claims) {
            let name = &header[column];
            let role = match claim {
                Some((rank, alias)) if self.wins(rank, alias.field) => {
                    dataset.add_alias(name, alias.field.name());
                    self.field_role(name, alias)
                }
                _ => {
                    self.other_role(name, claim.map(|(_, alias)| alias.field), sample.values(column), dataset)
                }
            };
            self.columns.push(Column { name: name.clone(), role });
        }
    }

    fn claim(&self, name: &str, column: usize, sample: &Sample) -> Option<(Rank, Alias)> {
        if let Some(alias) = renamed(name, self.renames) {
            return Some((None, alias));
        }
        let alias = meaning(name, self.renames)?;
        let is_text = || sample.values(column).any(is_prompt_text);
        match alias.field {
            // An id says more than a hash of the text does.
            Field::Prompt if is_text() => Some((Some(usize::MAX), alias)),
            field if field.is_label() && alias.rank > 0 && sample.values(column).any(is_prose) => None,
            _ => Some((Some(alias.rank), alias)),
        }
    }

    /// All the columns that claim a count are read, and must agree, unless `--column` chose one.
    fn wins(&self, rank: Rank, field: Field) -> bool {
        let best = self.best[field as usize].and_then(|(rank, _)| rank);
        rank <= best || (best.is_some() && !field.is_label())
    }

    fn field_role(&mut self, name: &str, alias: Alias) -> Role {
        let percent = alias.field == Field::AcceptanceRate && name.contains('%');
        let divisor = if percent { 100.0 } else { alias.divisor() };
        if name != alias.field.name() {
            let unit = match divisor {
                100.0 => ", from percent",
                1e3 => ", from milliseconds",
                1.0 => "",
                _ => ", from seconds",
            };
            self.notes.push(format!("{} is read as `{}`{unit}", quoted(name), alias.field.name()));
        }
        Role::Field { alias, divisor }
    }

    fn other_role<'v>(
        &mut self,
        name: &str,
        lost: Option<Field>,
        values: impl Iterator<Item = &'v str>,
        dataset: &mut Dataset,
    ) -> Role {
        let marked = name.strip_prefix(TAG_PREFIX);
        let Some(mut key) = dataset.label(marked.unwrap_or(name)) else { return Role::Unnamed };
        let values: Vec<_> = values.collect();
        // `thinking` may hold the thoughts, or only whether there were any.
        let is_switch = |value: &&str| {
            ["true", "false", "on", "off", "yes", "no", "0", "1"].contains(&value.to_lowercase().as_str())
        };
        let switches = !values.is_empty() && values.iter().all(is_switch);
        if marked.is_none() && ((names_text(name) && !switches) || values.into_iter().any(is_prose)) {
            self.notes.push(text_note(name));
            return Role::Text;
        }
        if self
            .columns
            .iter()
            .any(|column| matches!(column.role, Role::Tag { key: other, .. } if other == key))
        {
            key = dataset.strings.intern(&format!("{name} (column {})", self.columns.len() + 1));
        }
        if let Some(field) = lost.map(Field::name) {
            let flag = quoted(&format!("--column {field}={name}"));
            self.notes.push(format!(
                "{} is a tag, since another column is `{field}`; {flag} picks it",
                quoted(name)
            ));
        }
        Role::Tag { key, trusted: marked.is_some() }
    }

    fn learn_habits(&mut self, sample: &Sample) {
        for (index, column) in self.columns.iter().enumerate() {
            let Role::Field { alias: Alias { field, .. }, .. } = column.role else { continue };
            if field == Field::Date {
                sample.values(index).for_each(|text| self.date_order.observe(text));
            } else if field.kind() != Kind::Text {
                let marked = sample.values(index).filter(|text| text.contains(['.', ',']));
                marked.for_each(|text| self.marks.observe(text, field.kind()));
            }
        }
        if self.marks.has_decimal_comma() {
            self.notes.push("numbers have a decimal comma".into());
        }
        for (index, Column { name, role }) in self.columns.iter_mut().enumerate() {
            let Role::Field { alias: Alias { field: Field::AcceptanceRate, .. }, divisor } = role else {
                continue;
            };
            // A rate of 2.6 is more likely a length under the wrong name than a percentage.
            let is_percent = |text| matches!(self.marks.parse(text, Kind::Small), Ok((10.0..=100.0, "")));
            if *divisor == 1.0 && sample.values(index).any(is_percent) {
                *divisor = 100.0;
                self.notes.push(format!(
                    "{} is read as a percentage, since it has values of 10 and over",
                    quoted(name)
                ));
            }
        }
    }
}

pub(super) fn text_note(column: &str) -> String {
    format!("{} holds text or nested values, which are not kept", quoted(column))
}
