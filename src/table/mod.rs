//! The table format, read and written.
