//! The limits on input that docs/limits.md states. Those on one row are in `dataset::observation`.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::LazyLock;

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;

/// How much of a text shows its format, its encoding and its habits, such as a decimal comma.
pub(crate) const HEAD_BYTES: u64 = 256 << 10;
pub(crate) const LINE_BYTES: u64 = 32 * MIB;
/// A whole JSON document is often one line.
pub(crate) const JSON_LINE_BYTES: u64 = 256 * MIB;
/// A table's row that spans lines.
pub(crate) const ROW_BYTES: u64 = 256 * MIB;
/// A file or a JSON object that is held whole.
pub(crate) const DOCUMENT_BYTES: u64 = 512 * MIB;
/// A campaign file, a template or a certificate.
pub(crate) const SETTINGS_BYTES: u64 = 16 * MIB;
/// What a template makes.
const PAGE_BYTES: u64 = 256 * MIB;

/// Measurements pack by 5 to 30 times, and one row over and over by 200 or more.
pub(crate) const EXPANSION: u64 = 100;
/// So much may be unpacked at any ratio, since prompts that are padded to a length pack very well.
pub(crate) const FREELY_UNPACKED_BYTES: u64 = 512 * MIB;
pub(crate) const FREELY_UNPACKED_LINES: u64 = 1_000_000;

/// What an archive unpacks to is kept in a temporary file.
pub(crate) const ARCHIVE_BYTES: u64 = 256 * MIB;

pub(crate) const PIPE_BYTES: u64 = GIB;
pub(crate) const LOG_PIPE_BYTES: u64 = 64 * GIB;
/// How far into a text the first line of an engine is looked for.
pub(crate) const LOG_SEARCH_BYTES: u64 = GIB;

pub(crate) const COLUMNS: usize = 10_000;
/// The lists and objects around a count in JSON.
pub(crate) const NESTING: usize = 64;

/// A config counts once in each of its groups.
pub(crate) const CONFIGS: usize = 2_000;
pub(crate) const GROUPS: usize = 1_000;
pub(crate) const WORKLOADS: usize = 2_000;
/// Each config has an interval for each of its workloads.
pub(crate) const CONFIG_WORKLOADS: usize = 20_000;
/// The sum of one count over all rows. It is under 2^53, so that a float holds every sum exactly.
pub(crate) const TOTAL_COUNT: u64 = 1_000_000_000_000_000;

/// What one `record` or `simulate` makes.
pub(crate) const REQUESTS: u64 = 10_000_000;
pub(crate) const SIMULATED_TOKENS: u64 = 20_000_000_000;
/// Each request holds a count for each position.
pub(crate) const SIMULATED_POSITIONS: u64 = 200_000_000;

pub(crate) const HISTORY_INTERVALS: i64 = 100_000;

pub(crate) const RESAMPLES: usize = 99_999;

fn size(bytes: u64) -> String {
    if bytes < GIB { format!("{} MiB", bytes / MIB) } else { format!("{} GiB", bytes / GIB) }
}

/// The error for `what`, which has more than `limit` bytes.
pub(crate) fn exceeded(what: &str, limit: u64, remedy: &str) -> io::Error {
    let size = size(limit);
    io::Error::new(io::ErrorKind::InvalidData, format!("{what} is over the limit of {size}; {remedy}"))
}

/// A row with an id and times takes 600 bytes through the analysis. The rest is for lists that grow by doubling.
const BYTES_A_ROW: u64 = 1000;

/// The machine's memory, or the less that a container or `ulimit -v` allows.
fn memory() -> u64 {
    let system = System::new_with_specifics(
        RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()),
    );
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    let allowed = rustix::process::getrlimit(rustix::process::Resource::As).current;
    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    let allowed = None;
    let limits = [Some(system.total_memory()), system.cgroup_limits().map(|it| it.total_memory), allowed];
    limits.into_iter().flatten().filter(|&bytes| bytes > 0).min().unwrap_or(u64::MAX)
}

/// Fails before so many rows would exhaust the memory.
pub(crate) fn check_rows(rows: usize) -> Result<(), String> {
    static MEMORY: LazyLock<u64> = LazyLock::new(memory);
    match rows < 100_000 || rows as u64 <= *MEMORY / BYTES_A_ROW {
        true => Ok(()),
        false => Err(format!(
            "the input has more rows than {} of memory can hold; sum it first with the SQL query in \
             docs/production.md, or take a sample of its prompts",
            size(*MEMORY)
        )),
    }
}

/// The same for a JSON text that is held whole, in which each object and each few values may take a row's room.
pub(crate) fn check_json(text: &str) -> Result<(), String> {
    let count = |byte| memchr::memchr_iter(byte, text.as_bytes()).count();
    if text.len() as u64 > MIB { check_rows(count(b'{') + count(b',') / 16) } else { Ok(()) }
}

/// Reads a file that a person wrote, which a device without an end or a mistaken data file is not.
pub(crate) fn read_settings(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match File::open(path)?.take(SETTINGS_BYTES + 1).read_to_end(&mut bytes)? as u64 {
        0..=SETTINGS_BYTES => Ok(bytes),
        _ => Err(exceeded("its size", SETTINGS_BYTES, "check that it is the file that you meant")),
    }
}

/// Collects what a template writes, which a loop in it may make endless.
#[derive(Default)]
pub(crate) struct PageBuffer(pub Vec<u8>);

impl Write for PageBuffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if (self.0.len() + bytes.len()) as u64 > PAGE_BYTES {
            return Err(exceeded("the page", PAGE_BYTES, "check the loops in its template"));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dataset::words::thousands;
    use crate::dataset::{MAX_COUNT, MAX_DEPTH};

    #[test]
    fn the_manual_states_each_limit() {
        let limits = [
            ("A line", size(LINE_BYTES)),
            ("A line of JSON", size(JSON_LINE_BYTES)),
            ("A row of a table", size(ROW_BYTES)),
            ("What is held whole", size(DOCUMENT_BYTES)),
            ("A campaign file", size(SETTINGS_BYTES)),
            ("A page", size(PAGE_BYTES)),
            ("Unpacked size", format!("{EXPANSION} times its size")),
            ("Text that may be unpacked", size(FREELY_UNPACKED_BYTES)),
            ("Lines that may be unpacked", thousands(FREELY_UNPACKED_LINES)),
            ("What a tar or zip", size(ARCHIVE_BYTES)),
            ("What comes through a pipe", size(PIPE_BYTES)),
            ("A server log", size(LOG_PIPE_BYTES)),
            ("Text before", size(LOG_SEARCH_BYTES)),
            ("Columns", thousands(COLUMNS as u64)),
            ("Lists and objects", thousands(NESTING as u64)),
            ("Draft depth", thousands(MAX_DEPTH as u64)),
            ("A count in one row", thousands(MAX_COUNT)),
            ("A count summed", thousands(TOTAL_COUNT)),
            ("Configs", thousands(CONFIGS as u64)),
            ("Groups", thousands(GROUPS as u64)),
            ("Workloads", thousands(WORKLOADS as u64)),
            ("Workloads, each", thousands(CONFIG_WORKLOADS as u64)),
            ("Intervals of", thousands(HISTORY_INTERVALS as u64)),
            ("Resamples", thousands(RESAMPLES as u64)),
            ("Requests of", thousands(REQUESTS)),
            ("Tokens of", thousands(SIMULATED_TOKENS)),
            ("Requests times depth", thousands(SIMULATED_POSITIONS)),
        ];
        let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/limits.md")).unwrap();
        let tables = manual.split("## When something fails").next().unwrap().lines();
        let rows = tables.filter_map(|line| line.strip_prefix("| ")?.strip_suffix(" |")?.split_once(" | "));
        let rows = Vec::from_iter(rows.filter(|row| !["Limit", "---"].contains(&row.1)));
        assert_eq!(rows.len(), limits.len());
        for ((what, stated), (start, limit)) in rows.into_iter().zip(limits) {
            assert!(what.starts_with(start) && stated == limit, "{what}: {stated}, but {start}: {limit}");
        }
    }
}
