//! The names that we give to parts of the data which have none of their own.

use super::words::thousands;

/// The sum of configs that take over from each other.
pub(crate) const ALL_CONFIGS: &str = "all configs";

/// Requests by the share of their prompt that was cached.
pub(crate) const CACHED_SHARES: [&str; 4] =
    ["nothing cached", "under 50% cached", "50 to 90% cached", "over 90% cached"];

pub(crate) fn drafter_at_depth(drafter: &str, depth: f64) -> String {
    format!("{drafter}, depth {}", depth as f32)
}

/// `index` counts from 0.
pub(crate) fn numbered_run(index: usize) -> String {
    format!("run {}", index + 1)
}

/// Prompt lengths from `from` to `to`, or all under `to`.
pub(crate) fn length_range(from: Option<u64>, to: u64) -> String {
    let edge = |tokens: u64| match tokens {
        ..1024 => tokens.to_string(),
        _ => format!("{}k", thousands(tokens / 1024)),
    };
    match from {
        Some(from) => format!("{} to {}", edge(from), edge(to)),
        None => format!("under {}", edge(to)),
    }
}
