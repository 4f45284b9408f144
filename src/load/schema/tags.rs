//! Which columns a reader hands to the plan as tags. The plan decides which of those may be shown.

use std::collections::BTreeSet;

use super::fields::Alias;
use super::labels::reads_as_label;
use super::text::{is_gap, is_prose, names_private, names_text, truth};
use crate::dataset::settings::is_known;
use crate::dataset::words::has_word;

/// A name with one of these is a secret's or a command's, whatever else it says.
const SECRET_WORDS: &str = "apikey argv auth authorization bearer cmd cmdline command cookie credential credentials \
    passphrase passwd password pwd secret";
/// Among so many rows, a column that has a new value on most is no setting. It would only take memory.
const MANY_ROWS: usize = 200;

/// Which of a column's values are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Keeps {
    /// It is marked as a tag.
    All,
    Short,
    /// Its name would be that of a text or a secret, if it held words.
    Numbers,
}

impl Keeps {
    /// For a column that nobody marked or named, by its first values. `None` keeps nothing.
    pub fn of(name: &str, values: &[&str], is_of_totals: bool) -> Option<Self> {
        // `thinking` may hold the thoughts, or only whether there were any.
        let are_switches = !values.is_empty() && values.iter().all(|value| is_switch(value));
        let has_words = values.iter().any(|value| !is_figure(value));
        let is_private = (names_text(name) || has_word(name, SECRET_WORDS)) && !are_switches
            || names_private(name) && has_words;
        let is_unknown = !is_of_totals && !is_known(name) && Alias::find(name).is_none();
        let is_too_varied =
            || values.len() >= MANY_ROWS && 2 * BTreeSet::from_iter(values).len() > values.len();
        if is_private || values.iter().any(|value| is_prose(value)) || (is_unknown && is_too_varied()) {
            return None;
        }
        Some(if names_private(name) { Self::Numbers } else { Self::Short })
    }

    pub fn holds(self, value: &str) -> bool {
        match self {
            Self::All => true,
            Self::Short => !is_prose(value),
            Self::Numbers => is_figure(value),
        }
    }
}

/// Whether a lone value in JSON may be a setting.
pub(crate) fn looks_like_setting(name: &str, value: &str) -> bool {
    const PRIVATE: &str = "key secret password token auth host hostname port dir file cmd command";
    let is_text = names_text(name) || (name.split('_').any(names_text) && value.parse::<f64>().is_err());
    value.len() <= 80
        && (reads_as_label(value) || !value.contains(' ') && !value.contains("://"))
        && !(is_text || names_private(name) || has_word(name, PRIVATE) || has_word(name, SECRET_WORDS))
}

fn is_switch(value: &str) -> bool {
    truth(value).is_some() || ["on", "off"].iter().any(|word| word.eq_ignore_ascii_case(value))
}

/// A number, a switch or a gap.
fn is_figure(value: &str) -> bool {
    is_switch(value) || is_gap(value) || value.replace(',', ".").parse::<f64>().is_ok()
}
