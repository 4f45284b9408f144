//! From the inputs on the command line to a list of files, in an order of its own.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use serde::Serialize;
use walkdir::{DirEntry, WalkDir};

use super::file::InputFile;
use super::held::Held;
use super::paths::{components, distinct_tails, tail};
use super::{parts, rotated};
use crate::dataset::words::quoted;
use crate::dataset::{PassedOver, natural_order};
use crate::error::Error;
use crate::own_files::Recogniser;
use crate::sorting::ShortList;

/// A file, a folder, `-` for standard input, or [rows in memory](Input::from_rows). Any path converts into one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    pub(crate) name: Option<String>,
    pub(crate) path: PathBuf,
    /// JSON Lines that stand in for a file at `path`.
    pub(crate) rows: Option<Arc<[u8]>>,
    pub(crate) listing: Option<Listing>,
}

/// How a `[[source]]` block names a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Listing {
    /// The block's place among the others.
    pub block: usize,
    pub pattern: String,
    /// How many parts of its path lie below the campaign file's folder.
    pub depth: usize,
    /// The one sheet to read, if it is a workbook. From 1.
    pub sheet: Option<usize>,
}

impl<P: AsRef<Path>> From<P> for Input {
    fn from(path: P) -> Self {
        Self { name: None, path: path.as_ref().into(), rows: None, listing: None }
    }
}

impl Input {
    /// An input whose config has this name, whatever its files state.
    pub fn named(name: impl Into<String>, path: impl Into<PathBuf>) -> Self {
        Self { name: Some(name.into()), path: path.into(), rows: None, listing: None }
    }

    /// Rows in memory, which are read as a file `NAME.jsonl` with one of them on each line would be. Each must
    /// serialise to a map, such as a struct whose fields bear the names of the table format's columns.
    ///
    /// ```
    /// #[derive(serde::Serialize)]
    /// struct Request { prompt: u32, rounds: u64, accepted: u64 }
    ///
    /// let requests = [Request { prompt: 1, rounds: 10, accepted: 25 }, Request { prompt: 2, rounds: 30, accepted: 55 }];
    /// let dataset = draftfit::load([draftfit::Input::from_rows("eagle", requests)?], &Default::default())?;
    /// let configs = draftfit::analyse(&dataset, &Default::default())?.configs();
    /// assert_eq!(configs[0].name, "eagle");
    /// assert_eq!(configs[0].tokens_per_round.map(|estimate| estimate.value), Some(1.0 + 80.0 / 40.0));
    /// # Ok::<(), draftfit::Error>(())
    /// ```
    pub fn from_rows(name: &str, rows: impl IntoIterator<Item = impl Serialize>) -> Result<Self, Error> {
        let mut lines = Vec::new();
        for (row, number) in rows.into_iter().zip(1u64..) {
            let written = serde_json::to_writer(&mut lines, &row);
            written.map_err(|cause| {
                Error::Input(format!("row {number} of {} cannot be read: {cause}", quoted(name)))
            })?;
            lines.push(b'\n');
        }
        Ok(Self { name: None, path: format!("{name}.jsonl").into(), rows: Some(lines.into()), listing: None })
    }

    /// Reads `PATH` or `NAME=PATH`. An argument that is itself an existing path is not split.
    pub(crate) fn parse(argument: &OsStr) -> Self {
        let whole = Path::new(argument);
        // A name may hold `=` as a path may, so the path is the longest end that exists.
        let text = argument.to_str().unwrap_or_default();
        let mut splits = text.match_indices('=').map(|(at, _)| (&text[..at], &text[at + 1..]));
        let split = splits.clone().find(|(_, path)| Path::new(path).exists()).or_else(|| splits.next());
        match split.map(|(name, path)| (name.trim(), path)) {
            Some((name, path)) if !name.is_empty() && !path.is_empty() && !whole.exists() => {
                Self::named(name, path)
            }
            _ => whole.into(),
        }
    }

    pub(crate) fn is_stdin(&self) -> bool {
        self.path == Path::new("-")
    }
}

#[derive(Clone)]
pub(crate) struct Found {
    /// Absolute, but for standard input.
    pub path: PathBuf,
    /// For `Source::path`.
    pub shown: String,
    /// From `NAME=`.
    pub name: Option<String>,
    /// The input that led here, made absolute.
    pub root: PathBuf,
    /// That input as it was given, unless it was absolute, and so may name a home folder.
    typed: Option<String>,
    /// What it holds, if it is rows in memory or a file in an archive.
    pub rows: Option<Held>,
    pub listing: Option<Listing>,
    /// The archive that it is in.
    pub archive: Option<PathBuf>,
    /// The files that were rotated out of this log, oldest first.
    pub older: Vec<PathBuf>,
    /// It is the folder of a table, which these files make up.
    pub parts: Vec<(PathBuf, Option<Held>)>,
    /// It cannot be read, for this reason.
    fault: Option<String>,
    /// How many components of `path` are shown.
    depth: usize,
}

pub(crate) const STDIN: &str = "stdin";
pub(crate) const OUR_OWN: &str = "draftfit wrote it; give the files that the report was made from";

impl Found {
    /// The user named this very file, so failing to read it is an error.
    pub fn is_explicit(&self) -> bool {
        self.path == self.root
    }

    pub fn is_stdin(&self) -> bool {
        self.path == Path::new(STDIN)
    }

    /// A path to the file, even if the shell opened it as standard input.
    pub fn place(&self) -> Option<PathBuf> {
        let own = || if self.is_stdin() { "/dev/stdin".into() } else { self.path.clone() };
        self.archive.clone().or(self.rows.is_none().then(own))
    }

    /// The files that a campaign file would name to read it again. None if it lies in an archive or a pipe.
    pub fn stored_paths(&self) -> Vec<PathBuf> {
        let is_stored = self.rows.is_none() && !self.is_stdin();
        [&self.path].into_iter().chain(&self.older).filter(|_| is_stored).cloned().collect()
    }

    pub fn open(&self) -> io::Result<InputFile> {
        self.fault.clone().map_or(Ok(()), |cause| Err(io::Error::other(cause)))?;
        match &self.rows {
            _ if !self.parts.is_empty() => InputFile::of_parts(self.path.clone(), self.parts.clone()),
            Some(rows) => InputFile::from_pipe(self.path.clone(), rows.reader()),
            None if self.is_stdin() => InputFile::from_pipe(self.path.clone(), io::stdin()),

            None if self.older.is_empty() => InputFile::new(self.path.clone()),
            None => InputFile::from_pipe(
                self.path.clone(),
                rotated::joined(self.older.iter().chain([&self.path]))?,
            ),
        }
    }

    /// The input that led here: as it was typed, or else from the folder where `shown` begins.
    pub fn argument(&self) -> String {
        let below = self.path.components().count() - self.root.components().count();
        let prefix = self.name.as_ref().map_or(String::new(), |name| format!("{name}="));
        let shown = self.shown.strip_prefix(&prefix).unwrap_or(&self.shown);
        let root = shown.rsplitn(below + 1, '/').last().unwrap_or(shown);
        format!("{prefix}{}", self.typed.as_deref().unwrap_or(root))
    }
}

/// Every file once for each name given to it, sorted; and what could not be entered.
pub(crate) fn discover(inputs: &[Input]) -> Result<(Vec<Found>, Vec<PassedOver>), Error> {
    if inputs.iter().filter(|input| input.is_stdin()).count() > 1 {
        return Err(Error::Usage("standard input (`-`) can be read only once; save it to a file".into()));
    }
    let (mut found, mut passed_over, mut in_memory) = (Vec::new(), Vec::new(), BTreeSet::new());
    for input in inputs {
        if input.rows.is_some() && !in_memory.insert((&input.name, &input.path)) {
            let name = quoted(&input.path.with_extension("").to_string_lossy());
            return Err(Error::Usage(format!("two sets of rows are named {name}; give each its own name")));
        }
        let root = match input.is_stdin() {
            true => STDIN.into(),
            false if input.rows.is_some() => input.path.clone(),
            false => absolute(&input.path).map_err(Error::io("read", &input.path))?,
        };
        let typed = input.path.is_relative().then(|| input.path.components().as_path().display().to_string());
        let mut add = |path, depth| {
            found.push(Found {
                path,
                shown: String::new(),
                name: input.name.clone(),
                root: root.clone(),
                typed: typed.clone(),
                rows: input.rows.clone().map(Held::InMemory),
                listing: input.listing.clone(),
                archive: None,
                older: vec![],
                parts: vec![],
                fault: None,
                depth: depth + input.listing.as_ref().map_or(0, |listing| listing.depth.saturating_sub(1)),
            });
        };
        if !input.is_stdin() && input.rows.is_none() && root.is_dir() {
            fs::read_dir(&root).map_err(Error::io("read", &input.path))?;
            walk(&root, add, &mut passed_over);
        } else {
            add(root.clone(), 1);
        }
    }
    let mut found = with_parts(
        with_rotated(each_once(found)).into_iter().flat_map(|it| opened(it, &mut passed_over)).collect(),
    );
    tell_apart(&mut found);
    found.order_by(|a, b| natural_order(&a.shown, &b.shown));
    Ok((found, passed_over))
}

/// Joins the files that were rotated out of a log to it, where it is among the inputs under the same name.
fn with_rotated(found: Vec<Found>) -> Vec<Found> {
    let logs = BTreeSet::from_iter(found.iter().map(|file| (file.path.clone(), file.name.clone())));
    let (mut older, mut rest) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for file in found {
        let origin = rotated::origin(&file.path).map(|(log, order)| ((log, file.name.clone()), order));
        match origin.filter(|it| logs.contains(&it.0) && rotated::origin(&it.0.0).is_none()) {
            Some((log, order)) => older.entry(log).or_default().push((order, file.path)),
            None => rest.push(file),
        }
    }
    for file in &mut rest {
        let mut own = older.remove(&(file.path.clone(), file.name.clone())).unwrap_or_default();
        own.sort();
        file.older = own.into_iter().map(|it| it.1).collect();
    }
    rest
}

/// Joins the parts of each table in an input folder.
fn with_parts(found: Vec<Found>) -> Vec<Found> {
    let (mut tables, mut rest) = (BTreeMap::<_, Found>::new(), Vec::new());
    for file in found {
        let Some(table) = parts::table_of(&file.path).filter(|_| !file.is_explicit()) else {
            rest.push(file);
            continue;
        };
        // One partition may be all that was asked for.
        let path = if table.starts_with(&file.root) { table } else { file.root.clone() };
        let depth =
            file.depth.saturating_sub(file.path.components().count() - path.components().count()).max(1);
        let fault = parts::versioned_kind(&path).map(|kind| {
            format!("it is {kind} table, whose folder also holds replaced rows; export it as plain Parquet")
        });
        let table = tables.entry((path.clone(), file.name.clone()));
        let table = table.or_insert_with(|| Found { path, depth, fault, ..file.clone() });
        table.parts.push((file.path, file.rows));
    }
    rest.into_iter().chain(tables.into_values()).collect()
}

/// The files in an archive, as if it were a folder. Any other file stands for itself.
fn opened(file: Found, passed_over: &mut Vec<PassedOver>) -> Vec<Found> {
    let is_stored = file.rows.is_none() && !file.is_stdin() && file.path.is_file();
    let members = match is_stored
        .then(|| super::archive::members(&file.path, file.listing.as_ref().and_then(|it| it.sheet)))
        .flatten()
    {
        None => return vec![file],
        Some(Err(cause)) => return vec![Found { fault: Some(cause.to_string()), ..file }],
        // Of two members with one path, the later replaces the earlier.
        Some(Ok(members)) => BTreeMap::from_iter(members),
    };
    let found = members.into_iter().filter_map(|(inner, bytes)| {
        let (path, depth) = (file.path.join(&inner), file.depth + inner.components().count());
        let pass =
            |reason: &str| passed_over.push(PassedOver { path: tail(&path, depth), reason: reason.into() });
        let rows = Some(bytes.map_err(pass).ok()?);
        Some(Found { path, depth, rows, archive: Some(file.path.clone()), ..file.clone() })
    });
    found.collect()
}

/// Resolves the folders but not the last component, since a link's own name is what the user knows.
fn absolute(path: &Path) -> io::Result<PathBuf> {
    fs::metadata(path)?;
    let path = std::path::absolute(path)?;
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => Ok(parent.canonicalize()?.join(name)),
        _ => path.canonicalize(),
    }
}

fn walk(root: &Path, mut add: impl FnMut(PathBuf, usize), passed_over: &mut Vec<PassedOver>) {
    let mut pass = |path: &Path, depth: usize, reason: String| {
        passed_over.push(PassedOver { path: tail(path, depth + 1), reason });
    };
    let hidden =
        |entry: &DirEntry| entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
    let (mut entered, mut own) = (BTreeSet::new(), Recogniser::default());
    let mut entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        match entry {
            Ok(entry) if entry.depth() > 0 && own.is_ours(entry.path()) => {
                pass(entry.path(), entry.depth(), OUR_OWN.into());
                if entry.file_type().is_dir() {
                    entries.skip_current_dir();
                }
            }
            Ok(entry) if entry.depth() > 0 && parts::is_housekeeping(entry.file_name()) => {
                pass(entry.path(), entry.depth(), parts::HOUSEKEEPING.into());
                if entry.file_type().is_dir() {
                    entries.skip_current_dir();
                }
            }
            Ok(entry) if entry.file_type().is_dir() => {
                if hidden(&entry) {
                    pass(entry.path(), entry.depth(), "it is a hidden folder; name it to read it".into());
                    entries.skip_current_dir();
                } else if entry.path().canonicalize().is_ok_and(|real| !entered.insert(real)) {
                    entries.skip_current_dir();
                }
            }
            Ok(entry) if entry.file_type().is_file() => add(entry.path().into(), entry.depth() + 1),
            Ok(entry) => pass(entry.path(), entry.depth(), "it is not a regular file".into()),
            Err(error) => {
                let reason =
                    error.io_error().map_or("it links to a folder above it".into(), io::Error::to_string);
                pass(error.path().unwrap_or(root), error.depth(), reason);
            }
        }
    }
}

/// Of several ways to one file, keeps one for each `[[source]]` block and each `NAME=`, or else the most direct.
fn each_once(found: Vec<Found>) -> Vec<Found> {
    let mut ways: BTreeMap<_, Vec<Found>> = BTreeMap::new();
    for file in found {
        let real = file.path.canonicalize().ok().filter(|_| !file.is_stdin() && file.rows.is_none());
        let block = file.listing.as_ref().map(|listing| listing.block);
        ways.entry((real.unwrap_or_else(|| file.path.clone()), block)).or_default().push(file);
    }
    let mut kept = Vec::new();
    for ((real, _), mut ways) in ways {
        ways.order_by_key(|way| (Reverse(way.name.clone()), way.depth, way.path != real, way.path.clone()));
        ways.dedup_by(|later, first| later.name.is_none() || later.name == first.name);
        kept.extend(ways);
    }
    kept
}

fn tell_apart(found: &mut [Found]) {
    let paths: Vec<_> = found.iter().map(|file| (components(&file.path), file.depth)).collect();
    let shown = distinct_tails(&paths);
    let mut uses: BTreeMap<&str, usize> = BTreeMap::new();
    shown.iter().for_each(|path| *uses.entry(path).or_default() += 1);
    for (file, shown) in found.iter_mut().zip(&shown) {
        file.shown = match &file.name {
            Some(name) if uses[shown.as_str()] > 1 => format!("{name}={shown}"),
            _ => shown.clone(),
        };
    }
}
