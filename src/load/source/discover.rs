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
use crate::dataset::layout::file_names::{components, distinct_tails, tail};
use crate::dataset::words::quoted;
use crate::dataset::{PassedOver, natural_order};
use crate::error::Error;
use crate::own_files::Recogniser;

/// A file, a folder, `-` for standard input, or [rows in memory](Input::from_rows). Any path converts into one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    pub(crate) name: Option<String>,
    pub(crate) path: PathBuf,
    /// JSON Lines that stand in for a file at `path`.
    pub(crate) rows: Option<Arc<[u8]>>,
}

impl<P: AsRef<Path>> From<P> for Input {
    fn from(path: P) -> Self {
        Self { name: None, path: path.as_ref().into(), rows: None }
    }
}

impl Input {
    /// An input whose config has this name, whatever its files state.
    pub fn named(name: impl Into<String>, path: impl Into<PathBuf>) -> Self {
        Self { name: Some(name.into()), path: path.into(), rows: None }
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
        Ok(Self { name: None, path: format!("{name}.jsonl").into(), rows: Some(lines.into()) })
    }

    /// Reads `PATH` or `NAME=PATH`. An argument that is itself an existing path is not split.
    pub(crate) fn parse(argument: &OsStr) -> Self {
        let whole = Path::new(argument);
        let split = argument.to_str().and_then(|text| text.split_once('='));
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
    pub rows: Option<Arc<[u8]>>,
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
        self.rows.is_none().then(|| if self.is_stdin() { "/dev/stdin".into() } else { self.path.clone() })
    }

    pub fn open(&self) -> io::Result<InputFile> {
        match &self.rows {
            Some(rows) => InputFile::from_pipe(self.path.clone(), io::Cursor::new(rows.clone())),
            None if self.is_stdin() => InputFile::from_pipe(self.path.clone(), io::stdin()),
            None => InputFile::new(self.path.clone()),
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
                rows: input.rows.clone(),
                depth,
            });
        };
        if !input.is_stdin() && input.rows.is_none() && root.is_dir() {
            fs::read_dir(&root).map_err(Error::io("read", &input.path))?;
            walk(&root, add, &mut passed_over);
        } else {
            add(root.clone(), 1);
        }
    }
    let mut found = each_once(found);
    tell_apart(&mut found);
    found.sort_by(|a, b| natural_order(&a.shown, &b.shown));
    Ok((found, passed_over))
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

/// Of several ways to one file, keeps one for each `NAME=`, or else the most direct.
fn each_once(found: Vec<Found>) -> Vec<Found> {
    let mut ways: BTreeMap<PathBuf, Vec<Found>> = BTreeMap::new();
    for file in found {
        let real = file.path.canonicalize().ok().filter(|_| !file.is_stdin() && file.rows.is_none());
        ways.entry(real.unwrap_or_else(|| file.path.clone())).or_default().push(file);
    }
    let mut kept = Vec::new();
    for (real, mut ways) in ways {
        ways.sort_by_key(|way| (Reverse(way.name.clone()), way.depth, way.path != real, way.path.clone()));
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
