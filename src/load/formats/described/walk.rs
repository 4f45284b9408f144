//! Follows `rows` through JSON: `[]` walks a list, and `{name}` takes an object's keys as a setting.

use super::cells::{Cell, Record, Rows};
use crate::dataset::Skip;
use crate::dataset::settings::{Role, Setting};
use crate::dataset::words::{quoted, suggestion};
use crate::load::description::Description;
use crate::load::json::{Json, Lines, Object, for_each_object};
use crate::load::schema::columns::TAG_PREFIX;
use crate::load::schema::fields::{Alias, Field};
use crate::load::schema::labels::reads_as_label;
use crate::load::source::file::InputFile;

/// An object with more keys than this holds rows, and nothing about them.
const MOST_SEARCHED: usize = 100;

enum Step<'r> {
    Key(&'r str),
    Items,
    /// Every key that fits: the text before each name, the names, and the text after the last.
    Keys {
        before: Vec<&'r str>,
        names: Vec<&'r str>,
        after: &'r str,
    },
}

fn steps(rows: &str) -> Result<Vec<Step<'_>>, String> {
    let mut steps = Vec::new();
    for part in rows.split('.').filter(|part| !part.is_empty()) {
        let key = part.trim_end_matches("[]");
        let (mut before, mut names, mut rest) = (Vec::new(), Vec::new(), key);
        while let Some((text, inner)) = rest.split_once('{') {
            let (name, after) = inner.split_once('}').ok_or("a `{` in `rows` is not closed")?;
            (before, names, rest) =
                ([before, vec![text]].concat(), [names, vec![name.trim()]].concat(), after);
        }
        match key {
            "" => {}
            "*" => steps.push(Step::Keys { before: vec![""], names: vec![""], after: "" }),
            _ if names.is_empty() => steps.push(Step::Key(key)),
            _ => steps.push(Step::Keys { before, names, after: rest }),
        }
        steps.extend((key.len()..part.len()).step_by(2).map(|_| Step::Items));
    }
    Ok(steps)
}

pub(super) fn read(file: &InputFile, source: &Description, rows: &mut Rows) -> Result<(), String> {
    if source.table.is_some() || source.transpose {
        return Err(
            "it is JSON, which has no tables to pick or turn; say where its rows are with `rows`".into()
        );
    }
    let steps = steps(source.rows.as_deref().unwrap_or_default())?;
    // The items of a list at the top come one by one already.
    let steps = if matches!(steps.first(), Some(Step::Items)) { &steps[1..] } else { &steps };
    let mut walk = Walk { rows, found: 0, stop: None };
    let mut outcome = Ok(());
    for_each_object(file, |line, object| match object {
        Ok(object) if outcome.is_ok() => {
            let text = object.text();
            let mut lines = Lines::new(text);
            let mut place = Place::default();
            outcome = Json::document(text)
                .and_then(|top| walk.enter(top, steps, &mut place, &mut |at| line + lines.at(at) - 1));
        }
        Ok(_) => {}
        Err(skip) => walk.rows.skips.push((line, skip)),
    })?;
    outcome?;
    walk.stop
        .filter(|_| walk.found == 0)
        .map_or(Ok(()), |cause| Err(format!("`rows` finds nothing: {cause}")))
}

struct Walk<'w, 'd> {
    rows: &'w mut Rows<'d>,
    found: usize,
    /// Where the first way ended short of a row.
    stop: Option<String>,
}

/// The way to a row.
#[derive(Default)]
struct Place<'a> {
    /// The objects on it, outermost first. The last is the row.
    objects: Vec<Object<'a>>,
    /// What the keys on it stand for.
    settings: Vec<(String, String)>,
    /// The row, where it is a bare number or text. It goes by the name `value`.
    bare: Option<Json<'a>>,
}

impl Walk<'_, '_> {
    fn enter<'a>(
        &mut self,
        value: Json<'a>,
        steps: &[Step],
        place: &mut Place<'a>,
        line_of: &mut dyn FnMut(&str) -> u32,
    ) -> Result<(), String> {
        let object = value.object();
        place.objects.extend(object.clone());
        let is_dead_end = value.is_null()
            || match steps.first() {
                Some(Step::Items) => {
                    value.text().strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with(']'))
                }
                Some(Step::Key(key)) => object.as_ref().is_some_and(|object| !object.has(key)),
                _ => false,
            };
        match (steps.split_first(), &object) {
            // A request that failed leaves nothing to walk.
            _ if is_dead_end && place.objects.last().is_some_and(|_| self.rows.says_failed(place)) => {
                self.found += 1;
                let failed = place.objects.last().map_or(value.text(), |object| object.text());
                self.rows.add(line_of(failed), place)?;
            }
            (None, _) if value.is_null() => {}
            (Some((Step::Items, _)), _) if is_dead_end && !value.is_null() => {
                self.rows.skips.push((line_of(value.text()), Skip::bad("its list is empty")));
            }
            (None, None) if value.items().is_some() => {
                return Err("`rows` ends at a list; add `[]` to walk it".into());
            }
            (None, _) => {
                place.bare = object.is_none().then_some(value);
                self.found += 1;
                self.rows.add(line_of(value.text()), place)?;
            }
            (Some((Step::Items, rest)), _) => match value.items() {
                Some(items) => {
                    items.into_iter().try_for_each(|item| self.enter(item, rest, place, line_of))?
                }
                None => {
                    _ = self.stop.get_or_insert(
                        "`[]` follows something that is not a list; for an object's keys, write `{name}`"
                            .into(),
                    )
                }
            },
            (Some((Step::Key(key), rest)), Some(object)) if object.has(key) => {
                self.enter(object.get(key), rest, place, line_of)?
            }
            (Some((Step::Key(key), _)), Some(object)) => {
                let known = Vec::from_iter(object.keys().filter(|key| reads_as_label(key)));
                self.stop.get_or_insert_with(|| {
                    format!("there is no key {}; {}", quoted(key), suggestion(key, "key", &known))
                });
            }
            (Some((Step::Keys { before, names, after }, rest)), Some(object)) => {
                // Plain values beside objects describe them, and are no rows.
                let has_objects = object.entries().any(|(_, value)| value.is_nested());
                // Searching so many keys for each row would cost their square.
                let collection =
                    (object.keys().count() > MOST_SEARCHED).then(|| place.objects.pop()).flatten();
                for (key, value) in object.entries().filter(|(_, value)| value.is_nested() || !has_objects) {
                    let Some(values) = fit(key, before, after) else { continue };
                    let known = place.settings.len();
                    let named = names.iter().zip(values).filter(|(name, _)| !name.is_empty());
                    place.settings.extend(named.map(|(name, value)| (column(name), value.to_owned())));
                    self.enter(value, rest, place, line_of)?;
                    place.settings.truncate(known);
                }
                place.objects.extend(collection);
                self.stop.get_or_insert("no key fits its pattern".into());
            }
            (Some(_), None) => {
                _ = self.stop.get_or_insert(
                    "a key follows something that is not an object; for a list, add `[]`".into(),
                )
            }
        }
        place.objects.truncate(place.objects.len() - usize::from(object.is_some()));
        Ok(())
    }
}

/// The user named it, so it is kept whatever it looks like.
fn column(name: &str) -> String {
    if Alias::find(name).is_some() { name.into() } else { format!("{TAG_PREFIX}{name}") }
}

/// The parts of a key between the texts of a pattern. Each is as short as it can be.
fn fit<'k>(key: &'k str, before: &[&str], after: &str) -> Option<Vec<&'k str>> {
    let (mut rest, mut values) = (key.strip_prefix(before[0])?.strip_suffix(after)?, Vec::new());
    for text in &before[1..] {
        let (value, later) = rest.split_once(text)?;
        values.push(value);
        rest = later;
    }
    values.push(rest);
    Some(values)
}

fn cell(value: Json) -> Cell {
    Cell { text: value.cell().into(), is_nested: value.is_nested() }
}

impl<'a> Place<'a> {
    /// From the nearest object that has the path's first key.
    fn find(&self, path: &str) -> Option<Json<'a>> {
        let first = path.split('.').next().unwrap_or(path);
        let is_in =
            |object: &&Object| object.has(path) || object.keys().any(|key| key.eq_ignore_ascii_case(first));
        let holder = self.objects.iter().rev().find(is_in);
        let is_there =
            |object: &&Object| object.has(path) || object.get(first).is_null() || ends_in_null(object, path);
        self.bare.filter(|_| path == "value").or(holder.filter(is_there).map(|object| object.get(path)))
    }
}

/// Whether a path leads to a `null`, and not nowhere.
fn ends_in_null(object: &Object, path: &str) -> bool {
    let Some((parent, last)) = path.rsplit_once('.') else { return true };
    object.get(parent).object().is_some_and(|inner| inner.names(last))
}

impl Record for Place<'_> {
    fn get(&self, theirs: &str) -> Option<Cell> {
        let setting = self.settings.iter().find(|(name, _)| *name == column(theirs));
        setting.map(|(_, value)| Cell::plain(value)).or_else(|| self.find(theirs).map(cell))
    }

    fn inherits(&self, theirs: &str) -> bool {
        let row = self
            .objects
            .last()
            .filter(|_| self.bare.is_none())
            .map(|row| row.text().as_bytes().as_ptr_range());
        row.zip(self.find(theirs))
            .is_some_and(|(row, value)| !value.is_null() && !row.contains(&value.text().as_ptr()))
    }

    fn items(&self, theirs: &str) -> Option<Vec<Cell>> {
        Some(self.find(theirs)?.items()?.into_iter().map(cell).collect())
    }

    fn entries(&self) -> Vec<(String, Cell)> {
        let mut entries =
            Vec::from_iter(self.settings.iter().map(|(name, value)| (name.clone(), Cell::plain(value))));
        entries.extend(self.bare.map(|value| ("value".to_owned(), cell(value))));
        for (height, object) in self.objects.iter().rev().enumerate() {
            let is_row = height == 0 && self.bare.is_none();
            for (key, value) in object.entries() {
                let inner = DESCRIPTIONS.contains(&key).then(|| value.object()).flatten().filter(|inner| {
                    self.objects.iter().all(|other| other.text().as_ptr() != inner.text().as_ptr())
                });
                if let Some(inner) = inner {
                    let known = inner.entries().filter(|(key, value)| !value.is_nested() && is_shared(key));
                    entries.extend(known.map(|(key, value)| (key.to_owned(), cell(value))));
                } else if is_row || (!value.is_nested() && is_shared(key) && key != "id") {
                    entries.push((key.to_owned(), cell(value)));
                }
            }
        }
        entries
    }
}

/// Objects that describe the rows beside them.
const DESCRIPTIONS: [&str; 8] =
    ["meta", "metadata", "config", "configuration", "settings", "setup", "params", "args"];

/// Whether a value around some rows holds for each, and is no sum or mean over them.
fn is_shared(key: &str) -> bool {
    let is_setting =
        Setting::find(key).is_some_and(|setting| !matches!(setting.role, Role::Figure | Role::Outcome));
    is_setting
        || Alias::find(key).is_some_and(|alias| alias.field.is_shared() || alias.field == Field::PromptTokens)
}
