//! Tells a draft count by the words of its name, in any order. The rows must then bear it out.

use super::fields::Field;

/// Words that add nothing to what a count is of.
const FILLERS: &str = "d delta num n number of total count ct spec mtp eagle ngram tok toks token tokens";

/// A name has one word of each list, and no other but fillers. A list that starts with `?` may go unused.
const PATTERNS: [(Field, &[&str]); 6] = [
    (Field::Accepted, &["accepted", "? draft drafts drafted speculative"]),
    (Field::Drafted, &["proposed speculated drafted", "? draft drafts"]),
    // `draft_steps` and `speculative_steps` are depths.
    (Field::Rounds, &["verify verification speculation", "steps rounds cycles calls passes iterations"]),
    (Field::Rounds, &["draft speculative", "rounds cycles"]),
    (Field::TokensPerRound, &["per", "step round cycle", "? mean avg"]),
    (Field::Rounds, &["drafts"]),
];

pub(super) fn field(name: &str) -> Option<Field> {
    let name = Some(name.to_lowercase()).filter(|it| !it.contains(['%', '/']))?;
    let all = Vec::from_iter(name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()));
    let is_in = |list: &str, word: &str| list.split(' ').any(|it| it == word);
    let words = Vec::from_iter(all.iter().copied().filter(|word| !is_in(FILLERS, word)));
    let counts_tokens = all.iter().any(|word| word.starts_with("tok"));
    if words == ["draft"] && counts_tokens && !all.contains(&"spec") {
        return Some(Field::Drafted);
    }
    let fits = |lists: &[&str]| {
        let uses = |list: &str| words.iter().filter(|word| is_in(list, word)).count();
        lists.iter().all(|list| uses(list) == 1 || list.starts_with('?') && uses(list) == 0)
            && lists.iter().map(|list| uses(list)).sum::<usize>() == words.len()
    };
    let suits = |field| match field {
        Field::TokensPerRound => counts_tokens && !all.contains(&"spec"),
        Field::Rounds => !counts_tokens,
        _ => true,
    };
    PATTERNS.into_iter().find(|&(field, lists)| fits(lists) && suits(field)).map(|it| it.0)
}

#[test]
fn counts_are_told_by_their_words_and_settings_are_not_taken_for_them() {
    let counts = [
        (Field::Accepted, "accepted_draft_tokens drafts_accepted tokens-accepted-total"),
        (Field::Drafted, "proposed num_proposed_tokens proposed_draft_tokens delta_draft_tokens"),
        (Field::Rounds, "speculation_steps num_verify_calls draft_cycles d_drafts"),
        (Field::TokensPerRound, "tok_per_step mean_tokens_per_round"),
    ];
    for (expected, names) in counts {
        names.split(' ').for_each(|name| assert_eq!(field(name), Some(expected), "{name}"));
    }
    let others = "speculative_num_steps speculative_num_draft_tokens draft_steps accepted_per_step ms_per_step \
                  accepted_rate draft_tokens_per_step n_draft accepted/drafted steps";
    others.split(' ').for_each(|name| assert_eq!(field(name), None, "{name}"));
}
