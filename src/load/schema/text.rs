//! What a cell's text is: an id or prose, a value or a gap, plain or a formula.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

use super::labels::{is_address, is_key};
use crate::dataset::words::{folded, has_word, word_spans};

/// A word in `flags`: the row is read as it stands, and nothing is worked out or replaced.
pub(crate) const VERBATIM: &str = "verbatim";

const TEXT_COLUMNS: &str = "text output outputs response responses messages message completion content answer \
    input question query instruction reasoning thinking reasoningcontent generatedtext generatedtexts generation \
    prompttext inputtext outputtext responsetext system systemprompt turns choices reply prompt";

pub(crate) fn names_text(header: &str) -> bool {
    let name = folded(header);
    TEXT_COLUMNS.split(' ').any(|known| known == name)
}

/// Whether a name is that of a secret or an address, such as `hf_token`, or of a model's text, such as `model_output`.
pub(crate) fn names_private(header: &str) -> bool {
    const LAST_WORDS: &str = "key apikey secret password passwd pw pwd token auth authorization bearer cookie headers url email \
        user output prediction generated reference truth preview response answer text prompt completion reply message question query";
    let last = word_spans(header).pop().map_or("", |span| &header[span]);
    LAST_WORDS.split(' ').any(|word| word.eq_ignore_ascii_case(last))
}

/// Too long to be a setting.
pub(crate) fn is_prose(value: &str) -> bool {
    let words = || value.split(' ').filter(|word| word.starts_with(char::is_alphabetic)).count();
    let foreign = || value.chars().filter(|c| !c.is_ascii()).count();
    value.len() > 160 || value.contains('\n') || (value.len() > 30 && (words() > 7 || foreign() > 20))
}

/// A prompt rather than its id. It depends on the cell alone, so that prompts pair across files.
pub(crate) fn is_prompt_text(value: &str) -> bool {
    if value.len() <= 64 && value.bytes().all(|byte| byte.is_ascii_graphic() && !matches!(byte, b'?' | b'!'))
    {
        return is_address(value) || is_key(value);
    }
    let numbered = value.contains(|c: char| c.is_ascii_digit());
    value.len() > 32
        || value.contains(['?', '!', '\n', '？', '。'])
        || value.split_whitespace().count() > 1 + usize::from(numbered)
        || value.chars().filter(|c| !c.is_ascii()).count() > 4
}

/// The first 64 bits of a text's SHA-256.
pub(crate) fn hash(text: &str) -> u64 {
    Sha256::digest(text)[..8].iter().fold(0, |hash, &byte| hash << 8 | u64::from(byte))
}

/// What stands in for a prompt's text.
pub(crate) fn short_hash(text: &str) -> String {
    format!("{:016x}", hash(text))
}

/// The hash in a cell. Anything but hexadecimal digits is hashed, since it may be the text itself.
pub(crate) fn stated_hash(cell: &str) -> u64 {
    cell.get(..16).and_then(|digits| u64::from_str_radix(digits, 16).ok()).unwrap_or_else(|| hash(cell))
}

/// The id in a `prompt` or `request` cell. Text, or a nested value such as a list of messages, becomes its hash.
pub(crate) fn id(cell: &str, is_nested: bool) -> Cow<'_, str> {
    if is_nested || is_prompt_text(cell) { short_hash(cell).into() } else { cell.into() }
}

/// The id of a set of prompts. It ignores their order, so that a batch pairs with itself across configs.
pub(crate) fn id_of_set(mut prompts: Vec<&str>) -> String {
    prompts.sort_unstable();
    hex::encode(&Sha256::digest(prompts.join("\n"))[..16])
}

fn is_any(value: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(value))
}

/// How people and programs spell a number that is not there.
pub(crate) fn is_gap(value: &str) -> bool {
    is_any(
        value,
        &["", "nan", "null", "none", "nil", "na", "n/a", "#n/a", "<na>", "\\n", "-", "--", "–", "—"],
    ) || ["unavailable", "not available", "not measured"]
        .iter()
        .any(|words| value.get(..words.len()).is_some_and(|start| start.eq_ignore_ascii_case(words)))
}

/// The label of a row that sums up the others.
pub(crate) fn is_total(value: &str) -> bool {
    let words = ["total", "totals", "subtotal", "grand total", "average", "mean", "overall"];
    is_any(value.trim_end_matches(':'), &words)
}

pub(crate) fn truth(value: &str) -> Option<bool> {
    let yes = is_any(value, &["true", "yes", "y", "t", "1", "1.0", "x", "✅", "✓", "✔"]);
    (yes || is_gap(value) || is_any(value, &["false", "no", "n", "f", "0", "0.0", "❌", "✗", "✘"]))
        .then_some(yes)
}

fn starts_formula(value: &str) -> bool {
    value.trim_start_matches('\'').starts_with(['=', '+', '-', '@', '\t', '\r'])
}

/// Puts an apostrophe before what a spreadsheet would run.
pub(crate) fn neutralised(value: &str) -> Cow<'_, str> {
    match starts_formula(value) && !value.parse().is_ok_and(f64::is_finite) {
        true => format!("'{value}").into(),
        false => value.into(),
    }
}

/// Undoes [`neutralised`].
pub(crate) fn restored(value: &str) -> &str {
    value.strip_prefix('\'').filter(|rest| starts_formula(rest)).unwrap_or(value)
}

/// Whether a cell under this name marks its row as a warm-up, provided that other rows are not so marked.
pub(crate) fn says_warm_up(name: &str, value: &str) -> bool {
    let has_warm = |text: &str| text.as_bytes().windows(4).any(|it| it.eq_ignore_ascii_case(b"warm"));
    if !(has_warm(name) || value.len() < 12 && has_warm(value)) {
        return false;
    }
    match &*folded(name) {
        "warmup" | "iswarmup" | "warmuprun" | "iswarmuprun" => truth(value) == Some(true),
        _ => {
            folded(value).trim_end_matches(|c: char| c.is_ascii_digit()) == "warmup"
                && has_word(name, "phase stage kind type role run rep trial")
        }
    }
}

/// Whether a cell under this name marks its request as failed.
pub(crate) fn says_failed(name: &str, value: &str) -> bool {
    const OUTCOMES: &[&str] =
        &["error", "failed", "failure", "timeout", "timedout", "abort", "aborted", "cancelled"];
    match &*folded(name) {
        "error" | "errormessage" | "exception" | "failed" | "timedout" => {
            truth(value).unwrap_or(!is_gap(value))
        }
        "success" | "succeeded" | "ok" => truth(value) == Some(false),
        "status" | "statuscode" | "httpstatus" | "httpstatuscode" | "outcome" | "finishreason" => {
            is_any(&folded(value), OUTCOMES)
                || value.parse().is_ok_and(|code: f64| (400.0..600.0).contains(&code))
        }
        _ => false,
    }
}

/// As [`says_failed`], without what may be a score of the answer, such as `success` or a number under `error`.
pub(crate) fn says_broken(name: &str, value: &str) -> bool {
    match &*folded(name) {
        "success" | "succeeded" | "ok" | "failed" | "outcome" => false,
        "error" if value.parse::<f64>().is_ok() => false,
        _ => says_failed(name, value),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_disarmed_and_restored() {
        let values = ["=1+1", "'=1", "-1", "'-1", "'tis", "@a"];
        let written = values.map(neutralised);
        assert_eq!(written, ["'=1+1", "''=1", "-1", "''-1", "'tis", "'@a"]);
        assert_eq!(written.each_ref().map(|value| restored(value)), values);
    }

    #[test]
    fn ids_are_told_from_text() {
        assert!(!["17", "code/sort-3", "prompt 12", "résumé"].into_iter().any(is_prompt_text));
        assert!(["Write a poem", "Why?", "Tell jokes", "写一首关于秋天的诗"].into_iter().all(is_prompt_text));
    }
}
