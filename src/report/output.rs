//! Puts a report's files in place: all of them or none.

use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

use crate::error::Error;

/// The folder of figures, inside a report's folder.
pub(crate) const FIGURES: &str = "figures";

pub(crate) const TABLES: &str = "tables";
/// Lists the CSV files that are ours, since they have no place for a marker.
pub(crate) const TABLE_INDEX: &str = "tables/README.md";

/// A comment by which a later run knows a file as ours. It holds the path, so a renamed copy is the user's.
pub(crate) fn marker(path: &str) -> String {
    format!("<!-- Written by draftfit as {path}, and replaced by its next run. -->")
}

/// Writes `files`, each a relative path and its text, under `dir`, and removes our figures that are not
/// among them. A file whose new text has a [`marker`] never replaces one without.
pub(crate) fn write(dir: &Path, files: &[(String, String)]) -> Result<(), Error> {
    let tables = our_tables(dir);
    for (name, text) in files {
        check_target(dir, name, text, &tables)?;
    }
    let mut stale = stale_figures(dir, files)?;
    stale.extend(
        tables.iter().filter(|&name| files.iter().all(|file| file.0 != *name)).map(|name| dir.join(name)),
    );
    fs::create_dir_all(dir).map_err(Error::io("create the folder", dir))?;
    let mut stage = Stage::new(dir)?;
    let outcome = stage.swap(dir, files, &stale);
    // If the last report cannot be put back, the stage holds the only copy of some of it.
    if outcome.is_ok() || stage.undo() {
        // What is left over does no harm, and must not turn a written report into a failure.
        let _ = fs::remove_dir_all(&stage.folder);
    }
    outcome
}

pub(crate) fn holds_report(dir: &Path) -> bool {
    is_ours(&dir.join(TABLE_INDEX), TABLE_INDEX).unwrap_or(false)
}

fn our_tables(dir: &Path) -> Vec<String> {
    let index = fs::read_to_string(dir.join(TABLE_INDEX))
        .ok()
        .filter(|text| text.contains(&marker(TABLE_INDEX)))
        .unwrap_or_default();
    let names = index.lines().filter_map(|line| Some(line.strip_prefix("- [")?.split_once(']')?.0));
    let is_plain = |name: &&str| {
        name.strip_suffix(".csv")
            .is_some_and(|stem| stem.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'-'))
    };
    names
        .filter(is_plain)
        .map(|name| format!("{TABLES}/{name}"))
        .filter(|name| dir.join(name).is_file())
        .collect()
}

fn check_target(dir: &Path, name: &str, text: &str, tables: &[String]) -> Result<(), Error> {
    let target = dir.join(name);
    let refuse = |why| Err(Error::Usage(format!("cannot write {}: {why}", target.display())));
    if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) {
        return refuse("it lies outside the report's folder");
    }
    if target.is_dir() {
        return refuse("it is a folder. Move it, or choose another output folder");
    }
    let is_foreign = || match name.ends_with(".csv") {
        true => Ok(!tables.iter().any(|table| table == name)),
        // JSON has no place for a marker, but ours always begins the same way.
        false if name == "report.json" => Ok(!String::from_utf8_lossy(&fs::read(&target)?)
            .replace('\r', "")
            .starts_with("{\n  \"schema\": ")),
        false => Ok(text.contains(&marker(name)) && !is_ours(&target, name)?),
    };
    if target.exists() && is_foreign().map_err(Error::io("read", &target))? {
        return refuse(
            "a file of that name is there, and draftfit did not write it. Move it, or choose another output folder",
        );
    }
    Ok(())
}

fn is_ours(path: &Path, name: &str) -> io::Result<bool> {
    Ok(path.is_file() && memchr::memmem::find(&fs::read(path)?, marker(name).as_bytes()).is_some())
}

fn stale_figures(dir: &Path, files: &[(String, String)]) -> Result<Vec<PathBuf>, Error> {
    let folder = dir.join(FIGURES);
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let mut stale = Vec::new();
    for entry in fs::read_dir(&folder).map_err(Error::io("list", &folder))? {
        let entry = entry.map_err(Error::io("list", &folder))?;
        let name = format!("{FIGURES}/{}", entry.file_name().to_string_lossy());
        let current = files.iter().any(|file| file.0 == name);
        if !current && name.ends_with(".svg") && is_ours(&entry.path(), &name).unwrap_or(false) {
            stale.push(entry.path());
        }
    }
    Ok(stale)
}

/// A scratch folder beside the report, so that every move is a rename.
struct Stage {
    folder: PathBuf,
    moves: Vec<(PathBuf, PathBuf)>,
}

impl Stage {
    fn new(dir: &Path) -> Result<Self, Error> {
        let mut attempt = 0;
        loop {
            let folder = dir.join(format!(".draftfit-staging-{attempt}"));
            match fs::create_dir(&folder) {
                Ok(()) => return Ok(Self { folder, moves: Vec::new() }),
                Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => attempt += 1,
                Err(cause) => return Err(Error::io("write in", dir)(cause)),
            }
        }
    }

    fn swap(&mut self, dir: &Path, files: &[(String, String)], stale: &[PathBuf]) -> Result<(), Error> {
        let staged: Vec<_> = (0..files.len()).map(|index| self.folder.join(format!("new-{index}"))).collect();
        for ((name, text), path) in files.iter().zip(&staged) {
            fs::write(path, text).map_err(Error::io("write", dir.join(name)))?;
        }
        for ((name, _), path) in files.iter().zip(staged) {
            let target = dir.join(name);
            let parent = target.parent().unwrap_or(dir);
            fs::create_dir_all(parent).map_err(Error::io("create the folder", parent))?;
            if target.symlink_metadata().is_ok() {
                self.set_aside(&target).map_err(Error::io("replace", &target))?;
            }
            self.rename(path, target.clone()).map_err(Error::io("write", target))?;
        }
        stale.iter().try_for_each(|path| self.set_aside(path).map_err(Error::io("remove", path)))
    }

    fn set_aside(&mut self, path: &Path) -> io::Result<()> {
        self.rename(path.to_owned(), self.folder.join(format!("old-{}", self.moves.len())))
    }

    fn rename(&mut self, from: PathBuf, to: PathBuf) -> io::Result<()> {
        fs::rename(&from, &to)?;
        self.moves.push((from, to));
        Ok(())
    }

    /// Whether every move was undone.
    fn undo(&self) -> bool {
        self.moves.iter().rev().filter(|(from, to)| fs::rename(to, from).is_err()).count() == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ours(name: &str, text: &str) -> (String, String) {
        (name.to_owned(), format!("{text}{}", marker(name)))
    }

    fn contents(dir: &Path) -> Vec<(String, String)> {
        let entries = walkdir::WalkDir::new(dir).sort_by_file_name().into_iter().map(Result::unwrap);
        let name = |path: &Path| path.strip_prefix(dir).unwrap().to_string_lossy().replace('\\', "/");
        (entries.filter(|entry| entry.path().is_file()))
            .map(|entry| (name(entry.path()), fs::read_to_string(entry.path()).unwrap()))
            .collect()
    }

    #[test]
    fn stale_figures_go_and_the_users_files_stay() {
        let dir = tempfile::tempdir().unwrap();
        let dir = &dir.path().join("new/report");
        let old = ours("figures/old.svg", "1");
        write(dir, &[old.clone(), ours("report.md", "1")]).unwrap();
        let copy = ("figures/copy.svg".to_owned(), old.1);
        let logo = ("figures/logo.svg".to_owned(), "<svg/>".to_owned());
        for (name, text) in [&copy, &logo] {
            fs::write(dir.join(name), text).unwrap();
        }
        let [figure, page] = [ours("figures/new.svg", "2"), ours("report.md", "2")];
        write(dir, &[figure.clone(), page.clone()]).unwrap();
        assert_eq!(contents(dir), [copy, logo, figure, page]);
        assert_eq!(fs::read_dir(dir).unwrap().count(), 2);
    }

    #[test]
    fn a_failure_halfway_leaves_the_last_report() {
        let dir = tempfile::tempdir().unwrap();
        write(dir.path(), &[ours("report.md", "1"), ours("figures/a.svg", "1")]).unwrap();
        fs::write(dir.path().join("tables"), "in the way").unwrap();
        let before = contents(dir.path());
        let files = [ours("report.md", "2"), ours("figures/b.svg", "2"), ours("tables/a.csv", "2")];
        let error = write(dir.path(), &files).unwrap_err().to_string();
        assert!(error.contains("cannot create the folder"), "{error}");
        assert_eq!(contents(dir.path()), before);
    }

    #[test]
    fn a_users_file_of_the_same_name_is_kept() {
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join("report.md"), "my thesis").unwrap();
        let error = write(dir.path(), &[ours("report.html", ""), ours("report.md", "")]).unwrap_err();
        assert!(error.to_string().contains("draftfit did not write it"), "{error}");
        assert_eq!(contents(dir.path()), [("report.md".to_owned(), "my thesis".to_owned())]);
    }

    #[test]
    fn a_path_cannot_leave_the_folder() {
        let dir = tempfile::tempdir().unwrap();
        assert!(write(&dir.path().join("out"), &[ours("../report.md", "")]).is_err());
        assert_eq!(contents(dir.path()), []);
    }
}
