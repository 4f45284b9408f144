//! Recognises a draft count by the words of its name, in any order. The rows must then confirm it.

/// Words that add nothing to what a count is of.
const FILLERS: &str = "d delta num n number of total count ct spec mtp eagle ngram tok toks token tokens";

/// A name has one word of each list, and no other but fillers. A list that starts with `?` may go unused.
const PATTERNS: [(&str, &[&str]); 6] = [
    ("accepted", &["accepted", "? draft drafts drafted speculative"]),
    ("drafted", &["proposed speculated drafted", "? draft drafts"]),
    // `draft_steps` and `speculative_steps` are depths.
    ("rounds", &["verify verification speculation", "steps rounds cycles calls passes iterations"]),
    ("rounds", &["draft speculative", "rounds cycles"]),
    ("tokens_per_round", &["per", "step round cycle", "? mean avg"]),
    ("rounds", &["drafts"]),
];

/// Our name for the count.
pub(super) fn field(name: &str) -> Option<&'static str> {
    let name = Some(name.to_lowercase()).filter(|it| !it.contains(['%', '/']))?;
    let all = Vec::from_iter(name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()));
    let is_in = |list: &str, word: &str| list.split(' ').any(|it| it == word);
    let words = Vec::from_iter(all.iter().copied().filter(|word| !is_in(FILLERS, word)));
    let counts_tokens = all.iter().any(|word| word.starts_with("tok"));
    if words == ["draft"] && counts_tokens && !all.contains(&"spec") {
        return Some("drafted");
    }
    let fits = |lists: &[&str]| {
        let uses = |list: &str| words.iter().filter(|word| is_in(list, word)).count();
        lists.iter().all(|list| uses(list) == 1 || list.starts_with('?') && uses(list) == 0)
            && lists.iter().map(|list| uses(list)).sum::<usize>() == words.len()
    };
    let suits = |field| match field {
        "tokens_per_round" => counts_tokens && !all.contains(&"spec"),
        "rounds" => !counts_tokens,
        _ => true,
    };
    PATTERNS.into_iter().find(|&(field, lists)| fits(lists) && suits(field)).map(|it| it.0)
}

#[test]
fn counts_are_told_by_their_words_and_settings_are_not_taken_for_them() {
    let counts = [
        ("accepted", "accepted_draft_tokens drafts_accepted tokens-accepted-total"),
        ("drafted", "proposed num_proposed_tokens proposed_draft_tokens delta_draft_tokens"),
        ("rounds", "speculation_steps num_verify_calls draft_cycles d_drafts"),
        ("tokens_per_round", "tok_per_step mean_tokens_per_round"),
    ];
    for (expected, names) in counts {
        names.split(' ').for_each(|name| assert_eq!(field(name), Some(expected), "{name}"));
    }
    let others = "speculative_num_steps speculative_num_draft_tokens draft_steps accepted_per_step ms_per_step \
                  accepted_rate draft_tokens_per_step n_draft accepted/drafted steps";
    others.split(' ').for_each(|name| assert_eq!(field(name), None, "{name}"));
}
