//! The names of sets of prompts.

use super::words::{counted, thousands};

/// `chat, 200 prompts, 204,800 tokens`.
pub(crate) fn name(file: Option<&str>, prompts: u64, tokens: Option<u64>) -> String {
    let sizes =
        [Some(counted(prompts, "prompt")), tokens.map(|tokens| format!("{} tokens", thousands(tokens)))];
    Vec::from_iter(file.map(String::from).into_iter().chain(sizes.into_iter().flatten())).join(", ")
}

/// What is left of a [`name`] without its sizes, if anything.
pub(crate) fn without_sizes(mut name: &str) -> Option<&str> {
    let is_size = |part: &str| {
        let noun = part
            .strip_prefix(char::is_numeric)
            .map(|it| it.trim_start_matches(|c: char| c.is_numeric() || c == ','));
        matches!(noun, Some(" prompt" | " prompts" | " tokens"))
    };
    while let Some((rest, _)) = name.rsplit_once(", ").filter(|it| is_size(it.1)) {
        name = rest;
    }
    (!is_size(name)).then_some(name)
}

#[test]
fn only_sizes_are_taken_off_a_name() {
    assert_eq!(without_sizes(&name(Some("chat"), 1200, Some(204_800))), Some("chat"));
    assert_eq!(without_sizes(&name(None, 1, Some(9))), None);
    assert_eq!(["math, easy", "hard prompts"].map(without_sizes), [Some("math, easy"), Some("hard prompts")]);
}
