//! A log that was rotated is one log: `server.log.2.gz`, `server.log.1` and `server.log`, in that order.

use std::cmp::Reverse;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::packed::Bytes;
use super::text;
use crate::limits;

/// The log that a file was rotated out of, and a key that sorts older files first.
pub(super) fn origin(path: &Path) -> Option<(PathBuf, (Reverse<u64>, u64))> {
    let (stem, ending) = path.file_name()?.to_str()?.rsplit_once(".log")?;
    let mark = ending.strip_prefix(['.', '-'])?.split('.').next()?.replace('-', "");
    let number: u64 = mark.parse().ok()?;
    // A count grows with age, and a date the other way.
    let order = if mark.len() < 8 { (Reverse(number), 0) } else { (Reverse(0), number) };
    Some((path.with_file_name(format!("{stem}.log")), order))
}

/// The text of each in turn.
pub(super) fn joined<'p>(mut paths: impl Iterator<Item = &'p PathBuf>) -> io::Result<Bytes<'static>> {
    paths.try_fold(Box::new(io::empty()) as Bytes, |all, path| {
        let own = text::decode(Box::new(File::open(path)?), limits::LINE_BYTES)?;
        Ok(Box::new(all.chain(own)) as Bytes)
    })
}
