//! How a later run knows the files that draftfit wrote: it replaces no others, and reads none of these.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

/// The folder of figures, inside a report's folder.
pub(crate) const FIGURES: &str = "figures";

pub(crate) const TABLES: &str = "tables";
/// Lists the CSV files that are ours, since they have no place for a marker.
pub(crate) const TABLE_INDEX: &str = "tables/README.md";

/// The first line of `--print csv`, which users save where they like.
pub(crate) const ESTIMATES_HEADER: &str = "config,group,workload,quantity,value,low,high,units,method";

const JSON: &str = "report.json";
const PAGES: [&str; 3] = ["report.html", "report.md", "comment.md"];

/// How the names of scratch files and folders begin. A run that is killed leaves them behind.
pub(crate) const SCRATCH: &str = ".draftfit-";

/// A comment by which a later run knows a file as ours. It holds the path, so a renamed copy is the user's.
pub(crate) fn marker(path: &str) -> String {
    format!("<!-- Written by draftfit as {path}, and replaced by its next run. -->")
}

/// Whether the file that a report in `dir` would have under `name` is one that draftfit wrote.
/// `tables` are those of [`tables_in`].
pub(crate) fn is_ours(dir: &Path, name: &str, tables: &BTreeSet<String>) -> io::Result<bool> {
    let path = dir.join(name);
    if name.ends_with(".csv") {
        return Ok(tables.contains(name));
    }
    let is_figure = name.starts_with(FIGURES) && name.ends_with(".svg");
    if !(is_figure || [JSON, TABLE_INDEX].contains(&name) || PAGES.contains(&name)) || !path.is_file() {
        return Ok(false);
    }
    if name != JSON {
        return Ok(memchr::memmem::find(&fs::read(path)?, marker(name).as_bytes()).is_some());
    }
    // JSON has no place for a marker, but ours always begins the same way.
    let mut head = Vec::new();
    File::open(path)?.take(1 << 20).read_to_end(&mut head)?;
    let head = String::from_utf8_lossy(&head).replace('\r', "");
    let version = head.strip_prefix("{\n  \"schema\": ");
    Ok(version.is_some_and(|it| {
        it.starts_with(|c: char| c.is_ascii_digit()) && it.contains("\n  \"command\": \"draftfit ")
    }))
}

pub(crate) fn holds_report(dir: &Path) -> bool {
    is_ours(dir, TABLE_INDEX, &BTreeSet::new()).unwrap_or(false)
}

/// The tables that the report in `dir` lists, as paths from there.
pub(crate) fn tables_in(dir: &Path) -> BTreeSet<String> {
    let index = holds_report(dir).then(|| fs::read_to_string(dir.join(TABLE_INDEX)).ok()).flatten();
    let lines = index.as_deref().unwrap_or_default().lines();
    let names = lines.filter_map(|line| Some(line.strip_prefix("- [")?.split_once(']')?.0));
    let is_plain = |name: &&str| {
        name.strip_suffix(".csv")
            .is_some_and(|stem| stem.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'-'))
    };
    names.filter(is_plain).map(|name| format!("{TABLES}/{name}")).collect()
}

/// Knows our files among those of any folder. It is quickest when they come folder by folder.
#[derive(Default)]
pub(crate) struct Recogniser {
    dir: std::path::PathBuf,
    tables: BTreeSet<String>,
}

impl Recogniser {
    pub fn is_ours(&mut self, path: &Path) -> bool {
        let Some((parent, name)) = path.parent().zip(path.file_name().and_then(|it| it.to_str())) else {
            return false;
        };
        if name.starts_with(SCRATCH) {
            return true;
        }
        let inner = [FIGURES, TABLES].into_iter().find(|inner| parent.ends_with(inner));
        let is_inside = inner.zip(parent.parent()).is_some_and(|(inner, dir)| {
            if inner == TABLES && self.dir != dir {
                (self.dir, self.tables) = (dir.into(), tables_in(dir));
            }
            is_ours(dir, &format!("{inner}/{name}"), &self.tables).unwrap_or(false)
        });
        is_inside || is_ours(parent, name, &BTreeSet::new()).unwrap_or(false)
    }
}

/// Writes a file, and never leaves half of one.
pub(crate) fn replace(path: &Path, write: impl Fn(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let write_to = |path: &Path, permissions: Option<Permissions>| {
        let mut file = BufWriter::new(File::create(path)?);
        permissions.map(|it| file.get_ref().set_permissions(it)).transpose()?;
        write(&mut file)?;
        file.flush()
    };
    // A device or a pipe must be written to, not renamed over.
    if fs::metadata(path).is_ok_and(|it| !it.is_file()) {
        return write_to(path, None);
    }
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    path.parent().map(fs::create_dir_all).transpose()?;
    // Renaming would get round a file's write protection, and make a private file public.
    let permissions = fs::metadata(&path).ok().map(|it| it.permissions());
    if permissions.as_ref().is_some_and(Permissions::readonly) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only; name another file"));
    }
    let staged = path.with_file_name(format!("{SCRATCH}{}.partial", std::process::id()));
    write_to(&staged, permissions)
        .and_then(|()| fs::rename(&staged, &path))
        .inspect_err(|_| drop(fs::remove_file(&staged)))
}
