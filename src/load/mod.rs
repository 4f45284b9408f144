//! Finds files, recognises them by content and reads them into one dataset.
//!
//! `source` turns paths into text, `formats` say what that text holds, `rows` makes observations of named values,
//! and `duplicates` counts each measurement once. `loading` takes them in turn.

mod arms;
mod bursts;
mod duplicates;
mod errors;
mod failures;
mod format;
mod formats;
#[cfg(fuzzing)]
pub(crate) mod fuzzing;
mod json;
mod loading;
mod namesakes;
mod recognise;
mod rows;
mod shared_log;
mod source;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
pub(crate) mod traffic;

pub(crate) use arms::Arms;
pub(crate) use formats::metrics::{NO_ANSWER, ServerState, scrape};
pub(crate) use formats::responses::{Engine, Reply};
pub(crate) use loading::{ReadOptions, read, read_arms, survey};
pub use source::discover::Input;
pub(crate) use source::file::text_of;
pub(crate) use source::text::decoded;
