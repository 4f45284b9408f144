//! Turns a panic in another crate's parser into an error. Some of them trust the files that they read.

use std::cell::Cell;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local!(static IS_GUARDED: Cell<bool> = const { Cell::new(false) });

pub(in crate::load) fn guarded<T>(parse: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    static QUIET: Once = Once::new();
    QUIET.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |cause| _ = (!IS_GUARDED.get()).then(|| usual(cause))));
    });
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
