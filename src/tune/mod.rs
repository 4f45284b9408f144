//! From a server's command to the configs worth reporting on.
//!
//! `search` decides what to measure next, by the `standings` so far. It knows only a [`Bench`](bench::Bench), which in
//! `live` starts each `server` and records it into a `folder`, and in the calibration replays measured sweeps.

pub(crate) mod bench;
pub(crate) mod campaign;
pub(crate) mod command;
pub(crate) mod folder;
pub(crate) mod live;
pub(crate) mod prompts;
pub(crate) mod search;
pub(crate) mod server;
mod standings;
