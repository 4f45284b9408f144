//! The part that a label's name gives it, and the number that its value stands for.

use crate::dataset::settings::{self, Setting};
use crate::dataset::words::{folded, has_only_words, has_word};
use crate::load::schema::columns::TAG_PREFIX;
use crate::load::schema::fields::{Alias, Field, Kind};
use crate::load::schema::figure::leading_number;
use crate::load::schema::level::{self, DEEPEST};
use crate::load::schema::quantity::{Measure, Quantity};
use crate::load::schema::words::says_baseline;

/// The name of a column of an object's keys, where nothing says what they are.
pub(super) const KEYS: &str = "(keys)";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Arm,
    Depth,
    Users,
    PromptTokens,
    OutputTokens,
    Prompt,
    Workload,
    Repeat,
    /// Arms are compared only where they share it.
    Condition,
    /// It goes on under its own name.
    Kept,
    Unused,
}

pub(super) fn names_a_kind_of_prompt(label: &str) -> bool {
    const KINDS: &str = "code coding prose chat math story sql json essay poem writing summary summarize summarization \
                         translation qa rag reasoning creative human humaneval mbpp gsm mmlu sharegpt alpaca";
    has_word(label, KINDS)
}

/// `k` for `config.k`. What lies deeper describes some part of the run, and keeps its whole name.
pub(super) fn own_name(name: &str) -> &str {
    let name = name.trim_start_matches(TAG_PREFIX);
    match name.split_once('.') {
        _ if name.starts_with(KEYS) => "",
        Some((_, own)) if !name.contains(' ') && !own.contains('.') => own,
        _ => name,
    }
}

pub(super) fn by_name(name: &str) -> Option<Role> {
    const FILLERS: &str = "n num number of size len length tokens token tok toks max idx index id no count approx target mean avg";
    let name = own_name(name);
    // `np=4` is a value, and no name.
    let has_number = name.contains(|c: char| c.is_ascii_digit());
    let is = |words: &str| {
        !has_number && has_word(name, words) && has_only_words(name, &format!("{words} {FILLERS}"))
    };
    let listed = Alias::find(name).filter(|it| it.is_listed()).map(|it| it.field);
    Some(match (listed, Setting::find(name).map(|it| it.role)) {
        (Some(Field::Config), _) => Role::Arm,
        (Some(Field::Depth), _) => Role::Depth,
        (Some(Field::Batch), _) => Role::Users,
        (Some(Field::PromptTokens), _) => Role::PromptTokens,
        (Some(Field::Prompt), _) => Role::Prompt,
        (Some(Field::Workload), _) => Role::Workload,
        (Some(Field::Run), _) | (_, Some(settings::Role::Repeat)) => Role::Repeat,
        (Some(Field::MaxTokens), _) => Role::OutputTokens,
        (Some(Field::Drafter), _) => return None,
        _ if is("ctx context input isl in pp")
            || (is("ctx context depth") && has_word(name, "ctx context"))
            || (is("prompt") && has_word(name, "size len length tokens tok")) =>
        {
            Role::PromptTokens
        }
        _ if Measure::named(name, None).is_some_and(|it| it.quantity == Quantity::OutputTokens) => {
            Role::OutputTokens
        }
        (Some(field), _)
            if field.kind() == Kind::Real
                || matches!(
                    field,
                    Field::TokensPerRound
                        | Field::AcceptanceRate
                        | Field::Accepted
                        | Field::Drafted
                        | Field::Rounds
                ) =>
        {
            return None;
        }
        (Some(_), _) | (_, Some(settings::Role::Load | settings::Role::Figure)) => Role::Kept,
        (_, Some(settings::Role::Condition | settings::Role::Thinking)) => Role::Condition,
        _ if ["temp", "t"].contains(&&*folded(name)) => Role::Condition,
        _ if is("gamma γ k nmax lookahead")
            || (is("draft spec speculative mtp depth steps") && folded(name) != "steps") =>
        {
            Role::Depth
        }
        _ if is("concurrency concurrent conc c parallel np streams slots bs batch users") => Role::Users,
        _ if is("prompt question sample example idx index uid item") => Role::Prompt,
        _ if is("run trial rep repeat seed iteration iter attempt pass") => Role::Repeat,
        _ => return None,
    })
}

/// Whether an output length is the one asked for, and not the one reached.
pub(super) fn names_a_limit(name: &str) -> bool {
    has_word(name, "max predict requested")
}

pub(super) fn names_output(name: &str) -> bool {
    by_name(name) == Some(Role::OutputTokens)
}

/// Whether a column of numbers under this name is a setting, and no result.
pub(super) fn names_a_setting(name: &str) -> bool {
    let is_figure = Setting::find(name).is_some_and(|it| it.role == settings::Role::Figure)
        && Measure::named(name, None).is_some();
    by_name(name).is_some_and(|role| role != Role::OutputTokens)
        && !is_figure
        && Alias::find(name).is_none_or(|it| !it.field.is_length_or_time() || it.field == Field::PromptTokens)
}

/// The number that a label stands for in a role.
pub(super) fn number(role: Role, label: &str) -> Option<f64> {
    let bare = || {
        let (digits, rest) = leading_number(label.trim_start_matches(['~', '≈']))?;
        let value: f64 = digits.replace(',', "").parse().ok()?;
        match rest.chars().next() {
            Some('k' | 'K') if matches!(role, Role::PromptTokens | Role::OutputTokens) => {
                Some(1024.0 * value)
            }
            None | Some(' ') => Some(value),
            Some(_) => None,
        }
    };
    match role {
        Role::Depth if says_baseline(label) => Some(0.0),
        Role::Depth => bare().or_else(|| level::depth(label)).filter(|&it| it <= DEEPEST),
        Role::Users => bare().or_else(|| level::users(label)).filter(|it| it.fract() == 0.0),
        Role::PromptTokens => bare().or_else(|| level::prompt_tokens(label)),
        _ => bare(),
    }
}
