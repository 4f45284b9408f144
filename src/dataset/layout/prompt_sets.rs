//! Names sets of prompts, and keeps a run that lost some requests with the runs that finished the same prompts.

use crate::dataset::observation::{Covers, Observation};
use crate::dataset::store::Dataset;
use crate::dataset::words::{counted, thousands};

/// The finished prompts may be this much shorter or longer on average, as a share, and still be of the same set.
const NEAR: f64 = 0.25;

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

/// A prompt set is known by its finished requests. A run with failures takes that of a run which finished as many as
/// it sent, and whose prompts are nearest in length.
pub(super) fn restore(dataset: &mut Dataset) {
    if dataset.strings.find("failed_requests").is_none() {
        return;
    }
    let number = |row: &Observation, key| dataset.tag(row, key)?.parse::<u64>().ok();
    let whole = dataset.distinct(|row| {
        let set = dataset.tag(row, "prompt_set").filter(|_| number(row, "failed_requests").is_none())?;
        Some((set, number(row, "requests")?, row.prompt_tokens))
    });
    let set_of = |row: &Observation| {
        let sent = number(row, "requests")?.checked_add(number(row, "failed_requests")?)?;
        let gap = |tokens: Option<u32>| tokens.unwrap_or(0).abs_diff(row.prompt_tokens.unwrap_or(0));
        let sets = whole.iter().flatten().filter(|it| it.1 == sent).map(|it| (gap(it.2), it.0));
        let (gap, set) = sets.min()?;
        (f64::from(gap) <= NEAR * f64::from(row.prompt_tokens.unwrap_or(0))).then(|| set.to_owned())
    };
    let totals = dataset.observations.iter().enumerate().filter(|it| it.1.covers == Covers::Run);
    for (index, set) in Vec::from_iter(totals.filter_map(|(index, row)| Some((index, set_of(row)?)))) {
        dataset.observations[index].tags =
            dataset.with_tag(dataset.observations[index].tags, "prompt_set", &set);
    }
}

#[test]
fn only_sizes_are_taken_off_a_name() {
    assert_eq!(without_sizes(&name(Some("chat"), 1200, Some(204_800))), Some("chat"));
    assert_eq!(without_sizes(&name(None, 1, Some(9))), None);
    assert_eq!(["math, easy", "hard prompts"].map(without_sizes), [Some("math, easy"), Some("hard prompts")]);
}
