//! Walks folders, unpacks and decodes. It knows no format.

mod archive;
pub(super) mod discover;
pub(super) mod file;
pub(super) mod guard;
mod packed;
pub(super) mod parts;
pub(super) mod pasted;
mod pipe;
mod rotated;
pub(super) mod skim;
pub(super) mod text;
mod workbook;
pub(super) mod wrapped;
