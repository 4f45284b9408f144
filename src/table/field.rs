//! The columns of the table format, and the names that engines and people give them.

use std::sync::LazyLock;

use foldhash::HashMap;

use crate::dataset::words::folded;

/// Lists each field with its own name and then its aliases, best first.
macro_rules! fields {
    ($($field:ident $names:literal,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(super) enum Field { $($field),+ }

        /// In the order in which they are written.
        pub(super) const FIELDS: [Field; [$($names),+].len()] = [$(Field::$field),+];

        impl Field {
            fn names(self) -> impl Iterator<Item = &'static str> {
                match self { $(Self::$field => $names),+ }.split_whitespace()
            }
        }
    };
}

fields! {
    Config "config configuration config_name",
    Drafter "drafter",
    Group "group",
    Prompt "prompt prompt_id prompt_idx prompt_index question_id prompt_hash prompt_name sample_id",
    Workload "workload category task",
    Run "run run_id",
    Request "request request_id",
    Date "date timestamp datetime",
    Segment "segment",
    Depth "depth draft_depth n_max draft_max spec_draft_n_max num_speculative_tokens num_spec_tokens
           max_draft_len draft_length",
    Rounds "rounds num_rounds num_drafts num_drafts_total num_spec_steps spec_verify_ct verify_steps
            spec_decode_num_drafts",
    Drafted "drafted drafted_tokens draft_tokens draft_n n_drafted num_draft_tokens num_draft_tokens_total
             total_draft_tokens spec_num_proposed_drafts spec_proposed_drafts spec_draft_token_num
             spec_decode_draft_tokens",
    Accepted "accepted accepted_tokens draft_n_accepted n_accept n_accepted num_accepted_tokens
              num_accepted_tokens_total num_accepted_draft_tokens total_accepted_draft_tokens
              spec_num_correct_drafts spec_accepted_drafts spec_accept_token_num spec_decode_accepted_tokens",
    Verified "verified num_verified_draft_tokens spec_decode_verified_tokens",
    TokensPerRound "tokens_per_round mean_acceptance_length acceptance_length accept_length accept_len
                    spec_accept_length avg_spec_accept_length spec_decode_acceptance_length",
    AcceptanceRate "acceptance_rate accept_rate draft_acceptance_rate spec_accept_rate acceptance_pct accept_pct
                    acceptance_rate_pct acceptance_percent spec_decode_acceptance_rate",
    PerPosition "per_position accepted_per_position num_accepted_tokens_per_pos",
    PromptTokens "prompt_tokens input_tokens num_prompt_tokens num_input_tokens prompt_len input_len prompt_n",
    CachedTokens "cached_tokens num_cached_tokens cache_n",
    OutputTokens "output_tokens completion_tokens generated_tokens num_output_tokens predicted_n",
    ReasoningTokens "reasoning_tokens thinking_tokens",
    MaxTokens "max_tokens max_new_tokens max_completion_tokens n_predict",
    Batch "batch batch_size",
    DecodeS "decode_s decode_seconds decode_time_s decode_ms decode_time_ms predicted_ms",
    TpotMs "tpot_ms tpot_s predicted_per_token_ms",
    DecodeTokensPerS "decode_tokens_per_s decode_tokens_per_second decode_tok_s decode_tps predicted_per_second",
    TtftS "ttft_s ttft_seconds ttft_ms",
    E2eS "e2e_s e2e_seconds e2e_ms e2el_ms e2e_latency_s e2e_latency_ms",
    RoundMs "round_ms",
    Events "events",
    Covers "covers",
    Sequence "sequence",
    Basis "basis",
    Estimated "estimated",
    Simulated "simulated",
    Flags "flags",
}

/// What a field's cells hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Text,
    Count,
    /// A number that never reaches a thousand.
    Small,
    Real,
}

impl Field {
    pub fn name(self) -> &'static str {
        self.names().next().unwrap_or_default()
    }

    pub fn kind(self) -> Kind {
        use Field::*;
        match self {
            Rounds | Drafted | Accepted | Verified | PromptTokens | CachedTokens | OutputTokens
            | ReasoningTokens | MaxTokens | Batch | Events | Sequence => Kind::Count,
            Depth | TokensPerRound | AcceptanceRate => Kind::Small,
            DecodeS | TpotMs | DecodeTokensPerS | TtftS | E2eS | RoundMs => Kind::Real,
            _ => Kind::Text,
        }
    }

    /// Two columns may well name a row in two ways, but cannot give it two counts.
    pub fn is_label(self) -> bool {
        self <= Self::Date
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

/// One known name of a field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Alias {
    pub field: Field,
    pub name: &'static str,
    /// 0 for the field's own name.
    pub rank: usize,
}

impl Alias {
    pub fn all() -> impl Iterator<Item = Self> {
        FIELDS
            .into_iter()
            .flat_map(|field| field.names().zip(0..).map(move |(name, rank)| Self { field, name, rank }))
    }

    pub fn find(header: &str) -> Option<Self> {
        static KNOWN: LazyLock<HashMap<String, Alias>> =
            LazyLock::new(|| Alias::all().map(|alias| (folded(alias.name), alias)).collect());
        let name = if header.contains('%') && folded(header).starts_with("accept") {
            // `Accepted (%)` is no count.
            "acceptpct".into()
        } else {
            folded(header)
        };
        KNOWN.get(&name).copied()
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
}
