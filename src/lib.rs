//! Speculative-decoding acceptance with error bars that hold.

mod dataset;
mod error;
mod load;
mod report;
mod table;

pub use dataset::Dataset;
pub use error::Error;
