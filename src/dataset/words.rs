//! Wording that messages share in every layer, and the words of a name.

use std::ops::Range;

/// `12,345`.
pub(crate) fn thousands(count: u64) -> String {
    let digits = count.to_string();
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `12,345` for a size that need not be whole, and `1.00e38` where the digits would be made up.
pub(crate) fn whole(size: f64) -> String {
    if size < 1e15 { thousands(size.round() as u64) } else { format!("{size:.2e}") }
}

/// `1 prompt`, `2,000 prompts`, `3 batches`.
pub(crate) fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    let ending = match count {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", thousands(count))
}

/// A user's text between backticks, which every renderer shows as inert text.
pub(crate) fn quoted(name: &str) -> String {
    let plain: String = name.chars().map(printable).collect();
    // A look-alike stands in for the backtick, which would end the name early.
    format!("`{}`", plain.replace('`', "\u{2cb}"))
}

/// `mtp` for the configs `mtp-k*`, where the star stands for a depth; nothing for `n*`.
pub(crate) fn drafter_name(pattern: &str) -> String {
    const MARKS: [&str; 12] =
        ["", "k", "n", "d", "g", "s", "depth", "draft", "gamma", "spec", "steps", "nmax"];
    let is_separator = |c: char| "-_/ +=".contains(c);
    let is_depth = |word: &&str| {
        word.trim_matches(is_separator)
            .strip_suffix('*')
            .is_some_and(|it| MARKS.contains(&&*it.to_lowercase()))
    };
    let pattern = pattern.replace("=*", "*");
    let words = String::from_iter(pattern.split_inclusive(is_separator).filter(|word| !is_depth(word)));
    words.replace('*', "").trim_matches(is_separator).into()
}

/// A text in which GitHub Actions finds no command: look-alikes stand in for a leading `::`, and for `##[`.
pub(crate) fn without_commands(text: &str) -> String {
    let line = |line: &str| match line.trim_start().starts_with("::") {
        true => line.replacen(':', "\u{a789}", 1),
        false => line.to_owned(),
    };
    String::from_iter(text.split_inclusive(['\n', '\r']).map(line)).replace("##[", "##\u{ff3b}")
}

/// Replaces what would move a terminal's cursor or reorder the text around it.
pub(crate) fn printable(c: char) -> char {
    match c {
        '\n' | '\r' | '\t' | '\u{2028}' | '\u{2029}' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => '\u{fffd}',
        _ if c.is_control() => '\u{fffd}',
        _ => c,
    }
}

/// `a`, `a and b`, `a, b and c`; past `most` items, `a, b and 7 more`.
pub(crate) fn listed(items: impl IntoIterator<Item = String>, most: usize) -> String {
    let mut items: Vec<String> = items.into_iter().collect();
    if items.len() > most.saturating_add(1) {
        let more = items.len() - most;
        items.truncate(most);
        items.push(format!("{} more", thousands(more as u64)));
    }
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// As [`listed`] with three items, from the first four of so many.
pub(crate) fn listed_of(first: impl Iterator<Item = String>, count: usize) -> String {
    listed(first.chain(std::iter::repeat(String::new())).take(count), 3)
}

/// A column name without case, spaces or punctuation: `TPOT (ms)` and `tpot_ms` are `tpotms`.
pub(crate) fn folded(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The nearest of `known` to a name that is not among them, or else all of them.
pub(crate) fn suggestion(name: &str, kind: &str, known: &[&str]) -> String {
    let likeness = |other: &str| strsim::jaro_winkler(&folded(name), &folded(other));
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(near) if likeness(near) > 0.85 => format!("did you mean {}?", quoted(near)),
        Some(_) => format!("the {kind}s are {}", listed(known.iter().map(|name| quoted(name)), 40)),
        None => format!("there are no {kind}s"),
    }
}

/// Reads a flag's `0.02` or `2%`.
pub(crate) fn fraction(text: &str) -> Result<f64, &'static str> {
    let number = match text.trim().strip_suffix('%') {
        Some(percent) => format!("{}e-2", percent.trim()).parse(),
        None => text.trim().parse(),
    };
    number
        .ok()
        .filter(|it: &f64| it.is_finite())
        .ok_or("expected a fraction or a percentage, as in 0.02 or 2%")
}

/// The places of a name's words: its numbers, and its runs of letters, cut again where a capital follows a small letter.
pub(crate) fn word_spans(name: &str) -> Vec<Range<usize>> {
    let mut words: Vec<Range<usize>> = Vec::new();
    for (at, next) in name.char_indices().filter(|it| it.1.is_alphanumeric()) {
        let goes_on = |word: &&mut Range<usize>| {
            let last = name[..word.end].chars().next_back().unwrap_or(next);
            let gap = &name[word.end..at];
            match (last.is_ascii_digit(), next.is_ascii_digit()) {
                (true, true) => gap.is_empty() || gap == ".",
                (false, false) => gap.is_empty() && !(last.is_lowercase() && next.is_uppercase()),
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

/// For each word of a name that is no number, whether the list has it. Spaces separate the list.
fn words_in(name: &str, list: &str) -> impl Iterator<Item = bool> {
    let words = word_spans(name).into_iter().map(|span| &name[span]);
    let words = words.filter(|word| word.starts_with(char::is_alphabetic));
    words.map(|word| list.split_whitespace().any(|it| it.eq_ignore_ascii_case(word)))
}

pub(crate) fn has_word(name: &str, list: &str) -> bool {
    words_in(name, list).any(|is_listed| is_listed)
}

pub(crate) fn has_only_words(name: &str, list: &str) -> bool {
    words_in(name, list).all(|is_listed| is_listed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_and_lists_read_as_english() {
        assert_eq!(counted(1, "prompt"), "1 prompt");
        assert_eq!(counted(1200, "batch"), "1,200 batches");
        let letters = |count| ('a'..).take(count).map(String::from);
        assert_eq!(listed(letters(3), 2), "a, b and c");
        assert_eq!(listed(letters(5), 2), "a, b and 3 more");
    }

    #[test]
    fn a_name_cannot_leave_its_quotes() {
        assert_eq!(quoted("a`b\n\u{1b}[2J"), "`a\u{2cb}b \u{fffd}[2J`");
    }
}
