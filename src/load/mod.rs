//! Finds files, recognises them by content and reads them into one dataset.

mod file;
mod format;
