//! What long work is doing, on a terminal.

use std::io::{self, IsTerminal};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use indicatif::{HumanBytes, ProgressBar, ProgressStyle};

use crate::load::{Progress, Stage};

/// Work that is done sooner shows nothing.
const PATIENCE: Duration = Duration::from_millis(500);
const REFRESH: Duration = Duration::from_millis(100);

pub(super) static PROGRESS: LazyLock<Progress> = LazyLock::new(Progress::default);

struct Display {
    is_watched: bool,
    bar: Option<ProgressBar>,
}

static DISPLAY: Mutex<Display> = Mutex::new(Display { is_watched: false, bar: None });

fn display() -> MutexGuard<'static, Display> {
    DISPLAY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Shows the stage on standard error, if that is a terminal, until [`finish`].
pub(super) fn watch() {
    if !io::stderr().is_terminal() {
        return;
    }
    stage("Starting");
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
    let Display { is_watched: true, bar } = &mut *display() else { return false };
    let style = || ProgressStyle::with_template("{spinner} {wide_msg}");
    let bar = bar.get_or_insert_with(|| {
        ProgressBar::new_spinner().with_style(style().unwrap_or(ProgressStyle::default_spinner()))
    });
    let (Stage { name: stage, bytes }, done) = (PROGRESS.stage(), PROGRESS.bytes_done());
    bar.set_message(match bytes {
        Some(all) => format!("{stage} {} of {}", HumanBytes(done.min(all)), HumanBytes(all)),
        None => stage.to_string(),
    });
    bar.tick();
    true
}

/// Clears the line for good.
pub(super) fn finish() {
    let mut display = display();
    display.is_watched = false;
    display.bar.take().inspect(|bar| bar.finish_and_clear());
}

/// Clears the line while `write` prints a message.
pub(super) fn suspend(write: impl FnOnce()) {
    match &display().bar {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}

pub(super) fn stage(name: &'static str) {
    PROGRESS.begin(name, None);
}
