//! Shows a whole new report at a folder's path while the folder itself is brought up to date.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;
use walkdir::WalkDir;

use crate::own_files::SCRATCH;

/// A temporary folder with the new report, which has changed places with the real folder. That takes one
/// step, so a run that is killed leaves the old report or the new one, never a mixture.
/// They change back when this is dropped, since a shell or a container may hold the original open.
pub(super) struct Exchange {
    path: PathBuf,
    aside: TempDir,
    links: BTreeSet<PathBuf>,
    /// Another run that comes to the path meanwhile must wait for this folder too.
    _held: Option<fs::File>,
}

impl Exchange {
    /// Puts a folder of `files`, each a name and where its text is, in the place of `dir`.
    /// `None` where the system cannot, as for a mount point, or below a folder that cannot be written.
    pub fn begin<'a>(dir: &Path, files: impl Iterator<Item = (&'a str, PathBuf)>) -> Option<Self> {
        let aside = tempfile::Builder::new().prefix(SCRATCH).tempdir_in(dir.parent()?).ok()?;
        fs::set_permissions(&aside, fs::metadata(dir).ok()?.permissions()).ok()?;
        let mut links = BTreeSet::new();
        for (name, text) in files {
            links.insert(name.into());
            let link = aside.path().join(name);
            fs::create_dir_all(link.parent()?).and_then(|()| fs::hard_link(text, link)).ok()?;
        }
        let _held = super::lock::hold(aside.path()).ok()?;
        exchange(dir, aside.path()).ok()?;
        Some(Self { path: dir.into(), aside, links, _held })
    }

    /// Where the original folder is meanwhile.
    pub fn original(&self) -> &Path {
        self.aside.path()
    }

    /// Moves into the folder what another program wrote while the temporary folder was in its place.
    fn rescue(&self) -> io::Result<()> {
        for entry in WalkDir::new(&self.aside) {
            let entry = entry?;
            let name = entry.path().strip_prefix(&self.aside).map_err(io::Error::other)?;
            if !entry.file_type().is_dir() && !self.links.contains(name) {
                let target = self.path.join(name);
                target.parent().map(fs::create_dir_all).transpose()?;
                fs::rename(entry.path(), target)?;
            }
        }
        Ok(())
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        // If this fails nothing is deleted, and either folder is a whole report.
        let failed = exchange(&self.path, self.aside.path()).and_then(|()| self.rescue()).is_err();
        self.aside.disable_cleanup(failed);
    }
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
fn exchange(one: &Path, other: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE)?)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_during_the_exchange_is_kept() {
        let top = TempDir::new().unwrap();
        let (dir, page) = (top.path().join("out"), top.path().join("page"));
        fs::create_dir(&dir).and_then(|()| fs::write(&page, "new")).unwrap();
        let exchange = Exchange::begin(&dir, [("figures/a.svg", page)].into_iter()).unwrap();
        fs::write(dir.join("figures/mine.txt"), "mine").unwrap();
        drop(exchange);
        assert_eq!(fs::read_to_string(dir.join("figures/mine.txt")).unwrap(), "mine");
        assert!(!dir.join("figures/a.svg").exists());
        assert_eq!(fs::read_dir(&top).unwrap().count(), 2);
    }
}
