//! What long work is doing, on a terminal. Nothing shows unless the command line calls [`watch`].

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use indicatif::{HumanBytes, ProgressBar, ProgressStyle};

/// Work that is done sooner shows nothing.
const PATIENCE: Duration = Duration::from_millis(500);
const REFRESH: Duration = Duration::from_millis(100);

/// Every stored byte is read twice, for its rows and for its hash.
const PASSES: u64 = 2;
static PASSED: AtomicU64 = AtomicU64::new(0);

struct Display {
    stage: &'static str,
    /// Of the files that are being read.
    bytes: Option<u64>,
    is_watched: bool,
    bar: Option<ProgressBar>,
}

static DISPLAY: Mutex<Display> =
    Mutex::new(Display { stage: "Starting", bytes: None, is_watched: false, bar: None });

fn display() -> MutexGuard<'static, Display> {
    DISPLAY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Shows the stage on standard error, if that is a terminal, until [`finish`].
pub(crate) fn watch() {
    if !io::stderr().is_terminal() {
        return;
    }
    display().is_watched = true;
    // The work does not depend on this thread, so a failure to start it is no error.
    let _ = thread::Builder::new().spawn(|| {
        thread::sleep(PATIENCE);
        while draw() {
            thread::sleep(REFRESH);
        }
    });
}

fn draw() -> bool {
    let Display { stage, bytes, is_watched: true, bar } = &mut *display() else { return false };
    let style = || ProgressStyle::with_template("{spinner} {wide_msg}");
    let bar = bar.get_or_insert_with(|| {
        ProgressBar::new_spinner().with_style(style().unwrap_or(ProgressStyle::default_spinner()))
    });
    let done = PASSED.load(Relaxed) / PASSES;
    bar.set_message(match *bytes {
        Some(all) => format!("{stage} {} of {}", HumanBytes(done.min(all)), HumanBytes(all)),
        None => stage.to_string(),
    });
    bar.tick();
    true
}

/// Clears the line for good.
pub(crate) fn finish() {
    let mut display = display();
    display.is_watched = false;
    display.bar.take().inspect(|bar| bar.finish_and_clear());
}

/// Clears the line while `write` prints a message.
pub(crate) fn suspend(write: impl FnOnce()) {
    match &display().bar {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}

pub(crate) fn stage(name: &'static str) {
    let mut display = display();
    (display.stage, display.bytes) = (name, None);
}

/// The stage in which files of so many bytes are read, each [`Pass`] by each.
pub(crate) fn reading(bytes: u64) {
    PASSED.store(0, Relaxed);
    let mut display = display();
    (display.stage, display.bytes) = ("Reading", Some(bytes));
}

/// How far a file was read for one purpose. Bytes that are read again count once.
#[derive(Default)]
pub(crate) struct Pass(AtomicU64);

impl Pass {
    pub fn reach(&self, offset: u64) {
        PASSED.fetch_add(offset.saturating_sub(self.0.fetch_max(offset, Relaxed)), Relaxed);
    }

    /// Forgets what was read before the stage of reading.
    pub fn reset(&self) {
        self.0.store(0, Relaxed);
    }
}
