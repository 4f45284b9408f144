//! Which columns of a table are kept as tags. No list of forbidden names can be whole, so words are kept only where
//! they look like a setting.

use std::collections::BTreeSet;

use super::fields::Alias;
use super::settings::{Setting, has_word};
use super::text::{is_gap, is_mail_address, is_prose, looks_private, names_private, names_text, truth};

/// A name with one of these words is that of a setting, or of a kind of prompt.
const SETTING_WORDS: &str = "algo algorithm arch architecture arm attention attn backend batch bench benchmark branch \
    bucket build cache case category class cluster commit compiler condition config coordinate counts cpu cuda dataset decoding \
    deployment device difficulty domain draft drafter driver dtype engine env environment exp experiment family format \
    framework gpu gpus graph group hardware hash head hw image instance kernel kind kv label lang language level machine method \
    mode model node os phase platform pod policy precision preset profile quant quantisation quantization region release \
    replica rev revision runner runtime sampler sampling scenario scheduler series server set setting setup sha size spec \
    speculation split stage state status strategy style subset suite tag target task tier topic type variant version window \
    workload zone";
/// A name with one of these is a secret's or a command's, whatever else it says.
const SECRET_WORDS: &str = "apikey argv auth authorization bearer cmd cmdline command cookie credential credentials \
    passphrase passwd password pwd secret";
/// How the keys of common services start.
const KEY_STARTS: [&str; 8] = ["sk-", "sk_", "hf_", "ghp_", "github_pat_", "AKIA", "AIza", "eyJ"];
/// A column of an unknown name may hold plain words that come so many times each, on average.
const RECURS: usize = 3;

/// Which of a column's values are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Keeps {
    /// It is marked as a tag.
    All,
    /// draftfit wrote it, or the user named it.
    Short,
    /// Its name is that of a setting.
    Settings,
    /// Its values show it to be kinds of something.
    Kinds,
    Numbers,
}

impl Keeps {
    /// For a column that nobody marked or named, by its first values. `None` keeps nothing.
    pub fn of(name: &str, values: &[&str], is_own: bool) -> Option<Self> {
        // `thinking` may hold the thoughts, or only whether there were any.
        let is_switch = !values.is_empty() && values.iter().all(|value| is_switch(value));
        let has_words = values.iter().any(|value| !is_figure(value));
        let is_private = names_text(name) && !is_switch
            || names_private(name) && has_words
            || has_word(name, SECRET_WORDS) && !is_switch;
        let keeps = match () {
            _ if is_private || values.iter().any(|value| is_prose(value)) => return None,
            _ if is_own => Self::Short,
            _ if names_private(name) => Self::Numbers,
            _ if Setting::find(name).is_some()
                || Alias::find(name).is_some()
                || has_word(name, SETTING_WORDS) =>
            {
                Self::Settings
            }
            _ if has_words && are_kinds(values) => Self::Kinds,
            _ => Self::Numbers,
        };
        // The short replies in a column of replies are replies too.
        (keeps == Self::Numbers || values.iter().filter(|it| !keeps.holds(it)).count() * 4 <= values.len())
            .then_some(keeps)
    }

    pub fn holds(self, value: &str) -> bool {
        match self {
            Self::All => true,
            Self::Short => !is_prose(value),
            Self::Settings => !is_prose(value) && !looks_private(value) && !looks_secret(value),
            Self::Kinds => is_figure(value) || is_plain_word(value),
            Self::Numbers => is_figure(value),
        }
    }
}

/// Whether a lone value in JSON is short and plain enough to keep, and no secret or address.
pub(crate) fn looks_like_setting(name: &str, value: &str) -> bool {
    const PRIVATE: &str = "key secret password token auth host hostname port dir file cmd command";
    let is_text = names_text(name) || (name.split('_').any(names_text) && value.parse::<f64>().is_err());
    value.len() <= 80
        && Keeps::Settings.holds(value)
        && !(is_text || names_private(name) || has_word(name, PRIVATE) || has_word(name, SECRET_WORDS))
}

fn is_switch(value: &str) -> bool {
    truth(value).is_some() || ["on", "off"].iter().any(|word| word.eq_ignore_ascii_case(value))
}

/// A number with its unit, a date, a switch or a gap.
fn is_figure(value: &str) -> bool {
    let letters = || value.chars().filter(|c| c.is_alphabetic()).count();
    let starts_as_number = value.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
    starts_as_number && value.len() <= 40 && letters() <= 3
        || is_switch(value)
        || is_gap(value)
        || value.parse::<f64>().is_ok()
}

fn is_plain_word(value: &str) -> bool {
    value.len() <= 16
        && value
            .bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_.".contains(&byte))
}

fn are_kinds(values: &[&str]) -> bool {
    let distinct = BTreeSet::from_iter(values).len();
    (2..=values.len() / RECURS).contains(&distinct) && values.iter().all(|value| is_plain_word(value))
}

/// A key, a mail address or a command line.
fn looks_secret(value: &str) -> bool {
    value.len() >= 20 && KEY_STARTS.iter().any(|start| value.starts_with(start))
        || value.contains(" --")
        || is_mail_address(value)
}
