//! Keeps the shortest input for each place that panics, so that one run finds many faults.

use std::path::Path;
use std::sync::{Mutex, Once};
use std::{env, fs, panic};

/// The place and the message of the latest panic.
static LATEST: Mutex<(String, String)> = Mutex::new((String::new(), String::new()));

/// Without `FUZZ_FINDINGS`, a panic ends the process as usual.
pub fn keep_any(target: fn(&[u8]), input: &[u8]) {
    let Some(folder) = env::var_os("FUZZ_FINDINGS") else { return target(input) };
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        panic::set_hook(Box::new(|info| {
            let place = info.location().map(|it| format!("{}-{}", it.file(), it.line())).unwrap_or_default();
            // A check in the harness names what it found, between brackets.
            let kind = info.payload_as_str().and_then(|it| it.strip_prefix('[')?.split_once(']'));
            let place = format!("{}-{}", place.rsplit("src/").next().unwrap(), kind.unwrap_or_default().0);
            *LATEST.lock().unwrap() = (place.replace(|c: char| !c.is_alphanumeric(), "-"), info.to_string());
        }));
    });
    if panic::catch_unwind(|| target(input)).is_err() {
        let (place, message) = &*LATEST.lock().unwrap();
        let path = Path::new(&folder).join(place.trim_end_matches('-'));
        if fs::metadata(&path).ok().is_none_or(|known| known.len() > input.len() as u64) {
            fs::write(&path, input).unwrap();
            fs::write(path.with_extension("why"), format!("{message}\n")).unwrap();
        }
    }
}
