//! Traces, which have a row for each round. Beside a column that numbers the rounds, some names mean something else.

use super::fields::{Alias, Field};
use crate::dataset::MAX_DEPTH;
use crate::dataset::words::has_only_words;

const ROUND_WORDS: &str = "round step cycle iter iteration";
const FILLERS: &str =
    "spec decode verify num n number no idx index id of len length size tok tokens t time latency";

/// For each field: a name has one of the first words, and no others but the second and fillers.
const NAMES: [(Field, &str, &str); 5] = [
    (Field::Drafted, "draft drafted proposal proposed gamma", ""),
    (Field::Accepted, "accepted kept", "draft drafts"),
    (Field::Request, "req rid seq", ""),
    (Field::Prompt, "uid qid sample question", ""),
    (Field::Segment, "phase", ""),
];

fn is_made_of(name: &str, telling: &str, others: &str) -> bool {
    has_only_words(name, &format!("{telling} {others} {FILLERS}"))
        && !has_only_words(name, &format!("{others} {FILLERS}"))
}

/// Whether a column may number the rounds of a request, as `round_idx` does.
pub(crate) fn is_index(name: &str) -> bool {
    let fillers = "spec decode verify draft idx index id no number";
    has_only_words(name, &format!("{ROUND_WORDS} {fillers}")) && !has_only_words(name, fillers)
}

/// What a name means in a trace, given its `usual` meaning. A length or a time of the whole request is not read.
pub(crate) fn meaning(name: &str, usual: Option<Alias>) -> Option<Alias> {
    use Field::*;
    let is_time = is_made_of(name, ROUND_WORDS, "ms") && name.to_lowercase().contains("ms");
    let own = NAMES.iter().find(|it| is_made_of(name, it.1, it.2)).map(|it| it.0);
    match usual {
        Some(alias) if alias.field == Depth && own == Some(Drafted) => own.map(Alias::guessed),
        Some(Alias {
            field: Drafted | Accepted | TokensPerRound | Segment | PromptTokens | RoundMs, ..
        }) => usual,
        Some(alias) => Some(alias).filter(|it| it.field.is_shared() && it.segment.is_none()),
        None if is_index(name) => Some(Alias::guessed(Sequence)),
        None => own.or(is_time.then_some(RoundMs)).map(Alias::guessed),
    }
}

/// Counts a round at each position that it kept. The list reaches as far as the round drafted.
pub(crate) fn add_round(per_position: &mut Vec<u64>, accepted: u64, drafted: u64) {
    let reach = accepted.max(drafted).min(MAX_DEPTH as u64) as usize;
    per_position.resize(per_position.len().max(reach), 0);
    per_position.iter_mut().take(accepted as usize).for_each(|count| *count += 1);
}

#[test]
fn names_in_a_trace() {
    let read = |name| meaning(name, Alias::find(name)).map(|alias| alias.field);
    let expected = [
        (Some(Field::Sequence), "round round_idx step iteration_id"),
        (Some(Field::Drafted), "proposal_len draft_length n_draft gamma drafted"),
        (Some(Field::Accepted), "accepted_draft accepted_len n_accepted"),
        (Some(Field::RoundMs), "t_round_ms step_time_ms"),
        (Some(Field::Depth), "k max_draft_len"),
        (None, "committed output_tokens draft_ms step_time idx"),
    ];
    for (field, names) in expected {
        names.split(' ').for_each(|name| assert_eq!(read(name), field, "{name}"));
    }
}
