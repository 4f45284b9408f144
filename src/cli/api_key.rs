//! The key for a server, which comes from the environment.

pub(super) const VARIABLE: &str = "DRAFTFIT_API_KEY";

/// The first of these variables that is set, and its key. An empty one gives none, and hides those after it.
pub(super) fn first_set<'a>(variables: &[&'a str]) -> Option<(&'a str, String)> {
    let (name, key) = variables.iter().find_map(|&name| Some((name, std::env::var(name).ok()?)))?;
    (!key.trim().is_empty()).then(|| (name, key.trim().to_owned()))
}
