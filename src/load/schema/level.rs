//! The depth, the load or the prompt length that a label states: `n-max 2`, `np=4`, `16K`.

use super::words::{CONCURRENCY, DEPTH};
use crate::dataset::words::word_spans;

/// No drafter is set deeper, and no ladder of prompts stays below it.
pub(crate) const DEEPEST: f64 = 64.0;

/// A number in a label, with the words beside it in lower case.
struct Number {
    value: f64,
    /// The nearest first.
    before: [String; 2],
    after: String,
    is_glued_to_before: bool,
}

fn numbers(label: &str) -> Vec<Number> {
    let spans = word_spans(label);
    let word = |at: Option<usize>| {
        at.and_then(|at| spans.get(at)).map_or(String::new(), |it| label[it.clone()].to_lowercase())
    };
    let number = |at: usize| {
        Some(Number {
            value: label[spans[at].clone()].parse().ok().filter(|it: &f64| it.is_finite())?,
            before: [1, 2].map(|back| word(at.checked_sub(back))),
            after: word(Some(at + 1)),
            is_glued_to_before: at > 0 && spans[at - 1].end == spans[at].start,
        })
    };
    (0..spans.len()).filter_map(number).collect()
}

/// The one value that the numbers give, unless they give several.
fn only(label: &str, read: impl Fn(&Number) -> Option<f64>) -> Option<f64> {
    let values = Vec::from_iter(numbers(label).iter().filter_map(read));
    values.first().copied().filter(|first| values.iter().all(|it| it == first))
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|it| it == word)
}

pub(crate) fn depth(label: &str) -> Option<f64> {
    only(label, |number| {
        let [near, far] = number.before.each_ref().map(String::as_str);
        let is_marked = match near {
            "max" | "tokens" | "len" | "length" | "steps" => is_in("n draft spec speculative mtp", far),
            "k" => far != "top",
            // `DFlash2` is a version.
            "dflash" => false,
            _ => DEPTH.contains(&near) || is_in("γ nspec", near),
        };
        let is_size = is_in("b k m bit", &number.after) && !number.is_glued_to_before;
        Some(number.value).filter(|&it| is_marked && !is_size && it.fract() == 0.0 && it <= DEEPEST)
    })
}

pub(crate) fn users(label: &str) -> Option<f64> {
    only(label, |number| {
        let [near, far] = number.before.each_ref().map(String::as_str);
        let is_marked = CONCURRENCY.contains(&near)
            || is_in("parallel b", near)
            || (far, near) == ("batch", "size")
            || is_in("user users stream streams conc concurrent clients slots", &number.after);
        Some(number.value).filter(|&it| is_marked && it.fract() == 0.0 && it >= 1.0)
    })
}

/// `llama-bench` calls a test at the start of a context `tg128`, and one further on `tg128 @ d8192`.
pub(crate) fn prompt_tokens(label: &str) -> Option<f64> {
    const MARKS: &str = "pp ctx context len length in input isl prompt d depth";
    const FILLERS: &str = "k tg tok token tokens out output osl at";
    let is_known = |word: &str| is_in(MARKS, word) || is_in(FILLERS, word) || word.parse::<f64>().is_ok();
    let label = label.replace(',', "");
    word_spans(&label).into_iter().all(|span| is_known(&label[span].to_lowercase())).then_some(())?;
    let length = |number: &Number| match (&*number.before[0], &*number.after) {
        ("tg", _) => Some(0.0),
        ("out" | "output" | "osl", _) => None,
        (_, "k") => Some(1024.0 * number.value),
        (before, after) => Some(number.value).filter(|_| is_in(MARKS, before) || is_in(MARKS, after)),
    };
    numbers(&label).iter().filter_map(length).reduce(|a, b| a + b).filter(|&it| it == 0.0 || it > DEEPEST)
}

/// Lengths within this factor of each other are one rung: a template or a tokenizer adds a few tokens.
const ONE_RUNG: f64 = 1.08;
const MOST_RUNGS: usize = 24;

/// The shortest length of each rung, rising, where prompts were set to a few lengths far apart.
pub(crate) fn rungs(lengths: impl IntoIterator<Item = u32>) -> Option<Vec<u32>> {
    let mut rungs = Vec::from_iter(std::collections::BTreeSet::from_iter(lengths));
    rungs.dedup_by(|length, rung| f64::from(*length) <= ONE_RUNG * f64::from(*rung));
    let (&first, &last) = rungs.first().zip(rungs.last())?;
    (rungs.len() <= MOST_RUNGS && last >= 1000 && last / 2 >= first).then_some(rungs)
}

#[test]
fn a_label_gives_its_level() {
    let depths = [
        "n-max 2",
        "Head k=2",
        "--spec-draft-n-max 2 --p-min 0.5",
        "MTP-2",
        "DFlash2",
        "top_k=5",
        "draft 7B",
    ];
    assert_eq!(depths.map(depth), [Some(2.0), Some(2.0), Some(2.0), Some(2.0), None, None, None]);
    assert_eq!(["np=4", "4 users", "c4", "q4"].map(users), [Some(4.0), Some(4.0), Some(4.0), None]);
    let lengths = ["16K", "pp1024/tg128", "tg128", "tg128 @ d8192", "55k code", "128"];
    assert_eq!(
        lengths.map(prompt_tokens),
        [Some(16384.0), Some(1024.0), Some(0.0), Some(8192.0), None, None]
    );
}
