//! Turns a panic in another crate's parser into an error. Some of them trust the files that they read.

use std::cell::Cell;
use std::io;
use std::panic::{self, AssertUnwindSafe};

thread_local!(static IS_GUARDED: Cell<bool> = const { Cell::new(false) });

/// Whether a panic on this thread will become an error, for a panic hook that would rather keep quiet then.
pub(crate) fn is_in_parser() -> bool {
    IS_GUARDED.get()
}

pub(in crate::load) fn guarded<T>(parse: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let was_guarded = IS_GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(parse));
    IS_GUARDED.set(was_guarded);
    outcome.unwrap_or_else(|_| Err(io::Error::other("it is damaged; copy or save it again")))
}

#[test]
fn a_panic_becomes_an_error() {
    assert_eq!(guarded(|| Ok(1)).unwrap(), 1);
    assert!(guarded::<()>(|| panic!()).unwrap_err().to_string().contains("damaged"));
}
