//! Finds the tables in any JSON: lists of records, and objects whose keys are a setting.

use std::collections::{BTreeMap, BTreeSet};

use super::names::{KEYS, by_name};
use crate::dataset::Skip;
use crate::dataset::words::has_word;
use crate::limits::{COLUMNS, NESTING};
use crate::load::json::{self, Json, Lines, Object};
use crate::load::rows::grid::Grid;
use crate::load::rows::raw::Header;
use crate::load::schema::fields::Alias;
use crate::load::schema::quantity::{Measure, Quantity};

/// Each record takes a copy of the settings around it. Of a dump with more, it takes those that we know.
const MOST_SETTINGS: usize = 200;
/// A longer list of times or counts has one for each token or round, and is no list of repeats.
const LONGEST_LIST: usize = 200;

type Cells = Vec<(String, String)>;

/// The records at one place, such as `results[]`.
#[derive(Default)]
struct Place {
    header: Header,
    rows: Vec<(u32, Vec<(usize, String)>)>,
}

#[derive(Default)]
struct Search {
    places: BTreeMap<String, Place>,
    /// Keys come again in every record.
    quantities: BTreeMap<String, Option<Quantity>>,
}

/// Each table with the way to it, as `rows` would spell it.
pub(super) fn tables(text: &str) -> Result<Vec<(String, Grid)>, String> {
    let (mut search, mut skips) = (Search::default(), Vec::<(u32, Skip)>::new());
    json::split(text.as_bytes(), 0, |line, object| {
        match object {
            Ok(object) => {
                let mut lines = Lines::new(object.text());
                search.enter(object, "", &[], &mut None, 0, &mut |part| line + lines.at(part) - 1);
            }
            Err(skip) => skips.push((line, skip)),
        }
        Ok(())
    })?;
    let grid = |(path, Place { header, rows }): (String, Place)| {
        let filled = |(line, cells): (u32, Vec<(usize, String)>)| {
            let mut row = vec![String::new(); header.names.len()];
            // The nearest of two values under one name stands.
            cells.into_iter().rev().for_each(|(column, text)| row[column] = text);
            (line, row)
        };
        let lines = [(0, header.names.clone())].into_iter().chain(rows.into_iter().map(filled)).collect();
        (path, Grid { lines, skips: skips.clone(), ..Grid::default() })
    };
    // Records that share few keys are no table, and would take the square of their number.
    let is_table = |(_, place): &(String, Place)| {
        let cells: usize = place.rows.iter().map(|(_, cells)| cells.len()).sum();
        place.header.names.len() < COLUMNS && place.header.names.len() * place.rows.len() <= 10 * cells
    };
    Ok(search.places.into_iter().filter(is_table).map(grid).collect())
}

/// Records below an object.
struct Inner<'a> {
    step: String,
    /// The name of a setting, and the key that is its value.
    key: Option<(String, String)>,
    value: Json<'a>,
}

impl Search {
    fn quantity(&mut self, key: &str) -> Option<Quantity> {
        if let Some(&known) = self.quantities.get(key) {
            return known;
        }
        let quantity = Measure::named(key, None).map(|it| it.quantity);
        self.quantities.insert(key.into(), quantity);
        quantity
    }

    /// `around` holds the settings of the objects around it, nearest first. `ratios` holds their acceptance, which is
    /// of all the records inside them, and so goes to the first alone.
    fn enter(
        &mut self,
        object: &Object,
        path: &str,
        around: &[(String, String)],
        ratios: &mut Option<Cells>,
        depth: usize,
        line_of: &mut dyn FnMut(&str) -> u32,
    ) {
        let (mut own, mut inner) = (Cells::new(), Vec::new());
        self.flatten(object, "", depth, &mut own, &mut inner);
        let line = line_of(object.text());
        let (mut settings, mut own_ratios, mut has_result) = (Cells::new(), Cells::new(), false);
        for cell in &own {
            let is_count = || Alias::find(&cell.0).is_some_and(|it| it.field.is_outcome());
            match self.quantity(&cell.0) {
                Some(quantity) if quantity.is_ratio() => own_ratios.push(cell.clone()),
                None if !inner.is_empty() && !is_count() => settings.push(cell.clone()),
                _ => {}
            }
            has_result |= self.quantity(&cell.0).is_some_and(Quantity::is_result);
        }
        if has_result {
            let shared = ratios.take().filter(|_| own_ratios.is_empty()).unwrap_or_default();
            let place = self.places.entry(path.to_owned()).or_default();
            let cells = own.into_iter().chain(shared).chain(around.iter().cloned());
            let numbered = cells.filter_map(|(name, text)| Some((place.header.column(&name).ok()?, text)));
            let row = numbered.collect();
            place.rows.push((line, row));
        }
        settings.extend_from_slice(around);
        if settings.len() > MOST_SETTINGS {
            settings.retain(|(name, _)| name.starts_with(KEYS) || by_name(name).is_some());
        }
        for Inner { step, key, value } in inner {
            let path = format!("{path}.{step}").trim_start_matches('.').to_owned();
            let mut ratios = Some(own_ratios.clone()).filter(|_| key.is_none());
            let around = Vec::from_iter(key.into_iter().chain(settings.iter().cloned()));
            let (path, items) = match value.items() {
                Some(items) => (path + "[]", items),
                None => (path, vec![value]),
            };
            for item in items.into_iter().filter_map(Json::object) {
                self.enter(&item, &path, &around, &mut ratios, depth + 1, line_of);
            }
        }
    }

    /// An object's values under dotted names, and the records below it.
    fn flatten<'a>(
        &mut self,
        object: &Object<'a>,
        above: &str,
        depth: usize,
        own: &mut Cells,
        inner: &mut Vec<Inner<'a>>,
    ) {
        let is_of_measure = self.quantity(above).is_some();
        let alike = if is_of_measure { BTreeSet::new() } else { self.alike(object) };
        for (key, value) in object.entries().filter(|_| depth < NESTING) {
            let name = format!("{above}{key}");
            if value.is_nested() && has_word(key, "warmup warmups") {
                continue;
            } else if alike.contains(key) {
                let setting = setting_name(above, depth);
                inner.push(Inner { step: format!("{above}*"), key: Some((setting, key.into())), value });
            } else if let Some(nested) = value.object() {
                self.flatten(&nested, &format!("{name}."), depth + 1, own, inner);
            } else if value.is_nested() && value.text().contains('{') {
                inner.push(Inner { step: name, key: None, value });
            } else if !value.is_nested()
                || self
                    .quantity(&name)
                    .is_some_and(|it| it.is_speed() || value.text().matches(',').count() < LONGEST_LIST)
            {
                own.push((name, value.cell().trim().to_owned()));
            }
        }
    }

    /// The keys whose values hold the same results as another's do.
    fn alike<'o>(&mut self, object: &'o Object) -> BTreeSet<&'o str> {
        let mut holders: BTreeMap<(bool, &str), Vec<&str>> = BTreeMap::new();
        for (key, value) in object.entries().filter(|(_, value)| value.is_nested()) {
            let is_part = has_word(key, "summary total totals overall aggregate warmup warmups")
                || self.quantity(key).is_some();
            for (_, name) in if is_part { Vec::new() } else { json::outline(value.text()) } {
                if self.quantity(name).is_some_and(Quantity::is_result) {
                    holders.entry((value.text().starts_with('['), name)).or_default().push(key);
                }
            }
        }
        holders.into_values().map(BTreeSet::from_iter).filter(|keys| keys.len() > 1).flatten().collect()
    }
}

/// The keys of `by_depth` are depths.
fn setting_name(above: &str, depth: usize) -> String {
    let parent = above.trim_end_matches('.').rsplit('.').next().unwrap_or_default();
    let named = parent.strip_prefix("by_").or(parent.strip_prefix("per_")).or(parent.strip_suffix("_sweep"));
    named.map_or_else(|| format!("{KEYS}{depth}"), String::from)
}
