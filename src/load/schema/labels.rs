//! Whether a value reads as a label, and so may be shown.

use super::date::day;
use crate::dataset::words::has_word;

/// How the keys of common services start.
const KEY_STARTS: [&str; 9] = ["sk-", "sk_", "hf_", "ghp_", "github_pat_", "xox", "AKIA", "AIza", "eyJ"];
const KEY_CHARS: usize = 16;
/// Few words are so long, and few keys are shorter.
const RANDOM_CHARS: usize = 20;
/// A phone's number has at least so many digits, and a setting seldom has.
const ID_DIGITS: usize = 9;
const MOST_CHARS: usize = 100;

/// It is no sentence, address, URL, assignment, command line or long random string.
pub(crate) fn reads_as_label(value: &str) -> bool {
    value.chars().count() <= MOST_CHARS
        && !(is_sentence(value) || is_address(value) || is_assignment(value) || is_random(value))
}

/// The same for the name of a drafter, a group or a run, which may be long and hold an id.
pub(crate) fn reads_as_name(value: &str) -> bool {
    let ends_as_sentence = value.contains(' ') && value.ends_with(['.', '?', '!']);
    !(ends_as_sentence || is_address(value) || is_assignment(value) || value.split(' ').any(is_key))
}

/// The same for a label that a person typed in a table to be read, which may be a phrase or some flags.
pub(crate) fn reads_as_typed_label(value: &str) -> bool {
    let is_private = |word: &str| is_key(word) || (is_random(word) && !word.starts_with("--"));
    let ends_as_sentence = value.contains(' ') && value.ends_with(['.', '?', '!']);
    value.chars().count() <= MOST_CHARS
        && !(ends_as_sentence || is_address(value) || value.split([' ', '=']).any(is_private))
        && !has_word(value, "key secret password passwd auth bearer")
}

fn is_sentence(value: &str) -> bool {
    let words = value.split_whitespace().filter(|word| word.starts_with(char::is_alphabetic)).count();
    // Chinese and Japanese have no spaces.
    let signs = value.chars().filter(|&c| c >= '\u{3000}').count();
    words > 4
        || (words > 1 && value.ends_with(['.', '?', '!']))
        || value.contains(['\n', '。', '？', '！'])
        || signs > 12
}

/// Of a mailbox, a page, a machine or a home folder.
pub(crate) fn is_address(value: &str) -> bool {
    let is_mailbox = |word: &str| {
        let host = word.split_once('@').and_then(|(_, host)| host.rsplit_once('.'));
        host.is_some_and(|(_, ending)| ending.starts_with(char::is_alphabetic))
    };
    let is_machine = |word: &str| {
        let host = word.split('/').next().unwrap_or(word);
        host.parse::<std::net::IpAddr>().is_ok() || host.parse::<std::net::SocketAddr>().is_ok()
    };
    // Every prompt id and request id comes here, and few have any of these signs.
    (memchr::memchr3(b'.', b':', b'/', value.as_bytes()).is_some() || value.contains('\\'))
        && (["://", "/home/", "/Users/", "\\Users\\"].iter().any(|mark| value.contains(mark))
            || value.split_whitespace().any(|word| is_mailbox(word) || is_machine(word)))
}

/// `k=3` and `len<=8k` are how people write a setting.
fn is_assignment(value: &str) -> bool {
    let is_size = |text: &str| {
        let word = text.trim_start().split([' ', ',', ';', ')', '/']).next().unwrap_or_default();
        word.len() <= 6 && word.trim_end_matches(['k', 'K']).parse::<f64>().is_ok()
    };
    value.contains(" --")
        || (value.starts_with("--") && value.contains(' '))
        || !value.split('=').skip(1).all(is_size)
}

fn is_random(value: &str) -> bool {
    let words = || value.split(|c: char| !c.is_ascii_alphanumeric());
    let changes =
        |word: &str| word.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).count();
    let mixed: usize = words().filter(|word| word.len() >= 8 && changes(word) > 4).map(str::len).sum();
    let is_hex = value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    is_key(value)
        || words().any(|word| word.len() >= RANDOM_CHARS)
        || mixed >= RANDOM_CHARS
        || (is_hex && value.len() >= RANDOM_CHARS + 4)
        || is_long_number(value)
}

pub(crate) fn is_key(value: &str) -> bool {
    value.len() >= KEY_CHARS && KEY_STARTS.iter().any(|start| value.starts_with(start))
}

/// As of a phone, a card or an account. A time stamp is none.
fn is_long_number(value: &str) -> bool {
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    let is_stamp = || value.starts_with("20") && matches!(digits, 12 | 14) && day(value).is_some();
    digits >= ID_DIGITS && value.chars().all(|c| c.is_ascii_digit() || " -+()".contains(c)) && !is_stamp()
}

#[test]
fn labels_are_told_from_what_people_must_not_see() {
    let labels = "code|math, easy|Qwen3.6-35B-A3B-UD-Q4_K_M.gguf|meta-llama/Llama-3.1-8B-Instruct|0.30000000000000004|\
        2026-10-01|20261001-101000|20261026T140500Z|k=3, t=0.7|len<=8k|a722324|131072|chat, 200 prompts, 204,800 tokens";
    labels.split('|').for_each(|value| assert!(reads_as_label(value), "{value}"));
    let others = "Is patient 1 pregnant?|write to zed@example.com|https://example.com/a|203.0.113.7|TOKEN=abc|\
        +1 202 555 0100|4111111111111100|invented1secretvalue|123e4567-e89b-12d3-a456-426614174000|/home/zed/m|\
        serve --port 80";
    others.split('|').for_each(|value| assert!(!reads_as_label(value), "{value}"));
}
