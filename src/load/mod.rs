//! Finds files, recognises them by content and reads them into one dataset.
//!
//! `source` turns paths into text, `formats` state what that text holds, `rows` makes observations of named values by
//! the `schema`, and `plan` decides what the runs are. `loading` takes them in turn.

mod adaptive;
mod bursts;
mod description;
mod errors;
pub(crate) mod export;
mod format;
mod formats;
#[cfg(fuzzing)]
pub(crate) mod fuzzing;
mod json;
mod loading;
mod options;
mod plan;
mod recognise;
mod rows;
pub(crate) mod schema;
mod shared_log;
mod source;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
pub(crate) mod traffic;

pub(crate) use description::Description;
pub(crate) use errors::TO_INIT;
pub(crate) use formats::described::{Outline, outline};
pub(crate) use formats::metrics::{NO_ANSWER, ServerState, scrape};
pub(crate) use formats::reader_named;
pub(crate) use formats::responses::{Engine, Reply};
pub(crate) use loading::{Survey, read, read_as_stated, read_sides, survey};
pub use options::LoadOptions;
#[cfg(any(test, fuzzing))]
pub(crate) use plan::of_named_rows;
pub(crate) use plan::{BREADTHS, Breadth, Pattern};
pub use source::discover::Input;
pub(crate) use source::discover::Listing;
pub(crate) use source::file::text_of;
pub(crate) use source::guard::is_in_parser;
pub(crate) use source::progress::{Progress, Stage};
pub(crate) use source::text::decoded;
