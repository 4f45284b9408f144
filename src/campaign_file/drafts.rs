//! The blocks that `init` drafts for files which no reader knows, and the spelling of TOML.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::dataset::words::printable;
use crate::load::{Outline, outline};
use crate::quoting::toml_string;

/// A folder may hold hundreds of files that are no results.
const MOST_DRAFTS: usize = 8;
const MOST_KEYS: usize = 40;
const MOST_OTHER_PLACES: usize = 5;

pub(super) fn list(texts: &[String]) -> String {
    format!("[{}]", Vec::from_iter(texts.iter().map(|text| toml_string(text))).join(", "))
}

/// An inline table. A value that is a whole number is written as one.
pub(super) fn table(pairs: &[(String, String)]) -> String {
    let pair = |(key, value): &(String, String)| {
        let is_bare = key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let is_number = value.parse::<u32>().is_ok_and(|number| number.to_string() == *value);
        format!(
            "{} = {}",
            if is_bare { key.clone() } else { toml_string(key) },
            if is_number { value.clone() } else { toml_string(value) }
        )
    };
    format!("{{ {} }}", Vec::from_iter(pairs.iter().map(pair)).join(", "))
}

pub(super) fn comment(text: &str) -> String {
    format!("# {}\n", String::from_iter(text.chars().map(printable)))
}

/// The way from a folder to a file, with `/` between its parts.
pub(super) fn relative(path: &Path, folder: &Path) -> String {
    let absolute = |path: &Path| std::path::absolute(path).unwrap_or_else(|_| path.into());
    // A link's own name is what the user knows, so only the folders are resolved.
    let path = match (path.parent().and_then(|parent| parent.canonicalize().ok()), path.file_name()) {
        (Some(parent), Some(name)) => parent.join(name),
        _ => path.canonicalize().unwrap_or_else(|_| absolute(path)),
    };
    let folder = folder.canonicalize().unwrap_or_else(|_| absolute(folder));
    let shared = path.iter().zip(&folder).take_while(|(a, b)| a == b).count();
    let up = folder.iter().skip(shared).map(|_| "..".into());
    let parts = Vec::from_iter(up.chain(path.iter().skip(shared).map(|part| part.to_string_lossy())));
    if parts.is_empty() { ".".into() } else { parts.join("/") }
}

/// A block for each kind of file. Beside files that were read, they are comments.
pub(super) fn of_unread(files: &[PathBuf], folder: &Path, are_all: bool) -> String {
    let mut kinds: BTreeMap<_, (Vec<Outline>, Vec<String>)> = BTreeMap::new();
    for path in files {
        let places = outline(path);
        let Some(best) = places.first() else { continue };
        let kind = (
            best.rows.clone(),
            best.table,
            best.speed().map(|(_, theirs)| theirs.to_owned()),
            path.extension(),
        );
        let (known, paths) = kinds.entry(kind).or_insert((places.clone(), Vec::new()));
        // A baseline's file lacks the draft counts that the others have.
        known[0].add_keys_of(best);
        paths.push(relative(path, folder));
    }
    let mut kinds = Vec::from_iter(kinds.into_values());
    kinds.sort_by_key(|(places, paths)| std::cmp::Reverse((places[0].speed().is_some(), paths.len())));
    let mut text = String::new();
    for (index, (places, paths)) in kinds.iter().enumerate().take(MOST_DRAFTS) {
        text += &format!(
            "\n{}",
            comment("No reader knew these files, so this block is a draft. Every line of it is a guess.")
        );
        let block = block(places, paths);
        text += &if are_all && index == 0 {
            block
        } else {
            block.lines().map(|line| comment(line.trim_start_matches("# "))).collect()
        };
    }
    text
}

fn block(places: &[Outline], paths: &[String]) -> String {
    let place = |outline: &Outline| {
        let rows = outline.rows.as_ref().map(|rows| format!("rows = {}", toml_string(rows)));
        rows.or(outline.table.map(|number| format!("table = {number}")))
    };
    let best = &places[0];
    let mut text = format!("[[source]]\nfiles = {}\n", files(paths, |_| true));
    text.extend(place(best).map(|line| line + "\n"));
    text += &match best.speed() {
        Some((ours, theirs)) => format!("columns = {}\n", table(&[(ours.into(), theirs.into())])),
        None => comment("columns = { decode_tokens_per_s = \"KEY\" }"),
    };
    text += &comment(
        "Ours include config, prompt, workload, batch, depth, decode_tokens_per_s, tpot_ms, decode_s, output_tokens,",
    );
    text += &comment(
        "rounds, drafted, accepted, tokens_per_round and output_throughput. Any other name is a setting.",
    );
    for (kind, keys) in [("numbers", &best.numbers), ("other values", &best.others)]
        .into_iter()
        .filter(|(_, keys)| !keys.is_empty())
    {
        text +=
            &comment(&format!("Their keys with {kind}: {}", keys[..keys.len().min(MOST_KEYS)].join(", ")));
    }
    for other in places[1..].iter().take(MOST_OTHER_PLACES) {
        let keys = other.numbers[..other.numbers.len().min(8)].join(", ");
        text += &comment(&format!("Or {}, which has {keys}", place(other).unwrap_or("no `rows`".into())));
    }
    text
}

/// One pattern if the paths differ in one place and it `will_do`, else a list.
pub(super) fn files(paths: &[String], will_do: impl Fn(&String) -> bool) -> String {
    let [first, _, ..] = paths else { return toml_string(&paths[0]) };
    let is_shared = |test: &dyn Fn(&String) -> bool| paths.iter().all(test);
    let edges = || first.match_indices(['/', '.', '_', '-']).map(|(at, _)| at);
    let start =
        edges().map(|at| at + 1).rfind(|&at| is_shared(&|path| path.starts_with(&first[..at]))).unwrap_or(0);
    let end = edges()
        .find(|&at| at > start && is_shared(&|path| path[start..].ends_with(&first[at..])))
        .unwrap_or(first.len());
    let middle = |path: &String| {
        path.get(start..path.len() - (first.len() - end)).map(|middle| middle.matches('/').count())
    };
    let folders = middle(first).filter(|&folders| is_shared(&|path| middle(path) == Some(folders)));
    let pattern =
        folders.map(|folders| format!("{}{}*{}", &first[..start], "*/".repeat(folders), &first[end..]));
    pattern.filter(will_do).map_or_else(|| list(paths), |pattern| toml_string(&pattern))
}
