//! Speculative-decoding acceptance with error bars that hold.

mod acceptance;
mod dataset;
mod model;
mod stats;
mod error;
mod load;
mod report;
mod table;

pub use dataset::Dataset;
pub use error::Error;
