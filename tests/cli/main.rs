//! Tests through the binary, in one crate so that it links once.

mod corpus;
mod examples;
mod failures;
mod planted;
mod selection;
mod stability;
mod support;
