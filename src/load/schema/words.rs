//! Cuts the name of a file or a key into the words that a sweep is laid out by.

use super::marks::{is_separator, without};
use crate::dataset::settings::Setting;
use crate::dataset::words::word_spans;
use crate::load::schema::fields::Alias;

/// Letters that come with a number to give a depth, a concurrency or a request rate.
pub(crate) const DEPTH: [&str; 12] =
    ["k", "n", "d", "ns", "nst", "nmax", "depth", "gamma", "draft", "spec", "mtp", "dflash"];
pub(crate) const CONCURRENCY: [&str; 10] =
    ["np", "c", "cc", "con", "conc", "concurrency", "u", "users", "bs", "batch"];
pub(crate) const RATE: [&str; 4] = ["qps", "rps", "rr", "rate"];

/// Words for speculation, which a baseline's name has only to deny it.
const SPECULATION: [&str; 18] = [
    "spec",
    "speculative",
    "speculation",
    "sd",
    "draft",
    "drafter",
    "mtp",
    "eagle",
    "eagle3",
    "ngram",
    "medusa",
    "dflash",
    "lookup",
    "dspark",
    "specdec",
    "drafted",
    "drafting",
    "assisted",
];
const NO_SPECULATION: [&str; 5] = ["none", "baseline", "baselines", "autoregressive", "ar"];

/// A word of a path. It is a mark if it joins letters and a number, as `k3`, `conc-32` and `4qps` do.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Word {
    /// As it was written.
    pub text: String,
    /// In lower case, without separators.
    pub key: String,
}

impl Word {
    pub fn new(text: &str) -> Self {
        Self { text: text.into(), key: text.to_lowercase().replace(|c| is_separator(c) && c != '.', "") }
    }

    /// The letters and the number of a mark.
    pub fn mark(&self) -> Option<(&str, f64)> {
        let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
        let letters = self.key.trim_matches(is_numeric);
        let number = self.key.strip_prefix(letters).or(self.key.strip_suffix(letters))?;
        Some((letters.trim_matches('.'), number.trim_start_matches('.').parse().ok()?))
    }

    /// Whether two marks differ only in how far their letters are spelt out, as `temp0` and `temperature0` do.
    pub fn is_same_mark(&self, other: &Self) -> bool {
        let marks = self.mark().zip(other.mark());
        marks.is_some_and(|(a, b)| a.1 == b.1 && (a.0.starts_with(b.0) || b.0.starts_with(a.0)))
    }

    pub fn is_date(&self) -> bool {
        self.key.len() >= 8 && is_year(&self.text)
    }

    /// A job's or a process's number, which distinguishes one run from the next and says nothing of either.
    pub fn is_id(&self) -> bool {
        self.mark().is_some_and(|(letters, _)| ["job", "id", "pid", "slurm"].contains(&letters))
    }

    pub fn names_precision(&self) -> bool {
        const SIZED: [&str; 7] = ["fp", "bf", "int", "nvfp", "mxfp", "q", "f"];
        let has_bits = |(letters, bits)| SIZED.contains(&letters) && [4.0, 8.0, 16.0].contains(&bits);
        self.mark().is_some_and(has_bits) || ["awq", "gptq"].contains(&&*self.key)
    }

    pub fn names_speculation(&self) -> bool {
        SPECULATION.contains(&self.key.strip_prefix("no").unwrap_or(&self.key))
    }
}

/// The words of one name. A time stamp or a hash is no word.
pub(crate) fn words(name: &str) -> Vec<Word> {
    spans(name)
        .into_iter()
        .map(|span| &name[span])
        .filter(|text| !is_stamp_or_hash(text))
        .map(Word::new)
        .collect()
}

pub(crate) fn without_stamps(name: &str) -> String {
    without_words(name, is_stamp)
}

/// A name without the words that pass a test, and without the separators before them.
pub(crate) fn without_words(name: &str, goes: impl Fn(&str) -> bool) -> String {
    let going = spans(name).into_iter().rev().filter(|span| goes(&name[span.clone()]));
    // From the end, so that the earlier places hold. A separator that `without` trims at the start would move them.
    let start = name.len() - name.trim_start_matches(is_separator).len();
    going.fold(name[start..].to_owned(), |rest, span| {
        without(&rest, span.start - start..(span.end - start).min(rest.len()))
    })
}

/// A time stamp, a hash or a commit, which distinguishes one run from the next and says nothing of either.
pub(crate) fn is_stamp_or_hash(text: &str) -> bool {
    let has = |kind: fn(&u8) -> bool| text.as_bytes().iter().filter(|&it| kind(it)).count();
    let is_hex = text.len() >= 7 && has(|it| it.is_ascii_hexdigit() || *it == b'-') == text.len();
    is_stamp(text)
        || (is_hex && has(u8::is_ascii_digit) > 0 && has(u8::is_ascii_lowercase) > 0 && !text.contains("e-"))
}

fn is_stamp(text: &str) -> bool {
    text.bytes().filter(u8::is_ascii_digit).count() > 8 && is_year(text)
}

/// The places of a name's words. A number that stands alone joins the letters before it.
fn spans(name: &str) -> Vec<std::ops::Range<usize>> {
    let is_number =
        |text: &str| text.starts_with(|c: char| c.is_ascii_digit()) && text.parse::<f64>().is_ok();
    let is_in_number = |at: usize| {
        let is_digit = |at: usize| name.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
        name[at..].starts_with('.') && at > 0 && is_digit(at - 1) && is_digit(at + 1)
    };
    let cuts = name.char_indices().filter(|&(at, c)| is_separator(c) && !is_in_number(at)).map(|it| it.0);
    let (mut spans, mut start) = (Vec::<std::ops::Range<usize>>::new(), 0);
    for end in cuts.chain([name.len()]) {
        let text = &name[start..end];
        let goes_on = |last: &&mut std::ops::Range<usize>| match &name[(*last).clone()] {
            _ if !is_number(text) || last.end + 1 < start => false,
            last if is_year(last) => true,
            last => !is_year(text) && last.chars().all(char::is_alphabetic),
        };
        match spans.last_mut().filter(goes_on) {
            Some(last) => last.end = end,
            None => spans.extend((start < end).then_some(start..end)),
        }
        start = end + 1;
    }
    spans
}

/// Whether a text starts as a date or a Unix time does.
fn is_year(text: &str) -> bool {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    (matches!(digits, 4 | 8 | 14) && (text.starts_with("202") || text.starts_with("203"))) || digits >= 10
}

pub(crate) fn is_load_mark(word: &Word) -> bool {
    word.mark().is_some_and(|(letters, _)| CONCURRENCY.contains(&letters) || RATE.contains(&letters))
}

/// Whether a name says that nothing was drafted, as `baseline` and `no-mtp` do.
pub(crate) fn says_baseline(name: &str) -> bool {
    let words = words(&name.replace("w/o", "without").replace(['(', ')', '[', ']', ':'], " "));
    let key = |at: Option<usize>| at.and_then(|at| words.get(at)).map_or("", |word| &word.key);
    let is_speculation = |at: usize| {
        words.get(at).is_some_and(|word| word.names_speculation() || says_speculation(&word.text))
    };
    let says = |at: usize| match key(Some(at)) {
        "no" | "non" | "without" => is_speculation(at + 1),
        word if strsim::osa_distance(word, "without") == 1 => is_speculation(at + 1),
        "disabled" => at.checked_sub(1).is_some_and(is_speculation),
        "only" => key(at.checked_sub(1)) == "target",
        "base" => words.len() == 1,
        // `vanilla speculative` drafts.
        "vanilla" | "stock" | "plain" => !is_speculation(at + 1),
        "off" => !["think", "thinking", "reasoning"].contains(&key(at.checked_sub(1))),
        word => NO_SPECULATION.contains(&word) || (word.starts_with("no") && words[at].names_speculation()),
    };
    let is_switched_on = (0..words.len()).any(|at| is_speculation(at) && key(Some(at + 1)) == "on");
    !is_switched_on && (0..words.len()).any(says)
}

/// A name's words for speculation or for a way to draft.
pub(crate) fn speculation_words(name: &str) -> Vec<&'static str> {
    let listed = |word: &str| SPECULATION.into_iter().find(|it| it.eq_ignore_ascii_case(word));
    word_spans(name).into_iter().filter_map(|span| listed(&name[span])).collect()
}

pub(crate) fn says_speculation(name: &str) -> bool {
    !speculation_words(name).is_empty()
}

/// The words that may be marks. The end of a longer key is none: `top_k=5` is not depth 5.
pub(crate) fn loose_words(name: &str) -> Vec<Word> {
    let is_long = |(key, _): &(&str, &str)| words(key).len() > 1;
    let cut = |name: String, (key, value)| name.replace(&format!("{key}={value}"), "-");
    words(&pairs(name).into_iter().filter(is_long).fold(name.to_owned(), cut))
}

/// Each `key=value` in a name. A key may hold underscores if it is one that we know.
pub(crate) fn pairs(name: &str) -> Vec<(&str, &str)> {
    let pieces = Vec::from_iter(name.split('='));
    // Where the key at the end of a piece starts.
    let key_start = |index: usize| {
        let piece: &str = pieces[index];
        let after_separator = piece.rfind(|c| is_separator(c) && c != '_' && c != '.').map(|at| at + 1);
        let whole = after_separator.or((index == 0).then_some(0));
        let mut starts = piece.match_indices('_').map(|it| it.0 + 1).filter(|&at| Some(at) > whole);
        let is_known =
            |&at: &usize| Alias::find(&piece[at..]).is_some() || Setting::find(&piece[at..]).is_some();
        let known = whole.into_iter().chain(starts.clone()).find(is_known).filter(|&at| piece.len() - at > 1);
        known.or(whole).or(starts.next_back()).unwrap_or(piece.len())
    };
    let pair = |index: usize| {
        let end = if index + 1 < pieces.len() { key_start(index) } else { pieces[index].len() };
        let value = pieces[index][..end].trim_end_matches(is_separator);
        let first = value.split(|c| is_separator(c) && c != '.').next().unwrap_or(value);
        (&pieces[index - 1][key_start(index - 1)..], if first.parse::<f64>().is_ok() { first } else { value })
    };
    (1..pieces.len()).map(pair).filter(|(key, value)| !key.is_empty() && !value.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_joins_its_letters_and_a_stamp_is_dropped() {
        let keys = |name| Vec::from_iter(words(name).into_iter().map(|word| word.key)).join(" ");
        assert_eq!(keys("Heron-30B+cuda-13.1+conc_32"), "heron 30b cuda13.1 conc32");
        assert_eq!(keys("chat.k.3.t0.7--x-20260304-100000"), "chat k.3 t0.7 x");
        assert_eq!(keys("run 2026-03-04 é"), "run 20260304 é");
        assert_eq!(
            ["k.3", "4qps", "a1b"].map(|it| Word::new(it).mark().map(|it| it.1)),
            [Some(3.0), Some(4.0), None]
        );
    }

    #[test]
    fn keys_and_values_are_parted() {
        assert_eq!(
            pairs("model=q_7b_max_concurrency=8_x=y"),
            [("model", "q_7b"), ("max_concurrency", "8"), ("x", "y")]
        );
        assert_eq!(pairs("SERVE--max_num_seqs=32-BENCH--top_k=5"), [("max_num_seqs", "32"), ("top_k", "5")]);
        assert_eq!(loose_words("top_k=5-k=3-c8"), ["k=3", "c8"].map(Word::new));
    }
}
