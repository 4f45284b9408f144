//! Marks in the name of a file or a key: for a number, a prompt, or before and after.

use std::ops::Range;

use crate::dataset::words::word_spans;

const SEPARATORS: [char; 8] = ['-', '_', '.', ' ', '+', ',', '=', '@'];
const PROMPT: [&str; 10] =
    ["prompt", "question", "request", "response", "reply", "sample", "resp", "req", "p", "q"];
const BEFORE: [&str; 7] = ["before", "pre", "start", "begin", "initial", "first", "t0"];
const AFTER: [&str; 8] = ["after", "post", "end", "stop", "finish", "final", "last", "t1"];

pub(crate) fn is_separator(c: char) -> bool {
    SEPARATORS.contains(&c)
}

fn is_one_of(word: &str, known: &[&str]) -> bool {
    known.iter().any(|it| it.eq_ignore_ascii_case(word))
}

/// Whether only separators touch this part of a name.
fn stands_apart(name: &str, part: &Range<usize>) -> bool {
    let neighbours = [name[..part.start].chars().next_back(), name[part.end..].chars().next()];
    neighbours.into_iter().flatten().all(|c| SEPARATORS.contains(&c))
}

/// Each place where one of `known` comes before a whole number, as in `r2` or `run_3`, with that number.
pub(crate) fn marks(name: &str, known: &[&str]) -> Vec<(Range<usize>, u64)> {
    let mark = |pair: &[Range<usize>]| {
        let (word, gap, whole) =
            (&name[pair[0].clone()], &name[pair[0].end..pair[1].start], pair[0].start..pair[1].end);
        // `command-r-7` is a model.
        let is_joined =
            gap.is_empty() || (gap.len() == 1 && gap.starts_with(SEPARATORS) && !is_one_of(word, &["r"]));
        let number = name[pair[1].clone()].parse().ok()?;
        (is_one_of(word, known) && is_joined && stands_apart(name, &whole)).then_some((whole, number))
    };
    word_spans(name).windows(2).filter_map(mark).collect()
}

pub(crate) fn without(name: &str, part: Range<usize>) -> String {
    let rest = format!("{}{}", name[..part.start].trim_end_matches(SEPARATORS), &name[part.end..]);
    rest.trim_matches(SEPARATORS).to_owned()
}

/// `eagle_p07` is prompt 7 of `eagle`. The `3` of `eagle-3` may be a depth, so a bare number must be padded with
/// zeros, or be the whole name.
pub(crate) fn split_prompt(name: &str) -> Option<(String, u64)> {
    let is_bare = |word: &Range<usize>| {
        let is_padded = word.len() > 2 && name[word.start..].starts_with('0');
        word.end == name.len() && stands_apart(name, word) && (word.start == 0 || is_padded)
    };
    let bare = word_spans(name)
        .pop()
        .filter(is_bare)
        .and_then(|word| Some((word.clone(), name[word].parse().ok()?)));
    let (mark, number) = bare.into_iter().chain(marks(name, &PROMPT)).max_by_key(|it| it.0.end)?;
    Some((without(name, mark), number))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Side {
    Before,
    After,
}

/// Each word of a name that says before or after, last first, with the name that is left without it.
pub(crate) fn sides(name: &str) -> Vec<(Side, String)> {
    let words = word_spans(name);
    // `t0` is two words.
    let parts =
        (0..words.len()).rev().flat_map(|at| words[at..].iter().take(2).map(move |last| (at, last.end)));
    let side = |(at, end): (usize, usize)| {
        let part = words[at].start..end;
        let known = [(Side::Before, &BEFORE[..]), (Side::After, &AFTER[..])];
        let (side, _) = known.into_iter().find(|it| is_one_of(&name[part.clone()], it.1))?;
        Some((side, without(name, part)))
    };
    parts.filter_map(side).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompt_is_marked_padded_or_the_whole_name() {
        for name in ["eagle_p7", "eagle-prompt-007", "q7 eagle", "eagle-007"] {
            assert_eq!(split_prompt(name), Some(("eagle".into(), 7)), "{name}");
        }
        assert_eq!(split_prompt("7"), Some((String::new(), 7)));
        assert_eq!(["eagle-7", "top-p0.9", "tp2"].map(split_prompt), [None, None, None]);
    }

    #[test]
    fn before_and_after_are_words() {
        assert_eq!(sides("metricsBefore-2"), [(Side::Before, "metrics-2".into())]);
        assert_eq!(
            sides("pre_eagle_t1"),
            [(Side::After, "pre_eagle".into()), (Side::Before, "eagle_t1".into())]
        );
        assert_eq!(sides("prefill-t10-backend"), []);
    }
}
