//! Walks folders, unpacks and decodes. It knows no format.

pub(super) mod discover;
pub(super) mod file;
mod gzip;
pub(super) mod pasted;
mod pipe;
pub(super) mod skim;
pub(super) mod text;
