//! The names under which harnesses store counts, and a look at the keys in a file's head.

use foldhash::HashSet;

use crate::dataset::words::folded;
use crate::load::record::{Json, Record};

/// A harness may put the drafter's name before a count's.
const PREFIXES: [&str; 9] =
    ["", "spec_decode_", "spec_", "mtp_", "dflash_", "eagle_", "eagle3_", "ngram_", "draft_"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Count {
    Rounds,
    Drafted,
    Accepted,
    /// Tokens a round with the bonus token: a list with one for each round, or their mean.
    Lengths,
}

impl Count {
    const ALL: [Self; 4] = [Self::Rounds, Self::Drafted, Self::Accepted, Self::Lengths];

    pub fn column(self) -> &'static str {
        match self {
            Self::Rounds => "rounds",
            Self::Drafted => "drafted",
            Self::Accepted => "accepted",
            Self::Lengths => "tokens_per_round",
        }
    }

    pub fn of_column(ours: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|count| folded(count.column()) == folded(ours))
    }

    fn names(self) -> &'static str {
        match self {
            Self::Rounds => {
                "rounds num_drafts drafts draft_batches num_spec_steps verify_ct verification_steps"
            }
            Self::Drafted => {
                "drafted drafted_tokens draft_tokens num_draft_tokens total_draft_tokens draft_n n_drafted \
                 proposed_tokens proposed_drafts num_proposed_drafts draft_token_num"
            }
            Self::Accepted => {
                "accepted accepted_tokens num_accepted_tokens num_accepted_draft_tokens draft_n_accepted n_accept \
                 total_accepted_draft_tokens n_accepted accepted_drafts num_correct_drafts accept_token_num"
            }
            Self::Lengths => "accept_lengths",
        }
    }

    pub fn is_named(self, key: &str) -> bool {
        let key = key.rsplit(':').next().unwrap_or(key);
        let key = key.strip_suffix("_total").unwrap_or(key);
        let mut bare = PREFIXES.iter().filter_map(|prefix| key.strip_prefix(prefix));
        bare.any(|bare| self.names().split(' ').any(|name| name == bare))
    }
}

/// The count keys, with those that `--column` names by a key or a dotted path.
pub(super) struct Keys<'a>(Vec<(Count, &'a str)>);

impl<'a> Keys<'a> {
    pub fn new(columns: &'a [(String, String)]) -> Self {
        Self(
            columns
                .iter()
                .filter_map(|(ours, theirs)| Some((Count::of_column(ours)?, theirs.as_str())))
                .collect(),
        )
    }

    pub fn mapped(&self) -> &[(Count, &'a str)] {
        &self.0
    }

    fn is_mapped(&self, count: Count, key: &str) -> bool {
        self.0.iter().any(|&(ours, path)| ours == count && path.rsplit('.').next() == Some(key))
    }

    /// Whether an object with this key may be a measurement.
    pub fn marks(&self, key: &str) -> bool {
        let is_outcome = |count: Count| count.is_named(key) || self.is_mapped(count, key);
        is_outcome(Count::Accepted) || is_outcome(Count::Lengths) || self.is_mapped(Count::Rounds, key)
    }

    /// The key and value of a count. A mapped key wins over a known one.
    pub fn find<'r, 'j>(&self, record: &'r Record<'j>, count: Count) -> Option<(&'r str, Json<'j>)> {
        let known = || record.entries().find(|(key, value)| !value.is_null() && count.is_named(key));
        record.entries().find(|(key, _)| self.is_mapped(count, key)).or_else(known)
    }
}

/// The keys in JSON that may be cut short, each with the number of objects around it.
pub(super) fn outline(head: &str) -> Vec<(usize, &str)> {
    let (mut keys, mut depth, mut start, mut escaped) = (HashSet::default(), 0usize, None, false);
    for (at, byte) in head.bytes().enumerate() {
        match (start, byte) {
            (Some(_), _) if escaped => escaped = false,
            (Some(_), b'\\') => escaped = true,
            (Some(from), b'"') => {
                keys.extend(head[at + 1..].trim_start().starts_with(':').then(|| (depth, &head[from..at])));
                start = None;
            }
            (None, b'"') => start = Some(at + 1),
            (None, b'{') => depth += 1,
            (None, b'}') => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    let mut keys = Vec::from_iter(keys);
    keys.sort_unstable();
    keys
}
