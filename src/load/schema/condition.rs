//! A condition of `--where`, such as `prompt_tokens>=8k`.

use std::cmp::Ordering;

use crate::dataset::natural_order;

type Test = fn(Ordering) -> bool;

/// Longer signs first, so that `>=` is not read as `>`.
const SIGNS: [(&str, Test); 7] = [
    (">=", Ordering::is_ge),
    ("<=", Ordering::is_le),
    ("!=", Ordering::is_eq),
    ("==", Ordering::is_eq),
    ("=", Ordering::is_eq),
    (">", Ordering::is_gt),
    ("<", Ordering::is_lt),
];

#[derive(Clone, Debug)]
pub(crate) struct Condition {
    pub key: String,
    /// The text after the sign, whole and then split at commas.
    pub wanted: Vec<Wanted>,
    holds: Test,
    is_negated: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Wanted {
    pub text: String,
    pub number: Option<f64>,
}

/// What a row holds under a condition's key. It has neither if it lacks the key.
#[derive(Clone, Copy, Default)]
pub(crate) struct Held<'a> {
    pub text: Option<&'a str>,
    pub number: Option<f64>,
}

impl Condition {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        const MALFORMED: &str =
            "expected a key, a sign and a value, as in `workload=code` or `prompt_tokens>=8000`";
        let (key, rest) = text.split_at(text.find(['<', '>', '=', '!']).ok_or(MALFORMED)?);
        let &(sign, holds) = SIGNS.iter().find(|(sign, _)| rest.starts_with(sign)).ok_or(MALFORMED)?;
        let value = rest[sign.len()..].trim();
        if key.trim().is_empty() || value.is_empty() {
            return Err(MALFORMED);
        }
        let is_equality = !sign.starts_with(['<', '>']);
        let parts = value.split(',').filter(|_| is_equality).map(str::trim);
        let wanted =
            [value].into_iter().chain(parts).map(|part| Wanted { text: part.into(), number: number(part) });
        Ok(Self { key: key.trim().into(), wanted: wanted.collect(), holds, is_negated: sign == "!=" })
    }

    /// A row without the key passes only `!=`.
    pub fn passes(&self, held: Held) -> bool {
        self.wanted.iter().any(|wanted| self.compares(held, wanted)) != self.is_negated
    }

    pub fn compares(&self, held: Held, wanted: &Wanted) -> bool {
        // Python writes `True`, and JSON `true`.
        let is_truth = |text: &str| ["true", "false"].iter().any(|word| word.eq_ignore_ascii_case(text));
        let order = match (held.number.zip(wanted.number), held.text) {
            (Some((have, want)), _) => have.partial_cmp(&want),
            (_, Some(text)) if is_truth(text) && text.eq_ignore_ascii_case(&wanted.text) => {
                Some(Ordering::Equal)
            }
            (_, text) => text.map(|text| natural_order(text, &wanted.text)),
        };
        order.is_some_and(self.holds)
    }
}

/// Also `90%`, and `8k` for 8,000.
pub(crate) fn number(text: &str) -> Option<f64> {
    let scaled = |suffix, factor: f64| Some(text.strip_suffix(suffix)?.parse::<f64>().ok()? * factor);
    text.parse().ok().or_else(|| scaled('%', 0.01)).or_else(|| scaled('k', 1000.0)).filter(|x| x.is_finite())
}
