//! Keeps two runs from writing into one folder at once.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use crate::error::Error;

const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// Holds the folder until the result is dropped. `None` where the system cannot lock one.
pub(super) fn hold(dir: &Path) -> Result<Option<File>, Error> {
    let start = Instant::now();
    while start.elapsed() < LONGEST_WAIT {
        let Ok(folder) = File::open(dir) else { return Ok(None) };
        match folder.try_lock() {
            // The other run may have put another folder at this path meanwhile.
            Ok(()) if is_at(&folder, dir) => return Ok(Some(folder)),
            Err(TryLockError::Error(_)) => return Ok(None),
            _ => std::thread::sleep(Duration::from_millis(10)),
        }
    }
    Err(Error::Usage(format!(
        "another program is writing in {}; wait for it, or choose another folder",
        dir.display()
    )))
}

#[cfg(unix)]
fn is_at(folder: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    folder.metadata().ok().map(|it| it.ino()) == path.metadata().ok().map(|it| it.ino())
}

#[cfg(not(unix))]
fn is_at(_: &File, _: &Path) -> bool {
    true
}
