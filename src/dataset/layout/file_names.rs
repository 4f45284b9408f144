//! Reads the names of files and folders: their words, and the marks for a repeat, a prompt, or before and after.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Component, Path};

const SEPARATORS: [char; 8] = ['-', '_', '.', ' ', '+', ',', '=', '@'];
const PACKED: [&str; 4] = [".gz", ".zst", ".xz", ".bz2"];
const REPEAT: [&str; 5] = ["repeat", "trial", "run", "rep", "r"];
const PROMPT: [&str; 10] =
    ["prompt", "question", "request", "response", "reply", "sample", "resp", "req", "p", "q"];
const BEFORE: [&str; 7] = ["before", "pre", "start", "begin", "initial", "first", "t0"];
const AFTER: [&str; 8] = ["after", "post", "end", "stop", "finish", "final", "last", "t1"];

/// The places of a name's words: its numbers, and its runs of letters, cut again where a capital follows a small letter.
fn words(name: &str) -> Vec<Range<usize>> {
    let mut words: Vec<Range<usize>> = Vec::new();
    for (at, next) in name.char_indices().filter(|it| it.1.is_alphanumeric()) {
        let goes_on = |word: &&mut Range<usize>| {
            let last = name[..word.end].chars().next_back().unwrap_or(next);
            match (last.is_ascii_digit(), next.is_ascii_digit(), &name[word.end..at]) {
                (true, true, gap) => gap.is_empty() || gap == ".",
                (false, false, "") => !(last.is_lowercase() && next.is_uppercase()),
                _ => false,
            }
        };
        match words.last_mut().filter(goes_on) {
            Some(word) => word.end = at + next.len_utf8(),
            None => words.push(at..at + next.len_utf8()),
        }
    }
    words
}

pub(super) fn is_separator(c: char) -> bool {
    SEPARATORS.contains(&c)
}

fn is_one_of(word: &str, known: &[&str]) -> bool {
    known.iter().any(|it| it.eq_ignore_ascii_case(word))
}

pub(crate) fn has_word(name: &str, known: &[&str]) -> bool {
    words(name).into_iter().any(|word| is_one_of(&name[word], known))
}

/// Whether only separators touch this part of a name.
fn stands_apart(name: &str, part: &Range<usize>) -> bool {
    let neighbours = [name[..part.start].chars().next_back(), name[part.end..].chars().next()];
    neighbours.into_iter().flatten().all(|c| SEPARATORS.contains(&c))
}

/// Each place where one of `known` comes before a whole number, as in `r2` or `run_3`, with that number.
fn marks(name: &str, known: &[&str]) -> Vec<(Range<usize>, u64)> {
    let mark = |pair: &[Range<usize>]| {
        let (word, gap, whole) =
            (&name[pair[0].clone()], &name[pair[0].end..pair[1].start], pair[0].start..pair[1].end);
        // `command-r-7` is a model.
        let is_joined =
            gap.is_empty() || (gap.len() == 1 && gap.starts_with(SEPARATORS) && !is_one_of(word, &["r"]));
        let number = name[pair[1].clone()].parse().ok()?;
        (is_one_of(word, known) && is_joined && stands_apart(name, &whole)).then_some((whole, number))
    };
    words(name).windows(2).filter_map(mark).collect()
}

fn without(name: &str, part: Range<usize>) -> String {
    let rest = format!("{}{}", name[..part.start].trim_end_matches(SEPARATORS), &name[part.end..]);
    rest.trim_matches(SEPARATORS).to_owned()
}

/// `eagle-r2` and `eagle_run_3` are `eagle`.
pub(crate) fn without_repeat(name: &str) -> String {
    match marks(name, &REPEAT).pop() {
        Some((mark, _)) => without_repeat(&without(name, mark)),
        None => name.to_owned(),
    }
}

/// `eagle_p07` is prompt 7 of `eagle`. The `3` of `eagle-3` may be a depth, so a bare number must be padded with
/// zeros, or be the whole name.
pub(crate) fn split_prompt(name: &str) -> Option<(String, u64)> {
    let is_bare = |word: &Range<usize>| {
        let is_padded = word.len() > 2 && name[word.start..].starts_with('0');
        word.end == name.len() && stands_apart(name, word) && (word.start == 0 || is_padded)
    };
    let bare =
        words(name).pop().filter(is_bare).and_then(|word| Some((word.clone(), name[word].parse().ok()?)));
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
    let words = words(name);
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

/// The components of a path, without the file's extensions. The `.5` of `temp-0.5` is not one.
pub(crate) fn stem_path(path: &Path) -> Vec<String> {
    let mut parts = components(path);
    if let Some(name) = parts.last_mut() {
        let unpacked = without_ending(name, &PACKED);
        let length = match unpacked.rsplit_once('.') {
            Some((stem, end)) if !stem.is_empty() && end.chars().all(|c| c.is_ascii_alphabetic()) => {
                stem.len()
            }
            _ => unpacked.len(),
        };
        name.truncate(length);
    }
    // An archive is read as a folder.
    for folder in parts.iter_mut().rev().skip(1) {
        folder.truncate(without_ending(without_ending(folder, &PACKED), &[".tar", ".tgz", ".zip"]).len());
    }
    parts
}

fn without_ending<'n>(name: &'n str, endings: &[&str]) -> &'n str {
    endings.iter().find_map(|end| name.strip_suffix(end)).filter(|stem| !stem.is_empty()).unwrap_or(name)
}

pub(crate) fn components(path: &Path) -> Vec<String> {
    let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
    names.map(|part| part.as_os_str().to_string_lossy().into_owned()).collect()
}

pub(crate) fn tail(path: &Path, depth: usize) -> String {
    joined(&components(path), depth)
}

fn joined(parts: &[String], depth: usize) -> String {
    parts[parts.len().saturating_sub(depth)..].join("/")
}

/// The last components of each path: as many as it asks for, and more until unlike paths differ.
pub(crate) fn distinct_tails(paths: &[(Vec<String>, usize)]) -> Vec<String> {
    let mut depths: Vec<usize> = paths.iter().map(|path| path.1).collect();
    loop {
        let tails: Vec<String> =
            paths.iter().zip(&depths).map(|(path, &depth)| joined(&path.0, depth)).collect();
        let mut sharing: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        tails.iter().enumerate().for_each(|(index, tail)| sharing.entry(tail).or_default().push(index));
        let mut grew = false;
        for set in sharing.values().filter(|set| set.iter().any(|&it| paths[it].0 != paths[set[0]].0)) {
            for &index in set {
                grew |= depths[index] < paths[index].0.len();
                depths[index] += 1;
            }
        }
        if !grew {
            return tails;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeat_marks_are_whole_words() {
        let names =
            ["eagle-r2", "eagle_run_3", "Run1-eagle", "a-rep2_b", "run7", "layer2", "a-r2d2", "a-r0.5"];
        assert_eq!(
            names.map(without_repeat),
            ["eagle", "eagle", "eagle", "a_b", "", "layer2", "a-r2d2", "a-r0.5"]
        );
    }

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

    #[test]
    fn a_version_is_not_an_extension() {
        let stems = ["t-0.5.jsonl.gz", "t-0.5", ".hidden"].map(|name| stem_path(Path::new(name)).concat());
        assert_eq!(stems, ["t-0.5", "t-0.5", ".hidden"]);
    }
}
