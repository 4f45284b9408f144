//! What one label of a table shows by its own name and values, before it is weighed against the others.

use std::collections::BTreeSet;

use super::layout::Dimension;
use super::names::{Role, by_name, names_a_kind_of_prompt, number, own_name};
use crate::dataset::settings::{self, is_incidental};
use crate::dataset::words::{folded, has_only_words, has_word, word_spans};
use crate::load::schema::level;
use crate::load::schema::text::{is_gap, names_private, truth};
use crate::load::schema::words::{is_stamp_or_hash, says_baseline, says_speculation};

/// A label with more values than this names prompts.
pub(super) const MOST_CONDITIONS: usize = 12;

pub(super) const MOST_ARMS: usize = 50;

const ARM_WORDS: &str = "config configuration setting settings setup arm variant method mode drafter drafting strategy algo \
                         algorithm scheme speculation speculator experiment system";

impl Dimension {
    pub fn distinct(&self) -> BTreeSet<&str> {
        self.values.iter().map(String::as_str).collect()
    }

    fn filled(&self) -> impl Iterator<Item = &str> {
        self.distinct().into_iter().filter(|value| !is_gap(value))
    }

    pub fn varies(&self) -> bool {
        self.values.iter().any(|value| *value != self.values[0])
    }

    /// Whether its prompt lengths are a few, and far apart.
    pub fn is_ladder(&self) -> bool {
        level::rungs(self.filled().filter_map(|it| number(Role::PromptTokens, it)).map(|it| it as u32))
            .is_some()
    }

    pub fn is_numeric(&self) -> bool {
        self.filled().all(|value| value.parse::<f64>().is_ok())
    }

    pub fn is_switch(&self) -> bool {
        let is_switch = |value: &str| {
            truth(value).is_some() || ["on", "off", "enabled", "disabled"].contains(&&*folded(value))
        };
        self.distinct().into_iter().all(is_switch)
    }

    pub fn names_kinds_of_prompt(&self) -> bool {
        2 * self.filled().filter(|value| names_a_kind_of_prompt(value)).count() > self.filled().count()
    }

    pub fn is_incidental(&self) -> bool {
        // A script that writes one value on some rows only has not varied it.
        let is_patchy =
            self.filled().count() == 1 && self.distinct().contains("") && self.signs_of_arms() < 2;
        !self.is_leading && (is_incidental(own_name(&self.name)) || is_patchy) || self.is_id()
    }

    /// Its numbers look set, and not measured: few and short.
    pub fn is_set(&self) -> bool {
        self.may_be_set
            && self.distinct().len() <= MOST_CONDITIONS
            && self.filled().all(|value| value.len() <= 4 || value.parse::<u32>().is_ok())
    }

    /// Its name is that of a person, a secret or a model's text.
    pub fn is_private(&self) -> bool {
        // A column called `key` may hold `q4-mtp2` and `q4-mtp3`.
        let names_drafters = self.filled().all(|value| !value.contains(' ') && says_speculation(value));
        names_private(own_name(&self.name)) && !self.is_numeric() && !self.is_switch() && !names_drafters
    }

    /// Its values are time stamps, hashes or the names of files.
    fn is_id(&self) -> bool {
        let is_file = |value: &str| {
            value
                .rsplit_once('.')
                .is_some_and(|(_, ending)| ["log", "json", "jsonl", "csv", "txt"].contains(&ending))
        };
        self.filled().all(|value| is_stamp_or_hash(value) || is_file(value))
    }

    /// Each row has a code of its own, such as `A1` or `B2`.
    pub fn numbers_the_rows(&self) -> bool {
        let is_code = |value: &String| matches!(value.as_bytes(), [b'A'..=b'Z', b'0'..=b'9']);
        self.distinct().len() == self.values.len() && self.values.iter().all(is_code)
    }

    /// How much says that its values are the arms.
    pub fn signs_of_arms(&self) -> usize {
        let name = own_name(&self.name);
        let is_named = has_word(name, ARM_WORDS) && !has_word(name, "think thinking reasoning")
            || says_speculation(name)
            || settings::role(name) == Some(settings::Role::Arm);
        let has_baseline = self.distinct().into_iter().any(says_baseline)
            && (is_named || !self.is_switch() || name.is_empty());
        let has_baseline =
            has_baseline || self.is_in_header && self.filled().any(|value| has_word(value, "before"));
        let drafters = self.filled().filter(|value| says_speculation(value) || level::depth(value).is_some());
        // Among many names, a few may mention a drafter by the way.
        let has_drafter = 4 * drafters.count() >= self.filled().count().max(1);
        let is_model = by_name(name) == Some(Role::Condition);
        let is_measured = self.is_numeric() && !self.is_switch();
        match is_measured || self.distinct().len() > MOST_ARMS || self.is_id() || (is_model && !has_baseline)
        {
            true => 0,
            false => 4 * usize::from(has_baseline) + 2 * usize::from(has_drafter) + usize::from(is_named),
        }
    }

    /// The role that its name or its values state.
    pub fn stated(&self) -> Option<Role> {
        let fits = |role: Role| self.filled().all(|value| number(role, value).is_some());
        let is_marked = |read: fn(&str) -> Option<f64>| {
            self.filled().next().is_some() && self.filled().all(|it| read(it).is_some() && it.len() <= 24)
        };
        let is_bare = |read| {
            is_marked(read) && self.filled().all(|it| !says_speculation(it) && !names_a_kind_of_prompt(it))
        };
        match by_name(&self.name) {
            Some(Role::Depth)
                if !fits(Role::Depth) && has_word(&self.name, "depth") && fits(Role::PromptTokens) =>
            {
                Some(Role::PromptTokens)
            }
            Some(Role::Depth) if self.is_switch() && word_spans(own_name(&self.name)).len() == 1 && says_speculation(&self.name) => None,
            Some(role @ (Role::Depth | Role::Users | Role::PromptTokens | Role::OutputTokens)) => {
                (fits(role)
                    || role == Role::PromptTokens && self.filled().any(|it| number(role, it).is_some()))
                .then_some(role)
            }
            Some(role) => Some(role),
            None if self.is_in_header && is_bare(level::depth) && self.filled().all(|it| word_spans(it).len() <= 3) => Some(Role::Depth),
            None if is_bare(level::prompt_tokens) => Some(Role::PromptTokens),
            // `C1`, `C2` and `C3` are ids, and `56.2 @ C5` is a result.
            None if is_bare(level::users) && self.filled().all(|it| has_only_words(it, "c cc con conc concurrency concurrent u np parallel b bs batch size user users stream streams clients slots"))
                && !self.filled().any(|it| it.len() == 2 && it.ends_with('3') || it.contains('.')) =>
            {
                Some(Role::Users)
            }
            None if self.varies()
                && self.filled().all(|it| {
                    has_only_words(it, "run trial rep repeat seed")
                        && has_word(it, "run trial rep repeat seed")
                }) =>
            {
                Some(Role::Repeat)
            }
            None => None,
        }
    }
}

/// Labels such as `sql/eagle` are two, where the parts are crossed.
pub(super) fn split_up(dimension: Dimension) -> Vec<Dimension> {
    if let Some(both) = models_and_drafters(&dimension) {
        return both.into();
    }
    // A column of workloads with `prose, no speculation` in it has the arms too.
    if dimension.stated() == Some(Role::Workload)
        && dimension.values.iter().any(|it| it.contains(", ") && says_baseline(it))
    {
        let halves = dimension.values.iter().map(|it| it.rsplit_once(", ").unwrap_or((it, "speculation")));
        let (workloads, arms) = halves.map(|(workload, arm)| (workload.to_owned(), arm.to_owned())).unzip();
        return vec![
            Dimension { values: arms, ..Dimension::default() },
            Dimension { values: workloads, ..dimension },
        ];
    }
    let halves = |separator: &str| {
        let pairs =
            Option::<Vec<_>>::from_iter(dimension.values.iter().map(|value| value.split_once(separator)))?;
        let half = |pick: fn(&(&str, &str)) -> String| Dimension {
            name: String::new(),
            values: pairs.iter().map(pick).collect(),
            ..dimension.clone()
        };
        let halves = [half(|it| it.0.trim().into()), half(|it| it.1.trim().into())];
        let [first, second] = halves.each_ref().map(|half| half.distinct().len());
        (first > 1 && second > 1 && 4 * dimension.distinct().len() >= 3 * first * second).then_some(halves)
    };
    let is_open = dimension.stated().is_none_or(|role| role == Role::Workload)
        || dimension.is_leading && by_name(&dimension.name) == Some(Role::Arm);
    match ["/", ", ", "|", " + ", " "].into_iter().filter(|_| is_open).find_map(halves) {
        Some(halves) if halves.iter().any(|half| half.stated().is_some() || half.names_kinds_of_prompt()) => {
            halves.into()
        }
        _ => vec![dimension],
    }
}

/// `heron` beside `heron + draft` is that model's baseline.
fn models_and_drafters(dimension: &Dimension) -> Option<[Dimension; 2]> {
    let (all, halves) = (dimension.distinct(), |value| str::split_once(value, " + "));
    let has_own_baseline = |(model, drafter): (&str, &str)| {
        all.contains(model) && says_speculation(drafter) && !says_speculation(model) && !says_baseline(model)
    };
    let drafting = Vec::from_iter(all.iter().copied().filter_map(halves));
    let is_model = |value: &&str| drafting.iter().any(|(model, _)| model == value);
    if drafting.is_empty()
        || all.len() > MOST_ARMS
        || !all.iter().all(|value| halves(value).map_or(is_model(value), has_own_baseline))
    {
        return None;
    }
    let parts = dimension.values.iter().map(|value| halves(value).unwrap_or((value, "no speculation")));
    let (models, arms) = parts.map(|(model, arm)| (model.to_owned(), arm.to_owned())).unzip();
    Some([
        Dimension { values: arms, ..dimension.clone() },
        Dimension { name: "model".into(), values: models, ..Dimension::default() },
    ])
}
