//! Why a command could not do its work.

use std::io;
use std::path::PathBuf;

/// Why draftfit could not go on. The message names the cause and, where there is one, the remedy.
///
/// Kinds and their fields may be added, so match as in `Error::Usage { .. }`.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or folder could not be read or written.
    #[error("cannot {action} {}: {cause}", path.display())]
    #[non_exhaustive]
    Io {
        /// What was tried, such as `read`.
        action: &'static str,
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The input holds nothing usable, or holds a bad row in strict mode.
    #[error("{0}")]
    #[non_exhaustive]
    Input(String),
    /// An option is malformed, or names something that the input lacks.
    #[error("{0}")]
    #[non_exhaustive]
    Usage(String),
    /// A figure or a template could not be rendered.
    #[error("{0}")]
    #[non_exhaustive]
    Render(String),
}

impl Error {
    /// For `map_err` on a file operation.
    pub(crate) fn io(action: &'static str, path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.into(), cause }
    }
}
