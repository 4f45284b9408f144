//! The fields of an observation, with the names and units that engines and people give them.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::quantity::{Measure, Quantity, Unit};
use crate::dataset::Segment;
use crate::dataset::settings::{Setting, is_total};
use crate::dataset::words::folded;

/// Lists each field with its own name and then its aliases, best first. Those after a `|` are loose: they
/// sometimes mean something else.
macro_rules! fields {
    ($($field:ident $names:literal,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) enum Field { $($field),+ }

        /// In the order in which they are written.
        pub(crate) const FIELDS: [Field; [$($names),+].len()] = [$(Field::$field),+];

        impl Field {
            fn names(self) -> &'static str {
                match self { $(Self::$field => $names),+ }
            }
        }
    };
}

fields! {
    Config "config configuration config_name",
    Drafter "drafter",
    Group "group",
    Prompt "prompt prompt_id prompt_idx prompt_index question_id prompt_hash prompt_name sample_id | custom_id id task_name",
    Workload "workload category task | dataset subset domain source benchmark",
    Run "run run_id",
    Request "request request_id",
    Date "date timestamp datetime | created created_utc utc",
    Segment "segment",
    Depth "depth draft_depth n_max draft_max spec_draft_n_max num_speculative_tokens num_spec_tokens
           max_draft_len draft_length | mtp_k spec_k k",
    Rounds "rounds num_rounds num_drafts num_drafts_total num_spec_steps spec_verify_ct verify_steps draft_rounds
            spec_decode_num_drafts | verify_ct verification_steps draft_batches drafts",
    Drafted "drafted drafted_tokens draft_tokens draft_n n_drafted num_draft_tokens num_draft_tokens_total
             total_draft_tokens spec_num_proposed_drafts spec_proposed_drafts spec_draft_token_num
             spec_decode_draft_tokens | proposed_tokens proposed_drafts num_proposed_drafts draft_token_num",
    Accepted "accepted accepted_tokens draft_n_accepted n_accept n_accepted num_accepted_tokens
              num_accepted_tokens_total num_accepted_draft_tokens total_accepted_draft_tokens
              spec_num_correct_drafts spec_accepted_drafts spec_accept_token_num spec_decode_accepted_tokens
              | accepted_drafts num_correct_drafts accept_token_num",
    Verified "verified num_verified_draft_tokens spec_decode_verified_tokens",
    TokensPerRound "tokens_per_round mean_acceptance_length acceptance_length accept_length accept_len mean_accept_len
                    mean_accept_length spec_accept_length avg_spec_accept_length spec_decode_acceptance_length",
    AcceptLengths "accept_lengths",
    AcceptanceRate "acceptance_rate accept_rate draft_acceptance_rate spec_accept_rate acceptance_pct accept_pct
                    acceptance_rate_pct acceptance_percent spec_decode_acceptance_rate | acceptance",
    PerPosition "per_position accepted_per_position num_accepted_tokens_per_pos",
    PromptTokens "prompt_tokens input_tokens num_prompt_tokens num_input_tokens prompt_len input_len prompt_n",
    CachedTokens "cached_tokens num_cached_tokens cache_n",
    OutputTokens "output_tokens completion_tokens generated_tokens num_output_tokens predicted_n",
    ReasoningTokens "reasoning_tokens thinking_tokens",
    MaxTokens "max_tokens max_new_tokens max_completion_tokens n_predict | requested_output_tokens",
    Batch "batch batch_size | max_concurrency concurrency users num_users concurrent_users clients",
    DecodeS "decode_s decode_seconds decode_time_s decode_latency_s decode_ms decode_time_ms decode_latency_ms
             predicted_ms",
    TpotMs "tpot_ms tpot_s predicted_per_token_ms",
    DecodeTokensPerS "decode_tokens_per_s decode_tokens_per_second decode_tok_s decode_tps predicted_per_second
                     decode_tok_s_mean mean_decode_tok_s | tok_s tok_per_s tokens_per_s tokens_per_sec tokens_per_second tps",
    TtftS "ttft_s ttft_seconds ttft_ms time_to_first_token_s time_to_first_token_ms",
    E2eS "e2e_s e2e_seconds e2e_ms e2el_ms e2e_latency_s e2e_latency_ms | latency_s latency_ms",
    RoundMs "round_ms",
    Events "events",
    Covers "covers",
    Sequence "sequence",
    Basis "basis",
    Estimated "estimated",
    Simulated "simulated",
    Flags "flags",
    TimeOfDay "start_time_of_day",
    StartUnixS "start_unix_s",
    OutputHash "output_hash out_hash output_sha256 response_hash",
}

/// What a harness may put before the name of a draft count, folded: `mtp_accepted` is `accepted`.
const PREFIXES: [&str; 9] = ["", "specdecode", "spec", "mtp", "dflash", "eagle", "eagle3", "ngram", "draft"];

/// The words for each segment, in a `segment` column or in the name of a count.
pub(super) const SEGMENT_WORDS: [(&str, Segment); 5] = [
    ("reasoning", Segment::Reasoning),
    ("thinking", Segment::Reasoning),
    ("think", Segment::Reasoning),
    ("answer", Segment::Answer),
    ("content", Segment::Answer),
];

/// What a field's cells hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Text,
    Count,
    /// A number that never reaches a thousand.
    Small,
    Real,
}

/// How the values of a batch's requests become one.
#[derive(Clone, Copy)]
pub(crate) enum Merge {
    Agree,
    Mean,
    Sum,
}

impl Field {
    pub fn name(self) -> &'static str {
        self.names().split(' ').next().unwrap_or_default()
    }

    /// Its own name, and the aliases that never mean anything else.
    pub fn sure_names(self) -> impl Iterator<Item = &'static str> {
        self.names().split_whitespace().take_while(|&name| name != "|")
    }

    pub fn kind(self) -> Kind {
        use Field::*;
        match self {
            Rounds | Drafted | Accepted | Verified | PromptTokens | CachedTokens | OutputTokens
            | ReasoningTokens | MaxTokens | Batch | Events | Sequence => Kind::Count,
            Depth | TokensPerRound | AcceptanceRate => Kind::Small,
            DecodeS | TpotMs | DecodeTokensPerS | TtftS | E2eS | RoundMs | StartUnixS => Kind::Real,
            _ => Kind::Text,
        }
    }

    /// Two columns may well name a row in two ways, but cannot give it two counts.
    pub fn is_label(self) -> bool {
        self <= Self::Date
    }

    pub fn is_draft_count(self) -> bool {
        matches!(self, Self::Rounds | Self::Drafted | Self::Accepted | Self::AcceptLengths)
    }

    /// Whether one value may hold for many requests, so that an object can state it for all those inside it.
    pub fn is_shared(self) -> bool {
        self.is_label() || matches!(self, Self::Depth | Self::Batch | Self::MaxTokens | Self::Simulated)
    }

    /// Whether it says how much was drafted or accepted.
    pub fn is_outcome(self) -> bool {
        self.is_draft_count()
            || matches!(self, Self::TokensPerRound | Self::AcceptanceRate | Self::PerPosition)
    }

    pub fn is_length_or_time(self) -> bool {
        use Field::*;
        matches!(self, PromptTokens | CachedTokens | OutputTokens | ReasoningTokens)
            || self.kind() == Kind::Real
    }

    pub fn merge(self) -> Merge {
        use Field::*;
        match self {
            Rounds | Drafted | Accepted | Verified | OutputTokens | ReasoningTokens | Events | DecodeS => {
                Merge::Sum
            }
            PromptTokens | CachedTokens => Merge::Mean,
            _ => Merge::Agree,
        }
    }

    /// For a time, how many of its unit make a second.
    pub fn per_second(self) -> Option<f64> {
        match self {
            Self::DecodeS | Self::TtftS | Self::E2eS => Some(1.0),
            Self::TpotMs | Self::RoundMs => Some(1e3),
            _ => None,
        }
    }
}

/// The ranks from here on are of names that were told by their words.
const BY_WORDS: usize = 10_000;

/// One known name of a field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Alias {
    pub field: Field,
    pub name: &'static str,
    /// 0 for the field's own name.
    pub rank: usize,
    /// It is used only where the field has no surer name, and where its values suit the rest of their rows.
    pub is_loose: bool,
    /// For the count of one segment of its row, as in `thinking_accepted`.
    pub segment: Option<Segment>,
}

impl Alias {
    fn all() -> impl Iterator<Item = Self> {
        FIELDS.into_iter().flat_map(|field| {
            let (sure, loose) = field.names().split_once('|').unwrap_or((field.names(), ""));
            let names =
                |list: &'static str, is_loose| list.split_whitespace().map(move |name| (name, is_loose));
            let names = names(sure, false).chain(names(loose, true));
            names.zip(0..).map(move |((name, is_loose), rank)| Self {
                field,
                name,
                rank,
                is_loose,
                segment: None,
            })
        })
    }

    pub fn find(header: &str) -> Option<Self> {
        Self::of_whole(header).or_else(|| Self::of_segment(header)).or_else(|| Self::of_words(header))
    }

    fn of_words(header: &str) -> Option<Self> {
        let count = || Self::of_whole(super::spelling::field(header)?).map(|own| Self::guessed(own.field));
        count().or_else(|| Self::of_measure(header))
    }

    /// A request's own length, time or speed, where the name has its unit.
    fn of_measure(header: &str) -> Option<Self> {
        let is_plain = |it: &Measure| {
            it.whose.is_empty() && !it.is_of_many() && !is_total(header) && Setting::find(header).is_none()
        };
        let measure = Measure::named(header, None).filter(is_plain)?;
        let name = match (measure.quantity, measure.unit) {
            (Quantity::Speed, Some(Unit::TokensPerS)) if measure.is_of_decoding => "decode_tokens_per_s",
            (Quantity::Speed, Some(Unit::TokensPerS)) => "tok_s",
            (Quantity::TokenTime, Some(Unit::MsPerToken)) => "tpot_ms",
            (Quantity::TokenTime, Some(Unit::SPerToken)) => "tpot_s",
            (Quantity::DecodeTime, Some(Unit::Ms)) => "decode_ms",
            (Quantity::DecodeTime, Some(Unit::S)) => "decode_s",
            (Quantity::WholeTime, Some(Unit::Ms)) => "e2e_ms",
            (Quantity::WholeTime, Some(Unit::S)) => "e2e_s",
            (Quantity::FirstToken, Some(Unit::Ms)) => "ttft_ms",
            (Quantity::FirstToken, Some(Unit::S)) => "ttft_s",
            (Quantity::OutputTokens, None) => "output_tokens",
            _ => return None,
        };
        Some(Self { rank: BY_WORDS + measure.rank, is_loose: true, ..Self::of_whole(name)? })
    }

    /// Whether a list has its name, and not only its words.
    pub fn is_listed(self) -> bool {
        self.rank < BY_WORDS
    }

    /// For a name that is in no list.
    pub(super) fn guessed(field: Field) -> Self {
        Self { field, name: field.name(), rank: usize::MAX, is_loose: true, segment: None }
    }

    fn of_segment(header: &str) -> Option<Self> {
        let name = Some(folded(header)).filter(|_| !header.contains('%'))?;
        SEGMENT_WORDS.iter().find_map(|&(word, segment)| {
            let alias = Self::of_whole(name.strip_prefix(word).or(name.strip_suffix(word))?)?;
            matches!(alias.field, Field::Rounds | Field::Drafted | Field::Accepted).then_some(Self {
                is_loose: true,
                segment: Some(segment),
                ..alias
            })
        })
    }

    fn of_whole(header: &str) -> Option<Self> {
        static KNOWN: LazyLock<HashMap<String, Alias>> =
            LazyLock::new(|| Alias::all().map(|alias| (folded(alias.name), alias)).collect());
        let name = folded(header);
        if header.contains('%') && name.starts_with("accept") && !name.contains(|c: char| c.is_ascii_digit())
        {
            // `Accepted (%)` is no count.
            return KNOWN.get("acceptpct").copied();
        }
        KNOWN.get(&name).copied().or_else(|| {
            // A counter may keep its Prometheus name, as in `vllm:spec_decode_num_drafts_total`.
            let name = header.rsplit_once(':').map_or(name, |(_, series)| folded(series));
            let name = name.strip_suffix("total").unwrap_or(&name);
            let mut bare = PREFIXES.iter().filter_map(|prefix| KNOWN.get(name.strip_prefix(prefix)?));
            let alias = bare.find(|alias| alias.field.is_draft_count())?;
            Some(Self { rank: KNOWN.len(), is_loose: true, ..*alias })
        })
    }

    /// What a value under this name is divided by to be in the field's unit.
    pub fn divisor(self) -> f64 {
        let percent = ["_pct", "_percent", "spec_decode_acceptance_rate"];
        match self.field.per_second() {
            Some(ours) => (if self.name.ends_with("_ms") { 1e3 } else { 1.0 }) / ours,
            None if percent.iter().any(|end| self.name.ends_with(end)) => 100.0,
            None => 1.0,
        }
    }
}

/// Whether rows with these fields count their accepted tokens.
pub(crate) fn are_counts(fields: &[Field]) -> bool {
    use Field::*;
    let any = |wanted: &[Field]| wanted.iter().any(|field| fields.contains(field));
    any(&[AcceptLengths])
        || (any(&[Accepted, PerPosition]) && any(&[Rounds, Drafted, Depth, OutputTokens, DecodeS]))
}

pub(crate) fn have_speed(fields: &[Field]) -> bool {
    fields.iter().any(|field| matches!(field, Field::DecodeS | Field::TpotMs | Field::DecodeTokensPerS))
}

/// Whether rows with these fields could be measurements.
pub(crate) fn suffice(fields: &[Field]) -> bool {
    use Field::*;
    let any = |wanted: &[Field]| wanted.iter().any(|field| fields.contains(field));
    are_counts(fields)
        || any(&[TokensPerRound, AcceptanceRate])
        || (any(&[Rounds]) && any(&[OutputTokens]))
        || (any(&[Drafted, Depth]) && have_speed(fields))
        || (any(&[Flags]) && any(&[Config]))
}

/// Whether rows with these fields could say what a server is asked for.
pub(crate) fn describe_traffic(fields: &[Field]) -> bool {
    fields.iter().any(|field| matches!(field, Field::PromptTokens | Field::ReasoningTokens | Field::Workload))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_belongs_to_two_fields() {
        for alias in Alias::all() {
            assert_eq!(Alias::find(alias.name), Some(alias));
        }
    }

    #[test]
    fn a_header_gives_its_unit() {
        let read = |header| Alias::find(header).map(|alias| (alias.field, alias.divisor()));
        assert_eq!(read("TPOT (ms)"), Some((Field::TpotMs, 1.0)));
        assert_eq!(read("TTFT [ms]"), Some((Field::TtftS, 1000.0)));
        assert_eq!(read("Accepted %"), Some((Field::AcceptanceRate, 100.0)));
        assert_eq!(read("ttft"), None);
    }

    #[test]
    fn only_a_draft_count_may_have_a_prefix() {
        let read = |header| Alias::find(header).map(|alias| alias.field);
        assert_eq!(read("mtp_accepted"), Some(Field::Accepted));
        assert_eq!(read("llamacpp:spec_decode_num_draft_tokens_total"), Some(Field::Drafted));
        assert_eq!(["draft_batch", "tokens_total", "spec_config"].map(read), [None; 3]);
    }
}
