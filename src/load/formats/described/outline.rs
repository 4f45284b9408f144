//! What a file that no reader knows seems to hold, for the draft that `init` writes.

use std::path::Path;

use crate::limits::NESTING;
use crate::load::json::{self, Json, Object, for_each_object};
use crate::load::rows::grid::grids;
use crate::load::schema::columns::Columns;
use crate::load::schema::labels::reads_as_label;
use crate::load::schema::quantity::{Measure, Quantity, Unit};
use crate::load::source::file::InputFile;

/// The keys of a row are listed so far down.
const DEEPEST_KEY: usize = 3;

/// One place in a file that may hold its rows.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Outline {
    pub rows: Option<String>,
    pub table: Option<usize>,
    /// The names that hold numbers, as `columns` takes them.
    pub numbers: Vec<String>,
    /// Those that hold anything else.
    pub others: Vec<String>,
}

/// The likeliest place comes first. Nothing for a file that is no JSON and has no table with a number in it.
pub(crate) fn outline(path: &Path) -> Vec<Outline> {
    let Ok(file) = InputFile::new(path.into()) else { return Vec::new() };
    let mut found = Vec::new();
    if json::is_data(&file.head) {
        let mut objects = Vec::new();
        let _ = for_each_object(&file, |_, object| {
            objects.extend(object.ok().filter(|_| objects.len() < 2).map(|it| it.text().to_owned()))
        });
        let top = Vec::from_iter(objects.iter().filter_map(|text| Json::document(text).ok()));
        search(&top, String::new(), 0, &mut found);
    } else if let Ok(text) = file.whole() {
        let grids = grids(&text, &Columns::default(), false);
        for (grid, number) in grids.iter().zip(1..) {
            let [(_, header), (_, row), ..] = &grid.lines[..] else { continue };
            let mut outline = Outline { table: (grids.len() > 1).then_some(number), ..Outline::default() };
            // Without a header, the first row would be taken for one.
            for (name, cell) in
                header.iter().zip(row).filter(|(name, _)| !name.is_empty() && name.parse::<f64>().is_err())
            {
                outline.add(name.trim().into(), cell.trim().starts_with(|c: char| c.is_ascii_digit()));
            }
            found.push((grid.lines.len(), outline));
        }
    }
    found.retain(|(_, outline)| !outline.numbers.is_empty());
    found.sort_by_key(|(rows, outline)| std::cmp::Reverse((outline.speed().is_some(), *rows)));
    found.into_iter().map(|(_, outline)| outline).collect()
}

impl Outline {
    pub fn add_keys_of(&mut self, other: &Self) {
        for (own, theirs) in [(&mut self.numbers, &other.numbers), (&mut self.others, &other.others)] {
            own.extend(Vec::from_iter(theirs.iter().filter(|key| !own.contains(key)).cloned()));
        }
    }

    fn add(&mut self, name: String, is_number: bool) {
        if reads_as_label(&name) {
            if is_number { &mut self.numbers } else { &mut self.others }.push(name);
        }
    }

    /// Our column and their name, for the number that most looks like a speed or a time per token.
    pub fn speed(&self) -> Option<(&'static str, &str)> {
        let column = |name: &String| match Measure::named(name, None)? {
            it @ Measure { quantity: Quantity::Speed, .. } => Some((0, it.rank, "decode_tokens_per_s")),
            it @ Measure {
                quantity: Quantity::TokenTime,
                unit: None | Some(Unit::MsPerToken | Unit::Ms),
                ..
            } => Some((1, it.rank, "tpot_ms")),
            _ => None,
        };
        let found = self.numbers.iter().filter_map(|name| Some((column(name)?, name.as_str())));
        found.min_by_key(|(merit, _)| *merit).map(|((.., ours), theirs)| (ours, theirs))
    }
}

/// Adds the outline of some objects that stand in one place, and those of the places inside them, each with its rows.
fn search(values: &[Json], path: String, depth: usize, found: &mut Vec<(usize, Outline)>) {
    let objects = Vec::from_iter(values.iter().filter_map(|value| value.object()));
    let Some(first) = objects.last().filter(|_| depth < NESTING) else { return };
    let step = |key: &str| format!("{path}.{key}").trim_start_matches('.').to_owned();
    let shape = |value: Json| value.object().map(|object| Vec::from_iter(object.keys().map(String::from)));
    let shapes = Vec::from_iter(first.entries().filter_map(|(_, value)| shape(value)));
    // Like objects side by side are rows, and their keys a setting.
    if shapes.len() > 1
        && shapes.len() == first.keys().count()
        && shapes.iter().all(|shape| *shape == shapes[0])
    {
        let inner = Vec::from_iter(objects.iter().flat_map(Object::entries).map(|(_, value)| value));
        let name = if path.contains("{config}") { format!("{{setting{depth}}}") } else { "{config}".into() };
        return search(&inner, step(&name), depth + 1, found);
    }
    if path.is_empty() || path.ends_with([']', '}']) {
        let mut outline =
            Outline { rows: Some(path.clone()).filter(|path| !path.is_empty()), ..Outline::default() };
        add_keys(first, "", 1, &mut outline);
        found.push((objects.len(), outline));
    }
    for (key, value) in first.entries().filter(|(key, value)| value.is_nested() && reads_as_label(key)) {
        let inner = objects.iter().map(|object| object.get(key));
        match value.items() {
            Some(_) => search(
                &Vec::from_iter(inner.filter_map(Json::items).flatten()),
                step(key) + "[]",
                depth + 1,
                found,
            ),
            None => search(&Vec::from_iter(inner), step(key), depth + 1, found),
        }
    }
}

fn add_keys(object: &Object, above: &str, depth: usize, outline: &mut Outline) {
    for (key, value) in object.entries() {
        match (value.object(), value.items()) {
            (Some(inner), _) if depth < DEEPEST_KEY => {
                add_keys(&inner, &format!("{above}{key}."), depth + 1, outline)
            }
            (None, Some(items)) if items.first().is_some_and(|item| item.number().is_some()) => {
                outline.add(format!("{above}{key}[]"), true)
            }
            (None, None) => outline.add(format!("{above}{key}"), value.number().is_some()),
            _ => {}
        }
    }
}
