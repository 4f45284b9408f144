//! What a release promises: its library, flags, stored files, templates and `report.json`.
//!
//! The files in `fixtures/compatibility` are frozen. A test here that fails calls for a change to the code.

mod flags;
mod library;
pub mod reports;
mod schema;
mod stored;
mod templates;
mod validator;

use serde_json::Value;

use crate::support::fixture;

fn frozen(name: &str) -> String {
    fixture(&format!("compatibility/0.1/{name}"))
}

/// A file of release 0.2.
fn second(name: &str) -> String {
    fixture(&format!("compatibility/0.2/{name}"))
}

/// A file of release 0.3.
fn third(name: &str) -> String {
    fixture(&format!("compatibility/0.3/{name}"))
}

/// How to find each release's files.
const RELEASES: [fn(&str) -> String; 3] = [frozen, second, third];

fn text(path: &str) -> String {
    std::fs::read_to_string(path).unwrap_or_else(|cause| panic!("{path}: {cause}"))
}

fn json(path: &str) -> Value {
    serde_json::from_str(&text(path)).unwrap()
}
