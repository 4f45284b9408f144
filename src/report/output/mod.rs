//! Puts a report's files in place: all of them or none.

mod exchange;
mod lock;

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

use self::exchange::Exchange;
use crate::error::Error;
use crate::own_files::{FIGURES, SCRATCH, TABLE_INDEX, TABLES, is_ours, tables_in};
use crate::sorting::ShortList;

/// Writes `files`, each a relative path and its text, under `dir`, and removes our figures and tables
/// that are not among them. It replaces no file that draftfit did not write.
pub(crate) fn write(dir: &Path, files: &[(String, String)]) -> Result<(), Error> {
    fs::create_dir_all(dir).map_err(Error::io("create the folder", dir))?;
    let _held = lock::hold(dir)?;
    let tables = tables_in(dir);
    files.iter().try_for_each(|(name, _)| check_target(dir, name, &tables))?;
    let names: BTreeSet<&str> = files.iter().map(|file| &*file.0).collect();
    let (stale, foreign): (Vec<_>, Vec<_>) = (contents(dir).map_err(Error::io("list", dir))?.into_iter())
        .filter(|name| !names.contains(&**name))
        .partition(|name| is_ours(dir, name, &tables).unwrap_or(false));
    // Only figures and tables are removed. An earlier `comment.md` stays, since it may be waiting to be posted.
    let (stale, kept): (Vec<_>, Vec<_>) = stale.into_iter().partition(|name| name.contains('/'));

    let real = dir.canonicalize().map_err(Error::io("write in", dir))?;
    let scratch = tempfile::Builder::new().prefix(SCRATCH).tempdir_in(&real);
    let scratch = scratch.map_err(Error::io("write in", dir))?;
    let name = PathBuf::from(scratch.path().file_name().unwrap_or_default());
    let mut swap = Swap { shown: dir, dir: real.clone(), scratch: name, steps: Vec::new() };
    for (index, (name, text)) in files.iter().enumerate() {
        let (staged, target) = (swap.staged("new", index), dir.join(name));
        // A file that was made private stays so.
        let keep_mode =
            |()| fs::metadata(&target).map_or(Ok(()), |old| fs::set_permissions(&staged, old.permissions()));
        fs::write(&staged, text).and_then(keep_mode).map_err(Error::io("write", &target))?;
    }
    let whole = (files.iter().enumerate().map(|(index, file)| (&*file.0, swap.staged("new", index))))
        .chain(kept.iter().map(|name| (&**name, real.join(name))));
    let exchange = foreign.is_empty().then(|| Exchange::begin(&real, whole)).flatten();
    swap.dir = exchange.as_ref().map_or(real, |it| it.original().into());
    let outcome = swap.run(files, &stale);
    if outcome.is_err() && !swap.undo() {
        // The undo failed, so the scratch folder holds the only copy of some of the last report's files.
        drop(scratch.keep());
    }
    drop(exchange);
    outcome
}

fn check_target(dir: &Path, name: &str, tables: &BTreeSet<String>) -> Result<(), Error> {
    let target = dir.join(name);
    let refuse = |why| Err(Error::Usage(format!("cannot write {}: {why}", target.display())));
    if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) {
        return refuse("it lies outside the report's folder");
    }
    if target.is_dir() {
        return refuse("it is a folder. Move it, or choose another output folder");
    }
    if target.exists() && !is_ours(dir, name, tables).map_err(Error::io("read", &target))? {
        return refuse(
            "a file of that name is there, and draftfit did not write it. Move it, or choose another output folder",
        );
    }
    Ok(())
}

/// What is in `dir` and in its folders of figures and tables, but for scratch files.
fn contents(dir: &Path) -> io::Result<Vec<String>> {
    let list = |dir: &Path| -> io::Result<Vec<String>> {
        fs::read_dir(dir)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    };
    let mut names = Vec::new();
    for name in list(dir)? {
        if [FIGURES, TABLES].contains(&&*name) && dir.join(&name).is_dir() {
            names.extend(list(&dir.join(&name))?.iter().map(|inner| format!("{name}/{inner}")));
        } else if !name.starts_with(SCRATCH) {
            names.push(name);
        }
    }
    Ok(names)
}

/// Replaces files one by one, each in one step, and can put the old ones back.
struct Swap<'a> {
    /// The folder as the user named it.
    shown: &'a Path,
    dir: PathBuf,
    /// A folder in `dir`, so that every move is a rename.
    scratch: PathBuf,
    /// Each file that was changed, and where its old text is if it had one.
    steps: Vec<(PathBuf, Option<PathBuf>)>,
}

impl Swap<'_> {
    fn staged(&self, age: &str, index: usize) -> PathBuf {
        self.dir.join(&self.scratch).join(format!("{age}-{index}"))
    }

    /// At every step the index lists each table that is there, so that a later run knows it as ours,
    /// and each page has its figures.
    fn run(&mut self, files: &[(String, String)], stale: &[String]) -> Result<(), Error> {
        let (tables, figures): (Vec<_>, Vec<_>) = stale.iter().partition(|name| name.starts_with(TABLES));
        let mut order = Vec::from_iter(files.iter().map(|file| &*file.0).zip(0..));
        order.order_by_key(|&(name, _)| (name != TABLE_INDEX, !name.contains('/')));
        tables.into_iter().try_for_each(|name| self.remove(name))?;
        order.into_iter().try_for_each(|(name, index)| self.replace(name, index))?;
        figures.into_iter().try_for_each(|name| self.remove(name))
    }

    fn replace(&mut self, name: &str, index: usize) -> Result<(), Error> {
        let (target, shown) = (self.dir.join(name), self.shown.join(name));
        fs::create_dir_all(target.parent().unwrap_or(&self.dir))
            .map_err(Error::io("create the folder", shown.parent().unwrap_or(self.shown)))?;
        let old = target.symlink_metadata().is_ok().then(|| self.staged("old", self.steps.len()));
        if let Some(old) = &old {
            let saved = fs::hard_link(&target, old).or_else(|_| fs::copy(&target, old).map(drop));
            saved.map_err(Error::io("replace", &shown))?;
        }
        fs::rename(self.staged("new", index), &target).map_err(Error::io("write", shown))?;
        self.steps.push((target, old));
        Ok(())
    }

    fn remove(&mut self, name: &str) -> Result<(), Error> {
        let (target, old) = (self.dir.join(name), self.staged("old", self.steps.len()));
        fs::rename(&target, &old).map_err(Error::io("remove", self.shown.join(name)))?;
        self.steps.push((target, Some(old)));
        Ok(())
    }

    /// Whether every step was undone.
    fn undo(&self) -> bool {
        let fails = |(target, old): &&(PathBuf, Option<PathBuf>)| {
            old.as_ref().map_or_else(|| fs::remove_file(target), |old| fs::rename(old, target)).is_err()
        };
        self.steps.iter().rev().filter(fails).count() == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::own_files::marker;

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
    fn runs_at_once_leave_one_whole_report() {
        let dir = tempfile::tempdir().unwrap();
        let dir = &dir.path().join("out");
        let report =
            |run: usize| [ours(&format!("figures/{run}.svg"), ""), ours("report.md", &run.to_string())];
        std::thread::scope(|scope| {
            for run in 0..4 {
                scope.spawn(move || (0..25).for_each(|_| write(dir, &report(run)).unwrap()));
            }
        });
        assert!((0..4).any(|run| contents(dir) == report(run)), "{:?}", contents(dir));
    }

    #[test]
    fn a_failure_halfway_leaves_the_last_report() {
        let dir = tempfile::tempdir().unwrap();
        write(dir.path(), &[ours("report.md", "1"), ours("figures/a.svg", "1")]).unwrap();
        fs::write(dir.path().join("zz"), "in the way").unwrap();
        let before = contents(dir.path());
        let files = [
            ours("report.md", "2"),
            ours("figures/a.svg", "2"),
            ours("figures/b.svg", "2"),
            ours("zz/a.csv", "2"),
        ];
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
