//! Walks folders, unpacks and decodes. It knows no format.

mod archive;
pub(super) mod discover;
pub(super) mod file;
pub(super) mod guard;
mod held;
pub(super) mod hints;
mod packed;
pub(super) mod parts;
pub(super) mod pasted;
pub(super) mod paths;
mod pipe;
pub(super) mod progress;
mod rotated;
pub(super) mod skim;
pub(super) mod text;
mod workbook;
pub(super) mod wrapped;
