//! Shows a whole new report at a folder's path while the folder itself is brought up to date.

use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use crate::own_files::SCRATCH;

/// Two folders can change places in one step, so a run that is killed leaves one report or the other.
/// They change back when this is dropped, since a shell or a container may hold the original open.
pub(super) struct StandIn {
    path: PathBuf,
    aside: TempDir,
}

impl StandIn {
    /// Puts a folder of `files`, each a name and where its text is, in the place of `dir`.
    /// `None` where the system cannot, as for a mount point, or below a folder that cannot be written.
    pub fn replace<'a>(dir: &Path, files: impl Iterator<Item = (&'a str, PathBuf)>) -> Option<Self> {
        let aside = tempfile::Builder::new().prefix(SCRATCH).tempdir_in(dir.parent()?).ok()?;
        fs::set_permissions(&aside, fs::metadata(dir).ok()?.permissions()).ok()?;
        for (name, text) in files {
            let link = aside.path().join(name);
            fs::create_dir_all(link.parent()?).and_then(|()| fs::hard_link(text, link)).ok()?;
        }
        exchange(dir, aside.path()).ok()?;
        Some(Self { path: dir.into(), aside })
    }

    /// Where the original folder is meanwhile.
    pub fn original(&self) -> &Path {
        self.aside.path()
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        // If this fails the stand-in stays, which is a whole report too.
        let failed = exchange(&self.path, self.aside.path()).is_err();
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
